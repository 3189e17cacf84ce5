//! Ingresses, through real Envoy.

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;

#[test]
fn rules_are_tried_in_the_order_of_the_spec() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let mut backends = Vec::new();
        for name in
            ["root", "prefix", "longer", "exact", "text", "regex", "wild", "any", "default", "own-default"]
        {
            backends.push(service_with_backend(&cluster, name).await);
        }
        let mut first = ingress(
            "a",
            &[
                ["", "Prefix", "/any", "any"],
                ["*.shop.test", "Prefix", "/", "wild"],
                ["root.shop.test", "Prefix", "/", "root"],
                ["a.test", "Prefix", "/foo/", "prefix"],
                ["a.test", "Prefix", "/foo/bar", "longer"],
                ["a.test", "Exact", "/foo", "exact"],
                ["a.test", "ImplementationSpecific", "/txt", "text"],
                ["a.test", "ImplementationSpecific", "/id/[0-9]+", "regex"],
                ["one.shop.test", "Exact", "/only", "exact"],
            ],
        );
        first["spec"]["defaultBackend"] = json!({"service": {"name": "default", "port": {"name": "http"}}});
        let mut second = ingress("b", &[["b.test", "Exact", "/", "exact"]]);
        second["spec"]["defaultBackend"] = ingress_backend("own-default");
        cluster.api.apply(first).await;
        cluster.api.apply(second).await;
        let serve = serve(&cluster, &[]).await;
        for flags in [DELTA, SOTW] {
            let envoy = ingress_envoy(&serve, flags).await;
            for [host, path, expected] in [
                ["a.test", "/foo", "exact"],
                ["A.test:8080", "/foo/", "prefix"],
                ["a.test", "/foo/barn?x", "prefix"],
                ["a.test", "/foo/bar/baz", "longer"],
                ["a.test", "/food", "default"],
                ["a.test", "/Foo", "default"],
                ["a.test", "/txt2", "text"],
                ["a.test", "/id/42", "regex"],
                ["a.test", "/id/x", "default"],
                ["a.test", "/any/x", "any"],
                ["x.shop.test:80", "/any", "wild"],
                ["x.y.shop.test", "/", "default"],
                ["shop.test", "/", "default"],
                ["root.shop.test", "/", "root"],
                ["one.shop.test", "/only", "exact"],
                ["one.shop.test", "/else", "wild"],
                ["b.test", "/else", "own-default"],
            ] {
                assert_eq!(get(host, path).await, expected, "{host}{path}");
            }
            envoy.assert_no_config_errors().await;
        }
        assert!(!serve.process.log().contains("WARN"), "{}", serve.process.log());
    });
}

