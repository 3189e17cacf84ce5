//! How this replica's clients stand, as metrics.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Unit;

use super::api::{ClientState, Counts};
use super::{clients, seconds_since, survey};
use crate::replica::Replica;

pub(crate) struct Gauges(pub(crate) Arc<Replica>);

impl fmt::Debug for Gauges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gauges").finish_non_exhaustive()
    }
}

impl Collector for Gauges {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let rows = clients::rows(self.0.members());
        let Counts { in_step, behind, rejecting } = survey::counts(&rows);
        let mut family =
            encoder.encode_descriptor("clients", "Clients by how they stand.", None, MetricType::Gauge)?;
        for (state, count) in [("in_step", in_step), ("behind", behind), ("rejecting", rejecting)] {
            family.encode_family(&[("state", state)])?.encode_gauge(&(count as i64))?;
        }
        let oldest = rows
            .iter()
            .filter(|row| row.state == ClientState::Behind)
            .filter_map(|row| row.behind_since())
            .min();
        let help = "The longest that any client has been behind without rejecting, or 0.";
        encoder
            .encode_descriptor("clients_longest_behind", help, Some(&Unit::Seconds), MetricType::Gauge)?
            .encode_gauge(&oldest.map_or(0.0, seconds_since))
    }
}
