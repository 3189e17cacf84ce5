//! Translates a Gateway and its routes into a proxy.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use steerway_model::{
    Backend, ChainRoute, FilterChain, HostPattern, ListenerPatch, NetworkFilter, Origin, Policies,
    ProxyPatch, Route, RouteList, UdpProxy, UpstreamOverride, UpstreamTls,
};

use super::attachment::{AttachedRoute, KindConflicts, Parent, shared_hosts};
use super::backend_tls::BackendTlsPolicies;
use super::client_certificate;
use super::listeners::{GatewayListener, GatewayProtocol};
use super::merged::MergedGateway;
use super::policies::{PolicyIndex, Settings};
use super::tables::{self, direct_response, hostname_specificity, specificity};
use crate::object::ObjectKey;

/// Each HTTPS listener's table names the hosts of the port's other listeners. Past this many, one 421 covers all.
const MAX_NAMED_NEIGHBOURS: usize = 64;

/// The facts about a built proxy that the status needs.
#[derive(Default)]
pub(super) struct ProxyBuildReport {
    /// The number of attached routes of each listener.
    pub(super) attached: Vec<usize>,
    /// The listeners whose route table is too large to be complete.
    pub(super) too_large: BTreeSet<usize>,
    /// The Services that routes name, if there is any BackendTLSPolicy.
    pub(super) services: BTreeSet<ObjectKey>,
}

pub(super) struct ProxyOutput {
    pub(super) proxy: ProxyPatch,
    pub(super) summary: ProxyBuildReport,
    pub(super) kind_conflicts: KindConflicts,
}

/// `routes` has the oldest first.
pub(super) fn build(
    merged: &MergedGateway,
    routes: &[&AttachedRoute],
    policies: &BackendTlsPolicies,
    attached_policies: &PolicyIndex,
    bind: &BTreeSet<IpAddr>,
) -> ProxyOutput {
    let mut summary = ProxyBuildReport::default();
    let mut kind_conflicts = KindConflicts::new();
    let own_listeners = merged.listeners.iter().filter(|listener| listener.owner == *merged.gateway.id());
    let mut proxy = ProxyPatch {
        origin: Origin::object(format_args!("{}, and its routes", merged.gateway.id())),
        identities: vec![merged.identity()],
        rollout: attached_policies
            .of_port(merged.gateway.key(), own_listeners.map(|listener| &*listener.name))
            .rollout,
        ..ProxyPatch::default()
    };
    let parent = Parent::Gateway(merged.gateway.key().clone());
    let mut by_section = vec![Vec::new(); merged.listeners.len()];
    for &attached in routes {
        let sections = attached.sections_at(&parent);
        for &section in &sections {
            by_section[section].push(attached);
        }
        if sections.is_empty() || policies.all.is_empty() {
            continue;
        }
        summary.services.extend(attached.rules.services.iter().cloned());
        for (service, policy) in &attached.rules.tls_policies {
            if let Some(Ok(tls)) = policies.all.get(policy).map(|policy| &policy.tls) {
                proxy
                    .upstream_tls
                    .entry(service.clone())
                    .or_insert_with(|| Arc::new(with_identity(tls, merged)));
            }
        }
    }
    let mut ports: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (section, (listener, routes)) in merged.listeners.iter().zip(&mut by_section).enumerate() {
        tables::remove_kind_conflicts(routes, section, listener, &mut kind_conflicts);
        summary.attached.push(routes.iter().filter(|attached| attached.rules.rejection().is_none()).count());
        if listener.has_claim() && merged.rejection.is_none() {
            ports.entry(listener.socket()).or_default().push(PortListener {
                parent: &parent,
                section,
                listener,
                routes,
            });
        }
    }
    for ((port, _), mut listeners) in ports {
        listeners.sort_by_key(|entry| specificity(entry.listener.host.as_ref()));
        let own = listeners.iter().filter(|entry| entry.listener.owner == *merged.gateway.id());
        let of_port = attached_policies.of_port(merged.gateway.key(), own.map(|entry| &*entry.listener.name));
        let chains: Vec<_> = (0..listeners.len())
            .map(|index| with_tls_settings(chains(&listeners, index, &mut summary), &of_port))
            .collect();
        // One patch for each of the Gateway's listeners. Resolve merges those on one port.
        for &ip in bind {
            for (PortListener { listener, .. }, chains) in listeners.iter().zip(&chains) {
                let origin = Origin::object(format_args!("{}, listener {}", listener.owner, listener.name));
                let inspects_tls = listener.protocol.is_some_and(GatewayProtocol::reads_server_name);
                let mut policies =
                    attached_policies.of_listener(merged.gateway.id(), &listener.owner, &listener.name);
                policies.inherit(&of_port.policies);
                let patch =
                    ListenerPatch::new(origin, SocketAddr::new(ip, port), inspects_tls, chains.clone());
                proxy.listeners.push(ListenerPatch { policies, ..patch });
            }
        }
    }
    if !policies.all.is_empty() {
        let of_listeners = proxy.listeners.iter().map(|listener| &listener.policies);
        let of_routes =
            routes.iter().flat_map(|attached| &attached.rules.routes).map(|(_, route)| &route.policies);
        for service in
            of_listeners.chain(of_routes).flat_map(Policies::clusters).map(|cluster| cluster.service)
        {
            let Some((key, port)) = attached_policies.port_behind(service) else { continue };
            let Some((_, policy)) = policies.of(key, port) else { continue };
            summary.services.insert(key.clone());
            match &policy.tls {
                Ok(tls) => {
                    _ = proxy
                        .upstream_tls
                        .entry(service.clone())
                        .or_insert_with(|| Arc::new(with_identity(tls, merged)))
                }
                // The service is not reached in plain text instead.
                Err(_) => _ = proxy.withheld_services.insert(service.clone()),
            }
        }
    }
    if merged.client_identity.is_err() {
        client_certificate::close_tls_backends(&mut proxy);
    }
    ProxyOutput { proxy, summary, kind_conflicts }
}

