//! Sidecars in Consul's mesh, beside Consul's own proxy. Each test has a network to itself, so ports have their defaults.

use testkit::net::in_own_network;
use testkit::process::{Process, logging_stdout, output, peer};

use super::*;

const ACLS: &str = r#"acl{enabled=true,default_policy="deny",tokens{master="root",agent="root"}}"#;

struct Datacenter {
    consul: Consul,
    program: std::ffi::OsString,
    folder: TempDir,
}

impl Datacenter {
    async fn start(variable: &str, hcl: &[&str]) -> Self {
        output(Command::new("ip"), &["link", "set", "lo", "up"]).await.unwrap();
        let program = peer("Consul", variable);
        let consul = Consul::with_mesh(&program, hcl).await;
        Self { consul, program, folder: TempDir::new().unwrap() }
    }

    /// A service on `port`, with its sidecar 20000 above it. Each upstream is a service and its local port.
    async fn register(&self, id: &str, port: u16, upstreams: &[(&str, u16)]) -> Backend {
        let upstreams: Value = upstreams
            .iter()
            .map(|(name, port)| json!({"DestinationName": name, "LocalBindPort": port}))
            .collect();
        let check = json!({"Name": "listening", "TCP": at(port + 20000), "Interval": "1s"});
        let sidecar = json!({"Port": port + 20000, "Proxy": {"Upstreams": upstreams}, "Checks": [check]});
        let (name, version) = id.split_once('-').unwrap_or((id, ""));
        let service = json!({"ID": id, "Name": name, "Port": port, "Meta": {"version": version}, "Connect": {"SidecarService": sidecar}});
        self.consul.call("PUT", "/v1/agent/service/register", service).await;
        Backend::on(at(port), id, None).await
    }

    async fn configure(&self, entry: Value) {
        self.consul.call("PUT", "/v1/config", entry).await;
    }

    async fn serve(&self, flags: &[&str], token: &str) -> Serve {
        let url = self.consul.url();
        let flags = [&["--consul", &url, "--mesh", "--listen=127.0.0.1:18000"], flags].concat();
        let serve = serve_with(&flags, &[("CONSUL_HTTP_TOKEN", token)]).await;
        serve.ready().await;
        serve
    }

    async fn start_agent(&self, flags: &[&str], token: &str) -> Serve {
        let mut command = Command::new(STEERWAY);
        command.current_dir(&self.folder).env("CONSUL_HTTP_TOKEN", token);
        Serve::run(command.args(["agent", "--consul", &self.consul.url()]).args(flags)).await
    }

    async fn start_sidecar(&self, id: &str, flags: &[&str], token: &str) -> Serve {
        let envoy = peer("Envoy", "STEERWAY_TEST_ENVOY").into_string().unwrap();
        self.start_agent(
            &[&["--sidecar-for", id, "--envoy", &envoy], flags, &["--", "--concurrency", "1"]].concat(),
            token,
        )
        .await
    }

    async fn sidecar(&self, id: &str, flags: &[&str], token: &str) -> Serve {
        let sidecar = self.start_sidecar(id, flags, token).await;
        sidecar.ready().await;
        sidecar
    }

    fn consuls_proxy(&self, id: &str, token: &str) -> Process {
        let mut command = logging_stdout(self.program.clone());
        command.args(["connect", "proxy", "-sidecar-for", id]);
        Process::start(
            "Consul's proxy",
            command.envs([("CONSUL_HTTP_ADDR", &*self.consul.url()), ("CONSUL_HTTP_TOKEN", token)]),
        )
    }

    /// What Consul's documentation asks for a sidecar.
    async fn token_of(&self, service: &str) -> String {
        let token = self
            .consul
            .call("PUT", "/v1/acl/token", json!({"ServiceIdentities": [{"ServiceName": service}]}))
            .await;
        token["SecretID"].as_str().unwrap().into()
    }

