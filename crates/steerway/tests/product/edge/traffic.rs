//! Compression, gRPC-Web, affinity, bodies of Envoy's own, rewrites, slow start and raw configuration.

use std::collections::BTreeMap;

use super::*;

#[tokio::test]
async fn text_is_compressed_in_an_encoding_that_the_route_and_the_client_allow() {
    let body = format!("respond: {{status: 200, body: {}}}", "text".repeat(500));
    let routes = format!(
        "
      - {{match: {{path: /off}}, compression: false, {body}}}
      - {{match: {{path: /gzip}}, compression: {{encodings: [gzip]}}, {body}}}
      - {{{body}}}
      defaults: {{compression: true}}"
    );
    let edge = Edge::start(&with_routes(&routes), &[]).await;
    for (path, accepted, expected) in [
        ("/", "gzip", "gzip"),
        ("/", "br", "br"),
        ("/", "identity", ""),
        ("/gzip", "br, gzip", "gzip"),
        ("/off", "gzip", ""),
    ] {
        let request = format!(
            "GET {path} HTTP/1.1\r\nhost: a\r\nconnection: close\r\naccept-encoding: {accepted}\r\n\r\n"
        );
        let response = exchange(&mut edge.lab.connect_from(2, 8080).await, request.as_bytes(), "never").await;
        let encoding = response.lines().find_map(|line| line.strip_prefix("content-encoding: "));
        assert_eq!(
            (encoding.unwrap_or_default(), response.len() > 2000),
            (expected, expected.is_empty()),
            "{path} {accepted}"
        );
    }
}

#[tokio::test]
async fn a_grpc_web_call_reaches_a_grpc_backend_and_gets_its_status_in_the_body() {
    let edge = Edge::start(&with_routes("\n      - {grpc_web: true, to: grpc}"), &[]).await;
    let request = b"POST /shop.Cart/Echo HTTP/1.1\r\nhost: a\r\ncontent-type: application/grpc-web+proto\r\ncontent-length: 9\r\n\r\n\0\0\0\0\x04ping";
    let response = exchange(&mut edge.lab.connect_from(2, 8080).await, request, "grpc-status:0").await;
    assert_has(&response, &["application/grpc-web+proto", "ping", "grpc-status:0"]);
    assert_eq!(edge.a.last_header("content-type").unwrap(), "application/grpc");
}

