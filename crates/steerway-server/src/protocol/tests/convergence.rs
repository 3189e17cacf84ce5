//! Properties of any run: clients end with the store's view, and no Envoy has a route to a missing cluster.

use std::collections::{BTreeSet, VecDeque};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use steerway_xds::internal::Refers;
use testkit::resources::{cluster, endpoints, http_listener, routes, secret};
use testkit::script::VARIANTS;

use super::ordering::envoy_on_x;
use super::*;
use crate::store::has_blank;

const TYPES: [&ResourceType; 5] = [CDS, EDS, LDS, RDS, SDS];
const NAMES: [&str; 4] = ["a", "b", "c", "d"];
/// Clients reject a response that holds a resource of this revision.
const BAD: u32 = 3;

fn resource(kind: usize, name: &str, revision: u32) -> Resource {
    match kind {
        0 => cluster(name, revision),
        1 => endpoints(name, [revision]),
        2 => http_listener(name, NAMES[revision as usize], revision),
        3 => routes(name, &[NAMES[revision as usize]]),
        _ => secret(name),
    }
}

fn is_bad(candidate: &Resource) -> bool {
    (0..4).any(|kind| *candidate == resource(kind, candidate.name(), BAD))
}

/// A client whose messages, both ways, arrive late. Like the real driver, it polls the session only
/// when told to, so a missed wake-up shows.
struct DelayedClient {
    peer: TestClient,
    signal: Arc<ChangeSignal>,
    requests: VecDeque<Vec<u8>>,
    replies: VecDeque<Reply>,
    unanswered_wildcards: BTreeSet<ResourceType>,
}

impl DelayedClient {
    fn new(peer: TestClient) -> Self {
        let signal = peer.session.signal().clone();
        Self {
            peer,
            signal,
            requests: VecDeque::new(),
            replies: VecDeque::new(),
            unanswered_wildcards: BTreeSet::new(),
        }
    }

    fn subscribe(&mut self, resource_type: &ResourceType, names: &[impl AsRef<str>]) {
        let request = self.peer.script.subscribe(resource_type, names);
        self.requests.push_back(request);
    }

    fn reconnect(&mut self, store: &Store) {
        *self = Self::new(TestClient::resume(store, self.peer.script.clone(), self.peer.now));
        for resource_type in TYPES {
            let names = self.peer.script.names(resource_type);
            if names.contains(&"*".into()) {
                self.unanswered_wildcards.insert(resource_type.clone());
            }
            if !names.is_empty() {
                self.subscribe(resource_type, &names);
            }
        }
    }

    fn run_server(&mut self, woken: bool) {
        let behind = self.signal.behind_since().is_some();
        if woken || behind || self.peer.session.deadline().is_some_and(|due| due <= self.peer.now) {
            self.replies.extend(std::iter::from_fn(|| self.peer.poll()));
            assert!(
                self.peer.session.deadline().is_none_or(|due| due > self.peer.now),
                "the timer would spin"
            );
        }
    }

    fn deliver_request(&mut self) {
        if let Some(request) = self.requests.pop_front() {
            let woken = self.peer.send(&request).unwrap();
            self.run_server(woken);
        }
    }

    fn deliver_reply(&mut self) {
        let Some(reply) = self.replies.pop_front() else { return };
        self.unanswered_wildcards.remove(&reply.resource_type);
        let mut names = reply.names();
        names.extend(reply.removed.iter().map(String::as_str));
        assert_eq!(names.iter().collect::<BTreeSet<_>>().len(), names.len(), "a name twice in {reply:?}");
        let script = &mut self.peer.script;
        self.requests.push_back(if reply.resources.iter().any(is_bad) {
            script.nack(&reply, "bad")
        } else {
            script.ack(&reply)
        });
    }

    /// Delivers every message, and lets every timer fire.
    fn settle(&mut self, mut deliver_reply: impl FnMut(&mut Self)) {
        for _ in 0..2000 {
            self.run_server(false);
            match (self.requests.len() + self.replies.len(), self.peer.session.deadline()) {
                (0, None) => return,
                (0, Some(deadline)) => self.peer.now = deadline,
                _ => {
                    self.deliver_request();
                    deliver_reply(self);
                }
            }
        }
        panic!("the stream does not come to rest");
    }

