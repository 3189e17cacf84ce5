//! ClientGauges of the sync status of this replica's clients.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Unit;

use super::api::{ClientState, Counts, seconds_since};
use super::clients::{count_by_state, group_streams};
use crate::replica::Replica;

pub(crate) struct ClientGauges(pub(crate) Arc<Replica>);

impl fmt::Debug for ClientGauges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientGauges").finish_non_exhaustive()
    }
}

impl Collector for ClientGauges {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let clients = group_streams(self.0.streams());
        let Counts { synced, behind, rejecting } = count_by_state(&clients);
        let mut family =
            encoder.encode_descriptor("clients", "Clients by sync state.", None, MetricType::Gauge)?;
        for (state, count) in [("in_step", synced), ("behind", behind), ("rejecting", rejecting)] {
            family.encode_family(&[("state", state)])?.encode_gauge(&(count as i64))?;
        }
        let oldest = clients
            .iter()
            .filter(|client| client.state == ClientState::Behind)
            .filter_map(|client| client.behind_since())
            .min();
        let help = "The longest that any client has been behind without rejecting, or 0.";
        encoder
            .encode_descriptor("clients_longest_behind", help, Some(&Unit::Seconds), MetricType::Gauge)?
            .encode_gauge(&oldest.map_or(0.0, seconds_since))
    }
}
