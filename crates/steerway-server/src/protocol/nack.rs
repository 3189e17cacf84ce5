//! A client's NACKs, kept so that the rejected resource can be named.

use std::sync::Arc;
use std::time::Instant;

use steerway_xds::Version;
use steerway_xds::internal::ResourceName;

use crate::store::{ResourceSet, ResourceSlot};

const KEPT: usize = 8;
const SUSPECTS: usize = 8;

#[derive(Debug, Clone)]
pub struct Nack {
    /// The client's error message.
    pub reason: Arc<str>,
    pub at: Instant,
    suspects: Vec<(ResourceName, Option<ResourceSlot>)>,
    /// The version of a SotW response whose NACK named no resource. Any change may have fixed it.
    whole: Option<Version>,
}

impl Nack {
    pub(super) fn new(
        reason: &str,
        at: Instant,
        base: &ResourceSet,
        target: &ResourceSet,
        whole_state: bool,
    ) -> Self {
        let words = reason.split(|c: char| c.is_whitespace() || "\"'`,;()".contains(c));
        let named =
            words.filter_map(|word| target.name(word).or(target.name(word.trim_end_matches([':', '.']))));
        let mut names: Vec<_> = named.filter(|name| base.get(name) != target.get(name)).collect();
        names.sort_unstable();
        names.dedup();
        let whole = (whole_state && names.is_empty()).then(|| target.version());
        if names.is_empty() {
            names.extend(base.diff(target).take(SUSPECTS).map(|change| change.name));
        }
        let suspects = names.into_iter().take(SUSPECTS).map(|name| (name.clone(), target.get(name).cloned()));
        Self { reason: reason.into(), at, suspects: suspects.collect(), whole }
    }

    pub fn suspects(&self) -> impl Iterator<Item = &ResourceName> {
        self.suspects.iter().map(|(name, _)| name)
    }
}

/// Envoy applies the good clusters or listeners of a response, and lists the others as `NAME: why`. With any
/// other reason, nothing of the response was applied.
pub(super) fn was_applied(name: &str, reason: &str) -> bool {
    let Some(list) = reason.strip_prefix("Error adding/updating") else { return false };
    !list.match_indices(&format!("{name}: ")).any(|(start, _)| list[..start].ends_with([' ', '\n']))
}

#[derive(Debug, Default)]
pub(super) struct Nacks(Vec<Nack>);

impl Nacks {
    /// A resource that is NACKed again keeps the time of its first NACK.
    pub(super) fn add(&mut self, mut new: Nack) {
        self.0.retain_mut(|old| {
            if old.suspects.iter().any(|suspect| new.suspects.contains(suspect)) {
                new.at = new.at.min(old.at);
            }
            old.suspects.retain(|(name, _)| new.suspects().all(|again| again != name));
            !old.suspects.is_empty()
        });
        if self.0.len() == KEPT {
            self.0.remove(0);
        }
        self.0.push(new);
    }

    pub(super) fn reason_for(&self, name: &str) -> Option<&str> {
        let mut found =
            self.0.iter().filter(|rejection| rejection.suspects().any(|suspect| **suspect == *name));
        found.next_back().map(|rejection| &*rejection.reason)
    }

    /// The NACKs of content that is still served, and has not been ACKed since.
    pub(super) fn active(&self, current: &ResourceSet, accepted: &ResourceSet) -> Vec<Nack> {
        let mut active = self.0.clone();
        active.retain_mut(|rejection| {
            rejection.suspects.retain(|(name, slot)| {
                current.get(name) == slot.as_ref() && accepted.get(name) != slot.as_ref()
            });
            !rejection.suspects.is_empty() && rejection.whole.is_none_or(|whole| whole == current.version())
        });
        active
    }
}