    async fn server_token(&self) -> String {
        let rules =
            r#"service_prefix "" { policy = "read" intentions = "read" } node_prefix "" { policy = "read" }"#;
        self.consul.call("PUT", "/v1/acl/policy", json!({"Name": "steerway", "Rules": rules})).await;
        let token =
            self.consul.call("PUT", "/v1/acl/token", json!({"Policies": [{"Name": "steerway"}]})).await;
        token["SecretID"].as_str().unwrap().into()
    }
}

/// A backend's name, or the status if it is not 200, which is 0 for a connection that was closed.
async fn call(port: u16, path: &str) -> String {
    match http::get(at(port), path).await {
        (200, body) => body,
        (status, _) => status.to_string(),
    }
}

async fn settles_on(port: u16, path: &str, expected: &str) {
    until(&format!("{path} at {port} to end in {expected}"), async || call(port, path).await == expected)
        .await;
}

async fn ask(serve: &Serve, args: &[&str]) -> String {
    stdout(&run(&[args, &["--admin", &serve.admin.to_string()]].concat()).await)
}

async fn beside_consuls_own_proxies(variable: &str) {
    let dc = Datacenter::start(variable, &[]).await;
    let _backends = [
        dc.register("web", 1001, &[("db", 9001), ("old", 9002), ("api", 9003)]).await,
        dc.register("db", 1002, &[]).await,
        dc.register("old", 1003, &[("db", 9004)]).await,
        dc.register("api-1", 1004, &[]).await,
        dc.register("api-2", 1005, &[]).await,
    ];
    let mut serve = dc.serve(&[], "").await;
    let old = dc.consuls_proxy("old", "");
    let sidecars =
        futures_util::future::join_all(["web", "db", "api-1", "api-2"].map(|id| dc.sidecar(id, &[], "")))
            .await;
    for (port, backend) in [(9001, "db"), (9002, "old"), (9004, "db")] {
        settles_on(port, "/", backend).await;
    }
    assert_eq!(call(21002, "/").await, "0", "plain text is refused");

    let intention = |source: &str, action: &str| json!({"SourceName": source, "DestinationName": "db", "SourceType": "consul", "Action": action});
    dc.consul.call("POST", "/v1/connect/intentions", intention("*", "deny")).await;
    for port in [9001, 9004] {
        settles_on(port, "/", "0").await;
    }
    dc.consul.call("POST", "/v1/connect/intentions", intention("old", "allow")).await;
    settles_on(9004, "/", "db").await;
    assert_eq!(call(9001, "/").await, "0");
    assert_has(
        &ask(&serve, &["explain", "db.connect.consul", "--from", "web"]).await,
        &["may not call", "the intention * to db"],
    );
    assert_has(
        &ask(&serve, &["explain", "db.connect.consul", "--from", "old"]).await,
        &["may call", "the intention old to db"],
    );

    // An intention for one destination comes before one for all, whatever their sources.
    for (source, destination, action) in
        [("*", "api", "allow"), ("web", "*", "deny"), ("web", "old", "allow")]
    {
        let intention = json!({"SourceName": source, "DestinationName": destination, "SourceType": "consul", "Action": action});
        dc.consul.call("POST", "/v1/connect/intentions", intention).await;
    }

    let subset = |version: &str| json!({"Filter": format!("Service.Meta.version == {version}")});
    dc.configure(json!({"Kind": "service-defaults", "Name": "api", "Protocol": "http"})).await;
    dc.configure(json!({"Kind": "service-resolver", "Name": "api", "DefaultSubset": "v1", "Subsets": {"v1": subset("1"), "v2": subset("2")}})).await;
    let route = json!({"Match": {"HTTP": {"PathPrefix": "/new"}}, "Destination": {"ServiceSubset": "v2", "PrefixRewrite": "/v2"}});
    dc.configure(json!({"Kind": "service-router", "Name": "api", "Routes": [route]})).await;
    let outcomes = async |path: &str| {
        let mut seen = BTreeSet::new();
        for _ in 0..40 {
            seen.insert(call(9003, path).await);
        }
        Vec::from_iter(seen)
    };
    until("the router", async || outcomes("/new").await == ["api-2"] && outcomes("/").await == ["api-1"])
        .await;
    let report = ask(&serve, &["route", "http://api/new", "--from=web"]).await;
    assert_has(&report, &["api.connect.consul/v2", "may call", "the intention * to api", "the path /v2"]);
    let splits = json!([{"Weight": 50, "ServiceSubset": "v1"}, {"Weight": 50, "ServiceSubset": "v2"}]);
    dc.configure(json!({"Kind": "service-splitter", "Name": "api", "Splits": splits})).await;
    until("the splitter", async || outcomes("/").await == ["api-1", "api-2"]).await;

    // A registration is followed, and a new server takes nothing away while it reads Consul.
    let _moved = dc.register("web", 1006, &[("api", 9003), ("old", 9005)]).await;
    settles_on(9005, "/", "old").await;
    let load = http::Load::on(at(9003), 2).await;
    serve.process.terminate().await;
    let serve = dc.serve(&[], "").await;
    until("the sidecars to be back", async || ask(&serve, &["status"]).await.contains("4 synced")).await;
    assert_eq!(load.end().await, [""; 0]);
    assert_has(&ask(&serve, &["status"]).await, &["Mesh: 4 members", "No problems"]);

    // A sidecar that starts too early takes over once the old proxy has gone.
    let replacement = dc.sidecar("old", &["--admin=127.0.0.1:18011"], "");
    let (_replacement, ()) = tokio::join!(replacement, async {
        until("it to wait", async || http::get(at(18011), "/ready").await.1.contains("for its ports")).await;
        drop(old);
    });
    settles_on(9005, "/", "old").await;
    assert!(sidecars.iter().all(|sidecar| !sidecar.process.log().contains("PRIVATE KEY")));
}

