//! The IR in Envoy's types. Most modules make one type of resource, for Envoy and for gRPC side by side.

mod cluster;
mod common_ends;
mod config_source;
mod encoded;
mod endpoints;
mod grpc_server;
mod guard_headers;
mod isolation;
mod listener;
mod lua;
mod matching;
mod mesh;
mod policy_filters;
mod proxy;
mod redirect;
mod route_facts;
mod routes;
mod services;
#[cfg(test)]
mod tests;
mod tls;
mod translator;
mod transport;
mod udp_proxy;
mod versions;
mod zones;

pub use self::endpoints::DnsAnswers;
pub use self::isolation::{Subject, TranslationErrors};
pub use self::mesh::{Member, MemberWorkload, MeshSettings, PortRules, sidecar_routes};
pub use self::services::Providers;
pub use self::translator::Translator;
pub use self::versions::{ListenerVersions, grpc_cluster_version, grpc_server_version, listener_versions};
