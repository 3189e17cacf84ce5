//! The open streams, and their admission: `--max-streams`, and which identities may get a proxy's view.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use steerway_model::{Changes, Name};
use steerway_server::internal::is_refused_request;
use steerway_server::{Client, Hello};
use steerway_util::text::{count, list_some, printable};
use steerway_xds::internal::ADVICE_HEADER;
use tonic::Status;
use tonic::metadata::MetadataValue;

use super::rebalancer::{ClientKey, MoveMode, Rebalancer};
use super::refusals::{Refusal, RefusalKind, Refusals, RefusedClient};
use super::stream::{ClientStream, ClosedStream};

/// The most peers or SANs that an error message lists.
const MAX_LISTED_NAMES: usize = 16;
const MAX_CLOSED_STREAMS: usize = 1000;

/// Marks the requests of the listener that serves only the gRPC view.
#[derive(Clone)]
pub(crate) struct GrpcOnly;

#[derive(Default)]
pub(super) struct ClientRegistry {
    pub(super) streams: HashMap<u64, Arc<ClientStream>>,
    /// Newest first.
    pub(super) closed: VecDeque<ClosedStream>,
    pub(super) refusals: Refusals,
    pub(super) rebalancer: Rebalancer,
    pub(super) max_streams: Option<u64>,
    /// Each proxy's `identities`, if clients have certificates to check them against.
    pub(super) identities: Option<HashMap<Name, Vec<String>>>,
    /// The addresses of the peers that would accept a client. `None` without `--peers`.
    pub(super) peers_with_capacity: Option<Vec<String>>,
}

impl ClientRegistry {
    pub(super) fn admit(
        &mut self,
        hello: &Hello,
        identity: Option<Name>,
        now: Instant,
    ) -> Result<Arc<ClientStream>, Status> {
        let client = hello.client();
        let stream = Arc::new(ClientStream::new(hello, identity, now));
        if let Err((kind, status)) = self.check_admission(hello, &stream) {
            if !stream.is_command {
                self.record_refusal(client, kind, status.message(), now);
            }
            return Err(status);
        }
        // A command may use the node id of a client that is still refused.
        if !stream.is_command {
            // A client whose later requests are refused is admitted each time.
            self.refusals.forget(client, |kind| kind != RefusalKind::Request);
        }
        let mode = match (hello.headers().contains_key(ADVICE_HEADER), stream.proxy()) {
            _ if !client.is_aggregated() => MoveMode::Fixed,
            (true, _) => MoveMode::Advised,
            (false, Some(_)) => MoveMode::Shed,
            (false, None) => MoveMode::Fixed,
        };
        let key =
            ClientKey { node_id: client.node_id().into(), ip: client.address().map(|address| address.ip()) };
        self.rebalancer.tracker.handle_connect(client.stream_id(), mode, key, now);
        self.streams.insert(client.stream_id(), stream.clone());
        Ok(stream)
    }

    fn check_admission(&self, hello: &Hello, stream: &ClientStream) -> Result<(), (RefusalKind, Status)> {
        if stream.proxy().is_some() && hello.extensions().get::<GrpcOnly>().is_some() {
            let message = "this is --grpc-listen, which serves no Envoy: point it to the port of --listen";
            return Err((RefusalKind::WrongPort, Status::permission_denied(message)));
        }
        self.check_identity(stream).map_err(|status| (RefusalKind::Identity, status))?;
        match self.reached_cap() {
            Some(cap) => Err((RefusalKind::Full(cap), self.overload_status(cap))),
            None => Ok(()),
        }
    }

    fn reached_cap(&self) -> Option<u64> {
        self.max_streams.filter(|&cap| self.streams.len() as u64 >= cap)
    }

    pub(super) fn record_refusal(&mut self, client: &Client, kind: RefusalKind, message: &str, at: Instant) {
        let refusal = Refusal { kind, message: message.into(), address: client.address(), at };
        self.refusals.record(RefusedClient::of(client), refusal);
    }

    /// The recent refusals that would be repeated now, as far as the registry can tell.
    pub(super) fn current_refusals(&mut self, now: Instant) -> Refusals {
        self.refusals.prune(now);
        let mut refusals = self.refusals.clone();
        if self.reached_cap().is_none() {
            refusals.by_client.retain(|_, refusal| !matches!(refusal.kind, RefusalKind::Full(_)));
        }
        refusals
    }

