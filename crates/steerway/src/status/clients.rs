//! Groups this replica's streams into clients, and describes the sync status of each.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use steerway_model::resource_names::all_zones;
use steerway_server::ResourceType;
use steerway_server::internal::{BehindReason, Fallback, LoggedMessage, Nack, ResourceSync, SyncStatus};
use steerway_util::text::without_keys;

use super::api::{
    self, ClientRef, ClientState, ClientStatus, Counts, NodeDetail, RejectedResource, StatusQuery,
    TypeStatus, seconds_since,
};
use super::mesh::describe_certificate;
use super::origins::OriginFinder;
use super::search::{MatchRank, Search};
use super::snapshot::IrSnapshot;
use crate::metrics::TYPE_NAMES;
use crate::replica::{ClientStream, Refusal, RefusedClient};

const MAX_EXCHANGES: usize = 32;
const MAX_TARGETS: usize = 5;

/// One ADS stream, or all the streams of an Envoy without ADS.
pub(super) struct ConnectedClient {
    pub(super) first: Arc<ClientStream>,
    /// Empty with ADS.
    others: Vec<Arc<ClientStream>>,
    pub(super) sync_statuses: Vec<SyncStatus>,
    pub(super) state: ClientState,
}

/// Selects clients by a query's `proxy` and `search`.
pub(super) struct ClientFilter<'a> {
    proxy: Option<&'a str>,
    pub(super) search: Option<Search>,
}

impl<'a> ClientFilter<'a> {
    pub(super) fn of(query: &'a StatusQuery) -> Self {
        Self { proxy: query.proxy.as_deref(), search: query.search.as_deref().map(Search::new) }
    }

    pub(super) fn includes(&self, client: &ConnectedClient) -> bool {
        self.proxy.is_none_or(|proxy| client.first.proxy() == Some(proxy))
            && self.search.as_ref().is_none_or(|search| client.search_rank(search).is_some())
    }

    pub(super) fn includes_refused(&self, client: &RefusedClient, refusal: &Refusal) -> bool {
        let address = refusal.address.map(|address| address.to_string()).unwrap_or_default();
        let fields = [&client.node, &*address, client.proxy.as_deref().unwrap_or_default()];
        self.proxy.is_none_or(|proxy| client.proxy.as_deref() == Some(proxy))
            && self
                .search
                .as_ref()
                .is_none_or(|search| fields.iter().any(|field| search.rank(field).is_some()))
    }
}

pub(super) fn group_streams(streams: Vec<Arc<ClientStream>>) -> Vec<ConnectedClient> {
    let mut clients = Vec::<ConnectedClient>::with_capacity(streams.len());
    let mut without_ads = HashMap::new();
    for stream in streams {
        let info = stream.handle.client();
        let sync_statuses = stream.handle.sync_statuses();
        let state = sync_statuses.iter().map(state_of).min().unwrap_or(ClientState::Behind);
        let index = if info.is_aggregated() {
            clients.len()
        } else {
            let ip = info.address().map(|address| address.ip());
            *without_ads
                .entry((info.node_id().to_owned(), info.cluster().to_owned(), ip))
                .or_insert(clients.len())
        };
        match clients.get_mut(index) {
            Some(client) => {
                client.state = client.state.min(state);
                client.sync_statuses.extend(sync_statuses);
                client.others.push(stream);
            }
            None => clients.push(ConnectedClient { first: stream, others: Vec::new(), sync_statuses, state }),
        }
    }
    clients
}

pub(super) fn count_by_state(clients: &[ConnectedClient]) -> Counts {
    let count = |state| clients.iter().filter(|client| client.state == state).count();
    Counts {
        synced: count(ClientState::Synced),
        behind: count(ClientState::Behind),
        rejecting: count(ClientState::Rejecting),
    }
}

fn state_of(sync: &SyncStatus) -> ClientState {
    match sync.behind {
        _ if !sync.rejections.is_empty() => ClientState::Rejecting,
        Some((_, BehindReason::Nacked)) => ClientState::Rejecting,
        Some(_) => ClientState::Behind,
        None => ClientState::Synced,
    }
}

pub(super) fn type_name(resource_type: &ResourceType) -> String {
    TYPE_NAMES
        .iter()
        .find(|(candidate, _)| candidate == resource_type)
        .map_or(resource_type.url(), |(_, name)| name)
        .into()
}

