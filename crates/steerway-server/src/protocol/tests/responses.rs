//! Which subscriptions get which responses.

use testkit::resources::{cluster, endpoints, http_listener, padded_cluster, routes, secret};
use testkit::script::VARIANTS;

use super::*;
use crate::store::blank;

#[test]
fn unknown_endpoints_and_routes_get_a_blank_and_then_the_real_thing() {
    for variant in VARIANTS {
        for (resource_type, real) in [(EDS, endpoints("a", [1])), (RDS, routes("a", &["x"]))] {
            let store = store_with([]);
            let mut peer = TestClient::new(&store, variant);
            peer.subscribe(resource_type, &["a"]);
            let reply = peer.accept(resource_type, &["a"]);
            assert_eq!((reply.resources[0].as_bytes(), reply.removed.len()), (&b"\n\x01a"[..], 0));
            put(&store, [real.clone()]);
            assert_eq!(peer.accept(resource_type, &["a"]).resources, [real]);
        }
    }
}

#[test]
fn removed_endpoints_become_an_empty_assignment() {
    for variant in VARIANTS {
        let store = store_with([cluster("a", 0), endpoints("a", [1]), http_listener("l", "r", 0)]);
        let mut peer = TestClient::new(&store, variant);
        for (resource_type, name) in [(CDS, "*"), (EDS, "a"), (LDS, "*")] {
            peer.fetch(resource_type, &[name]);
        }
        edit(&store, [], &[(EDS, "a")]);
        assert_eq!(peer.accept(EDS, &["a"]).resources, [blank(EDS, "a").unwrap()]);
    }
}

#[test]
fn clusters_listeners_and_secrets_are_never_invented() {
    for resource_type in [CDS, LDS, SDS] {
        let mut delta = TestClient::new(&store_with([]), Variant::Delta);
        delta.subscribe(resource_type, &["a"]);
        assert_eq!(delta.accept(resource_type, &[]).removed, ["a"]);

        let mut sotw = TestClient::new(&store_with([]), Variant::Sotw);
        sotw.subscribe(resource_type, &["a"]);
        if resource_type != SDS {
            assert_eq!(sotw.accept(resource_type, &[]).not_found, ["a"]);
        }
        sotw.expect_silence();
    }
}

#[test]
fn both_spellings_of_a_wildcard_are_answered_even_when_empty() {
    for variant in VARIANTS {
        for spelling in [&["*"][..], &[]] {
            let store = store_with([]);
            let mut peer = TestClient::new(&store, variant);
            peer.subscribe(CDS, spelling);
            peer.accept(CDS, &[]);
            peer.expect_silence();
            put(&store, [cluster("a", 0)]);
            peer.accept(CDS, &["a"]);
        }
    }
}

#[test]
fn an_empty_list_after_names_means_nothing() {
    for variant in VARIANTS {
        let store = store_with([cluster("a", 0), cluster("b", 0)]);
        let mut peer = TestClient::new(&store, variant);
        peer.fetch(CDS, &["a"]);
        peer.subscribe(CDS, &NOTHING);
        put(&store, [cluster("a", 1), cluster("c", 0)]);
        peer.expect_silence();
    }
}

#[test]
fn a_name_dropped_beside_a_wildcard_is_settled_either_way() {
    let mut peer = TestClient::new(&store_with([cluster("a", 0)]), Variant::Delta);
    peer.fetch(CDS, &["*", "a", "b"]);
    peer.subscribe(CDS, &["*"]);
    assert_eq!(peer.accept(CDS, &["a"]).removed, ["b"]);
}

#[test]
fn subscribing_again_in_delta_gets_the_resource_again() {
    let mut peer = TestClient::new(&store_with([secret("a")]), Variant::Delta);
    let request = peer.script.subscribe(SDS, &["a"]);
    for _ in 0..2 {
        peer.send(&request).unwrap();
        peer.accept(SDS, &["a"]);
    }
}

#[test]
fn state_of_the_world_repeats_listeners_but_not_endpoints() {
    let store = store_with([
        http_listener("a", "r", 0),
        http_listener("b", "r", 0),
        endpoints("a", [1]),
        endpoints("b", [1]),
    ]);
    let mut peer = TestClient::new(&store, Variant::Sotw);
    peer.fetch(LDS, &["a", "b"]);
    peer.fetch(EDS, &["a", "b"]);
    put(&store, [http_listener("a", "r", 1), endpoints("b", [2])]);
    peer.accept(LDS, &["a", "b"]);
    peer.accept(EDS, &["b"]);
}

