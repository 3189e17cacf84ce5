//! What rollouts keep in a cluster: a Secret with each proxy's state, and Events.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use http::Method;
use k8s_openapi::ByteString;
use serde::Deserialize;
use serde_json::json;
use steerway_model::Origin;
use steerway_util::digest;

use crate::api::{ApiClient, ApiError, JSON};
use crate::contour::HttpProxy;
use crate::gateway::resources_of_routes_and_gateways;
use crate::ingress::Ingress;
use crate::object::{ApiResource, ObjectKey, ObjectKind, ObjectMeta};
use crate::secret::Secret;
use crate::service::KubeService;
use crate::settings::KubernetesSettings;
use crate::warning::{EventText, write_event};

/// The label by which the replicas of one installation find their Secrets.
const OWNER_LABEL: &str = "steerway/rollouts-of";
const SECRET_TYPE: &str = "steerway/rollout-state";
/// The API server's limit for a Secret's data is 1 MiB.
const MAX_COMPRESSED_BYTES: usize = 1_000_000;
const MAX_STATE_BYTES: u64 = 512 << 20;

#[derive(Debug)]
pub enum LoadError {
    /// The account may not list Secrets there, so it cannot have stored any either.
    Forbidden(String),
    Unavailable(String),
}

#[derive(Clone)]
pub struct ClusterRollouts {
    api_client: ApiClient,
    /// The Lease's, since the replicas that share it are one installation.
    owner: ObjectKey,
}

impl std::fmt::Debug for ClusterRollouts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ClusterRollouts").field(&self.owner).finish()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireObject {
    metadata: ObjectMeta,
    data: WireData,
}

#[derive(Default, Deserialize)]
struct WireData {
    #[serde(rename = "state.json.gz", default)]
    state: ByteString,
}

#[derive(Deserialize)]
struct WireList {
    items: Vec<WireObject>,
}

impl ClusterRollouts {
    pub async fn infer(settings: &KubernetesSettings) -> anyhow::Result<Self> {
        let api_client = settings.api.client().await?;
        let lease = settings.lease_name();
        let owner =
            ObjectKey::new(lease.namespace.as_deref().unwrap_or(api_client.own_namespace()), &lease.name);
        Ok(Self { api_client, owner })
    }

    /// A name may be longer than a label's value, and a proxy's may have any character.
    fn secret(&self, proxy: &str) -> ObjectKey {
        let name = format!("steerway-rollout-{:016x}", digest(format!("{} {proxy}", self.owner.name)));
        ObjectKey::new(&self.owner.namespace, &name)
    }

    fn label(&self) -> String {
        format!("{:016x}", digest(&*self.owner.name))
    }

    fn describe(&self, verb: &str, error: &ApiError) -> String {
        error.describe(verb, "secrets", self.owner.namespace())
    }

    /// Each state with the Secret that it is from. One that cannot be decompressed is empty.
    pub async fn load(&self) -> Result<Vec<(String, Vec<u8>)>, LoadError> {
        let collection = Secret::RESOURCE.collection_path(self.owner.namespace());
        let path =
            format!("{collection}?labelSelector={}%3D{}", OWNER_LABEL.replace('/', "%2F"), self.label());
        let list =
            self.api_client.get::<WireList>(&path).await.map_err(|error| match error.has_code(403) {
                true => LoadError::Forbidden(self.describe("list", &error)),
                false => LoadError::Unavailable(self.describe("list", &error)),
            })?;
        let decompress = |WireObject { metadata, data }| {
            let mut state = Vec::new();
            let read = GzDecoder::new(&data.state.0[..]).take(MAX_STATE_BYTES).read_to_end(&mut state);
            (format!("the Secret {}", metadata.key()), if read.is_ok() { state } else { Vec::new() })
        };
        Ok(list.into_iter().flat_map(|list| list.items).map(decompress).collect())
    }

    /// It takes a while for a large state, so call it off the runtime's threads.
    pub fn compress(state: &str) -> Result<Vec<u8>, String> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let compressed = encoder.write_all(state.as_bytes()).and_then(|()| encoder.finish());
        match compressed.map_err(|error| error.to_string())? {
            compressed if compressed.len() <= MAX_COMPRESSED_BYTES => Ok(compressed),
            _ => Err("it does not fit into a Secret; give each replica a volume for --state-dir".into()),
        }
    }

    pub async fn save(&self, proxy: &str, compressed: Vec<u8>) -> Result<(), String> {
        let key = self.secret(proxy);
        let metadata = json!({"name": key.name, "labels": {OWNER_LABEL: self.label()}, "annotations": {"steerway/proxy": proxy}});
        let secret = json!({"metadata": metadata, "type": SECRET_TYPE, "data": {"state.json.gz": ByteString(compressed)}});
        match self.api_client.call(Method::PUT, &Secret::RESOURCE.path(&key), JSON, secret.to_string()).await
        {
            Err(error) if error.has_code(404) => {
                let path = Secret::RESOURCE.collection_path(key.namespace());
                let created = self.api_client.call(Method::POST, &path, JSON, secret.to_string()).await;
                created.map(drop).map_err(|error| self.describe("create", &error))
            }
            updated => updated.map(drop).map_err(|error| self.describe("update", &error)),
        }
    }

    pub async fn delete(&self, proxy: &str) -> Result<(), String> {
        let path = Secret::RESOURCE.path(&self.secret(proxy));
        match self.api_client.call(Method::DELETE, &path, JSON, String::new()).await {
            Err(error) if !error.has_code(404) => Err(self.describe("delete", &error)),
            _ => Ok(()),
        }
    }

    /// Does nothing for an origin that is no object of the cluster, or for an object that is gone.
    pub async fn write_event(
        &self,
        on: &Origin,
        is_warning: bool,
        reason: &str,
        message: &str,
    ) -> Result<(), String> {
        let Some([kind, namespace, name]) = on.namespaced_object() else { return Ok(()) };
        let object = ObjectKey::new(namespace, name);
        let known = [Ingress::RESOURCE, HttpProxy::RESOURCE, KubeService::RESOURCE];
        let is_of_kind = |resource: &ApiResource| resource.kind == kind;
        // Each kind of Gateway API comes once for each version that a cluster may have.
        for resource in known.into_iter().chain(resources_of_routes_and_gateways()).filter(is_of_kind) {
            // A list needs no other permission than the watches have.
            let path =
                format!("{}?fieldSelector=metadata.name%3D{name}", resource.collection_path(Some(namespace)));
            let found = self.api_client.get::<WireList>(&path).await;
            let found = found.map_err(|error| error.describe("list", resource.plural, Some(namespace)))?;
            let Some(WireObject { metadata, .. }) = found.and_then(|list| list.items.into_iter().next())
            else {
                continue;
            };
            let text = EventText { id: fastrand::u64(..), is_warning, action: "Rollout", reason, message };
            let written = write_event(&self.api_client, resource, &object, &metadata.uid, text).await;
            return written.map_err(|error| error.describe("create", "events", Some(namespace)));
        }
        Ok(())
    }
}
