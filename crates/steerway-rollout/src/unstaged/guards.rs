//! Whether one set of policies has a guard that another lacks. A guard that has changed counts as tightened, unless it
//! is known to be looser.

use std::sync::Arc;

use steerway_model::{Guard, Policies, PolicyEntry, PolicyValue};

pub(super) fn is_guard(entry: &PolicyEntry) -> bool {
    entry.traits().guard != Guard::No
}

fn is_tighter(new: &PolicyEntry, old: &Policies) -> bool {
    let old = old.entry(new.key).and_then(|old| old.value.as_ref());
    let is_covered = |(new, old): (&Arc<dyn PolicyValue>, &Arc<dyn PolicyValue>)| {
        Arc::ptr_eq(new, old)
            || new.equals(&**old)
            || new.combine(&**old).is_some_and(|both| both.equals(&**old))
    };
    is_guard(new) && !new.value.as_ref().zip(old).is_some_and(is_covered)
}

pub(super) fn has_tighter(new: &Policies, old: &Policies) -> bool {
    new.entries().iter().any(|entry| is_tighter(entry, old))
}

/// `old`, with each guard of `new` that is tighter.
pub(super) fn tightened(old: &Policies, new: &Policies) -> Policies {
    let mut policies = old.clone();
    for entry in new.entries().iter().filter(|entry| is_tighter(entry, old)) {
        policies.insert(entry.clone());
    }
    policies
}

/// `old`, with the policies that are never staged as `new` has them.
pub(super) fn with_unstaged(old: &Policies, new: &Policies) -> Policies {
    let mut policies = old.filtered(|entry| !entry.traits().is_never_staged);
    for entry in new.entries().iter().filter(|entry| entry.traits().is_never_staged) {
        policies.insert(entry.clone());
    }
    policies
}
