//! An xDS-enabled server, called through the channel.

use steerway_tonic::{Caller, CertificateProvider, Certificates, Server, ServerMonitor};
use testkit::certs::Authority;
use testkit::text_grpc::{self, TextService};
use tokio::sync::oneshot;

use super::*;

scenarios!(
    a_server_refuses_connections_and_says_why_until_its_listener_is_valid,
    rules_allow_and_deny_by_identity_path_and_header,
    a_rule_that_cannot_be_enforced_denies,
    changes_of_rules_routes_and_tls_lose_no_call,
    a_connection_takes_the_filter_chain_that_matches_it_best,
    shutdown_lets_calls_finish,
    a_caller_without_a_certificate_has_none_of_the_listeners_names,
    rules_hold_wherever_the_routes_put_them,
    a_server_that_is_dropped_says_so,
);

const ORDERS: &str = "spiffe://shop.test/orders";

struct FixedCertificates(Certificates);

impl CertificateProvider for FixedCertificates {
    async fn certificates(&self) -> Result<Certificates, tower::BoxError> {
        Ok(self.0.clone())
    }
}

/// A server that answers with its caller's identity, and is the one backend of `api`.
struct ServerFixture {
    base: ChannelFixture,
    authority: Authority,
    address: SocketAddr,
    monitor: ServerMonitor,
    shutdown: oneshot::Sender<()>,
    task: tokio::task::JoinHandle<()>,
}

impl ServerFixture {
    async fn new(mut base: ChannelFixture) -> Self {
        let authority = Authority::named("mesh");
        let address = (base.control.address.ip(), 9100).into();
        let server =
            Server::builder(address).client(client_as(&base, &authority, "api.shop.test")).build().unwrap();
        let monitor = server.monitor();
        let service = TextService(|request: &http::Request<_>| {
            let caller = request.extensions().get::<Caller>().unwrap();
            caller.identity().unwrap_or(if caller.is_encrypted() { "anonymous" } else { "plain" }).into()
        });
        let (shutdown, signal) = oneshot::channel();
        let task = tokio::spawn(async { server.serve(service, async { drop(signal.await) }).await.unwrap() });
        base.control.put(config::service("api", &[address])).await;
        base.channel = channel_of(client_as(&base, &authority, ORDERS));
        Self { base, authority, address, monitor, shutdown, task }
    }

    async fn listen(&mut self, chains: Value) {
        let name = format!("server {}", self.address);
        self.base.control.put([config::server_listener(&name, self.address, chains)]).await;
    }

    async fn listen_with_mutual_tls(&mut self, filters: Vec<Value>) {
        self.base.control.put([cluster_with_tls(), every_call(json!({}))]).await;
        self.listen(json!([with_tls(config::server_chain("inbound", filters), true)])).await;
    }

    async fn settles_on(&self, expected: &str) {
        settles_on(&self.base.channel, "Who", &[], expected).await;
    }

    async fn says(&self, is_serving: bool, words: &str) {
        until(&format!("the server to say {words:?}"), async || {
            let status = self.monitor.status();
            status.serving == is_serving && status.problems.iter().any(|problem| problem.contains(words))
        })
        .await;
    }
}

fn client_as(base: &ChannelFixture, authority: &Authority, name: &str) -> Client {
    let own = authority.issue(name);
    let certificates =
        Certificates::new().ca(authority.pem()).identity(own.cert.pem(), own.key.serialize_pem());
    let bootstrap = Bootstrap::builder(base.control.address.to_string())
        .server_listener_resource_name_template("server %s")
        .build()
        .unwrap()
        .with_certificate_provider("default", FixedCertificates(certificates));
    Client::builder(bootstrap).delta(base.delta).build().unwrap()
}

fn channel_of(client: Client) -> Channel {
    Channel::builder("xds:///api").client(client).build().unwrap()
}

/// The answer, or else the code.
async fn outcome(channel: &Channel, method: &str, headers: &[(&str, &str)]) -> String {
    let answer = text_grpc::call(channel.clone(), method, headers, WAIT_LIMIT).await;
    answer.unwrap_or_else(|status| format!("{:?}", status.code()))
}

async fn settles_on(channel: &Channel, method: &str, headers: &[(&str, &str)], expected: &str) {
    until(&format!("{method} to end in {expected}"), async || {
        outcome(channel, method, headers).await == expected
    })
    .await;
}

