//! What the two halves of a stream share.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;
use tonic::Status;

use crate::protocol::Session;
use crate::store::Signal;

pub(crate) struct Link {
    pub(super) state: Mutex<State>,
    /// Wakes the response body.
    pub(super) signal: Arc<Signal>,
    /// Wakes the task.
    ended: Notify,
}

#[derive(Default)]
pub(super) struct State {
    /// There from admission to the end.
    pub(super) session: Option<Session>,
    /// The client will send no more, so the stream ends once it has its answers.
    pub(super) requests_ended: bool,
    /// Since when the transport has had a chunk that it did not come back from.
    pub(super) writing_since: Option<Instant>,
    /// A message that is no part of xDS.
    pub(super) aside: Option<Bytes>,
    pub(super) outcome: Option<Status>,
}

impl Link {
    pub(super) fn new(stream_id: u64) -> Self {
        Self { state: Mutex::default(), signal: Arc::new(Signal::new(stream_id)), ended: Notify::new() }
    }

    pub(crate) fn inspect<T: Default>(&self, read: fn(&Session) -> T) -> T {
        self.state.lock().session.as_ref().map(read).unwrap_or_default()
    }

    pub(crate) fn send_aside(&self, message: Bytes) {
        self.state.lock().aside = Some(message);
        self.signal.wake();
    }

    /// Ends the stream. The first reason given is the one that counts.
    pub(crate) fn end(&self, reason: Status) {
        let mut state = self.state.lock();
        state.outcome.get_or_insert(reason);
        state.session = None;
        drop(state);
        self.signal.wake();
        self.ended.notify_one();
    }

    pub(super) async fn ended(&self) -> Status {
        loop {
            self.ended.notified().await;
            if let Some(outcome) = self.state.lock().outcome.clone() {
                return outcome;
            }
        }
    }
}
