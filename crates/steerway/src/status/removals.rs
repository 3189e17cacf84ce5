//! Describes the removal of a service or proxy.

use steerway_model::Origin;
use steerway_translate::resolve::PastRemoval;
use steerway_util::text::span;

use super::api::{Removal, seconds_since};
use super::context::StatusContext;

pub(super) fn of_service(context: &StatusContext, name: &str) -> Option<Removal> {
    // A service that is read on demand also leaves the IR when no client asks for it.
    if context.sources.on_demand_owner(name).is_some() {
        return None;
    }
    context.config.read().resolver.service_removal(name).map(|removal| describe("service", name, removal))
}

pub(super) fn of_proxy(context: &StatusContext, name: &str) -> Option<Removal> {
    context.config.read().resolver.proxy_removal(name).map(|removal| describe("proxy", name, removal))
}

fn describe(kind: &str, name: &str, PastRemoval { at, definitions }: &PastRemoval) -> Removal {
    let seconds_ago = seconds_since(*at);
    let titles: Vec<_> = definitions.iter().map(|definition| definition.source.title).collect();
    let origins = definitions.iter().map(|definition| &definition.origin);
    let defined: Vec<_> =
        origins.filter(|origin| !matches!(origin, Origin::Generated)).map(Origin::to_string).collect();
    let mut description =
        format!("the {kind} `{name}` was removed from {} {} ago", titles.join(" and "), span(seconds_ago));
    if !defined.is_empty() {
        description += &format!(" (it was defined by {})", defined.join(" and "));
    }
    Removal {
        kind: kind.into(),
        seconds_ago,
        sources: definitions.iter().map(|definition| definition.source.name.into()).collect(),
        defined,
        description,
    }
}
