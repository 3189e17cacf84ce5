//! What one server has been told of one type. None of it survives a move.

use std::collections::{BTreeSet, VecDeque};

use steerway_xds::internal::put_bytes;

use super::holdings::Holdings;
use super::subscription::{Subscription, WILDCARD};
use steerway_util::Name;

/// Past this many answers that the server has not taken, the oldest are dropped.
const UNSENT_ANSWERS: usize = 1024;
/// State of the world: says that the client is not new, and matches no server's version. Versions that
/// are counters would otherwise be taken for current by a server that has other content.
const RESUMED: &str = "resumed";

#[derive(Debug, Default)]
pub(super) struct Exchange {
    has_asked: bool,
    /// A request is due even without an answer to carry.
    pub(super) is_due: bool,
    /// Delta: the names that were taken or dropped since the last request.
    touched: BTreeSet<Name>,
    answers: VecDeque<Answer>,
    /// State of the world: the last nonce answered, and the last version accepted.
    nonce: String,
    version: Option<String>,
}

#[derive(Debug)]
pub(super) struct Answer {
    pub(super) nonce: String,
    /// The version accepted, or the client's reason for rejecting it.
    pub(super) verdict: Result<String, Vec<u8>>,
}

impl Exchange {
    pub(super) fn answer(&mut self, answer: Answer) {
        if self.answers.len() == UNSENT_ANSWERS {
            self.answers.pop_front();
        }
        self.answers.push_back(answer);
    }

    pub(super) fn touch(&mut self, names: impl Iterator<Item = Name>) {
        if self.has_asked {
            self.touched.extend(names);
        }
    }

    /// The next request, without its node and type.
    pub(super) fn poll_request(
        &mut self,
        wanted: &Subscription,
        held: &Holdings,
        delta: bool,
    ) -> Option<Vec<u8>> {
        let first = !self.has_asked;
        // A first request with no names would be a wildcard.
        let is_due =
            if first { !wanted.is_empty() } else { self.is_due && !delta || !self.touched.is_empty() };
        // Delta keeps answers apart from changes of names, as Envoy does.
        let answer = if first { None } else { self.answers.pop_front() };
        if !is_due && answer.is_none() {
            return None;
        }
        (self.has_asked, self.is_due) = (true, false);

        let mut out = Vec::new();
        let is_answer = answer.is_some();
        if let Some(Answer { nonce, verdict }) = answer {
            self.nonce = nonce;
            match verdict {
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
            put(1, self.version.as_deref().unwrap_or(if held.is_resumed() { RESUMED } else { "" }));
            put(5, &self.nonce);
            wanted.spelt().for_each(|name| put(3, name));
        } else if is_answer {
            put(6, &self.nonce);
        } else if first {
            wanted.spelt().for_each(|name| put(3, name));
            for (name, version) in held.versions().filter(|(name, _)| wanted.covers(name)) {
                let mut pair = Vec::new();
                put_bytes(&mut pair, 1, name.as_bytes());
                put_bytes(&mut pair, 2, version.as_bytes());
                put_bytes(&mut out, 5, &pair);
            }
        } else {
            for name in std::mem::take(&mut self.touched) {
                let is_wanted =
                    if &*name == WILDCARD { wanted.wildcard } else { wanted.names.contains(&name) };
                put(if is_wanted { 3 } else { 4 }, &name);
            }
        }
        Some(out)
    }
}
