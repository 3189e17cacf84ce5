//! gRPC messages out of a request body.
//!
//! tonic's decoder keeps a buffer of the largest message for the life of the stream. This keeps none.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use bytes::{Buf, Bytes};
use http_body::Body;
use steerway_xds::internal::PREFIX;
use tonic::Status;

use super::buffer::{BUDGET, RequestBuffer};
use super::connection::ConnectionId;
use super::end_reason;
use crate::limits;

pub struct Inbound {
    body: axum::body::Body,
    connection: ConnectionId,
    max_message_bytes: usize,
    /// What is left of the last chunk.
    chunk: Bytes,
    /// The start of a prefix that spans chunks.
    prefix: Vec<u8>,
    /// A message that spans chunks.
    partial: Option<RequestBuffer>,
}

impl std::fmt::Debug for Inbound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Inbound").finish_non_exhaustive()
    }
}

impl Inbound {
    pub fn new(body: axum::body::Body, connection: ConnectionId) -> Self {
        let max_message_bytes = limits::REQUEST_BYTES;
        Self { body, connection, max_message_bytes, chunk: Bytes::new(), prefix: Vec::new(), partial: None }
    }

    pub fn of(request: axum::extract::Request) -> Self {
        let connection = ConnectionId::of(request.extensions());
        Self::new(request.into_body(), connection)
    }

    /// For a method whose messages are smaller than those of xDS. A larger one is refused by its prefix.
    #[must_use]
    pub fn limited_to(self, max_message_bytes: usize) -> Self {
        Self { max_message_bytes, ..self }
    }

    /// The next message, or `None` at the end. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Status> {
        // Free the buffer at once: the stream may take a while to end.
        poll_fn(|cx| self.poll_next(cx)).await.inspect_err(|_| self.partial = None)
    }

    fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Result<Option<Bytes>, Status>> {
        loop {
            if let Some(message) = self.take_message(cx.waker())? {
                return Poll::Ready(Ok(Some(message)));
            }
            // An empty slice would still hold the connection's read buffer.
            self.chunk = Bytes::new();
            let error = match ready!(Pin::new(&mut self.body).poll_frame(cx)) {
                Some(Ok(frame)) => {
                    self.chunk = frame.into_data().unwrap_or_default();
                    continue;
                }
                Some(Err(error)) => end_reason::of_body_error(&error),
                None if self.prefix.is_empty() && self.partial.is_none() => return Poll::Ready(Ok(None)),
                None => Status::invalid_argument("the stream ended in the middle of a request"),
            };
            return Poll::Ready(Err(error));
        }
    }

    fn take_message(&mut self, waker: &Waker) -> Result<Option<Bytes>, Status> {
        let buffer = match &mut self.partial {
            Some(buffer) => buffer,
            None => {
                let Some(length) = self.take_length()? else { return Ok(None) };
                if length <= self.chunk.len() {
                    return Ok(Some(self.chunk.split_to(length)));
                }
                self.partial.insert(BUDGET.buffer(self.connection.0, length, waker))
            }
        };
        if self.chunk.is_empty() {
            return buffer.check(waker).map(|()| None);
        }
        buffer.push(&self.chunk.split_to(buffer.missing().min(self.chunk.len())))?;
        self.partial.take_if(|buffer| buffer.missing() == 0).map(RequestBuffer::finish).transpose()
    }

    /// The length of the next message, once its prefix is complete.
    fn take_length(&mut self) -> Result<Option<usize>, Status> {
        if self.prefix.is_empty() && self.chunk.len() >= PREFIX {
            let length = message_length(&self.chunk, self.max_message_bytes);
            self.chunk.advance(PREFIX);
            return length;
        }
        let wanted = PREFIX - self.prefix.len();
        self.prefix.extend_from_slice(&self.chunk.split_to(wanted.min(self.chunk.len())));
        Ok(message_length(&self.prefix, self.max_message_bytes)?.inspect(|_| self.prefix.clear()))
    }
}

/// The length in the prefix at `start`, once that is complete.
fn message_length(start: &[u8], limit: usize) -> Result<Option<usize>, Status> {
    let Some(&[compressed, a, b, c, d]) = start.first_chunk() else { return Ok(None) };
    let length = u32::from_be_bytes([a, b, c, d]) as usize;
    if compressed != 0 {
        return Err(Status::unimplemented("compressed requests are not supported: turn compression off"));
    }
    if length > limit {
        // Not RESOURCE_EXHAUSTED, which tells a client to try another replica.
        return Err(Status::out_of_range(format!(
            "a request of {length} bytes is over the limit of {limit}"
        )));
    }
    Ok(Some(length))
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn read(bytes: &[u8], chunk_size: usize) -> Result<Vec<Bytes>, Status> {
        let chunks: Vec<_> =
            bytes.chunks(chunk_size).map(|c| Ok::<_, Status>(Bytes::copy_from_slice(c))).collect();
        let body = axum::body::Body::from_stream(futures_util::stream::iter(chunks));
        let mut inbound = Inbound::new(body, ConnectionId::unique());
        let mut messages = Vec::new();
        while let Some(message) = inbound.next().await? {
            messages.push(message);
        }
        Ok(messages)
    }

    #[tokio::test]
    async fn messages_are_found_however_they_are_cut() {
        let bytes = b"\0\0\0\0\x03abc\0\0\0\0\0\0\0\0\0\x01z";
        for chunk_size in 1..=bytes.len() {
            assert_eq!(read(bytes, chunk_size).await.unwrap(), ["abc", "", "z"]);
        }
    }

    #[tokio::test]
    async fn bad_framing_is_refused_from_the_prefix_alone() {
        assert_eq!(read(b"\0\x7f\0\0\0", 2).await.unwrap_err().code(), tonic::Code::OutOfRange);
        assert_eq!(read(b"\x01\0\0\0\x01", 5).await.unwrap_err().code(), tonic::Code::Unimplemented);
        assert_eq!(read(b"\0\0\0\0\x03a", 9).await.unwrap_err().code(), tonic::Code::InvalidArgument);
    }
}
