//! The suite's own test program, and the flags that it gets.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use testkit::kubernetes::SPARE_BALANCER_ADDRESS;
use testkit::process::peer;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::Profiles;
use super::cluster::{CLASS, TestCluster};
use super::options::SuiteOptions;
use super::results::TestResults;
use crate::root;

/// What CI runs: some of each kind of resource and filter.
const QUICK: &[&str] = &[
    "BackendTLSPolicy",
    "GatewayModifyListeners",
    "GatewaySecretReferenceGrantSpecific",
    "GRPCExactMethodMatching",
    "HTTPRouteCORS",
    "HTTPRouteHTTPSListener",
    "HTTPRouteHostnameIntersection",
    "HTTPRouteMatchingAcrossRoutes",
    "HTTPRouteRedirectPath",
    "HTTPRouteReferenceGrant",
    "HTTPRouteRequestHeaderModifier",
    "HTTPRouteRequestMirror",
    "HTTPRouteRewritePath",
    "ListenerSetHTTPRouting",
    "TCPRouteParentRefPortAndSectionName",
    "TLSRouteSimpleSameNamespace",
    "UDPRouteWeightedRouting",
];

/// A mesh has no GatewayClass to declare these. The last five are features of routes that the mesh's tests need too.
const MESH_FEATURES: &str = "Mesh,HTTPRoute,GRPCRoute,MeshClusterIPMatching,MeshConsumerRoute,\
    MeshHTTPRouteBackendRequestHeaderModification,MeshHTTPRouteNamedRouteRule,MeshHTTPRouteQueryParamMatching,\
    MeshHTTPRouteRedirectPath,MeshHTTPRouteRedirectPort,MeshHTTPRouteRewritePath,MeshHTTPRouteSchemeRedirect,\
    HTTPRoute303RedirectStatusCode,HTTPRoute307RedirectStatusCode,HTTPRoute308RedirectStatusCode,HTTPRouteParentRefPort,\
    HTTPRouteResponseHeaderModification";

const FLAGS: &[&str] = &[
    "-test.v=test2json",
    "-test.timeout=1h",
    // The whole cluster is thrown away anyway.
    "--cleanup-base-resources=false",
    // Reserved for documentation, and outside the load balancer's pool.
    "--unusable-address=192.0.2.1",
    // The report must name all of these.
    "--organization=steerway",
    "--project=steerway",
    "--url=none",
    "--contact=none",
    concat!("--version=", env!("CARGO_PKG_VERSION")),
];

/// The fields of the suite's `TimeoutConfig` that a failing test waits out.
const WAITS: [&str; 16] = [
    "DefaultTestTimeout",
    "GWCMustBeAccepted",
    "GatewayListenersMustHaveConditions",
    "GatewayMustHaveAddress",
    "GatewayMustHaveCondition",
    "GatewayStatusMustHaveListeners",
    "HTTPRouteMustHaveCondition",
    "HTTPRouteMustNotHaveParents",
    "LatestObservedGenerationSet",
    "ListenerSetListenersMustHaveConditions",
    "ListenerSetMustHaveCondition",
    "MaxTimeToConsistency",
    "RouteMustHaveParents",
    "TCPRouteMustHaveCondition",
    "TLSRouteMustHaveCondition",
    "UDPRouteMustHaveCondition",
];

/// The suite's timeouts. None is longer than its default.
fn timeouts(timeout: u64) -> String {
    let mut timeouts = WAITS.map(|wait| format!("{wait}:{timeout}")).to_vec();
    timeouts.push(format!("NamespacesMustBeReady:{}", 3 * timeout));
    timeouts.join(";")
}

pub(crate) async fn run(
    profiles: Profiles,
    options: &SuiteOptions,
    test_cluster: &TestCluster,
    logs: &Path,
) -> Result<()> {
    ensure!(
        profiles == Profiles::Gateway || !options.quick,
        "CI runs none of the mesh's profiles, so they have no --quick"
    );
    let (names, all_features, published) = match profiles {
        Profiles::Gateway => {
            ("GATEWAY-HTTP,GATEWAY-GRPC,GATEWAY-TLS,GATEWAY-TCP,GATEWAY-UDP", "", "report.yaml")
        }
        Profiles::Mesh => ("MESH-HTTP,MESH-GRPC", MESH_FEATURES, "mesh-report.yaml"),
    };
    let features = if options.features.is_empty() { all_features.into() } else { options.features.join(",") };
    let chosen = if options.quick { QUICK.join("|") } else { options.tests.join("|") };
    let timeout = options.timeout.unwrap_or(if options.tests.is_empty() { 30 } else { 10 });
    let report = logs.join("report.yaml");
    let mut suite = Command::new(peer("conformance", "STEERWAY_TEST_CONFORMANCE"));
    suite.env_clear().env("KUBECONFIG", test_cluster.cluster.kubeconfig()).args(FLAGS).args([
        format!("--gateway-class={CLASS}"),
        format!("--usable-address={SPARE_BALANCER_ADDRESS}"),
        format!("--conformance-profiles={names}"),
        format!("--supported-features={features}"),
        format!("--timeout-config-overrides={}", timeouts(timeout)),
        // The module also has tests of its own code.
        format!("-test.run=^TestConformance$/^({})$", if chosen.is_empty() { ".*" } else { &chosen }),
    ]);
    suite.args(chosen.is_empty().then(|| format!("--report-output={}", report.display())));
    suite.args((profiles == Profiles::Mesh).then_some("--namespace-labels=steerway/inject=enabled"));
    // The standard channel's HTTPRoute has no `retry`, so the API server drops it.
    suite.args(options.standard.then_some("--skip-tests=HTTPRouteRetry"));
    suite.args(&options.suite_flags).stdout(Stdio::piped()).kill_on_drop(true);
    let mut suite = suite.spawn().context("cannot start the suite")?;
    let mut lines = BufReader::new(suite.stdout.take().context("the suite has no output")?).split(b'\n');
    let mut results = TestResults::new(logs);
    while let Some(line) = lines.next_segment().await? {
        results.read(&String::from_utf8_lossy(&line))?;
    }
    let status = suite.wait().await?;
    fs::write(logs.join("state.json"), format!("{:#}", test_cluster.state().await))?;
    println!("{results}");
    if options.is_full_run() && !results.passed.is_empty() {
        fs::write(root().join("docs/conformance").join(published), fs::read(report)?)?;
    }
    ensure!(status.success(), "the suite failed: see suite.log, state.json, tests and pods in the logs");
    ensure!(!results.passed.is_empty(), "no test ran");
    // The suite passes with a name that it does not know, and with a feature that is not declared.
    let quick = if options.quick { QUICK } else { &[] };
    let named = options.tests.iter().map(String::as_str).chain(quick.iter().copied());
    for name in named.filter(|name| name.chars().all(char::is_alphanumeric)) {
        ensure!(results.passed.iter().any(|test| test == name), "{name} is no test, or was skipped");
    }
    Ok(())
}
