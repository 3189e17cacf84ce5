//! The floor: it writes one prepared response to every socket, and reads whatever comes back.

use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;

use anyhow::Result;
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};
use steerway_xds::internal::put_bytes;

use super::content::{ResourceKind, Revision, name};
use super::frames;

const LISTENER: Token = Token(usize::MAX);
const COMMANDS: Token = Token(usize::MAX - 1);

#[derive(clap::Args)]
pub(crate) struct FloorServer {
    #[arg(long)]
    services: usize,
    /// Send all clusters in state of the world, in place of the first service's endpoints in delta
    #[arg(long)]
    clusters: bool,
}

/// An element of `resources` that is as long as ours, field by field.
fn element(revision: Revision) -> Result<Vec<u8>> {
    let mut any = Vec::new();
    let mut wrapper = Vec::new();
    let mut element = Vec::new();
    put_bytes(&mut any, 1, revision.kind.url().as_bytes());
    put_bytes(&mut any, 2, revision.to_resource()?.as_bytes());
    for (number, content) in [(1, &[b'0'; 32][..]), (3, name(revision.service).as_bytes()), (2, &any)] {
        put_bytes(&mut wrapper, number, content);
    }
    put_bytes(&mut element, 2, if revision.kind == ResourceKind::Cluster { &any } else { &wrapper });
    Ok(element)
}

fn response(kind: ResourceKind, elements: &[Vec<u8>]) -> Vec<u8> {
    let mut message = elements.concat();
    let mut framed = Vec::new();
    let mut out = Vec::new();
    for (number, content) in [(1, &[b'0'; 32][..]), (4, kind.url().as_bytes()), (5, &[b'0'; 16])] {
        put_bytes(&mut message, number, content);
    }
    frames::put_message(&mut framed, &message);
    framed
        .chunks(frames::MAX_FRAME)
        .for_each(|chunk| frames::put(&mut out, frames::DATA, 0, frames::STREAM, chunk));
    out
}

/// Sends what is left of `bytes`, as far as the socket takes it.
fn push(socket: &mut mio::net::TcpStream, sent: &mut usize, bytes: &[u8]) -> io::Result<()> {
    while *sent < bytes.len() {
        match socket.write(&bytes[*sent..]) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            written => *sent += written?,
        }
    }
    Ok(())
}

impl FloorServer {
    pub(crate) fn run(self) -> Result<()> {
        let (kind, listed) =
            if self.clusters { (ResourceKind::Cluster, self.services) } else { (ResourceKind::Endpoints, 1) };
        let mut elements = (0..listed)
            .map(|service| element(Revision { kind, service, number: 1 }))
            .collect::<Result<Vec<_>>>()?;
        let mut bytes = response(kind, &elements);
        let mut preface = Vec::new();
        frames::put_settings(&mut preface, 1 << 30);
        frames::put_headers(&mut preface, &[(":status", "200"), ("content-type", "application/grpc")]);

        let mut poll = Poll::new()?;
        let mut events = Events::with_capacity(1024);
        let mut listener = mio::net::TcpListener::bind(([127, 0, 0, 1], 0).into())?;
        socket2::SockRef::from(&listener).listen(u16::MAX.into())?;
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        poll.registry().register(&mut SourceFd(&io::stdin().as_raw_fd()), COMMANDS, Interest::READABLE)?;
        eprintln!("listening {}", listener.local_addr()?);
        let mut clients = Vec::new();
        let mut buffer = vec![0; 64 << 10];
        loop {
            poll.poll(&mut events, None)?;
            for event in &events {
                match event.token() {
                    LISTENER => {
                        while let Ok((mut socket, _)) = listener.accept() {
                            socket.set_nodelay(true)?;
                            socket.write_all(&preface)?;
                            poll.registry().register(
                                &mut socket,
                                Token(clients.len()),
                                Interest::READABLE | Interest::WRITABLE,
                            )?;
                            clients.push((socket, 0));
                        }
                    }
                    // Commands come one at a time, and only once every client has the last change.
                    COMMANDS => {
                        let Some(line) = io::stdin().lock().lines().next() else { return Ok(()) };
                        let Some(revision) = Revision::from_command(&line?) else { continue };
                        elements[revision.service] = element(revision)?;
                        bytes = response(kind, &elements);
                        for (socket, sent) in &mut clients {
                            *sent = 0;
                            push(socket, sent, &bytes)?;
                        }
                    }
                    Token(index) => {
                        let (socket, sent) = &mut clients[index];
                        while event.is_readable()
                            && socket.read(&mut buffer).is_ok_and(|length| length == buffer.len())
                        {
                        }
                        push(socket, sent, &bytes)?;
                    }
                }
            }
        }
    }
}
