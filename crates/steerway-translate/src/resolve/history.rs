//! The recent changes of the IR, in words, for status.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use steerway_model::{Endpoint, Health, Name, Proxy, Service};

use super::removals::Removals;

const MAX_PER_NAME: usize = 5;
const MAX_RECENT: usize = 100;
/// More endpoints than this are counted, not named.
const MAX_NAMED_ENDPOINTS: usize = 3;

#[derive(Debug, Clone)]
pub struct PastChange {
    pub name: Name,
    pub at: Instant,
    pub what: Arc<str>,
}

/// A service and a proxy may have the same name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ItemKind {
    Service,
    Proxy,
}

/// Newest first. A removed name keeps only its entries among the recent changes of all names.
#[derive(Debug, Default)]
pub struct History {
    by_name: HashMap<(ItemKind, Name), VecDeque<PastChange>>,
    pub of_all: VecDeque<PastChange>,
    pub(super) removed_services: Removals,
    pub(super) removed_proxies: Removals,
}

impl History {
    /// The last changes of a service or proxy that exists.
    pub fn of(&self, kind: ItemKind, name: &str) -> Vec<PastChange> {
        self.by_name.get(&(kind, name.into())).into_iter().flatten().cloned().collect()
    }

    /// The last change up to `limit`. If older changes have been forgotten, one of them may have been at `limit`.
    pub fn last_change_until(&self, kind: ItemKind, name: &str, limit: Instant) -> Option<Instant> {
        let changes = self.by_name.get(&(kind, name.into()))?;
        let known = changes.iter().map(|change| change.at).find(|&at| at <= limit);
        known.or((changes.len() == MAX_PER_NAME).then_some(limit))
    }

    pub(super) fn record<T: DescribeChange>(&mut self, name: &Name, old: Option<&T>, new: Option<&T>) {
        let what = match (old, new) {
            (Some(old), Some(new)) => new.change_from(old),
            (None, _) => "added".into(),
            (_, None) => "removed".into(),
        };
        let entry = PastChange { name: name.clone(), at: Instant::now(), what: what.into() };
        let push = |entries: &mut VecDeque<PastChange>, kept: usize| {
            entries.truncate(kept - 1);
            entries.push_front(entry.clone());
        };
        push(&mut self.of_all, MAX_RECENT);
        let key = (T::KIND, name.clone());
        match new {
            Some(_) => push(self.by_name.entry(key).or_default(), MAX_PER_NAME),
            None => drop(self.by_name.remove(&key)),
        }
    }
}

pub(super) trait DescribeChange {
    const KIND: ItemKind;

    fn change_from(&self, old: &Self) -> String;
}

impl DescribeChange for Proxy {
    const KIND: ItemKind = ItemKind::Proxy;

    fn change_from(&self, old: &Self) -> String {
        let parts = [
            (self.listeners != old.listeners, "listeners or routes"),
            (self.resources != old.resources, "raw resources"),
            (self.identities != old.identities, "identities"),
            (self.upstream_tls != old.upstream_tls, "TLS to backends"),
            (self.rollout != old.rollout, "rollout settings"),
            (self.grants != old.grants && self.listeners == old.listeners, "grants"),
        ];
        let changed: Vec<_> =
            parts.into_iter().filter_map(|(differs, part)| differs.then_some(part)).collect();
        format!("{} changed", changed.join(" and "))
    }
}

impl DescribeChange for Service {
    const KIND: ItemKind = ItemKind::Service;

    fn change_from(&self, old: &Self) -> String {
        let mut before: HashMap<_, _> =
            old.endpoints.iter().map(|endpoint| (&endpoint.address, endpoint)).collect();
        let mut groups: [(&str, Vec<&Endpoint>); 6] =
            ["added", "marked healthy", "marked unhealthy", "marked draining", "changed", "removed"]
                .map(|verb| (verb, Vec::new()));
        for endpoint in self.endpoints.iter() {
            let group = match (before.remove(&endpoint.address), endpoint.health) {
                (None, _) => 0,
                (Some(earlier), _) if earlier == endpoint => continue,
                (Some(earlier), health) if earlier.health == health => 4,
                (_, Health::Healthy) => 1,
                (_, Health::Unhealthy) => 2,
                (_, Health::Draining) => 3,
            };
            groups[group].1.push(endpoint);
        }
        groups[5].1.extend(old.endpoints.iter().filter(|endpoint| before.contains_key(&endpoint.address)));
        let parts = groups.iter().filter_map(|(verb, endpoints)| match endpoints.len() {
            0 => None,
            1..=MAX_NAMED_ENDPOINTS => {
                let addresses: Vec<_> =
                    endpoints.iter().map(|endpoint| endpoint.address.to_string()).collect();
                Some(format!("{} {verb}", addresses.join(", ")))
            }
            count => Some(format!("{count} endpoints {verb}")),
        });
        let parts: Vec<_> =
            parts.chain((self.settings != old.settings).then(|| "settings changed".into())).collect();
        if parts.is_empty() {
            "changed, with the same endpoints and settings".into()
        } else {
            parts.join("; ")
        }
    }
}