async fn with_acls(dc: &Datacenter) -> (Serve, [Serve; 2], [Backend; 2]) {
    let backends = [dc.register("web", 1001, &[("db", 9001)]).await, dc.register("db", 1002, &[]).await];
    let serve = dc.serve(&[], &dc.server_token().await).await;
    let [of_web, of_db] = [dc.token_of("web").await, dc.token_of("db").await];
    let sidecars = [dc.sidecar("web", &[], &of_web).await, dc.sidecar("db", &[], &of_db).await];
    until("Consul to see the sidecar", async || {
        ask(&serve, &["explain", "db.connect.consul", "--json"]).await.contains("\"served\": true")
    })
    .await;
    assert_eq!(call(9001, "/").await, "0", "the default policy denies");
    let intention =
        json!({"SourceName": "web", "DestinationName": "db", "SourceType": "consul", "Action": "allow"});
    let created = dc.consul.call("POST", "/v1/connect/intentions", intention).await;
    settles_on(9001, "/", "db").await;
    dc.consul
        .call("DELETE", &format!("/v1/connect/intentions/{}", created["ID"].as_str().unwrap()), Value::Null)
        .await;
    settles_on(9001, "/", "0").await;

    // The token of `web` may read the registration of `vault`, and must not get its view.
    dc.register("vault", 1009, &[]).await;
    let impostor = dc.start_sidecar("vault", &[], &of_web).await;
    impostor.process.logs("lacks service:write on vault").await;
    assert_has(&ask(&serve, &["status"]).await, &["clients refused", "lacks service:write on vault"]);
    assert!(!serve.process.log().contains(&of_web) && !impostor.process.log().contains(&of_web));
    (serve, sidecars, backends)
}

#[test]
fn sidecars_follow_consul_and_call_and_are_called_by_its_own_proxies() {
    in_own_network(async { beside_consuls_own_proxies("STEERWAY_TEST_CONSUL").await });
}

#[test]
fn with_acls_a_token_says_who_a_member_is_and_the_default_policy_holds() {
    in_own_network(async {
        with_acls(&Datacenter::start("STEERWAY_TEST_CONSUL", &[ACLS]).await).await;
    });
}

