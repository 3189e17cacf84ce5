//! The state machine against scripted responses, under a virtual clock.

use std::any::TypeId;
use std::sync::Arc;
use std::time::{Duration, Instant};

use envoy_types::pb::envoy::service::discovery::v3::{self as api, DeltaDiscoveryRequest, DiscoveryRequest};
use envoy_types::pb::google::protobuf::Any;
use envoy_types::pb::google::rpc;
use prost::Message;
use steerway_xds::{Resource, ResourceType};
use testkit::resources::cluster;
use tokio::sync::watch::Receiver;

use super::{AdsStateMachine, WatchKey, WatchSnapshot};
use crate::{Bootstrap, State};

const CDS: ResourceType = ResourceType::CLUSTER;
/// The revision that watchers refuse.
const BAD: u32 = 9;

struct Harness {
    machine: AdsStateMachine,
    now: Instant,
}

fn key(name: &str) -> WatchKey {
    WatchKey { resource_type: CDS, name: name.into(), view: TypeId::of::<char>() }
}

fn any(resource: &Resource) -> Any {
    Any { type_url: CDS.url().into(), value: resource.as_bytes().into() }
}

/// The revision if present, and the problem after a `|`.
fn shown(watch: &Receiver<WatchSnapshot>) -> String {
    let WatchSnapshot { state, problem } = watch.borrow().clone();
    let state = match state {
        State::Loading => "loading".into(),
        State::Present(value) => value.downcast_ref::<char>().unwrap().to_string(),
        State::Missing(why) => format!("missing: {why}"),
    };
    problem.map_or(state.clone(), |problem| format!("{state}|{problem}"))
}

