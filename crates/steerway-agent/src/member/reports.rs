//! Puts the member's report among the requests of one stream to a server.

use std::time::Duration;

use steerway_xds::internal::MemberReport;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

const MIN_INTERVAL: Duration = Duration::from_millis(10);
/// A report costs the server in proportion to its destinations, so a Pod that scans the network must wait longer.
const INTERVAL_PER_DESTINATION: Duration = Duration::from_micros(250);

pub(crate) struct ReportSender {
    report: watch::Receiver<MemberReport>,
    /// When the next report may go. `None` before the stream's first request.
    due: Option<Instant>,
}

impl ReportSender {
    pub(crate) fn new(report: watch::Receiver<MemberReport>) -> Self {
        Self { report, due: None }
    }

    /// The server must know the destinations before it answers, or it would remove them.
    pub(crate) fn attach_if_first(&mut self, request: &mut Vec<u8>) {
        if self.due.is_none() {
            self.report.borrow_and_update().attach_to(request);
            self.due = Some(Instant::now());
        }
    }

    pub(crate) fn poll_request(&mut self) -> Option<Vec<u8>> {
        let now = Instant::now();
        if now < self.due? || !self.report.has_changed().unwrap_or_default() {
            return None;
        }
        let report = self.report.borrow_and_update();
        self.due = Some(now + MIN_INTERVAL + INTERVAL_PER_DESTINATION * report.destinations.len() as u32);
        Some(report.to_request())
    }

    /// Ends when `poll_request` may have something new. It is safe to cancel.
    pub(crate) async fn changed(&mut self) {
        match self.due {
            Some(due) if self.report.has_changed().unwrap_or_default() => {
                // A report that is due and unsent waits for room in the stream.
                sleep_until(due.max(Instant::now() + Duration::from_millis(1))).await
            }
            Some(_) if self.report.changed().await.is_ok() => self.report.mark_changed(),
            _ => std::future::pending().await,
        }
    }
}
