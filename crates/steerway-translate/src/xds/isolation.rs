//! Keeps an error in translating one service or proxy from all the others.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use steerway_model::Name;
use steerway_server::{Batch, InvalidResource, internal};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Service(Name),
    Proxy(Name),
}

impl Subject {
    /// The kind and the name.
    pub fn parts(&self) -> (&'static str, &Name) {
        match self {
            Self::Service(name) => ("service", name),
            Self::Proxy(name) => ("proxy", name),
        }
    }
}

pub type TranslationErrors = BTreeMap<Subject, String>;

/// A batch that each service or proxy adds to whole, or not at all.
pub(super) struct IsolatedBatch {
    batch: Batch,
    errors: TranslationErrors,
}

impl IsolatedBatch {
    pub(super) fn new(errors: TranslationErrors) -> Self {
        Self { batch: Batch::new(), errors }
    }

    pub(super) fn clear_error(&mut self, subject: &Subject) {
        self.errors.remove(subject);
    }

    /// Takes all that `translate` writes, or nothing. Returns whether it succeeded.
    pub(super) fn attempt(
        &mut self,
        subject: Subject,
        translate: impl FnOnce(&mut Batch) -> Result<(), InvalidResource>,
    ) -> bool {
        let mut own = Batch::new();
        // What `translate` changes is dropped if it fails, so a panic leaves nothing half done.
        let cause = match catch_unwind(AssertUnwindSafe(|| translate(&mut own))) {
            Ok(Ok(())) => {
                internal::append(&mut self.batch, own);
                return true;
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the translation panicked".into(),
        };
        let (kind, name) = subject.parts();
        tracing::error!(name = &**name, cause, "a {kind} cannot be translated, so its last good state stays");
        self.errors.insert(subject, cause);
        false
    }

    /// Like `attempt`, for what writes the layers of a proxy.
    pub(super) fn attempt_in(
        &mut self,
        stage: Option<u8>,
        subject: Subject,
        translate: impl FnOnce(&mut Batch) -> Result<(), InvalidResource>,
    ) -> bool {
        self.attempt(subject, |batch| {
            translate(batch)?;
            stage
                .into_iter()
                .for_each(|stage| internal::prefix_layers(batch, &internal::stage_prefix(stage)));
            Ok(())
        })
    }

    pub(super) fn finish(self, errors: &mut TranslationErrors) -> Batch {
        *errors = self.errors;
        self.batch
    }
}