#[test]
fn an_invalid_ingress_affects_no_other_and_gets_an_event() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let _backends =
            [service_with_backend(&cluster, "old").await, service_with_backend(&cluster, "new").await];
        let older = cluster.api.apply(ingress("z-older", &[["a.test", "Prefix", "/", "old"]])).await;
        // `creationTimestamp` has a resolution of one second.
        let probe = service("clock", json!({"ports": [{"port": 80}]}));
        until("the next second", async || {
            let created = cluster.api.apply(probe.clone()).await;
            cluster.api.delete(&created).await;
            created["metadata"]["creationTimestamp"] != older["metadata"]["creationTimestamp"]
        })
        .await;
        let newer = ingress(
            "a-newer",
            &[
                ["a.test", "Prefix", "/", "new"],
                ["a.test", "Prefix", "/mine", "new"],
                ["a.test", "Prefix", "/lost", "missing"],
                ["a.test", "ImplementationSpecific", "/bad[", "new"],
            ],
        );
        cluster.api.apply(annotated(newer, json!({"projectcontour.io/response-timeout": "soon"}))).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        assert_eq!(
            [get("a.test", "/").await, get("a.test", "/mine").await, get("a.test", "/lost").await],
            ["old", "new", "503"]
        );
        has_event(&cluster, &["a-newer: Conflict", "the older Ingress default/z-older"]).await;
        has_event(&cluster, &["a-newer: InvalidBackend", "the Service default/missing does not exist"]).await;
        has_event(&cluster, &["a-newer: InvalidPath", "/bad["]).await;
        has_event(&cluster, &["a-newer: InvalidAnnotation", "response-timeout"]).await;
        assert_eq!(cluster.api.events().await.len(), 4);

        let _found = service_with_backend(&cluster, "missing").await;
        settles_on("a.test", "/lost", "missing").await;
        cluster.api.delete(&older).await;
        settles_on("a.test", "/", "new").await;
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn only_our_class_is_served_and_one_replica_writes_its_status() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let of_class = |name: &str, class: Value| {
            let mut object = ingress(name, &[[name, "Prefix", "/", "web"]]);
            object["spec"]["ingressClassName"] = class;
            object
        };
        let ours = api.apply(of_class("ours", json!("steerway"))).await;
        let theirs = api.apply(of_class("theirs", json!("contour"))).await;
        api.apply(of_class("none", Value::Null)).await;
        api.apply(annotated(
            of_class("legacy", Value::Null),
            json!({"kubernetes.io/ingress.class": "steerway"}),
        ))
        .await;
        let front =
            api.apply(service("front", json!({"type": "LoadBalancer", "ports": [{"port": 80}]}))).await;
        let mut replicas = vec![serve(&cluster, &["--ingress-service=front"]).await];
        replicas[0].process.logs("is elected").await;
        replicas.push(serve(&cluster, &["--ingress-service=default/front"]).await);
        let _envoy = ingress_envoy(&replicas[1], DELTA).await;
        for (host, expected) in [("ours", "web"), ("legacy", "web"), ("theirs", "404"), ("none", "404")] {
            assert_eq!(get(host, "/").await, expected, "{host}");
        }
        api.apply_yaml(
            "
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}}
spec: {controller: steerway/ingress}",
        )
        .await;
        settles_on("none", "/", "web").await;

        for address in [json!([{"ip": "192.0.2.1"}]), json!([{"hostname": "lb.example.com"}])] {
            api.set_status(&front, json!({"loadBalancer": {"ingress": address}})).await.unwrap();
            until("the status", async || {
                api.reread(&ours).await["status"]["loadBalancer"]["ingress"] == address
            })
            .await;
            if replicas.len() == 2 {
                assert!(!replicas[1].process.log().contains("is elected"));
                replicas.remove(0);
            }
        }
        assert_eq!(
            api.reread(&theirs).await["metadata"]["resourceVersion"],
            theirs["metadata"]["resourceVersion"]
        );
    });
}

#[test]
fn contour_annotations_and_the_backend_protocol_are_honoured() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let web = service_with_backend(&cluster, "web").await;
        let _h2c = service_with_backend(&cluster, "h2c").await;
        let secure =
            Backend::on((pod_ip(1), 0).into(), "h2", Some(Authority::named("any").acceptor("any.test")))
                .await;
        point_to(&cluster, "h2", secure.address).await;
        for (name, port) in [("h2c", "http"), ("h2", "443, 80")] {
            let annotations = json!({format!("projectcontour.io/upstream-protocol.{name}"): port});
            api.patch(&service(name, json!({})), json!({"metadata": {"annotations": annotations}})).await;
        }
        let _grpc = service_with_backend(&cluster, "grpc").await;
        api.apply(service("grpc", json!({"ports": [{"name": "http", "port": 80, "appProtocol": "grpc"}]})))
            .await;
        let rules = ["web", "h2c", "h2", "grpc"].map(|name| [name, "Prefix", "/", name]);
        api.apply(ingress("plain", &rules)).await;
        for (name, annotations) in [
            ("hasty", json!({"projectcontour.io/response-timeout": "0.05s"})),
            (
                "retried",
                json!({"projectcontour.io/retry-on": "gateway-error", "projectcontour.io/num-retries": "2"}),
            ),
            (
                "per-try",
                json!({"projectcontour.io/retry-on": "5xx", "projectcontour.io/per-try-timeout": "50ms", "projectcontour.io/response-timeout": "infinity"}),
            ),
            (
                "forced",
                json!({"ingress.kubernetes.io/force-ssl-redirect": "true", "kubernetes.io/ingress.allow-http": "false"}),
            ),
            ("secret", json!({"kubernetes.io/ingress.allow-http": "false"})),
        ] {
            api.apply(annotated(ingress(name, &[[name, "Prefix", "/", "web"]]), annotations)).await;
        }
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        for (host, version) in
            [("web", "HTTP/1.1"), ("h2c", "HTTP/2.0"), ("h2", "HTTP/2.0"), ("grpc", "HTTP/2.0")]
        {
            assert_eq!(get(host, "/Version").await, version, "{host}");
        }
        assert_eq!(
            [get("forced", "/").await, get("secret", "/").await, get("hasty", "/Hang").await],
            ["301", "404", "504"]
        );
        for (failures, host, expected) in [(1, "web", "503"), (2, "retried", "web"), (3, "retried", "503")] {
            web.fail_next(failures);
            assert_eq!(get(host, "/").await, expected);
        }
        assert_eq!(get("per-try", "/Hang").await, "504");
        assert_eq!(envoy.stat("upstream_rq_per_try_timeout").await, 2);

        let mut socket = tokio::net::TcpStream::connect(HTTP).await.unwrap();
        socket
            .write_all(b"GET / HTTP/1.1\r\nhost: web\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n")
            .await
            .unwrap();
        let mut start = [0; 12];
        testkit::within("the upgrade", socket.read_exact(&mut start)).await.unwrap();
        assert_eq!(&start, b"HTTP/1.1 101");

        let channel = tonic::transport::Endpoint::from_static("http://127.0.0.1:8080")
            .origin("http://grpc".parse().unwrap());
        let mut health = tonic_health::pb::health_client::HealthClient::new(channel.connect().await.unwrap());
        assert_eq!(
            health.check(tonic_health::pb::HealthCheckRequest::default()).await.unwrap().get_ref().status,
            1
        );
        envoy.assert_no_config_errors().await;
    });
}

