//! CRDs that are older than ours, or that admit values that ours reject.

use super::*;

#[test]
fn each_kind_is_read_and_written_in_a_version_that_is_served() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster
            .api
            .install_crds("STEERWAY_TEST_GATEWAY_API_1_4", ReleaseChannel::Experimental, |yaml| yaml)
            .await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let serve = serve(&cluster, &[]).await;
        let _envoy = start_gateway(&cluster, &serve).await;
        let in_version = |version: &str, mut object: Value| {
            object["apiVersion"] = json!(format!("gateway.networking.k8s.io/{version}"));
            object
        };
        api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: team}}").await;
        api.apply(in_namespace("team", service("web", json!({"ports": [{"port": 80}]})))).await;
        let granted = json!([{"backendRefs": [{"name": "web", "namespace": "team", "port": 80}]}]);
        let shop = api.apply(route("HTTPRoute", "shop", granted)).await;
        wait_for_condition(&cluster, &shop, "ResolvedRefs", "False RefNotPermitted").await;
        let from =
            json!([{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "default"}]);
        let grant =
            object("ReferenceGrant", "shop", json!({"from": from, "to": [{"group": "", "kind": "Service"}]}));
        api.apply(in_version("v1beta1", in_namespace("team", grant))).await;
        wait_for_condition(&cluster, &shop, "ResolvedRefs", "True ResolvedRefs").await;

        let spec = json!({"parentRefs": [{"name": "edge"}], "rules": [{"backendRefs": [backend("web")]}]});
        let tcp = api.apply(in_version("v1alpha2", object("TCPRoute", "tcp", spec))).await;
        wait_for_condition(&cluster, &tcp, "Accepted", "True Accepted").await;
        until("the TCP route", async || http::get((HTTP.ip(), 8081).into(), "/").await.1 == "web").await;
    });
}

#[test]
fn a_spec_that_cannot_be_decoded_serves_nothing_and_lets_nothing_through() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let wider_ports = |yaml: String| yaml.replace("maximum: 65535", "maximum: 99999");
        cluster.api.install_crds("STEERWAY_TEST_GATEWAY_API", ReleaseChannel::Standard, wider_ports).await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let serve = serve(&cluster, &[]).await;
        let envoy = start_gateway(&cluster, &serve).await;
        let rule = |path: &str, port: u32| json!({"matches": [{"path": {"value": path}}], "backendRefs": [{"name": "web", "port": port}]});
        api.apply(object(
            "HTTPRoute",
            "wide",
            json!({"parentRefs": [{"name": "edge"}], "rules": [rule("/", 80)]}),
        ))
        .await;
        let shop =
            api.apply(route("HTTPRoute", "shop", json!([rule("/good", 80), rule("/bad", 70_000)]))).await;
        assert_has(
            &wait_for_condition(&cluster, &shop, "PartiallyInvalid", "True UnsupportedValue").await,
            &["70000"],
        );
        settles_on("shop.test", "/bad", "500").await;
        assert_eq!([get("shop.test", "/good").await, get("shop.test", "/").await], ["web", "web"]);

        let edge = gateway("edge", json!([]));
        api.patch(&edge, json!({"spec": {"allowedListeners": {"namespaces": {"from": "Same"}}}})).await;
        let listeners = json!([{"name": "a", "port": 8080, "protocol": "HTTP", "hostname": "set.test"}, {"name": "b", "port": 70_000, "protocol": "HTTP"}]);
        let set = api
            .apply(object(
                "ListenerSet",
                "set",
                json!({"parentRef": {"name": "edge"}, "listeners": listeners}),
            ))
            .await;
        wait_for_condition(&cluster, &set, "Accepted", "False ListenersNotValid").await;
        settles_on("set.test", "/", "404").await;

        api.patch(&edge, json!({"spec": {"listeners": listeners}})).await;
        assert_has(&wait_for_condition(&cluster, &edge, "Accepted", "False Invalid").await, &["70000"]);
        envoy.stat_reaches("total_listeners_active", 0).await;
        serve.metric_reaches("steerway_proxies", 2).await;
    });
}
