//! The cluster that subscribes to the secrets of a policy's filter. It has no endpoints and gets no requests.

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::extensions::filters::http::credential_injector::v3::CredentialInjector;
use envoy_types::pb::envoy::extensions::filters::http::upstream_codec::v3::UpstreamCodec;
use envoy_types::pb::envoy::extensions::http::injected_credentials::generic::v3::Generic;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::SdsSecretConfig;
use envoy_types::pb::envoy::extensions::upstreams::http::v3::HttpProtocolOptions;
use envoy_types::pb::envoy::extensions::upstreams::http::v3::http_protocol_options::{
    ExplicitHttpConfig, UpstreamProtocolOptions, explicit_http_config::ProtocolConfig,
};
use prost::Name;
use steerway_policy::FilterSecrets;
use steerway_policy::proto::{any, http_filter};
use steerway_server::{InvalidResource, Resource};

use crate::node_class::XdsTransport;
use crate::xds::config_source::config_source;
use crate::xds::tls;

/// The cluster, and the secrets.
pub(in crate::xds) fn for_secrets(
    secrets: &FilterSecrets,
    transport: XdsTransport,
) -> Result<Vec<Resource>, InvalidResource> {
    let FilterSecrets { cluster, by_name } = secrets;
    // No other part of a cluster takes a generic secret.
    let subscriber = |(name, _): &(String, _)| {
        let secret = SdsSecretConfig { name: name.clone(), sds_config: config_source(transport) };
        let credential = TypedExtensionConfig {
            name: "envoy.http.injected_credentials.generic".into(),
            typed_config: Some(any(&Generic { credential: Some(secret), ..Default::default() })),
        };
        http_filter(name, &CredentialInjector { credential: Some(credential), ..Default::default() })
    };
    let codec = http_filter("envoy.filters.http.upstream_codec", &UpstreamCodec {});
    let protocol_config = Some(ProtocolConfig::Http2ProtocolOptions(Default::default()));
    let options = HttpProtocolOptions {
        http_filters: by_name.iter().map(subscriber).chain([codec]).collect(),
        upstream_protocol_options: Some(UpstreamProtocolOptions::ExplicitHttpConfig(ExplicitHttpConfig {
            protocol_config,
        })),
        ..Default::default()
    };
    let cluster = Cluster {
        name: cluster.clone(),
        alt_stat_name: "steerway_secrets".into(),
        typed_extension_protocol_options: [(HttpProtocolOptions::full_name(), any(&options))].into(),
        ..Default::default()
    };
    let secrets = by_name.iter().cloned().map(|(name, content)| tls::generic_secret(name, content));
    secrets.map(|secret| Resource::new(&secret)).chain([Resource::new(&cluster)]).collect()
}
