//! Sends each valid state of the files on, and reports the invalid ones.

use anyhow::{Result, anyhow};
use steerway_model::Update;
use steerway_model::config::{Diagnostic, Rendering};
use steerway_model::source::{ObjectError, SourceContext, SourceReporter};
use tokio::sync::mpsc;
use tokio::time::Instant;

use crate::file_set::LoadOutcome;

pub(crate) struct Publisher {
    pub(crate) updates: mpsc::Sender<Result<Update>>,
    pub(crate) reporter: SourceReporter,
    /// The diagnostics that were last logged. `None` before the first load.
    logged: Option<String>,
}

impl Publisher {
    pub(crate) fn new(context: SourceContext) -> Self {
        Self { updates: context.updates, reporter: context.reporter, logged: None }
    }

    /// Invalid files end the server at its start. Later, the last good state stays.
    pub(crate) async fn publish(&mut self, load: LoadOutcome) {
        let LoadOutcome { update, diagnostics } = load;
        // With the earlier update taken, the status that is set below belongs to the next state that is served.
        let Ok(permit) = self.updates.reserve().await else { return };
        let text = diagnostics.render(Rendering::Log);
        let logged = self.logged.replace(text.clone());
        let is_new = logged.as_ref() != Some(&text);
        let Some(update) = update else {
            if logged.is_none() {
                return permit.send(Err(anyhow!("the configuration is not valid:\n\n{}", text.trim_end())));
            }
            if is_new {
                tracing::error!("the configuration is not valid, so the last good one stays:\n\n{text}");
            }
            let cause = diagnostics.render(Rendering::Remote);
            return self.reporter.set_error("its files are not valid", cause, Instant::now());
        };
        self.reporter.clear_error();
        self.reporter.mark_changed();
        self.reporter.set_object_errors("warnings", diagnostics.iter().map(object_error));
        if is_new && diagnostics.warnings() > 0 {
            tracing::warn!("the configuration has warnings:\n\n{text}");
        }
        permit.send(Ok(update));
    }
}

fn object_error(diagnostic: &Diagnostic) -> ObjectError {
    ObjectError {
        object: diagnostic.at.to_string(),
        cause: diagnostic.problem.clone(),
        fix: Some(diagnostic.fix.clone()),
        concerns: None,
    }
}
