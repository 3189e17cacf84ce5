//! The writes that every replica computes, and that only the leader sends.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use http::Method;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::timeout;

use super::api::{ApiClient, ApiError};
use super::gateway::provision::data_plane::DataPlane;
use super::object::{ApiResource, Object, ObjectKey, ObjectKind};
use super::warning::ObjectWarning;

/// Status patches, Events and data planes that the leader has yet to write.
#[derive(Clone, Default)]
pub(super) struct PendingWrites {
    pub(super) statuses: Vec<Arc<StatusWrite>>,
    /// It keeps its address while it stays the same.
    pub(super) warnings: Arc<BTreeSet<ObjectWarning>>,
    pub(super) data_planes: Vec<Arc<DataPlane>>,
}

/// Waits for new writes, but no longer than `limit`. It never returns once the sender is gone.
pub(super) async fn wait_for_change(
    pending_writes: &mut watch::Receiver<Arc<PendingWrites>>,
    limit: Duration,
) {
    if let Ok(Err(_)) = timeout(limit, pending_writes.changed()).await {
        std::future::pending().await
    }
}

pub(super) struct StatusWrite {
    pub(super) resource: ApiResource,
    pub(super) object: ObjectKey,
    /// JSON text, which saves memory when thousands are pending.
    pub(super) patch: String,
}

impl StatusWrite {
    pub(super) fn of<T: ObjectKind>(object: &Object<T>, status: Value) -> Arc<Self> {
        let patch = json!({"metadata": {"uid": object.uid}, "status": status});
        Arc::new(Self::new(T::RESOURCE, object.key.clone(), &patch))
    }

    pub(super) fn new(resource: ApiResource, object: ObjectKey, patch: &Value) -> Self {
        Self { resource, object, patch: patch.to_string() }
    }

    pub(super) async fn send(&self, api_client: &ApiClient) -> Result<(), ApiError> {
        let path = format!("{}/status", self.resource.path(&self.object));
        api_client
            .call(Method::PATCH, &path, "application/merge-patch+json", self.patch.clone())
            .await
            .map(drop)
    }
}
