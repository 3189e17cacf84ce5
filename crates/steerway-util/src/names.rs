//! The type of names, and the names that bootstraps and served resources must agree on.

use std::sync::Arc;

pub type Name = Arc<str>;

/// The cluster by which an Envoy's bootstrap reaches Steerway. No service may take its name.
pub const XDS_CLUSTER: &str = "steerway_xds";

/// The entry of a gRPC bootstrap's `certificate_providers` that is used for backends.
pub const GRPC_CERTIFICATE_PROVIDER: &str = "default";

/// What follows a service's name in the resources of its xDS-enabled gRPC servers. No service's name has a space.
pub const GRPC_SERVER_SUFFIX: &str = " (server)";

/// The longest zone that a client may have.
pub const MAX_ZONE_BYTES: usize = 256;

/// The agent as a program of its own, which the image has beside `steerway`.
pub const AGENT_PROGRAM: &str = "steerway-agent";
