//! The proof that `status --wait` asks for: all that Consul held at the time has been read.
//!
//! It uses the connections that are there. If the catalog's indexes have not moved since the last proof, that is
//! enough. Otherwise each service that is or was registered is read once, since a blocking query may be dead without a sign.

use std::collections::HashSet;

use steerway_model::Name;

pub(super) type Indexes = [u64; 3];

#[derive(Default)]
pub(super) struct Resync {
    /// The number of the last one that has begun.
    pub(super) number: u64,
    step: Step,
    /// As they were before the last complete one read anything.
    proven: Option<Indexes>,
}

#[derive(Default)]
enum Step {
    #[default]
    Done,
    NeedsIndexes,
    ReadingIndexes,
    ReadingServices(Indexes, HashSet<Name>),
}

impl Resync {
    /// For a session that reads everything anyway.
    pub(super) fn completed(number: u64) -> Self {
        Self { number, ..Self::default() }
    }

    pub(super) fn is_done(&self) -> bool {
        matches!(self.step, Step::Done)
    }

    pub(super) fn begin(&mut self, number: u64) {
        (self.number, self.step) = (number, Step::NeedsIndexes);
    }

    /// Returns whether the indexes are to be read now.
    pub(super) fn take_index_read(&mut self) -> bool {
        let is_due = matches!(self.step, Step::NeedsIndexes);
        if is_due {
            self.step = Step::ReadingIndexes;
        }
        is_due
    }

    /// Returns the services to read.
    pub(super) fn handle_indexes(&mut self, indexes: Indexes, services: HashSet<Name>) -> HashSet<Name> {
        let unread = if self.proven == Some(indexes) { HashSet::new() } else { services };
        self.step = Step::ReadingServices(indexes, unread.clone());
        self.check();
        unread
    }

    /// The resync that a read which begins now counts for.
    pub(super) fn current(&self) -> Option<u64> {
        matches!(self.step, Step::ReadingServices(..)).then_some(self.number)
    }

    /// The service has been read, or has gone out of use.
    pub(super) fn settle(&mut self, service: &str) {
        if let Step::ReadingServices(_, unread) = &mut self.step {
            unread.remove(service);
        }
        self.check();
    }

    fn check(&mut self) {
        if let Step::ReadingServices(indexes, unread) = &self.step
            && unread.is_empty()
        {
            (self.proven, self.step) = (Some(*indexes), Step::Done);
        }
    }
}
