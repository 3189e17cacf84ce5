//! A real istiod that serves a [`Kubernetes`] as plain-text xDS.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::kubernetes::Kubernetes;
use crate::process::{Process, peer};
use crate::{http, until};

/// The ports are fixed, since the cluster has a network to itself.
pub const XDS_PORT: u16 = 15010;
pub const ADMIN_PORT: u16 = 15014;

pub struct Istiod {
    pub process: Process,
    pub xds: SocketAddr,
    _folder: TempDir,
}

impl Istiod {
    /// Returns once it is ready.
    pub async fn start(cluster: &Kubernetes) -> Self {
        Self::with_variables(cluster, &[]).await
    }

    pub async fn with_variables(cluster: &Kubernetes, variables: &[(&str, &str)]) -> Self {
        let [xds, admin] = [XDS_PORT, ADMIN_PORT].map(|port| SocketAddr::from(([127, 0, 0, 1], port)));
        cluster.api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: istio-system}}").await;
        let folder = TempDir::new().unwrap();
        let process =
            Process::start("istiod", command(cluster, folder.path()).envs(variables.iter().copied()));
        until("istiod to be ready", async || http::get(admin, "/ready").await.0 == 200).await;
        Self { process, xds, _folder: folder }
    }
}

pub fn command(cluster: &Kubernetes, folder: &Path) -> Command {
    let mut command = Command::new(peer("Istio", "STEERWAY_TEST_ISTIOD"));
    command
        .args(["discovery", "--log_target=stderr", "--httpsAddr=", "--secureGRPCAddr=", "--monitoringAddr="])
        .args([format!("--grpcAddr=127.0.0.1:{XDS_PORT}"), format!("--httpAddr=127.0.0.1:{ADMIN_PORT}")])
        .arg("--kubeconfig")
        .arg(cluster.kubeconfig())
        .current_dir(folder)
        .env_clear()
        // Keeps Istio from looking for a cloud's metadata server.
        .env("CLOUD_PLATFORM", "none")
        // Streaming lists fail on etcd 3.4.
        .env("KUBE_FEATURE_WatchListClient", "false");
    command
}
