//! Changes that real Envoy rejects, is slow to apply, or misses while it is disconnected.

use testkit::dns::{Dns, DnsAnswer};
use testkit::net::TcpRelay;

use super::envoy_features::config;
use super::*;

in_both_variants!(
    a_listener_serves_until_its_successor_is_accepted,
    a_route_stays_while_its_new_cluster_is_rejected,
    a_route_waits_for_a_slow_first_health_check,
    envoy_keeps_its_endpoints_when_the_server_restarts_while_dns_fails,
    a_tcp_listener_keeps_its_connections_when_its_weights_change,
    a_new_listener_never_uses_an_old_route_table_that_lacks_the_lua_scripts
);

/// Repeats `check` for longer than the warming wait and the linger last for an Envoy that has sent no NACK.
async fn check_until_timers_expire(envoy: &Envoy, mut check: impl AsyncFnMut()) {
    let end = envoy.stat("server.uptime").await + 15;
    until("the timers to expire", async || {
        check().await;
        envoy.stat("server.uptime").await >= end
    })
    .await;
}

async fn a_listener_serves_until_its_successor_is_accepted(flags: &[&str]) {
    let listeners = |service: &str, [http, tcp]: [u16; 2]| {
        format!(
            "services: {{{service}: {{endpoints: [127.0.0.1:9001]}}}}
proxies: {{edge: {{listeners: [
  {{address: 127.0.0.1:{http}, tls: {{cert: id.crt, key: id.key}}, routes: [{{to: {service}}}]}},
  {{address: 127.0.0.1:{tcp}, protocol: tcp, to: {service}}}]}}}}"
        )
    };
    let lab = Lab::with(&listeners("old", [8443, 8080]));
    let authority = lab.write_certificates();
    let _backends = [lab.backend(9001, "web").await, lab.backend(9002, "in the way").await];
    let mut serve = lab.serve().await;
    let envoy = lab.envoy(flags).await;
    let is_served = async |port| {
        let mut connection =
            http::Connection::over(authority.connect(lab.at(port), "shop.test").await.unwrap().0)
                .await
                .unwrap();
        assert_eq!(connection.get("/", &[]).await.unwrap().1, "web");
    };

    lab.write(&listeners("new", [9002, 8081]));
    serve.process.logs("a client rejected its configuration").await;
    if flags == DELTA {
        // The next server knows the old listeners by name alone.
        drop(serve);
        serve = lab.serve().await;
        serve.process.logs("a client rejected its configuration").await;
    }
    check_until_timers_expire(&envoy, async || {
        is_served(8443).await;
        assert_eq!(lab.get("/", &[]).await, "web");
    })
    .await;

    lab.write(&listeners("new", [8444, 8081]));
    envoy.stat_reaches("listener_manager.listener_removed", 2).await;
    is_served(8444).await;
    envoy.stat_reaches("cluster_manager.cluster_removed", 1).await;
}

