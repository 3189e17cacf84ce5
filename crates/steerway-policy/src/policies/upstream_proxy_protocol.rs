//! The PROXY protocol towards a service's backends.

use envoy_types::pb::envoy::config::core::v3::proxy_protocol_config::Version;
use envoy_types::pb::envoy::config::core::v3::{
    ProxyProtocolConfig, TransportSocket, transport_socket::ConfigType,
};
use envoy_types::pb::envoy::extensions::transport_sockets::proxy_protocol::v3::ProxyProtocolUpstreamTransport;
use envoy_types::pb::envoy::extensions::transport_sockets::raw_buffer::v3::RawBuffer;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{Choice, OneOf};

use crate::envoy::{ProxyView, Target};
use crate::policy::{Policy, Scope};
use crate::proto::any;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpstreamProxyProtocol {
    V1,
    V2,
}

impl Choice for UpstreamProxyProtocol {
    type Value = Self;

    const WHAT: &str = "a version of the PROXY protocol";
    const WORDS: &[(&str, Self)] = &[("v1", Self::V1), ("v2", Self::V2)];
}

impl Policy for UpstreamProxyProtocol {
    const KEY: &'static str = "proxy_protocol";
    const DESCRIPTION: &'static str =
        "Starts each connection to a backend with a PROXY header of this version.";
    const SCOPES: &'static [Scope] = &[Scope::Service];

    type Format = OneOf<Self>;

    fn summary(&self) -> String {
        format!("{self:?}").to_ascii_lowercase()
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        let Target::Cluster(cluster) = target else { return };
        let inner = cluster.transport_socket.take().unwrap_or_else(|| socket("raw_buffer", &RawBuffer {}));
        let version = if *self == Self::V1 { Version::V1 } else { Version::V2 };
        let config = Some(ProxyProtocolConfig { version: version.into(), ..Default::default() });
        let wrapper =
            ProxyProtocolUpstreamTransport { config, transport_socket: Some(inner), ..Default::default() };
        cluster.transport_socket = Some(socket("upstream_proxy_protocol", &wrapper));
    }
}

fn socket(name: &str, config: &impl prost::Name) -> TransportSocket {
    TransportSocket {
        name: format!("envoy.transport_sockets.{name}"),
        config_type: Some(ConfigType::TypedConfig(any(config))),
    }
}
