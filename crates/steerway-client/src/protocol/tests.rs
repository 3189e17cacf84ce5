//! The machine against scripted responses, under a virtual clock.

use std::any::TypeId;
use std::sync::Arc;
use std::time::{Duration, Instant};

use envoy_types::pb::envoy::service::discovery::v3::{self as api, DeltaDiscoveryRequest, DiscoveryRequest};
use envoy_types::pb::google::{protobuf::Any, rpc};
use prost::Message;
use steerway_xds::{Resource, ResourceType};
use testkit::resources::cluster;
use tokio::sync::watch::Receiver;

use super::{Key, Machine, Snapshot};
use crate::{Bootstrap, State};

const CDS: ResourceType = ResourceType::CLUSTER;
/// The revision that watchers refuse.
const BAD: u32 = 9;

struct Rig {
    machine: Machine,
    now: Instant,
}

fn key(name: &str) -> Key {
    Key { resource_type: CDS, name: name.into(), view: TypeId::of::<char>() }
}

fn any(resource: &Resource) -> Any {
    Any { type_url: CDS.url().into(), value: resource.as_bytes().into() }
}

/// The revision if present, and the problem after a `|`.
fn shown(watch: &Receiver<Snapshot>) -> String {
    let Snapshot { state, problem } = watch.borrow().clone();
    let state = match state {
        State::Loading => "loading".into(),
        State::Present(value) => value.downcast_ref::<char>().unwrap().to_string(),
        State::Missing(why) => format!("missing: {why}"),
    };
    problem.map_or(state.clone(), |problem| format!("{state}|{problem}"))
}

