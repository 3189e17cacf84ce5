//! What stays with an Envoy that NACKs its replacement, or is slow to warm it.

use envoy_types::pb::envoy::config::route::v3::{RouteConfiguration, route, route_action};
use testkit::resources::{
    checked_cluster, cluster, endpoints, http_listener, listener_at, routes, routes_by_host,
};
use testkit::script::VARIANTS;

use super::ordering::{envoy_on_x, move_route};
use super::*;

const HOUR: Duration = Duration::from_secs(3600);

impl TestClient {
    #[track_caller]
    fn expect_silence_for_good(&mut self) {
        for _ in 0..3 {
            self.expect_silence();
            self.now += HOUR;
        }
        assert_eq!(self.session.deadline(), None);
    }
}

#[test]
fn a_route_and_its_old_cluster_stay_until_a_rejected_cluster_is_fixed() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        move_route(&store, "x", "y");
        let clusters = peer.poll().unwrap();
        peer.nack(&clusters);
        peer.expect_silence_for_good();

        put(&store, [cluster("y", 1)]);
        peer.accept_all();
        peer.fetch(EDS, &["x", "y"]);
        assert_eq!(peer.script.held(RDS), [routes("r", &["y"])]);
        assert_eq!(peer.holds(CDS), ["x", "y"]);
    }
}

#[test]
fn a_route_does_not_wait_for_a_cluster_that_envoy_took_from_a_list_that_it_rejected() {
    let (store, mut peer) = envoy_on_x(Variant::Sotw);
    put(&store, [cluster("y", 0), cluster("very", 0), routes("r", &["y"])]);
    let clusters = peer.poll().unwrap();
    peer.nack_with(&clusters, "Error adding/updating cluster(s) very: no such extension");
    peer.fetch(EDS, &["x", "y"]);
    assert_eq!(peer.script.held(RDS), [routes("r", &["y"])]);
}

#[test]
fn a_new_table_does_not_wait_for_a_rejected_cluster() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        put(&store, [cluster("y", 0), routes("s", &["x", "y"])]);
        let clusters = peer.poll().unwrap();
        peer.nack(&clusters);
        peer.subscribe(RDS, &["r", "s"]);
        peer.expect(RDS, &["s"]);
    }
}

#[test]
fn only_the_hosts_that_need_a_rejected_cluster_keep_their_old_routes() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        let before: [(&[&str], _); 3] =
            [(&["a.test", "b.test"], "x"), (&["gone.shop"], "w"), (&["*.test"], "v")];
        put(&store, [routes_by_host("r", &before)]);
        peer.accept_all();
        let after: [(&[&str], _); 3] =
            [(&["a.test", "new.test", "*.shop"], "y"), (&["b.test"], "z"), (&["*"], "z")];
        put(&store, [cluster("y", 0), routes_by_host("r", &after)]);
        let clusters = peer.poll().unwrap();
        peer.nack(&clusters);

        let table: RouteConfiguration = peer.accept(RDS, &["r"]).decode("r");
        let mut outcome = Vec::new();
        for host in table.virtual_hosts {
            let to = host.routes.first().map(|first| match &first.action {
                Some(route::Action::Route(action)) => match &action.cluster_specifier {
                    Some(route_action::ClusterSpecifier::Cluster(name)) => name.clone(),
                    other => panic!("{other:?}"),
                },
                other => panic!("{other:?}"),
            });
            outcome.extend(
                host.domains.iter().map(|domain| format!("{domain} {}", to.as_deref().unwrap_or("-"))),
            );
        }
        outcome.sort();
        assert_eq!(outcome, ["* z", "*.shop -", "a.test x", "b.test z", "gone.shop w", "new.test v"]);
        peer.expect_silence_for_good();
    }
}

