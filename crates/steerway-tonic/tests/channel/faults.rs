//! Backends and servers that die, in every way.

use super::*;

scenarios!(
    a_rolling_replacement_loses_no_call,
    a_backend_that_refuses_connections_gets_no_call_until_it_is_back,
    a_backend_that_swallows_packets_gets_no_call_until_it_heals,
    a_half_open_stream_is_replaced_when_all_backends_vanish,
    calls_go_on_while_the_server_is_down,
    a_backend_that_says_goaway_loses_no_call,
    removed_backends_serve_until_their_successors_answer,
    a_failed_priority_is_returned_to_without_calls,
    a_failed_call_says_why,
);

async fn a_rolling_replacement_loses_no_call(mut lab: Lab) {
    lab.serve(2).await;
    let failures = Lab::under_load(lab.channel.clone(), async {
        for gone in 0..2 {
            lab.control.put([config::endpoints("api", &lab.at[gone + 1..gone + 3])]).await;
            until("the old connection to close", async || lab.backends[gone].connections().1 == 0).await;
            lab.backends[gone].swallow_packets(true);
        }
    });
    assert_eq!(failures.await, [""; 0]);
    lab.settles_on(&[2, 3]).await;
    // The backend that stayed through a change kept its one connection.
    assert!(lab.backends.iter().all(|backend| backend.connections().0 == 1));
}

async fn a_backend_that_refuses_connections_gets_no_call_until_it_is_back(mut lab: Lab) {
    lab.serve(3).await;
    lab.backends.remove(0);
    lab.backend_is(0, BackendState::Failed).await;
    assert_eq!(lab.spread(20).await, [(1, 10), (2, 10)].into());
    let _back = Backend::on(lab.at[0], "", None).await;
    lab.settles_on(&[0, 1, 2]).await;
}

/// Makes calls, which alone show that a backend has gone, until it is seen as silent.
async fn notice_silence(lab: &Lab, backend: usize) {
    let mut calls = JoinSet::new();
    for _ in 0..3 {
        calls.spawn(call(lab.channel.clone(), &[], PATIENCE));
    }
    lab.backend_is(backend, BackendState::Silent).await;
}

async fn a_backend_that_swallows_packets_gets_no_call_until_it_heals(mut lab: Lab) {
    lab.serve(3).await;
    lab.backends[0].swallow_packets(true);
    notice_silence(&lab, 0).await;
    assert!(lab.spread(20).await.keys().eq(&[1, 2]));
    lab.backends[0].swallow_packets(false);
    lab.settles_on(&[0, 1, 2]).await;
}

async fn a_half_open_stream_is_replaced_when_all_backends_vanish(mut lab: Lab) {
    lab.serve(2).await;
    if lab.delta {
        lab.relay.freeze()
    } else {
        lab.relay.black_hole()
    }
    lab.backends[..2].iter().for_each(|backend| backend.swallow_packets(true));
    lab.control.put([config::endpoints("api", &lab.at[2..])]).await;

    // The stream's own timer is out of reach: only the backends' silence can have it checked.
    let mut lost = JoinSet::new();
    for _ in 0..2 {
        lost.spawn(call(lab.channel.clone(), &[], PATIENCE));
    }
    let moved =
        async || lab.channel.status().backends.iter().any(|backend| backend.address == lab.at[2].to_string());
    tokio::time::timeout(Duration::from_secs(9), until("the new endpoints", moved))
        .await
        .expect("it waited for the idle probe");
    lab.settles_on(&[2, 3]).await;
}

async fn calls_go_on_while_the_server_is_down(mut lab: Lab) {
    lab.serve(2).await;
    let failures = Lab::under_load(lab.channel.clone(), async {
        lab.control.kill().await;
        until("the outage to show", async || !lab.channel.status().problems.is_empty()).await;
        lab.control.put([config::endpoints("api", &lab.at[2..])]).await;
        lab.control.restart().await;
        lab.settles_on(&[2, 3]).await;
    });
    assert_eq!(failures.await, [""; 0]);
}

