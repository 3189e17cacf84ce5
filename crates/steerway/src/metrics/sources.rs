//! How each source is doing, read at each scrape.

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::gauge::ConstGauge;

use steerway_model::source::{SourceRegistry, SourceState};

#[derive(Debug)]
pub(crate) struct SourceGauges(pub(crate) SourceRegistry);

impl Collector for SourceGauges {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let lines = self.0.states();
        let mut gauge = |name, help, value: fn(&SourceState) -> u64| {
            let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            lines.iter().try_for_each(|(source, line)| {
                ConstGauge::new(value(line)).encode(family.encode_family(&[("source", *source)])?)
            })
        };
        // At least 1, so that it also tells whether there is trouble.
        gauge(
            "source_age_seconds",
            "For how long a source has been invalid or out of reach, or 0.",
            |line| line.error.as_ref().map_or(0, |trouble| trouble.age().as_secs().max(1)),
        )?;
        gauge("source_faults", "Faults that each spoil one object of a source.", |line| {
            line.object_errors().count() as u64
        })
    }
}
