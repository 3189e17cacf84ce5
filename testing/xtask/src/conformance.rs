//! Gateway API's conformance suite, built from its own module as it is.

use std::process::Command;

use anyhow::Result;

use crate::go;
use crate::peers::{self, PeerInstaller};
use crate::shell::{cargo, run, target_dir};

const PEERS: &[PeerInstaller] = &[
    peers::KUBERNETES,
    peers::GATEWAY_API,
    peers::ENVOY,
    ("STEERWAY_TEST_CONFORMANCE", || {
        go::foreign(&["test", "-c", "-vet=off"], "sigs.k8s.io/gateway-api/conformance", "conformance")
    }),
    ("STEERWAY_TEST_ECHO", || {
        go::foreign(&["build"], "sigs.k8s.io/gateway-api/conformance/echo-basic", "echo-basic")
    }),
];

pub(crate) fn test(args: &[String]) -> Result<()> {
    // With the examples, the dependencies get the tests' features, and so the tests' build is reused.
    run(cargo().args(["build", "--locked", "--workspace", "--bins", "--examples"]))?;
    run(Command::new(target_dir()?.join("debug/conformance")).args(args).envs(peers::variables(PEERS)?))
}
