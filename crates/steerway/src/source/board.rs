//! How each source is doing.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::gauge::ConstGauge;
use tokio::time::Instant;

#[derive(Debug, Clone, Default)]
pub(crate) struct Board(Arc<Mutex<BTreeMap<&'static str, Option<Trouble>>>>);

/// Why what a source last gave may be out of date.
#[derive(Debug, Clone)]
pub(crate) struct Trouble {
    /// Any client may read it.
    pub(crate) summary: &'static str,
    /// For the operator.
    pub(crate) cause: String,
    since: Instant,
}

impl Trouble {
    /// In whole seconds.
    pub(crate) fn age(&self) -> Duration {
        Duration::from_secs(self.since.elapsed().as_secs())
    }
}

/// One source's line on the board.
#[derive(Debug, Clone)]
pub(crate) struct Reporter {
    board: Board,
    source: &'static str,
}

impl Board {
    pub(crate) fn reporter(&self, source: &'static str) -> Reporter {
        self.0.lock().insert(source, None);
        Reporter { board: self.clone(), source }
    }

    pub(crate) fn troubles(&self) -> Vec<Trouble> {
        self.0.lock().values().flatten().cloned().collect()
    }
}

impl Reporter {
    /// `since` is when the source was last known to be current. An earlier trouble keeps its own.
    pub(crate) fn trouble(&self, summary: &'static str, cause: String, since: Instant) {
        let mut board = self.board.0.lock();
        let line = board.entry(self.source).or_default();
        *line = Some(Trouble { summary, cause, since: line.as_ref().map_or(since, |earlier| earlier.since) });
    }

    /// Returns whether it was in trouble.
    pub(crate) fn well(&self) -> bool {
        self.board.0.lock().insert(self.source, None).flatten().is_some()
    }
}

impl Collector for Board {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let help = "For how long a source has been invalid or out of reach, or 0.";
        let mut family = encoder.encode_descriptor("source_age_seconds", help, None, MetricType::Gauge)?;
        for (source, trouble) in self.0.lock().iter() {
            // At least 1, so that it also tells whether there is trouble.
            let age = trouble.as_ref().map_or(0, |trouble| trouble.age().as_secs().max(1));
            ConstGauge::new(age).encode(family.encode_family(&[("source", *source)])?)?;
        }
        Ok(())
    }
}
