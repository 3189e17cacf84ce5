//! How Envoy applies responses, and when it subscribes and ACKs. It has no socket and no clock.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::core::v3::{
    BuildVersion, Locality, Node, address, data_source, node::UserAgentVersionType,
};
use envoy_types::pb::envoy::config::endpoint::v3::{ClusterLoadAssignment, LbEndpoint, lb_endpoint};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{Secret, secret};
use envoy_types::pb::envoy::r#type::v3::SemanticVersion;
use prost::Message;
use steerway_client::{Resource, ResourceType};
use steerway_policy::answer_reports::{MARK, Mark};
use steerway_util::envoy_version::ENVOY_WITH_VHDS;
use steerway_xds::internal::{EXTENSION_CONFIG, Refers};
use testkit::script::{Reply, Script, Variant};

use super::config::EnvoyProfile;
use super::guards::{ADDRESS_FILTER, admitted_clients};
use super::route_tables::{RouteTables, cluster_of, path_of, virtual_hosts};
use crate::desired_config::{
    CLIENTS, FAILING, HeldCluster, HeldResources, REJECTED, SECURE_PORT, listener_name,
};
use crate::invariants::InvariantChecker;

const CLUSTERS: ResourceType = ResourceType::CLUSTER;
const ENDPOINTS: ResourceType = ResourceType::ENDPOINTS;
const LISTENERS: ResourceType = ResourceType::LISTENER;
const ROUTES: ResourceType = ResourceType::ROUTES;
const SECRETS: ResourceType = ResourceType::SECRET;

pub(super) struct EnvoyState {
    profile: EnvoyProfile,
    checker: InvariantChecker,
    script: Script,
    pub(super) requests: VecDeque<Vec<u8>>,
    /// While any cluster warms, Envoy sends no CDS request, not even an ACK.
    warming: BTreeSet<String>,
    pending_cds_acks: Vec<Vec<u8>>,
    has_asked_for_clusters: bool,
    /// The clusters that take requests. Envoy keeps their endpoints when it is told of a removal.
    active: BTreeMap<String, HeldCluster>,
    tables: RouteTables,
    /// Envoy subscribes to listeners only once its first clusters are warm.
    wants_listeners: bool,
    /// The clusters of the last response.
    pub(super) clusters_sent: Vec<String>,
}

fn references(resources: &[Resource], target: &ResourceType) -> BTreeSet<String> {
    resources.iter().flat_map(|resource| resource.references(target)).map(String::from).collect()
}

impl EnvoyState {
    pub(super) fn new(profile: EnvoyProfile, checker: InvariantChecker) -> Self {
        let mut script = Script::new(profile.variant, "envoy", profile.proxy);
        script.node.id = profile.name.into();
        let zone = profile.zone.filter(|_| profile.names_its_zone);
        script.node.locality = zone.map(|zone| Locality { zone: zone.into(), ..Default::default() });
        if profile.has_vhds {
            let (major_number, minor_number) = ENVOY_WITH_VHDS;
            let version = Some(SemanticVersion { major_number, minor_number, patch: 0 });
            let build = BuildVersion { version, ..Default::default() };
            script.node.user_agent_version_type = Some(UserAgentVersionType::UserAgentBuildVersion(build));
        }
        script.legacy_wildcard = true;
        Self {
            profile,
            checker,
            script,
            requests: Default::default(),
            warming: Default::default(),
            pending_cds_acks: Default::default(),
            has_asked_for_clusters: Default::default(),
            active: Default::default(),
            tables: Default::default(),
            wants_listeners: Default::default(),
            clusters_sent: Vec::new(),
        }
    }

    pub(super) fn node(&self) -> Node {
        self.script.node.clone()
    }

    pub(super) fn handle_opened(&mut self) {
        self.script.reconnect();
        self.requests = Default::default();
        self.pending_cds_acks = Default::default();
        self.has_asked_for_clusters = Default::default();
        self.resume_clusters();
        for resource_type in [ENDPOINTS, LISTENERS, ROUTES, virtual_hosts(), SECRETS, EXTENSION_CONFIG] {
            let names = self.script.names(&resource_type);
            if !names.is_empty() {
                self.requests.push_back(self.script.subscribe(&resource_type, &names));
            }
        }
    }

