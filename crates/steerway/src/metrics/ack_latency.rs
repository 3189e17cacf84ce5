//! A histogram of the time from a change to its ACK. `prometheus_client`'s cannot be read back, and locks.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Unit;

const BOUNDS: [f64; 14] =
    [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, f64::INFINITY];

#[derive(Debug, Clone, Default)]
pub(crate) struct AckLatency(Arc<HistogramCells>);

#[derive(Debug, Default)]
struct HistogramCells {
    buckets: [AtomicU64; BOUNDS.len()],
    sum_micros: AtomicU64,
}

impl AckLatency {
    pub(super) fn observe(&self, delay: Duration) {
        self.0.buckets[BOUNDS.partition_point(|&bound| bound < delay.as_secs_f64())].fetch_add(1, Relaxed);
        self.0.sum_micros.fetch_add(delay.as_micros() as u64, Relaxed);
    }

    /// Each bucket's upper bound and its count, which is not cumulative.
    pub(crate) fn buckets(&self) -> Vec<(f64, u64)> {
        BOUNDS.into_iter().zip(self.0.buckets.iter().map(|count| count.load(Relaxed))).collect()
    }
}

impl Collector for AckLatency {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let help = "Time from publishing a change until a client ACKed it.";
        let buckets = self.buckets();
        let sum = self.0.sum_micros.load(Relaxed) as f64 / 1e6;
        let count = buckets.iter().map(|(_, count)| count).sum();
        encoder
            .encode_descriptor("xds_change_to_ack", help, Some(&Unit::Seconds), MetricType::Histogram)?
            .encode_histogram::<NoLabelSet>(sum, count, &buckets, None)
    }
}
