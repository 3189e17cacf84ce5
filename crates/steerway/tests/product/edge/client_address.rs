//! The client's address behind a load balancer, and the rules that read it.

use super::*;

const ROUTES: &str = "
      - {match: {path: /office}, allow_ips: [192.0.2.0/24, '2001:db8::/32'], deny_ips: ['::ffff:192.0.2.12/127'], to: a}
      - {match: {path: /limited}, rate_limit: {requests: 1, per: 1h, by: client_ip}, to: a}
      - {match: {path: /open}, to: a}
      - redirect: {scheme: https}
      - to: b";

fn proxy_v2(client: [u8; 4]) -> Vec<u8> {
    [b"\r\n\r\n\0\r\nQUIT\n\x21\x11\x00\x0c", &client[..], &[10, 0, 0, 1, 4, 0, 0, 80]].concat()
}

#[tokio::test]
async fn only_a_trusted_proxy_is_believed_by_address_rules_limits_logs_and_redirects() {
    let config = with_routes(&format!("{ROUTES}\n      trusted_proxies: [127.0.0.2, 10.0.0.0/8]"));
    let Edge { lab, a, b: _b, serve: _serve, envoy } = Edge::start(&config, &[]).await;
    let (trusted, stranger) = (2, 3);
    for (peer, forwarded_for, expected) in [
        (trusted, "192.0.2.7", "a"),
        (trusted, "2001:db8::1", "a"),
        (trusted, "198.51.100.1, 192.0.2.7, 10.1.1.1", "a"),
        (trusted, "192.0.2.7, 198.51.100.1", "403"),
        (trusted, "192.0.2.13", "403"),
        (trusted, "::ffff:192.0.2.13", "403"),
        (trusted, "nonsense", "400"),
        (trusted, "192.0.2.7:1234", "400"),
        (trusted, "nonsense, 192.0.2.7", "a"),
        (stranger, "192.0.2.7", "403"),
        (stranger, "192.0.2.7, 127.0.0.2", "403"),
    ] {
        assert_eq!(
            lab.get_from(peer, "/office", &[("x-forwarded-for", forwarded_for)]).await,
            expected,
            "{forwarded_for}"
        );
    }
    for (peer, forwarded_for, expected) in [
        (trusted, "192.0.2.1", "a"),
        (trusted, "192.0.2.2", "a"),
        (trusted, "192.0.2.9, 192.0.2.1", "429"),
        (stranger, "192.0.2.3", "a"),
        (stranger, "192.0.2.4", "429"),
    ] {
        assert_eq!(
            lab.get_from(peer, "/limited", &[("x-forwarded-for", forwarded_for)]).await,
            expected,
            "{forwarded_for}"
        );
    }
    for (peer, scheme, expected) in
        [(trusted, "https", "b"), (trusted, "http", "302"), (trusted, "", "302"), (stranger, "https", "302")]
    {
        assert_eq!(
            lab.get_from(peer, "/", &[("x-forwarded-proto", scheme)][..usize::from(!scheme.is_empty())])
                .await,
            expected,
            "{peer} {scheme}"
        );
    }
    for (peer, client, list) in
        [(trusted, "192.0.2.7", "192.0.2.7,127.0.0.2"), (stranger, "127.0.0.3", "127.0.0.3")]
    {
        let forged = [
            ("x-forwarded-for", "192.0.2.7"),
            ("x-envoy-external-address", "10.9.9.9"),
            ("x-envoy-original-path", "/x"),
            ("user-agent", client),
        ];
        assert_eq!(lab.get_from(peer, "/open", &forged).await, "a");
        assert_eq!(
            ["x-envoy-external-address", "x-forwarded-for"].map(|name| a.last_header(name).unwrap()),
            [client, list]
        );
        let line = envoy.process.logged("user_agent", client).await;
        assert_eq!([&line["client"], &line["path"]], [client, "/open"]);
    }
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn a_proxy_header_of_either_version_names_the_client_for_http_and_tcp() {
    let tcp = "
      proxy_protocol: true
    - {address: 127.0.0.1:8081, protocol: tcp, proxy_protocol: true, defaults: {allow_ips: [192.0.2.0/24]}, to: b}";
    let Edge { lab, a, b: _b, serve: _serve, envoy } =
        Edge::start(&with_routes(&format!("{ROUTES}{tcp}")), &[]).await;
    let v1 = |client: &str| format!("PROXY TCP4 {client} 10.0.0.1 1024 80\r\n").into_bytes();
    for (preamble, over_http, over_tcp) in [
        (v1("192.0.2.7"), "a", "b"),
        (proxy_v2([192, 0, 2, 8]), "a", "b"),
        (v1("198.51.100.1"), "403", "closed"),
        (proxy_v2([198, 51, 100, 1]), "403", "closed"),
        (Vec::new(), "closed", "closed"),
    ] {
        for (port, expected) in [(8080, over_http), (8081, over_tcp)] {
            let mut stream = lab.connect_from(2, port).await;
            stream.write_all(&preamble).await.unwrap();
            assert_eq!(outcome(stream, "/office", &[("x-forwarded-for", "192.0.2.99")]).await, expected);
        }
    }
    assert_eq!(a.last_header("x-envoy-external-address").unwrap(), "192.0.2.8");
    assert_eq!(envoy.process.logged("service", "b").await["client"], "192.0.2.7");
    envoy.assert_no_config_errors().await;
}

#[tokio::test]
async fn a_backend_gets_the_clients_address_in_a_proxy_header() {
    let services = "services: {one: {endpoints: [127.0.0.1:9003], proxy_protocol: v1}, two: {endpoints: [127.0.0.1:9003], proxy_protocol: v2}}";
    let listeners =
        "[{address: 127.0.0.1:8080, routes: [{to: one}]}, {address: 127.0.0.1:8081, protocol: tcp, to: two}]";
    let edge = Edge::start(&format!("{services}\nproxies: {{edge: {{listeners: {listeners}}}}}"), &[]).await;
    let backend = tokio::net::TcpListener::bind(edge.lab.at(9003)).await.unwrap();
    for (port, start) in [(8080, &b"PROXY TCP4 127.0.0.5 "[..]), (8081, &proxy_v2([127, 0, 0, 5])[..20])] {
        let mut client = edge.lab.connect_from(5, port).await;
        client.write_all(b"POST / HTTP/1.1\r\nhost: a\r\ncontent-length: 0\r\n\r\n").await.unwrap();
        let mut received = vec![0; start.len()];
        within("a PROXY header", async { backend.accept().await?.0.read_exact(&mut received).await })
            .await
            .unwrap();
        assert_eq!(received, start);
    }
}
