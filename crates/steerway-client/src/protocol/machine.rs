//! Watches, responses and the time go in; requests and states come out.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use steerway_xds::{Resource, ResourceType};
use tokio::sync::watch;
use tonic::Code;

use super::WILDCARD;
use super::cache::{Content, Context, Decoder, Failure, Key, Shelf, Snapshot, Status, rejection};
use super::messages::{Delivery, Response};
use super::stream::Stream;
use crate::{Bootstrap, State};

/// How long a resource may go unanswered (gRFC A57), and with a server that reports errors (A88).
const PATIENCE: [Duration; 2] = [Duration::from_secs(15), Duration::from_secs(30)];
/// A resource outlives its last watch by this much. A server may miss that a name was dropped and
/// taken again, and would then not send it anew.
const AFTERLIFE: Duration = Duration::from_secs(2);
/// A stream that stays open this long ends an outage, even if the server has nothing new to say.
const QUIET_START: Duration = Duration::from_secs(4);
const REJECTION_BYTES: usize = 4096;

pub(crate) struct Machine {
    bootstrap: Arc<Bootstrap>,
    delta: bool,
    pub(crate) shelves: BTreeMap<ResourceType, Shelf>,
    tiers: Vec<Tier>,
    /// The last tier in use. Those before it have failed, and are being tried again (gRFC A71).
    current: usize,
    outage: Option<Arc<str>>,
}

#[derive(Default)]
struct Tier {
    failure: Option<String>,
    stream: Option<Stream>,
}

impl Machine {
    pub(crate) fn new(bootstrap: Arc<Bootstrap>, delta: bool) -> Self {
        let tiers = bootstrap.tiers.iter().map(|_| Tier::default()).collect();
        Self { bootstrap, delta, shelves: BTreeMap::new(), tiers, current: 0, outage: None }
    }

    pub(crate) fn handle_watch(
        &mut self,
        key: &Key,
        decoder: Option<Decoder>,
        now: Instant,
    ) -> watch::Receiver<Snapshot> {
        if decoder.is_some() && matches!(&*key.name, "" | WILDCARD) {
            let why = format!("{:?} is not the name of a {}", key.name, key.resource_type);
            return watch::channel(Snapshot { state: State::Missing(why.into()), problem: None }).1;
        }
        let context =
            Context { resource_type: &key.resource_type, bootstrap: &self.bootstrap, outage: &self.outage };
        let shelf = self.shelves.entry(key.resource_type.clone()).or_default();
        if shelf
            .entries
            .get(&key.name)
            .is_some_and(|entry| is_expired(&self.tiers, &key.resource_type, &key.name, entry.abandoned, now))
        {
            shelf.entries.remove(&key.name);
        }
        let entry = shelf.entries.entry(key.name.clone()).or_default();
        let snapshots = entry.add_watcher(key, decoder, context);
        let (status, is_cached) = (entry.status, entry.is_cached());
        if decoder.is_none() && status == Status::Acked {
            let failure = entry.failure.take();
            shelf.publish_everything(failure, &self.outage);
        }
        self.mark(&key.resource_type);
        if !is_cached && self.tiers[self.current].failure.is_some() {
            self.reconsider();
        }
        snapshots
    }

    pub(crate) fn handle_unwatch(&mut self, key: &Key, now: Instant) {
        if let Some(entry) =
            self.shelves.get_mut(&key.resource_type).and_then(|shelf| shelf.entries.get_mut(&key.name))
        {
            entry.remove_watcher(key, now);
            self.mark(&key.resource_type);
        }
    }

    fn mark(&mut self, resource_type: &ResourceType) {
        self.tiers.iter_mut().flat_map(|tier| &mut tier.stream).for_each(|stream| stream.mark(resource_type));
    }

    /// Whether this tier should have a stream.
    pub(crate) fn wants(&self, tier: usize) -> bool {
        tier <= self.current && !self.shelves.is_empty()
    }

    pub(crate) fn handle_opened(&mut self, tier: usize, now: Instant) {
        let stream =
            self.tiers[tier].stream.insert(Stream::new(tier, self.delta, self.bootstrap.node.clone(), now));
        self.shelves.keys().for_each(|resource_type| stream.mark(resource_type));
    }

    pub(crate) fn handle_closed(&mut self, tier: usize) {
        self.tiers[tier].stream = None;
    }

    /// No server of this tier gave an answer.
    pub(crate) fn handle_failure(&mut self, tier: usize, cause: String) {
        self.tiers[tier].failure = Some(cause);
        self.reconsider();
    }

    /// No tier will be tried again. That is no news to log: it is how every program ends.
    pub(crate) fn handle_shutdown(&mut self) {
        self.announce(Some("the xDS client's tokio runtime has shut down".into()));
    }

