//! Stands where Contour's suite expects `go` and the `contour` that it builds, and starts Steerway instead.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde_json::Value;

/// The flags that say where Contour itself listens and how it logs, which no spec depends on.
const IGNORED: [&str; 8] = [
    "--debug",
    "--debug-http-address",
    "--disable-leader-election",
    "--envoy-service-https-address",
    "--health-address",
    "--http-address",
    "--stats-address",
    "--xds-address",
];

fn main() -> Result<()> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    let mut command = match (&args[..], std::env::var_os("STEERWAY_TEST_CONTOUR_PROGRAM")) {
        (["build", .., "-o", program, "github.com/projectcontour/contour/cmd/contour"], _) => {
            return Ok(std::os::unix::fs::symlink(std::env::current_exe()?, program)?);
        }
        (_, Some(contour)) => {
            let mut command = Command::new(contour);
            // The stand-in kubelet does not rewrite the paths inside a file, and each Pod has its own /var/run.
            command.args(args.iter().map(|arg| arg.replace("=/admin/", "=/var/run/")));
            command
        }
        // The agent writes Envoy's bootstrap.
        (["bootstrap", ..], None) => return Ok(()),
        (["serve", flags @ ..], None) => serve(flags)?,
        _ => bail!("the adapter does not know the command {args:?}"),
    };
    // A suite that is killed cannot stop its server.
    set_parent_process_death_signal(Some(Signal::KILL))?;
    // The suite runs in the spec's own folder.
    let mut log = File::options().create(true).append(true).open("server.log")?;
    writeln!(log, "{command:?}")?;
    let error = command.stdout(log.try_clone()?).stderr(log).exec();
    Err(error).with_context(|| format!("cannot start {command:?}"))
}

fn serve(flags: &[&str]) -> Result<Command> {
    let host = std::env::var("CONTOUR_E2E_LOCAL_HOST").context("CONTOUR_E2E_LOCAL_HOST is not set")?;
    let mut steerway = Command::new("steerway");
    steerway.args(["serve", "--kubernetes", "--no-gateway"]).args([
        format!("--ingress-address={host}"),
        format!("--dns-server={host}:53"),
        // A new Lease need not be taken over from the last spec's server.
        format!("--lease=projectcontour/steerway-{}", std::process::id()),
    ]);
    let mut classes = None;
    for flag in flags {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("--kubeconfig", path) => _ = steerway.env("KUBECONFIG", path),
            ("--xds-port", port) => _ = steerway.arg(format!("--listen={host}:{port}")),
            ("--insecure", _) => _ = steerway.arg("--insecure"),
            ("--envoy-service-http-address", ip) => _ = steerway.args(["--ingress-bind", ip]),
            ("--root-namespaces", names) => _ = steerway.args(["--ingress-root-namespaces", names]),
            ("--watch-namespaces", names) => _ = steerway.args(["--namespace", names]),
            ("--ingress-class-name", names) => classes = Some(names),
            ("--config-path", path) => {
                // The suite deletes its file.
                fs::copy(path, "contour.yaml")?;
                steerway.args(["--contour-config", path]);
                if allows_external_names(path.as_ref())? {
                    steerway.arg("--ingress-external-names");
                }
            }
            (name, _) if IGNORED.contains(&name) => {}
            _ => bail!("the adapter does not know the flag {flag}"),
        }
    }
    match classes {
        Some(classes) => steerway.args(["--ingress-class", classes]),
        None => steerway.args(["--ingress-class", "contour", "--ingress-without-class"]),
    };
    Ok(steerway)
}

fn allows_external_names(config: &Path) -> Result<bool> {
    let config: Value = serde_saphyr::from_str(&fs::read_to_string(config)?)?;
    Ok(config["enableExternalNameService"] == true)
}