fn with_identity(tls: &UpstreamTls, merged: &MergedGateway) -> UpstreamTls {
    let identity = merged.client_identity.as_ref().ok().and_then(|identity| identity.as_deref().cloned());
    UpstreamTls { identity, ..tls.clone() }
}

fn with_tls_settings(
    mut chains: Vec<FilterChain<RouteList>>,
    settings: &Settings,
) -> Vec<FilterChain<RouteList>> {
    chains.iter_mut().flat_map(|chain| &mut chain.tls).for_each(|tls| settings.apply_to_tls(tls));
    chains
}

/// One of a port's listeners.
struct PortListener<'a> {
    parent: &'a Parent,
    section: usize,
    listener: &'a GatewayListener,
    routes: &'a [&'a AttachedRoute],
}

impl PortListener<'_> {
    fn table(&self, summary: &mut ProxyBuildReport) -> Vec<Arc<Route>> {
        let parts: Vec<_> = self
            .routes
            .iter()
            .filter_map(|attached| attached.table_part(self.parent, self.section))
            .collect();
        let (table, is_too_large) = tables::of_listener(self.listener, &parts);
        if is_too_large {
            summary.too_large.insert(self.section);
        }
        table
    }
}

fn covers(wide: Option<&HostPattern>, narrow: Option<&HostPattern>) -> bool {
    wide.is_none_or(|wide| narrow.is_some_and(|narrow| wide.covers(narrow)))
}

