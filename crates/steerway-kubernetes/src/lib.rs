//! The source that reads a cluster's Services, EndpointSlices, Ingresses and Gateways. `docs/kubernetes.md`
//! describes the behaviour. This is not public API.

mod api;
mod client_zones;
mod config_map;
mod contour;
mod controller;
mod derived;
mod discovery;
mod exec;
mod gateway;
mod ingress;
mod lease;
pub mod manifests;
pub mod mesh;
pub mod migration;
mod namespace;
pub mod nginx;
mod object;
mod object_name;
mod object_store;
mod offline;
mod on_demand;
mod pending_writes;
mod reference;
mod reflector;
pub mod rollouts;
mod secret;
mod service;
mod settings;
mod slice;
mod source;
mod system_roots;
mod third_party;
mod warning;
mod watch;
mod wire;
mod writer;
mod written_status;

pub use self::api::ApiAccess;
pub use self::contour::ContourConfig;
pub use self::contour::fields::{KINDS as CONTOUR_KINDS, unknown_fields as unknown_contour_fields};
pub use self::gateway::policies::custom_resource_definitions;
pub use self::gateway::provision::{Issuer, Overlay};
pub use self::object_name::ObjectName;
pub use self::reference::reference_page;
pub use self::settings::{
    GatewaySettings, IngressDefaults, IngressSettings, KubernetesSettings, Provisioning,
};
pub use self::source::{KIND, KubernetesSource};
