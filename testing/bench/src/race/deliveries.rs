//! Tracks what the clients should hold, what they do hold, and how late it came.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use steerway_xds::internal::WireFields;
use xxhash_rust::xxh3::xxh3_64;

use super::content::{ResourceKind, Revision};

/// The revision that one client holds of each service in a range, or 0.
pub(super) struct HeldRevisions {
    pub(super) services: Range<usize>,
    revisions: Vec<u32>,
}

#[derive(Default, Clone)]
struct RevisionHistory {
    /// When each revision was made.
    made: Vec<Instant>,
    subscribers: u64,
    /// Delta only: what the server calls the last revision seen.
    version: Vec<u8>,
}

pub(super) struct DeliveryTracker {
    histories: [Vec<RevisionHistory>; 2],
    /// Each content is decoded and checked once.
    known: HashMap<u64, Revision>,
    /// One for each revision and subscriber. A later revision delivers those before it too.
    pub(super) undelivered: u64,
    pub(super) delays: Vec<Duration>,
    pub(super) resources: u64,
}

impl DeliveryTracker {
    pub(super) fn new(services: usize) -> Self {
        let histories = [(); 2]
            .map(|()| vec![RevisionHistory { made: vec![Instant::now()], ..Default::default() }; services]);
        Self { histories, known: HashMap::new(), undelivered: 0, delays: Vec::new(), resources: 0 }
    }

    pub(super) fn subscribe(&mut self, kind: ResourceKind, services: Range<usize>) -> HeldRevisions {
        for history in &mut self.histories[kind as usize][services.clone()] {
            history.subscribers += 1;
            self.undelivered += history.made.len() as u64;
        }
        HeldRevisions { revisions: vec![0; services.len()], services }
    }

    /// Stops expecting deliveries to a synced client that will read no more.
    pub(super) fn stop_expecting(&mut self, kind: ResourceKind, held: &HeldRevisions) {
        self.histories[kind as usize][held.services.clone()]
            .iter_mut()
            .for_each(|history| history.subscribers -= 1);
    }

    pub(super) fn revise(&mut self, kind: ResourceKind, service: usize, due: Instant) -> Revision {
        let history = &mut self.histories[kind as usize][service];
        history.made.push(due);
        self.undelivered += history.subscribers;
        Revision { kind, service, number: history.made.len() as u32 }
    }

    pub(super) fn version(&self, kind: ResourceKind, service: usize) -> &[u8] {
        &self.histories[kind as usize][service].version
    }

    /// Takes an element of a response's `resources`.
    pub(super) fn receive(
        &mut self,
        kind: ResourceKind,
        element: &[u8],
        delta: bool,
        held: &mut HeldRevisions,
        now: Instant,
    ) -> Result<()> {
        let content = WireFields(if delta { WireFields(element).get(2)? } else { element }).get(2)?;
        let revision = match self.known.get(&xxh3_64(content)) {
            Some(&known) => known,
            None => {
                let revision = Revision::recognise(kind, content)?;
                self.known.insert(xxh3_64(content), revision);
                let history =
                    self.histories[kind as usize].get_mut(revision.service).context("an unknown service")?;
                history.version = WireFields(element).get(1)?.to_vec();
                revision
            }
        };
        ensure!(held.services.contains(&revision.service), "{revision:?} was not asked for");
        let before =
            std::mem::replace(&mut held.revisions[revision.service - held.services.start], revision.number);
        let made = &self.histories[kind as usize][revision.service].made;
        let news = made
            .get(before as usize..revision.number as usize)
            .with_context(|| format!("{revision:?} came after {before}"))?;
        self.undelivered -= news.len() as u64;
        self.resources += 1;
        if before > 0 {
            self.delays.extend(news.iter().map(|&made| now - made));
        }
        Ok(())
    }
}
