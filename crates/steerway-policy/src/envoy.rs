//! The parts of Envoy's configuration that translation lets policies change.

use std::fmt::Debug;
use std::hash::Hash;

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::core::v3::CidrRange;
use envoy_types::pb::envoy::config::listener::v3::{Filter, Listener};
use envoy_types::pb::envoy::config::route::v3::weighted_cluster::ClusterWeight;
use envoy_types::pb::envoy::config::route::v3::{self as api, FilterConfig, RouteAction};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::HttpConnectionManager;
use envoy_types::pb::envoy::extensions::filters::network::tcp_proxy::v3::TcpProxy;
use envoy_types::pb::envoy::extensions::filters::udp::udp_proxy::v3::UdpProxyConfig;
use envoy_types::pb::google::protobuf::{Any, Value, value::Kind};
use steerway_model::{ClusterRef, Protocol, Route};

use crate::filters::{FilterInstance, FilterInstances, FilterSlot, InstanceId, ORIGINS};
use crate::policies::oidc::{Issuer, ProviderEndpoints};
use crate::url::HttpOrigin;

/// What translation knows of the proxy in hand.
pub trait ProxyView {
    fn proxy_name(&self) -> &str;

    fn cluster_name(&self, cluster: ClusterRef<'_>) -> String;

    fn protocol(&self, service: &str) -> Protocol;

    /// How many priorities a service's endpoints have besides 0.
    fn standby_priorities(&self, service: &str) -> u32;

    /// What an issuer's discovery document says, once it has been fetched.
    fn discovered(&self, issuer: &Issuer) -> Option<&ProviderEndpoints>;
}

/// A message that has all that translation itself sets.
#[derive(Debug)]
pub enum Target<'a> {
    Listener(&'a mut Listener),
    /// Those of one filter chain in the IR. There is one, unless a policy treats some clients differently.
    ConnectionManagers(&'a mut Vec<ConnectionManager>),
    /// The network filters before a TCP proxy.
    NetworkFilters(&'a mut Vec<Filter>),
    TcpProxy(&'a mut TcpProxy),
    UdpProxy(&'a mut UdpProxyConfig),
    Backend(&'a mut ClusterWeight),
    Cluster(&'a mut Cluster),
}

#[derive(Debug, Clone)]
pub struct ConnectionManager {
    /// The peers that it is for. Empty for all others.
    pub sources: Vec<CidrRange>,
    pub config: HttpConnectionManager,
}

/// A route that is being translated for Envoy.
pub struct EnvoyRoute<'a> {
    pub ir: &'a Route,
    /// Whether a backend speaks gRPC.
    pub is_grpc: bool,
    pub is_https: bool,
    pub proxy: &'a dyn ProxyView,
    /// Those of the whole proxy.
    pub instances: &'a mut FilterInstances,
    /// It has its match and its action already.
    pub output: &'a mut api::Route,
    /// The instances that the route uses. It starts empty.
    pub selected: Vec<InstanceId>,
}

impl EnvoyRoute<'_> {
    /// `None` for a redirect or a direct response.
    pub fn action(&mut self) -> Option<&mut RouteAction> {
        match &mut self.output.action {
            Some(api::route::Action::Route(action)) => Some(action),
            _ => None,
        }
    }

    /// Turns an HTTP filter on, with this entry of `typed_per_filter_config`.
    pub fn configure_filter(&mut self, filter: &str, config: &impl prost::Name) {
        self.output.typed_per_filter_config.insert(filter.into(), crate::proto::any(config));
    }

    /// Turns an HTTP filter on, as the listener or the route table configures it.
    pub fn enable_filter(&mut self, filter: &str) {
        self.configure_filter(filter, &FilterConfig { config: Some(Any::default()), ..Default::default() });
    }

    /// Runs a filter in a slot of the chain. Routes with equal `settings` share one instance, which `build` makes.
    pub fn use_instance(
        &mut self,
        slot: &'static FilterSlot,
        settings: &impl Hash,
        build: impl FnOnce() -> FilterInstance,
    ) {
        let id = InstanceId::new(slot, settings);
        self.instances.entry(id.clone()).or_insert_with(build);
        self.enable_filter(slot.name);
        self.selected.push(id);
    }

    /// Gives the proxy a cluster for a server that no filter instance names, and returns its name.
    pub(crate) fn use_origin(&mut self, origin: &HttpOrigin) -> String {
        let name = origin.cluster_name();
        let id = InstanceId::new(&ORIGINS, &name);
        self.instances.entry(id).or_insert_with(|| FilterInstance::for_origin(origin.clone()));
        name
    }

    pub fn set_metadata(&mut self, namespace: &str, key: &str, value: Kind) {
        let all = &mut self.output.metadata.get_or_insert_default().filter_metadata;
        all.entry(namespace.into()).or_default().fields.insert(key.into(), Value { kind: Some(value) });
    }
}

impl Debug for EnvoyRoute<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("EnvoyRoute").field("name", &self.ir.name).finish_non_exhaustive()
    }
}
