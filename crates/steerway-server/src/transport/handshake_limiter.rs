//! Limits how many connections are in their handshake.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use crate::limits::CONCURRENT_HANDSHAKES;

/// Resolves when the connection is evicted to make room. Dropping it releases the permit.
pub(super) type HandshakePermit = oneshot::Receiver<Infallible>;

/// Until then even the oldest handshake stays, and the next waits: a thundering herd must not evict its own first
/// connections.
const MIN_HANDSHAKE_TIME: Duration = Duration::from_secs(1);

/// The handshakes in progress, the oldest first.
#[derive(Default)]
pub(super) struct HandshakeLimiter {
    permits: VecDeque<(oneshot::Sender<Infallible>, Instant)>,
    has_warned: bool,
}

impl HandshakeLimiter {
    pub(super) async fn acquire(&mut self) -> HandshakePermit {
        while self.permits.front().is_some_and(|(permit, _)| permit.is_closed()) {
            self.permits.pop_front();
        }
        self.has_warned &= !self.permits.is_empty();
        if self.permits.len() == CONCURRENT_HANDSHAKES {
            self.permits.retain(|(permit, _)| !permit.is_closed());
        }
        if self.permits.len() == CONCURRENT_HANDSHAKES
            && let Some((mut oldest, since)) = self.permits.pop_front()
            && timeout_at(since + MIN_HANDSHAKE_TIME, oldest.closed()).await.is_err()
            && !std::mem::replace(&mut self.has_warned, true)
        {
            tracing::warn!(
                "{CONCURRENT_HANDSHAKES} connections are in their handshake, so the oldest are closed"
            );
        }
        let (sender, permit) = oneshot::channel();
        self.permits.push_back((sender, Instant::now()));
        permit
    }
}
