//! How Envoy applies responses, and when it subscribes and ACKs. It has no socket and no clock.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::core::v3::{address, data_source};
use envoy_types::pb::envoy::config::endpoint::v3::{ClusterLoadAssignment, LbEndpoint, lb_endpoint};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{Secret, secret};
use prost::Message;
use steerway_client::{Resource, ResourceType};
use steerway_policy::answer_reports::{MARK, Mark};
use steerway_xds::internal::{EXTENSION_CONFIG, Refers};
use testkit::script::{Reply, Script, Variant};

use super::config::EnvoyProfile;
use crate::desired_config::{FAILING, HeldResources, REJECTED, SECURE_PORT, listener_name};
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
    active: BTreeMap<String, BTreeSet<IpAddr>>,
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
            wants_listeners: Default::default(),
            clusters_sent: Vec::new(),
        }
    }

    pub(super) fn handle_opened(&mut self) {
        self.script.reconnect();
        self.requests = Default::default();
        self.pending_cds_acks = Default::default();
        self.has_asked_for_clusters = Default::default();
        self.resume_clusters();
        for resource_type in [ENDPOINTS, LISTENERS, ROUTES, SECRETS, EXTENSION_CONFIG] {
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
        if *resource_type == ROUTES
            && references(&reply.resources, &CLUSTERS).iter().any(|pool| pool.starts_with(REJECTED))
        {
            self.requests.push_back(self.script.nack(&reply, "a route is not valid"));
            return Ok(false);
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
            ROUTES => self.check_routes(&reply)?,
            EXTENSION_CONFIG => {}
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
                // Of all filters, only that of rollouts is modelled.
                let filters = references(&held, &EXTENSION_CONFIG).into_iter().filter(|name| name == MARK);
                self.follow(&EXTENSION_CONFIG, filters.collect(), false);
                self.follow(
                    &SECRETS,
                    references(&held, &SECRETS).into_iter().chain(foreign_secret).collect(),
                    false,
                );
            }
            _ => {}
        }
        if self.warming.is_empty()
            && !self.active.is_empty()
            && !std::mem::replace(&mut self.wants_listeners, true)
        {
            self.requests.push_back(self.script.subscribe(&LISTENERS, &["*"]));
        }
        Ok(*resource_type == ROUTES
            && !before.is_empty()
            && references(&before, &CLUSTERS) != references(&held, &CLUSTERS))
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
            let listed = assignment.endpoints.iter().flat_map(|locality| &locality.lb_endpoints);
            let endpoints = listed.map(ip_of).collect::<Option<_>>().context("an endpoint has no address")?;
            self.checker.check_endpoints(name, &endpoints)?;
            if self.warming.remove(name) || self.active.contains_key(name) {
                self.active.insert(name.into(), endpoints);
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
    fn check_routes(&self, reply: &Reply) -> Result<()> {
        let secure = listener_name(self.profile.proxy, SECURE_PORT);
        let targets = reply
            .resources
            .iter()
            .map(|routes| (routes, references(std::slice::from_ref(routes), &CLUSTERS)));
        targets
            .filter(|(routes, targets)| routes.name() == secure || !targets.is_empty())
            .try_for_each(|(_, targets)| self.checker.check_routes(&targets))
    }

    /// The tag of the requests that it is to report.
    pub(super) fn mark(&self) -> Option<String> {
        Mark::tag_in(&Message::decode(self.script.held(&EXTENSION_CONFIG).first()?.as_bytes()).ok()?)
    }

    pub(super) fn has_failing_route(&self) -> bool {
        let secure = listener_name(self.profile.proxy, SECURE_PORT);
        let mut tables = self.script.held(&ROUTES).into_iter().filter(|table| table.name() == secure);
        tables.any(|table| table.references(&CLUSTERS).any(|pool| pool.starts_with(FAILING)))
    }

    /// The clusters that a route leads to, and that cannot take a request.
    pub(super) fn missing_clusters(&self) -> BTreeSet<String> {
        let mut targets = references(&self.script.held(&ROUTES), &CLUSTERS);
        targets.retain(|cluster| !self.active.contains_key(cluster));
        targets
    }

    pub(super) fn held_resources(&self) -> Result<HeldResources> {
        ensure!(self.warming.is_empty(), "it is still warming {:?}", self.warming);
        let mut held_resources = HeldResources::default();
        for cluster in self.script.held(&CLUSTERS) {
            let Cluster { name, connect_timeout, .. } = Cluster::decode(cluster.as_bytes())?;
            let endpoints = self.active.get(&name).cloned().unwrap_or_default();
            held_resources.clusters.insert(name, (connect_timeout.unwrap_or_default().seconds, endpoints));
        }
        for listener in self.script.held(&LISTENERS) {
            let mut routes = self.script.held(&ROUTES);
            routes.retain(|routes| listener.references(&ROUTES).any(|name| name == routes.name()));
            held_resources.listeners.insert(listener.name().into(), references(&routes, &CLUSTERS));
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
