//! A service's `tls` and `authorization`, in xDS-enabled servers of tonic, grpc-go and C core.

use steerway_tonic::{Bootstrap, Server};
use testkit::grpc_core::grpc_server;
use testkit::text_grpc::TextService;

use super::*;

const SERVERS: [&str; 3] = ["C core", "grpc-go", "tonic"];
/// The servers answer with their names, in the order of [`AnyClient::settles_with`].
const ALLOWED: &[&str] = &SERVERS;
const DENIED: &[&str] = &["PERMISSION_DENIED"];

fn config(settings: &str) -> String {
    format!(
        "services: {{api: {{protocol: grpc, endpoints: [127.0.0.1:9000, 127.0.0.1:9001, 127.0.0.1:9002], {settings}}}}}"
    )
}

fn with_rules(rules: &str) -> String {
    config(&format!(
        "tls: {{ca: ca.crt, sans: [api.shop.test], cert: id.crt, key: id.key}}, authorization: {rules}"
    ))
}

fn bootstrap_as(lab: &Lab, authority: &Authority, names: &str, flags: &[&str]) -> String {
    let stem = names.replace(['/', ':'], "-");
    authority.issue(names).write(lab.folder.path(), &stem);
    let [ca, cert, key] = ["ca.crt".into(), format!("{stem}.crt"), format!("{stem}.key")]
        .map(|name| lab.path(&name).display().to_string());
    lab.grpc_bootstrap(
        &[flags, &["--backend-ca", &ca, "--backend-cert", &cert, "--backend-key", &key]].concat(),
    )
}

pub(crate) fn tonic_server(
    address: SocketAddr,
    bootstrap: &str,
) -> (steerway_tonic::ServerMonitor, impl Sized + use<>) {
    let client = steerway_tonic::Client::builder(Bootstrap::from_json(bootstrap).unwrap()).build().unwrap();
    let server = Server::builder(address).client(client).build().unwrap();
    let monitor = server.monitor();
    let mut task = tokio::task::JoinSet::new();
    task.spawn(server.serve(TextService(|_: &_| "tonic".into()), std::future::pending()));
    (monitor, task)
}

fn start_servers(lab: &Lab, bootstrap: &str) -> impl Sized + use<> {
    let others =
        [0, 1].map(|index| grpc_server(SERVERS[usize::from(index)], lab.at(9000 + index), bootstrap));
    (others, tonic_server(lab.at(9002), bootstrap))
}

#[tokio::test]
async fn all_three_enforce_the_same_rules_and_follow_changes_without_losing_calls() {
    let lab = Lab::with("");
    let authority = lab.write_certificates();
    lab.write(&with_rules("{allow: [{identities: ['spiffe://shop.test/*']}]}"));
    let mut serve = lab.serve().await;
    let _servers =
        start_servers(&lab, &bootstrap_as(&lab, &authority, "api.shop.test", &["--service", "api"]));
    let [mut orders, mut cart, mut stranger] = [
        (ClientKind::Channel, "spiffe://shop.test/orders"),
        (ClientKind::Go, "spiffe://shop.test/cart"),
        (ClientKind::Core, "stranger.shop.test"),
    ]
    .map(|(kind, name)| AnyClient::start(kind, &bootstrap_as(&lab, &authority, name, &[])));
    orders.settles_on("api", ALLOWED).await;
    cart.settles_on("api", ALLOWED).await;
    stranger.settles_on("api", DENIED).await;

    let pay = json!({"method": "Pay"});
    let cart_may_not_pay = "deny: [{identities: [spiffe://shop.test/cart], paths: [/shop.Checkout/Pay]}]";
    for (rules, of_cart, of_stranger) in [
        (format!("{{{cart_may_not_pay}}}"), DENIED, ALLOWED),
        (
            "{allow: [{identities: ['spiffe://*'], ips: [127.0.0.0/8]}, {ips: [10.0.0.0/8]}]}".into(),
            ALLOWED,
            DENIED,
        ),
        (format!("{{allow: [{{identities: ['*']}}], {cart_may_not_pay}}}"), DENIED, ALLOWED),
        (
            "{allow: [{identities: [spiffe://shop.test/orders]}, {paths: [/shop.Checkout/Who]}]}".into(),
            DENIED,
            DENIED,
        ),
    ] {
        lab.write(&with_rules(&rules));
        let others = async {
            cart.settles_with("api", pay.clone(), of_cart).await;
            stranger.settles_with("api", pay.clone(), of_stranger).await;
        };
        let mut others = std::pin::pin!(futures_util::future::maybe_done(others));
        while others.as_mut().output_mut().is_none() {
            let calls = orders.call_with("api", 30, pay.clone()).await;
            assert!(calls.keys().eq(ALLOWED), "{calls:?}");
            let _progress = futures_util::poll!(&mut others);
        }
    }
    assert_eq!(cart.settles_with("api", json!({}), ALLOWED).await, 0);
    assert_eq!(serve.metric("steerway_xds_nacks_total").await, 0);

    // A replica that has never made these listeners must not take them away.
    serve.process.terminate().await;
    lab.write(&with_rules("{deny: [{identities: [spiffe://shop.test/cart]}]}"));
    let _serve = lab.serve().await;
    until("the new rules", async || {
        assert!(orders.call("api", 30).await.keys().eq(ALLOWED));
        cart.call("api", 30).await.keys().eq(DENIED)
    })
    .await;
}

