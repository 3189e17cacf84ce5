//! Puts the routes and filter chains of all hosts together as the proxy's two listeners.

use std::collections::HashMap;
use std::iter::repeat_n;
use std::net::SocketAddr;
use std::sync::Arc;

use steerway_model::{
    FilterChain, Grants, HostPattern, ListenerPatch, Match, Name, NetworkFilter, Origin, ProxyPatch, Route,
    RouteList, ValueMatch,
};

use super::hosts::BuiltHosts;
use super::output::ServedHost;
use super::root::FALLBACK_CHAIN;
use crate::{IngressSettings, nginx};

const HTTP_PORT: u16 = 8080;
const HTTPS_PORT: u16 = 8443;

pub(super) fn assemble(hosts: &BuiltHosts, settings: &IngressSettings, nginx: &nginx::Config) -> ProxyPatch {
    let origin = Origin::object("the Ingresses of Steerway's class");
    let routes = hosts.served().flat_map(|(_, served)| &served.plain).cloned().collect();
    let plain =
        vec![FilterChain::new(None, None, NetworkFilter::Http(Arc::new(RouteList { label: None, routes })))];
    let secure = secure_chains(hosts);
    let policies = nginx.under(settings.listener_policies());
    let mut listeners = Vec::new();
    // The last address takes the chains without a copy.
    for (&ip, (plain, secure)) in settings.bind.iter().zip(repeat_n((plain, secure), settings.bind.len())) {
        for (port, chains) in [(HTTP_PORT, plain), (HTTPS_PORT, secure)] {
            if !chains.is_empty() {
                let address = SocketAddr::new(ip, port);
                let listener = ListenerPatch::new(origin.clone(), address, port == HTTPS_PORT, chains);
                listeners.push(ListenerPatch { has_script: true, policies: policies.clone(), ..listener });
            }
        }
    }
    let hosts = hosts.served().filter_map(|(_, served)| served.grant.clone()).collect();
    let grants = Some(Arc::new(Grants { hosts, ..Grants::default() }));
    ProxyPatch { origin, listeners, grants, rollout: settings.rollout.clone(), ..ProxyPatch::default() }
}

fn misdirected(matches: Match) -> Arc<Route> {
    Arc::new(Route::generated_response(matches, 421))
}

fn secure_chains(hosts: &BuiltHosts) -> Vec<FilterChain<RouteList>> {
    let chains = || hosts.served().filter_map(|(_, served)| Some((served, served.chain.as_ref()?)));
    let mut routes = Vec::new();
    for (_, served) in hosts.served().filter(|(host, _)| host.is_some()) {
        routes.extend(served.secure.iter().cloned());
    }
    // A chain that has its host's name is for that host alone.
    if chains().any(|(_, chain)| chain.name.is_some()) {
        routes.push(misdirected(Match {
            filter_chain: Some(ValueMatch::Regex("[^(].*".into())),
            ..Match::default()
        }));
    }
    routes.extend(
        hosts.served().filter(|(host, _)| host.is_none()).flat_map(|(_, served)| served.secure.clone()),
    );
    let table = Arc::new(RouteList { label: None, routes });
    let tenant_tables = tables_of_tenants(hosts);
    let with_table = |(served, chain): (&ServedHost, &FilterChain<()>)| {
        let is_tenants = served.has_certificate && chain.server_name.is_some();
        let own = if is_tenants { tenant_tables.get(&served.tenant) } else { None };
        chain.clone().map_routes(|_| own.unwrap_or(&table).clone())
    };
    let mut chains: Vec<_> = chains().map(with_table).collect();
    if let Some(tls) = hosts.served().find_map(|(_, served)| served.fallback.as_ref()) {
        // The default chain of an Ingress comes last, and keeps its certificate.
        let default = chains.pop_if(|last| last.server_name.is_none());
        let chain =
            default.unwrap_or_else(|| FilterChain::new(None, Some(tls.clone()), NetworkFilter::Http(table)));
        chains.push(FilterChain { name: Some(FALLBACK_CHAIN.into()), ..chain });
    }
    chains
}

/// A browser reuses a connection for each host that its certificate is valid for. So the connections of a tenant
/// whose wildcard certificate is valid for others' hosts serve only its own, and a 421 makes the browser open a new
/// connection for any other.
fn tables_of_tenants(hosts: &BuiltHosts) -> HashMap<&Name, Arc<RouteList>> {
    let mut others_hosts = HashMap::<_, Vec<HostPattern>>::new();
    for (host, served) in hosts.served() {
        if let Some(tenant) = &served.covering_tenant {
            others_hosts.entry(tenant).or_default().extend(host.clone());
        }
    }
    let start = |(tenant, hosts)| (tenant, vec![misdirected(Match { hosts, ..Match::default() })]);
    let mut tables: HashMap<&Name, _> = others_hosts.into_iter().map(start).collect();
    for (_, served) in hosts.served().filter(|(host, _)| host.is_some()) {
        if let Some(routes) = tables.get_mut(&served.tenant) {
            routes.extend(served.secure.iter().cloned());
        }
    }
    let mut lists = HashMap::new();
    for (tenant, mut routes) in tables {
        routes.push(misdirected(Match::default()));
        lists.insert(tenant, Arc::new(RouteList { label: Some(tenant.clone()), routes }));
    }
    lists
}
