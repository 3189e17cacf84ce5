//! Resolves the sources' patches into the IR, and translates the IR into xDS resources for each class of node.
//! This is not public API.

mod node_class;
pub mod redact;
pub mod resolve;
mod xds;

pub use self::node_class::{
    EnvoyClass, EnvoyFeatures, NodeClass, XdsTransport, is_for_grpc_servers, is_named_after_service,
    proxy_of, requested_by_server, server_resource_type, zone_overlay,
};
pub use self::xds::{
    DnsAnswers, ListenerVersions, Member, MemberWorkload, MeshSettings, PortRules, Providers, Subject,
    TranslationErrors, Translator, grpc_cluster_version, grpc_server_version, listener_versions,
    sidecar_routes,
};
