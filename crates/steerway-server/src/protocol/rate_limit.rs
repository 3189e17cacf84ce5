use std::time::{Duration, Instant};

use tonic::Status;

use crate::limits::{REQUEST_BURST, REQUESTS_PER_SECOND};

/// GCRA rate limiter for a stream's requests; the field is the theoretical arrival time.
pub(super) struct RequestRateLimiter(pub(super) Instant);

impl RequestRateLimiter {
    pub(super) fn count(&mut self, now: Instant) -> Result<(), Status> {
        let each = Duration::from_secs(1) / REQUESTS_PER_SECOND;
        self.0 = self.0.max(now) + each;
        if self.0 - now > each * REQUEST_BURST {
            return Err(Status::out_of_range(format!(
                "a stream may send {REQUEST_BURST} requests that answer no response, and then {REQUESTS_PER_SECOND} a second"
            )));
        }
        Ok(())
    }
}
