//! What failing backends and floods cost behind real Envoy, with nothing set but `endpoints` and `protocol`.

use std::time::Duration;

use testkit::faults::callers::{Grpc, upload};
use testkit::faults::peers::ClosesWhenReused;
use testkit::faults::{BackendFault, Defaults, flood};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::envoy_features::{ABC, config, start};
use super::*;

macro_rules! within_target {
    ($($name:ident: $fault:ident,)*) => {$(
        #[tokio::test]
        async fn $name() {
            let tally = BackendFault::$fault.run(STEERWAY.as_ref(), Defaults::Steerway).await;
            println!("{tally:?}");
            assert!(tally.sent > 0 && tally.lost <= BackendFault::$fault.target(), "{tally:?}");
        }
    )*};
}

within_target! {
    a_black_hole_costs_few_calls: BlackHole,
    calls_without_a_deadline_do_not_pile_up_on_a_black_hole: BlackHoleWithoutDeadlines,
    a_frozen_backend_costs_few_requests: Freeze,
    a_rolling_restart_loses_nothing: RollingRestart,
    a_rolling_restart_of_two_loses_nothing: RollingRestartOfTwo,
    a_rolling_restart_loses_no_connection: RollingRestartBehindTcp,
    a_retry_avoids_the_dead_backend_although_it_is_the_least_busy: RefusalAmongBusyBackends,
    a_backend_that_fails_fast_does_not_attract_the_requests: ErrorsAmongBusyBackends,
    requests_fail_over_when_all_primaries_refuse: PrimariesRefuse,
    connections_fail_over_when_all_primaries_refuse: PrimariesRefuseBehindTcp,
    stalled_streams_hold_up_no_other_call: StalledStreams,
    a_surge_is_served_and_a_new_endpoint_is_used_afterwards: Surge,
    websockets_hold_up_no_request: WebSockets,
    a_get_that_races_with_an_idle_close_is_retried: IdleClose,
    a_frozen_mirror_holds_up_no_upload: FrozenMirror,
    a_frozen_http2_mirror_holds_up_no_upload: FrozenHttp2Mirror,
}

#[tokio::test]
async fn a_flood_is_shed_and_envoy_serves_again() {
    let outcome = flood::run(STEERWAY.as_ref(), Defaults::Steerway).await;
    println!("{} MiB", outcome.peak_mib);
    assert!(outcome.shed > 0);
}

#[tokio::test]
async fn a_request_that_reached_a_backend_is_retried_only_if_its_method_is_safe_and_retries_are_on() {
    let routes = "
      - {match: {path: /once}, to: web, retry: {attempts: 1}}
      - to: web";
    let (lab, _backends, _serve, _envoy) =
        start(&config("  web: {endpoints: [127.0.0.1:9004]}", routes)).await;
    let backend = ClosesWhenReused::on(lab.at(9004)).await;
    let mut connection = http::Connection::to(lab.at(8080)).await.unwrap();
    let forged = [("x-envoy-retry-on", "reset")];
    for (method, path, status, reads) in
        [("POST", "/", 503, 1), ("PATCH", "/", 503, 1), ("GET", "/once", 503, 1), ("HEAD", "/", 200, 2)]
    {
        assert_eq!(connection.get("/", &[]).await.unwrap().0, 200);
        let before = backend.requests();
        assert_eq!(
            connection.send(method, path, &forged, Vec::new()).await.unwrap().0,
            status,
            "{method} {path}"
        );
        assert_eq!(backend.requests() - before, reads, "{method} {path}");
    }
}

#[tokio::test]
async fn an_upload_whose_first_backend_refuses_goes_to_another() {
    let service = "  web: {endpoints: [127.0.0.1:9001, 127.0.0.1:9009], outlier_detection: false}";
    let (lab, _backends, _serve, envoy) = start(&config(service, "      - to: web")).await;
    for bytes in [100_000, 1_000_000, 10_000_000] {
        let retries = envoy.stat("web.upstream_rq_retry").await;
        until("five uploads to be retried", async || {
            assert!(upload(lab.at(8080), bytes).await.unwrap(), "{bytes} bytes");
            envoy.stat("web.upstream_rq_retry").await >= retries + 5
        })
        .await;
    }
}

