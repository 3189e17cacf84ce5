//! A route waits for the composite filters whose ECDS resources are changing, since it may name a new part of one.

use std::time::{Duration, Instant};

use steerway_xds::internal::{EXTENSION_CONFIG, Refers, WireFields};
use steerway_xds::{Resource, ResourceType};

use super::ordering_state::FilterWait;
use super::type_state::{TypeState, TypeStates};

impl FilterWait {
    /// Whether the changes of routes must wait, which they do for `limit` at most.
    pub(super) fn holds_routes(&mut self, types: TypeStates<'_>, limit: Duration, now: Instant) -> bool {
        let is_pending =
            types.of(&EXTENSION_CONFIG).is_some_and(|filters| has_pending_filter(filters, types));
        *self = match *self {
            _ if !is_pending => Self::None,
            Self::None => Self::Until(now + limit),
            Self::Until(deadline) if now < deadline => Self::Until(deadline),
            Self::Until(_) | Self::TimedOut => Self::TimedOut,
        };
        matches!(self, Self::Until(_))
    }
}

fn has_pending_filter(filters: &TypeState, types: TypeStates<'_>) -> bool {
    let lacks_secret = |name: &str| {
        types.of(&ResourceType::SECRET).is_some_and(|secrets| {
            secrets.desired.set.resource(name).is_some()
                && !secrets.acks.has_acked(name)
                && !secrets.acks.has_nacked(name)
        })
    };
    let mut composites = filters
        .desired
        .set
        .iter()
        .filter_map(|(_, slot)| slot.resource())
        .filter(|filter| is_composite(filter));
    composites.any(|filter| {
        // A filter that the client has NACKed has been sent and answered.
        let is_unsent = filters.acks.sent.resource(filter.name()) != Some(filter);
        let is_unanswered = filters.acks.in_flight_resources().any(|(sent, _)| sent.name() == filter.name());
        is_unsent || is_unanswered || filter.references(&ResourceType::SECRET).any(lacks_secret)
    })
}

fn is_composite(filter: &Resource) -> bool {
    let type_url = WireFields(filter.as_bytes()).get(2).and_then(|any| WireFields(any).get(1));
    type_url.is_ok_and(|url| url.ends_with(b".ExtensionWithMatcher"))
}
