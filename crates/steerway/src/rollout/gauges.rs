//! The rollouts as Prometheus gauges.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use steerway_rollout::{RolloutPhase, RolloutStatus};

use super::shared::SharedRollouts;

pub(crate) struct RolloutGauges(pub(crate) Arc<SharedRollouts>);

impl fmt::Debug for RolloutGauges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RolloutGauges").finish_non_exhaustive()
    }
}

impl Collector for RolloutGauges {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let rollouts = self.0.statuses();
        let mut gauge = |name, help, value: fn(&RolloutStatus) -> usize| {
            let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            rollouts.iter().try_for_each(|rollout| {
                let labels =
                    [("proxy", &*rollout.proxy), ("tenant", rollout.tenant.as_deref().unwrap_or_default())];
                family.encode_family(&labels)?.encode_gauge(&(value(rollout) as i64))
            })
        };
        gauge("rollout_stage", "The stage that a change is in or has halted in, from 1.", |rollout| {
            rollout.stage
        })?;
        gauge("rollout_envoys", "The Envoys that are to have a staged change.", |rollout| rollout.envoys)?;
        gauge("rollout_halted", "1 if a change has halted.", |rollout| {
            (rollout.phase == RolloutPhase::Halted).into()
        })?;
        let help = "The proxies whose state of rollouts this replica cannot store.";
        let mut unstored =
            encoder.encode_descriptor("rollout_states_not_stored", help, None, MetricType::Gauge)?;
        unstored.encode_gauge(&(self.0.store_errors().len() as i64))
    }
}
