//! What every replica works out, and the elected one writes.

use std::collections::BTreeSet;
use std::sync::Arc;

use kube::Client;
use kube::api::{Api, ApiResource, DynamicObject, Patch, PatchParams};
use serde_json::{Value, json};

use super::fault::Fault;
use super::gateway::provision::Fleet;
use super::object::{Key, Kind, Object};

/// What the cluster should show and does not.
#[derive(Clone, Default)]
pub(super) struct Wishes {
    pub(super) statuses: Vec<Arc<StatusWrite>>,
    pub(super) faults: BTreeSet<Fault>,
    pub(super) fleets: Vec<Arc<Fleet>>,
}

pub(super) struct StatusWrite {
    pub(super) resource: ApiResource,
    pub(super) object: Key,
    /// In JSON, since thousands may wait.
    pub(super) patch: String,
}

impl StatusWrite {
    pub(super) fn of<T: Kind>(object: &Object<T>, status: Value) -> Arc<Self> {
        let patch = json!({"metadata": {"uid": object.uid}, "status": status});
        Arc::new(Self::new(T::resource(), object.key.clone(), &patch))
    }

    pub(super) fn new(resource: ApiResource, object: Key, patch: &Value) -> Self {
        Self { resource, object, patch: patch.to_string() }
    }

    pub(super) async fn send(&self, client: Client) -> kube::Result<()> {
        let Self { resource, object, patch } = self;
        let api: Api<DynamicObject> = match object.place() {
            Some(namespace) => Api::namespaced_with(client, namespace, resource),
            None => Api::all_with(client, resource),
        };
        let patch: Value = serde_json::from_str(patch).map_err(kube::Error::SerdeError)?;
        api.patch_status(&object.name, &PatchParams::default(), &Patch::Merge(patch)).await.map(drop)
    }
}
