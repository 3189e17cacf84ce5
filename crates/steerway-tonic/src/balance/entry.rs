//! The backends that a balancer is connected to.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use http::uri::Authority;
use steerway_client::internal::{ClusterLoad, LocalityLoad};
use steerway_net::DialTarget;
use tokio::time::Instant;

use super::circuit_breaker::CallCounter;
use super::context::BalancerContext;
use super::outliers::EjectionState;
use super::picker::ReadySubchannel;
use super::subchannel::{Subchannel, SubchannelHandle, SubchannelState};
use crate::resources::{ClusterUpdate, WeightedEndpoint, WeightedLocality};

/// An endpoint, and the locality that lists it.
pub(super) type Member<'a> = (&'a WeightedLocality, &'a WeightedEndpoint);

pub(super) fn members(localities: &[WeightedLocality]) -> impl Iterator<Item = Member<'_>> + Clone {
    localities.iter().flat_map(|locality| locality.endpoints.iter().map(move |endpoint| (locality, endpoint)))
}

pub(super) struct BalancerEntry {
    pub(super) handle: SubchannelHandle,
    pub(super) ejection: EjectionState,
    pub(super) placement: Placement,
    pub(super) unneeded_since: Option<Instant>,
}

/// What the last update says of a backend.
pub(super) struct Placement {
    pub(super) priority: usize,
    hostname: Option<Authority>,
    load: Option<Arc<LocalityLoad>>,
}

pub(super) struct Backends {
    pub(super) entries: HashMap<Arc<[DialTarget]>, BalancerEntry>,
    pub(super) context: Arc<BalancerContext>,
    pub(super) cluster: Arc<ClusterUpdate>,
    pub(super) calls: Arc<CallCounter>,
    pub(super) load: Option<Arc<ClusterLoad>>,
    /// Whether a subchannel was started or dropped since this was last reset.
    pub(super) has_changed: bool,
}

impl Backends {
    pub(super) fn new(context: Arc<BalancerContext>, cluster: Arc<ClusterUpdate>) -> Self {
        let client = &context.channel.client;
        let control_plane = steerway_client::internal::control_plane(client.bootstrap());
        let service = cluster.eds_service_name();
        Self {
            entries: HashMap::new(),
            calls: CallCounter::shared([control_plane, &context.name, service]),
            load: cluster
                .reports_load
                .then(|| steerway_client::internal::cluster_load(client, &context.name, service)),
            context,
            cluster,
            has_changed: true,
        }
    }

    pub(super) fn placement(&self, priority: usize, (locality, endpoint): Member<'_>) -> Placement {
        let load = self.load.as_ref().map(|load| load.locality(&locality.name));
        Placement { priority, hostname: endpoint.hostname.clone(), load }
    }

    pub(super) fn get(&self, endpoint: &WeightedEndpoint) -> Option<&Arc<Subchannel>> {
        self.entries.get(&endpoint.targets).map(|entry| &entry.handle.subchannel)
    }

    /// Starts to connect, unless the backend has a subchannel already.
    pub(super) fn connect(&mut self, priority: usize, member: Member<'_>, now: Instant) -> Arc<Subchannel> {
        if let Some(subchannel) = self.get(member.1) {
            return subchannel.clone();
        }
        let targets = &member.1.targets;
        let handle = SubchannelHandle::start(targets, &self.cluster, &self.context, now);
        let subchannel = handle.subchannel.clone();
        let placement = self.placement(priority, member);
        let entry =
            BalancerEntry { handle, ejection: EjectionState::default(), placement, unneeded_since: None };
        self.entries.insert(targets.clone(), entry);
        self.has_changed = true;
        subchannel
    }

    pub(super) fn disconnect(&mut self, endpoint: &WeightedEndpoint) {
        self.has_changed |= self.entries.remove(&endpoint.targets).is_some();
    }

    pub(super) fn ready(&self, entry: &BalancerEntry) -> Option<Arc<ReadySubchannel>> {
        let subchannel = &entry.handle.subchannel;
        let SubchannelState::Ready(connection) = subchannel.state() else { return None };
        let per_call_reports = self.cluster.policy.wrr().filter(|config| config.oob_period.is_none());
        (!subchannel.ejected.load(Relaxed)).then(|| {
            Arc::new(ReadySubchannel {
                subchannel: subchannel.clone(),
                connection,
                hostname: entry.placement.hostname.clone(),
                calls: self.calls.clone(),
                load: entry.placement.load.clone(),
                error_penalty: per_call_reports.map(|config| config.error_penalty),
            })
        })
    }

    pub(super) fn ready_at(&self, endpoint: &WeightedEndpoint) -> Option<Arc<ReadySubchannel>> {
        self.ready(self.entries.get(&endpoint.targets)?)
    }
}
