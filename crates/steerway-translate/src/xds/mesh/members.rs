//! The layer of each connected member. It is joined from parts, which are translated once for all who use them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::SocketAddr;
use std::sync::Arc;

use steerway_model::{Inbound, Name, Service, Upstream, Workload};
use steerway_server::{Batch, InvalidResource, Resource};

use super::directory::{Directory, Input};
use super::rules::MeshSettings;
use super::{inbound, outbound, proxyless};
use crate::node_class::member_layer;
use crate::xds::services::ServiceView;

/// The stream of a sidecar or of a proxyless workload.
#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    pub workload: MemberWorkload,
    pub is_envoy: bool,
    pub has_ipv6: bool,
    /// The addresses that its application has dialled.
    pub destinations: BTreeSet<SocketAddr>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum MemberWorkload {
    /// One of the IR.
    Named(Name),
    /// What an agent has read from its own Consul.
    Registered(Arc<Workload>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum PartKey {
    /// Of the member with this stream.
    Inbound(u64),
    Captured {
        has_ipv6: bool,
    },
    Destination {
        address: SocketAddr,
        namespace: Name,
    },
    Upstream {
        upstream: Upstream,
        namespace: Name,
    },
}

#[derive(Debug, Default)]
pub(super) struct Part {
    pub(super) resources: Vec<Resource>,
    /// The cluster that captured connections wait for.
    pub(super) destination: Option<Resource>,
    /// The listener which that cluster leads to, and which Envoy must have first.
    pub(super) internal_listener: Option<Name>,
    pub(super) inputs: Vec<Input>,
}

#[derive(Debug)]
struct Connected {
    member: Member,
    parts: HashSet<PartKey>,
    /// The clusters of destinations that have been published.
    destinations: HashMap<PartKey, Resource>,
    /// Whether a destination's cluster waits for a listener.
    is_warming: bool,
}

#[derive(Debug, Default)]
pub(in crate::xds) struct Members {
    pub(in crate::xds) settings: MeshSettings,
    directory: Directory,
    connected: HashMap<u64, Connected>,
    parts: HashMap<PartKey, Part>,
    users: HashMap<PartKey, HashSet<u64>>,
    readers: HashMap<Input, HashSet<PartKey>>,
    /// The members whose layers are to be written again.
    stale: BTreeSet<u64>,
}

impl Members {
    /// For a change of more than its endpoints.
    pub(in crate::xds) fn handle_service(
        &mut self,
        name: &Name,
        old: Option<&Service>,
        new: Option<&Service>,
    ) {
        let mut changed = vec![Input::Service(name.clone())];
        self.directory.replace_service(name, old, new, &mut changed);
        changed.iter().for_each(|input| self.invalidate(input));
    }

    pub(in crate::xds) fn handle_workload(&mut self, name: &Name, new: Option<&Arc<Workload>>) {
        let mut changed = Vec::new();
        self.directory.replace_workload(name, new, &mut changed);
        changed.iter().for_each(|input| self.invalidate(input));
    }

    fn invalidate(&mut self, input: &Input) {
        for key in self.readers.remove(input).into_iter().flatten() {
            self.stale.extend(self.users.get(&key).into_iter().flatten());
            self.forget(&key);
        }
    }

    fn forget(&mut self, key: &PartKey) {
        for input in self.parts.remove(key).into_iter().flat_map(|part| part.inputs) {
            if self.readers.get_mut(&input).is_some_and(|readers| readers.remove(key) && readers.is_empty()) {
                self.readers.remove(&input);
            }
        }
    }

    /// Takes effect with the next `publish`.
    pub(in crate::xds) fn set(&mut self, stream: u64, member: Option<Member>) {
        let old = self.connected.remove(&stream);
        if old.as_ref().map(|old| (&old.member.workload, old.member.has_ipv6))
            != member.as_ref().map(|new| (&new.workload, new.has_ipv6))
        {
            self.forget(&PartKey::Inbound(stream));
        }
        let (parts, destinations) = old.map(|old| (old.parts, old.destinations)).unwrap_or_default();
        match member {
            Some(member) => {
                _ = self
                    .connected
                    .insert(stream, Connected { member, parts, destinations, is_warming: false })
            }
            None => parts.iter().for_each(|key| self.release(stream, key)),
        }
        self.stale.insert(stream);
    }

    fn release(&mut self, stream: u64, key: &PartKey) {
        if self.users.get_mut(key).is_some_and(|users| users.remove(&stream) && users.is_empty()) {
            self.users.remove(key);
            self.forget(key);
        }
    }

    /// The member has accepted a route table, which may end the wait of a destination.
    pub(in crate::xds) fn handle_ack(&mut self, stream: u64) {
        if self.connected.get(&stream).is_some_and(|connected| connected.is_warming) {
            self.stale.insert(stream);
        }
    }

    /// `has_listener` says whether a member's Envoy can use an internal listener.
    pub(in crate::xds) fn publish(
        &mut self,
        view: ServiceView<'_>,
        has_listener: &dyn Fn(u64, &str) -> bool,
        batch: &mut Batch,
    ) {
        for stream in std::mem::take(&mut self.stale) {
            let Some(mut connected) = self.connected.remove(&stream) else {
                batch.layer(&member_layer(stream)).replace([]);
                continue;
            };
            match self.translate(stream, &mut connected, view, has_listener) {
                Ok(Some(resources)) => _ = batch.layer(&member_layer(stream)).replace(resources),
                // Its Pod is gone, which ends its stream.
                Ok(None) => {}
                Err(error) => {
                    tracing::error!(%error, stream, "a member cannot be translated, so its last good state stays")
                }
            }
            self.connected.insert(stream, connected);
        }
    }

    fn workload_of(&self, member: &Member) -> Option<Arc<Workload>> {
        match &member.workload {
            MemberWorkload::Named(name) => self.directory.workload(name).cloned(),
            MemberWorkload::Registered(workload) => Some(workload.clone()),
        }
    }

    fn translate(
        &mut self,
        stream: u64,
        connected: &mut Connected,
        view: ServiceView<'_>,
        has_listener: &dyn Fn(u64, &str) -> bool,
    ) -> Result<Option<Vec<Resource>>, InvalidResource> {
        let Some(workload) = self.workload_of(&connected.member) else { return Ok(None) };
        let wanted = part_keys(stream, &connected.member, &workload);
        for key in &wanted {
            self.users.entry(key.clone()).or_default().insert(stream);
        }
        for key in std::mem::replace(&mut connected.parts, wanted).difference(&connected.parts) {
            connected.destinations.remove(key);
            self.release(stream, key);
        }
        let mut resources = Vec::new();
        connected.is_warming = false;
        for key in &connected.parts {
            if !self.parts.contains_key(key) {
                let part = self.translate_part(key, &connected.member, &workload, view)?;
                part.inputs
                    .iter()
                    .for_each(|input| _ = self.readers.entry(input.clone()).or_default().insert(key.clone()));
                self.parts.insert(key.clone(), part);
            }
            let Some(part) = self.parts.get(key) else { continue };
            resources.extend_from_slice(&part.resources);
            if let Some(cluster) =
                part.destination.as_ref().filter(|&new| connected.destinations.get(key) != Some(new))
            {
                if part.internal_listener.as_ref().is_none_or(|name| has_listener(stream, name)) {
                    connected.destinations.insert(key.clone(), cluster.clone());
                } else {
                    connected.is_warming = true;
                }
            }
        }
        resources.extend(connected.destinations.values().cloned());
        Ok(Some(resources))
    }

    fn translate_part(
        &self,
        key: &PartKey,
        member: &Member,
        workload: &Workload,
        view: ServiceView<'_>,
    ) -> Result<Part, InvalidResource> {
        match key {
            PartKey::Captured { has_ipv6 } => outbound::captured(&self.directory, *has_ipv6),
            PartKey::Destination { address, namespace } => {
                outbound::destination(*address, namespace, &self.directory, view)
            }
            PartKey::Upstream { upstream, namespace } => outbound::upstream(upstream, namespace, view),
            PartKey::Inbound(_) => {
                let resources = match (member.is_envoy, &workload.inbound) {
                    (true, _) => inbound::translate(workload, member.has_ipv6, view, &self.settings)?,
                    (false, Inbound::Proxyless) => proxyless::servers(workload, view, &self.settings)?,
                    (false, _) => Vec::new(),
                };
                let mut inputs: Vec<_> =
                    workload.services().into_iter().cloned().map(Input::Service).collect();
                if let MemberWorkload::Named(name) = &member.workload {
                    inputs.push(Input::Workload(name.clone()));
                }
                Ok(Part { resources, inputs, ..Part::default() })
            }
        }
    }

    /// The services that a member's layer was made from, whether they exist or not.
    pub(in crate::xds) fn services_of(&self, stream: u64) -> impl Iterator<Item = &Name> {
        let keys = self.connected.get(&stream).into_iter().flat_map(|connected| &connected.parts);
        let inputs = keys.filter_map(|key| self.parts.get(key)).flat_map(|part| &part.inputs);
        inputs.filter_map(|input| if let Input::Service(name) = input { Some(name) } else { None })
    }

    pub(in crate::xds) fn uses(&self, service: &Name) -> bool {
        self.readers.contains_key(&Input::Service(service.clone()))
    }

    pub(in crate::xds) fn stale(&self) -> Vec<u64> {
        self.stale.iter().copied().collect()
    }
}

fn part_keys(stream: u64, member: &Member, workload: &Workload) -> HashSet<PartKey> {
    let mut keys = HashSet::from([PartKey::Inbound(stream)]);
    if !member.is_envoy {
        return keys;
    }
    let namespace = || workload.namespace.clone();
    keys.extend(
        workload
            .upstreams
            .iter()
            .map(|upstream| PartKey::Upstream { upstream: upstream.clone(), namespace: namespace() }),
    );
    if matches!(workload.inbound, Inbound::Captured { .. }) {
        keys.insert(PartKey::Captured { has_ipv6: member.has_ipv6 });
        keys.extend(
            member
                .destinations
                .iter()
                .map(|&address| PartKey::Destination { address, namespace: namespace() }),
        );
    }
    keys
}
