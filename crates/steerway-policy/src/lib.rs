//! The policies of routes, listeners and services, one module each. `CONTRIBUTING.md` shows how to add one.
//! This is not public API.

pub mod access;
mod dispatch;
mod envoy;
mod erased;
mod filters;
mod matcher;
mod policies;
mod policy;
mod prediction;
pub mod proto;
mod rollout;
mod script;
mod service;
mod template;
mod tls;
mod url;

pub use self::dispatch::{
    BackendPolicies, DefaultPolicies, ListenerPolicies, ProxyPolicies, RoutePolicies, ServicePolicies, apply,
    apply_to_envoy_route, apply_to_grpc_route, apply_to_route_table, are_for_grpc, changed_request_headers,
    envoy_routes_before, guard_headers, has_guard_not_for_grpc, http_filters, is_for_grpc, is_harmless_key,
    needs_route_table, predict, read_stored, size, validate_on_route,
};
pub use self::envoy::{ConnectionManager, EnvoyRoute, ProxyView, Target};
pub use self::filters::{
    ChainFilter, EnvoyNode, FilterInstance, FilterInstances, FilterSecrets, FilterSlot, FilterStage,
    InstanceId, Variation,
};
pub use self::policies::*;
pub use self::policy::{NoKey, Policy, Scope, size_of_parts};
pub use self::prediction::{Predicted, Prediction, SampleRequest};
pub use self::rollout::RolloutConfig;
pub use self::service::ServiceTraffic;
pub use self::template::{Part, Template, Variable};
pub use self::tls::{Cipher, TlsParametersConfig};
pub use self::url::{HttpOrigin, RemoteUrl, ServiceHost, parse_url};