#[tokio::test]
async fn a_sticky_cookie_keeps_its_backend_also_across_a_split_and_reveals_no_address() {
    let routes = "
      - {match: {path: /split}, sticky: {cookie: seat, max_age: 1h}, to: {a: 1, b: 1}}
      - {match: {path: /plain}, to: both}
      - {sticky: {cookie: seat}, to: both}";
    let Edge { lab, a, b: _b, serve: _serve, envoy } = Edge::start(&with_routes(routes), &[]).await;
    let mut on_a = BTreeMap::new();
    for path in ["/split", "/"] {
        let mut backends = BTreeSet::new();
        for _ in 0..30 {
            let first = lab.request(path, &[]).await;
            let mut cookies = Vec::new();
            for set_cookie in
                first.headers().get_all("set-cookie").iter().map(|value| value.to_str().unwrap())
            {
                assert_has(set_cookie, &["HttpOnly", "Path=/", "SameSite=Lax"]);
                assert_eq!(set_cookie.contains("Max-Age=3600"), path == "/split");
                let (name, value) = set_cookie.split(';').next().unwrap().split_once('=').unwrap();
                assert!(value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'"'), "{value}");
                cookies.push(format!("{name}={value}"));
            }
            let cookie = &*cookies.join("; ");
            for _ in 0..3 {
                let again = lab.request(path, &[("cookie", cookie)]).await;
                assert_eq!((again.body(), header(&again, "set-cookie")), (first.body(), ""), "{path}");
            }
            if first.body() == "a" {
                on_a.insert(path, cookie.to_owned());
            }
            backends.insert(first.into_body());
        }
        assert_eq!(backends.len(), 2);
    }
    assert_eq!(BTreeSet::from_iter(lab.outcomes("/plain", &[("cookie", &on_a["/"])]).await).len(), 2);
    lab.write(&with_routes(&routes.replace("b: 1}", "b: 1000}")));
    until("new clients to go to b", async || {
        lab.outcomes("/split", &[]).await.iter().all(|name| name == "b")
    })
    .await;
    assert_eq!(lab.get("/split", &[("cookie", &on_a["/split"])]).await, "a");
    a.stop().await;
    assert_eq!(lab.get("/", &[("cookie", &on_a["/"])]).await, "b");
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn ring_hash_keeps_a_cookie_or_an_address_on_one_backend() {
    let service =
        |key| format!("{{endpoints: [127.0.0.1:9001, 127.0.0.1:9002], balancer: ring_hash, {key}}}");
    let services = format!(
        "\n  cookie: {}\n  address: {}",
        service("hash_cookie: session"),
        service("hash_client_ip: true")
    );
    let routes = "\n      - {match: {path: /cookie}, to: cookie}\n      - to: address";
    let edge =
        Edge::start(&with_routes(routes).replace("\nproxies:", &format!("{services}\nproxies:")), &[]).await;
    for path in ["/cookie", "/address"] {
        let mut backends = BTreeSet::new();
        for key in 2..32 {
            let mut seen = BTreeSet::new();
            for other in 2..6 {
                let (client, session) = if path == "/cookie" { (other, key) } else { (key, other) };
                seen.insert(
                    edge.lab.get_from(client, path, &[("cookie", &format!("session={session}"))]).await,
                );
            }
            assert_eq!(seen.len(), 1, "{path}");
            backends.append(&mut seen);
        }
        assert_eq!(backends.len(), 2, "{path}");
    }
}

#[tokio::test]
async fn a_new_backend_gets_a_small_share_during_its_slow_start() {
    let config = |endpoints| one_service("web", &format!("slow_start: 6s, endpoints: [{endpoints}]"));
    let edge = Edge::start(&config("127.0.0.1:9001"), &[]).await;
    let share_of_b =
        async || edge.lab.outcomes("/", &[]).await.iter().filter(|backend| *backend == "b").count();
    // Each backend that is added starts slowly, so the first must be through its own start.
    until("the first backend to have been there for the whole window", async || {
        edge.envoy.stat("server.uptime").await >= 5
    })
    .await;
    edge.lab.write(&config("127.0.0.1:9001, 127.0.0.1:9002"));
    let first = testkit::eventually("the new backend to be used", async || {
        Some(share_of_b().await).filter(|share| *share > 0)
    })
    .await;
    assert!(first < 15, "{first} of 40");
    until("its share to rise", async || share_of_b().await >= 15).await;
}

