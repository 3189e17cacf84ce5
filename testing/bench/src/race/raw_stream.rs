//! One ADS stream on a connection of its own, which never blocks.

use std::io::{ErrorKind, Read, Write};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use mio::net::TcpStream;

use super::frames::{self, number};

/// Envoy's flow-control window.
const WINDOW: u32 = 16 << 20;

trait BlockingIo: Read + Write {}
impl<T: Read + Write> BlockingIo for T {}

pub(super) struct RawStream {
    pub(super) port: u16,
    io: Box<dyn BlockingIo>,
    is_secure: bool,
    /// The start of a frame, and of a message.
    frame: Vec<u8>,
    message: Vec<u8>,
    /// Requests that wait for the server's window, and frames that wait for the socket.
    requests: Vec<u8>,
    out: Vec<u8>,
    /// The server's flow-control windows, for the connection and the stream.
    windows: [i64; 2],
    initial_window: i64,
    unreleased: u32,
}

impl RawStream {
    pub(super) fn open(
        socket: TcpStream,
        tls: Option<&Arc<rustls::ClientConfig>>,
        delta: bool,
    ) -> Result<Self> {
        let port = socket.local_addr()?.port();
        let io: Box<dyn BlockingIo> = match tls {
            Some(config) => Box::new(rustls::StreamOwned::new(
                rustls::ClientConnection::new(config.clone(), "localhost".try_into()?)?,
                socket,
            )),
            None => Box::new(socket),
        };
        let path = format!(
            "/envoy.service.discovery.v3.AggregatedDiscoveryService/{}AggregatedResources",
            if delta { "Delta" } else { "Stream" }
        );
        let mut out = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec();
        frames::put_settings(&mut out, WINDOW);
        let head = [(":method", "POST"), (":scheme", "http"), (":path", &path), (":authority", "localhost")];
        frames::put_headers(
            &mut out,
            &[&head[..], &[("content-type", "application/grpc"), ("te", "trailers")]].concat(),
        );
        let window = frames::DEFAULT_WINDOW.into();
        Ok(Self {
            port,
            io,
            is_secure: tls.is_some(),
            frame: Default::default(),
            message: Default::default(),
            requests: Default::default(),
            out,
            windows: [window; 2],
            initial_window: window,
            unreleased: 0,
        })
    }

    pub(super) fn send(&mut self, request: &[u8]) {
        frames::put_message(&mut self.requests, request);
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        let allowed = self.requests.len().min(self.windows[0].min(self.windows[1]).max(0) as usize);
        self.requests[..allowed]
            .chunks(frames::MAX_FRAME)
            .for_each(|chunk| frames::put(&mut self.out, frames::DATA, 0, frames::STREAM, chunk));
        self.requests.drain(..allowed);
        self.windows = self.windows.map(|window| window - allowed as i64);
        let mut write = || {
            while !self.out.is_empty() {
                let written = self.io.write(&self.out)?;
                self.out.drain(..written);
            }
            self.io.flush()
        };
        match write() {
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Reads all that has come. `answer` takes each response, and returns the requests that follow from it.
    pub(super) fn receive(
        &mut self,
        buffer: &mut [u8],
        mut answer: impl FnMut(&[u8]) -> Result<Vec<Vec<u8>>>,
    ) -> Result<()> {
        loop {
            let length = match self.io.read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                outcome => outcome?,
            };
            ensure!(length > 0, "the server closed a connection");
            let mut joined = std::mem::take(&mut self.frame);
            let mut rest = if joined.is_empty() {
                &buffer[..length]
            } else {
                joined.extend_from_slice(&buffer[..length]);
                &joined
            };
            while let Some((frame, later)) =
                rest.get(..3).and_then(|size| rest.split_at_checked(frames::HEAD + number(size) as usize))
            {
                self.handle_frame(frame)?;
                rest = later;
            }
            self.frame = rest.to_vec();
            while let Some(end) = self
                .message
                .get(1..5)
                .map(|size| 5 + number(size) as usize)
                .filter(|&end| end <= self.message.len())
            {
                answer(&self.message[5..end])?.iter().for_each(|request| self.send(request));
                self.message = self.message[end..].to_vec();
            }
            if length < buffer.len() && !self.is_secure {
                return Ok(());
            }
        }
    }

    fn handle_frame(&mut self, frame: &[u8]) -> Result<()> {
        let kind = frame[3];
        let flags = frame[4];
        let stream = number(&frame[5..frames::HEAD]);
        let payload = &frame[frames::HEAD..];
        match kind {
            frames::DATA => {
                self.message.extend_from_slice(payload);
                self.unreleased += payload.len() as u32;
                if self.unreleased > WINDOW / 2 {
                    let released = std::mem::take(&mut self.unreleased).to_be_bytes();
                    [0, frames::STREAM].into_iter().for_each(|stream| {
                        frames::put(&mut self.out, frames::WINDOW_UPDATE, 0, stream, &released)
                    });
                }
            }
            frames::SETTINGS if flags & frames::ACK == 0 => {
                for setting in payload
                    .chunks(6)
                    .filter(|setting| setting[..2] == frames::INITIAL_WINDOW_SIZE.to_be_bytes())
                {
                    let window = number(&setting[2..]).into();
                    self.windows[1] += window - std::mem::replace(&mut self.initial_window, window);
                }
                frames::put(&mut self.out, frames::SETTINGS, frames::ACK, 0, &[]);
            }
            frames::PING if flags & frames::ACK == 0 => {
                frames::put(&mut self.out, frames::PING, frames::ACK, 0, payload)
            }
            frames::WINDOW_UPDATE => self.windows[usize::from(stream > 0)] += i64::from(number(payload)),
            frames::HEADERS if flags & frames::END_STREAM != 0 => bail!("the server ended a stream"),
            frames::RESET | frames::GO_AWAY => bail!("the server broke off a stream: {payload:?}"),
            _ => {}
        }
        Ok(())
    }
}
