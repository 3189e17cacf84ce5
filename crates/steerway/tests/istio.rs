//! The proxyless channel against a real istiod over a real Kubernetes. Run by `cargo xtask istio`.
#![cfg(test)]

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use testkit::backend::Backend;
use testkit::istiod::Istiod;
use testkit::kubernetes::{Kubernetes, pod_ip};
use testkit::process::Process;
use testkit::{eventually, until, within};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::ChildStdout;

const TARGET: &str = "xds:///checkout.default.svc.cluster.local:50051";
const PORT: u16 = 50051;

/// The scheme and the credentials disagree, as they do in the field. The credentials decide.
fn bootstrap(istiod: SocketAddr) -> Value {
    json!({
        "xds_servers": [{
            "server_uri": format!("https://localhost:{}", istiod.port()),
            "channel_creds": [{"type": "insecure"}],
            "server_features": ["xds_v3"],
        }],
        "node": {"id": "sidecar~127.0.0.1~orders-0.default~cluster.local", "metadata": {"GENERATOR": "grpc"}},
    })
}

fn service() -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "checkout"},
        "spec": {"selector": {"app": "checkout"}, "ports": [{"name": "grpc", "port": PORT}]},
    })
}

struct Pod {
    name: String,
    backend: Backend,
}

impl Pod {
    async fn start(cluster: &Kubernetes, number: u8) -> Self {
        let (name, ip) = (format!("checkout-{number}"), pod_ip(number));
        let backend = Backend::on((ip, PORT).into(), &name, None).await;
        cluster.add_pod(&name, "checkout", ip).await;
        Self { name, backend }
    }
}

fn addresses(pods: &[Pod]) -> BTreeSet<String> {
    pods.iter().map(|pod| pod.backend.address.to_string()).collect()
}

struct Probe {
    process: Process,
    seconds: Lines<BufReader<ChildStdout>>,
}

impl Probe {
    fn start(bootstrap: &Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_steerway"));
        command.args(["probe", TARGET, "--bootstrap"]).arg(bootstrap).args([
            "--rate",
            "100",
            "--duration",
            "30s",
            "--timeout",
            "2s",
            "--json",
        ]);
        let mut process = Process::start("the probe", command.stdout(Stdio::piped()));
        let output = ChildStdout::from_std(process.child().stdout.take().unwrap()).unwrap();
        Self { process, seconds: BufReader::new(output).lines() }
    }

    /// Where the next second's calls ended. None may have failed.
    async fn second(&mut self) -> Option<BTreeSet<String>> {
        let line = within("the probe's next line", self.seconds.next_line()).await.unwrap()?;
        let second: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(second["failed"], 0, "{line}");
        Some(second["backends"].as_object().unwrap().keys().cloned().collect())
    }

    async fn settles_on(&mut self, pods: &[Pod]) {
        let expected = addresses(pods);
        let mut last = BTreeSet::new();
        while last != expected {
            let second = self.second().await;
            last = second.unwrap_or_else(|| panic!("the probe ended on {last:?}, not {expected:?}"));
        }
    }
}

#[tokio::test]
#[ignore = "needs istiod and a network namespace: run `cargo xtask istio`"]
async fn a_rollout_that_replaces_every_pod_loses_no_call() {
    let cluster = Kubernetes::start().await;
    cluster.apply(&service()).await;
    let mut pods = Vec::new();
    for number in 1..=3 {
        pods.push(Pod::start(&cluster, number).await);
    }
    // istiod reads what exists before it says that it is ready, so the first call finds every Pod.
    until("the Pods to be listed", async || {
        let slices = cluster.kubectl(&["get", "endpointslices", "--output=json"]).await;
        pods.iter().all(|pod| slices.contains(&pod.name))
    })
    .await;
    let istiod = Istiod::start(&cluster).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bootstrap(istiod.xds).to_string()).unwrap();
    let mut probe = Probe::start(file.path());
    probe.settles_on(&pods).await;

    for number in 4..=6 {
        pods.push(Pod::start(&cluster, number).await);
        probe.settles_on(&pods).await;
        // It answers until calls have left it, so only istiod's word can have moved them.
        let old = pods.remove(0);
        cluster.delete_pod(&old.name).await;
        probe.settles_on(&pods).await;
    }

    let new = addresses(&pods);
    while let Some(backends) = probe.second().await {
        assert!(backends.is_subset(&new), "{backends:?}");
    }
    assert!(
        eventually("the probe to end", async || probe.process.child().try_wait().unwrap()).await.success()
    );
}
