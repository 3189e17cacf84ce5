//! An API server: paged lists, watches, and TokenReviews.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use http::{Request, Response, StatusCode};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::outage::{Failure, Outage};
use crate::backend;
use crate::desired_config::DesiredService;
use crate::http::{SimResponse, parameter, response, send, serve};
use crate::network::SimHost;

const PORT: u16 = 6443;
const KINDS: [&str; 4] = ["services", "endpointslices", "pods", "nodes"];
/// A server may return fewer objects than the limit of a list allows.
const PAGE_SIZE: usize = 2;

pub(crate) struct SimKubernetes {
    pub(crate) host: SimHost,
    pub(crate) outage: Outage,
    history: watch::Sender<History>,
}

struct History {
    version: u64,
    /// A watch or a page from before this version gets 410.
    compacted: u64,
    changes: Vec<Change>,
}

struct Change {
    version: u64,
    kind: &'static str,
    object: Value,
    is_deletion: bool,
}

/// A service account's token, whose text is its JSON.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Token {
    pub(crate) account: String,
    pub(crate) audience: String,
    /// The name and the UID of the Pod that it is bound to.
    pub(crate) pod: Option<(String, String)>,
}

impl History {
    fn objects_at(&self, version: u64, kind: &str) -> Vec<&Value> {
        let changes = self.changes.iter().filter(|change| change.kind == kind && change.version <= version);
        let last: BTreeMap<_, _> =
            changes.map(|change| (change.object["metadata"]["name"].as_str(), change)).collect();
        last.into_values().filter(|change| !change.is_deletion).map(|change| &change.object).collect()
    }

    fn push(&mut self, kind: &'static str, mut object: Value, is_deletion: bool) {
        self.version += 1;
        object["metadata"]["resourceVersion"] = self.version.to_string().into();
        self.changes.push(Change { version: self.version, kind, object, is_deletion });
    }
}

impl SimKubernetes {
    pub(super) fn new(host: SimHost) -> Self {
        let history = History { version: 1 << 40, compacted: 0, changes: Vec::new() };
        Self { host, outage: Outage::default(), history: watch::Sender::new(history) }
    }

    pub(super) fn serve(self: Arc<Self>) -> AbortOnDropHandle<()> {
        serve(&self.host.clone(), PORT, move |request| self.clone().answer(request))
    }

    pub(crate) fn client_on(&self, host: &SimHost) -> kube::Client {
        let (host, server) = (host.clone(), (self.host.ip, PORT).into());
        kube::Client::new(tower::service_fn(move |request| send(host.clone(), server, request)), "default")
    }

    pub(crate) fn put(&self, kind: &'static str, object: Value) {
        self.history.send_modify(|history| history.push(kind, object, false));
    }

    pub(crate) fn delete(&self, kind: &'static str, name: &str) {
        let object = json!({"metadata": {"name": name, "namespace": "default"}});
        self.history.send_modify(|history| history.push(kind, object, true));
    }

    pub(super) fn put_service(&self, service: &DesiredService) {
        let name = &service.label;
        let metadata =
            json!({"name": name, "namespace": "default", "labels": {"kubernetes.io/service-name": name}});
        let endpoint = |ip| json!({"addresses": [ip], "zone": backend::zone(ip)});
        let endpoints: Value = service.endpoints.iter().map(endpoint).collect();
        let ports = json!([{"port": backend::PORT}]);
        self.put(
            "endpointslices",
            json!({"metadata": metadata, "addressType": "IPv4", "ports": ports, "endpoints": endpoints}),
        );
        self.put("services", json!({"metadata": metadata, "spec": {"ports": [{"port": 80}]}}));
    }

    pub(super) fn delete_service(&self, name: &str) {
        self.delete("services", name);
        self.delete("endpointslices", name);
    }

    /// The API server restarts, and knows no earlier version.
    pub(crate) fn compact(&self) {
        self.history.send_modify(|history| history.compacted = history.version);
        self.host.reset_connections();
    }

    /// etcd is restored with the present objects, at a lower revision.
    pub(crate) fn restore(&self) {
        self.history.send_modify(|history| {
            let mut restored = History { version: history.version / 2, compacted: 0, changes: Vec::new() };
            for kind in KINDS {
                for object in history.objects_at(history.version, kind) {
                    restored.push(kind, object.clone(), false);
                }
            }
            *history = restored;
        });
        self.host.reset_connections();
    }

