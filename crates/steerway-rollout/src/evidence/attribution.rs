//! Which change a request concerns. That must not depend on the Envoy that has answered it: one that lacks a route
//! answers 404 and names none. So each request is looked up in both configurations.

use std::collections::HashMap;
use std::sync::Arc;

use steerway_inspect::PathMatcher;
use steerway_model::{FilterChain, HostPattern, Match, Name, Proxy, Route, RouteTable, ValueMatch};

use super::counts::Outcome;
use crate::config::{Differences, Subject};

/// One entry of an Envoy's access log.
#[derive(Debug, Clone, Copy)]
pub struct Answer<'a> {
    /// The value of `Mark`'s tag.
    pub tag: &'a str,
    pub listener: &'a str,
    pub server_name: &'a str,
    /// As the client has sent these three. They are empty for a TCP connection.
    pub method: &'a str,
    pub authority: &'a str,
    pub target: &'a str,
    /// The name of the route that has taken it.
    pub route: &'a str,
    pub outcome: Outcome,
}

#[derive(Debug)]
pub(crate) struct Attribution {
    differences: Arc<Differences>,
    /// The last good configuration, and the candidate.
    sides: [Side; 2],
    paths: PathMatcher,
}

#[derive(Debug)]
struct Side {
    /// By listener and by server name.
    chains: HashMap<Name, HashMap<Option<HostPattern>, FilterChain<TableIndex>>>,
    /// `Differences` knows routes by their addresses.
    _proxy: Arc<Proxy>,
}

#[derive(Debug)]
struct TableIndex {
    table: Arc<RouteTable>,
    by_domain: HashMap<String, usize>,
}

impl Attribution {
    pub(crate) fn new(differences: Arc<Differences>, sides: [&Arc<Proxy>; 2]) -> Self {
        Self { differences, sides: sides.map(Side::new), paths: PathMatcher::default() }
    }

    /// The changed route or service, and the changed listener or filter chain.
    pub(crate) fn subjects(&mut self, answer: &Answer<'_>) -> [Option<&Arc<Subject>>; 2] {
        let Self { differences, sides, paths } = self;
        let chains = sides.each_ref().map(|side| side.chain(answer));
        let chains = || chains.into_iter().flatten();
        let mut candidates = Vec::new();
        let mut is_found = false;
        let mut certain = None;
        for routes in chains().filter_map(FilterChain::routes).map(|table| table.routes(answer.authority)) {
            let route = first_match(routes, answer, paths, &mut candidates);
            is_found |= route.is_some_and(|route| *route.name == *answer.route && !route.is_generated());
            certain = certain.or(route.and_then(|route| differences.of_route(route)));
        }
        // Without its headers, a request that has found no route is taken to be for one that asks for some.
        let likely = || candidates.iter().filter(|_| !is_found).find_map(|route| differences.of_route(route));
        let of_backends = || {
            chains()
                .flat_map(FilterChain::backends)
                .find_map(|backend| differences.of_service(&backend.service))
        };
        let of_route = certain.or_else(likely).or_else(of_backends);
        let of_chain =
            chains().find_map(|chain| differences.of_chain(answer.listener, chain.server_name.as_ref()));
        // Another tenant's errors say nothing of a listener.
        let of_listener = of_chain
            .or(differences.of_listener(answer.listener))
            .filter(|own| of_route.is_none_or(|route| route.tenant == own.tenant));
        [of_route, of_listener]
    }
}

/// `candidates` gains the earlier routes that match as far as the log shows.
fn first_match<'a>(
    routes: &'a [Arc<Route>],
    answer: &Answer<'_>,
    paths: &mut PathMatcher,
    candidates: &mut Vec<&'a Arc<Route>>,
) -> Option<&'a Arc<Route>> {
    let path = answer.target.split('?').next().unwrap_or_default();
    routes.iter().filter(|route| paths.matches(&route.matches.path, path)).find(|route| {
        let Match { hosts: _, path: _, headers, query, conditions, filter_chain, is_for_plain_http } =
            &route.matches;
        let method = headers.get(":method").and_then(|wanted| match wanted {
            ValueMatch::Exact(method) => Some(method),
            ValueMatch::Regex(_) => None,
        });
        if method.is_some_and(|method| method != answer.method) {
            return false;
        }
        let asks_for_more = headers.len() > usize::from(method.is_some())
            || !(query.is_empty() && conditions.is_empty() && filter_chain.is_none())
            || *is_for_plain_http;
        if asks_for_more && *route.name != *answer.route {
            candidates.push(route);
            return false;
        }
        true
    })
}

impl Side {
    fn new(proxy: &Arc<Proxy>) -> Self {
        let mut tables = HashMap::new();
        let mut chains = HashMap::<_, HashMap<_, _>>::new();
        for listener in &proxy.listeners {
            let index = |chain: &FilterChain<RouteTable>| {
                let of_table = |table: &Arc<RouteTable>| {
                    Arc::clone(
                        tables.entry(Arc::as_ptr(table)).or_insert_with(|| TableIndex::new(table).into()),
                    )
                };
                (chain.server_name.clone(), chain.clone().map_routes(of_table))
            };
            chains.insert(listener.name.clone(), listener.filter_chains.iter().map(index).collect());
        }
        Self { chains, _proxy: proxy.clone() }
    }

    fn chain(&self, answer: &Answer<'_>) -> Option<&FilterChain<TableIndex>> {
        let chains = self.chains.get(answer.listener)?;
        let name = HostPattern(answer.server_name.to_ascii_lowercase());
        name.covering().map(Some).chain([None]).find_map(|name| chains.get(&name))
    }
}

impl TableIndex {
    fn new(table: &Arc<RouteTable>) -> Self {
        let hosts = table.virtual_hosts.iter().enumerate();
        let by_domain =
            hosts.flat_map(|(index, host)| host.domains.iter().map(move |domain| (domain.clone(), index)));
        Self { by_domain: by_domain.collect(), table: table.clone() }
    }

    fn routes(&self, authority: &str) -> &[Arc<Route>] {
        let host = authority
            .rsplit_once(':')
            .filter(|(_, port)| !port.ends_with(']'))
            .map_or(authority, |(host, _)| host);
        let host = HostPattern(host.trim_end_matches('.').to_ascii_lowercase());
        let index = host.covering().find_map(|name| self.by_domain.get(&name.0)).or(self.by_domain.get("*"));
        index.and_then(|&index| self.table.virtual_hosts.get(index)).map_or(&[], |host| &host.routes)
    }
}
