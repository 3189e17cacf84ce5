//! The files that point Envoy and gRPC at Steerway.

mod envoy;
mod envoy_tls;
mod grpc;
mod overload;

use std::path::PathBuf;

pub use self::envoy::{Envoy, Socket};
pub use self::grpc::Grpc;
pub use self::overload::{DEFAULT_MAX_HEAP_MIB, LEAST_MAX_HEAP_MIB};

/// How a client verifies its servers, and proves itself. Paths are absolute.
#[derive(Debug, Clone)]
pub struct Tls {
    pub ca: PathBuf,
    /// The certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// Without it, each server's own address.
    pub server_name: Option<String>,
    /// Where Envoy finds the [secrets](Self::secret_files) by which it follows the files.
    pub sds_folder: Option<PathBuf>,
}
