//! A scripted client and scripted servers on either side of a relay, in memory.

use envoy_types::pb::envoy::service::discovery::v3 as api;
use envoy_types::pb::google::protobuf::Any;
use prost::Message;
use steerway_xds::Resource;
use testkit::resources::{cluster, endpoints, padded_cluster};
use testkit::script::{Reply, Script, VARIANTS, Variant};

use super::*;

const CDS: &ResourceType = &ResourceType::CLUSTER;
const EDS: &ResourceType = &ResourceType::ENDPOINTS;

struct RelayHarness {
    relay: Relay,
    client: Script,
    now: Instant,
}

/// What a server reads in a request.
#[derive(Debug, Default, PartialEq)]
struct UpstreamRequest {
    names: Vec<String>,
    nonce: String,
    initial_versions: Vec<String>,
    is_nack: bool,
}

impl RelayHarness {
    fn new(variant: Variant, cached: CacheState) -> Self {
        let now = Instant::now();
        let mut relay = Relay::new(variant == Variant::Delta, b"", cached, now);
        relay.handle_opened(now);
        Self { relay, client: Script::new(variant, "envoy", "edge"), now }
    }

    /// The client holds the cluster `a` and its endpoints, and the server knows.
    fn synced(variant: Variant) -> Self {
        let mut harness = Self::new(variant, CacheState::Empty);
        for (name, resource) in [("*", cluster("a", 1)), ("a", endpoints("a", [1]))] {
            harness.subscribe(resource.resource_type(), &[name]);
            harness.requests();
            harness.respond("first", &[resource]);
            harness.accept().unwrap();
        }
        harness.requests();
        harness
    }

    fn send_request(&mut self, request: Vec<u8>) {
        self.relay
            .handle_request(&RequestRef::decode(&request, self.relay.delta).unwrap(), self.now)
            .unwrap();
    }

    fn subscribe(&mut self, resource_type: &ResourceType, names: &[&str]) {
        let request = self.client.subscribe(resource_type, names);
        self.send_request(request);
    }

    fn receive(&mut self) -> Option<Reply> {
        self.relay.poll_response().map(|response| self.client.read(&response))
    }

    fn accept(&mut self) -> Option<Vec<Resource>> {
        let reply = self.receive()?;
        let ack = self.client.ack(&reply);
        self.send_request(ack);
        Some(reply.resources)
    }

    fn requests(&mut self) -> Vec<UpstreamRequest> {
        let delta = self.relay.delta;
        let read = |message: Vec<u8>| {
            let request = RequestRef::decode(&message, delta).unwrap();
            UpstreamRequest {
                names: request.names.iter().map(|name| name.to_string()).collect(),
                nonce: request.nonce.into(),
                initial_versions: request
                    .initial_versions
                    .iter()
                    .filter(|(_, version)| !version.is_empty())
                    .map(|(name, _)| name.to_string())
                    .collect(),
                is_nack: request.rejection.is_some(),
            }
        };
        std::iter::from_fn(|| self.relay.poll_request()).map(read).collect()
    }

    fn respond(&mut self, nonce: &str, resources: &[Resource]) {
        let type_url = resources[0].resource_type().url().to_owned();
        let nonce = nonce.to_owned();
        let any = |resource: &Resource| Any { type_url: type_url.clone(), value: resource.as_bytes().into() };
        let wrapped = |resource: &Resource| api::Resource {
            name: resource.name().into(),
            version: nonce.clone(),
            resource: Some(any(resource)),
            ..Default::default()
        };
        let message = if self.relay.delta {
            let resources = resources.iter().map(wrapped).collect();
            api::DeltaDiscoveryResponse { resources, type_url, nonce, ..Default::default() }.encode_to_vec()
        } else {
            let resources = resources.iter().map(any).collect();
            api::DiscoveryResponse {
                resources,
                type_url,
                version_info: nonce.clone(),
                nonce,
                ..Default::default()
            }
            .encode_to_vec()
        };
        self.relay.handle_response(&message, self.now).unwrap();
    }

    fn switch_server(&mut self) -> Vec<UpstreamRequest> {
        self.relay.handle_closed();
        self.relay.handle_opened(self.now);
        self.requests()
    }
}

