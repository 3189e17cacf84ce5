//! The load generator: clients that subscribe as Envoy does, and ACK everything.

use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use mio::{Events, Interest, Poll, Token};
use steerway_xds::internal::{WireFields, put_bytes};

use super::content::{ResourceKind, name};
use super::deliveries::{DeliveryTracker, HeldRevisions};
use super::raw_stream::RawStream;

const WAIT_LIMIT: Duration = Duration::from_secs(120);
/// More at once would overflow a listener's backlog.
const CONNECTS_AT_ONCE: usize = 1000;

/// The services whose clusters, by wildcard, and whose endpoints a client follows. Either may be none.
pub(super) type Subscriptions = [Range<usize>; 2];

struct LoadClient {
    call: RawStream,
    held: [HeldRevisions; 2],
    /// The subscribed names, encoded, since SotW repeats them in every request.
    names: Vec<u8>,
    /// The request for endpoints, until the clusters have come.
    pending_eds: Option<Vec<u8>>,
    is_stalled: bool,
}

pub(super) struct LoadGenerator {
    pub(super) deliveries: DeliveryTracker,
    pub(super) delta: bool,
    /// For the clients that join from now on. Without it, the kernel lets a buffer grow to tens of megabytes.
    pub(super) receive_buffer: Option<usize>,
    tls: Option<Arc<rustls::ClientConfig>>,
    clients: Vec<LoadClient>,
    poll: Poll,
    events: Events,
    buffer: Vec<u8>,
}

fn encode(fields: &[(u32, &[u8])]) -> Vec<u8> {
    let mut out = Vec::with_capacity(160);
    fields.iter().for_each(|(number, content)| put_bytes(&mut out, *number, content));
    out
}

impl LoadGenerator {
    pub(super) fn new(services: usize, delta: bool, tls: Option<Arc<rustls::ClientConfig>>) -> Result<Self> {
        let deliveries = DeliveryTracker::new(services);
        let events = Events::with_capacity(256);
        Ok(Self {
            deliveries,
            delta,
            receive_buffer: None,
            tls,
            clients: Vec::new(),
            poll: Poll::new()?,
            events,
            buffer: vec![0; 256 << 10],
        })
    }

    /// Adds clients, and returns once all have what they subscribed to.
    pub(super) fn join(
        &mut self,
        server: SocketAddr,
        count: usize,
        subscriptions: impl Fn(usize) -> Subscriptions,
    ) -> Result<()> {
        for index in 0..count {
            let [clusters, endpoints] = subscriptions(index);
            let names =
                endpoints.clone().flat_map(|service| encode(&[(3, name(service).as_bytes())])).collect();
            let held = [
                self.deliveries.subscribe(ResourceKind::Cluster, clusters),
                self.deliveries.subscribe(ResourceKind::Endpoints, endpoints),
            ];
            let call = self.dial(server, self.clients.len())?;
            self.clients.push(LoadClient { call, held, names, pending_eds: None, is_stalled: false });
            self.ask(self.clients.len() - 1, false);
            if (index + 1) % CONNECTS_AT_ONCE == 0 {
                self.catch_up()?;
            }
        }
        self.catch_up()
    }

    /// Reconnects every client with `initial_resource_versions`. In delta only.
    pub(super) fn reconnect(&mut self, server: SocketAddr) -> Result<()> {
        for index in 0..self.clients.len() {
            self.clients[index].call = self.dial(server, index)?;
            self.ask(index, true);
        }
        Ok(())
    }

    fn dial(&self, server: SocketAddr, index: usize) -> Result<RawStream> {
        let socket = std::net::TcpStream::connect(server)
            .context("cannot connect; is the limit of open files too low?")?;
        socket.set_nodelay(true)?;
        socket.set_nonblocking(true)?;
        if let Some(bytes) = self.receive_buffer {
            socket2::SockRef::from(&socket).set_recv_buffer_size(bytes)?;
        }
        let mut socket = mio::net::TcpStream::from_std(socket);
        self.poll.registry().register(&mut socket, Token(index), Interest::READABLE | Interest::WRITABLE)?;
        RawStream::open(socket, self.tls.as_ref(), self.delta)
    }

