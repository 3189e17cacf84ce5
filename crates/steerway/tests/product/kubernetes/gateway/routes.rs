//! A Gateway whose Envoy the test runs itself.

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use testkit::kubernetes::ApiProxy;

use super::*;

#[test]
fn gateways_start_when_the_crds_appear_and_a_withdrawn_grant_ends_a_route() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let web = service_with_backend(&cluster, "web").await;
        let serve = serve(&cluster, &[]).await;
        wait_for_endpoints(&mut grpc_xds_client(&serve).await, &name_of("web"), &[&web.address.to_string()])
            .await;

        api.install_gateway_api(ReleaseChannel::Standard).await;
        let envoy = start_gateway(&cluster, &serve).await;
        api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: team}}").await;
        let edge = api.reread(&gateway("edge", json!([]))).await;
        let open = json!([{"name": "http", "port": 8080, "protocol": "HTTP", "allowedRoutes": {"namespaces": {"from": "All"}}}]);
        api.patch(&edge, json!({"spec": {"listeners": open}})).await;
        let mut shop = in_namespace(
            "team",
            route(
                "HTTPRoute",
                "shop",
                json!([{"backendRefs": [{"name": "web", "namespace": "default", "port": 80}]}]),
            ),
        );
        shop["spec"]["parentRefs"][0]["namespace"] = json!("default");
        api.apply(shop.clone()).await;
        let from = json!([{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "team"}]);
        let grant = api
            .apply(object(
                "ReferenceGrant",
                "team",
                json!({"from": from, "to": [{"group": "", "kind": "Service"}]}),
            ))
            .await;
        settles_on("shop.test", "/", "web").await;
        wait_for_condition(&cluster, &shop, "ResolvedRefs", "True ResolvedRefs").await;

        api.delete(&grant).await;
        settles_on("shop.test", "/", "500").await;
        let message = wait_for_condition(&cluster, &shop, "ResolvedRefs", "False RefNotPermitted").await;
        let explanation =
            stdout(&run(&["explain", "default/edge", "--admin", &serve.admin.to_string()]).await);
        assert_has(&explanation, &["HTTPRoute team/shop", &message]);
        envoy.assert_no_config_errors().await;
        assert!(!serve.process.log().contains("ERROR"), "{}", serve.process.log());
    });
}

