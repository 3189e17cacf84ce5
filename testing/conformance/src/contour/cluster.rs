//! A cluster with Contour's and cert-manager's CRDs, and a program for each image that the suite names.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use http::Method;
use serde_json::Value;
use testkit::kubernetes::{Api, HOST, Image, Kubelet, Kubernetes, ServiceNetwork};
use testkit::process::peer;
use testkit::until;
use tokio::task::JoinSet;

use super::{SuiteOptions, issuer};

/// What a spec leaves running or served, as each kind's API and plural.
const LEFT_BEHIND: [(&str, &str); 6] = [
    ("/apis/projectcontour.io/v1", "httpproxies"),
    ("/apis/networking.k8s.io/v1", "ingresses"),
    ("/apis/cert-manager.io/v1", "certificates"),
    ("/apis/apps/v1", "deployments"),
    ("/apis/apps/v1", "replicasets"),
    ("/api/v1", "pods"),
];

pub(super) struct TestCluster {
    _issuer: JoinSet<()>,
    _kubelet: Kubelet,
    pub(super) cluster: Kubernetes,
    pod_logs: PathBuf,
}

impl TestCluster {
    pub(super) async fn start(options: &SuiteOptions, steerway: &Path, logs: &Path) -> Result<Self> {
        let cluster = Kubernetes::without_controllers().await;
        install_crds(&cluster.api).await?;
        let cluster = cluster.with_controllers().await;
        let pod_logs = logs.join("pods");
        let images = images(options, steerway);
        let kubelet = Kubelet::logging_to(&pod_logs, &cluster, &images, ServiceNetwork::ClusterIps).await;
        let mut issuer = JoinSet::new();
        issuer.spawn(issuer::run(cluster.api.clone()));
        Ok(Self { _issuer: issuer, _kubelet: kubelet, cluster, pod_logs })
    }

    /// The suite waits for this too, but that would count against the spec's time limit.
    pub(super) async fn namespace_is_gone(&self, name: &str) {
        let path = format!("/api/v1/namespaces?fieldSelector=metadata.name={name}");
        until("a namespace to be deleted", async || self.cluster.api.list(&path).await.is_empty()).await;
    }

    /// Keeps the spec's HTTPProxies and its Pods' logs in its folder, and empties the namespaces that it deleted.
    pub(super) async fn end_spec(&self, folder: &Path) -> Result<()> {
        let api = &self.cluster.api;
        let mut proxies = api.list("/apis/projectcontour.io/v1/httpproxies").await;
        for proxy in &mut proxies {
            proxy["metadata"]["managedFields"].take();
        }
        fs::write(folder.join("httpproxies.json"), format!("{:#}", Value::from(proxies)))?;
        for log in fs::read_dir(&self.pod_logs)? {
            let log = log?;
            // An earlier spec's log has its second link already.
            if log.metadata()?.nlink() == 1 {
                fs::hard_link(log.path(), folder.join(log.file_name()))?;
            }
        }
        // The namespace controller begins only after 5 s, and until then the next spec's hosts could be taken.
        for namespace in api.list("/api/v1/namespaces?labelSelector=contour-e2e-ns").await {
            let namespace = namespace["metadata"]["name"].as_str().unwrap_or_default();
            for (root, plural) in LEFT_BEHIND {
                api.call(Method::DELETE, &format!("{root}/namespaces/{namespace}/{plural}"), None).await?;
            }
        }
        Ok(())
    }
}

fn path(variable: &str) -> PathBuf {
    peer("Contour", variable).into()
}

fn command(program: impl Into<PathBuf>, args: &[&str]) -> Image {
    Image::Command { program: program.into(), args: args.iter().map(|&arg| arg.into()).collect() }
}

fn images(options: &SuiteOptions, steerway: &Path) -> [(&'static str, Image); 7] {
    let envoy = if options.reference {
        let args =
            ["-c", "/config/envoy.json", "--service-cluster", "projectcontour", "--service-node", "envoy"];
        command("envoy", &[&args[..], &["--disable-hot-restart", "--concurrency", "1"]].concat())
    } else {
        let servers = format!("--servers={HOST}:8001");
        // The Pod's readiness probe asks port 8002.
        let agent = ["agent", &servers, "--admin=0.0.0.0:8002", "--envoy=envoy", "--proxy=ingress"];
        let for_tests = [
            "--envoy-admin=0.0.0.0:9001",
            "--drain-time=0s",
            "--",
            "--concurrency",
            "1",
            "--log-level",
            "warn",
            "--file-flush-interval-msec",
            "100",
        ];
        command(steerway, &[&agent[..], &for_tests].concat())
    };
    // The service exits if it starts before its Redis, and a real kubelet would start it again.
    let rate_limit = path("STEERWAY_TEST_RATE_LIMIT").display().to_string();
    let rate_limit = command("sh", &["-c", r#"until "$0"; do sleep 0.2; done"#, &rate_limit]);
    [
        ("envoyproxy/envoy", envoy),
        ("envoyproxy/ratelimit", rate_limit),
        ("redis", command(path("STEERWAY_TEST_VALKEY"), &["--save", ""])),
        ("ingressconformance/echoserver", Image::Program(path("STEERWAY_TEST_ECHO"))),
        ("ealen/echo-server", Image::Program(path("STEERWAY_TEST_HEADER_ECHO"))),
        ("projectcontour/yages", Image::Program(path("STEERWAY_TEST_YAGES"))),
        ("projectcontour/contour-authserver", Image::Program(path("STEERWAY_TEST_AUTH_SERVER"))),
    ]
}

async fn install_crds(api: &Api) -> Result<()> {
    let cert_manager = path("STEERWAY_TEST_CERT_MANAGER").join("deploy/crds");
    let files = [
        path("STEERWAY_TEST_CONTOUR").join("examples/contour/01-crds.yaml"),
        cert_manager.join("crd-certificates.yaml"),
        cert_manager.join("crd-issuers.yaml"),
    ];
    let mut collections = Vec::new();
    for file in files {
        // cert-manager's files are Helm templates, but only in their comments and labels.
        let text = fs::read_to_string(file)?;
        let lines: Vec<_> = text.lines().filter(|line| !line.contains("'{{")).collect();
        for crd in api.apply_yaml(&lines.join("\n")).await {
            let spec = &crd["spec"];
            let parts = [&spec["group"], &spec["versions"][0]["name"], &spec["names"]["plural"]];
            collections
                .push(format!("/apis/{}", parts.map(|part| part.as_str().unwrap_or_default()).join("/")));
        }
    }
    for collection in collections {
        until("the CRDs to be served", async || api.call(Method::GET, &collection, None).await.is_ok()).await;
    }
    Ok(())
}
