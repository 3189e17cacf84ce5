//! From a list in which the first match wins to the routes of each virtual host.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use super::matching::HostPattern;
use super::route::Route;

/// The indices of the routes to try, for each host that is named; and last, under `None`, for any other.
///
/// Envoy picks a virtual host first and never falls through, so each host also gets the routes of wider ones.
pub fn routes_by_host<R: Borrow<Route>>(
    routes: &[R],
) -> impl Iterator<Item = (Option<&HostPattern>, Vec<usize>)> {
    let mut by_host: BTreeMap<&HostPattern, Vec<usize>> = BTreeMap::new();
    let mut any_host = Vec::new();
    for (index, route) in routes.iter().enumerate() {
        let hosts = &route.borrow().matches.hosts;
        if hosts.is_empty() {
            any_host.push(index);
        }
        for host in hosts {
            by_host.entry(host).or_default().push(index);
        }
    }
    let hosts: Vec<_> = by_host.keys().copied().map(Some).chain([None]).collect();
    hosts.into_iter().map(move |host| {
        let mut list = any_host.clone();
        for pattern in host.iter().flat_map(|host| host.covering()) {
            list.extend(by_host.get(&pattern).into_iter().flatten());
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
