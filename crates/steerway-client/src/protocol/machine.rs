//! The client's state machine: watches, responses and the time go in; requests and resource states come out.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use steerway_xds::{Resource, ResourceType};
use tokio::sync::watch;
use tonic::Code;

use super::WILDCARD;
use super::cache::{
    CacheContext, Decoder, ResourceContent, ResourceFailure, ResourceStatus, TypeCache, WatchKey,
    WatchSnapshot, rejection,
};
use super::messages::{DecodedResponse, ReceivedResource};
use super::stream::AdsStreamState;
use crate::telemetry::{self, ResourceCounts};
use crate::{Bootstrap, State};

/// The does-not-exist timeout (gRFC A57), and its length with a server that reports errors (A88).
const RESOURCE_TIMEOUT: [Duration; 2] = [Duration::from_secs(15), Duration::from_secs(30)];
/// How long a resource stays cached after its last watch. A server may miss that a name was unsubscribed and subscribed
/// again, and would then not resend it.
const UNWATCHED_TTL: Duration = Duration::from_secs(2);
/// A stream that stays open this long ends an outage, even if the server sends nothing.
const RECOVERY_AFTER: Duration = Duration::from_secs(4);
const REJECTION_BYTES: usize = 4096;

pub(crate) struct AdsStateMachine {
    bootstrap: Arc<Bootstrap>,
    delta: bool,
    pub(crate) caches: BTreeMap<ResourceType, TypeCache>,
    tiers: Vec<TierState>,
    /// The last tier in use. Those before it have failed, and are being tried again (gRFC A71).
    current: usize,
    outage: Option<Arc<str>>,
}

#[derive(Default)]
struct TierState {
    failure: Option<String>,
    stream: Option<AdsStreamState>,
}

impl AdsStateMachine {
    pub(crate) fn new(bootstrap: Arc<Bootstrap>, delta: bool) -> Self {
        let tiers = bootstrap.tiers.iter().map(|_| TierState::default()).collect();
        Self { bootstrap, delta, caches: BTreeMap::new(), tiers, current: 0, outage: None }
    }

    pub(crate) fn handle_watch(
        &mut self,
        key: &WatchKey,
        decoder: Option<Decoder>,
        now: Instant,
    ) -> watch::Receiver<WatchSnapshot> {
        if decoder.is_some() && matches!(&*key.name, "" | WILDCARD) {
            let why = format!("{:?} is not the name of a {}", key.name, key.resource_type);
            return watch::channel(WatchSnapshot { state: State::Missing(why.into()), problem: None }).1;
        }
        let context = CacheContext {
            resource_type: &key.resource_type,
            bootstrap: &self.bootstrap,
            outage: &self.outage,
        };
        let cache = self.caches.entry(key.resource_type.clone()).or_default();
        if cache.entries.get(&key.name).is_some_and(|entry| {
            is_expired(&self.tiers, &key.resource_type, &key.name, entry.unwatched_since, now)
        }) {
            cache.entries.remove(&key.name);
        }
        let entry = cache.entries.entry(key.name.clone()).or_default();
        let snapshots = entry.add_watcher(key, decoder, context);
        let status = entry.status;
        let is_cached = entry.is_cached();
        if decoder.is_none() && status == ResourceStatus::Acked {
            let failure = entry.failure.take();
            cache.publish_wildcard(failure, &self.outage);
        }
        self.mark(&key.resource_type);
        if !is_cached && self.tiers[self.current].failure.is_some() {
            self.update_fallback();
        }
        snapshots
    }

    pub(crate) fn handle_unwatch(&mut self, key: &WatchKey, now: Instant) {
        if let Some(entry) =
            self.caches.get_mut(&key.resource_type).and_then(|cache| cache.entries.get_mut(&key.name))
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
        tier <= self.current && !self.caches.is_empty()
    }

    pub(crate) fn handle_opened(&mut self, tier: usize, now: Instant) {
        let stream = self.tiers[tier].stream.insert(AdsStreamState::new(
            tier,
            self.delta,
            self.bootstrap.node.clone(),
            now,
        ));
        self.caches.keys().for_each(|resource_type| stream.mark(resource_type));
    }

    pub(crate) fn handle_closed(&mut self, tier: usize) {
        self.tiers[tier].stream = None;
    }

    /// Records that no server of this tier gave a response.
    pub(crate) fn handle_failure(&mut self, tier: usize, cause: String) {
        self.tiers[tier].failure = Some(cause);
        self.update_fallback();
    }

    /// Tells the watches that no tier will be tried again. It is not logged, since every program ends this way.
    pub(crate) fn handle_shutdown(&mut self) {
        self.set_outage(Some("the xDS client's tokio runtime has shut down".into()));
    }

    /// How many watched resources are still `Requested`.
    pub(crate) fn unanswered(&self) -> usize {
        self.caches
            .values()
            .flat_map(TypeCache::watched)
            .filter(|(_, entry)| entry.status == ResourceStatus::Requested)
            .count()
    }

