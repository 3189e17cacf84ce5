//! The settings of one simulated Envoy.

use std::net::SocketAddr;
use std::sync::Arc;

use testkit::script::Variant;

use crate::network::SimHost;

#[derive(Clone, Copy)]
pub(crate) struct EnvoyProfile {
    pub(crate) name: &'static str,
    pub(crate) proxy: &'static str,
    /// The name in its certificate, or its agent's.
    pub(crate) identity: &'static str,
    /// Another proxy, whose key it asks for too.
    pub(crate) probes_proxy: Option<&'static str>,
    pub(crate) variant: Variant,
    /// Whether it is new enough to get its virtual hosts one by one, which it does in delta.
    pub(crate) has_vhds: bool,
    /// Its own, or its agent's.
    pub(crate) zone: Option<&'static str>,
    pub(crate) names_its_zone: bool,
}

/// How an Envoy reaches its xDS servers.
pub(crate) struct XdsUplink {
    pub(crate) host: SimHost,
    pub(crate) servers: Vec<SocketAddr>,
    pub(crate) tls: Option<Arc<rustls::ClientConfig>>,
    /// The HTTP/2 window. A small one lets a stall reach the server.
    pub(crate) window: u32,
}
