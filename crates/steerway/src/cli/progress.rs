//! A line on standard error that says what a command waits for. It shows only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use steerway_util::text::printable;

const TICK_INTERVAL: Duration = Duration::from_millis(100);

/// The line is cleared when this is dropped, which must come before any other output.
pub(super) struct Progress(ProgressBar);

impl Progress {
    pub(super) fn start(text: &str) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = ProgressBar::new_spinner().with_style(style).with_message(printable(text));
        if !bar.is_hidden() {
            bar.tick();
            bar.enable_steady_tick(TICK_INTERVAL);
        }
        Self(bar)
    }

    pub(super) fn set(&self, text: &str) {
        self.0.set_message(printable(text));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
