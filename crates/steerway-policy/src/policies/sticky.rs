//! Session affinity by a cookie.
//!
//! Envoy's stateful sessions would put the backend's address in the cookie. Here its value means nothing, and a
//! consistent hash of it picks the backend.

use std::time::Duration;

use envoy_types::pb::envoy::config::route::v3::route_action::hash_policy::{
    Cookie, CookieAttribute, PolicySpecifier,
};
use envoy_types::pb::envoy::config::route::v3::route_action::{ClusterSpecifier, HashPolicy};
use envoy_types::pb::envoy::config::route::v3::weighted_cluster::RandomValueSpecifier;
use steerway_model::config::Config;
use steerway_model::config::formats::{CookieName, NonZeroDuration};

use crate::envoy::EnvoyRoute;
use crate::policy::Policy;
use crate::proto::{duration, yes};

#[derive(Debug, Clone, Default, PartialEq, Eq, Config)]
#[config(id = "sticky", called = "`sticky`")]
pub struct Sticky {
    /// The name of the cookie that Envoy sets.
    #[key(format = CookieName, required = "seat")]
    pub cookie: String,
    /// How long the browser keeps the cookie. Default: until it closes.
    #[key(format = NonZeroDuration)]
    pub max_age: Option<Duration>,
}

impl Policy for Sticky {
    const KEY: &'static str = "sticky";
    const DESCRIPTION: &'static str = "Keeps each client on one backend, by a cookie.";
    const NEEDS_CONSISTENT_HASH: bool = true;

    type Format = Self;

    fn summary(&self) -> String {
        format!("by the cookie {}", self.cookie)
    }

    fn size(&self) -> usize {
        self.cookie.len()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { cookie, max_age } = self;
        let attributes = [("SameSite", "Lax")].into_iter().chain(route.is_https.then_some(("Secure", "")));
        let Some(action) = route.action() else { return };
        let cookie = Cookie {
            name: cookie.clone(),
            ttl: duration(max_age.unwrap_or_default()),
            path: "/".into(),
            attributes: attributes
                .map(|(name, value)| CookieAttribute { name: name.into(), value: value.into() })
                .collect(),
        };
        action.hash_policy =
            vec![HashPolicy { policy_specifier: Some(PolicySpecifier::Cookie(cookie)), terminal: true }];
        if let Some(ClusterSpecifier::WeightedClusters(split)) = &mut action.cluster_specifier {
            split.random_value_specifier = yes().map(RandomValueSpecifier::UseHashPolicy);
        }
    }
}
