//! The intermediate representation: what is served, in terms that belong to no source and no client.
//!
//! A proxy is Listener > VirtualHost > Route > Backend, and each backend names a service.

mod backend;
mod changes;
mod cluster;
mod condition;
mod escapes;
mod filter_chain;
mod grants;
mod hosts;
mod listener;
mod matching;
mod mesh;
mod policies;
mod proxy;
pub mod resource_names;
mod rollout;
mod route;
mod service;
mod tls;
mod udp;

pub use self::backend::Backend;
pub use self::changes::{Changes, ProxyStage};
pub use self::cluster::{ClusterRef, ClusterSettings, CustomCluster, Traffic, UpstreamOverride};
pub use self::condition::{Comparison, Condition, Subject, Test, TextMatch};
pub use self::escapes::{unescape_signs, unescape_slashes};
pub use self::filter_chain::{ChainRoute, FilterChain, NetworkFilter};
pub use self::grants::{Grants, HostGrant, ListenerGrant, ServiceGrant};
pub use self::hosts::routes_by_host;
pub use self::listener::{Listener, RouteTable, VirtualHost};
pub use self::matching::{HostPattern, Match, PathMatch, ValueMatch, merge_slashes};
pub use self::mesh::{Inbound, MeshService, Upstream, Workload};
pub(crate) use self::policies::read_failure;
pub use self::policies::{Guard, Policies, PolicyEntry, PolicyTraits, PolicyValue};
pub use self::proxy::{Proxy, RawResource};
pub use self::rollout::Rollout;
pub use self::route::{Action, DirectResponse, MAX_DURATION, PathRewrite, Redirect, Route};
pub use self::service::{
    Balancer, CircuitBreaker, Ejection, Endpoint, HashKey, Health, HealthCheck, OutlierDetection, Protocol,
    Service, ServiceSettings,
};
pub use self::tls::{
    CertificateDetails, ClientCertificates, ClientValidation, DownstreamTls, Identity, TlsCertificate,
    TlsParameters, TlsVersion, UpstreamTls,
};
pub use self::udp::{SocketProtocol, UdpProxy};
