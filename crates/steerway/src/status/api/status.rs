use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use steerway_rollout::RolloutStatus;

use super::{MemberCertificate, MeshStatus, Problem, ProblemCount, ServiceLoad};

/// All replicas, with their sources and clients.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Status {
    /// The replica that was asked comes first.
    pub(crate) replicas: Vec<ReplicaStatus>,
    /// One page of the problems of each kind, the most severe kind first. By default that is the first 20 of each.
    pub(crate) problems: Vec<Problem>,
    /// How many problems there are of each kind that has any, regardless of `problem_kind` and the page. The most severe come first.
    #[serde(default)]
    pub(crate) problem_counts: Vec<ProblemCount>,
    /// The counts of all clients, regardless of the filters.
    pub(crate) counts: Counts,
    /// How many clients match the filters.
    pub(crate) matching: usize,
    /// One page of the matching clients: rejecting, then behind, then synced, each by node id. With `search` and without
    /// `late_seconds`, exact matches come before all that, and then matches of a prefix.
    pub(crate) clients: Vec<ClientStatus>,
    /// A histogram of the time from a change to a client's ACK, since each replica started.
    pub(crate) change_to_ack: Vec<Bucket>,
    /// The last changes on the replica that was asked, newest first.
    pub(crate) changes: Vec<Change>,
    /// The load of at most 20 services: those with the most errors and drops, and then the busiest.
    #[serde(default)]
    pub(crate) load: Vec<ServiceLoad>,
    /// How many services have any load.
    #[serde(default)]
    pub(crate) load_count: usize,
    #[serde(default)]
    pub(crate) mesh: MeshStatus,
    /// The changes that are staged or have halted.
    #[serde(default)]
    pub(crate) rollouts: Vec<RolloutStatus>,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ReplicaStatus {
    /// The replica's xDS address.
    pub(crate) address: String,
    pub(crate) condition: ReplicaCondition,
    /// The release of Steerway that the replica runs.
    pub(crate) release: String,
    /// A hash of all that the replica serves. Replicas with the same sources have the same hash.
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
    /// `files`, `kubernetes`, `consul` or `consul_mesh`.
    pub(crate) name: String,
    /// How long the source has been invalid or unreachable, or 0.
    pub(crate) age_seconds: f64,
    /// Why the source is invalid or unreachable.
    #[serde(rename = "trouble")]
    pub(crate) error: Option<String>,
    /// The time since the source last delivered a change.
    pub(crate) changed_seconds_ago: Option<f64>,
    /// How many warnings the source has, and errors that affect only one of its objects. Each is a problem of the kind `source_fault`.
    #[serde(rename = "faults")]
    pub(crate) object_errors: usize,
}

/// How many clients are in each state.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Counts {
    /// How many clients are synced.
    #[serde(rename = "in_step")]
    pub(crate) synced: usize,
    pub(crate) behind: usize,
    pub(crate) rejecting: usize,
}

/// An ADS stream, or all the streams of an Envoy without ADS.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ClientStatus {
    /// The node's id. Several clients may have the same id.
    pub(crate) node: String,
    /// The node's `user_agent_name`.
    pub(crate) user_agent: String,
    /// The version of the user agent.
    pub(crate) user_agent_version: String,
    /// The proxy that an Envoy names, or `(sidecar)`.
    pub(crate) proxy: Option<String>,
    /// The certificate of a member of the mesh.
    #[serde(default)]
    pub(crate) certificate: Option<MemberCertificate>,
    /// For a gRPC client, the first 5 of the listener names that it subscribes to, as in `xds:///NAME`, or `NAME (server) ADDRESS` for a gRPC server. The best match of `search` comes first.
    #[serde(default)]
    pub(crate) targets: Vec<String>,
    /// How many targets the client has.
    #[serde(default)]
    pub(crate) target_count: usize,
    /// The zone of the client's node, or else of its Pod. Pods are looked up only while some service prefers zones.
    #[serde(default)]
    pub(crate) zone: Option<String>,
    pub(crate) address: Option<String>,
    pub(crate) replica: String,
    pub(crate) delta: bool,
    pub(crate) streams: usize,
    pub(crate) connected_seconds: f64,
    /// The worst state among the client's resource types.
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
    #[serde(rename = "in_step")]
    #[value(name = "in-step", alias = "in_step")]
    Synced,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TypeStatus {
    /// `listeners`, `routes`, `clusters`, `endpoints`, `secrets`, or a type URL.
    #[serde(rename = "type")]
    pub(crate) resource_type: String,
    pub(crate) state: ClientState,
    /// How long the client has been behind or rejecting in this type, or 0.
    pub(crate) for_seconds: f64,
    /// How many resources of this type the client should have.
    pub(crate) resources: usize,
    /// Why the client is behind.
    pub(crate) waits_for: Option<String>,
    pub(crate) rejections: Vec<Rejection>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Rejection {
    /// The message of the client's NACK, truncated where a key could begin.
    pub(crate) message: String,
    /// The resources that the message names; if it names none, the first few that had changed.
    pub(crate) resources: Vec<RejectedResource>,
    /// How many more resources had changed, if the message names none.
    #[serde(default)]
    pub(crate) more_resources: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Culprit")]
pub(crate) struct RejectedResource {
    pub(crate) name: String,
    /// Where the resource is defined: a file and line, or an object of a source.
    pub(crate) defined: Vec<String>,
    /// What the client has under this name: `nothing`, `earlier` for a version that it accepted earlier, or `unknown`.
    #[serde(default)]
    pub(crate) running: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Bucket {
    /// The bucket's upper bound. The last bucket has none.
    pub(crate) up_to_seconds: Option<f64>,
    /// The ACKs in this bucket alone: counts are not cumulative.
    pub(crate) count: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Change {
    /// The service or proxy that changed.
    pub(crate) name: String,
    pub(crate) seconds_ago: f64,
    pub(crate) description: String,
}

/// Which clients and problems to list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct StatusQuery {
    /// Only clients in this state.
    pub(crate) state: Option<ClientState>,
    /// Only clients with this text in their node id, user agent, proxy, targets or address, in any letter case.
    pub(crate) search: Option<String>,
    /// Only the Envoys of this proxy.
    pub(crate) proxy: Option<String>,
    /// Only the clients that have the problem with this `id`. That problem is then the only one listed.
    pub(crate) problem: Option<String>,
    /// Only clients that are rejecting, have been behind for at least this long, or have been connected that long and await a subscribed name.
    pub(crate) late_seconds: Option<f64>,
    /// How many clients to skip. `offset` and `limit` may add up to 100,000.
    pub(crate) offset: Option<usize>,
    /// How many clients to return. The default is 50.
    pub(crate) limit: Option<usize>,
    /// If true, `problems` and `problem_counts` leave out the problems of clients that do not match `proxy` and `search`.
    pub(crate) filter_problems: Option<bool>,
    /// Only problems of this kind.
    pub(crate) problem_kind: Option<String>,
    /// How many problems of each kind to skip. `problem_offset` and `problem_limit` may add up to 100,000.
    pub(crate) problem_offset: Option<usize>,
    /// How many problems of each kind to return. The default is 20.
    pub(crate) problem_limit: Option<usize>,
    /// First wait until every replica has resynced its sources, for at most this long and at most 60 s.
    #[serde(rename = "reread_seconds")]
    pub(crate) resync_seconds: Option<f64>,
}