#[test]
fn an_invalid_rule_affects_no_other_and_status_is_shared_and_written_only_on_change() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Experimental).await;
        let api = &cluster.api;
        let web = service_with_backend(&cluster, "web").await;
        let serve = serve(&cluster, &[]).await;
        let envoy = start_gateway(&cluster, &serve).await;
        let path = |kind, value| json!([{"path": {"type": kind, "value": value}}]);
        let set = |name, value| json!([{"type": "RequestHeaderModifier", "requestHeaderModifier": {"set": [{"name": name, "value": value}]}}]);
        let guard = json!([{"type": "ExtensionRef", "extensionRef": {"group": "other.test", "kind": "Guard", "name": "staff"}}]);
        let rules = json!([
            {"filters": set("x-text", "%ENVIRONMENT(HOME)% 100%"), "backendRefs": [backend("web")]},
            {"matches": path("RegularExpression", "/(unclosed"), "backendRefs": [backend("web")]},
            {"matches": path("PathPrefix", "/staff"), "filters": guard, "backendRefs": [backend("web")]},
            {"matches": path("PathPrefix", "/host"), "filters": set("Host", "other.test"), "backendRefs": [backend("web")]},
            {"matches": path("PathPrefix", "/half"), "backendRefs": [backend("web"), backend("missing")]},
        ]);
        let shop = api.apply(route("HTTPRoute", "shop", rules)).await;
        assert_has(
            &wait_for_condition(&cluster, &shop, "PartiallyInvalid", "True UnsupportedValue").await,
            &["Dropped Rule 2", "/(unclosed"],
        );
        settles_on("shop.test", "/", "web").await;
        assert_eq!(web.last_header("x-text").unwrap(), "%ENVIRONMENT(HOME)% 100%");
        assert_eq!([get("shop.test", "/staff").await, get("shop.test", "/host").await], ["500", "500"]);
        let mut outcomes = BTreeSet::new();
        for _ in 0..40 {
            outcomes.insert(get("shop.test", "/half").await);
        }
        assert_eq!(Vec::from_iter(outcomes), ["500", "web"]);

        // The Service says nothing of HTTP/2, and then that it speaks TLS.
        let version =
            api.apply(route("GRPCRoute", "calls", json!([{"backendRefs": [backend("web")]}]))).await;
        settles_on("calls.test", "/Version", "HTTP/2.0").await;
        assert_eq!(get("shop.test", "/Version").await, "HTTP/1.1");
        let rival = api.patch(&version, json!({"spec": {"hostnames": ["*.test"]}})).await;
        let loser = if rival["metadata"]["creationTimestamp"] == shop["metadata"]["creationTimestamp"] {
            &shop
        } else {
            &rival
        };
        wait_for_condition(&cluster, loser, "Accepted", "False Conflicted").await;
        api.delete(&rival).await;
        wait_for_condition(&cluster, &shop, "Accepted", "True Accepted").await;
        point_to(&cluster, "sealed", web.address).await;
        api.apply(service(
            "sealed",
            json!({"ports": [{"name": "http", "port": 80, "appProtocol": "https"}]}),
        ))
        .await;
        api.apply(object(
            "TCPRoute",
            "bytes",
            json!({"parentRefs": [{"name": "edge"}], "rules": [{"backendRefs": [backend("sealed")]}]}),
        ))
        .await;
        until("bytes to pass untouched", async || {
            http::get(([127, 0, 0, 1], 8081).into(), "/").await.1 == "web"
        })
        .await;
        envoy.assert_no_config_errors().await;

        let condition = json!({"type": "Accepted", "status": "False", "reason": "Theirs", "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"});
        let theirs = json!({"controllerName": "other.test/mesh", "parentRef": {"name": "other"}, "conditions": [condition]});
        let theirs = api.set_status(&shop, json!({"parents": [theirs]})).await.unwrap()["status"]["parents"]
            [0]
        .clone();
        wait_for_condition(&cluster, &shop, "Accepted", "True Accepted").await;
        let settled = api.reread(&shop).await;
        assert_eq!(settled["status"]["parents"][0], theirs);

        // TCPRoutes are written after HTTPRoutes, and an edit of a Gateway reconciles every route.
        let bytes = api
            .patch(
                &object("TCPRoute", "bytes", json!({})),
                json!({"spec": {"rules": [{"backendRefs": [backend("web")]}]}}),
            )
            .await;
        wait_for_condition(&cluster, &bytes, "Accepted", "True Accepted").await;
        let before = api.count_requests("httproutes", "status").await;
        api.apply(gateway("edge", json!([{"name": "http", "port": 8080, "protocol": "HTTP"}]))).await;
        wait_for_condition(&cluster, &bytes, "Accepted", "False NotAllowedByListeners").await;
        assert!(before > 0);
        assert_eq!(
            (api.count_requests("httproutes", "status").await, api.reread(&shop).await),
            (before, settled)
        );

        api.patch(&shop, json!({"spec": {"parentRefs": [{"name": "other"}]}})).await;
        until("only their entry to be left", async || {
            api.reread(&shop).await["status"]["parents"] == json!([theirs])
        })
        .await;
    });
}

