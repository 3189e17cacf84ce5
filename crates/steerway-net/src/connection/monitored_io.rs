use std::io;
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::frames::FrameScanner;
use super::shared::ConnectionState;
use crate::error::{ConnectError, ConnectErrorKind, ConnectStage};
use crate::socket::Io;

/// The first bytes of a TLS alert. An HTTP/2 frame that began with them would be over a megabyte long.
const TLS_ALERT: [u8; 2] = [21, 3];

/// A socket that records each read as a sign that the peer is alive.
pub(super) struct MonitoredIo {
    pub(super) io: Box<dyn Io>,
    pub(super) frames: FrameScanner,
    pub(super) shared: Arc<ConnectionState>,
    /// Receives the error if the first read fails, since h2 does not keep an error's type. `None` after that read.
    pub(super) first_read: Option<Arc<OnceLock<ConnectError>>>,
}

impl AsyncRead for MonitoredIo {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let outcome = Pin::new(&mut self.io).poll_read(cx, buffer);
        if outcome.is_ready()
            && let Some(first_read) = self.first_read.take()
            && let Some(failure) = tls_error(&outcome, &buffer.filled()[before..])
        {
            return Poll::Ready(Err(io::Error::other(first_read.get_or_init(|| failure).clone())));
        }
        if buffer.filled().len() > before {
            let frames = self.frames.scan(&buffer.filled()[before..]);
            self.shared.has_read.store(true, Relaxed);
            self.shared.highest_stream_read.fetch_max(frames.highest_stream, Relaxed);
            if frames.has_settings_ack {
                self.shared.has_settings_ack.store(true, Relaxed);
            }
        }
        outcome
    }
}

fn tls_error(outcome: &Poll<io::Result<()>>, bytes: &[u8]) -> Option<ConnectError> {
    if let Poll::Ready(Err(error)) = outcome {
        return error.get_ref()?.downcast_ref().map(ConnectError::of_tls);
    }
    let wants_tls = || ConnectError {
        stage: ConnectStage::Http2,
        kind: ConnectErrorKind::WantsTls,
        cause: "it expects TLS".into(),
    };
    bytes.starts_with(&TLS_ALERT).then(wants_tls)
}

impl AsyncWrite for MonitoredIo {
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
