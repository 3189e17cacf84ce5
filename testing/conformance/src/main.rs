//! Runs Gateway API's conformance suite against Steerway's Helm chart. See `docs/conformance`.

mod cluster;
mod options;
mod results;
mod suite;

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};

use crate::cluster::TestCluster;
use crate::options::SuiteOptions;

const INSIDE: &str = "STEERWAY_TEST_IN_OWN_NETWORK";

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = in_own_network().await.inspect_err(|error| eprintln!("error: {error:#}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn in_own_network() -> Result<()> {
    let options = SuiteOptions::parse();
    let program = std::env::current_exe()?;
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
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        outcome = run(&options, &steerway, &logs) => outcome,
        _ = interrupt.recv() => bail!("interrupted"),
        _ = terminate.recv() => bail!("interrupted"),
    }
}

async fn run(options: &SuiteOptions, steerway: &Path, logs: &Path) -> Result<()> {
    let test_cluster = TestCluster::start(options, steerway, logs).await?;
    if options.hold {
        let id = std::process::id();
        let kubeconfig = test_cluster.cluster.kubeconfig();
        println!(
            "Enter with: KUBECONFIG={} nsenter -t {id} -U -n --preserve-credentials",
            kubeconfig.display()
        );
    }
    let outcome = async {
        test_cluster.class_is_accepted().await?;
        suite::run(options, &test_cluster, logs).await
    };
    let outcome = outcome.await;
    if options.hold {
        let result = outcome.as_ref().map_or_else(|error| format!("{error:#}"), |()| "Done".into());
        println!("{result}. The cluster stays until this is interrupted");
        std::future::pending::<()>().await;
    }
    outcome
}