    /// Returns whether a route now leads elsewhere.
    pub(super) fn handle_response(&mut self, message: &[u8]) -> Result<bool> {
        let reply = self.script.read(message);
        let Reply { resource_type, removed, .. } = &reply;
        tracing::info!(envoy = self.profile.name, %resource_type, names = ?reply.names(), ?removed, "received");
        let targets_before = self.tables.targets();
        let has_routes = [ROUTES, virtual_hosts()].contains(resource_type);
        if has_routes {
            let tables = self.tables.with(&reply, &self.script.names(&ROUTES))?;
            if tables.targets().iter().any(|pool| pool.starts_with(REJECTED)) {
                self.requests.push_back(self.script.nack(&reply, "a route is not valid"));
                return Ok(false);
            }
            self.tables = tables;
        }
        let before = self.script.held(resource_type);
        let answer = self.script.ack(&reply);
        let held = self.script.held(resource_type);
        match *resource_type {
            CLUSTERS => {
                self.clusters_sent = reply.names().into_iter().map(Into::into).collect();
                self.take_clusters(&before, &held)?;
            }
            ENDPOINTS => self.take_endpoints(&reply)?,
            LISTENERS => self.take_listeners(&held)?,
            EXTENSION_CONFIG => self.check_guards()?,
            _ if has_routes => {
                self.check_routes()?;
                self.check_guards()?;
            }
            _ => reply
                .resources
                .iter()
                .try_for_each(|key| self.checker.check_key(self.profile.identity, &key_of(key)?))?,
        }
        match *resource_type {
            CLUSTERS => self.pending_cds_acks.push(answer),
            _ => self.requests.push_back(answer),
        }
        self.resume_clusters();
        // After the ACK, since each SotW request replaces the names of the last.
        match *resource_type {
            CLUSTERS => {
                let asks_again =
                    self.profile.variant == Variant::Sotw && held.iter().any(|new| !before.contains(new));
                self.follow(&ENDPOINTS, references(&held, &ENDPOINTS), asks_again);
            }
            LISTENERS => {
                let foreign_secret = self.profile.probes_proxy.map(|proxy| listener_name(proxy, SECURE_PORT));
                self.follow(&ROUTES, references(&held, &ROUTES), false);
                self.tables.retain(&self.script.names(&ROUTES));
                // Of all filters, only those of rollouts and of addresses are modelled.
                let filters = references(&held, &EXTENSION_CONFIG).into_iter();
                let filters = filters.filter(|name| [MARK, ADDRESS_FILTER].contains(&&**name));
                self.follow(&EXTENSION_CONFIG, filters.collect(), false);
                self.follow(
                    &SECRETS,
                    references(&held, &SECRETS).into_iter().chain(foreign_secret).collect(),
                    false,
                );
            }
            ROUTES if self.tables.use_vhds() => self.follow(&virtual_hosts(), ["*".into()].into(), false),
            _ => {}
        }
        if self.warming.is_empty()
            && !self.active.is_empty()
            && !std::mem::replace(&mut self.wants_listeners, true)
        {
            self.requests.push_back(self.script.subscribe(&LISTENERS, &["*"]));
        }
        Ok(has_routes && !targets_before.is_empty() && targets_before != self.tables.targets())
    }

    fn follow(&mut self, resource_type: &ResourceType, names: BTreeSet<String>, even_if_same: bool) {
        let names = Vec::from_iter(names);
        if even_if_same || names != self.script.names(resource_type) {
            self.requests.push_back(self.script.subscribe(resource_type, &names));
        }
    }

    fn resume_clusters(&mut self) {
        if !self.warming.is_empty() {
            return;
        }
        if !std::mem::replace(&mut self.has_asked_for_clusters, true) {
            self.requests.push_back(self.script.subscribe(&CLUSTERS, &["*"]));
        }
        let superseded = if self.profile.variant == Variant::Sotw {
            self.pending_cds_acks.len().saturating_sub(1)
        } else {
            0
        };
        self.requests.extend(self.pending_cds_acks.drain(..).skip(superseded));
    }

    fn take_clusters(&mut self, before: &[Resource], held: &[Resource]) -> Result<()> {
        let names: BTreeSet<String> = held.iter().map(|cluster| cluster.name().into()).collect();
        self.warming.extend(held.iter().filter(|new| !before.contains(new)).map(|new| new.name().into()));
        self.warming.retain(|name| names.contains(name));
        self.active.retain(|name, _| names.contains(name));
        self.checker.check_clusters(&names)
    }

    fn take_endpoints(&mut self, reply: &Reply) -> Result<()> {
        for resource in &reply.resources {
            let name = resource.name();
            let assignment = ClusterLoadAssignment::decode(resource.as_bytes())?;
            let up_to_priority = |last: u32| {
                let localities = assignment.endpoints.iter().filter(|locality| locality.priority <= last);
                let listed = localities.flat_map(|locality| &locality.lb_endpoints);
                listed.map(ip_of).collect::<Option<_>>().context("an endpoint has no address")
            };
            let (endpoints, preferred) = (up_to_priority(u32::MAX)?, up_to_priority(0)?);
            let had_some = self.active.get(name).is_some_and(|cluster| !cluster.endpoints.is_empty());
            self.checker.check_endpoints(name, &endpoints, had_some)?;
            if self.warming.remove(name) || self.active.contains_key(name) {
                self.active.insert(name.into(), HeldCluster { endpoints, preferred, ..Default::default() });
            }
        }
        Ok(())
    }

