//! A server's listener (gRFCs A36 and A41).

use std::net::SocketAddr;
use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::socket_address::{PortSpecifier, Protocol};
use envoy_types::pb::envoy::config::core::v3::{Address, address};
use envoy_types::pb::envoy::config::listener::v3::{self as api, filter::ConfigType};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::HttpConnectionManager;
use steerway_client::{Bootstrap, Decode, ResourceType};

use super::filter_chain_match::{self, ChainMatcher};
use super::filters::FilterList;
use super::{DownstreamTls, Rbac, Result, RouteSource, decode, is};

/// The check for duplicates compares all pairs.
const MAX_FILTER_CHAINS: usize = 1024;

#[derive(Debug)]
pub(crate) struct ServerListenerUpdate {
    pub(crate) address: SocketAddr,
    /// Those of `filter_chains`, and then the default one if there is one.
    pub(crate) chains: Vec<FilterChainUpdate>,
    matchers: Vec<ChainMatcher>,
}

#[derive(Debug)]
pub(crate) struct FilterChainUpdate {
    pub(crate) tls: Option<Arc<DownstreamTls>>,
    pub(crate) routes: RouteSource,
    pub(crate) filters: FilterList<Rbac>,
}

impl ServerListenerUpdate {
    /// An index of `chains`.
    pub(crate) fn chain_for(&self, local: SocketAddr, peer: SocketAddr) -> Option<usize> {
        let default = (self.chains.len() > self.matchers.len()).then_some(self.matchers.len());
        filter_chain_match::best(&self.matchers, local, peer).or(default)
    }
}

impl Decode for ServerListenerUpdate {
    fn resource_type() -> ResourceType {
        ResourceType::LISTENER
    }

    fn decode(bytes: &[u8], bootstrap: &Bootstrap) -> Result<Self> {
        let listener: api::Listener = decode(bytes)?;
        let unsupported = [
            ("listener_filters", !listener.listener_filters.is_empty()),
            ("use_original_dst", listener.use_original_dst.is_some_and(|on| on.value)),
            ("filter_chain_matcher", listener.filter_chain_matcher.is_some()),
        ];
        if let Some((field, _)) = unsupported.iter().find(|(_, is_set)| *is_set) {
            return Err(format!("{field} is not supported"));
        }
        let address = socket_address(listener.address)
            .ok_or("a server's listener needs a TCP address, with an IP address and a port_value")?;
        if listener.filter_chains.len() > MAX_FILTER_CHAINS {
            return Err(format!("it has more than the limit of {MAX_FILTER_CHAINS} filter chains"));
        }
        let mut matchers: Vec<ChainMatcher> = Vec::new();
        for (index, chain) in listener.filter_chains.iter().enumerate() {
            let matcher = ChainMatcher::new(chain.filter_chain_match.clone().unwrap_or_default())
                .map_err(|cause| format!("filter chain {index}: {cause}"))?;
            if let Some(earlier) = matchers.iter().position(|earlier| earlier.is_duplicate_of(&matcher)) {
                return Err(format!("the filter chains {earlier} and {index} match the same connections"));
            }
            matchers.push(matcher);
        }
        let chains = listener.filter_chains.into_iter().chain(listener.default_filter_chain).enumerate();
        let chains = chains.map(|(index, chain)| {
            FilterChainUpdate::new(chain, bootstrap).map_err(|cause| format!("filter chain {index}: {cause}"))
        });
        let chains: Vec<_> = chains.collect::<Result<_>>()?;
        if chains.is_empty() {
            return Err("it has no filter chain".into());
        }
        Ok(Self { address, chains, matchers })
    }
}

fn socket_address(address: Option<Address>) -> Option<SocketAddr> {
    let address::Address::SocketAddress(socket) = address?.address? else { return None };
    let Some(PortSpecifier::PortValue(port)) = socket.port_specifier else { return None };
    let address = SocketAddr::new(socket.address.parse().ok()?, port.try_into().ok()?);
    (socket.protocol() == Protocol::Tcp).then_some(address)
}

impl FilterChainUpdate {
    fn new(chain: api::FilterChain, bootstrap: &Bootstrap) -> Result<Self> {
        let manager: HttpConnectionManager = match &chain.filters[..] {
            [api::Filter { config_type: Some(ConfigType::TypedConfig(config)), .. }]
                if is::<HttpConnectionManager>(config) =>
            {
                decode(&config.value)?
            }
            _ => return Err("its only network filter must be an HttpConnectionManager".into()),
        };
        // RBAC's `remote_ip` would then not be the peer's address.
        if manager.xff_num_trusted_hops > 0 || !manager.original_ip_detection_extensions.is_empty() {
            return Err("xff_num_trusted_hops and original_ip_detection_extensions are not supported".into());
        }
        let tls = chain.transport_socket.map(|socket| DownstreamTls::new(socket, bootstrap)).transpose()?;
        Ok(Self {
            tls: tls.map(Arc::new),
            routes: RouteSource::new(manager.route_specifier)?,
            filters: FilterList::new(manager.http_filters)?,
        })
    }
}
