//! Counts what one replica is told about a proxy's Envoys.

use std::collections::BTreeMap;

use steerway_model::Name;
use steerway_policy::answer_reports::Mark;

use super::attribution::{Answer, Attribution};
use super::counts::{ALL_SUBJECTS, Evidence};
use crate::state::{StagedChange, State};

#[derive(Debug, Default)]
pub struct Recorder {
    /// `None` while no change bakes.
    attribution: Option<Attribution>,
    /// The active changes, by tenant.
    changes: BTreeMap<Name, (StagedChange, Evidence)>,
    answers: u64,
}

impl Recorder {
    pub fn record(&mut self, answer: &Answer<'_>) {
        let Some(((stage, generation), attribution)) =
            Mark::parse_tag(answer.tag).zip(self.attribution.as_mut())
        else {
            return;
        };
        self.answers += 1;
        for (index, subject) in attribution.subjects(answer).into_iter().flatten().enumerate() {
            let Some((change, evidence)) = self.changes.get_mut(&subject.tenant) else { continue };
            // An earlier request may have met the configuration from before this stage.
            if change
                .baking_since()
                .is_some_and(|since| generation.is_none_or(|generation| generation >= since))
            {
                let labels = [&*subject.label].into_iter().chain((index == 0).then_some(ALL_SUBJECTS));
                labels.for_each(|label| {
                    evidence.add_answers(label, stage <= change.stage, answer.outcome.into())
                });
            }
        }
    }

    pub fn record_disconnect(&mut self, envoy: &str, stage: Option<u8>) {
        for (change, evidence) in self.changes.values_mut() {
            evidence.add_disconnects(envoy, stage.is_some_and(|stage| stage <= change.stage), 1);
        }
    }

    /// Keeps the counts of the changes that are still in the same stage.
    pub(crate) fn follow(&mut self, state: &State) {
        let mut earlier = std::mem::take(&mut self.changes);
        for (tenant, change) in state.active() {
            let kept = earlier
                .remove(tenant)
                .map(|(_, evidence)| evidence)
                .filter(|own| own.started == change.started);
            let evidence = kept.unwrap_or(Evidence { started: change.started, ..Evidence::default() });
            self.changes.insert(tenant.clone(), (change.clone(), evidence));
        }
    }

    pub(crate) fn set_attribution(&mut self, attribution: Option<Attribution>) {
        self.attribution = attribution;
    }

    pub(crate) fn evidence(&self) -> BTreeMap<Name, Evidence> {
        self.changes.iter().map(|(tenant, (_, evidence))| (tenant.clone(), evidence.clone())).collect()
    }

    /// How many answers it has been told since the last call.
    pub(crate) fn take_answer_count(&mut self) -> u64 {
        std::mem::take(&mut self.answers)
    }
}
