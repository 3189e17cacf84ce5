//! Services and their EndpointSlices.

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use testkit::dns::{Dns, DnsAnswer};

use super::*;

#[test]
fn endpoint_slices_are_merged_by_the_rules_of_the_api() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let serve = serve(&cluster, &[]).await;
        let mut client = grpc_xds_client(&serve).await;
        let ports = json!([{"name": "a", "port": 8001}, {"name": "b", "port": 8002}, {"name": "dns", "port": 53, "protocol": "UDP"}]);
        let member = |host, conditions: Value| json!({"addresses": [pod_ip(host)], "conditions": conditions});
        let leaving = member(3, json!({"ready": false, "terminating": true}));
        let gone = member(4, json!({"ready": false, "serving": false, "terminating": true}));
        // The slice arrives before its Service.
        let first = json!([member(1, json!({})), member(2, json!({"ready": false})), leaving, gone]);
        api.apply(slice("one", "web", ports.clone(), first)).await;
        let listed = json!([{"name": "a", "port": 80}, {"name": "b", "port": 81}, {"name": "dns", "port": 53, "protocol": "UDP"}]);
        api.apply(service("web", json!({"clusterIP": "None", "ports": listed}))).await;
        wait_for_endpoints(&mut client, &name_of("web"), &["10.244.1.1:8001"]).await;
        wait_for_endpoints(&mut client, "web.default.svc.cluster.local:81", &["10.244.1.1:8002"]).await;

        let again = json!([{"addresses": [pod_ip(2)], "zone": "b", "targetRef": {"name": "both"}}, member(1, json!({}))]);
        let two = api.apply(slice("two", "web", json!([{"name": "a", "port": 8001}]), again)).await;
        let six = json!([{"addresses": ["fd00:244::2"], "targetRef": {"name": "both"}}, {"addresses": ["fd00:244::9"]}]);
        let six = api.apply(slice("six", "web", json!([{"name": "a", "port": 9001}]), six)).await;
        wait_for_endpoints(
            &mut client,
            &name_of("web"),
            &["10.244.1.1:8001", "fd00:244::9:9001", "10.244.1.2:8001"],
        )
        .await;
        let held = client.script.held(EDS);
        assert_eq!(
            ClusterLoadAssignment::decode(held[0].as_bytes()).unwrap().endpoints[1]
                .locality
                .as_ref()
                .unwrap()
                .zone,
            "b"
        );

        api.delete(&six).await;
        api.patch(&two, json!({"metadata": {"labels": {"kubernetes.io/service-name": "other"}}})).await;
        api.apply(slice("one", "web", ports, json!([leaving, gone]))).await;
        wait_for_endpoints(&mut client, &name_of("web"), &["10.244.1.3:8001"]).await;

        let listeners = client.fetch(LDS, &["*"]).await;
        assert_eq!(
            listeners.names().iter().filter(|name| name.starts_with("web.")).count(),
            3,
            "each port is a service"
        );
        let udp = "web.default.svc.cluster.local:53/udp";
        wait_for_endpoints(&mut client, udp, &["10.244.1.3:53"]).await;
    });
}

