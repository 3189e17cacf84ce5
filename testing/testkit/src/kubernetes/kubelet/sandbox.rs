//! A Pod's first container as a process, with a network of its own and its ServiceAccount's token.
//!
//! The paths of its volumes are rewritten in the arguments and the environment.

use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::node::NodeState;
use super::volumes::fill;
use crate::kubernetes::addresses::{API_SERVER, HOST};
use crate::kubernetes::objects::{items, text};
use crate::process::{Process, peer};

/// Takes the Pod's address, its link's name, the machine's address and the Pod's folder, then the command.
const ENTER: &str = r#"set -e
ip link add name eth0 type veth peer name "$2" netns "$PPID"
ip link set lo up && ip address add "$1/32" dev eth0 && ip link set eth0 up
ip route add default via "$3" dev eth0 onlink
nsenter --target "$PPID" --net sh -c "ip link set $2 up && ip route add $1 dev $2 src $3"
mount --bind "$4/resolv.conf" /etc/resolv.conf
mount --bind "$4/run" /var/run
: > "$4/started"
shift 4
exec "$@" >&2"#;

pub(super) struct Sandbox {
    pub(super) process: Process,
    folder: TempDir,
}

impl Sandbox {
    pub(super) async fn start(
        node: &NodeState,
        pod: &Value,
        ip: Ipv4Addr,
        program: &Path,
    ) -> kube::Result<Self> {
        let api = &node.api;
        let folder = TempDir::new().unwrap();
        let spec = &pod["spec"];
        let container = &spec["containers"][0];
        let namespace = text(&pod["metadata"]["namespace"]);
        let account = text(&spec["serviceAccountName"]);
        fs::write(folder.path().join("resolv.conf"), format!("nameserver {HOST}\n")).unwrap();
        let credentials = folder.path().join("run/secrets/kubernetes.io/serviceaccount");
        fs::create_dir_all(&credentials).unwrap();
        if !account.is_empty() && spec["automountServiceAccountToken"] != false {
            fs::write(credentials.join("token"), api.token(namespace, account).await?).unwrap();
            fs::write(credentials.join("namespace"), namespace).unwrap();
            fs::copy(&node.ca, credentials.join("ca.crt")).unwrap();
        }
        let mut replacements = Vec::new();
        for mount in items(&container["volumeMounts"]) {
            let own = folder.path().join(text(&mount["name"]));
            fill(
                api,
                namespace,
                items(&spec["volumes"]).iter().find(|volume| volume["name"] == mount["name"]).unwrap(),
                &own,
            )
            .await?;
            replacements.push((text(&mount["mountPath"]).to_owned(), own.to_str().unwrap().to_owned()));
        }
        let expand = |written: &str, replacements: &[(String, String)]| {
            replacements.iter().fold(written.to_owned(), |text, (from, to)| text.replace(from, to))
        };
        let envoy = peer("Envoy", "STEERWAY_TEST_ENVOY");
        let path =
            format!("{}:{}", Path::new(&envoy).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("unshare");
        command.env_clear().env("PATH", path).env("KUBERNETES_SERVICE_HOST", HOST.to_string());
        command.env("KUBERNETES_SERVICE_PORT", API_SERVER.port().to_string());
        for source in items(&container["envFrom"]) {
            let path = format!(
                "/api/v1/namespaces/{namespace}/configmaps/{}",
                text(&source["configMapRef"]["name"])
            );
            for (name, value) in api.get(&path).await["data"].as_object().unwrap() {
                command.env(name, text(value));
            }
        }
        for variable in items(&container["env"]) {
            let value = match variable["valueFrom"]["fieldRef"]["fieldPath"].as_str() {
                Some(field) => text(field.split('.').fold(pod, |value, key| &value[key])).into(),
                None => expand(text(&variable["value"]), &replacements),
            };
            command.env(text(&variable["name"]), &value);
            replacements.push((format!("$({})", text(&variable["name"])), value));
        }
        command.args(["--net", "--mount", "sh", "-c", ENTER, "sh"]);
        command
            .args([ip.to_string(), format!("pod{}", ip.to_bits() % 65536), HOST.to_string()])
            .arg(folder.path());
        command
            .arg(program)
            .args(items(&container["args"]).iter().map(|arg| expand(text(arg), &replacements)));
        let log = node.logs.create(&pod["metadata"]);
        Ok(Self { process: Process::logging_to(log, "a Pod", &mut command), folder })
    }

    pub(super) fn has_ended(&mut self) -> bool {
        self.process.child().try_wait().unwrap().is_some()
    }

    pub(super) fn is_running(&mut self) -> bool {
        self.folder.path().join("started").exists() && !self.has_ended()
    }
}
