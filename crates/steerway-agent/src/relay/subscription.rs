//! The local client's subscription to one type.

use std::collections::BTreeSet;

use steerway_server::internal::RequestRef;
use steerway_util::Name;

pub(super) const WILDCARD: &str = "*";

/// What a name takes in memory, roughly.
pub(super) fn name_cost(name: &str) -> usize {
    name.len() + 64
}

#[derive(Debug, Default)]
pub(super) struct LocalSubscription {
    pub(super) wildcard: bool,
    pub(super) names: BTreeSet<Name>,
    /// The cost of `names`.
    pub(super) bytes: usize,
    /// Until the client has used a name, an empty list means the wildcard.
    has_used_names: bool,
}

/// Either list may hold the wildcard.
#[derive(Debug, Default)]
pub(super) struct SubscriptionDiff {
    pub(super) added: Vec<Name>,
    pub(super) removed: Vec<Name>,
}

impl LocalSubscription {
    pub(super) fn is_empty(&self) -> bool {
        !self.wildcard && self.names.is_empty()
    }

    pub(super) fn covers(&self, name: &str) -> bool {
        self.wildcard || self.names.contains(name)
    }

    /// The names for a request that lists the whole subscription. The wildcard keeps the client's form: `*` or no names.
    pub(super) fn request_names(&self) -> impl Iterator<Item = &str> {
        self.names
            .iter()
            .map(|name| &**name)
            .chain((self.wildcard && self.has_used_names).then_some(WILDCARD))
    }

    pub(super) fn apply(&mut self, request: &RequestRef<'_>, delta: bool) -> SubscriptionDiff {
        self.has_used_names |= !request.names.is_empty() || !request.unsubscribe.is_empty();
        let mut requested = request.names.clone();
        if !self.has_used_names && !self.wildcard {
            requested.push(WILDCARD);
        }
        requested.sort_unstable();
        requested.dedup();
        let is_requested = |name: &str| requested.binary_search(&name).is_ok();
        let is_subscribed =
            |name: &str| if name == WILDCARD { self.wildcard } else { self.names.contains(name) };

        let removed: Vec<Name> = match delta {
            true => request
                .unsubscribe
                .iter()
                .filter(|name| is_subscribed(name) && !is_requested(name))
                .map(|&name| name.into())
                .collect(),
            false => self.request_names().filter(|name| !is_requested(name)).map(Name::from).collect(),
        };
        // In delta, a name that is asked for again must be sent again.
        let added: Vec<Name> =
            requested.iter().filter(|name| delta || !is_subscribed(name)).map(|&name| name.into()).collect();
        for (names, is_wanted) in [(&removed, false), (&added, true)] {
            for name in names {
                match (&**name, is_wanted) {
                    (WILDCARD, _) => self.wildcard = is_wanted,
                    (_, true) if self.names.insert(name.clone()) => self.bytes += name_cost(name),
                    (_, false) if self.names.remove(name) => self.bytes -= name_cost(name),
                    _ => {}
                }
            }
        }
        SubscriptionDiff { added, removed }
    }
}
