//! Steerway on a real API server, with an Envoy for one of its proxies.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use testkit::WAIT_LIMIT;
use testkit::envoy::Envoy;
use testkit::kubernetes::{Api, Kubernetes};
use testkit::serve::Serve;
use tokio::time::{sleep, timeout};

use crate::Run;

pub(crate) const ENVOY_ADMIN: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 9901);

pub(crate) async fn start_serve(run: &Run, cluster: &Kubernetes, flags: &[&str]) -> Serve {
    let mut command = Command::new(&run.steerway);
    command.args(["serve", "--kubernetes"]).args(flags).env("KUBECONFIG", cluster.kubeconfig());
    let serve = Serve::run(&mut command).await;
    serve.ready().await;
    serve
}

pub(crate) fn bootstrap(run: &Run, server: SocketAddr, proxy: &str, admin: SocketAddr) -> Result<String> {
    let mut command = Command::new(&run.steerway);
    command.args([
        "bootstrap",
        "envoy",
        "--proxy",
        proxy,
        &format!("--admin={admin}"),
        &format!("--server={server}"),
    ]);
    Ok(String::from_utf8(command.output()?.stdout)?)
}

pub(crate) fn start_envoy(run: &Run, serve: &Serve, proxy: &str) -> Result<Envoy> {
    Ok(Envoy::start(&bootstrap(run, serve.xds, proxy, ENVOY_ADMIN)?, ENVOY_ADMIN))
}

/// The bytes that Envoy has had from Steerway.
pub(crate) async fn received_by(envoy: &Envoy) -> u64 {
    let query = "/stats?usedonly&type=Counters&filter=%5Ecluster.steerway_xds.upstream_cx_rx_bytes_total";
    let (_, line) = testkit::http::get(envoy.admin, query).await;
    line.split_whitespace().last().and_then(|bytes| bytes.parse().ok()).unwrap_or_default()
}

/// The Service `sN`, with one endpoint.
pub(crate) async fn create_service(api: &Api, namespace: &str, n: usize, backend: SocketAddr) {
    let name = format!("s{n}");
    let spec = json!({"ports": [{"name": "http", "port": 80}]});
    api.create(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": namespace, "name": name}, "spec": spec}))
        .await;
    api.create(json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
        "metadata": {"namespace": namespace, "name": name, "labels": {"kubernetes.io/service-name": name}},
        "ports": [{"name": "http", "port": backend.port()}], "endpoints": [{"addresses": [backend.ip()]}],
    }))
    .await;
}

/// `count` is about how many objects are at `path`. The more there are, the less often they are listed.
pub(crate) async fn wait_for_statuses(
    api: &Api,
    path: &str,
    count: usize,
    has_status: impl Fn(&Value) -> bool,
) -> Result<()> {
    let written = async {
        while !api.list(path).await.iter().all(&has_status) {
            sleep(Duration::from_millis(count as u64)).await;
        }
    };
    timeout(20 * WAIT_LIMIT, written).await.with_context(|| format!("not all of {path} got their status"))
}