    fn take_listeners(&self, held: &[Resource]) -> Result<()> {
        let secure = listener_name(self.profile.proxy, SECURE_PORT);
        ensure!(
            held.len() >= 2 && held.iter().any(|one| one.name() == secure),
            "it was left with only {held:?}"
        );
        Ok(())
    }

    /// The routes of a listener that has moved are rightly blank on a replica that does not know it.
    fn check_routes(&self) -> Result<()> {
        let secure = listener_name(self.profile.proxy, SECURE_PORT);
        for (listener, routes) in self.tables.complete() {
            let targets: BTreeSet<_> = routes.iter().filter_map(cluster_of).collect();
            if listener == secure || !targets.is_empty() {
                self.checker.check_routes(&targets)?;
            }
        }
        Ok(())
    }

    fn filter(&self, name: &str) -> Option<Resource> {
        self.script.held(&EXTENSION_CONFIG).into_iter().find(|filter| filter.name() == name)
    }

    /// Sends a request of each client through each route.
    fn check_guards(&self) -> Result<()> {
        let filter = self.filter(ADDRESS_FILTER);
        for route in self.tables.complete().flat_map(|(_, routes)| routes) {
            let (Some(cluster), Some(path)) = (cluster_of(route), path_of(route)) else { continue };
            let admitted = admitted_clients(route, filter.as_ref())?;
            admitted.iter().try_for_each(|client| self.checker.check_admitted(path, &cluster, *client))?;
            if admitted.len() < CLIENTS.len() {
                self.checker.count(|stats| &mut stats.checked_guards);
            }
        }
        Ok(())
    }

    /// The tag of the requests that it is to report.
    pub(super) fn mark(&self) -> Option<String> {
        Mark::tag_in(&Message::decode(self.filter(MARK)?.as_bytes()).ok()?)
    }

    pub(super) fn has_failing_route(&self) -> bool {
        let secure = listener_name(self.profile.proxy, SECURE_PORT);
        let routes =
            self.tables.complete().filter(|(listener, _)| *listener == secure).flat_map(|(_, routes)| routes);
        routes.filter_map(cluster_of).any(|pool| pool.starts_with(FAILING))
    }

    /// The clusters that a route leads to, and that cannot take a request.
    pub(super) fn missing_clusters(&self) -> BTreeSet<String> {
        let mut targets = self.tables.targets();
        targets.retain(|cluster| !self.active.contains_key(cluster));
        targets
    }

    pub(super) fn held_resources(&self) -> Result<HeldResources> {
        ensure!(self.warming.is_empty(), "it is still warming {:?}", self.warming);
        let mut held_resources = HeldResources::default();
        for cluster in self.script.held(&CLUSTERS) {
            let Cluster { name, connect_timeout, .. } = Cluster::decode(cluster.as_bytes())?;
            let active = self.active.get(&name).cloned().unwrap_or_default();
            let connect_seconds = connect_timeout.unwrap_or_default().seconds;
            held_resources.clusters.insert(name, HeldCluster { connect_seconds, ..active });
        }
        let filter = self.filter(ADDRESS_FILTER);
        for listener in self.script.held(&LISTENERS) {
            let admitted = held_resources.listeners.entry(listener.name().into()).or_default();
            for route in self
                .tables
                .complete()
                .filter(|(own, _)| *own == listener.name())
                .flat_map(|(_, routes)| routes)
            {
                if let Some(cluster) = cluster_of(route) {
                    admitted.insert(cluster, admitted_clients(route, filter.as_ref())?);
                }
            }
        }
        held_resources.keys = self.script.held(&SECRETS).iter().map(key_of).collect::<Result<_>>()?;
        Ok(held_resources)
    }
}

fn ip_of(endpoint: &LbEndpoint) -> Option<IpAddr> {
    let lb_endpoint::HostIdentifier::Endpoint(endpoint) = endpoint.host_identifier.as_ref()? else {
        return None;
    };
    let address::Address::SocketAddress(socket) = endpoint.address.as_ref()?.address.as_ref()? else {
        return None;
    };
    socket.address.parse().ok()
}

fn key_of(secret: &Resource) -> Result<String> {
    let Some(secret::Type::TlsCertificate(pair)) = Secret::decode(secret.as_bytes())?.r#type else {
        anyhow::bail!("{secret:?} is no certificate")
    };
    match pair.private_key.and_then(|key| key.specifier) {
        Some(data_source::Specifier::InlineString(text)) => Ok(text),
        Some(data_source::Specifier::InlineBytes(bytes)) => Ok(String::from_utf8(bytes)?),
        _ => anyhow::bail!("{secret:?} holds no key"),
    }
}
