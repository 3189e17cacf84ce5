//! Finds the endpoints that a supervised Envoy sees failing, for its stream to report to the replica.
//!
//! Envoy's admin interface runs on its main thread. A filtered `/stats` costs it about as much as all of `/clusters`,
//! so there is no cheaper signal to wait for, and the interval grows with the cost instead.

mod clusters;
mod tracker;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use steerway_xds::internal::HealthReport;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use self::clusters::ClustersParser;
use self::tracker::HostTracker;
use crate::envoy_admin::EnvoyAdmin;

/// A header by which the supervised Envoy's stream differs from those of other local clients.
pub(crate) const SUPERVISED_HEADER: &str = "steerway-supervised";

const MIN_INTERVAL: Duration = Duration::from_secs(2);
const MAX_INTERVAL: Duration = Duration::from_secs(30);
/// The interval as a multiple of the time that a reading takes.
const COST_FACTOR: u32 = 100;
const READ_TIMEOUT: Duration = Duration::from_secs(20);

/// The current report. Envoy is read only while a stream subscribes to it.
#[derive(Default)]
pub(crate) struct EnvoyHealth(watch::Sender<Option<Arc<HealthReport>>>);

pub(crate) struct ReportSubscription {
    reports: watch::Receiver<Option<Arc<HealthReport>>>,
    /// Whether `changed` has seen a report that `poll_request` has yet to take.
    is_pending: bool,
}

impl EnvoyHealth {
    pub(crate) fn subscribe(&self) -> ReportSubscription {
        ReportSubscription { reports: self.0.subscribe(), is_pending: true }
    }

    pub(crate) async fn poll(&self, envoy: &EnvoyAdmin) -> Infallible {
        let mut tracker = HostTracker::new(Instant::now().into_std());
        let mut last_cost = Duration::ZERO;
        let mut interval = MIN_INTERVAL;
        let mut failures = 0u32;
        loop {
            sleep(interval).await;
            if self.0.receiver_count() == 0 {
                // The next server must not get an outdated report.
                self.0.send_replace(None);
                interval = MIN_INTERVAL;
                continue;
            }
            let start = Instant::now();
            let outcome = timeout(READ_TIMEOUT, read(envoy, &mut tracker))
                .await
                .with_context(|| format!("Envoy has not listed its clusters in {READ_TIMEOUT:?}"))
                .flatten();
            // The lower of two, since one reading may have waited while Envoy applied a change.
            let cost = start.elapsed();
            interval = (cost.min(last_cost) * COST_FACTOR).clamp(MIN_INTERVAL, MAX_INTERVAL);
            last_cost = cost;

            // One failure is no cause for a warning: Envoy may be exiting.
            match (&outcome, failures) {
                (Err(error), 1) => tracing::warn!(
                    cause = format!("{error:#}"),
                    "cannot read Envoy's clusters, so `steerway explain` lacks its view of the endpoints"
                ),
                (Ok(_), 2..) => tracing::info!("Envoy's clusters can be read again"),
                _ => {}
            }
            failures = if outcome.is_ok() { 0 } else { failures.saturating_add(1) };
            self.publish(outcome.unwrap_or(HealthReport { is_withdrawn: true, ..Default::default() }));
        }
    }

    fn publish(&self, report: HealthReport) {
        if self.0.borrow().as_deref() != Some(&report) {
            self.0.send_replace(Some(Arc::new(report)));
        }
    }
}

impl ReportSubscription {
    /// The report as a request, if it has changed since it was last taken.
    pub(crate) fn poll_request(&mut self) -> Option<Vec<u8>> {
        if !std::mem::take(&mut self.is_pending) {
            return None;
        }
        self.reports.borrow_and_update().as_deref().map(HealthReport::to_request)
    }

    /// Ends when the report changes. Safe to cancel.
    pub(crate) async fn changed(&mut self) {
        // The agent holds the sender, so this cannot fail.
        self.reports.changed().await.unwrap_or_default();
        self.is_pending = true;
    }
}

async fn read(envoy: &EnvoyAdmin, tracker: &mut HostTracker) -> Result<HealthReport> {
    let mut chunks = envoy.clusters().await?.into_data_stream();
    let mut parser = ClustersParser::default();
    let mut reading = tracker.begin(Instant::now().into_std());
    while let Some(chunk) = chunks.next().await {
        parser.push(&chunk.context("Envoy's response broke off")?, |host| reading.add(&host));
    }
    Ok(reading.finish())
}
