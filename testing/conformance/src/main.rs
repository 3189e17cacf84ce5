//! Runs an outside suite against Steerway, in a network namespace of its own. See `docs/conformance`.

mod contour;
mod gateway;

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use clap::Parser;
use testkit::kubernetes::Kubernetes;
use tokio::signal::unix::{SignalKind, signal};

use crate::gateway::Profiles;

const INSIDE: &str = "STEERWAY_TEST_IN_OWN_NETWORK";

#[derive(Parser)]
#[command(bin_name = "cargo xtask conformance")]
enum Suite {
    Gateway(gateway::SuiteOptions),
    /// Runs the MESH profiles of Gateway API's suite. A full run writes docs/conformance/mesh-report.yaml.
    Mesh(gateway::SuiteOptions),
    Contour(contour::SuiteOptions),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = in_own_network().await.inspect_err(|error| eprintln!("error: {error:#}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn in_own_network() -> Result<()> {
    let suite = Suite::parse();
    let program = std::env::current_exe()?;
    if std::env::var_os(INSIDE).is_none() {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--net"]).arg(program).args(std::env::args_os().skip(1));
        return Err(unshare.env(INSIDE, "1").exec()).context("the suite cannot run: it needs `unshare`");
    }
    let target = program.ancestors().nth(2).context("the runner is in no target folder")?;
    let logs = target.join(match suite {
        Suite::Gateway(_) => "conformance/gateway",
        Suite::Mesh(_) => "conformance/mesh",
        Suite::Contour(_) => "conformance/contour",
    });
    if logs.exists() {
        fs::remove_dir_all(&logs)?;
    }
    for folder in ["pods", "tests"] {
        fs::create_dir_all(logs.join(folder))?;
    }
    println!("The logs are in {}", logs.display());
    let steerway = program.with_file_name("steerway");
    let run = async {
        match &suite {
            Suite::Gateway(options) => gateway::run(Profiles::Gateway, options, &steerway, &logs).await,
            Suite::Mesh(options) => gateway::run(Profiles::Mesh, options, &steerway, &logs).await,
            Suite::Contour(options) => contour::run(options, &steerway, &logs).await,
        }
    };
    // Returning ends the cluster's processes, which dying of the signal would leave behind.
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        outcome = run => outcome,
        _ = interrupt.recv() => bail!("interrupted"),
        _ = terminate.recv() => bail!("interrupted"),
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn print_how_to_enter(cluster: &Kubernetes) {
    let id = std::process::id();
    let kubeconfig = cluster.kubeconfig();
    println!("Enter with: KUBECONFIG={} nsenter -t {id} -U -n --preserve-credentials", kubeconfig.display());
}

/// Never returns.
async fn hold(outcome: &Result<()>) {
    let result = outcome.as_ref().map_or_else(|error| format!("{error:#}"), |()| "Done".into());
    println!("{result}. The cluster stays until this is interrupted");
    std::future::pending().await
}
