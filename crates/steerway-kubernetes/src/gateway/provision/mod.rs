//! Provisions each Gateway's data plane: its Envoys, their Service and their identity. Only the leader does so.

pub(crate) mod data_plane;
mod issuer;
mod manifests;
mod overlay;
mod patch;
mod patch_fields;

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::Method;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

pub(super) use self::data_plane::{ADMIN_PORT, DataPlane, DataPlaneSpec, may_be_a_data_plane, name_of};
pub use self::issuer::Issuer;
pub use self::overlay::Overlay;
pub(crate) use self::patch::Patches;
pub(super) use self::patch_fields::Author;
use crate::api::{ApiClient, ApiError, JSON};
use crate::object::{ApiResource, ObjectKey, ObjectMeta};
use crate::pending_writes::{PendingWrites, wait_for_change};
use crate::service::CONTROLLER_ANNOTATION;
use crate::warning::ObjectWarning;
use crate::{GatewaySettings, Provisioning};

/// Edits by others are reverted, and aging certificates are renewed, within this time.
const RESYNC: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(5);
/// The objects in the order in which they are created. The Service comes last, so it shows that all exist.
const REQUIRED_OBJECTS: [ApiResource; 4] = [
    ApiResource::new("v1", "Secret", "secrets"),
    ApiResource::new("v1", "ServiceAccount", "serviceaccounts"),
    ApiResource::new("apps/v1", "Deployment", "deployments"),
    ApiResource::new("v1", "Service", "services"),
];
/// A Gateway serves without a PodDisruptionBudget, so its failure blocks none of the other objects.
const DISRUPTION_BUDGET: ApiResource =
    ApiResource::new("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");

/// The last attempt to reconcile a Gateway's data plane.
struct LastAttempt {
    data_plane: Arc<DataPlane>,
    due: Instant,
    failure: Option<String>,
}

pub(crate) async fn run(
    api_client: &ApiClient,
    settings: Option<&GatewaySettings>,
    mut pending_writes: watch::Receiver<Arc<PendingWrites>>,
) -> Infallible {
    let Some((settings, provisioning)) =
        settings.and_then(|settings| Some((settings, settings.provisioning.as_ref()?)))
    else {
        return std::future::pending().await;
    };
    let mut provisioner = Provisioner { api_client, settings, provisioning, retry_after: Duration::ZERO };
    let mut attempts: HashMap<ObjectKey, LastAttempt> = HashMap::new();
    loop {
        let data_planes = pending_writes.borrow_and_update().data_planes.clone();
        let wanted: BTreeSet<_> = data_planes.iter().map(|data_plane| &data_plane.gateway).collect();
        attempts.retain(|gateway, _| wanted.contains(gateway));
        // One at a time, and changes before periodic resyncs, so that no write is long out of date.
        let changed = data_planes.iter().find(|&data_plane| {
            attempts.get(&data_plane.gateway).is_none_or(|last| last.data_plane != *data_plane)
        });
        let due = || {
            let overdue = attempts.values().filter(|last| last.due <= Instant::now());
            overdue.min_by_key(|last| last.due).map(|last| &last.data_plane)
        };
        let Some(data_plane) = changed.or_else(due).cloned() else {
            wait_for_change(&mut pending_writes, RETRY).await;
            continue;
        };
        let failure = provisioner.reconcile(&data_plane).await.err();
        if let Some(cause) = &failure
            && attempts.get(&data_plane.gateway).is_none_or(|last| last.failure != failure)
        {
            provisioner.report_failure(&data_plane, cause).await;
        }
        let due = Instant::now() + if failure.is_some() { RETRY } else { RESYNC };
        attempts.insert(data_plane.gateway.clone(), LastAttempt { data_plane, due, failure });
        sleep(std::mem::take(&mut provisioner.retry_after)).await;
    }
}

/// The fields that we use of a data plane's existing object.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ExistingObject {
    metadata: ObjectMeta,
    /// Only a Secret has this.
    data: Value,
}

struct Provisioner<'a> {
    api_client: &'a ApiClient,
    settings: &'a GatewaySettings,
    provisioning: &'a Provisioning,
    /// How long the API server has asked us to wait.
    retry_after: Duration,
}

