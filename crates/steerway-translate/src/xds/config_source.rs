use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::core::v3::api_config_source::ApiType;
use envoy_types::pb::envoy::config::core::v3::config_source::ConfigSourceSpecifier;
use steerway_model::XDS_CLUSTER;
use steerway_policy::proto::seconds;

use crate::node_class::XdsTransport;

/// Envoy keys its subscriptions by these bytes, so they must stay the same across releases.
pub(super) fn config_source(transport: XdsTransport) -> Option<core::ConfigSource> {
    let own_stream = |api_type: ApiType| {
        let cluster =
            core::grpc_service::EnvoyGrpc { cluster_name: XDS_CLUSTER.into(), ..Default::default() };
        let target_specifier = Some(core::grpc_service::TargetSpecifier::EnvoyGrpc(cluster));
        ConfigSourceSpecifier::ApiConfigSource(core::ApiConfigSource {
            api_type: api_type.into(),
            transport_api_version: core::ApiVersion::V3.into(),
            grpc_services: vec![core::GrpcService { target_specifier, ..Default::default() }],
            set_node_on_first_message_only: true,
            ..Default::default()
        })
    };
    Some(core::ConfigSource {
        config_source_specifier: Some(match transport {
            XdsTransport::Ads => ConfigSourceSpecifier::Ads(core::AggregatedConfigSource {}),
            XdsTransport::Sotw => own_stream(ApiType::Grpc),
            XdsTransport::Delta => own_stream(ApiType::DeltaGrpc),
        }),
        resource_api_version: core::ApiVersion::V3.into(),
        // After a timeout, Envoy would swap a working listener or cluster for an empty one.
        initial_fetch_timeout: seconds(0),
        ..Default::default()
    })
}
