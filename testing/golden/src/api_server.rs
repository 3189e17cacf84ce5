//! As much of Kubernetes's API server as the source uses, in memory. It has no validation and no defaulting.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use http::{Method, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::object::text;

const GATEWAY_API: &str = "/apis/gateway.networking.k8s.io";
const POLICY_API: &str = "/apis/policy.steerway";
const CONTOUR_API: &str = "/apis/projectcontour.io";
/// Each group lists those of all, and the source takes only the group's own.
const KINDS: [&str; 16] = [
    "ExtensionService",
    "HTTPProxy",
    "TLSCertificateDelegation",
    "ListenerPolicy",
    "RoutePolicy",
    "ServicePolicy",
    "BackendTLSPolicy",
    "GRPCRoute",
    "Gateway",
    "GatewayClass",
    "HTTPRoute",
    "ListenerSet",
    "ReferenceGrant",
    "TCPRoute",
    "TLSRoute",
    "UDPRoute",
];
/// All resource versions have the same length, since a decoding error names a byte offset.
const FIRST_VERSION: usize = 1_000_000;

#[derive(Clone, Default)]
pub(super) struct ApiServer(Arc<watch::Sender<Storage>>);

#[derive(Default)]
struct Storage {
    objects: BTreeMap<StorageKey, Value>,
    /// The watch events. An event's index gives its resource version.
    log: Vec<WatchEvent>,
    /// The objects whose status the source has patched.
    patched: BTreeSet<StorageKey>,
    /// The objects that the source has created or applied.
    applied: BTreeSet<StorageKey>,
    /// The number of write requests, not counting those for the Lease.
    writes: usize,
}

struct WatchEvent {
    kind: &'static str,
    key: StorageKey,
    object: Value,
}

/// In a request's path, an empty namespace or name stands for all.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct StorageKey {
    plural: String,
    namespace: String,
    name: String,
}

impl StorageKey {
    fn of(object: &Value) -> Self {
        let [namespace, name] = ["namespace", "name"].map(|field| text(&object["metadata"][field]).into());
        Self { plural: plural(text(&object["kind"])), namespace, name }
    }

    fn from_path(path: &str) -> Self {
        let parts: Vec<_> = path.split('/').skip(if path.starts_with("/apis/") { 4 } else { 3 }).collect();
        let (namespace, rest) = match &parts[..] {
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
            rest => ("", rest),
        };
        let [plural, name] = [0, 1].map(|index| rest.get(index).copied().unwrap_or_default().into());
        Self { plural, namespace: namespace.into(), name }
    }

    fn selects(&self, field_selector: &str, key: &Self, object: &Value) -> bool {
        let has_field =
            field_selector.split(',').filter_map(|term| term.split_once('=')).all(|(field, value)| {
                let found = field.trim_end_matches('!').split('.').fold(object, |parent, name| &parent[name]);
                (found == value) != field.ends_with('!')
            });
        self.plural == key.plural
            && (self.namespace.is_empty() || self.namespace == key.namespace)
            && has_field
    }
}

fn plural(kind: &str) -> String {
    match kind.to_ascii_lowercase() {
        kind if kind.ends_with("cy") || kind.ends_with("xy") => format!("{}ies", kind.trim_end_matches('y')),
        kind if kind.ends_with('s') => kind + "es",
        kind => kind + "s",
    }
}

impl ApiServer {
    pub(super) fn client(&self) -> kube::Client {
        let server = self.clone();
        let handler = move |method: Method, uri: Uri, body: Bytes| {
            std::future::ready(server.handle(&method, &uri, &body))
        };
        kube::Client::new(Router::<()>::new().fallback(handler), "default")
    }

    /// Creates or replaces an object. The stored status stays, unless the object comes with one.
    pub(super) fn put(&self, mut object: Value) {
        self.0.send_modify(|state| {
            let key = StorageKey::of(&object);
            let status = state.objects.get(&key).and_then(|old| old.get("status"));
            if let (Some(status), None) = (status, object.get("status")) {
                object["status"] = status.clone();
            }
            state.store(key, object);
        });
    }

    pub(super) fn delete(&self, object: &Value) {
        self.0.send_modify(|state| state.remove(&StorageKey::of(object)));
    }

    pub(super) fn writes(&self) -> usize {
        self.0.borrow().writes
    }

    pub(super) fn patched_objects(&self) -> Vec<Value> {
        let state = self.0.borrow();
        state.patched.iter().filter_map(|key| state.objects.get(key).cloned()).collect()
    }

    pub(super) fn applied_objects(&self) -> Vec<Value> {
        let state = self.0.borrow();
        state.applied.iter().filter_map(|key| state.objects.get(key).cloned()).collect()
    }

