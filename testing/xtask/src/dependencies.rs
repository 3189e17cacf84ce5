//! Lints the dependencies, the workflows and the shell scripts.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::environment;
use crate::shell::{cargo, output, root, run};

const LINTERS: &[&str] =
    &["cargo-deny=0.19.0", "cargo-machete=0.9.1", "actionlint=1.7.12", "shellcheck=0.11.0"];
const LIBRARIES: [&str; 4] = ["steerway-xds", "steerway-server", "steerway-client", "steerway-tonic"];
/// Consul needs no crate of its own.
const ONLY_FOR_THE_PROGRAM: [&str; 6] =
    ["kube", "k8s-openapi", "hickory-resolver", "notify", "clap", "tikv-jemallocator"];

pub(crate) fn lint() -> Result<()> {
    let bin = environment::conda("dependency-linters", LINTERS)?;
    let tool = |name: &str, args: &[&str]| run(Command::new(bin.join(name)).args(args).current_dir(root()));
    tool("cargo-deny", &["--locked", "--exclude-unpublished", "check", "licenses", "bans", "sources"])?;
    tool("cargo-machete", &["crates", "testing"])?;
    tool("actionlint", &[".github/workflows/ci.yaml", ".github/workflows/release.yaml"])?;
    let stand_ins = ["buildah", "docker", "kind"].map(|name| format!("testing/testkit/shell/{name}"));
    tool(
        "shellcheck",
        &[&[".ci/run", "deploy/try-on-kind"][..], &stand_ins.each_ref().map(String::as_str)].concat(),
    )?;

    let packages = LIBRARIES.map(|name| format!("--package={name}"));
    let tree = output(cargo().args(["tree", "--locked", "--edges=no-dev", "--prefix=none"]).args(packages))?;
    let used: BTreeSet<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    let leaked: Vec<_> = ONLY_FOR_THE_PROGRAM.iter().filter(|name| used.contains(*name)).collect();
    ensure!(leaked.is_empty(), "a user of the libraries would compile {leaked:?}");
    Ok(())
}
