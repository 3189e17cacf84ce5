//! The results, as `contour.json` holds them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result};
use serde::Serialize;

/// The suite gives no reason when it skips a spec. Each is here by a part of the spec's name.
const SKIP_REASONS: [(&str, &str); 1] = [(
    "configured via config CRD",
    "The suite skips it unless Contour is configured by a ContourConfiguration, which Steerway does not read. \
     The same spec runs with the root namespaces as a flag.",
)];

pub(super) enum Outcome {
    Passed,
    Failed(String),
    Skipped,
}

#[derive(Default, Serialize)]
pub(super) struct Report {
    passed: BTreeSet<String>,
    pub(super) failed: BTreeSet<String>,
    skipped: BTreeSet<String>,
    skip_reasons: BTreeMap<String, &'static str>,
}

impl Report {
    pub(super) fn add(&mut self, name: String, outcome: &Outcome) -> Result<()> {
        match outcome {
            Outcome::Passed => self.passed.insert(name),
            Outcome::Failed(_) => self.failed.insert(name),
            Outcome::Skipped => {
                let known = SKIP_REASONS.iter().find(|(part, _)| name.contains(part));
                let (_, reason) =
                    known.with_context(|| format!("no reason is known for skipping {name:?}"))?;
                self.skip_reasons.insert(name.clone(), reason);
                self.skipped.insert(name)
            }
        };
        Ok(())
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        Ok(fs::write(path, serde_json::to_string_pretty(self)? + "\n")?)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} passed, {} skipped, {} failed",
            self.passed.len(),
            self.skipped.len(),
            self.failed.len()
        )
    }
}
