//! Session affinity by a cookie whose attributes the route chooses.

use std::time::Duration;

use envoy_types::pb::envoy::config::route::v3::Route;
use envoy_types::pb::envoy::config::route::v3::route_action::HashPolicy;
use envoy_types::pb::envoy::config::route::v3::route_action::hash_policy::{
    Cookie, CookieAttribute, PolicySpecifier,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use steerway_model::stored::{Word, words};

use super::sticky::{self, Sticky};
use crate::envoy::EnvoyRoute;
use crate::filters::fingerprint;
use crate::policy::{NoKey, Policy};
use crate::proto::{duration, set_header};
use crate::script::Step;

/// Envoy names the backend that has answered in this header, and the script takes it out.
const BACKEND_HEADER: &str = "x-steerway-backend";

pub(crate) const STEP: Step =
    Step { name: "affinity", source: include_str!("cookie.lua"), keys: &[CookieAffinity::KEY] };

/// No text may have a `;` or a control character.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CookieAffinity {
    pub name: String,
    pub path: String,
    pub domain: Option<String>,
    #[serde(deserialize_with = "words")]
    pub same_site: Option<Word>,
    /// Whether `SameSite=None` is left out for the browsers that refuse such a cookie.
    pub spares_old_browsers: bool,
    pub is_secure: bool,
    pub max_age: Option<Duration>,
    pub expires_in: Option<Duration>,
    /// Without it, a consistent hash of the cookie picks the backend, so a new backend takes over some clients.
    pub pinning: Option<Pinning>,
    /// Whether a client also stays with its service in a split.
    pub keeps_service: bool,
}

/// The cookie holds the backend's address. Envoy accepts only one of the route's own cluster.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pinning {
    /// The address is masked with bytes that follow from this.
    pub seed: String,
    /// Whether a client stays with the backend that has answered a retry.
    pub moves_on_failure: bool,
}

impl Policy for CookieAffinity {
    const KEY: &'static str = Sticky::KEY;
    const STORED_KEY: &'static str = "cookie_affinity";
    const DESCRIPTION: &'static str = Sticky::DESCRIPTION;
    const NEEDS_CONSISTENT_HASH: bool = true;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        format!("by the cookie {}", self.name)
    }

    fn size(&self) -> usize {
        self.name.len() + self.path.len() + self.domain.as_ref().map_or(0, String::len)
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Some(action) = route.action() else { return };
        let max_age = self.max_age.map(|age| format!("; Max-Age={}", age.as_secs())).unwrap_or_default();
        let spell = |(name, value): (&str, &str)| {
            if value.is_empty() { format!("; {name}") } else { format!("; {name}={value}") }
        };
        let attributes = format!(
            "{max_age}; Path={}{}; HttpOnly",
            self.path,
            self.attributes().map(spell).collect::<String>()
        );
        if self.keeps_service {
            sticky::add_service_cookies(&self.name, &attributes, action);
        }
        // Without a hash, the balancer picks a backend at random.
        action.hash_policy = Vec::from_iter(self.pinning.is_none().then(|| self.hash_policy()));
        if let Some(Pinning { seed, moves_on_failure }) = &self.pinning {
            let backend = set_header(BACKEND_HEADER, "%UPSTREAM_REQUEST_ATTEMPT_COUNT% %UPSTREAM_HOST%");
            route.output.response_headers_to_add.push(backend);
            let pinning = json!({
                "mask": ([0, 1, 2].map(|part| fingerprint(&(seed, part))).concat()),
                "header": BACKEND_HEADER,
                "attributes": attributes,
                "moves_on_failure": moves_on_failure,
            });
            STEP.run(route, json!({"name": self.name, "pinning": pinning}));
        }
        if self.spares_old_browsers || self.expires_in.is_some() {
            let expires_in = self.expires_in.map(|lifetime| lifetime.as_secs());
            let settings = json!({"name": self.name, "expires_in": expires_in, "spares_old_browsers": self.spares_old_browsers});
            STEP.run(route, settings);
        }
    }

    fn envoy_routes_before(&self, route: &Route) -> Vec<Route> {
        if self.keeps_service { sticky::routes_for_service_cookies(&self.name, route) } else { Vec::new() }
    }
}

impl CookieAffinity {
    /// Those that Envoy does not write by itself.
    fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        let domain = self.domain.as_deref().map(|domain| ("Domain", domain));
        let same_site = self.same_site.map(|mode| ("SameSite", mode));
        domain.into_iter().chain(same_site).chain(self.is_secure.then_some(("Secure", "")))
    }

    fn hash_policy(&self) -> HashPolicy {
        let attribute =
            |(name, value): (&str, &str)| CookieAttribute { name: name.into(), value: value.into() };
        let cookie = Cookie {
            name: self.name.clone(),
            ttl: duration(self.max_age.unwrap_or_default()),
            path: self.path.clone(),
            attributes: self.attributes().map(attribute).collect(),
        };
        HashPolicy { policy_specifier: Some(PolicySpecifier::Cookie(cookie)), terminal: true }
    }
}
