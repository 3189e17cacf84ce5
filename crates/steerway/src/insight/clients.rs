//! This replica's streams as clients, each with how it stands.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use steerway_server::ResourceType;
use steerway_server::internal::{BehindReason, LoggedMessage, Nack, SyncStatus};

use super::api::{self, ClientState, ClientStatus, Culprit, NodeDetail, StatusQuery, TypeStatus};
use super::origins::OriginFinder;
use super::{Model, seconds_since};
use crate::metrics::TYPES;
use crate::replica::Member;
use steerway_util::text::{nearest, without_keys};

const EXCHANGES: usize = 32;
const REJECTIONS: usize = 8;

pub(super) struct Row {
    pub(super) first: Arc<Member>,
    /// Without ADS.
    others: Vec<Arc<Member>>,
    pub(super) standings: Vec<SyncStatus>,
    pub(super) state: ClientState,
}

pub(super) fn rows(members: Vec<Arc<Member>>) -> Vec<Row> {
    let (mut rows, mut without_ads) = (Vec::<Row>::with_capacity(members.len()), HashMap::new());
    for member in members {
        let (client, standings) = (member.handle.client(), member.handle.sync_statuses());
        let state = standings.iter().map(state_of).min().unwrap_or(ClientState::Behind);
        let index = match client.is_aggregated() {
            true => rows.len(),
            false => {
                let ip = client.address().map(|address| address.ip());
                *without_ads
                    .entry((client.node_id().to_owned(), client.cluster().to_owned(), ip))
                    .or_insert(rows.len())
            }
        };
        match rows.get_mut(index) {
            Some(row) => {
                row.state = row.state.min(state);
                row.standings.extend(standings);
                row.others.push(member);
            }
            None => rows.push(Row { first: member, others: Vec::new(), standings, state }),
        }
    }
    rows
}

fn state_of(standing: &SyncStatus) -> ClientState {
    match standing.behind {
        _ if !standing.rejections.is_empty() => ClientState::Rejecting,
        Some((_, BehindReason::Nacked)) => ClientState::Rejecting,
        Some(_) => ClientState::Behind,
        None => ClientState::InStep,
    }
}

pub(super) fn type_name(resource_type: &ResourceType) -> String {
    TYPES
        .iter()
        .find(|(known, _)| known == resource_type)
        .map_or(resource_type.url(), |(_, name)| name)
        .into()
}

pub(super) fn wait_in_words(wait: BehindReason) -> &'static str {
    match wait {
        BehindReason::AwaitingAck => "it has not acknowledged what it was sent",
        BehindReason::Nacked => "it still lacks something that it rejected earlier",
        BehindReason::NotLoaded => "a name that it asks for has not been read from its source",
        BehindReason::MakeBeforeBreak => "a step is held back, so that no route leads nowhere",
        BehindReason::Transport => "it has not taken what is ready to be sent",
    }
}

