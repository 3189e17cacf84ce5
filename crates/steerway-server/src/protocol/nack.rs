//! A client's NACKs, kept so that the rejected resource can be named.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use steerway_xds::Version;
use steerway_xds::internal::ResourceName;

use crate::limits::REJECTION_BYTES;
use crate::store::{ResourceSet, ResourceSlot, SlotChange};

/// The memory for the NACKs of one type on one stream. The oldest are dropped to stay within it.
const KEPT_BYTES: usize = 64 << 10;
/// What a NACK and each of its suspects take besides the message, roughly.
const OVERHEAD_BYTES: usize = 128;
/// How many of the changed resources are recorded for a NACK that names none.
const UNNAMED_SUSPECTS: usize = 8;
/// How Envoy's list of rejected clusters or listeners begins.
const ENVOY_LIST: &str = "Error adding/updating";

#[derive(Debug, Clone)]
pub struct Nack {
    /// The client's error message.
    pub reason: Arc<str>,
    pub at: Instant,
    /// How many changed resources are not among the suspects, if the message names none.
    pub more_suspects: usize,
    suspects: Vec<Suspect>,
    /// The version of a SotW response whose NACK named no resource. Any change may have fixed it.
    whole: Option<Version>,
}

#[derive(Debug, Clone)]
struct Suspect {
    name: ResourceName,
    slot: Option<ResourceSlot>,
    /// Where Envoy's list gives the reason for this resource.
    listed_reason: Option<Range<usize>>,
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
        let mut more_suspects = 0;
        if names.is_empty() {
            let mut changed = base.diff(target).map(|change| change.name);
            names.extend(changed.by_ref().take(UNNAMED_SUSPECTS));
            more_suspects = changed.count();
        }
        let starts: Vec<_> = names.iter().map(|name| position_in_list(name, reason)).collect();
        let suspect = |(name, start): (&ResourceName, &Option<usize>)| Suspect {
            name: name.clone(),
            slot: target.get(name).cloned(),
            listed_reason: start.map(|start| {
                let start = start + name.len() + ": ".len();
                let next = starts.iter().flatten().filter(|&&other| other >= start).min();
                start..next.copied().unwrap_or(reason.len())
            }),
        };
        let suspects = names.into_iter().zip(&starts).map(suspect).collect();
        Self { reason: reason.into(), at, more_suspects, suspects, whole }
    }

    pub fn suspects(&self) -> impl Iterator<Item = &ResourceName> {
        self.suspects.iter().map(|suspect| &suspect.name)
    }

    /// The suspects that Envoy lists one by one, each with the part of `reason` that is about it.
    pub fn listed(&self) -> impl Iterator<Item = (&ResourceName, Range<usize>)> {
        self.suspects.iter().filter_map(|suspect| Some((&suspect.name, suspect.listed_reason.clone()?)))
    }

    fn size(&self) -> usize {
        self.reason.len() + (1 + self.suspects.len()) * OVERHEAD_BYTES
    }
}

/// The agent cuts a message between two characters, so it may be a little shorter than the limit.
fn is_truncated(reason: &str) -> bool {
    reason.len() > REJECTION_BYTES - size_of::<char>()
}

/// What became of one change of a NACKed SotW response.
pub(super) enum ChangeOutcome {
    Applied,
    NotApplied,
    /// Envoy's list is cut off, and may have gone on to name it.
    Unknown,
}

/// Envoy applies the removals and the good clusters or listeners of a response, and lists the others as `NAME: why`.
/// With any other reason, nothing of the response was applied.
pub(super) fn outcome_of(change: SlotChange<'_>, reason: &str) -> ChangeOutcome {
    if !is_envoy_list(reason) || position_in_list(change.name, reason).is_some() {
        ChangeOutcome::NotApplied
    } else if is_truncated(reason) && change.new.and_then(ResourceSlot::resource).is_some() {
        ChangeOutcome::Unknown
    } else {
        ChangeOutcome::Applied
    }
}

pub(super) fn is_envoy_list(reason: &str) -> bool {
    reason.starts_with(ENVOY_LIST)
}

fn position_in_list(name: &str, reason: &str) -> Option<usize> {
    if !is_envoy_list(reason) {
        return None;
    }
    let entry = format!("{name}: ");
    reason.match_indices(&entry).map(|(start, _)| start).find(|&start| reason[..start].ends_with([' ', '\n']))
}

#[derive(Debug, Default)]
pub(super) struct Nacks(Vec<Nack>);

impl Nacks {
    /// A resource that is NACKed again keeps the time of its first NACK.
    pub(super) fn add(&mut self, mut new: Nack) {
        let mut first_at = new.at;
        self.0.retain_mut(|old| {
            old.suspects.retain(|suspect| {
                let again = new.suspects.iter().find(|again| again.name == suspect.name);
                if again.is_some_and(|again| again.slot == suspect.slot) {
                    first_at = first_at.min(old.at);
                }
                again.is_none()
            });
            !old.suspects.is_empty()
        });
        new.at = first_at;
        let mut bytes = self.0.iter().chain([&new]).map(Nack::size).sum::<usize>();
        while bytes > KEPT_BYTES && !self.0.is_empty() {
            bytes -= self.0.remove(0).size();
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
            rejection.suspects.retain(|Suspect { name, slot, .. }| {
                current.get(name) == slot.as_ref() && accepted.get(name) != slot.as_ref()
            });
            !rejection.suspects.is_empty() && rejection.whole.is_none_or(|whole| whole == current.version())
        });
        active
    }
}