    fn assert_holds_the_view(&self, store: &Store) {
        assert_eq!(self.unanswered_wildcards, BTreeSet::new());
        let everything = |resource_type| store.everything(&View::default(), resource_type).unwrap();
        // A client that NACKs a listener or route keeps what its old one needs, though the store does not. A client
        // that NACKs a cluster keeps the old version of the route that would lead to it.
        let has_bad = |resource_type| everything(resource_type).iter().any(is_bad);
        let may_keep_more = [CDS, LDS, RDS].into_iter().any(has_bad);
        let clusters = self.peer.holds(CDS);
        let is_rejected = |name: &str| {
            has_bad(CDS)
                && !clusters.contains(&name.into())
                && everything(CDS).iter().any(|served| served.name() == name)
        };
        for resource_type in TYPES {
            let mut names = self.peer.script.names(resource_type);
            let wildcard = names.contains(&"*".into());
            if wildcard {
                names.extend(
                    store
                        .everything(&View::default(), resource_type)
                        .unwrap()
                        .iter()
                        .map(|r| r.name().into()),
                );
                names = BTreeSet::from_iter(names).into_iter().filter(|name| name != "*").collect();
            }
            let mut expected = store.named(&View::default(), resource_type, &names).unwrap();
            let mut held = self.peer.script.held(resource_type);
            let sotw = self.peer.script.variant == Variant::Sotw;
            let whole_state = sotw && [CDS, LDS].contains(&resource_type);
            let stays_behind =
                |resource: &Resource| is_bad(resource) || resource.references(CDS).any(is_rejected);
            let bad: Vec<_> =
                expected.iter().filter(|r| stays_behind(r)).map(|r| r.name().to_owned()).collect();
            if whole_state && !bad.is_empty() {
                continue;
            }
            // State of the world cannot take back a secret, nor what a wildcard no longer covers.
            if sotw && !whole_state && (wildcard || !has_blank(resource_type, "")) {
                held.retain(|held| expected.iter().any(|resource| resource.name() == held.name()));
            }
            held.retain(|resource| !bad.iter().any(|name| name == resource.name()));
            expected.retain(|resource| !stays_behind(resource));
            if may_keep_more && [CDS, EDS, RDS].contains(&resource_type)
                || resource_type == LDS && has_bad(LDS)
            {
                let stored = everything(resource_type);
                let is_stored =
                    |resource: &Resource| stored.iter().any(|other| other.name() == resource.name());
                held.retain(is_stored);
                expected.retain(is_stored);
            }
            assert_eq!(held, expected, "{resource_type} in {:?}", self.peer.script.variant);
        }
    }
}

#[derive(Debug, Clone)]
enum RunStep {
    /// Type, name, and revision or removal.
    Publish(Vec<(usize, usize, Option<u32>)>),
    /// Client, type, and a bit for each name and for the wildcard.
    Subscribe(usize, usize, u8),
    Requests(usize, usize),
    Replies(usize, usize),
    Reconnect(usize),
    Wait(u64),
}

fn step() -> impl Strategy<Value = RunStep> {
    let client = || 0..4usize;
    prop_oneof![
        4 => prop::collection::vec((0..5usize, 0..4usize, prop::option::weighted(0.7, 0..=BAD)), 1..6).prop_map(RunStep::Publish),
        6 => (client(), 0..5usize, prop_oneof![0..32u8, Just(16), Just(3)]).prop_map(|(c, t, n)| RunStep::Subscribe(c, t, n)),
        8 => (client(), 1..6usize).prop_map(|(c, n)| RunStep::Requests(c, n)),
        8 => (client(), 1..6usize).prop_map(|(c, n)| RunStep::Replies(c, n)),
        1 => client().prop_map(RunStep::Reconnect),
        1 => (0..4000u64).prop_map(RunStep::Wait),
    ]
}

