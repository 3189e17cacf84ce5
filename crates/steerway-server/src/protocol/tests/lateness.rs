//! Since when a client is behind, while make before break holds changes back.

use testkit::resources::{cluster, routes};
use testkit::script::VARIANTS;

use super::ordering::{envoy_on_x, move_route};
use super::*;

impl TestClient {
    fn behind_since(&self, resource_type: &ResourceType) -> Option<Instant> {
        let statuses = self.session.sync_statuses();
        Some(statuses.iter().find(|status| status.resource_type == *resource_type)?.behind?.0)
    }
}

/// The times before and after a publication, since the store reads the real clock.
fn timed(publish: impl FnOnce()) -> std::ops::RangeInclusive<Instant> {
    let before = Instant::now();
    publish();
    before..=Instant::now()
}

#[test]
fn in_a_steady_flow_of_removals_a_client_is_behind_since_the_oldest_that_lingers() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        let names = ["a", "b", "c", "d"];
        put(&store, names.map(|name| cluster(name, 0)));
        peer.accept_all();
        let mut removals = Vec::new();
        for name in names {
            peer.now += Duration::from_secs(2);
            removals.push(timed(|| edit(&store, [], &[(CDS, name)])));
            peer.accept_all();
            // A cluster lingers for 3 s, so the last two do.
            let oldest = &removals[removals.len().saturating_sub(2)];
            assert!(oldest.contains(&peer.behind_since(CDS).unwrap()), "{name} in {variant:?}");
        }
        peer.now += Duration::from_secs(3);
        peer.accept_all();
        assert_eq!(peer.behind_since(CDS), None);
    }
}

#[test]
fn in_a_steady_flow_of_moves_a_client_is_behind_since_the_first_that_it_lacks() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        let first = timed(|| move_route(&store, "x", "y"));
        peer.accept_all();
        peer.subscribe(EDS, &["x", "y"]);
        let endpoints = peer.expect(EDS, &["y"]);
        let move_to = |peer: &mut TestClient, name: &str| {
            let published = timed(|| put(&store, [cluster(name, 0), routes("r", &[name])]));
            peer.accept_all();
            published
        };
        // More moves than are remembered one by one.
        let later: Vec<_> = (0..40).map(|n| move_to(&mut peer, &format!("z{n}"))).collect();
        assert!(first.contains(&peer.behind_since(RDS).unwrap()), "{variant:?}");

        peer.ack(&endpoints);
        move_to(&mut peer, "awaited");
        assert_eq!(peer.script.held(RDS), [routes("r", &["y"])]);
        assert!(later[0].contains(&peer.behind_since(RDS).unwrap()), "{variant:?}");

        let last = move_to(&mut peer, "last");
        peer.fetch(EDS, &["x", "y", "awaited"]);
        assert_eq!(peer.script.held(RDS), [routes("r", &["awaited"])]);
        assert!(last.contains(&peer.behind_since(RDS).unwrap()), "{variant:?}");
    }
}

#[test]
fn a_held_route_keeps_its_time_while_others_are_sent() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        peer.fetch(RDS, &["r", "s"]);
        let held = timed(|| put(&store, [cluster("y", 0), routes("r", &["y"])]));
        peer.accept_all();
        put(&store, [routes("s", &["x"])]);
        peer.accept(RDS, &["s"]);
        peer.expect_silence();
        assert!(held.contains(&peer.behind_since(RDS).unwrap()), "{variant:?}");
    }
}

/// The route has moved from `x` to `y` while Envoy was away, and waits for the endpoints of `y`.
fn reconnected_after_a_move() -> (Store, TestClient) {
    let (store, peer) = envoy_on_x(Variant::Delta);
    move_route(&store, "x", "y");
    let mut peer = peer.reconnect(&store);
    for (resource_type, name) in [(CDS, "*"), (EDS, "x"), (LDS, "*"), (RDS, "r")] {
        peer.fetch(resource_type, &[name]);
    }
    (store, peer)
}

#[test]
fn what_is_held_after_a_reconnect_does_not_take_the_time_of_a_later_edit() {
    let (store, mut peer) = reconnected_after_a_move();
    put(&store, [cluster("z", 0), routes("r", &["z"])]);
    peer.accept_all();
    assert_eq!(peer.script.held(RDS), [routes("r", &["x"])]);
    assert_eq!([CDS, RDS].map(|resource_type| peer.behind_since(resource_type)), [Some(peer.now); 2]);
}

#[test]
fn a_silent_client_is_behind_since_its_first_response_however_many_follow() {
    for variant in VARIANTS {
        let store = store_with([cluster("x", 0)]);
        let mut peer = TestClient::new(&store, variant);
        let first = peer.now;
        peer.subscribe(CDS, &["*"]);
        let mut edits = Vec::new();
        for revision in 1..20 {
            peer.poll().unwrap();
            peer.now += Duration::from_secs(1);
            edits.push(timed(|| put(&store, [cluster("x", revision)])));
        }
        assert_eq!(peer.behind_since(CDS), Some(first), "{variant:?}");

        // The first response only answered a request, so the delay is that of the first edit.
        peer.accept_all();
        assert!(edits[0].contains(&(peer.now - peer.ack_delay.lock().unwrap())), "{variant:?}");
    }
}

#[test]
fn a_first_response_that_had_to_wait_keeps_the_time_of_its_request() {
    // Clusters wait for the request for endpoints, and listeners for that for clusters.
    for resource_type in [CDS, LDS] {
        let (store, peer) = envoy_on_x(Variant::Sotw);
        put(&store, [cluster("x", 1), testkit::resources::http_listener("l", "r", 1)]);
        let mut peer = peer.reconnect(&store);
        let asked = peer.now;
        if resource_type == LDS {
            peer.fetch(EDS, &["x"]);
        }
        peer.subscribe(resource_type, &["*"]);
        if resource_type == LDS {
            peer.wait_for_deadline(2);
            peer.accept(EDS, &["x"]);
        }
        peer.wait_for_deadline(2);
        let response = peer.poll().unwrap();
        assert_eq!(peer.behind_since(resource_type), Some(asked), "{resource_type}");
        peer.ack(&response);
        assert_eq!((peer.behind_since(resource_type), *peer.ack_delay.lock()), (None, None));
    }
}

#[test]
fn what_is_held_after_a_reconnect_keeps_its_time_once_sent_and_has_no_delay() {
    let (_, mut peer) = reconnected_after_a_move();
    let asked = peer.now;
    peer.now += Duration::from_secs(1);
    peer.subscribe(EDS, &["x", "y"]);
    peer.accept(EDS, &["y"]);
    let route = peer.expect(RDS, &["r"]);
    assert_eq!(peer.behind_since(RDS), Some(asked));
    peer.ack(&route);
    assert_eq!(*peer.ack_delay.lock(), None);

    peer.wait_for_deadline(3);
    let removal = peer.poll().unwrap();
    assert_eq!(peer.behind_since(CDS), Some(asked));
    peer.ack(&removal);
    assert_eq!((peer.behind_since(CDS), *peer.ack_delay.lock()), (None, None));
}