    /// How many watched resources have had no answer.
    pub(crate) fn unanswered(&self) -> usize {
        self.shelves
            .values()
            .flat_map(Shelf::watched)
            .filter(|(_, entry)| entry.status == Status::Requested)
            .count()
    }

    fn announce(&mut self, outage: Option<Arc<str>>) {
        self.outage = outage;
        self.shelves.values().flat_map(Shelf::watched).for_each(|(_, entry)| entry.publish(&self.outage));
    }

    /// Falls back only for what is not cached: another tier's configuration may differ.
    fn reconsider(&mut self) {
        let lacks_some = self.shelves.values().any(Shelf::lacks_some);
        while lacks_some && self.tiers[self.current].failure.is_some() && self.current + 1 < self.tiers.len()
        {
            self.current += 1;
            tracing::warn!(entry = self.current, "falling back to a later entry of xds_servers");
        }
        let causes: Option<Vec<_>> =
            self.tiers[..=self.current].iter().map(|tier| tier.failure.as_deref()).collect();
        let outage = causes.map(|causes| Arc::from(format!("no xDS server answers: {}", causes.join("; "))));
        if outage != self.outage {
            match &outage {
                Some(outage) => tracing::warn!("{outage}"),
                None => tracing::info!("the outage of xDS has ended"),
            }
            self.announce(outage);
        }
    }

    pub(crate) fn poll_request(&mut self, tier: usize, now: Instant) -> Option<Vec<u8>> {
        let patience = PATIENCE[usize::from(self.bootstrap.tiers[tier].features.timer_is_transient)];
        self.tiers[tier].stream.as_mut()?.poll_request(&self.shelves, patience, now)
    }

    /// An error ends the stream.
    pub(crate) fn handle_response(
        &mut self,
        tier: usize,
        message: &[u8],
        now: Instant,
    ) -> Result<(), String> {
        let response = Response::decode(message, self.delta)
            .map_err(|error| format!("a response is not valid: {error}"))?;
        if tier > self.current {
            return Ok(());
        }
        if tier < self.current || self.tiers[tier].failure.is_some() {
            self.current = tier;
            self.tiers[tier..].iter_mut().for_each(|tier| tier.failure = None);
            self.reconsider();
        }

        let (resource_type, nonce) = (response.resource_type.clone(), response.nonce.clone());
        let mut rejection = self.take(tier, response, now).join("; ");
        rejection.truncate(rejection.floor_char_boundary(REJECTION_BYTES));
        if !rejection.is_empty() {
            metrics::counter!(crate::meters::REJECTIONS).increment(1);
        }
        if let Some(stream) = &mut self.tiers[tier].stream {
            stream.answer(&resource_type, nonce, (!rejection.is_empty()).then_some(rejection), now);
        }
        Ok(())
    }

    /// Applies all that is valid in a response, and returns what is wrong with the rest.
    fn take(&mut self, tier: usize, response: Response, at: Instant) -> Vec<Arc<str>> {
        let Response { resource_type, version, resources, removed, errors, .. } = response;
        let Some(shelf) = self.shelves.get_mut(&resource_type) else { return Vec::new() };
        let context =
            Context { resource_type: &resource_type, bootstrap: &self.bootstrap, outage: &self.outage };
        let discard = self.bootstrap.tiers[tier].features.fail_on_data_errors;
        let subscribed = self.tiers[tier].stream.as_ref().and_then(|stream| stream.types.get(&resource_type));
        let takes_all = subscribed.is_some_and(|exchange| exchange.subscribed.contains(WILDCARD));
        // A resource whose name cannot be told may be any of those that seem to be left out.
        let lists_all = !self.delta
            && matches!(resource_type, ResourceType::CLUSTER | ResourceType::LISTENER)
            && resources.iter().all(Result::is_ok);

        let (mut faults, mut listed) = (Vec::new(), HashSet::new());
        for delivery in resources {
            let Delivery { name, version, bytes } = match delivery {
                Ok(delivery) if listed.insert(delivery.name.clone()) => delivery,
                other => {
                    faults.push(other.map_or_else(Arc::from, |twin| {
                        rejection(&resource_type, &twin.name, "it is listed twice")
                    }));
                    continue;
                }
            };
            let Some(bytes) = bytes.filter(|_| name != WILDCARD) else { continue };
            if takes_all {
                match Resource::from_encoded(resource_type.clone(), &name, bytes.clone()) {
                    Ok(resource) => drop(shelf.everything.insert(name.clone(), (version.clone(), resource))),
                    Err(error) => faults.push(rejection(&resource_type, &name, &error.to_string())),
                }
            }
            let Some(entry) = shelf.entries.get_mut(&*name) else { continue };
            if let Err(reason) =
                entry.accept(&name, Content { bytes, version: version.clone(), tier, at }, context)
            {
                entry.fail(
                    Status::Nacked,
                    Failure { reason: reason.clone(), version, at },
                    discard,
                    &self.outage,
                );
                faults.push(reason);
            }
        }

        for (name, status) in errors {
            let code = Code::from(status.code);
            if let Some(entry) = shelf.entries.get_mut(&*name) {
                let reason = format!(
                    "the xDS server says of the {resource_type} {name:?}: {code:?}: {}",
                    status.message.escape_debug()
                );
                let discard = discard && matches!(code, Code::NotFound | Code::PermissionDenied);
                entry.fail(
                    Status::ReceivedError(code),
                    Failure { reason: reason.into(), version: version.clone(), at },
                    discard,
                    &self.outage,
                );
            }
            listed.insert(name);
        }

        let mut gone = removed;
        if lists_all {
            // One that was never sent may have been asked for after this response was made.
            let held = shelf
                .entries
                .iter()
                .filter(|(_, entry)| entry.content.is_some() && entry.is_watched())
                .map(|(name, _)| &**name);
            gone.extend(
                held.chain(shelf.everything.keys().map(|name| &**name))
                    .filter(|name| !listed.contains(*name))
                    .map(String::from),
            );
        }
        for name in gone {
            shelf.everything.remove(&name);
            if let Some(entry) = shelf.entries.get_mut(&*name).filter(|entry| entry.is_watched()) {
                let reason = format!("the xDS server has no {resource_type} {name:?}").into();
                entry.fail(
                    Status::DoesNotExist,
                    Failure { reason, version: version.clone(), at },
                    discard,
                    &self.outage,
                );
            }
        }

        if takes_all {
            let failure =
                faults.first().map(|reason| Failure { reason: reason.clone(), version: version.clone(), at });
            shelf.publish_everything(failure, &self.outage);
        }
        if faults.is_empty() {
            shelf.accepted = Some((tier, version));
        }
        // What another tier sent may just have been replaced, so it must send that again.
        shelf.accepted.take_if(|(source, _)| *source != tier);
        faults
    }

