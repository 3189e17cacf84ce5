//! The load table as Prometheus counters.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;
use tokio::time::Instant;

use super::table::{LoadCounts, LoadKey, LoadTable};

#[derive(Debug)]
pub(crate) struct LoadCounters(pub(crate) Arc<LoadTable>);

impl Collector for LoadCounters {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let rows = self.0.totals(Instant::now());
        let mut counter = |name, help, value: fn(&LoadKey, &LoadCounts) -> Option<u64>| {
            let mut family = encoder.encode_descriptor(name, help, None, MetricType::Counter)?;
            rows.iter().filter_map(|(key, counts)| Some((key, value(key, counts)?))).try_for_each(
                |(key, value)| {
                    let zone = key.zone.as_deref().unwrap_or_default();
                    let labels = [("service", &*key.service), ("zone", zone)];
                    family.encode_family(&labels)?.encode_counter::<NoLabelSet, _, u64>(&value, None)
                },
            )
        };
        counter(
            "load_requests",
            "Requests that clients report, by the zone of their backend.",
            |_, counts| Some(counts.requests),
        )?;
        counter("load_errors", "Reported requests that failed.", |_, counts| Some(counts.errors))?;
        counter(
            "load_cross_zone_requests",
            "Reported requests from callers in another zone.",
            |key, counts| key.zone.is_some().then_some(counts.cross_zone),
        )?;
        counter(
            "load_dropped_requests",
            "Requests that clients report as sent to no backend.",
            |_, counts| Some(counts.dropped).filter(|&dropped| dropped > 0),
        )
    }
}
