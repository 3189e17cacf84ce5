//! What the sources and translation ask of all registered policies at once.

use envoy_types::pb::envoy::config::route::v3::RouteAction;
use envoy_types::pb::envoy::config::route::v3::weighted_cluster::ClusterWeight;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::HttpFilter;
use steerway_model::config::{Fields, Keys, Property, Reader};
use steerway_model::{Policies, Route};

use crate::erased::AnyPolicy;
use crate::policies::REGISTRY;
use crate::policy::{EnvoyRoute, Scope};

fn in_scope(scope: Scope) -> impl Iterator<Item = &'static dyn AnyPolicy> {
    REGISTRY.iter().copied().filter(move |policy| policy.info().scopes.contains(&scope))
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

/// Whether gRPC clients enforce all of these.
pub fn are_for_grpc(policies: &Policies) -> bool {
    let infos = || REGISTRY.iter().map(|policy| policy.info());
    policies.keys().all(|key| infos().any(|info| info.property.key == key && info.is_for_grpc))
}

pub fn changed_request_headers(policies: &Policies) -> impl Iterator<Item = &str> {
    let candidates = if policies.is_empty() { &[] } else { REGISTRY };
    candidates.iter().flat_map(|policy| policy.changed_request_headers(policies))
}

pub fn size(policies: &Policies) -> usize {
    REGISTRY.iter().map(|policy| policy.size(policies)).sum()
}

/// In the order of their stages.
pub fn http_filters() -> impl Iterator<Item = HttpFilter> {
    let mut filters: Vec<_> = REGISTRY.iter().filter_map(|policy| policy.http_filter()).collect();
    filters.sort_by_key(|(stage, _)| *stage);
    filters.into_iter().map(|(_, filter)| filter)
}

pub fn apply_to_envoy_route(route: &mut EnvoyRoute<'_>) {
    REGISTRY.iter().for_each(|policy| policy.apply_to_envoy_route(route));
}

pub fn apply_to_grpc_route(policies: &Policies, action: &mut RouteAction) {
    REGISTRY.iter().for_each(|policy| policy.apply_to_grpc_route(policies, action));
}

pub fn apply_to_backend(policies: &Policies, cluster: &mut ClusterWeight) {
    REGISTRY.iter().for_each(|policy| policy.apply_to_backend(policies, cluster));
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_policies_share_a_key() {
        let keys: BTreeSet<_> = REGISTRY.iter().map(|policy| policy.info().property.key).collect();
        assert_eq!(keys.len(), REGISTRY.len());
    }
}
