//! Make before break, and the resends that warming needs.

use testkit::resources::{
    cluster, cluster_with_secret, endpoints, http_listener, routes, secret, tcp_listener, tls_listener,
};
use testkit::script::VARIANTS;

use super::*;

/// An Envoy whose listener `l` has routes `r` to cluster `x`.
pub(super) fn envoy_on_x(variant: Variant) -> (Store, TestClient) {
    let store =
        store_with([cluster("x", 0), endpoints("x", [1]), http_listener("l", "r", 0), routes("r", &["x"])]);
    let mut peer = TestClient::new(&store, variant);
    for (resource_type, name) in [(CDS, "*"), (EDS, "x"), (LDS, "*"), (RDS, "r")] {
        peer.fetch(resource_type, &[name]);
    }
    (store, peer)
}

pub(super) fn move_route(store: &Store, from: &str, to: &str) {
    edit(store, [cluster(to, 0), endpoints(to, [2]), routes("r", &[to])], &[(CDS, from), (EDS, from)]);
}

#[test]
fn a_route_move_makes_before_it_breaks() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        move_route(&store, "x", "y");
        let clusters = peer.expect(CDS, peer.listed(&["y"], &["x", "y"]));
        assert!(clusters.removed.is_empty());
        peer.expect_silence();
        peer.subscribe(EDS, &["x", "y"]);
        peer.accept(EDS, &["y"]);
        peer.expect_silence();
        peer.ack(&clusters);
        let route = peer.expect(RDS, &["r"]);
        peer.expect_silence();

        peer.now += Duration::from_secs(4);
        peer.expect_silence();
        peer.ack(&route);
        peer.wait_for_deadline(3);
        assert_eq!(peer.script.held(EDS)[0], endpoints("x", [1]));
        peer.accept(CDS, peer.listed(&[], &["y"]));
        assert_eq!(peer.holds(CDS), ["y"]);
    }
}

#[test]
fn a_first_route_waits_for_a_cluster_that_came_while_envoy_started() {
    for variant in VARIANTS {
        let store = store_with([cluster("x", 0), routes("r", &["x"])]);
        let mut peer = TestClient::new(&store, variant);
        peer.fetch(CDS, &["*"]);
        move_route(&store, "x", "y");
        let clusters = peer.poll().unwrap();
        peer.subscribe(RDS, &["r"]);
        peer.expect_silence();
        peer.ack(&clusters);
        peer.expect(RDS, &["r"]);
    }
}

#[test]
fn the_route_waits_for_the_endpoints_too() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        move_route(&store, "x", "y");
        assert_eq!(peer.accept_all().len(), 1);
        peer.subscribe(EDS, &["x", "y"]);
        let reply = peer.expect(EDS, &["y"]);
        peer.expect_silence();
        peer.ack(&reply);
        peer.expect(RDS, &["r"]);
    }
}

#[test]
fn every_wait_is_bounded() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        move_route(&store, "x", "y");
        peer.poll().unwrap();
        peer.wait_for_deadline(5);
        peer.expect(RDS, &["r"]);
        assert_eq!(*peer.problems.lock(), ["r gave up on y"]);
        peer.wait_for_deadline(4);
        peer.accept(CDS, peer.listed(&[], &["y"]));
    }
}

#[test]
fn a_lingering_cluster_does_not_delay_the_next_change() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        for (from, to, all) in [("x", "y", &["x", "y"][..]), ("y", "z", &["x", "y", "z"])] {
            move_route(&store, from, to);
            peer.accept_all();
            peer.fetch(EDS, all);
            assert_eq!(peer.script.held(RDS), [routes("r", &[to])]);
            assert_eq!(peer.holds(CDS), all);
        }
    }
}

#[test]
fn a_steady_flow_of_moves_does_not_hold_the_route_back() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        move_route(&store, "x", "y");
        peer.accept_all();
        peer.subscribe(EDS, &["x", "y"]);
        let reply = peer.expect(EDS, &["y"]);
        move_route(&store, "y", "z");
        peer.accept_all();
        peer.ack(&reply);
        assert_eq!(peer.expect(RDS, &["r"]).resources, [routes("r", &["y"])]);
    }
}

#[test]
fn a_route_to_a_cluster_withdrawn_too_early_is_skipped() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        move_route(&store, "x", "y");
        peer.accept_all();
        move_route(&store, "y", "z");
        peer.accept_all();
        peer.fetch(EDS, &["x", "y"]);
        assert_eq!(peer.script.held(RDS), [routes("r", &["x"])]);
        peer.fetch(EDS, &["x", "y", "z"]);
        assert_eq!(peer.script.held(RDS), [routes("r", &["z"])]);
    }
}

