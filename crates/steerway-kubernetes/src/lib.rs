//! The source that reads a cluster's Services, EndpointSlices, Ingresses and Gateways. `docs/kubernetes.md`
//! describes the behaviour. This is not public API.

mod api;
mod bundle;
mod cluster;
mod exec;
mod fault;
mod foreign;
mod gateway;
mod ingress;
mod lease;
mod mirror;
mod namespace;
mod object;
mod secret;
mod service;
mod settings;
mod slice;
mod source;
mod watch;
mod wire;
mod wishes;
mod writer;

pub use self::gateway::provision::{Issuer, Overlay};
pub use self::service::SYSTEM_ROOTS;
pub use self::settings::{GatewaySettings, IngressSettings, Provisioning, Reference, Settings};
pub use self::source::{KIND, KubernetesSource};
