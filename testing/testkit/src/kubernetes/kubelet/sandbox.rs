//! A Pod's containers as processes, with their own network and host name, and their ServiceAccount's token.

use std::collections::HashMap;
use std::fs;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::container::Invocation;
use super::node::NodeState;
use super::tcp_relay;
use crate::kubernetes::addresses::HOST;
use crate::kubernetes::objects::{items, text};
use crate::process::Process;

/// Takes the Pod's address, its link's name, the machine's address, the Pod's folder and its name, then the command.
const ENTER: &str = r#"set -e
ip link add name eth0 type veth peer name "$2" netns "$PPID"
ip link set lo up && ip address add "$1/32" dev eth0 && ip link set eth0 up
ip route add default via "$3" dev eth0 onlink
nsenter --target "$PPID" --net sh -c "ip link set $2 up && ip route add $1 dev $2 src $3"
mount --bind "$4/resolv.conf" /etc/resolv.conf
mount --bind "$4/run" /var/run
hostname "$5"
: > "$4/started"
shift 5
exec "$@" >&2"#;

/// Takes the first container's process and the Pod's folder, then the command.
const JOIN: &str = r#"set -e
until [ -e "$2/started" ]; do kill -0 "$1"; sleep 0.01; done
first=$1
shift 2
exec nsenter --target "$first" --net --mount --uts "$@" >&2"#;

pub(super) struct Sandbox {
    /// The first container.
    pub(super) process: Process,
    _other_containers: Vec<Process>,
    host_ports: HashMap<u16, JoinSet<()>>,
    folder: TempDir,
}

impl Sandbox {
    pub(super) async fn start(node: &NodeState, pod: &Value, ip: Ipv4Addr) -> kube::Result<Self> {
        let folder = TempDir::new().unwrap();
        let meta = &pod["metadata"];
        let spec = &pod["spec"];
        let namespace = text(&meta["namespace"]);
        let account = text(&spec["serviceAccountName"]);
        fs::write(folder.path().join("resolv.conf"), format!("nameserver {HOST}\n")).unwrap();
        let credentials = folder.path().join("run/secrets/kubernetes.io/serviceaccount");
        fs::create_dir_all(&credentials).unwrap();
        if !account.is_empty() && spec["automountServiceAccountToken"] != false {
            fs::write(credentials.join("token"), node.api.token(namespace, account).await?).unwrap();
            fs::write(credentials.join("namespace"), namespace).unwrap();
            fs::copy(&node.ca, credentials.join("ca.crt")).unwrap();
        }
        let (first, others) = items(&spec["containers"]).split_first().unwrap();
        let mut command = Command::new("unshare");
        command.args(["--net", "--mount", "--uts", "sh", "-c", ENTER, "sh"]);
        command.args([ip.to_string(), format!("pod{}", ip.to_bits() % 65536), HOST.to_string()]);
        command.arg(folder.path()).arg(format!("{:.63}", text(&meta["name"])).trim_end_matches(['-', '.']));
        Invocation::of(node, pod, first, folder.path()).await?.append_to(&mut command);
        let process = Process::logging_to(node.logs.create(meta), "a Pod", &mut command);
        let mut other_containers = Vec::new();
        for container in others.iter().filter(|container| node.image_of(container).is_some()) {
            let mut command = Command::new("sh");
            command.args(["-c", JOIN, "sh", &process.id().to_string()]).arg(folder.path());
            Invocation::of(node, pod, container, folder.path()).await?.append_to(&mut command);
            let log = node.logs.create_beside(meta, text(&container["name"]));
            other_containers.push(Process::logging_to(log, "a container", &mut command));
        }
        Ok(Self { process, _other_containers: other_containers, host_ports: HashMap::new(), folder })
    }

    /// Returns whether all are open. A Pod that is being stopped may still hold one.
    pub(super) async fn open_host_ports(&mut self, pod: &Value, ip: Ipv4Addr) -> bool {
        for port in items(&pod["spec"]["containers"][0]["ports"]) {
            let Some(number) = port["hostPort"].as_u64().map(|number| number as u16) else { continue };
            if !self.host_ports.contains_key(&number) {
                let Ok(listener) = TcpListener::bind((HOST, number)).await else { return false };
                let target = SocketAddrV4::new(ip, port["containerPort"].as_u64().unwrap() as u16);
                self.host_ports
                    .entry(number)
                    .or_default()
                    .spawn(tcp_relay::run(listener, move |_| Some(target)));
            }
        }
        true
    }

    pub(super) fn has_ended(&mut self) -> bool {
        self.process.child().try_wait().unwrap().is_some()
    }

    pub(super) fn is_running(&mut self) -> bool {
        self.folder.path().join("started").exists() && !self.has_ended()
    }
}