#[test]
fn one_waiting_route_does_not_hold_up_another() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        peer.fetch(RDS, &["r", "s"]);
        put(&store, [cluster("y", 0), routes("r", &["y"]), routes("s", &["x"])]);
        peer.poll().unwrap();
        peer.expect(RDS, &["s"]);
    }
}

#[test]
fn a_tcp_listener_waits_for_its_cluster() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        put(&store, [cluster("y", 0), tcp_listener("t", "y")]);
        peer.accept_all();
        assert_eq!(peer.holds(LDS), ["l"]);
        peer.fetch(EDS, &["x", "y"]);
        assert_eq!(peer.holds(LDS), ["l", "t"]);
    }
}

#[test]
fn a_draining_listener_keeps_its_routes_for_a_while() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        edit(&store, [], &[(LDS, "l"), (RDS, "r")]);
        peer.accept(LDS, &[]);
        peer.wait_for_deadline(3);
        peer.accept(RDS, &["r"]);
    }
}

#[test]
fn routes_deleted_under_a_live_listener_are_blank_at_once() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        edit(&store, [], &[(RDS, "r")]);
        assert_eq!(peer.accept(RDS, &["r"]).resources[0].as_bytes(), b"\n\x01r");
    }
}

#[test]
fn grpc_gets_the_route_first_and_keeps_the_old_cluster_until_it_lets_go() {
    for variant in VARIANTS {
        let (store, _) = envoy_on_x(variant);
        let mut peer = TestClient::new(&store, variant);
        for (resource_type, name) in [(LDS, "l"), (RDS, "r"), (CDS, "x"), (EDS, "x")] {
            peer.fetch(resource_type, &[name]);
        }
        move_route(&store, "x", "y");
        peer.accept(RDS, &["r"]);
        peer.expect_silence();
        peer.fetch(CDS, &["x", "y"]);
        assert_eq!(peer.holds(CDS), ["x", "y"]);
        peer.subscribe(CDS, &["y"]);
        peer.subscribe(EDS, &["y"]);
        peer.accept(EDS, &["y"]);
        peer.expect_silence();
        assert_eq!(peer.session.deadline(), None);
    }
}

#[test]
fn a_changed_cluster_is_followed_by_its_endpoints_even_across_their_ack() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        put(&store, [endpoints("x", [2])]);
        let crossing = peer.expect(EDS, &["x"]);
        put(&store, [cluster("x", 1)]);
        peer.expect(CDS, &["x"]);
        peer.ack(&crossing);
        peer.accept(EDS, &["x"]);
        peer.expect_silence();
    }
}

#[test]
fn a_changed_cluster_is_followed_by_its_secret() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        put(&store, [cluster_with_secret("x", "key", 0), secret("key"), secret("other")]);
        peer.fetch(SDS, &["key", "other"]);
        put(&store, [cluster_with_secret("x", "key", 1)]);
        peer.expect(CDS, &["x"]);
        peer.expect(EDS, &["x"]);
        peer.expect(SDS, &["key"]);
    }
}

#[test]
fn a_changed_listener_is_followed_only_by_the_secrets_that_envoy_waits_for() {
    for variant in VARIANTS {
        let store = store_with([
            tls_listener("l", &["a"], 0),
            tls_listener("m", &["b"], 0),
            secret("a"),
            secret("b"),
        ]);
        let mut peer = TestClient::new(&store, variant);
        peer.fetch(LDS, &["*"]);
        peer.fetch(SDS, &["a", "b"]);
        let resent_after = |peer: &mut TestClient, listener| {
            put(&store, [listener]);
            peer.accept(LDS, peer.listed(&["l"], &["l", "m"]));
            peer.accept_all().iter().flat_map(Reply::names).map(String::from).collect::<Vec<_>>()
        };
        assert_eq!(resent_after(&mut peer, tls_listener("l", &["a", "b"], 0)), ["b"]);
        assert_eq!(resent_after(&mut peer, tls_listener("l", &["b", "a"], 0)), NOTHING);
        // Under another config source they are new subscriptions, for which Envoy sends no request.
        assert_eq!(resent_after(&mut peer, tls_listener("l", &["b", "a"], 1)), ["a", "b"]);
    }
}
