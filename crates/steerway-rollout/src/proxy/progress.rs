//! Moves each change on: from delivery to baking, and from there to the next stage, to all Envoys, or to a halt.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use steerway_model::Name;
use steerway_policy::answer_reports::SAMPLINGS;
use steerway_util::text::count;

use super::ProxyRollouts;
use crate::config::OPERATOR;
use crate::evidence::{Evidence, Finding, Judge, Verdict};
use crate::report::{EnvoyReport, ProxyReport};
use crate::state::{Isolation, Phase, StagedChange};

/// How long the bake waits for the last Envoys of a stage, once one has accepted the change.
const STRAGGLER_WAIT: Duration = Duration::from_secs(1);
/// A stage that has all connected Envoys is compared with none. So it does not pass this soon after a start, or after
/// there were others, which may only be cut off.
const RECONNECT_WAIT: Duration = Duration::from_secs(10);
const PARTITION_WAIT: Duration = Duration::from_secs(60);
/// An Envoy's reports are lost while it dials a replica that is gone. So a stage lasts this long while a side is silent.
const REPORT_WAIT: Duration = Duration::from_secs(12);
/// A disconnect in a stage starts its bake again, at most this often.
const MAX_BAKE_RESTARTS: u64 = 2;
/// The answers in a second, of all Envoys together, above which they report a tenth as many.
const MAX_ANSWER_RATE: u64 = 5000;
const SAMPLING_INTERVAL: Duration = Duration::from_millis(2500);

/// One replica's own clock for a change. Each keeps one, so that any can take over.
#[derive(Debug)]
pub(super) struct StageWatch {
    /// `StagedChange::started`, and whether it bakes.
    of: (u64, bool),
    /// While it is delivered, since when an Envoy has accepted it. While it bakes, the start of the bake.
    pub(super) since: Option<Instant>,
    disconnects: u64,
    judge: Judge,
}

enum Step {
    Stay,
    Bake,
    Pass,
    Halt(String),
    /// For a cause that does not say whose change it is.
    Blame(Isolation, String),
}

impl ProxyRollouts {
    pub(super) fn follow_stages(&mut self, now: Instant) {
        let mut earlier = std::mem::take(&mut self.watches);
        for (tenant, change) in self.state.active() {
            let of = (change.started, change.baking_since().is_some());
            let new =
                || StageWatch { of, since: of.1.then_some(now), disconnects: 0, judge: Judge::default() };
            self.watches.insert(
                tenant.clone(),
                earlier.remove(tenant).filter(|watch| watch.of == of).unwrap_or_else(new),
            );
        }
    }

    pub(super) fn judge(&mut self, reports: &[&ProxyReport], now: Instant) {
        let mut steps = Vec::new();
        for (tenant, mut watch) in std::mem::take(&mut self.watches) {
            // A change that the sources have reverted ends without a verdict.
            if let Some(change) = self.state.changes.get(&tenant).filter(|_| self.local.pending.has(&tenant))
            {
                steps.push((tenant.clone(), self.next_step(&tenant, change, &mut watch, reports, now)));
            }
            self.watches.insert(tenant, watch);
        }
        // A bad listener makes every tenant's change look bad.
        let is_operators_fault =
            steps.iter().any(|(tenant, step)| &**tenant == OPERATOR && matches!(step, Step::Halt(_)));
        let generation = self.state.revision.generation;
        let (mut passed, mut blamed) = (BTreeSet::new(), Vec::new());
        for (tenant, step) in steps {
            let Some(change) = self.state.changes.get_mut(&tenant) else { continue };
            let again =
                |stage| StagedChange { stage, started: generation, phase: Phase::Delivering, ..*change };
            match step {
                _ if is_operators_fault && &*tenant != OPERATOR => *change = again(change.stage),
                Step::Stay => {}
                Step::Bake => {
                    change.phase = Phase::Baking { since: generation };
                    if change.isolation == Isolation::UntilAccepted {
                        change.isolation = Isolation::None;
                    }
                }
                Step::Pass if usize::from(change.stage) + 1 >= self.settings.stages.len() => {
                    _ = passed.insert(tenant)
                }
                Step::Pass => {
                    *change = again(change.stage + 1);
                    self.announce_stage(&tenant);
                }
                Step::Halt(cause) => self.halt(&tenant, cause),
                Step::Blame(isolation, cause) => blamed.push((tenant, isolation, cause)),
            }
        }
        self.blame(blamed);
        self.promote(&passed, "after its last stage");
    }

