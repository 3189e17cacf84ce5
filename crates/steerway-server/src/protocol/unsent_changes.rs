//! When the changes that a client has not been sent were published.
//!
//! In a steady flow of edits, make before break always holds something back. So each name that it holds has its own
//! time, and a client is only as late as the oldest of those.

use std::collections::BTreeMap;
use std::time::Instant;

use steerway_xds::internal::ResourceName;
use steerway_xds::{Resource, Version};

use crate::store::{ResourceSet, ResourceSlot, SlotChange};

/// Further changes of one name are merged into the last, which can only make them look older.
const MAX_PER_NAME: usize = 16;

#[derive(Debug, Default)]
pub(super) struct UnsentChanges {
    /// The oldest change that `held` does not cover.
    first_published: Option<Instant>,
    /// Likewise the oldest change of subscription. What it asks for has no time of publication.
    first_subscribed: Option<Instant>,
    held: Option<Box<HeldChanges>>,
}

#[derive(Debug)]
struct HeldChanges {
    /// The versions of what was sent and of what was desired.
    inputs: [Version; 2],
    owed_since: Option<Instant>,
    oldest_published: Option<Instant>,
    /// Oldest first.
    by_name: BTreeMap<ResourceName, Vec<Change>>,
}

#[derive(Debug)]
struct Change {
    owed_since: Instant,
    /// `None` if only a subscription has led to it.
    published: Option<Instant>,
    /// `None` for a removal.
    version: Option<Version>,
}

impl UnsentChanges {
    pub(super) fn add(&mut self, published: Instant) {
        self.first_published.get_or_insert(published);
    }

    pub(super) fn add_subscription(&mut self, now: Instant) {
        self.first_subscribed.get_or_insert(now);
    }

    pub(super) fn oldest_published(&self) -> Option<Instant> {
        self.held.as_ref().and_then(|held| held.oldest_published).or(self.first_published)
    }

    /// Since when the client has been owed something, for a change or for its subscription.
    pub(super) fn owed_since(&self) -> Option<Instant> {
        let held = self.held.as_ref().and_then(|held| held.owed_since);
        [held, self.first_published, self.first_subscribed].into_iter().flatten().min()
    }

    /// Forgets the changes that have been sent. It costs what differs, so it is only for a type with held changes.
    pub(super) fn retain_unsent(&mut self, sent: &ResourceSet, desired: &ResourceSet) {
        let inputs = [sent.version(), desired.version()];
        if self.held.as_ref().is_some_and(|held| held.inputs == inputs) {
            return;
        }
        let newly_owed = self.first_published.into_iter().chain(self.first_subscribed).min();
        let Some(owed_since) = newly_owed.or(self.owed_since()) else { return };
        let published = if newly_owed.is_some() { self.first_published } else { self.oldest_published() };
        let mut earlier = std::mem::take(self).held.map(|held| held.by_name).unwrap_or_default();
        let version_of = |slot: Option<&ResourceSlot>| slot?.resource().map(Resource::version);
        let mut by_name = BTreeMap::new();
        for SlotChange { name, old, new } in sent.diff(desired) {
            let mut changes = earlier.remove(name).unwrap_or_default();
            let (sent_version, version) = (version_of(old), version_of(new));
            if let Some(last_sent) =
                changes.iter().position(|change| sent_version.is_some() && change.version == sent_version)
            {
                changes.drain(..=last_sent);
                // The next wait is for the newest version, so there must be room to remember it.
                if let [first, .., last] = &mut changes[..] {
                    first.version = last.version;
                    changes.truncate(1);
                }
            }
            let is_full = changes.len() == MAX_PER_NAME;
            match changes.last_mut() {
                Some(last) if is_full || last.version == version => last.version = version,
                _ => changes.push(Change { owed_since, published, version }),
            }
            by_name.insert(name.clone(), changes);
        }
        let changes = || by_name.values().flatten();
        let owed_since = changes().map(|change| change.owed_since).min();
        let oldest_published = changes().filter_map(|change| change.published).min();
        self.held = Some(Box::new(HeldChanges { inputs, owed_since, oldest_published, by_name }));
    }
}
