//! Repeats the panics of a test run at its end, since a CI system may keep only the end of a log.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// The panic's location, and the start of its message.
const LINES_OF_A_PANIC: usize = 4;
const MAX_LINES: usize = 80;
/// A process that a test has left behind may keep the pipe open.
const WAIT_FOR_OUTPUT: Duration = Duration::from_secs(60);

pub(crate) fn run_and_repeat(tests: &mut Command) -> Result<()> {
    let mut child = tests.stdout(Stdio::piped()).spawn().context("cannot start cargo")?;
    let output = child.stdout.take().context("cargo has no output")?;
    let (sender, panics) = mpsc::sync_channel(MAX_LINES);
    std::thread::spawn(move || {
        forward(output, io::stdout(), |line| Ok(sender.send(line)?))
            .unwrap_or_else(|error| eprintln!("cannot show the output of the tests: {error:#}"));
    });
    let status = child.wait()?;
    let panics: Vec<_> = std::iter::from_fn(|| panics.recv_timeout(WAIT_FOR_OUTPUT).ok()).collect();
    ensure!(status.success(), "cargo test failed ({status})\n\n{}", panics.join("\n"));
    Ok(())
}

/// Writes at once what it reads, since a test that hangs has printed only a part of its line.
struct Tee<R, W>(R, W);

impl<R: Read, W: Write> Read for Tee<R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.write_all(&buffer[..length])?;
        self.1.flush()?;
        Ok(length)
    }
}

fn forward(from: impl Read, to: impl Write, mut keep: impl FnMut(String) -> Result<()>) -> Result<()> {
    let (mut wanted, mut kept) = (0, 0);
    for line in BufReader::new(Tee(from, to)).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if line.starts_with("thread '") && line.contains(" panicked at ") {
            wanted = LINES_OF_A_PANIC;
        }
        if wanted > 0 && kept < MAX_LINES {
            wanted -= 1;
            kept += 1;
            keep(line.chars().take(500).collect())?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fmt::Write as _;

    use super::*;

    #[test]
    fn all_is_forwarded_and_the_start_of_each_panic_is_kept() {
        let panic = "thread 'a' (1) panicked at a.rs:1:\nwhy\n3\n4\n";
        let output = format!("before\n{panic}5\n{panic}test b ... ");
        let (mut forwarded, mut kept) = (Vec::new(), String::new());
        forward(output.as_bytes(), &mut forwarded, |line| Ok(writeln!(kept, "{line}")?)).unwrap();
        assert_eq!((forwarded, kept), (output.into_bytes(), panic.repeat(2)));
    }
}
