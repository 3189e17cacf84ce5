//! Ordinary requests through real Envoy, with default settings.

use testkit::faults::callers::{Grpc, upload};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::envoy_features::{ABC, config, start};
use super::*;

#[tokio::test]
async fn headers_with_underscores_arrive_unless_they_could_spoof_an_envoy_header() {
    let (lab, [a, ..], _serve, _envoy) = start(&config(ABC, "      - to: a")).await;
    let names = ["x_user", "x_forwarded_for", "x-envoy-is-timeout-retry"];
    assert_eq!(lab.get("/", &names.map(|name| (name, "true"))).await, "a");
    assert_eq!(names.map(|name| a.last_header(name).is_some()), [true, false, false]);
}

#[tokio::test]
async fn headers_with_underscores_arrive_unless_they_could_spoof_one_that_a_route_uses() {
    let routes = "
      - {match: {hosts: [shop.test], headers: {x-role: admin, x_user: root}}, respond: 403}
      - {match: {hosts: [shop.test]}, to: c, request_headers: {set: {x-user: nobody, x_tier: free}, remove: [x-debug-key]}}
      - to: c";
    let (lab, [.., c], _serve, _envoy) = start(&config(ABC, routes)).await;
    for (host, name, arrives) in [
        ("shop.test", "user_id", true),
        ("shop.test", "x_user", false),
        ("shop.test", "x.user", false),
        ("shop.test", "x-tier", false),
        ("shop.test", "x_role", false),
        ("shop.test", "x-debug_key", false),
        ("other.test", "x_user", true),
        ("other.test", "x_forwarded_for", false),
        ("other.test", "x-forwarded_proto", false),
        ("other.test", "x_envoy_external_address", false),
        ("other.test", "x_request_id", false),
        ("other.test", "transfer_encoding", false),
        ("other.test", "x-envoy-is-timeout-retry", false),
    ] {
        assert_eq!(lab.get("/", &[("host", host), (name, "true")]).await, "c", "{name}");
        assert_eq!(c.last_header(name).is_some(), arrives, "{name} for {host}");
    }
    assert!(Grpc::to(lab.at(8080)).await.call(&[("user_id", "7")]).await.unwrap());
    assert_eq!(c.last_header("user_id").unwrap(), "7");
}

