//! This server as one of several: its condition, its clients, and its share of them.

mod balance;
mod member;
mod peers;
mod roster;
mod rounds;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use http::HeaderValue;
use parking_lot::Mutex;
use prost::Message;
use steerway_server::internal::Inbound;
use steerway_server::{Batch, Client, Hello, ResourceType, Store, internal};
use steerway_xds::internal::{CONDITION_HEADER, REPORT_PATH, ReplicaReport, ServerCondition};
use tokio::time::Instant;
use tonic::Status;

pub(crate) use self::member::{Departure, Member};
pub(crate) use self::peers::{Contact, Contacts, Poller};
use self::roster::Roster;
pub(crate) use self::roster::{GrpcOnly, is_same_name};
use crate::metrics::Metrics;
use steerway_model::source::SourceRegistry;
use steerway_model::{Changes, Name};
use steerway_runtime::grpc;

/// A source must be in trouble this long before clients are sent away. An edit reaches replicas at
/// different moments, and a bad one is often mended at once.
const STALE_AFTER: Duration = Duration::from_secs(3);
/// For this long after a change, another replica's state may differ without being behind.
const CHANGING: Duration = Duration::from_secs(2);

pub(crate) struct Replica {
    instance: u64,
    store: Store,
    metrics: Arc<Metrics>,
    sources: SourceRegistry,
    roster: Mutex<Roster>,
    state: Mutex<State>,
    /// The streams that a task is about to end.
    ending: Mutex<HashSet<u64>>,
}

#[derive(Default)]
struct State {
    is_draining: bool,
    changed: Option<Instant>,
    fixed: u64,
    misses_peers: bool,
    /// As of the last round.
    contacts: Option<Arc<Contacts>>,
}

impl Replica {
    pub(crate) fn new(
        store: Store,
        metrics: Arc<Metrics>,
        sources: SourceRegistry,
        max_streams: Option<u64>,
        checks_identities: bool,
    ) -> Self {
        let roster = Roster {
            max_streams,
            identities: checks_identities.then(Default::default),
            ..Default::default()
        };
        Self {
            instance: fastrand::u64(..),
            store,
            metrics,
            sources,
            roster: Mutex::new(roster),
            state: Mutex::default(),
            ending: Mutex::default(),
        }
    }

    pub(crate) fn admit(&self, hello: &Hello) -> Result<(), Status> {
        let (mut roster, now) = (self.roster.lock(), Instant::now().into_std());
        roster.admit(hello, now).inspect_err(|status| {
            self.metrics.refused(status.code());
            let (node, reason) = (hello.client().node_id().into(), status.message().into());
            roster.note(Departure { node, at: now, refused: true, reason });
        })
    }

    pub(crate) fn release(&self, client: &Client, reason: &str) {
        let (mut roster, at) = (self.roster.lock(), Instant::now().into_std());
        roster.release(client.stream_id());
        roster.note(Departure { node: client.node_id().into(), at, refused: false, reason: reason.into() });
    }

    pub(crate) fn members(&self) -> Vec<Arc<Member>> {
        self.roster.lock().members.values().cloned().collect()
    }

    pub(crate) fn departures(&self, node: &str) -> Vec<Departure> {
        self.roster.lock().departures.iter().filter(|departure| &*departure.node == node).cloned().collect()
    }

    /// `None` until the peers have been tried once.
    pub(crate) fn contacts(&self) -> Option<Arc<Contacts>> {
        self.state.lock().contacts.clone()
    }

    /// It may be called while that stream handles a request.
    pub(crate) fn end(self: &Arc<Self>, stream: u64, reason: Status) {
        // One request may bring many causes.
        if !self.ending.lock().insert(stream) {
            return;
        }
        let replica = self.clone();
        tokio::spawn(async move {
            let member = replica.roster.lock().members.get(&stream).cloned();
            member.iter().for_each(|member| member.handle.end(reason.clone()));
            replica.ending.lock().remove(&stream);
        });
    }

