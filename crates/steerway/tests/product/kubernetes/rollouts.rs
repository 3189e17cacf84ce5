//! Staged rollouts of a shared Gateway and of the Ingress.

use testkit::kubernetes::ReleaseChannel;

use super::*;
use crate::rollouts::{
    Traffic, all_settle_on, dialling, halts, outcomes, reaches, rollouts, routing_to, start_envoys,
};
use crate::status::ask;

const STATES: &str = "/api/v1/namespaces/default/secrets?fieldSelector=type%3Dsteerway%2Frollout-state";

/// The Services `old`, `new` and `dead` in this namespace. The first two answer `NAMESPACE NAME`.
async fn tenant(cluster: &Kubernetes, namespace: &str) -> Vec<Backend> {
    cluster
        .api
        .apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}))
        .await;
    let mut backends = Vec::new();
    for name in ["old", "new"] {
        backends.push(Backend::on((pod_ip(1), 0).into(), &format!("{namespace} {name}"), None).await);
    }
    for (name, port) in
        [("old", backends[0].address.port()), ("new", backends[1].address.port()), ("dead", 9)]
    {
        cluster.api.apply(in_namespace(namespace, slice_at(name, port))).await;
        cluster
            .api
            .apply(in_namespace(namespace, service(name, json!({"ports": [{"name": "http", "port": 80}]}))))
            .await;
    }
    backends
}

fn slice_at(service: &str, port: u16) -> Value {
    slice(service, service, json!([{"name": "http", "port": port}]), json!([{"addresses": [pod_ip(1)]}]))
}

fn gateway_object(kind: &str, namespace: &str, spec: Value) -> Value {
    json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": kind, "metadata": {"name": "edge", "namespace": namespace}, "spec": spec})
}

fn gateway(from: Value) -> Value {
    let listener =
        json!({"name": "http", "port": 8080, "protocol": "HTTP", "allowedRoutes": {"namespaces": from}});
    gateway_object("Gateway", "default", json!({"gatewayClassName": "steerway", "listeners": [listener]}))
}

/// All tenants share one host, and each has the path of its name.
fn route(namespace: &str, backend: Value) -> Value {
    let rule = json!({"matches": [{"path": {"value": format!("/{namespace}")}}], "backendRefs": [backend]});
    let spec = json!({"parentRefs": [{"name": "edge", "namespace": "default"}], "hostnames": ["shop.test"], "rules": [rule]});
    gateway_object("HTTPRoute", namespace, spec)
}

fn own(service: &str) -> Value {
    json!({"name": service, "port": 80})
}

async fn has_halted(serve: &Serve, tenant: &str) -> bool {
    rollouts(serve).await.iter().any(|one| one["tenant"] == tenant && one["phase"] == "halted")
}

