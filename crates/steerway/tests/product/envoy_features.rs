//! What each key of the file format does in real Envoy.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;

pub(super) fn config(services: &str, routes: &str) -> String {
    format!(
        "services:\n{services}\nproxies:\n  edge:\n    listeners:\n    - address: 127.0.0.1:8080\n      routes:\n{routes}"
    )
}

/// Backends `a`, `b` and `c` on ports 9001 to 9003, behind an Envoy.
pub(super) async fn start(config: &str) -> (Lab, [Backend; 3], Serve, Envoy) {
    let lab = Lab::with(config);
    let backends = [lab.backend(9001, "a").await, lab.backend(9002, "b").await, lab.backend(9003, "c").await];
    let serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    (lab, backends, serve, envoy)
}

pub(super) const ABC: &str = "
  a: {endpoints: [127.0.0.1:9001]}
  b: {endpoints: [127.0.0.1:9002]}
  c: {endpoints: [127.0.0.1:9003], protocol: http2}";

#[tokio::test]
async fn envoy_accepts_every_key_over_every_xds_variant() {
    for flags in [DELTA, SOTW, &["--no-ads"], &["--no-ads", "--sotw"]] {
        let lab = Lab::with(EVERY_KEY);
        lab.write_certificates();
        let _serve = lab.serve().await;
        let envoy = lab.envoy(flags).await;
        envoy.assert_no_config_errors().await;
        assert_eq!(envoy.stat("listener_manager.total_listeners_active").await, 2);
        assert_eq!(envoy.stat("cluster_manager.active_clusters").await, 6);
        let (_, dump) = http::get(envoy.admin, "/config_dump").await;
        assert_eq!(dump.contains("\"ads\""), !flags.contains(&"--no-ads"));
    }
}

#[tokio::test]
async fn the_first_match_wins_across_hosts_paths_and_headers() {
    let routes = r#"
      - {match: {path: /first}, to: a}
      - {match: {hosts: ["*.example.com"], path_prefix: /wild}, to: b}
      - {match: {hosts: [Shop.example.com], headers: {X-Beta: 1}}, to: c}
      - {match: {path_regex: '/item/\d+'}, to: b}
      - {match: {hosts: [shop.example.com]}, to: a}
      - {match: {path_prefix: /split}, to: {a: 1, b: 1, c: 0}}"#;
    let (lab, _backends, _serve, _envoy) = start(&config(ABC, routes)).await;
    let shop = ("host", "shop.example.com:8080");
    let beta = ("x-beta", "1");
    for (path, headers, expected) in [
        ("/first", &[shop, beta][..], "a"),
        ("/wild", &[shop, beta], "b"),
        ("/wild", &[("host", "a.b.example.com")], "b"),
        ("/wild", &[("host", "example.com")], "404"),
        ("/", &[shop, beta], "c"),
        ("/Version", &[shop, beta], "HTTP/2.0"),
        ("/Version", &[shop], "HTTP/1.1"),
        ("/item/7", &[shop], "b"),
        ("/item/7x", &[shop], "a"),
        // The path is normalised, as Envoy advises for edge proxies.
        ("/x/..//first", &[], "a"),
    ] {
        assert_eq!(lab.get(path, headers).await, expected, "{path} {headers:?}");
    }
    lab.settles_on("/split", &["a", "b"]).await;
}

#[tokio::test]
async fn weights_priorities_and_health_steer_requests() {
    let service = |health: &str| {
        let endpoints = format!(
            "[{{address: 127.0.0.1:9001, weight: 3, zone: x, health: {health}}}, {{address: 127.0.0.1:9002, health: {health}}}, \
             {{address: 127.0.0.1:9003, priority: 7}}]"
        );
        config(&format!("  web: {{endpoints: {endpoints}}}"), "      - to: web")
    };
    let (lab, _backends, _serve, envoy) = start(&service("healthy")).await;
    let to_a = lab.outcomes("/", &[]).await.iter().filter(|outcome| *outcome == "a").count();
    assert!((29..=31).contains(&to_a), "{to_a} of 40");
    assert!(http::get(envoy.admin, "/clusters").await.1.contains(":9001::zone::x"));
    for (health, expected) in [("draining", &["c"][..]), ("healthy", &["a", "b"]), ("unhealthy", &["c"])] {
        lab.write(&service(health));
        lab.settles_on("/", expected).await;
    }
}

