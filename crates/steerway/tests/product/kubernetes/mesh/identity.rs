//! Certificates, with replicas outside the cluster that the chart lists by IP address.

use testkit::certs::Identity;

use super::*;

const API: &str = "api.shop.svc.cluster.local:9000";

struct Outside {
    servers: Vec<Serve>,
    mesh: Mesh,
    root: Authority,
}

impl Outside {
    async fn start(flags: &[&str]) -> Self {
        let mesh = Mesh::around(Kubernetes::with_service_accounts().await).await;
        let folder = mesh.folder.path();
        let ips = [1, 2].map(pod_ip);
        let of_servers = Authority::named("servers");
        fs::write(folder.join("servers.crt"), of_servers.pem()).unwrap();
        of_servers.issue(&format!("{},{}", ips[0], ips[1])).write(folder, "replica");
        let root = Authority::named("first");
        root.write(folder, "tls");
        fs::write(folder.join("ca.crt"), root.pem()).unwrap();
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "servers"}, "stringData": {"ca.crt": of_servers.pem()}});
        mesh.cluster.api.apply(in_namespace("system", secret)).await;
        let values = json!({"externalServers": {"hosts": ips}, "tls": {"proxySecret": "servers"}, "ingress": {"enabled": false}});
        mesh.install(values).await;
        let mut servers = Vec::new();
        for ip in ips {
            let mut command = Command::new(STEERWAY);
            command.current_dir(folder).env("KUBECONFIG", mesh.cluster.kubeconfig());
            command.args([
                "serve",
                "--kubernetes",
                "--mesh",
                "--mesh-ca=.",
                "--tls-cert=replica.crt",
                "--tls-key=replica.key",
            ]);
            command.args([
                format!("--listen={ip}:18000"),
                format!("--mesh-listen={ip}:18003"),
                "--tls-client-ca=servers.crt".into(),
            ]);
            servers.push(
                Serve::run(command.arg(format!("--peers={}:18000,{}:18000", ips[0], ips[1])).args(flags))
                    .await,
            );
        }
        Self { servers, mesh, root }
    }

    fn path(&self, name: &str) -> String {
        self.mesh.folder.path().join(name).display().to_string()
    }

    /// The mesh in the status of all replicas.
    async fn status(&self) -> Value {
        let (_, text) = http::get_with(self.servers[0].admin, "/v1/status", &[("host", "localhost")]).await;
        serde_json::from_str::<Value>(&text).unwrap()["mesh"].take()
    }

    /// An agent on this machine, which has come by a token.
    async fn agent(&self, token: &str, flags: &[&str]) -> Serve {
        fs::write(self.path("token"), token).unwrap();
        let own = [
            format!("--servers={}:18003", pod_ip(1)),
            format!("--tls-ca={}", self.path("servers.crt")),
            format!("--token-file={}", self.path("token")),
        ];
        Serve::agent(STEERWAY, own.iter().map(String::as_str).chain(flags.iter().copied())).await
    }

    /// A request over TLS by a client that checks nothing itself.
    async fn call_as(&self, identity: Option<Identity>, pod: &Value) -> String {
        let mut command = Command::new(application());
        if let Some(identity) = identity {
            identity.write(self.mesh.folder.path(), "caller");
            command.env("CERTIFICATE", self.path("caller"));
        }
        let answer = output(command, &["call", "GET", &format!("https://{}:8080/", ip_of(pod))]).await;
        answer.unwrap_or_else(|error| format!("failed: {error}"))
    }

    /// grpc-go in a Pod, with the bootstrap that its container has been given, if any.
    fn grpc_in(&self, pod: &str) -> GrpcCore {
        GrpcCore::run(&mut self.command_in(pod, peer("grpc-go", "STEERWAY_TEST_GRPC_GO").into()))
    }

    fn command_in(&self, pod: &str, program: PathBuf) -> Command {
        let environment =
            fs::read_to_string(format!("/proc/{}/environ", self.mesh.kubelet.process(&format!("{pod}.app"))))
                .unwrap();
        let mut command = self.mesh.kubelet.exec(&format!("shop/{pod}"), program);
        command.envs(environment.split('\0').filter_map(|variable| variable.split_once('=')));
        command
    }
}

