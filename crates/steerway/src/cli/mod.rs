//! The command line. Exit status: 0 fine, 1 the thing checked is wrong, 2 wrong usage.

mod bootstrap;
mod check;
mod serve;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

/// An xDS control plane for Envoy and gRPC
#[derive(Parser)]
#[command(name = "steerway", version)]
enum Command {
    /// Serve xDS from files, and follow their changes
    Serve(serve::Args),
    /// Validate files without serving them
    Check(check::Args),
    /// Print the file that points a client at Steerway
    #[command(subcommand)]
    Bootstrap(bootstrap::Client),
}

/// A mistake in the command line that its parser cannot see.
#[derive(Debug)]
struct Usage(String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Usage {}

pub fn run() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Serve(args) => serve::run(args),
        Command::Check(args) => check::run(args),
        Command::Bootstrap(client) => bootstrap::run(client),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
    })
}

/// A reader that has seen enough, such as `head`, is no error.
fn print(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(io::stdout().lock(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}