#[tokio::test]
async fn escapes_pass_as_written_and_bypass_no_route() {
    let routes = r#"
      - {match: {path_below: /admin}, respond: 403}
      - {match: {path: /private/key/Path}, respond: 403}
      - {match: {path_below: /projects/team%2Fsecret}, respond: 403}
      - {match: {path_below: /projects/team%2Fmoved}, to: b}
      - {match: {path_prefix: /staff/}, to: b, request_headers: {remove: [x-role]}}
      - {match: {hosts: [regex.test], path_regex: '/users/[^/]+/secrets/Path'}, respond: 403}
      - {match: {hosts: [regex.test], path_regex: '/files/[^/]+'}, to: b}
      - {match: {hosts: [regex.test], path_prefix: /files/}, respond: 403}
      - {match: {hosts: [signs.test], path_below: /@me}, respond: 403}
      - {match: {hosts: [signs.test], path_below: /caf%c3%a9}, respond: 403}
      - {match: {hosts: [signs.test], path_below: /a%2Bb}, respond: 403}
      - {match: {hosts: [signs.test], path_regex: '/items/[^/]+:purge/.*'}, to: b, allow_ips: [192.0.2.1]}
      - {match: {hosts: [signs.test], path_below: /@open}, redirect: {scheme: https}}
      - {match: {hosts: [closed.test], path_prefix: /public/}, to: a}
      - {match: {hosts: [closed.test]}, respond: 404}
      - to: a"#;
    let (lab, _backends, _serve, _envoy) = start(&config(ABC, routes)).await;
    for path in [
        "/projects/team%2Fshop/Path",
        "/@scope%2fpackage/Path?next=%2F..%2Fadmin",
        "/api/queues/%2F/Path",
        "/domain%5Cuser%2F.profile/Path",
        "/staff/a%2Fb/Path",
        "/projects/team%2Fmoved/Path",
    ] {
        assert_eq!(lab.get(path, &[]).await, path);
    }
    for (host, path, status) in [
        ("any.test", "/admin%2FPath", "403"),
        ("any.test", "/%2fadmin/Path", "403"),
        ("any.test", "/admin%5cPath", "403"),
        ("any.test", "/%61dmin%2FPath", "403"),
        ("any.test", "/private%2F%2Fkey%5CPath", "403"),
        ("any.test", "/x/..%2Fadmin/Path", "400"),
        ("any.test", "/x%2F%2e%2E%5Cadmin/Path", "400"),
        ("any.test", "/x%2F..;%2Fadmin/Path", "400"),
        ("any.test", "/.%2Fadmin/Path", "400"),
        ("any.test", "/staff%2FPath", "400"),
        ("any.test", "/projects/team%2fsecret/Path", "403"),
        ("any.test", "/projects%2Fteam%5Csecret/Path", "403"),
        ("regex.test", "/users%2Fa/secrets/Path", "403"),
        ("regex.test", "/users/a%2Fb/secrets/Path", "403"),
        ("regex.test", "/users%2Fa%5Cb/secrets/Path", "400"),
        ("regex.test", "/files/a%2FPath", "403"),
        ("signs.test", "/%40me/Path", "403"),
        ("signs.test", "/caf%C3%a9/Path", "403"),
        ("signs.test", "/a+b/Path", "403"),
        ("signs.test", "/a%2bb/Path", "403"),
        ("signs.test", "/items/1%3apurge/Path", "400"),
        ("signs.test", "/items/1%3aread/Path", "/items/1%3aread/Path"),
        ("signs.test", "/%40open/Path", "/%40open/Path"),
        ("closed.test", "/public/..%2FPath", "400"),
        ("closed.test", "/public%2FPath", "404"),
    ] {
        assert_eq!(lab.get(path, &[("host", host)]).await, status, "{host}{path}");
    }
}

#[tokio::test]
async fn the_wait_for_response_headers_is_bounded_and_a_streaming_response_is_not() {
    let routes = "
      - {match: {path_prefix: /whole/}, to: a, timeout: 2s}
      - {match: {path_prefix: /codes/}, to: c, retry: {codes: [5xx]}}
      - {match: {path_prefix: /slow/}, to: a, timeout: 1m}
      - {match: {path: /Hang}, to: b}
      - to: a";
    let (lab, [_a, b, c], _serve, _envoy) = start(&config(ABC, routes)).await;
    let outcomes = tokio::join!(
        lab.get("/Drip", &[("x-seconds", "18")]),
        lab.get("/slow/", &[("x-delay-ms", "17000")]),
        lab.get("/Hang", &[]),
        lab.get("/codes/Hang", &[]),
        lab.get("/whole/Drip", &[("x-seconds", "18")]),
    );
    assert_eq!(<[String; 5]>::from(outcomes), [&".".repeat(18), "a", "504", "504", "0"]);
    assert_eq!((b.requests(), c.requests()), (1, 1));
}

#[tokio::test]
async fn a_per_try_timeout_is_retried_only_if_the_codes_say_so() {
    let routes = "
      - {match: {path_prefix: /again/}, to: a, retry: {timeout: 100ms, codes: [gateway_error]}}
      - {to: b, retry: {timeout: 100ms}}";
    let (lab, [a, b, _], _serve, envoy) = start(&config(ABC, routes)).await;
    assert_eq!([lab.get("/again/Hang", &[]).await, lab.get("/Hang", &[]).await], ["504"; 2]);
    assert_eq!(envoy.stat("upstream_rq_per_try_timeout").await, 4);
    assert!(a.requests() <= 3 && b.requests() <= 1);
}