    async fn answer(self: Arc<Self>, request: Request<Bytes>) -> SimResponse {
        match self.outage.failure().await {
            Some(Failure::Throttled) => return status(StatusCode::TOO_MANY_REQUESTS),
            Some(Failure::Denied) => return status(StatusCode::FORBIDDEN),
            Some(_) => return status(StatusCode::INTERNAL_SERVER_ERROR),
            None => {}
        }
        let path = request.uri().path();
        let number = |name| parameter(&request, name)?.parse::<u64>().ok();
        match (KINDS.into_iter().find(|kind| path.ends_with(kind)), number("resourceVersion")) {
            (Some(kind), Some(version)) => {
                self.watch(kind, version, Duration::from_secs(number("timeoutSeconds").unwrap_or_default()))
            }
            (Some(kind), None) => self.list(kind, parameter(&request, "continue")),
            _ if path.ends_with("tokenreviews") => {
                let verdict =
                    self.review(request.body()).unwrap_or_else(|| json!({"error": "invalid token"}));
                response(StatusCode::CREATED, json!({"status": verdict}))
            }
            _ => status(StatusCode::NOT_FOUND),
        }
    }

    fn list(&self, kind: &str, next: Option<&str>) -> SimResponse {
        let history = self.history.borrow();
        let position = next.and_then(|next| {
            let (version, offset) = next.split_once('-')?;
            Some((version.parse().ok()?, offset.parse().ok()?))
        });
        let (version, offset): (u64, usize) = position.unwrap_or((history.version, 0));
        if !(history.compacted..=history.version).contains(&version) {
            return status(StatusCode::GONE);
        }
        let objects = history.objects_at(version, kind);
        let end = offset + PAGE_SIZE;
        let next = if end < objects.len() { format!("{version}-{end}") } else { String::new() };
        let metadata = json!({"resourceVersion": version.to_string(), "continue": next});
        let items: Vec<_> = objects.iter().take(end).skip(offset).collect();
        response(StatusCode::OK, json!({"metadata": metadata, "items": items}))
    }

    /// As in Kubernetes, a watch from a version that is yet to come gets nothing.
    fn watch(self: Arc<Self>, kind: &'static str, version: u64, period: Duration) -> SimResponse {
        if version < self.history.borrow().compacted {
            return response(
                StatusCode::OK,
                format!("{}\n", json!({"type": "ERROR", "object": {"code": 410}})),
            );
        }
        let end = Instant::now() + period;
        let events = stream::unfold((self, version), move |(this, seen)| async move {
            let mut changes = this.history.subscribe();
            drop(timeout_at(end, changes.wait_for(|history| history.version > seen)).await.ok()?);
            this.outage.failure().await;
            let history = changes.borrow();
            let unseen = history.changes.iter().filter(|change| change.kind == kind && change.version > seen);
            let event = |change: &Change| json!({"type": if change.is_deletion { "DELETED" } else { "MODIFIED" }, "object": change.object});
            let metadata = json!({"resourceVersion": history.version.to_string()});
            let bookmark = json!({"type": "BOOKMARK", "object": {"metadata": metadata}});
            let lines: String =
                unseen.map(event).chain([bookmark]).map(|event| format!("{event}\n")).collect();
            Some((Ok::<_, Infallible>(Frame::data(Bytes::from(lines))), (this, history.version)))
        });
        Response::new(StreamBody::new(events).boxed_unsync())
    }

    /// Like an authenticator that ignores the audiences which it is asked for, it leaves their check to its caller.
    fn review(&self, review: &[u8]) -> Option<Value> {
        let review: Value = serde_json::from_slice(review).ok()?;
        let Token { account, audience, pod } =
            serde_json::from_str(review["spec"]["token"].as_str()?).ok()?;
        let mut user = json!({"username": format!("system:serviceaccount:default:{account}")});
        if let Some((name, uid)) = pod {
            let history = self.history.borrow();
            history.objects_at(history.version, "pods").iter().find(|pod| pod["metadata"]["uid"] == uid)?;
            user["extra"] = json!({"authentication.kubernetes.io/pod-name": [name], "authentication.kubernetes.io/pod-uid": [uid]});
        }
        Some(json!({"authenticated": true, "audiences": [audience], "user": user}))
    }
}

fn status(code: StatusCode) -> SimResponse {
    let seconds = if code == StatusCode::TOO_MANY_REQUESTS { 2 } else { 0 };
    response(code, json!({"code": code.as_u16(), "details": {"retryAfterSeconds": seconds}}))
}
