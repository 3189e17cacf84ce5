//! Receives the reports that the agent of a member of the mesh sends among a stream's requests.

use std::sync::Arc;
use std::time::{Duration, Instant};

use steerway_xds::internal::MemberReport;
use tonic::Status;

use crate::rate_limiter::RateLimiter;

/// An agent sends at most half as often. The burst is for reports that a stalled network delivers together.
const INTERVAL: Duration = Duration::from_millis(5);
const BURST: u32 = 2000;

pub(crate) type ReportObserver = Arc<dyn Fn() + Send + Sync>;

#[derive(Default)]
pub(crate) struct MemberReports {
    pub(crate) last: Option<Arc<MemberReport>>,
    /// It is called after each report but the first.
    pub(crate) observer: Option<ReportObserver>,
    rate_limiter: RateLimiter,
}

impl MemberReports {
    pub(super) fn receive(&mut self, encoded: &[u8], now: Instant) -> Result<(), Status> {
        if !self.rate_limiter.admit(now, INTERVAL, BURST) {
            return Err(Status::out_of_range(format!(
                "a member may send {BURST} reports, and then one every {INTERVAL:?}"
            )));
        }
        let too_large = || {
            Status::out_of_range(format!(
                "a member's report may have {} destinations, {} upstreams, {} roots and {} bytes",
                MemberReport::MAX_DESTINATIONS,
                MemberReport::MAX_UPSTREAMS,
                MemberReport::MAX_ROOTS,
                MemberReport::MAX_BYTES
            ))
        };
        if encoded.len() > MemberReport::MAX_BYTES {
            return Err(too_large());
        }
        let report = MemberReport::from_bytes(encoded)
            .map_err(|error| Status::invalid_argument(format!("a member's report is malformed: {error}")))?;
        if !report.is_within_limits() {
            return Err(too_large());
        }
        self.last = Some(Arc::new(report));
        Ok(())
    }
}
