//! Copies from a cluster the lists that the controller asks for. It sends only GET requests, and watches nothing.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures_util::{StreamExt, stream};
use http::Method;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::classes::MigrationSettings;
use crate::api::{self, ApiClient, ApiError, JSON};
use crate::contour::HttpProxy;
use crate::discovery;
use crate::object::{ApiResource, ObjectKind};
use crate::object_store::{ListRequest, ObjectStore};
use crate::offline::{self, ControllerOutputs};
use crate::settings::KubernetesSettings;
use crate::slice::EndpointSlice;
use crate::watch::{ListPage, WatchScope};

const FIRST_ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const CONCURRENT_LISTS: usize = 16;
/// The API server answers 429 while it fills its cache, as it does for a new CRD.
const MAX_THROTTLED_RESPONSES: u32 = 5;
const THROTTLED_DELAY: Duration = Duration::from_secs(1);
/// An Ingress names a Secret or a ConfigMap, which may name another.
const MAX_RUNS: usize = 8;
const MAX_ERRORS_SHOWN: usize = 10;
const INGRESS_CLASSES: ApiResource =
    ApiResource::new("networking.k8s.io/v1", "IngressClass", "ingressclasses");

pub(super) struct ClusterReader {
    api_client: ApiClient,
    store: Arc<ObjectStore>,
    listed: BTreeSet<ListRequest>,
    /// The custom resources that have no CRD.
    absent: BTreeSet<ApiResource>,
}

impl ClusterReader {
    /// Returns with the objects that the controller reads in any case.
    pub(super) async fn connect(settings: &MigrationSettings) -> Result<Self> {
        let api_client = ApiClient::infer().await.context("give --manifests, or a cluster to read")?;
        let store = Arc::<ObjectStore>::default();
        offline::run(store.clone(), settings.as_given(), None)?;
        let mut requests = store.take_requests();
        // `serve` reads only its own classes, and the ConfigMap's namespace may not be known yet.
        requests.retain(|request| request.scope.name.is_none());
        requests.insert(ListRequest {
            resource: INGRESS_CLASSES,
            field_selector: None,
            page_size: 500,
            scope: WatchScope::default(),
        });
        let absent = absent_kinds(&api_client, &requests).await?;
        let mut reader = Self { api_client, store, listed: BTreeSet::new(), absent };
        reader.list_new(requests).await?;
        Ok(reader)
    }

    pub(super) fn store(&self) -> &ObjectStore {
        &self.store
    }

    pub(super) fn own_namespace(&self) -> &str {
        self.api_client.own_namespace()
    }

    pub(super) fn has_http_proxies(&self) -> bool {
        !self.absent.contains(&HttpProxy::RESOURCE)
    }

    /// Runs the controller until it has had all that it asks for.
    pub(super) async fn run(&mut self, settings: &KubernetesSettings) -> Result<ControllerOutputs> {
        for _ in 0..MAX_RUNS {
            let outputs = offline::run(self.store.clone(), settings.clone(), None)?;
            if self.list_new(self.store.take_requests()).await? == 0 {
                return Ok(outputs);
            }
        }
        bail!(
            "the controller still asks for more objects after {MAX_RUNS} runs; report this as a bug in Steerway"
        )
    }

    fn is_needed(&self, request: &ListRequest) -> bool {
        let wider = [
            request.scope.clone(),
            WatchScope { name: None, ..request.scope.clone() },
            WatchScope::default(),
        ];
        // No verdict depends on endpoints, and their lists are the largest.
        request.resource != EndpointSlice::RESOURCE
            && !self.absent.contains(&request.resource)
            && !wider.into_iter().any(|scope| self.listed.contains(&ListRequest { scope, ..request.clone() }))
    }

