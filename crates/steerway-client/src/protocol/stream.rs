//! The subscriptions, nonces and timers of one ADS stream. None survives a reconnect, so an earlier stream cannot
//! affect a later one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use envoy_types::pb::envoy::config::core::v3::Node;
use steerway_xds::ResourceType;
use steerway_xds::internal::ResourceName;

use super::WILDCARD;
use super::cache::{ResourceStatus, TypeCache};
use super::messages::OutgoingRequest;

/// Delta ACKs every response; past this many unsent ACKs and NACKs, the oldest are dropped.
const MAX_PENDING_ACKS: usize = 1024;
/// Some servers answer each NACK with the same content, so a repeated NACK waits this long.
const REPEATED_NACK_DELAY: Duration = Duration::from_secs(1);

pub(super) struct AdsStreamState {
    pub(super) opened: Instant,
    tier: usize,
    delta: bool,
    /// `None` once the first request has carried it.
    node: Option<Node>,
    pub(super) types: BTreeMap<ResourceType, TypeSubscription>,
}

#[derive(Default)]
pub(super) struct TypeSubscription {
    /// The watches may have changed.
    pub(super) dirty: bool,
    pub(super) subscribed: BTreeSet<ResourceName>,
    has_requested: bool,
    has_used_names: bool,
    last_nonce: String,
    /// The ACKs and NACKs to send: a nonce, and the reason of a NACK.
    pending_acks: VecDeque<(String, Option<String>)>,
    last_rejection: Option<String>,
    pub(super) quiet_until: Option<Instant>,
    /// The does-not-exist timer of each name that has had no response.
    pub(super) timers: BTreeMap<ResourceName, Instant>,
}

impl AdsStreamState {
    pub(super) fn new(tier: usize, delta: bool, node: Node, now: Instant) -> Self {
        Self { opened: now, tier, delta, node: Some(node), types: BTreeMap::new() }
    }

    pub(super) fn mark(&mut self, resource_type: &ResourceType) {
        self.types.entry(resource_type.clone()).or_default().dirty = true;
    }

    pub(super) fn queue_ack(
        &mut self,
        resource_type: &ResourceType,
        nonce: String,
        rejection: Option<String>,
        now: Instant,
    ) {
        let Some(subscription) =
            self.types.get_mut(resource_type).filter(|subscription| subscription.has_requested)
        else {
            return;
        };
        if !self.delta || subscription.pending_acks.len() == MAX_PENDING_ACKS {
            subscription.pending_acks.pop_front();
        }
        let is_repeated = rejection.is_some() && rejection == subscription.last_rejection;
        subscription.quiet_until = is_repeated.then(|| now + REPEATED_NACK_DELAY);
        subscription.last_rejection.clone_from(&rejection);
        subscription.last_nonce.clone_from(&nonce);
        subscription.pending_acks.push_back((nonce, rejection));
    }

    pub(super) fn poll_request(
        &mut self,
        caches: &BTreeMap<ResourceType, TypeCache>,
        resource_timeout: Duration,
        now: Instant,
    ) -> Option<Vec<u8>> {
        let has_ack = |subscription: &TypeSubscription| {
            !subscription.pending_acks.is_empty() && subscription.quiet_until.is_none_or(|until| now >= until)
        };
        for (resource_type, subscription) in self.types.iter_mut().filter(|(_, e)| e.dirty || has_ack(e)) {
            let Some(cache) = caches.get(resource_type) else { continue };
            subscription.dirty = false;
            let names: BTreeSet<_> = cache.watched().map(|(name, _)| name.clone()).collect();
            let answer = subscription.pending_acks.pop_front();
            // This also keeps a type without watches from being requested: an empty list would be a wildcard.
            if names == subscription.subscribed && answer.is_none() {
                continue;
            }

            let unanswered = |name: &&ResourceName| {
                cache.entries.get(*name).is_some_and(|entry| entry.status == ResourceStatus::Requested)
            };
            subscription.timers.retain(|name, _| names.contains(name));
            subscription.timers.extend(
                names
                    .difference(&subscription.subscribed)
                    .filter(unanswered)
                    .map(|name| (name.clone(), now + resource_timeout)),
            );
            subscription.has_used_names |= names.len() != 1 || !names.contains(WILDCARD);

            let first = !std::mem::replace(&mut subscription.has_requested, true);
            let version = cache
                .accepted
                .as_ref()
                .filter(|(tier, _)| *tier == self.tier)
                .map(|(_, version)| version.clone());
            // A server may take a known version as a reason to send nothing, not even the resources that are not
            // cached.
            let has_uncached = first && cache.has_uncached();
            let (nonce, rejection) = answer.unwrap_or_else(|| {
                (if self.delta { String::new() } else { subscription.last_nonce.clone() }, None)
            });
            let request = OutgoingRequest {
                node: self.node.take(),
                resource_type,
                version: if has_uncached { String::new() } else { version.unwrap_or_default() },
                nonce,
                rejection,
                before: &subscription.subscribed,
                names: &names,
                implicit_wildcard: !subscription.has_used_names,
                initial_versions: if first && self.delta {
                    held_versions(cache, self.tier)
                } else {
                    Vec::new()
                },
            };
            let request = request.encode(self.delta);
            subscription.subscribed = names;
            return Some(request);
        }
        None
    }
}

fn held_versions(cache: &TypeCache, tier: usize) -> Vec<(String, String)> {
    let from_this_tier = cache.accepted.as_ref().is_some_and(|(source, _)| *source == tier);
    // A resource that a named watch still waits for must be sent, even if the wildcard has it.
    let wildcard =
        cache.wildcard_resources.iter().filter(|(name, _)| !cache.entries.contains_key(name.as_str()));
    let wildcard = wildcard.map(|(name, (version, _))| {
        (name.clone(), if from_this_tier { version.clone() } else { String::new() })
    });
    // A resource with an error is left out, so that the server reports its state again.
    let named = cache.watched().filter(|(_, entry)| entry.status == ResourceStatus::Acked).filter_map(
        |(name, entry)| {
            entry
                .content
                .as_ref()
                .filter(|content| content.tier == tier)
                .map(|content| (name.to_string(), content.version.clone()))
        },
    );
    wildcard.chain(named).collect()
}