#[test]
fn on_a_shared_gateway_one_tenants_halted_change_holds_back_no_other_and_outlasts_a_restart() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        api.install_gateway_api(ReleaseChannel::Standard).await;
        api.install_policies().await;
        let [a, _b] = [tenant(&cluster, "a").await, tenant(&cluster, "b").await];
        api.apply_yaml(
            "{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: steerway}, spec: {controllerName: steerway/gateway}}
---
{apiVersion: policy.steerway/v1alpha1, kind: ListenerPolicy, metadata: {name: staged},
 spec: {targetRefs: [{kind: Gateway, name: edge}], rollout: {stages: [50], bake: 4s}}}",
        )
        .await;
        api.apply(gateway(json!({"from": "All"}))).await;
        let grant = json!({"from": [{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "a"}], "to": [{"group": "", "kind": "Service"}]});
        let grant = api.apply(gateway_object("ReferenceGrant", "b", grant)).await;
        api.apply(route("a", own("old"))).await;
        api.apply(route("b", own("old"))).await;
        let flags = ["--listen=127.0.0.1:18000"];
        let mut first = serve(&cluster, &flags).await;
        let envoys =
            start_envoys(Ipv4Addr::LOCALHOST, 2, |_| dialling(first.xds, "default/edge", DELTA)).await;
        let traffic = ["/a", "/b"].map(|path| Traffic::to(HTTP, "shop.test", path));

        api.apply(route("a", own("dead"))).await;
        api.apply(route("b", own("new"))).await;
        halts(&first, &["httproute/a/edge/rule/0", "HTTPRoute a/edge"]).await;
        all_settle_on(HTTP, "shop.test", "/b", &["b new"]).await;
        all_settle_on(HTTP, "shop.test", "/a", &["a old"]).await;
        assert!(traffic[1].all_outcomes().iter().eq(["b new", "b old"]));
        has_event(&cluster, &["RolloutHalted", "by the namespace a", "(100%)"]).await;
        let on_route = api.list("/apis/events.k8s.io/v1/namespaces/a/events").await;
        assert!(
            on_route
                .iter()
                .any(|event| event["reason"] == "RolloutHalted" && event["regarding"]["kind"] == "HTTPRoute")
        );

        // The last good route follows the slices of its Service, also once that is deleted.
        api.delete(&in_namespace("a", service("old", json!({})))).await;
        api.apply(in_namespace("a", slice_at("old", a[1].address.port()))).await;
        all_settle_on(HTTP, "shop.test", "/a", &["a new"]).await;
        api.apply(in_namespace("a", service("old", json!({"ports": [{"name": "http", "port": 80}]})))).await;

        first.process.terminate().await;
        assert_eq!(api.list(STATES).await.len(), 1);
        let second = serve(&cluster, &flags).await;
        second.metric_reaches("steerway_xds_streams", 2).await;
        assert_eq!(reaches(&second, "halted").await["tenant"], "a");
        api.apply(route("b", own("old"))).await;
        all_settle_on(HTTP, "shop.test", "/b", &["b old"]).await;
        assert_eq!(routing_to(&envoys, "dead").await, 0);

        // A route that is applied before its Pods are ready starts again once they are.
        api.apply(in_namespace("b", service("late", json!({"ports": [{"name": "http", "port": 80}]})))).await;
        api.apply(route("b", own("late"))).await;
        until("b's change to halt", async || has_halted(&second, "b").await).await;
        api.apply(in_namespace("b", slice_at("late", a[0].address.port()))).await;
        all_settle_on(HTTP, "shop.test", "/b", &["a old"]).await;
        api.apply(route("b", own("old"))).await;
        all_settle_on(HTTP, "shop.test", "/b", &["b old"]).await;

        // A grant that is withdrawn holds for a route that only the last good configuration has.
        api.apply(route("a", json!({"name": "new", "namespace": "b", "port": 80}))).await;
        all_settle_on(HTTP, "shop.test", "/a", &["b new"]).await;
        api.apply(route("a", own("dead"))).await;
        halts(&second, &["HTTPRoute a/edge"]).await;
        api.delete(&grant).await;
        all_settle_on(HTTP, "shop.test", "/a", &["500"]).await;

        api.delete(&route("b", own("old"))).await;
        until("b's change to halt", async || has_halted(&second, "b").await).await;
        all_settle_on(HTTP, "shop.test", "/b", &["b old"]).await;
        api.apply(gateway(
            json!({"from": "Selector", "selector": {"matchLabels": {"kubernetes.io/metadata.name": "a"}}}),
        ))
        .await;
        all_settle_on(HTTP, "shop.test", "/b", &["404"]).await;

        api.delete(&json!({"apiVersion": "policy.steerway/v1alpha1", "kind": "ListenerPolicy", "metadata": {"name": "staged"}})).await;
        all_settle_on(HTTP, "shop.test", "/a", &["503"]).await;
        until("the state to be deleted", async || api.list(STATES).await.is_empty()).await;
    });
}

#[test]
fn a_deleted_ingress_keeps_its_host_and_its_current_certificate_until_the_secret_is_gone() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let _backends = [tenant(&cluster, "a").await, tenant(&cluster, "b").await];
        let authority = Authority::named("shop");
        let secret = |identity: &_| in_namespace("a", tls::secret("a", identity));
        api.apply(secret(&authority.issue("a.test"))).await;
        let mut of_a = in_namespace("a", ingress("web", &[["a.test", "Prefix", "/", "old"]]));
        of_a["spec"]["tls"] = json!([{"hosts": ["a.test"], "secretName": "a"}]);
        api.apply(of_a.clone()).await;
        let flags = ["--listen=127.0.0.1:18000", "--ingress-rollout-stages=50", "--ingress-rollout-bake=10m"];
        let mut first = serve(&cluster, &flags).await;
        let _envoys = start_envoys(Ipv4Addr::LOCALHOST, 2, |_| dialling(first.xds, "ingress", DELTA)).await;

        api.delete(&of_a).await;
        reaches(&first, "baking").await;
        assert_eq!(ask(&first, &["rollout", "abort", "ingress", "--tenant", "a"]).await.0, 0);
        api.apply(in_namespace("b", ingress("web", &[["b.test", "Prefix", "/", "new"]]))).await;
        all_settle_on(HTTP, "b.test", "/", &["404", "b new"]).await;
        assert_eq!(ask(&first, &["rollout", "promote", "ingress", "--tenant", "b"]).await.0, 0);
        all_settle_on(HTTP, "b.test", "/", &["b new"]).await;
        assert!(!outcomes(HTTP, "a.test", "/").await.contains("404"));

        first.process.terminate().await;
        let renewed = authority.issue("a.test");
        api.apply(secret(&renewed)).await;
        let _second = serve(&cluster, &flags).await;
        let https = SocketAddr::new(HTTP.ip(), 8443);
        let all_show = async |expected: Option<&_>| {
            let shown =
                futures_util::future::join_all((0..30).map(|_| authority.connect(https, "a.test"))).await;
            shown.iter().all(|shown| shown.as_ref().ok().map(|(_, certificate)| certificate) == expected)
        };
        until("the renewed certificate", async || all_show(Some(renewed.cert.der())).await).await;
        api.delete(&secret(&renewed)).await;
        until("the certificate to be withdrawn", async || all_show(None).await).await;
    });
}
