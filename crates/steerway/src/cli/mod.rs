//! The command line. Exit status: 0 fine, 1 the thing checked is wrong, 2 wrong usage.

mod agent;
mod ask;
mod bootstrap;
mod check;
mod completions;
mod consul;
mod demo;
mod diff;
mod doctor;
mod examples;
mod explain;
mod get;
mod kubernetes;
mod listen;
mod probe;
mod progress;
#[cfg(test)]
mod promises;
mod serve;
mod sheet;
mod sources;
mod status;
mod tls;
mod wait;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Parser;
use tokio::runtime::Runtime;

use steerway_runtime::log;
use steerway_runtime::machine::{Machine, Simulated};
use steerway_runtime::tether;

/// An xDS control plane for Envoy and gRPC
#[derive(Parser)]
#[command(name = "steerway", version, after_help = examples::TOP)]
enum Command {
    /// Serve xDS from files, Kubernetes and Consul, and follow their changes
    Serve(Box<serve::Args>),
    /// Validate files without serving them
    #[command(after_help = examples::CHECK)]
    Check(check::Args),
    /// Print a JSON Schema of the file format, for editors
    #[command(after_help = examples::SCHEMA)]
    Schema,
    /// Print the file that points a client at Steerway
    #[command(subcommand, after_help = examples::BOOTSTRAP)]
    Bootstrap(bootstrap::Client),
    /// Relay xDS beside Envoy or a gRPC process, and keep it going when servers fail
    #[command(after_help = examples::AGENT)]
    Agent(Box<agent::Args>),
    /// Print resources from any xDS server
    #[command(after_help = examples::GET)]
    Get(get::Args),
    /// Call a service through the proxyless channel at a steady rate, and show where calls land
    #[command(after_help = examples::PROBE)]
    Probe(probe::Args),
    /// Show replicas, sources and clients: who is behind, and who rejected what
    Status(status::Args),
    /// Follow a service, a proxy or a node from its source to its clients
    Explain(explain::Args),
    /// Try every server step by step, and name the cause and the mend of each failure
    #[command(after_help = examples::DOCTOR)]
    Doctor(doctor::Args),
    /// Play three incidents against replicas on loopback, and show what becomes of the calls
    #[command(after_help = examples::DEMO)]
    Demo(demo::Args),
    /// Print a script that completes these commands in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Args),
    #[command(name = tether::COMMAND, hide = true)]
    Tethered { parent: u32, program: OsString, args: Vec<OsString> },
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
        Command::Serve(args) => serve::run(*args),
        Command::Check(args) => check::run(args),
        Command::Schema => print(format_args!("{:#}", steerway_files::schema())).map(|()| ExitCode::SUCCESS),
        Command::Bootstrap(client) => bootstrap::run(client),
        Command::Agent(args) => agent::run(*args),
        Command::Get(args) => briefly(if args.watch { "warn" } else { "error" }, get::run(args)),
        Command::Probe(args) => briefly("warn", probe::run(args)),
        Command::Status(args) => briefly("error", status::run(args)),
        Command::Explain(args) => briefly("error", explain::run(args)),
        Command::Doctor(args) => briefly("error", doctor::run(args)),
        Command::Demo(args) => block_on(demo::run(args)),
        Command::Completions(args) => completions::run(args),
        Command::Tethered { parent, program, args } => tether::become_tethered(parent, &program, &args),
    };
    log::flush();
    outcome.unwrap_or_else(|error| {
        // A reader that has seen enough, such as `head`, needs no message.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            log::last_words(&error);
        }
        ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
    })
}

/// Runs the command line of `serve` or `agent` on the caller's runtime. Dropping it is a crash.
pub async fn simulate(machine: Arc<dyn Simulated>, line: Vec<String>) -> Result<()> {
    let machine = Machine::Simulated(machine);
    match Command::try_parse_from(line)? {
        Command::Serve(args) => serve::serve(*args, &machine).await,
        Command::Agent(args) => agent::relay(*args, &machine).await.map(drop),
        _ => anyhow::bail!("only `serve` and `agent` run on a simulated machine"),
    }
}

#[derive(clap::Args)]
struct LogArgs {
    /// How much to log
    #[arg(long, env = "STEERWAY_LOG_LEVEL", value_name = "LEVEL", default_value = "info", value_parser = ["error", "warn", "info", "debug", "trace"])]
    log_level: String,
    /// How to write the log
    #[arg(long, env = "STEERWAY_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: log::Format,
}

impl LogArgs {
    fn start(&self) {
        log::start(&self.log_level, self.log_format);
    }
}

/// Runs a command that has no `--log-level`.
fn briefly<T>(log_level: &str, command: impl Future<Output = Result<T>>) -> Result<T> {
    log::start(log_level, log::Format::Text);
    block_on(command)
}

fn block_on<T>(command: impl Future<Output = Result<T>>) -> Result<T> {
    block_on_with(Runtime::new().context("cannot start")?, command)
}

fn block_on_with<T>(runtime: Runtime, command: impl Future<Output = Result<T>>) -> Result<T> {
    // Each client or backend takes a descriptor, and the usual soft limit is 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "cannot raise the limit of open files");
    }

    let outcome = runtime.block_on(command);
    // Tasks kill their child processes as they are dropped. A blocking one is not waited for longer.
    runtime.shutdown_timeout(std::time::Duration::from_millis(500));
    outcome
}

fn print(text: impl std::fmt::Display) -> Result<()> {
    writeln!(io::stdout().lock(), "{text}").context("cannot write to standard output")
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(steerway_util::text::printable_json(&serde_json::to_string_pretty(value)?))
}

fn print_in_colour(text: impl std::fmt::Display) -> Result<()> {
    writeln!(anstream::stdout().lock(), "{text}").context("cannot write to standard output")
}