#[test]
fn new_names_count_under_a_stale_nonce() {
    let store = store_with([endpoints("a", [1]), endpoints("b", [1])]);
    let mut peer = TestClient::new(&store, Variant::Sotw);
    peer.fetch(EDS, &["a"]);
    put(&store, [endpoints("a", [2])]);
    peer.expect(EDS, &["a"]);
    peer.subscribe(EDS, &["a", "b"]);
    peer.expect(EDS, &["b"]);
}

#[test]
fn a_write_that_changes_nothing_sends_nothing() {
    for variant in VARIANTS {
        let store = store_with([cluster("a", 0)]);
        let mut peer = TestClient::new(&store, variant);
        peer.fetch(CDS, &["*"]);
        let mut batch = Batch::new();
        batch.put(cluster("b", 0)).replace([cluster("a", 0)]);
        assert_eq!(store.publish(batch), 0);
        put(&store, [cluster("a", 1)]);
        put(&store, [cluster("a", 0)]);
        peer.expect_silence();
    }
}

#[test]
fn any_other_type_is_served_as_it_is() {
    let things = ResourceType::from_url("example.test/Thing");
    let thing = Resource::from_encoded(things.clone(), "t", b"\n\x01t\x10\x07".into()).unwrap();
    for variant in VARIANTS {
        let mut peer = TestClient::new(&store_with([thing.clone()]), variant);
        assert_eq!(peer.fetch(&things, &["t"])[0].resources, std::slice::from_ref(&thing));
    }
}

#[test]
fn a_client_that_does_not_answer_gets_the_newest_state_every_second() {
    for variant in VARIANTS {
        let store = store_with([]);
        let mut peer = TestClient::new(&store, variant);
        peer.fetch(EDS, &["a"]);
        let replies = (1..=100).filter_map(|port| {
            put(&store, [endpoints("a", [port])]);
            peer.poll()
        });
        assert_eq!(replies.count(), 4);
        for port in 101..=120 {
            put(&store, [endpoints("a", [port])]);
            peer.wait_for_deadline(1);
            assert_eq!(peer.expect(EDS, &["a"]).resources, [endpoints("a", [port])]);
        }
    }
}

#[test]
fn streams_share_a_large_response_until_all_have_answered() {
    let store = store_with([]);
    let mut peers = [TestClient::new(&store, Variant::Sotw), TestClient::new(&store, Variant::Sotw)];
    peers.iter_mut().for_each(|peer| drop(peer.fetch(CDS, &["*"])));
    put(&store, [padded_cluster("a", 100_000)]);
    let responses = peers.each_mut().map(|peer| peer.session.poll_response(peer.now).unwrap());
    assert!(Arc::ptr_eq(&responses[0].body, &responses[1].body));

    let body = Arc::downgrade(&responses[0].body);
    for (peer, response) in peers.iter_mut().zip(responses) {
        peer.ack(&peer.script.read(&[&response.body.bytes[..], &response.tail()].concat()));
    }
    assert_eq!(body.strong_count(), 0);
}

#[test]
fn a_silent_client_keeps_only_its_latest_response_in_memory() {
    for variant in VARIANTS {
        let store = store_with([]);
        // Only a group of several streams shares its bodies.
        let mut peers = [TestClient::new(&store, variant), TestClient::new(&store, variant)];
        peers.iter_mut().for_each(|peer| drop(peer.fetch(CDS, &["*"])));
        let peer = &mut peers[0];
        let bodies = ["a", "b", "c"].map(|name| {
            put(&store, [padded_cluster(name, 100_000)]);
            Arc::downgrade(&peer.session.poll_response(peer.now).unwrap().body)
        });
        assert_eq!(bodies.map(|body| body.strong_count()), [0, 0, 1], "{variant:?}");
    }
}

#[test]
fn requests_past_a_limit_end_the_stream_and_name_it() {
    let mut peer = TestClient::new(&store_with([]), Variant::Delta);
    let long_name = peer.script.subscribe(EDS, &["x".repeat(3000)]);
    assert!(peer.send(&long_name).unwrap_err().message().contains("limit of 2048"));
    assert_eq!(peer.send(b"\xff\xff").unwrap_err().code(), tonic::Code::InvalidArgument);
    assert!(peer.send(b"").unwrap_err().message().contains("type_url"));
    let many_names = b"\x1a\x01a".repeat(500_001);
    assert!(peer.send(&many_names).unwrap_err().message().contains("500000 names"));
    let mut types = (0..100).map(|n| {
        let request = peer.script.subscribe(&ResourceType::from_url(&format!("t{n}")), &["a"]);
        peer.send(&request)
    });
    assert_eq!(types.position(|result| result.is_err()), Some(64));
}
