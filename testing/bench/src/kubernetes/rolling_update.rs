//! A rolling update of one large Service, written as the EndpointSlice controller would write it.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use steerway_xds::ResourceType;
use testkit::kubernetes::Kubernetes;
use testkit::script::{Script, Variant};
use testkit::xds::Client;

use crate::Run;
use crate::stats::{median, millis};

/// The controller's default.
const PODS_IN_A_SLICE: usize = 100;
const PODS_IN_A_STEP: usize = 25;

/// The first `replaced` Pods of the Service are new.
fn slice(service: &str, number: usize, replaced: usize) -> Value {
    let member = |pod: usize| {
        let generation = usize::from(pod < replaced);
        let name = format!("{service}-{generation}-{pod:05}");
        json!({
            "addresses": [format!("10.{}.{}.{}", 50 + generation, pod / 250, 1 + pod % 250)],
            "conditions": {"ready": true, "serving": true, "terminating": false},
            "nodeName": "node", "zone": format!("zone-{}", pod % 3),
            "targetRef": {"kind": "Pod", "namespace": "default", "name": name},
        })
    };
    json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
        "metadata": {"name": format!("{service}-{number}"), "labels": {"kubernetes.io/service-name": service}},
        "ports": [{"name": "grpc", "port": 80}],
        "endpoints": (number * PODS_IN_A_SLICE..(number + 1) * PODS_IN_A_SLICE).map(member).collect::<Value>(),
    })
}

pub(super) async fn measure(run: &Run, cluster: &Kubernetes) {
    for pods in [run.size(500, 100), run.size(5000, 200)] {
        let name = format!("pods-{pods}");
        let spec = json!({"clusterIP": "10.96.0.100", "ports": [{"name": "grpc", "port": 80}]});
        let service =
            json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec});
        cluster.api.create(service.clone()).await;
        let slices = 0..pods / PODS_IN_A_SLICE;
        for number in slices.clone() {
            cluster.api.apply(slice(&name, number, 0)).await;
        }
        let serve = super::start(run, cluster).await;
        let mut client = Client::ads(serve.xds, Script::new(Variant::Delta, "bench", "")).await;
        client.fetch(&ResourceType::ENDPOINTS, &[format!("{name}.default.svc.cluster.local:80")]).await;
        let before = serve.process.cpu_time();
        let mut delays = Vec::new();
        for replaced in (PODS_IN_A_STEP..=pods).step_by(PODS_IN_A_STEP) {
            let changed = slice(&name, (replaced - 1) / PODS_IN_A_SLICE, replaced);
            let began = Instant::now();
            let arrival = async {
                client.accept().await;
                began.elapsed()
            };
            delays.push(tokio::join!(cluster.api.apply(changed), arrival).1);
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        let cpu = millis(serve.process.cpu_time().saturating_sub(before)) / delays.len() as f64;
        let what =
            format!("a rolling update of {pods} Pods, {PODS_IN_A_STEP} in a step: until a client has a step");
        run.report(&what, millis(median(delays)), "ms", None);
        run.report("  CPU for a step", cpu, "ms", None);
        let held = client.script.held(&ResourceType::ENDPOINTS);
        let bytes: usize = held.iter().map(|endpoints| endpoints.as_bytes().len()).sum();
        run.report(
            "  the size of the endpoints, which each step sends whole",
            bytes as f64 / 1024.0,
            "KiB",
            None,
        );
        run.report("  peak memory", serve.process.memory_kib("VmHWM") as f64 / 1024.0, "MiB", None);
        cluster.api.delete(&service).await;
        for number in slices {
            cluster.api.delete(&slice(&name, number, 0)).await;
        }
    }
}
