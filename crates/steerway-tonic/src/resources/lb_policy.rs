//! How a cluster balances (gRFCs A42, A48, A52, A58 and A62).

use std::time::Duration;

use envoy_types::pb::envoy::config::cluster::v3::{Cluster, LoadBalancingPolicy, cluster};
use envoy_types::pb::envoy::extensions::load_balancing_policies::client_side_weighted_round_robin::v3::ClientSideWeightedRoundRobin;
use envoy_types::pb::envoy::extensions::load_balancing_policies::least_request::v3::LeastRequest;
use envoy_types::pb::envoy::extensions::load_balancing_policies::pick_first::v3::PickFirst;
use envoy_types::pb::envoy::extensions::load_balancing_policies::ring_hash::v3::RingHash;
use envoy_types::pb::envoy::extensions::load_balancing_policies::ring_hash::v3::ring_hash::HashFunction;
use envoy_types::pb::envoy::extensions::load_balancing_policies::round_robin::v3::RoundRobin;
use envoy_types::pb::envoy::extensions::load_balancing_policies::wrr_locality::v3::WrrLocality;
use envoy_types::pb::google::protobuf::{UInt32Value, UInt64Value};

use super::{Result, decode, duration, is, uint};

const MAX_DEPTH: usize = 16;
const MAX_CHOICES: u32 = 10;
/// The largest ring that the API allows, and the cap that a client applies.
const MAX_RING: u64 = 8 << 20;
const RING_CAP: u64 = 4096;
const MIN_WEIGHT_UPDATE_PERIOD: Duration = Duration::from_millis(100);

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
    WeightedRoundRobin(WrrConfig),
    PickFirst { shuffle: bool },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct WrrConfig {
    /// The period of out-of-band reports. Without one, the reports come in each call's trailers.
    pub(crate) oob_period: Option<Duration>,
    pub(crate) blackout: Duration,
    pub(crate) expiration: Duration,
    pub(crate) update_period: Duration,
    pub(crate) error_penalty: f64,
}

impl LbPolicyConfig {
    pub(crate) fn wrr(self) -> Option<WrrConfig> {
        if let LbAlgorithm::WeightedRoundRobin(config) = self.algorithm { Some(config) } else { None }
    }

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
        } else if is::<ClientSideWeightedRoundRobin>(config) {
            LbAlgorithm::WeightedRoundRobin(weighted_round_robin(&decode(&config.value)?)?)
        } else if is::<PickFirst>(config) {
            LbAlgorithm::PickFirst { shuffle: decode::<PickFirst>(&config.value)?.shuffle_address_list }
        } else if is::<WrrLocality>(config) {
            let inner = decode::<WrrLocality>(&config.value)?.endpoint_picking_policy.unwrap_or_default();
            return Ok(LbPolicyConfig { by_locality: true, ..first_supported(&inner, depth + 1)? });
        } else {
            continue;
        };
        return Ok(LbPolicyConfig { by_locality: false, algorithm });
    }
    Err("load_balancing_policy lists none of round_robin, least_request, ring_hash, client_side_weighted_round_robin, pick_first and wrr_locality".into())
}

fn weighted_round_robin(config: &ClientSideWeightedRoundRobin) -> Result<WrrConfig> {
    let period = |field, value, seconds| {
        Ok::<_, String>(duration(field, value)?.unwrap_or(Duration::from_secs(seconds)))
    };
    let error_penalty = config.error_utilization_penalty.map_or(1.0, |penalty| f64::from(penalty.value));
    if !(0.0..f64::INFINITY).contains(&error_penalty) {
        return Err("error_utilization_penalty must be a number that is not negative".into());
    }
    let oob_period = period("oob_reporting_period", config.oob_reporting_period, 10)?;
    Ok(WrrConfig {
        oob_period: config.enable_oob_load_report.is_some_and(|on| on.value).then_some(oob_period),
        blackout: period("blackout_period", config.blackout_period, 10)?,
        expiration: period("weight_expiration_period", config.weight_expiration_period, 180)?,
        update_period: period("weight_update_period", config.weight_update_period, 1)?
            .max(MIN_WEIGHT_UPDATE_PERIOD),
        error_penalty,
    })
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
