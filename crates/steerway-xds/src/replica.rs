//! What replicas tell each other and Steerway's own clients, beside xDS.
//!
//! Releases talk to each other during an upgrade, so a name or number here never changes its meaning.

use prost::Message;

use crate::wire::put_bytes;

/// A unary method on the xDS port. It takes an empty message, and returns a [`ReplicaReport`].
pub const REPORT_PATH: &str = "/steerway.v1.Replica/Report";
/// Request header: the client follows [`Advice`].
pub const ADVICE_HEADER: &str = "steerway-advice";
/// Request header: the client is a command such as `doctor`, so its refusal is no lasting problem.
pub const COMMAND_HEADER: &str = "steerway-command";
/// Response header: the replica's [`ServerCondition`] when the stream opened.
pub const CONDITION_HEADER: &str = "steerway-condition";

const ADVICE_URL: &[u8] = b"type.googleapis.com/steerway.v1.Advice";
/// `type_url`, in the responses of both variants.
const TYPE_URL: u32 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, prost::Enumeration)]
#[repr(i32)]
pub enum ServerCondition {
    Loading = 0,
    Fresh = 1,
    /// The replica serves its last good state, because a source is invalid or unreachable.
    Stale = 2,
    Draining = 3,
}

impl ServerCondition {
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
pub struct ReplicaReport {
    /// A random id, drawn at start-up, by which a replica recognises itself among its peers.
    #[prost(fixed64, tag = "1")]
    pub instance: u64,
    #[prost(enumeration = "ServerCondition", tag = "2")]
    pub condition: i32,
    #[prost(uint64, tag = "3")]
    pub streams: u64,
    /// How many of the streams cannot be moved.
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
    /// Why the replica is stale.
    #[prost(string, tag = "8")]
    pub stale_reason: String,
    /// Some of the replica's peers do not answer it.
    #[prost(bool, tag = "9")]
    pub has_unreachable_peers: bool,
}

impl ReplicaReport {
    pub fn has_room(&self) -> bool {
        self.max_streams.is_none_or(|max| self.streams < max)
    }

    /// Whether a client can come here from `other` without being rolled back.
    pub fn is_caught_up_with(&self, other: &Self) -> bool {
        self.condition() == ServerCondition::Fresh
            && (other.condition() == ServerCondition::Stale
                || self.state == other.state
                || (self.changing && other.changing))
    }
}

/// A replica's request that a client move. It travels as a discovery response with a type URL of its own.
#[derive(Clone, PartialEq, Message)]
pub struct Advice {
    /// The replica that sends the advice.
    #[prost(message, required, tag = "100")]
    pub from: ReplicaReport,
    /// The address of a replica with room, as the sender knows it.
    #[prost(string, tag = "101")]
    pub prefer: String,
    /// Any other replica will do if it has fewer streams than this.
    #[prost(uint64, tag = "102")]
    pub below: u64,
}

impl Advice {
    pub fn is_met_by(&self, replica: &ReplicaReport) -> bool {
        replica.instance != self.from.instance
            && replica.is_caught_up_with(&self.from)
            && replica.has_room()
            && replica.streams < self.below
    }

    pub fn to_response(&self) -> Vec<u8> {
        let mut response = Vec::new();
        put_bytes(&mut response, TYPE_URL, ADVICE_URL);
        self.encode_raw(&mut response);
        response
    }

    /// Advice has its type URL first, so the first field of a response is enough to tell it from others.
    pub fn from_response(response: &[u8]) -> Option<Self> {
        let is_advice = crate::wire::WireFields(response).next() == Some(Ok((TYPE_URL, ADVICE_URL)));
        is_advice.then(|| Self::decode(response).ok()).flatten()
    }
}
