//! This server as one of several: its condition, its clients, and its share of them.

mod peers;
mod rebalance_loop;
mod rebalancer;
mod refusals;
mod registry;
mod stream;
mod zones;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use http::HeaderValue;
use parking_lot::Mutex;
use prost::Message;
use steerway_model::resource_names::{all_zones, server_routes};
use steerway_model::source::{ClientZones, SourceRegistry};
use steerway_model::{Changes, Name};
use steerway_runtime::grpc;
use steerway_server::internal::Inbound;
use steerway_server::{Batch, Client, Hello, ResourceType, Store, internal};
use steerway_xds::internal::{CONDITION_HEADER, REPORT_PATH, ReplicaReport, ServerCondition};
use tokio::time::Instant;
use tonic::Status;

pub(crate) use self::peers::{PeerConnection, PeerConnections, PeerPoller};
pub(crate) use self::rebalance_loop::run_rebalancer;
pub(crate) use self::refusals::{Refusal, RefusalKind, Refusals, RefusedClient};
use self::registry::ClientRegistry;
pub(crate) use self::registry::{GrpcOnly, is_same_san};
pub(crate) use self::stream::{ClientStream, ClosedStream};
pub(crate) use self::zones::{follow_zones, named_zone};
use crate::metrics::Metrics;

/// A source must fail for this long before clients are sent away. An edit reaches replicas at
/// different moments, and a bad one is often fixed at once.
const STALE_AFTER: Duration = Duration::from_secs(3);
/// For this long after a change, a peer's configuration may differ without being behind.
const CHANGE_WINDOW: Duration = Duration::from_secs(2);

pub(crate) struct Replica {
    instance: u64,
    store: Store,
    metrics: Arc<Metrics>,
    sources: SourceRegistry,
    pub(crate) client_zones: ClientZones,
    clients: Mutex<ClientRegistry>,
    state: Mutex<ReplicaState>,
    /// The streams that a task is about to end.
    ending: Mutex<HashSet<u64>>,
}

#[derive(Default)]
struct ReplicaState {
    is_draining: bool,
    changed_at: Option<Instant>,
    fixed_streams: u64,
    has_unreachable_peers: bool,
    /// The connections as of the last poll.
    peers: Option<Arc<PeerConnections>>,
}

impl Replica {
    pub(crate) fn new(
        store: Store,
        metrics: Arc<Metrics>,
        sources: SourceRegistry,
        max_streams: Option<u64>,
        checks_identities: bool,
    ) -> Self {
        let clients = ClientRegistry {
            max_streams,
            identities: checks_identities.then(Default::default),
            ..Default::default()
        };
        Self {
            instance: fastrand::u64(..),
            store,
            metrics,
            sources,
            client_zones: ClientZones::default(),
            clients: Mutex::new(clients),
            state: Mutex::default(),
            ending: Mutex::default(),
        }
    }

    /// `identity` is that of a workload of the mesh.
    pub(crate) fn admit(&self, hello: &Hello, identity: Option<Name>) -> Result<(), Status> {
        let mut clients = self.clients.lock();
        let now = Instant::now().into_std();
        let stream = clients.admit(hello, identity, now).inspect_err(|status| {
            self.metrics.record_refusal(status.code());
            clients.record_closed(ClosedStream::refused(hello.client(), status.message(), now));
        })?;
        drop(clients);
        stream.zone.update(&stream.handle, &self.client_zones);
        Ok(())
    }

    /// Records a member that the mesh has refused.
    pub(crate) fn record_refused_member(&self, client: &Client, status: &Status) {
        // That a replica has yet to learn of a Pod says nothing of its identity.
        if status.code() != tonic::Code::Unavailable {
            self.metrics.record_refusal(status.code());
        }
        self.record_refusal(client, RefusalKind::Member, status.message());
    }

    /// Records a stream that did not get as far as `admit`.
    pub(crate) fn record_refusal(&self, client: &Client, kind: RefusalKind, reason: &str) {
        let mut clients = self.clients.lock();
        let at = Instant::now().into_std();
        clients.record_refusal(client, kind, reason, at);
        clients.record_closed(ClosedStream::refused(client, reason, at));
    }

    pub(crate) fn release(&self, client: &Client, reason: &str) {
        let mut clients = self.clients.lock();
        let at = Instant::now().into_std();
        clients.remove(client, at);
        clients.record_closed(ClosedStream {
            node: client.node_id().into(),
            address: client.address(),
            at,
            refused: false,
            reason: reason.into(),
        });
    }

    pub(crate) fn streams(&self) -> Vec<Arc<ClientStream>> {
        self.clients.lock().streams.values().cloned().collect()
    }

    fn stream(&self, id: u64) -> Option<Arc<ClientStream>> {
        self.clients.lock().streams.get(&id).cloned()
    }

    pub(crate) fn closed_streams(&self, is_wanted: impl Fn(&ClosedStream) -> bool) -> Vec<ClosedStream> {
        self.clients.lock().closed.iter().filter(|stream| is_wanted(stream)).cloned().collect()
    }

    pub(crate) fn refusals(&self) -> Refusals {
        self.clients.lock().current_refusals(Instant::now().into_std())
    }

