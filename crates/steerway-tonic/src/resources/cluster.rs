//! Clusters (gRFCs A27 and A37), with their limits (A32) and outlier detection (A50).

use std::sync::Arc;
use std::time::Duration;

use envoy_types::pb::envoy::config::cluster::v3::cluster::{ClusterDiscoveryType, DiscoveryType};
use envoy_types::pb::envoy::config::cluster::v3::{self as api};
use envoy_types::pb::envoy::config::core::v3::{RoutingPriority, TransportSocket};
use envoy_types::pb::envoy::extensions::clusters::aggregate::v3::ClusterConfig;
use steerway_client::internal::ResourceName;
use steerway_client::{Bootstrap, Decode, ResourceType};
use steerway_net::ClientTls;

use super::listener::same_server;
use super::{EndpointsUpdate, LbAlgorithm, LbPolicyConfig, Result, decode, duration, is, tls, uint};

/// Enough for two lost SYNs to be sent again.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A floor, so that a mistaken outlier detection interval cannot keep the channel busy.
const MIN_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub(crate) struct ClusterUpdate {
    pub(crate) discovery: ClusterDiscovery,
    pub(crate) policy: LbPolicyConfig,
    pub(crate) max_requests: u32,
    pub(crate) reports_load: bool,
    pub(crate) connect_timeout: Duration,
    pub(crate) outlier_detection: Option<OutlierDetectionSettings>,
    pub(crate) security: Option<ClientTls>,
    /// The transport socket that `security` was built from, to tell whether it has changed.
    pub(crate) transport: Option<TransportSocket>,
}

#[derive(Debug)]
pub(crate) enum ClusterDiscovery {
    /// With the EDS `service_name`, if there is one.
    Eds(Option<ResourceName>),
    Dns(Arc<EndpointsUpdate>),
    Aggregate(Vec<ResourceName>),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct OutlierDetectionSettings {
    pub(crate) interval: Duration,
    pub(crate) base_ejection: Duration,
    pub(crate) max_ejection: Duration,
    pub(crate) max_ejected_percent: u32,
    /// The threshold is in thousandths of a standard deviation.
    pub(crate) success_rate: EjectionRule,
    /// The threshold is in percent.
    pub(crate) failure_percentage: EjectionRule,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct EjectionRule {
    pub(crate) enforced_percent: u32,
    pub(crate) threshold: u32,
    pub(crate) minimum_hosts: u32,
    pub(crate) request_volume: u32,
}

impl ClusterUpdate {
    /// Empty if it is the cluster's own name.
    pub(crate) fn eds_service_name(&self) -> &str {
        if let ClusterDiscovery::Eds(Some(name)) = &self.discovery { name } else { "" }
    }
}

impl Decode for ClusterUpdate {
    fn resource_type() -> ResourceType {
        ResourceType::CLUSTER
    }

    fn decode(bytes: &[u8], bootstrap: &Bootstrap) -> Result<Self> {
        let cluster: api::Cluster = decode(bytes)?;
        let discovery = discovery(&cluster)?;
        if !cluster.transport_socket_matches.is_empty() {
            return Err("transport_socket_matches is not supported: use transport_socket".into());
        }
        let thresholds = cluster.circuit_breakers.iter().flat_map(|breakers| &breakers.thresholds);
        let limit = thresholds
            .clone()
            .find(|limits| limits.priority() == RoutingPriority::Default)
            .and_then(|limits| limits.max_requests);
        Ok(Self {
            policy: match discovery {
                // Each member has a policy of its own (gRFC A75).
                ClusterDiscovery::Aggregate(_) => {
                    LbPolicyConfig { by_locality: false, algorithm: LbAlgorithm::RoundRobin }
                }
                _ => LbPolicyConfig::of(&cluster)?,
            },
            discovery,
            max_requests: uint(limit, 1024),
            // gRPC rejects any other server, but calls matter more than their reports.
            reports_load: same_server("lrs_server", cluster.lrs_server.clone()).is_ok(),
            connect_timeout: duration("connect_timeout", cluster.connect_timeout)?
                .filter(|limit| !limit.is_zero())
                .unwrap_or(CONNECT_TIMEOUT),
            outlier_detection: (cluster.outlier_detection.as_ref().map(outlier_detection).transpose()?)
                .filter(|own| {
                    own.success_rate.enforced_percent + own.failure_percentage.enforced_percent > 0
                }),
            security: cluster
                .transport_socket
                .as_ref()
                .map(|socket| tls::upstream(socket, bootstrap))
                .transpose()?,
            transport: cluster.transport_socket,
        })
    }
}

fn discovery(cluster: &api::Cluster) -> Result<ClusterDiscovery> {
    match &cluster.cluster_discovery_type {
        Some(ClusterDiscoveryType::Type(kind)) if *kind == DiscoveryType::Eds as i32 => {
            let config = cluster.eds_cluster_config.clone().unwrap_or_default();
            same_server("eds_config", config.eds_config)?;
            Ok(ClusterDiscovery::Eds((!config.service_name.is_empty()).then(|| config.service_name.into())))
        }
        Some(ClusterDiscoveryType::Type(kind)) if *kind == DiscoveryType::LogicalDns as i32 => {
            Ok(ClusterDiscovery::Dns(Arc::new(EndpointsUpdate::of_one_name(
                cluster.load_assignment.clone().unwrap_or_default(),
            )?)))
        }
        Some(ClusterDiscoveryType::ClusterType(custom)) => {
            let config = custom.typed_config.as_ref().filter(|config| is::<ClusterConfig>(config));
            let members = decode::<ClusterConfig>(
                &config.ok_or("the only cluster_type that is supported is aggregate")?.value,
            )?
            .clusters;
            if members.is_empty() {
                return Err("an aggregate cluster needs a member".into());
            }
            Ok(ClusterDiscovery::Aggregate(members.into_iter().map(ResourceName::from).collect()))
        }
        _ => Err("its type must be EDS, LOGICAL_DNS or aggregate".into()),
    }
}

fn outlier_detection(config: &api::OutlierDetection) -> Result<OutlierDetectionSettings> {
    let percent = |field: &str, value, default| match uint(value, default) {
        share @ ..=100 => Ok(share),
        _ => Err(format!("{field} is above 100")),
    };
    let base_ejection =
        duration("base_ejection_time", config.base_ejection_time)?.unwrap_or(Duration::from_secs(30));
    Ok(OutlierDetectionSettings {
        interval: duration("interval", config.interval)?.unwrap_or(Duration::from_secs(10)).max(MIN_INTERVAL),
        base_ejection,
        max_ejection: duration("max_ejection_time", config.max_ejection_time)?
            .unwrap_or(Duration::from_secs(300))
            .max(base_ejection),
        max_ejected_percent: percent("max_ejection_percent", config.max_ejection_percent, 10)?,
        success_rate: EjectionRule {
            enforced_percent: percent("enforcing_success_rate", config.enforcing_success_rate, 100)?,
            threshold: uint(config.success_rate_stdev_factor, 1900),
            minimum_hosts: uint(config.success_rate_minimum_hosts, 5),
            request_volume: uint(config.success_rate_request_volume, 100),
        },
        failure_percentage: EjectionRule {
            enforced_percent: percent(
                "enforcing_failure_percentage",
                config.enforcing_failure_percentage,
                0,
            )?,
            threshold: percent("failure_percentage_threshold", config.failure_percentage_threshold, 85)?,
            minimum_hosts: uint(config.failure_percentage_minimum_hosts, 5),
            request_volume: uint(config.failure_percentage_request_volume, 50),
        },
    })
}