#[test]
fn an_endpoint_that_refuses_connections_fails_no_request() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let _backend = service_with_refusing_endpoint(&cluster, "web").await;
        cluster.api.apply(ingress("web", &[["", "Prefix", "/", "web"]])).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        let listener = ([127, 0, 0, 1], 8080).into();
        crate::envoy_requests::assert_default_behaviour(listener, &envoy, "web_default_svc_cluster_local_80")
            .await;
    });
}

#[test]
fn each_contour_limit_sets_its_own_circuit_breaker() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let web = service_with_backend(&cluster, "web").await;
        let limits = json!({
            "projectcontour.io/max-connections": "2", "projectcontour.io/max-pending-requests": "1",
            "projectcontour.io/max-requests": "1000",
        });
        cluster.api.patch(&service("web", json!({})), json!({"metadata": {"annotations": limits}})).await;
        cluster.api.apply(ingress("web", &[["", "Prefix", "/", "web"]])).await;
        let serve = serve(&cluster, &[]).await;
        let envoy = ingress_envoy(&serve, DELTA).await;
        let mut hanging = tokio::task::JoinSet::new();
        let clusters = http::get(envoy.admin, "/clusters").await.1;
        assert_has(&clusters, &["max_connections::2\n", "max_pending_requests::1\n", "max_requests::1000\n"]);
        for _ in 0..20 {
            hanging.spawn(get("any", "/Hang"));
        }
        assert_eq!(hanging.join_next().await.unwrap().unwrap(), "503");
        assert!(web.requests() < 20);
    });
}

#[test]
fn a_listener_from_the_files_on_the_ingress_address_is_a_conflict() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let files =
            Lab::with("proxies: {ingress: {listeners: [{address: 0.0.0.0:8080, routes: [{respond: 418}]}]}}");
        let serve = serve(&cluster, &[files.folder.path().to_str().unwrap()]).await;
        let words = "0.0.0.0:8080 in the files conflicts with the listener 0.0.0.0:8080 from Kubernetes";
        serve.process.logs(words).await;
        status::says(&serve, &["status"], &[words]).await;
        files.write("proxies: {ingress: {listeners: [{address: '[::]:8080', routes: [{respond: 418}]}]}}");
        serve.metric_reaches("steerway_source_faults", 0).await;
        let _envoy = ingress_envoy(&serve, DELTA).await;
        assert_eq!(get("any", "/").await, "404");
    });
}

#[test]
fn a_replica_that_stops_releases_its_lease() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let mut serve = serve(&cluster, &[]).await;
        serve.process.logs("is elected").await;
        assert!(serve.process.terminate().await.success());
        let lease = cluster.api.get("/apis/coordination.k8s.io/v1/namespaces/default/leases/steerway").await;
        assert_eq!(lease["spec"]["holderIdentity"], Value::Null);
    });
}