#[tokio::test]
async fn an_endpoint_that_is_not_healthy_gets_nothing_even_when_all_others_are_ejected() {
    let endpoints = "[127.0.0.1:9009, {address: 127.0.0.1:9001, health: draining}, {address: 127.0.0.1:9002, health: unhealthy}]";
    let (lab, _backends, _serve, envoy) =
        start(&config(&format!("  web: {{endpoints: {endpoints}}}"), "      - to: web")).await;
    assert_eq!(lab.outcomes("/", &[]).await, ["503"; 40]);
    assert!(envoy.stat("web.lb_healthy_panic").await > 0);
}

#[tokio::test]
async fn a_backend_that_fails_its_health_check_gets_nothing_even_if_it_is_the_last() {
    let service = "  web: {endpoints: [127.0.0.1:9001], health_check: {path: /Hang, timeout: 100ms}}";
    let (lab, _backends, _serve, _envoy) = start(&config(service, "      - to: web")).await;
    assert_eq!(lab.outcomes("/", &[]).await, ["503"; 40]);
}

#[tokio::test]
async fn round_robin_and_weights_keep_their_shares_regardless_of_active_requests() {
    let weighted = "endpoints: [{address: 127.0.0.1:9001, weight: 3}, 127.0.0.1:9002]";
    for (settings, share) in
        [("balancer: round_robin, endpoints: [127.0.0.1:9001, 127.0.0.1:9002]", 40), (weighted, 60)]
    {
        let service = format!("  web: {{protocol: grpc, {settings}}}");
        let (lab, [a, b, _], _serve, _envoy) = start(&config(&service, "      - to: web")).await;
        let client = Grpc::to(lab.at(8080)).await;
        let mut in_flight = Vec::new();
        for sent in 1..=80 {
            // Only the calls that reach the first backend stay open.
            let before = a.requests();
            let call = client.clone().open("/Hang", &[]).await.unwrap();
            until("the call to arrive", async || a.requests() + b.requests() == sent).await;
            if a.requests() > before {
                in_flight.push(call);
            }
        }
        assert!(a.requests().abs_diff(share) <= 1, "{} with {settings}", a.requests());
    }
}

#[tokio::test]
async fn max_requests_refuses_at_once_for_http_and_for_tcp() {
    let lab = Lab::with(
        "services: {web: &limited {max_requests: 2, endpoints: [127.0.0.1:9001]}, raw: *limited}
proxies: {edge: {listeners: [{address: 127.0.0.1:8080, routes: [{to: web}]}, {address: 127.0.0.1:8081, protocol: tcp, to: raw}]}}",
    );
    let backend = lab.backend(9001, "web").await;
    let _serve = lab.serve().await;
    let _envoy = lab.envoy(DELTA).await;
    for (port, arrived, refusal) in [(8080, 2, 503), (8081, 4, 0)] {
        for _ in 0..2 {
            tokio::spawn(http::get(lab.at(port), "/Hang"));
        }
        until("two requests to arrive", async || backend.requests() == arrived).await;
        assert_eq!(http::get(lab.at(port), "/").await.0, refusal);
    }
}

#[tokio::test]
async fn a_tls_handshake_may_take_longer_than_the_plaintext_connect_timeout() {
    let service = "  web: {endpoints: [127.0.0.1:9002], tls: {ca: ca.crt, server_name: shop.test}}";
    let lab = Lab::with(&config(service, "      - to: web"));
    let backend =
        Backend::on(lab.at(9001), "web", Some(lab.write_certificates().acceptor("shop.test"))).await;
    let far_away = TcpListener::bind(lab.at(9002)).await.unwrap();
    let address = backend.address;
    tokio::spawn(async move {
        while let Ok((mut near, _)) = far_away.accept().await {
            tokio::spawn(async move {
                tokio::time::sleep(Duration::from_millis(1300)).await;
                tokio::io::copy_bidirectional(&mut near, &mut TcpStream::connect(address).await?).await
            });
        }
    });
    let _serve = lab.serve().await;
    let _envoy = lab.envoy(DELTA).await;
    assert_eq!(lab.get("/", &[]).await, "web");
}

