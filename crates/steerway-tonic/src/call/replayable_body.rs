//! A request body that is buffered as it is sent, so that a retry can replay it.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use h2::SendStream;
use http_body::Body as _;
use tonic::Status;
use tonic::body::Body;

/// Past this, and past its first chunk, a request is no longer buffered, and cannot be retried.
const RETRY_BUFFER_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct ReplayableBody {
    /// `None` once the body has ended.
    body: Option<Body>,
    chunks: Vec<Bytes>,
    /// How many of the chunks this attempt has sent.
    sent: usize,
    total_bytes: usize,
    committed: bool,
    finished: bool,
}

impl ReplayableBody {
    pub(super) fn new(body: Body) -> Self {
        Self { body: Some(body), ..Self::default() }
    }

    /// Starts again for another attempt, if all that was sent is still buffered.
    pub(super) fn rewind(&mut self) -> bool {
        if !self.committed {
            self.sent = 0;
            self.finished = false;
        }
        !self.committed
    }

    /// Commits the call (gRFC A6): there will be no other attempt.
    pub(super) fn commit(&mut self) {
        self.committed = true;
    }

    pub(super) fn is_finished(&self) -> bool {
        self.finished
    }

    /// Ready when all is sent or the stream takes no more. An error is the body's own.
    pub(super) fn poll_send(
        &mut self,
        stream: &mut SendStream<Bytes>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<(), Status>> {
        while !self.finished {
            if self.committed {
                self.chunks.drain(..std::mem::take(&mut self.sent));
            }
            // One chunk ahead, so that the last one carries the end of the stream.
            while self.chunks.len() < self.sent + 2 && self.poll_chunk(cx)?.is_ready() {}

            let Some(chunk) =
                self.chunks.get(self.sent).cloned().or_else(|| self.body.is_none().then(Bytes::new))
            else {
                self.finished = ready!(stream.poll_reset(cx).map(|_| true));
                break;
            };
            // The first chunk goes at once; later ones wait for those before them, which bounds memory.
            if self.committed || self.sent > 0 {
                stream.reserve_capacity(1);
                while stream.capacity() == 0 && !chunk.is_empty() && !self.finished {
                    self.finished = !matches!(ready!(stream.poll_capacity(cx)), Some(Ok(_)));
                }
            }
            self.sent = self.chunks.len().min(self.sent + 1);
            let is_last = self.body.is_none() && self.sent == self.chunks.len();
            // If the stream has failed, its response says why.
            self.finished |= stream.send_data(chunk, is_last).is_err() || is_last;
            if !self.finished {
                stream.reserve_capacity(0);
            }
        }
        Poll::Ready(Ok(()))
    }

    /// Pending also once the body has ended.
    fn poll_chunk(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Status>> {
        let Some(body) = &mut self.body else { return Poll::Pending };
        match ready!(Pin::new(body).poll_frame(cx)).transpose()? {
            Some(frame) => {
                let chunk = frame.into_data().unwrap_or_default();
                self.committed |=
                    self.total_bytes > 0 && self.total_bytes.saturating_add(chunk.len()) > RETRY_BUFFER_BYTES;
                self.total_bytes = self.total_bytes.saturating_add(chunk.len());
                self.chunks.extend((!chunk.is_empty()).then_some(chunk));
            }
            None => self.body = None,
        }
        Poll::Ready(Ok(()))
    }
}
