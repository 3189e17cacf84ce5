//! Rollouts in words.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use steerway_model::{Name, Origin};
use steerway_util::text::{count, list_some, span};

use super::ProxyRollouts;
use super::progress::evidence_of;
use crate::config::{OPERATOR, Subject};
use crate::evidence::ALL_SUBJECTS;
use crate::report::ProxyReport;
use crate::state::{Phase, StagedChange, State};
use crate::status::{AnswerCounts, EventKind, RolloutEvent, RolloutPhase, RolloutStatus};

const MAX_LISTED_SUBJECTS: usize = 10;
const MAX_NAMED_SUBJECTS: usize = 3;
const MAX_LISTED_NODES: usize = 5;

fn with_origin(subject: &Subject) -> String {
    match &subject.origin {
        Origin::Generated => subject.label.clone(),
        origin => format!("{} in {origin}", subject.label),
    }
}

impl ProxyRollouts {
    fn subjects(&self, tenant: &str) -> impl Iterator<Item = &Arc<Subject>> {
        let of_tenant = self.local.staged.subjects.get(tenant).or(self.local.pending.subjects.get(tenant));
        of_tenant.into_iter().flat_map(|subjects| subjects.values())
    }

    fn name_subjects(&self, tenant: &str) -> String {
        list_some(self.subjects(tenant).map(|subject| with_origin(subject)), MAX_NAMED_SUBJECTS)
    }

    /// The end of a halt's cause: the subject with this label, or else all that the tenant has changed.
    pub(super) fn place_of(&self, tenant: &str, label: &str) -> String {
        match self.subjects(tenant).find(|subject| subject.label == label) {
            Some(subject) => format!(", on {}", with_origin(subject)),
            None => format!("; the change is {}", self.name_subjects(tenant)),
        }
    }

    pub(super) fn announce_stage(&mut self, tenant: &Name) {
        let Some(change) = self.state.changes.get(tenant) else { return };
        let text = format!("goes to {}: {}", self.name_stage(change.stage), self.name_subjects(tenant));
        self.announce(tenant, EventKind::Staged, text);
    }

    pub(super) fn announce(&mut self, tenant: &Name, kind: EventKind, what: String) {
        let of_tenant =
            if &**tenant == OPERATOR { String::new() } else { format!(" by the namespace {tenant}") };
        let origins =
            self.subjects(tenant).take(MAX_LISTED_SUBJECTS).map(|subject| subject.origin.clone()).collect();
        let message = format!("the change of {}{of_tenant} {what}", self.name);
        self.events.push(RolloutEvent { proxy: self.name.clone(), kind, message, origins });
    }

    fn percent(&self, stage: u8) -> u8 {
        let stages = &self.settings.stages;
        stages.get(usize::from(stage)).or(stages.last()).copied().unwrap_or_default()
    }

    fn name_stage(&self, stage: u8) -> String {
        let stages = self.settings.stages.len();
        format!("stage {} of {stages} ({}%)", stages.min(usize::from(stage) + 1), self.percent(stage))
    }

    pub(crate) fn statuses(&self, reports: &[&ProxyReport], now: Instant) -> Vec<RolloutStatus> {
        let waiting = StagedChange { phase: Phase::Queued, ..StagedChange::new(0) };
        let status = |tenant: &Name| {
            // The coordinator is about to start a change that only this replica's sources have yet.
            let change = self
                .state
                .changes
                .get(tenant)
                .filter(|change| change.is_active() || !self.local.newer.has(tenant));
            self.status(tenant, change.unwrap_or(&waiting), reports, now)
        };
        // A change that has ended is not on all Envoys before every replica has learnt of that.
        let states = [&self.state].into_iter().chain(reports.iter().map(|report| &report.state));
        let ending: BTreeMap<_, _> =
            states.flat_map(State::active).filter(|(tenant, _)| !self.local.pending.has(tenant)).collect();
        let ending = ending.into_iter().map(|(tenant, change)| RolloutStatus {
            phase: RolloutPhase::Delivering,
            summary: "ending, on its way to all Envoys".into(),
            ..self.status(tenant, change, reports, now)
        });
        self.local.pending.subjects.keys().map(status).chain(ending).collect()
    }

    fn status(
        &self,
        tenant: &Name,
        change: &StagedChange,
        reports: &[&ProxyReport],
        now: Instant,
    ) -> RolloutStatus {
        let in_stage = self
            .census
            .connected()
            .filter(|envoy| change.is_active() && self.is_in_stage(envoy, change.stage));
        let nodes: Vec<_> =
            in_stage.map(|envoy| envoy.rsplit_once(" at ").map_or(&**envoy, |(node, _)| node)).collect();
        let total_envoys = self.census.connected().count();
        let baking_since = self
            .watches
            .get(tenant)
            .and_then(|watch| watch.since)
            .filter(|_| change.baking_since().is_some());
        let remaining = baking_since
            .map(|since| (since + self.settings.bake).saturating_duration_since(now).as_secs_f64());
        let sums = evidence_of(reports, tenant, change).answers.remove(ALL_SUBJECTS).unwrap_or_default();
        let [answers, other_answers] = [sums.stage, sums.others]
            .map(|side| AnswerCounts { requests: side.requests, errors: side.errors });
        let stage = self.name_stage(change.stage);
        let envoys = format!("{} of {}", nodes.len(), count(total_envoys, "Envoy"));
        let (phase, summary) = match &change.phase {
            Phase::Halted { .. } => (RolloutPhase::Halted, format!("halted in {stage}")),
            Phase::Queued => (RolloutPhase::Waiting, "waiting to start".into()),
            _ if nodes.is_empty() => {
                (RolloutPhase::Waiting, format!("{stage}, waiting for an Envoy to connect"))
            }
            Phase::Delivering => (RolloutPhase::Delivering, format!("{stage}, on its way to {envoys}")),
            Phase::Baking { .. } if remaining == Some(0.0) && nodes.len() == total_envoys => {
                (RolloutPhase::Baking, format!("{stage}, on {envoys}, waiting for others to compare with"))
            }
            Phase::Baking { .. } => {
                let left = span(remaining.unwrap_or_default());
                let alone = if nodes.len() == total_envoys { ", with no other to compare with" } else { "" };
                (RolloutPhase::Baking, format!("{stage}, on {envoys}{alone}, {left} left"))
            }
        };
        RolloutStatus {
            proxy: self.name.to_string(),
            tenant: (&**tenant != OPERATOR).then(|| tenant.to_string()),
            phase,
            stage: self.settings.stages.len().min(usize::from(change.stage) + 1),
            stages: self.settings.stages.len(),
            percent: self.percent(change.stage),
            envoys: nodes.len(),
            total_envoys,
            nodes: nodes.into_iter().take(MAX_LISTED_NODES).map(Into::into).collect(),
            remaining_seconds: remaining,
            answers,
            other_answers,
            changes: self
                .subjects(tenant)
                .take(MAX_LISTED_SUBJECTS)
                .map(|subject| with_origin(subject))
                .collect(),
            change_count: self.subjects(tenant).count(),
            cause: if let Phase::Halted { cause, .. } = &change.phase { Some(cause.clone()) } else { None },
            has_newer_change: change.is_active() && self.local.newer.has(tenant),
            summary,
        }
    }
}
