//! What the file format's filters, redirects and TLS listeners do in real Envoy.

use serde_json::json;
use testkit::certs::Identity;

use super::envoy_features::{ABC, config, start};
use super::*;

async fn request(lab: &Lab, method: &str, path: &str, headers: &[(&str, &str)]) -> ::http::Response<String> {
    let mut connection = http::Connection::to(lab.at(8080)).await.unwrap();
    connection.exchange(method, path, headers, Vec::new()).await.unwrap()
}

fn values<'a>(response: &'a ::http::Response<String>, name: &str) -> Vec<&'a str> {
    response.headers().get_all(name).iter().map(|value| value.to_str().unwrap()).collect()
}

#[tokio::test]
async fn the_fixture_is_valid_and_envoy_accepts_it_over_delta_ads_and_per_type_sotw() {
    for flags in [DELTA, &["--no-ads", "--sotw"]] {
        let lab = Lab::with(include_str!("../fixtures/format-1-filters.yaml"));
        lab.write_certificates();
        check::assert_says(&lab, 0, &["valid: 3 services, 1 proxy\n"]);
        let _serve = lab.serve().await;
        let envoy = lab.envoy(flags).await;
        envoy.assert_no_config_errors().await;
        assert_eq!(envoy.stat("listener_manager.total_listeners_active").await, 3);
    }
}

#[tokio::test]
async fn methods_queries_segments_and_regexes_are_matched() {
    let routes = r"
      - {match: {method: post}, to: a}
      - {match: {query: {v: 2, page: {regex: '\d+'}}}, to: b}
      - {match: {headers: {x-version: {regex: 'v[12]'}}}, to: c}
      - {match: {path_below: /api/}, to: a}
      - {respond: 410}";
    let (lab, _backends, _serve, _envoy) = start(&config(ABC, routes)).await;
    assert_eq!(request(&lab, "POST", "/", &[]).await.body(), "a");
    for (path, version, expected) in [
        ("/?page=7&v=2", "", "b"),
        ("/?page=7x&v=2", "", "410"),
        ("/?page=7", "", "410"),
        ("/", "v2", "c"),
        ("/", "v22", "410"),
        ("/api", "", "a"),
        ("/api/users", "", "a"),
        ("/apis", "", "410"),
    ] {
        assert_eq!(lab.get(path, &[("x-version", version)]).await, expected, "{path} {version}");
    }
}

#[tokio::test]
async fn headers_change_for_the_route_and_for_one_service() {
    let routes = "
      - to:
          a: 1
          b: {request_headers: {set: {x-canary: 1}}, response_headers: {add: {x-by: b}}}
        request_headers: {set: {X-Env: prod}, add: {x-text: '%REQ(host)%'}, remove: [x-debug]}
        response_headers: {add: {x-by: edge}, remove: [x-envoy-upstream-service-time]}";
    let (lab, [a, b, _], _serve, _envoy) = start(&config(ABC, routes)).await;
    for (backend, name, canary, by) in [(a, "a", None, &["edge"][..]), (b, "b", Some("1"), &["b", "edge"])] {
        let response = testkit::eventually(name, async || {
            Some(request(&lab, "GET", "/", &[("x-env", "mine"), ("x-debug", "1")]).await)
                .filter(|r| r.body() == name)
        })
        .await;
        assert_eq!(backend.last_header("x-env").unwrap(), "prod");
        assert_eq!(backend.last_header("x-canary").as_deref(), canary);
        assert_eq!(backend.last_header("x-text").unwrap(), "%REQ(host)%");
        assert_eq!(backend.last_header("x-debug"), None);
        assert_eq!(values(&response, "x-by"), by);
        assert!(values(&response, "x-envoy-upstream-service-time").is_empty());
    }
}

#[tokio::test]
async fn rewrites_and_redirects_change_only_what_they_name() {
    let routes = "
      - {match: {path_below: /api}, rewrite: {path_prefix: /v2, host: inner.test}, to: a}
      - {match: {path_below: /bare}, rewrite: {path_prefix: /}, to: b}
      - {match: {path_regex: '/old/.*'}, rewrite: {path: /newPath}, to: b}
      - {match: {path_below: /docs}, redirect: {path_prefix: /manual}}
      - {match: {path: /login}, redirect: {host: '::1', port: 444, path: /in, status: 303}}
      - {match: {path: /away}, redirect: {host: other.test}}
      - {redirect: {scheme: https, status: 308}, response_headers: {set: {x-why: tls}}}";
    let (lab, [a, _b, _], _serve, _envoy) = start(&config(ABC, routes)).await;
    for (path, seen) in
        [("/api/Path?q=1", "/v2/Path?q=1"), ("/bare/Path", "/Path"), ("/old/x?q=1", "/newPath?q=1")]
    {
        assert_eq!(lab.get(path, &[]).await, seen);
    }
    assert_eq!(a.last_header("host").unwrap(), "inner.test");
    for (host, path, status, location) in [
        ("shop.test:8080", "/docs/a?q=1", 302, "http://shop.test:8080/manual/a?q=1"),
        ("shop.test:8080", "/login?q=1", 303, "http://[::1]:444/in?q=1"),
        ("shop.test:8080", "/away", 302, "http://other.test/away"),
        ("shop.test:80", "/a?q=1", 308, "https://shop.test/a?q=1"),
    ] {
        let response = request(&lab, "GET", path, &[("host", host)]).await;
        assert_eq!((response.status().as_u16(), values(&response, "location")), (status, vec![location]));
        assert_eq!(values(&response, "x-why").len(), usize::from(status == 308));
    }
}

