//! The tests of Consul against a newer one than conda-forge has, which takes too long to build for CI.

use std::path::PathBuf;

use anyhow::Result;

use crate::go::Go;
use crate::shell::{cargo, own_or, root, run};
use crate::{environment, peers};

const NEWER: &str = "STEERWAY_TEST_NEWER_CONSUL";

pub(crate) fn test() -> Result<()> {
    let newer = own_or(NEWER, build)?;
    run(cargo()
        .args(["test", "--workspace", "--locked", "--test", "product", "--", "--include-ignored", "consul::"])
        .envs(peers::install()?)
        .envs([(NEWER, &newer), ("STEERWAY_TEST_CONSUL", &newer)]))
}

/// `testing/testkit/consul/go.mod` pins the release.
fn build() -> Result<PathBuf> {
    let program = environment::home("go-programs")?.join("consul");
    let mut go = Go::find()?.command();
    go.current_dir(root().join("testing/testkit/consul")).args([
        "build",
        "-buildvcs=false",
        "-ldflags=-s -w",
        "-o",
    ]);
    run(go.arg(&program).arg("github.com/hashicorp/consul"))?;
    Ok(program)
}
