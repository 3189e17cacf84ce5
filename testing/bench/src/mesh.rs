//! What a sidecar costs in a large cluster, beside one of Istio's, and how soon a changed intention holds.

use std::net::SocketAddr;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::StreamExt;
use serde_json::{Value, json};
use testkit::backend::Backend;
use testkit::consul::Consul;
use testkit::envoy::Envoy;
use testkit::istiod::Istiod;
use testkit::kubernetes::{Image, Kubelet, Kubernetes, ServiceNetwork};
use testkit::process::{memory_kib, output, peer};
use testkit::serve::Serve;
use testkit::{http, until};

use crate::kubernetes::slice;
use crate::report::Run;
use crate::stats::{median, millis};

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/helm/steerway");
/// The CPU time in three seconds of an Envoy that has all its configuration.
const IDLE: Duration = Duration::from_millis(300);
const USED: usize = 10;

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let cluster = Kubernetes::with_service_accounts().await.with_controllers().await;
    intentions(run).await?;
    let application = peer("mesh", "STEERWAY_TEST_MESH_APP");
    let images = [
        ("steerway", Image::Program(run.steerway.clone())),
        ("mesh-app", Image::Program((&application).into())),
    ];
    let logs = tempfile::tempdir()?;
    let kubelet = Kubelet::logging_to(logs.path(), &cluster, &images, ServiceNetwork::ClusterIps).await;
    let values = "--set=mesh.enabled=true,server.replicas=1,injector.replicas=1,ingress.enabled=false,gateway.enabled=false";
    cluster
        .helm(&["install", "steerway", CHART, "--namespace=system", "--create-namespace", values])
        .await
        .map_err(|error| anyhow!(error))?;
    let service = |name: String, selector: Value| {
        let spec = json!({"selector": selector, "ports": [{"name": "http", "port": 80, "targetPort": 8080}]});
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
    };
    for n in 0..USED {
        cluster.api.create(service(format!("used{n}"), json!({"app": "backend"}))).await;
    }
    start_member(&cluster, "backend").await;
    let mut made = USED;
    for (caller, services) in [("small", USED), ("large", run.size(5000, 20))] {
        let create = async |n| {
            cluster.api.create(service(format!("s{n}"), Value::Null)).await;
            let mut endpoints = slice(n, 8080);
            endpoints["ports"][0]["name"] = "http".into();
            cluster.api.create(endpoints).await;
        };
        futures_util::stream::iter(made..services).for_each_concurrent(16, create).await;
        made = services;
        start_member(&cluster, caller).await;
        for n in 0..20 * USED {
            let url = format!("http://used{}/", n % USED);
            let answer =
                output(kubelet.exec(&format!("default/{caller}"), &application), &["call", "GET", &url])
                    .await;
            ensure!(answer.as_ref().is_ok_and(|answer| answer.starts_with("200")), "{url}: {answer:?}");
        }
        let agent = kubelet.process(&format!("{caller}.steerway"));
        let children = std::fs::read_to_string(format!("/proc/{agent}/task/{agent}/children"))?;
        let envoy = children.split_whitespace().next().context("the agent has no Envoy")?.parse()?;
        let both = |field| mib(agent, field) + mib(envoy, field);
        run.report(
            &format!("a sidecar that uses {USED} of {services} Services: Envoy and the agent"),
            both("VmRSS"),
            "MiB",
            Some(80.0),
        );
        run.report("  the agent alone", mib(agent, "VmRSS"), "MiB", None);
        run.report(
            "  without the programs' own files, which all sidecars of a node share",
            both("RssAnon"),
            "MiB",
            None,
        );
    }
    drop(kubelet);
    let admin = SocketAddr::from(([127, 0, 0, 1], 15001));
    let bootstrap = json!({"admin": {"address": {"socket_address": {"address": admin.ip(), "port_value": admin.port()}}}});
    let empty = Envoy::start(&bootstrap.to_string(), admin);
    empty.ready().await;
    run.report("an Envoy with no configuration", mib(empty.process.id(), "VmRSS"), "MiB", None);
    istio(run, &cluster, made).await
}

fn mib(process: u32, field: &str) -> f64 {
    memory_kib(process, field) as f64 / 1024.0
}