#[tokio::test]
async fn an_upload_survives_a_backend_that_stalls_for_longer_than_the_http2_keepalive_timeout() {
    let (lab, _backends, _serve, _envoy) = start(&config(ABC, "      - to: a")).await;
    let mut connection = http::Connection::to(lab.at(8080)).await.unwrap();
    let answer = connection.send("POST", "/Length", &[("x-delay-ms", "16000")], vec![0; 40_000_000]).await;
    assert_eq!(answer.unwrap(), (200, "40000000".into()));
}

#[tokio::test]
async fn a_client_that_pauses_gets_the_end_of_a_response_before_the_close() {
    let (lab, _backends, _serve, _envoy) =
        start(&config("  web: {endpoints: [127.0.0.1:9004]}", "      - to: web")).await;
    let backend = TcpListener::bind(lab.at(9004)).await.unwrap();
    // For one of these sizes the kernel's buffers are full while the end is in Envoy's.
    let sizes: Vec<usize> = (500_000..5_000_000).step_by(40_000).collect();
    let mut downloads = Vec::new();
    for &size in &sizes {
        let mut client = TcpStream::connect(lab.at(8080)).await.unwrap();
        client.write_all(b"GET / HTTP/1.0\r\n\r\n").await.unwrap();
        let (mut socket, _) = backend.accept().await.unwrap();
        tokio::spawn(async move {
            assert!(socket.read(&mut [0; 4096]).await? > 0);
            let head = format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {size}\r\n\r\n");
            socket.write_all(&[head.as_bytes(), &vec![0; size]].concat()).await
        });
        downloads.push(client);
    }
    tokio::time::sleep(Duration::from_secs(3)).await;
    for (size, mut client) in sizes.into_iter().zip(downloads) {
        let mut response = Vec::new();
        client.read_to_end(&mut response).await.unwrap();
        assert!(
            response.len() > size && response[response.len() - size] == 0,
            "{} of {size}",
            response.len()
        );
    }
}

#[tokio::test]
async fn a_long_failover_reaches_its_last_service_and_5xx_responses_trigger_no_failover() {
    let members: String =
        (1..=7).map(|n| format!("  s{n}: {{endpoints: [127.0.0.1:910{n}, 127.0.0.1:920{n}]}}\n")).collect();
    let services = format!(
        "{ABC}\n{members}  long: {{failover: [s1, s2, s3, s4, s5, s6, s7, b]}}\n  short: {{failover: [a, b]}}"
    );
    let routes = "
      - {match: {path: /long}, to: long}
      - to: short";
    let (lab, [a, _b, _], _serve, _envoy) = start(&config(&services, routes)).await;
    assert_eq!(lab.outcomes("/long", &[]).await, ["b"; 40]);
    a.fail_next(40);
    assert_eq!(lab.outcomes("/", &[]).await, ["503"; 40]);
    assert_eq!(lab.get("/", &[]).await, "a");
}

#[tokio::test]
async fn a_mirror_that_reads_slowly_is_disconnected() {
    let services = format!("{ABC}\n  slow: {{endpoints: [127.0.0.1:9004]}}");
    let (lab, _backends, _serve, envoy) = start(&config(&services, "      - {to: a, mirror: slow}")).await;
    let mirror = TcpListener::bind(lab.at(9004)).await.unwrap();
    let read_slowly = async {
        let mut socket = mirror.accept().await.unwrap().0;
        let mut chunk = vec![0; 1 << 18];
        let mut total = 0;
        while let Ok(length @ 1..) = socket.read(&mut chunk).await {
            total += length;
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        total
    };
    let (is_served, copied) = tokio::join!(upload(lab.at(8080), 100_000_000), read_slowly);
    assert!(is_served.unwrap());
    // Envoy 1.36 lacks this timeout, so there the upload goes at the mirror's pace.
    assert!(
        copied < 100_000_000 || http::get(envoy.admin, "/server_info").await.1.contains("/1.36."),
        "{copied}"
    );
}