    /// Returns the number of objects that it has found.
    async fn list_new(&mut self, mut requests: BTreeSet<ListRequest>) -> Result<usize> {
        requests.retain(|request| self.is_needed(request));
        let api_client = &self.api_client;
        let lists = requests.iter().map(|request| async move { (request, list(api_client, request).await) });
        let mut lists = stream::iter(lists).buffer_unordered(CONCURRENT_LISTS);
        let mut count = 0;
        let mut errors = BTreeSet::new();
        while let Some((ListRequest { resource, scope, .. }, outcome)) = lists.next().await {
            match outcome {
                Ok(objects) => {
                    count += objects.len();
                    for object in objects {
                        let stored = Arc::make_mut(&mut self.store).insert(resource.kind, &object);
                        stored.map_err(|_| {
                            anyhow!("the metadata of some {} cannot be decoded", resource.kind)
                        })?;
                    }
                }
                Err(error) => {
                    errors.insert(error.describe("list", resource.plural, scope.namespace.as_deref()));
                    // All missing permissions are worth knowing at once, but each timeout would take its time.
                    if !error.has_code(403) || errors.len() > MAX_ERRORS_SHOWN {
                        break;
                    }
                }
            }
        }
        if !errors.is_empty() {
            bail!(
                "cannot read the cluster at {}:\n  {}",
                api_client.server(),
                Vec::from_iter(errors).join("\n  ")
            );
        }
        self.listed.extend(requests.iter().cloned());
        Ok(count)
    }
}

/// A list of a kind without a CRD may get 403 rather than 404, so discovery decides.
async fn absent_kinds(
    api_client: &ApiClient,
    requests: &BTreeSet<ListRequest>,
) -> Result<BTreeSet<ApiResource>> {
    let mut absent = BTreeSet::new();
    for resource in BTreeSet::from_iter(requests.iter().map(|request| request.resource)) {
        let Some((group, _)) = resource.api_version.split_once('/') else { continue };
        if group.ends_with(".k8s.io") {
            continue;
        }
        let served = timeout(FIRST_ANSWER_TIMEOUT, discovery::discover(api_client, group, &[resource])).await;
        let served = served.unwrap_or(Err(ApiError::timeout(FIRST_ANSWER_TIMEOUT))).map_err(|error| {
            let cause = error.describe("get", &format!("/apis/{group}"), None);
            anyhow!(
                "cannot read the cluster at {}: {cause}; check KUBECONFIG, or give --manifests",
                api_client.server()
            )
        })?;
        if served.is_empty() {
            absent.insert(resource);
        }
    }
    Ok(absent)
}

async fn list(api_client: &ApiClient, request: &ListRequest) -> Result<Vec<Value>, ApiError> {
    let ListRequest { resource, field_selector, page_size, scope } = request;
    let by_name = scope.name.as_ref().map(|name| format!("metadata.name={name}"));
    let selector = by_name.as_deref().or(*field_selector).unwrap_or_default();
    let path = resource.collection_path(scope.namespace.as_deref());
    let limit = page_size.to_string();
    let mut objects = Vec::new();
    let mut next = String::new();
    let mut throttled_responses = 0;
    loop {
        let query = [("limit", &*limit), ("continue", &next), ("fieldSelector", selector)];
        let query = serde_urlencoded::to_string(query).map_err(ApiError::from_cause)?;
        let json = match api_client.call(Method::GET, &format!("{path}?{query}"), JSON, String::new()).await {
            Err(error) if error.has_code(429) && throttled_responses < MAX_THROTTLED_RESPONSES => {
                throttled_responses += 1;
                sleep(THROTTLED_DELAY).await;
                continue;
            }
            outcome => outcome?,
        };
        let ListPage { metadata, items } = api::decode(&json)?;
        for item in items.into_iter().flatten() {
            objects.push(without_status(api::decode(item.get().as_bytes())?));
        }
        if metadata.next.is_empty() {
            return Ok(objects);
        }
        next = metadata.next;
    }
}

/// The controller writes only a status that differs from the one that is there, and the verdicts need each.
fn without_status(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.remove("status");
    }
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.remove("managedFields");
    }
    object
}
