//! The story, and under it where calls land: redrawn on a terminal, and a line a second on a pipe.

use std::convert::Infallible;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::calls::{Calls, RATE, Tally};
use steerway_util::style::{BAD, FAINT, GOOD, paint};

const SECOND: Duration = Duration::from_secs(1);
const FRAME: Duration = Duration::from_millis(100);
const BAR_WIDTH: usize = 40;

#[derive(Clone)]
pub(super) struct View {
    backends: Arc<[(&'static str, SocketAddr)]>,
    redraws: bool,
    /// The lines under the story.
    panel: Arc<Mutex<Vec<String>>>,
}

impl View {
    pub(super) fn new(backends: Vec<(&'static str, SocketAddr)>) -> Self {
        let redraws =
            io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { backends: backends.into(), redraws, panel: Arc::default() }
    }

    pub(super) fn say(&self, text: impl Display) -> Result<()> {
        let panel = self.panel.lock().clone();
        self.draw(&format!("{text}\n"), panel)
    }

    /// Says it in place of the panel.
    pub(super) fn finish(&self, text: impl Display) -> Result<()> {
        self.draw(&format!("{text}\n"), Vec::new())
    }

    pub(super) async fn follow(&self, calls: &Calls) -> Result<Infallible> {
        let start = Instant::now();
        let mut last = start;
        loop {
            sleep(if self.redraws { FRAME } else { SECOND }).await;
            let now = Instant::now();
            let since = if self.redraws { now - SECOND } else { std::mem::replace(&mut last, now) };
            let recent = calls.tally(|call| call.ended.is_some_and(|(at, _)| (since..now).contains(&at)));
            if self.redraws {
                self.draw("", self.bars(&recent, &calls.total()))?;
            } else {
                self.say(self.line(now - start, &recent, &calls.total()))?;
            }
        }
    }

    fn line(&self, elapsed: Duration, recent: &Tally, total: &Tally) -> String {
        let landed: String =
            self.backends.iter().map(|&(name, at)| format!("{name} {:<4}", recent.at(at))).collect();
        format!(
            "  {:>3} s | {landed}| waiting {:<4}| lost so far {}",
            elapsed.as_secs(),
            total.waiting,
            total.lost
        )
    }

    fn bars(&self, recent: &Tally, total: &Tally) -> Vec<String> {
        let row = |name: &str, style, recent: usize, total: usize| {
            let bar = "█".repeat((recent * BAR_WIDTH).div_ceil(RATE as usize).min(BAR_WIDTH));
            format!("  {name:<8}{} {recent:>11} {total:>7}", paint(style, format!("{bar:<BAR_WIDTH$}")))
        };
        let head = format!("  {:<8}{:BAR_WIDTH$} {:>11} {:>7}", "calls", "", "last second", "in all");
        let mut lines = vec![String::new(), paint(FAINT, head)];
        lines.extend(self.backends.iter().map(|&(name, at)| row(name, GOOD, recent.at(at), total.at(at))));
        lines.push(row("lost", BAD, recent.lost, total.lost));
        lines.push(format!("  {:<8}{}", "waiting", total.waiting));
        lines
    }

    fn draw(&self, story: &str, panel: Vec<String>) -> Result<()> {
        let mut shown = self.panel.lock();
        let has_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        // `anstream` would take out the cursor's moves along with the colours.
        let tint = |text: &str| {
            if has_colour { text.into() } else { anstream::adapter::strip_str(text).to_string() }
        };
        let mut frame =
            if shown.is_empty() { String::new() } else { format!("\r\x1b[{}A\x1b[J", shown.len()) };
        frame += &tint(story);
        if !panel.is_empty() {
            // Wrapping is off, so that a narrow terminal has as many rows to take back.
            frame += &format!("\x1b[?7l{}\x1b[?7h\n", tint(&panel.join("\n")));
        }
        *shown = panel;
        io::stdout().write_all(frame.as_bytes()).context("cannot write to standard output")
    }
}