impl Provisioner<'_> {
    async fn reconcile(&mut self, data_plane: &DataPlane) -> Result<(), String> {
        let has_secret = self.provisioning.issuer.is_some();
        // Without valid parameters the Deployment and the Service stay as they are, but the certificate is still renewed.
        let is_frozen = data_plane.spec.as_ref().is_some_and(|spec| spec.patches.is_none());
        let is_wanted = |resource: &ApiResource| match resource.kind {
            "Secret" => has_secret,
            "Deployment" | "Service" => !is_frozen,
            _ => true,
        };
        self.apply(data_plane, &REQUIRED_OBJECTS.into_iter().filter(is_wanted).collect::<Vec<_>>()).await?;
        self.apply(data_plane, &[DISRUPTION_BUDGET]).await
    }

    async fn apply(&mut self, data_plane: &DataPlane, resources: &[ApiResource]) -> Result<(), String> {
        let api_client = self.api_client;
        let key = name_of(&data_plane.gateway);
        // All objects are read first, so that a name clash leaves nothing half created.
        let mut objects = Vec::new();
        for &resource in resources {
            let found: Result<Option<ExistingObject>, _> = api_client.get(&resource.path(&key)).await;
            let mut existing = found.map_err(|error| self.describe("get", resource, &key, &error))?;
            let is_not_ours = |object: &mut ExistingObject| {
                object.metadata.annotations.get(CONTROLLER_ANNOTATION) != Some(&self.settings.controller)
            };
            if existing.take_if(is_not_ours).is_some() && data_plane.spec.is_some() {
                return Err(format!(
                    "there is already a {} {} that is not ours; delete it, or give the Gateway another name",
                    resource.kind, key.name
                ));
            }
            objects.push((resource, existing));
        }
        for (resource, existing) in objects {
            let path = resource.path(&key);
            if let Some(spec) = &data_plane.spec {
                let manifest =
                    self.manifest(resource, data_plane, spec, &existing.unwrap_or_default().data)?;
                let path = format!("{path}?fieldManager=steerway&force=true");
                let applied = api_client.call(
                    Method::PATCH,
                    &path,
                    "application/apply-patch+yaml",
                    manifest.to_string(),
                );
                applied.await.map_err(|error| self.describe("patch", resource, &key, &error))?;
            } else if existing.is_some() {
                let path = format!("{path}?propagationPolicy=Background");
                let deleted = api_client.call(Method::DELETE, &path, JSON, String::new());
                deleted.await.map_err(|error| self.describe("delete", resource, &key, &error))?;
            }
        }
        Ok(())
    }

    fn describe(
        &mut self,
        verb: &str,
        resource: ApiResource,
        object: &ObjectKey,
        error: &ApiError,
    ) -> String {
        self.retry_after = error.retry_after();
        error.describe(verb, resource.plural, object.namespace())
    }

    fn manifest(
        &self,
        resource: ApiResource,
        data_plane: &DataPlane,
        spec: &DataPlaneSpec,
        data: &Value,
    ) -> Result<Value, String> {
        let builder = manifests::ManifestBuilder {
            data_plane,
            spec,
            settings: self.settings,
            provisioning: self.provisioning,
        };
        let mut manifest = match (resource.kind, &self.provisioning.issuer) {
            ("Secret", Some(issuer)) => builder.secret(&issuer.credentials(&spec.identity, data)?),
            ("Deployment", _) => builder.deployment(),
            ("Service", _) => builder.service(),
            ("PodDisruptionBudget", _) => builder.disruption_budget(),
            _ => builder.service_account(),
        };
        manifest["apiVersion"] = resource.api_version.into();
        manifest["kind"] = resource.kind.into();
        Ok(manifest)
    }

    async fn report_failure(&self, data_plane: &DataPlane, cause: &str) {
        let warning = ObjectWarning::new(
            data_plane.resource,
            &data_plane.gateway,
            &data_plane.uid,
            "ProvisioningFailed",
            cause,
        );
        tracing::error!("{warning}");
        if let Err(error) = warning.write_event(self.api_client).await {
            tracing::debug!("{}", error.describe("create", "events", data_plane.gateway.namespace()));
        }
    }
}
