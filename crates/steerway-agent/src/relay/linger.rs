//! Make before break across a change of server, for a SotW client.
//!
//! The new server may not know a cluster that the client's routes still lead to, and a response that leaves a
//! cluster out deletes it. So the relay adds those clusters to the responses until the routes have moved.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use bytes::Bytes;
use steerway_xds::internal::{EXTENSION_CONFIG, Refers, WireFields};
use steerway_xds::{Resource, ResourceType};

use super::track::Track;
use super::wire::{Entry, Response};
use crate::cache::Snapshot;
use steerway_util::Name;

/// After the last route to it is gone, since a retry looks its cluster up again.
const LINGER: Duration = Duration::from_secs(3);
/// A server that leaves a route without its cluster for this long means it, unless the client holds things up.
const LONGEST_STAY: Duration = Duration::from_secs(30);
const USERS: [ResourceType; 3] = [ResourceType::LISTENER, ResourceType::ROUTES, EXTENSION_CONFIG];

#[derive(Debug, Default)]
pub(super) struct Linger {
    /// The next response of clusters is a server's first.
    is_resuming: bool,
    /// From the cache: the clusters in use by a client that came with what an earlier agent gave it.
    cached: Vec<Bytes>,
    stay: Option<Stay>,
}

#[derive(Debug)]
struct Stay {
    clusters: BTreeMap<Name, Bytes>,
    /// The endpoints that only those clusters have.
    endpoints: HashSet<String>,
    /// The server's last response, to send as it is when they go.
    response: Vec<u8>,
    since: Instant,
    unused_since: Option<Instant>,
}

impl Linger {
    pub(super) fn handle_opened(&mut self) {
        self.is_resuming = true;
    }

    pub(super) fn recall(&mut self, snapshot: &Snapshot) {
        let entries =
            |of: &ResourceType| snapshot.shelf(of.url()).into_iter().flat_map(|shelf| &shelf.entries);
        let used: HashSet<_> = USERS.iter().flat_map(|of| clusters_of(of, entries(of))).collect();
        let is_used =
            |entry: &&Bytes| Entry::decode(entry, false).is_ok_and(|entry| used.contains(entry.name));
        self.cached = entries(&ResourceType::CLUSTER).filter(is_used).cloned().collect();
    }

    /// Takes a server's response of clusters, and returns the entries to add to it.
    pub(super) fn additions(
        &mut self,
        message: &[u8],
        response: &Response<'_>,
        tracks: &[Track],
        now: Instant,
    ) -> Vec<Bytes> {
        let is_first = std::mem::take(&mut self.is_resuming);
        if !is_first && self.stay.is_none() {
            return Vec::new();
        }
        let listed: HashSet<_> = response.entries.iter().map(|entry| entry.name).collect();
        let (mut clusters, mut since) =
            self.stay.take().map_or((BTreeMap::new(), now), |stay| (stay.clusters, stay.since));
        if is_first {
            clusters.extend(self.left_out(&listed, tracks));
            since = now;
        }
        clusters.retain(|name, _| !listed.contains(&**name));
        let additions: Vec<_> = clusters.values().cloned().collect();
        let endpoints = references(&ResourceType::CLUSTER, additions.iter(), ResourceType::ENDPOINTS)
            .filter(|name| !listed.contains(&**name))
            .collect();
        if !clusters.is_empty() {
            self.stay =
                Some(Stay { clusters, endpoints, response: message.into(), since, unused_since: None });
        }
        additions
    }

    /// The clusters that the client uses, and that are not listed.
    fn left_out(&mut self, listed: &HashSet<&str>, tracks: &[Track]) -> Vec<(Name, Bytes)> {
        let unlisted = |entry: &Bytes| {
            let name = Entry::decode(entry, false).ok()?.name;
            (!listed.contains(name)).then(|| (Name::from(name), entry.clone()))
        };
        let mut held: Vec<_> = entries_of(tracks, &ResourceType::CLUSTER).filter_map(unlisted).collect();
        if !held.is_empty() {
            let used = clusters_in_use(tracks);
            held.retain(|(name, _)| used.contains(&**name));
        }
        // The cache may be older than the client, whose request for endpoints says what it still has.
        let endpoints = tracks.iter().find(|track| track.resource_type == ResourceType::ENDPOINTS);
        let is_held = |entry: &&Bytes| {
            references(&ResourceType::CLUSTER, std::iter::once(*entry), ResourceType::ENDPOINTS)
                .all(|name| endpoints.is_some_and(|track| track.wanted.covers(&name)))
        };
        held.extend(std::mem::take(&mut self.cached).iter().filter(is_held).filter_map(unlisted));
        held
    }

    /// Takes out the blank endpoints by which the server says that it does not know those clusters.
    pub(super) fn spare_endpoints(&self, response: &mut Response<'_>) {
        let Some(stay) = &self.stay else { return };
        let is_blank = |entry: &Entry<'_>| WireFields(entry.content.unwrap_or_default()).nth(1).is_none();
        response.entries.retain(|entry| !(stay.endpoints.contains(entry.name) && is_blank(entry)));
    }

    /// To be called when the client has asked or answered.
    pub(super) fn review(&mut self, tracks: &[Track], now: Instant) {
        let Some(stay) = &mut self.stay else { return };
        let is_unknown =
            tracks.iter().any(|track| USERS.contains(&track.resource_type) && !track.waiting.is_empty());
        let is_used =
            is_unknown || clusters_in_use(tracks).iter().any(|name| stay.clusters.contains_key(&**name));
        stay.unused_since = (!is_used).then(|| stay.unused_since.unwrap_or(now));
    }

    pub(super) fn deadline(&self, tracks: &[Track]) -> Option<Instant> {
        let stay = self.stay.as_ref()?;
        // An answer to the relay's own response would stand for the server's, which would then never get one.
        if tracks
            .iter()
            .any(|track| track.resource_type == ResourceType::CLUSTER && !track.held.unanswered.is_empty())
        {
            return None;
        }
        let has_rejected = tracks.iter().any(|track| !track.held.unsure.is_empty());
        stay.unused_since.map(|unused| unused + LINGER).or((!has_rejected).then(|| stay.since + LONGEST_STAY))
    }

    /// The response without the clusters, if their time is over.
    pub(super) fn take_release(&mut self, tracks: &[Track], now: Instant) -> Option<Vec<u8>> {
        self.deadline(tracks).filter(|&deadline| deadline <= now)?;
        self.stay.take().map(|stay| stay.response)
    }
}

fn entries_of<'a>(tracks: &'a [Track], of: &'a ResourceType) -> impl Iterator<Item = &'a Bytes> {
    tracks
        .iter()
        .filter(move |track| track.resource_type == *of)
        .flat_map(|track| track.held.possible_entries())
}

fn clusters_in_use(tracks: &[Track]) -> HashSet<String> {
    USERS.iter().flat_map(|of| clusters_of(of, entries_of(tracks, of))).collect()
}

fn clusters_of<'a>(
    of: &ResourceType,
    entries: impl Iterator<Item = &'a Bytes>,
) -> impl Iterator<Item = String> {
    references(of, entries, ResourceType::CLUSTER)
}

fn references<'a>(
    of: &ResourceType,
    entries: impl Iterator<Item = &'a Bytes>,
    target: ResourceType,
) -> impl Iterator<Item = String> {
    let names = move |resource: Resource| resource.references(&target).map(String::from).collect::<Vec<_>>();
    entries.filter_map(|entry| Entry::decode(entry, false).ok()?.resource(of)).flat_map(names)
}
