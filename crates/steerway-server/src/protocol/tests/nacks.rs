//! What follows a NACK.

use testkit::resources::{cluster, endpoints, routes};
use testkit::script::VARIANTS;

use super::ordering::envoy_on_x;
use super::*;
use crate::protocol::SyncStatus;

#[test]
fn rejected_content_is_recorded_and_not_sent_again_until_it_changes() {
    for variant in VARIANTS {
        let store = store_with([cluster("a", 0)]);
        let mut peer = TestClient::new(&store, variant);
        peer.subscribe(CDS, &["*"]);
        let reply = peer.expect(CDS, &["a"]);
        peer.nack(&reply);
        peer.expect_silence();
        assert_eq!((peer.session.deadline(), &**peer.problems.lock()), (None, &["no good".to_owned()][..]));
        put(&store, [cluster("a", 1)]);
        peer.expect(CDS, &["a"]);
    }
}

#[test]
fn the_good_resources_of_a_rejected_response_get_through() {
    for variant in VARIANTS {
        let names: Vec<_> = (0..500).map(|n| format!("s{n:03}")).collect();
        let store = store_with(names.iter().map(|name| endpoints(name, [1])));
        let mut peer = TestClient::new(&store, variant);
        peer.subscribe(EDS, &names.iter().map(String::as_str).collect::<Vec<_>>());
        let mut responses = 0;
        while let Some(reply) = peer.poll() {
            responses += 1;
            if reply.names().contains(&"s123") { peer.nack(&reply) } else { peer.ack(&reply) }
        }
        assert_eq!(peer.holds(EDS).len(), 499);
        assert!(responses <= 1 + 3 * 8, "{responses} responses");

        put(&store, [endpoints("s007", [2])]);
        peer.accept(EDS, &["s007"]);
        peer.expect_silence();
    }
}

#[test]
fn a_removal_in_a_rejected_response_gets_through() {
    let store = store_with([cluster("old", 0)]);
    let mut peer = TestClient::new(&store, Variant::Delta);
    peer.fetch(CDS, &["*"]);
    edit(&store, [cluster("bad", 0)], &[(CDS, "old")]);
    while let Some(reply) = peer.poll() {
        if reply.resources.is_empty() { peer.ack(&reply) } else { peer.nack(&reply) }
    }
    assert_eq!(peer.holds(CDS), NOTHING);
}

#[test]
fn a_rejected_cluster_does_not_linger() {
    let (store, mut peer) = envoy_on_x(Variant::Sotw);
    put(&store, [cluster("bad", 0)]);
    let reply = peer.expect(CDS, &["bad", "x"]);
    peer.nack(&reply);
    edit(&store, [], &[(CDS, "bad")]);
    peer.expect(CDS, &["x"]);
}

#[test]
fn a_cluster_stays_for_as_long_as_the_route_away_from_it_is_rejected() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        put(&store, [cluster("y", 0)]);
        peer.accept_all();
        peer.fetch(EDS, &["x", "y"]);
        edit(&store, [routes("r", &["y"])], &[(CDS, "x"), (EDS, "x")]);
        let reply = peer.expect(RDS, &["r"]);
        peer.nack(&reply);
        peer.expect_silence();
        peer.now += Duration::from_secs(3600);
        peer.expect_silence();

        put(&store, [routes("r", &["y", "y"])]);
        let fixed = peer.expect(RDS, &["r"]);
        peer.expect_silence();
        peer.ack(&fixed);
        peer.wait_for_deadline(3);
        peer.accept(CDS, peer.listed(&[], &["y"]));
    }
}

fn sync_status(peer: &TestClient, resource_type: &ResourceType) -> SyncStatus {
    peer.session.sync_statuses().into_iter().find(|sync| sync.resource_type == *resource_type).unwrap()
}

fn truncated_list() -> String {
    format!("Error adding/updating cluster(s) bad: {}", "x".repeat(5000))
}

#[test]
fn a_change_that_a_truncated_nack_does_not_list_is_unknown_until_a_whole_one_comes() {
    let (store, mut peer) = envoy_on_x(Variant::Sotw);
    put(&store, [cluster("bad", 0), cluster("y", 0)]);
    let reply = peer.expect(CDS, &["bad", "x", "y"]);
    peer.nack_with(&reply, &truncated_list());
    let sync = sync_status(&peer, CDS);
    assert_eq!((sync.unconfirmed(), sync.resource("y").unwrap().is_accepted), (1, false));

    put(&store, [cluster("bad", 1)]);
    let reply = peer.expect(CDS, &["bad", "x", "y"]);
    peer.nack_with(&reply, "Error adding/updating cluster(s) bad: short");
    let sync = sync_status(&peer, CDS);
    assert_eq!((sync.unconfirmed(), sync.resource("y").unwrap().is_accepted), (0, true));
}

#[test]
fn after_a_truncated_nack_a_route_waits_until_the_client_subscribes_to_its_clusters_endpoints() {
    let (store, mut peer) = envoy_on_x(Variant::Sotw);
    put(&store, [cluster("bad", 0), cluster("y", 0), endpoints("y", [2]), routes("r", &["y"])]);
    let reply = peer.expect(CDS, &["bad", "x", "y"]);
    peer.nack_with(&reply, &truncated_list());
    peer.expect_silence();
    peer.now += Duration::from_secs(3600);
    peer.expect_silence();

    peer.subscribe(EDS, &["x", "y"]);
    let reply = peer.expect(EDS, &["y"]);
    peer.expect_silence();
    peer.ack(&reply);
    peer.expect(RDS, &["r"]);
}