/// This test reads the configuration. `cargo xtask bench faults` waits out the five-minute idle timeout.
#[tokio::test]
async fn a_long_timeout_is_not_cut_short_by_the_idle_timeout() {
    let routes = "
      - {match: {path: /a}, to: a, timeout: 10m}
      - {match: {path: /b}, to: a, timeout: 0s}
      - {match: {path: /c}, to: a, retry: {timeout: 4m}}
      - {to: a, timeout: 1m}";
    let (_lab, _backends, _serve, envoy) = start(&config(ABC, routes)).await;
    let (_, dump) = http::get(envoy.admin, "/config_dump?resource=dynamic_route_configs").await;
    let dump: serde_json::Value = dump.parse().unwrap();
    let routes = dump["configs"][0]["route_config"]["virtual_hosts"][0]["routes"].as_array().unwrap();
    let limits: Vec<_> = routes.iter().map(|route| route["route"]["idle_timeout"].as_str()).collect();
    assert_eq!(limits, [Some("600s"), Some("0s"), Some("720s"), None]);
}

#[tokio::test]
async fn a_trailing_dot_names_the_same_host() {
    let routes = "
      - {match: {hosts: [shop.test]}, to: a}
      - {match: {hosts: [dotted.test.]}, to: b}
      - to: c";
    let (lab, _backends, _serve, _envoy) = start(&config(ABC, routes)).await;
    for (host, expected) in
        [("shop.test.", "a"), ("shop.test.:8080", "a"), ("dotted.test", "b"), ("dotted.test.", "b")]
    {
        assert_eq!(lab.get("/", &[("host", host)]).await, expected, "{host}");
    }
}

#[tokio::test]
async fn a_redirect_names_no_port_that_is_the_default_or_belongs_to_the_old_scheme() {
    let routes = "
      - {match: {path: /https}, redirect: {scheme: https}}
      - {match: {path: /443}, redirect: {scheme: https, port: 443}}
      - {match: {path: /8443}, redirect: {scheme: https, port: 8443}}
      - {match: {path: /same}, redirect: {scheme: http, path: /new}}";
    let (lab, _backends, _serve, _envoy) = start(&config(ABC, routes)).await;
    let mut connection = http::Connection::to(lab.at(8080)).await.unwrap();
    for (host, path, expected) in [
        ("a.test:443", "/https", "https://a.test/https"),
        ("a.test:8080", "/https", "https://a.test/https"),
        ("[::1]:8080", "/https", "https://[::1]/https"),
        ("[::1]", "/https", "https://[::1]/https"),
        ("a.test:8080", "/443", "https://a.test/443"),
        ("a.test:8080", "/8443", "https://a.test:8443/8443"),
        ("a.test:8080", "/same", "http://a.test:8080/new"),
    ] {
        let response = connection.exchange("GET", path, &[("host", host)], Vec::new()).await.unwrap();
        assert_eq!(response.headers()["location"], expected);
    }
}

#[tokio::test]
async fn http_1_0_is_served_with_or_without_a_host() {
    let (lab, _backends, _serve, _envoy) = start(&config(ABC, "      - to: a")).await;
    for request in ["GET / HTTP/1.0\r\n\r\n", "GET / HTTP/1.0\r\nhost: shop.test\r\n\r\n"] {
        let mut socket = TcpStream::connect(lab.at(8080)).await.unwrap();
        let mut response = String::new();
        socket.write_all(request.as_bytes()).await.unwrap();
        testkit::within("the response", socket.read_to_string(&mut response)).await.unwrap();
        assert!(response.starts_with("HTTP/1.0 200") && response.ends_with("\r\n\r\na"), "{response}");
    }
}

