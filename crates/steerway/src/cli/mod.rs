//! The command line. The exit status is 0 on success, 1 if what was checked is wrong, and 2 for wrong usage.

mod admin_client;
mod agent;
mod bootstrap;
mod capture;
mod check;
mod completions;
mod consul;
mod demo;
mod diff;
mod doctor;
mod endpoint_failures;
mod examples;
mod explain;
mod get;
mod injector;
mod kubernetes;
mod listen;
mod load;
mod logging;
mod manifests;
mod member;
mod mesh;
mod migrate;
mod offline;
mod output;
mod plan;
mod ports;
mod probe;
mod progress;
#[cfg(test)]
mod promises;
mod rollout;
mod route;
mod route_list;
mod runtime;
mod sections;
mod serve;
mod servers;
mod sources;
mod status;
mod table;
mod tls;
mod usage;
mod wait;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use steerway_kubernetes::ApiAccess;
use steerway_runtime::platform::{Platform, SimulatedPlatform};
use steerway_runtime::{child, log};

use self::output::print;
use self::runtime::block_on;
use self::usage::UsageError;

/// An xDS control plane for Envoy and gRPC
#[derive(Parser)]
#[command(name = "steerway", version, after_help = examples::TOP)]
enum Command {
    /// Serve xDS from files, Kubernetes and Consul, and follow their changes
    Serve(Box<serve::Args>),
    /// Validate files and Kubernetes manifests without serving them
    #[command(after_help = examples::CHECK)]
    Check(Box<check::Args>),
    /// Print a JSON Schema of the file format, for editors
    #[command(after_help = examples::SCHEMA)]
    Schema,
    /// Print the file that points a client at Steerway
    #[command(subcommand, after_help = examples::BOOTSTRAP)]
    Bootstrap(bootstrap::Args),
    /// Relay xDS beside Envoy or a gRPC process, and keep it configured when servers fail
    #[command(after_help = examples::AGENT)]
    Agent(Box<agent::Args>),
    /// Serve the Kubernetes webhook that adds sidecars to Pods
    #[command(after_help = examples::INJECTOR)]
    Injector(Box<injector::Args>),
    /// Redirect the TCP connections of this network namespace to a sidecar, as an injected Pod does first
    #[command(hide = true)]
    Capture(capture::Args),
    /// Print resources from any xDS server
    #[command(after_help = examples::GET)]
    Get(get::Args),
    /// Call a service through the proxyless channel at a steady rate, and show which backends answer
    #[command(after_help = examples::PROBE)]
    Probe(probe::Args),
    /// Show replicas, sources and clients: who is behind, and who rejected what
    Status(status::Args),
    /// Follow a service, a proxy or a node from its source to its clients
    Explain(explain::Args),
    /// Show which listener and route a request takes, and why the earlier routes do not match
    Route(Box<route::Args>),
    /// Show what a change of the files or manifests would do, who gets it, and its risks
    Plan(Box<plan::Args>),
    /// Promote, abort or retry a change that is staged or has halted
    #[command(subcommand, after_help = examples::ROLLOUT)]
    Rollout(rollout::Args),
    /// Say which Ingresses and HTTPProxies of another controller would work unchanged, differ or be refused
    #[command(after_help = examples::MIGRATE)]
    Migrate(Box<migrate::Args>),
    /// Try every server step by step, and name the cause and the fix of each failure
    #[command(after_help = examples::DOCTOR)]
    Doctor(doctor::Args),
    /// Play four incidents against replicas on loopback, and show what happens to the calls
    #[command(after_help = examples::DEMO)]
    Demo(demo::Args),
    /// Print a script that completes these commands in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Args),
    #[command(flatten)]
    Child(ChildCommand),
}

pub fn run() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Serve(args) => serve::run(*args),
        Command::Check(args) => check::run(*args),
        Command::Schema => print(format_args!("{:#}", steerway_files::schema())).map(|()| ExitCode::SUCCESS),
        Command::Bootstrap(args) => bootstrap::run(args),
        Command::Agent(args) => agent::run(*args),
        Command::Injector(args) => injector::run(*args),
        Command::Capture(args) => capture::run(args),
        Command::Get(args) => run_with_log(if args.watch { "warn" } else { "error" }, get::run(args)),
        Command::Probe(args) => run_with_log("warn", probe::run(args)),
        Command::Status(args) => run_with_log("error", status::run(args)),
        Command::Explain(args) => run_with_log("error", explain::run(args)),
        Command::Route(args) => route::run(*args),
        Command::Plan(args) => plan::run(*args),
        Command::Rollout(args) => run_with_log("error", rollout::run(args)),
        Command::Migrate(args) => migrate::run(*args),
        Command::Doctor(args) => run_with_log("error", doctor::run(args)),
        Command::Demo(args) => block_on(demo::run(args)),
        Command::Completions(args) => completions::run(args, &Command::command()),
        Command::Child(command) => command.run(),
    };
    exit_with(outcome)
}

/// Relay xDS beside Envoy or a gRPC process, as `steerway agent` does, in less memory
#[derive(Parser)]
#[command(name = "steerway-agent", version, after_help = examples::AGENT.replace("steerway agent", "steerway-agent"))]
struct AgentProgram {
    #[command(flatten)]
    args: agent::Args,
}

pub fn run_agent() -> ExitCode {
    // The agent starts Envoy through its own program.
    if std::env::args_os().nth(1).is_some_and(|first| first == child::EXEC_COMMAND) {
        return exit_with(ChildCommand::parse().run());
    }
    exit_with(agent::run(AgentProgram::parse().args))
}

#[derive(Parser)]
enum ChildCommand {
    #[command(name = child::EXEC_COMMAND, hide = true)]
    Exec { parent: u32, program: OsString, args: Vec<OsString> },
}

impl ChildCommand {
    fn run(self) -> Result<ExitCode> {
        let Self::Exec { parent, program, args } = self;
        child::exec(parent, &program, &args)
    }
}

fn exit_with(outcome: Result<ExitCode>) -> ExitCode {
    log::flush();
    outcome.unwrap_or_else(|error| {
        // A reader that has seen enough, such as `head`, needs no message.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            log::report_fatal(&error);
        }
        ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
    })
}

/// Runs the command line of `serve` or `agent` on the caller's runtime. Dropping the future simulates a crash.
pub async fn simulate(
    platform: Arc<dyn SimulatedPlatform>,
    kubernetes: ApiAccess,
    command_line: Vec<String>,
) -> Result<()> {
    let platform = Platform::Simulated(platform);
    match Command::try_parse_from(command_line)? {
        Command::Serve(mut args) => {
            args.sources.kubernetes.api = kubernetes;
            serve::serve(*args, &platform).await
        }
        Command::Agent(args) => agent::relay(*args, &platform).await.map(drop),
        _ => anyhow::bail!("only `serve` and `agent` run on a simulated machine"),
    }
}

/// Runs a command that has no `--log-level`.
fn run_with_log<T>(log_level: &str, command: impl Future<Output = Result<T>>) -> Result<T> {
    log::start(log_level, log::LogFormat::Text);
    block_on(command)
}
