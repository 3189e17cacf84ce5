//! Puts the current guards into an older route table, so that no request passes there that a guard would now refuse.
//!
//! An old route keeps its backends and gets the guards. Only where that cannot be written does the new route come whole.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use steerway_inspect::plan::{IndexedRoute, MatchOutline, RouteIndex};
use steerway_model::{Action, Guard, Match, Policies, Route};
use steerway_policy::Policy;
use steerway_policy::rewrite::Rewrite;

use super::guards::{has_tighter, tightened, with_unstaged};

/// How many new routes may each need another before them. Past this, the whole new table is taken.
const MAX_DEPTH: usize = 32;

/// `update_removed` gives the guards of an old route whose requests no current route serves.
pub(super) fn with_current_guards(
    old: &[Arc<Route>],
    current: &[Arc<Route>],
    update_removed: &dyn Fn(&Arc<Route>) -> Arc<Route>,
) -> Vec<Arc<Route>> {
    let matters =
        |route: &Arc<Route>| is_refusal(route) || is_misdirection(route) || route.policies.has_guard();
    if !current.iter().any(matters) {
        return old.iter().map(update_removed).collect();
    }
    let outlines =
        |routes: &[Arc<Route>]| routes.iter().map(|route| MatchOutline::of(&route.matches)).collect();
    let (old_outlines, current_outlines): (Vec<_>, Vec<_>) = (outlines(old), outlines(current));
    let old_index = RouteIndex::new(&old_outlines);
    let mut table = GuardedTable {
        current,
        outlines: &current_outlines,
        index: RouteIndex::new(&current_outlines),
        routes: Vec::with_capacity(old.len()),
        taken: HashSet::new(),
        is_too_deep: false,
    };
    for (route, indexed) in old.iter().zip(&old_index.routes) {
        table.push(route, indexed, update_removed, 0);
    }
    if table.is_too_deep || table.index.is_exhausted() {
        tracing::warn!(
            "too many routes overlap to stage their change beside a new guard, so all Envoys get it"
        );
        return current.to_vec();
    }
    with_routes_of_policies(table.routes, current)
}

struct GuardedTable<'a> {
    current: &'a [Arc<Route>],
    outlines: &'a [MatchOutline],
    index: RouteIndex<'a, MatchOutline>,
    routes: Vec<Arc<Route>>,
    /// The matches in `routes`. Their requests reach no later route.
    taken: HashSet<&'a Match>,
    is_too_deep: bool,
}

impl<'a> GuardedTable<'a> {
    fn push(
        &mut self,
        old: &'a Arc<Route>,
        indexed: &IndexedRoute<'_, MatchOutline>,
        update_removed: &dyn Fn(&Arc<Route>) -> Arc<Route>,
        depth: usize,
    ) {
        self.is_too_deep |= depth > MAX_DEPTH;
        if old.is_generated() || self.is_too_deep {
            self.taken.insert(&old.matches);
            return self.routes.push(old.clone());
        }
        // The current routes that get some of its requests, and the first that gets all the rest.
        let mut partial = self.index.overlapping(indexed);
        let end = partial.iter().position(|&index| self.index.routes[index].covers(indexed));
        let covering = end.map(|end| &self.current[partial[end]]);
        partial.truncate(end.unwrap_or(partial.len()));
        if covering.is_some_and(|new| !new.is_generated() && self.taken.contains(&new.matches)) {
            // An earlier route takes all its requests.
            self.taken.insert(&old.matches);
            return self.routes.push(old.clone());
        }

        let route = match covering {
            Some(new)
                if !new.is_generated() || is_misdirection(new) && old.matches.filter_chain.is_none() =>
            {
                guarded_like(old, new)
            }
            _ => update_removed(old),
        };
        // Each route before one with a new guard may be an exception to that guard.
        if route == *old {
            let needed = partial.iter().rposition(|&index| self.is_tighter(index, old));
            partial.truncate(needed.map_or(0, |last| last + 1));
        }
        let current = self.current;
        partial
            .retain(|&index| !current[index].is_generated() && !self.taken.contains(&current[index].matches));
        for (place, &index) in partial.iter().enumerate() {
            let new = &current[index];
            if self.taken.contains(&new.matches) {
                continue;
            }
            // Without it, its requests go to one of these.
            let mut later =
                [&route].into_iter().chain(partial[place + 1..].iter().map(|&index| &current[index]));
            let own = IndexedRoute::new(&self.outlines[index]);
            if indexed.covers(&own) && can_narrow(old) {
                // It belongs to the new route's tenant, whose rollout replaces it.
                let narrowed =
                    Route { action: old.action.clone(), policies: old.policies.clone(), ..Route::clone(new) };
                self.taken.insert(&new.matches);
                self.routes.push(guarded_like(&Arc::new(narrowed), new));
            } else if later.any(|later| self.is_tighter(index, later)) {
                self.push(new, &own, update_removed, depth + 1);
            }
        }
        self.taken.insert(&old.matches);
        self.routes.push(route);
    }

