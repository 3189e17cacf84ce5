//! Endpoints (gRFCs A27 and A61).

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::socket_address::PortSpecifier;
use envoy_types::pb::envoy::config::core::v3::{Address, HealthStatus, address};
use envoy_types::pb::envoy::config::endpoint::v3::lb_endpoint::HostIdentifier;
use envoy_types::pb::envoy::config::endpoint::v3::{self as api};
use steerway_client::{Bootstrap, Decode, ResourceType};
use steerway_net::DialTarget;

use super::{Result, decode, millionths, uint};

#[derive(Debug, Default)]
pub(crate) struct EndpointsUpdate {
    /// The most preferred first. Only healthy endpoints are there.
    pub(crate) priorities: Vec<Vec<WeightedLocality>>,
    /// `drop_overloads`: each a category, and the millionths of calls to drop.
    pub(crate) drops: Vec<(String, u32)>,
    /// How many endpoints were left out, as not healthy or in a locality with no weight.
    pub(crate) unusable: usize,
}

#[derive(Debug)]
pub(crate) struct WeightedLocality {
    pub(crate) weight: u32,
    pub(crate) endpoints: Vec<WeightedEndpoint>,
}

#[derive(Debug)]
pub(crate) struct WeightedEndpoint {
    /// The addresses of one backend. Never empty.
    pub(crate) targets: Arc<[DialTarget]>,
    pub(crate) weight: u32,
}

impl EndpointsUpdate {
    /// The endpoints of a LOGICAL_DNS cluster: one backend, at whichever address of its name answers first.
    pub(super) fn of_one_name(assignment: api::ClusterLoadAssignment) -> Result<Self> {
        let [api::LocalityLbEndpoints { lb_endpoints, .. }] = &assignment.endpoints[..] else {
            return Err("a LOGICAL_DNS cluster needs exactly one locality".into());
        };
        let [only] = &lb_endpoints[..] else {
            return Err("a LOGICAL_DNS cluster needs exactly one endpoint".into());
        };
        let endpoints = vec![WeightedEndpoint { targets: targets(only)?.into(), weight: 1 }];
        Ok(Self { priorities: vec![vec![WeightedLocality { weight: 1, endpoints }]], ..Self::default() })
    }
}

impl Decode for EndpointsUpdate {
    fn resource_type() -> ResourceType {
        ResourceType::ENDPOINTS
    }

    fn decode(bytes: &[u8], _: &Bootstrap) -> Result<Self> {
        let assignment: api::ClusterLoadAssignment = decode(bytes)?;
        let mut by_priority: BTreeMap<u32, Vec<WeightedLocality>> = BTreeMap::new();
        let mut places = HashSet::new();
        let mut addresses = HashSet::new();
        let mut unusable = 0;
        for group in assignment.endpoints {
            let mut locality =
                WeightedLocality { weight: uint(group.load_balancing_weight, 0), endpoints: Vec::new() };
            if locality.weight == 0 {
                unusable += group.lb_endpoints.len();
                continue;
            }
            let place = group.locality.unwrap_or_default();
            if !places.insert((group.priority, place.clone())) {
                return Err(format!("{place:?} stands twice at priority {}", group.priority));
            }
            for endpoint in &group.lb_endpoints {
                if endpoint.health_status != HealthStatus::Unknown as i32
                    && endpoint.health_status != HealthStatus::Healthy as i32
                {
                    unusable += 1;
                    continue;
                }
                let targets = targets(endpoint)?;
                if let Some(name) = targets.iter().find(|target| matches!(target, DialTarget::Dns { .. })) {
                    return Err(format!("the endpoint {name} is not an IP address"));
                } else if let Some(duplicate) =
                    targets.iter().find(|&target| !addresses.insert(target.clone()))
                {
                    return Err(format!("the endpoint {duplicate} stands twice"));
                }
                let weight = Some(uint(endpoint.load_balancing_weight, 1))
                    .filter(|&weight| weight > 0)
                    .ok_or("an endpoint's weight is 0")?;
                locality.endpoints.push(WeightedEndpoint { targets: targets.into(), weight });
            }
            by_priority.entry(group.priority).or_default().push(locality);
        }

        if let Some((missing, _)) =
            (0..).zip(by_priority.keys()).find(|(expected, priority)| expected != *priority)
        {
            return Err(format!("priority {missing} is missing, and there are lower ones"));
        }
        if by_priority
            .values()
            .any(|localities| localities.iter().map(|l| u64::from(l.weight)).sum::<u64>() > u32::MAX.into())
        {
            return Err("the weights of one priority's localities add up to more than 32 bits hold".into());
        }
        let drops = assignment.policy.into_iter().flat_map(|policy| policy.drop_overloads);
        let drops =
            drops.map(|drop| (drop.category, drop.drop_percentage.as_ref().map_or(0, millionths))).collect();
        Ok(Self { priorities: by_priority.into_values().collect(), drops, unusable })
    }
}

fn targets(endpoint: &api::LbEndpoint) -> Result<Vec<DialTarget>> {
    let Some(HostIdentifier::Endpoint(endpoint)) = &endpoint.host_identifier else {
        return Err("an endpoint has no address".into());
    };
    let target = |address: &Option<Address>| {
        let Some(Address { address: Some(address::Address::SocketAddress(socket)) }) = address else {
            return None;
        };
        let Some(PortSpecifier::PortValue(port)) = socket.port_specifier else { return None };
        if socket.address.is_empty() {
            return None;
        }
        Some(DialTarget::new(&socket.address, port.try_into().ok()?))
    };
    let addresses =
        [&endpoint.address].into_iter().chain(endpoint.additional_addresses.iter().map(|more| &more.address));
    addresses
        .map(target)
        .collect::<Option<_>>()
        .ok_or_else(|| "an endpoint needs a socket_address with a host and a port_value".into())
}
