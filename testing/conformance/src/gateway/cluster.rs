//! A cluster with the CRDs, the stand-in kubelet and Steerway's chart.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http::Method;
use serde_json::{Map, Value};
use testkit::certs::Authority;
use testkit::kubernetes::{Image, Kubelet, Kubernetes, ReleaseChannel, ServiceNetwork};
use testkit::process::peer;

use super::Profiles;
use super::options::SuiteOptions;
use crate::root;

pub(crate) const CLASS: &str = "steerway";
const GATEWAY_API: &str = "/apis/gateway.networking.k8s.io/v1";
const NAMESPACE: &str = "steerway";
const VALUES: [&str; 4] =
    ["server.replicas=1", "ingress.enabled=false", "gateway.replicas=1", "gateway.concurrency=1"];
const MESH_VALUES: [&str; 3] = ["mesh.enabled=true", "injector.replicas=1", "mesh.sidecar.concurrency=1"];

/// The echo server gets the suite's own arguments, with a certificate in place of that in its image.
fn mesh_images(folder: &Path) -> [(&'static str, Image); 2] {
    Authority::named("echo").issue("echo").write(folder, "echo");
    let ports = ["--tcp=9090", "--port=8080", "--grpc=7070", "--port=8443", "--tls=8443"].map(String::from);
    let files = ["crt", "key"].map(|kind| format!("--{kind}={}/echo.{kind}", folder.display()));
    let program = |variable| peer("conformance", variable).into();
    [
        (
            "echo-advanced",
            Image::Command {
                program: program("STEERWAY_TEST_ECHO_SERVER"),
                args: [&ports[..], &files].concat(),
            },
        ),
        ("client", Image::Program(program("STEERWAY_TEST_ECHO_CLIENT"))),
    ]
}

pub(crate) struct TestCluster {
    _kubelet: Kubelet,
    pub(crate) cluster: Kubernetes,
}

impl TestCluster {
    pub(crate) async fn start(
        profiles: Profiles,
        options: &SuiteOptions,
        steerway: &Path,
        logs: &Path,
    ) -> Result<Self> {
        let channel = if options.standard { ReleaseChannel::Standard } else { ReleaseChannel::Experimental };
        let mut images = vec![("steerway", Image::Program(steerway.into()))];
        let (cluster, network, values) = match profiles {
            Profiles::Gateway => {
                images.push(("echo-basic", Image::Program(peer("conformance", "STEERWAY_TEST_ECHO").into())));
                // The test of UDPRoute takes any answer to its query.
                images.push(("coredns", Image::Dns));
                (Kubernetes::with_gateway_api(channel).await, ServiceNetwork::PodAddresses, &[][..])
            }
            Profiles::Mesh => {
                images.extend(mesh_images(logs));
                let cluster = Kubernetes::with_service_accounts().await;
                cluster.api.install_gateway_api(channel).await;
                (cluster.with_controllers().await, ServiceNetwork::ClusterIps, &MESH_VALUES[..])
            }
        };
        let kubelet = Kubelet::logging_to(&logs.join("pods"), &cluster, &images, network).await;
        let chart = root().join("deploy/helm/steerway").display().to_string();
        let mut helm = vec!["install", "steerway", &chart, "--create-namespace", "--namespace", NAMESPACE];
        for value in VALUES.iter().chain(values).copied().chain(options.set.iter().map(String::as_str)) {
            helm.extend(["--set", value]);
        }
        cluster.helm(&helm).await.map_err(|error| anyhow!("the chart does not install: {error}"))?;
        Ok(Self { _kubelet: kubelet, cluster })
    }

    /// The suite reads the class's features once, without waiting for them.
    pub(crate) async fn class_is_accepted(&self) -> Result<()> {
        let path = format!("{GATEWAY_API}/gatewayclasses/{CLASS}");
        let is_accepted = |class: Value| {
            let mut conditions = class["status"]["conditions"].as_array().into_iter().flatten();
            conditions.any(|condition| condition["type"] == "Accepted" && condition["status"] == "True")
        };
        let accepted = async {
            while !self.cluster.api.call(Method::GET, &path, None).await.is_ok_and(is_accepted) {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let accepted = tokio::time::timeout(testkit::WAIT_LIMIT, accepted).await;
        accepted.with_context(|| format!("the GatewayClass {CLASS} was not accepted: see the server's log"))
    }

    /// The Gateways and the Pods with their status, which is what the suite waits for before it starts.
    pub(crate) async fn state(&self) -> Value {
        let mut state = Map::new();
        for path in [format!("{GATEWAY_API}/gateways"), "/api/v1/pods".into()] {
            for object in self.cluster.api.list(&path).await {
                let [namespace, name] = ["namespace", "name"].map(|key| object["metadata"][key].as_str());
                let name = format!("{}/{}", namespace.unwrap_or_default(), name.unwrap_or_default());
                state.insert(name, object["status"].clone());
            }
        }
        state.into()
    }
}
