//! One route table with the new routes of some tenants, and the old routes of the others.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use steerway_model::{HostPattern, Match, PathMatch, Route};

use super::tenant::{OPERATOR, tenant_of_route};

pub(super) fn mix_routes(
    old: &[Arc<Route>],
    new: &[Arc<Route>],
    takes: &dyn Fn(&str) -> bool,
) -> Vec<Arc<Route>> {
    let sides = Sides::of(old, new, takes);
    let mut places: HashMap<_, VecDeque<_>> = HashMap::new();
    for (index, route) in new.iter().enumerate() {
        places.entry(identity(route)).or_default().push_back(index);
    }
    // The routes that both sides have, and that are taken from the new one, keep the two orders in step.
    let mut is_common = vec![false; new.len()];
    let mut last_common = None;
    let mut held = Vec::new();
    for route in old {
        let place = places.get_mut(&identity(route)).and_then(VecDeque::pop_front);
        match place.filter(|&index| sides.takes_new(&new[index])) {
            Some(index) => {
                is_common[index] = true;
                last_common = last_common.max(place);
            }
            None if sides.keeps_old(route) => held.push(HeldRoute { route, after: last_common, place }),
            None => {}
        }
    }
    let mut held = held.into_iter().peekable();
    let mut mixed = Vec::with_capacity(new.len());
    for (index, route) in new.iter().enumerate().filter(|(_, route)| sides.takes_new(route)) {
        let comes_first = |held: &HeldRoute<'_>| {
            let is_earlier = || held.place.map_or_else(|| rank(held.route) <= rank(route), |own| own < index);
            held.after < Some(index) && (is_common[index] || is_earlier())
        };
        mixed.extend(std::iter::from_fn(|| held.next_if(comes_first)).map(|held| held.route.clone()));
        mixed.push(route.clone());
    }
    mixed.extend(held.map(|held| held.route.clone()));
    mixed
}

struct HeldRoute<'a> {
    route: &'a Arc<Route>,
    /// The place in the new table of the last common route that came before it.
    after: Option<usize>,
    /// Its own place there.
    place: Option<usize>,
}

fn identity(route: &Route) -> (bool, &str, &Match) {
    (route.is_generated(), tenant_of_route(route), &route.matches)
}

/// The precedence of Gateway API and of Ingress, as far as a route shows it. Lower comes first.
fn rank(route: &Route) -> impl Ord {
    let Match { hosts, path, headers, query, .. } = &route.matches;
    let is_exact = matches!(path, PathMatch::Exact(_));
    let specificity = HostPattern::specificity(hosts.first());
    Reverse((specificity, !route.is_generated(), is_exact, path.text().len(), headers.len(), query.len()))
}

/// Which side each route comes from. A generated route, such as the 404 that ends a host, follows the written routes
/// of its hosts.
struct Sides<'a> {
    takes: &'a dyn Fn(&str) -> bool,
    /// Whether a tenant of the host is taken from the new side, and whether one is held.
    by_host: HashMap<&'a HostPattern, (bool, bool)>,
}

impl<'a> Sides<'a> {
    fn of(old: &'a [Arc<Route>], new: &'a [Arc<Route>], takes: &'a dyn Fn(&str) -> bool) -> Self {
        let mut by_host = HashMap::<_, (bool, bool)>::new();
        for route in old.iter().chain(new).filter(|route| !route.is_generated()) {
            let is_taken = takes(tenant_of_route(route));
            for host in &route.matches.hosts {
                let (has_taken, has_held) = by_host.entry(host).or_default();
                *(if is_taken { has_taken } else { has_held }) = true;
            }
        }
        Self { takes, by_host }
    }

    /// Whether the route is wanted if it is new, and if it is old.
    fn wants(&self, route: &Route) -> (bool, bool) {
        let of_tenant = |tenant| ((self.takes)(tenant), !(self.takes)(tenant));
        match &route.matches.hosts[..] {
            _ if !route.is_generated() => of_tenant(tenant_of_route(route)),
            [host] => self.by_host.get(host).copied().unwrap_or_else(|| of_tenant(OPERATOR)),
            _ => of_tenant(OPERATOR),
        }
    }

    fn takes_new(&self, route: &Route) -> bool {
        self.wants(route).0
    }

    fn keeps_old(&self, route: &Route) -> bool {
        self.wants(route).1
    }
}
