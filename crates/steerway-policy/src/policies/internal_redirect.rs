//! Has Envoy follow a backend's redirect. The new request is routed anew, and must pass that route's guards.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::config::route::v3::InternalRedirectPolicy;
use envoy_types::pb::envoy::extensions::internal_redirect::previous_routes::v3::PreviousRoutesConfig;
use envoy_types::pb::envoy::extensions::internal_redirect::safe_cross_scheme::v3::SafeCrossSchemeConfig;
use serde::{Deserialize, Serialize};

use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy, Scope, listed};
use crate::proto::{any, uint};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InternalRedirect {
    /// For one request of a client. At least 1.
    pub max_redirects: u32,
    /// One to five of `Redirect::STATUSES`.
    pub statuses: Vec<u32>,
    pub cross_scheme: CrossScheme,
    pub denies_repeated_route: bool,
}

/// Whether a redirect to another scheme is followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CrossScheme {
    Never,
    /// Unless a client of plain HTTP is sent to HTTPS.
    SafeOnly,
    Always,
}

impl Policy for InternalRedirect {
    const KEY: &'static str = "internal_redirect";
    const DESCRIPTION: &'static str = "Has Envoy follow a backend's redirect.";
    const SCOPES: &'static [Scope] = &[Scope::Route];
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        format!("up to {} on {}", self.max_redirects, listed(&self.statuses))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { max_redirects, statuses, cross_scheme, denies_repeated_route } = self;
        let Some(action) = route.action() else { return };
        let predicates = [
            (*cross_scheme == CrossScheme::SafeOnly)
                .then(|| ("safe_cross_scheme", any(&SafeCrossSchemeConfig {}))),
            denies_repeated_route.then(|| ("previous_routes", any(&PreviousRoutesConfig {}))),
        ];
        let extension = |(name, config): (&str, _)| TypedExtensionConfig {
            name: name.into(),
            typed_config: Some(config),
        };
        action.internal_redirect_policy = Some(InternalRedirectPolicy {
            max_internal_redirects: uint(*max_redirects),
            redirect_response_codes: statuses.clone(),
            predicates: predicates.into_iter().flatten().map(extension).collect(),
            allow_cross_scheme_redirect: *cross_scheme != CrossScheme::Never,
            ..Default::default()
        });
    }
}
