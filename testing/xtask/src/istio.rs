//! The tests against a real istiod, which takes too long to build for CI.

use std::path::PathBuf;

use anyhow::Result;

use crate::environment;
use crate::go::Go;
use crate::peers::{self, PeerInstaller};
use crate::shell::{cargo, run};

const ISTIO: &str = "istio.io/istio@v0.0.0-20260827124520-eed52ebb66ad";
const PEERS: &[PeerInstaller] = &[peers::KUBERNETES, ("STEERWAY_TEST_ISTIOD", istiod)];

pub(crate) fn test() -> Result<()> {
    run(cargo()
        .args(["test", "--workspace", "--locked"])
        .args(["--test", "istio", "--", "--ignored", "--test-threads=1"])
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