impl Rig {
    fn new(delta: bool, tiers: usize, feature: &str) -> Self {
        let server = format!(
            r#"{{"server_uri": "a:1", "channel_creds": [{{"type": "insecure"}}], "server_features": ["{feature}"]}}"#
        );
        let bootstrap =
            Bootstrap::from_json(&format!(r#"{{"xds_servers": [{}]}}"#, vec![server; tiers].join(",")))
                .unwrap();
        Self { machine: Machine::new(Arc::new(bootstrap), delta), now: Instant::now() }
    }

    fn connected() -> Self {
        let mut rig = Self::new(false, 1, "");
        rig.open(0);
        rig
    }

    fn open(&mut self, tier: usize) {
        self.machine.handle_opened(tier, self.now);
    }

    fn watch(&mut self, name: &str) -> Receiver<Snapshot> {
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
    let mut rig = Rig::connected();
    let watches = ["a", "b", "c"].map(|name| rig.watch(name));
    rig.respond("1", &[("a", 1), ("b", 1)]);
    rig.respond("2", &[("a", 2), ("b", BAD), ("c", BAD)]);
    let rejected = |name| format!("the Cluster \"{name}\" was rejected: too odd");
    assert_eq!(
        watches.each_ref().map(shown),
        ["2".into(), format!("1|{}", rejected("b")), format!("missing: {}", rejected("c"))]
    );
    let nack = rig.request().unwrap();
    assert_eq!((&*nack.version_info, &*nack.response_nonce), ("1", "n2"));
    assert_eq!(nack.error_detail.unwrap().message, format!("{}; {}", rejected("b"), rejected("c")));
    assert_eq!(rig.request(), None);
}

#[test]
fn data_errors_keep_the_last_good_resource_unless_the_bootstrap_says_to_fail() {
    for (feature, kept) in [("", true), ("ignore_resource_deletion", true), ("fail_on_data_errors", false)] {
        let mut rig = Rig::new(false, 1, feature);
        rig.open(0);
        let watches = ["deleted", "invalid", "denied", "busy"].map(|name| rig.watch(name));
        rig.respond("1", &[("deleted", 1), ("invalid", 1), ("denied", 1), ("busy", 1)]);
        rig.respond_on(0, "2", &[("invalid", BAD)], &[("denied", 7), ("busy", 14)]);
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
        let mut rig = Rig::new(false, 1, feature);
        rig.open(0);
        let watch = rig.watch("a");
        rig.respond("1", &[]);
        rig.wait(seconds - 1);
        assert_eq!(shown(&watch), "loading");
        rig.wait(1);
        assert!(shown(&watch).ends_with(words));
        rig.respond("2", &[("a", 1)]);
        assert_eq!(shown(&watch), "1");
    }
}

#[test]
fn no_timer_runs_while_unreachable_nor_for_what_is_cached_nor_from_an_earlier_stream() {
    let mut rig = Rig::connected();
    let watches = ["cached", "new"].map(|name| rig.watch(name));
    rig.respond("1", &[("cached", 1)]);
    rig.wait(14);
    rig.machine.handle_closed(0);
    rig.machine.handle_failure(0, "refused".into());
    rig.wait(100);
    assert_eq!(
        watches.each_ref().map(shown),
        ["1|no xDS server answers: refused", "loading|no xDS server answers: refused"]
    );

    rig.open(0);
    assert!(rig.request().unwrap().node.is_some());
    rig.wait(14);
    assert_eq!(watches.each_ref().map(shown), ["1", "loading"]);
    rig.wait(1);
    assert_eq!(watches.each_ref().map(|watch| shown(watch).starts_with("missing")), [false, true]);
}

#[test]
fn a_type_with_no_watch_is_not_asked_for_on_a_new_stream() {
    for delta in [false, true] {
        let mut rig = Rig::new(delta, 1, "");
        rig.open(0);
        rig.watch("a");
        assert!(rig.machine.poll_request(0, rig.now).is_some());
        rig.unwatch("a");
        rig.open(0);
        assert_eq!(rig.machine.poll_request(0, rig.now), None);
    }
}

#[test]
fn a_watch_dropped_and_taken_again_still_gets_the_resource() {
    for server_hears_of_it in [false, true] {
        let mut rig = Rig::connected();
        rig.watch("a");
        rig.respond("1", &[("a", 1)]);
        rig.request();
        rig.unwatch("a");
        if server_hears_of_it {
            assert_eq!(rig.request().unwrap().resource_names, [""; 0]);
        }
        assert_eq!(shown(&rig.watch("a")), "1");
        assert_eq!(rig.request().is_some(), server_hears_of_it);
    }
}

#[test]
fn an_abandoned_resource_is_forgotten() {
    let mut rig = Rig::connected();
    rig.watch("a");
    rig.respond("1", &[("a", 1)]);
    rig.unwatch("a");
    rig.request();
    rig.wait(2);
    assert!(rig.machine.shelves[&CDS].entries.is_empty());
    assert_eq!(shown(&rig.watch("a")), "loading");
}

#[test]
fn fallback_is_only_for_what_is_not_cached_and_ends_when_the_primary_answers() {
    let mut rig = Rig::new(false, 2, "");
    rig.open(0);
    let cached = rig.watch("a");
    rig.respond("1", &[("a", 1)]);
    rig.machine.handle_closed(0);
    rig.machine.handle_failure(0, "refused".into());
    assert!(!rig.machine.wants(1));

    let new = rig.watch("b");
    assert!(rig.machine.wants(0) && rig.machine.wants(1));
    assert_eq!(shown(&new), "loading");
    rig.open(1);
    rig.machine.poll_request(1, rig.now).unwrap();
    rig.respond_on(1, "7", &[("a", 2), ("b", 2)], &[]);
    assert_eq!([shown(&cached), shown(&new)], ["2", "2"]);

    rig.open(0);
    assert_eq!(rig.request().unwrap().version_info, "");
    rig.respond("2", &[("a", 3), ("b", 3)]);
    rig.respond_on(1, "8", &[("a", 4), ("b", 4)], &[]);
    assert_eq!((shown(&new), rig.machine.wants(1)), ("3".into(), false));
}

#[test]
fn an_error_is_a_reason_to_fall_back_unless_it_says_that_the_resource_does_not_exist() {
    for (code, falls_back) in [(tonic::Code::Unavailable, true), (tonic::Code::NotFound, false)] {
        let mut rig = Rig::new(false, 2, "");
        rig.open(0);
        rig.watch("a");
        rig.request();
        rig.respond_on(0, "1", &[], &[("a", code.into())]);
        rig.machine.handle_closed(0);
        rig.machine.handle_failure(0, "refused".into());
        assert_eq!(rig.machine.wants(1), falls_back);
    }
}

#[test]
fn the_primary_is_told_no_version_once_a_fallback_has_replaced_part_of_it() {
    let mut rig = Rig::new(false, 2, "");
    rig.open(0);
    let watch = rig.watch("a");
    rig.watch("b");
    rig.respond("1", &[("a", 1), ("b", 1)]);
    rig.machine.handle_closed(0);
    rig.machine.handle_failure(0, "refused".into());
    rig.watch("c");
    rig.open(1);
    rig.machine.poll_request(1, rig.now).unwrap();
    rig.respond_on(1, "7", &[("a", 2), ("b", BAD), ("c", 2)], &[]);
    rig.open(0);
    assert_eq!((shown(&watch), rig.request().unwrap().version_info), ("2".into(), "".into()));
}

#[test]
fn delta_resumes_from_the_versions_that_it_holds() {
    let mut rig = Rig::new(true, 1, "");
    rig.open(0);
    let watches = ["a", "b"].map(|name| rig.watch(name));
    rig.machine.poll_request(0, rig.now).unwrap();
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
    rig.machine.handle_response(0, &response.encode_to_vec(), rig.now).unwrap();
    assert_eq!(watches.each_ref().map(shown), ["1", "missing: the xDS server has no Cluster \"b\""]);

    rig.open(0);
    let request = DeltaDiscoveryRequest::decode(&*rig.machine.poll_request(0, rig.now).unwrap()).unwrap();
    assert_eq!(request.resource_names_subscribe, ["a", "b"]);
    assert_eq!(request.initial_resource_versions, [("a".into(), "v1".into())].into());
}

#[test]
fn a_server_that_repeats_what_was_rejected_causes_no_hot_loop() {
    let mut rig = Rig::connected();
    rig.watch("a");
    rig.respond("1", &[("a", BAD)]);
    rig.respond("1", &[("a", BAD)]);
    assert_eq!(rig.request(), None);
    assert_eq!(rig.machine.handle_time(0, rig.now), Some(rig.now + Duration::from_secs(1)));
    rig.wait(1);
    assert!(rig.request().unwrap().error_detail.is_some());
}

#[test]
fn a_wildcard_tells_of_a_resource_that_it_left_out() {
    let mut rig = Rig::connected();
    let all = rig.machine.handle_watch(&key("*"), None, rig.now);
    rig.request();
    let broken = Any { type_url: CDS.url().into(), value: b"\n\x01a\x1a\x01\xff".into() };
    let response =
        api::DiscoveryResponse { type_url: CDS.url().into(), resources: vec![broken], ..Default::default() };
    rig.machine.handle_response(0, &response.encode_to_vec(), rig.now).unwrap();
    assert!(all.borrow().problem.as_ref().unwrap().contains("\"a\" was rejected"));
}
