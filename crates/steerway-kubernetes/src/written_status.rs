//! Reads back the conditions of a status that the leader would write.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::pending_writes::StatusWrite;

/// The status of an object, or of one of its listeners, parents or ancestors.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct StatusEntry {
    pub(super) conditions: Vec<Condition>,
    #[serde(alias = "parents", alias = "ancestors")]
    pub(super) listeners: Vec<StatusEntry>,
    pub(super) name: Option<String>,
    pub(super) parent_ref: Option<Value>,
    pub(super) ancestor_ref: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct Condition {
    pub(super) r#type: String,
    pub(super) status: String,
    pub(super) reason: String,
    pub(super) message: String,
    /// Only Contour's kinds have these two.
    #[serde(default)]
    pub(super) errors: Vec<Condition>,
    #[serde(default)]
    pub(super) warnings: Vec<Condition>,
}

impl StatusEntry {
    pub(super) fn of(write: &StatusWrite) -> Result<Self> {
        #[derive(Deserialize)]
        struct StatusPatch {
            status: StatusEntry,
        }
        let patch: StatusPatch = serde_json::from_str(&write.patch).with_context(|| {
            format!("cannot read the status of the {} {}", write.resource.kind, write.object)
        })?;
        Ok(patch.status)
    }
}
