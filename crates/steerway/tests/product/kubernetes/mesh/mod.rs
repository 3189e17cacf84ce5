//! The mesh with the real chart, webhook, capture and sidecars. The applications know nothing of it.

mod identity;
mod injection;
mod restarts;
mod routes;
mod traffic;

use testkit::kubernetes::{Image, ReleaseChannel, ServiceNetwork};
use testkit::process::{output, peer};

use super::chart::{install, ready_pods};
use super::*;

const TRUST_DOMAIN: &str = "spiffe://cluster.local";

struct Mesh {
    kubelet: Kubelet,
    cluster: Kubernetes,
    folder: TempDir,
}

fn application() -> PathBuf {
    peer("mesh", "STEERWAY_TEST_MESH_APP").into()
}

fn small(mut values: Value) -> Value {
    values["mesh"]["enabled"] = json!(true);
    values["mesh"]["sidecar"] = json!({"concurrency": 1});
    values["injector"] = json!({"replicas": 1});
    values["gateway"]["enabled"] = json!(values["gateway"]["enabled"] == true);
    values
}

/// A Pod's spec for the application, which the kubelet probes in plain text.
fn pod_spec(account: &str, args: &[&str]) -> Value {
    let probe = json!({"httpGet": {"path": "/ready", "port": "http"}});
    let container = json!({
        "name": "app", "image": "mesh-app", "args": args, "readinessProbe": probe,
        "ports": [{"name": "http", "containerPort": 8080}],
    });
    json!({"serviceAccountName": account, "containers": [container]})
}

/// In the namespace `shop`, with the ServiceAccount and the label `app` of its own name.
fn pod(name: &str) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "labels": {"app": name}});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec(name, &["serve"])})
}

fn labelled(mut object: Value, value: &str) -> Value {
    object["metadata"]["labels"]["steerway/inject"] = json!(value);
    object
}

fn service_of(name: &str, app: &str) -> Value {
    let ports = json!([
        {"name": "http", "port": 80, "targetPort": 8080},
        {"name": "grpc", "port": 8081},
        {"name": "greeter", "port": 9090},
    ]);
    in_namespace("shop", service(name, json!({"selector": {"app": app}, "ports": ports})))
}

fn service_policy(service: &str, mut spec: Value) -> Value {
    spec["targetRefs"] = json!([{"kind": "Service", "name": service}]);
    let metadata = json!({"name": service, "namespace": "shop"});
    json!({"apiVersion": "policy.steerway/v1alpha1", "kind": "ServicePolicy", "metadata": metadata, "spec": spec})
}

impl Mesh {
    /// The namespace `shop` is labelled for injection, and Steerway's own is too. The chart is not installed yet.
    async fn around(cluster: Kubernetes) -> Self {
        let cluster = cluster.with_controllers().await;
        for name in ["system", "shop"] {
            cluster
                .api
                .apply(labelled(
                    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
                    "enabled",
                ))
                .await;
        }
        let images = [
            ("steerway", Image::Program(STEERWAY.into())),
            ("mesh-app", Image::Program(application())),
            ("grpc-go", Image::Program(peer("grpc-go", "STEERWAY_TEST_GRPC_GO_SERVER").into())),
        ];
        let folder = TempDir::new().unwrap();
        let kubelet = Kubelet::logging_to(folder.path(), &cluster, &images, ServiceNetwork::ClusterIps).await;
        Self { kubelet, cluster, folder }
    }

    async fn start(values: Value) -> Self {
        let mesh = Self::around(Kubernetes::with_service_accounts().await).await;
        mesh.install(values).await;
        mesh
    }

    /// Returns once the webhook answers.
    async fn install(&self, values: Value) {
        install(&self.cluster, small(values)).await.unwrap();
        self.add_account("shop", "first").await;
        let is_injected = |pod: Value| pod["spec"]["initContainers"].is_array();
        until("the webhook", async || self.cluster.api.dry_run(&pod("first")).await.is_ok_and(is_injected))
            .await;
    }

    async fn add_account(&self, namespace: &str, name: &str) {
        let metadata = json!({"name": name, "namespace": namespace});
        self.cluster
            .api
            .apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}))
            .await;
    }

    /// Returns the Pods once they are ready.
    async fn run<const N: usize>(&self, mut pods: [Value; N]) -> [Value; N] {
        for pod in &pods {
            self.add_account(
                pod["metadata"]["namespace"].as_str().unwrap(),
                pod["spec"]["serviceAccountName"].as_str().unwrap(),
            )
            .await;
            self.cluster.api.create(pod.clone()).await;
        }
        for pod in &mut pods {
            until(&format!("the Pod {}", pod["metadata"]["name"]), async || {
                *pod = self.cluster.api.reread(pod).await;
                is_ready(pod)
            })
            .await;
        }
        pods
    }

    /// The status and the body of a request by the Pod `NAMESPACE/NAME`, or `failed` and why.
    async fn call(&self, from: &str, method: &str, url: &str) -> String {
        let answer = output(self.kubelet.exec(from, application()), &["call", method, url]).await;
        answer.unwrap_or_else(|error| format!("failed: {error}")).trim().into()
    }

    async fn settles_on(&self, from: &str, method: &str, url: &str, start: &str) -> String {
        let mut last = String::new();
        until(&format!("{method} {url} from {from} to end in {start}"), async || {
            let answer = self.call(from, method, url).await;
            if std::mem::replace(&mut last, answer) != last {
                println!("{method} {url} from {from}: {last}");
            }
            last.starts_with(start)
        })
        .await;
        last
    }

    /// Runs a command beside one of the chart's servers. Returns whether it succeeded, and what it printed.
    async fn ask(&self, args: &[&str]) -> (bool, String) {
        let (server, _) = ready_pods(&self.cluster, "server", 1, |_| true).await.remove(0);
        let mut command =
            tokio::process::Command::from(self.kubelet.exec(&format!("system/{server}"), STEERWAY));
        let printed = testkit::within("a command", command.args(args).output()).await.unwrap();
        (printed.status.success(), stdout(&printed) + &String::from_utf8_lossy(&printed.stderr))
    }

    /// What the calls of a Pod that runs `serve URL` have led to: how many were answered, and those that were lost.
    fn calls_of(&self, pod: &str) -> (usize, Vec<String>) {
        let log = self.kubelet.log(pod);
        (
            log.matches(" OK ").count(),
            log.lines().filter(|line| line.contains(" LOST ")).map(Into::into).collect(),
        )
    }
}

impl Drop for Mesh {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}", fs::read_to_string(self.folder.path().join("kubelet.log")).unwrap_or_default());
        }
    }
}

fn ip_of(pod: &Value) -> Ipv4Addr {
    pod["status"]["podIP"].as_str().unwrap().parse().unwrap()
}

fn is_ready(pod: &Value) -> bool {
    let condition = &pod["status"]["conditions"][0];
    condition["type"] == "Ready" && condition["status"] == "True"
}
