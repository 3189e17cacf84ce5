//! Who is connected: the hard cap, and who may take a proxy's view.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use steerway_server::Hello;
use steerway_xds::internal::ADVICE_HEADER;
use tonic::Status;
use tonic::metadata::MetadataValue;

use super::balance::{Balancer, Mobility};
use super::member::{Departure, Member};
use steerway_model::{Changes, Name};
use steerway_util::text::printable;

/// The most peers that a refusal names.
const NAMED: usize = 16;
const DEPARTURES: usize = 1000;

/// Marks the requests of the listener that offers only the gRPC view.
#[derive(Clone)]
pub(crate) struct GrpcOnly;

#[derive(Default)]
pub(super) struct Roster {
    pub(super) members: HashMap<u64, Arc<Member>>,
    /// Newest first.
    pub(super) departures: VecDeque<Departure>,
    pub(super) balancer: Balancer,
    pub(super) max_streams: Option<u64>,
    /// Each proxy's `identities`, if clients have certificates to check them against.
    pub(super) identities: Option<HashMap<Name, Vec<String>>>,
    /// The peers that would take a client, if there are any peers.
    pub(super) with_room: Option<Vec<String>>,
}

impl Roster {
    pub(super) fn admit(&mut self, hello: &Hello, now: Instant) -> Result<(), Status> {
        let (client, member) = (hello.client(), Member::new(hello, now));
        if member.proxy().is_some() && hello.extensions().get::<GrpcOnly>().is_some() {
            return Err(Status::permission_denied(
                "this is --grpc-listen, which serves no Envoy: point it to the port of --listen",
            ));
        }
        self.check_identity(&member)?;
        if let Some(cap) = self.max_streams.filter(|&cap| self.members.len() as u64 >= cap) {
            return Err(self.full(cap));
        }
        let mobility = match (hello.headers().contains_key(ADVICE_HEADER), member.proxy()) {
            _ if !client.is_aggregated() => Mobility::Fixed,
            (true, _) => Mobility::Advised,
            (false, Some(_)) => Mobility::Shed,
            (false, None) => Mobility::Fixed,
        };
        let origin = (client.node_id().into(), client.address().map(|address| address.ip()));
        self.balancer.seats.handle_arrival(client.stream_id(), mobility, origin, now);
        self.members.insert(client.stream_id(), Arc::new(member));
        Ok(())
    }

    pub(super) fn release(&mut self, stream: u64) {
        self.members.remove(&stream);
        self.balancer.seats.handle_departure(stream);
    }

    pub(super) fn note(&mut self, departure: Departure) {
        self.departures.truncate(DEPARTURES - 1);
        self.departures.push_front(departure);
    }

    /// Ends the streams that these changes leave without a right to their view.
    pub(super) fn entitle(&mut self, changes: &Changes) {
        let Some(identities) = &mut self.identities else { return };
        let mut has_changed = false;
        for (name, proxy) in &changes.proxies {
            let Some(proxy) = proxy else {
                // Until its keys have left the store, the list must stay.
                continue;
            };
            if identities.insert(name.clone(), proxy.identities.clone()).as_ref() != Some(&proxy.identities) {
                has_changed = true;
                if proxy.identities.is_empty() {
                    tracing::warn!(
                        proxy = &**name,
                        "no Envoy can take this proxy; list their certificates' SANs in its `identities`"
                    );
                }
            }
        }
        for member in self.members.values().filter(|_| has_changed) {
            self.check_identity(member).unwrap_or_else(|denial| member.handle.end(denial));
        }
    }

    pub(super) fn forget_proxies(&mut self, gone: &[Name]) {
        for name in gone {
            self.identities.as_mut().map(|identities| identities.remove(name));
        }
    }

    /// A proxy that is not defined has an empty view. Its streams are checked when it appears.
    fn check_identity(&self, member: &Member) -> Result<(), Status> {
        let handle = &member.handle;
        let Some((proxy, allowed)) =
            member.proxy().and_then(|name| self.identities.as_ref()?.get_key_value(name))
        else {
            return Ok(());
        };
        if handle.identities().iter().any(|shown| allowed.iter().any(|listed| is_same_name(shown, listed))) {
            return Ok(());
        }
        Err(Status::permission_denied(format!(
            "the client's certificate names [{}], and none of these is in the `identities` of the proxy `{}`: \
             add one there, or give the client another certificate",
            printable(&handle.identities()[..handle.identities().len().min(NAMED)].join(", ")),
            printable(proxy),
        )))
    }

    fn full(&self, cap: u64) -> Status {
        let count = self.members.len();
        let room = self.with_room.as_ref().map(|peers| peers[..peers.len().min(NAMED)].join(","));
        let advice = match room.as_deref() {
            None => "it knows no other replica: raise the cap, or add replicas and --peers".into(),
            Some("") => "no other replica has room: raise the cap, or add a replica".into(),
            Some(peers) => format!("these replicas have room: {peers}"),
        };
        let mut status = Status::resource_exhausted(format!(
            "this replica is full, with {count} streams and --max-streams {cap}; {advice}"
        ));
        let metadata = status.metadata_mut();
        metadata.insert("steerway-max-streams", cap.into());
        metadata.insert("steerway-streams", count.into());
        if let Ok(room) = MetadataValue::try_from(room.unwrap_or_default()) {
            metadata.insert("steerway-replicas-with-room", room);
        }
        status
    }
}

/// Only DNS names are the same in any letter case. A wildcard is never expanded.
pub(crate) fn is_same_name(shown: &str, listed: &str) -> bool {
    match (shown.parse::<IpAddr>(), listed.parse::<IpAddr>()) {
        (Ok(shown), Ok(listed)) => shown == listed,
        _ if listed.contains([':', '@']) => shown == listed,
        _ => shown.eq_ignore_ascii_case(listed),
    }
}
