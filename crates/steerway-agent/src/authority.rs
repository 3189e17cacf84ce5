//! On a Unix socket, gRPC's C core sends the socket's path, percent-encoded, as `:authority`. That is no
//! host, and `h2` resets the stream. This mends it in place, since nobody here reads it.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};

/// As C core writes it once for a connection: a literal name, then the value's length and the value.
const NAME: &[u8] = b"\x40\x0a:authority";
/// The first headers of a connection lie within this many bytes.
const SEARCHED: usize = 1024;

pub(super) struct MendedAuthority<R> {
    inner: R,
    seen: usize,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    /// How much of the name has matched.
    Name(usize),
    /// A length of 127 or more takes a second byte.
    LongLength,
    /// How many of its bytes are left.
    Value(usize),
}

impl<R> MendedAuthority<R> {
    pub(super) fn new(inner: R) -> Self {
        Self { inner, seen: 0, state: State::Name(0) }
    }

    fn mend(&mut self, bytes: &mut [u8]) {
        for byte in bytes.iter_mut().take(SEARCHED - self.seen) {
            self.seen += 1;
            self.state = match (self.state, *byte) {
                (State::Name(all), 127) if all == NAME.len() => State::LongLength,
                (State::Name(all), length @ 0..127) if all == NAME.len() => State::Value(length.into()),
                (State::Name(matched), next) if NAME.get(matched) == Some(&next) => State::Name(matched + 1),
                (State::Name(_), next) => State::Name((next == NAME[0]).into()),
                (State::LongLength, more) => State::Value(127 + usize::from(more)),
                (State::Value(0), _) => State::Value(0),
                (State::Value(left), next) => {
                    *byte = if next == b'%' { b'-' } else { next };
                    State::Value(left - 1)
                }
            };
        }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for MendedAuthority<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buf.filled().len();
        ready!(Pin::new(&mut self.inner).poll_read(cx, buf))?;
        self.mend(&mut buf.filled_mut()[before..]);
        Poll::Ready(Ok(()))
    }
}
