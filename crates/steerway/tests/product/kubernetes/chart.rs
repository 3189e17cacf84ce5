//! The Helm chart, installed for real. Its Pods run as processes, under its own ServiceAccount.

use super::*;

pub(super) const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/helm/steerway");
const PODS: &str = "/api/v1/namespaces/system/pods";

/// Starts a cluster whose namespace `system` enforces the restricted Pod Security Standard.
pub(super) async fn cluster() -> (Kubernetes, Kubelet) {
    let cluster = Kubernetes::start().await;
    cluster.api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: system, labels: {pod-security.kubernetes.io/enforce: restricted}}}").await;
    let kubelet = Kubelet::start(&cluster, &[("steerway", STEERWAY)]).await;
    (cluster, kubelet)
}

pub(super) async fn install(cluster: &Kubernetes, values: Value) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, values.to_string()).unwrap();
    cluster
        .helm(&[
            "upgrade",
            "--install",
            "steerway",
            CHART,
            "--namespace=system",
            "--values",
            file.path().to_str().unwrap(),
        ])
        .await
}

/// Waits for `count` Pods that are ready and `current`, and returns their names and addresses.
pub(super) async fn ready_pods(
    cluster: &Kubernetes,
    component: &str,
    count: usize,
    current: impl Fn(&Value) -> bool,
) -> Vec<(String, Ipv4Addr)> {
    let is_ready = |pod: &Value| {
        pod["status"]["conditions"][0]["status"] == "True"
            && pod["status"]["podIP"].is_string()
            && current(pod)
    };
    let pods = testkit::eventually(&format!("{count} Pods of {component}"), async || {
        let pods =
            cluster.api.list(&format!("{PODS}?labelSelector=app.kubernetes.io/component={component}")).await;
        (pods.len() == count && pods.iter().all(is_ready)).then_some(pods)
    })
    .await;
    pods.iter()
        .map(|pod| {
            (
                pod["metadata"]["name"].as_str().unwrap().into(),
                pod["status"]["podIP"].as_str().unwrap().parse().unwrap(),
            )
        })
        .collect()
}

#[test]
fn the_chart_serves_the_ingress_and_workloads_and_keeps_its_certificates_on_upgrade() {
    in_own_network(async {
        let (cluster, kubelet) = cluster().await;
        let api = &cluster.api;
        let _web = service_with_backend(&cluster, "web").await;
        let authority = Authority::named("shop");
        assert_has(&install(&cluster, json!({"server": {"replica": 3}})).await.unwrap_err(), &["replica"]);
        let config = json!({"services": {"alias": {"routes": [{"to": name_of("web")}]}}});
        install(&cluster, json!({"config": config, "bootstrapNamespaces": ["default"]})).await.unwrap();
        api.apply(tls::secret("shop", &authority.issue("shop.test"))).await;
        let ours = api.apply(tls::secured("shop.test", "shop")).await;
        let certificates = async || {
            let secrets = api.list("/api/v1/namespaces/system/secrets?fieldSelector=type=Opaque").await;
            secrets.into_iter().map(|secret| secret["data"].clone()).collect::<Vec<_>>()
        };
        let issued = certificates().await;
        assert_eq!(issued.len(), 3);

        for limited in [false, true] {
            if limited {
                api.apply_yaml("{apiVersion: v1, kind: Secret, type: steerway/test, metadata: {name: admin, namespace: system}, stringData: {token: sesame}}").await;
                install(
                    &cluster,
                    json!({"config": config, "bootstrapNamespaces": ["default"], "namespaces": ["default"], "server": {"adminTokenSecret": "admin"}}),
                )
                .await
                .unwrap();
            }
            let servers = ready_pods(&cluster, "server", 2, |pod| {
                pod["spec"].to_string().contains("--namespace") == limited
            })
            .await;
            let proxies = ready_pods(&cluster, "ingress", 2, |_| true).await;
            for (_, ip) in &proxies {
                until("TLS", async || authority.connect((*ip, 8443).into(), "shop.test").await.is_ok()).await;
                assert_eq!(http::get_with((*ip, 8080).into(), "/", &[("host", "shop.test")]).await.1, "web");
            }
            let service = api.get("/api/v1/namespaces/system/services/steerway-ingress").await;
            let front = service["status"]["loadBalancer"]["ingress"][0]["ip"].as_str().unwrap();
            let load_balancer = (front.parse::<Ipv4Addr>().unwrap(), 443).into();
            until("the load balancer", async || authority.connect(load_balancer, "shop.test").await.is_ok())
                .await;
            until("the status", async || {
                api.reread(&ours).await["status"]["loadBalancer"]["ingress"][0]["ip"] == front
            })
            .await;
            api.apply(ingress(
                &format!("lost-{limited}"),
                &[[&format!("{limited}.test"), "Prefix", "/", "missing"]],
            ))
            .await;
            has_event(&cluster, &[&format!("lost-{limited}: InvalidBackend")]).await;
            for (name, ip) in &servers {
                until("its peer", async || {
                    http::get((*ip, 18001).into(), "/metrics").await.1.contains("steerway_peers 1")
                })
                .await;
                for (token, expected) in
                    [("Bearer wrong", 401), ("Bearer sesame", if limited { 200 } else { 401 })]
                {
                    let headers = [("host", "localhost"), ("authorization", token)];
                    assert_eq!(
                        http::get_with((*ip, 18001).into(), "/v1/services", &headers).await.0,
                        expected
                    );
                }
                assert!(!kubelet.log(name).contains("ERROR"), "{}", kubelet.log(name));
            }
            assert_eq!(certificates().await, issued);
        }

        let container = "name: caller, image: steerway, args: [probe, 'xds:///alias', --json, --duration=1m]";
        let spec = format!(
            "containers: [{{{container}, {}}}]",
            manual::blocks("docs/kubernetes.md", "yaml")[0].trim()
        );
        api.apply_yaml(&format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: caller}}, spec: {{{spec}}}}}"
        ))
        .await;
        until("a workload's calls", async || kubelet.log("caller").contains("10.244.1.1:")).await;
    });
}

