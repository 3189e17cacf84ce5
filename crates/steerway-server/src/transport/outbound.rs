//! The response body of a stream.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::{BufMut, Bytes};
use http_body::Frame;
use steerway_xds::internal::{PREFIX, framed};
use tokio::time::{Instant, Sleep};
use tonic::Status;

use super::end_reason::CLOSED_STREAM;
use super::shared_stream::SharedStream;
use crate::limits;
use crate::protocol::EncodedResponse;

/// Up to this size a response is copied into one chunk, since each chunk costs a write.
const COPIED: usize = 4096;
/// A larger response goes by reference, in slices, so that a slow client is told from a stalled one.
const SLICE: usize = 64 * 1024;

pub(super) struct Outbound {
    shared: Arc<SharedStream>,
    /// The rest of the response being written. The transport takes the per-stream tail only when all that went before
    /// fits the client's window, so a stall in the last slice shows too.
    body: Bytes,
    tail: Option<Bytes>,
    timer: Option<Pin<Box<Sleep>>>,
    finished: bool,
}

impl Outbound {
    pub(super) fn new(shared: Arc<SharedStream>) -> Self {
        Self { shared, body: Bytes::new(), tail: None, timer: None, finished: false }
    }

    fn rest(&mut self) -> Option<Bytes> {
        match self.body.len() {
            0 => self.tail.take(),
            1..=SLICE => Some(std::mem::take(&mut self.body)),
            _ => Some(self.body.split_to(SLICE)),
        }
    }

    /// Returns the first chunk of a response, and keeps the rest.
    fn begin(&mut self, response: &EncodedResponse) -> Result<Bytes, Status> {
        let body = &response.body.bytes;
        let tail = response.tail();
        let length = body.len() + tail.len();
        let limit = limits::RESPONSE_BYTES;
        if length > limit {
            return Err(Status::out_of_range(format!(
                "a response of {length} bytes is over the limit of {limit}"
            )));
        }
        let copied = body.len() <= COPIED;
        let mut head = Vec::with_capacity(PREFIX + if copied { length } else { 0 });
        head.put_u8(0);
        head.put_u32(length as u32);
        if copied {
            head.put_slice(body);
            head.put_slice(&tail);
        } else {
            self.body = body.clone();
            self.tail = Some(Bytes::copy_from_slice(&tail));
        }
        Ok(head.into())
    }

    fn poll_chunk(&mut self, cx: &mut Context<'_>) -> Poll<Result<Bytes, Status>> {
        if let Some(chunk) = self.rest() {
            self.shared.state.lock().writing_since = Some(Instant::now());
            return Poll::Ready(Ok(chunk));
        }
        self.shared.signal.register(cx.waker());
        loop {
            let now = Instant::now();
            let mut state = self.shared.state.lock();
            state.writing_since = None;
            if let Some(outcome) = &state.outcome {
                return Poll::Ready(Err(outcome.clone()));
            }
            if let Some(message) = state.out_of_band.take() {
                state.writing_since = Some(now);
                return Poll::Ready(Ok(framed(&message)));
            }
            let Some(session) = &mut state.session else { return Poll::Pending };
            if let Some(response) = session.poll_response(now.into_std()) {
                state.writing_since = Some(now);
                drop(state);
                return Poll::Ready(self.begin(&response));
            }
            let deadline = session.deadline().map(Instant::from_std);
            if state.requests_ended {
                return Poll::Ready(Err(Status::ok(CLOSED_STREAM)));
            }
            drop(state);

            let Some(deadline) = deadline else {
                self.timer = None;
                return Poll::Pending;
            };
            let timer = self.timer.get_or_insert_with(|| Box::pin(tokio::time::sleep_until(deadline)));
            timer.as_mut().reset(deadline);
            ready!(timer.as_mut().poll(cx));
        }
    }
}

impl http_body::Body for Outbound {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if self.finished {
            return Poll::Ready(None);
        }
        Poll::Ready(Some(match ready!(self.poll_chunk(cx)) {
            Ok(chunk) => Ok(Frame::data(chunk)),
            Err(outcome) => {
                self.finished = true;
                let mut trailers = http::HeaderMap::new();
                let written = outcome.add_header(&mut trailers);
                self.shared.end(outcome);
                written.map(|()| Frame::trailers(trailers))
            }
        }))
    }
}

impl Drop for Outbound {
    fn drop(&mut self) {
        self.shared.end(Status::cancelled(CLOSED_STREAM));
    }
}
