//! Host tables, which go to Envoy host by host.

use std::collections::{BTreeMap, VecDeque};

use steerway_xds::internal::{HOST_TABLE, Refers, host_table};
use testkit::resources::{cluster, endpoints, http_listener, routes, routes_by_host};

use super::*;

const TABLE: &str = "r/vhds";

/// The type as a client names it.
fn vhds() -> ResourceType {
    ResourceType::from_url(HOST_TABLE.url())
}

/// Each host has one domain, and a route to one cluster.
fn hosts(table: &str, hosts: &[(&str, &str)]) -> Resource {
    let hosts: Vec<_> =
        hosts.iter().map(|(domain, cluster)| (std::slice::from_ref(domain), *cluster)).collect();
    host_table(table, &routes_by_host(table, &hosts))
}

fn settings(table: &str) -> Resource {
    routes_by_host(table, &[])
}

fn subscribe_to_all(peer: &mut TestClient, tables: &[&str]) {
    peer.script.legacy_wildcard = true;
    for (resource_type, names) in
        [(CDS, &["*"][..]), (EDS, &["x"]), (LDS, &["*"]), (RDS, tables), (&vhds(), &["*"])]
    {
        peer.subscribe(resource_type, names);
    }
}

/// An Envoy whose listener has the hosts `a` and `b`, which lead to the cluster `x`.
fn envoy() -> (Store, TestClient) {
    let table = hosts(TABLE, &[("a", "x"), ("b", "x")]);
    let store = store_with([
        cluster("x", 0),
        endpoints("x", [1]),
        http_listener("l", TABLE, 0),
        settings(TABLE),
        table,
    ]);
    let mut peer = TestClient::new(&store, Variant::Delta);
    subscribe_to_all(&mut peer, &[TABLE]);
    peer.accept_all();
    assert_eq!(peer.holds(&vhds()), ["r/vhds/a", "r/vhds/b"]);
    (store, peer)
}

#[test]
fn an_edit_sends_only_the_hosts_that_differ() {
    let (store, mut peer) = envoy();
    put(&store, [hosts(TABLE, &[("a", "x"), ("c", "x")])]);
    assert_eq!(peer.accept(&vhds(), &["r/vhds/c"]).removed, ["r/vhds/b"]);
    peer.expect_silence();
    assert!(peer.session.sync_statuses().iter().all(|status| status.behind.is_none()));
}

#[test]
fn hosts_wait_for_their_clusters_together_and_the_old_cluster_goes_last() {
    let (store, mut peer) = envoy();
    let table = hosts(TABLE, &[("a", "y"), ("c", "bootstrap")]);
    edit(&store, [cluster("y", 0), endpoints("y", [2]), table], &[(CDS, "x"), (EDS, "x")]);
    peer.accept(CDS, &["y"]);
    peer.expect_silence();
    peer.subscribe(EDS, &["x", "y"]);
    peer.accept(EDS, &["y"]);
    let reply = peer.expect(&vhds(), &["r/vhds/a", "r/vhds/c"]);
    peer.now += Duration::from_secs(4);
    peer.expect_silence();
    peer.ack(&reply);
    peer.wait_for_deadline(3);
    assert_eq!(peer.accept(CDS, &[]).removed, ["x"]);
}

#[test]
fn a_rejected_cluster_blocks_only_its_own_host() {
    let (store, mut peer) = envoy();
    put(&store, [cluster("y", 0), hosts(TABLE, &[("a", "y"), ("b", "x"), ("c", "x")])]);
    let clusters = peer.expect(CDS, &["y"]);
    peer.nack(&clusters);
    peer.accept_all();
    let held = peer.script.held(&vhds());
    assert_eq!(held.iter().flat_map(|host| host.references(CDS)).collect::<Vec<_>>(), ["x"; 3]);
}

#[test]
fn hosts_wait_until_their_route_table_is_accepted() {
    let (store, mut peer) = envoy();
    put(&store, [settings("s/vhds"), hosts("s/vhds", &[("a", "x")])]);
    peer.expect_silence();
    peer.subscribe(RDS, &[TABLE, "s/vhds"]);
    let table = peer.expect(RDS, &["s/vhds"]);
    peer.expect_silence();
    peer.ack(&table);
    peer.accept(&vhds(), &["s/vhds/a"]);

    // Envoy has dropped the table with its hosts, and still lists those as held.
    peer.fetch(RDS, &[TABLE]);
    peer.subscribe(RDS, &[TABLE, "s/vhds"]);
    peer.accept(RDS, &["s/vhds"]);
    peer.accept(&vhds(), &["s/vhds/a"]);
    peer.fetch(RDS, &[TABLE]);
    let mut peer = peer.reconnect(&store);
    subscribe_to_all(&mut peer, &[TABLE, "s/vhds"]);
    let sent: Vec<_> = peer.accept_all().iter().flat_map(Reply::names).map(String::from).collect();
    assert_eq!(sent, ["s/vhds", "s/vhds/a"]);
}