#[tokio::test]
async fn ring_hash_keeps_a_user_on_one_backend() {
    let service =
        "  web: {balancer: ring_hash, hash_header: x-user, endpoints: [127.0.0.1:9001, 127.0.0.1:9002]}";
    let (lab, _backends, _serve, _envoy) = start(&config(service, "      - to: web")).await;
    let mut used = BTreeSet::new();
    for user in 0..30 {
        let backends = BTreeSet::from_iter(lab.outcomes("/", &[("x-user", &user.to_string())]).await);
        assert_eq!(backends.len(), 1);
        used.extend(backends);
    }
    assert_eq!(used.len(), 2);
}

#[tokio::test]
async fn timeouts_and_retries_apply_and_by_default_an_error_response_is_not_retried() {
    let routes = "
      - {match: {path: /Hang}, to: a, timeout: 100ms}
      - {match: {path: /retried}, to: a, retry: {attempts: 3, codes: [503]}}
      - {to: a}";
    let (lab, [a, ..], _serve, _envoy) = start(&config(ABC, routes)).await;
    for (path, failures, expected) in
        [("/", 1, "503"), ("/retried", 2, "a"), ("/retried", 3, "503"), ("/Hang", 0, "504")]
    {
        a.fail_next(failures);
        assert_eq!(lab.get(path, &[]).await, expected, "{path} after {failures}");
    }
}

#[tokio::test]
async fn by_default_a_dead_backend_costs_no_request_and_is_ejected() {
    let service = "  web: {endpoints: [127.0.0.1:9001, 127.0.0.1:9009]}";
    let (lab, _backends, _serve, envoy) = start(&config(service, "      - to: web")).await;
    assert_eq!(lab.outcomes("/", &[]).await, ["a"; 40]);
    envoy.stat_reaches("outlier_detection.ejections_active", 1).await;
}

#[tokio::test]
async fn outlier_detection_and_health_checks_take_a_failing_backend_out() {
    for setting in [
        "outlier_detection: {consecutive_failures: 2}",
        "health_check: {path: /healthz, interval: 100ms}",
        "protocol: grpc, health_check: {interval: 100ms}",
    ] {
        let service = format!("  web: {{endpoints: [127.0.0.1:9001, 127.0.0.1:9002], {setting}}}");
        let (lab, [_a, b, _], _serve, _envoy) = start(&config(&service, "      - to: web")).await;
        lab.settles_on("/", &["a", "b"]).await;
        b.fail_next(usize::MAX);
        lab.settles_on("/", &["a"]).await;
    }
}

#[tokio::test]
async fn an_endpoint_that_passes_its_check_is_used_without_envoys_usual_delay() {
    let service = |port| {
        config(
            &format!("  web: {{endpoints: [127.0.0.1:{port}], health_check: {{path: /}}}}"),
            "      - to: web",
        )
    };
    let (lab, _backends, _serve, envoy) = start(&service(9001)).await;
    lab.write(&service(9002));
    lab.settles_on("/", &["b"]).await;
    assert_eq!(envoy.stat("cluster_manager.cluster_updated_via_merge").await, 0);
}

#[tokio::test]
async fn requests_over_max_requests_fail_at_once() {
    let service = "  web: {protocol: http2, max_requests: 1, endpoints: [127.0.0.1:9001]}";
    let (lab, [a, ..], _serve, _envoy) = start(&config(service, "      - {to: web, timeout: 0s}")).await;
    tokio::spawn(http::get(lab.at(8080), "/Hang"));
    until("the first request to arrive", async || a.requests() == 1).await;
    assert_eq!(lab.get("/", &[]).await, "503");
}