    fn handle(&self, method: &Method, uri: &Uri, body: &[u8]) -> Response {
        let key = StorageKey::from_path(uri.path());
        let outcome = if method != Method::GET {
            let body = serde_json::from_slice(body).unwrap_or_default();
            let mut outcome = Ok(());
            let is_status = uri.path().ends_with("/status");
            self.0.send_modify(|state| outcome = state.write(method, key, is_status, body));
            outcome.map(|()| json!({}))
        } else if uri.path() == GATEWAY_API {
            Ok(json!({"versions": [{"groupVersion": "gateway.networking.k8s.io/v1"}]}))
        } else if uri.path() == POLICY_API {
            Ok(json!({"versions": [{"groupVersion": "policy.steerway/v1alpha1"}]}))
        } else if uri.path() == CONTOUR_API {
            let versions =
                ["v1", "v1alpha1"].map(|name| json!({"groupVersion": format!("projectcontour.io/{name}")}));
            Ok(json!({"versions": versions}))
        } else if key.plural.is_empty() {
            Ok(json!({"resources": KINDS.map(|kind| json!({"name": plural(kind)}))}))
        } else if key.name.is_empty() {
            return self.list_or_watch(key, uri.query().unwrap_or_default());
        } else {
            self.0.borrow().objects.get(&key).cloned().ok_or(StatusCode::NOT_FOUND)
        };
        outcome.map(|body| body.to_string()).into_response()
    }

    fn list_or_watch(&self, scope: StorageKey, query: &str) -> Response {
        let query: HashMap<String, String> = serde_urlencoded::from_str(query).unwrap();
        let selector = query.get("fieldSelector").cloned().unwrap_or_default();
        let selects = move |key: &StorageKey, object: &Value| scope.selects(&selector, key, object);
        if !query.contains_key("watch") {
            let state = self.0.borrow();
            let selected = state.objects.iter().filter(|(key, object)| selects(key, object));
            let items: Vec<_> = selected.map(|(_, object)| object).collect();
            let list = json!({"metadata": {"resourceVersion": state.version()}, "items": items});
            return list.to_string().into_response();
        }
        let [version, seconds]: [usize; 2] =
            ["resourceVersion", "timeoutSeconds"].map(|name| query[name].parse().unwrap());
        let start = (self.0.subscribe(), version - FIRST_VERSION, selects);
        let events = stream::unfold(start, |(mut receiver, seen, selects): (_, usize, _)| async move {
            let state = receiver.wait_for(|state| state.log.len() > seen).await.ok()?;
            let mut lines = String::new();
            for WatchEvent { kind, key, object } in &state.log[seen..] {
                if selects(key, object) {
                    lines += &format!("{}\n", json!({"type": kind, "object": object}));
                }
            }
            let seen = state.log.len();
            drop(state);
            Some((Ok::<_, Infallible>(lines), (receiver, seen, selects)))
        });
        let end = tokio::time::sleep(Duration::from_secs(seconds as u64));
        Body::from_stream(events.take_until(end)).into_response()
    }
}

impl Storage {
    fn version(&self) -> String {
        (FIRST_VERSION + self.log.len()).to_string()
    }

    fn record(&mut self, kind: &'static str, key: StorageKey, mut object: Value) -> Value {
        object["metadata"]["resourceVersion"] = json!((FIRST_VERSION + self.log.len() + 1).to_string());
        self.log.push(WatchEvent { kind, key, object: object.clone() });
        object
    }

    fn store(&mut self, key: StorageKey, object: Value) {
        let kind = if self.objects.contains_key(&key) { "MODIFIED" } else { "ADDED" };
        let object = self.record(kind, key.clone(), object);
        self.objects.insert(key, object);
    }

    fn remove(&mut self, key: &StorageKey) {
        self.patched.remove(key);
        if let Some(object) = self.objects.remove(key) {
            self.record("DELETED", key.clone(), object);
        }
    }

    fn write(
        &mut self,
        method: &Method,
        mut key: StorageKey,
        is_status: bool,
        body: Value,
    ) -> Result<(), StatusCode> {
        if method == Method::POST {
            key.name = text(&body["metadata"]["name"]).into();
        }
        if key.plural == "leases" {
            self.objects.insert(key, body);
            return Ok(());
        }
        self.writes += 1;
        let old = self.objects.get(&key);
        if method == Method::DELETE {
            self.remove(&key);
            return Ok(());
        }
        let mut object = old.cloned().unwrap_or_default();
        let is_outdated = |field: &str| {
            body["metadata"].get(field).is_some_and(|expected| *expected != object["metadata"][field])
        };
        if is_status && old.is_none() {
            return Err(StatusCode::NOT_FOUND);
        }
        if is_outdated("uid") || is_outdated("resourceVersion") || (method == Method::POST && old.is_some()) {
            return Err(StatusCode::CONFLICT);
        }
        merge_patch(&mut object, body);
        if !key.namespace.is_empty() {
            object["metadata"]["namespace"] = json!(key.namespace);
        }
        let is_changed = old != Some(&object);
        let written = if is_status { &mut self.patched } else { &mut self.applied };
        written.insert(key.clone());
        if is_changed {
            self.store(key, object);
        }
        Ok(())
    }
}

/// JSON Merge Patch (RFC 7386), which also stands in for server-side apply.
fn merge_patch(target: &mut Value, patch: Value) {
    let Value::Object(fields) = patch else {
        *target = patch;
        return;
    };
    if !target.is_object() {
        *target = json!({});
    }
    for (name, value) in fields {
        if value.is_null() {
            target.as_object_mut().unwrap().shift_remove(&name);
        } else {
            merge_patch(&mut target[&name], value);
        }
    }
}
