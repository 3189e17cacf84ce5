use std::collections::{HashMap, HashSet, VecDeque};

use crate::model::Name;

/// The services that are due to be read. None is read twice at once, or an older answer could come last.
#[derive(Default)]
pub(super) struct Queue {
    urgent: VecDeque<Name>,
    ordinary: VecDeque<Name>,
    /// With whether it is urgent. A name in a list that is not here has been read since.
    due: HashMap<Name, bool>,
    under_way: HashSet<Name>,
}

impl Queue {
    pub(super) fn push(&mut self, service: &Name) {
        if !self.due.contains_key(service) {
            self.due.insert(service.clone(), false);
            self.ordinary.push_back(service.clone());
        }
    }

    pub(super) fn push_urgent(&mut self, service: &Name) {
        if self.due.insert(service.clone(), true) != Some(true) {
            self.urgent.push_back(service.clone());
        }
    }

    pub(super) fn pop(&mut self) -> Option<Name> {
        loop {
            let service = self.urgent.pop_front().or_else(|| self.ordinary.pop_front())?;
            if self.due.contains_key(&service) && self.under_way.insert(service.clone()) {
                self.due.remove(&service);
                return Some(service);
            }
        }
    }

    pub(super) fn handle_done(&mut self, service: &Name) {
        self.under_way.remove(service);
        if self.due.contains_key(service) {
            self.urgent.push_back(service.clone());
        }
    }
}