#[tokio::test]
async fn one_connection_carries_large_windows_many_streams_and_many_headers() {
    let service = "  api: {protocol: grpc, endpoints: [127.0.0.1:9001]}";
    let (lab, [a, ..], _serve, _envoy) = start(&config(service, "      - to: api")).await;
    let client = Grpc::to(lab.at(8080)).await;
    let mut stalled = Vec::new();
    let names: Vec<_> = (0..200).map(|number| format!("h{number}")).collect();
    assert!(client.clone().call(&names.iter().map(|name| (&**name, "v")).collect::<Vec<_>>()).await.unwrap());
    for _ in 0..300 {
        let (response, mut upload) = client.clone().open("/Hang", &[]).await.unwrap();
        upload.reserve_capacity(400_000);
        until("a large flow-control window", async || upload.capacity() == 400_000).await;
        stalled.push((response, upload));
    }
    until("all streams to arrive", async || a.requests() == 301).await;
    assert!(client.call(&[]).await.unwrap());
}

#[tokio::test]
async fn downstream_connections_have_tcp_keepalive() {
    let (lab, _backends, _serve, _envoy) = start(&config(ABC, "      - to: a")).await;
    let mut connection = http::Connection::to(lab.at(8080)).await.unwrap();
    connection.get("/", &[]).await.unwrap();
    let local = format!("{:08X}:1F90", u32::from_ne_bytes(lab.ip.octets()));
    // The columns are the local address, the state, and the timer that runs: 2 is keepalive.
    until("the keepalive timer", async || {
        let sockets = fs::read_to_string("/proc/net/tcp").unwrap();
        let mut rows = sockets.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        rows.any(|row| row[1] == local && row[3] == "01" && row[5].starts_with("02:"))
    })
    .await;
}

#[tokio::test]
async fn metrics_have_their_standard_names_whatever_dots_the_resources_have() {
    let lab = Lab::with(
        "services:
  web.shop.svc.cluster.local:80: {endpoints: [127.0.0.1:9001]}
  api.shop: {endpoints: [127.0.0.1:9002], tls: {ca: ca.crt, server_name: shop.test}}
proxies: {edge: {listeners: [
  {address: 127.0.0.1:8080, routes: [{to: web.shop.svc.cluster.local:80, mirror: api.shop}]},
  {address: 127.0.0.1:8443, protocol: tls, tls: {cert: id.crt, key: id.key}, routes: [{match: {hosts: [shop.test]}, to: api.shop}]}]}}",
    );
    lab.write_certificates();
    let _backend = lab.backend(9001, "web").await;
    let _serve = lab.serve().await;
    let envoy = lab.envoy(DELTA).await;
    assert_eq!(lab.get("/", &[]).await, "web");
    let (_, metrics) = http::get(envoy.admin, "/stats/prometheus").await;
    assert_has(
        &metrics,
        &["envoy_cluster_upstream_rq_total{envoy_cluster_name=\"web_shop_svc_cluster_local_80\"} 1"],
    );
    let names: BTreeSet<_> = metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")).collect();
    // Envoy names this one gauge after a secret.
    let names = names.into_iter().filter(|name| !name.starts_with("envoy_cluster_ssl_certificate_"));
    let garbled: Vec<_> =
        names.filter(|name| ["shop", "_8080", "_8443"].iter().any(|part| name.contains(part))).collect();
    assert_eq!(garbled, [] as [&str; 0]);
}

/// Checks the defaults for any source. The listener's service needs a working backend and one that refuses connections.
pub(crate) async fn assert_default_behaviour(listener: SocketAddr, envoy: &Envoy, label: &str) {
    let path = "/team%2Fshop/Path";
    until("the route", async || {
        http::get_with(listener, path, &[("user_id", "7")]).await == (200, path.into())
    })
    .await;
    until("the other backend to be tried", async || {
        assert!(upload(listener, 100_000).await.unwrap());
        envoy.stat("upstream_cx_connect_fail").await >= 6
    })
    .await;
    let metric = format!("envoy_cluster_upstream_rq_total{{envoy_cluster_name=\"{label}\"}}");
    assert_has(&http::get(envoy.admin, "/stats/prometheus").await.1, &[&metric]);
}
