//! Which names are in use: those that the files name, and those that clients ask for.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::model::Name;

#[derive(Default)]
pub(crate) struct Demand {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    names: HashMap<Name, Use>,
    /// Those that came or went since the source last looked.
    touched: HashSet<Name>,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Files,
    Clients,
    /// No client asked for it at the last look.
    Fading,
}

impl Demand {
    pub(crate) const MAX_NAMES: usize = 100_000;

    /// Returns false past the limit.
    pub(crate) fn ask(&self, name: &str) -> bool {
        let mut state = self.state.lock();
        match state.names.get(name) {
            Some(Use::Files) => {}
            None if state.names.len() >= Self::MAX_NAMES => return false,
            _ => self.set(&mut state, name.into(), Use::Clients),
        }
        true
    }

    pub(crate) fn pin(&self, name: &Name) {
        self.set(&mut self.state.lock(), name.clone(), Use::Files);
    }

    pub(crate) fn unpin(&self, name: &Name) {
        if let Some(used) = self.state.lock().names.get_mut(name) {
            *used = Use::Clients;
        }
    }

    fn set(&self, state: &mut State, name: Name, used: Use) {
        if state.names.insert(name.clone(), used).is_none() {
            state.touched.insert(name);
            self.changed.notify_one();
        }
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.state.lock().names.contains_key(name)
    }

    pub(super) fn is_pinned(&self, name: &str) -> bool {
        self.state.lock().names.get(name) == Some(&Use::Files)
    }

    /// Drops the names that no client asked for, now or at the last call.
    pub(crate) fn expire(&self, is_asked_for: impl Fn(&Name) -> bool) {
        let State { names, touched } = &mut *self.state.lock();
        names.retain(|name, used| {
            *used = match *used {
                Use::Files => Use::Files,
                _ if is_asked_for(name) => Use::Clients,
                Use::Clients => Use::Fading,
                Use::Fading => {
                    touched.insert(name.clone());
                    return false;
                }
            };
            true
        });
        self.changed.notify_one();
    }

    pub(super) async fn changes(&self) {
        self.changed.notified().await;
    }

    /// Each with whether it is in use now.
    pub(super) fn take_touched(&self) -> Vec<(Name, bool)> {
        let State { names, touched } = &mut *self.state.lock();
        let judge = |name| {
            let is_used = names.contains_key(&name);
            (name, is_used)
        };
        touched.drain().map(judge).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_goes_only_after_two_looks_that_found_no_use() {
        let demand = Demand::default();
        assert!(demand.ask("left") && demand.ask("kept"));
        demand.pin(&"routed".into());
        demand.take_touched();
        demand.expire(|name| &**name == "kept");
        assert_eq!(demand.take_touched(), []);
        demand.expire(|name| &**name == "kept");
        assert_eq!(demand.take_touched(), [("left".into(), false)]);
        assert!(demand.contains("kept") && demand.contains("routed"));
    }
}
