//! A Gateway and its routes as a proxy.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use super::attachment::{Attached, Ousted, Parent, shared_hosts};
use super::listeners::{Listener, Protocol};
use super::policies::Policies;
use super::site::Site;
use super::tables::{self, answer, closeness, specificity};
use crate::object::Key;
use steerway_model::{
    Backend, FilterChain, HostPattern, ListenerPatch, NetworkFilter, Origin, ProxyPatch, Route, RouteList,
    UpstreamOverride, UpstreamTls,
};

/// Each HTTPS listener's table names the hosts of the port's others. Past this many, one answer is for all.
const MAX_NAMED_NEIGHBOURS: usize = 64;

/// What building a proxy has shown, for the status.
#[derive(Default)]
pub(super) struct Findings {
    /// For each listener.
    pub(super) attached: Vec<usize>,
    pub(super) too_large: BTreeSet<usize>,
    /// The Services that routes name, if there is any BackendTLSPolicy.
    pub(super) services: BTreeSet<Key>,
}

/// `routes` has the oldest first.
pub(super) fn build(
    site: &Site,
    routes: &[&Attached],
    policies: &Policies,
    bind: &BTreeSet<IpAddr>,
) -> (ProxyPatch, Findings, Ousted) {
    let (mut findings, mut ousted) = (Findings::default(), Ousted::new());
    let mut proxy = ProxyPatch {
        origin: Origin::object(format_args!("{}, and its routes", site.gateway.id())),
        identities: vec![site.identity()],
        ..ProxyPatch::default()
    };
    let (parent, mut by_slot) =
        (Parent::Gateway(site.gateway.key().clone()), vec![Vec::new(); site.listeners.len()]);
    for &attached in routes {
        let slots = attached.slots_at(&parent);
        slots.iter().for_each(|&slot| by_slot[slot].push(attached));
        if slots.is_empty() || policies.all.is_empty() {
            continue;
        }
        findings.services.extend(attached.rules.services.iter().cloned());
        for (service, policy) in &attached.rules.secured {
            if let Some(Ok(tls)) = policies.all.get(policy).map(|policy| &policy.tls) {
                let identity = || site.client_identity.as_ref().ok()?.as_deref().cloned();
                proxy
                    .upstream_tls
                    .entry(service.clone())
                    .or_insert_with(|| Arc::new(UpstreamTls { identity: identity(), ..tls.clone() }));
            }
        }
    }
    let mut ports: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (slot, (listener, routes)) in site.listeners.iter().zip(&mut by_slot).enumerate() {
        tables::oust_by_host(routes, slot, listener, &mut ousted);
        findings.attached.push(routes.iter().filter(|attached| attached.rules.refusal().is_none()).count());
        if listener.has_claim() && site.refusal.is_none() {
            ports.entry(listener.port).or_default().push(Member { slot, listener, routes });
        }
    }
    for (port, mut members) in ports {
        members.sort_by_key(|member| specificity(member.listener.host.as_ref()));
        let chains: Vec<_> = (0..members.len()).map(|index| chains(&members, index, &mut findings)).collect();
        // One patch for each of the Gateway's listeners. Resolve merges those on one port.
        for &ip in bind {
            for (Member { listener, .. }, chains) in members.iter().zip(&chains) {
                let origin = Origin::object(format_args!("{}, listener {}", listener.owner, listener.name));
                let inspects_tls = listener.protocol.is_some_and(Protocol::reads_server_name);
                proxy.listeners.push(ListenerPatch::new(
                    origin,
                    SocketAddr::new(ip, port),
                    inspects_tls,
                    chains.clone(),
                ));
            }
        }
    }
    (proxy, findings, ousted)
}

/// One of a port's listeners.
struct Member<'a> {
    slot: usize,
    listener: &'a Listener,
    routes: &'a [&'a Attached],
}

