use std::collections::{HashMap, HashSet, VecDeque};

use steerway_model::Name;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Priority {
    /// A check has changed, or a client waits.
    Urgent,
    Ordinary,
    /// A name that is not registered, or the first read for a client that has asked for very many.
    Bulk,
}

/// The services that are due to be read. None is read twice at once, or an older answer could come last.
#[derive(Default)]
pub(super) struct Queue {
    /// One for each priority.
    lists: [VecDeque<Name>; 3],
    /// A name in a list that is not here has been read or removed since.
    due: HashMap<Name, Priority>,
    under_way: HashSet<Name>,
    is_bulks_turn: bool,
}

impl Queue {
    pub(super) fn push(&mut self, service: &Name, priority: Priority) {
        if self.due.get(service).is_none_or(|&known| priority < known) {
            self.due.insert(service.clone(), priority);
            self.lists[priority as usize].push_back(service.clone());
        }
    }

    pub(super) fn pop(&mut self) -> Option<Name> {
        // The two lower priorities take turns, since sweeps may follow each other without end.
        self.is_bulks_turn = !self.is_bulks_turn;
        let order = if self.is_bulks_turn { [0, 2, 1] } else { [0, 1, 2] };
        loop {
            let service = order.into_iter().find_map(|list| self.lists[list].pop_front())?;
            if self.due.contains_key(&service) && self.under_way.insert(service.clone()) {
                self.due.remove(&service);
                return Some(service);
            }
        }
    }

    pub(super) fn remove(&mut self, service: &str) {
        self.due.remove(service);
    }

    pub(super) fn is_under_way(&self, service: &str) -> bool {
        self.under_way.contains(service)
    }

    pub(super) fn handle_done(&mut self, service: &Name) {
        self.under_way.remove(service);
        if self.due.contains_key(service) {
            self.lists[Priority::Urgent as usize].push_back(service.clone());
        }
    }
}
