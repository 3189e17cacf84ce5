//! Backends and servers that die, in every way.

use super::*;

scenarios!(
    a_rolling_replacement_loses_no_call,
    a_backend_that_refuses_connections_gets_no_call_until_it_is_back,
    a_black_holed_backend_gets_no_call_until_it_recovers,
    a_slow_backend_keeps_its_share,
    a_half_open_stream_is_replaced_when_all_backends_vanish,
    calls_go_on_while_the_server_is_down,
    a_backend_that_says_goaway_loses_no_call,
    removed_backends_serve_until_their_successors_answer,
    a_failed_priority_is_returned_to_without_calls,
    a_failed_call_says_why,
);

async fn a_rolling_replacement_loses_no_call(mut fixture: ChannelFixture) {
    fixture.serve(2).await;
    let failures = ChannelFixture::under_load(fixture.channel.clone(), async {
        for gone in 0..2 {
            fixture.control.put([config::endpoints("api", &fixture.at[gone + 1..gone + 3])]).await;
            until("the old connection to close", async || fixture.backends[gone].connections().1 == 0).await;
            fixture.backends[gone].swallow_packets(true);
        }
    });
    assert_eq!(failures.await, [""; 0]);
    fixture.settles_on(&[2, 3]).await;
    // The backend that stayed through a change kept its one connection.
    assert!(fixture.backends.iter().all(|backend| backend.connections().0 == 1));
}

async fn a_backend_that_refuses_connections_gets_no_call_until_it_is_back(mut fixture: ChannelFixture) {
    fixture.serve(3).await;
    fixture.backends.remove(0);
    fixture.backend_is(0, BackendState::Failed).await;
    assert_eq!(fixture.spread(20).await, [(1, 10), (2, 10)].into());
    let _back = Backend::on(fixture.at[0], "", None).await;
    fixture.settles_on(&[0, 1, 2]).await;
}

/// Makes calls, which alone show that a backend has gone, until it is seen as silent.
async fn notice_silence(fixture: &ChannelFixture, backend: usize) {
    let mut calls = JoinSet::new();
    for _ in 0..3 {
        calls.spawn(call(fixture.channel.clone(), &[], WAIT_LIMIT));
    }
    fixture.backend_is(backend, BackendState::Silent).await;
}

async fn a_black_holed_backend_gets_no_call_until_it_recovers(mut fixture: ChannelFixture) {
    fixture.serve(3).await;
    fixture.backends[0].swallow_packets(true);
    notice_silence(&fixture, 0).await;
    assert!(fixture.spread(20).await.keys().eq(&[1, 2]));
    fixture.backends[0].swallow_packets(false);
    fixture.settles_on(&[0, 1, 2]).await;
}

