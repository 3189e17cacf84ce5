//! The status writes that are pending, and the problems of Contour's objects.

use std::collections::BTreeMap;
use std::sync::Arc;

use steerway_model::source::ObjectError;

use super::PROXY;
use crate::contour::{ObjectStatus, Problem, Report, ReportKey};
use crate::gateway::GatewayChanges;
use crate::pending_writes::StatusWrite;

#[derive(Default)]
pub(super) struct Statuses {
    writes: BTreeMap<ReportKey, Arc<StatusWrite>>,
    /// Those that have a problem.
    pub(super) reports: BTreeMap<ReportKey, Report>,
    pub(super) changes: GatewayChanges,
}

impl Statuses {
    pub(super) fn set_write(&mut self, key: ReportKey, write: Option<Arc<StatusWrite>>) {
        self.changes.has_new_writes |= self.writes.remove(&key).is_some() || write.is_some();
        self.writes.extend(write.map(|write| (key, write)));
    }

    pub(super) fn set(&mut self, key: ReportKey, status: Option<ObjectStatus>) {
        let (report, write) = status.map(|status| (status.report, status.write)).unwrap_or_default();
        let old = self.reports.remove(&key).unwrap_or_default();
        self.changes.has_new_errors |= old.errors != report.errors;
        for Problem { reason, message, .. } in
            report.errors.difference(&old.errors).chain(report.warnings.difference(&old.warnings))
        {
            tracing::warn!(reason, "{} {}: {message}", key.resource.kind, key.object);
        }
        if report != Report::default() {
            self.reports.insert(key.clone(), report);
        }
        self.set_write(key, write);
    }

    pub(super) fn writes(&self) -> impl Iterator<Item = Arc<StatusWrite>> {
        self.writes.values().cloned()
    }

    pub(super) fn errors(&self) -> impl Iterator<Item = ObjectError> {
        self.reports.iter().flat_map(|(key, report)| {
            report.errors.iter().map(|problem| ObjectError {
                object: format!("{} {}", key.resource.kind, key.object),
                cause: problem.message.clone(),
                fix: None,
                concerns: Some(PROXY.into()),
            })
        })
    }
}