#[test]
fn the_servers_sign_for_a_consul_token_and_a_restarted_agent_needs_none_of_them() {
    in_own_network(async {
        let dc = Datacenter::start("STEERWAY_TEST_CONSUL", &[ACLS]).await;
        let folder = dc.folder.path();
        let root = Authority::named("own");
        root.write(folder, "tls");
        fs::write(folder.join("ca.crt"), root.pem()).unwrap();
        root.issue("127.0.0.1").write(folder, "server");
        let path = |name: &str| folder.join(name).display().to_string();
        let flags = [
            "--mesh-ca",
            &path(""),
            "--mesh-listen=127.0.0.1:18003",
            "--tls-cert",
            &path("server.crt"),
            "--tls-key",
            &path("server.key"),
        ];
        let mut serve = dc.serve(&flags, &dc.server_token().await).await;
        let _backends = [dc.register("web", 1001, &[("db", 9001)]).await, dc.register("db", 1002, &[]).await];
        dc.consul.call("POST", "/v1/connect/intentions", json!({"SourceName": "web", "DestinationName": "db", "SourceType": "consul", "Action": "allow"})).await;
        let flags = |cache| {
            [
                "--servers=127.0.0.1:18003",
                "--tls-ca=ca.crt",
                "--certificate-from=server",
                "--cache-dir",
                cache,
            ]
        };
        let of_web = dc.token_of("web").await;
        let _db = dc.sidecar("db", &flags("db"), &dc.token_of("db").await).await;
        let mut web = dc.sidecar("web", &[&flags("web")[..], &["--drain-time=0s"]].concat(), &of_web).await;
        settles_on(9001, "/", "db").await;

        dc.register("vault", 1009, &[]).await;
        let impostor = dc.start_sidecar("vault", &flags("impostor"), &of_web).await;
        impostor.process.logs("there is no certificate for the mesh").await;
        assert!(!folder.join("impostor/identity-1.pem").exists());

        let _other = dc.register("other", 1003, &[]).await;
        let _of_consul = dc.sidecar("other", &flags("other")[..2], &dc.token_of("other").await).await;
        until("status to name the other root", async || {
            ask(&serve, &["status"]).await.contains("does not trust the root")
        })
        .await;

        serve.process.terminate().await;
        web.process.terminate().await;
        let _web = dc.sidecar("web", &flags("web"), &of_web).await;
        settles_on(9001, "/", "db").await;
    });
}

#[test]
fn an_override_drops_no_intention_and_the_anonymous_token_proves_nothing() {
    in_own_network(async {
        let dc = Datacenter::start("STEERWAY_TEST_CONSUL", &[&ACLS.replace("deny", "allow")]).await;
        let folder = dc.folder.path();
        let root = Authority::named("own");
        root.write(folder, "tls");
        fs::write(folder.join("ca.crt"), root.pem()).unwrap();
        let config = folder.join("steerway.yaml");
        fs::write(&config, "services: {db.connect.consul: {endpoints: [127.0.0.1:21002]}}").unwrap();
        let _db = dc.register("db", 1002, &[]).await;
        let denial =
            json!({"SourceName": "web", "DestinationName": "db", "SourceType": "consul", "Action": "deny"});
        dc.consul.call("POST", "/v1/connect/intentions", denial).await;
        let serve = dc.serve(&[config.to_str().unwrap(), "--mesh-ca", folder.to_str().unwrap()], "").await;
        assert_has(&ask(&serve, &["explain", "db.connect.consul"]).await, &["intentions: 1 rule"]);
        for token in ["anonymous", ""] {
            let agent = dc.start_sidecar("db", &["--certificate-from=server"], token).await;
            agent.process.logs("a certificate is signed only for a Consul token").await;
        }
    });
}

