//! What the members of the mesh get. `docs/mesh.md` describes the behaviour.

mod clusters;
mod directory;
mod inbound;
mod ip_matcher;
mod members;
mod outbound;
mod proxyless;
mod rules;
mod tls;

pub(super) use self::clusters::{endpoint_metadata, for_proxy as proxy_cluster};
pub(super) use self::members::Members;
pub use self::members::{Member, MemberWorkload};
pub(super) use self::outbound::retry_undelivered;
pub use self::outbound::sidecar_routes;
pub(super) use self::proxyless::translate_for_grpc_clients;
pub use self::rules::{MeshSettings, PortRules};