    fn is_tighter(&self, index: usize, old: &Route) -> bool {
        let new = &self.current[index];
        !self.taken.contains(&new.matches)
            && !is_refusal(old)
            && (is_refusal(new) || has_tighter(&new.policies, &old.policies))
    }
}

/// Whether it keeps requests from a backend as a guard does. A Kubernetes route fails closed if a guard of it is
/// invalid, and a redirect to HTTPS keeps requests from passing in plain text.
fn is_refusal(route: &Route) -> bool {
    matches!(&route.action, Action::Respond(response) if [401, 403].contains(&response.status))
        || route.fails_closed()
        || route.is_https_redirect()
}

/// The 421 for a host whose requests must come on its own connections, where a client certificate is checked.
fn is_misdirection(route: &Route) -> bool {
    route.is_generated() && route.action == Action::respond(421) && !route.matches.hosts.is_empty()
}

/// Whether its action does the same for a request whichever match has led to it.
fn can_narrow(route: &Route) -> bool {
    let rewrites_prefix = Rewrite::get(&route.policies).is_some_and(|rewrite| rewrite.path.is_some());
    !rewrites_prefix && !matches!(route.action, Action::Redirect(_))
}

fn guarded_like(old: &Arc<Route>, new: &Route) -> Arc<Route> {
    let mut route = Route::clone(old);
    if is_refusal(new) || is_misdirection(new) {
        route.action = new.action.clone();
        route.policies = new.policies.clone();
    } else if !is_refusal(old) {
        route.policies = with_unstaged(&tightened(&old.policies, &new.policies), &new.policies);
    }
    if route == **old { old.clone() } else { Arc::new(route) }
}

/// Adds the routes on which a new guard answers itself, such as the end of a login.
fn with_routes_of_policies(routes: Vec<Arc<Route>>, current: &[Arc<Route>]) -> Vec<Arc<Route>> {
    let present: HashSet<_> = routes.iter().map(|route| &route.matches).collect();
    let mut missing = HashMap::<_, Vec<_>>::new();
    for route in current.iter().filter(|route| !present.contains(&route.matches)) {
        if let Some(key) = route.answering_policy() {
            missing.entry(&route.matches.hosts).or_default().push((key, route));
        }
    }
    let has_guard =
        |policies: &Policies, key| policies.entry(key).is_some_and(|entry| entry.traits().guard != Guard::No);
    let mut needed = HashMap::<_, Vec<_>>::new();
    for route in &routes {
        let of_hosts = missing.get_mut(&route.matches.hosts).into_iter();
        let own = of_hosts.flat_map(|all| all.extract_if(.., |(key, _)| has_guard(&route.policies, *key)));
        own.for_each(|(_, own)| needed.entry(&own.matches.hosts).or_default().push(own.clone()));
    }
    let with_own =
        |route: &Arc<Route>| needed.remove(&route.matches.hosts).into_iter().flatten().chain([route.clone()]);
    routes.iter().flat_map(with_own).collect()
}
