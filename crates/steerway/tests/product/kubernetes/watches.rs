//! Lists and watches: odd objects, a slow or busy API server, and what they cost.

use std::time::{Duration, Instant};

use testkit::kubernetes::{ApiFault, ApiProxy};

use super::*;

async fn serve_through(cluster: &Kubernetes, proxy: &ApiProxy) -> Serve {
    serve_from(&cluster.kubeconfig_through(proxy, json!({})), &["--no-gateway"]).await
}

fn full_lists(proxy: &ApiProxy) -> usize {
    proxy.requests("limit=").iter().filter(|url| !url.split(['?', '&']).any(|part| part == "limit=1")).count()
}

#[test]
fn an_unused_field_cannot_make_an_object_undecodable() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let deep = (0..120).fold(json!({}), |inner, _| json!({"f:a": inner}));
        let entry = json!({"manager": "odd", "operation": "Update", "time": "9999-12-31T23:59:59Z", "fieldsType": "FieldsV1", "fieldsV1": deep});
        let add_odd_managed_fields = async |object: &Value| {
            let mut entry = entry.clone();
            entry["apiVersion"] = object["apiVersion"].clone();
            let stored = api.patch(object, json!({"metadata": {"managedFields": [entry]}})).await;
            assert_has(&stored["metadata"]["managedFields"].to_string(), &["9999-12-31"]);
        };
        let lease = json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "steerway"}});
        let first = api.apply(ingress("first", &[["first.test", "Prefix", "/", "web"]])).await;
        let web = [service("web", json!({})), slice("web", "web", json!([]), json!([]))];
        for object in [&api.apply(lease).await, &first, &web[0], &web[1]] {
            add_odd_managed_fields(object).await;
        }
        let serve = serve(&cluster, &["--ingress-address=192.0.2.1"]).await;
        let _envoy = ingress_envoy(&serve, DELTA).await;
        assert_eq!(get("first.test", "/").await, "web");
        until("the status", async || api.reread(&first).await["status"].to_string().contains("192.0.2.1"))
            .await;

        add_odd_managed_fields(&api.apply(ingress("second", &[["second.test", "Prefix", "/", "web"]])).await)
            .await;
        api.apply(ingress("third", &[["third.test", "Prefix", "/", "web"]])).await;
        settles_on("third.test", "/", "web").await;
        assert!(!serve.process.log().contains("ERROR"), "{}", serve.process.log());
    });
}

#[test]
fn an_object_that_cannot_be_decoded_keeps_its_last_good_state_and_is_named() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        let proxy = ApiProxy::before(&cluster.api).await;
        proxy.set_fault(Some(("/services", ApiFault::Replace(r#""port":666"#, r#""port":"odd""#))));
        let odd = |name| service(name, json!({"ports": [{"name": "http", "port": 666}]}));
        api.apply(odd("never")).await;
        let web = service_with_backend(&cluster, "web").await;
        let serve = serve_through(&cluster, &proxy).await;
        serve.ready().await;
        api.apply(odd("web")).await;
        status::says(
            &serve,
            &["status"],
            &["Service default/never", "Service default/web", "cannot be decoded"],
        )
        .await;
        wait_for_endpoints(&mut grpc_xds_client(&serve).await, &name_of("web"), &[&web.address.to_string()])
            .await;
        api.delete(&odd("never")).await;
        point_to(&cluster, "web", web.address).await;
        serve.metric_reaches("steerway_source_faults", 0).await;
    });
}

#[test]
fn a_watch_resumes_honours_retry_after_and_resyncs_without_a_relist() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let _web = service_with_backend(&cluster, "web").await;
        let proxy = ApiProxy::before(&cluster.api).await;
        let serve = serve_through(&cluster, &proxy).await;
        let name = name_of("web");
        let watches = || proxy.requests("endpointslices?watch").len();
        until("a watch", async || watches() == 1).await;
        serve.ready().await;
        let lists = full_lists(&proxy);
        let mut client = grpc_xds_client(&serve).await;

        proxy.set_fault(Some(("endpointslices?watch", ApiFault::Throttle(3))));
        let began = Instant::now();
        proxy.cut();
        until("a refused watch", async || watches() == 2).await;
        point_to(&cluster, "web", (pod_ip(2), 80).into()).await;
        proxy.set_fault(None);
        wait_for_endpoints(&mut client, &name, &["10.244.1.2:80"]).await;
        // A slow machine only makes this longer.
        assert!(began.elapsed() >= Duration::from_secs(3));

        // Watch events still apply while the version check of `status --wait` hangs.
        proxy.set_fault(Some(("endpointslices?limit=1", ApiFault::Hold)));
        let change = async {
            until("the version check", async || !proxy.requests("endpointslices?limit=1").is_empty()).await;
            point_to(&cluster, "web", (pod_ip(3), 80).into()).await;
            wait_for_endpoints(&mut client, &name, &["10.244.1.3:80"]).await;
            proxy.set_fault(None);
        };
        tokio::join!(status::wait_until_synced(&serve), change);

        // They also apply while the check for a restored etcd hangs.
        proxy.set_fault(Some(("limit=1", ApiFault::Hold)));
        proxy.cut();
        point_to(&cluster, "web", (pod_ip(4), 80).into()).await;
        wait_for_endpoints(&mut client, &name, &["10.244.1.4:80"]).await;
        assert_eq!(full_lists(&proxy), lists);
    });
}

