//! Endpoints (gRFCs A27, A61, A76 and A81).

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use envoy_types::pb::envoy::config::core::v3::socket_address::PortSpecifier;
use envoy_types::pb::envoy::config::core::v3::{Address, HealthStatus, Locality, address};
use envoy_types::pb::envoy::config::endpoint::v3::lb_endpoint::HostIdentifier;
use envoy_types::pb::envoy::config::endpoint::v3::{self as api};
use envoy_types::pb::google::protobuf::value::Kind;
use http::uri::Authority;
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
    /// `overprovisioning_factor`, as a multiplier. Without one, a priority is used until none of its backends is ready.
    pub(crate) overprovisioning: Option<f64>,
}

#[derive(Debug)]
pub(crate) struct WeightedLocality {
    pub(crate) name: Locality,
    pub(crate) weight: u32,
    pub(crate) endpoints: Vec<WeightedEndpoint>,
}

#[derive(Debug)]
pub(crate) struct WeightedEndpoint {
    /// The addresses of one backend. Never empty.
    pub(crate) targets: Arc<[DialTarget]>,
    pub(crate) weight: u32,
    /// What places it on a hash ring, in place of its first address.
    pub(crate) hash_key: Option<Box<str>>,
    /// The `:authority` for routes with `auto_host_rewrite`.
    pub(crate) hostname: Option<Authority>,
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
        let targets = targets(only)?;
        let hostname = targets.first().and_then(|name| name.to_string().parse().ok());
        let endpoints =
            vec![WeightedEndpoint { targets: targets.into(), weight: 1, hash_key: None, hostname }];
        let locality = WeightedLocality { name: Locality::default(), weight: 1, endpoints };
        Ok(Self { priorities: vec![vec![locality]], ..Self::default() })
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
            let mut locality = WeightedLocality {
                name: group.locality.unwrap_or_default(),
                weight: uint(group.load_balancing_weight, 0),
                endpoints: Vec::new(),
            };
            if locality.weight == 0 {
                unusable += group.lb_endpoints.len();
                continue;
            }
            let place = &locality.name;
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
                locality.endpoints.push(WeightedEndpoint {
                    targets: targets.into(),
                    weight,
                    hash_key: hash_key(endpoint),
                    hostname: hostname(endpoint),
                });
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
        let factor = assignment.policy.as_ref().and_then(|policy| policy.overprovisioning_factor);
        let overprovisioning =
            factor.filter(|factor| factor.value > 0).map(|factor| f64::from(factor.value) / 100.0);
        let drops = assignment.policy.into_iter().flat_map(|policy| policy.drop_overloads);
        let drops =
            drops.map(|drop| (drop.category, drop.drop_percentage.as_ref().map_or(0, millionths))).collect();
        Ok(Self { priorities: by_priority.into_values().collect(), drops, unusable, overprovisioning })
    }
}

fn hash_key(endpoint: &api::LbEndpoint) -> Option<Box<str>> {
    match &endpoint.metadata.as_ref()?.filter_metadata.get("envoy.lb")?.fields.get("hash_key")?.kind {
        Some(Kind::StringValue(key)) if !key.is_empty() => Some(key.as_str().into()),
        _ => None,
    }
}

fn hostname(endpoint: &api::LbEndpoint) -> Option<Authority> {
    let Some(HostIdentifier::Endpoint(endpoint)) = &endpoint.host_identifier else { return None };
    endpoint.hostname.parse().ok()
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
