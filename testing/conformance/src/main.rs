//! Runs Gateway API's conformance suite against Steerway's Helm chart. See `docs/conformance`.

mod lab;
mod suite;
mod tally;

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};

use crate::lab::Lab;

const INSIDE: &str = "STEERWAY_TEST_IN_OWN_NETWORK";

/// Runs Gateway API's conformance suite. A full run writes docs/conformance/report.yaml.
#[derive(Parser)]
#[command(bin_name = "cargo xtask conformance")]
struct Options {
    /// Run only these, such as HTTPRouteWeight or 'TLSRoute.*'
    tests: Vec<String>,
    /// Run the part that CI runs
    #[arg(long, conflicts_with = "tests")]
    quick: bool,
    /// Install the standard channel's CRDs, and not the experimental one's
    #[arg(long)]
    standard: bool,
    /// Test these features and the core, and not those that the GatewayClass declares
    #[arg(long, value_delimiter = ',')]
    features: Vec<String>,
    /// How long the suite waits for any one thing [default: 10 for named tests, or else 30]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=30))]
    patience: Option<u64>,
    /// A value for the chart, such as server.replicas=2
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Keep the cluster afterwards, until interrupted
    #[arg(long)]
    hold: bool,
    /// Passed on to the suite, such as --cleanup-test-resources=false
    #[arg(last = true)]
    suite_flags: Vec<String>,
}

impl Options {
    fn is_full_run(&self) -> bool {
        let choices = [&self.tests, &self.features, &self.set, &self.suite_flags];
        !self.quick && !self.standard && choices.iter().all(|choice| choice.is_empty())
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = in_own_network().await.inspect_err(|error| eprintln!("error: {error:#}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn in_own_network() -> Result<()> {
    let (options, program) = (Options::parse(), std::env::current_exe()?);
    if std::env::var_os(INSIDE).is_none() {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--net"]).arg(program).args(std::env::args_os().skip(1));
        return Err(unshare.env(INSIDE, "1").exec()).context("the suite cannot run: it needs `unshare`");
    }
    let logs = program.ancestors().nth(2).context("the runner is in no target folder")?.join("conformance");
    if logs.exists() {
        fs::remove_dir_all(&logs)?;
    }
    for folder in ["pods", "tests"] {
        fs::create_dir_all(logs.join(folder))?;
    }
    println!("The logs are in {}", logs.display());
    let steerway = program.with_file_name("steerway");
    // Returning ends the cluster's processes, which dying of the signal would leave behind.
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::select! {
        outcome = run(&options, &steerway, &logs) => outcome,
        _ = interrupt.recv() => bail!("interrupted"),
        _ = terminate.recv() => bail!("interrupted"),
    }
}

async fn run(options: &Options, steerway: &Path, logs: &Path) -> Result<()> {
    let lab = Lab::start(options, steerway, logs).await?;
    if options.hold {
        let (id, kubeconfig) = (std::process::id(), lab.cluster.kubeconfig());
        println!(
            "Enter with: KUBECONFIG={} nsenter -t {id} -U -n --preserve-credentials",
            kubeconfig.display()
        );
    }
    let outcome = async {
        lab.class_is_accepted().await?;
        suite::run(options, &lab, logs).await
    };
    let outcome = outcome.await;
    if options.hold {
        let verdict = outcome.as_ref().map_or_else(|error| format!("{error:#}"), |()| "Done".into());
        println!("{verdict}. The cluster stays until this is interrupted");
        std::future::pending::<()>().await;
    }
    outcome
}
