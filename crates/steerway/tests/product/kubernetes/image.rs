//! The image of the Containerfile, in real containers. Each test starts as the manual's command for kind does.

use std::time::Duration;

use testkit::kubernetes::{HOST, RealNode, ReleaseChannel};
use testkit::net::{TcpRelay, as_own_machine};
use testkit::process::peer;

use super::*;

const HELLO: &str = "Hello from behind Steerway.\n";
/// For a step that waits for a `preStop` hook, or for an image's build.
const LONG_WAIT: Duration = Duration::from_secs(600);

struct LocalCluster {
    node: RealNode,
    cluster: Kubernetes,
    home: TempDir,
    _published_port: TcpRelay,
}

impl LocalCluster {
    async fn start(helm_args: &str) -> Self {
        let mut cluster = Kubernetes::with_service_accounts().await;
        cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
        let node = RealNode::start(&mut cluster).await;
        let published_port = TcpRelay::between(HTTP, (HOST, 30080).into()).await;
        let local = Self { node, cluster, home: TempDir::new().unwrap(), _published_port: published_port };
        local.install(helm_args).await;
        let kind: Value =
            serde_saphyr::from_str(&fs::read_to_string(local.home.path().join("kind.yaml")).unwrap())
                .unwrap();
        let published = json!({"listenAddress": HTTP.ip(), "hostPort": HTTP.port(), "containerPort": 30080});
        assert_eq!(kind["nodes"][0]["extraPortMappings"][0], published);
        local
    }

    async fn install(&self, helm_args: &str) {
        let command = manual::command("docs/kubernetes.md", "deploy/");
        assert_has(&self.shell(&format!("{command} {helm_args}")).await, &[HELLO]);
    }

    /// Runs a script at the root of the repository, with `kubectl`, `helm`, and the stand-ins for Docker and kind.
    async fn shell(&self, script: &str) -> String {
        let tools = ["KUBERNETES", "GUIDE_TOOLS"].map(|name| peer("image", &format!("STEERWAY_TEST_{name}")));
        let path = format!(
            "{}/testing/testkit/shell:{}:{}:{}",
            manual::ROOT,
            tools[0].display(),
            tools[1].display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = tokio::process::Command::new("bash");
        command
            .args(["-ec", script])
            .current_dir(manual::ROOT)
            .env("PATH", path)
            .env("HOME", self.home.path());
        command
            .envs(["KUBECONFIG", "STEERWAY_TEST_KUBECONFIG"].map(|name| (name, self.cluster.kubeconfig())));
        let ended =
            tokio::time::timeout(LONG_WAIT, command.kill_on_drop(true).output()).await.unwrap().unwrap();
        assert!(
            ended.status.success(),
            "{script}\n{}{}",
            stdout(&ended),
            String::from_utf8_lossy(&ended.stderr)
        );
        stdout(&ended)
    }

    async fn pods(&self, selector: &str) -> Vec<Value> {
        let mut pods = self.cluster.api.list(&format!("/api/v1/pods?labelSelector={selector}")).await;
        pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        // The items of a list name no kind.
        pods.iter_mut().for_each(|pod| (pod["apiVersion"], pod["kind"]) = (json!("v1"), json!("Pod")));
        pods
    }

    async fn ready_pod(&self, selector: &str) -> Value {
        let is_ready = |pod: &Value| {
            let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
            conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
        };
        testkit::eventually(selector, async || self.pods(selector).await.into_iter().find(is_ready)).await
    }

    fn process(&self, pod: &Value, container: &str) -> u32 {
        self.node.process(status_of(pod, container)["containerID"].as_str().unwrap())
    }

    async fn log(&self, pod: &Value, container: &str) -> String {
        let [namespace, name] = ["namespace", "name"].map(|field| pod["metadata"][field].as_str().unwrap());
        self.shell(&format!("kubectl logs -n {namespace} {name} -c {container}")).await
    }

    /// The kernel must show what the Pod's spec asks for, and the program must be content with that.
    async fn assert_restricted(&self, pod: &Value, container: &str) {
        let process = self.process(pod, container);
        let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
        assert_has(
            &status,
            &["Uid:\t65532\t65532", "CapEff:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"],
        );
        let written = fs::write(format!("/proc/{process}/root/written"), "");
        assert_eq!(written.unwrap_err().kind(), std::io::ErrorKind::ReadOnlyFilesystem);
        assert_eq!(status_of(pod, container)["restartCount"], 0);
        let log = self.log(pod, container).await;
        let complaints =
            ["[error]", "[critical]", "ermission denied", "not permitted", "Read-only", "os error 2)"];
        assert!(!complaints.iter().any(|text| log.contains(text)), "{log}");
    }

    /// Sends the signal to the container's first process, and waits until the kubelet has started a new one.
    async fn assert_restarts_after(&self, signal: &str, pod: &Value, container: &str) {
        self.shell(&format!("kill -{signal} {}", self.process(pod, container))).await;
        let restarted = async {
            loop {
                let status = status_of(&self.cluster.api.reread(pod).await, container);
                if status["restartCount"] == 1 && status["ready"] == true {
                    break;
                }
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        };
        tokio::time::timeout(LONG_WAIT, restarted).await.unwrap();
    }
}

impl Drop for LocalCluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let logs =
                Command::new("sh").args(["-c", "tail -n 15 /var/log/pods/*/*/*.log"]).output().unwrap();
            println!("{}", stdout(&logs));
        }
    }
}

