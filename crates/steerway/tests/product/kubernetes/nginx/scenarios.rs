//! The checks of cases that take more than one request after another.

use serde::Deserialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::requests::{connect_from, status_of};
use super::site::Site;
use super::*;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Scenario {
    ConnectTimeout,
    SendTimeout,
    Streaming,
    EarlyResponse,
    ConcurrencyLimit,
    PersistentAffinity,
    ChangeOnFailure,
    Readiness,
    ConnectionSettings,
    ConcurrencyStatus,
}

impl Scenario {
    pub(super) async fn run(self, site: &mut Site) {
        match self {
            Self::ConnectTimeout => connect_timeout(site).await,
            Self::SendTimeout => send_timeout().await,
            Self::Streaming => streaming().await,
            Self::EarlyResponse => early_response().await,
            Self::ConcurrencyLimit => concurrency_limit(site).await,
            Self::PersistentAffinity => persistent_affinity(site).await,
            Self::ChangeOnFailure => change_on_failure(site).await,
            Self::Readiness => readiness(site).await,
            Self::ConnectionSettings => connection_settings().await,
            Self::ConcurrencyStatus => assert_eq!(fill_up(site).await.1, "429"),
        }
    }
}

/// Sends a request's head from the address 127.0.0.`client`.
async fn begin(client: u8, line: &str, host: &str, headers: &str) -> TcpStream {
    let mut stream = connect_from(client, 8080).await;
    stream.write_all(format!("{line} HTTP/1.1\r\nhost: {host}\r\n{headers}\r\n").as_bytes()).await.unwrap();
    stream
}

/// One connection outlasts two that time out.
async fn connect_timeout(site: &Site) {
    site.stream.swallow_packets(true);
    let mut patient = begin(1, "GET /", "patient.test", "").await;
    assert_eq!(get("hasty.test", "/").await, "503");
    site.stream.swallow_packets(false);
    assert_eq!(status_of(&mut patient).await, "200");
}

/// One upload pauses until another has timed out.
async fn send_timeout() {
    let mut patient = begin(1, "POST /", "slow-upload.test", "content-length: 1\r\n").await;
    let mut hasty = begin(1, "POST /", "hasty-upload.test", "content-length: 1\r\n").await;
    assert_eq!(status_of(&mut hasty).await, "408");
    patient.write_all(b"x").await.unwrap();
    assert_eq!(status_of(&mut patient).await, "200");
}

/// The body has no end.
async fn streaming() {
    let mut stream = begin(1, "GET /Flood", "unbuffered.test", "").await;
    assert_eq!(status_of(&mut stream).await, "200");
    testkit::within("a part of the body", stream.read_exact(&mut vec![0; 4 << 20])).await.unwrap();
}

/// A response that comes during the upload is not taken for one of Envoy's own.
async fn early_response() {
    let mut stream = begin(1, "POST /", "early.test", "content-length: 1\r\n").await;
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(testkit::within("the response", stream.read_u8()).await.unwrap());
    }
    let head = String::from_utf8_lossy(&head);
    assert!(head.contains("set-cookie: INGRESSCOOKIE=") && !head.contains("x-steerway"), "{head}");
}

/// A request that stays in progress, or the status that refuses it.
async fn hold(site: &Site, client: u8) -> Result<TcpStream, String> {
    let backend = &site.backends["a"];
    let before = backend.requests().len();
    let mut stream = begin(client, "POST /", "connections.test", "content-length: 1\r\n").await;
    tokio::select! {
        status = status_of(&mut stream) => Err(status),
        () = until("the backend to get the request", async || backend.requests().len() > before) => Ok(stream),
    }
}

/// The requests that the limit admits, and the status of the next. Each of Envoy's two threads admits one.
async fn fill_up(site: &Site) -> (Vec<TcpStream>, String) {
    let mut held = Vec::new();
    loop {
        match hold(site, 1).await {
            Ok(stream) => held.push(stream),
            Err(status) => return (held, status),
        }
        assert!(held.len() <= 2);
    }
}

