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

struct Bench {
    relay: Relay,
    client: Script,
    now: Instant,
}

/// What a server reads in a request.
#[derive(Debug, Default, PartialEq)]
struct Asked {
    names: Vec<String>,
    nonce: String,
    held: Vec<String>,
    is_rejection: bool,
}

impl Bench {
    fn new(variant: Variant, cached: Cached) -> Self {
        let now = Instant::now();
        let mut relay = Relay::new(variant == Variant::Delta, b"", cached, now);
        relay.handle_opened(now);
        Self { relay, client: Script::new(variant, "envoy", "edge"), now }
    }

    /// The client holds the cluster `a` and its endpoints, and the server knows.
    fn synced(variant: Variant) -> Self {
        let mut bench = Self::new(variant, Cached::Nothing);
        for (name, resource) in [("*", cluster("a", 1)), ("a", endpoints("a", [1]))] {
            bench.subscribe(resource.resource_type(), &[name]);
            bench.requests();
            bench.respond("first", &[resource]);
            bench.accept().unwrap();
        }
        bench.requests();
        bench
    }

    fn tell(&mut self, request: Vec<u8>) {
        self.relay
            .handle_request(&RequestRef::decode(&request, self.relay.delta).unwrap(), self.now)
            .unwrap();
    }

    fn subscribe(&mut self, resource_type: &ResourceType, names: &[&str]) {
        let request = self.client.subscribe(resource_type, names);
        self.tell(request);
    }

    fn receive(&mut self) -> Option<Reply> {
        self.relay.poll_response().map(|response| self.client.read(&response))
    }

    fn accept(&mut self) -> Option<Vec<Resource>> {
        let reply = self.receive()?;
        let ack = self.client.ack(&reply);
        self.tell(ack);
        Some(reply.resources)
    }

    fn requests(&mut self) -> Vec<Asked> {
        let delta = self.relay.delta;
        let read = |message: Vec<u8>| {
            let request = RequestRef::decode(&message, delta).unwrap();
            Asked {
                names: request.names.iter().map(|name| name.to_string()).collect(),
                nonce: request.nonce.into(),
                held: request
                    .initial_versions
                    .iter()
                    .filter(|(_, version)| !version.is_empty())
                    .map(|(name, _)| name.to_string())
                    .collect(),
                is_rejection: request.rejection.is_some(),
            }
        };
        std::iter::from_fn(|| self.relay.poll_request()).map(read).collect()
    }

    fn respond(&mut self, nonce: &str, resources: &[Resource]) {
        let (type_url, nonce) = (resources[0].resource_type().url().to_owned(), nonce.to_owned());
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

    fn move_on(&mut self) -> Vec<Asked> {
        self.relay.handle_closed();
        self.relay.handle_opened(self.now);
        self.requests()
    }
}

#[test]
fn what_a_new_server_repeats_is_acknowledged_by_the_relay_and_only_once() {
    for variant in VARIANTS {
        let mut bench = Bench::synced(variant);
        bench.move_on();
        bench.respond("second", &[endpoints("a", [1])]);
        assert_eq!((bench.accept(), &*bench.requests()[0].nonce), (None, "second"));
        // Now it repeats for a reason, such as a cluster that is warming.
        bench.respond("third", &[endpoints("a", [1])]);
        assert_eq!(bench.accept(), Some(vec![endpoints("a", [1])]));
    }
}

#[test]
fn a_cluster_that_changed_in_a_move_gets_its_unchanged_endpoints() {
    for variant in VARIANTS {
        let mut bench = Bench::synced(variant);
        bench.move_on();
        bench.respond("second", &[cluster("a", 2)]);
        bench.respond("third", &[endpoints("a", [1])]);
        assert_eq!(
            [bench.accept(), bench.accept()],
            [Some(vec![cluster("a", 2)]), Some(vec![endpoints("a", [1])])]
        );
    }
}

#[test]
fn an_answer_meant_for_an_earlier_server_does_not_reach_the_next() {
    for variant in VARIANTS {
        let mut bench = Bench::synced(variant);
        bench.respond("old", &[endpoints("a", [2])]);
        let opening = bench.move_on();
        assert!(opening[1].held.is_empty(), "what is unanswered is not claimed");
        bench.accept().unwrap();
        assert!(bench.requests().iter().all(|asked| asked.nonce.is_empty()));
    }
}

#[test]
fn a_rejection_carries_the_server_s_own_nonce() {
    for variant in VARIANTS {
        let mut bench = Bench::synced(variant);
        bench.respond("bad", &[cluster("a", 2)]);
        let reply = bench.receive().unwrap();
        let nack = bench.client.nack(&reply, "no");
        bench.tell(nack);
        assert!(matches!(&bench.requests()[..], [Asked { nonce, is_rejection: true, .. }] if nonce == "bad"));
    }
}

#[test]
fn a_type_with_no_names_left_is_not_asked_of_the_next_server() {
    for variant in VARIANTS {
        let mut bench = Bench::synced(variant);
        bench.subscribe(EDS, &[]);
        assert!(matches!(&bench.move_on()[..], [Asked { names, .. }] if names == &["*"]));
    }
}

#[test]
fn a_client_that_reads_nothing_costs_bounded_memory_and_loses_nothing() {
    let mut bench = Bench::synced(Variant::Delta);
    for round in 0..12 {
        bench.respond(&round.to_string(), &[padded_cluster("a", (8 << 20) + round)]);
    }
    assert!(!bench.relay.wants_server() && bench.relay.backlog < BACKLOG_BYTES + (9 << 20));
    bench.relay.handle_closed();
    while bench.accept().is_some() {}
    assert!(bench.relay.wants_server());
    bench.move_on();
    bench.respond("last", &[cluster("a", 3)]);
    assert_eq!(bench.accept(), Some(vec![cluster("a", 3)]));
}

#[test]
fn half_a_configuration_is_not_saved() {
    for variant in VARIANTS {
        let mut bench = Bench::synced(variant);
        bench.subscribe(EDS, &["a", "b"]);
        assert!(bench.relay.take_unsaved(bench.now).is_none());
        bench.respond("more", &[endpoints("b", [1])]);
        assert!(bench.relay.take_unsaved(bench.now).is_none());
        bench.accept();
        assert_eq!(bench.relay.take_unsaved(bench.now).unwrap()[1].entries.len(), 2);
    }
}

#[test]
fn the_cache_answers_only_while_no_server_has_answered_or_denied() {
    for variant in VARIANTS {
        let mut earlier = Bench::synced(variant);
        let snapshot = Snapshot::of(earlier.relay.take_unsaved(earlier.now).unwrap());
        let waiting = || {
            let mut bench = Bench::new(variant, Cached::Standby(snapshot.clone()));
            bench.subscribe(CDS, &["*"]);
            bench
        };
        let (mut alone, mut denied, mut answered) = (waiting(), waiting(), waiting());
        denied.relay.handle_denial();
        answered.respond("first", &[cluster("b", 1)]);
        let outcomes = [&mut alone, &mut denied, &mut answered]
            .map(|bench| (bench.relay.use_cache().is_some(), bench.accept()));
        assert_eq!(
            outcomes,
            [(true, Some(vec![cluster("a", 1)])), (false, None), (false, Some(vec![cluster("b", 1)]))]
        );
    }
}
