//! The ConfigMaps that hold CAs.

use testkit::kubernetes::{ApiFault, ApiProxy};

use super::*;

fn policy(service: &str, bundles: impl IntoIterator<Item = String>) -> Value {
    let bundles: Vec<_> =
        bundles.into_iter().map(|name| json!({"group": "", "kind": "ConfigMap", "name": name})).collect();
    let targets = json!([{"group": "", "kind": "Service", "name": service}]);
    let validation = json!({"hostname": "web.test", "caCertificateRefs": bundles});
    object("BackendTLSPolicy", service, json!({"targetRefs": targets, "validation": validation}))
}

fn route_to(service: &str, parents: Value) -> Value {
    let rules = json!([{"backendRefs": [backend(service)]}]);
    let spec = json!({"parentRefs": parents, "hostnames": [format!("{service}.test")], "rules": rules});
    object("HTTPRoute", service, spec)
}

#[test]
fn an_unreadable_config_map_fails_only_the_gateway_requests_that_need_it() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let proxy = ApiProxy::before(&cluster.api).await;
        let _backends =
            (service_with_backend(&cluster, "web").await, service_with_backend(&cluster, "shop").await);
        let serve = serve_from(&cluster.kubeconfig_through(&proxy, json!({})), &[]).await;
        let _envoy = start_gateway(&cluster, &serve).await;
        let edge = json!({"name": "edge"});

        proxy.set_fault(Some(("configmaps", ApiFault::Hold)));
        api.apply(policy("web", ["ca".into()])).await;
        until("the list", async || !proxy.requests("configmaps").is_empty()).await;
        let web =
            api.apply(route_to("web", json!([edge, {"group": "", "kind": "Service", "name": "shop"}]))).await;
        api.apply(route_to("shop", json!([edge]))).await;
        settles_on("shop.test", "/", "shop").await;
        settles_on("web.test", "/", "500").await;
        assert_has(
            &wait_for_condition(&cluster, &web, "ResolvedRefs", "False UnsupportedProtocol").await,
            &["not been read yet"],
        );
        GrpcCore::start(&grpc_bootstrap(serve.xds)).settles_on(&name_of("shop"), &["web"]).await;

        proxy.set_fault(None);
        status::says(&serve, &["status"], &["the ConfigMap default/ca cannot be used: it does not exist"])
            .await;
    });
}

#[test]
fn each_config_map_is_read_by_name_up_to_a_limit() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let proxy = ApiProxy::before(&cluster.api).await;
        for n in 0..32 {
            api.apply(policy(&format!("s{n}"), (0..8).map(|m| format!("ca-{n}-{m}")))).await;
        }
        let _web = service_with_backend(&cluster, "web").await;
        api.apply(policy("web", ["more".into()])).await;
        let web = api.apply(route_to("web", json!([{"name": "edge"}]))).await;
        api.apply(class("steerway", CONTROLLER_NAME)).await;
        api.apply(gateway("edge", json!([{"name": "http", "port": 8080, "protocol": "HTTP"}]))).await;
        let _serve = serve_from(&cluster.kubeconfig_through(&proxy, json!({})), &[]).await;
        assert_has(
            &wait_for_condition(&cluster, &web, "ResolvedRefs", "False UnsupportedProtocol").await,
            &["256 at most"],
        );
        assert!(proxy.requests("configmaps").iter().all(|url| url.contains("metadata.name%3Dca-")));
    });
}
