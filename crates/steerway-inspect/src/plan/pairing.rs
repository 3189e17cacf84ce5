//! Finds each old route of a table among the new ones. A route without a name is named by its place in the list, so
//! that name cannot identify it.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::changes::Sides;
use super::outline::RouteOutline;

#[derive(Debug)]
pub(super) struct Pairing<'a> {
    pub(super) old: &'a [RouteOutline],
    pub(super) new: &'a [RouteOutline],
    /// For each new route, the index of the old one.
    pub(super) old_of: Vec<Option<usize>>,
    /// The reverse.
    pub(super) new_of: Vec<Option<usize>>,
}

impl<'a> Pairing<'a> {
    pub(super) fn new(old: &'a [RouteOutline], new: &'a [RouteOutline]) -> Self {
        let mut pairing = Self { old, new, old_of: vec![None; new.len()], new_of: vec![None; old.len()] };
        let content = |route: &'a RouteOutline| {
            (
                route.action.digest,
                Vec::from_iter(route.policies.iter().map(|(key, policy)| (key, policy.digest))),
            )
        };
        pairing.pair_by(|route| Some((Self::stable_name(route), &route.matches, content(route))));
        pairing.pair_by(|route| Some((Self::stable_name(route), &route.matches)));
        // The names that users give have no slash.
        pairing.pair_by(|route| (!route.is_implicit && !route.name.contains('/')).then_some(&route.name));
        pairing.pair_by(|route| Some(&route.matches));
        pairing.pair_by(|route| (!route.is_implicit).then(|| (Self::stable_name(route), content(route))));
        pairing
    }

    /// Without the place in its list that ends `route/3`, `route/shop.test/3` and `httproute/shop/web/rule/3`.
    pub(super) fn stable_name(route: &RouteOutline) -> &str {
        match route.name.rsplit_once('/') {
            _ if route.name.starts_with("route/") => "route",
            Some((list, _)) if list.ends_with("/rule") => list,
            _ => &route.name,
        }
    }

    /// Pairs the remaining routes that have the same key, in order.
    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&'a RouteOutline) -> Option<K>) {
        let key = |route: &'a RouteOutline| Some((route.is_implicit, key(route)?));
        let mut unpaired = HashMap::<_, VecDeque<_>>::new();
        for (index, route) in self.old.iter().enumerate().filter(|(index, _)| self.new_of[*index].is_none()) {
            if let Some(key) = key(route) {
                unpaired.entry(key).or_default().push_back(index);
            }
        }
        for (index, route) in self.new.iter().enumerate() {
            if self.old_of[index].is_none()
                && let Some(old) = key(route).and_then(|key| unpaired.get_mut(&key)?.pop_front())
            {
                self.old_of[index] = Some(old);
                self.new_of[old] = Some(index);
            }
        }
    }

    /// The new routes that may take other requests than before, or treat them differently. `None` if the order of the
    /// other routes has changed, which may do that to any.
    pub(super) fn edited(&self) -> Option<Vec<usize>> {
        let is_alike = |index: &usize| {
            let (old, new) = (self.old_of[*index].map(|old| &self.old[old]), &self.new[*index]);
            old.is_some_and(|old| {
                (&old.matches, &old.guards, old.serves, old.is_refusal)
                    == (&new.matches, &new.guards, new.serves, new.is_refusal)
            })
        };
        let (alike, edited): (Vec<_>, Vec<_>) = (0..self.new.len()).partition(is_alike);
        alike.is_sorted_by_key(|&index| self.old_of[index]).then_some(edited)
    }

    /// The removed routes, and then each new one with whether it has moved.
    pub(super) fn in_order(&self) -> impl Iterator<Item = (Sides<'a, RouteOutline>, bool)> {
        let removed = self.old.iter().zip(&self.new_of).filter(|(_, new)| new.is_none());
        let removed = removed.map(|(old, _)| (Sides { old: Some(old), new: None }, false));
        let others = self.new.iter().zip(&self.old_of).zip(self.moved());
        removed.chain(others.map(|((new, old), is_moved)| {
            (Sides { old: old.map(|old| &self.old[old]), new: Some(new) }, is_moved)
        }))
    }

    /// The fewest routes whose moves give the new order: all but a longest increasing subsequence.
    fn moved(&self) -> Vec<bool> {
        let mut moved = vec![false; self.new.len()];
        let mut previous = vec![None; self.new.len()];
        // For each length, the new route that ends the best subsequence of that length.
        // Kubernetes orders the routes of different hosts as it happens to.
        let mut ends_by_hosts = HashMap::<_, Vec<usize>>::new();
        // A new match may give a route of Kubernetes another precedence, which nobody has asked for.
        let keeps_match = |index: usize| {
            self.old_of[index].is_some_and(|old| self.old[old].matches == self.new[index].matches)
        };
        for index in (0..self.new.len()).filter(|&index| keeps_match(index) && !self.new[index].is_implicit) {
            moved[index] = true;
            let route = &self.new[index];
            let ends = ends_by_hosts.entry(route.is_object.then_some(&route.matches.hosts)).or_default();
            let length = ends.partition_point(|&end| self.old_of[end] < self.old_of[index]);
            previous[index] = length.checked_sub(1).map(|shorter| ends[shorter]);
            match ends.get_mut(length) {
                Some(end) => *end = index,
                None => ends.push(index),
            }
        }
        for ends in ends_by_hosts.values() {
            for index in std::iter::successors(ends.last().copied(), |&index| previous[index]) {
                moved[index] = false;
            }
        }
        moved
    }
}