#[test]
fn a_route_cannot_take_traffic_from_another_tenant() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Experimental).await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let serve = serve(&cluster, &[]).await;
        let envoy = start_gateway(&cluster, &serve).await;
        let to_web = json!([{"backendRefs": [backend("web")]}]);
        let to_nothing = json!([{"backendRefs": [backend("missing")]}]);

        // By age, and then by name, each of these routes takes precedence over the one that must win.
        let mut refused =
            route("GRPCRoute", "a", json!([{"sessionPersistence": {"sessionName": "s", "type": "Header"}}]));
        refused["spec"]["hostnames"] = json!(["shop.test"]);
        let mut wide = route("HTTPRoute", "b", to_nothing);
        wide["spec"]["hostnames"] = json!(["*.test"]);
        let headers: Value =
            (0..8).map(|n| json!({"name": format!("x-{n}"), "value": "v".repeat(4000)})).collect();
        let matches: Value = (0..64).map(|n| json!({"path": {"value": format!("/{n}")}})).collect();
        let filters = json!([{"type": "ResponseHeaderModifier", "responseHeaderModifier": {"set": headers}}]);
        let mut bulky = route("HTTPRoute", "c", json!([{"matches": matches, "filters": filters}]));
        bulky["spec"]["hostnames"] = json!(["c.test", "d.test"]);
        let shop = api.apply(refused).await;
        api.apply(route("HTTPRoute", "shop", to_web)).await;
        settles_on("shop.test", "/", "web").await;
        wait_for_condition(&cluster, &shop, "Accepted", "False Conflicted").await;
        api.delete(&shop).await;
        assert_has(
            &wait_for_condition(&cluster, &api.apply(bulky).await, "Accepted", "False UnsupportedValue")
                .await,
            &["too large"],
        );

        let shop = api.reread(&route("HTTPRoute", "shop", json!([]))).await;
        api.delete(&shop).await;
        api.apply(wide).await;
        api.apply(gateway(
            "edge",
            json!([{"name": "http", "port": 8080, "protocol": "HTTP", "hostname": "shop.test"}]),
        ))
        .await;
        settles_on("shop.test", "/", "500").await;
        api.apply(route("HTTPRoute", "shop", shop["spec"]["rules"].clone())).await;
        settles_on("shop.test", "/", "web").await;
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn a_redirect_to_https_drops_the_port_of_the_request() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let serve = serve(&cluster, &[]).await;
        let _envoy = start_gateway(&cluster, &serve).await;
        cluster.api.apply(gateway("edge", json!([{"name": "http", "port": 80, "protocol": "HTTP"}]))).await;
        let filters = json!([{"type": "RequestRedirect", "requestRedirect": {"scheme": "https"}}]);
        cluster.api.apply(route("HTTPRoute", "shop", json!([{"filters": filters}]))).await;
        for (host, expected) in
            [("shop.test", "https://shop.test/"), ("shop.test:30080", "https://shop.test/")]
        {
            let location = testkit::eventually("a redirect", async || {
                let mut connection = http::Connection::to(([127, 0, 0, 1], 80).into()).await.ok()?;
                let response = connection.exchange("GET", "/", &[("host", host)], Vec::new()).await.ok()?;
                response.headers().get("location").cloned()
            });
            assert_eq!(location.await, expected);
        }
    });
}

#[test]
fn the_objects_in_the_manual_are_accepted() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        cluster.api.install_policies().await;
        let api = &cluster.api;
        let _serve = serve(&cluster, &[]).await;
        api.apply(class("steerway", CONTROLLER_NAME)).await;
        api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}").await;
        api.apply(in_namespace("shop", service("checkout", json!({"ports": [{"port": 50051}]})))).await;
        for document in crate::manual::blocks("docs/gateway.md", "yaml").join("---\n").split("---\n") {
            let object = api.apply(testkit::fuzz::tree_of(document)).await;
            // A ConfigMap has no status. The Gateway that refers to it is accepted only if it is valid.
            if object["kind"] != "ConfigMap" {
                wait_for_condition(&cluster, &object, "Accepted", "True Accepted").await;
            }
        }
        let blocks = crate::manual::blocks("docs/policies.md", "yaml");
        for document in blocks.iter().find(|block| block.starts_with("apiVersion")).unwrap().split("---\n") {
            let object = api.apply(testkit::fuzz::tree_of(document)).await;
            if object["kind"] != "Secret" {
                until(&format!("{} to be accepted", object["kind"]), async || {
                    let status = &api.reread(&object).await["status"];
                    status["ancestors"][0]["conditions"][0]["reason"] == "Accepted"
                })
                .await;
            }
        }
    });
}

