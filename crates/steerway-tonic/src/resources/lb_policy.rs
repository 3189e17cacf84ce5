//! How a cluster balances (gRFCs A42, A48 and A52).

use envoy_types::pb::envoy::config::cluster::v3::{Cluster, LoadBalancingPolicy, cluster};
use envoy_types::pb::envoy::extensions::load_balancing_policies::least_request::v3::LeastRequest;
use envoy_types::pb::envoy::extensions::load_balancing_policies::ring_hash::v3::RingHash;
use envoy_types::pb::envoy::extensions::load_balancing_policies::ring_hash::v3::ring_hash::HashFunction;
use envoy_types::pb::envoy::extensions::load_balancing_policies::round_robin::v3::RoundRobin;
use envoy_types::pb::envoy::extensions::load_balancing_policies::wrr_locality::v3::WrrLocality;
use envoy_types::pb::google::protobuf::{UInt32Value, UInt64Value};

use super::{Result, decode, is, uint};

const MAX_DEPTH: usize = 16;
const MAX_CHOICES: u32 = 10;
/// The largest ring that the API allows, and the cap that a client applies.
const MAX_RING: u64 = 8 << 20;
const RING_CAP: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct LbPolicyConfig {
    /// A locality is drawn by weight first, and the algorithm works within it.
    pub(crate) by_locality: bool,
    pub(crate) algorithm: LbAlgorithm,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum LbAlgorithm {
    RoundRobin,
    LeastRequest { choice_count: u32 },
    RingHash { min_size: u64, max_size: u64 },
}

impl LbPolicyConfig {
    pub(super) fn of(cluster: &Cluster) -> Result<Self> {
        if let Some(list) = &cluster.load_balancing_policy {
            return first_supported(list, 0);
        }
        let algorithm = match (cluster::LbPolicy::try_from(cluster.lb_policy), &cluster.lb_config) {
            (Ok(cluster::LbPolicy::RoundRobin), _) => LbAlgorithm::RoundRobin,
            (Ok(cluster::LbPolicy::LeastRequest), Some(cluster::LbConfig::LeastRequestLbConfig(config))) => {
                least_request(config.choice_count)?
            }
            (Ok(cluster::LbPolicy::LeastRequest), _) => least_request(None)?,
            (Ok(cluster::LbPolicy::RingHash), Some(cluster::LbConfig::RingHashLbConfig(config))) => {
                let is_xx_hash =
                    config.hash_function == cluster::ring_hash_lb_config::HashFunction::XxHash as i32;
                ring_hash(is_xx_hash, config.minimum_ring_size, config.maximum_ring_size)?
            }
            (Ok(cluster::LbPolicy::RingHash), _) => ring_hash(true, None, None)?,
            _ => return Err("lb_policy must be ROUND_ROBIN, LEAST_REQUEST or RING_HASH".into()),
        };
        Ok(Self { by_locality: !matches!(algorithm, LbAlgorithm::RingHash { .. }), algorithm })
    }
}

fn first_supported(list: &LoadBalancingPolicy, depth: usize) -> Result<LbPolicyConfig> {
    if depth == MAX_DEPTH {
        return Err(format!("load_balancing_policy nests deeper than {MAX_DEPTH}"));
    }
    for config in list
        .policies
        .iter()
        .filter_map(|policy| policy.typed_extension_config.as_ref()?.typed_config.as_ref())
    {
        let algorithm = if is::<RoundRobin>(config) {
            LbAlgorithm::RoundRobin
        } else if is::<LeastRequest>(config) {
            least_request(decode::<LeastRequest>(&config.value)?.choice_count)?
        } else if is::<RingHash>(config) {
            let ring: RingHash = decode(&config.value)?;
            ring_hash(
                ring.hash_function() != HashFunction::MurmurHash2,
                ring.minimum_ring_size,
                ring.maximum_ring_size,
            )?
        } else if is::<WrrLocality>(config) {
            let inner = decode::<WrrLocality>(&config.value)?.endpoint_picking_policy.unwrap_or_default();
            return Ok(LbPolicyConfig { by_locality: true, ..first_supported(&inner, depth + 1)? });
        } else {
            continue;
        };
        return Ok(LbPolicyConfig { by_locality: false, algorithm });
    }
    Err("load_balancing_policy lists none of round_robin, least_request, ring_hash and wrr_locality".into())
}

fn least_request(choice_count: Option<UInt32Value>) -> Result<LbAlgorithm> {
    match uint(choice_count, 2) {
        ..2 => Err("choice_count must be at least 2".into()),
        choice_count => Ok(LbAlgorithm::LeastRequest { choice_count: choice_count.min(MAX_CHOICES) }),
    }
}

fn ring_hash(is_xx_hash: bool, min: Option<UInt64Value>, max: Option<UInt64Value>) -> Result<LbAlgorithm> {
    let min = min.map_or(1024, |size| size.value);
    let max = max.map_or(MAX_RING, |size| size.value);
    if !is_xx_hash || min == 0 || min > max || max > MAX_RING {
        return Err(format!(
            "a ring needs XX_HASH, and sizes from 1 to {MAX_RING} with the minimum no more than the maximum"
        ));
    }
    Ok(LbAlgorithm::RingHash { min_size: min.min(RING_CAP), max_size: max.min(RING_CAP) })
}
