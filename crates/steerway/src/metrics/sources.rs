//! How each source is doing, read at each scrape.

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::gauge::ConstGauge;

use crate::source::{Board, Line};

impl Collector for Board {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let lines = self.lines();
        let mut gauge = |name, help, value: fn(&Line) -> u64| {
            let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            lines.iter().try_for_each(|(source, line)| {
                ConstGauge::new(value(line)).encode(family.encode_family(&[("source", *source)])?)
            })
        };
        // At least 1, so that it also tells whether there is trouble.
        gauge(
            "source_age_seconds",
            "For how long a source has been invalid or out of reach, or 0.",
            |line| line.trouble.as_ref().map_or(0, |trouble| trouble.age().as_secs().max(1)),
        )?;
        gauge("source_faults", "Faults that each spoil one object of a source.", |line| {
            line.faults().count() as u64
        })
    }
}
