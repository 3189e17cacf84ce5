//! The proxyless channel and server against a real istiod over a real Kubernetes. Run by `cargo xtask istio`.
#![cfg(test)]

use std::net::SocketAddr;

use serde_json::{Value, json};
use steerway_tonic::{Bootstrap, Caller, Channel, Client, Server};
use testkit::backend::Backend;
use testkit::certs::Authority;
use testkit::istiod::Istiod;
use testkit::kubernetes::{Kubernetes, pod_ip};
use testkit::net::in_own_network;
use testkit::probe::Probe;
use testkit::text_grpc::{self, TextService};
use testkit::{WAIT_LIMIT, until};

const TARGET: &str = "checkout.default.svc.cluster.local:50051";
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
        let name = format!("checkout-{number}");
        let ip = pod_ip(number);
        let backend = Backend::on((ip, PORT).into(), &name, None).await;
        cluster.add_pod(&name, "checkout", ip).await;
        Self { name, backend }
    }
}

fn addresses(pods: &[Pod]) -> impl Iterator<Item = SocketAddr> {
    pods.iter().map(|pod| pod.backend.address)
}

#[test]
#[ignore = "needs istiod: run `cargo xtask istio`"]
fn a_rollout_that_replaces_every_pod_loses_no_call() {
    in_own_network(async {
        let cluster = Kubernetes::start().await;
        cluster.api.apply(service()).await;
        let mut pods = Vec::new();
        for number in 1..=3 {
            pods.push(Pod::start(&cluster, number).await);
        }
        // istiod reads what exists before it says that it is ready, so the first call finds every Pod.
        until("the Pods to be listed", async || {
            let slices = cluster.api.get("/apis/discovery.k8s.io/v1/endpointslices").await.to_string();
            pods.iter().all(|pod| slices.contains(&pod.name))
        })
        .await;
        let istiod = Istiod::start(&cluster).await;
        let mut probe =
            Probe::start(env!("CARGO_BIN_EXE_steerway"), TARGET, &bootstrap(istiod.xds).to_string());
        probe.settles_on(addresses(&pods)).await;

        for number in 4..=6 {
            pods.push(Pod::start(&cluster, number).await);
            probe.settles_on(addresses(&pods)).await;
            // The old Pod keeps serving, so only an update from istiod can have moved the calls.
            let old = pods.remove(0);
            cluster
                .api
                .delete(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": old.name}}))
                .await;
            probe.settles_on(addresses(&pods)).await;
        }

        probe.outlast_its_deadline().await;
    });
}

/// A definition without a schema is enough for istiod to watch the kind.
fn definition(group: &str, kind: &str, plural: &str) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

fn identity(account: &str) -> String {
    format!("spiffe://cluster.local/ns/default/sa/{account}")
}

#[test]
#[ignore = "needs istiod: run `cargo xtask istio`"]
fn a_server_takes_mutual_tls_and_an_authorization_policy() {
    in_own_network(async {
        let cluster = Kubernetes::start().await;
        for (group, kind, plural) in [
            ("security.istio.io", "PeerAuthentication", "peerauthentications"),
            ("security.istio.io", "AuthorizationPolicy", "authorizationpolicies"),
            ("networking.istio.io", "DestinationRule", "destinationrules"),
        ] {
            cluster.api.apply(definition(group, kind, plural)).await;
        }
        cluster.api.apply(service()).await;
        cluster.add_pod("checkout-1", "checkout", pod_ip(1)).await;
        let istiod = Istiod::start(&cluster).await;
        let apply = async |group: &str, kind: &str, spec: Value| {
            let version = format!("{group}.istio.io/v1");
            cluster.api.apply(json!({"apiVersion": version, "kind": kind, "metadata": {"name": "checkout"}, "spec": spec})).await;
        };

        let (folder, authority) = (tempfile::TempDir::new().unwrap(), Authority::named("mesh"));
        let file = |name: &str| folder.path().join(name);
        std::fs::write(file("ca.crt"), authority.pem()).unwrap();
        let client = |pod: &str, host: u8, account: &str| {
            authority.issue(&identity(account)).write(folder.path(), account);
            let mut bootstrap = bootstrap(istiod.xds);
            bootstrap["node"]["id"] =
                format!("sidecar~{}~{pod}.default~default.svc.cluster.local", pod_ip(host)).into();
            // istiod finds a server's Pod only with this, which Istio's agent also writes.
            bootstrap["node"]["metadata"]["NAMESPACE"] = "default".into();
            bootstrap["server_listener_resource_name_template"] = "xds.istio.io/grpc/lds/inbound/%s".into();
            bootstrap["certificate_providers"] = json!({"default": {"plugin_name": "file_watcher", "config": {
                "ca_certificate_file": file("ca.crt"),
                "certificate_file": file(&format!("{account}.crt")),
                "private_key_file": file(&format!("{account}.key")),
            }}});
            Client::builder(Bootstrap::from_json(&bootstrap.to_string()).unwrap()).build().unwrap()
        };
        let server = Server::builder((pod_ip(1), PORT).into())
            .client(client("checkout-1", 1, "default"))
            .build()
            .unwrap();
        let greeter = TextService(|request: &http::Request<_>| {
            request.extensions().get::<Caller>().unwrap().identity().unwrap_or("nobody").into()
        });
        let _serving = tokio::spawn(server.serve(greeter, std::future::pending()));
        let [orders, cart] = [("orders", 2), ("cart", 3)].map(|(name, host)| {
            Channel::builder(format!("xds:///{TARGET}")).client(client(name, host, name)).build().unwrap()
        });
        let settles_on = async |channel: &Channel, method: &str, expected: &str| {
            until(&format!("{method} to end in {expected}"), async || {
                let answer = text_grpc::call(channel.clone(), method, &[], WAIT_LIMIT).await;
                answer.unwrap_or_else(|status| format!("{:?}", status.code())) == expected
            })
            .await;
        };
        settles_on(&orders, "Pay", "nobody").await;

        apply("security", "PeerAuthentication", json!({"mtls": {"mode": "STRICT"}})).await;
        settles_on(&orders, "Pay", "Unavailable").await;
        let mutual = json!({"host": "checkout.default.svc.cluster.local", "trafficPolicy": {"tls": {"mode": "ISTIO_MUTUAL"}}});
        apply("networking", "DestinationRule", mutual).await;
        settles_on(&orders, "Pay", &identity("orders")).await;
        settles_on(&cart, "Pay", &identity("cart")).await;

        let rules = json!([
            {"from": [{"source": {"principals": ["cluster.local/ns/default/sa/orders"]}}]},
            {"from": [{"source": {"namespaces": ["default"]}}], "to": [{"operation": {"paths": ["/shop.Checkout/Who"]}}]},
        ]);
        apply("security", "AuthorizationPolicy", json!({"rules": rules})).await;
        settles_on(&cart, "Pay", "PermissionDenied").await;
        settles_on(&cart, "Who", &identity("cart")).await;
        settles_on(&orders, "Pay", &identity("orders")).await;
    });
}
