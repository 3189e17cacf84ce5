//! `trafficDistribution`, and the zone of a client's Pod.

use super::*;
use crate::proxyless::{AnyClient, ClientKind};
use crate::status::says;

#[test]
fn a_client_prefers_the_zone_of_its_node_and_pods_are_watched_only_then() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let mut backends = Vec::new();
        let mut endpoints = Vec::new();
        for (host, zone) in [(1, "a"), (2, "b")] {
            backends.push(Backend::on((pod_ip(host), 9000).into(), zone, None).await);
            endpoints.push(json!({"addresses": [pod_ip(host)], "zone": zone}));
        }
        cluster
            .api
            .apply(slice("web", "web", json!([{"name": "grpc", "port": 9000}]), endpoints.into()))
            .await;
        let mut spec = json!({"ports": [{"name": "grpc", "port": 80}]});
        cluster.api.apply(service("web", spec.clone())).await;
        let node = |zone: &str| json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node", "labels": {"topology.kubernetes.io/zone": zone}}});
        cluster.api.apply(node("b")).await;
        cluster.api.apply_yaml("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}").await;

        // A connection to a local address comes from that address.
        let listen = format!("{}:18000", pod_ip(9));
        let serve = serve(&cluster, &["--listen", &listen, "--insecure"]).await;
        let mut client = AnyClient::start(ClientKind::Go, &grpc_bootstrap(serve.xds));
        client.settles_on(&name_of("web"), &["a", "b"]).await;
        let lists = async || cluster.api.count_requests("nodes", "").await;
        let before = lists().await;

        spec["trafficDistribution"] = "PreferClose".into();
        cluster.api.apply(service("web", spec)).await;
        until("Nodes to be listed", async || lists().await > before).await;
        client.settles_on(&name_of("web"), &["a", "b"]).await;
        cluster.add_pod("caller", "caller", pod_ip(9)).await;
        client.settles_on(&name_of("web"), &["b"]).await;
        says(&serve, &["explain", "grpc"], &["it is in the zone b"]).await;
        cluster.api.apply(node("a")).await;
        client.settles_on(&name_of("web"), &["a"]).await;

        let named = stdout(&steerway(&["bootstrap", "grpc", "--server", &listen, "--zone", "b"]));
        AnyClient::start(ClientKind::Channel, &named).settles_on(&name_of("web"), &["b"]).await;
    });
}
