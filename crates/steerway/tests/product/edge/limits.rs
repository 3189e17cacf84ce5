//! Rate limits, the size of a body, and the idle timeout.

use testkit::rate_limit::RateLimitService;

use super::*;

async fn outcomes(lab: &Lab, path: &str, headers: &[(&str, &str)], count: usize) -> String {
    let mut all = Vec::new();
    for _ in 0..count {
        all.push(lab.get(path, headers).await);
    }
    all.join(" ")
}

#[tokio::test]
async fn each_limit_has_one_count_whatever_host_or_header_a_client_chooses() {
    let routes = "
      - {match: {path: /one}, rate_limit: {requests: 2, per: 1h}, to: a}
      - {match: {path: /two}, rate_limit: {requests: 2, per: 1h}, respond: 204}
      - {match: {path: /key}, rate_limit: [{requests: 1, per: 1h, by: {header: x-key}}, {requests: 100, per: 1h}], to: a}
      - {match: {path: /login}, rate_limit: {requests: 2, per: 1h, by: client_ip}, basic_auth: {users: users}, to: a}
      - {match: {path: /paid}, rate_limit: {requests: 1, per: 1h}, basic_auth: {users: users}, to: a}
      - {match: {path: /quick}, rate_limit: {requests: 1, per: 1s}, to: a}
      - {match: {path: /free}, rate_limit: false, to: a}
      - {match: {hosts: [other.test]}, to: b}
      - to: a
      defaults: {rate_limit: {requests: 3, per: 1h}}";
    let Edge { lab, a: _a, b: _b, serve: _serve, envoy } =
        Edge::start(&with_routes(routes), &[("users", HTPASSWD_SHA)]).await;
    let other_host = [("host", "other.test")];
    assert_eq!(outcomes(&lab, "/one", &[], 3).await, "a a 429");
    assert_eq!(lab.get("/one", &other_host).await, "429");
    assert_eq!(outcomes(&lab, "/two", &[], 3).await, "204 204 429");
    for headers in [&[("x-key", "1")][..], &[("x-key", "2")], &[]] {
        assert_eq!(outcomes(&lab, "/key", headers, 2).await, "a 429", "{headers:?}");
    }
    assert_eq!(lab.get("/key", &[("x-key", "")]).await, "429");
    assert_eq!(outcomes(&lab, "/login", &[], 3).await, "401 401 429");
    assert_eq!(lab.get_from(2, "/login", &[]).await, "401");
    assert_eq!(outcomes(&lab, "/paid", &[], 2).await, "401 401");
    assert_eq!(outcomes(&lab, "/paid", &[("authorization", &basic("ada", "sesame"))], 2).await, "a 429");
    assert_eq!(outcomes(&lab, "/", &other_host, 2).await + &outcomes(&lab, "/", &[], 2).await, "b ba 429");
    assert_eq!(outcomes(&lab, "/free", &[], 4).await, "a a a a");
    for expected in ["429", "a"] {
        until("the limit to be reached, and to recover", async || lab.get("/quick", &[]).await == expected)
            .await;
    }
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn a_rate_limit_service_counts_across_envoys_and_nothing_passes_while_it_is_down() {
    let listener = |port| {
        format!(
            "\n    - {{address: 127.0.0.1:{port}, routes: [{{match: {{path: /key}}, rate_limit: {{requests: 1, per: 1d, by: {{header: x-key}}, service: limits}}, to: b}}, {{to: a}}]}}"
        )
    };
    let proxy = format!(
        "\n    defaults: {{rate_limit: {{requests: 3, per: 1d, by: client_ip, service: limits}}}}\n    listeners:{}",
        listener(8080)
    );
    let Edge { lab, a, b: _b, serve, envoy } = Edge::start(&with_proxy(&proxy), &[]).await;
    let refused = lab.request("/", &[]).await;
    assert_eq!((refused.status().as_u16(), a.requests()), (503, 0));
    let _service = RateLimitService::start(lab.ip, "domain: steerway").await;
    if !envoy.is_at_least(40).await {
        return assert_has(refused.body(), &["needs Envoy 1.40"]);
    }
    until("the service to be reached", async || lab.get_from(9, "/", &[]).await == "a").await;
    // The service's day ends at midnight in UTC, so a round that spans it is made again by another client.
    let day = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86_400;
    let mut envoy = envoy;
    for client in 2.. {
        let (started, key) = (day(), client.to_string());
        let mut seen = vec![lab.get_from(client, "/", &[]).await, lab.get_from(client, "/", &[]).await];
        seen.push(outcomes(&lab, "/key", &[("x-key", &key)], 2).await);
        drop(envoy);
        envoy = lab.start_envoy(serve.xds, SOTW);
        envoy.ready().await;
        seen.extend([lab.get_from(client, "/", &[]).await, lab.get_from(client, "/", &[]).await]);
        if day() == started {
            return assert_eq!(seen, ["a", "a", "b 429", "a", "429"]);
        }
    }
}

#[tokio::test]
async fn a_body_over_the_limit_gets_413_whether_it_is_declared_or_chunked() {
    let routes = "
      - {match: {path_below: /uploads}, max_request_body: false, to: a}
      - to: a
      defaults: {max_request_body: 1KiB}";
    let Edge { lab, a, b: _b, serve: _serve, envoy } = Edge::start(&with_routes(routes), &[]).await;
    for (path, length, expected) in
        [("/Length", 1024, 200), ("/Length", 1025, 413), ("/uploads/Length", 100_000, 200)]
    {
        let mut connection = http::Connection::to(lab.at(8080)).await.unwrap();
        assert_eq!(
            connection.send("POST", path, &[], vec![0; length]).await.unwrap().0,
            expected,
            "{length}"
        );
    }
    let start = format!(
        "POST /Length HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\n400\r\n{}\r\n",
        "x".repeat(1024)
    );
    for (rest, expected) in [("0\r\n\r\n", "HTTP/1.1 200"), ("1\r\nx\r\n0\r\n\r\n", "HTTP/1.1 413")] {
        let before = a.requests();
        let mut stream = lab.connect_from(2, 8080).await;
        stream.write_all(start.as_bytes()).await.unwrap();
        if envoy.is_at_least(40).await {
            until("the upload to reach the backend before it ends", async || a.requests() > before).await;
        }
        assert_has(&exchange(&mut stream, rest.as_bytes(), "\r\n\r\n").await, &[expected]);
    }

    let mut socket = lab.connect_from(2, 8080).await;
    let upgrade = b"GET /Hold HTTP/1.1\r\nhost: a\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n";
    assert_has(&exchange(&mut socket, upgrade, "\r\n\r\na").await, &["HTTP/1.1 101"]);
    socket.write_all(&[0; 5000]).await.unwrap();
    socket.shutdown().await.unwrap();
    assert_eq!(envoy.process.logged("path", "/Hold").await["bytes_received"], 5000);
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn a_silent_request_or_connection_ends_at_the_idle_timeout() {
    let proxy = "
    defaults: {idle_timeout: 300ms}
    listeners:
    - {address: 127.0.0.1:8080, routes: [{timeout: 1h, to: a}]}
    - {address: 127.0.0.1:8081, protocol: tcp, to: a}";
    let edge = Edge::start(&with_proxy(proxy), &[]).await;
    assert_ne!(edge.lab.get("/Hang", &[]).await, "a");
    assert_eq!(edge.envoy.process.logged("path", "/Hang").await["flags"], "SI");
    assert_eq!(exchange(&mut edge.lab.connect_from(2, 8081).await, b"", "never").await, "");
}

#[tokio::test]
async fn no_limit_is_avoided_by_a_second_value_a_route_without_a_backend_or_a_slow_guard() {
    let routes = "
      - {match: {path: /key}, rate_limit: {requests: 1, per: 1h, by: {header: x-key}}, to: a}
      - {match: {path: /answered}, rate_limit: {requests: 1, per: 1d, service: limits}, respond: 204}
      - {max_request_body: 1KiB, external_auth: {to: http-auth}, to: a}";
    let Edge { lab, a, b: _b, serve: _serve, envoy } = Edge::start(&with_routes(routes), &[]).await;
    let request = b"GET /key HTTP/1.1\r\nhost: a\r\nx-key: counted\r\nx-key: other\r\n\r\n";
    assert_has(&exchange(&mut lab.connect_from(2, 8080).await, request, "\r\n\r\n").await, &["HTTP/1.1 200"]);
    assert_eq!(a.last_header("x-key").unwrap(), "counted");
    assert_eq!(lab.get("/key", &[("x-key", "counted")]).await, "429");
    assert_eq!(outcomes(&lab, "/answered", &[], 2).await, "204 429");

    let _auth = AuthServer::http(lab.at(4180)).await;
    for (bytes, expected) in [(1000, "HTTP/1.1 200"), (60_000, "HTTP/1.1 413")] {
        let head = "POST /Length HTTP/1.1\r\nhost: a\r\nx-key: open\r\ntransfer-encoding: chunked";
        let request = format!("{head}\r\n\r\n{bytes:x}\r\n{}\r\n0\r\n\r\n", "x".repeat(bytes));
        let mut stream = lab.connect_from(2, 8080).await;
        assert_has(&exchange(&mut stream, request.as_bytes(), "\r\n\r\n").await, &[expected]);
    }
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn a_grpc_stream_with_a_limit_on_its_body_is_never_left_waiting() {
    let edge = Edge::start(&with_routes(" [{max_request_body: 1MiB, to: grpc}]"), &[]).await;
    let client = testkit::faults::callers::Grpc::to(edge.lab.at(8080)).await;
    let (response, _upload) = client.open("/a.B/Echo", &[]).await.unwrap();
    let response = within("an answer before the request ends", response).await.unwrap();
    let refusal = response.headers().get("grpc-message").map(|message| message.to_str().unwrap());
    match edge.envoy.is_at_least(40).await {
        true => assert_eq!(refusal, None),
        false => assert_has(refusal.unwrap(), &["1.40"]),
    }
}
