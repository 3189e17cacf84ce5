//! What each replica tells the others. Later releases may add fields.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use steerway_model::Name;

use crate::evidence::Evidence;
use crate::state::{Revisions, State, StoredState};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ReplicaReport {
    pub instance: u64,
    /// Whether its sources are current, and it is not shutting down.
    pub is_fresh: bool,
    pub proxies: BTreeMap<Name, ProxyReport>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ProxyReport {
    /// The state that it serves.
    pub(crate) state: State,
    pub(crate) envoys: Vec<EnvoyReport>,
    /// By tenant.
    pub(crate) evidence: BTreeMap<Name, Evidence>,
    pub(crate) answers_per_second: u64,
}

impl ProxyReport {
    pub fn revisions(&self) -> Revisions {
        self.state.revisions()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EnvoyReport {
    /// Its node's id and its IP address, which stay when it reconnects.
    pub key: String,
    /// The stage whose view it has.
    pub stage: Option<u8>,
    /// Whether it has accepted all of that view but the endpoints.
    pub has_accepted: bool,
    /// Its messages about what it rejects, without secrets.
    pub rejections: Vec<String>,
}

/// What a replica has last heard from its peers.
#[derive(Debug, Clone, Default)]
pub struct Fleet {
    pub peers: Vec<ReplicaReport>,
    /// The whole states of the peers that have newer configurations.
    pub states: Vec<StoredState>,
}

impl Fleet {
    /// The states are needed once, and the reports until there are newer ones.
    pub fn take(&mut self) -> Self {
        Self { peers: self.peers.clone(), states: std::mem::take(&mut self.states) }
    }
}