#[test]
fn a_service_without_pods_is_empty_and_files_add_settings_by_name() {
    in_own_network(async {
        let cluster = Kubernetes::start().await;
        let idle = cluster
            .api
            .apply(service("idle", json!({"selector": {"app": "idle"}, "ports": [{"port": 80}]})))
            .await;
        let slices = "/apis/discovery.k8s.io/v1/endpointslices";
        until("a slice of nulls", async || {
            cluster.api.list(slices).await.iter().any(|slice| slice["ports"].is_null())
        })
        .await;
        let _web = service_with_backend(&cluster, "web").await;
        let web = name_of("web");
        let later = name_of("later");
        let lab = Lab::with(&format!(
            "services: {{'{web}': {{max_requests: 7}}, split: {{routes: [{{to: {{'{web}': 1, '{later}': 1}}}}]}}}}"
        ));
        let path = lab.folder.path().to_str().unwrap();
        assert_has(&stdout(&steerway(&["check", path])), &["add --kubernetes"]);
        assert!(steerway(&["check", "--kubernetes", path]).status.success());
        let serve = serve(&cluster, &[path, "--grpc-listen=127.0.0.1:18002"]).await;
        serve.process.logs("it is empty until it appears").await;

        let open = "127.0.0.1:18002".parse().unwrap();
        let mut grpc = GrpcCore::start(&grpc_bootstrap(open));
        grpc.settles_on(&name_of("idle"), &["UNAVAILABLE"]).await;
        grpc.settles_on("split", &["UNAVAILABLE", "web"]).await;
        let _later = service_with_backend(&cluster, "later").await;
        grpc.settles_on("split", &["later", "web"]).await;

        let mut client = grpc_xds_client(&serve).await;
        let clusters = client.fetch(CDS, &[&web, &name_of("idle")]).await;
        assert_eq!(
            clusters.decode::<Cluster>(&web).circuit_breakers.unwrap().thresholds[0]
                .max_requests
                .unwrap()
                .value,
            7
        );
        assert_eq!(clusters.resources.len(), 2);
        cluster.api.delete(&idle).await;
        client.accept_until(CDS, |held| held.len() == 1).await;

        let mut envoy = Client::ads(open, Script::new(Variant::Delta, "envoy", "ingress")).await;
        envoy.subscribe(SDS, &["*"]).await;
        assert_eq!(envoy.receive().await.unwrap_err().code(), tonic::Code::PermissionDenied);
    });
}

#[test]
fn an_external_name_is_resolved_but_never_to_loopback() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let _backend = Backend::on((pod_ip(1), 80).into(), "outside", None).await;
        let dns = Dns::start(DnsAnswer::Addresses(vec![pod_ip(1), Ipv4Addr::LOCALHOST])).await;
        cluster
            .api
            .apply(service("outside", json!({"type": "ExternalName", "externalName": "db.example.com"})))
            .await;
        cluster.api.apply(ingress("outside", &[["", "Prefix", "/", "outside"]])).await;
        let serve =
            serve(&cluster, &["--ingress-external-names", "--dns-server", &dns.address.to_string()]).await;
        wait_for_endpoints(&mut grpc_xds_client(&serve).await, &name_of("outside"), &["10.244.1.1:80"]).await;
        let _envoy = ingress_envoy(&serve, DELTA).await;
        assert_eq!(get("any", "/").await, "outside");
        status::says(&serve, &["explain", &name_of("outside")], &["which Kubernetes does not check"]).await;

        let spec = json!({"type": "ExternalName", "externalName": "localhost", "ports": [{"port": 80}]});
        cluster.api.apply(service("inside", spec)).await;
        until("the cause", async || {
            status::ask(&serve, &["explain", &name_of("inside")]).await.1.contains("the proxy's own machine")
        })
        .await;
    });
}

#[test]
fn explain_says_why_a_service_has_no_endpoints_and_status_wait_resyncs() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let serve = serve(&cluster, &[]).await;
        let name = name_of("web");
        let ports = json!([{"name": "http", "port": 80}]);
        cluster.api.apply(service("web", json!({"selector": {"app": "web"}, "ports": ports}))).await;
        status::wait_until_synced(&serve).await;
        let (_, text) = status::ask(&serve, &["explain", &name]).await;
        assert_has(&text, &["Service default/web, port 80", "no running Pod matches its selector"]);

        let pod = json!([{"addresses": [pod_ip(1)], "conditions": {"ready": false}, "targetRef": {"name": "web-0"}}]);
        cluster.api.apply(slice("web", "web", ports, pod)).await;
        cluster.api.apply(ingress("shop", &[["shop.test", "Prefix", "/", "wbe"]])).await;
        let mut client = grpc_xds_client(&serve).await;
        client.fetch(EDS, &[&name]).await;
        status::says(&serve, &["explain", &name], &["0 of 1 served", "web-0", "its Pod is not ready"]).await;
        let parts = [
            "no endpoints: web.default",
            "its Pod is not ready",
            "Ingress default/shop",
            "default/wbe does not exist",
        ];
        status::says(&serve, &["status"], &parts).await;
        status::says(&serve, &["explain", "web"], &[&format!("did you mean `{name}`?")]).await;

        let ready = json!([{"addresses": [pod_ip(1)], "conditions": {"ready": true}}]);
        cluster.api.apply(slice("web", "web", json!([{"name": "http", "port": 80}]), ready)).await;
        status::says(&serve, &["explain", &name], &["1 of 1 served", "Kubernetes marks it ready"]).await;
    });
}