    /// Acts on the timers that have run out, and returns when the next one does.
    pub(crate) fn handle_time(&mut self, tier: usize, now: Instant) -> Option<Instant> {
        let mut next = self.forget_abandoned(now);
        let recovers = self.tiers[tier].stream.as_ref()?.opened + QUIET_START;
        if self.tiers[tier].failure.is_some() && now < recovers {
            next = earlier(next, recovers);
        } else if self.tiers[tier].failure.take().is_some() {
            self.reconsider();
        }

        let transient = self.bootstrap.tiers[tier].features.timer_is_transient;
        for (resource_type, exchange) in &mut self.tiers[tier].stream.as_mut()?.types {
            let Some(shelf) = self.shelves.get_mut(resource_type) else { continue };
            next =
                exchange.quiet_until.filter(|&until| now < until).map_or(next, |until| earlier(next, until));
            exchange.timers.retain(|name, &mut due| {
                let Some(entry) =
                    shelf.entries.get_mut(name).filter(|entry| entry.status == Status::Requested)
                else {
                    return false;
                };
                if now < due {
                    next = earlier(next, due);
                    return true;
                }
                let (status, meaning) = if transient {
                    (Status::Timeout, "")
                } else {
                    (Status::DoesNotExist, ", so it does not exist")
                };
                let reason = format!(
                    "the xDS server sent no {resource_type} {name:?} in {:?}{meaning}",
                    PATIENCE[usize::from(transient)]
                );
                entry.fail(
                    status,
                    Failure { reason: reason.into(), version: String::new(), at: now },
                    false,
                    &self.outage,
                );
                false
            });
        }
        next
    }

    pub(crate) fn forget_abandoned(&mut self, now: Instant) -> Option<Instant> {
        let mut next = None;
        for (resource_type, shelf) in &mut self.shelves {
            shelf.entries.retain(|name, entry| {
                if let Some(due) = entry.abandoned.map(|since| since + AFTERLIFE).filter(|&due| now < due) {
                    next = earlier(next, due);
                }
                !is_expired(&self.tiers, resource_type, name, entry.abandoned, now)
            });
            if !shelf.entries.contains_key(WILDCARD) {
                shelf.everything.clear();
            }
        }
        next
    }
}

fn earlier(known: Option<Instant>, other: Instant) -> Option<Instant> {
    Some(known.map_or(other, |known| known.min(other)))
}

/// An entry that a server still believes to be held must stay, or it would not be sent again.
fn is_expired(
    tiers: &[Tier],
    resource_type: &ResourceType,
    name: &str,
    abandoned: Option<Instant>,
    now: Instant,
) -> bool {
    let mut exchanges = tiers.iter().filter_map(|tier| tier.stream.as_ref()?.types.get(resource_type));
    abandoned.is_some_and(|since| now >= since + AFTERLIFE)
        && !exchanges.any(|exchange| exchange.subscribed.contains(name))
}
