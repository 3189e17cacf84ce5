//! Receives the health reports that an agent sends among a stream's requests.

use std::sync::Arc;
use std::time::{Duration, Instant};

use steerway_xds::internal::HealthReport;
use tonic::Status;

use crate::rate_limiter::RateLimiter;

/// An agent sends at most half as often. The burst is for reports that a stalled network delivers together.
const INTERVAL: Duration = Duration::from_secs(1);
const BURST: u32 = 100;

/// A stream's last report.
#[derive(Debug)]
pub struct ReceivedReport {
    pub report: HealthReport,
    pub at: Instant,
    rate_limiter: RateLimiter,
}

pub(super) fn receive(
    request: &[u8],
    last: Option<&ReceivedReport>,
    now: Instant,
) -> Result<Arc<ReceivedReport>, Status> {
    let mut rate_limiter = last.map(|last| last.rate_limiter).unwrap_or_default();
    if !rate_limiter.admit(now, INTERVAL, BURST) {
        return Err(Status::out_of_range(format!(
            "a stream may send {BURST} health reports, and then one every {INTERVAL:?}"
        )));
    }
    let too_large = || {
        Status::out_of_range(format!(
            "a health report may have {} endpoints and {} bytes",
            HealthReport::MAX_ENDPOINTS,
            HealthReport::MAX_BYTES
        ))
    };
    if request.len() > HealthReport::MAX_BYTES {
        return Err(too_large());
    }
    let report = HealthReport::from_request(request)
        .map_err(|error| Status::invalid_argument(format!("a health report is malformed: {error}")))?;
    if report.failing.len() > HealthReport::MAX_ENDPOINTS {
        return Err(too_large());
    }
    Ok(Arc::new(ReceivedReport { report, at: now, rate_limiter }))
}