pub(super) fn describe_behind_reason(reason: BehindReason) -> &'static str {
    match reason {
        BehindReason::AwaitingAck => "it has not acknowledged what it was sent",
        BehindReason::Nacked => "it has not accepted a change that it rejected earlier",
        BehindReason::NotLoaded => "a name that it asks for has not been read from its source",
        BehindReason::MakeBeforeBreak => {
            "make before break delays an update, so that no route points to a missing cluster"
        }
        BehindReason::Transport => "a response is due, and has not been written to its connection yet",
    }
}

impl ConnectedClient {
    pub(super) fn node(&self) -> &str {
        self.first.handle.client().node_id()
    }

    pub(super) fn address(&self) -> Option<SocketAddr> {
        self.first.handle.client().address()
    }

    pub(super) fn reference(&self) -> ClientRef {
        let address = self.address().map(|address| address.to_string());
        ClientRef { node: self.node().into(), address, replica: String::new() }
    }

    pub(super) fn of_type<'a>(
        &'a self,
        resource_type: &'a ResourceType,
    ) -> impl Iterator<Item = &'a SyncStatus> {
        self.sync_statuses.iter().filter(move |sync| sync.resource_type == *resource_type)
    }

    pub(super) fn endpoints_of(&self, service: &str) -> Option<ResourceSync<'_>> {
        let named = |name: &str| self.of_type(&ResourceType::ENDPOINTS).find_map(|sync| sync.resource(name));
        named(service).or_else(|| named(&all_zones(service)))
    }

    pub(super) fn is_in_make_before_break(&self) -> bool {
        self.sync_statuses.iter().any(|sync| matches!(sync.behind, Some((_, BehindReason::MakeBeforeBreak))))
    }

    /// The names that a gRPC client dials. gRPC's C core opens a stream for each, on one connection.
    fn targets(&self) -> impl Iterator<Item = &str> {
        let listeners = self.first.proxy().is_none().then(|| self.of_type(&ResourceType::LISTENER));
        listeners.into_iter().flatten().flat_map(SyncStatus::subscribed_names).map(|name| &**name)
    }

    fn best_target(&self, search: &Search) -> Option<&str> {
        self.targets().filter_map(|name| Some((search.rank(name)?, name))).min().map(|(_, name)| name)
    }

    /// The best match comes first, so that the replica that merges the lists ranks the client as this one does.
    fn listed_targets(&self, search: Option<&Search>) -> Vec<String> {
        let best = search.and_then(|search| self.best_target(search));
        let others = self.targets().filter(|&name| Some(name) != best);
        best.into_iter().chain(others).take(MAX_TARGETS).map(Into::into).collect()
    }

    pub(super) fn search_rank(&self, search: &Search) -> Option<(MatchRank, usize)> {
        let address = self.address().map(|address| address.to_string()).unwrap_or_default();
        let proxy = self.first.proxy().unwrap_or_default();
        let target = self.best_target(search).unwrap_or_default();
        let user_agent = self.first.handle.client().user_agent_name();
        search.rank_client([self.node(), &address, proxy, target, user_agent])
    }

    /// When the oldest of its streams was opened.
    pub(super) fn connected_at(&self) -> Instant {
        self.others.iter().map(|stream| stream.connected_at).fold(self.first.connected_at, Instant::min)
    }

    fn streams(&self) -> impl Iterator<Item = &Arc<ClientStream>> {
        std::iter::once(&self.first).chain(&self.others)
    }

    pub(super) fn behind_since(&self) -> Option<Instant> {
        if self.sync_statuses.is_empty() {
            return Some(self.first.connected_at);
        }
        self.sync_statuses.iter().filter_map(|sync| sync.behind).map(|(since, _)| since).min()
    }

    /// Whether the client matches the query's `state` and `late_seconds`.
    pub(super) fn matches_state(&self, query: &StatusQuery) -> bool {
        let is_late = |seconds| {
            // A subscription that a change causes, such as to a new listener's routes, is part of that change.
            let since = if self.sync_statuses.iter().any(SyncStatus::has_pending_subscription) {
                Some(self.first.connected_at)
            } else {
                self.behind_since()
            };
            self.state == ClientState::Rejecting
                || since.is_some_and(|since| since.elapsed().as_secs_f64() >= seconds)
        };
        query.state.is_none_or(|state| state == self.state) && query.late_seconds.is_none_or(is_late)
    }

    pub(super) fn describe(&self, search: Option<&Search>, origins: &mut OriginFinder<'_>) -> ClientStatus {
        let info = self.first.handle.client();
        let mut types = Vec::<TypeStatus>::new();
        for sync in &self.sync_statuses {
            let status = self.describe_type(sync, origins);
            match types.iter_mut().find(|merged| merged.resource_type == status.resource_type) {
                Some(merged) => {
                    merged.state = merged.state.min(status.state);
                    merged.for_seconds = merged.for_seconds.max(status.for_seconds);
                    merged.resources += status.resources;
                    merged.waits_for = merged.waits_for.take().or(status.waits_for);
                    merged.rejections.extend(status.rejections);
                }
                None => types.push(status),
            }
        }
        ClientStatus {
            node: self.node().into(),
            user_agent: info.user_agent_name().into(),
            user_agent_version: self.first.user_agent_version.to_string(),
            proxy: self.first.proxy().map(Into::into),
            certificate: (self.first.handle.member_report())
                .and_then(|report| Some(describe_certificate(self.node(), report.certificate.as_ref()?))),
            targets: self.listed_targets(search),
            target_count: self.targets().count(),
            zone: self.first.zone.get().as_deref().map(Into::into),
            address: info.address().map(|address| address.to_string()),
            replica: String::new(),
            delta: info.is_delta(),
            streams: self.streams().count(),
            connected_seconds: seconds_since(self.connected_at()),
            state: self.state,
            types,
        }
    }

    fn describe_type(&self, sync: &SyncStatus, origins: &mut OriginFinder<'_>) -> TypeStatus {
        let describe = |nack: &Nack| api::Rejection {
            message: without_keys(&nack.reason).into(),
            resources: (nack.suspects())
                .map(|name| RejectedResource {
                    name: name.to_string(),
                    defined: origins.of_resource(self.first.proxy(), &sync.resource_type, name),
                    running: match sync.fallback(name) {
                        Fallback::Nothing => "nothing",
                        Fallback::Earlier => "earlier",
                        Fallback::Unknown => "unknown",
                    }
                    .into(),
                })
                .collect(),
            more_resources: nack.more_suspects,
        };
        let rejected_at = sync.rejections.iter().map(|nack| nack.at).min();
        TypeStatus {
            resource_type: type_name(&sync.resource_type),
            state: state_of(sync),
            for_seconds: rejected_at.or(sync.behind.map(|(since, _)| since)).map_or(0.0, seconds_since),
            resources: sync.resources(),
            waits_for: match sync.behind {
                Some((_, reason)) if rejected_at.is_none() => Some(describe_behind_reason(reason).into()),
                _ => None,
            },
            rejections: sync.rejections.iter().map(describe).collect(),
        }
    }

    pub(super) fn detail(
        &self,
        problem_kind: Option<&str>,
        ir: &IrSnapshot,
        origins: &mut OriginFinder<'_>,
    ) -> NodeDetail {
        let mut exchanges: Vec<_> =
            self.streams().flat_map(|stream| stream.handle.recent_messages()).collect();
        exchanges.sort_by_key(|exchange| exchange.at);
        let exchanges = exchanges[exchanges.len().saturating_sub(MAX_EXCHANGES)..].iter().map(|exchange| {
            let (event, version, resources) = match exchange.message {
                LoggedMessage::Subscribed { names } => ("asked", None, Some(names)),
                LoggedMessage::Sent { version, resources } => ("sent", Some(version), Some(resources)),
                LoggedMessage::Acked { version } => ("accepted", Some(version), None),
                LoggedMessage::Nacked { version } => ("rejected", Some(version), None),
            };
            api::Exchange {
                seconds_ago: seconds_since(exchange.at),
                event: event.into(),
                resource_type: type_name(&exchange.resource_type),
                version: version.map(|version| format!("{version:08x}")),
                resources,
            }
        });
        NodeDetail {
            client: self.describe(None, origins),
            problem_kind: problem_kind.map(Into::into),
            view: self.view(ir),
            exchanges: exchanges.collect(),
        }
    }

    fn view(&self, ir: &IrSnapshot) -> String {
        if let Some(identity) = &self.first.identity {
            return format!(
                "its own, since its token shows it to be a workload of the mesh with the identity {identity}"
            );
        }
        match self.first.proxy() {
            None => "the one for gRPC, with every service, since its user agent is not `envoy`".into(),
            Some(proxy) if ir.proxies.contains_key(proxy) => {
                format!(
                    "the one for the proxy `{proxy}`, since it is an Envoy and its node's `cluster` says so"
                )
            }
            Some(proxy) => {
                format!(
                    "an empty one, since it is an Envoy and its node's `cluster`, `{proxy}`, is not a defined proxy"
                )
            }
        }
    }
}
