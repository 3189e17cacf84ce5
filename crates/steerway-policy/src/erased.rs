//! `Policy` as a trait object, so that one list can hold them all.

use std::marker::PhantomData;
use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::{self as api, RouteAction, RouteConfiguration};
use steerway_model::config::formats::{Boolean, Choice};
use steerway_model::config::{
    Definitions, Fields, Format, Json, Node, Property, Reader, Section, Value, any_of, json,
};
use steerway_model::{Guard, Policies, PolicyEntry, PolicyValue, Route};

use crate::envoy::{EnvoyRoute, ProxyView, Target};
use crate::filters::ChainFilter;
use crate::policy::{Policy, Scope, from_stored, stored_kind};
use crate::prediction::{Prediction, SampleRequest};

/// The constants of a `Policy`.
pub(crate) struct PolicyInfo {
    pub(crate) property: Property,
    pub(crate) has_key: bool,
    pub(crate) scopes: &'static [Scope],
    pub(crate) needs_backend: bool,
    pub(crate) is_for_grpc: bool,
    pub(crate) guard: Guard,
    pub(crate) stored_kind: fn() -> String,
    pub(crate) from_stored: fn(&str) -> serde_json::Result<Arc<dyn PolicyValue>>,
}

/// Each method finds its own policy among those of the node, and calls the method of the same name.
pub(crate) trait AnyPolicy: Sync {
    fn info(&self) -> PolicyInfo;
    fn read(&self, fields: Fields, reader: &mut Reader, policies: &mut Policies);
    fn validate_on_route(&self, route: &Route, fields: Fields, reader: &mut Reader);
    fn changed_request_headers<'a>(&self, policies: &'a Policies) -> Vec<&'a str>;
    fn guard_headers<'a>(&self, policies: &'a Policies) -> Vec<&'a str>;
    fn predict(&self, policies: &Policies, request: &SampleRequest<'_>) -> Option<Prediction>;
    fn size(&self, policies: &Policies) -> usize;
    fn http_filters(&self) -> Vec<ChainFilter>;
    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>);
    fn envoy_routes_before(&self, policies: &Policies, route: &api::Route) -> Vec<api::Route>;
    fn apply_to_route_table(&self, routes: &[Arc<Route>], table: &mut RouteConfiguration);
    fn apply_to_grpc_route(&self, policies: &Policies, action: &mut RouteAction);
    fn apply(&self, policies: &Policies, target: &mut Target<'_>, proxy: &dyn ProxyView);
}

pub(crate) const fn register<P: Policy>() -> &'static dyn AnyPolicy {
    &Registered::<P>(PhantomData)
}

struct Registered<P>(PhantomData<P>);

impl<P: Policy> Registered<P> {
    fn is_inherited() -> bool {
        P::SCOPES.contains(&Scope::Defaults)
    }

    fn is_turned_off(node: &Node) -> bool {
        let is_false = |text| Boolean::find(text) == Some(false);
        Self::is_inherited() && matches!(&node.value, Value::Scalar { text, plain: true } if is_false(text))
    }

    fn schema(definitions: &mut Definitions) -> Json {
        let own = P::Format::schema(definitions);
        if Self::is_inherited() { any_of([own, json!({"const": false})]) } else { own }
    }
}

impl<P: Policy> AnyPolicy for Registered<P> {
    fn info(&self) -> PolicyInfo {
        let property =
            Property { key: P::KEY, description: P::DESCRIPTION, is_required: false, schema: Self::schema };
        PolicyInfo {
            property,
            has_key: P::HAS_KEY,
            scopes: P::SCOPES,
            needs_backend: P::NEEDS_BACKEND,
            is_for_grpc: P::IS_FOR_GRPC,
            guard: P::GUARD,
            stored_kind: stored_kind::<P>,
            from_stored: from_stored::<P>,
        }
    }

    fn read(&self, fields: Fields, reader: &mut Reader, policies: &mut Policies) {
        let Some((node, span)) = fields.get(P::KEY).zip(fields.key_span(P::KEY)) else { return };
        if !P::IS_FOR_TENANTS && reader.is_tenant() {
            let problem = format!("`{}` can be set only in the server's own files", P::KEY);
            return reader.error(span, problem, "remove it");
        }
        if Self::is_turned_off(node) {
            return policies.insert(PolicyEntry::new(P::KEY, None, reader.origin(span)));
        }
        if !P::IS_FOR_GRPC
            && !P::SCOPES.contains(&Scope::Service)
            && reader.context.section == Section::GrpcRoutes
        {
            if P::GUARD == Guard::No {
                reader.warn_only_for_envoy(fields, P::KEY);
            } else {
                let problem =
                    format!("gRPC clients cannot enforce `{}`: such a call fails with UNAVAILABLE", P::KEY);
                reader.warn(span, problem, "move it to a listener's route: Envoy never gets a service's");
            }
        }
        let Some(value) = P::Format::read(node, reader).map(Into::<P>::into) else { return };
        // An empty value replaces an inherited one too.
        if value.is_empty() && Self::is_inherited() {
            policies.insert(PolicyEntry::new(P::KEY, None, reader.origin(span)));
        }
        value.attach_from(reader.origin(span), policies);
    }

    fn validate_on_route(&self, route: &Route, fields: Fields, reader: &mut Reader) {
        if P::HAS_KEY && fields.has(P::KEY) {
            P::validate_on_route(route, fields, reader);
        }
    }

    fn changed_request_headers<'a>(&self, policies: &'a Policies) -> Vec<&'a str> {
        P::get(policies).map(P::changed_request_headers).unwrap_or_default()
    }

    fn guard_headers<'a>(&self, policies: &'a Policies) -> Vec<&'a str> {
        P::get(policies).map(P::guard_headers).unwrap_or_default()
    }

    fn predict(&self, policies: &Policies, request: &SampleRequest<'_>) -> Option<Prediction> {
        P::get(policies)?.predict(request)
    }

    fn size(&self, policies: &Policies) -> usize {
        P::get(policies).map_or(0, P::size)
    }

    fn http_filters(&self) -> Vec<ChainFilter> {
        P::http_filters()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        match P::get(&route.ir.policies) {
            Some(policy) => policy.apply_to_envoy_route(route),
            None => P::apply_default_to_envoy_route(route),
        }
    }

    fn envoy_routes_before(&self, policies: &Policies, route: &api::Route) -> Vec<api::Route> {
        P::get(policies).map(|policy| policy.envoy_routes_before(route)).unwrap_or_default()
    }

    fn apply_to_route_table(&self, routes: &[Arc<Route>], table: &mut RouteConfiguration) {
        P::apply_to_route_table(routes, table);
    }

    fn apply_to_grpc_route(&self, policies: &Policies, action: &mut RouteAction) {
        if let Some(policy) = P::get(policies) {
            policy.apply_to_grpc_route(action);
        }
    }

    fn apply(&self, policies: &Policies, target: &mut Target<'_>, proxy: &dyn ProxyView) {
        match P::get(policies) {
            Some(policy) => policy.apply(target, proxy),
            None => P::apply_default(target, proxy),
        }
    }
}