#[test]
fn a_route_waits_for_as_long_as_the_first_health_check_can_take() {
    for (variant, answers) in VARIANTS.into_iter().flat_map(|variant| [(variant, true), (variant, false)]) {
        let (store, mut peer) = envoy_on_x(variant);
        edit(&store, [checked_cluster("y", 30), endpoints("y", [2]), routes("r", &["y"])], &[(CDS, "x")]);
        let clusters = peer.poll().unwrap();
        peer.fetch(EDS, &["x", "y"]);
        for _ in 0..30 {
            peer.now += Duration::from_secs(1);
            peer.expect_silence();
        }
        if answers {
            peer.ack(&clusters);
        } else {
            peer.wait_for_deadline(7);
            peer.wait_for_deadline(5);
        }
        peer.expect(RDS, &["r"]);
    }
}

#[test]
fn a_listener_goes_once_its_successor_has_its_routes() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        edit(&store, [http_listener("m", "s", 0), routes("s", &["x"])], &[(LDS, "l"), (RDS, "r")]);
        peer.accept_all();
        assert_eq!(peer.holds(LDS), ["l", "m"]);
        peer.fetch(RDS, &["r", "s"]);
        assert_eq!(peer.holds(LDS), ["m"]);
    }
}

#[test]
fn a_listener_and_all_that_it_needs_stay_while_one_successor_after_another_is_rejected() {
    for variant in VARIANTS {
        let (store, mut peer) = envoy_on_x(variant);
        edit(&store, [listener_at("m", "1")], &[(LDS, "l"), (RDS, "r"), (CDS, "x"), (EDS, "x")]);
        for (name, next) in [("m", "n"), ("n", "o")] {
            while let Some(reply) = peer.poll() {
                assert!(reply.resource_type == *LDS && !reply.removed.contains(&"l".into()), "{reply:?}");
                match reply.names().contains(&name) {
                    true => peer.nack(&reply),
                    false => peer.ack(&reply),
                }
            }
            peer.expect_silence_for_good();
            edit(&store, [listener_at(next, next)], &[(LDS, name)]);
        }
        peer.accept_all();
        assert_eq!(peer.holds(LDS), ["o"]);
    }
}

#[test]
fn a_listener_that_is_renamed_makes_room_for_its_successor() {
    for variant in VARIANTS {
        let store = store_with([listener_at("l", "1")]);
        let mut peer = TestClient::new(&store, variant);
        peer.fetch(LDS, &["*"]);
        edit(&store, [listener_at("m", "1")], &[(LDS, "l")]);
        peer.accept(LDS, &["m"]);
        assert_eq!(peer.holds(LDS), ["m"]);
    }
}

#[test]
fn a_listener_that_was_renamed_meanwhile_makes_room_when_envoy_says_so() {
    let store = store_with([listener_at("l", "1")]);
    let mut peer = TestClient::new(&store, Variant::Delta);
    peer.fetch(LDS, &["*"]);
    let store = store_with([listener_at("m", "1")]);
    let mut peer = peer.reconnect(&store);
    peer.subscribe(LDS, &["*"]);
    let first = peer.expect(LDS, &["m"]);
    peer.nack_with(&first, "error adding listener: 'm' has duplicate address '1' as existing listener");
    assert_eq!(peer.accept(LDS, &["m"]).removed, ["l"]);
    peer.expect_silence_for_good();
}

#[test]
fn a_rejected_listener_keeps_only_those_that_went_when_it_came() {
    let store = store_with([listener_at("a", "1"), listener_at("b", "2"), listener_at("c", "3")]);
    let mut peer = TestClient::new(&store, Variant::Delta);
    peer.fetch(LDS, &["*"]);
    edit(&store, [listener_at("bad", "4")], &[(LDS, "a")]);
    let first = peer.expect(LDS, &["bad"]);
    peer.nack(&first);
    edit(&store, [], &[(LDS, "b")]);
    peer.accept_all();
    edit(&store, [listener_at("d", "5")], &[(LDS, "c")]);
    peer.accept_all();
    assert_eq!(peer.holds(LDS), ["a", "d"]);
    peer.expect_silence_for_good();
}
