//! gRPC messages out of a request body.
//!
//! tonic's decoder keeps a buffer of the largest message for the life of the stream. This keeps none.

use bytes::{Buf, Bytes};
use http_body_util::BodyExt;
use steerway_xds::internal::PREFIX;
use tonic::Status;

use crate::limits;

pub struct Inbound {
    body: axum::body::Body,
    /// What is left of the last chunk.
    chunk: Bytes,
    /// The start of a message that spans chunks.
    partial: Vec<u8>,
}

impl std::fmt::Debug for Inbound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Inbound").finish_non_exhaustive()
    }
}

impl Inbound {
    pub fn new(body: axum::body::Body) -> Self {
        Self { body, chunk: Bytes::new(), partial: Vec::new() }
    }

    /// The next message, or `None` at the end. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Status> {
        loop {
            if let Some(mut framed) = self.take_framed()? {
                framed.advance(PREFIX);
                return Ok(Some(framed));
            }
            // An empty slice would still hold the connection's read buffer.
            self.chunk = Bytes::new();
            match self.body.frame().await {
                Some(Ok(frame)) => self.chunk = frame.into_data().unwrap_or_default(),
                Some(Err(error)) => {
                    return Err(Status::unavailable(format!("the connection ended: {}", root_cause(&error))));
                }
                None if self.partial.is_empty() => return Ok(None),
                None => return Err(Status::invalid_argument("the stream ended in the middle of a request")),
            }
        }
    }

    fn take_framed(&mut self) -> Result<Option<Bytes>, Status> {
        if self.partial.is_empty()
            && let Some(length) = framed_length(&self.chunk)?.filter(|&length| length <= self.chunk.len())
        {
            return Ok(Some(self.chunk.split_to(length)));
        }
        loop {
            let length = framed_length(&self.partial)?;
            if length == Some(self.partial.len()) {
                return Ok(Some(std::mem::take(&mut self.partial).into()));
            }
            if self.chunk.is_empty() {
                return Ok(None);
            }
            let wanted = length.unwrap_or(PREFIX) - self.partial.len();
            self.partial.extend_from_slice(&self.chunk.split_to(wanted.min(self.chunk.len())));
        }
    }
}

/// The length of the message that starts here, with its prefix, once that is complete.
fn framed_length(start: &[u8]) -> Result<Option<usize>, Status> {
    let Some(&[compressed, a, b, c, d]) = start.first_chunk() else { return Ok(None) };
    let (length, limit) = (u32::from_be_bytes([a, b, c, d]) as usize, limits::REQUEST_BYTES);
    if compressed != 0 {
        return Err(Status::unimplemented("compressed requests are not supported: turn compression off"));
    }
    if length > limit {
        // Not RESOURCE_EXHAUSTED, which tells a client to try another replica.
        return Err(Status::out_of_range(format!(
            "a request of {length} bytes is over the limit of {limit}"
        )));
    }
    Ok(Some(PREFIX + length))
}

fn root_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a dyn std::error::Error {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn read(bytes: &[u8], chunk_size: usize) -> Result<Vec<Bytes>, Status> {
        let chunks: Vec<_> =
            bytes.chunks(chunk_size).map(|c| Ok::<_, Status>(Bytes::copy_from_slice(c))).collect();
        let mut inbound = Inbound::new(axum::body::Body::from_stream(futures_util::stream::iter(chunks)));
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
