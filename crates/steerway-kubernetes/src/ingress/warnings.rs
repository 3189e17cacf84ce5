//! The warnings of all hosts and objects. Several hosts may give the same one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::warning::ObjectWarning;

#[derive(Default)]
pub(super) struct Warnings {
    counts: BTreeMap<ObjectWarning, usize>,
    /// The warnings that have come or gone since the last `publish`, and whether each was there before.
    changes: BTreeMap<ObjectWarning, bool>,
}

impl Warnings {
    pub(super) fn replace(&mut self, old: &BTreeSet<ObjectWarning>, new: &BTreeSet<ObjectWarning>) {
        for warning in old.symmetric_difference(new) {
            let count = self.counts.remove(warning).unwrap_or_default();
            self.changes.entry(warning.clone()).or_insert(count > 0);
            let count = if new.contains(warning) { count + 1 } else { count.saturating_sub(1) };
            if count > 0 {
                self.counts.insert(warning.clone(), count);
            }
        }
    }

    /// Brings `published` up to date, and logs the new warnings. Returns whether it has changed.
    pub(super) fn publish(&mut self, published: &mut Arc<BTreeSet<ObjectWarning>>) -> bool {
        let mut has_changed = false;
        for (warning, was_there) in std::mem::take(&mut self.changes) {
            has_changed |= match (was_there, self.counts.contains_key(&warning)) {
                (false, true) => {
                    tracing::warn!(reason = warning.reason, "{warning}");
                    Arc::make_mut(published).insert(warning)
                }
                (true, false) => Arc::make_mut(published).remove(&warning),
                _ => false,
            };
        }
        has_changed
    }
}
