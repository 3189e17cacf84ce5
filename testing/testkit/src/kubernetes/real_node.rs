//! A node with the real kubelet, containerd, scheduler, kube-proxy and CoreDNS, whose Pods are containers.
//!
//! It needs root, and the namespaces of [`crate::net::as_own_machine`].

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::{API_SERVER, HOST, Kubernetes};
use crate::process::{Process, logging_stdout, output, peer};
use crate::until;

const POD_RANGE: &str = "10.245.0.0/16";
/// Keeps the node's files out of the machine's. The kubelet insists on these kernel settings, which are not
/// namespaced, so it is shown files that have them.
const SET_UP: &str = r#"set -e
for folder in /run /var/lib /var/log; do mount -t tmpfs tmpfs "$folder"; done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
        kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run)
    echo "${setting#*=}" > "$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
done
mount --make-rshared /
ip link add name eth0 type veth peer name unplugged
ip link set eth0 up && ip link set unplugged up && ip address add "$1/32" dev eth0
ip route add default dev eth0"#;

pub struct RealNode {
    processes: Vec<Process>,
}

fn tools() -> PathBuf {
    peer("image", "STEERWAY_TEST_CONTAINER_TOOLS").into()
}

fn containerd() -> PathBuf {
    peer("image", "STEERWAY_TEST_CONTAINERD").into()
}

impl RealNode {
    /// The cluster must have no controllers yet. The node has the images of `cargo xtask image`, but for Steerway's.
    pub async fn start(cluster: &mut Kubernetes) -> Self {
        output(Command::new("sh"), &["-c", SET_UP, "sh", &HOST.to_string()]).await.unwrap();
        let folder = cluster.folder.path().to_owned();
        write_configuration(&folder);
        let (tools, containerd) = (tools(), containerd());
        let path = [containerd.join("bin"), containerd.join("sbin"), tools.join("bin")];
        let usual = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths(path.into_iter().chain(std::env::split_paths(&usual))).unwrap();
        let libraries = containerd.join(format!("lib/{}-linux-gnu", std::env::consts::ARCH));
        let start = |name: &'static str, mut command: Command, args: &[&str]| {
            command.args(args).current_dir(&folder).env("PATH", &path).env("LD_LIBRARY_PATH", &libraries);
            Process::start(name, &mut command)
        };
        let mut processes =
            vec![start("containerd", Command::new("containerd"), &["--config=containerd.toml"])];
        processes[0].logs("containerd successfully booted").await;
        for archive in
            fs::read_dir(Path::new(&peer("image", "STEERWAY_TEST_IMAGES")).join("archives")).unwrap()
        {
            let archive = archive.unwrap().path();
            let import = ["--namespace=k8s.io", "images", "import", archive.to_str().unwrap()];
            output(Command::new(containerd.join("bin/ctr")), &import).await.unwrap();
        }
        // The API server does not publish its own address in these tests.
        cluster
            .api
            .apply(json!({
                "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
                "metadata": {"name": "kubernetes", "labels": {"kubernetes.io/service-name": "kubernetes"}},
                "ports": [{"name": "https", "port": API_SERVER.port()}], "endpoints": [{"addresses": [HOST]}],
            }))
            .await;
        let kubeconfig = "--kubeconfig=kubeconfig";
        let name = format!("--hostname-override={HOST}");
        let alone = [kubeconfig, "--leader-elect=false", "--secure-port=0"];
        let proxy =
            [kubeconfig, &name, "--proxy-mode=nftables", "--conntrack-max-per-core=0", "--oom-score-adj=0"];
        let kubernetes =
            |program: &'static str, args: &[&str]| start(program, cluster.command(program), args);
        processes.extend([
            kubernetes("kube-controller-manager", &[&alone[..], &["--root-ca-file=ca.crt"]].concat()),
            kubernetes("kube-scheduler", &alone),
            kubernetes(
                "kubelet",
                &[kubeconfig, &name, &format!("--node-ip={HOST}"), "--config=kubelet.json"],
            ),
            kubernetes("kube-proxy", &proxy),
            start("CoreDNS", logging_stdout("coredns".into()), &[]),
        ]);
        until("the node", async || {
            cluster.api.list("/api/v1/nodes").await.iter().any(|node| node["spec"]["taints"].is_null())
        })
        .await;
        Self { processes }
    }

    /// The id of the first process of a container, by the `containerID` of its status.
    pub fn process(&self, container: &str) -> u32 {
        let id = container.trim_start_matches("containerd://");
        let file = format!("/run/containerd/io.containerd.runtime.v2.task/k8s.io/{id}/init.pid");
        fs::read_to_string(file).unwrap().parse().unwrap()
    }
}

impl Drop for RealNode {
    /// The containers would end with the test anyway, but their cgroups would stay.
    fn drop(&mut self) {
        self.processes.clear();
        let state = "/run/containerd/runc/k8s.io";
        for container in fs::read_dir(state).into_iter().flatten().flatten() {
            let mut runc = Command::new(tools().join("bin/runc"));
            if let Err(error) =
                runc.args(["--root", state, "delete", "--force"]).arg(container.file_name()).status()
            {
                eprintln!("cannot delete a container: {error}");
            }
        }
    }
}

fn write_configuration(folder: &Path) {
    let write = |name: &str, text: String| fs::write(folder.join(name), text).unwrap();
    fs::create_dir(folder.join("cni")).unwrap();
    let addresses = json!({"type": "host-local", "subnet": POD_RANGE, "routes": [{"dst": "0.0.0.0/0"}]});
    let network =
        json!({"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": addresses}]});
    write("cni/pods.conflist", network.to_string());
    write(
        "containerd.toml",
        format!(
            r#"version = 2
            disabled_plugins = ["io.containerd.internal.v1.opt"]
            [plugins."io.containerd.grpc.v1.cri"]
            sandbox_image = "busybox:1.37"
            disable_cgroup = true
            disable_apparmor = true
            restrict_oom_score_adj = true
            cni = {{bin_dir = {:?}, conf_dir = {:?}}}"#,
            tools().join("lib/cni"),
            folder.join("cni")
        ),
    );
    // Only this test's processes and Pods can reach the kubelet's port.
    let kubelet = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
        "authorization": {"mode": "AlwaysAllow"},
        "clusterDNS": [HOST], "clusterDomain": "cluster.local", "resolvConf": "",
        "cgroupsPerQOS": false, "enforceNodeAllocatable": [], "failSwapOn": false, "oomScoreAdj": 0,
        "protectKernelDefaults": true, "makeIPTablesUtilChains": false, "localStorageCapacityIsolation": false,
        "evictionHard": {"memory.available": "0%"}, "volumePluginDir": "/run/volume-plugins", "syncFrequency": "2s",
    });
    write("kubelet.json", kubelet.to_string());
    let zones = "kubernetes cluster.local {\nkubeconfig kubeconfig test\nttl 5\n}";
    write("Corefile", format!(". {{\nbind {HOST}\n{zones}\n}}\n"));
}