    fn next_step(
        &self,
        tenant: &Name,
        change: &StagedChange,
        watch: &mut StageWatch,
        reports: &[&ProxyReport],
        now: Instant,
    ) -> Step {
        let evidence = evidence_of(reports, tenant, change);
        let sizes = self.sizes(change.stage);
        let stage = format!("the {} with it", count(sizes.stage.max(1), "Envoy"));
        // A replica that still serves an older state says nothing about this change.
        let current = reports.iter().filter(|report| {
            report.state.changes.get(tenant).is_some_and(|own| own.started == change.started)
        });
        let has_change = |envoy: &&EnvoyReport| envoy.stage.is_some_and(|own| own <= change.stage);
        let members: Vec<_> = current.flat_map(|report| &report.envoys).filter(has_change).collect();
        // A rejection may be of another tenant's change that has halted since.
        let exact = reports.iter().filter(|report| report.state.changes == self.state.changes);
        let (with, without): (Vec<_>, Vec<_>) = exact.flat_map(|report| &report.envoys).partition(has_change);
        let rejected_anyway: BTreeSet<_> = without.iter().flat_map(|envoy| &envoy.rejections).collect();
        let mut rejections =
            with.iter().flat_map(|envoy| envoy.rejections.iter().map(move |rejection| (envoy, rejection)));
        if let Some((envoy, rejection)) =
            rejections.find(|(_, rejection)| !rejected_anyway.contains(rejection))
        {
            return Step::Blame(
                Isolation::UntilAccepted,
                format!("the Envoy {} rejects it: {rejection}", envoy.key),
            );
        }
        if let Some(text) = Judge::disconnects(&evidence, sizes) {
            return Step::Blame(Isolation::UntilPromoted, format!("{stage} {text}"));
        }
        let accepted = members
            .iter()
            .filter(|envoy| {
                envoy.has_accepted && envoy.rejections.iter().all(|own| rejected_anyway.contains(own))
            })
            .count();
        if change.baking_since().is_none() {
            watch.since = (accepted > 0).then(|| watch.since.unwrap_or(now));
            let is_due =
                watch.since.is_some_and(|since| accepted >= sizes.stage || now >= since + STRAGGLER_WAIT);
            return if is_due { Step::Bake } else { Step::Stay };
        }
        let halt = |finding: Finding| {
            Step::Halt(format!("{stage} {}{}", finding.text, self.place_of(tenant, &finding.label)))
        };
        match watch.judge.judge(&evidence, self.settings.bake, now) {
            Verdict::Worse(finding) => return halt(finding),
            Verdict::Suspect => return Step::Stay,
            Verdict::Fine => {}
        }
        let disconnects = evidence.disconnects_in_stage().min(MAX_BAKE_RESTARTS);
        if std::mem::replace(&mut watch.disconnects, disconnects) < disconnects || members.is_empty() {
            watch.since = Some(now);
        }
        let may_have_others = self.has_resumed && now < self.created_at + RECONNECT_WAIT
            || self.census.several_at.is_some_and(|at| now < at + PARTITION_WAIT);
        let lacks_others = sizes.others == 0 && may_have_others;
        if accepted == 0 || lacks_others || watch.since.is_none_or(|since| now < since + self.settings.bake) {
            return Step::Stay;
        }
        let subjects =
            self.local.staged.subjects.get(tenant).into_iter().flat_map(|subjects| subjects.values());
        let mut refusing = subjects.filter(|subject| subject.may_refuse_connections);
        match refusing.find_map(|subject| Judge::cut_off(&evidence, &subject.label, sizes)) {
            Some(finding) => halt(finding),
            None if Judge::lacks_a_side(&evidence, sizes)
                && watch.since.is_some_and(|since| now < since + REPORT_WAIT) =>
            {
                Step::Stay
            }
            None => Step::Pass,
        }
    }

    fn blame(&mut self, mut blamed: Vec<(Name, Isolation, String)>) {
        // A change that Envoy has accepted is not what it rejects, if another is new to it.
        let is_accepted = |tenant: &Name| {
            self.state.changes.get(tenant).is_some_and(|change| change.baking_since().is_some())
        };
        if blamed
            .iter()
            .any(|(tenant, isolation, _)| *isolation == Isolation::UntilAccepted && !is_accepted(tenant))
        {
            blamed.retain(|(tenant, isolation, _)| {
                *isolation != Isolation::UntilAccepted || !is_accepted(tenant)
            });
        }
        let is_alone = blamed.len() == 1;
        for (tenant, isolation, cause) in blamed {
            match self.state.changes.get_mut(&tenant) {
                Some(change) if !is_alone => (change.phase, change.isolation) = (Phase::Queued, isolation),
                _ => self.halt(&tenant, format!("{cause}{}", self.place_of(&tenant, ""))),
            }
        }
    }

    pub(super) fn adjust_sampling(&mut self, reports: &[&ProxyReport], now: Instant) {
        let bake_starts = self.watches.values().filter(|watch| watch.of.1).filter_map(|watch| watch.since);
        let Some(baking_since) = bake_starts.min() else { return };
        if now < baking_since.max(self.sampling_changed_at) + SAMPLING_INTERVAL {
            return;
        }
        let rate = reports.iter().fold(0, |sum: u64, report| sum.saturating_add(report.answers_per_second));
        let sampling = match self.state.sampling {
            level if rate > MAX_ANSWER_RATE => level.saturating_add(1).min(SAMPLINGS.len() - 1),
            level if rate < MAX_ANSWER_RATE / 20 => level.saturating_sub(1),
            level => level,
        };
        if std::mem::replace(&mut self.state.sampling, sampling) != sampling {
            self.sampling_changed_at = now;
        }
    }
}

/// That of all replicas together.
pub(super) fn evidence_of(reports: &[&ProxyReport], tenant: &str, change: &StagedChange) -> Evidence {
    let mut sum = Evidence::default();
    let all = reports.iter().filter_map(|report| report.evidence.get(tenant));
    all.filter(|evidence| evidence.started == change.started).for_each(|evidence| sum.merge(evidence));
    sum
}