fn common_tls(has_identity: bool, has_ca: bool) -> Value {
    let instance = json!({"instance_name": "default"});
    json!({
        "tls_certificate_provider_instance": has_identity.then_some(&instance),
        "validation_context": has_ca.then(|| json!({"ca_certificate_provider_instance": instance})),
    })
}

fn tls_socket(context: &str, fields: Value) -> Value {
    json!({"name": "tls", "typed_config": typed(&format!("transport_sockets.tls.v3.{context}"), fields)})
}

fn cluster_showing(has_identity: bool) -> steerway_xds::Resource {
    let socket =
        tls_socket("UpstreamTlsContext", json!({"common_tls_context": common_tls(has_identity, true)}));
    config::cluster("api", json!({"transport_socket": socket}))
}

fn cluster_with_tls() -> steerway_xds::Resource {
    cluster_showing(true)
}

fn with_tls(mut chain: Value, is_required: bool) -> Value {
    let context =
        json!({"common_tls_context": common_tls(true, true), "require_client_certificate": is_required});
    chain["transport_socket"] = tls_socket("DownstreamTlsContext", context);
    chain
}

fn every_call(overrides: Value) -> steerway_xds::Resource {
    let route =
        json!({"match": {"prefix": ""}, "non_forwarding_action": {}, "typed_per_filter_config": overrides});
    config::routes("inbound", json!([route]))
}

fn rules(action: &str, permission: Value, principal: Value) -> Value {
    json!({"rules": {"action": action, "policies": {"p": {"permissions": [permission], "principals": [principal]}}}})
}

fn rbac(name: &str, rules: Value) -> Value {
    json!({"name": name, "typed_config": typed("filters.http.rbac.v3.RBAC", rules)})
}

fn any() -> Value {
    json!({"any": true})
}

async fn a_server_refuses_connections_and_says_why_until_its_listener_is_valid(base: ChannelFixture) {
    let mut server = ServerFixture::new(base).await;
    server.says(false, &format!("server {}", server.address)).await;
    let mut unknown_provider = with_tls(config::server_chain("inbound", vec![]), true);
    unknown_provider["transport_socket"]["typed_config"]["common_tls_context"]["tls_certificate_provider_instance"] =
        json!({"instance_name": "absent"});
    let cors = json!({"name": "cors", "typed_config": typed("filters.http.cors.v3.Cors", json!({}))});
    let plain = config::server_chain("inbound", vec![]);
    for (chains, words) in [
        (json!([]), "no filter chain"),
        (json!([unknown_provider]), "no certificate provider \"absent\""),
        (json!([config::server_chain("inbound", vec![cors])]), "not marked is_optional"),
        (json!([plain, plain]), "match the same connections"),
        (json!([plain]), "\"inbound\""),
    ] {
        server.listen(chains).await;
        server.says(false, words).await;
        assert!(tokio::net::TcpStream::connect(server.address).await.is_err(), "{words}");
    }
    server.base.control.put([every_call(json!({}))]).await;
    server.settles_on("plain").await;
    assert_eq!(server.monitor.status().problems, [""; 0]);

    server.listen(json!([])).await;
    server.says(true, "no filter chain").await;
    assert_eq!(outcome(&server.base.channel, "Who", &[]).await, "plain");
    server.base.control.put([config::route("inbound", json!({"cluster": "elsewhere"}))]).await;
    server.settles_on("Unavailable").await;
}

