//! The load generator: clients that ask as Envoy does, and acknowledge everything.

use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use mio::{Events, Interest, Poll, Token};
use steerway_xds::internal::{WireFields, put_bytes};

use super::call::Call;
use super::content::{Kind, name};
use super::tally::{Holding, Tally};

const PATIENCE: Duration = Duration::from_secs(120);
/// More at once would overflow a listener's backlog.
const CONNECTS_AT_ONCE: usize = 1000;

/// The services whose clusters, by wildcard, and whose endpoints a client follows. Either may be none.
pub(super) type Wish = [Range<usize>; 2];

struct Client {
    call: Call,
    holdings: [Holding; 2],
    /// Encoded, since state of the world repeats them in every request.
    names: Vec<u8>,
    /// The request for endpoints, until the clusters have come.
    withheld: Option<Vec<u8>>,
    is_stalled: bool,
}

pub(super) struct Crowd {
    pub(super) tally: Tally,
    pub(super) delta: bool,
    tls: Option<Arc<rustls::ClientConfig>>,
    clients: Vec<Client>,
    poll: Poll,
    events: Events,
    buffer: Vec<u8>,
}

fn encode(fields: &[(u32, &[u8])]) -> Vec<u8> {
    let mut out = Vec::with_capacity(160);
    fields.iter().for_each(|(number, content)| put_bytes(&mut out, *number, content));
    out
}

impl Crowd {
    pub(super) fn new(services: usize, delta: bool, tls: Option<Arc<rustls::ClientConfig>>) -> Result<Self> {
        let (tally, events) = (Tally::new(services), Events::with_capacity(256));
        Ok(Self {
            tally,
            delta,
            tls,
            clients: Vec::new(),
            poll: Poll::new()?,
            events,
            buffer: vec![0; 256 << 10],
        })
    }

    /// Returns once all have what they asked for.
    pub(super) fn join(
        &mut self,
        server: SocketAddr,
        count: usize,
        wish: impl Fn(usize) -> Wish,
    ) -> Result<()> {
        for index in 0..count {
            let [clusters, endpoints] = wish(index);
            let names =
                endpoints.clone().flat_map(|service| encode(&[(3, name(service).as_bytes())])).collect();
            let holdings = [
                self.tally.subscribe(Kind::Cluster, clusters),
                self.tally.subscribe(Kind::Endpoints, endpoints),
            ];
            let call = self.dial(server, self.clients.len())?;
            self.clients.push(Client { call, holdings, names, withheld: None, is_stalled: false });
            self.ask(self.clients.len() - 1, false);
            if (index + 1) % CONNECTS_AT_ONCE == 0 {
                self.catch_up()?;
            }
        }
        self.catch_up()
    }

    /// Each says what it holds. In delta only.
    pub(super) fn reconnect(&mut self, server: SocketAddr) -> Result<()> {
        for index in 0..self.clients.len() {
            self.clients[index].call = self.dial(server, index)?;
            self.ask(index, true);
        }
        Ok(())
    }

    fn dial(&self, server: SocketAddr, index: usize) -> Result<Call> {
        let socket = std::net::TcpStream::connect(server)
            .context("cannot connect; is the limit of open files too low?")?;
        socket.set_nodelay(true)?;
        socket.set_nonblocking(true)?;
        let mut socket = mio::net::TcpStream::from_std(socket);
        self.poll.registry().register(&mut socket, Token(index), Interest::READABLE | Interest::WRITABLE)?;
        Call::open(socket, self.tls.as_ref(), self.delta)
    }

    fn ask(&mut self, index: usize, resumes: bool) {
        let (client, (node_field, type_field)) =
            (&mut self.clients[index], if self.delta { (1, 2) } else { (2, 4) });
        let node = encode(&[(1, format!("client-{index}").as_bytes()), (2, b"bench"), (6, b"envoy")]);
        let wanted =
            Kind::ALL.into_iter().filter(|&kind| !client.holdings[kind as usize].services.is_empty());
        let mut requests = wanted.map(|kind| {
            let mut request = encode(&[(type_field, kind.url().as_bytes())]);
            if kind == Kind::Endpoints {
                request.extend_from_slice(&client.names);
            }
            for service in client.holdings[kind as usize].services.clone().filter(|_| resumes) {
                put_bytes(
                    &mut request,
                    5,
                    &encode(&[(1, name(service).as_bytes()), (2, self.tally.version(kind, service))]),
                );
            }
            request
        });
        let (first, mut second) = (requests.next().unwrap_or_default(), requests.next());
        client.call.send(&[first, encode(&[(node_field, &node)])].concat());
        second.take_if(|_| resumes).iter().for_each(|request| client.call.send(request));
        client.withheld = second;
    }

    /// Every twentieth client stops reading.
    pub(super) fn stall_some(&mut self) {
        for client in self.clients.iter_mut().step_by(20) {
            client.is_stalled = true;
            Kind::ALL.into_iter().for_each(|kind| self.tally.excuse(kind, &client.holdings[kind as usize]));
        }
    }

    pub(super) fn leave(&mut self) {
        self.clients.clear();
    }

    /// Until every client has the last revision of all that it follows.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        let began = Instant::now();
        while self.tally.undelivered > 0 {
            ensure!(began.elapsed() < PATIENCE, "{} deliveries never came", self.tally.undelivered);
            self.turn(Duration::from_millis(100))?;
        }
        Ok(())
    }

    /// Serves the sockets that are ready, waiting at most this long for one.
    pub(super) fn turn(&mut self, wait: Duration) -> Result<()> {
        let Self { tally, delta, clients, poll, events, buffer, .. } = self;
        poll.poll(events, Some(wait))?;
        for event in events.iter() {
            let Client { call, holdings, names, withheld, is_stalled: false } = &mut clients[event.token().0]
            else {
                continue;
            };
            let answer = |response: &[u8]| {
                let (mut version, mut url, mut nonce, mut elements) = (&[][..], &[][..], &[][..], Vec::new());
                for field in WireFields(response) {
                    match field? {
                        (1, text) => version = text,
                        (2, element) => elements.push(element),
                        (4, text) => url = text,
                        (5, text) => nonce = text,
                        _ => {}
                    }
                }
                let (kind, now) = (
                    if url == Kind::Cluster.url().as_bytes() { Kind::Cluster } else { Kind::Endpoints },
                    Instant::now(),
                );
                elements.into_iter().try_for_each(|element| {
                    tally.receive(kind, element, *delta, &mut holdings[kind as usize], now)
                })?;
                let mut ack = if *delta {
                    encode(&[(2, url), (6, nonce)])
                } else {
                    encode(&[(1, version), (4, url), (5, nonce)])
                };
                if !*delta && kind == Kind::Endpoints {
                    ack.extend_from_slice(names);
                }
                Ok([ack].into_iter().chain(withheld.take()).collect())
            };
            if event.is_readable() {
                call.receive(buffer, answer)?;
            }
            call.flush()?;
        }
        Ok(())
    }
}