#[test]
fn the_chart_installs_as_the_manual_says_and_keeps_its_selectors() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}").await;
        let written = manual::command("docs/kubernetes.md", "helm").replace("deploy/helm/steerway", CHART);
        let words: Vec<_> = written.split_whitespace().skip(1).map(|word| word.trim_matches('\'')).collect();
        cluster.helm(&words).await.unwrap();
        let deployments = cluster.api.list("/apis/apps/v1/namespaces/steerway/deployments").await;
        assert_eq!(deployments.iter().map(|one| &one["spec"]["replicas"]).collect::<Vec<_>>(), [2, 2]);
        // A selector is immutable, so a new one would fail `helm upgrade`.
        for (name, component) in [("steerway", "server"), ("steerway-ingress", "ingress")] {
            let deployment =
                cluster.api.get(&format!("/apis/apps/v1/namespaces/steerway/deployments/{name}")).await;
            let labels = json!({
                "app.kubernetes.io/name": "steerway",
                "app.kubernetes.io/instance": "steerway",
                "app.kubernetes.io/component": component,
            });
            assert_eq!(deployment["spec"]["selector"], json!({"matchLabels": labels}), "{name}");
            let service = cluster.api.get(&format!("/api/v1/namespaces/steerway/services/{name}")).await;
            assert_eq!(service["spec"]["selector"], labels, "{name}");
        }
        assert_has(&json!(deployments).to_string(), &["REGISTRY/steerway:0.1.0"]);
        let bootstrap = cluster.api.get("/api/v1/namespaces/shop/configmaps/steerway-bootstrap").await;
        assert_has(&bootstrap["data"].to_string(), &["GRPC_XDS_BOOTSTRAP_CONFIG", ".steerway.svc"]);

        assert_has(&bootstrap["data"].to_string(), &["steerway-grpc.steerway.svc"]);
        let for_grpc = cluster.api.get("/api/v1/namespaces/steerway/services/steerway-grpc").await;
        for_grpc["spec"]["clusterIP"].as_str().unwrap().parse::<Ipv4Addr>().unwrap();
        let policy =
            cluster.api.get("/apis/networking.k8s.io/v1/namespaces/steerway/networkpolicies/steerway").await;
        let admin = &policy["spec"]["ingress"][2];
        assert!(admin["ports"][0]["port"] == 18001 && admin["from"].as_array().unwrap().len() == 2);
        assert_graceful_shutdown(&deployments[1]);
        assert!(!json!(deployments).to_string().contains("runAsUser"));

        // The manual names this Secret.
        cluster.api.get("/api/v1/namespaces/steerway/secrets/steerway-ca").await;
    });
}

