//! A rising share of requests for a new backend.

use std::time::Duration;

use envoy_types::pb::envoy::config::cluster::v3::cluster::{
    LbConfig, LbPolicy, RoundRobinLbConfig, SlowStartConfig,
};
use steerway_model::config::formats::NonZeroDuration;

use crate::envoy::{ProxyView, Target};
use crate::policy::{Policy, Scope};
use crate::proto::duration;

#[derive(Debug, PartialEq, Eq)]
pub struct SlowStart(pub Duration);

impl From<Duration> for SlowStart {
    fn from(window: Duration) -> Self {
        Self(window)
    }
}

impl Policy for SlowStart {
    const KEY: &'static str = "slow_start";
    const DESCRIPTION: &'static str =
        "The time over which Envoy raises a new backend's weight from a tenth to all of it.";
    const SCOPES: &'static [Scope] = &[Scope::Service];

    type Format = NonZeroDuration;

    fn summary(&self) -> String {
        humantime::format_duration(self.0).to_string()
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        let Target::Cluster(cluster) = target else { return };
        let slow_start_config =
            Some(SlowStartConfig { slow_start_window: duration(self.0), ..Default::default() });
        if let Some(LbConfig::LeastRequestLbConfig(config)) = &mut cluster.lb_config {
            config.slow_start_config = slow_start_config;
        } else if cluster.lb_policy() == LbPolicy::RoundRobin {
            cluster.lb_config = Some(LbConfig::RoundRobinLbConfig(RoundRobinLbConfig { slow_start_config }));
        }
    }
}
