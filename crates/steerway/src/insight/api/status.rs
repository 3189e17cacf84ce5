use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// All replicas, with their sources and clients.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Status {
    /// The one that was asked comes first.
    pub(crate) replicas: Vec<ReplicaStatus>,
    /// The gravest first. There are at most 20 of each kind.
    pub(crate) problems: Vec<Problem>,
    /// Of all clients, whatever the filters.
    pub(crate) counts: Counts,
    /// How many clients the filters leave.
    pub(crate) matching: usize,
    /// One page of those: the rejecting ones, then those behind, each by name.
    pub(crate) clients: Vec<ClientStatus>,
    /// How long changes took until a client accepted them, since each replica started.
    pub(crate) change_to_ack: Vec<Bucket>,
    /// The last changes on the replica that was asked, newest first.
    pub(crate) changes: Vec<Change>,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ReplicaStatus {
    /// Its xDS address.
    pub(crate) address: String,
    pub(crate) condition: ReplicaCondition,
    /// Its release of Steerway.
    pub(crate) release: String,
    /// A hash of what it serves. Replicas with the same sources have the same.
    pub(crate) config_hash: String,
    pub(crate) streams: u64,
    pub(crate) max_streams: Option<u64>,
    pub(crate) counts: Counts,
    pub(crate) services: usize,
    pub(crate) proxies: usize,
    pub(crate) sources: Vec<SourceStatus>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ReplicaCondition {
    Loading,
    Fresh,
    Stale,
    Draining,
    #[default]
    Unreachable,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SourceStatus {
    /// `files`, `kubernetes` or `consul`.
    pub(crate) name: String,
    /// For how long it has been invalid or out of reach, or 0.
    pub(crate) age_seconds: f64,
    /// Why it is.
    pub(crate) trouble: Option<String>,
    /// Since it last gave something new.
    pub(crate) changed_seconds_ago: Option<f64>,
    /// How many faults it has that spoil only one object. `problems` gives the first.
    pub(crate) faults: usize,
}

/// How many clients are in each state.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Counts {
    pub(crate) in_step: usize,
    pub(crate) behind: usize,
    pub(crate) rejecting: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Problem {
    /// `source_stale`, `not_reread`, `replica_unreachable`, `replica_down`, `replica_diverged`, `not_translated`, `rejected`,
    /// `unacknowledged`, `unknown_proxy`, `unknown_name`, `dns_failure`, `no_endpoints` or `source_fault`. More may come.
    pub(crate) kind: String,
    /// The source, replica, resource, node, proxy or service that it is about.
    pub(crate) subject: String,
    /// What is wrong. It may have several lines.
    pub(crate) cause: String,
    pub(crate) mend: String,
    /// How many clients it affects, or 0 if that is not counted.
    pub(crate) clients: usize,
    /// The first few of them.
    pub(crate) nodes: Vec<String>,
    /// The replicas that have it.
    pub(crate) replicas: Vec<String>,
}

/// An ADS stream, or all the streams of a node that has one for each type.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ClientStatus {
    /// The node's id. Several clients may have the same.
    pub(crate) node: String,
    /// The node's `user_agent_name`.
    pub(crate) user_agent: String,
    /// Of that program.
    pub(crate) user_agent_version: String,
    /// The proxy that an Envoy names.
    pub(crate) proxy: Option<String>,
    pub(crate) address: Option<String>,
    pub(crate) replica: String,
    pub(crate) delta: bool,
    pub(crate) streams: usize,
    pub(crate) connected_seconds: f64,
    /// The worst of its types.
    pub(crate) state: ClientState,
    pub(crate) types: Vec<TypeStatus>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ClientState {
    Rejecting,
    Behind,
    #[value(alias = "in_step")]
    InStep,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TypeStatus {
    /// `listeners`, `routes`, `clusters`, `endpoints`, `secrets`, or a type URL.
    #[serde(rename = "type")]
    pub(crate) resource_type: String,
    pub(crate) state: ClientState,
    /// For how long it has been behind or rejecting, or 0.
    pub(crate) for_seconds: f64,
    /// How many resources it should hold.
    pub(crate) resources: usize,
    /// Why it is behind.
    pub(crate) waits_for: Option<String>,
    pub(crate) rejections: Vec<Rejection>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Rejection {
    /// The client's own words, cut where a key could begin.
    pub(crate) message: String,
    /// Those that the message names; if it names none, the first few that had changed.
    pub(crate) resources: Vec<Culprit>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Culprit {
    pub(crate) name: String,
    /// A file and line, or an object of a source.
    pub(crate) defined: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Bucket {
    /// The last bucket has no bound.
    pub(crate) up_to_seconds: Option<f64>,
    /// Those that no earlier bucket counts.
    pub(crate) count: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Change {
    /// A service or a proxy.
    pub(crate) name: String,
    pub(crate) seconds_ago: f64,
    pub(crate) description: String,
}

/// Which clients to list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct StatusQuery {
    /// Only clients in this state.
    pub(crate) state: Option<ClientState>,
    /// Only those with this text in their node's id, user agent, proxy or address, in any letter case.
    pub(crate) search: Option<String>,
    /// Only the Envoys of this proxy.
    pub(crate) proxy: Option<String>,
    /// Only those that reject something, have been behind for at least this long, or have been connected that long and wait for a name.
    pub(crate) late_seconds: Option<f64>,
    /// How many to skip. With `limit`, at most 100,000.
    pub(crate) offset: Option<usize>,
    /// How many to give. The default is 50.
    pub(crate) limit: Option<usize>,
    /// First wait, for at most this long and 60 s, until every replica has read its sources anew.
    pub(crate) reread_seconds: Option<f64>,
}
