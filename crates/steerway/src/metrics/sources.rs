//! Gauges of each source's health, read at each scrape.

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::gauge::ConstGauge;
use steerway_model::source::{SourceRegistry, SourceState};

#[derive(Debug)]
pub(crate) struct SourceGauges(pub(crate) SourceRegistry);

impl Collector for SourceGauges {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let states = self.0.states();
        let mut gauge = |name, help, value: fn(&SourceState) -> u64| {
            let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            states.iter().try_for_each(|(source, state)| {
                ConstGauge::new(value(state)).encode(family.encode_family(&[("source", *source)])?)
            })
        };
        // A failing source has an age of at least 1, so that 0 always means healthy.
        gauge("source_age_seconds", "How long a source has been invalid or unreachable, or 0.", |state| {
            state.error.as_ref().map_or(0, |error| error.age().as_secs().max(1))
        })?;
        gauge("source_faults", "Errors in a source that each affect only one object.", |state| {
            state.object_errors().count() as u64
        })
    }
}