#[test]
fn a_connect_native_grpc_service_is_a_member_without_a_proxy() {
    in_own_network(async {
        let dc = Datacenter::start("STEERWAY_TEST_CONSUL", &[]).await;
        dc.configure(json!({"Kind": "service-defaults", "Name": "api", "Protocol": "grpc"})).await;
        let _serve = dc.serve(&[], "").await;
        let mut agents = Vec::new();
        for (name, port) in [("api", 9000), ("web", 9001)] {
            let service = json!({"Name": name, "Port": port, "Connect": {"Native": true}});
            dc.consul.call("PUT", "/v1/agent/service/register", service).await;
            agents.push(dc.start_agent(&["--native-for", name, "--grpc-dir", name], "").await);
            agents.last().unwrap().ready().await;
        }
        let bootstrap =
            |name: &str| fs::read_to_string(dc.folder.path().join(name).join("bootstrap.json")).unwrap();
        let _server = crate::proxyless::tonic_server(([0; 4], 9000).into(), &bootstrap("api"));
        let mut client = GrpcCore::start_go(&bootstrap("web"));
        client.settles_on("api.connect.consul", &["tonic"]).await;
        dc.consul.call("POST", "/v1/connect/intentions", json!({"SourceName": "web", "DestinationName": "api", "SourceType": "consul", "Action": "deny"})).await;
        client.settles_on("api.connect.consul", &["PERMISSION_DENIED"]).await;
    });
}

#[test]
fn a_consul_agent_that_allows_by_default_proves_no_token() {
    in_own_network(async {
        let dc = Datacenter::start("STEERWAY_TEST_CONSUL", &[ACLS]).await;
        let folder = dc.folder.path();
        let root = Authority::named("own");
        root.write(folder, "tls");
        fs::write(folder.join("ca.crt"), root.pem()).unwrap();
        let flags = ["-retry-join=127.0.0.1", &format!("-data-dir={}/client", folder.display())];
        let client = Consul::beside([127, 0, 0, 2].into(), &flags, &["acl{enabled=true}"]).await;
        let flags = [
            "--consul",
            &client.url(),
            "--mesh",
            "--listen=127.0.0.1:18000",
            "--mesh-ca",
            folder.to_str().unwrap(),
        ];
        let serve = serve_with(&flags, &[("CONSUL_HTTP_TOKEN", &dc.server_token().await)]).await;
        serve.ready().await;
        let _db = dc.register("db", 1002, &[]).await;
        let rules = r#"service "web" { policy = "write" } service "db-sidecar-proxy" { policy = "read" }"#;
        dc.consul.call("PUT", "/v1/acl/policy", json!({"Name": "web", "Rules": rules})).await;
        let token = dc.consul.call("PUT", "/v1/acl/token", json!({"Policies": [{"Name": "web"}]})).await;
        let impostor =
            dc.start_sidecar("db", &["--certificate-from=server"], token["SecretID"].as_str().unwrap()).await;
        impostor.process.logs("acl.default_policy").await;
    });
}

#[test]
fn a_denial_holds_while_another_datacenter_is_down_and_after_a_restore() {
    in_own_network(async {
        let dc = Datacenter::start("STEERWAY_TEST_CONSUL", &[]).await;
        let of_its_own = ["connect{enabled=true}", "datacenter=\"dc2\"", "retry_join_wan=[\"127.0.0.1\"]"];
        let remote = Consul::beside([127, 0, 0, 2].into(), &["-dev"], &of_its_own).await;
        let answers = async || http::get(dc.consul.http, "/v1/catalog/services?dc=dc2").await.0 == 200;
        until("the datacenters to be joined", answers).await;
        let failover = json!({"*": {"Datacenters": ["dc2"]}});
        dc.configure(json!({"Kind": "service-resolver", "Name": "db", "Failover": failover})).await;
        let _db = dc.register("db", 1002, &[]).await;
        remote.process.signal("STOP");
        let serve = dc.serve(&[], "").await;
        let _sidecar = dc.sidecar("db", &[], "").await;
        let denial =
            json!({"SourceName": "web", "DestinationName": "db", "SourceType": "consul", "Action": "deny"});
        let is_denied = async || {
            ask(&serve, &["explain", "db.connect.consul", "--from", "web"])
                .await
                .contains("the intention web to db")
        };
        dc.consul.call("POST", "/v1/connect/intentions", denial.clone()).await;
        until("the denial", is_denied).await;
        assert_eq!(http::get(serve.admin, "/ready").await.1, "ready\n");

        // Another cluster's snapshot brings its trust domain.
        let other = Consul::beside([127, 0, 0, 3].into(), &["-dev"], &["connect{enabled=true}"]).await;
        let domain = testkit::eventually("its CA", async || {
            let roots: Value =
                serde_json::from_str(&http::get(other.http, "/v1/connect/ca/roots").await.1).ok()?;
            roots["TrustDomain"].as_str().filter(|domain| !domain.is_empty()).map(str::to_owned)
        })
        .await;
        other.call("POST", "/v1/connect/intentions", denial).await;
        let file = dc.folder.path().join("snapshot").display().to_string();
        for (verb, consul) in [("save", &other), ("restore", &dc.consul)] {
            let args = ["snapshot", verb, "-http-addr", &consul.url(), &file];
            output(Command::new(&dc.program), &args).await.unwrap();
        }
        let caller = format!("spiffe://{domain}/ns/default/dc/dc1/svc/web");
        until("the denial to name the new trust domain", async || {
            ask(&serve, &["explain", "db.connect.consul", "--from", &caller])
                .await
                .contains("the intention web to db")
        })
        .await;
    });
}

