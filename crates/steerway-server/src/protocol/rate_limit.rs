use std::time::{Duration, Instant};

use tonic::Status;

use crate::limits::{REQUEST_BURST, REQUESTS_PER_SECOND};
use crate::rate_limiter::RateLimiter;

#[derive(Default)]
pub(super) struct RequestRateLimiter(RateLimiter);

impl RequestRateLimiter {
    pub(super) fn count(&mut self, now: Instant) -> Result<(), Status> {
        if !self.0.admit(now, Duration::from_secs(1) / REQUESTS_PER_SECOND, REQUEST_BURST) {
            return Err(Status::out_of_range(format!(
                "a stream may send {REQUEST_BURST} requests that answer no response, and then {REQUESTS_PER_SECOND} a second"
            )));
        }
        Ok(())
    }
}