    fn ask(&mut self, index: usize, resumes: bool) {
        let client = &mut self.clients[index];
        let (node_field, type_field) = if self.delta { (1, 2) } else { (2, 4) };
        let node = encode(&[(1, format!("client-{index}").as_bytes()), (2, b"bench"), (6, b"envoy")]);
        let wanted =
            ResourceKind::ALL.into_iter().filter(|&kind| !client.held[kind as usize].services.is_empty());
        let mut requests = wanted.map(|kind| {
            let mut request = encode(&[(type_field, kind.url().as_bytes())]);
            if kind == ResourceKind::Endpoints {
                request.extend_from_slice(&client.names);
            }
            if resumes {
                for service in client.held[kind as usize].services.clone() {
                    put_bytes(
                        &mut request,
                        5,
                        &encode(&[
                            (1, name(service).as_bytes()),
                            (2, self.deliveries.version(kind, service)),
                        ]),
                    );
                }
            }
            request
        });
        let first = requests.next().unwrap_or_default();
        let mut second = requests.next();
        client.call.send(&[first, encode(&[(node_field, &node)])].concat());
        if resumes && let Some(request) = second.take() {
            client.call.send(&request);
        }
        client.pending_eds = second;
    }

    /// The clients that joined last stop reading. Returns their ports.
    pub(super) fn stall_last(&mut self, count: usize) -> Vec<u16> {
        for client in self.clients.iter_mut().rev().take(count) {
            client.is_stalled = true;
            ResourceKind::ALL
                .into_iter()
                .for_each(|kind| self.deliveries.stop_expecting(kind, &client.held[kind as usize]));
        }
        self.clients.iter().filter(|client| client.is_stalled).map(|client| client.call.port).collect()
    }

    pub(super) fn leave(&mut self) {
        self.clients.clear();
    }

    /// Waits until every client has the last revision of all that it subscribes to.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        let began = Instant::now();
        while self.deliveries.undelivered > 0 {
            ensure!(began.elapsed() < WAIT_LIMIT, "{} deliveries never came", self.deliveries.undelivered);
            self.turn(Duration::from_millis(100))?;
        }
        Ok(())
    }

    /// Serves the sockets that are ready, waiting at most this long for one.
    pub(super) fn turn(&mut self, wait: Duration) -> Result<()> {
        let Self { deliveries, delta, clients, poll, events, buffer, .. } = self;
        poll.poll(events, Some(wait))?;
        for event in events.iter() {
            let LoadClient { call, held, names, pending_eds, is_stalled: false } =
                &mut clients[event.token().0]
            else {
                continue;
            };
            let answer = |response: &[u8]| {
                let mut version = &[][..];
                let mut url = &[][..];
                let mut nonce = &[][..];
                let mut elements = Vec::new();
                for field in WireFields(response) {
                    match field? {
                        (1, text) => version = text,
                        (2, element) => elements.push(element),
                        (4, text) => url = text,
                        (5, text) => nonce = text,
                        _ => {}
                    }
                }
                let kind = if url == ResourceKind::Cluster.url().as_bytes() {
                    ResourceKind::Cluster
                } else {
                    ResourceKind::Endpoints
                };
                let now = Instant::now();
                elements.into_iter().try_for_each(|element| {
                    deliveries.receive(kind, element, *delta, &mut held[kind as usize], now)
                })?;
                let mut ack = if *delta {
                    encode(&[(2, url), (6, nonce)])
                } else {
                    encode(&[(1, version), (4, url), (5, nonce)])
                };
                if !*delta && kind == ResourceKind::Endpoints {
                    ack.extend_from_slice(names);
                }
                Ok([ack].into_iter().chain(pending_eds.take()).collect())
            };
            if event.is_readable() {
                call.receive(buffer, answer)?;
            }
            call.flush()?;
        }
        Ok(())
    }
}
