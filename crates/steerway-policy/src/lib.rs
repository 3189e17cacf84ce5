//! The policies of routes and backends, one module each. `CONTRIBUTING.md` shows how to add one.
//! This is not public API.

mod dispatch;
mod erased;
mod policies;
mod policy;
pub mod proto;

pub use self::dispatch::{
    BackendPolicies, RoutePolicies, apply_to_backend, apply_to_envoy_route, apply_to_grpc_route,
    are_for_grpc, changed_request_headers, http_filters, size, validate_on_route,
};
pub use self::policies::*;
pub use self::policy::{Clusters, EnvoyRoute, FilterStage, Policy, Scope, size_of_parts};
