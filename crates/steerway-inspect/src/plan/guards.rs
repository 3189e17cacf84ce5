//! The risks of a table's new order: requests that lose a guard, and routes that get no request.

use std::collections::HashSet;

use steerway_util::text::count;

use super::changes::Changes;
use super::outline::RouteOutline;
use super::overlap::RouteIndex;
use super::pairing::Pairing;
use super::report::{Place, RiskKind};

/// One default that is removed would otherwise be a risk for each of thousands of routes.
const MAX_UNGUARDED_OF_A_TABLE: usize = 20;

/// With more edited routes, the index is quicker than comparing each route with each of them.
const MAX_EDITED: usize = 100;

/// With `is_ordered`, an earlier route shadows a later one.
pub(super) fn check_table(pairing: &Pairing<'_>, is_ordered: bool, place: &Place, changes: &mut Changes) {
    let edited = pairing.edited().filter(|edited| edited.len() <= MAX_EDITED);
    if edited.as_ref().is_some_and(Vec::is_empty) && pairing.old.len() == pairing.new.len() {
        return;
    }
    let table =
        Table { pairing, old: RouteIndex::new(pairing.old), new: RouteIndex::new(pairing.new), edited };
    table.find_lost_guards(place, changes);
    if is_ordered {
        table.find_unreachable(place, changes);
    }
    if table.old.is_exhausted() || table.new.is_exhausted() {
        changes.plan.notes.push(format!(
            "too many routes of the {place} have the same host and path, so not all were checked for risks"
        ));
    }
}

struct Table<'a> {
    pairing: &'a Pairing<'a>,
    old: RouteIndex<'a, RouteOutline>,
    new: RouteIndex<'a, RouteOutline>,
    /// `Pairing::edited`, if they are few.
    edited: Option<Vec<usize>>,
}

impl Table<'_> {
    /// Whether this new route is certain to take all the requests that it took before, in the same way.
    fn is_undisturbed(&self, index: usize) -> bool {
        let disturbs = |&other: &usize| {
            other == index || other < index && self.new.routes[other].may_overlap(&self.new.routes[index])
        };
        self.edited.as_ref().is_some_and(|edited| !edited.iter().any(disturbs))
    }

    fn find_lost_guards(&self, place: &Place, changes: &mut Changes) {
        let guarded = self.pairing.old.iter().enumerate().filter(|(index, old)| {
            is_guarded(old) && !self.pairing.new_of[*index].is_some_and(|new| self.is_undisturbed(new))
        });
        let mut unguarded = guarded.filter_map(|(index, old)| {
            // The same route without its guard is a risk, whatever it matches now.
            let itself = self.pairing.new_of[index]
                .filter(|&new| !old.is_refusal && is_open(old, &self.pairing.new[new]));
            Some((old, itself.or_else(|| self.unguarded_successor(index))?))
        });
        for (old, index) in unguarded.by_ref().take(MAX_UNGUARDED_OF_A_TABLE) {
            let new = &self.pairing.new[index];
            let lacks = match lost_guards(old, new).map(|key| format!("`{key}`")).collect::<Vec<_>>() {
                keys if keys.is_empty() => "serves them".into(),
                keys => format!("has no {}", keys.join(" and no ")),
            };
            let requests = &old.matches.summary;
            let is_same_route =
                self.pairing.old_of[index].is_some_and(|own| std::ptr::eq(&self.pairing.old[own], old));
            let cause = match (is_same_route, old.is_refusal) {
                (true, false) => format!("it {lacks} any more ({requests})"),
                (true, true) => {
                    format!("it would {} the requests that it now refuses ({requests})", new.action.summary)
                }
                (false, _) => format!(
                    "requests that it takes now ({requests}) could go to the route {} ({}), which {lacks}",
                    new.name, new.defined
                ),
            };
            changes.risk_of_route(RiskKind::GuardRemoved, old, place, cause);
        }
        let more = unguarded.count();
        if more > 0 {
            let cause = "their requests lose a guard too".into();
            changes.risk(RiskKind::GuardRemoved, &count(more, "more route"), place, cause);
        }
    }

    /// The first new route that serves requests of this old one without all of its guards.
    fn unguarded_successor(&self, old_index: usize) -> Option<usize> {
        let old = &self.old.routes[old_index];
        for index in self.new.overlapping(old) {
            let new = &self.new.routes[index];
            // A route that refuses all the rest is meant to have new ones put before it.
            let is_exception =
                old.route.is_refusal && old.route.matches.takes_whole_hosts() && !new.covers(old);
            // What an earlier route took before was never behind this one's guards.
            let was_earlier = || {
                self.pairing.old_of[index]
                    .is_some_and(|own| own < old_index && self.pairing.old[own].matches == new.route.matches)
                    || self.old.shadowing(new, old_index).is_some()
            };
            if is_open(old.route, new.route) && !is_exception && !was_earlier() {
                return self.old.shadowing(old, old_index).is_none().then_some(index);
            }
            if new.covers(old) {
                break;
            }
        }
        None
    }

    /// Only those that could match before, or are new.
    fn find_unreachable(&self, place: &Place, changes: &mut Changes) {
        let written = || (0..self.new.routes.len()).filter(|&index| !self.pairing.new[index].is_implicit);
        let (reachable, unreachable): (Vec<_>, Vec<_>) = written()
            .map(|index| {
                (index, if self.is_undisturbed(index) { None } else { why_unreachable(&self.new, index) })
            })
            .partition(|(_, why)| why.is_none());
        // Kubernetes copies a rule for each narrower host, where it may be shadowed by design.
        let rule_of = |index: usize| (&self.pairing.new[index].name, &self.pairing.new[index].matches.path);
        let reachable: HashSet<_> = reachable.into_iter().map(|(index, _)| rule_of(index)).collect();
        for (index, why) in unreachable.into_iter().filter_map(|(index, why)| Some((index, why?))) {
            let was_unreachable =
                self.pairing.old_of[index].is_some_and(|old| why_unreachable(&self.old, old).is_some());
            if !was_unreachable && !reachable.contains(&rule_of(index)) {
                let route = &self.pairing.new[index];
                let cause = format!("it can never match ({}): {why}", route.matches.summary);
                changes.risk_of_route(RiskKind::NeverMatches, route, place, cause);
            }
        }
    }
}

pub(super) fn is_guarded(route: &RouteOutline) -> bool {
    route.is_refusal || route.serves && !route.guards.is_empty()
}

/// Whether `new` would serve a request that `old` keeps out.
fn is_open(old: &RouteOutline, new: &RouteOutline) -> bool {
    new.serves && (old.is_refusal || lost_guards(old, new).next().is_some())
}

fn lost_guards<'a>(old: &'a RouteOutline, new: &'a RouteOutline) -> impl Iterator<Item = &'a String> {
    old.guards.iter().filter(|key| !new.guards.contains(key))
}

fn why_unreachable(table: &RouteIndex<'_, RouteOutline>, index: usize) -> Option<String> {
    let route = &table.routes[index];
    route.impossible_path().or_else(|| {
        let earlier = table.shadowing(route, index)?;
        Some(format!("the route {} ({}) comes first and takes its requests", earlier.name, earlier.defined))
    })
}
