//! A client that comes back, to the same replica or another.

use testkit::resources::{cluster, endpoints, http_listener, routes};
use testkit::script::VARIANTS;

use super::ordering::{envoy_on_x, move_route};
use super::*;

#[test]
fn versions_differ_exactly_when_content_does() {
    for variant in VARIANTS {
        let version = |store: &Store| Peer::new(store, variant).fetch(CDS, &["*"]).remove(0).version;
        let other_history = store_with([cluster("c", 0), cluster("b", 0), cluster("a", 7)]);
        edit(&other_history, [cluster("a", 0)], &[(CDS, "c")]);
        assert_eq!(version(&other_history), version(&store_with([cluster("a", 0), cluster("b", 0)])));
        assert_ne!(version(&other_history), version(&store_with([cluster("a", 1), cluster("b", 0)])));
    }
}

#[test]
fn a_delta_client_is_sent_nothing_that_it_holds() {
    let (_, mut peer) = envoy_on_x(Variant::Delta);
    peer.fetch(EDS, &["x", "blank"]);
    let mut peer = peer.reconnect(&envoy_on_x(Variant::Delta).0);
    for (resource_type, names) in [(CDS, &["*"][..]), (EDS, &["x", "blank"]), (LDS, &["*"]), (RDS, &["r"])] {
        peer.subscribe(resource_type, names);
        assert!(peer.accept(resource_type, &[]).removed.is_empty());
    }
    peer.expect_silence();
    assert_eq!(peer.session.deadline(), None);
}

#[test]
fn a_cluster_deleted_meanwhile_goes_once_the_routes_are_acknowledged() {
    let (store, peer) = envoy_on_x(Variant::Delta);
    move_route(&store, "x", "y");
    put(&store, [http_listener("m", "r", 0)]);
    edit(&store, [], &[(LDS, "l")]);
    let mut peer = peer.reconnect(&store);
    peer.fetch(CDS, &["*"]);
    peer.now += Duration::from_secs(4);
    peer.fetch(EDS, &["x", "y"]);
    assert_eq!(peer.fetch(LDS, &["*"])[0].removed, ["l"]);
    assert_eq!(peer.script.held(EDS), [endpoints("x", [1]), endpoints("y", [2])]);
    peer.fetch(RDS, &["r"]);
    peer.wait_for_deadline(3);
    assert_eq!(peer.accept(CDS, &[]).removed, ["x"]);
}

#[test]
fn a_cluster_deleted_meanwhile_goes_within_ten_seconds_whatever_happens() {
    let (store, peer) = envoy_on_x(Variant::Delta);
    move_route(&store, "x", "y");
    let mut peer = peer.reconnect(&store);
    peer.fetch(CDS, &["*"]);
    peer.wait_for_deadline(9);
    assert_eq!(peer.accept(CDS, &[]).removed, ["x"]);
}

#[test]
fn a_route_changed_meanwhile_waits_for_its_cluster() {
    for variant in VARIANTS {
        let (store, peer) = envoy_on_x(variant);
        put(&store, [cluster("y", 0), routes("r", &["y"])]);
        let mut peer = peer.reconnect(&store);
        for (resource_type, name) in [(CDS, "*"), (EDS, "x"), (LDS, "*"), (RDS, "r")] {
            peer.fetch(resource_type, &[name]);
        }
        assert_eq!(peer.script.held(RDS), [routes("r", &["x"])]);
        peer.fetch(EDS, &["x", "y"]);
        assert_eq!(peer.script.held(RDS), [routes("r", &["y"])]);
    }
}

#[test]
fn a_cluster_changed_meanwhile_is_followed_by_its_endpoints_in_either_order_of_asking() {
    for variant in VARIANTS {
        for order in [[(CDS, "*"), (EDS, "x")], [(EDS, "x"), (CDS, "*")]] {
            let (store, peer) = envoy_on_x(variant);
            put(&store, [cluster("x", 1)]);
            let mut peer = peer.reconnect(&store);
            let answers = order.map(|(resource_type, name)| peer.fetch(resource_type, &[name]));
            assert!(!answers[0].is_empty(), "the first request was held back");
            let last = answers[1].last().unwrap();
            assert_eq!((&last.resource_type, last.names()), (EDS, vec!["x"]));
        }
    }
}

#[test]
fn an_envoy_left_warming_by_the_last_stream_gets_its_endpoints() {
    let (store, peer) = envoy_on_x(Variant::Delta);
    let mut peer = peer.reconnect(&store);
    peer.fetch(EDS, &["x"]);
    peer.wait_for_deadline(2);
    peer.expect(EDS, &["x"]);
}

#[test]
fn an_envoy_left_warming_gets_no_route_before_it_has_asked_for_clusters() {
    let (store, peer) = envoy_on_x(Variant::Delta);
    move_route(&store, "x", "y");
    let mut peer = peer.reconnect(&store);
    for (resource_type, names) in [(EDS, &["x", "y"][..]), (LDS, &["*"]), (RDS, &["r"])] {
        peer.fetch(resource_type, names);
    }
    assert_eq!(peer.script.held(RDS), [routes("r", &["x"])]);
    peer.fetch(CDS, &["*"]);
    assert_eq!(peer.script.held(RDS), [routes("r", &["y"])]);
}
