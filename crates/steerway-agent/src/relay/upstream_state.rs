//! What the current server has been sent for one type. It is reset when the stream moves to another server.

use std::collections::{BTreeSet, VecDeque};

use steerway_util::Name;
use steerway_xds::internal::put_bytes;

use super::ack_state::RelayAckState;
use super::subscription::{LocalSubscription, WILDCARD};

/// Past this many unsent ACKs and NACKs, the oldest are dropped.
const MAX_QUEUED_ACKS: usize = 1024;
/// The SotW version of a client that has resources. It matches no server's version, since a real version that is
/// a counter could look current to a server that has other content.
const RESUMED_VERSION: &str = "resumed";

#[derive(Debug, Default)]
pub(super) struct UpstreamTypeState {
    has_sent_request: bool,
    /// A request is due even if there is no ACK to send.
    pub(super) is_due: bool,
    /// Delta: the names that were subscribed or unsubscribed since the last request.
    changed_names: BTreeSet<Name>,
    queued_acks: VecDeque<QueuedAck>,
    /// SotW: the last nonce that was ACKed or NACKed, and the last version that was ACKed.
    nonce: String,
    version: Option<String>,
}

#[derive(Debug)]
pub(super) struct QueuedAck {
    pub(super) nonce: String,
    /// The version for an ACK, or the client's message for a NACK.
    pub(super) outcome: Result<String, Vec<u8>>,
}

impl UpstreamTypeState {
    pub(super) fn queue_ack(&mut self, ack: QueuedAck) {
        if self.queued_acks.len() == MAX_QUEUED_ACKS {
            self.queued_acks.pop_front();
        }
        self.queued_acks.push_back(ack);
    }

    pub(super) fn record_changes(&mut self, names: impl Iterator<Item = Name>) {
        if self.has_sent_request {
            self.changed_names.extend(names);
        }
    }

    /// The next request, without its node and type.
    pub(super) fn poll_request(
        &mut self,
        subscription: &LocalSubscription,
        acks: &RelayAckState,
        delta: bool,
    ) -> Option<Vec<u8>> {
        let first = !self.has_sent_request;
        // A first request with no names would be a wildcard.
        let is_due = if first {
            !subscription.is_empty()
        } else {
            self.is_due && !delta || !self.changed_names.is_empty()
        };
        // In delta, ACKs and subscription changes go in separate requests, as Envoy sends them.
        let ack = if first { None } else { self.queued_acks.pop_front() };
        if !is_due && ack.is_none() {
            return None;
        }
        self.has_sent_request = true;
        self.is_due = false;

        let mut out = Vec::new();
        let is_ack = ack.is_some();
        if let Some(QueuedAck { nonce, outcome }) = ack {
            self.nonce = nonce;
            match outcome {
                Ok(version) => self.version = Some(version),
                Err(reason) => {
                    let mut status = vec![1 << 3, tonic::Code::InvalidArgument as u8];
                    put_bytes(&mut status, 2, &reason);
                    put_bytes(&mut out, if delta { 7 } else { 6 }, &status);
                }
            }
        }
        let mut put = |number, text: &str| put_bytes(&mut out, number, text.as_bytes());
        if !delta {
            put(
                1,
                self.version.as_deref().unwrap_or(if acks.has_resources() { RESUMED_VERSION } else { "" }),
            );
            put(5, &self.nonce);
            subscription.request_names().for_each(|name| put(3, name));
        } else if is_ack {
            put(6, &self.nonce);
        } else if first {
            subscription.request_names().for_each(|name| put(3, name));
            for (name, version) in acks.initial_versions().filter(|(name, _)| subscription.covers(name)) {
                let mut pair = Vec::new();
                put_bytes(&mut pair, 1, name.as_bytes());
                put_bytes(&mut pair, 2, version.as_bytes());
                put_bytes(&mut out, 5, &pair);
            }
        } else {
            for name in std::mem::take(&mut self.changed_names) {
                let is_wanted = if &*name == WILDCARD {
                    subscription.wildcard
                } else {
                    subscription.names.contains(&name)
                };
                put(if is_wanted { 3 } else { 4 }, &name);
            }
        }
        Some(out)
    }
}