#[tokio::test]
async fn a_lower_priority_gets_nothing_while_one_endpoint_above_it_is_healthy() {
    let endpoints = "[127.0.0.1:9001, {address: 127.0.0.1:9002, health: draining}, {address: 127.0.0.1:9003, priority: 1}]";
    let (lab, _backends, _serve, _envoy) =
        start(&config(&format!("  web: {{endpoints: {endpoints}}}"), "      - to: web")).await;
    assert_eq!(lab.outcomes("/", &[]).await, ["a"; 40]);
}

#[tokio::test]
async fn an_upgrade_header_for_tls_is_ignored() {
    let (lab, _backends, _serve, _envoy) = start(&config(ABC, "      - to: b")).await;
    assert_eq!(lab.get("/", &[("connection", "Upgrade"), ("upgrade", "TLS/1.2")]).await, "b");
}

#[tokio::test]
async fn a_tls_passthrough_backend_gets_a_tcp_health_check() {
    let lab = Lab::with(
        "services: {vault: {endpoints: [127.0.0.1:9001], tls: {ca: ca.crt, server_name: shop.test}, health_check: {path: /}}}
proxies: {edge: {listeners: [{address: 127.0.0.1:8443, protocol: tls, routes: [{to: vault}]}]}}",
    );
    let authority = lab.write_certificates();
    let _vault = Backend::on(lab.at(9001), "vault", Some(authority.acceptor("shop.test"))).await;
    let _serve = lab.serve().await;
    let _envoy = lab.envoy(DELTA).await;
    authority.connect(lab.at(8443), "shop.test").await.unwrap();
}

#[tokio::test]
async fn websockets_are_upgraded() {
    let (lab, _backends, _serve, _envoy) = start(&config(ABC, "      - to: b")).await;
    let mut socket = TcpStream::connect(lab.at(8080)).await.unwrap();
    socket
        .write_all(b"GET / HTTP/1.1\r\nhost: x\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n")
        .await
        .unwrap();
    let mut response = String::new();
    testkit::within("the upgraded stream", socket.read_to_string(&mut response)).await.unwrap();
    assert!(response.starts_with("HTTP/1.1 101") && response.ends_with("\r\n\r\nb"), "{response}");
}

#[tokio::test]
async fn a_grpc_call_passes_through() {
    let service = "  api: {protocol: grpc, endpoints: [127.0.0.1:9001]}";
    let (lab, [a, ..], _serve, _envoy) =
        start(&config(service, "      - {to: api, retry: {codes: [unavailable]}}")).await;
    let channel =
        tonic::transport::Endpoint::new(format!("http://{}", lab.at(8080))).unwrap().connect().await.unwrap();
    a.fail_next(1);
    let reply = tonic_health::pb::health_client::HealthClient::new(channel)
        .check(tonic_health::pb::HealthCheckRequest::default())
        .await;
    assert_eq!((reply.unwrap().into_inner().status, a.requests()), (1, 2));
}

#[tokio::test]
async fn a_listeners_certificate_rotates_without_dropping_a_connection() {
    for flags in [DELTA, SOTW] {
        let lab =
            Lab::with(&format!("{}\n      tls: {{cert: id.crt, key: id.key}}", config(ABC, "      - to: a")));
        let authority = lab.write_certificates();
        let _backend = lab.backend(9001, "a").await;
        let serve = lab.serve_with(&["--log-level", "trace"]).await;
        let envoy = lab.envoy(flags).await;
        let connect = async || authority.connect(lab.at(8080), "shop.test").await.unwrap();
        let mut old_connection = http::Connection::over(connect().await.0).await.unwrap();
        assert_eq!(old_connection.get("/", &[]).await.unwrap().1, "a");

        let renewed = authority.issue("shop.test");
        renewed.write(lab.folder.path(), "id");
        until("the new certificate", async || connect().await.1 == *renewed.cert.der()).await;
        assert_eq!(old_connection.get("/", &[]).await.unwrap().1, "a");
        assert_eq!(envoy.stat("listener_manager.listener_modified").await, 0);
        assert!(!serve.process.log().contains(renewed.key.serialize_pem().lines().nth(1).unwrap()));
    }
}

