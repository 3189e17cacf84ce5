//! Stands in for the scheduler, the kubelet, the cluster's DNS and a load balancer.
//!
//! A Pod of the image `backend` is a [`Backend`] in this process. Any other is a program in a sandbox.
//! DNS gives every Service's ready Pods, and a load balancer's address is that of its first.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use http::Method;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::sandbox::Sandbox;
use super::{Api, HOST, Kubernetes, NODE};
use crate::backend::Backend;
use crate::dns::{Answer, Dns};

const ROUND: Duration = Duration::from_millis(100);
/// How long a backend goes on serving once it is told to stop, as with a `preStop` hook.
const GRACE: Duration = Duration::from_secs(2);

pub struct Kubelet {
    logs: Arc<Mutex<HashMap<String, PathBuf>>>,
    _task: JoinSet<()>,
}

struct Node {
    api: Api,
    ca: PathBuf,
    /// A part of an image's name, and the program that it stands for.
    images: Vec<(String, PathBuf)>,
    dns: Dns,
    pods: HashMap<String, Pod>,
    started: u32,
    /// They swallow packets, as the address of a Pod that is gone does.
    stopped: Vec<Backend>,
    logs: Arc<Mutex<HashMap<String, PathBuf>>>,
}

struct Pod {
    ip: Ipv4Addr,
    work: Work,
    is_ready: Option<bool>,
    stopping: Option<Instant>,
}

enum Work {
    Backend(Backend),
    Program(Sandbox),
}

pub(super) fn pod_status(ip: Ipv4Addr, is_ready: bool) -> Value {
    let conditions = [json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }})];
    json!({"phase": "Running", "podIP": ip, "podIPs": [{"ip": ip}], "conditions": conditions})
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Kubelet {
    pub async fn start(cluster: &Kubernetes, images: &[(&str, &str)]) -> Self {
        let logs = Arc::<Mutex<_>>::default();
        let mut node = Node {
            api: cluster.api.clone(),
            ca: cluster.folder.path().join("ca.crt"),
            images: images.iter().map(|&(image, program)| (image.into(), program.into())).collect(),
            dns: Dns::on((HOST, 53).into(), Answer::NoSuchName).await,
            pods: HashMap::new(),
            started: 0,
            stopped: Vec::new(),
            logs: logs.clone(),
        };
        let mut task = JoinSet::new();
        task.spawn(async move {
            loop {
                // The API server may be away, and objects may change under a round.
                drop(node.tend_pods().await);
                drop(node.tend_services().await);
                sleep(ROUND).await;
            }
        });
        Self { logs, _task: task }
    }

    /// What the Pod's program has written.
    pub fn log(&self, pod: &str) -> String {
        self.logs.lock().get(pod).and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default()
    }
}

impl Node {
    async fn tend_pods(&mut self) -> kube::Result<()> {
        let listed = self.api.call(Method::GET, "/api/v1/pods", None).await?;
        self.pods.retain(|uid, _| items(&listed["items"]).iter().any(|pod| pod["metadata"]["uid"] == **uid));
        for pod in items(&listed["items"]) {
            if let Err(error) = self.tend(pod).await {
                eprintln!("the kubelet cannot tend {} yet: {error}", pod["metadata"]["name"]);
            }
        }
        Ok(())
    }

    async fn tend(&mut self, pod: &Value) -> kube::Result<()> {
        let (meta, uid) = (&pod["metadata"], text(&pod["metadata"]["uid"]));
        let path = format!("/api/v1/namespaces/{}/pods/{}", text(&meta["namespace"]), text(&meta["name"]));
        if pod["spec"]["nodeName"].is_null() {
            let binding = json!({"metadata": {"name": meta["name"]}, "target": {"name": NODE}});
            self.api.call(Method::POST, &format!("{path}/binding"), Some(("json", &binding))).await?;
        }
        if !meta["deletionTimestamp"].is_null() {
            if self.stop(uid) {
                self.api.call(Method::DELETE, &format!("{path}?gracePeriodSeconds=0"), None).await?;
            }
            return Ok(());
        }
        if !self.pods.contains_key(uid) {
            let started = self.start(pod).await?;
            self.pods.insert(uid.into(), started);
        }
        let running = self.pods.get_mut(uid).unwrap();
        let is_ready = match &running.work {
            Work::Backend(_) => true,
            Work::Program(_) => passes_probe(running.ip, &pod["spec"]["containers"][0]).await,
        };
        if running.is_ready != Some(is_ready) {
            let patch = json!({"status": pod_status(running.ip, is_ready)});
            self.api
                .call(Method::PATCH, &format!("{path}/status"), Some(("merge-patch+json", &patch)))
                .await?;
            running.is_ready = Some(is_ready);
        }
        Ok(())
    }

