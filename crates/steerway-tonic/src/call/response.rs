use std::fmt;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use h2::RecvStream;
use http_body::Frame;
use tonic::Status;

use super::errors::{deadline_exceeded, stream_error};
use crate::balance::InFlightGuard;
use crate::deadline::Deadline;
use crate::shared::SharedChannel;

pub(super) type Response = Result<http::Response<ResponseBody>, Status>;

/// In a response's extensions: the backend that sent it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Peer(pub(super) SocketAddr);

impl Peer {
    /// The backend's address.
    pub fn address(&self) -> SocketAddr {
        self.0
    }
}

/// The body of a response. The call's deadline holds to its end.
#[derive(Default)]
pub struct ResponseBody(Option<StreamingBody>);

struct StreamingBody {
    stream: RecvStream,
    guard: InFlightGuard,
    deadline: Deadline,
    channel: Arc<SharedChannel>,
}

impl ResponseBody {
    pub(super) fn new(
        stream: RecvStream,
        guard: InFlightGuard,
        deadline: Deadline,
        channel: Arc<SharedChannel>,
    ) -> Self {
        Self(Some(StreamingBody { stream, guard, deadline, channel }))
    }
}

impl StreamingBody {
    fn poll_frame(&mut self, cx: &mut Context<'_>) -> Poll<Result<Option<Frame<Bytes>>, h2::Error>> {
        if let Some(chunk) = ready!(self.stream.poll_data(cx)).transpose()? {
            self.stream.flow_control().release_capacity(chunk.len())?;
            return Poll::Ready(Ok(Some(Frame::data(chunk))));
        }
        let trailers = ready!(self.stream.poll_trailers(cx))?;
        trailers.iter().for_each(|trailers| self.guard.handle_trailers(trailers));
        Poll::Ready(Ok(trailers.map(Frame::trailers)))
    }
}

impl http_body::Body for ResponseBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Some(open) = &mut self.0 else { return Poll::Ready(None) };
        let last = match open.poll_frame(cx) {
            // The deadline is checked while data keeps coming too, or a stream that never pauses would outlive it.
            Poll::Ready(Ok(Some(frame))) if frame.is_data() && open.deadline.allows(Duration::ZERO) => {
                return Poll::Ready(Some(Ok(frame)));
            }
            Poll::Ready(Ok(frame)) if frame.as_ref().is_none_or(Frame::is_trailers) => frame.map(Ok),
            Poll::Ready(Err(error)) if open.deadline.allows(Duration::ZERO) => {
                Some(Err(stream_error(&open.channel, &open.guard, &error)))
            }
            Poll::Pending if open.deadline.poll_passed(cx).is_pending() => return Poll::Pending,
            _ => Some(Err(deadline_exceeded(&open.channel, &open.guard))),
        };
        self.0 = None;
        Poll::Ready(last)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_none()
    }
}

impl fmt::Debug for ResponseBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseBody").finish_non_exhaustive()
    }
}