#[test]
fn files_add_to_a_gateway_and_its_backend_tls_is_for_it_alone() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let authority = Authority::named("backends");
        let web = Backend::on((pod_ip(1), 0).into(), "web", Some(authority.acceptor("web.test"))).await;
        point_to(&cluster, "web", web.address).await;
        api.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ca"}, "data": {"ca.crt": authority.pem()}})).await;
        let validation = json!({"hostname": "web.test", "caCertificateRefs": [{"group": "", "kind": "ConfigMap", "name": "ca"}]});
        let targets = json!([{"group": "", "kind": "Service", "name": "web"}]);
        api.apply(object(
            "BackendTLSPolicy",
            "web",
            json!({"targetRefs": targets, "validation": validation}),
        ))
        .await;
        api.apply(route("HTTPRoute", "shop", json!([{"backendRefs": [backend("web")]}]))).await;

        let files = Lab::with("proxies: {default/edge: {identities: [edge.test]}}");
        let proxy = ApiProxy::before(api).await;
        let serve = serve_from(
            &cluster.kubeconfig_through(&proxy, json!({})),
            &[files.folder.path().to_str().unwrap()],
        )
        .await;
        let _envoy = start_gateway(&cluster, &serve).await;
        settles_on("shop.test", "/", "web").await;
        let for_grpc = grpc_xds_client(&serve).await.fetch(CDS, &[&name_of("web")]).await;
        assert_eq!(for_grpc.decode::<Cluster>(&name_of("web")).transport_socket, None);

        api.delete(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ca"}})).await;
        settles_on("shop.test", "/", "500").await;
        let read = proxy.requests("configmaps");
        assert!(!read.is_empty() && read.iter().all(|url| url.ends_with("metadata.name%3Dca")), "{read:?}");
    });
}

#[test]
fn an_endpoint_that_refuses_connections_fails_no_request() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let _backend = service_with_refusing_endpoint(&cluster, "web").await;
        let serve = serve(&cluster, &[]).await;
        let envoy = start_gateway(&cluster, &serve).await;
        let listener = ([127, 0, 0, 1], 80).into();
        cluster.api.apply(gateway("edge", json!([{"name": "http", "port": 80, "protocol": "HTTP"}]))).await;
        cluster.api.apply(route("HTTPRoute", "steerway", json!([{"backendRefs": [backend("web")]}]))).await;
        crate::envoy_requests::assert_default_behaviour(listener, &envoy, "web_default_svc_cluster_local_80")
            .await;
    });
}

#[test]
fn shared_secrets_go_only_to_gateways_that_the_files_name() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        cluster.api.apply(class("steerway", CONTROLLER_NAME)).await;
        for name in ["named", "tenant"] {
            cluster.api.apply(gateway(name, json!([{"name": "http", "port": 80, "protocol": "HTTP"}]))).await;
        }
        let secret = json!({"@type": SDS.url(), "name": "shared", "generic_secret": {"secret": {"inline_string": "hush"}}});
        let files = Lab::with(&json!({"proxies": {"default/named": {}}, "resources": [secret]}).to_string());
        let serve = serve(&cluster, &[files.folder.path().to_str().unwrap()]).await;
        for (proxy, expected) in [("ingress", 1), ("default/named", 1), ("default/tenant", 0)] {
            let mut envoy = Client::ads(serve.xds, Script::new(Variant::Delta, "envoy", proxy)).await;
            assert_eq!(envoy.fetch(SDS, &["*"]).await.resources.len(), expected, "{proxy}");
        }
    });
}