async fn concurrency_limit(site: &Site) {
    let (mut held, refusal) = fill_up(site).await;
    assert_eq!(refusal, "503");
    held.push(hold(site, 2).await.unwrap());
    for _exempt in 0..3 {
        held.push(hold(site, 3).await.unwrap());
    }
    // Requests that their clients give up stop counting too.
    drop(held);
    until("all threads to admit the client again", async || {
        let mut outcomes = BTreeSet::new();
        for _ in 0..20 {
            outcomes.insert(get("connections.test", "/").await);
        }
        outcomes == ["a".to_owned()].into()
    })
    .await;
}

/// The port of the endpoint that has answered, and the cookie that the response sets.
async fn visit(site: &Site, backend: &str, host: &str, headers: &[(&str, &str)]) -> (String, Option<String>) {
    let headers = [&[("host", host)], headers].concat();
    let response =
        http::Connection::to(HTTP).await.unwrap().exchange("GET", "/", &headers, Vec::new()).await.unwrap();
    assert_eq!(response.status(), 200);
    let cookie =
        response.headers().get("set-cookie").and_then(|cookie| cookie.to_str().unwrap().split(';').next());
    (site.backends[backend].requests().pop().unwrap()[":port"].clone(), cookie.map(Into::into))
}

async fn persistent_affinity(site: &mut Site) {
    const HOST: &str = "persistent.test";
    let mut clients = Vec::new();
    for _ in 0..20 {
        let (port, cookie) = visit(site, "growing", HOST, &[]).await;
        clients.push((port, cookie.unwrap()));
    }
    let known: BTreeSet<_> = clients.iter().map(|(port, _)| port.clone()).collect();
    for _ in 0..4 {
        site.add_endpoint("default", "growing", None).await;
    }
    let site = &*site;
    let mut ports = known.clone();
    until("the new endpoints to get clients", async || {
        ports.insert(visit(site, "growing", HOST, &[]).await.0);
        ports.len() == 6
    })
    .await;
    for (port, cookie) in clients {
        assert!(!cookie.contains("10.244"));
        assert_eq!(visit(site, "growing", HOST, &[("cookie", &cookie)]).await, (port, None));
    }
    for forged in ["INGRESSCOOKIE=127.0.0.1:9901", "INGRESSCOOKIE=00ff", "INGRESSCOOKIE=0"] {
        assert!(visit(site, "growing", HOST, &[("cookie", forged)]).await.1.is_some());
    }
}

async fn change_on_failure(site: &Site) {
    for (host, moves) in [("moves.test", true), ("stays.test", false)] {
        let (first, cookie) = visit(site, "pool", host, &[]).await;
        let cookie = cookie.unwrap();
        let (second, new_cookie) =
            visit(site, "pool", host, &[("cookie", &cookie), ("x-pool-fails-on", &first)]).await;
        assert_ne!(first, second);
        assert_eq!(new_cookie.is_some(), moves, "{host}");
        let (third, _) = visit(site, "pool", host, &[("cookie", &new_cookie.unwrap_or(cookie))]).await;
        assert_eq!(third, if moves { second } else { first });
    }
}

/// The Service `late` gets its first endpoint.
async fn readiness(site: &mut Site) {
    assert_eq!([get("late.test", "/").await, get("late-canary.test", "/").await], ["503", "a"]);
    site.add_endpoint("default", "late", None).await;
    settles_on("late.test", "/", "late").await;
    settles_on("late-canary.test", "/", "late").await;
}

async fn connection_settings() {
    let mut unfinished = connect_from(1, 8080).await;
    unfinished.write_all(b"GET / HTTP/1.1\r\n").await.unwrap();
    // An HTTP/2 connection starts with the server's settings, of which 3 is the limit on streams.
    let mut http2 = connect_from(1, 8080).await;
    http2.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0").await.unwrap();
    let mut head = [0; 9];
    http2.read_exact(&mut head).await.unwrap();
    let mut settings = vec![0; head[2].into()];
    http2.read_exact(&mut settings).await.unwrap();
    assert!(settings.chunks(6).any(|setting| setting == [0, 3, 0, 0, 0, 7]), "{settings:?}");
    assert_eq!(status_of(&mut unfinished).await, "408");
    let admin = (Ipv4Addr::LOCALHOST, 9901).into();
    let is_closed = |line: &str| {
        line.starts_with("cluster.pool")
            && line.contains("upstream_cx_idle_timeout")
            && !line.ends_with(": 0")
    };
    until("an idle connection to a backend to be closed", async || {
        http::get(admin, "/stats").await.1.lines().any(is_closed)
    })
    .await;
}
