use std::io;
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::{Io, Shared};
use crate::net::{Failure, Fault, Step};

/// How a TLS alert begins. A frame of HTTP/2 that began so would be over a megabyte long.
const TLS_ALERT: [u8; 2] = [21, 3];

/// Notes that bytes have arrived.
pub(super) struct Listening {
    pub(super) io: Box<dyn Io>,
    pub(super) shared: Arc<Shared>,
    /// Until the first bytes: a place for what is wrong with them, since h2 keeps no error's type.
    pub(super) greeting: Option<Arc<OnceLock<Failure>>>,
}

impl AsyncRead for Listening {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let outcome = Pin::new(&mut self.io).poll_read(cx, buffer);
        if outcome.is_ready()
            && let Some(greeting) = self.greeting.take()
            && let Some(failure) = flaw(&outcome, &buffer.filled()[before..])
        {
            return Poll::Ready(Err(io::Error::other(greeting.get_or_init(|| failure).clone())));
        }
        if buffer.filled().len() > before {
            self.shared.heard.store(true, Relaxed);
        }
        outcome
    }
}

fn flaw(outcome: &Poll<io::Result<()>>, greeting: &[u8]) -> Option<Failure> {
    if let Poll::Ready(Err(error)) = outcome {
        return error.get_ref()?.downcast_ref().map(Failure::of_tls);
    }
    let wants_tls = || Failure { step: Step::Http2, fault: Fault::WantsTls, cause: "it expects TLS".into() };
    greeting.starts_with(&TLS_ALERT).then(wants_tls)
}

impl AsyncWrite for Listening {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write_vectored(cx, slices)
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
