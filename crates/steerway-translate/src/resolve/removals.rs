//! The services or proxies that were removed lately, so that status can tell a removal from a typo.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use steerway_model::source::SourceKind;
use steerway_model::{Name, Origin};

const MAX_REMOVALS: usize = 10_000;

#[derive(Debug, Clone)]
pub struct PastRemoval {
    pub at: Instant,
    pub definitions: Vec<Definition>,
}

/// Where one source defined a name.
#[derive(Debug, Clone)]
pub struct Definition {
    pub source: &'static SourceKind,
    pub origin: Origin,
}

#[derive(Debug, Default)]
pub(super) struct Removals {
    /// Each with its key in `by_age`.
    by_name: HashMap<Name, (u64, PastRemoval)>,
    by_age: BTreeMap<u64, Name>,
}

impl Removals {
    pub(super) fn get(&self, name: &str) -> Option<&PastRemoval> {
        self.by_name.get(name).map(|(_, removal)| removal)
    }

    pub(super) fn record(&mut self, name: Name, definitions: Vec<Definition>) {
        let number = self.by_age.last_key_value().map_or(0, |(last, _)| last + 1);
        let removal = PastRemoval { at: Instant::now(), definitions };
        if let Some((earlier, _)) = self.by_name.insert(name.clone(), (number, removal)) {
            self.by_age.remove(&earlier);
        }
        self.by_age.insert(number, name);
        if self.by_age.len() > MAX_REMOVALS
            && let Some((_, oldest)) = self.by_age.pop_first()
        {
            self.by_name.remove(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_that_was_removed_longest_ago_is_forgotten_first() {
        let mut removals = Removals::default();
        for number in (0..MAX_REMOVALS).chain([0, MAX_REMOVALS]) {
            removals.record(number.to_string().into(), Vec::new());
        }
        assert_eq!([removals.by_name.len(), removals.by_age.len()], [MAX_REMOVALS; 2]);
        assert!(removals.get("0").is_some() && removals.get("1").is_none() && removals.get("2").is_some());
    }
}
