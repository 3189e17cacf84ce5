//! Which layers of the store each client sees.

use envoy_types::pb::envoy::config::core::v3 as core;
use steerway_server::{Client, ResourceType, View};

use super::proto::seconds;
use crate::model::XDS_CLUSTER;

/// Every service's endpoints, for everyone.
pub(super) const ENDPOINTS: &str = "endpoints";
/// For Envoy in their place, where some are not healthy.
pub(super) const HEALTHY_ENDPOINTS: &str = "healthy endpoints";
/// Every service's listener, routes and cluster, for all that are not Envoy.
pub(super) const GRPC: &str = "grpc";

/// How an Envoy fetches what its clusters and listeners refer to: the way it fetched them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fetch {
    Ads,
    Sotw,
    Delta,
}

impl Fetch {
    pub(super) const ALL: [Self; 3] = [Self::Ads, Self::Sotw, Self::Delta];

    /// The layer of what a proxy gets in a form of its own for this way of fetching.
    pub(super) fn layer(self, proxy: &str) -> String {
        format!("{self:?}/{proxy}")
    }

    /// Envoy keys its subscriptions by these bytes, so they must stay the same across releases.
    pub(super) fn config_source(self) -> Option<core::ConfigSource> {
        use core::api_config_source::ApiType;
        use core::config_source::ConfigSourceSpecifier;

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
            config_source_specifier: Some(match self {
                Self::Ads => ConfigSourceSpecifier::Ads(core::AggregatedConfigSource {}),
                Self::Sotw => own_stream(ApiType::Grpc),
                Self::Delta => own_stream(ApiType::DeltaGrpc),
            }),
            resource_api_version: core::ApiVersion::V3.into(),
            // No time-out: after one, Envoy would swap a working listener or cluster for an empty one.
            initial_fetch_timeout: seconds(0),
            ..Default::default()
        })
    }
}

/// The layer of what a proxy gets however it fetches.
pub(super) fn common_layer(proxy: &str) -> String {
    format!("proxy/{proxy}")
}

/// Where a proxy's secrets come from. Each is replaced in its own way.
#[derive(Debug, Clone, Copy)]
pub(super) enum Keys {
    OfBackends,
    OfListeners,
}

impl Keys {
    /// The layer of the resources that hold private keys.
    pub(super) fn layer(self, proxy: &str) -> String {
        format!("keys {self:?}/{proxy}")
    }

    /// The layer that takes its place for a client that may not have them.
    pub(super) fn placeholder_layer(self, proxy: &str) -> String {
        format!("placeholders {self:?}/{proxy}")
    }
}

/// Whether what a layer has of a type bears the name of a service.
pub(crate) fn is_made_for_a_service(layer: &str, resource_type: &ResourceType) -> bool {
    match *resource_type {
        ResourceType::ENDPOINTS => layer == ENDPOINTS || layer == HEALTHY_ENDPOINTS,
        ResourceType::LISTENER | ResourceType::ROUTES | ResourceType::CLUSTER => layer == GRPC,
        _ => false,
    }
}

/// The proxy that a client says it is, if it is an Envoy.
pub(crate) fn proxy_of(client: &Client) -> Option<&str> {
    (client.user_agent_name() == "envoy").then(|| client.cluster())
}

pub(crate) fn grpc_view() -> View {
    View::new([GRPC, ENDPOINTS])
}

/// `may_have_keys` is asked only for an Envoy.
pub(crate) fn view_of(client: &Client, may_have_keys: impl FnOnce() -> bool) -> View {
    let Some(proxy) = proxy_of(client) else { return grpc_view() };
    envoy_view(proxy, client.is_aggregated(), client.is_delta(), may_have_keys())
}

pub(crate) fn envoy_view(proxy: &str, is_aggregated: bool, is_delta: bool, may_have_keys: bool) -> View {
    let fetch = match (is_aggregated, is_delta) {
        (true, _) => Fetch::Ads,
        (false, false) => Fetch::Sotw,
        (false, true) => Fetch::Delta,
    };
    let layer = if may_have_keys { Keys::layer } else { Keys::placeholder_layer };
    let [of_backends, of_listeners] = [Keys::OfBackends, Keys::OfListeners].map(|keys| layer(keys, proxy));
    let (own, common) = (fetch.layer(proxy), common_layer(proxy));
    View::new([&own, &of_backends, &common, &of_listeners, HEALTHY_ENDPOINTS, ENDPOINTS])
}
