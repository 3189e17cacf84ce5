//! Load balancing policies.

use envoy_types::pb::envoy::config::cluster::v3::{self as api, Cluster, cluster::LbPolicy};
use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::extensions::load_balancing_policies as policies;
use prost::Name;
use steerway_model::{Balancer, Service};
use steerway_policy::prefer_zone::PreferZone;
use steerway_policy::proto::{any, uint};

use crate::xds::endpoints::is_weighted;

/// A backend that answers nothing gets a request only if every choice falls on it: 0.4% of them among three
/// backends. A full scan would cost in proportion to the endpoints, send every request to a backend that fails
/// fast, and pick that one again for each retry.
const CHOICE_COUNT: u32 = 5;

pub(super) fn apply_for_envoy(balancer: Option<&Balancer>, cluster: &mut Cluster) {
    use api::cluster::{LbConfig, LeastRequestLbConfig};

    let least_request = |bias| {
        let active_request_bias = Some(core::RuntimeDouble {
            default_value: bias,
            runtime_key: "steerway.active_request_bias".into(),
        });
        let config = LeastRequestLbConfig {
            choice_count: uint(CHOICE_COUNT),
            active_request_bias,
            ..Default::default()
        };
        (LbPolicy::LeastRequest, Some(LbConfig::LeastRequestLbConfig(config)))
    };
    let (policy, config) = match balancer {
        // The bias counts only where weights differ. With none, those are exact shares.
        None => least_request(0.0),
        Some(Balancer::LeastRequest) => least_request(1.0),
        Some(Balancer::RoundRobin) => (LbPolicy::RoundRobin, None),
        Some(Balancer::Random) => (LbPolicy::Random, None),
        Some(Balancer::WeightedRoundRobin) => {
            cluster.load_balancing_policy =
                Some(api::LoadBalancingPolicy { policies: vec![weighted_round_robin()] });
            return;
        }
        Some(Balancer::RingHash { .. }) => (LbPolicy::RingHash, None),
    };
    cluster.lb_policy = policy.into();
    cluster.lb_config = config;
}

/// A gRPC client takes the first policy that it knows (gRFC A52), and every one knows round robin.
pub(super) fn for_grpc(service: &Service) -> api::LoadBalancingPolicy {
    use policies::ring_hash::v3::{RingHash, ring_hash::HashFunction};

    let list = |first: Option<api::load_balancing_policy::Policy>| api::LoadBalancingPolicy {
        policies: first
            .into_iter()
            .chain([policy("round_robin", &policies::round_robin::v3::RoundRobin::default())])
            .collect(),
    };
    let flat = list(match service.settings.balancer {
        None | Some(Balancer::RoundRobin | Balancer::Random) => None,
        Some(Balancer::WeightedRoundRobin) => Some(weighted_round_robin()),
        Some(Balancer::LeastRequest) => {
            Some(policy("least_request", &policies::least_request::v3::LeastRequest::default()))
        }
        Some(Balancer::RingHash { .. }) => {
            let ring = RingHash { hash_function: HashFunction::XxHash.into(), ..Default::default() };
            return list(Some(policy("ring_hash", &ring)));
        }
    });
    // Picking a locality first is the only way to weigh, but it balances worse, so only if need be.
    if !is_weighted(service) && !PreferZone::is_on(service) {
        return flat;
    }
    list(Some(policy(
        "wrr_locality",
        &policies::wrr_locality::v3::WrrLocality { endpoint_picking_policy: Some(flat) },
    )))
}

fn weighted_round_robin() -> api::load_balancing_policy::Policy {
    let config = policies::client_side_weighted_round_robin::v3::ClientSideWeightedRoundRobin::default();
    policy("client_side_weighted_round_robin", &config)
}

fn policy(name: &str, config: &impl Name) -> api::load_balancing_policy::Policy {
    let name = format!("envoy.load_balancing_policies.{name}");
    api::load_balancing_policy::Policy {
        typed_extension_config: Some(core::TypedExtensionConfig { name, typed_config: Some(any(config)) }),
    }
}