async fn rules_allow_and_deny_by_identity_path_and_header(base: ChannelFixture) {
    let mut server = ServerFixture::new(base).await;
    let pay = json!({"url_path": {"path": {"exact": "/shop.Checkout/Pay"}}});
    let as_robot = json!({"header": {"name": "x-role", "string_match": {"exact": "robot"}}});
    let of_shop = json!({"authenticated": {"principal_name": {"prefix": "spiffe://shop.test/"}}});
    let as_robot = json!({"and_ids": {"ids": [of_shop, as_robot]}});
    let filters =
        vec![rbac("deny", rules("DENY", pay, as_robot)), rbac("allow", rules("ALLOW", any(), of_shop))];
    server.listen_with_mutual_tls(filters.clone()).await;
    server.settles_on(ORDERS).await;
    let (orders, robot) = (server.base.channel.clone(), [("x-role", "robot")]);
    assert_eq!(outcome(&orders, "Who", &robot).await, ORDERS);
    assert_eq!(outcome(&orders, "Pay", &[]).await, ORDERS);
    assert_eq!(outcome(&orders, "Pay", &robot).await, "PermissionDenied");

    // A URI SAN hides the DNS SANs from the rules.
    let stranger =
        channel_of(client_as(&server.base, &server.authority, "spiffe://other.test/orders,orders.shop.test"));
    let denial = text_grpc::call(stranger, "Who", &[], WAIT_LIMIT).await.unwrap_err();
    assert!(denial.code() == Code::PermissionDenied && denial.message().contains("other.test"), "{denial}");
    let forged = Authority::named("mesh").issue(ORDERS);
    let forger = Bootstrap::builder(server.base.control.address.to_string())
        .build()
        .unwrap()
        .with_certificate_provider(
            "default",
            FixedCertificates(
                Certificates::new()
                    .ca(server.authority.pem())
                    .identity(forged.cert.pem(), forged.key.serialize_pem()),
            ),
        );
    assert_eq!(
        outcome(&channel_of(Client::builder(forger).build().unwrap()), "Who", &[]).await,
        "Unavailable"
    );

    for without_identity in [cluster_showing(false), config::cluster("api", json!({}))] {
        server.base.control.put([without_identity]).await;
        server.settles_on("Unavailable").await;
        server.base.control.put([cluster_with_tls()]).await;
        server.settles_on(ORDERS).await;
    }
    server.listen(json!([with_tls(config::server_chain("inbound", filters), false)])).await;
    server.base.control.put([cluster_showing(false)]).await;
    server.settles_on("PermissionDenied").await;
    server
        .base
        .control
        .put([every_call(json!({"allow": typed("filters.http.rbac.v3.RBACPerRoute", json!({}))}))])
        .await;
    server.settles_on("anonymous").await;
}

async fn a_rule_that_cannot_be_enforced_denies(base: ChannelFixture) {
    let mut server = ServerFixture::new(base).await;
    let claim =
        json!({"metadata": {"filter": "jwt", "path": [{"key": "iss"}], "value": {"present_match": true}}});
    let mut with_condition = rules("ALLOW", any(), any());
    with_condition["rules"]["policies"]["p"]["condition"] = json!({"const_expr": {"bool_value": true}});
    for unenforceable in [
        rules("ALLOW", any(), claim.clone()),
        rules("ALLOW", any(), json!({"not_id": claim})),
        rules("DENY", any(), claim.clone()),
        rules("DENY", any(), json!({"not_id": claim})),
        rules("DENY", json!({"header": {"name": "grpc-timeout", "present_match": true}}), any()),
        rules("DENY", json!({"url_path": {"path": {"safe_regex": {"regex": "("}}}}), any()),
        with_condition,
        json!({"matcher": {}}),
    ] {
        server.listen_with_mutual_tls(vec![]).await;
        server.settles_on(ORDERS).await;
        server.listen_with_mutual_tls(vec![rbac("rbac", unenforceable)]).await;
        server.says(true, "denies").await;
        assert_eq!(outcome(&server.base.channel, "Who", &[]).await, "PermissionDenied");
    }
}

async fn changes_of_rules_routes_and_tls_lose_no_call(base: ChannelFixture) {
    let mut server = ServerFixture::new(base).await;
    server.listen_with_mutual_tls(vec![]).await;
    server.settles_on(ORDERS).await;
    let channel = server.base.channel.clone();
    let changes = async {
        for round in 0..6 {
            let marked = [("x-round", &*round.to_string())];
            let of_round = json!({"header": {"name": "x-round", "string_match": {"exact": marked[0].1}}});
            let routes = format!("inbound-{}", round / 2);
            let filters = vec![rbac("rbac", rules("DENY", of_round, any()))];
            let route = json!([{"match": {"prefix": ""}, "non_forwarding_action": {}}]);
            server.base.control.put([config::routes(&routes, route)]).await;
            server.listen(json!([with_tls(config::server_chain(&routes, filters), round % 3 == 0)])).await;
            settles_on(&channel, "Who", &marked, "PermissionDenied").await;
        }
    };
    let steady = async |headers: &[(&str, &str)]| {
        loop {
            assert_eq!(text_grpc::call(channel.clone(), "Who", headers, WAIT_LIMIT).await.unwrap(), ORDERS);
        }
    };
    let long_call = outcome(&channel, "Who", &[("x-delay-ms", "1500")]);
    tokio::select! {
        (answer, ()) = async { tokio::join!(long_call, changes) } => assert_eq!(answer, ORDERS),
        _ = async { tokio::join!(steady(&[]), steady(&[]), steady(&[("x-delay-ms", "5")])) } => {}
    }
}

