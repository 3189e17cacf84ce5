//! Writes to standard output. Unlike `println!`, these do not panic on a closed pipe.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use steerway_util::text::printable_json;

pub(super) fn print(text: impl Display) -> Result<()> {
    writeln!(io::stdout().lock(), "{text}").context("cannot write to standard output")
}

pub(super) fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(printable_json(&serde_json::to_string_pretty(value)?))
}

/// Strips the colours, unless the output is a terminal that wants them.
pub(super) fn print_in_colour(text: impl Display) -> Result<()> {
    writeln!(anstream::stdout().lock(), "{text}").context("cannot write to standard output")
}