#[tokio::test]
async fn without_client_certificates_rules_on_identities_deny() {
    let lab = Lab::with(&config(""));
    let serve = lab.serve().await;
    let _servers = start_servers(&lab, &lab.grpc_bootstrap(&["--service", "api"]));
    let mut client = AnyClient::start(ClientKind::Channel, &lab.grpc_bootstrap(&[]));
    for rules in
        ["{allow: [{identities: ['*']}]}", "{deny: [{identities: [spiffe://shop.test/cart]}]}", "{allow: []}"]
    {
        lab.write(&config(""));
        client.settles_on("api", ALLOWED).await;
        lab.write(&config(&format!("authorization: {rules}")));
        client.settles_on("api", DENIED).await;
        if rules.contains("identities") {
            says(&serve, &["explain", "api"], &["no caller has one, so those rules deny"]).await;
        }
    }
}

#[tokio::test]
async fn a_server_of_an_unknown_service_does_not_serve_and_status_says_why() {
    let lab = Lab::with(&config("").replace("api", "apis"));
    let serve = lab.serve().await;
    let agent = lab.agent(&[]).await;
    let bootstrap = lab.grpc_bootstrap(&["--service", "api", "--server", &agent.xds.to_string()]);
    let (monitor, _server) = tonic_server(lab.at(9002), &bootstrap);
    says(&serve, &["status"], &["unknown name: api", "did you mean `apis`?"]).await;
    serve.process.logs("a gRPC server's service is not defined").await;
    let status = monitor.status();
    assert!(!status.serving && status.problems[0].contains("api (server)"), "{status:?}");

    lab.write(&config(""));
    AnyClient::start(ClientKind::Channel, &lab.grpc_bootstrap(&[])).settles_on("api", &["tonic"]).await;
    says(&serve, &["status"], &["No problems"]).await;
    lab.write("services: {}");
    says(&serve, &["status"], &["unknown name: api", "clients still ask for it"]).await;
}

#[tokio::test]
async fn every_name_of_a_service_in_consul_has_its_rules_and_an_unregistered_one_does_not_serve() {
    let consul = testkit::consul::Consul::start(&[]).await;
    let lab = Lab::with("services: {web.service.consul: {authorization: {allow: []}}}");
    let serve = lab.serve_with(&["--consul", &consul.url()]).await;
    let mut client = AnyClient::start(ClientKind::Channel, &lab.grpc_bootstrap(&[]));
    let start = |name, port| tonic_server(lab.at(port), &lab.grpc_bootstrap(&["--service", name]));
    let servers = [start("v1.web.service.consul", 9000), start("Web.service.consul", 9001)];
    for port in [9000, 9001] {
        consul.register("web", lab.at(port), "passing").await;
    }
    until("both servers", async || servers.iter().all(|(monitor, _)| monitor.status().serving)).await;
    client.settles_on("web.service.consul", DENIED).await;

    let (monitor, _server) = start("wbe.service.consul", 9002);
    // Either spelling of `web` is a right suggestion.
    says(&serve, &["status"], &["unknown name: wbe.service.consul", "did you mean", "eb.service.consul`?"])
        .await;
    assert!(!monitor.status().serving);
    consul.register("wbe", lab.at(9002), "passing").await;
    client.settles_on("wbe.service.consul", &["tonic"]).await;
    consul.deregister("wbe", lab.at(9002)).await;
    until("the server to stop", async || !monitor.status().serving).await;
}

#[tokio::test]
async fn a_plan_counts_the_servers_that_get_new_rules() {
    let lab = Lab::with(&config("authorization: {allow: []}"));
    let serve = lab.serve().await;
    let (monitor, _server) = tonic_server(lab.at(9002), &lab.grpc_bootstrap(&["--service", "api"]));
    until("the server", async || monitor.status().serving).await;
    let open = Lab { home: TempDir::new().unwrap(), folder: TempDir::new().unwrap(), ip: lab.ip };
    open.write(&config(""));
    let (folder, admin) = (open.folder.path().to_str().unwrap(), serve.admin.to_string());
    let output = run(&["plan", folder, "--json", "--fail-on-risk", "--admin", &admin]).await;
    let plan: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(!output.status.success());
    assert_eq!(plan["risks"][0]["cause"], "its xDS-enabled gRPC servers have no `authorization` any more");
    assert_eq!(plan["clients"][0]["count"], 1);
}

#[tokio::test]
async fn a_tonic_server_runs_only_calls_that_are_posted() {
    let lab = Lab::with(&config(""));
    let _serve = lab.serve().await;
    let _server = tonic_server(lab.at(9002), &lab.grpc_bootstrap(&["--service", "api"]));
    let status_of = async |method: &str| {
        let socket = tokio::net::TcpStream::connect(lab.at(9002)).await.ok()?;
        let (mut sender, connection) = h2::client::handshake(socket).await.ok()?;
        tokio::spawn(connection);
        let request = ::http::Request::builder().method(method).uri("http://api/a.B/C");
        let request = request.header("content-type", "application/grpc").body(()).unwrap();
        let (response, mut upload) = sender.send_request(request, false).ok()?;
        upload.send_data(steerway_xds::internal::framed(&[]), true).ok()?;
        Some(response.await.ok()?.headers().get("grpc-status").cloned())
    };
    until("a call to be served", async || status_of("POST").await == Some(None)).await;
    assert_eq!(status_of("PUT").await.flatten().unwrap(), "13");
}
