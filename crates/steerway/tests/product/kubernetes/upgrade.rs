//! `helm upgrade` from the chart of the last release, under load.

use testkit::kubernetes::ReleaseChannel;

use super::chart::{CHART, ready_pods};
use super::*;
use crate::upgrade::{last_program, last_release};

const GATEWAY: &str = "
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge},
 spec: {gatewayClassName: steerway, listeners: [{name: http, port: 80, protocol: HTTP}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web},
 spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: caller}, spec: {containers: [{
  name: caller, image: 'steerway:old', envFrom: [{configMapRef: {name: steerway-bootstrap}}],
  args: [probe, 'xds:///web.default.svc.cluster.local:80', --json, --duration=10m]}]}}";

async fn load_balancer(cluster: &Kubernetes, namespace: &str, service: &str) -> SocketAddr {
    let path = format!("/api/v1/namespaces/{namespace}/services/{service}");
    testkit::eventually(&format!("requests through {service}"), async || {
        let service = cluster.api.call(::http::Method::GET, &path, None).await.ok()?;
        let ip: Ipv4Addr = service["status"]["loadBalancer"]["ingress"][0]["ip"].as_str()?.parse().ok()?;
        (http::get((ip, 80).into(), "/").await.1 == "web").then_some((ip, 80).into())
    })
    .await
}

#[test]
#[ignore = "needs the last release: run `cargo xtask upgrade`"]
fn the_chart_is_upgraded_as_the_changelog_says_with_no_lost_request() {
    in_own_network(async {
        let cluster = Kubernetes::with_gateway_api(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let old = last_program();
        let images = [("steerway:old", old.to_str().unwrap()), ("steerway:new", STEERWAY)];
        let kubelet = Kubelet::start(&cluster, &images).await;
        let _web = service_with_backend(&cluster, "web").await;
        let helm = async |chart: &str, more: &[&str]| {
            let upgrade =
                ["upgrade", "--install", "steerway", chart, "--namespace=system", "--create-namespace"];
            cluster.helm(&[&upgrade, more].concat()).await.unwrap()
        };
        let values =
            "--set=image.tag=old,bootstrapNamespaces={default},ingress.concurrency=1,gateway.concurrency=1";
        helm(last_release().join("deploy/helm/steerway").to_str().unwrap(), &[values]).await;
        api.apply(ingress("web", &[["", "Prefix", "/", "web"]])).await;
        api.apply_yaml(GATEWAY).await;
        let all_are = async |image: &str| {
            let is_current = |pod: &Value| pod["spec"]["containers"][0]["image"] == image;
            for component in ["server", "ingress"] {
                ready_pods(&cluster, component, 2, is_current).await;
            }
            until(&format!("the Gateway's Pods to have {image}"), async || {
                let pods = api.list("/api/v1/pods?labelSelector=steerway/gateway").await;
                pods.len() == 2 && pods.iter().all(is_current)
            })
            .await;
        };
        all_are("steerway:old").await;
        let addresses = [
            load_balancer(&cluster, "system", "steerway-ingress").await,
            load_balancer(&cluster, "default", "edge-steerway").await,
        ];
        until("the workload's calls", async || kubelet.log("caller").contains("10.244.1.1:")).await;
        let before = kubelet.log("caller").len();
        let loads = addresses.map(|address| http::Load::reconnecting(address, 4));

        api.install_policies().await;
        helm(CHART, &["--reset-then-reuse-values", "--set=image.tag=new"]).await;
        all_are("steerway:new").await;

        let moved = Backend::on((pod_ip(2), 0).into(), "moved", None).await;
        point_to(&cluster, "web", moved.address).await;
        for address in addresses {
            until("an edit to arrive", async || http::get(address, "/").await.1 == "moved").await;
        }
        until("the workload to follow", async || kubelet.log("caller").contains("10.244.1.2:")).await;
        for load in loads {
            assert_eq!(load.end().await, [""; 0]);
        }
        let log = kubelet.log("caller");
        let seconds = log[before..].lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        assert_eq!(seconds.map(|second| second["failed"].as_u64().unwrap()).max(), Some(0), "{log}");
    });
}
