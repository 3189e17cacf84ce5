//! `serve --kubernetes` on a real API server, as its Services grow in number.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::StreamExt;
use serde_json::{Value, json};
use steerway_xds::ResourceType;
use testkit::kubernetes::{Api, Kubernetes};
use testkit::script::{Script, Variant};
use testkit::serve::Serve;
use testkit::xds::Client;

use crate::{Run, median, millis};

/// With all that the controller would write.
fn slice(n: usize, port: usize) -> Value {
    let member = |host| {
        let pod = json!({"kind": "Pod", "namespace": "default", "name": format!("s{n}-6d4cf56db6-{host:05}"), "uid": format!("{n:018}{host:018}")});
        let conditions = json!({"ready": true, "serving": true, "terminating": false});
        let address = format!("10.{}.{}.{host}", 100 + n / 256, n % 256);
        json!({"addresses": [address], "conditions": conditions, "nodeName": "node", "zone": format!("zone-{}", host % 3), "targetRef": pod})
    };
    json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
        "metadata": {"name": format!("s{n}"), "labels": {"kubernetes.io/service-name": format!("s{n}")}},
        "ports": [{"name": "grpc", "port": port}], "endpoints": (1..=10).map(member).collect::<Value>(),
    })
}

async fn create(api: &Api, n: usize) {
    let spec = json!({"ports": [{"name": "grpc", "port": 80}]});
    api.create(
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": format!("s{n}")}, "spec": spec}),
    )
    .await;
    api.create(slice(n, 80)).await;
}

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let (cluster, mut made, mut costs) = (Kubernetes::without_controllers().await, 0, Vec::new());
    for services in [run.size(50, 2), run.size(5000, 10)] {
        futures_util::stream::iter(made..services).for_each_concurrent(16, |n| create(&cluster.api, n)).await;
        made = services;
        let began = Instant::now();
        let serve = Serve::run(
            Command::new(&run.steerway)
                .args(["serve", "--kubernetes"])
                .env("KUBECONFIG", cluster.kubeconfig()),
        )
        .await;
        serve.ready().await;
        run.report(
            &format!("start to ready, {services} Services of 10 endpoints"),
            millis(began.elapsed()),
            "ms",
            None,
        );
        let mut client = Client::ads(serve.xds, Script::new(Variant::Delta, "bench", "")).await;
        client.fetch(&ResourceType::ENDPOINTS, &["s0.default.svc.cluster.local:80"]).await;
        let (mut delays, before, changes) = (Vec::new(), serve.process.cpu_time(), run.size(200, 3));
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
        run.report(
            "  from the write to the API server until the client has it, median",
            millis(median(delays)),
            "ms",
            Some(10.0),
        );
        run.report("  CPU for one change", costs[costs.len() - 1], "ms", None);
        run.report("  peak memory", serve.process.memory_kib("VmHWM") as f64 / 1024.0, "MiB", Some(200.0));
    }
    run.report("CPU at the most Services, against the fewest", costs[1] / costs[0], "times", Some(2.0));
    Ok(())
}
