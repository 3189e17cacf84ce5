//! A rising share of requests for a new backend.

use std::time::Duration;

use envoy_types::pb::envoy::config::cluster::v3::cluster::{
    LbConfig, LbPolicy, RoundRobinLbConfig, SlowStartConfig,
};
use envoy_types::pb::envoy::config::core::v3::RuntimeDouble;
use envoy_types::pb::envoy::r#type::v3::Percent;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::NonZeroDuration;

use crate::envoy::{ProxyView, Target};
use crate::policy::{NoKey, Policy, Scope};
use crate::proto::duration;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        set(SlowStartConfig { slow_start_window: duration(self.0), ..Default::default() }, target);
    }
}

/// A slow start whose weight need not rise in a straight line.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlowStartCurve {
    pub window: Duration,
    /// Envoy's `aggression`, in thousandths. At least 1.
    pub aggression: u32,
    /// At most 100.
    pub min_weight_percent: u32,
}

impl Policy for SlowStartCurve {
    const KEY: &'static str = SlowStart::KEY;
    const DESCRIPTION: &'static str = SlowStart::DESCRIPTION;
    const SCOPES: &'static [Scope] = SlowStart::SCOPES;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        SlowStart(self.window).summary()
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        let &Self { window, aggression, min_weight_percent } = self;
        let default_value = f64::from(aggression) / 1000.0;
        let config = SlowStartConfig {
            slow_start_window: duration(window),
            aggression: Some(RuntimeDouble { default_value, runtime_key: "steerway.aggression".into() }),
            min_weight_percent: Some(Percent { value: min_weight_percent.into() }),
        };
        set(config, target);
    }
}

fn set(config: SlowStartConfig, target: &mut Target<'_>) {
    let Target::Cluster(cluster) = target else { return };
    let slow_start_config = Some(config);
    if let Some(LbConfig::LeastRequestLbConfig(config)) = &mut cluster.lb_config {
        config.slow_start_config = slow_start_config;
    } else if cluster.lb_policy() == LbPolicy::RoundRobin {
        cluster.lb_config = Some(LbConfig::RoundRobinLbConfig(RoundRobinLbConfig { slow_start_config }));
    }
}
