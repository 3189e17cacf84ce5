//! Figures as a table, as JSON and as plots.

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::plot::Plot;

#[derive(Clone, Copy)]
pub(crate) enum Threshold {
    AtMost(f64),
    AtLeast(f64),
}

/// What every suite is given.
pub(crate) struct Run {
    pub(crate) quick: bool,
    pub(crate) steerway: PathBuf,
    /// Where the JSON and the plots go.
    pub(crate) folder: PathBuf,
    heading: RefCell<String>,
    rows: RefCell<Vec<Value>>,
}

impl Run {
    pub(crate) fn new(quick: bool, folder: Option<PathBuf>) -> Result<Self> {
        let own = std::env::current_exe().context("cannot find the benchmark's own folder")?;
        let folder = folder.unwrap_or_else(|| own.with_file_name("bench-results"));
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot make {folder:?}"))?;
        Ok(Self {
            quick,
            steerway: own.with_file_name("steerway"),
            folder,
            heading: RefCell::default(),
            rows: RefCell::default(),
        })
    }

    pub(crate) fn size(&self, full: usize, quick: usize) -> usize {
        if self.quick { quick } else { full }
    }

    pub(crate) fn heading(&self, text: &str) {
        println!("\n## {text}");
        self.heading.replace(text.into());
    }

    pub(crate) fn report(&self, what: &str, value: f64, unit: &str, at_most: Option<f64>) {
        self.report_against(what, value, unit, at_most.map(Threshold::AtMost));
    }

    pub(crate) fn report_against(&self, what: &str, value: f64, unit: &str, target: Option<Threshold>) {
        self.report_passes(what, vec![value], unit, target);
    }

    /// Prints the median of the passes, their range, and whether the median is within its target.
    pub(crate) fn report_passes(
        &self,
        what: &str,
        mut passes: Vec<f64>,
        unit: &str,
        target: Option<Threshold>,
    ) {
        passes.sort_by(f64::total_cmp);
        let value = passes[passes.len() / 2];
        let range = match passes[..] {
            [least, .., most] => format!("({least:.2} to {most:.2}) "),
            _ => String::new(),
        };
        let target = if self.quick { None } else { target };
        let outcome = target.map(|target| match target {
            Threshold::AtMost(limit) => (value <= limit, format!("at most {limit:.2}")),
            Threshold::AtLeast(limit) => (value >= limit, format!("at least {limit:.2}")),
        });
        let note = outcome.as_ref().map(|(is_met, target)| {
            format!("{} the target of {target}", if *is_met { "meets" } else { "MISSES" })
        });
        println!(
            "{}",
            format!("{what:<72} {value:>9.2} {unit:<6} {range}{}", note.unwrap_or_default()).trim_end()
        );
        let (met, target) = outcome.unzip();
        let row = json!({"workload": *self.heading.borrow(), "what": what.trim(), "value": value, "passes": passes, "unit": unit, "target": target, "met": met});
        self.rows.borrow_mut().push(row);
    }

    pub(crate) fn plot(&self, name: &str, plot: &Plot) -> Result<()> {
        for (line, figures) in &plot.lines {
            for (size, figure) in plot.sizes.iter().zip(figures) {
                self.report(&format!("{}: {line}, {size} {}", plot.y, plot.x), *figure, plot.unit, None);
            }
        }
        Ok(std::fs::write(self.folder.join(name).with_extension("svg"), plot.to_svg())?)
    }

    /// Writes the figures so far, and forgets them.
    pub(crate) fn save(&self, name: &str) -> Result<()> {
        let rows = Value::from(self.rows.take());
        Ok(std::fs::write(self.folder.join(name).with_extension("json"), format!("{rows:#}\n"))?)
    }
}