async fn a_backend_that_says_goaway_loses_no_call(mut lab: Lab) {
    lab.serve(1).await;
    let failures = Lab::under_load(lab.channel.clone(), async {
        for made in 2..=6 {
            lab.spread(10).await;
            lab.backends[0].go_away();
            until("a new connection in place of the old", async || {
                lab.backends[0].connections() == (made, 1)
            })
            .await;
        }
    });
    assert_eq!(failures.await, [""; 0]);
}

async fn removed_backends_serve_until_their_successors_answer(mut lab: Lab) {
    lab.serve(1).await;
    lab.backends[1].swallow_packets(true);
    lab.control.put([config::endpoints("api", &lab.at[1..2])]).await;
    lab.backend_is(1, BackendState::Connecting).await;
    assert_eq!(lab.spread(5).await, [(0, 5)].into());
    lab.backends[1].swallow_packets(false);
    lab.settles_on(&[1]).await;
}

async fn a_failed_priority_is_returned_to_without_calls(mut lab: Lab) {
    lab.serve(1).await;
    let localities =
        json!([config::locality("a", 0, 1, &lab.at[..1]), config::locality("b", 1, 1, &lab.at[1..2])]);
    lab.control.put([config::assignment("api", json!({"endpoints": localities}))]).await;
    lab.spread(10).await;
    assert_eq!(lab.backends[1].connections().0, 0);

    lab.backends.remove(0);
    lab.settles_on(&[1]).await;
    let _back = Backend::on(lab.at[0], "", None).await;
    lab.backend_is(0, BackendState::Ready).await;
    lab.settles_on(&[0]).await;
}

async fn a_failed_call_says_why(mut lab: Lab) {
    let early = call(lab.channel.clone(), &[], Duration::from_millis(100)).await.unwrap_err();
    assert_eq!(early.code(), Code::DeadlineExceeded);
    assert!(early.message().contains("while waiting: the Listener \"api\" has not arrived"), "{early}");

    lab.control.put(config::service("api", &[])).await;
    let empty = lab.call(&[]).await.unwrap_err();
    assert_eq!(
        (empty.code(), empty.message()),
        (Code::Unavailable, r#"xds:///api: the cluster "api" has no endpoints (node "n1")"#)
    );

    lab.backends.clear();
    lab.control.put([config::endpoints("api", &lab.at[..2])]).await;
    lab.fails_with(&[
        &format!("{}: Connection refused", lab.at[0]),
        &format!("{}: Connection refused", lab.at[1]),
    ])
    .await;
    lab.control
        .put([
            config::route("api", json!({"cluster": "bad"})),
            config::cluster("bad", json!({"lb_policy": "MAGLEV"})),
        ])
        .await;
    lab.fails_with(&["the Cluster \"bad\" was rejected: lb_policy must be"]).await;
    lab.control.kill().await;
    lab.fails_with(&["was rejected", "no xDS server answers"]).await;
}

#[tokio::test]
async fn with_no_server_a_call_fails_at_once_unless_it_is_to_wait_for_ready() {
    let mut lab = Lab::new(Kind::Steerway, false).await;
    lab.control.kill().await;
    assert_eq!(lab.fails_with(&["has not arrived", "no xDS server answers"]).await.code(), Code::Unavailable);

    let patient = Channel::builder("xds:api")
        .client(lab.channel.client().clone())
        .wait_for_ready(true)
        .build()
        .unwrap();
    let waiting = tokio::spawn(call(patient, &[], PATIENCE));
    lab.control.put(config::service("api", &lab.at[..1])).await;
    lab.control.restart().await;
    assert_eq!(waiting.await.unwrap().unwrap(), lab.at[0]);
}

#[tokio::test]
async fn a_connection_that_a_program_on_the_way_has_frozen_is_replaced() {
    let mut lab = Lab::new(Kind::Steerway, false).await;
    let relay = Relay::to(lab.at[0]).await;
    lab.at[0] = relay.address;
    lab.serve(1).await;
    relay.freeze();
    notice_silence(&lab, 0).await;
    assert_eq!(lab.call(&[]).await.unwrap(), 0);
}

#[test]
fn a_channel_that_outlives_its_runtime_fails_its_calls_and_says_so() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let channel = runtime().block_on(async { Lab::new(Kind::Steerway, false).await.channel });
    assert!(runtime().block_on(call(channel, &[], PATIENCE)).unwrap_err().message().contains("runtime"));
}

