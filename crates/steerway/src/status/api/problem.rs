use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One cause, with all the clients and replicas that it affects.
#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Problem {
    /// Identifies the cause, on every replica and for as long as it lasts. `/v1/status?problem=ID` lists its connected clients.
    #[serde(default)]
    pub(crate) id: String,
    /// `source_stale`, `not_reread`, `replica_unreachable`, `replica_down`, `replica_diverged`, `refused`, `not_translated`, `rollout_halted`, `rollout_not_stored`, `rejected`,
    /// `unacknowledged`, `unknown_proxy`, `unknown_name`, `dns_failure`, `no_endpoints`, `endpoints_failing`, `zone_imbalance` or `source_fault`. Later releases may add kinds.
    pub(crate) kind: String,
    /// The source, replica, flag, resource, node, proxy or service that has the problem. Several problems may have the same subject.
    pub(crate) subject: String,
    /// What is wrong. The text may have several lines.
    pub(crate) cause: String,
    /// How to fix the problem.
    #[serde(rename = "mend")]
    pub(crate) fix: String,
    /// How many clients the problem affects, or 0 if that is not counted. Refused clients that share a node id and an IP address count as one.
    pub(crate) clients: usize,
    /// The node ids of the first few affected clients.
    pub(crate) nodes: Vec<String>,
    /// The first few affected clients. `/v1/explain?name=NODE&address=ADDRESS` describes one.
    #[serde(default)]
    pub(crate) first_clients: Vec<ClientRef>,
    /// The replicas that have the problem.
    pub(crate) replicas: Vec<String>,
    /// The type of the resource, as in a client's `types`, if the problem is about one type.
    #[serde(default, rename = "type")]
    pub(crate) resource_type: Option<String>,
    /// For `rejected`: what the clients have in place of the rejected resource. The last line of `cause` says the same.
    #[serde(default)]
    pub(crate) running: Option<Running>,
    /// Set if the subject is a service or proxy that was removed.
    #[serde(default)]
    pub(crate) removed: Option<Removal>,
}

/// Tells apart the clients that share a node id.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ClientRef {
    pub(crate) node: String,
    /// The IP address and port that the client connects from.
    pub(crate) address: Option<String>,
    pub(crate) replica: String,
}

/// How many clients have what under the name of a resource that they reject.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Running {
    /// The clients that have accepted nothing under that name.
    pub(crate) nothing: usize,
    /// Those among `nothing` that are Envoys and have accepted no other listener either.
    pub(crate) no_listeners: usize,
    /// The clients that keep a version which they accepted earlier.
    pub(crate) earlier: usize,
    /// The clients of which the replica cannot tell, such as those that reconnected without listing their resources.
    pub(crate) unknown: usize,
}

/// The removal of a service or proxy. A replica remembers the last 10,000 of each since it started.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Removal {
    /// `service` or `proxy`.
    pub(crate) kind: String,
    pub(crate) seconds_ago: f64,
    /// The sources that it was removed from: `files`, `kubernetes` or `consul`.
    pub(crate) sources: Vec<String>,
    /// Where it was defined: a file and line, or an object of a source.
    pub(crate) defined: Vec<String>,
    /// All of that in one sentence.
    pub(crate) description: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ProblemCount {
    pub(crate) kind: String,
    /// How many problems of this kind there are. One that several replicas have counts once.
    pub(crate) count: usize,
}
