//! The resync that `status --wait` asks for: it completes once all that Consul held at its start has been read.
//!
//! It uses the existing connections. If the catalog's indexes have not moved since the last resync, it is complete.
//! Otherwise each service that is or was registered is read once, since a blocking query may be dead with no sign.

use std::collections::HashSet;

use steerway_model::Name;

use super::catalog::CatalogIndexes;

#[derive(Default)]
pub(super) struct CatalogResync {
    /// The number of the last resync that has begun.
    pub(super) number: u64,
    phase: ResyncPhase,
    /// The indexes at the start of the last completed resync.
    synced_indexes: Option<CatalogIndexes>,
}

#[derive(Default)]
enum ResyncPhase {
    #[default]
    Done,
    NeedsIndexes,
    ReadingIndexes,
    ReadingServices(CatalogIndexes, HashSet<Name>),
}

impl CatalogResync {
    /// The initial state. A new watcher reads everything anyway.
    pub(super) fn completed(number: u64) -> Self {
        Self { number, ..Self::default() }
    }

    pub(super) fn is_done(&self) -> bool {
        matches!(self.phase, ResyncPhase::Done)
    }

    pub(super) fn begin(&mut self, number: u64) {
        self.number = number;
        self.phase = ResyncPhase::NeedsIndexes;
    }

    /// Returns whether the indexes are to be read now.
    pub(super) fn take_index_read(&mut self) -> bool {
        let is_due = matches!(self.phase, ResyncPhase::NeedsIndexes);
        if is_due {
            self.phase = ResyncPhase::ReadingIndexes;
        }
        is_due
    }

    /// Returns the services to read.
    pub(super) fn handle_indexes(
        &mut self,
        indexes: CatalogIndexes,
        services: HashSet<Name>,
    ) -> HashSet<Name> {
        let unread = if self.synced_indexes == Some(indexes) { HashSet::new() } else { services };
        self.phase = ResyncPhase::ReadingServices(indexes, unread.clone());
        self.complete_if_all_read();
        unread
    }

    /// The resync that a read which begins now counts for.
    pub(super) fn current(&self) -> Option<u64> {
        matches!(self.phase, ResyncPhase::ReadingServices(..)).then_some(self.number)
    }

    /// Call this when the service has been read, or has gone out of use.
    pub(super) fn mark_read(&mut self, service: &str) {
        if let ResyncPhase::ReadingServices(_, unread) = &mut self.phase {
            unread.remove(service);
        }
        self.complete_if_all_read();
    }

    fn complete_if_all_read(&mut self) {
        if let ResyncPhase::ReadingServices(indexes, unread) = &self.phase
            && unread.is_empty()
        {
            self.synced_indexes = Some(*indexes);
            self.phase = ResyncPhase::Done;
        }
    }
}