#[tokio::test]
async fn a_backend_that_only_shakes_hands_gets_no_calls_on_its_next_connections() {
    let (mut lab, (mute, _task)) = (Lab::new(Kind::Steerway, false).await, testkit::net::mute_peer().await);
    lab.at[0] = mute;
    lab.control.put(config::service("api", &lab.at[..2])).await;
    lab.backend_is(0, BackendState::Ready).await;
    notice_silence(&lab, 0).await;
    until("two more connections", async || {
        assert_eq!(lab.call(&[]).await.unwrap(), 1);
        lab.channel.status().backends[0].connections >= 3
    })
    .await;
}

#[tokio::test]
async fn calls_that_wait_for_a_full_backend_go_to_another_when_it_dies() {
    let mut lab = Lab::new(Kind::Steerway, false).await;
    lab.backends[0].limit_streams(1);
    lab.serve(1).await;
    let sent = tokio::spawn(call(lab.channel.clone(), &[("x-delay-ms", "100000")], PATIENCE));
    until("the call to arrive", async || lab.backends[0].last_header("x-delay-ms").is_some()).await;
    let waiting = tokio::spawn(call(lab.channel.clone(), &[], PATIENCE));
    until("the next to wait", async || lab.channel.status().backends[0].active_calls == 2).await;

    lab.control.put([config::endpoints("api", &lab.at[..2])]).await;
    lab.backend_is(1, BackendState::Ready).await;
    assert_eq!(lab.spread(10).await, [(1, 10)].into());
    lab.backends.remove(0);
    assert_eq!((sent.await.unwrap().is_err(), waiting.await.unwrap().unwrap()), (true, lab.at[1]));
}

#[tokio::test]
async fn a_new_connect_timeout_reaches_the_backends_that_are_there() {
    let mut lab = Lab::new(Kind::Steerway, false).await;
    lab.backends[0].swallow_packets(true);
    lab.control.put(config::service("api", &lab.at[..1])).await;
    lab.backend_is(0, BackendState::Connecting).await;
    lab.control.put([config::cluster("api", json!({"connect_timeout": "0.05s"}))]).await;
    lab.fails_with(&["within 50ms"]).await;
}

#[tokio::test]
async fn a_failed_priority_that_gains_a_dead_backend_holds_up_no_call() {
    let mut lab = Lab::new(Kind::Steerway, false).await;
    let standby = config::locality("b", 1, 1, &lab.at[1..2]);
    let with = |first: &[SocketAddr]| {
        config::assignment("api", json!({"endpoints": [config::locality("a", 0, 1, first), standby]}))
    };
    lab.control.put(config::service("api", &[]).into_iter().chain([with(&[])])).await;
    lab.settles_on(&[1]).await;
    lab.backends[0].swallow_packets(true);
    lab.control.put([with(&lab.at[..1])]).await;
    lab.backend_is(0, BackendState::Connecting).await;

    // With the clock held, a call that waited for the failover timer would never be sent.
    tokio::time::pause();
    let sent = tokio::spawn(call(lab.channel.clone(), &[("x-delay-ms", "100000")], PATIENCE));
    tokio::task::yield_now().await;
    assert_eq!(lab.channel.status().backends[1].active_calls, 1);
    sent.abort();
}