fn status_of(pod: &Value, container: &str) -> Value {
    let lists = ["containerStatuses", "initContainerStatuses"].map(|list| &pod["status"][list]);
    let mut statuses = lists.into_iter().filter_map(Value::as_array).flatten();
    statuses.find(|status| status["name"] == container).unwrap().clone()
}

fn component(name: &str) -> String {
    format!("app.kubernetes.io/component={name}")
}

#[test]
#[ignore = "needs root and the image: run `cargo xtask image`"]
fn the_servers_and_the_edge_run_restricted_and_are_replaced_without_losing_a_request() {
    as_own_machine(async {
        let local = LocalCluster::start("").await;
        for (name, container) in [("server", "steerway"), ("ingress", "envoy")] {
            let pods = local.pods(&component(name)).await;
            assert_eq!(pods.len(), 2);
            for pod in pods {
                local.assert_restricted(&pod, container).await;
            }
        }
        let status =
            local.shell("kubectl exec -n steerway deployment/steerway -- steerway status --wait 30s").await;
        assert_has(&status, &["accepted by 2 clients"]);

        // The kubelet replaces a mounted file by swapping a link to its folder.
        let config = json!({"services": {"mounted": {"endpoints": ["10.244.1.1:80"]}}});
        local
            .shell(&format!(
                "helm upgrade steerway deploy/helm/steerway -n steerway --reuse-values --set-json 'config={config}'"
            ))
            .await;
        let explain = "kubectl exec -n steerway deployment/steerway -- steerway explain mounted || true";
        until("the edited file", async || local.shell(explain).await.contains("10.244.1.1:80")).await;

        let load = http::Load::reconnecting((HOST, 30080).into(), 4);
        local.install("").await;
        local.shell("kubectl wait -n steerway --for=delete --timeout=5m $(kubectl get pods -n steerway -o json | jq -r '.items[].metadata | select(.deletionTimestamp) | \"pod/\" + .name')").await;
        assert_eq!(load.end().await, [""; 0]);
    });
}

#[test]
#[ignore = "needs root and the image: run `cargo xtask image`"]
fn a_killed_edge_starts_from_its_cache_and_a_frozen_server_is_restarted() {
    as_own_machine(async {
        let local = LocalCluster::start("--set server.replicas=1 --set ingress.replicas=1").await;
        let server = local.ready_pod(&component("server")).await;
        local.assert_restarts_after("STOP", &server, "steerway").await;

        local.shell("kubectl scale -n steerway deployment/steerway --replicas=0").await;
        let servers = format!("/api/v1/pods?labelSelector={}", component("server"));
        until("no server", async || local.cluster.api.list(&servers).await.is_empty()).await;
        local.assert_restarts_after("KILL", &local.ready_pod(&component("ingress")).await, "envoy").await;
        settles_on("any", "/", HELLO).await;
    });
}