    pub(super) fn remove(&mut self, client: &Client, now: Instant) {
        let id = client.stream_id();
        let stream = self.streams.remove(&id);
        self.rebalancer.tracker.handle_disconnect(id);
        if stream.as_ref().is_some_and(|stream| stream.is_command) {
            return;
        }
        match stream.and_then(|stream| stream.handle.outcome()) {
            Some(status) if is_refused_request(&status) => {
                self.record_refusal(client, RefusalKind::Request, status.message(), now);
            }
            _ => self.refusals.forget(client, |kind| kind == RefusalKind::Request),
        }
    }

    pub(super) fn record_closed(&mut self, stream: ClosedStream) {
        self.closed.truncate(MAX_CLOSED_STREAMS - 1);
        self.closed.push_front(stream);
    }

    /// Updates the proxies' `identities`, and ends the streams that are no longer authorised.
    pub(super) fn update_identities(&mut self, changes: &Changes) {
        let Some(identities) = &mut self.identities else { return };
        let mut has_changed = false;
        for (name, proxy) in &changes.proxies {
            let Some(proxy) = proxy else {
                // A removed proxy keeps its `identities` until its keys have left the store.
                continue;
            };
            if identities.insert(name.clone(), proxy.identities.clone()).as_ref() != Some(&proxy.identities) {
                has_changed = true;
                self.refusals.forget_identities_of(name);
                if proxy.identities.is_empty() {
                    tracing::warn!(
                        proxy = &**name,
                        "no Envoy is authorized for this proxy; list their certificates' SANs in its `identities`"
                    );
                }
            }
        }
        if !has_changed {
            return;
        }
        for stream in self.streams.values() {
            if let Err(denial) = self.check_identity(stream) {
                stream.handle.end(denial);
            }
        }
    }

    pub(super) fn forget_removed_proxies(&mut self, changes: &Changes) {
        let Some(identities) = &mut self.identities else { return };
        for (name, _) in changes.proxies.iter().filter(|(_, proxy)| proxy.is_none()) {
            identities.remove(name);
            self.refusals.forget_identities_of(name);
        }
    }

    /// A proxy that is not defined has an empty view. Its streams are checked when it appears.
    pub(super) fn may_take_view(&self, proxy: &str, presented: &[String]) -> bool {
        self.identities.as_ref().and_then(|identities| identities.get(proxy)).is_none_or(|allowed| {
            presented.iter().any(|presented| allowed.iter().any(|expected| is_same_san(presented, expected)))
        })
    }

    fn check_identity(&self, stream: &ClientStream) -> Result<(), Status> {
        let handle = &stream.handle;
        let Some(proxy) = stream.proxy().filter(|proxy| !self.may_take_view(proxy, handle.identities()))
        else {
            return Ok(());
        };
        Err(Status::permission_denied(format!(
            "the client's certificate names [{}], and none of these is in the `identities` of the proxy `{}`: \
             add one there, or give the client another certificate",
            printable(&list_some(handle.identities(), MAX_LISTED_NAMES)),
            printable(proxy),
        )))
    }

    fn overload_status(&self, cap: u64) -> Status {
        let streams = self.streams.len();
        let available = self
            .peers_with_capacity
            .as_ref()
            .map(|peers| peers[..peers.len().min(MAX_LISTED_NAMES)].join(","));
        let fix = match available.as_deref() {
            None => "it knows no other replica: raise the cap, or add replicas and --peers".into(),
            Some("") => "no other replica has room: raise the cap, or add a replica".into(),
            Some(peers) => format!("these replicas have room: {peers}"),
        };
        let mut status = Status::resource_exhausted(format!(
            "this replica is full, with {} and --max-streams {cap}; {fix}",
            count(streams, "stream")
        ));
        let metadata = status.metadata_mut();
        metadata.insert("steerway-max-streams", cap.into());
        metadata.insert("steerway-streams", streams.into());
        if let Ok(value) = MetadataValue::try_from(available.unwrap_or_default()) {
            metadata.insert("steerway-replicas-with-room", value);
        }
        status
    }
}

/// Compares two SANs. Only DNS names are case-insensitive. A wildcard is never expanded.
pub(crate) fn is_same_san(presented: &str, expected: &str) -> bool {
    match (presented.parse::<IpAddr>(), expected.parse::<IpAddr>()) {
        (Ok(presented), Ok(expected)) => presented == expected,
        _ if expected.contains([':', '@']) => presented == expected,
        _ => presented.eq_ignore_ascii_case(expected),
    }
}
