//! What the local client asks for, of one type.

use std::collections::BTreeSet;

use steerway_server::internal::RequestRef;

use steerway_util::Name;

pub(super) const WILDCARD: &str = "*";

/// What a name takes in memory, roughly.
pub(super) fn cost_of(name: &str) -> usize {
    name.len() + 64
}

#[derive(Debug, Default)]
pub(super) struct Subscription {
    pub(super) wildcard: bool,
    pub(super) names: BTreeSet<Name>,
    /// The cost of `names`.
    pub(super) bytes: usize,
    /// Until then, an empty list means everything.
    has_used_names: bool,
}

/// Either list may hold the wildcard.
#[derive(Debug, Default)]
pub(super) struct Amendment {
    pub(super) taken: Vec<Name>,
    pub(super) dropped: Vec<Name>,
}

impl Subscription {
    pub(super) fn is_empty(&self) -> bool {
        !self.wildcard && self.names.is_empty()
    }

    pub(super) fn covers(&self, name: &str) -> bool {
        self.wildcard || self.names.contains(name)
    }

    /// The names of a request for all of it. A wildcard stays as the client spelt it.
    pub(super) fn spelt(&self) -> impl Iterator<Item = &str> {
        self.names
            .iter()
            .map(|name| &**name)
            .chain((self.wildcard && self.has_used_names).then_some(WILDCARD))
    }

    pub(super) fn amend(&mut self, request: &RequestRef<'_>, delta: bool) -> Amendment {
        self.has_used_names |= !request.names.is_empty() || !request.unsubscribe.is_empty();
        let mut asked = request.names.clone();
        asked.extend((!self.has_used_names && !self.wildcard).then_some(WILDCARD));
        asked.sort_unstable();
        asked.dedup();
        let is_asked = |name: &str| asked.binary_search(&name).is_ok();
        let holds = |name: &str| if name == WILDCARD { self.wildcard } else { self.names.contains(name) };

        let dropped: Vec<Name> = match delta {
            true => request
                .unsubscribe
                .iter()
                .filter(|name| holds(name) && !is_asked(name))
                .map(|&name| name.into())
                .collect(),
            false => self.spelt().filter(|name| !is_asked(name)).map(Name::from).collect(),
        };
        // In delta, a name that is asked for again must be sent again.
        let taken: Vec<Name> =
            asked.iter().filter(|name| delta || !holds(name)).map(|&name| name.into()).collect();
        for (names, is_wanted) in [(&dropped, false), (&taken, true)] {
            for name in names {
                match (&**name, is_wanted) {
                    (WILDCARD, _) => self.wildcard = is_wanted,
                    (_, true) if self.names.insert(name.clone()) => self.bytes += cost_of(name),
                    (_, false) if self.names.remove(name) => self.bytes -= cost_of(name),
                    _ => {}
                }
            }
        }
        Amendment { taken, dropped }
    }
}
