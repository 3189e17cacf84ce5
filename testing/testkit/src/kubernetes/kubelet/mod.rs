//! Stands in for the scheduler, the kubelet, the cluster's DNS and a load balancer.
//!
//! A Pod of the image `backend` is a [`Backend`](crate::backend::Backend) in this process. Any other is a
//! program in a sandbox. Only its first container runs, and only once, so that a crash stays in sight.

mod logs;
mod mirror;
mod pod;
mod sandbox;
mod services;
mod volumes;

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinSet;
use tokio::time::sleep;

use self::logs::Logs;
use self::mirror::Mirror;
pub use self::services::SPARE_BALANCER_ADDRESS;
use super::{Api, Kubernetes};
use crate::backend::Backend;

const ROUND: Duration = Duration::from_millis(50);

pub struct Kubelet {
    node: Arc<Node>,
    _tasks: JoinSet<()>,
    _log_folder: Option<TempDir>,
}

/// What stands for an image.
#[derive(Clone)]
pub enum Image {
    Program(PathBuf),
    /// Its Pods are ready, and nothing runs.
    Idle,
}

struct Node {
    api: Api,
    ca: PathBuf,
    /// By a part of their names.
    images: Vec<(String, Image)>,
    pods: Mirror,
    logs: Logs,
    /// They swallow packets, as the address of a Pod that is gone does.
    stopped: Mutex<Vec<Backend>>,
}

pub(super) fn pod_status(ip: Ipv4Addr, is_ready: bool) -> Value {
    let conditions = [json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }})];
    json!({"phase": "Running", "podIP": ip, "podIPs": [{"ip": ip}], "conditions": conditions})
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Kubelet {
    /// Each image is a part of its name, and the program that it stands for.
    pub async fn start(cluster: &Kubernetes, images: &[(&str, &str)]) -> Self {
        let images: Vec<_> = images.iter().map(|&(name, path)| (name, Image::Program(path.into()))).collect();
        let folder = TempDir::new().unwrap();
        let mut kubelet = Self::logging_to(folder.path(), cluster, &images).await;
        kubelet._log_folder = Some(folder);
        kubelet
    }

    /// The Pods' logs stay in the folder.
    pub async fn logging_to(folder: &Path, cluster: &Kubernetes, images: &[(&str, Image)]) -> Self {
        let (api, mut tasks) = (&cluster.api, JoinSet::new());
        let node = Arc::new(Node {
            api: api.clone(),
            ca: cluster.folder.path().join("ca.crt"),
            images: images.iter().map(|(name, image)| ((*name).into(), image.clone())).collect(),
            pods: Mirror::of(api, "/api/v1/pods"),
            logs: Logs::kept_in(folder),
            stopped: Mutex::default(),
        });
        tasks.spawn(node.logs.serve(api).await);
        tasks.spawn(services::tend(api.clone()).await);
        tasks.spawn(admit_pods(node.clone()));
        Self { node, _tasks: tasks, _log_folder: None }
    }

    /// What the Pod's program has written.
    pub fn log(&self, pod: &str) -> String {
        self.node.logs.of_any_namespace(pod)
    }
}

async fn admit_pods(node: Arc<Node>) {
    let (mut admitted, mut lives) = (HashSet::new(), JoinSet::new());
    loop {
        for pod in node.pods.all() {
            if admitted.insert(text(&pod["metadata"]["uid"]).to_owned()) {
                lives.spawn(pod::live(node.clone(), pod, admitted.len() as u32));
            }
        }
        while let Some(life) = lives.try_join_next() {
            life.unwrap();
        }
        sleep(ROUND).await;
    }
}