/// The filter chains of one listener. `listeners` has the most specific first.
fn chains(
    listeners: &[PortListener<'_>],
    index: usize,
    summary: &mut ProxyBuildReport,
) -> Vec<FilterChain<RouteList>> {
    let port_listener = &listeners[index];
    let GatewayListener { host, tls, protocol, .. } = port_listener.listener;
    let http = |label, routes| NetworkFilter::Http(Arc::new(RouteList { label, routes }));
    match protocol {
        Some(GatewayProtocol::Http) => {
            vec![FilterChain::new(None, None, http(None, port_listener.table(summary)))]
        }
        Some(GatewayProtocol::Udp) => vec![udp_chain(port_listener)],
        _ if port_listener.listener.not_programmed().is_some() => vec![FilterChain::closing(host.clone())],
        Some(GatewayProtocol::Https) => {
            let label = Some(host.as_ref().map_or("*", |host| &host.0).into());
            let filter = http(label, https_table(listeners, index, summary));
            vec![FilterChain::new(host.clone(), tls.clone(), filter)]
        }
        _ => tcp_chains(port_listener, &listeners[..index]),
    }
}

/// The oldest route gets every datagram. Without a route, they are dropped.
fn udp_chain(PortListener { routes, .. }: &PortListener<'_>) -> FilterChain<RouteList> {
    let oldest = routes.iter().find(|attached| attached.rules.rejection().is_none());
    let backends = oldest.map(|attached| attached.rules.backends.clone()).unwrap_or_default();
    let filter = NetworkFilter::UdpProxy(UdpProxy { backends });
    FilterChain {
        route: oldest.map(|attached| chain_route(attached)),
        ..FilterChain::new(None, None, filter)
    }
}

fn chain_route(attached: &AttachedRoute) -> ChainRoute {
    let id = attached.route.id();
    let name = format!("{}/{}", id.kind.name().to_ascii_lowercase(), id.key);
    ChainRoute { name: name.into(), origin: Origin::object(id) }
}

/// A browser may reuse a connection for another listener's host. A 421 makes it open a new one.
fn https_table(
    listeners: &[PortListener<'_>],
    index: usize,
    summary: &mut ProxyBuildReport,
) -> Vec<Arc<Route>> {
    let misdirected = |host| Arc::new(direct_response(host, 421));
    let own_host = listeners[index].listener.host.as_ref();
    let hosts = listeners.iter().map(|entry| entry.listener.host.as_ref());
    let narrower = hosts.clone().take(index).filter(|&host| covers(own_host, host));
    let mut table: Vec<_> = narrower.map(misdirected).collect();
    table.extend(listeners[index].table(summary));
    if listeners.len() > MAX_NAMED_NEIGHBOURS || hosts.clone().any(|host| host.is_none()) {
        table.push(misdirected(None));
    } else {
        table.extend(hosts.filter(|&host| !covers(own_host, host)).map(misdirected));
    }
    table
}

/// Of the routes that name a host most specifically, the oldest wins. A connection that no route matches is closed,
/// and does not go to a wider listener.
fn tcp_chains(
    PortListener { listener, routes, .. }: &PortListener<'_>,
    narrower: &[PortListener<'_>],
) -> Vec<FilterChain<RouteList>> {
    let upstream =
        if listener.tls.is_some() { UpstreamOverride::None } else { UpstreamOverride::Passthrough };
    let mut by_host = BTreeMap::new();
    let valid: Vec<_> = routes.iter().filter(|attached| attached.rules.rejection().is_none()).collect();
    // Routes with different hostnames can conflict only on the listener's own host.
    let owner = valid
        .iter()
        .enumerate()
        .min_by_key(|(_, attached)| hostname_specificity(&attached.route.spec, listener.host.as_ref()));
    let owner = owner.map(|(index, _)| index);
    for (index, attached) in valid.into_iter().enumerate() {
        for host in shared_hosts(&attached.route.spec, listener) {
            let is_taken = host == listener.host && owner != Some(index);
            if is_taken || narrower.iter().any(|other| covers(other.listener.host.as_ref(), host.as_ref())) {
                continue;
            }
            by_host.entry(host).or_insert_with_key(|host| match &attached.rules.backends[..] {
                backends if backends.iter().all(Backend::is_invalid) => {
                    FilterChain { route: Some(chain_route(attached)), ..FilterChain::closing(host.clone()) }
                }
                backends => FilterChain {
                    name: None,
                    tenant: None,
                    server_name: host.clone(),
                    tls: listener.tls.clone(),
                    policies: attached.rules.policies.clone(),
                    route: Some(chain_route(attached)),
                    filter: NetworkFilter::TcpProxy(
                        backends
                            .iter()
                            .map(|backend| Backend { upstream: upstream.clone(), ..backend.clone() })
                            .collect(),
                    ),
                },
            });
        }
    }
    by_host.entry(listener.host.clone()).or_insert_with_key(|host| FilterChain::closing(host.clone()));
    by_host.into_values().collect()
}