#[tokio::test]
async fn bodies_and_error_pages_are_sent_as_they_are_written() {
    let routes = r#"
      - {match: {path: /note}, respond: {status: 200, body: '<b>100%</b> %START_TIME% "é"'}, response_headers: {set: {content-type: text/html}}}
      - {match: {path: /office}, allow_ips: [192.0.2.1], to: a}
      - {match: {path: /down}, to: http-auth}
      - {match: {path: /api}, error_pages: false, to: a}
      - {match: {path: /web}, to: a}
      defaults: {error_pages: {404: missing.html, 403: denied.txt, 5xx: sorry.html}}"#;
    let sorry = "%RESPONSE_CODE% \"]]\\1\0é\r\n".repeat(5000);
    let edge = Edge::start(
        &with_routes(routes),
        &[("missing.html", "missing"), ("denied.txt", "denied"), ("sorry.html", &sorry)],
    )
    .await;
    edge.a.fail_next(2);
    for (path, status, body, content_type) in [
        ("/note", 200, r#"<b>100%</b> %START_TIME% "é""#, "text/html"),
        ("/nowhere", 404, "missing", "text/html; charset=utf-8"),
        ("/office", 403, "denied", "text/plain; charset=utf-8"),
        ("/down", 503, &sorry, "text/html; charset=utf-8"),
        ("/web", 503, &sorry, "text/html; charset=utf-8"),
        ("/api", 503, "a", ""),
        ("/web", 200, "a", ""),
    ] {
        let response = edge.lab.request(path, &[]).await;
        assert_eq!(
            (response.status().as_u16(), header(&response, "content-type")),
            (status, content_type),
            "{path}"
        );
        assert!(response.body() == body, "{path}: {:.100}", response.body());
    }
}

#[tokio::test]
async fn an_error_page_replaces_a_body_of_any_size_and_keeps_the_headers() {
    let routes = "
      - {match: {path: /staff}, basic_auth: {users: users}, cors: {origins: ['https://shop.test']}, to: a}
      - {match: {path: /large}, to: http-auth}
      defaults: {error_pages: {4xx: page.txt}, compression: true}";
    let edge = Edge::start(&with_routes(routes), &[("page.txt", "page"), ("users", HTPASSWD_SHA)]).await;
    let _large = AuthServer::serving_status(edge.lab.at(4180), 404, "old ".repeat(1 << 20)).await;
    let mut connection = http::Connection::to(edge.lab.at(8080)).await.unwrap();
    let headers = [("origin", "https://shop.test"), ("accept-encoding", "gzip")];
    for (method, body) in [("HEAD", ""), ("GET", "page"), ("HEAD", "")] {
        for (path, status) in [("/large", 404), ("/staff", 401), ("/nowhere", 404)] {
            let response = connection.exchange(method, path, &headers, Vec::new()).await.unwrap();
            assert_eq!((response.status().as_u16(), &**response.body()), (status, body), "{method} {path}");
            assert_eq!(["content-length", "content-encoding"].map(|name| header(&response, name)), ["4", ""]);
            if path == "/staff" {
                assert_has(header(&response, "www-authenticate"), &["Basic"]);
                assert_eq!(header(&response, "access-control-allow-origin"), "https://shop.test");
            }
        }
    }
}

#[tokio::test]
async fn a_regex_rewrites_the_path_with_its_groups() {
    let routes = r"
      - {rewrite: {regex: {pattern: '^/users/(\d+)/(\w+)$', substitution: '/$2/\1/Path'}}, to: a}";
    let edge = Edge::start(&with_routes(routes), &[]).await;
    assert_eq!(edge.lab.get("/users/7/orders?page=2", &[]).await, "/orders/7/Path?page=2");
    assert_eq!(edge.lab.get("/other/Path", &[]).await, "/other/Path");
}

#[tokio::test]
async fn raw_fields_are_merged_into_a_listener_a_route_and_a_cluster() {
    let config = "
services:
  web: {endpoints: [127.0.0.1:9001], envoy: {alt_stat_name: renamed, connect_timeout: 3s}}
proxies:
  edge:
    listeners:
      - address: 127.0.0.1:8080
        envoy: {stat_prefix: front, http_connection_manager: {server_name: shop, merge_slashes: false}}
        routes:
          - to: web
            request_headers: {set: {x-env: prod}}
            envoy:
              route: {host_rewrite_literal: inner.test}
              request_headers_to_add: [{header: {key: x-scheme, value: '%REQ(x-forwarded-proto)%'}}]";
    let Edge { lab, a, b: _b, serve: _serve, envoy } = Edge::start(config, &[]).await;
    let response = lab.request("/a//Path", &[]).await;
    assert_eq!((&**response.body(), header(&response, "server")), ("/a//Path", "shop"));
    assert_eq!(
        ["host", "x-env", "x-scheme"].map(|name| a.last_header(name).unwrap()),
        ["inner.test", "prod", "http"]
    );
    assert_eq!(
        [
            envoy.stat("cluster.renamed.upstream_rq_total").await,
            envoy.stat("listener.front.downstream_cx_total").await
        ],
        [1, 1]
    );
    assert_has(&http::get(envoy.admin, "/config_dump").await.1, &[r#""connect_timeout": "3s""#]);
    envoy.assert_no_config_errors().await;
}