#[test]
fn a_workload_gets_only_its_own_certificate_and_view_and_both_ends_check_the_other() {
    in_own_network(async {
        let outside = Outside::start(&[]).await;
        let (mesh, api) = (&outside.mesh, &outside.mesh.cluster.api);
        api.apply(service_of("bank", "bank")).await;
        let allowed =
            json!({"authorization": {"allow": [{"identities": [format!("{TRUST_DOMAIN}/ns/shop/sa/web")]}]}});
        api.apply(service_policy("bank", allowed)).await;
        let [bank, _, thief] = mesh.run([pod("bank"), pod("web"), pod("thief")]).await;
        mesh.settles_on("shop/web", "GET", "http://bank/", "200 bank").await;

        let grpc_dir = format!("--grpc-dir={}", outside.path("stolen"));
        let token = api.pod_token(&thief, "steerway").await.unwrap();
        let agent = outside.agent(&token, &["--node-id=shop/bank", &grpc_dir]).await;
        agent.ready().await;
        assert_has(&http::get(agent.admin, "/ready").await.1, &["/ns/shop/sa/thief"]);
        for proxy in ["ingress", "(sidecar)"] {
            let mut script = Script::new(Variant::Delta, "envoy", proxy);
            script.node.id = "shop/bank".into();
            let mut client = Client::ads(agent.xds, script).await;
            client.fetch(LDS, &["*"]).await;
            let listeners = client.script.held(LDS);
            let all: String =
                listeners.iter().map(|listener| String::from_utf8_lossy(listener.as_bytes())).collect();
            // The thief is the backend of no Service, so its view has no port.
            assert!(all.contains("inbound/other") && !all.contains("inbound/8080"), "{all}");
        }
        let unbound = api.request_token("shop", "bank", json!({"audiences": ["steerway"]})).await.unwrap();
        let for_another = api.pod_token(&bank, "vault").await.unwrap();
        for (token, cause) in [
            (&*unbound, "not bound to a Pod"),
            (&for_another, "does not accept"),
            ("guessed", "does not accept"),
        ] {
            let agent = outside.agent(token, &[&grpc_dir]).await;
            agent.process.logs(cause).await;
            assert_eq!(http::get(agent.admin, "/ready").await.0, 503);
            assert!(
                !agent.process.log().contains(token) && !outside.servers[0].process.log().contains(token)
            );
        }
        let (server, ca) = (format!("{}:18003", pod_ip(1)), outside.path("servers.crt"));
        let without_token =
            run(&["get", "listeners", "--proxy=ingress", "--server", &server, "--tls-ca", &ca]).await;
        assert_has(&String::from_utf8_lossy(&without_token.stderr), &["serves only the agents of workloads"]);

        let named = |account: &str| format!("{TRUST_DOMAIN}/ns/shop/sa/{account}");
        assert_has(&outside.call_as(Some(outside.root.issue(&named("web"))), &bank).await, &["200 bank"]);
        assert_has(&outside.call_as(Some(outside.root.issue(&named("thief"))), &bank).await, &["403"]);
        assert_has(
            &outside.call_as(Some(Authority::named("first").issue(&named("web"))), &bank).await,
            &["failed"],
        );
        assert_has(&outside.call_as(None, &bank).await, &["failed"]);

        // The slice says that the bank's Pod has the thief's address, as it would after that was reused.
        let ports = json!([{"name": "http", "port": 8080}]);
        let listing = |ip| {
            let endpoint = json!([{"addresses": [ip], "targetRef": {"kind": "Pod", "name": "bank", "namespace": "shop"}}]);
            in_namespace("shop", slice("teller", "teller", ports.clone(), endpoint))
        };
        api.apply(in_namespace("shop", service("teller", json!({"ports": [{"name": "http", "port": 80}]}))))
            .await;
        api.apply(listing(ip_of(&bank))).await;
        mesh.settles_on("shop/web", "GET", "http://teller/", "200 bank").await;
        api.apply(listing(ip_of(&thief))).await;
        mesh.settles_on("shop/web", "GET", "http://teller/", "503").await;
        until("the access log to say why", async || {
            mesh.kubelet.log("web.steerway").contains("CERTIFICATE_VERIFY_FAILED")
        })
        .await;
    });
}

