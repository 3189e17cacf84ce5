//! On a Unix socket, gRPC's C core sends the socket's path, percent-encoded, as `:authority`. That is no
//! valid host, so `h2` resets the stream. The agent never reads the value, so this rewrites it in place.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};

/// The HPACK literal that C core writes once for a connection. The value's length and the value follow it.
const NAME: &[u8] = b"\x40\x0a:authority";
/// The first headers of a connection lie within this many bytes.
const SCANNED_BYTES: usize = 1024;

pub(crate) struct AuthorityRewriter<R> {
    inner: R,
    seen: usize,
    state: ScanState,
}

#[derive(Clone, Copy)]
enum ScanState {
    /// How much of the name has matched.
    Name(usize),
    /// A length of 127 or more takes a second byte.
    LongLength,
    /// How many bytes of the value are left.
    Value(usize),
}

impl<R> AuthorityRewriter<R> {
    pub(crate) fn new(inner: R) -> Self {
        Self { inner, seen: 0, state: ScanState::Name(0) }
    }

    fn rewrite(&mut self, bytes: &mut [u8]) {
        for byte in bytes.iter_mut().take(SCANNED_BYTES - self.seen) {
            self.seen += 1;
            self.state = match (self.state, *byte) {
                (ScanState::Name(all), 127) if all == NAME.len() => ScanState::LongLength,
                (ScanState::Name(all), length @ 0..127) if all == NAME.len() => {
                    ScanState::Value(length.into())
                }
                (ScanState::Name(matched), next) if NAME.get(matched) == Some(&next) => {
                    ScanState::Name(matched + 1)
                }
                (ScanState::Name(_), next) => ScanState::Name((next == NAME[0]).into()),
                (ScanState::LongLength, more) => ScanState::Value(127 + usize::from(more)),
                (ScanState::Value(0), _) => ScanState::Value(0),
                (ScanState::Value(left), next) => {
                    *byte = if next == b'%' { b'-' } else { next };
                    ScanState::Value(left - 1)
                }
            };
        }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for AuthorityRewriter<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buf.filled().len();
        ready!(Pin::new(&mut self.inner).poll_read(cx, buf))?;
        self.rewrite(&mut buf.filled_mut()[before..]);
        Poll::Ready(Ok(()))
    }
}
