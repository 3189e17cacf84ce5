//! The narration, and under it a panel of the calls per backend: redrawn on a terminal, and a line a second on a pipe.

use std::convert::Infallible;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use steerway_util::style::{BAD, FAINT, GOOD, paint};
use tokio::time::{Instant, sleep};

use super::calls::{CallCounts, CallLog, RATE};

const SECOND: Duration = Duration::from_secs(1);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
const BAR_WIDTH: usize = 40;

#[derive(Clone)]
pub(super) struct Console {
    backends: Arc<[(&'static str, SocketAddr)]>,
    redraws: bool,
    /// The lines under the narration.
    panel: Arc<Mutex<Vec<String>>>,
}

impl Console {
    pub(super) fn new(backends: Vec<(&'static str, SocketAddr)>) -> Self {
        let redraws =
            io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { backends: backends.into(), redraws, panel: Arc::default() }
    }

    pub(super) fn print(&self, text: impl Display) -> Result<()> {
        let panel = self.panel.lock().clone();
        self.draw(&format!("{text}\n"), panel)
    }

    /// Prints the text and removes the panel.
    pub(super) fn finish(&self, text: impl Display) -> Result<()> {
        self.draw(&format!("{text}\n"), Vec::new())
    }

    pub(super) async fn show_calls(&self, calls: &CallLog) -> Result<Infallible> {
        let start = Instant::now();
        let mut last = start;
        loop {
            sleep(if self.redraws { REDRAW_INTERVAL } else { SECOND }).await;
            let now = Instant::now();
            let since = if self.redraws { now - SECOND } else { std::mem::replace(&mut last, now) };
            let recent = calls.count(|call| call.ended.is_some_and(|at| (since..now).contains(&at)));
            if self.redraws {
                self.draw("", self.bars(&recent, &calls.total()))?;
            } else {
                self.print(self.line(now - start, &recent, &calls.total()))?;
            }
        }
    }

    fn line(&self, elapsed: Duration, recent: &CallCounts, total: &CallCounts) -> String {
        let per_backend: String =
            self.backends.iter().map(|&(name, at)| format!("{name} {:<4}", recent.at(at))).collect();
        format!(
            "  {:>3} s | {per_backend}| waiting {:<4}| lost so far {}",
            elapsed.as_secs(),
            total.waiting,
            total.lost
        )
    }

    fn bars(&self, recent: &CallCounts, total: &CallCounts) -> Vec<String> {
        let row = |name: &str, style, recent: usize, total: usize| {
            let bar = "█".repeat((recent * BAR_WIDTH).div_ceil(RATE as usize).min(BAR_WIDTH));
            format!("  {name:<8}{} {recent:>11} {total:>7}", paint(style, format!("{bar:<BAR_WIDTH$}")))
        };
        let head = format!("  {:<8}{:BAR_WIDTH$} {:>11} {:>7}", "calls", "", "last second", "total");
        let mut lines = vec![String::new(), paint(FAINT, head)];
        lines.extend(self.backends.iter().map(|&(name, at)| row(name, GOOD, recent.at(at), total.at(at))));
        lines.push(row("lost", BAD, recent.lost, total.lost));
        lines.push(format!("  {:<8}{}", "waiting", total.waiting));
        lines
    }

    fn draw(&self, narration: &str, panel: Vec<String>) -> Result<()> {
        let mut shown = self.panel.lock();
        let has_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        // `anstream` would strip the cursor movements along with the colours.
        let strip_if_plain = |text: &str| {
            if has_colour { text.into() } else { anstream::adapter::strip_str(text).to_string() }
        };
        let mut frame =
            if shown.is_empty() { String::new() } else { format!("\r\x1b[{}A\x1b[J", shown.len()) };
        frame += &strip_if_plain(narration);
        if !panel.is_empty() {
            // Wrapping is off, so that the panel has as many rows to erase on a narrow terminal.
            frame += &format!("\x1b[?7l{}\x1b[?7h\n", strip_if_plain(&panel.join("\n")));
        }
        *shown = panel;
        io::stdout().write_all(frame.as_bytes()).context("cannot write to standard output")
    }
}