#[test]
fn certificates_and_the_root_rotate_under_sidecars_and_proxyless_members_with_no_lost_call() {
    in_own_network(async {
        let outside = Outside::start(&["--mesh-certificate-lifetime=20s"]).await;
        let (mesh, api) = (&outside.mesh, &outside.mesh.cluster.api);
        api.apply(service_of("cart", "cart")).await;
        let ports = json!([{"name": "grpc", "port": 9000}]);
        api.apply(in_namespace("shop", service("api", json!({"selector": {"app": "api"}, "ports": ports}))))
            .await;
        let mut server = labelled(pod("api"), "grpc");
        server["spec"]["containers"] =
            json!([{"name": "app", "image": "grpc-go", "args": ["0.0.0.0:9000", "api"]}]);
        mesh.run([pod("cart"), server, labelled(pod("native"), "grpc")]).await;
        // Each TCP connection is a new handshake.
        let mut web = pod("web");
        web["spec"]["containers"][0]["args"] = json!(["serve", "http://cart/", "tcp://cart:9090"]);
        mesh.run([web]).await;
        let mut native = outside.grpc_in("native");
        native.settles_on(API, &["api"]).await;

        // So is each new process.
        let all_call = async || {
            let mut fresh = outside.grpc_in("native");
            assert_eq!(fresh.call(API, 2).await, [("api".into(), 2)].into());
            assert_eq!(fresh.call("cart.shop.svc.cluster.local:8081", 2).await, [("cart".into(), 2)].into());
            // Our own channel asks for a service that the server lacks, so this is the server's answer.
            let probed = output(
                outside.command_in("native", STEERWAY.into()),
                &["probe", &format!("xds:///{API}"), "--duration=300ms", "--timeout=30s"],
            )
            .await;
            assert!(
                probed.as_ref().unwrap_err().lines().all(|line| line.contains("unknown service")),
                "{probed:?}"
            );
        };
        let while_calling = async |what: &str, is_done: &dyn Fn(&[Value], &Value) -> bool| {
            until(what, async || {
                all_call().await;
                let status = outside.status().await;
                is_done(status["roots"].as_array().unwrap(), &status["members"])
            })
            .await;
        };
        let first = outside.status().await["roots"][0]["fingerprint"].clone();
        let second = Authority::named("second");
        fs::write(outside.path("ca.crt"), outside.root.pem() + &second.pem()).unwrap();
        while_calling("all to trust both roots", &|roots, all| {
            roots.len() == 2 && roots.iter().all(|root| root["trusted_by"] == *all)
        })
        .await;
        // gRPC reads its files every second, and these calls take longer.
        for _ in 0..4 {
            all_call().await;
        }
        let signer = second.intermediate("signer");
        signer.write(mesh.folder.path(), "tls");
        while_calling("all to have new certificates", &|roots, _| {
            roots.iter().any(|root| root["fingerprint"] == first && root["certificates"] == 0)
        })
        .await;
        for _ in 0..4 {
            all_call().await;
        }
        fs::write(outside.path("ca.crt"), second.pem()).unwrap();
        while_calling("the old root to be gone", &|roots, _| roots.len() == 1).await;
        all_call().await;
        assert_eq!(native.call(API, 10).await, [("api".into(), 10)].into());
        assert!(
            matches!(mesh.calls_of("web"), (100.., lost) if lost.is_empty()),
            "{:?}",
            mesh.calls_of("web")
        );
        let cart = api.get("/api/v1/namespaces/shop/pods/cart").await;
        assert_has(
            &outside
                .call_as(Some(outside.root.issue(&format!("{TRUST_DOMAIN}/ns/shop/sa/web"))), &cart)
                .await,
            &["failed"],
        );
        let status = stdout(&run(&["status", "--admin", &outside.servers[1].admin.to_string()]).await);
        assert_has(&status, &["the first certificate ends in", "TRUSTED BY", "No problems"]);

        // An xDS-enabled server enforces the rules that a sidecar would, for both kinds of caller.
        let mut behind_sidecar = outside.grpc_in("web");
        let by_dns = |method: &str| json!({"target": "dns:///api:9000", "method": method});
        assert_eq!(behind_sidecar.call_with("", 1, by_dns("Pay")).await, [("api".into(), 1)].into());
        let rules = json!({"allow": [{"identities": [format!("{TRUST_DOMAIN}/ns/shop/sa/web")], "paths": ["/shop.Checkout/Who"]}]});
        api.apply(service_policy("api", json!({"authorization": rules}))).await;
        native.settles_on(API, &["PERMISSION_DENIED"]).await;
        for (method, outcome) in [("Who", "api"), ("Pay", "PERMISSION_DENIED")] {
            until(outcome, async || {
                behind_sidecar.call_with("", 1, by_dns(method)).await.contains_key(outcome)
            })
            .await;
        }
    });
}