async fn start_member(cluster: &Kubernetes, name: &str) {
    let metadata = json!({"name": name, "labels": {"app": name, "steerway/inject": "enabled"}});
    let spec = json!({"containers": [{"name": "app", "image": "mesh-app", "args": ["serve"]}]});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    until("the webhook", async || {
        cluster.api.dry_run(&pod).await.is_ok_and(|pod| pod["spec"]["initContainers"].is_array())
    })
    .await;
    cluster.api.create(pod.clone()).await;
    until("the Pod", async || {
        let condition = &cluster.api.reread(&pod).await["status"]["conditions"][0];
        condition["type"] == "Ready" && condition["status"] == "True"
    })
    .await;
}

/// The same Envoy, with what istiod gives a sidecar by default. It has neither Istio's agent nor its filters, so it gets
/// no mutual TLS and no telemetry, which both would cost more.
async fn istio(run: &Run, cluster: &Kubernetes, services: usize) -> Result<()> {
    crate::istio::install(&cluster.api).await;
    let _istiod = Istiod::with_variables(cluster, &crate::istio::WITHOUT_OWN_FILTERS).await;
    let admin = SocketAddr::from(([127, 0, 0, 1], 15000));
    let bootstrap = crate::istio::bootstrap(run, "sidecar", "large", admin)?;
    let envoy = Envoy::start(&bootstrap.to_string(), admin);
    // It never gets ready, since its inbound listener waits for a certificate.
    let added = async || http::get(admin, "/stats?usedonly&filter=listener_manager.listener_added").await.1;
    until("Istio's listeners", async || added().await.contains("listener_added")).await;
    let mut used = Duration::ZERO;
    while std::mem::replace(&mut used, envoy.process.cpu_time()) + IDLE < used {
        tokio::time::sleep(Duration::from_secs(3)).await;
    }
    // A dump takes memory too.
    let [all, own] = ["VmRSS", "RssAnon"].map(|field| mib(envoy.process.id(), field));
    let (_, routes) =
        http::get(admin, "/config_dump?resource=dynamic_route_configs&mask=route_config.virtual_hosts").await;
    ensure!(routes.contains(&format!("s{}.default", services - 1)), "Istio's sidecar lacks routes");
    run.report(&format!("Istio's sidecar with {services} Services: Envoy alone"), all, "MiB", None);
    run.report("  without the program's own file", own, "MiB", None);
    Ok(())
}

async fn intentions(run: &Run) -> Result<()> {
    let consul = Consul::with_mesh(&peer("Consul", "STEERWAY_TEST_CONSUL"), &[]).await;
    let serve = Serve::start(&run.steerway, ["--consul", &consul.url(), "--mesh"]).await;
    let _backend = Backend::on(([127, 0, 0, 1], 1000).into(), "db", None).await;
    let envoy = peer("Envoy", "STEERWAY_TEST_ENVOY");
    let mut sidecars = Vec::new();
    for (name, upstreams) in
        [("db", json!([])), ("web", json!([{"DestinationName": "db", "LocalBindPort": 9000}]))]
    {
        let sidecar = json!({"SidecarService": {"Proxy": {"Upstreams": upstreams}}});
        consul
            .call(
                "PUT",
                "/v1/agent/service/register",
                json!({"Name": name, "Port": 1000, "Connect": sidecar}),
            )
            .await;
        let mut command = Command::new(&run.steerway);
        command.args([
            "agent",
            "--consul",
            &consul.url(),
            "--sidecar-for",
            name,
            &format!("--servers={}", serve.xds),
            "--envoy",
        ]);
        sidecars.push(Serve::run(command.arg(&envoy)).await);
    }
    let holds = async |is_allowed: bool| {
        until("the intention", async || {
            (http::get(([127, 0, 0, 1], 9000).into(), "/").await.0 == 200) == is_allowed
        })
        .await;
    };
    holds(true).await;
    let mut delays = Vec::new();
    for _ in 0..run.size(10, 1) {
        let began = Instant::now();
        let denial =
            json!({"SourceName": "web", "DestinationName": "db", "SourceType": "consul", "Action": "deny"});
        let created = consul.call("POST", "/v1/connect/intentions", denial).await;
        holds(false).await;
        delays.push(began.elapsed());
        let began = Instant::now();
        consul
            .call(
                "DELETE",
                &format!("/v1/connect/intentions/{}", created["ID"].as_str().unwrap_or_default()),
                Value::Null,
            )
            .await;
        holds(true).await;
        delays.push(began.elapsed());
    }
    let longest = delays.iter().max().copied().unwrap_or_default();
    run.report("a changed intention, until requests show it, median", millis(median(delays)), "ms", None);
    run.report("  the same, longest", millis(longest), "ms", Some(3000.0));
    Ok(())
}
