//! A copy of one kind's objects, kept current by a watch.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use http::Method;
use kube::core::WatchEvent;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::JoinSet;

use crate::kubernetes::Api;
use crate::kubernetes::objects::{items, text};

/// The period of the kubelet's loops.
pub(super) const SYNC_PERIOD: Duration = Duration::from_millis(50);

type ByUid = Arc<Mutex<BTreeMap<String, Arc<Value>>>>;

pub struct WatchCache {
    objects: ByUid,
    _task: JoinSet<()>,
}

impl WatchCache {
    pub fn of(api: &Api, path: &'static str) -> Self {
        let objects = ByUid::default();
        let mut task = JoinSet::new();
        let api = api.clone();
        let copy = objects.clone();
        task.spawn(async move {
            loop {
                // The API server may be down.
                drop(follow(&api, path, &copy).await);
                tokio::time::sleep(SYNC_PERIOD).await;
            }
        });
        Self { objects, _task: task }
    }

    pub fn all(&self) -> Vec<Arc<Value>> {
        self.objects.lock().values().cloned().collect()
    }

    pub(super) fn get(&self, uid: &str) -> Option<Arc<Value>> {
        self.objects.lock().get(uid).cloned()
    }
}

async fn follow(api: &Api, path: &str, objects: &ByUid) -> kube::Result<()> {
    let uid = |object: &Value| text(&object["metadata"]["uid"]).to_owned();
    let list = api.call(Method::GET, path, None).await?;
    *objects.lock() = items(&list["items"]).iter().map(|item| (uid(item), Arc::new(item.clone()))).collect();
    let watch = format!("{path}?watch=true&resourceVersion={}", text(&list["metadata"]["resourceVersion"]));
    let events = api.0.request_events::<Value>(http::Request::get(watch).body(Vec::new()).unwrap()).await?;
    let mut events = std::pin::pin!(events);
    while let Some(event) = events.next().await {
        match event? {
            WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                objects.lock().insert(uid(&object), Arc::new(object))
            }
            WatchEvent::Deleted(object) => objects.lock().remove(&uid(&object)),
            WatchEvent::Bookmark(_) | WatchEvent::Error(_) => break,
        };
    }
    Ok(())
}
