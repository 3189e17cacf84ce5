//! A client's socket as h2 sees it. Both adjustments lower what each of many connections costs.
//!
//! h2's read buffer grows to the largest frame and never shrinks, so one large request would cost an idle connection
//! up to 24 KiB for good. A large DATA frame is therefore handed over as several small ones, which means the same.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

const PREFACE: usize = 24;
/// A frame's header: three bytes of length, the type, the flags, and four bytes of stream id.
const HEADER: usize = 9;
const DATA: u8 = 0;
const END_STREAM: u8 = 1;
/// h2 refuses a larger frame.
const MAX_FRAME: usize = 16 << 10;
/// Two such frames fit h2's first read buffer of 8 KiB.
const PIECE: usize = 4000;
/// Up to this size, one `send` of a copy costs the kernel less than a `writev`.
const COPIED: usize = 1024;

pub(super) struct Socket<T> {
    io: T,
    splitter: FrameSplitter,
    /// What has been read and split, and not yet handed over.
    ready: Bytes,
    /// The stream's task takes the last pieces before more are read, so that h2's queue stays short too.
    must_yield: bool,
}

impl<T> Socket<T> {
    pub(super) fn new(io: T) -> Self {
        Self { io, splitter: FrameSplitter::new(), ready: Bytes::new(), must_yield: false }
    }
}

struct FrameSplitter {
    /// What is left of the payload that the last header announced.
    payload: usize,
    /// The header that is being read, or that of the frame that is being split.
    header: [u8; HEADER],
    header_bytes: usize,
    /// What is left of a large frame beyond `payload`.
    later_pieces: usize,
}

fn length(header: &[u8; HEADER]) -> usize {
    u32::from_be_bytes([0, header[0], header[1], header[2]]) as usize
}

/// A frame with any other flag is padded, and stays as it is.
fn is_large(header: &[u8; HEADER]) -> bool {
    header[3] == DATA && header[4] & !END_STREAM == 0 && (PIECE + 1..=MAX_FRAME).contains(&length(header))
}

impl FrameSplitter {
    fn new() -> Self {
        Self { payload: PREFACE, header: [0; HEADER], header_bytes: 0, later_pieces: 0 }
    }

    /// Passes over the start of `input` that needs no change, and returns its length. That is nearly always all of it.
    fn skip_unchanged(&mut self, input: &[u8]) -> usize {
        let mut position = 0;
        loop {
            let taken = self.payload.min(input.len() - position);
            position += taken;
            self.payload -= taken;
            match input[position..].first_chunk() {
                Some(header) if self.header_bytes == 0 && self.later_pieces == 0 && !is_large(header) => {
                    self.payload = length(header);
                    position += HEADER;
                }
                _ => return position,
            }
        }
    }

    fn split(&mut self, mut input: &[u8]) -> Vec<u8> {
        let mut output = Vec::with_capacity(input.len() + 4 * HEADER);
        loop {
            let (unchanged, rest) = input.split_at(self.skip_unchanged(input));
            output.extend_from_slice(unchanged);
            input = rest;
            if input.is_empty() {
                return output;
            }
            if self.later_pieces > 0 {
                self.payload = self.later_pieces.min(PIECE);
                self.later_pieces -= self.payload;
                let mut header = self.header;
                header[..3].copy_from_slice(&(self.payload as u32).to_be_bytes()[1..]);
                header[4] &= if self.later_pieces > 0 { !END_STREAM } else { u8::MAX };
                output.extend_from_slice(&header);
                continue;
            }
            self.header[self.header_bytes] = input.get_u8();
            self.header_bytes = (self.header_bytes + 1) % HEADER;
            if self.header_bytes == 0 && is_large(&self.header) {
                self.later_pieces = length(&self.header);
            } else if self.header_bytes == 0 {
                self.payload = length(&self.header);
                output.extend_from_slice(&self.header);
            }
        }
    }
}

impl<T: AsyncRead + Unpin> AsyncRead for Socket<T> {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        let start = buf.filled().len();
        while this.ready.is_empty() {
            if std::mem::take(&mut this.must_yield) {
                cx.waker().wake_by_ref();
                return Poll::Pending;
            }
            ready!(Pin::new(&mut this.io).poll_read(cx, buf))?;
            let end = start + this.splitter.skip_unchanged(&buf.filled()[start..]);
            if end == buf.filled().len() {
                return Poll::Ready(Ok(()));
            }
            this.ready = this.splitter.split(&buf.filled()[end..]).into();
            this.must_yield = true;
            buf.set_filled(end);
            if end > start {
                break;
            }
        }
        let length = this.ready.len().min(buf.remaining());
        buf.put_slice(&this.ready[..length]);
        // An empty slice would still hold its buffer.
        this.ready = if length < this.ready.len() { this.ready.slice(length..) } else { Bytes::new() };
        Poll::Ready(Ok(()))
    }
}

impl<T: AsyncWrite + Unpin> AsyncWrite for Socket<T> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if slices.iter().map(|slice| slice.len()).sum::<usize>() > COPIED {
            return Pin::new(&mut self.io).poll_write_vectored(cx, slices);
        }
        let mut joined = [0; COPIED];
        let length = io::Write::write_vectored(&mut &mut joined[..], slices)?;
        self.poll_write(cx, &joined[..length])
    }

    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    fn frame(kind: u8, flags: u8, payload: &[u8]) -> Vec<u8> {
        [&(payload.len() as u32).to_be_bytes()[1..], &[kind, flags, 0, 0, 0, 7], payload].concat()
    }

    #[tokio::test]
    async fn only_large_data_frames_are_split_however_the_bytes_arrive() {
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut sent, mut expected) = (vec![b'P'; PREFACE], vec![b'P'; PREFACE]);
            for _ in 0..8 {
                let length = [0, 1, PIECE, PIECE + 1, 2 * PIECE, MAX_FRAME, MAX_FRAME + 1][random.usize(..7)];
                let payload: Vec<_> = (0..length).map(|at| (at % 251) as u8).collect();
                let (kind, flags) = [(DATA, 0), (DATA, END_STREAM), (DATA, 8), (1, 0)][random.usize(..4)];
                sent.extend(frame(kind, flags, &payload));
                if kind != DATA || flags == 8 || !(1..=MAX_FRAME).contains(&length) {
                    expected.extend(frame(kind, flags, &payload));
                    continue;
                }
                for (index, piece) in payload.chunks(PIECE).enumerate() {
                    expected.extend(frame(
                        DATA,
                        if index == (length - 1) / PIECE { flags } else { 0 },
                        piece,
                    ));
                }
            }
            let (mut near, far) = tokio::io::duplex([5, 13, 4096, 100_000][random.usize(..4)]);
            let mut received = Vec::new();
            let mut socket = Socket::new(far);
            let writing = async move { near.write_all(&sent).await };
            tokio::try_join!(writing, socket.read_to_end(&mut received)).unwrap();
            assert!(received == expected, "seed {seed}");
        }
    }
}