#[test]
fn the_relay_acks_only_the_first_unchanged_response_of_a_new_server() {
    for variant in VARIANTS {
        let mut harness = RelayHarness::synced(variant);
        harness.switch_server();
        harness.respond("second", &[endpoints("a", [1])]);
        assert_eq!((harness.accept(), &*harness.requests()[0].nonce), (None, "second"));
        // A later repeat has a reason, such as a cluster that is warming.
        harness.respond("third", &[endpoints("a", [1])]);
        assert_eq!(harness.accept(), Some(vec![endpoints("a", [1])]));
    }
}

#[test]
fn a_cluster_that_changed_in_a_move_gets_its_unchanged_endpoints() {
    for variant in VARIANTS {
        let mut harness = RelayHarness::synced(variant);
        harness.switch_server();
        harness.respond("second", &[cluster("a", 2)]);
        harness.respond("third", &[endpoints("a", [1])]);
        assert_eq!(
            [harness.accept(), harness.accept()],
            [Some(vec![cluster("a", 2)]), Some(vec![endpoints("a", [1])])]
        );
    }
}

#[test]
fn an_ack_for_an_earlier_server_does_not_reach_the_next() {
    for variant in VARIANTS {
        let mut harness = RelayHarness::synced(variant);
        harness.respond("old", &[endpoints("a", [2])]);
        let opening = harness.switch_server();
        assert!(opening[1].initial_versions.is_empty(), "a resource in flight has no initial version");
        harness.accept().unwrap();
        assert!(harness.requests().iter().all(|request| request.nonce.is_empty()));
    }
}

#[test]
fn a_nack_carries_the_nonce_of_the_server() {
    for variant in VARIANTS {
        let mut harness = RelayHarness::synced(variant);
        harness.respond("bad", &[cluster("a", 2)]);
        let reply = harness.receive().unwrap();
        let nack = harness.client.nack(&reply, "no");
        harness.send_request(nack);
        assert!(
            matches!(&harness.requests()[..], [UpstreamRequest { nonce, is_nack: true, .. }] if nonce == "bad")
        );
    }
}

#[test]
fn an_unsubscribed_type_is_not_requested_from_the_next_server() {
    for variant in VARIANTS {
        let mut harness = RelayHarness::synced(variant);
        harness.subscribe(EDS, &[]);
        assert!(matches!(&harness.switch_server()[..], [UpstreamRequest { names, .. }] if names == &["*"]));
    }
}

#[test]
fn a_client_that_reads_nothing_costs_bounded_memory_and_loses_nothing() {
    let mut harness = RelayHarness::synced(Variant::Delta);
    for round in 0..12 {
        harness.respond(&round.to_string(), &[padded_cluster("a", (8 << 20) + round)]);
    }
    assert!(!harness.relay.wants_server() && harness.relay.backlog < MAX_BACKLOG_BYTES + (9 << 20));
    harness.relay.handle_closed();
    while harness.accept().is_some() {}
    assert!(harness.relay.wants_server());
    harness.switch_server();
    harness.respond("last", &[cluster("a", 3)]);
    assert_eq!(harness.accept(), Some(vec![cluster("a", 3)]));
}

#[test]
fn a_partial_configuration_is_not_saved() {
    for variant in VARIANTS {
        let mut harness = RelayHarness::synced(variant);
        harness.subscribe(EDS, &["a", "b"]);
        assert!(harness.relay.take_unsaved(harness.now).is_none());
        harness.respond("more", &[endpoints("b", [1])]);
        assert!(harness.relay.take_unsaved(harness.now).is_none());
        harness.accept();
        assert_eq!(harness.relay.take_unsaved(harness.now).unwrap()[1].entries.len(), 2);
    }
}

#[test]
fn the_cache_answers_only_while_no_server_has_answered_or_denied() {
    for variant in VARIANTS {
        let mut earlier = RelayHarness::synced(variant);
        let snapshot = CacheSnapshot::new(earlier.relay.take_unsaved(earlier.now).unwrap());
        let waiting = || {
            let mut harness = RelayHarness::new(variant, CacheState::Standby(snapshot.clone()));
            harness.subscribe(CDS, &["*"]);
            harness
        };
        let mut alone = waiting();
        let mut denied = waiting();
        let mut answered = waiting();
        denied.relay.handle_denial();
        answered.respond("first", &[cluster("b", 1)]);
        let outcomes = [&mut alone, &mut denied, &mut answered]
            .map(|harness| (harness.relay.use_cache().is_some(), harness.accept()));
        assert_eq!(
            outcomes,
            [(true, Some(vec![cluster("a", 1)])), (false, None), (false, Some(vec![cluster("b", 1)]))]
        );
    }
}
