//! What every replica works out, and the elected one writes.

use std::collections::BTreeSet;
use std::sync::Arc;

use http::Method;
use serde_json::{Value, json};

use super::api::{Access, Error};
use super::fault::Fault;
use super::gateway::provision::Fleet;
use super::object::{Key, Kind, Object, Resource};

/// What the cluster should show and does not.
#[derive(Clone, Default)]
pub(super) struct Wishes {
    pub(super) statuses: Vec<Arc<StatusWrite>>,
    pub(super) faults: BTreeSet<Fault>,
    pub(super) fleets: Vec<Arc<Fleet>>,
}

pub(super) struct StatusWrite {
    pub(super) resource: Resource,
    pub(super) object: Key,
    /// In JSON, since thousands may wait.
    pub(super) patch: String,
}

impl StatusWrite {
    pub(super) fn of<T: Kind>(object: &Object<T>, status: Value) -> Arc<Self> {
        let patch = json!({"metadata": {"uid": object.uid}, "status": status});
        Arc::new(Self::new(T::RESOURCE, object.key.clone(), &patch))
    }

    pub(super) fn new(resource: Resource, object: Key, patch: &Value) -> Self {
        Self { resource, object, patch: patch.to_string() }
    }

    pub(super) async fn send(&self, access: &Access) -> Result<(), Error> {
        let path = format!("{}/status", self.resource.path(&self.object));
        access.call(Method::PATCH, &path, "application/merge-patch+json", self.patch.clone()).await.map(drop)
    }
}
