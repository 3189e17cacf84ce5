//! One connection, and its two ends.

use std::collections::VecDeque;
use std::io;
use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep_until};

use super::packets::Packets;

/// Small, so that a small configuration fills it.
const BUFFER_BYTES: usize = 8 << 10;

enum Segment {
    Data(Bytes),
    End,
    Reset,
}

pub(super) struct SimConnection {
    ips: [IpAddr; 2],
    ends: [WireEnd; 2],
    is_half_open: bool,
}

#[derive(Default)]
struct WireEnd {
    /// The segments on their way here, and when each arrives.
    incoming: VecDeque<(Instant, Segment)>,
    /// The bytes that this end has written, and the other has not read.
    unread: usize,
    reader: Option<Waker>,
    writer: Option<Waker>,
    is_closed: bool,
    is_silent: bool,
    is_reset: bool,
}

impl WireEnd {
    fn deliver(&mut self, arrival: Instant, segment: Segment) {
        self.incoming.push_back((arrival, segment));
        self.reader.take().into_iter().for_each(Waker::wake);
    }
}

impl SimConnection {
    pub(super) fn leaves(&self, ip: IpAddr) -> bool {
        (self.ips[0] == ip) != (self.ips[1] == ip)
    }

    pub(super) fn open_ends(&self) -> usize {
        self.ends.iter().filter(|end| !end.is_closed).count()
    }

    pub(super) fn make_half_open(&mut self) {
        self.is_half_open = true;
    }

    pub(super) fn reset(&mut self) {
        for end in &mut self.ends {
            end.incoming.clear();
            end.deliver(Instant::now(), Segment::Reset);
        }
    }

    pub(super) fn silence(&mut self, ip: IpAddr) {
        self.ends[usize::from(self.ips[1] == ip)].is_silent = true;
    }
}

pub(crate) struct SimSocket {
    packets: Packets,
    wire: Arc<Mutex<SimConnection>>,
    side: usize,
    timer: Pin<Box<Sleep>>,
}

impl SimSocket {
    pub(super) fn pair(packets: &Packets, ips: [IpAddr; 2]) -> (Arc<Mutex<SimConnection>>, [Self; 2]) {
        let wire = Arc::new(Mutex::new(SimConnection { ips, ends: Default::default(), is_half_open: false }));
        let timer = || Box::pin(sleep_until(Instant::now()));
        let ends =
            [0, 1].map(|side| Self { packets: packets.clone(), wire: wire.clone(), side, timer: timer() });
        (wire, ends)
    }

    fn send(&self, wire: &mut SimConnection, segment: Segment) {
        let own = self.side;
        let other = 1 - self.side;
        if wire.is_half_open || wire.ends[own].is_silent {
            return;
        }
        let arrival = self.packets.send(wire.ips[own], wire.ips[other]);
        if wire.ends[other].is_closed {
            let back = self.packets.send(wire.ips[other], wire.ips[own]);
            wire.ends[own].deliver(arrival.max(back), Segment::Reset);
        } else {
            wire.ends[other].deliver(arrival, segment);
        }
    }
}

impl AsyncRead for SimSocket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { wire, side, timer, .. } = &mut *self;
        let ends = &mut wire.lock().ends;
        let own = *side;
        let other = 1 - *side;
        ends[own].reader = Some(cx.waker().clone());
        let Some((arrival, segment)) = ends[own].incoming.front_mut() else { return Poll::Pending };
        if *arrival > Instant::now() {
            timer.as_mut().reset(*arrival);
            ready!(timer.as_mut().poll(cx));
        }
        match segment {
            Segment::End => {}
            Segment::Reset => {
                ends[own].is_reset = true;
                ends[own].writer.take().into_iter().for_each(Waker::wake);
                return Poll::Ready(Err(io::ErrorKind::ConnectionReset.into()));
            }
            Segment::Data(bytes) => {
                let taken = bytes.split_to(bytes.len().min(out.remaining()));
                out.put_slice(&taken);
                if bytes.is_empty() {
                    ends[own].incoming.pop_front();
                }
                ends[other].unread -= taken.len();
                ends[other].writer.take().into_iter().for_each(Waker::wake);
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for SimSocket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let wire = self.wire.clone();
        let wire = &mut *wire.lock();
        let own = &mut wire.ends[self.side];
        let reset = own.incoming.iter().find(|(_, segment)| matches!(segment, Segment::Reset));
        if own.is_reset || reset.is_some_and(|(arrival, _)| *arrival <= Instant::now()) {
            return Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
        }
        let length = bytes.len().min(BUFFER_BYTES - own.unread);
        if own.unread == BUFFER_BYTES {
            own.writer = Some(cx.waker().clone());
            if let Some((arrival, _)) = reset {
                self.timer.as_mut().reset(*arrival);
                ready!(self.timer.as_mut().poll(cx));
            }
            return Poll::Pending;
        }
        if length > 0 {
            own.unread += length;
            self.send(wire, Segment::Data(Bytes::copy_from_slice(&bytes[..length])));
        }
        Poll::Ready(Ok(length))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.send(&mut self.wire.lock(), Segment::End);
        Poll::Ready(Ok(()))
    }
}

impl Drop for SimSocket {
    fn drop(&mut self) {
        let wire = &mut *self.wire.lock();
        // As in the kernel, closing with unread data resets the peer.
        let leaves_data =
            wire.ends[self.side].incoming.iter().any(|(_, segment)| matches!(segment, Segment::Data(_)));
        self.send(wire, Segment::End);
        if leaves_data {
            self.send(wire, Segment::Reset);
        }
        wire.ends[1 - self.side].writer.take().into_iter().for_each(Waker::wake);
        wire.ends[self.side] =
            WireEnd { is_closed: true, unread: wire.ends[self.side].unread, ..WireEnd::default() };
    }
}