#[test]
fn the_old_cluster_stays_while_the_new_route_table_is_rejected() {
    let (store, mut peer) = envoy();
    edit(&store, [routes(TABLE, &[]), hosts(TABLE, &[("a", "bootstrap")])], &[(CDS, "x")]);
    let table = peer.expect(RDS, &[TABLE]);
    peer.nack(&table);
    peer.expect_silence();
    peer.now += Duration::from_secs(60);
    peer.expect_silence();
}

#[test]
fn a_removed_table_loses_its_hosts_and_is_never_sent_empty() {
    let (store, mut peer) = envoy();
    edit(&store, [], &[(LDS, "l"), (RDS, TABLE), (&HOST_TABLE, TABLE)]);
    peer.accept(LDS, &[]);
    peer.wait_for_deadline(3);
    assert_eq!(peer.accept(RDS, &[]).removed, [TABLE]);
    assert_eq!(peer.accept(&vhds(), &[]).removed, ["r/vhds/a", "r/vhds/b"]);
}

#[test]
fn a_client_that_reconnects_gets_only_the_hosts_that_differ() {
    let (store, peer) = envoy();
    let mut peer = peer.reconnect(&store);
    subscribe_to_all(&mut peer, &[TABLE]);
    assert!(peer.accept_all().iter().all(|reply| reply.resources.is_empty() && reply.removed.is_empty()));

    put(&store, [hosts(TABLE, &[("a", "x"), ("c", "x")])]);
    let mut peer = peer.reconnect(&store);
    subscribe_to_all(&mut peer, &[TABLE]);
    let sent: Vec<_> = peer.accept_all().iter().flat_map(Reply::names).map(String::from).collect();
    assert_eq!(sent, ["r/vhds/c"]);
    assert_eq!(peer.holds(&vhds()), ["r/vhds/a", "r/vhds/c"]);
}

/// Responses pile up, some are rejected, and the stream breaks. Whatever is accepted, the client has one whole table.
#[test]
fn a_client_never_holds_a_mix_of_two_tables() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (store, mut peer) = envoy();
        let held = |peer: &TestClient| -> BTreeMap<String, String> {
            let of_host = |host: &Resource| {
                let domain = host.name().rsplit('/').next().unwrap().to_owned();
                (domain, host.references(CDS).collect())
            };
            peer.script.held(&vhds()).iter().map(of_host).collect()
        };
        let mut published = vec![held(&peer)];
        let mut unanswered = VecDeque::new();
        for _ in 0..60 {
            match random.u8(..10) {
                0..4 => {
                    let mut table = published[published.len() - 1].clone();
                    table.remove(&random.char('b'..='f').to_string());
                    table.insert(random.char('a'..='f').to_string(), format!("bootstrap {}", random.u8(..3)));
                    let listed: Vec<_> =
                        table.iter().map(|(domain, cluster)| (&**domain, &**cluster)).collect();
                    put(&store, [hosts(TABLE, &listed)]);
                    published.push(table);
                }
                4..7 => unanswered.pop_front().into_iter().for_each(|reply| peer.ack(&reply)),
                7 => match unanswered.pop_front() {
                    Some(reply) if reply.resource_type == vhds() => peer.nack(&reply),
                    other => other.into_iter().for_each(|reply| peer.ack(&reply)),
                },
                8 => peer.now += Duration::from_secs(1),
                _ => {
                    unanswered.clear();
                    peer = peer.reconnect(&store);
                    subscribe_to_all(&mut peer, &[TABLE]);
                }
            }
            unanswered.extend(std::iter::from_fn(|| peer.poll()));
            assert!(published.contains(&held(&peer)), "seed {seed}: {:?} of {published:?}", held(&peer));
        }
        put(&store, [hosts(TABLE, &[("z", "x")])]);
        unanswered.iter().for_each(|reply| peer.ack(reply));
        peer.accept_all();
        assert_eq!(peer.holds(&vhds()), ["r/vhds/z"], "seed {seed}");
    }
}
