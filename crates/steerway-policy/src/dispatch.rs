//! What the sources and translation ask of all registered policies at once.

use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::{self as api, RouteAction, RouteConfiguration};
use steerway_model::config::{Fields, Keys, Property, Reader};
use steerway_model::{Guard, Policies, PolicyEntry, PolicyValue, Route};

use crate::envoy::{EnvoyRoute, ProxyView, Target};
use crate::erased::AnyPolicy;
use crate::filters::{self, ChainFilter};
use crate::policies::REGISTRY;
use crate::policy::Scope;
use crate::prediction::{Prediction, SampleRequest};
use crate::script;

fn in_scope(scope: Scope) -> impl Iterator<Item = &'static dyn AnyPolicy> {
    REGISTRY
        .iter()
        .copied()
        .filter(move |policy| policy.info().has_key && policy.info().scopes.contains(&scope))
}

macro_rules! keys_of_scope {
    ($(#[$doc:meta])* $name:ident, $scope:expr) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name;

        impl Keys for $name {
            type Value = Policies;

            fn has_key(key: &str) -> bool {
                in_scope($scope).any(|policy| policy.info().property.key == key)
            }

            fn properties() -> Vec<Property> {
                in_scope($scope).map(|policy| policy.info().property).collect()
            }

            fn read_keys(fields: Fields, reader: &mut Reader) -> Policies {
                let mut policies = Policies::default();
                in_scope($scope).for_each(|policy| policy.read(fields, reader, &mut policies));
                policies
            }
        }
    };
}

keys_of_scope! {
    /// The keys of the policies that a route in the files may have.
    RoutePolicies, Scope::Route
}

keys_of_scope! {
    /// The keys of the policies that a service in a route's `to` may have.
    BackendPolicies, Scope::Backend
}

keys_of_scope! {
    /// The keys of the policies that routes inherit.
    DefaultPolicies, Scope::Defaults
}

keys_of_scope! {
    /// The keys of a listener's own settings.
    ListenerPolicies, Scope::Listener
}

keys_of_scope! {
    /// The keys of the settings that hold for all listeners of a proxy.
    ProxyPolicies, Scope::Proxy
}

keys_of_scope! {
    /// The keys of the policies of a service's clusters.
    ServicePolicies, Scope::Service
}

impl RoutePolicies {
    /// The keys that do nothing on a redirect or a direct response.
    pub fn keys_that_need_a_backend() -> impl Iterator<Item = &'static str> {
        let all = in_scope(Scope::Route).map(AnyPolicy::info);
        all.filter(|info| info.needs_backend).map(|info| info.property.key)
    }
}

pub fn validate_on_route(route: &Route, fields: Fields, reader: &mut Reader) {
    REGISTRY.iter().for_each(|policy| policy.validate_on_route(route, fields, reader));
}

/// See `steerway_model::stored::ReadPolicy`.
pub fn read_stored(kind: &str, json: &str) -> serde_json::Result<Arc<dyn PolicyValue>> {
    let info = REGISTRY.iter().map(|policy| policy.info()).find(|info| (info.stored_kind)() == kind);
    (info.ok_or_else(|| serde::de::Error::custom(format!("there is no policy `{kind}`")))?.from_stored)(json)
}

/// Whether a key is that of a policy which is no guard. An unknown key may be a misspelt guard.
pub fn is_harmless_key(key: &str) -> bool {
    REGISTRY
        .iter()
        .map(|policy| policy.info())
        .any(|info| info.has_key && info.property.key == key && info.guard == Guard::No)
}

fn not_for_grpc(policies: &Policies) -> impl Iterator<Item = &PolicyEntry> {
    policies.entries().iter().filter(move |entry| entry.value.is_some() && !is_for_grpc(entry.key))
}

/// Whether gRPC clients enforce all of these.
pub fn are_for_grpc(policies: &Policies) -> bool {
    not_for_grpc(policies).next().is_none()
}

pub fn has_guard_not_for_grpc(policies: &Policies) -> bool {
    not_for_grpc(policies).any(|entry| entry.traits().guard != Guard::No)
}

