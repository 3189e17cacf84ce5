//! The bootstrap files that point Envoy and gRPC at Steerway.

mod envoy;
mod grpc;
mod overload;
mod stats;
mod tls;

pub use self::envoy::{AdminAddress, EnvoyBootstrap};
pub use self::grpc::GrpcBootstrap;
pub use self::overload::{MIN_MAX_HEAP_MIB, default_max_heap_mib};
pub use self::tls::BootstrapTls;

/// The start of the type URLs of Envoy's extensions.
const EXTENSIONS: &str = "type.googleapis.com/envoy.extensions";
