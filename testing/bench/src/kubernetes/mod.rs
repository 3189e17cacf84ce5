//! `serve --kubernetes` on a real API server, as its Services grow in number.

mod rolling_update;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::StreamExt;
use serde_json::{Value, json};
use steerway_xds::ResourceType;
use testkit::kubernetes::{Api, Kubernetes, ReleaseChannel};
use testkit::script::{Script, Variant};
use testkit::serve::Serve;
use testkit::xds::Client;

use crate::Run;
use crate::plot::Plot;
use crate::stats::{median, millis};

/// An EndpointSlice with every field that the controller would write.
pub(crate) fn slice(n: usize, port: usize) -> Value {
    let member = |host| {
        let pod = json!({"kind": "Pod", "namespace": "default", "name": format!("s{n}-6d4cf56db6-{host:05}"), "uid": format!("{n:018}{host:018}")});
        let conditions = json!({"ready": true, "serving": true, "terminating": false});
        let address = format!("10.{}.{}.{host}", n / 256, n % 256);
        json!({"addresses": [address], "conditions": conditions, "nodeName": "node", "zone": format!("zone-{}", host % 3), "targetRef": pod})
    };
    json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
        "metadata": {"name": format!("s{n}"), "labels": {"kubernetes.io/service-name": format!("s{n}")}},
        "ports": [{"name": "grpc", "port": port}], "endpoints": (1..=10).map(member).collect::<Value>(),
    })
}

async fn create(api: &Api, n: usize) {
    // Headless, since the API server walks all its cluster IPs for each new one: 50,000 would take half an hour.
    let spec = json!({"clusterIP": "None", "ports": [{"name": "grpc", "port": 80}]});
    api.create(
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": format!("s{n}")}, "spec": spec}),
    )
    .await;
    api.create(slice(n, 80)).await;
}

async fn start(run: &Run, cluster: &Kubernetes) -> Serve {
    let mut command = Command::new(&run.steerway);
    let serve =
        Serve::run(command.args(["serve", "--kubernetes"]).env("KUBECONFIG", cluster.kubeconfig())).await;
    serve.ready().await;
    serve
}

async fn unrelated_config_maps(run: &Run, cluster: &Kubernetes) {
    cluster.api.install_gateway_api(ReleaseChannel::Standard).await;
    let count = run.size(60, 1);
    for n in 0..count {
        let metadata = json!({"name": format!("c{n}")});
        let data = json!({"text": "x".repeat(600_000)});
        cluster
            .api
            .create(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}))
            .await;
    }
    let peak = start(run, cluster).await.process.memory_kib("VmHWM") as f64 / 1024.0;
    run.report(
        &format!("peak memory beside {count} unrelated ConfigMaps of 600 kB"),
        peak,
        "MiB",
        Some(60.0),
    );
}

/// Changes a slice again and again, for as long as `status --wait` takes.
async fn during_a_wait(run: &Run, api: &Api, serve: &Serve, client: &mut Client) -> Result<()> {
    let mut command = Command::new(&run.steerway);
    command.args(["status", "--wait=1m", &format!("--admin={}", serve.admin)]).stdout(Stdio::null());
    let began = Instant::now();
    let mut wait = command.spawn()?;
    let mut longest = Duration::ZERO;
    for port in 1000.. {
        let written = Instant::now();
        tokio::join!(api.apply(slice(0, port)), client.accept());
        longest = longest.max(written.elapsed());
        if let Some(status) = wait.try_wait()? {
            anyhow::ensure!(status.success(), "`status --wait` failed");
            break;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    run.report("  `status --wait`", millis(began.elapsed()), "ms", None);
    run.report("  the longest delay of a change meanwhile", millis(longest), "ms", Some(500.0));
    Ok(())
}

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let cluster = Kubernetes::without_controllers().await;
    let mut made = 0;
    let mut costs = Vec::new();
    unrelated_config_maps(run, &cluster).await;
    rolling_update::measure(run, &cluster).await;
    let sizes = if run.quick { vec![2, 10] } else { vec![50, 500, 5000, 50_000] };
    let mut delays_by_size = Vec::new();
    for &services in &sizes {
        futures_util::stream::iter(made..services).for_each_concurrent(16, |n| create(&cluster.api, n)).await;
        made = services;
        let began = Instant::now();
        let serve = start(run, &cluster).await;
        run.report(
            &format!("start to ready, {services} Services of 10 endpoints"),
            millis(began.elapsed()),
            "ms",
            None,
        );
        let mut client = Client::ads(serve.xds, Script::new(Variant::Delta, "bench", "")).await;
        client.fetch(&ResourceType::ENDPOINTS, &["s0.default.svc.cluster.local:80"]).await;
        let mut delays = Vec::new();
        let before = serve.process.cpu_time();
        let changes = run.size(200, 3);
        for port in 81..81 + changes {
            let began = Instant::now();
            let arrival = async {
                client.accept().await;
                began.elapsed()
            };
            delays.push(tokio::join!(cluster.api.apply(slice(0, port)), arrival).1);
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        costs.push(millis(serve.process.cpu_time().saturating_sub(before)) / changes as f64);
        delays_by_size.push(millis(median(delays)));
        run.report(
            "  peak memory",
            serve.process.memory_kib("VmHWM") as f64 / 1024.0,
            "MiB",
            Some(200.0_f64.max(services as f64 / 50.0)),
        );
        during_a_wait(run, &cluster.api, &serve, &mut client).await?;
    }
    run.report(
        "CPU at the most Services, against the fewest",
        costs[costs.len() - 1] / costs[0],
        "times",
        Some(2.0),
    );
    let lines = vec![("until a client has it".into(), delays_by_size), ("Steerway's CPU".into(), costs)];
    run.plot(
        "kubernetes",
        &Plot { x: "Services", y: "one change of an EndpointSlice", unit: "ms", sizes, lines },
    )
}
