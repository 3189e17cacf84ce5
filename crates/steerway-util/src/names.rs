//! The type of names, and the names that bootstraps and served resources must agree on.

use std::sync::Arc;

pub type Name = Arc<str>;

/// The cluster by which an Envoy's bootstrap reaches Steerway. No service may take its name.
pub const XDS_CLUSTER: &str = "steerway_xds";

/// The entry of a gRPC bootstrap's `certificate_providers` that is used for backends.
pub const GRPC_CERTIFICATE_PROVIDER: &str = "default";
