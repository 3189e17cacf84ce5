//! Clients that some guards of a route let pass, by their address.
//!
//! The filter of the address rules looks the client up, and leaves the result in the dynamic metadata. Only a guard
//! that says so reads it, so an exemption never weakens a guard that the route inherits.

use envoy_types::pb::envoy::config::rbac::v3 as api;
use envoy_types::pb::xds::r#type::matcher::v3::matcher::matcher_list::Predicate;
use serde::{Deserialize, Serialize};

use super::addresses::{self, Networks};
use crate::envoy::EnvoyRoute;
use crate::matcher;
use crate::policy::{NoKey, Policy, listed, size_of_parts};

/// Where in the dynamic metadata Envoy names the first of the lists that has the client.
pub(super) const METADATA_FILTER: &str = "envoy.filters.http.rbac";
pub(super) const METADATA_KEY: &str = "shadow_effective_policy_id";

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Exemptions {
    pub from_authentication: Option<Networks>,
    pub from_limits: Option<Networks>,
}

/// What else than the guard's own check admits a request.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Waiver {
    /// The client is in `Exemptions::from_authentication`.
    pub by_address: bool,
    /// The route has both `PasswordLogin` and `ForwardAuth`, each with this set. The first then checks the requests
    /// that have a password, and the second all others.
    pub by_other_guard: bool,
}

impl Waiver {
    /// A clause for a prediction, or nothing.
    pub(super) fn describe(self) -> &'static str {
        if self == Self::default() { "" } else { ", unless another of the route's guards admits the client" }
    }
}

impl Policy for Exemptions {
    const KEY: &'static str = "exemptions";
    const DESCRIPTION: &'static str = "The addresses of clients that need no credentials, or have no limits.";
    const NEEDS_BACKEND: bool = false;
    const HAS_KEY: bool = false;
    const IS_STAGED: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        let lists = [("authentication", &self.from_authentication), ("limits", &self.from_limits)];
        let describe = |(what, list): (&str, &Option<Networks>)| {
            Some(format!("{} from {what}", listed(list.as_ref()?.iter())))
        };
        lists.into_iter().filter_map(describe).collect::<Vec<_>>().join("; ")
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn size(&self) -> usize {
        size_of_parts(self.from_authentication.iter().chain(&self.from_limits).map(|_| 0))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        addresses::check_requests(route);
    }
}

impl Exemptions {
    /// Envoy tries the lists in the order of these names.
    pub(super) const ALL: &str = "all";
    pub(super) const AUTHENTICATION: &str = "authentication";
    pub(super) const LIMITS: &str = "limits";

    pub(super) fn shadow_rules(&self) -> api::Rbac {
        let authentication = self.from_authentication.as_ref().map(Networks::principal);
        let limits = self.from_limits.as_ref().map(Networks::principal);
        let both = authentication.clone().zip(limits.clone()).map(|(a, b)| addresses::all_of(vec![a, b]));
        let lists = [(Self::ALL, both), (Self::AUTHENTICATION, authentication), (Self::LIMITS, limits)];
        let policies =
            lists.into_iter().filter_map(|(name, list)| Some((name.into(), addresses::policy_for(list?))));
        api::Rbac { policies: policies.collect(), ..Default::default() }
    }

    pub(super) fn needs_no_credentials() -> Predicate {
        matcher::metadata_matches(
            METADATA_FILTER,
            METADATA_KEY,
            &format!("{}|{}", Self::ALL, Self::AUTHENTICATION),
        )
    }
}
