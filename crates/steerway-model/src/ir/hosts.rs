//! From a list in which the first match wins to the routes of each virtual host.

use std::borrow::Borrow;
use std::collections::HashMap;

use super::matching::HostPattern;
use super::route::Route;

/// The indices of the routes to try, for each host that is named; and last, under `None`, for any other.
///
/// Envoy picks a virtual host first and never falls through, so each host also gets the routes of wider ones.
pub fn routes_by_host<R: Borrow<Route>>(
    routes: &[R],
) -> impl Iterator<Item = (Option<&HostPattern>, Vec<usize>)> {
    let mut named = Vec::with_capacity(routes.len());
    let mut any_host = Vec::new();
    for (index, route) in routes.iter().enumerate() {
        let hosts = &route.borrow().matches.hosts;
        if hosts.is_empty() {
            any_host.push(index);
        }
        named.extend(hosts.iter().map(|host| (host, index)));
    }
    // The routes of one host mostly follow each other, which a stable sort makes use of.
    named.sort_by_key(|(host, _)| *host);
    let mut by_wildcard: HashMap<&str, Vec<usize>> = HashMap::new();
    for (host, index) in &named {
        if let Some(domain) = host.0.strip_prefix('*') {
            by_wildcard.entry(domain).or_default().push(*index);
        }
    }
    let own = named.chunk_by(|a, b| a.0 == b.0);
    let own: Vec<_> =
        own.map(|own| (Some(own[0].0), own.iter().map(|(_, index)| *index).collect())).collect();
    own.into_iter().chain([(None, Vec::new())]).map(move |(host, mut list): (_, Vec<usize>)| {
        list.extend(&any_host);
        if let Some(HostPattern(name)) = host
            && !by_wildcard.is_empty()
        {
            let domains = name.match_indices('.').map(|(dot, _)| &name[dot..]);
            list.extend(domains.filter_map(|domain| by_wildcard.get(domain)).flatten());
        }
        list.sort_unstable();
        list.dedup();
        if let Some(last) = list.iter().position(|&index| routes[index].borrow().matches.matches_whole_host())
        {
            list.truncate(last + 1);
        }
        (host, list)
    })
}