/// Envoy's part: it asks for the endpoints of its clusters, and checks its routes against both.
fn deliver_to_envoy(envoy: &mut DelayedClient) {
    envoy.deliver_reply();
    let clusters = envoy.peer.holds(CDS);
    if clusters != envoy.peer.script.names(EDS) {
        envoy.subscribe(EDS, &clusters);
    }
    for target in envoy.peer.script.held(RDS)[0].references(CDS) {
        assert!(clusters.contains(&target.into()), "a route to {target}, which is not there");
        assert!(
            envoy.peer.script.held(EDS).contains(&endpoints(target, [2])) || target == "x",
            "{target} has no endpoints"
        );
    }
}

fn config() -> Config {
    Config { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn clients_end_with_exactly_the_view_and_every_owed_answer(steps in prop::collection::vec(step(), 1..150)) {
        let store = store_with([]);
        let mut remotes: Vec<_> = (0..4).map(|n| DelayedClient::new(TestClient::new(&store, VARIANTS[n % 2]))).collect();
        for step in steps {
            match step {
                RunStep::Publish(edits) => {
                    let mut batch = Batch::new();
                    for (kind, name, revision) in edits {
                        match revision {
                            Some(revision) => batch.put(resource(kind, NAMES[name], revision)),
                            None => batch.remove(TYPES[kind], NAMES[name]),
                        };
                    }
                    store.publish(batch);
                }
                RunStep::Subscribe(client, kind, bits) => {
                    let chosen = NAMES.iter().chain(&["*"]).enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
                    let names: Vec<_> = chosen.map(|(_, name)| name).collect();
                    let remote = &mut remotes[client];
                    let before = remote.peer.script.names(TYPES[kind]);
                    if bits < 16 {
                        remote.unanswered_wildcards.remove(TYPES[kind]);
                    } else if !before.contains(&"*".into()) {
                        remote.unanswered_wildcards.insert(TYPES[kind].clone());
                    }
                    // A first request with no names would be a wildcard.
                    if !names.is_empty() || !before.is_empty() {
                        remote.subscribe(TYPES[kind], &names);
                    }
                }
                RunStep::Requests(client, count) => (0..count).for_each(|_| remotes[client].deliver_request()),
                RunStep::Replies(client, count) => (0..count).for_each(|_| remotes[client].deliver_reply()),
                RunStep::Reconnect(client) => remotes[client].reconnect(&store),
                RunStep::Wait(millis) => remotes.iter_mut().for_each(|r| r.peer.now += Duration::from_millis(millis)),
            }
            remotes.iter_mut().for_each(|remote| remote.run_server(false));
        }
        for remote in &mut remotes {
            remote.settle(DelayedClient::deliver_reply);
            remote.assert_holds_the_view(&store);
        }
        drop(remotes);
        prop_assert!(!store.has_groups());
    }

    #[test]
    fn an_envoy_that_acks_in_time_never_has_a_route_to_a_missing_cluster(
        variant in prop::sample::select(&VARIANTS[..]),
        steps in prop::collection::vec((0..10u8, 0..6usize), 1..150),
    ) {
        let (store, peer) = envoy_on_x(variant);
        let mut envoy = DelayedClient::new(peer);
        let mut current = "x".to_owned();
        for (action, choice) in steps {
            match action {
                0 | 1 if format!("y{choice}") != current => {
                    let next = format!("y{choice}");
                    super::ordering::move_route(&store, &std::mem::replace(&mut current, next.clone()), &next);
                }
                2..=5 => envoy.deliver_request(),
                6..=8 => deliver_to_envoy(&mut envoy),
                // Time passes only while nothing is in flight: that is what "in time" means.
                _ if envoy.requests.is_empty() && envoy.replies.is_empty() => {
                    envoy.peer.now += Duration::from_secs(choice as u64);
                }
                _ => {}
            }
            envoy.run_server(false);
        }
        envoy.settle(deliver_to_envoy);
        envoy.assert_holds_the_view(&store);
        prop_assert_eq!(envoy.peer.problems.lock().len(), 0);
    }
}