    /// How many watched resources there are of each type, by `grpc.xds.cache_state`.
    pub(crate) fn count_resources(&self) -> ResourceCounts {
        let mut counts = ResourceCounts::new();
        for (resource_type, cache) in &self.caches {
            for (_, entry) in cache.watched() {
                *counts.entry((resource_type.clone(), entry.cache_state())).or_default() += 1;
            }
        }
        counts
    }

    fn set_outage(&mut self, outage: Option<Arc<str>>) {
        self.outage = outage;
        self.caches.values().flat_map(TypeCache::watched).for_each(|(_, entry)| entry.publish(&self.outage));
    }

    /// Falls back only if some resource is not cached: another tier's configuration may differ.
    fn update_fallback(&mut self) {
        let has_uncached = self.caches.values().any(TypeCache::has_uncached);
        while has_uncached
            && self.tiers[self.current].failure.is_some()
            && self.current + 1 < self.tiers.len()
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
            self.set_outage(outage);
        }
    }

    pub(crate) fn poll_request(&mut self, tier: usize, now: Instant) -> Option<Vec<u8>> {
        let resource_timeout =
            RESOURCE_TIMEOUT[usize::from(self.bootstrap.tiers[tier].features.timer_is_transient)];
        self.tiers[tier].stream.as_mut()?.poll_request(&self.caches, resource_timeout, now)
    }

    /// An error ends the stream.
    pub(crate) fn handle_response(
        &mut self,
        tier: usize,
        message: &[u8],
        now: Instant,
    ) -> Result<(), String> {
        let response = DecodedResponse::decode(message, self.delta)
            .map_err(|error| format!("a response is not valid: {error}"))?;
        if tier > self.current {
            return Ok(());
        }
        if tier < self.current || self.tiers[tier].failure.is_some() {
            self.current = tier;
            self.tiers[tier..].iter_mut().for_each(|tier| tier.failure = None);
            self.update_fallback();
        }

        let resource_type = response.resource_type.clone();
        let nonce = response.nonce.clone();
        let mut rejection = self.apply_response(tier, response, now).join("; ");
        rejection.truncate(rejection.floor_char_boundary(REJECTION_BYTES));
        if !rejection.is_empty() {
            metrics::counter!(telemetry::REJECTIONS).increment(1);
        }
        if let Some(stream) = &mut self.tiers[tier].stream {
            stream.queue_ack(&resource_type, nonce, (!rejection.is_empty()).then_some(rejection), now);
        }
        Ok(())
    }

    /// Applies the valid resources of a response, and returns the reasons to NACK the rest.
    fn apply_response(&mut self, tier: usize, response: DecodedResponse, at: Instant) -> Vec<Arc<str>> {
        let DecodedResponse { resource_type, version, resources, removed, errors, .. } = response;
        let Some(cache) = self.caches.get_mut(&resource_type) else { return Vec::new() };
        let context =
            CacheContext { resource_type: &resource_type, bootstrap: &self.bootstrap, outage: &self.outage };
        let discard = self.bootstrap.tiers[tier].features.fail_on_data_errors;
        let subscribed = self.tiers[tier].stream.as_ref().and_then(|stream| stream.types.get(&resource_type));
        let is_wildcard = subscribed.is_some_and(|subscription| subscription.subscribed.contains(WILDCARD));
        // A resource whose name cannot be decoded may be any of those that seem to be left out.
        let lists_all = !self.delta
            && matches!(resource_type, ResourceType::CLUSTER | ResourceType::LISTENER)
            && resources.iter().all(Result::is_ok);

        let mut nack_reasons = Vec::new();
        let mut listed = HashSet::new();
        let received = resources.len();
        for delivery in resources {
            let ReceivedResource { name, version, bytes } = match delivery {
                Ok(delivery) if listed.insert(delivery.name.clone()) => delivery,
                other => {
                    nack_reasons.push(other.map_or_else(Arc::from, |duplicate| {
                        rejection(&resource_type, &duplicate.name, "it is listed twice")
                    }));
                    continue;
                }
            };
            if name == WILDCARD {
                continue;
            }
            let Some(bytes) = bytes else { continue };
            if is_wildcard {
                match Resource::from_encoded(resource_type.clone(), &name, bytes.clone()) {
                    Ok(resource) => {
                        drop(cache.wildcard_resources.insert(name.clone(), (version.clone(), resource)))
                    }
                    Err(error) => nack_reasons.push(rejection(&resource_type, &name, &error.to_string())),
                }
            }
            let Some(entry) = cache.entries.get_mut(&*name) else { continue };
            if let Err(reason) =
                entry.accept(&name, ResourceContent { bytes, version: version.clone(), tier, at }, context)
            {
                entry.fail(
                    ResourceStatus::Nacked,
                    ResourceFailure { reason: reason.clone(), version, at },
                    discard,
                    &self.outage,
                );
                nack_reasons.push(reason);
            }
        }

        let server = &self.bootstrap.tiers[tier].uri;
        telemetry::count_updates(server, &resource_type, received, nack_reasons.len());

        for (name, status) in errors {
            let code = Code::from(status.code);
            if let Some(entry) = cache.entries.get_mut(&*name) {
                let reason = format!(
                    "the xDS server says of the {resource_type} {name:?}: {code:?}: {}",
                    status.message.escape_debug()
                );
                let discard = discard && matches!(code, Code::NotFound | Code::PermissionDenied);
                entry.fail(
                    ResourceStatus::ReceivedError(code),
                    ResourceFailure { reason: reason.into(), version: version.clone(), at },
                    discard,
                    &self.outage,
                );
            }
            listed.insert(name);
        }

        let mut gone = removed;
        if lists_all {
            // A resource that was never sent may have been subscribed to after this response was built.
            let held = cache
                .entries
                .iter()
                .filter(|(_, entry)| entry.content.is_some() && entry.is_watched())
                .map(|(name, _)| &**name);
            gone.extend(
                held.chain(cache.wildcard_resources.keys().map(|name| &**name))
                    .filter(|name| !listed.contains(*name))
                    .map(String::from),
            );
        }
        for name in gone {
            cache.wildcard_resources.remove(&name);
            if let Some(entry) = cache.entries.get_mut(&*name).filter(|entry| entry.is_watched()) {
                let reason = format!("the xDS server has no {resource_type} {name:?}").into();
                entry.fail(
                    ResourceStatus::DoesNotExist,
                    ResourceFailure { reason, version: version.clone(), at },
                    discard,
                    &self.outage,
                );
            }
        }

        if is_wildcard {
            let failure = nack_reasons.first().map(|reason| ResourceFailure {
                reason: reason.clone(),
                version: version.clone(),
                at,
            });
            cache.publish_wildcard(failure, &self.outage);
        }
        if nack_reasons.is_empty() {
            cache.accepted = Some((tier, version));
        }
        // Resources from another tier may just have been replaced, so that tier must resend them.
        cache.accepted.take_if(|(source, _)| *source != tier);
        nack_reasons
    }

    /// Fires the timers that are due, and returns when the next one is.
    pub(crate) fn handle_time(&mut self, tier: usize, now: Instant) -> Option<Instant> {
        let mut next = self.evict_unwatched(now);
        let recovers = self.tiers[tier].stream.as_ref()?.opened + RECOVERY_AFTER;
        if self.tiers[tier].failure.is_some() && now < recovers {
            next = earlier(next, recovers);
        } else if self.tiers[tier].failure.take().is_some() {
            self.update_fallback();
        }

        let transient = self.bootstrap.tiers[tier].features.timer_is_transient;
        for (resource_type, subscription) in &mut self.tiers[tier].stream.as_mut()?.types {
            let Some(cache) = self.caches.get_mut(resource_type) else { continue };
            next = subscription
                .quiet_until
                .filter(|&until| now < until)
                .map_or(next, |until| earlier(next, until));
            subscription.timers.retain(|name, &mut due| {
                let Some(entry) =
                    cache.entries.get_mut(name).filter(|entry| entry.status == ResourceStatus::Requested)
                else {
                    return false;
                };
                if now < due {
                    next = earlier(next, due);
                    return true;
                }
                let (status, meaning) = if transient {
                    (ResourceStatus::Timeout, "")
                } else {
                    (ResourceStatus::DoesNotExist, ", so it does not exist")
                };
                let reason = format!(
                    "the xDS server sent no {resource_type} {name:?} in {:?}{meaning}",
                    RESOURCE_TIMEOUT[usize::from(transient)]
                );
                entry.fail(
                    status,
                    ResourceFailure { reason: reason.into(), version: String::new(), at: now },
                    false,
                    &self.outage,
                );
                false
            });
        }
        next
    }

    pub(crate) fn evict_unwatched(&mut self, now: Instant) -> Option<Instant> {
        let mut next = None;
        for (resource_type, cache) in &mut self.caches {
            cache.entries.retain(|name, entry| {
                if let Some(due) =
                    entry.unwatched_since.map(|since| since + UNWATCHED_TTL).filter(|&due| now < due)
                {
                    next = earlier(next, due);
                }
                !is_expired(&self.tiers, resource_type, name, entry.unwatched_since, now)
            });
            if !cache.entries.contains_key(WILDCARD) {
                cache.wildcard_resources.clear();
            }
        }
        next
    }
}

fn earlier(known: Option<Instant>, other: Instant) -> Option<Instant> {
    Some(known.map_or(other, |known| known.min(other)))
}

/// A resource that a server still believes the client holds must stay cached, or it would not be resent.
fn is_expired(
    tiers: &[TierState],
    resource_type: &ResourceType,
    name: &str,
    unwatched_since: Option<Instant>,
    now: Instant,
) -> bool {
    let mut subscriptions = tiers.iter().filter_map(|tier| tier.stream.as_ref()?.types.get(resource_type));
    unwatched_since.is_some_and(|since| now >= since + UNWATCHED_TTL)
        && !subscriptions.any(|subscription| subscription.subscribed.contains(name))
}
