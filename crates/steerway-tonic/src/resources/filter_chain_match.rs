//! Which filter chain of a server's listener takes a connection (gRFC A36).

use std::net::{IpAddr, SocketAddr};

use envoy_types::pb::envoy::config::core::v3::CidrRange;
use envoy_types::pb::envoy::config::listener::v3::FilterChainMatch;
use envoy_types::pb::envoy::config::listener::v3::filter_chain_match::ConnectionSourceType;
use ipnet::IpNet;

use super::{Result, uint};

pub(super) fn network(range: &CidrRange) -> Result<IpNet> {
    let prefix = &range.address_prefix;
    let ip: IpAddr = prefix.parse().map_err(|_| format!("{prefix:?} is not an IP address"))?;
    let length = uint(range.prefix_len, 0).min(if ip.is_ipv4() { 32 } else { 128 });
    IpNet::new(ip, length as u8).map(|network| network.trunc()).map_err(|error| error.to_string())
}

#[derive(Debug)]
pub(super) struct ChainMatcher {
    destination_port: Option<u32>,
    destinations: Vec<IpNet>,
    server_names: Vec<String>,
    transport_protocol: String,
    application_protocols: Vec<String>,
    direct_sources: Vec<IpNet>,
    source_type: ConnectionSourceType,
    sources: Vec<IpNet>,
    source_ports: Vec<u32>,
}

/// Envoy's criteria, in its order.
const CRITERIA: usize = 6;

impl ChainMatcher {
    pub(super) fn new(config: FilterChainMatch) -> Result<Self> {
        let networks = |ranges: &[CidrRange]| ranges.iter().map(network).collect::<Result<Vec<_>>>();
        Ok(Self {
            destination_port: config.destination_port.map(|port| port.value),
            destinations: networks(&config.prefix_ranges)?,
            direct_sources: networks(&config.direct_source_prefix_ranges)?,
            source_type: config.source_type.try_into().map_err(|_| "source_type is not known")?,
            sources: networks(&config.source_prefix_ranges)?,
            server_names: config.server_names,
            transport_protocol: config.transport_protocol,
            application_protocols: config.application_protocols,
            source_ports: config.source_ports,
        })
    }

    /// Whether some connection could match both equally well.
    pub(super) fn is_duplicate_of(&self, other: &Self) -> bool {
        fn overlap<T: PartialEq>(one: &[T], other: &[T]) -> bool {
            (one.is_empty() && other.is_empty()) || one.iter().any(|item| other.contains(item))
        }
        self.destination_port == other.destination_port
            && self.transport_protocol == other.transport_protocol
            && self.source_type == other.source_type
            && overlap(&self.destinations, &other.destinations)
            && overlap(&self.server_names, &other.server_names)
            && overlap(&self.application_protocols, &other.application_protocols)
            && overlap(&self.direct_sources, &other.direct_sources)
            && overlap(&self.sources, &other.sources)
            && overlap(&self.source_ports, &other.source_ports)
    }

    /// How specifically the connection meets each criterion. `None` is not at all.
    fn specificity(&self, local: SocketAddr, peer: SocketAddr) -> [Option<u8>; CRITERIA] {
        let longest = |networks: &[IpNet], ip: IpAddr| match networks {
            [] => Some(0),
            _ => networks
                .iter()
                .filter(|network| network.contains(&ip))
                .map(|network| network.prefix_len() + 1)
                .max(),
        };
        // These need listener filters or `use_original_dst`, which gRPC does not have.
        let never_matches = self.destination_port.is_some()
            || !self.server_names.is_empty()
            || !self.application_protocols.is_empty()
            || !matches!(&*self.transport_protocol, "" | "raw_buffer");
        let is_local = peer.ip().is_loopback() || peer.ip() == local.ip();
        [
            if never_matches { None } else { longest(&self.destinations, local.ip()) },
            Some(u8::from(!self.transport_protocol.is_empty())),
            longest(&self.direct_sources, peer.ip()),
            match self.source_type {
                ConnectionSourceType::Any => Some(0),
                ConnectionSourceType::SameIpOrLoopback => is_local.then_some(1),
                ConnectionSourceType::External => (!is_local).then_some(1),
            },
            longest(&self.sources, peer.ip()),
            if self.source_ports.is_empty() {
                Some(0)
            } else {
                self.source_ports.contains(&peer.port().into()).then_some(1)
            },
        ]
    }
}

/// Each criterion keeps only the chains that meet it most specifically, and there is no going back to the others.
pub(super) fn best(matchers: &[ChainMatcher], local: SocketAddr, peer: SocketAddr) -> Option<usize> {
    let ranked = matchers.iter().map(|matcher| matcher.specificity(local, peer)).enumerate();
    let (index, specificity) = ranked.max_by_key(|(_, specificity)| *specificity)?;
    specificity.iter().all(Option::is_some).then_some(index)
}
