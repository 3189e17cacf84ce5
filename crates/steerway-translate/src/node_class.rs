//! The classes of node, and the layers of the store that each sees.
//!
//! Layers depend on the configuration alone and never on who is connected, so replicas agree.

use steerway_model::Rollout;
use steerway_model::resource_names::ServerResource;
use steerway_server::internal::{MAX_STAGES, stage_prefix};
use steerway_server::{Client, Hello, ResourceType, View};
use steerway_util::envoy_version::{ENVOY_WITH_VHDS, envoy_version};
use steerway_util::htpasswd::AGENT_HEADER;
use steerway_xds::internal::{MEMBER_HEADER, WireFields};

/// Every service's endpoints, for all nodes.
pub(crate) const ENDPOINTS: &str = "endpoints";
/// Above `ENDPOINTS` for Envoy, for the services of which some endpoints are not healthy.
pub(crate) const HEALTHY_ENDPOINTS: &str = "healthy endpoints";
/// Every service's listener, routes and cluster, for gRPC clients.
pub(crate) const GRPC: &str = "grpc";

/// The listeners and routes of xDS-enabled gRPC servers, which are made once a server asks for them.
pub(crate) const GRPC_SERVERS: &str = "grpc servers";
/// In no view. It makes the rules count when replicas are compared, whichever servers have asked for them.
pub(crate) const AUTHORIZATION: &str = "authorization";

/// Above `GRPC` for members of the mesh: the clusters of the services that are reached by mutual TLS.
pub(crate) const GRPC_MEMBERS: &str = "grpc members";

/// Above `GRPC` for the members in one namespace.
pub(crate) fn consumer_routes_layer(namespace: &str) -> String {
    format!("consumer routes/{namespace}")
}

/// The same for an Envoy of this proxy that is a member.
pub(crate) fn member_clusters_layer(proxy: &str) -> String {
    format!("members/{proxy}")
}

/// What only the workload on this stream gets. It is the one layer that depends on who is connected.
pub(crate) fn member_layer(stream: u64) -> String {
    format!("{}{stream}", steerway_server::internal::STREAM_LAYER_PREFIX)
}

/// The endpoints of the services that prefer zones, for the callers in one zone.
pub(crate) fn zone_layer(zone: &str) -> String {
    format!("zone/{zone}")
}

/// Above `zone_layer` for Envoy, as `HEALTHY_ENDPOINTS` is above `ENDPOINTS`.
pub(crate) fn healthy_zone_layer(zone: &str) -> String {
    format!("healthy zone/{zone}")
}

const _: () = assert!(Rollout::MAX_STAGES <= MAX_STAGES as usize);

/// The layers that go above the view of a node in this zone.
pub fn zone_overlay(zone: &str, is_envoy: bool) -> View {
    View::new(is_envoy.then(|| healthy_zone_layer(zone)).into_iter().chain([zone_layer(zone)]))
}

/// The nodes that get the same resources.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NodeClass<'a> {
    /// Any client that is not Envoy.
    Grpc,
    Envoy {
        proxy: &'a str,
        class: EnvoyClass,
        /// The first stage of its proxy's rollouts that it is in.
        stage: Option<u8>,
    },
    /// A workload's Envoy.
    Sidecar { stream: u64 },
    /// A workload's gRPC process.
    Proxyless { stream: u64, namespace: &'a str },
}

/// What the view of an Envoy depends on, besides its proxy and its stage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct EnvoyClass {
    pub transport: XdsTransport,
    /// A node that may not have private keys gets placeholders for those secrets.
    pub may_have_keys: bool,
    pub features: EnvoyFeatures,
}

/// What an Envoy can do beyond the oldest one that is supported.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct EnvoyFeatures {
    /// Its agent checks passwords.
    pub has_agent: bool,
    /// Its agent serves it a certificate of the mesh.
    pub is_member: bool,
    pub has_body_size_limit: bool,
    /// It can tell a rate limit service the limit.
    pub has_limit_override: bool,
    /// It can take virtual hosts one by one over its ADS stream.
    pub has_vhds: bool,
}

impl EnvoyFeatures {
    pub fn of(hello: &Hello) -> Self {
        // A field number of `Node`.
        const EXTENSIONS: u32 = 9;
        let fields = || WireFields(hello.node()).map_while(Result::ok);
        let has_extension = |name: &str| {
            fields().any(|(number, extension)| {
                number == EXTENSIONS && WireFields(extension).get(1).is_ok_and(|own| own == name.as_bytes())
            })
        };
        let version = envoy_version(hello.node());
        Self {
            has_agent: hello.headers().contains_key(AGENT_HEADER),
            is_member: hello.headers().contains_key(MEMBER_HEADER),
            has_body_size_limit: has_extension("envoy.filters.http.body_size_limit"),
            has_limit_override: version >= (1, 40),
            has_vhds: version >= ENVOY_WITH_VHDS
                && hello.client().is_aggregated()
                && hello.client().is_delta(),
        }
    }
}

