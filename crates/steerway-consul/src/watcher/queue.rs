use std::collections::{HashMap, HashSet, VecDeque};

use steerway_model::Name;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum ReadPriority {
    /// A check has changed, or a client waits.
    Urgent,
    Normal,
    /// A name that is not registered, or the first read of a bulk name.
    Bulk,
}

/// The services that are due to be read. No service has two reads in flight, or the older response could come last.
#[derive(Default)]
pub(super) struct ReadQueue {
    /// One list for each priority.
    lists: [VecDeque<Name>; 3],
    /// A name that is in a list but not in this map has since been read or removed.
    due: HashMap<Name, ReadPriority>,
    in_flight: HashSet<Name>,
    prefers_bulk: bool,
}

impl ReadQueue {
    pub(super) fn push(&mut self, service: &Name, priority: ReadPriority) {
        if self.due.get(service).is_none_or(|&known| priority < known) {
            self.due.insert(service.clone(), priority);
            self.lists[priority as usize].push_back(service.clone());
        }
    }

    pub(super) fn pop(&mut self) -> Option<Name> {
        // The two lower priorities alternate, since refreshes may follow each other without end.
        self.prefers_bulk = !self.prefers_bulk;
        let order = if self.prefers_bulk { [0, 2, 1] } else { [0, 1, 2] };
        loop {
            let service = order.into_iter().find_map(|list| self.lists[list].pop_front())?;
            if self.due.contains_key(&service) && self.in_flight.insert(service.clone()) {
                self.due.remove(&service);
                return Some(service);
            }
        }
    }

    pub(super) fn remove(&mut self, service: &str) {
        self.due.remove(service);
    }

    pub(super) fn is_in_flight(&self, service: &str) -> bool {
        self.in_flight.contains(service)
    }

    pub(super) fn handle_done(&mut self, service: &Name) {
        self.in_flight.remove(service);
        if self.due.contains_key(service) {
            self.lists[ReadPriority::Urgent as usize].push_back(service.clone());
        }
    }
}
