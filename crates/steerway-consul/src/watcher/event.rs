//! What the tasks that run blocking queries report to the watcher.

use std::collections::HashSet;

use steerway_model::Name;

use super::checks::FailingChecks;
use crate::error::ConsulError;
use crate::instance::ServiceInstances;

pub(super) enum QueryEvent {
    Catalog(CatalogChange),
    Service(Name, ServiceRead),
    Failed(ConsulError),
}

/// A table of the catalog has changed, so services without a watch may be outdated.
pub(super) enum CatalogChange {
    /// The services that are registered, in lower case. Consul does not say which of them has changed.
    Services(HashSet<Name>),
    Nodes,
    Checks {
        failing: FailingChecks,
        /// The index has gone backwards, as after a snapshot restore.
        is_index_reset: bool,
    },
}

pub(super) struct ServiceRead {
    /// Zero if there was no response.
    pub(super) index: u64,
    /// The error says why this service alone cannot be read.
    pub(super) instances: Result<ServiceInstances, String>,
}