impl<'a> NodeClass<'a> {
    /// `may_have_keys` is called only for an Envoy.
    pub fn of(hello: &'a Hello, may_have_keys: impl FnOnce() -> bool) -> Self {
        let client = hello.client();
        let Some(proxy) = proxy_of(client) else { return Self::Grpc };
        let transport = match (client.is_aggregated(), client.is_delta()) {
            (true, _) => XdsTransport::Ads,
            (false, false) => XdsTransport::Sotw,
            (false, true) => XdsTransport::Delta,
        };
        let class =
            EnvoyClass { transport, may_have_keys: may_have_keys(), features: EnvoyFeatures::of(hello) };
        Self::Envoy { proxy, class, stage: None }
    }

    pub fn view(self) -> View {
        let (proxy, EnvoyClass { transport, may_have_keys, features }, stage) = match self {
            Self::Envoy { proxy, class, stage } => (proxy, class, stage),
            Self::Grpc => return View::new([GRPC, GRPC_SERVERS, ENDPOINTS]),
            Self::Sidecar { stream } => {
                return View::new([&member_layer(stream), HEALTHY_ENDPOINTS, ENDPOINTS]);
            }
            Self::Proxyless { stream, namespace } => {
                let (own, routes) = (member_layer(stream), consumer_routes_layer(namespace));
                return View::new([&own, &routes, GRPC_MEMBERS, GRPC, ENDPOINTS]);
            }
        };
        let secrets = if may_have_keys { Secrets::layer } else { Secrets::placeholder_layer };
        let EnvoyFeatures { has_agent, is_member, has_body_size_limit, has_limit_override, has_vhds } =
            features;
        let filters = [
            (FilterLayer::Agent, may_have_keys && has_agent),
            (FilterLayer::Keys(transport), may_have_keys),
            (FilterLayer::BodySizeLimit, has_body_size_limit),
            (FilterLayer::LimitOverride, has_limit_override),
            (FilterLayer::Base(transport), true),
        ];
        let filters = filters.into_iter().filter(|(_, applies)| *applies).map(|(layer, _)| layer.name(proxy));
        let own = [
            transport.layer(proxy),
            secrets(Secrets::Upstream, proxy),
            common_layer(proxy),
            secrets(Secrets::Downstream, proxy),
        ];
        let of_members = is_member.then(|| member_clusters_layer(proxy));
        let prefix = stage.map(stage_prefix).unwrap_or_default();
        let with_vhds = has_vhds.then(|| vhds_layer(proxy));
        let of_proxy = of_members
            .into_iter()
            .chain(with_vhds)
            .chain(own)
            .chain(filters)
            .map(|layer| format!("{prefix}{layer}"));
        View::new(of_proxy.chain([HEALTHY_ENDPOINTS.into(), ENDPOINTS.into()]))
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

/// Above the layer for ADS: listeners whose route tables have their virtual hosts in VHDS, and those tables.
pub(crate) fn vhds_layer(proxy: &str) -> String {
    format!("vhds/{proxy}")
}

/// The layers of the HTTP filters of a proxy's policies. Each but `Base` has only the filters that differ.
#[derive(Debug, Clone, Copy)]
pub(crate) enum FilterLayer {
    Base(XdsTransport),
    Keys(XdsTransport),
    /// For a node that may have keys too.
    Agent,
    BodySizeLimit,
    LimitOverride,
}

impl FilterLayer {
    pub(crate) fn name(self, proxy: &str) -> String {
        match self {
            Self::Base(transport) => format!("filters {transport:?}/{proxy}"),
            Self::Keys(transport) => format!("filters with keys {transport:?}/{proxy}"),
            Self::Agent | Self::BodySizeLimit | Self::LimitOverride => format!("filters {self:?}/{proxy}"),
        }
    }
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

/// Whether a resource is made only once an xDS-enabled gRPC server asks for it.
pub fn is_for_grpc_servers(layer: &str, resource_type: &ResourceType, name: &str) -> bool {
    layer == GRPC_SERVERS && requested_by_server(resource_type, name).is_some()
}

/// What a subscription asks for, if it is one of an xDS-enabled gRPC server.
pub fn requested_by_server<'a>(resource_type: &ResourceType, name: &'a str) -> Option<ServerResource<'a>> {
    ServerResource::parse(name).filter(|resource| *resource_type == server_resource_type(*resource))
}

pub fn server_resource_type(resource: ServerResource<'_>) -> ResourceType {
    if resource.address.is_some() { ResourceType::LISTENER } else { ResourceType::ROUTES }
}

/// The proxy that a client says it belongs to, if it is an Envoy.
pub fn proxy_of(client: &Client) -> Option<&str> {
    (client.user_agent_name() == "envoy").then(|| client.cluster())
}