    /// `None` until the peers have been polled once.
    pub(crate) fn peer_connections(&self) -> Option<Arc<PeerConnections>> {
        self.state.lock().peers.clone()
    }

    /// Ends a stream from another task, so the caller may be handling a request of that stream.
    pub(crate) fn end(self: &Arc<Self>, id: u64, reason: Status) {
        // One request may fail for many names.
        if !self.ending.lock().insert(id) {
            return;
        }
        let replica = self.clone();
        tokio::spawn(async move {
            if let Some(stream) = replica.stream(id) {
                stream.handle.end(reason);
            }
            replica.ending.lock().remove(&id);
        });
    }

    pub(crate) fn has_subscribers(&self, service: &Name) -> bool {
        let types =
            [ResourceType::ENDPOINTS, ResourceType::LISTENER, ResourceType::ROUTES, ResourceType::CLUSTER];
        types.iter().any(|resource_type| self.is_subscribed(resource_type, service))
            || self.is_subscribed(&ResourceType::ENDPOINTS, &all_zones(service).into())
            || self.is_subscribed(&ResourceType::ROUTES, &server_routes(service).into())
    }

    pub(crate) fn is_subscribed(&self, resource_type: &ResourceType, name: &Name) -> bool {
        internal::has_subscribers(&self.store, resource_type, name)
    }

    /// Says whether an on-demand name has been looked for. While it has, it is missing unless it is published.
    pub(crate) fn set_loaded(&self, resource_type: ResourceType, name: &Name, is_loaded: bool) {
        internal::set_loaded(&self.store, resource_type, name.clone(), is_loaded);
    }

    /// Publishes on-demand resources, which are no change of the configuration.
    pub(crate) fn publish_on_demand(&self, batch: Batch) {
        self.store.publish(batch);
    }

    pub(crate) fn instance(&self) -> u64 {
        self.instance
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.store.is_loaded()
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.state.lock().is_draining
    }

    /// `presented` are the SANs of a client's certificate.
    pub(crate) fn may_take_view(&self, proxy: &str, presented: &[String]) -> bool {
        self.clients.lock().may_take_view(proxy, presented)
    }

    pub(crate) fn checks_identities(&self) -> bool {
        self.clients.lock().identities.is_some()
    }

    /// Publishes what `changes` were translated to, and returns how many resources changed. Streams
    /// that are no longer authorised for a proxy's view are ended first.
    pub(crate) fn publish(&self, changes: &Changes, batch: Batch) -> usize {
        self.clients.lock().update_identities(changes);
        let was_loaded = self.store.is_loaded();
        let changed = self.store.publish(batch);
        self.clients.lock().forget_removed_proxies(changes);
        if was_loaded && changed > 0 {
            self.state.lock().changed_at = Some(Instant::now());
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
                let causes = self.sources.errors().into_iter().map(|error| format!("; {}", error.cause));
                Err(format!("the configuration has not loaded yet{}", causes.collect::<String>()))
            }
            ServerCondition::Stale => Ok(format!("ready, but stale: {}", report.stale_reason)),
            ServerCondition::Fresh => Ok("ready".into()),
        }
    }

    pub(crate) fn report(&self) -> ReplicaReport {
        let (streams, max_streams) = {
            let clients = self.clients.lock();
            (clients.streams.len() as u64, clients.max_streams)
        };
        let state = self.state.lock();
        let lasting = self.sources.errors().into_iter().filter(|error| error.age() >= STALE_AFTER);
        let summaries: Vec<_> = lasting
            .map(|error| format!("{} (for {})", error.summary, humantime::format_duration(error.age())))
            .collect();
        let stale_reason = summaries.join("; ");
        let condition = if state.is_draining {
            ServerCondition::Draining
        } else if !self.store.is_loaded() {
            ServerCondition::Loading
        } else if stale_reason.is_empty() {
            ServerCondition::Fresh
        } else {
            ServerCondition::Stale
        };
        ReplicaReport {
            instance: self.instance,
            condition: condition.into(),
            streams,
            fixed: state.fixed_streams,
            has_unreachable_peers: state.has_unreachable_peers,
            max_streams,
            state: internal::state(&self.store),
            changing: state.changed_at.is_some_and(|at| at.elapsed() < CHANGE_WINDOW),
            stale_reason,
        }
    }

    /// Adds the `Report` method and the condition header, for peers and Steerway's own clients, to the xDS port.
    pub(crate) fn extend(self: Arc<Self>, router: Router) -> Router {
        let replica = self.clone();
        // An unread request body would make HTTP/2 reset the stream.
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
        let add_condition_header = move |mut response: Response| {
            let condition = HeaderValue::from_static(self.report().condition().name());
            response.headers_mut().insert(CONDITION_HEADER, condition);
            response
                .headers_mut()
                .insert(steerway_xds::internal::HEALTH_REPORT_HEADER, HeaderValue::from_static("1"));
            std::future::ready(response)
        };
        router
            .layer(axum::middleware::map_response(add_condition_header))
            .route(REPORT_PATH, axum::routing::post(report))
    }
}
