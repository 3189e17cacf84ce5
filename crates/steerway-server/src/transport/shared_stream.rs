//! The state that the two halves of a stream share.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;
use tonic::Status;

use super::health_reports::ReceivedReport;
use crate::protocol::XdsSession;
use crate::store::{ChangeSignal, View};

pub(crate) struct SharedStream {
    pub(super) state: Mutex<StreamState>,
    /// Wakes the response body.
    pub(super) signal: Arc<ChangeSignal>,
    pub(crate) member_reports: Mutex<super::member_reports::MemberReports>,
    /// Wakes the request reader.
    ended: Notify,
}

#[derive(Default)]
pub(super) struct StreamState {
    /// Present from admission until the stream ends.
    pub(super) session: Option<XdsSession>,
    /// The client has half-closed, so the stream ends once it has its responses.
    pub(super) requests_ended: bool,
    /// Since when the transport has been writing a chunk without asking for the next.
    pub(super) writing_since: Option<Instant>,
    /// A message that is not an xDS response.
    pub(super) out_of_band: Option<Bytes>,
    /// The layers to put above the stream's view, once it has a session.
    pub(super) overlay: Option<View>,
    /// What replaces the stream's view, once it has a session.
    pub(super) view: Option<View>,
    pub(super) outcome: Option<Status>,
    pub(super) health_report: Option<Arc<ReceivedReport>>,
}

impl StreamState {
    /// Gives a new session the view and the overlay that were set before it existed.
    pub(super) fn hand_over_view(&mut self, session: &mut XdsSession, now: std::time::Instant) {
        if let Some(view) = self.view.take() {
            session.set_view(view, now);
        }
        if let Some(overlay) = self.overlay.take() {
            session.set_overlay(&overlay, now);
        }
    }
}

impl SharedStream {
    pub(super) fn new(stream_id: u64) -> Self {
        Self {
            state: Mutex::default(),
            member_reports: Mutex::default(),
            signal: Arc::new(ChangeSignal::new(stream_id)),
            ended: Notify::new(),
        }
    }

    pub(crate) fn inspect<T: Default>(&self, read: fn(&XdsSession) -> T) -> T {
        self.state.lock().session.as_ref().map(read).unwrap_or_default()
    }

    pub(crate) fn health_report(&self) -> Option<Arc<ReceivedReport>> {
        self.state.lock().health_report.clone()
    }

    pub(crate) fn outcome(&self) -> Option<Status> {
        self.state.lock().outcome.clone()
    }

    pub(crate) fn set_overlay(&self, overlay: View) {
        let mut state = self.state.lock();
        match &mut state.session {
            Some(session) => session.set_overlay(&overlay, Instant::now().into_std()),
            None => state.overlay = Some(overlay),
        }
        drop(state);
        self.signal.wake();
    }

    pub(crate) fn set_view(&self, view: View) {
        let mut state = self.state.lock();
        match &mut state.session {
            Some(session) => session.set_view(view, Instant::now().into_std()),
            None => state.view = Some(view),
        }
        drop(state);
        self.signal.wake();
    }

    pub(crate) fn send_out_of_band(&self, message: Bytes) {
        self.state.lock().out_of_band = Some(message);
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
