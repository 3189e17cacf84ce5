//! The method by which one replica asks another for its local status.
//!
//! Replicas of other releases read these messages, so they change only as `api` does.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use steerway_inspect::plan::Audience;
use steerway_xds::internal::{WireFields, put_bytes};

use super::api::{
    Bucket, ClientStatus, DEFAULT_PROBLEMS_PER_KIND, Disconnect, MeshStatus, NodeDetail, Problem, Removal,
    ReplicaStatus, Running, StatusQuery, VersionHolders,
};
use super::endpoint_health::ReportedHealth;
use super::recipients::Recipients;
use super::search::Search;
use crate::load::{LoadCounts, LoadKey};

/// A unary method on the xDS port. Its messages are JSON, in protobuf field 1.
pub(super) const LOCAL_STATUS_PATH: &str = "/steerway.v1.Replica/Survey";
const MAX_RESYNC_SECONDS: f64 = 60.0;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LocalStatusRequest {
    pub(super) query: StatusQuery,
    /// How many matching clients to return. The caller applies the offset after merging.
    #[serde(rename = "listed")]
    pub(super) max_clients: usize,
    /// The name to explain.
    pub(super) focus: Option<String>,
    /// Narrows `focus` to the clients at this address.
    pub(super) address: Option<String>,
    /// How many of the clients that `focus` names to describe.
    pub(super) max_nodes: Option<usize>,
    /// Who would get a planned change.
    pub(super) audience: Option<Audience>,
}

impl LocalStatusRequest {
    pub(super) fn resync_timeout(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.query.resync_seconds?.min(MAX_RESYNC_SECONDS)).ok()
    }

    /// The page of each kind.
    pub(super) fn problem_page(&self) -> Range<usize> {
        let start = self.query.problem_offset.unwrap_or(0);
        start..start.saturating_add(self.query.problem_limit.unwrap_or(DEFAULT_PROBLEMS_PER_KIND))
    }

    pub(super) fn wants_problem(&self, problem: &Problem) -> bool {
        self.query.problem_kind.as_ref().is_none_or(|kind| *kind == problem.kind)
            && self.query.problem.as_ref().is_none_or(|id| *id == problem.id)
    }

    /// The search whose best matches come first. `status --wait` needs the worst client first instead.
    pub(super) fn ranked_search(&self) -> Option<Search> {
        if self.query.late_seconds.is_some() {
            return None;
        }
        self.query.search.as_deref().map(Search::new)
    }
}

/// A problem beyond the page, which is only counted.
#[derive(Serialize, Deserialize)]
pub(super) struct ProblemSummary {
    pub(super) id: String,
    pub(super) clients: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) running: Option<Running>,
}

/// One replica's part of a response. The caller sets the replica's address, which only the caller knows.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LocalStatus {
    pub(super) instance: u64,
    pub(super) is_changing: bool,
    #[serde(rename = "files")]
    pub(super) file_hashes: BTreeMap<String, u64>,
    pub(super) replica: ReplicaStatus,
    pub(super) problems: Vec<Problem>,
    /// By kind.
    pub(super) more_problems: BTreeMap<String, Vec<ProblemSummary>>,
    pub(super) matching: usize,
    pub(super) clients: Vec<ClientStatus>,
    pub(super) change_to_ack: Vec<Bucket>,
    pub(super) holders: Vec<VersionHolders>,
    pub(super) reported_health: ReportedHealth,
    pub(super) nodes: Vec<NodeDetail>,
    pub(super) node_count: usize,
    pub(super) departures: Vec<Disconnect>,
    pub(super) departure_count: usize,
    pub(super) removed: Option<Removal>,
    pub(super) recipients: Recipients,
    /// Of the last minute.
    pub(super) load: Vec<(LoadKey, LoadCounts)>,
    pub(super) mesh: MeshStatus,
}

impl LocalStatus {
    pub(super) fn set_address(&mut self, address: &str) {
        address.clone_into(&mut self.replica.address);
        self.reported_health.set_replica(address);
        for client in self.clients.iter_mut().chain(self.nodes.iter_mut().map(|node| &mut node.client)) {
            address.clone_into(&mut client.replica);
        }
        let of_problems = self.problems.iter_mut().flat_map(|problem| &mut problem.first_clients);
        for client in
            of_problems.chain(self.holders.iter_mut().flat_map(|holders| &mut holders.first_clients))
        {
            address.clone_into(&mut client.replica);
        }
        for departure in &mut self.departures {
            address.clone_into(&mut departure.replica);
        }
    }
}

pub(crate) fn encode_message(value: &impl Serialize) -> Result<Vec<u8>, String> {
    let mut message = Vec::new();
    put_bytes(&mut message, 1, &serde_json::to_vec(value).map_err(|error| error.to_string())?);
    Ok(message)
}

pub(crate) fn decode_message<T: DeserializeOwned>(message: &[u8]) -> Result<T, String> {
    let json = WireFields(message).get(1).map_err(|error| error.to_string())?;
    serde_json::from_slice(json).map_err(|error| format!("a replica's message cannot be read: {error}"))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn is_superset(new: &Value, old: &Value) -> bool {
        match old {
            Value::Object(fields) => fields.iter().all(|(key, old)| is_superset(&new[key], old)),
            Value::Array(items) => items.iter().enumerate().all(|(index, old)| is_superset(&new[index], old)),
            _ => new == old,
        }
    }

    fn round_trip<T: Serialize + DeserializeOwned>(old: &Value) -> Value {
        serde_json::to_value(decode_message::<T>(&encode_message(old).unwrap()).unwrap()).unwrap()
    }

    #[test]
    fn a_survey_of_format_1_is_still_read_and_written_whole() {
        let old: Value = serde_json::from_str(include_str!("../../tests/fixtures/survey-1.json")).unwrap();
        assert_eq!(old["path"], LOCAL_STATUS_PATH);
        assert!(is_superset(&round_trip::<LocalStatusRequest>(&old["question"]), &old["question"]));
        assert!(is_superset(&round_trip::<LocalStatus>(&old["survey"]), &old["survey"]));
    }
}
