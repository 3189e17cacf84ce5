//! The programs' own log and the simulation's, under the virtual time.

use tokio::time::Instant;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::prelude::*;

struct ElapsedTime(Instant);

impl FormatTime for ElapsedTime {
    fn format_time(&self, out: &mut Writer<'_>) -> std::fmt::Result {
        write!(out, "{:7.3}", self.0.elapsed().as_secs_f64())
    }
}

/// Logging is always on, so that a replay does nothing that the first run did not.
pub(crate) fn start() {
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_ansi(false);
    // A replay needs the routine lines about streams too.
    let streams = [
        "steerway::control::event_log",
        "steerway::replica::rebalance_loop",
        "steerway_agent::stream",
        "steerway_client::upstream",
    ];
    let own = Targets::new()
        .with_target("steerway", Level::INFO)
        .with_target("simulation", Level::INFO)
        .with_targets(streams.map(|target| (target, Level::DEBUG)));
    tracing_subscriber::registry().with(lines.with_timer(ElapsedTime(Instant::now()))).with(own).init();
}