async fn a_connection_takes_the_filter_chain_that_matches_it_best(base: ChannelFixture) {
    let mut server = ServerFixture::new(base).await;
    server.base.control.put([every_call(json!({}))]).await;
    let chain = |is_open: bool, matches: Value| {
        let filters = if is_open { vec![] } else { vec![rbac("rbac", json!({"rules": {}}))] };
        let mut chain = config::server_chain("inbound", filters);
        chain["filter_chain_match"] = matches;
        chain
    };
    let range = |address: &str, bits: u8| json!([{"address_prefix": address, "prefix_len": bits}]);
    let own = server.address.ip().to_string();
    let (from_loopback, to_own) =
        (json!({"source_prefix_ranges": range("127.0.0.0", 8)}), json!({"prefix_ranges": range(&own, 32)}));
    for (chains, expected) in [
        (json!([chain(false, json!({})), chain(true, from_loopback.clone())]), "plain"),
        (json!([chain(false, to_own), chain(true, from_loopback)]), "PermissionDenied"),
        (json!([chain(true, json!({})), chain(false, json!({"server_names": ["api"]}))]), "plain"),
        (json!([chain(true, json!({"source_prefix_ranges": range("10.0.0.0", 8)}))]), "Unavailable"),
    ] {
        server.listen(chains).await;
        server.settles_on(expected).await;
    }
}

async fn shutdown_lets_calls_finish(base: ChannelFixture) {
    let mut server = ServerFixture::new(base).await;
    server.listen_with_mutual_tls(vec![]).await;
    server.settles_on(ORDERS).await;
    let channel = server.base.channel.clone();
    let stop = async {
        // The answer to a later call on the connection shows that the slow one has arrived.
        until("the slow call", async || channel.status().backends[0].active_calls == 1).await;
        outcome(&channel, "Who", &[]).await;
        drop(server.shutdown);
        testkit::within("the server to end", server.task).await.unwrap();
    };
    assert_eq!(tokio::join!(outcome(&channel, "Who", &[("x-delay-ms", "500")]), stop).0, ORDERS);
    assert!(!server.monitor.status().serving);
}

async fn a_caller_without_a_certificate_has_none_of_the_listeners_names(base: ChannelFixture) {
    let mut server = ServerFixture::new(base).await;
    let mut chain = with_tls(config::server_chain("inbound", vec![]), false);
    chain["transport_socket"]["typed_config"]["common_tls_context"]["validation_context"]["match_subject_alt_names"] =
        json!([{"exact": ORDERS}]);
    server.base.control.put([cluster_with_tls(), every_call(json!({}))]).await;
    server.listen(json!([chain])).await;
    server.settles_on(ORDERS).await;
    server.base.control.put([cluster_showing(false)]).await;
    server.settles_on("Unavailable").await;
}

async fn rules_hold_wherever_the_routes_put_them(base: ChannelFixture) {
    let mut server = ServerFixture::new(base).await;
    let denying = json!({"rbac": typed("filters.http.rbac.v3.RBACPerRoute", json!({"rbac": {"rules": {}}}))});
    let open = json!({"match": {"prefix": ""}, "non_forwarding_action": {}});
    let hosts = json!([{"name": "all", "domains": ["*"], "routes": [open]}]);
    let by_authority = json!({
        "match": {"prefix": "", "headers": [{"name": ":authority", "string_match": {"exact": "api"}}]},
        "non_forwarding_action": {},
        "typed_per_filter_config": denying,
    });
    let as_struct = json!({
        "@type": "type.googleapis.com/envoy.config.route.v3.FilterConfig",
        "is_optional": true,
        "config": {
            "@type": "type.googleapis.com/xds.type.v3.TypedStruct",
            "type_url": denying["rbac"]["@type"],
            "value": {"rbac": {"rules": {}}},
        },
    });
    for routes in [
        config::route_table("inbound", json!({"virtual_hosts": hosts, "typed_per_filter_config": denying})),
        config::routes("inbound", json!([by_authority, open])),
        every_call(json!({"rbac": as_struct})),
    ] {
        server.listen_with_mutual_tls(vec![rbac("rbac", json!({}))]).await;
        server.settles_on(ORDERS).await;
        server.base.control.put([routes]).await;
        server.settles_on("PermissionDenied").await;
    }
}

async fn a_server_that_is_dropped_says_so(base: ChannelFixture) {
    let mut server = ServerFixture::new(base).await;
    server.listen_with_mutual_tls(vec![]).await;
    server.settles_on(ORDERS).await;
    server.task.abort();
    server.says(false, "shut down").await;
}