impl Harness {
    fn new(delta: bool, tiers: usize, feature: &str) -> Self {
        let server = format!(
            r#"{{"server_uri": "a:1", "channel_creds": [{{"type": "insecure"}}], "server_features": ["{feature}"]}}"#
        );
        let bootstrap =
            Bootstrap::from_json(&format!(r#"{{"xds_servers": [{}]}}"#, vec![server; tiers].join(",")))
                .unwrap();
        Self { machine: AdsStateMachine::new(Arc::new(bootstrap), delta), now: Instant::now() }
    }

    fn connected() -> Self {
        let mut harness = Self::new(false, 1, "");
        harness.open(0);
        harness
    }

    fn open(&mut self, tier: usize) {
        self.machine.handle_opened(tier, self.now);
    }

    fn watch(&mut self, name: &str) -> Receiver<WatchSnapshot> {
        let decode: super::Decoder = |_, _, bytes, _| match bytes.last().map(|&digit| char::from(digit)) {
            Some('9') => Err("too odd".into()),
            revision => Ok(Arc::new(revision.unwrap())),
        };
        self.machine.handle_watch(&key(name), Some(decode), self.now)
    }

    fn unwatch(&mut self, name: &str) {
        self.machine.handle_unwatch(&key(name), self.now);
    }

    fn request(&mut self) -> Option<DiscoveryRequest> {
        self.machine.poll_request(0, self.now).map(|bytes| DiscoveryRequest::decode(&*bytes).unwrap())
    }

    fn respond_on(&mut self, tier: usize, version: &str, clusters: &[(&str, u32)], errors: &[(&str, i32)]) {
        let resources = clusters.iter().map(|&(name, revision)| any(&cluster(name, revision))).collect();
        let resource_errors = errors.iter().map(|&(name, code)| api::ResourceError {
            resource_name: Some(api::ResourceName { name: name.into(), ..Default::default() }),
            error_detail: Some(rpc::Status { code, message: "says so".into(), details: vec![] }),
        });
        let response = api::DiscoveryResponse {
            type_url: CDS.url().into(),
            version_info: version.into(),
            nonce: format!("n{version}"),
            resources,
            resource_errors: resource_errors.collect(),
            ..Default::default()
        };
        self.machine.handle_response(tier, &response.encode_to_vec(), self.now).unwrap();
    }

    fn respond(&mut self, version: &str, clusters: &[(&str, u32)]) {
        self.request();
        self.respond_on(0, version, clusters, &[]);
    }

    fn wait(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
        self.machine.handle_time(0, self.now);
    }
}

#[test]
fn valid_resources_are_used_and_the_rest_merged_into_one_rejection() {
    let mut harness = Harness::connected();
    let watches = ["a", "b", "c"].map(|name| harness.watch(name));
    harness.respond("1", &[("a", 1), ("b", 1)]);
    harness.respond("2", &[("a", 2), ("b", BAD), ("c", BAD)]);
    let rejected = |name| format!("the Cluster \"{name}\" was rejected: too odd");
    assert_eq!(
        watches.each_ref().map(shown),
        ["2".into(), format!("1|{}", rejected("b")), format!("missing: {}", rejected("c"))]
    );
    let nack = harness.request().unwrap();
    assert_eq!((&*nack.version_info, &*nack.response_nonce), ("1", "n2"));
    assert_eq!(nack.error_detail.unwrap().message, format!("{}; {}", rejected("b"), rejected("c")));
    assert_eq!(harness.request(), None);
}

#[test]
fn data_errors_keep_the_last_good_resource_unless_the_bootstrap_says_to_fail() {
    for (feature, kept) in [("", true), ("ignore_resource_deletion", true), ("fail_on_data_errors", false)] {
        let mut harness = Harness::new(false, 1, feature);
        harness.open(0);
        let watches = ["deleted", "invalid", "denied", "busy"].map(|name| harness.watch(name));
        harness.respond("1", &[("deleted", 1), ("invalid", 1), ("denied", 1), ("busy", 1)]);
        harness.respond_on(0, "2", &[("invalid", BAD)], &[("denied", 7), ("busy", 14)]);
        assert_eq!(
            watches.each_ref().map(|watch| shown(watch).starts_with("1|")),
            [kept, kept, kept, true],
            "{feature}"
        );
    }
}

#[test]
fn a_name_left_out_of_a_response_is_missing_only_when_its_timer_ends() {
    for (feature, seconds, words) in
        [("", 15, "does not exist"), ("resource_timer_is_transient_error", 30, "in 30s")]
    {
        let mut harness = Harness::new(false, 1, feature);
        harness.open(0);
        let watch = harness.watch("a");
        harness.respond("1", &[]);
        harness.wait(seconds - 1);
        assert_eq!(shown(&watch), "loading");
        harness.wait(1);
        assert!(shown(&watch).ends_with(words));
        harness.respond("2", &[("a", 1)]);
        assert_eq!(shown(&watch), "1");
    }
}

#[test]
fn no_timer_runs_while_unreachable_nor_for_what_is_cached_nor_from_an_earlier_stream() {
    let mut harness = Harness::connected();
    let watches = ["cached", "new"].map(|name| harness.watch(name));
    harness.respond("1", &[("cached", 1)]);
    harness.wait(14);
    harness.machine.handle_closed(0);
    harness.machine.handle_failure(0, "refused".into());
    harness.wait(100);
    assert_eq!(
        watches.each_ref().map(shown),
        ["1|no xDS server answers: refused", "loading|no xDS server answers: refused"]
    );

    harness.open(0);
    assert!(harness.request().unwrap().node.is_some());
    harness.wait(14);
    assert_eq!(watches.each_ref().map(shown), ["1", "loading"]);
    harness.wait(1);
    assert_eq!(watches.each_ref().map(|watch| shown(watch).starts_with("missing")), [false, true]);
}

#[test]
fn a_type_with_no_watch_is_not_asked_for_on_a_new_stream() {
    for delta in [false, true] {
        let mut harness = Harness::new(delta, 1, "");
        harness.open(0);
        harness.watch("a");
        assert!(harness.machine.poll_request(0, harness.now).is_some());
        harness.unwatch("a");
        harness.open(0);
        assert_eq!(harness.machine.poll_request(0, harness.now), None);
    }
}

#[test]
fn a_watch_dropped_and_taken_again_still_gets_the_resource() {
    for server_hears_of_it in [false, true] {
        let mut harness = Harness::connected();
        harness.watch("a");
        harness.respond("1", &[("a", 1)]);
        harness.request();
        harness.unwatch("a");
        if server_hears_of_it {
            assert_eq!(harness.request().unwrap().resource_names, [""; 0]);
        }
        assert_eq!(shown(&harness.watch("a")), "1");
        assert_eq!(harness.request().is_some(), server_hears_of_it);
    }
}

#[test]
fn an_unwatched_resource_is_evicted() {
    let mut harness = Harness::connected();
    harness.watch("a");
    harness.respond("1", &[("a", 1)]);
    harness.unwatch("a");
    harness.request();
    harness.wait(2);
    assert!(harness.machine.caches[&CDS].entries.is_empty());
    assert_eq!(shown(&harness.watch("a")), "loading");
}

#[test]
fn fallback_is_only_for_what_is_not_cached_and_ends_when_the_primary_answers() {
    let mut harness = Harness::new(false, 2, "");
    harness.open(0);
    let cached = harness.watch("a");
    harness.respond("1", &[("a", 1)]);
    harness.machine.handle_closed(0);
    harness.machine.handle_failure(0, "refused".into());
    assert!(!harness.machine.wants(1));

    let new = harness.watch("b");
    assert!(harness.machine.wants(0) && harness.machine.wants(1));
    assert_eq!(shown(&new), "loading");
    harness.open(1);
    harness.machine.poll_request(1, harness.now).unwrap();
    harness.respond_on(1, "7", &[("a", 2), ("b", 2)], &[]);
    assert_eq!([shown(&cached), shown(&new)], ["2", "2"]);

    harness.open(0);
    assert_eq!(harness.request().unwrap().version_info, "");
    harness.respond("2", &[("a", 3), ("b", 3)]);
    harness.respond_on(1, "8", &[("a", 4), ("b", 4)], &[]);
    assert_eq!((shown(&new), harness.machine.wants(1)), ("3".into(), false));
}

#[test]
fn an_error_is_a_reason_to_fall_back_unless_it_says_that_the_resource_does_not_exist() {
    for (code, falls_back) in [(tonic::Code::Unavailable, true), (tonic::Code::NotFound, false)] {
        let mut harness = Harness::new(false, 2, "");
        harness.open(0);
        harness.watch("a");
        harness.request();
        harness.respond_on(0, "1", &[], &[("a", code.into())]);
        harness.machine.handle_closed(0);
        harness.machine.handle_failure(0, "refused".into());
        assert_eq!(harness.machine.wants(1), falls_back);
    }
}

#[test]
fn the_primary_is_told_no_version_once_a_fallback_has_replaced_part_of_it() {
    let mut harness = Harness::new(false, 2, "");
    harness.open(0);
    let watch = harness.watch("a");
    harness.watch("b");
    harness.respond("1", &[("a", 1), ("b", 1)]);
    harness.machine.handle_closed(0);
    harness.machine.handle_failure(0, "refused".into());
    harness.watch("c");
    harness.open(1);
    harness.machine.poll_request(1, harness.now).unwrap();
    harness.respond_on(1, "7", &[("a", 2), ("b", BAD), ("c", 2)], &[]);
    harness.open(0);
    assert_eq!((shown(&watch), harness.request().unwrap().version_info), ("2".into(), "".into()));
}

#[test]
fn delta_resumes_from_the_versions_that_it_holds() {
    let mut harness = Harness::new(true, 1, "");
    harness.open(0);
    let watches = ["a", "b"].map(|name| harness.watch(name));
    harness.machine.poll_request(0, harness.now).unwrap();
    let a = api::Resource {
        name: "a".into(),
        version: "v1".into(),
        resource: Some(any(&cluster("a", 1))),
        ..Default::default()
    };
    let response = api::DeltaDiscoveryResponse {
        type_url: CDS.url().into(),
        resources: vec![a],
        removed_resources: vec!["b".into()],
        ..Default::default()
    };
    harness.machine.handle_response(0, &response.encode_to_vec(), harness.now).unwrap();
    assert_eq!(watches.each_ref().map(shown), ["1", "missing: the xDS server has no Cluster \"b\""]);

    harness.open(0);
    let request =
        DeltaDiscoveryRequest::decode(&*harness.machine.poll_request(0, harness.now).unwrap()).unwrap();
    assert_eq!(request.resource_names_subscribe, ["a", "b"]);
    assert_eq!(request.initial_resource_versions, [("a".into(), "v1".into())].into());
}

#[test]
fn a_server_that_repeats_what_was_rejected_causes_no_hot_loop() {
    let mut harness = Harness::connected();
    harness.watch("a");
    harness.respond("1", &[("a", BAD)]);
    harness.respond("1", &[("a", BAD)]);
    assert_eq!(harness.request(), None);
    assert_eq!(harness.machine.handle_time(0, harness.now), Some(harness.now + Duration::from_secs(1)));
    harness.wait(1);
    assert!(harness.request().unwrap().error_detail.is_some());
}

#[test]
fn a_wildcard_tells_of_a_resource_that_it_left_out() {
    let mut harness = Harness::connected();
    let all = harness.machine.handle_watch(&key("*"), None, harness.now);
    harness.request();
    let broken = Any { type_url: CDS.url().into(), value: b"\n\x01a\x1a\x01\xff".into() };
    let response =
        api::DiscoveryResponse { type_url: CDS.url().into(), resources: vec![broken], ..Default::default() };
    harness.machine.handle_response(0, &response.encode_to_vec(), harness.now).unwrap();
    assert!(all.borrow().problem.as_ref().unwrap().contains("\"a\" was rejected"));
}
