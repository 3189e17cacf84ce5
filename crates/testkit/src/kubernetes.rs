//! Kubernetes with no kubelet: etcd, the API server and the controller manager.
//!
//! It takes over the network namespace that it runs in, so a process can have only one.

use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::certs::Authority;
use crate::process::{Process, peer};
use crate::{until, within};

/// EndpointSlices refuse loopback addresses, so Pods get theirs from this range.
const POD_RANGE: &str = "10.244.0.0/16";
const NODE: &str = "node";
const TOKEN: &str = "administrator";

const ETCD: &[&str] = &["--data-dir=etcd", "--experimental-watch-progress-notify-interval=1s"];
const API_SERVER: &[&str] = &[
    "--etcd-servers=http://127.0.0.1:2379",
    "--bind-address=127.0.0.1",
    "--advertise-address=10.244.0.1",
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--service-account-key-file=server.crt",
    "--service-account-signing-key-file=server.key",
    "--service-account-issuer=https://steerway.test",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--disable-admission-plugins=ServiceAccount",
];
const CONTROLLER_MANAGER: &[&str] =
    &["--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0", "--controllers=endpointslice"];

pub struct Kubernetes {
    processes: Vec<Process>,
    folder: TempDir,
}

/// An address for a Pod, which the test can listen on. `host` starts at 1.
pub fn pod_ip(host: u8) -> Ipv4Addr {
    Ipv4Addr::new(10, 244, 1, host)
}

impl Kubernetes {
    /// Fails unless the process is in a new network namespace, such as `unshare -Urn` makes.
    pub async fn start() -> Self {
        claim_network().await;
        let mut cluster = Self { processes: Vec::new(), folder: TempDir::new().unwrap() };
        write_credentials(cluster.folder.path());
        cluster.spawn("etcd", ETCD);
        cluster.spawn("kube-apiserver", API_SERVER);
        until("the API server", async || cluster.try_kubectl(&["get", "--raw=/readyz"]).await.is_ok()).await;
        cluster.spawn("kube-controller-manager", CONTROLLER_MANAGER);
        cluster.apply(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NODE}})).await;
        cluster
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    pub async fn kubectl(&self, args: &[&str]) -> String {
        self.try_kubectl(args).await.unwrap_or_else(|error| panic!("kubectl {args:?}: {error}"))
    }

    pub async fn apply(&self, object: &Value) {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, object.to_string()).unwrap();
        self.kubectl(&["apply", "--validate=false", "--filename", file.path().to_str().unwrap()]).await;
    }

    /// Creates a Pod labelled `app` in the default namespace, and reports it ready as a kubelet would.
    pub async fn add_pod(&self, name: &str, app: &str, ip: Ipv4Addr) {
        self.apply(&json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, "labels": {"app": app}},
            "spec": {"nodeName": NODE, "containers": [{"name": app, "image": "none"}]},
        }))
        .await;
        let status = json!({"status": {
            "phase": "Running",
            "podIP": ip,
            "podIPs": [{"ip": ip}],
            "conditions": [{"type": "Ready", "status": "True"}],
        }});
        self.kubectl(&["patch", "pod", name, "--subresource=status", "--patch", &status.to_string()]).await;
    }

    /// By force, since no kubelet will confirm that the Pod has stopped.
    pub async fn delete_pod(&self, name: &str) {
        self.kubectl(&["delete", "pod", name, "--force", "--wait=false"]).await;
    }

    async fn try_kubectl(&self, args: &[&str]) -> Result<String, String> {
        let mut kubectl = self.command("kubectl");
        kubectl.args(["--kubeconfig=kubeconfig", "--cache-dir=cache"]);
        output(kubectl, args).await
    }

    fn spawn(&mut self, program: &'static str, args: &[&str]) {
        self.processes.push(Process::start(program, self.command(program).args(args)));
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(Path::new(&peer("Istio", "STEERWAY_TEST_KUBERNETES")).join(program));
        command.current_dir(&self.folder).env_clear();
        command
    }
}

/// Makes the Pods' range local, which would take it away from a real network.
async fn claim_network() {
    let ip = async |args: &[&str]| output(Command::new("ip"), args).await.unwrap();
    let links = ip(&["-oneline", "link", "show", "up"]).await;
    assert!(links.is_empty(), "this test needs a new network namespace, which `cargo xtask istio` gives it");
    ip(&["link", "set", "lo", "up"]).await;
    ip(&["route", "add", "local", POD_RANGE, "dev", "lo"]).await;
}

fn write_credentials(folder: &Path) {
    let authority = Authority::named("kubernetes");
    authority.issue("127.0.0.1").write(folder, "server");
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{
            "name": "test",
            "cluster": {"server": "https://127.0.0.1:6443", "certificate-authority": folder.join("ca.crt")},
        }],
        "users": [{"name": "test", "user": {"token": TOKEN}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    });
    fs::write(folder.join("ca.crt"), authority.pem()).unwrap();
    fs::write(folder.join("tokens.csv"), format!("{TOKEN},test,test,system:masters\n")).unwrap();
    fs::write(folder.join("kubeconfig"), kubeconfig.to_string()).unwrap();
}

/// What the command printed, or else its complaint.
async fn output(command: Command, args: &[&str]) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let mut command = tokio::process::Command::from(command);
    let output = within(&program, command.args(args).kill_on_drop(true).output()).await;
    let output = output.unwrap_or_else(|e| panic!("cannot start {program}: {e}"));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