#[tokio::test]
async fn a_consul_without_a_ca_fails_only_the_names_of_its_mesh() {
    let consul = Consul::start(&[]).await;
    let serve = serve_with(&["--consul", &consul.url(), "--mesh"], &[]).await;
    serve.ready().await;
    let mut client = grpc_xds_client(&serve).await;
    assert_eq!(client.fetch(EDS, &["db.connect.consul"]).await.names(), ["db.connect.consul"]);
    assert_has(&ask(&serve, &["explain", "db.connect.consul"]).await, &["Consul has no CA"]);
    assert_eq!(http::get(serve.admin, "/ready").await.1, "ready\n");
}

mod newer {
    use super::*;

    const NEWER: &str = "STEERWAY_TEST_NEWER_CONSUL";

    #[test]
    #[ignore = "run by `cargo xtask consul`"]
    fn sidecars_follow_consul_and_call_and_are_called_by_its_own_proxies() {
        in_own_network(async { beside_consuls_own_proxies(NEWER).await });
    }

    #[test]
    #[ignore = "run by `cargo xtask consul`"]
    fn acls_and_intentions_for_requests_hold() {
        in_own_network(async {
            let dc = Datacenter::start(NEWER, &[ACLS]).await;
            let (serve, _sidecars, _backends) = with_acls(&dc).await;
            dc.configure(json!({"Kind": "service-defaults", "Name": "db", "Protocol": "http"})).await;
            let permissions = json!([
                {"Action": "deny", "HTTP": {"PathPrefix": "/rows/secret"}},
                {"Action": "allow", "HTTP": {"PathPrefix": "/rows", "Methods": ["GET"]}},
                {"Action": "allow", "HTTP": {"Header": [{"Name": "x-role", "Exact": "admin"}]}},
            ]);
            dc.configure(json!({"Kind": "service-intentions", "Name": "db", "Sources": [{"Name": "web", "Permissions": permissions}]})).await;
            settles_on(9001, "/rows/1", "db").await;
            for (method, path, role, status) in [
                ("GET", "/rows/secret", "admin", 403),
                ("GET", "/rows/../rows/secret", "", 403),
                ("POST", "/rows/1", "", 403),
                ("POST", "/rows/1", "admin", 200),
                ("GET", "/other", "", 403),
            ] {
                let mut connection = http::Connection::to(at(9001)).await.unwrap();
                let answer = connection.send(method, path, &[("x-role", role)], Vec::new()).await.unwrap();
                assert_eq!(answer.0, status, "{method} {path} as {role}");
                let report = ask(
                    &serve,
                    &[
                        "route",
                        &format!("http://db{path}"),
                        "-X",
                        method,
                        "-H",
                        &format!("x-role: {role}"),
                        "--from=web",
                    ],
                )
                .await;
                assert_has(&report, &[if status == 200 { "may call" } else { "may not call" }]);
            }
        });
    }
}