/// No rule of the API forbids this cluster's type; only Envoy knows that it has no such extension.
fn with_raw_routes(routes: [(&str, &str); 2]) -> String {
    let hosts = routes.map(|(host, cluster)| {
        format!("{{name: {host}, domains: [{host}], routes: [{{match: {{prefix: /}}, route: {{cluster: {cluster}}}}}]}}")
    });
    let bad = "- {'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster, name: bad, cluster_type: {name: nope}}";
    format!(
        "services: {{a: {{endpoints: [127.0.0.1:9001]}}, b: {{endpoints: [127.0.0.1:9002]}}, c: {{endpoints: [127.0.0.1:9003]}}}}
proxies: {{edge: {{}}}}
resources:
- '@type': type.googleapis.com/envoy.config.listener.v3.Listener
  name: raw
  address: {{socket_address: {{address: 127.0.0.1, port_value: 8080}}}}
  filter_chains:
  - filters:
    - name: http
      typed_config:
        '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
        stat_prefix: raw
        rds: {{route_config_name: raw, config_source: {{ads: {{}}}}}}
        http_filters: [{{name: router, typed_config: {{'@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}}}}]
- {{'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration, name: raw, virtual_hosts: [{}]}}
{}",
        hosts.join(", "),
        if routes[0].1 == "bad" { bad } else { "" }
    )
}

async fn a_route_stays_while_its_new_cluster_is_rejected(flags: &[&str]) {
    let lab = Lab::with(&with_raw_routes([("steerway.test", "a"), ("other.test", "b")]));
    let _backends =
        [lab.backend(9001, "a").await, lab.backend(9002, "b").await, lab.backend(9003, "c").await];
    let serve = lab.serve().await;
    let envoy = lab.envoy(flags).await;

    lab.write(&with_raw_routes([("steerway.test", "bad"), ("other.test", "b")]));
    serve.process.logs("a client rejected its configuration").await;
    lab.write(&with_raw_routes([("steerway.test", "bad"), ("other.test", "c")]));
    check_until_timers_expire(&envoy, async || assert_eq!(lab.get("/", &[]).await, "a")).await;
    assert_eq!(lab.get("/", &[("host", "other.test")]).await, "c");

    lab.write(&with_raw_routes([("steerway.test", "b"), ("other.test", "c")]));
    lab.settles_on("/", &["b"]).await;
    assert_eq!(serve.metric("steerway_xds_warming_timeouts_total").await, 0);
}

async fn a_route_waits_for_a_slow_first_health_check(flags: &[&str]) {
    let lab = Lab::with(&one_service("old", "endpoints: [127.0.0.1:9001]"));
    let _old = lab.backend(9001, "old").await;
    let new = lab.backend(9002, "new").await;
    let _serve = lab.serve().await;
    let _envoy = lab.envoy(flags).await;
    let load = http::Load::on(lab.at(8080), 2).await;
    let slow = tokio::net::TcpListener::bind(lab.at(9003)).await.unwrap();
    lab.write(&one_service("new", "endpoints: [127.0.0.1:9003], health_check: {path: /, timeout: 30s}"));

    let (mut check, _) = slow.accept().await.unwrap();
    tokio::time::sleep(std::time::Duration::from_secs(10)).await;
    drop(slow);
    let _relay = TcpRelay::between(lab.at(9003), new.address).await;
    tokio::io::AsyncWriteExt::write_all(&mut check, b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")
        .await
        .unwrap();
    lab.settles_on("/", &["new"]).await;
    assert_eq!(load.end().await, [""; 0]);
}

async fn envoy_keeps_its_endpoints_when_the_server_restarts_while_dns_fails(flags: &[&str]) {
    let services = |settings: &str, port: u16| {
        let services = format!(
            "  web: {{endpoints: [web.example.com:9001]{settings}}}\n  other{port}: {{endpoints: [127.0.0.1:{port}]}}"
        );
        config(&services, &format!("      - {{match: {{path: /other}}, to: other{port}}}\n      - to: web"))
    };
    let lab = Lab::with(&services("", 9002));
    let _backends =
        [lab.backend(9001, "web").await, lab.backend(9002, "2").await, lab.backend(9003, "3").await];
    let dns = Dns::start(DnsAnswer::Addresses(vec![lab.ip])).await;
    let dns_flags = ["--dns-server", &dns.address.to_string()];
    let first = lab.serve_with(&dns_flags).await;
    let envoy = lab.envoy(flags).await;
    let load = http::Load::on(lab.at(8080), 2).await;

    dns.set(DnsAnswer::ServerFailure);
    drop(first);
    // The changed cluster wants endpoints that this server cannot give.
    lab.write(&services(", connect_timeout: 3s", 9003));
    let serve = lab.serve_with(&dns_flags).await;
    lab.settles_on("/other", &["3"]).await;
    envoy.stat_reaches("cluster_manager.cluster_modified", 1).await;
    envoy.stat_reaches("cluster_manager.warming_clusters", 0).await;
    assert_eq!(lab.get("/", &[]).await, "web");
    assert_eq!(load.end().await, [""; 0]);
    let status = run(&["status", "--admin", &serve.admin.to_string()]).await;
    assert_has(&stdout(&status), &["the DNS lookup of `web.example.com` fails"]);

    dns.set(DnsAnswer::NoSuchName);
    lab.settles_on("/", &["503"]).await;

    // An Envoy that has nothing is not left waiting.
    dns.set(DnsAnswer::ServerFailure);
    drop((serve, envoy));
    let _serve = lab.serve_with(&dns_flags).await;
    let envoy = lab.envoy(flags).await;
    assert_eq!([lab.get("/other", &[]).await, lab.get("/", &[]).await], ["3", "503"]);
    dns.set(DnsAnswer::Addresses(vec![lab.ip]));
    lab.settles_on("/", &["web"]).await;
    envoy.assert_no_config_errors().await;
}

async fn a_tcp_listener_keeps_its_connections_when_its_weights_change(flags: &[&str]) {
    let to = |targets: &str| {
        format!(
            "services: {{a: {{endpoints: [127.0.0.1:9001]}}, b: {{endpoints: [127.0.0.1:9002]}}}}
proxies: {{edge: {{listeners: [{{address: 127.0.0.1:8080, protocol: tcp, to: {targets}}}]}}}}"
        )
    };
    let lab = Lab::with(&to("a"));
    let _backends = [lab.backend(9001, "a").await, lab.backend(9002, "b").await];
    let _serve = lab.serve().await;
    let envoy = lab.envoy(flags).await;
    let mut old_connection = http::Connection::to(lab.at(8080)).await.unwrap();
    assert_eq!(old_connection.get("/", &[]).await.unwrap().1, "a");
    for targets in ["{a: 1, b: 1}", "b"] {
        lab.write(&to(targets));
        until("a new connection to reach b", async || {
            let backend = lab.get("/", &[]).await;
            assert!(backend == "a" || backend == "b", "{backend}");
            backend == "b"
        })
        .await;
    }
    envoy.stat_reaches("cluster_manager.cluster_removed", 1).await;
    assert_eq!(old_connection.get("/", &[]).await.unwrap().1, "a");
    // Envoy cuts the connections of a changed listener only when its drain time is over.
    assert_eq!(envoy.stat("listener_manager.listener_modified").await, 0);
    drop(old_connection);
    assert_eq!(lab.get("/", &[]).await, "b");
    envoy.assert_no_config_errors().await;
}

/// As in an upgrade, the listener and its route table keep their names, and the new table waits for a cluster.
async fn a_new_listener_never_uses_an_old_route_table_that_lacks_the_lua_scripts(flags: &[&str]) {
    let old = with_raw_routes([("steerway.test", "a"), ("other.test", "a")])
        .replace("name: raw", "name: 'edge/127.0.0.1:8080'")
        .replace("{ads: {}}", "{ads: {}, resource_api_version: V3, initial_fetch_timeout: 0s}")
        .replace(
            "stat_prefix: raw",
            "stat_prefix: raw\n        path_with_escaped_slashes_action: REJECT_REQUEST",
        );
    let lab = Lab::with(&old);
    let _backend = lab.backend(9001, "a").await;
    let first = lab.serve().await;
    let envoy = lab.envoy(flags).await;
    drop(first);
    let services = "  a: {endpoints: [127.0.0.1:9001]}\n  slow: {endpoints: [127.0.0.1:9001], health_check: {path: /Hang}}";
    lab.write(&config(
        services,
        "      - {match: {path_below: /admin}, respond: 403}\n      - {to: a, mirror: slow}",
    ));
    let _second = lab.serve().await;
    until("the new listener with its new table", async || {
        let outcome = lab.get("/admin%2Fx", &[]).await;
        assert_ne!(outcome, "a");
        outcome == "403"
    })
    .await;
    envoy.assert_no_config_errors().await;
}

/// Moves the route while `disconnect` keeps a SotW Envoy from its server, and checks that no request is lost.
async fn assert_lossless_move<T>(
    lab: &Lab,
    envoy: &Envoy,
    new: &str,
    disconnect: impl AsyncFnOnce(&dyn Fn()) -> T,
) {
    let _backends = [lab.backend(9001, "old").await, lab.backend(9002, "new").await];
    let load = http::Load::on(lab.at(8080), 4).await;
    let _back = disconnect(&|| lab.write(new)).await;
    envoy.stat_reaches("cluster_manager.cluster_removed", 1).await;
    assert_eq!(lab.get("/", &[]).await, "new");
    assert_eq!(load.end().await, [""; 0]);
    envoy.assert_no_config_errors().await;
}

const OLD: &str = "endpoints: [127.0.0.1:9001]";
/// The health check slows warming, which widens any gap in make-before-break.
const NEW: &str = "endpoints: [127.0.0.1:9002], health_check: {path: /}";

#[tokio::test]
async fn a_reconnecting_sotw_envoy_keeps_the_cluster_that_the_replica_remembers() {
    let lab = Lab::with(&one_service("old", OLD));
    let serve = lab.serve().await;
    let relay = TcpRelay::between(lab.at(18001), serve.xds).await;
    let envoy = lab.start_envoy(relay.address, SOTW);
    envoy.ready().await;
    assert_lossless_move(&lab, &envoy, &one_service("new", NEW), async |edit| {
        drop(relay);
        until("the stream to end", async || serve.streams().await == 0).await;
        edit();
        until("the edit", async || serve.process.log().matches("configuration loaded").count() == 2).await;
        TcpRelay::between(lab.at(18001), serve.xds).await
    })
    .await;
}

#[tokio::test]
async fn a_sotw_envoy_keeps_the_cluster_that_its_agent_remembers() {
    for restarts_the_agent in [false, true] {
        let lab = Lab::with(&one_service("old", OLD));
        let cache = lab.path("cache");
        let flags = ["--cache-dir", cache.to_str().unwrap()];
        let serve = lab.serve().await;
        let mut agent = lab.agent(&flags).await;
        let envoy = lab.start_envoy(agent.xds, SOTW);
        envoy.ready().await;
        assert_lossless_move(&lab, &envoy, &one_service("new", NEW), async |edit| {
            if restarts_the_agent {
                agent.process.terminate().await;
            }
            drop(serve);
            edit();
            (lab.serve().await, if restarts_the_agent { lab.agent(&flags).await } else { agent })
        })
        .await;
    }
}

#[tokio::test]
async fn a_sotw_envoy_gets_the_route_first_if_it_has_the_new_cluster_and_nobody_knows_the_old() {
    let services = format!("  old: {{{OLD}}}\n  new: {{endpoints: [127.0.0.1:9002]}}");
    let lab = Lab::with(&config(&services, "      - to: {old: 1, new: 1}"));
    let serve = lab.serve().await;
    let envoy = lab.envoy(SOTW).await;
    assert_lossless_move(&lab, &envoy, &one_service("new", "endpoints: [127.0.0.1:9002]"), async |edit| {
        drop(serve);
        edit();
        lab.serve().await
    })
    .await;
}
