//! The command line. Exit status: 0 fine, 1 the thing checked is wrong, 2 wrong usage.

mod agent;
mod ask;
mod bootstrap;
mod check;
mod consul;
mod doctor;
mod explain;
mod get;
mod kubernetes;
mod listen;
mod probe;
mod serve;
mod sheet;
mod sources;
mod status;
mod tls;
mod wait;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use tokio::runtime::Runtime;
use tracing_subscriber::EnvFilter;

use crate::agent::envoy;
use crate::source::files;

/// An xDS control plane for Envoy and gRPC
#[derive(Parser)]
#[command(name = "steerway", version)]
enum Command {
    /// Serve xDS from files, Kubernetes and Consul, and follow their changes
    Serve(Box<serve::Args>),
    /// Validate files without serving them
    Check(check::Args),
    /// Print a JSON Schema of the file format, for editors
    Schema,
    /// Print the file that points a client at Steerway
    #[command(subcommand)]
    Bootstrap(bootstrap::Client),
    /// Relay xDS beside Envoy or a gRPC process, and keep it going when servers fail
    Agent(Box<agent::Args>),
    /// Print resources from any xDS server
    Get(get::Args),
    /// Call a service through the proxyless channel at a steady rate, and show where calls land
    Probe(probe::Args),
    /// Show replicas, sources and clients: who is behind, and who rejected what
    Status(status::Args),
    /// Follow a service, a proxy or a node from its source to its clients
    Explain(explain::Args),
    /// Try every server step by step, and name the cause and the mend of each failure
    Doctor(doctor::Args),
    #[command(name = envoy::TETHER, hide = true)]
    Tethered { program: OsString, args: Vec<OsString> },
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
        Command::Schema => print(format_args!("{:#}", files::schema())).map(|()| ExitCode::SUCCESS),
        Command::Bootstrap(client) => bootstrap::run(client),
        Command::Agent(args) => agent::run(*args),
        Command::Get(args) => briefly(if args.watch { "warn" } else { "error" }, get::run(args)),
        Command::Probe(args) => briefly("warn", probe::run(args)),
        Command::Status(args) => briefly("error", status::run(args)),
        Command::Explain(args) => briefly("error", explain::run(args)),
        Command::Doctor(args) => briefly("error", doctor::run(args)),
        Command::Tethered { program, args } => envoy::become_tethered(&program, &args),
    };
    outcome.unwrap_or_else(|error| {
        // A reader that has seen enough, such as `head`, needs no message.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("error: {error:#}");
        }
        ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
    })
}

#[derive(clap::Args)]
struct LogArgs {
    /// How much to log
    #[arg(long, env = "STEERWAY_LOG_LEVEL", value_name = "LEVEL", default_value = "info", value_parser = ["error", "warn", "info", "debug", "trace"])]
    log_level: String,
}

impl LogArgs {
    fn start(&self) {
        start_log(&self.log_level);
    }
}

/// Runs a command that has no `--log-level`.
fn briefly<T>(log_level: &str, command: impl Future<Output = Result<T>>) -> Result<T> {
    start_log(log_level);
    block_on(command)
}

fn start_log(log_level: &str) {
    // Only our own crates: at their lower levels, libraries log the bytes that they carry.
    let filter = EnvFilter::new(format!("error,kube=off,steerway={log_level}"));
    let colour =
        io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .with_ansi(colour)
        .with_target(false)
        .init();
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
    runtime.shutdown_background();
    outcome
}

fn print(text: impl std::fmt::Display) -> Result<()> {
    writeln!(io::stdout().lock(), "{text}").context("cannot write to standard output")
}
