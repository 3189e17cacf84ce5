//! Gateway API's conformance suite and Contour's end-to-end suite, each built from its own module as it is.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::peers::{self, PeerInstaller};
use crate::shell::{cargo, run, target_dir};
use crate::{go, istio};

/// Only its CRDs are used. The version is the one that Contour requires.
const CERT_MANAGER: &str = "github.com/cert-manager/cert-manager@v1.18.6";
/// The suite's gRPC backend.
const YAGES: &str = "github.com/projectcontour/yages@v0.1.0";
const BUILD_TESTS: &[&str] = &["test", "-c", "-vet=off"];

const ECHO: PeerInstaller = ("STEERWAY_TEST_ECHO", || {
    go::foreign(&["build"], "sigs.k8s.io/gateway-api/conformance/echo-basic", "echo-basic")
});

const SUITE: PeerInstaller = ("STEERWAY_TEST_CONFORMANCE", || {
    go::foreign(BUILD_TESTS, "sigs.k8s.io/gateway-api/conformance", "conformance")
});

const GATEWAY_PEERS: &[PeerInstaller] = &[peers::KUBERNETES, peers::GATEWAY_API, peers::ENVOY, ECHO, SUITE];

const MESH_PEERS: &[PeerInstaller] = &[
    peers::KUBERNETES,
    peers::GATEWAY_API,
    peers::ENVOY,
    SUITE,
    ("STEERWAY_TEST_EXEC", || go::peer("exec")),
    ("STEERWAY_TEST_ECHO_SERVER", || istio::build("pkg/test/echo/cmd/server", "echo-server")),
    ("STEERWAY_TEST_ECHO_CLIENT", || istio::build("pkg/test/echo/cmd/client", "echo-client")),
];

const CONTOUR_PEERS: &[PeerInstaller] = &[
    peers::KUBERNETES,
    peers::ENVOY,
    peers::RATE_LIMIT_SERVICE,
    peers::VALKEY_SERVER,
    ECHO,
    peers::CONTOUR,
    ("STEERWAY_TEST_CERT_MANAGER", || go::source(CERT_MANAGER)),
    ("STEERWAY_TEST_CONTOUR_SUITE", || of_contour(BUILD_TESTS, "./test/e2e/httpproxy", "contour-suite")),
    ("STEERWAY_TEST_YAGES", || go::foreign_in(&go::source(YAGES)?, &["build"], go::TAGS, ".", "yages")),
    ("STEERWAY_TEST_AUTH_SERVER", || go::peer("auth-server")),
    ("STEERWAY_TEST_HEADER_ECHO", || go::peer("header-echo")),
];

const REFERENCE: PeerInstaller =
    ("STEERWAY_TEST_CONTOUR_PROGRAM", || of_contour(&["build"], "./cmd/contour", "contour"));

fn of_contour(verb: &[&str], package: &str, name: &str) -> Result<PathBuf> {
    go::foreign_in(&go::source(peers::CONTOUR_MODULE)?, verb, &format!("{},e2e", go::TAGS), package, name)
}

/// The first argument may name a suite. Without any argument all run, and other arguments are for Gateway API's.
pub(crate) fn test(args: &[String]) -> Result<()> {
    // With the examples, the dependencies get the tests' features, and so the tests' build is reused.
    run(cargo().args(["build", "--locked", "--workspace", "--bins", "--examples"]))?;
    match args.split_first() {
        // Each suite runs even if an earlier one fails.
        None => gateway(args).and(run_suite("mesh", args, MESH_PEERS)).and(contour(args)),
        Some((suite, args)) if suite == "mesh" => run_suite("mesh", args, MESH_PEERS),
        Some((suite, args)) if suite == "contour" => contour(args),
        Some((suite, args)) if suite == "gateway" => gateway(args),
        Some(_) => gateway(args),
    }
}

fn gateway(args: &[String]) -> Result<()> {
    run_suite("gateway", args, GATEWAY_PEERS)
}

fn contour(args: &[String]) -> Result<()> {
    let mut peers = CONTOUR_PEERS.to_vec();
    if args.iter().any(|arg| arg == "--reference") {
        peers.push(REFERENCE);
    }
    run_suite("contour", args, &peers)
}

fn run_suite(suite: &str, args: &[String], peers: &[PeerInstaller]) -> Result<()> {
    let runner = target_dir()?.join("debug/conformance");
    run(Command::new(runner).arg(suite).args(args).envs(peers::variables(peers)?))
}
