//! Stands in for the scheduler, the kubelet, the cluster's DNS and a load balancer.
//!
//! A Pod of the image `backend` is a [`Backend`](crate::backend::Backend) in this process. Any other is a
//! program in a sandbox. Its containers run only once, so that a crash stays in sight. The first one and the native
//! sidecars decide whether the Pod is ready, and any other runs only if its image is known.

mod container;
mod containers;
mod exec;
mod logs;
mod node;
mod pod;
mod port;
mod sandbox;
mod services;
mod tcp_relay;
mod udp_relay;
mod volumes;
mod watch_cache;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::task::JoinSet;
use tokio::time::sleep;

use self::logs::Logs;
pub use self::node::Image;
use self::node::NodeState;
pub use self::services::{SPARE_BALANCER_ADDRESS, ServiceNetwork};
use self::watch_cache::SYNC_PERIOD;
pub use self::watch_cache::WatchCache;
use super::Kubernetes;
use super::objects::text;

pub struct Kubelet {
    node: Arc<NodeState>,
    _tasks: JoinSet<()>,
    _log_folder: Option<TempDir>,
}

impl Kubelet {
    /// Each image is a part of its name, and the program that it stands for.
    pub async fn start(cluster: &Kubernetes, images: &[(&str, &str)]) -> Self {
        let images: Vec<_> = images.iter().map(|&(name, path)| (name, Image::Program(path.into()))).collect();
        let folder = TempDir::new().unwrap();
        let mut kubelet =
            Self::logging_to(folder.path(), cluster, &images, ServiceNetwork::PodAddresses).await;
        kubelet._log_folder = Some(folder);
        kubelet
    }

    /// The Pods' logs stay in the folder.
    pub async fn logging_to(
        folder: &Path,
        cluster: &Kubernetes,
        images: &[(&str, Image)],
        network: ServiceNetwork,
    ) -> Self {
        let api = &cluster.api;
        let mut tasks = JoinSet::new();
        let node = Arc::new(NodeState {
            api: api.clone(),
            ca: cluster.folder.path().join("ca.crt"),
            images: images.iter().map(|(name, image)| ((*name).into(), image.clone())).collect(),
            pods: WatchCache::of(api, "/api/v1/pods"),
            logs: Logs::kept_in(folder),
            sandboxes: Mutex::default(),
            stopped: Mutex::default(),
        });
        tasks.spawn(port::serve(node.clone()).await);
        tasks.spawn(services::reconcile(api.clone(), network).await);
        tasks.spawn(admit_pods(node.clone()));
        Self { node, _tasks: tasks, _log_folder: None }
    }

    /// A command that runs in the sandbox of the Pod `NAMESPACE/NAME`, as `kubectl exec` would.
    pub fn exec(&self, pod: &str, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("env");
        command.args(sandbox::enter(self.node.sandboxes.lock()[pod])).arg(program);
        command
    }

    /// The id of the process of `POD.CONTAINER`.
    pub fn process(&self, container: &str) -> u32 {
        self.node.logs.process(container)
    }

    /// What the Pod's main container has written, or another one that is named as `POD.CONTAINER`.
    pub fn log(&self, pod: &str) -> String {
        self.node.logs.of_any_namespace(pod)
    }
}

async fn admit_pods(node: Arc<NodeState>) {
    let mut admitted = HashSet::new();
    let mut pod_tasks = JoinSet::new();
    loop {
        for pod in node.pods.all() {
            if admitted.insert(text(&pod["metadata"]["uid"]).to_owned()) {
                pod_tasks.spawn(pod::run(node.clone(), pod, admitted.len() as u32));
            }
        }
        while let Some(ended) = pod_tasks.try_join_next() {
            ended.unwrap();
        }
        sleep(SYNC_PERIOD).await;
    }
}
