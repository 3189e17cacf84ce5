//! A scripted client and a session, joined in memory under a virtual clock.

mod blocked_updates;
mod convergence;
mod fuzz;
mod lateness;
mod nacks;
mod ordering;
mod reconnects;
mod responses;
mod vhds;

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use testkit::script::{Reply, Script, Variant};
use tonic::Status;

use super::{RequestRef, SessionParams, SessionSettings, XdsSession};
use crate::store::ChangeSignal;
use crate::{Batch, Client, Event, Resource, ResourceType, Store, View};

const CDS: &ResourceType = &ResourceType::CLUSTER;
const EDS: &ResourceType = &ResourceType::ENDPOINTS;
const LDS: &ResourceType = &ResourceType::LISTENER;
const RDS: &ResourceType = &ResourceType::ROUTES;
const SDS: &ResourceType = &ResourceType::SECRET;
const NOTHING: [&str; 0] = [];

fn store_with(resources: impl IntoIterator<Item = Resource>) -> Store {
    let store = Store::new();
    put(&store, resources);
    store
}

fn put(store: &Store, resources: impl IntoIterator<Item = Resource>) {
    edit(store, resources, &[]);
}

fn edit(store: &Store, resources: impl IntoIterator<Item = Resource>, removals: &[(&ResourceType, &str)]) {
    let mut batch = Batch::new();
    resources.into_iter().fold(&mut batch, Batch::put);
    removals.iter().fold(&mut batch, |batch, (resource_type, name)| batch.remove(resource_type, name));
    store.publish(batch);
}

struct TestClient {
    script: Script,
    session: XdsSession,
    now: Instant,
    /// NACKs and warming timeouts.
    problems: Arc<Mutex<Vec<String>>>,
    /// The delay that the last ACK was reported with.
    ack_delay: Arc<Mutex<Option<Duration>>>,
}

impl TestClient {
    fn new(store: &Store, variant: Variant) -> Self {
        Self::resume(store, Script::new(variant, "envoy", ""), Instant::now())
    }

    fn resume(store: &Store, mut script: Script, now: Instant) -> Self {
        static STREAMS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        script.reconnect();
        let client = Client {
            stream_id: STREAMS.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
            node_id: "test".into(),
            cluster: "".into(),
            user_agent_name: script.node.user_agent_name.as_str().into(),
            address: None,
            delta: script.variant == Variant::Delta,
            aggregated: true,
        };
        let problems = Arc::<Mutex<Vec<String>>>::default();
        let ack_delay = Arc::<Mutex<Option<Duration>>>::default();
        let (log, last_delay) = (problems.clone(), ack_delay.clone());
        let observer = Box::new(move |_: &Client, event: Event<'_>| match event {
            Event::Acked { delay, .. } => *last_delay.lock() = delay,
            Event::Nacked { reason, .. } => log.lock().push(reason.into()),
            Event::WarmingTimedOut { name, cluster } => {
                log.lock().push(format!("{name} gave up on {cluster}"))
            }
            _ => {}
        });
        let settings =
            Arc::new(SessionSettings { observer, has_host_tables: true, ..SessionSettings::default() });
        let signal = ChangeSignal::new(client.stream_id);
        let session = XdsSession::new(
            SessionParams {
                store: store.clone(),
                view: View::default(),
                client: client.into(),
                quota: Default::default(),
                only: None,
                settings,
                signal: signal.into(),
            },
            now,
        );
        Self { script, session, now, problems, ack_delay }
    }

    fn reconnect(self, store: &Store) -> Self {
        Self::resume(store, self.script, self.now)
    }

    fn send(&mut self, message: &[u8]) -> Result<bool, Status> {
        self.session
            .handle_request(&RequestRef::decode(message, self.script.variant == Variant::Delta)?, self.now)
    }

    fn subscribe(&mut self, resource_type: &ResourceType, names: &[&str]) {
        let request = self.script.subscribe(resource_type, names);
        self.send(&request).unwrap();
    }

    fn ack(&mut self, reply: &Reply) {
        let request = self.script.ack(reply);
        self.send(&request).unwrap();
    }

    fn nack(&mut self, reply: &Reply) {
        self.nack_with(reply, "no good");
    }

    fn nack_with(&mut self, reply: &Reply, reason: &str) {
        let request = self.script.nack(reply, reason);
        self.send(&request).unwrap();
    }

    fn poll(&mut self) -> Option<Reply> {
        let response = self.session.poll_response(self.now)?;
        Some(self.script.read(&[&response.body.bytes[..], &response.tail()].concat()))
    }

    #[track_caller]
    fn expect(&mut self, resource_type: &ResourceType, names: &[&str]) -> Reply {
        let reply = self.poll().unwrap_or_else(|| panic!("no response in {:?}", self.script.variant));
        assert_eq!(
            (&reply.resource_type, &*reply.names()),
            (resource_type, names),
            "{:?}",
            self.script.variant
        );
        reply
    }

    #[track_caller]
    fn accept(&mut self, resource_type: &ResourceType, names: &[&str]) -> Reply {
        let reply = self.expect(resource_type, names);
        self.ack(&reply);
        reply
    }

    #[track_caller]
    fn expect_silence(&mut self) {
        let reply = self.poll();
        assert!(reply.is_none(), "unexpected in {:?}: {reply:?}", self.script.variant);
    }

    fn accept_all(&mut self) -> Vec<Reply> {
        std::iter::from_fn(|| self.poll().inspect(|reply| self.ack(reply))).collect()
    }

    fn fetch(&mut self, resource_type: &ResourceType, names: &[&str]) -> Vec<Reply> {
        self.subscribe(resource_type, names);
        self.accept_all()
    }

    /// Moves the clock to the session's deadline, which must be this far off.
    #[track_caller]
    fn wait_for_deadline(&mut self, seconds: u64) {
        self.expect_silence();
        self.now += Duration::from_secs(seconds);
        assert_eq!(self.session.deadline(), Some(self.now));
    }

    fn holds(&self, resource_type: &ResourceType) -> Vec<String> {
        self.script.held(resource_type).iter().map(|resource| resource.name().into()).collect()
    }

    /// What a response lists when the client should hold `all`, of which `changed` are new.
    fn listed<'a>(&self, changed: &'a [&'a str], all: &'a [&'a str]) -> &'a [&'a str] {
        if self.script.variant == Variant::Delta { changed } else { all }
    }
}
