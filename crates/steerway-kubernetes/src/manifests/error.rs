//! Why no object is checked.

use std::fmt;
use std::path::PathBuf;

use steerway_model::config::{Diagnostic, Diagnostics, FileSpan, Rendering};

use super::input;

/// Files cannot be read or parsed, or hold no object.
#[derive(Debug)]
pub struct ManifestError(pub Diagnostics);

impl fmt::Display for ManifestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the manifests cannot be read:\n{}", self.0.render(Rendering::Log).trim_end())
    }
}

impl std::error::Error for ManifestError {}

impl ManifestError {
    fn of_all(paths: &[PathBuf], problem: &str, fix: &str) -> Self {
        let error =
            |path: &PathBuf| Diagnostic::error(FileSpan::whole_file(input::shown_name(path)), problem, fix);
        Self(Diagnostics::new(paths.iter().map(error).collect()))
    }

    pub(super) fn bug(paths: &[PathBuf], error: &anyhow::Error) -> Self {
        Self::of_all(paths, &format!("{error:#}"), "report this as a bug in Steerway")
    }

    /// Input without any object usually comes from a command that has failed.
    pub(crate) fn no_object(paths: &[PathBuf]) -> Self {
        let fix = "give YAML or JSON with `apiVersion` and `kind`; if a command writes it, see whether that has failed";
        Self::of_all(paths, "there is no Kubernetes object here", fix)
    }
}
