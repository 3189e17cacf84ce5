//! `Policy` as a trait object, so that one list can hold them all.

use std::marker::PhantomData;

use envoy_types::pb::envoy::config::route::v3::RouteAction;
use envoy_types::pb::envoy::config::route::v3::weighted_cluster::ClusterWeight;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::HttpFilter;
use steerway_model::config::{Fields, Format, Property, Reader};
use steerway_model::{Policies, Route};

use crate::policy::{EnvoyRoute, FilterStage, Policy, Scope};

/// The constants of a `Policy`.
pub(crate) struct PolicyInfo {
    pub(crate) property: Property,
    pub(crate) scopes: &'static [Scope],
    pub(crate) needs_backend: bool,
    pub(crate) is_for_grpc: bool,
}

/// Each method finds its own policy among those of the node, and calls the method of the same name.
pub(crate) trait AnyPolicy: Sync {
    fn info(&self) -> PolicyInfo;
    fn read(&self, fields: Fields, reader: &mut Reader, policies: &mut Policies);
    fn validate_on_route(&self, route: &Route, fields: Fields, reader: &mut Reader);
    fn changed_request_headers<'a>(&self, policies: &'a Policies) -> Vec<&'a str>;
    fn size(&self, policies: &Policies) -> usize;
    fn http_filter(&self) -> Option<(FilterStage, HttpFilter)>;
    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>);
    fn apply_to_grpc_route(&self, policies: &Policies, action: &mut RouteAction);
    fn apply_to_backend(&self, policies: &Policies, cluster: &mut ClusterWeight);
}

pub(crate) const fn register<P: Policy>() -> &'static dyn AnyPolicy {
    &Registered::<P>(PhantomData)
}

struct Registered<P>(PhantomData<P>);

impl<P: Policy> AnyPolicy for Registered<P> {
    fn info(&self) -> PolicyInfo {
        let property = Property {
            key: P::KEY,
            description: P::DESCRIPTION,
            is_required: false,
            schema: P::Format::schema,
        };
        PolicyInfo {
            property,
            scopes: P::SCOPES,
            needs_backend: P::NEEDS_BACKEND,
            is_for_grpc: P::IS_FOR_GRPC,
        }
    }

    fn read(&self, fields: Fields, reader: &mut Reader, policies: &mut Policies) {
        let Some(node) = fields.get(P::KEY) else { return };
        if !P::IS_FOR_GRPC {
            reader.warn_only_for_envoy(fields, P::KEY);
        }
        if let Some(value) = P::Format::read(node, reader) {
            P::attach(value.into(), policies);
        }
    }

    fn validate_on_route(&self, route: &Route, fields: Fields, reader: &mut Reader) {
        if fields.has(P::KEY) {
            P::validate_on_route(route, fields, reader);
        }
    }

    fn changed_request_headers<'a>(&self, policies: &'a Policies) -> Vec<&'a str> {
        P::get(policies).map(P::changed_request_headers).unwrap_or_default()
    }

    fn size(&self, policies: &Policies) -> usize {
        P::get(policies).map_or(0, P::size)
    }

    fn http_filter(&self) -> Option<(FilterStage, HttpFilter)> {
        P::http_filter()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        match P::get(&route.ir.policies) {
            Some(policy) => policy.apply_to_envoy_route(route),
            None => P::apply_default_to_envoy_route(route),
        }
    }

    fn apply_to_grpc_route(&self, policies: &Policies, action: &mut RouteAction) {
        if let Some(policy) = P::get(policies) {
            policy.apply_to_grpc_route(action);
        }
    }

    fn apply_to_backend(&self, policies: &Policies, cluster: &mut ClusterWeight) {
        if let Some(policy) = P::get(policies) {
            policy.apply_to_backend(cluster);
        }
    }
}
