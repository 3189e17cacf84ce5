//! Rollouts as status and Events show them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use steerway_model::{Name, Origin};

/// One tenant's change of a proxy that not all Envoys have.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RolloutStatus {
    pub proxy: String,
    /// The Kubernetes namespace whose change it is. It is null for the files, and for the settings of listeners.
    pub tenant: Option<String>,
    pub phase: RolloutPhase,
    /// The stage that it is in, or halted in, from 1.
    pub stage: usize,
    /// How many stages there are before all Envoys get it.
    pub stages: usize,
    /// The stage's share of the Envoys.
    pub percent: u8,
    /// How many connected Envoys are to have the change.
    pub envoys: usize,
    /// How many Envoys the proxy has.
    pub total_envoys: usize,
    /// The node ids of the first few of `envoys`.
    pub nodes: Vec<String>,
    /// What is left of the bake time, while it is `baking`.
    pub remaining_seconds: Option<f64>,
    /// The requests that the change concerns, as the Envoys of the stage have reported them.
    pub answers: AnswerCounts,
    /// The same from the other Envoys.
    pub other_answers: AnswerCounts,
    /// The first few things that differ, each with its file and line or its object.
    pub changes: Vec<String>,
    /// How many things differ.
    pub change_count: usize,
    /// Why it has halted.
    pub cause: Option<String>,
    /// Whether a newer change of the tenant waits until this one has ended.
    pub has_newer_change: bool,
    /// Its state in one line.
    pub summary: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RolloutPhase {
    /// No Envoy has it yet.
    Waiting,
    /// The Envoys of the stage have yet to accept it.
    Delivering,
    /// They have it, and are compared with the others.
    Baking,
    /// No Envoy has it any more.
    Halted,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct AnswerCounts {
    pub requests: u64,
    pub errors: u64,
}

/// A step that this replica has decided on.
#[derive(Debug, Clone)]
pub struct RolloutEvent {
    pub proxy: Name,
    pub kind: EventKind,
    pub message: String,
    /// Where the first few things that differ are defined.
    pub origins: Vec<Origin>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EventKind {
    Staged,
    Completed,
    Halted,
}
