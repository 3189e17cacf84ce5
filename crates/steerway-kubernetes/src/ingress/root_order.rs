//! The place of an Ingress's routes among those of a root HTTPProxy.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use steerway_model::{Action, PathMatch, Route};

use super::annotated::blocks_requests;
use super::claims::is_acme_challenge;
use super::output::ServedHost;
use crate::contour::Precedence;

/// Routes are tried group by group, and by precedence within each.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    BlockedRequests,
    AcmeChallenges,
    Others,
}

impl Group {
    fn of(route: &Route) -> Self {
        if blocks_requests(route) {
            Self::BlockedRequests
        } else if is_acme_challenge(&route.matches.path) {
            Self::AcmeChallenges
        } else {
            Self::Others
        }
    }
}

/// The paths of a host's Ingresses that have a guard of their own, or fail closed.
pub(super) struct GuardedPaths(BTreeSet<PathMatch>);

impl GuardedPaths {
    pub(super) fn of(served: &ServedHost) -> Self {
        let routes = served.plain.iter().chain(&served.secure).filter(|route| !blocks_requests(route));
        let guarded =
            routes.filter(|route| route.policies.has_guard() || route.action == Action::FAIL_CLOSED);
        Self(guarded.map(|route| route.matches.path.clone()).collect())
    }

    pub(super) fn has(&self, route: &Route) -> bool {
        self.0.contains(&route.matches.path)
    }

    /// `routes` are in the order that they have on a host without a root. An open route stays behind all that are
    /// before it there, so that it takes no guard's requests. A guarded one keeps its own precedence, so that it loses
    /// none to the root's routes. Those of one path keep their order, which a canary depends on.
    pub(super) fn with_precedence(
        &self,
        routes: impl Iterator<Item = Arc<Route>>,
    ) -> impl Iterator<Item = (Precedence, Arc<Route>)> {
        let mut last_of_group = BTreeMap::new();
        let mut last_of_path = BTreeMap::new();
        routes.map(move |route| {
            let own = Precedence::of(&route.matches);
            let in_group = not_before(last_of_group.entry(Group::of(&route)).or_insert(None), &own);
            if !self.has(&route) || blocks_requests(&route) {
                return (in_group, route);
            }
            (not_before(last_of_path.entry(route.matches.path.clone()).or_insert(None), &own), route)
        })
    }
}

/// The later of the two, which also becomes the last.
fn not_before(last: &mut Option<Precedence>, own: &Precedence) -> Precedence {
    let later = last.take().filter(|last| last > own).unwrap_or_else(|| own.clone());
    last.insert(later).clone()
}

pub(super) fn in_order(mut routes: Vec<(Precedence, Arc<Route>)>) -> impl Iterator<Item = Arc<Route>> {
    routes.sort_by(|(first, a), (second, b)| (Group::of(a), first).cmp(&(Group::of(b), second)));
    routes.into_iter().map(|(_, route)| route)
}
