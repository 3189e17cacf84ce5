use std::time::{Duration, Instant};

use tonic::Status;

use crate::limits::{REQUESTS_A_SECOND, REQUESTS_AT_ONCE};

/// The limit on a stream's rate of requests. It holds when those so far would have come at that rate.
pub(super) struct Pace(pub(super) Instant);

impl Pace {
    pub(super) fn count(&mut self, now: Instant) -> Result<(), Status> {
        let each = Duration::from_secs(1) / REQUESTS_A_SECOND;
        self.0 = self.0.max(now) + each;
        if self.0 - now > each * REQUESTS_AT_ONCE {
            return Err(Status::out_of_range(format!(
                "a stream may send {REQUESTS_AT_ONCE} requests that answer no response, and then {REQUESTS_A_SECOND} a second"
            )));
        }
        Ok(())
    }
}