    pub(crate) fn is_asked_for(&self, service: &Name) -> bool {
        let types =
            [ResourceType::ENDPOINTS, ResourceType::LISTENER, ResourceType::ROUTES, ResourceType::CLUSTER];
        types.iter().any(|resource_type| internal::is_asked_for(&self.store, resource_type, service))
    }

    pub(crate) fn checks_identities(&self) -> bool {
        self.roster.lock().identities.is_some()
    }

    /// Publishes what `changes` were translated to, and returns how many resources that changed. Those
    /// who lose the right to a proxy's view lose it first.
    pub(crate) fn publish(&self, changes: &Changes, batch: Batch) -> usize {
        self.roster.lock().entitle(changes);
        let was_loaded = self.store.is_loaded();
        let changed = self.store.publish(batch);
        let gone: Vec<_> = changes
            .proxies
            .iter()
            .filter(|(_, proxy)| proxy.is_none())
            .map(|(name, _)| name.clone())
            .collect();
        self.roster.lock().forget_proxies(&gone);
        if was_loaded && changed > 0 {
            self.state.lock().changed = Some(Instant::now());
        }
        changed
    }

    pub(crate) fn begin_draining(&self) {
        self.state.lock().is_draining = true;
    }

    pub(crate) fn readiness(&self) -> Result<String, String> {
        let report = self.report();
        match report.condition() {
            ServerCondition::Draining => Err("shutting down".into()),
            ServerCondition::Loading => {
                let causes = self.sources.errors().into_iter().map(|trouble| format!("; {}", trouble.cause));
                Err(format!("the configuration has not loaded yet{}", causes.collect::<String>()))
            }
            ServerCondition::Stale => Ok(format!("ready, but stale: {}", report.stale_reason)),
            ServerCondition::Fresh => Ok("ready".into()),
        }
    }

    pub(crate) fn report(&self) -> ReplicaReport {
        let (streams, max_streams) = {
            let roster = self.roster.lock();
            (roster.members.len() as u64, roster.max_streams)
        };
        let state = self.state.lock();
        let lasting = self.sources.errors().into_iter().filter(|trouble| trouble.age() >= STALE_AFTER);
        let told = lasting.map(|trouble| {
            format!("{} (for {})", trouble.summary, humantime::format_duration(trouble.age()))
        });
        let trouble = told.collect::<Vec<_>>().join("; ");
        let condition = match (state.is_draining, self.store.is_loaded(), trouble.is_empty()) {
            (true, ..) => ServerCondition::Draining,
            (_, false, _) => ServerCondition::Loading,
            (.., false) => ServerCondition::Stale,
            (.., true) => ServerCondition::Fresh,
        };
        ReplicaReport {
            instance: self.instance,
            condition: condition.into(),
            streams,
            fixed: state.fixed,
            misses_peers: state.misses_peers,
            max_streams,
            state: internal::state(&self.store),
            changing: state.changed.is_some_and(|when| when.elapsed() < CHANGING),
            stale_reason: trouble,
        }
    }

    /// Adds what peers and Steerway's own clients read to the routes of the xDS port.
    pub(crate) fn extend(self: Arc<Self>, router: Router) -> Router {
        let replica = self.clone();
        // The request is read, or its stream would be reset.
        let report = async move |request: Request| {
            let mut inbound = Inbound::of(request);
            loop {
                match inbound.next().await {
                    Ok(Some(_)) => {}
                    Ok(None) => return grpc::reply(replica.report().encode_to_vec()),
                    Err(status) => return status.into_http(),
                }
            }
        };
        let tell_condition = move |mut response: Response| {
            let condition = HeaderValue::from_static(self.report().condition().name());
            response.headers_mut().insert(CONDITION_HEADER, condition);
            std::future::ready(response)
        };
        router
            .layer(axum::middleware::map_response(tell_condition))
            .route(REPORT_PATH, axum::routing::post(report))
    }
}
