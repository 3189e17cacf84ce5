//! What a Pod's containers share: a network, a host name, and their ServiceAccount's token.

use std::collections::HashMap;
use std::fs;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::node::NodeState;
use super::tcp_relay;
use crate::kubernetes::addresses::HOST;
use crate::kubernetes::objects::{items, key, text};
use crate::process::{Process, logging_stdout};

/// Takes the Pod's address, its link's name, the machine's address, the Pod's folder and its name.
const SET_UP: &str = r#"set -e
ip link add name eth0 type veth peer name "$2" netns "$PPID"
ip link set lo up && ip address add "$1/32" dev eth0 && ip link set eth0 up
ip route add default via "$3" dev eth0 onlink
nsenter --target "$PPID" --net sh -c "ip link set $2 up && ip route add $1 dev $2 src $3"
mount --bind "$4/resolv.conf" /etc/resolv.conf
mount --bind "$4/run" /var/run
hostname "$5"
: > "$4/started"
exec sleep infinity"#;

/// The start of a command line that runs in the sandbox of this process.
pub(super) fn enter(sandbox: u32) -> Vec<String> {
    ["nsenter", "--target", &sandbox.to_string(), "--net", "--mount", "--uts"].map(Into::into).into()
}

pub(super) struct Sandbox {
    pub(super) ip: Ipv4Addr,
    /// It holds the namespaces.
    pause: Process,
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
        let resolver = format!(
            "nameserver {HOST}\nsearch {namespace}.svc.cluster.local svc.cluster.local cluster.local\n"
        );
        fs::write(folder.path().join("resolv.conf"), resolver).unwrap();
        let credentials = folder.path().join("run/secrets/kubernetes.io/serviceaccount");
        fs::create_dir_all(&credentials).unwrap();
        if !account.is_empty() && spec["automountServiceAccountToken"] != false {
            fs::write(credentials.join("token"), node.api.token(namespace, account).await?).unwrap();
            fs::write(credentials.join("namespace"), namespace).unwrap();
            fs::copy(&node.ca, credentials.join("ca.crt")).unwrap();
        }
        let mut command = Command::new("unshare");
        command.args(["--net", "--mount", "--uts", "sh", "-c", SET_UP, "sh"]);
        command.args([ip.to_string(), format!("pod{}", ip.to_bits() % 65536), HOST.to_string()]);
        command.arg(folder.path()).arg(format!("{:.63}", text(&meta["name"])).trim_end_matches(['-', '.']));
        let pause = Process::start("a Pod's sandbox", &mut command);
        node.sandboxes.lock().insert(key(meta), pause.id());
        Ok(Self { ip, pause, host_ports: HashMap::new(), folder })
    }

    pub(super) fn is_set_up(&self) -> bool {
        self.folder().join("started").exists()
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Its further arguments are a program to run in the sandbox, with all its output in the log.
    pub(super) fn command(&self) -> Command {
        let mut command = logging_stdout("env".into());
        command.args(enter(self.pause.id()));
        command
    }

    /// Returns whether all are open. A Pod that is being stopped may still hold one.
    pub(super) async fn open_host_ports(&mut self, pod: &Value) -> bool {
        for port in items(&pod["spec"]["containers"][0]["ports"]) {
            let Some(number) = port["hostPort"].as_u64().map(|number| number as u16) else { continue };
            if !self.host_ports.contains_key(&number) {
                let Ok(listener) = TcpListener::bind((HOST, number)).await else { return false };
                let target = SocketAddrV4::new(self.ip, port["containerPort"].as_u64().unwrap() as u16);
                self.host_ports
                    .entry(number)
                    .or_default()
                    .spawn(tcp_relay::run(listener, move |_| Some(target)));
            }
        }
        true
    }
}
