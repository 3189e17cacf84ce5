//! Real etcd, API server and controller manager, with a stand-in for the kubelet.
//!
//! It takes over the network namespace that it runs in, so a process can have only one.

mod addresses;
mod api;
mod gateway_api;
mod kubelet;
mod objects;
mod proxy;
mod real_node;

use std::collections::HashMap;
use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use self::addresses::NODE;
pub use self::addresses::{API_SERVER, HOST};
pub use self::api::Api;
pub use self::gateway_api::{ReleaseChannel, contour_crds};
pub use self::kubelet::{Image, Kubelet, SPARE_BALANCER_ADDRESS, ServiceNetwork, WatchCache};
pub use self::proxy::{ApiFault, ApiProxy};
pub use self::real_node::RealNode;
use crate::certs::Authority;
use crate::process::{Process, output, peer};
use crate::until;

/// EndpointSlices refuse loopback addresses, so what the test itself listens on lies in these ranges.
const LOCAL_RANGES: [&str; 2] = ["10.244.0.0/16", "fd00:244::/64"];
pub const ADMINISTRATOR: &str = "administrator";

const ETCD: &[&str] =
    &["--data-dir=etcd", "--experimental-watch-progress-notify-interval=1s", "--unsafe-no-fsync"];
const API_SERVER_FLAGS: &[&str] = &[
    "--etcd-servers=http://127.0.0.1:2379",
    "--bind-address=10.244.0.1",
    "--advertise-address=10.244.0.1",
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=10.96.0.0/16,fd00:96::/112",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--service-account-key-file=server.crt",
    "--service-account-signing-key-file=server.key",
    "--service-account-issuer=https://steerway.test",
    "--client-ca-file=ca.crt",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--shutdown-watch-termination-grace-period=1s",
];
const CONTROLLER_MANAGER: &[&str] = &[
    "--kubeconfig=kubeconfig",
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-qps=200",
    "--controllers=endpointslice,deployment,replicaset,namespace,garbagecollector,job,serviceaccount",
];

pub struct Kubernetes {
    pub api: Api,
    /// The CA of the API server and of its clients.
    pub authority: Authority,
    processes: HashMap<&'static str, Process>,
    folder: TempDir,
    /// Otherwise a Pod needs no ServiceAccount, and gets none by default.
    admits_service_accounts: bool,
}

/// An address for a Pod, which the test can listen on. `host` starts at 1.
pub fn pod_ip(host: u8) -> Ipv4Addr {
    Ipv4Addr::new(10, 244, 1, host)
}

impl Kubernetes {
    /// Fails unless the process is in a new network namespace: see [`crate::net::in_own_network`].
    pub async fn start() -> Self {
        Self::without_controllers().await.with_controllers().await
    }

    /// The CRDs come first, as the garbage collector takes half a minute to notice new ones.
    pub async fn with_gateway_api(channel: ReleaseChannel) -> Self {
        let cluster = Self::without_controllers().await;
        cluster.api.install_gateway_api(channel).await;
        cluster.with_controllers().await
    }

