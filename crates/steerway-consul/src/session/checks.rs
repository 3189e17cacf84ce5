//! The checks of the whole catalog that are not passing.
//!
//! A service's own read may see a state that the query for these skips. So they are compared with what was read of
//! each service, and not with their own last answer.

use std::collections::{BTreeSet, HashMap};

use crate::book::Book;
use crate::instance::{Check, Instances};
use steerway_model::Name;

#[derive(Default)]
pub(super) struct FailingChecks {
    /// By the service's name in lower case.
    of_services: HashMap<Name, Vec<Check>>,
    of_nodes: HashMap<Name, Vec<Check>>,
}

impl FailingChecks {
    pub(super) fn new(checks: Vec<Check>) -> Self {
        let mut all = Self::default();
        for check in checks.into_iter().filter(Check::is_failing) {
            let list = match &*check.service_name {
                "" => all.of_nodes.entry(check.node.clone()),
                service => all.of_services.entry(service.to_ascii_lowercase().into()),
            };
            list.or_default().push(check);
        }
        all
    }

    pub(super) fn differ_from(&self, service: &str, read: &Instances) -> bool {
        let of_nodes = read.nodes.iter().filter_map(|node| self.of_nodes.get(node));
        let expected: BTreeSet<_> = of_nodes.chain(self.of_services.get(service)).flatten().collect();
        !expected.into_iter().eq(&read.failing)
    }

    /// The services whose last read had other checks.
    pub(super) fn outdated<'a>(&'a self, book: &'a Book) -> impl Iterator<Item = &'a Name> {
        let on_nodes = self.of_nodes.keys().flat_map(|node| book.services_on(node));
        let candidates: BTreeSet<_> = self.of_services.keys().chain(on_nodes).chain(book.failing()).collect();
        let differs =
            |service: &&Name| book.instances(service).is_some_and(|read| self.differ_from(service, read));
        candidates.into_iter().filter(differs)
    }
}
