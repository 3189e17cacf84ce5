//! Routes whose parent is a Service, for gRPC clients with no proxy.

use testkit::probe::Probe;

use super::*;

#[test]
fn a_canary_is_followed_by_our_channel_and_by_c_core() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let stable = service_with_backend(&cluster, "shop").await;
        let next = service_with_backend(&cluster, "next").await;
        let serve = serve(&cluster, &[]).await;
        let shop = name_of("shop");
        let bootstrap = grpc_bootstrap(serve.xds);
        let mut core = GrpcCore::start(&bootstrap);
        let mut probe = Probe::start(STEERWAY, &shop, &bootstrap);
        core.settles_on(&shop, &["shop"]).await;
        probe.settles_on([stable.address]).await;

        let parents = json!([{"group": "", "kind": "Service", "name": "shop", "port": 80}]);
        let route =
            |kind, rules: Value| object(kind, "canary", json!({"parentRefs": parents, "rules": rules}));
        let split =
            json!([{"name": "shop", "port": 80, "weight": 3}, {"name": "next", "port": 80, "weight": 1}]);
        let testers = json!({"matches": [{"headers": [{"name": "X-Canary", "value": "yes"}]}], "backendRefs": [backend("next")]});
        let canary = api.apply(route("GRPCRoute", json!([{"backendRefs": split}, testers]))).await;
        wait_for_condition(&cluster, &canary, "Accepted", "True Accepted").await;
        probe.settles_on([stable.address, next.address]).await;
        core.settles_on(&shop, &["next", "shop"]).await;
        // 100 are expected, and each bound is over six standard deviations away.
        let calls = core.call(&shop, 400).await;
        assert!((45..155).contains(&calls["next"]), "{calls:?}");
        assert_eq!(
            core.call_with(&shop, 20, json!({"headers": {"x-canary": "yes"}})).await,
            [("next".into(), 20)].into()
        );

        let plain = api.apply(route("HTTPRoute", json!([{"backendRefs": [backend("next")]}]))).await;
        wait_for_condition(&cluster, &plain, "Accepted", "False Conflicted").await;
        api.delete(&canary).await;
        wait_for_condition(&cluster, &plain, "Accepted", "True Accepted").await;
        probe.settles_on([next.address]).await;
        core.settles_on(&shop, &["next"]).await;

        let filters = json!([{"type": "URLRewrite", "urlRewrite": {"hostname": "other.test"}}]);
        api.apply(route("HTTPRoute", json!([{"filters": filters, "backendRefs": [backend("next")]}]))).await;
        status::says(&serve, &["status"], &["HTTPRoute default/canary", "no filters"]).await;
        probe.settles_on([stable.address]).await;
        probe.outlast_its_deadline().await;

        api.apply(route("HTTPRoute", json!([{"backendRefs": [backend("next"), backend("missing")]}]))).await;
        core.settles_on(&shop, &["UNAVAILABLE", "next"]).await;
        assert_eq!(serve.metric("steerway_xds_nacks_total").await, 0);
    });
}

#[test]
fn a_route_that_another_mesh_may_implement_gets_no_status() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let _shop = service_with_backend(&cluster, "shop").await;
        let serve = serve(&cluster, &[]).await;
        let parent = json!({"group": "", "kind": "Service", "name": "shop", "port": 80});
        let route = |name, filters: Value| {
            let rules = json!([{"filters": filters, "backendRefs": [backend("shop")]}]);
            object("HTTPRoute", name, json!({"parentRefs": [parent], "rules": rules}))
        };
        let rewrite = json!([{"type": "URLRewrite", "urlRewrite": {"hostname": "other.test"}}]);
        let theirs = api.apply(route("a-theirs", rewrite.clone())).await;
        let ours = api.apply(route("b-ours", json!([]))).await;
        wait_for_condition(&cluster, &ours, "Accepted", "True Accepted").await;
        status::says(&serve, &["status"], &["HTTPRoute default/a-theirs", "no filters"]).await;
        assert_eq!(api.reread(&theirs).await["status"], Value::Null);

        let earlier = api.reread(&ours).await["status"]["parents"][0].clone();
        api.apply(route("b-ours", rewrite)).await;
        until("our entry to go", async || api.reread(&ours).await["status"]["parents"] == json!([])).await;
        let accepted = json!({"type": "Accepted", "status": "True", "reason": "Accepted", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
        let entry =
            json!({"parentRef": parent, "controllerName": "other.test/mesh", "conditions": [accepted]});
        api.set_status(&ours, json!({"parents": [earlier, entry]})).await.unwrap();
        api.set_status(&theirs, json!({"parents": [entry]})).await.unwrap();
        until("our entry to go", async || api.reread(&ours).await["status"]["parents"] == json!([entry]))
            .await;
        serve.metric_reaches("steerway_source_faults", 0).await;
    });
}
