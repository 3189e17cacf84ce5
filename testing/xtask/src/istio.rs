//! The test against a real istiod, which takes too long to build for CI.

use std::path::PathBuf;

use anyhow::Result;

use crate::environment;
use crate::go::Go;
use crate::peers::{self, PeerInstaller};
use crate::shell::{cargo, run};

const ISTIO: &str = "istio.io/istio@v0.0.0-20260827124520-eed52ebb66ad";
const PEERS: &[PeerInstaller] = &[peers::KUBERNETES, ("STEERWAY_TEST_ISTIOD", istiod)];

/// Cargo builds with the network, and then starts the test in a namespace that has none.
const IN_A_NAMESPACE: &str = r#"target."cfg(unix)".runner = ["unshare", "--map-root-user", "--net"]"#;

pub(crate) fn test() -> Result<()> {
    run(cargo()
        .args(["test", "--workspace", "--locked", "--config", IN_A_NAMESPACE])
        .args(["--test", "istio", "--", "--ignored"])
        .envs(peers::variables(PEERS)?))
}

fn istiod() -> Result<PathBuf> {
    let bin = environment::once("istio", &[ISTIO], |home| {
        eprintln!("Building istiod takes several minutes, once");
        let tags = "vtprotobuf,disable_pgv";
        Go::find()?.build_published(ISTIO, "pilot/cmd/pilot-discovery", tags, &home.join("bin/istiod"))
    })?;
    Ok(bin.join("istiod"))
}