#[tokio::test]
async fn mirrors_get_their_share_and_a_per_try_timeout_is_retried() {
    let routes = "
      - {match: {path: /Hang}, to: a, retry: {attempts: 2, codes: [reset], timeout: 300ms, backoff: 1ms}}
      - {to: a, mirror: {b: 100, c: 0}}";
    let (lab, [a, b, c], _serve, envoy) = start(&config(ABC, routes)).await;
    b.fail_next(usize::MAX);
    assert_eq!(lab.outcomes("/", &[]).await, ["a"; 40]);
    until("the copies", async || b.requests() == 40).await;
    assert_eq!((a.requests(), c.requests()), (40, 0));
    assert_eq!(lab.get("/Hang", &[]).await, "504");
    assert_eq!(envoy.stat("cluster.a.upstream_rq_per_try_timeout").await, 2);
}

#[tokio::test]
async fn cors_answers_preflights_and_only_for_its_origins() {
    let routes = "
      - to: a
        cors:
          origins: ['https://*.Shop.test:443']
          methods: [put]
          headers: [x-token]
          expose_headers: [etag]
          credentials: true
          max_age: 10m";
    let (lab, [a, ..], _serve, _envoy) = start(&config(ABC, routes)).await;
    let origin = "https://www.shop.test";
    let put = ("access-control-request-method", "PUT");
    let preflight = request(&lab, "OPTIONS", "/", &[("origin", origin), put]).await;
    for (name, value) in [
        ("allow-origin", origin),
        ("allow-methods", "PUT"),
        ("allow-headers", "x-token"),
        ("allow-credentials", "true"),
        ("max-age", "600"),
    ] {
        assert_eq!(values(&preflight, &format!("access-control-{name}")), [value]);
    }
    for stranger in ["https://shop.test.evil.test", "http://www.shop.test", "https://wwwshop.test"] {
        let preflight = request(&lab, "OPTIONS", "/", &[("origin", stranger), put]).await;
        assert!(values(&preflight, "access-control-allow-origin").is_empty(), "{stranger}");
    }
    assert_eq!(a.requests(), 0);
    let response = request(&lab, "PUT", "/", &[("origin", origin)]).await;
    assert_eq!(values(&response, "access-control-expose-headers"), ["etag"]);
}

#[tokio::test]
async fn tls_is_routed_by_sni_and_client_ca_requires_a_client_certificate() {
    let lab = Lab::with(
        "
services:
  plain: {endpoints: [127.0.0.1:9001]}
  own: {endpoints: [127.0.0.1:9002], tls: {ca: ca.crt, server_name: a.own.test}}
  other: {endpoints: [127.0.0.1:9003], protocol: tcp}
proxies:
  edge:
    listeners:
    - address: 127.0.0.1:8443
      protocol: tls
      routes:
      - {match: {hosts: [b.own.test]}, to: other}
      - {match: {hosts: ['*.own.test']}, to: own}
      - {match: {hosts: [a.own.test]}, to: other}
    - address: 127.0.0.1:8444
      protocol: tls
      tls: {cert: id.crt, key: id.key}
      routes: [{match: {hosts: [shop.test]}, to: plain}]
    - {address: 127.0.0.1:8445, tls: {cert: id.crt, key: id.key, client_ca: ca.crt}, routes: [{to: plain}]}",
    );
    let authority = lab.write_certificates();
    let names = "a.own.test,b.own.test,unrouted.test";
    let _backends = [
        lab.backend(9001, "plain").await,
        Backend::on(lab.at(9002), "own", Some(authority.acceptor(names))).await,
        Backend::on(lab.at(9003), "other", Some(authority.acceptor(names))).await,
    ];
    let _serve = lab.serve().await;
    let _envoy = lab.envoy(DELTA).await;
    let get = async |port, name, identity: Option<&Identity>| {
        let (stream, _) = authority.connect_as(identity, lab.at(port), name).await.ok()?;
        Some(http::Connection::over(stream).await.ok()?.get("/", &[]).await.ok()?.1)
    };
    let known = authority.issue("client");
    let stranger = Authority::named("stranger").issue("client");
    for (port, name, identity, expected) in [
        (8443, "a.own.test", None, Some("own")),
        (8443, "b.own.test", None, Some("other")),
        (8443, "unrouted.test", None, None),
        (8444, "shop.test", None, Some("plain")),
        (8445, "shop.test", Some(&known), Some("plain")),
        (8445, "shop.test", Some(&stranger), None),
        (8445, "shop.test", None, None),
    ] {
        assert_eq!(get(port, name, identity).await.as_deref(), expected, "{port} {name}");
    }
}

#[tokio::test]
async fn grpc_clients_accept_the_keys_that_they_cannot_honour() {
    let lab = Lab::with(
        "
services:
  a: {protocol: grpc, endpoints: [127.0.0.1:9001]}
  b: {protocol: grpc, endpoints: [127.0.0.1:9002]}
  api:
    routes:
    - {match: {path: /shop.Checkout/Gone}, respond: 410}
    - {match: {query: {v: 1}}, to: b}
    - match: {path_below: /shop.Checkout}
      to: {a: {request_headers: {set: {x-a: 1}}}}
      rewrite: {path: /other}
      mirror: b
      retry: {codes: [unavailable], timeout: 1s, backoff: 10ms}",
    );
    let a = lab.backend(9001, "a").await;
    let b = lab.backend(9002, "b").await;
    let _serve = lab.serve().await;
    let mut client = lab.grpc(&[]);
    a.fail_next(1);
    let mut call = async |method| client.call_with("api", 1, json!({"method": method})).await;
    assert_eq!(Vec::from_iter(call("Who").await.keys()), ["a"]);
    assert_eq!((a.last_header("x-a"), b.requests()), (None, 0));
    assert_has(&format!("{:?}", call("Gone").await), &["UNAVAILABLE"]);
}