#[test]
fn status_wait_sees_what_a_dead_watch_has_missed() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let relay = testkit::net::TcpRelay::to(testkit::kubernetes::API_SERVER).await;
        let kubeconfig = cluster.kubeconfig_for(relay.address, testkit::kubernetes::ADMINISTRATOR);
        let serve = serve_from(&kubeconfig, &["--no-ingress", "--no-gateway"]).await;
        status::wait_until_synced(&serve).await;
        let _first = service_with_backend(&cluster, "first").await;
        status::says(&serve, &["explain", &name_of("first")], &["1 of 1 served"]).await;
        relay.black_hole();
        let _web = service_with_backend(&cluster, "web").await;
        status::wait_until_synced(&serve).await;
        assert_has(&status::ask(&serve, &["explain", &name_of("web")]).await.1, &["1 of 1 served"]);
    });
}

#[test]
fn a_slow_list_completes_and_a_slow_exec_plugin_holds_up_nothing_else() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let proxy = ApiProxy::before(&cluster.api).await;
        let files = Lab::with("");
        let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "t"}});
        let script = format!(
            "echo >> \"$0\"; for _ in $(seq 600); do [ -e \"$0.go\" ] || sleep 0.1; done; echo '{credential}'"
        );
        let exec = json!({"apiVersion": credential["apiVersion"], "command": "sh", "args": ["-c", script, files.path("runs")], "interactiveMode": "Never"});
        let mut command = Command::new(STEERWAY);
        command
            .args(["serve", "--kubernetes", "--no-ingress", "--no-gateway"])
            .env("TOKIO_WORKER_THREADS", "1");
        let serve =
            Serve::run(command.env("KUBECONFIG", cluster.kubeconfig_through(&proxy, json!({"exec": exec}))))
                .await;
        until("the plugin to run", async || files.path("runs").exists()).await;
        assert_eq!(http::get(serve.admin, "/live").await.0, 200);

        proxy.set_fault(Some(("/services?limit", ApiFault::Hold)));
        fs::write(files.path("runs.go"), "").unwrap();
        serve.process.logs("cannot list services: still waiting after 24 s").await;
        proxy.set_fault(None);
        serve.ready().await;
        assert_eq!(proxy.requests("/services?limit").len(), 1);
    });
}

#[test]
fn a_restored_etcd_is_listed_again() {
    in_own_network(async {
        let mut cluster = Kubernetes::without_controllers().await;
        // Raise the resource version, so that the restored cluster does not reach it during start-up.
        for n in 0..100 {
            cluster
                .api
                .create(
                    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("c{n}")}}),
                )
                .await;
        }
        let web = service_with_backend(&cluster, "web").await;
        let serve = serve(&cluster, &["--no-ingress", "--no-gateway"]).await;
        let mut client = grpc_xds_client(&serve).await;
        wait_for_endpoints(&mut client, &name_of("web"), &[&web.address.to_string()]).await;
        cluster.restore_empty().await;
        wait_for_endpoints(&mut client, &name_of("web"), &[]).await;
        assert_has(&serve.process.log(), &["the resourceVersion went backwards"]);
    });
}
