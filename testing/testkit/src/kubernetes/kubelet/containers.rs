//! The order in which a Pod's containers start and stop, native sidecars included.

use std::collections::VecDeque;
use std::net::Ipv4Addr;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::container::Invocation;
use super::node::NodeState;
use super::sandbox::Sandbox;
use crate::kubernetes::objects::{items, text};
use crate::process::Process;

const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
/// A longer `preStop` hook waits for a cloud's load balancer, and is skipped.
const MAX_PRE_STOP_SECONDS: u64 = 10;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Init,
    Sidecar,
    /// The first of `containers`, which decides whether the Pod is ready and when it ends.
    Main,
    Other,
}

struct Started {
    role: Role,
    spec: Value,
    process: Process,
    is_signalled: bool,
}

impl Started {
    fn status(&mut self) -> Option<ExitStatus> {
        self.process.child().try_wait().unwrap()
    }

    /// Returns whether it has ended.
    fn terminate(&mut self) -> bool {
        let has_ended = self.status().is_some();
        if !has_ended && !std::mem::replace(&mut self.is_signalled, true) {
            self.process.signal("TERM");
        }
        has_ended
    }
}

pub(super) struct Containers {
    waiting: VecDeque<(Role, Value)>,
    started: Vec<Started>,
    pub(super) sandbox: Sandbox,
}

impl Containers {
    pub(super) fn new(node: &NodeState, pod: &Value, sandbox: Sandbox) -> Self {
        let of_init =
            |spec: &Value| if spec["restartPolicy"] == "Always" { Role::Sidecar } else { Role::Init };
        let init = items(&pod["spec"]["initContainers"]).iter().map(|spec| (of_init(spec), spec));
        let roles = [Role::Main].into_iter().chain(std::iter::repeat(Role::Other));
        let known = init
            .chain(roles.zip(items(&pod["spec"]["containers"])))
            .filter(|(_, spec)| node.image_of(spec).is_some());
        Self {
            waiting: known.map(|(role, spec)| (role, spec.clone())).collect(),
            started: Vec::new(),
            sandbox,
        }
    }

    /// Starts what may start now.
    pub(super) async fn advance(&mut self, node: &NodeState, pod: &Value) -> kube::Result<()> {
        while let Some((role, spec)) = self.waiting.front() {
            let may_start = match self.started.last_mut() {
                None => self.sandbox.is_set_up(),
                Some(last) if last.role == Role::Init => last.status().is_some_and(|status| status.success()),
                Some(last) if last.role == Role::Sidecar => {
                    passes(self.sandbox.ip, &last.spec, "startupProbe").await
                }
                Some(_) => true,
            };
            if !may_start {
                break;
            }
            let mut pod = pod.clone();
            pod["status"]["podIP"] = json!(self.sandbox.ip);
            let mut command = self.sandbox.command();
            Invocation::of(node, &pod, spec, self.sandbox.folder()).await?.append_to(&mut command);
            let log = match role {
                Role::Main => node.logs.create(&pod["metadata"]),
                _ => node.logs.create_beside(&pod["metadata"], text(&spec["name"])),
            };
            let process = Process::logging_to(log, "a container", &mut command);
            node.logs.note_process(&pod["metadata"], text(&spec["name"]), process.id());
            self.started.push(Started { role: *role, spec: spec.clone(), process, is_signalled: false });
            self.waiting.pop_front();
        }
        Ok(())
    }

    pub(super) fn has_started(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(super) async fn is_ready(&mut self) -> bool {
        for one in self.started.iter_mut().filter(|one| matches!(one.role, Role::Main | Role::Sidecar)) {
            if one.status().is_some() || !passes(self.sandbox.ip, &one.spec, "readinessProbe").await {
                return false;
            }
        }
        self.has_started()
    }

    /// How the main container has ended.
    pub(super) fn outcome(&mut self) -> Option<ExitStatus> {
        self.started.iter_mut().find(|one| one.role == Role::Main)?.status()
    }

    /// Stops the main container and then each sidecar, the last one first. Returns whether all have ended.
    pub(super) fn stop(&mut self, waited: Duration) -> bool {
        let mut in_order =
            self.started.iter_mut().rev().filter(|one| matches!(one.role, Role::Main | Role::Sidecar));
        in_order.all(|one| {
            let pre_stop = one.spec["lifecycle"]["preStop"]["sleep"]["seconds"].as_u64();
            let is_due =
                pre_stop.is_none_or(|seconds| seconds > MAX_PRE_STOP_SECONDS || waited.as_secs() >= seconds);
            one.status().is_some() || is_due && one.terminate()
        })
    }
}

/// Only probes by HTTP and TCP are run.
async fn passes(ip: Ipv4Addr, container: &Value, kind: &str) -> bool {
    let [http, tcp] = ["httpGet", "tcpSocket"].map(|action| &container[kind][action]);
    let probe = if http.is_null() { tcp } else { http };
    let named =
        items(&container["ports"]).iter().find(|port| !probe.is_null() && port["name"] == probe["port"]);
    let Some(port) = named.map_or(&probe["port"], |port| &port["containerPort"]).as_u64() else {
        return true;
    };
    let address = (ip, port as u16).into();
    let answer = async {
        match http.is_null() {
            true => TcpStream::connect(address).await.is_ok(),
            false => crate::http::get(address, text(&probe["path"])).await.0 == 200,
        }
    };
    timeout(PROBE_TIMEOUT, answer).await.unwrap_or_default()
}