#[test]
fn four_proxies_are_configured_by_three_external_servers_with_and_without_a_shared_name() {
    in_own_network(async {
        let (cluster, _kubelet) = cluster().await;
        let web = Backend::on((pod_ip(9), 80).into(), "web", None).await;
        let ips = [1, 2, 3].map(pod_ip);
        let mut fleet = Fleet::at(
            ips,
            STEERWAY,
            &fleet_config(([0, 0, 0, 0], 8080).into(), 80)
                .replace("{edge:", "{ingress:")
                .replace("[0.0.0.0:80]", &format!("[{}]", web.address)),
        );
        fleet.start_all().await;
        let mut identity = tls::secret("from-the-vms", &fleet.authority.issue(CLIENT));
        identity["metadata"]["namespace"] = json!("system");
        identity["stringData"]["ca.crt"] = json!(fleet.authority.pem());
        cluster.api.apply(identity).await;
        assert_has(
            &install(&cluster, json!({"externalServers": {"hosts": ips}})).await.unwrap_err(),
            &["needs tls.proxySecret"],
        );
        for name in ["", SHARED_NAME] {
            let ingress = json!({"replicas": 4, "concurrency": 1, "drainSeconds": 0});
            let values = json!({"externalServers": {"hosts": ips, "tlsServerName": name}, "tls": {"proxySecret": "from-the-vms"}, "ingress": ingress});
            install(&cluster, values).await.unwrap();
            for (_, ip) in ready_pods(&cluster, "ingress", 4, |pod| {
                pod["spec"].to_string().contains(SHARED_NAME) != name.is_empty()
            })
            .await
            {
                assert_eq!(http::get((ip, 8080).into(), "/").await.1, "web");
            }
            until("all three to be used", async || {
                fleet.loads().await.iter().all(|load| (1..=2).contains(load))
            })
            .await;
            assert_eq!(cluster.api.list(PODS).await.len(), 4);
        }
    });
}

#[test]
fn without_ingress_and_gateways_the_chart_still_serves_rules_and_zones() {
    use crate::proxyless::{AnyClient, ClientKind, tonic_server};

    in_own_network(async {
        let (cluster, kubelet) = cluster().await;
        let off = json!({"enabled": false});
        let values =
            json!({"ingress": off, "gateway": off, "namespaces": ["default"], "server": {"replicas": 1}});
        install(&cluster, values).await.unwrap();
        let address = SocketAddr::from((pod_ip(1), 9000));
        let ports = json!([{"name": "grpc", "port": 80}]);
        cluster
            .api
            .apply(service("web", json!({"ports": ports, "trafficDistribution": "PreferClose"})))
            .await;
        let endpoints = json!([{"addresses": [address.ip()], "zone": "a"}]);
        cluster.api.apply(slice("web", "web", json!([{"name": "grpc", "port": 9000}]), endpoints)).await;
        let (name, ip) = ready_pods(&cluster, "server", 1, |_| true).await.remove(0);
        let xds = SocketAddr::from((ip, 18002));
        let bootstrap = ["bootstrap", "grpc", "--server", &xds.to_string(), "--service", &name_of("web")];
        let _server = tonic_server(address, &stdout(&steerway(&bootstrap)));
        let mut client = AnyClient::start(ClientKind::Channel, &grpc_bootstrap(xds));
        client.settles_on(&name_of("web"), &["tonic"]).await;

        let policy = json!({
            "apiVersion": "policy.steerway/v1alpha1",
            "kind": "ServicePolicy",
            "metadata": {"name": "web"},
            "spec": {"targetRefs": [{"kind": "Service", "name": "web"}], "authorization": {"allow": []}},
        });
        let policy = cluster.api.apply(policy).await;
        client.settles_on(&name_of("web"), &["PERMISSION_DENIED"]).await;
        until("the policy's status", async || {
            cluster.api.reread(&policy).await["status"]["ancestors"][0]["conditions"][0]["status"] == "True"
        })
        .await;
        let log = kubelet.log(&name);
        assert!(!log.contains("ERROR") && !log.contains("grant the verb"), "{log}");
    });
}
