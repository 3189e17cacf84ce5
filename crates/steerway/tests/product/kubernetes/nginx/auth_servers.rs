//! An `auth-url` that names a server outside the cluster, or a headless Service.

use super::*;

async fn guard_with(cluster: &Kubernetes, host: &str, url: String) {
    let annotations = json!({"nginx.ingress.kubernetes.io/auth-url": url});
    cluster.api.apply(annotated(ingress(host, &[[host, "Prefix", "/", "web"]]), annotations)).await;
}

#[test]
fn only_a_verified_server_outside_admits_and_a_headless_service_is_asked_at_its_target_port() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let web = service_with_backend(&cluster, "web").await;
        let trusted = Authority::named("trusted");
        let ip = pod_ip(1).to_string();
        let mut servers = Vec::new();
        for (host, acceptor) in [
            ("verified", trusted.acceptor(&ip)),
            ("misnamed", trusted.acceptor("other.test")),
            ("untrusted", Authority::named("other").acceptor(&ip)),
        ] {
            let server = Backend::on((pod_ip(1), 0).into(), host, Some(acceptor)).await;
            guard_with(&cluster, host, format!("https://{}/auth", server.address)).await;
            servers.push(server);
        }

        let login = Backend::on((pod_ip(1), 4180).into(), "login", None).await;
        let ports = json!([{"name": "http", "port": 80, "targetPort": 4180}]);
        cluster.api.apply(service("login", json!({"clusterIP": "None", "ports": ports}))).await;
        let ports = json!([{"name": "http", "port": 4180}]);
        cluster.api.apply(slice("login", "login", ports, json!([{"addresses": [ip]}]))).await;
        guard_with(&cluster, "headless", "http://login.default.svc:4180/auth".into()).await;

        let files = Lab::with("");
        fs::write(files.path("roots.pem"), trusted.pem()).unwrap();
        let mut command = Command::new(STEERWAY);
        command.args(["serve", "--kubernetes"]);
        command.env("KUBECONFIG", cluster.kubeconfig()).env("SSL_CERT_FILE", files.path("roots.pem"));
        let serve = Serve::run(&mut command).await;
        status::wait_until_synced(&serve).await;
        let _envoy = ingress_envoy(&serve, DELTA).await;

        for (host, server) in [("verified", &servers[0]), ("headless", &login)] {
            settles_on(host, "/", "web").await;
            server.fail_next(usize::MAX);
        }
        let admitted = web.requests();
        for host in ["verified", "headless", "misnamed", "untrusted"] {
            assert_eq!(get(host, "/").await, "500", "{host}");
        }
        assert_eq!([web.requests(), servers[1].requests(), servers[2].requests()], [admitted, 0, 0]);
    });
}