/// Its calls are unanswered while the next ones come, but it answers the probes.
async fn a_slow_backend_keeps_its_share(mut fixture: ChannelFixture) {
    fixture.serve(3).await;
    fixture.backends[0].delay_answers(Duration::from_secs(1));
    let mut calls = JoinSet::new();
    for _ in 0..150 {
        calls.spawn(call(fixture.channel.clone(), &[], WAIT_LIMIT));
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let of_slow =
        calls.join_all().await.into_iter().filter(|peer| *peer.as_ref().unwrap() == fixture.at[0]).count();
    assert!((40..=60).contains(&of_slow), "{of_slow}");
}

#[tokio::test]
async fn a_backend_that_stops_receiving_loses_at_most_five_calls_and_none_is_repeated() {
    let mut fixture = ChannelFixture::new(Kind::Steerway, false).await;
    fixture.serve(3).await;
    let requests = || fixture.backends.iter().map(Backend::requests).collect::<Vec<_>>();
    let before = requests();
    fixture.backends[0].swallow_packets(true);
    let mut calls = JoinSet::new();
    for _ in 0..100 {
        calls.spawn(call(fixture.channel.clone(), &[], Duration::from_secs(5)));
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let lost = calls.join_all().await.iter().filter(|outcome| outcome.is_err()).count();
    assert!((1..=5).contains(&lost), "{lost}");
    assert_eq!(requests().iter().sum::<usize>() - before.iter().sum::<usize>(), 100 - lost);
}

async fn a_half_open_stream_is_replaced_when_all_backends_vanish(mut fixture: ChannelFixture) {
    fixture.serve(2).await;
    if fixture.delta {
        fixture.relay.freeze()
    } else {
        fixture.relay.black_hole()
    }
    fixture.backends[..2].iter().for_each(|backend| backend.swallow_packets(true));
    fixture.control.put([config::endpoints("api", &fixture.at[2..])]).await;

    // The xDS stream's own timer is too far off: only the backends' silence can have it probed.
    let mut lost = JoinSet::new();
    for _ in 0..2 {
        lost.spawn(call(fixture.channel.clone(), &[], WAIT_LIMIT));
    }
    let moved = async || {
        fixture.channel.status().backends.iter().any(|backend| backend.address == fixture.at[2].to_string())
    };
    tokio::time::timeout(Duration::from_secs(9), until("the new endpoints", moved))
        .await
        .expect("it waited for the idle probe");
    fixture.settles_on(&[2, 3]).await;
}

async fn calls_go_on_while_the_server_is_down(mut fixture: ChannelFixture) {
    fixture.serve(2).await;
    let failures = ChannelFixture::under_load(fixture.channel.clone(), async {
        fixture.control.kill().await;
        until("the outage to show", async || !fixture.channel.status().problems.is_empty()).await;
        fixture.control.put([config::endpoints("api", &fixture.at[2..])]).await;
        fixture.control.restart().await;
        fixture.settles_on(&[2, 3]).await;
    });
    assert_eq!(failures.await, [""; 0]);
}

async fn a_backend_that_says_goaway_loses_no_call(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    let failures = ChannelFixture::under_load(fixture.channel.clone(), async {
        for made in 2..=6 {
            fixture.spread(10).await;
            fixture.backends[0].go_away();
            until("a new connection in place of the old", async || {
                fixture.backends[0].connections() == (made, 1)
            })
            .await;
        }
    });
    assert_eq!(failures.await, [""; 0]);
}

async fn removed_backends_serve_until_their_successors_answer(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    fixture.backends[1].swallow_packets(true);
    fixture.control.put([config::endpoints("api", &fixture.at[1..2])]).await;
    fixture.backend_is(1, BackendState::Connecting).await;
    assert_eq!(fixture.spread(5).await, [(0, 5)].into());
    fixture.backends[1].swallow_packets(false);
    fixture.settles_on(&[1]).await;
}

async fn a_failed_priority_is_returned_to_without_calls(mut fixture: ChannelFixture) {
    fixture.serve(1).await;
    let localities = json!([
        config::locality("a", 0, 1, &fixture.at[..1]),
        config::locality("b", 1, 1, &fixture.at[1..2])
    ]);
    fixture.control.put([config::assignment("api", json!({"endpoints": localities}))]).await;
    fixture.spread(10).await;
    assert_eq!(fixture.backends[1].connections().0, 0);

    fixture.backends.remove(0);
    fixture.settles_on(&[1]).await;
    let _back = Backend::on(fixture.at[0], "", None).await;
    fixture.backend_is(0, BackendState::Ready).await;
    fixture.settles_on(&[0]).await;
}

async fn a_failed_call_says_why(mut fixture: ChannelFixture) {
    let early = call(fixture.channel.clone(), &[], Duration::from_millis(100)).await.unwrap_err();
    assert_eq!(early.code(), Code::DeadlineExceeded);
    assert!(early.message().contains("while waiting: the Listener \"api\" has not arrived"), "{early}");

    fixture.control.put(config::service("api", &[])).await;
    let empty = fixture.call(&[]).await.unwrap_err();
    assert_eq!(
        (empty.code(), empty.message()),
        (Code::Unavailable, r#"xds:///api: the cluster "api" has no endpoints (node "n1")"#)
    );

    fixture.backends.clear();
    fixture.control.put([config::endpoints("api", &fixture.at[..2])]).await;
    fixture
        .fails_with(&[
            &format!("{}: Connection refused", fixture.at[0]),
            &format!("{}: Connection refused", fixture.at[1]),
        ])
        .await;
    fixture
        .control
        .put([
            config::route("api", json!({"cluster": "bad"})),
            config::cluster("bad", json!({"lb_policy": "MAGLEV"})),
        ])
        .await;
    fixture.fails_with(&["the Cluster \"bad\" was rejected: lb_policy must be"]).await;
    fixture.control.kill().await;
    fixture.fails_with(&["was rejected", "no xDS server answers"]).await;
}

#[tokio::test]
async fn with_no_server_a_call_fails_at_once_unless_it_is_to_wait_for_ready() {
    let mut fixture = ChannelFixture::new(Kind::Steerway, false).await;
    fixture.control.kill().await;
    assert_eq!(
        fixture.fails_with(&["has not arrived", "no xDS server answers"]).await.code(),
        Code::Unavailable
    );

    let waiting_channel = Channel::builder("xds:api")
        .client(fixture.channel.client().clone())
        .wait_for_ready(true)
        .build()
        .unwrap();
    let waiting = tokio::spawn(call(waiting_channel, &[], WAIT_LIMIT));
    fixture.control.put(config::service("api", &fixture.at[..1])).await;
    fixture.control.restart().await;
    assert_eq!(waiting.await.unwrap().unwrap(), fixture.at[0]);
}

#[tokio::test]
async fn a_connection_that_a_program_on_the_way_has_frozen_is_replaced() {
    let mut fixture = ChannelFixture::new(Kind::Steerway, false).await;
    let relay = TcpRelay::to(fixture.at[0]).await;
    fixture.at[0] = relay.address;
    fixture.serve(1).await;
    relay.freeze();
    notice_silence(&fixture, 0).await;
    assert_eq!(fixture.call(&[]).await.unwrap(), 0);
}

#[test]
fn a_channel_that_outlives_its_runtime_fails_its_calls_and_says_so() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let channel = runtime().block_on(async { ChannelFixture::new(Kind::Steerway, false).await.channel });
    assert!(runtime().block_on(call(channel, &[], WAIT_LIMIT)).unwrap_err().message().contains("runtime"));
}

#[tokio::test]
async fn a_backend_that_only_shakes_hands_gets_no_calls_on_its_next_connections() {
    let mut fixture = ChannelFixture::new(Kind::Steerway, false).await;
    let (mute, _task) = testkit::net::mute_peer().await;
    fixture.at[0] = mute;
    fixture.control.put(config::service("api", &fixture.at[..2])).await;
    fixture.backend_is(0, BackendState::Ready).await;
    notice_silence(&fixture, 0).await;
    until("two more connections", async || {
        assert_eq!(fixture.call(&[]).await.unwrap(), 1);
        fixture.channel.status().backends[0].connections >= 3
    })
    .await;
}

#[tokio::test]
async fn calls_that_wait_for_a_full_backend_go_to_another_when_it_dies() {
    let mut fixture = ChannelFixture::new(Kind::Steerway, false).await;
    fixture.backends[0].limit_streams(1);
    fixture.serve(1).await;
    let sent = tokio::spawn(call(fixture.channel.clone(), &[("x-delay-ms", "100000")], WAIT_LIMIT));
    until("the call to arrive", async || fixture.backends[0].last_header("x-delay-ms").is_some()).await;
    let waiting = tokio::spawn(call(fixture.channel.clone(), &[], WAIT_LIMIT));
    until("the next to wait", async || fixture.channel.status().backends[0].active_calls == 2).await;

    fixture.control.put([config::endpoints("api", &fixture.at[..2])]).await;
    fixture.backend_is(1, BackendState::Ready).await;
    assert_eq!(fixture.spread(10).await, [(1, 10)].into());
    fixture.backends.remove(0);
    assert_eq!((sent.await.unwrap().is_err(), waiting.await.unwrap().unwrap()), (true, fixture.at[1]));
}

#[tokio::test]
async fn a_new_connect_timeout_reaches_the_backends_that_are_there() {
    let mut fixture = ChannelFixture::new(Kind::Steerway, false).await;
    fixture.backends[0].swallow_packets(true);
    fixture.control.put(config::service("api", &fixture.at[..1])).await;
    fixture.backend_is(0, BackendState::Connecting).await;
    fixture.control.put([config::cluster("api", json!({"connect_timeout": "0.05s"}))]).await;
    fixture.fails_with(&["within 50ms"]).await;
}

#[tokio::test]
async fn a_failed_priority_that_gains_a_dead_backend_holds_up_no_call() {
    let mut fixture = ChannelFixture::new(Kind::Steerway, false).await;
    let standby = config::locality("b", 1, 1, &fixture.at[1..2]);
    let with = |first: &[SocketAddr]| {
        config::assignment("api", json!({"endpoints": [config::locality("a", 0, 1, first), standby]}))
    };
    fixture.control.put(config::service("api", &[]).into_iter().chain([with(&[])])).await;
    fixture.settles_on(&[1]).await;
    fixture.backends[0].swallow_packets(true);
    fixture.control.put([with(&fixture.at[..1])]).await;
    fixture.backend_is(0, BackendState::Connecting).await;

    // With the clock held, a call that waited for the failover timer would never be sent.
    tokio::time::pause();
    let sent = tokio::spawn(call(fixture.channel.clone(), &[("x-delay-ms", "100000")], WAIT_LIMIT));
    tokio::task::yield_now().await;
    assert_eq!(fixture.channel.status().backends[1].active_calls, 1);
    sent.abort();
}