pub fn changed_request_headers(policies: &Policies) -> impl Iterator<Item = &str> {
    let candidates = if policies.is_empty() { &[] } else { REGISTRY };
    candidates.iter().flat_map(|policy| policy.changed_request_headers(policies))
}

pub fn guard_headers(policies: &Policies) -> impl Iterator<Item = &str> {
    let candidates = if policies.has_guard() { REGISTRY } else { &[] };
    // Clients send their own credentials in these, so they prove nothing to a backend and must reach the guards.
    let is_credential = |name: &str| ["authorization", "cookie"].contains(&name);
    candidates
        .iter()
        .flat_map(|policy| policy.guard_headers(policies))
        .filter(move |name| !is_credential(name))
}

/// Each with its policy's key, in the order of the filters.
pub fn predict(policies: &Policies, request: &SampleRequest<'_>) -> Vec<(&'static str, Prediction)> {
    let of_policy =
        |policy: &&dyn AnyPolicy| Some((policy.info().property.key, policy.predict(policies, request)?));
    let mut predictions: Vec<_> = REGISTRY.iter().filter_map(of_policy).collect();
    predictions.sort_by_key(|(_, prediction)| prediction.stage);
    predictions
}

/// Whether gRPC clients enforce the policy of this key.
pub fn is_for_grpc(key: &str) -> bool {
    REGISTRY.iter().map(|policy| policy.info()).any(|info| info.property.key == key && info.is_for_grpc)
}

pub fn size(policies: &Policies) -> usize {
    REGISTRY.iter().map(|policy| policy.size(policies)).sum()
}

/// In the order of their stages.
pub fn http_filters() -> Vec<ChainFilter> {
    let mut filters: Vec<_> = REGISTRY.iter().flat_map(|policy| policy.http_filters()).collect();
    filters.extend([ChainFilter::selector(), script::filter()]);
    filters.sort_by_key(ChainFilter::stage);
    filters
}

pub fn apply_to_envoy_route(route: &mut EnvoyRoute<'_>) {
    REGISTRY.iter().for_each(|policy| policy.apply_to_envoy_route(route));
    if !route.selected.is_empty() {
        route.configure_filter(filters::SELECTOR, &filters::selection(&route.selected));
    }
}

pub fn envoy_routes_before(policies: &Policies, route: &api::Route) -> Vec<api::Route> {
    let candidates = if policies.is_empty() { &[] } else { REGISTRY };
    candidates.iter().flat_map(|policy| policy.envoy_routes_before(policies, route)).collect()
}

/// Whether `apply_to_route_table` sets anything for this route.
pub fn needs_route_table(route: &Route) -> bool {
    route.policies.entries().iter().any(|entry| entry.traits().is_in_route_table) || script::has_steps(route)
}

pub fn apply_to_route_table(routes: &[Arc<Route>], has_script: bool, table: &mut RouteConfiguration) {
    REGISTRY.iter().for_each(|policy| policy.apply_to_route_table(routes, table));
    script::apply_to_route_table(routes, has_script, table);
}

pub fn apply_to_grpc_route(policies: &Policies, action: &mut RouteAction) {
    REGISTRY.iter().for_each(|policy| policy.apply_to_grpc_route(policies, action));
}

pub fn apply(policies: &Policies, mut target: Target<'_>, proxy: &dyn ProxyView) {
    REGISTRY.iter().for_each(|policy| policy.apply(policies, &mut target, proxy));
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_policies_are_stored_as_one_kind() {
        let mut kinds = BTreeSet::new();
        for kind in REGISTRY.iter().map(|policy| (policy.info().stored_kind)()) {
            assert!(kinds.insert(kind.clone()), "{kind}");
        }
    }

    #[test]
    fn no_two_policies_of_a_scope_share_a_key() {
        for scope in
            [Scope::Route, Scope::Defaults, Scope::Backend, Scope::Listener, Scope::Proxy, Scope::Service]
        {
            let keys: BTreeSet<_> = in_scope(scope).map(|policy| policy.info().property.key).collect();
            assert_eq!(keys.len(), in_scope(scope).count());
        }
    }
}