impl Row {
    pub(super) fn node(&self) -> &str {
        self.first.handle.client().node_id()
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Arc<Member>> {
        std::iter::once(&self.first).chain(&self.others)
    }

    pub(super) fn behind_since(&self) -> Option<Instant> {
        let types = self.standings.iter().filter_map(|standing| Some(standing.behind?.0));
        types.chain(self.standings.is_empty().then_some(self.first.since)).min()
    }

    /// The search is in lower case.
    pub(super) fn passes(&self, query: &StatusQuery) -> bool {
        let client = self.first.handle.client();
        let is_found = |text: &String| {
            let address = client.address().map(|address| address.to_string()).unwrap_or_default();
            [self.node(), client.user_agent_name(), self.first.proxy().unwrap_or_default(), &address]
                .iter()
                .any(|field| field.to_lowercase().contains(text))
        };
        let is_late = |seconds| {
            // What a change makes a client ask for, such as a new listener's routes, is part of that change.
            let follows_up =
                self.standings.iter().any(SyncStatus::has_pending_subscription).then_some(self.first.since);
            self.state == ClientState::Rejecting
                || follows_up
                    .or(self.behind_since())
                    .is_some_and(|since| since.elapsed().as_secs_f64() >= seconds)
        };
        query.state.is_none_or(|state| state == self.state)
            && query.proxy.as_deref().is_none_or(|proxy| self.first.proxy() == Some(proxy))
            && query.late_seconds.is_none_or(is_late)
            && query.search.as_ref().is_none_or(is_found)
    }

    pub(super) fn describe(&self, places: &mut OriginFinder<'_>) -> ClientStatus {
        let (client, mut types) = (self.first.handle.client(), Vec::<TypeStatus>::new());
        for standing in &self.standings {
            let one = self.describe_type(standing, places);
            match types.iter_mut().find(|known| known.resource_type == one.resource_type) {
                Some(known) => {
                    known.state = known.state.min(one.state);
                    known.for_seconds = known.for_seconds.max(one.for_seconds);
                    known.resources += one.resources;
                    known.waits_for = known.waits_for.take().or(one.waits_for);
                    known.rejections.extend(one.rejections);
                    known.rejections.truncate(REJECTIONS);
                }
                None => types.push(one),
            }
        }
        ClientStatus {
            node: self.node().into(),
            user_agent: client.user_agent_name().into(),
            user_agent_version: self.first.version.to_string(),
            proxy: self.first.proxy().map(Into::into),
            address: client.address().map(|address| address.to_string()),
            replica: String::new(),
            delta: client.is_delta(),
            streams: self.members().count(),
            connected_seconds: self.members().map(|member| seconds_since(member.since)).fold(0.0, f64::max),
            state: self.state,
            types,
        }
    }

    fn describe_type(&self, standing: &SyncStatus, places: &mut OriginFinder<'_>) -> TypeStatus {
        let describe = |rejection: &Nack| api::Rejection {
            message: without_keys(&rejection.reason).into(),
            resources: (rejection.suspects())
                .map(|name| Culprit {
                    name: name.to_string(),
                    defined: places.of_resource(self.first.proxy(), &standing.resource_type, name),
                })
                .collect(),
        };
        let rejected = standing.rejections.iter().map(|rejection| rejection.at).min();
        TypeStatus {
            resource_type: type_name(&standing.resource_type),
            state: state_of(standing),
            for_seconds: rejected.or(standing.behind.map(|(since, _)| since)).map_or(0.0, seconds_since),
            resources: standing.resources(),
            waits_for: standing
                .behind
                .filter(|_| rejected.is_none())
                .map(|(_, wait)| wait_in_words(wait).into()),
            rejections: standing.rejections.iter().map(describe).collect(),
        }
    }

    pub(super) fn detail(&self, model: &Model, places: &mut OriginFinder<'_>) -> NodeDetail {
        let mut exchanges: Vec<_> =
            self.members().flat_map(|member| member.handle.recent_messages()).collect();
        exchanges.sort_by_key(|exchange| exchange.at);
        let exchanges = exchanges[exchanges.len().saturating_sub(EXCHANGES)..].iter().map(|exchange| {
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
        NodeDetail { client: self.describe(places), view: self.view(model), exchanges: exchanges.collect() }
    }

    fn view(&self, model: &Model) -> String {
        match self.first.proxy() {
            None => "that of gRPC, with every service, since its user agent is not `envoy`".into(),
            Some(proxy) if model.proxies.contains_key(proxy) => {
                format!("that of the proxy `{proxy}`, since it is an Envoy and its node's `cluster` says so")
            }
            Some(proxy) => {
                let guess = nearest(proxy, model.proxies.keys().map(|name| &**name));
                let guess = guess.map(|name| format!("; the nearest is `{name}`")).unwrap_or_default();
                format!(
                    "an empty one, since it is an Envoy and its node's `cluster`, `{proxy}`, is no proxy{guess}"
                )
            }
        }
    }
}
