//! The time from a change to its acknowledgement. The library's histogram cannot be read back, and locks.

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
pub(crate) struct Landing(Arc<Counts>);

#[derive(Debug, Default)]
struct Counts {
    buckets: [AtomicU64; BOUNDS.len()],
    micros: AtomicU64,
}

impl Landing {
    pub(super) fn observe(&self, delay: Duration) {
        self.0.buckets[BOUNDS.partition_point(|&bound| bound < delay.as_secs_f64())].fetch_add(1, Relaxed);
        self.0.micros.fetch_add(delay.as_micros() as u64, Relaxed);
    }

    /// Each bound, and the count that no lower one has.
    pub(crate) fn buckets(&self) -> Vec<(f64, u64)> {
        BOUNDS.into_iter().zip(self.0.buckets.iter().map(|count| count.load(Relaxed))).collect()
    }
}

impl Collector for Landing {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let (help, buckets) = ("From the publishing of a change until a client accepted it.", self.buckets());
        let (sum, count) =
            (self.0.micros.load(Relaxed) as f64 / 1e6, buckets.iter().map(|(_, count)| count).sum());
        encoder
            .encode_descriptor("xds_change_to_ack", help, Some(&Unit::Seconds), MetricType::Histogram)?
            .encode_histogram::<NoLabelSet>(sum, count, &buckets, None)
    }
}
