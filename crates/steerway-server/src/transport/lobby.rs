//! The connections that are in their handshake.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use crate::limits::HANDSHAKES_AT_ONCE;

/// It ends when its connection must make room. Dropping it leaves the lobby.
pub(super) type Place = oneshot::Receiver<Infallible>;

/// Until then even the oldest stays, and the next waits. A herd must not push out its own front.
const SHORTEST_STAY: Duration = Duration::from_secs(1);

/// The oldest first.
#[derive(Default)]
pub(super) struct Lobby {
    places: VecDeque<(oneshot::Sender<Infallible>, Instant)>,
    has_warned: bool,
}

impl Lobby {
    pub(super) async fn enter(&mut self) -> Place {
        while self.places.front().is_some_and(|(place, _)| place.is_closed()) {
            self.places.pop_front();
        }
        self.has_warned &= !self.places.is_empty();
        if self.places.len() == HANDSHAKES_AT_ONCE {
            self.places.retain(|(place, _)| !place.is_closed());
        }
        if self.places.len() == HANDSHAKES_AT_ONCE
            && let Some((mut oldest, since)) = self.places.pop_front()
            && timeout_at(since + SHORTEST_STAY, oldest.closed()).await.is_err()
            && !std::mem::replace(&mut self.has_warned, true)
        {
            tracing::warn!(
                "{HANDSHAKES_AT_ONCE} connections are in their handshake, so the oldest are closed"
            );
        }
        let (sender, place) = oneshot::channel();
        self.places.push_back((sender, Instant::now()));
        place
    }
}
