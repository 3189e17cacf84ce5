use std::time::Duration;

/// Exponential backoff with gRPC's factor and jitter. The ceiling is low, so that a recovered peer is soon used.
#[derive(Debug)]
pub struct Backoff(Duration);

impl Backoff {
    const FIRST: Duration = Duration::from_millis(250);
    const MAX: Duration = Duration::from_secs(5);
    /// A connection that ends sooner does not reset the backoff, or "accept, then close" would spin.
    pub const STABLE: Duration = Duration::from_secs(5);

    pub fn next_delay(&mut self) -> Duration {
        let delay = self.0.mul_f64(0.8 + 0.4 * fastrand::f64());
        self.0 = self.0.mul_f64(1.6).min(Self::MAX);
        delay
    }
}

impl Default for Backoff {
    fn default() -> Self {
        Self(Self::FIRST)
    }
}
