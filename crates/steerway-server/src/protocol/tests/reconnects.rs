//! A client that reconnects, to the same replica or another.

use steerway_xds::internal::provisional;
use testkit::resources::{cluster, endpoints, http_listener, routes};
use testkit::script::VARIANTS;

use super::ordering::{envoy_on_x, move_route};
use super::*;

#[test]
fn versions_differ_exactly_when_content_does() {
    for variant in VARIANTS {
        let version = |store: &Store| TestClient::new(store, variant).fetch(CDS, &["*"]).remove(0).version;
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
    peer.fetch(LDS, &["*"]);
    assert_eq!(peer.script.held(EDS), [endpoints("x", [1]), endpoints("y", [2])]);
    peer.fetch(RDS, &["r"]);
    assert_eq!(peer.holds(LDS), ["m"]);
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
            // In SotW, the request for endpoints says which clusters the client holds.
            let waits_for_endpoints = variant == Variant::Sotw && order[0].0 == CDS;
            assert_eq!(answers[0].is_empty(), waits_for_endpoints);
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

/// Reconnects and, as Envoy does, subscribes to everything before it reads anything.
fn reconnect_and_subscribe(peer: TestClient, store: &Store) -> TestClient {
    let mut peer = peer.reconnect(store);
    for resource_type in [CDS, EDS, LDS, RDS] {
        let names = peer.script.names(resource_type);
        peer.subscribe(resource_type, &names.iter().map(String::as_str).collect::<Vec<_>>());
    }
    peer
}

fn on_y() -> Store {
    store_with([cluster("y", 0), endpoints("y", [2]), http_listener("l", "r", 0), routes("r", &["y"])])
}

#[test]
fn a_sotw_envoy_keeps_a_cluster_that_was_removed_meanwhile_until_its_route_has_moved() {
    let (store, peer) = envoy_on_x(Variant::Sotw);
    move_route(&store, "x", "never used");
    move_route(&store, "never used", "y");
    let mut peer = reconnect_and_subscribe(peer, &store);
    peer.accept_all();
    assert_eq!(
        (peer.holds(CDS), peer.script.held(RDS)),
        (vec!["x".into(), "y".into()], vec![routes("r", &["x"])])
    );
    peer.fetch(EDS, &["x", "y"]);
    assert_eq!(peer.script.held(RDS), [routes("r", &["y"])]);
    assert_eq!(peer.script.held(EDS)[0], endpoints("x", [1]));
    peer.wait_for_deadline(3);
    peer.accept(CDS, &["y"]);
}

#[test]
fn a_sotw_envoy_keeps_a_cluster_that_only_another_stage_has_or_had() {
    for has_halted in [false, true] {
        let (store, stage) = (on_y(), crate::store::stage_prefix(0));
        let mut batch = Batch::new();
        batch.layer(&stage).put(cluster("x", 0));
        store.publish(batch);
        if has_halted {
            let mut batch = Batch::new();
            batch.layer(&stage).remove(CDS, "x");
            store.publish(batch);
        }
        let mut peer = reconnect_and_subscribe(envoy_on_x(Variant::Sotw).1, &store);
        peer.accept_all();
        assert_eq!(peer.holds(CDS), ["x", "y"]);
        peer.fetch(EDS, &["x", "y"]);
        peer.wait_for_deadline(3);
        peer.accept(CDS, &["y"]);
    }
}

#[test]
fn a_sotw_envoy_that_loses_an_unknown_cluster_gets_its_route_right_behind_the_endpoints() {
    let (_, peer) = envoy_on_x(Variant::Sotw);
    let mut peer = reconnect_and_subscribe(peer, &on_y());
    peer.expect(CDS, &["y"]);
    peer.accept_all();
    peer.subscribe(EDS, &["y"]);
    peer.expect(EDS, &["y"]);
    peer.expect(RDS, &["r"]);
}

#[test]
fn a_sotw_envoy_that_has_the_new_cluster_gets_its_route_before_it_loses_an_unknown_one() {
    let (store, mut peer) = envoy_on_x(Variant::Sotw);
    put(&store, [cluster("y", 0), endpoints("y", [2])]);
    peer.fetch(EDS, &["x", "y"]);
    let mut peer = reconnect_and_subscribe(peer, &on_y());
    assert!(peer.accept_all().iter().all(|reply| reply.resource_type != *CDS));
    assert_eq!(peer.script.held(RDS), [routes("r", &["y"])]);
    peer.wait_for_deadline(3);
    peer.accept(CDS, &["y"]);
}

#[test]
fn a_sotw_envoy_without_endpoints_is_answered_too() {
    let store = store_with([cluster("x", 0)]);
    let mut peer = TestClient::new(&store, Variant::Sotw);
    peer.fetch(CDS, &["*"]);
    let mut peer = peer.reconnect(&on_y());
    peer.subscribe(CDS, &["*"]);
    peer.wait_for_deadline(2);
    peer.expect(CDS, &["y"]);
}

#[test]
fn provisional_endpoints_go_only_to_a_client_that_has_none() {
    for variant in VARIANTS {
        let (store, peer) = envoy_on_x(variant);
        put(&store, [provisional(endpoints("x", [])), cluster("x", 1)]);
        let mut peer = reconnect_and_subscribe(peer, &store);
        peer.accept_all();
        let mut peer = reconnect_and_subscribe(peer, &store);
        peer.accept_all();
        assert_eq!(peer.script.held(EDS), [endpoints("x", [1])]);
        assert!(peer.session.sync_statuses().iter().all(|status| status.behind.is_none()));
        assert_eq!(TestClient::new(&store, variant).fetch(EDS, &["x"])[0].resources, [endpoints("x", [])]);

        put(&store, [endpoints("x", [])]);
        assert_eq!(peer.accept(EDS, &["x"]).resources, [endpoints("x", [])]);
    }
}

#[test]
fn an_envoy_left_warming_gets_its_routes_after_the_endpoints_that_end_the_warming() {
    for variant in VARIANTS {
        let (store, peer) = envoy_on_x(variant);
        move_route(&store, "x", "y");
        let mut peer = peer.reconnect(&store);
        for (resource_type, name) in [(EDS, "x"), (LDS, "*"), (RDS, "r")] {
            peer.fetch(resource_type, &[name]);
        }
        assert_eq!(peer.script.held(EDS), [endpoints("x", [1])]);
        peer.wait_for_deadline(2);
        peer.accept(EDS, &["x"]);
        peer.wait_for_deadline(2);
        peer.expect(RDS, &["r"]);
    }
}

#[test]
fn a_removed_cluster_that_a_sotw_envoy_has_in_an_older_version_comes_with_its_last_endpoints() {
    let (store, peer) = envoy_on_x(Variant::Sotw);
    put(&store, [cluster("x", 1), endpoints("x", [7])]);
    move_route(&store, "x", "y");
    let mut peer = reconnect_and_subscribe(peer, &store);
    assert_eq!(peer.expect(CDS, &["x", "y"]).resources[0], cluster("x", 1));
    assert_eq!(peer.expect(EDS, &["x"]).resources, [endpoints("x", [7])]);
}

#[test]
fn a_sotw_envoy_keeps_a_cluster_that_is_removed_while_an_unknown_one_lingers() {
    let (store, mut peer) = envoy_on_x(Variant::Sotw);
    edit(&store, [cluster("y", 0), endpoints("y", [2])], &[]);
    peer.fetch(EDS, &["x", "y"]);
    let store = on_y();
    let mut peer = reconnect_and_subscribe(peer, &store);
    peer.accept_all();
    move_route(&store, "y", "z");
    peer.expect(CDS, &["y", "z"]);
}
