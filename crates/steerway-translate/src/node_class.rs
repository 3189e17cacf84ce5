//! The classes of node, and the layers of the store that each sees.
//!
//! Layers depend on the configuration alone and never on who is connected, so replicas agree.

use steerway_server::{Client, ResourceType, View};

/// Every service's endpoints, for all nodes.
pub(crate) const ENDPOINTS: &str = "endpoints";
/// Above `ENDPOINTS` for Envoy, for the services of which some endpoints are not healthy.
pub(crate) const HEALTHY_ENDPOINTS: &str = "healthy endpoints";
/// Every service's listener, routes and cluster, for gRPC clients.
pub(crate) const GRPC: &str = "grpc";

/// The nodes that get the same resources.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NodeClass<'a> {
    /// Any client that is not Envoy.
    Grpc,
    Envoy {
        proxy: &'a str,
        transport: XdsTransport,
        /// A node that may not have private keys gets placeholders for those secrets.
        may_have_keys: bool,
    },
}

impl<'a> NodeClass<'a> {
    /// `may_have_keys` is called only for an Envoy.
    pub fn of(client: &'a Client, may_have_keys: impl FnOnce() -> bool) -> Self {
        let Some(proxy) = proxy_of(client) else { return Self::Grpc };
        let transport = match (client.is_aggregated(), client.is_delta()) {
            (true, _) => XdsTransport::Ads,
            (false, false) => XdsTransport::Sotw,
            (false, true) => XdsTransport::Delta,
        };
        Self::Envoy { proxy, transport, may_have_keys: may_have_keys() }
    }

    pub fn view(self) -> View {
        let Self::Envoy { proxy, transport, may_have_keys } = self else {
            return View::new([GRPC, ENDPOINTS]);
        };
        let secrets = if may_have_keys { Secrets::layer } else { Secrets::placeholder_layer };
        View::new([
            &transport.layer(proxy),
            &secrets(Secrets::Upstream, proxy),
            &common_layer(proxy),
            &secrets(Secrets::Downstream, proxy),
            HEALTHY_ENDPOINTS,
            ENDPOINTS,
        ])
    }
}

/// How an Envoy fetches its clusters and listeners. It fetches what they refer to in the same way.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum XdsTransport {
    Ads,
    /// State of the world, on a stream for each type.
    Sotw,
    /// Delta, on a stream for each type.
    Delta,
}

impl XdsTransport {
    pub(crate) const ALL: [Self; 3] = [Self::Ads, Self::Sotw, Self::Delta];

    /// The layer of a proxy's resources that hold a config source.
    pub(crate) fn layer(self, proxy: &str) -> String {
        format!("{self:?}/{proxy}")
    }
}

/// The layer of a proxy's resources that are the same for every transport.
pub(crate) fn common_layer(proxy: &str) -> String {
    format!("proxy/{proxy}")
}

/// A proxy's two sets of secrets. The upstream ones change by service, and the downstream ones all together.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Secrets {
    Upstream,
    Downstream,
}

impl Secrets {
    /// The layer of the resources that hold private keys.
    pub(crate) fn layer(self, proxy: &str) -> String {
        format!("keys {self:?}/{proxy}")
    }

    /// The layer that takes its place for a node that may not have them.
    pub(crate) fn placeholder_layer(self, proxy: &str) -> String {
        format!("placeholders {self:?}/{proxy}")
    }
}

/// Whether a layer's resources of this type each have the name of a service.
pub fn is_named_after_service(layer: &str, resource_type: &ResourceType) -> bool {
    match *resource_type {
        ResourceType::ENDPOINTS => layer == ENDPOINTS || layer == HEALTHY_ENDPOINTS,
        ResourceType::LISTENER | ResourceType::ROUTES | ResourceType::CLUSTER => layer == GRPC,
        _ => false,
    }
}

/// The proxy that a client says it belongs to, if it is an Envoy.
pub fn proxy_of(client: &Client) -> Option<&str> {
    (client.user_agent_name() == "envoy").then(|| client.cluster())
}
