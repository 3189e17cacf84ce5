//! The tests against a real istiod, which takes too long to build for CI.

use std::path::PathBuf;

use anyhow::Result;

use crate::environment;
use crate::go::Go;
use crate::peers::{self, PeerInstaller};
use crate::shell::{cargo, run};

const ISTIO: &str = "istio.io/istio@v0.0.0-20260827124520-eed52ebb66ad";
pub(crate) const ISTIOD: PeerInstaller =
    ("STEERWAY_TEST_ISTIOD", || build("pilot/cmd/pilot-discovery", "istiod"));
const PEERS: &[PeerInstaller] = &[peers::KUBERNETES, ISTIOD];

pub(crate) fn test() -> Result<()> {
    run(cargo()
        .args(["test", "--workspace", "--locked"])
        .args(["--test", "istio", "--", "--ignored", "--test-threads=1"])
        .envs(peers::variables(PEERS)?))
}

/// Builds a package of Istio's module.
pub(crate) fn build(package: &str, name: &str) -> Result<PathBuf> {
    let bin = environment::once(name, &[ISTIO], |home| {
        eprintln!("Building {name} takes several minutes, once");
        Go::find()?.build_published(ISTIO, package, "vtprotobuf,disable_pgv", &home.join("bin").join(name))
    })?;
    Ok(bin.join(name))
}
