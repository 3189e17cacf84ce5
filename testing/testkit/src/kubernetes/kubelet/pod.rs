//! The life of one Pod: bound, started, probed and stopped.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use http::Method;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::containers::Containers;
use super::node::{Image, NodeState};
use super::sandbox::Sandbox;
use super::watch_cache::SYNC_PERIOD;
use crate::backend::Backend;
use crate::dns::{Dns, DnsAnswer};
use crate::kubernetes::addresses::NODE;
use crate::kubernetes::objects::{pod_status, text};

/// How long a backend goes on serving once it is told to stop, as with a `preStop` hook.
const GRACE: Duration = Duration::from_secs(2);
/// The probe period of a Pod that is ready. A Pod that is not is probed in every round.
const PROBE_PERIOD: Duration = Duration::from_secs(1);
/// The range of the Pods that run in this process.
const IN_PROCESS: Ipv4Addr = Ipv4Addr::new(10, 244, 128, 0);

struct PodLifecycle {
    node: Arc<NodeState>,
    path: String,
    number: u32,
    is_bound: bool,
    running: Option<(Ipv4Addr, Container)>,
    /// The phase and the readiness that the API server was told, and when they were last confirmed.
    reported: Option<(&'static str, bool, Instant)>,
    stopping: Option<Instant>,
}

enum Container {
    Backend(Backend),
    Program(Containers),
    Dns { _server: Dns },
}

/// Returns when the Pod is gone. Its number makes its address.
pub(super) async fn run(node: Arc<NodeState>, object: Arc<Value>, number: u32) {
    let meta = &object["metadata"];
    let mut pod = PodLifecycle {
        node,
        path: format!("/api/v1/namespaces/{}/pods/{}", text(&meta["namespace"]), text(&meta["name"])),
        number,
        is_bound: !object["spec"]["nodeName"].is_null(),
        running: None,
        reported: None,
        stopping: None,
    };
    while let Some(object) = pod.node.pods.get(text(&meta["uid"])) {
        // The Pod's Secret may not exist yet, or the API server may be down.
        if let Err(error) = pod.reconcile(&object).await {
            pod.node.logs.log_error(&format!("{}: {error}", pod.path));
            sleep(4 * SYNC_PERIOD).await;
        }
        sleep(SYNC_PERIOD).await;
    }
}

impl PodLifecycle {
    async fn reconcile(&mut self, object: &Value) -> kube::Result<()> {
        let node = self.node.clone();
        let meta = &object["metadata"];
        if let Some(grace) = meta["deletionGracePeriodSeconds"].as_u64() {
            if self.stop(Duration::from_secs(grace)) {
                let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": meta["uid"]}});
                node.api.call(Method::DELETE, &self.path, Some(("json", &options))).await?;
            }
            return Ok(());
        }
        if !self.is_bound {
            let binding = json!({"metadata": {"name": meta["name"]}, "target": {"name": NODE}});
            node.api.call(Method::POST, &format!("{}/binding", self.path), Some(("json", &binding))).await?;
            self.is_bound = true;
        }
        if self.running.is_none() {
            self.running = Some(self.start(object).await?);
        }
        node.logs.note_length(meta);
        if self.reported.is_some_and(|(_, was_ready, at)| was_ready && at.elapsed() < PROBE_PERIOD) {
            return Ok(());
        }
        let (ip, work) = self.running.as_mut().unwrap();
        let (phase, is_ready) = match work {
            Container::Backend(_) | Container::Dns { .. } => ("Running", true),
            Container::Program(containers) => {
                containers.advance(&node, object).await?;
                match containers.outcome().filter(|_| object["spec"]["restartPolicy"] != "Always") {
                    Some(status) if containers.stop(Duration::ZERO) => {
                        (if status.success() { "Succeeded" } else { "Failed" }, false)
                    }
                    _ if !containers.has_started() => ("Pending", false),
                    _ => (
                        "Running",
                        containers.sandbox.open_host_ports(object).await && containers.is_ready().await,
                    ),
                }
            }
        };
        if self.reported.is_none_or(|(old_phase, was_ready, _)| (old_phase, was_ready) != (phase, is_ready)) {
            let path = format!("{}/status", self.path);
            let mut patch = json!({"status": pod_status(*ip, is_ready)});
            patch["status"]["phase"] = phase.into();
            node.api.call(Method::PATCH, &path, Some(("merge-patch+json", &patch))).await?;
        }
        self.reported = Some((phase, is_ready, Instant::now()));
        Ok(())
    }

    async fn start(&self, object: &Value) -> kube::Result<(Ipv4Addr, Container)> {
        let container = &object["spec"]["containers"][0];
        let address = |range: Ipv4Addr| Ipv4Addr::from_bits(range.to_bits() + self.number);
        let image = text(&container["image"]);
        if image == "backend" {
            let ip = address(IN_PROCESS);
            let port = container["ports"][0]["containerPort"].as_u64().unwrap() as u16;
            let backend = Backend::on((ip, port).into(), text(&object["metadata"]["name"]), None).await;
            return Ok((ip, Container::Backend(backend)));
        }
        let ip = address(Ipv4Addr::new(10, 245, 0, 0));
        Ok(match self.node.image_of(container).unwrap_or_else(|| panic!("no image {image}")) {
            Image::Dns => {
                let ip = address(IN_PROCESS);
                (ip, Container::Dns { _server: Dns::on((ip, 53).into(), DnsAnswer::NoSuchName).await })
            }
            Image::Program(_) | Image::Command { .. } => {
                let sandbox = Sandbox::start(&self.node, object, ip).await?;
                (ip, Container::Program(Containers::new(&self.node, object, sandbox)))
            }
        })
    }

    /// Returns whether it has stopped.
    fn stop(&mut self, grace: Duration) -> bool {
        let waited = self.stopping.get_or_insert_with(Instant::now).elapsed();
        let has_stopped = match &mut self.running {
            None | Some((_, Container::Dns { .. })) => true,
            Some((_, Container::Backend(_))) => waited >= GRACE,
            Some((_, Container::Program(containers))) => containers.stop(waited) || waited >= grace,
        };
        if has_stopped && let Some((_, Container::Backend(backend))) = self.running.take() {
            backend.swallow_packets(true);
            self.node.stopped.lock().push(backend);
        }
        has_stopped
    }
}
