//! What replicas tell each other and Steerway's own clients, beside xDS.
//!
//! Releases talk to each other during an upgrade, so a name or number here never changes its meaning.

use prost::Message;

use crate::wire::put_bytes;

/// A unary method on the xDS port. It takes an empty message, and gives a [`Report`].
pub const REPORT_PATH: &str = "/steerway.v1.Replica/Report";
/// In a request: the client takes [`Advice`].
pub const ADVICE_HEADER: &str = "steerway-advice";
/// In a response: the replica's [`Condition`] when the stream opened.
pub const CONDITION_HEADER: &str = "steerway-condition";

const ADVICE_URL: &[u8] = b"type.googleapis.com/steerway.v1.Advice";
/// `type_url`, in the responses of both variants.
const TYPE_URL: u32 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, prost::Enumeration)]
#[repr(i32)]
pub enum Condition {
    Loading = 0,
    Fresh = 1,
    /// It serves its last good state, because a source is invalid or away.
    Stale = 2,
    Draining = 3,
}

impl Condition {
    pub fn name(self) -> &'static str {
        match self {
            Self::Loading => "loading",
            Self::Fresh => "fresh",
            Self::Stale => "stale",
            Self::Draining => "draining",
        }
    }

    pub fn from_name(name: &[u8]) -> Option<Self> {
        let all = [Self::Loading, Self::Fresh, Self::Stale, Self::Draining];
        all.into_iter().find(|condition| condition.name().as_bytes() == name)
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Report {
    /// Drawn at the start. It tells a replica which of its peers is itself.
    #[prost(fixed64, tag = "1")]
    pub instance: u64,
    #[prost(enumeration = "Condition", tag = "2")]
    pub condition: i32,
    #[prost(uint64, tag = "3")]
    pub streams: u64,
    /// Those of the streams that cannot be moved.
    #[prost(uint64, tag = "4")]
    pub fixed: u64,
    #[prost(uint64, optional, tag = "5")]
    pub max_streams: Option<u64>,
    /// A hash of all that is served.
    #[prost(fixed64, tag = "6")]
    pub state: u64,
    /// The state has just changed, so a peer's may differ only by being read a moment apart.
    #[prost(bool, tag = "7")]
    pub changing: bool,
    /// Why it is stale.
    #[prost(string, tag = "8")]
    pub trouble: String,
    /// Some of its peers do not answer it.
    #[prost(bool, tag = "9")]
    pub misses_peers: bool,
}

impl Report {
    pub fn has_room(&self) -> bool {
        self.max_streams.is_none_or(|max| self.streams < max)
    }

    /// Whether a client can come here from `other` without being rolled back.
    pub fn is_abreast_of(&self, other: &Self) -> bool {
        self.condition() == Condition::Fresh
            && (other.condition() == Condition::Stale
                || self.state == other.state
                || (self.changing && other.changing))
    }
}

/// A replica's wish that a client move. It travels as a discovery response of a type of its own.
#[derive(Clone, PartialEq, Message)]
pub struct Advice {
    /// The replica that asks.
    #[prost(message, required, tag = "100")]
    pub from: Report,
    /// Where there is room, by the address that the replica knows.
    #[prost(string, tag = "101")]
    pub prefer: String,
    /// Any other replica will do that has fewer streams than this.
    #[prost(uint64, tag = "102")]
    pub below: u64,
}

impl Advice {
    pub fn is_met_by(&self, replica: &Report) -> bool {
        replica.instance != self.from.instance
            && replica.is_abreast_of(&self.from)
            && replica.has_room()
            && replica.streams < self.below
    }

    pub fn to_response(&self) -> Vec<u8> {
        let mut response = Vec::new();
        put_bytes(&mut response, TYPE_URL, ADVICE_URL);
        self.encode_raw(&mut response);
        response
    }

    /// Its type comes first, so the first field of any other response is enough to tell.
    pub fn from_response(response: &[u8]) -> Option<Self> {
        let is_advice = crate::wire::Fields(response).next() == Some(Ok((TYPE_URL, ADVICE_URL)));
        is_advice.then(|| Self::decode(response).ok()).flatten()
    }
}
