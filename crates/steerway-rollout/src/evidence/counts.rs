//! The counts of one stage of one change.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// The label of the sum over all that a change concerns.
pub(crate) const ALL_SUBJECTS: &str = "";
/// With more routes in a change, the rest count only in the sum.
const MAX_SUBJECTS: usize = 200;
const MAX_DISCONNECTED_ENVOYS: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Outcome {
    Success,
    /// A status of 4xx.
    ClientError,
    /// A status of 5xx, no response, a gRPC status that blames the server, or a TCP connection that reached no backend.
    ServerError,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub(crate) requests: u64,
    /// Of either kind.
    pub(crate) errors: u64,
    pub(crate) server_errors: u64,
}

impl From<Outcome> for Counts {
    fn from(outcome: Outcome) -> Self {
        let (errors, server_errors) = (outcome != Outcome::Success, outcome == Outcome::ServerError);
        Self { requests: 1, errors: errors.into(), server_errors: server_errors.into() }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, Self { requests, errors, server_errors }: Self) {
        self.requests = self.requests.saturating_add(requests);
        self.errors = self.errors.saturating_add(errors);
        self.server_errors = self.server_errors.saturating_add(server_errors);
    }
}

/// One value for the Envoys that have the change, and one for those that lack it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sides<T> {
    pub(crate) stage: T,
    pub(crate) others: T,
}

impl<T> Sides<T> {
    fn of(&mut self, is_in_stage: bool) -> &mut T {
        if is_in_stage { &mut self.stage } else { &mut self.others }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Evidence {
    /// `StagedChange::started`.
    pub(crate) started: u64,
    /// By the label of what has changed.
    pub(crate) answers: BTreeMap<String, Sides<Counts>>,
    /// By Envoy.
    pub(crate) disconnects: Sides<BTreeMap<String, u32>>,
}

impl Evidence {
    pub(crate) fn add_answers(&mut self, label: &str, is_in_stage: bool, counts: Counts) {
        if let Some(sides) = self.answers.get_mut(label) {
            *sides.of(is_in_stage) += counts;
        } else if self.answers.len() < MAX_SUBJECTS || label == ALL_SUBJECTS {
            *self.answers.entry(label.into()).or_default().of(is_in_stage) += counts;
        }
    }

    pub(crate) fn add_disconnects(&mut self, envoy: &str, is_in_stage: bool, count: u32) {
        let side = self.disconnects.of(is_in_stage);
        if side.len() < MAX_DISCONNECTED_ENVOYS {
            let sum = side.entry(envoy.into()).or_default();
            *sum = sum.saturating_add(count);
        }
    }

    /// Adds another replica's.
    pub(crate) fn merge(&mut self, other: &Self) {
        for (label, Sides { stage, others }) in &other.answers {
            self.add_answers(label, true, *stage);
            self.add_answers(label, false, *others);
        }
        for (is_in_stage, side) in [(true, &other.disconnects.stage), (false, &other.disconnects.others)] {
            side.iter().for_each(|(envoy, count)| self.add_disconnects(envoy, is_in_stage, *count));
        }
    }

    pub(crate) fn disconnects_in_stage(&self) -> u64 {
        self.disconnects.stage.values().copied().map(u64::from).sum()
    }
}
