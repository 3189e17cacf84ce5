//! Estimates the size of a route in Envoy's configuration, where it is copied for each match and each host.

use steerway_model::{Action, Route, ValueMatch};
use steerway_policy::size_of_parts;

/// Text of this length counts as one more plain route.
const BYTES_OF_A_ROUTE: usize = 500;

/// The unit is one plain route.
pub(super) fn of(route: &Route) -> usize {
    let matchers = route.matches.headers.iter().chain(&route.matches.query);
    let matchers =
        matchers.map(|(name, ValueMatch::Exact(value) | ValueMatch::Regex(value))| name.len() + value.len());
    let backends = route
        .backends()
        .iter()
        .map(|backend| backend.service.len() + steerway_policy::size(&backend.policies));
    let mut bytes = route.matches.path.text().len()
        + size_of_parts(matchers.chain(backends))
        + steerway_policy::size(&route.policies);
    if let Action::Redirect(redirect) = &route.action {
        bytes += redirect.path.as_ref().map_or(0, |path| path.text().len());
    }
    1 + bytes / BYTES_OF_A_ROUTE
}