    async fn start(&mut self, pod: &Value) -> kube::Result<Pod> {
        let (name, container) = (text(&pod["metadata"]["name"]), &pod["spec"]["containers"][0]);
        self.started += 1;
        let address = |range: Ipv4Addr| Ipv4Addr::from_bits(range.to_bits() + self.started);
        let image = text(&container["image"]);
        let (ip, work) = if image == "backend" {
            let (ip, port) = (
                address(Ipv4Addr::new(10, 244, 128, 0)),
                container["ports"][0]["containerPort"].as_u64().unwrap(),
            );
            (ip, Work::Backend(Backend::on((ip, port as u16).into(), name, None).await))
        } else {
            let ip = address(Ipv4Addr::new(10, 245, 0, 0));
            let (_, program) = self
                .images
                .iter()
                .find(|(part, _)| image.contains(part))
                .unwrap_or_else(|| panic!("no image {image}"));
            let sandbox = Sandbox::start(&self.api, pod, ip, program, &self.ca).await?;
            self.logs.lock().insert(name.into(), sandbox.process.log_path().into());
            (ip, Work::Program(sandbox))
        };
        Ok(Pod { ip, work, is_ready: None, stopping: None })
    }

    /// Returns whether it has stopped.
    fn stop(&mut self, uid: &str) -> bool {
        let Some(pod) = self.pods.get_mut(uid) else { return true };
        let is_news = pod.stopping.is_none();
        let since = *pod.stopping.get_or_insert_with(Instant::now);
        let has_stopped = match &mut pod.work {
            Work::Backend(_) => since.elapsed() >= GRACE,
            Work::Program(sandbox) => {
                let has_ended = sandbox.process.child().try_wait().unwrap().is_some();
                if is_news && !has_ended {
                    sandbox.process.signal("TERM");
                }
                has_ended
            }
        };
        if has_stopped && let Some(Pod { work: Work::Backend(backend), .. }) = self.pods.remove(uid) {
            backend.swallow_packets(true);
            self.stopped.push(backend);
        }
        has_stopped
    }

    async fn tend_services(&self) -> kube::Result<()> {
        let mut names: HashMap<String, Vec<Ipv4Addr>> = HashMap::new();
        let host = |meta: &Value, name: &Value| {
            format!("{}.{}.svc.cluster.local", text(name), text(&meta["namespace"]))
        };
        for slice in items(
            &self.api.call(Method::GET, "/apis/discovery.k8s.io/v1/endpointslices", None).await?["items"],
        ) {
            let ready =
                items(&slice["endpoints"]).iter().filter(|endpoint| endpoint["conditions"]["ready"] == true);
            let ips = names
                .entry(host(&slice["metadata"], &slice["metadata"]["labels"]["kubernetes.io/service-name"]))
                .or_default();
            ips.extend(ready.filter_map(|endpoint| text(&endpoint["addresses"][0]).parse::<Ipv4Addr>().ok()));
        }
        self.dns.set(Answer::ByName(names.clone()));
        for service in items(
            &self
                .api
                .call(Method::GET, "/api/v1/services?fieldSelector=spec.type=LoadBalancer", None)
                .await?["items"],
        ) {
            let meta = &service["metadata"];
            let Some(ip) = names.get(&host(meta, &meta["name"])).and_then(|ips| ips.iter().min()) else {
                continue;
            };
            if service["status"]["loadBalancer"]["ingress"][0]["ip"] != json!(ip) {
                let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": meta});
                self.api.set_status(&service, json!({"loadBalancer": {"ingress": [{"ip": ip}]}})).await?;
            }
        }
        Ok(())
    }
}

async fn passes_probe(ip: Ipv4Addr, container: &Value) -> bool {
    let probe = &container["readinessProbe"]["httpGet"];
    let named =
        items(&container["ports"]).iter().find(|port| !probe.is_null() && port["name"] == probe["port"]);
    let Some(port) = named.map_or(&probe["port"], |port| &port["containerPort"]).as_u64() else {
        return true;
    };
    crate::http::get((ip, port as u16).into(), text(&probe["path"])).await.0 == 200
}