#[test]
#[ignore = "needs root and the image: run `cargo xtask image`"]
fn a_gateway_listens_on_port_80_without_privilege() {
    as_own_machine(async {
        let local =
            LocalCluster::start("--set gateway.replicas=1 --set gateway.service.type=ClusterIP").await;
        let gateway = "{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge},
            spec: {gatewayClassName: steerway, listeners: [{name: http, port: 80, protocol: HTTP}]}}";
        let route = "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: hello},
            spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: hello, port: 80}]}]}}";
        local.cluster.api.apply_yaml(&format!("{gateway}\n---\n{route}")).await;
        let pod = local.ready_pod("gateway.networking.k8s.io/gateway-name=edge").await;
        let service = local.cluster.api.get("/api/v1/namespaces/default/services/edge-steerway").await;
        let address =
            (service["spec"]["clusterIP"].as_str().unwrap().parse::<Ipv4Addr>().unwrap(), 80).into();
        until("the Gateway", async || http::get(address, "/").await.1 == HELLO).await;
        local.assert_restricted(&pod, "envoy").await;
    });
}

#[test]
#[ignore = "needs root and the image: run `cargo xtask image`"]
fn injected_sidecars_run_restricted_outlive_a_kill_and_let_a_job_end() {
    as_own_machine(async {
        let local = LocalCluster::start("--set mesh.enabled=true").await;
        let api = &local.cluster.api;
        local.assert_restricted(&local.ready_pod(&component("injector")).await, "injector").await;
        let member = |name: &str, args: &[&str]| {
            let labels = json!({"app": name, "steerway/inject": "enabled"});
            let container = json!({"name": "app", "image": "mesh-app:1", "args": args});
            json!({"metadata": {"name": name, "labels": labels}, "spec": {"containers": [container]}})
        };
        let mut web = member("web", &["serve"]);
        (web["apiVersion"], web["kind"]) = (json!("v1"), json!("Pod"));
        web["spec"]["containers"][0]["readinessProbe"] = json!({"httpGet": {"path": "/", "port": 8080}});
        until("the webhook", async || api.dry_run(&web).await.is_ok()).await;
        api.create(web).await;
        let ports = json!([{"name": "http", "port": 80, "targetPort": 8080}]);
        api.apply(service("web", json!({"selector": {"app": "web"}, "ports": ports}))).await;
        let web = local.ready_pod("app=web").await;
        local.assert_restricted(&web, "steerway").await;

        let call_in_a_job = async |name: &str| {
            let mut caller = member(name, &["call", "GET", "http://web"]);
            caller["spec"]["restartPolicy"] = json!("Never");
            let spec = json!({"backoffLimit": 0, "template": caller});
            api.create(
                json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}),
            )
            .await;
            local.shell(&format!("kubectl wait --for=condition=Complete --timeout=1m job/{name}")).await;
            let pod = local.pods(&format!("app={name}")).await.remove(0);
            assert_eq!(status_of(&pod, "steerway")["state"]["terminated"]["exitCode"], 0);
            assert_has(
                &local.log(&pod, "app").await,
                &["200 web", "URI=spiffe://cluster.local/ns/default/sa/default"],
            );
        };
        call_in_a_job("first").await;
        let address = (web["status"]["podIP"].as_str().unwrap().parse::<Ipv4Addr>().unwrap(), 8080).into();
        assert_eq!(http::get(address, "/").await.0, 403);
        api.apply(ingress("web", &[["web.test", "Prefix", "/", "web"]])).await;
        until("the Ingress", async || {
            get("web.test", "/").await.contains("/ns/steerway/sa/steerway-ingress")
        })
        .await;

        local.assert_restarts_after("KILL", &web, "steerway").await;
        until("the Ingress", async || get("web.test", "/").await.starts_with("web ")).await;
        call_in_a_job("second").await;
    });
}