#[tokio::test]
async fn backends_are_reached_over_mutual_tls_and_verified_by_name() {
    for flags in [DELTA, SOTW] {
        let secured = |name: &str| {
            let tls = format!("{{ca: ca.crt, server_name: {name}, cert: id.crt, key: id.key}}");
            config(&format!("  web: {{endpoints: [127.0.0.1:9001], tls: {tls}}}"), "      - to: web")
        };
        let lab = Lab::with(&secured("web.test"));
        let _backend =
            Backend::on(lab.at(9001), "web", Some(lab.write_certificates().mutual_acceptor("web.test")))
                .await;
        let _serve = lab.serve().await;
        let _envoy = lab.envoy(flags).await;
        assert_eq!(lab.get("/", &[]).await, "web");
        for (name, expected) in [("other.test", "503"), ("web.test", "web")] {
            lab.write(&secured(name));
            lab.settles_on("/", &[expected]).await;
        }
    }
}

const RAW: &str = r#"
services:
  web: {endpoints: [127.0.0.1:9001]}
proxies:
  edge:
    resources:
    - "@type": type.googleapis.com/envoy.config.listener.v3.Listener
      name: raw
      address: {socket_address: {address: 127.0.0.1, port_value: 8080}}
      filter_chains:
      - filters:
        - name: http
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
            stat_prefix: raw
            route_config:
              virtual_hosts: {name: all, domains: "*", routes: [{match: {prefix: /}, route: {cluster: web}}]}
            http_filters:
            - name: gate
              config_discovery:
                config_source: {ads: {}}
                type_urls: [type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault]
            - name: router
              typedConfig: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
resources:
- "@type": type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
  name: gate
  typed_config:
    "@type": type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
    abort: {http_status: 418, percentage: {numerator: 0}}
"#;

#[tokio::test]
async fn raw_resources_reach_services_and_other_types_are_served() {
    let (lab, _backends, _serve, envoy) = start(RAW).await;
    assert_eq!(lab.get("/", &[]).await, "a");
    lab.write(&RAW.replace("numerator: 0", "numerator: 100"));
    lab.settles_on("/", &["418"]).await;
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn envoy_applies_a_typed_struct_and_get_redacts_its_strings() {
    let (_, typed) = RAW.rsplit_once("typed_config:").unwrap();
    let wrapped = r#"
    "@type": type.googleapis.com/xds.type.v3.TypedStruct
    type_url: type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
    value: {abort: {http_status: 418, percentage: {numerator: 100}}, abort_percent_runtime: sesame}"#;
    let (lab, _backends, serve, _envoy) = start(&RAW.replace(typed, wrapped)).await;
    lab.settles_on("/", &["418"]).await;
    let kind = "envoy.config.core.v3.TypedExtensionConfig";
    let server = format!("--server={}", serve.xds);
    let shown = stdout(&run(&["get", kind, "gate", &server, "--proxy=edge"]).await);
    assert_has(&shown, &["HTTPFault", "abort_percent_runtime", "[redacted]"]);
    assert!(!shown.contains("sesame"));

    // The struct's maps are encoded in a fixed order, so that its version is the same after a reload and on each replica.
    let version = async |serve: &Serve| {
        let mut client = Client::ads(serve.xds, Script::new(Variant::Delta, "envoy", "edge")).await;
        let kind = &steerway_xds::internal::EXTENSION_CONFIG;
        client.fetch(kind, &["gate"]).await.resources[0].as_bytes().to_vec()
    };
    let first = version(&serve).await;
    drop(serve);
    for _ in 0..5 {
        assert_eq!(version(&lab.serve().await).await, first);
    }
}

#[tokio::test]
async fn a_resource_that_envoy_rejects_is_logged_and_blocks_no_other() {
    let (lab, _backends, serve, _envoy) = start(&config(ABC, "      - to: a")).await;
    // No rule of the API forbids this name; only Envoy knows that it has no such extension.
    let bad = "resources: [{'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster, name: bad, cluster_type: {name: nope}}]";
    lab.write(&format!("{}\n{bad}", config(ABC, "      - to: b")));
    lab.settles_on("/", &["b"]).await;
    serve.process.logs("a client rejected its configuration").await;
    assert_eq!(serve.metric("steerway_xds_warming_timeouts_total").await, 0);
}