impl Member<'_> {
    fn table(&self, findings: &mut Findings) -> Vec<Route> {
        let (table, is_too_large) = tables::of_listener(self.listener, self.routes);
        findings.too_large.extend(is_too_large.then_some(self.slot));
        table
    }
}

fn covers(wide: Option<&HostPattern>, narrow: Option<&HostPattern>) -> bool {
    wide.is_none_or(|wide| narrow.is_some_and(|narrow| wide.covers(narrow)))
}

/// The filter chains of one member. `members` has the most specific first.
fn chains(members: &[Member<'_>], index: usize, findings: &mut Findings) -> Vec<FilterChain<RouteList>> {
    let member = &members[index];
    let Listener { host, tls, protocol, .. } = member.listener;
    let http = |label, routes| NetworkFilter::Http(RouteList::new(label, routes));
    match protocol {
        Some(Protocol::Http) => {
            vec![FilterChain { server_name: None, tls: None, filter: http(None, member.table(findings)) }]
        }
        _ if member.listener.unserved().is_some() => vec![FilterChain::closing(host.clone())],
        Some(Protocol::Https) => {
            let label = Some(host.as_ref().map_or("*", |host| &host.0).into());
            let filter = http(label, https_table(members, index, findings));
            vec![FilterChain { server_name: host.clone(), tls: tls.clone(), filter }]
        }
        _ => tcp_chains(member, &members[..index]),
    }
}

/// A browser may reuse a connection for another listener's host. The answer 421 has it make a new one.
fn https_table(members: &[Member<'_>], index: usize, findings: &mut Findings) -> Vec<Route> {
    let own = members[index].listener.host.as_ref();
    let hosts = members.iter().map(|member| member.listener.host.as_ref());
    let narrower = hosts.clone().take(index).filter(|&host| covers(own, host));
    let mut table: Vec<_> = narrower.map(|host| answer(host, 421)).collect();
    table.extend(members[index].table(findings));
    if members.len() > MAX_NAMED_NEIGHBOURS || hosts.clone().any(|host| host.is_none()) {
        table.push(answer(None, 421));
    } else {
        table.extend(hosts.filter(|&host| !covers(own, host)).map(|host| answer(host, 421)));
    }
    table
}

/// Of the routes that name a host most closely, the oldest has it. What no route takes is closed, and does not go to a wider listener.
fn tcp_chains(
    Member { listener, routes, .. }: &Member<'_>,
    narrower: &[Member<'_>],
) -> Vec<FilterChain<RouteList>> {
    let upstream =
        if listener.tls.is_some() { UpstreamOverride::None } else { UpstreamOverride::Passthrough };
    let mut by_host = BTreeMap::new();
    let valid: Vec<_> = routes.iter().filter(|attached| attached.rules.refusal().is_none()).collect();
    // Only for the listener's own host can routes with different names meet.
    let owner =
        valid.iter().enumerate().min_by_key(|(_, attached)| closeness(attached, listener.host.as_ref()));
    let owner = owner.map(|(index, _)| index);
    for (index, attached) in valid.into_iter().enumerate() {
        for host in shared_hosts(&attached.route.spec, listener) {
            let is_taken = host == listener.host && owner != Some(index);
            if is_taken || narrower.iter().any(|other| covers(other.listener.host.as_ref(), host.as_ref())) {
                continue;
            }
            by_host.entry(host).or_insert_with_key(|host| match &attached.rules.targets[..] {
                targets if targets.iter().all(Backend::is_invalid) => FilterChain::closing(host.clone()),
                targets => FilterChain {
                    server_name: host.clone(),
                    tls: listener.tls.clone(),
                    filter: NetworkFilter::TcpProxy(
                        targets.iter().map(|target| Backend { upstream, ..target.clone() }).collect(),
                    ),
                },
            });
        }
    }
    by_host.entry(listener.host.clone()).or_insert_with_key(|host| FilterChain::closing(host.clone()));
    by_host.into_values().collect()
}
