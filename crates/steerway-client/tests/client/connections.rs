//! Servers that are silent, dead, strict or many.

use std::time::Duration;

use testkit::net::TcpRelay;

use super::*;

#[tokio::test]
async fn a_half_open_connection_is_replaced_with_nothing_to_hint_at_it() {
    let scenario = async |kind, fault: fn(&TcpRelay)| {
        let mut control = serving(kind, 1).await;
        let relay = TcpRelay::to(control.address).await;
        let mut watch = client(relay.address, false).watch_resource(CDS, "a");
        reaches(&mut watch, 1).await;
        fault(&relay);
        control.put([cluster("a", 2)]).await;
        reaches(&mut watch, 2).await;
    };
    tokio::join!(scenario(Kind::Go, TcpRelay::freeze), scenario(Kind::Steerway, TcpRelay::black_hole));
}

/// As PINGs, the fourth of these probes would end the connection.
#[tokio::test]
async fn probes_do_not_provoke_a_grpc_server_with_default_settings() {
    let control = serving(Kind::Go, 1).await;
    let relay = TcpRelay::to(control.address).await;
    let client = client(relay.address, false);
    reaches(&mut client.watch_resource(CDS, "a"), 1).await;
    for _ in 0..8 {
        steerway_client::internal::check_connection(&client);
        tokio::time::sleep(Duration::from_millis(550)).await;
    }
    assert_eq!(relay.connections(), 1);
}

#[tokio::test]
async fn another_replica_takes_over_with_everything_cached_and_no_outage() {
    let mut replicas = [serving(Kind::Steerway, 0).await, serving(Kind::Steerway, 1).await];
    let bootstrap =
        Bootstrap::builder(replicas[0].address.to_string()).replica(replicas[1].address.to_string());
    let mut watch = Client::builder(bootstrap.build().unwrap()).build().unwrap().watch_resource(CDS, "a");
    watch.changed().await;
    let used = usize::from(watch.state() == State::Present(cluster("a", 1).into()));

    replicas[used].kill().await;
    watch.changed().await;
    assert_eq!(
        (watch.state(), watch.problem()),
        (State::Present(cluster("a", 1 - used as u32).into()), None)
    );
    replicas[1 - used].kill().await;
    let causes = problem(&mut watch).await;
    assert!(replicas.iter().all(|replica| causes.contains(&replica.address.to_string())), "{causes}");
}

#[tokio::test]
async fn a_fallback_server_is_used_until_the_primary_is_back() {
    let mut primary = serving(Kind::Go, 1).await;
    let fallback = serving(Kind::Steerway, 2).await;
    primary.kill().await;
    let entry = |control: &Control| {
        format!(r#"{{"server_uri": "{}", "channel_creds": [{{"type": "insecure"}}]}}"#, control.address)
    };
    let bootstrap =
        Bootstrap::from_json(&format!(r#"{{"xds_servers": [{}, {}]}}"#, entry(&primary), entry(&fallback)))
            .unwrap();
    let mut watch = Client::builder(bootstrap).build().unwrap().watch_resource(CDS, "a");
    reaches(&mut watch, 2).await;
    primary.restart().await;
    reaches(&mut watch, 1).await;
}

#[tokio::test]
async fn a_server_that_accepts_and_closes_is_tried_ever_more_rarely() {
    let (listener, address) = testkit::net::listen().await;
    let mut watch = client(address, false).watch_resource(CDS, "a");
    let start = tokio::time::Instant::now();
    for _ in 0..4 {
        drop(listener.accept().await.unwrap());
    }
    // A lower bound, which no slow machine can break.
    assert!(start.elapsed() >= Duration::from_millis(1000));
    assert!(problem(&mut watch).await.contains("HTTP/2"));
    assert_eq!(watch.state(), State::Loading);
}

#[tokio::test]
async fn a_server_that_never_speaks_is_given_up_and_named() {
    let (_listener, address) = testkit::net::listen().await;
    let mut watch = client(address, false).watch_resource(CDS, "a");
    assert_eq!(
        problem(&mut watch).await,
        format!("no xDS server answers: {address}: no HTTP/2 handshake within 5s")
    );
}

#[tokio::test]
async fn a_refusal_is_passed_on_in_the_servers_words() {
    let (listener, address) = testkit::net::listen().await;
    let builder = steerway_server::Server::builder(steerway_server::Store::new());
    let server = builder.authorize(async |_| Err(tonic::Status::permission_denied("who are you?"))).build();
    tokio::spawn(async move { server.serve(listener, std::future::pending()).await });
    assert!(
        problem(&mut client(address, true).watch_resource(CDS, "a"))
            .await
            .ends_with("PermissionDenied: who are you?")
    );
}

#[tokio::test]
async fn a_server_that_only_shakes_hands_counts_as_failed() {
    let (address, _task) = testkit::net::mute_peer().await;
    assert!(
        problem(&mut client(address, false).watch_resource(CDS, "a"))
            .await
            .ends_with("it has stopped answering")
    );
}

#[tokio::test]
async fn a_server_whose_answers_cannot_be_read_counts_as_failed() {
    let not_xds = testkit::backend::Backend::start("\u{7f}").await;
    not_xds.answer_before_requests_end();
    assert!(
        problem(&mut client(not_xds.address, false).watch_resource(CDS, "a"))
            .await
            .contains("a response is not valid")
    );
}

#[tokio::test]
async fn a_stream_that_is_told_to_go_away_moves_to_a_new_connection() {
    let never_ends = testkit::backend::Backend::start("").await;
    let _watch = client(never_ends.address, false).watch_resource(CDS, "a");
    testkit::until("the stream", async || never_ends.requests() == 1).await;
    never_ends.go_away();
    testkit::until("the next stream", async || never_ends.requests() == 2).await;
}