    pub async fn with_controllers(mut self) -> Self {
        self.spawn("kube-controller-manager", CONTROLLER_MANAGER);
        self.api.apply(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NODE}})).await;
        self
    }

    /// Each Pod gets a ServiceAccount as in a real cluster, which a member of the mesh needs. There are no controllers yet.
    pub async fn with_service_accounts() -> Self {
        Self::new(true).await
    }

    pub async fn without_controllers() -> Self {
        Self::new(false).await
    }

    async fn new(admits_service_accounts: bool) -> Self {
        claim_network().await;
        let folder = TempDir::new().unwrap();
        let authority = Authority::named("kubernetes");
        authority.issue(&format!("127.0.0.1,10.96.0.1,{HOST}")).write(folder.path(), "server");
        fs::write(folder.path().join("ca.crt"), authority.pem()).unwrap();
        fs::write(folder.path().join("tokens.csv"), format!("{ADMINISTRATOR},test,test,system:masters\n"))
            .unwrap();
        let kubeconfig =
            write_kubeconfig(folder.path(), "kubeconfig", API_SERVER, json!({"token": ADMINISTRATOR}));
        let mut cluster = Self {
            api: Api::new(&kubeconfig).await,
            authority,
            processes: HashMap::new(),
            folder,
            admits_service_accounts,
        };
        cluster.spawn("etcd", ETCD);
        cluster.start_api_server().await;
        cluster
    }

    pub async fn start_api_server(&mut self) {
        let disabled =
            (!self.admits_service_accounts).then_some("--disable-admission-plugins=ServiceAccount");
        self.spawn("kube-apiserver", &[API_SERVER_FLAGS, disabled.as_slice()].concat());
        until("the API server", async || self.api.is_ready().await).await;
    }

    /// With SIGTERM it ends its watches cleanly.
    pub async fn stop_api_server(&mut self, signal: &str) {
        let mut process = self.processes.remove("kube-apiserver").unwrap();
        process.signal(signal);
        process.ended().await;
    }

    /// Starts again from an empty etcd, whose revision is below any that was seen.
    pub async fn restore_empty(&mut self) {
        self.processes.clear();
        fs::remove_dir_all(self.folder.path().join("etcd")).unwrap();
        self.spawn("etcd", ETCD);
        self.start_api_server().await;
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    /// A kubeconfig for another user, or another address of the API server.
    pub fn kubeconfig_for(&self, server: SocketAddr, token: &str) -> PathBuf {
        write_kubeconfig(self.folder.path(), "other-kubeconfig", server, json!({"token": token}))
    }

    /// `user` is the kubeconfig's entry of that name.
    pub fn kubeconfig_as(&self, user: Value) -> PathBuf {
        write_kubeconfig(self.folder.path(), "other-kubeconfig", API_SERVER, user)
    }

    /// A kubeconfig that goes through a proxy. `user` is the kubeconfig's entry of that name.
    pub fn kubeconfig_through(&self, proxy: &ApiProxy, user: Value) -> PathBuf {
        write_kubeconfig_with(
            self.folder.path(),
            "proxied",
            json!({"server": format!("http://{}", proxy.address)}),
            user,
        )
    }

    pub async fn helm(&self, args: &[&str]) -> Result<String, String> {
        let mut helm = self.command("helm");
        helm.env("KUBECONFIG", self.kubeconfig()).env("HOME", self.folder.path());
        output(helm, args).await
    }

    /// Creates a Pod labelled `app` in the default namespace, and reports it ready as a kubelet would.
    pub async fn add_pod(&self, name: &str, app: &str, ip: Ipv4Addr) {
        let pod = self
            .api
            .apply(json!({
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": {"name": name, "labels": {"app": app}},
                "spec": {
                    "nodeName": NODE,
                    "serviceAccountName": "default",
                    "containers": [{"name": app, "image": "none"}],
                },
            }))
            .await;
        self.api.set_status(&pod, objects::pod_status(ip, true)).await.unwrap();
    }

    fn spawn(&mut self, program: &'static str, args: &[&str]) {
        self.processes.insert(program, Process::start(program, self.command(program).args(args)));
    }

    fn command(&self, program: &str) -> Command {
        let mut command =
            Command::new(Path::new(&peer("Kubernetes", "STEERWAY_TEST_KUBERNETES")).join(program));
        command.current_dir(&self.folder).env_clear();
        command
    }
}

/// Makes the Pods' range local, which would take it away from a real network.
async fn claim_network() {
    let ip = async |args: &[&str]| output(Command::new("ip"), args).await.unwrap();
    let links = ip(&["-oneline", "link", "show", "up"]).await;
    assert!(links.is_empty(), "Kubernetes needs a new network namespace");
    ip(&["link", "set", "lo", "up"]).await;
    ip(&["address", "add", &format!("{HOST}/32"), "dev", "lo"]).await;
    for range in LOCAL_RANGES {
        ip(&["route", "add", "local", range, "dev", "lo"]).await;
    }
    for setting in ["ipv4/ip_forward", "ipv6/ip_nonlocal_bind"] {
        fs::write(format!("/proc/sys/net/{setting}"), "1").unwrap();
    }
}

fn write_kubeconfig(folder: &Path, name: &str, server: SocketAddr, user: Value) -> PathBuf {
    let cluster =
        json!({"server": format!("https://{server}"), "certificate-authority": folder.join("ca.crt")});
    write_kubeconfig_with(folder, name, cluster, user)
}

fn write_kubeconfig_with(folder: &Path, name: &str, cluster: Value, user: Value) -> PathBuf {
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    });
    fs::write(folder.join(name), kubeconfig.to_string()).unwrap();
    folder.join(name)
}
