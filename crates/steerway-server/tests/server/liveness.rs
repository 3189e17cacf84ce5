//! Clients that die, stall or come in a thundering herd, and the server's own shutdown.

use std::time::Duration;

use testkit::net::TcpRelay;
use testkit::resources::{cluster, endpoints, padded_cluster};
use tokio::io::AsyncReadExt;
use tonic::Code;

use super::*;

/// Moves the clock a second at a time, with a pause after each for live sockets to answer.
async fn advance_until(mut done: impl FnMut() -> bool) -> u32 {
    for seconds in 0..90 {
        if done() {
            return seconds;
        }
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(1)).await;
        tokio::time::resume();
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    panic!("it did not happen in 90 s");
}

#[tokio::test]
async fn a_dead_client_is_freed_and_an_idle_one_is_not() {
    for fault in [TcpRelay::freeze, TcpRelay::black_hole] {
        let server = TestServer::with([cluster("a", 0)]).await;
        let relay = TcpRelay::to(server.address).await;
        let mut dead = Client::ads(relay.address, script("dead", Variant::Delta)).await;
        let mut idle = server.client("idle", Variant::Delta).await;
        idle.fetch(CDS, &["*"]).await;
        dead.fetch(CDS, &["*"]).await;
        server.sees("dead acked").await;

        fault(&relay);
        assert!(advance_until(|| server.has_seen("dead left")).await <= 33);
        assert!(server.has_seen("dead left: the client did not answer a ping"), "{:?}", server.events);
        let mut seconds = 0..60;
        advance_until(|| seconds.next().is_none()).await;
        server.put([cluster("a", 1)]);
        assert_eq!(idle.accept().await.resources, [cluster("a", 1)]);
    }
}

#[tokio::test]
async fn a_client_that_stops_reading_delays_nobody_and_is_ended() {
    let server = TestServer::with([padded_cluster("large", 8 << 20), endpoints("a", [0])]).await;
    let mut stalled = server.client("stalled", Variant::Sotw).await;
    let mut lively = server.client("lively", Variant::Sotw).await;
    stalled.subscribe(CDS, &["*"]).await;
    stalled.subscribe(EDS, &["a"]).await;
    lively.fetch(EDS, &["a"]).await;
    for port in 1..=50 {
        server.put([endpoints("a", [port])]);
        assert_eq!(lively.accept().await.resources, [endpoints("a", [port])]);
    }
    advance_until(|| server.has_seen("stalled left: the client read nothing for 30s")).await;
    assert!(!server.has_seen("lively left"));
}

#[tokio::test]
async fn a_silent_connection_and_a_silent_stream_are_closed() {
    let server = TestServer::with([]).await;
    let mut socket = tokio::net::TcpStream::connect(server.address).await.unwrap();
    let mut client = server.client("mute", Variant::Sotw).await;
    let mut seconds = 0..32;
    advance_until(|| seconds.next().is_none()).await;
    assert_eq!(client.receive().await.unwrap_err().code(), Code::DeadlineExceeded);
    testkit::within("the connection to close", socket.read_to_end(&mut Vec::new())).await.unwrap();
}

#[tokio::test]
async fn a_herd_is_served_even_if_nobody_acknowledges() {
    let server = TestServer::unloaded(|builder| builder).await;
    let mut herd = Vec::new();
    for _ in 0..400 {
        let mut client = server.client("n", Variant::Delta).await;
        client.subscribe(CDS, &["*"]).await;
        herd.push(client);
    }
    server.put((0..20).map(|n| cluster(&format!("c{n}"), 0)));
    for client in &mut herd {
        assert_eq!(client.receive().await.unwrap().resources.len(), 20);
    }
}

#[tokio::test]
async fn shutdown_sends_clients_away_one_after_another_and_ends() {
    let server = TestServer::with([]).await;
    let mut clients = Vec::new();
    for _ in 0..20 {
        let mut client = server.client("n", Variant::Delta).await;
        client.fetch(CDS, &["*"]).await;
        clients.push(client);
    }
    let left = || server.events.lock().unwrap().iter().filter(|event| event.starts_with("n left")).count();
    tokio::time::pause();
    server.shutdown.notify_one();
    tokio::time::sleep(Duration::from_millis(95)).await;
    assert!((5..15).contains(&left()), "{} had left half-way", left());
    tokio::time::resume();

    for client in &mut clients {
        let status = client.receive().await.unwrap_err();
        assert_eq!((status.code(), status.message().contains("shutting down")), (Code::Unavailable, true));
    }
    testkit::within("the server to end", server.task).await.unwrap();
}
