//! How a client stands with one type. It is worked out when asked for, so a push pays nothing for it.

use std::time::Instant;

use steerway_xds::{Resource, ResourceType};

use super::rejection::Rejection;
use super::track::Track;
use crate::store::{Answer, Name, Set};

/// Why a client is behind.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wait {
    /// It has not answered a response.
    Answer,
    /// It has answered all, and still lacks something that it once rejected.
    Mend,
    /// A name has not been loaded yet.
    Source,
    /// Make before break holds something back.
    Order,
    /// The response is yet to be written.
    Transport,
}

#[derive(Debug)]
pub struct Standing {
    pub resource_type: ResourceType,
    pub behind: Option<(Instant, Wait)>,
    pub rejections: Vec<Rejection>,
    current: Answer,
    sent: Set,
    accepted: Set,
}

/// One name as it is served, and as the client has it. `None` is missing.
#[derive(Debug)]
pub struct Holding<'a> {
    pub name: &'a Name,
    pub served: Option<&'a Resource>,
    pub accepted: Option<&'a Resource>,
    pub is_sent: bool,
    pub is_accepted: bool,
}

impl Standing {
    /// `marked` is when the store changed, if the track has not seen that yet.
    pub(super) fn of(track: &Track, current: Answer, marked: Option<Instant>, opened: Instant) -> Self {
        let ledger = &track.ledger;
        let unanswered = ledger.unanswered_since();
        let wait = match () {
            () if unanswered.is_some() => Some(Wait::Answer),
            () if current.is_partial() => Some(Wait::Source),
            () if current.set != track.desired.set => Some(Wait::Transport),
            () if ledger.sent != current.set => Some(Wait::Order),
            () if !track.is_in_step() => Some(Wait::Transport),
            () => (ledger.accepted != current.set).then_some(Wait::Mend),
        };
        let marked = marked.filter(|_| current.set != track.desired.set);
        let since = [unanswered, track.changed, marked].into_iter().flatten().min();
        Self {
            resource_type: track.resource_type().clone(),
            behind: wait.map(|wait| (since.or(track.asked).unwrap_or(opened), wait)),
            rejections: ledger.rejections.standing(&current.set, &ledger.accepted),
            sent: ledger.sent.clone(),
            accepted: ledger.accepted.clone(),
            current,
        }
    }

    pub fn resources(&self) -> usize {
        self.current.set.len() - self.current.missing.len()
    }

    /// Whether it has asked for a name, and accepted no answer for that yet.
    pub fn has_open_question(&self) -> bool {
        !self.current.wildcard && self.accepted.len() < self.current.names.len()
    }

    /// What the client asks for by name, and nobody provides.
    pub fn missing(&self) -> impl Iterator<Item = &Name> {
        self.current.missing.iter()
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.current.set.iter().map(|(name, _)| name)
    }

    /// Unless the client does not ask for it.
    pub fn holding(&self, name: &str) -> Option<Holding<'_>> {
        let slot = self.current.set.get(name);
        Some(Holding {
            name: self.current.set.name(name).or(self.current.names.get(name))?,
            served: self.current.set.resource(name),
            accepted: self.accepted.resource(name),
            is_sent: slot.is_some() && self.sent.get(name) == slot,
            is_accepted: slot.is_some() && self.accepted.get(name) == slot,
        })
    }
}
