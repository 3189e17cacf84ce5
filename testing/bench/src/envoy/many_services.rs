//! One proxy in a file with many services, each with a host and one endpoint.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use testkit::backend::Backend;
use testkit::envoy::Envoy;
use testkit::serve::Serve;
use testkit::{http, until};

use crate::Run;
use crate::deployment::{bootstrap, received_by};

/// A further service's route comes first, which moves all the others.
fn config(services: usize, backend: SocketAddr, listener: SocketAddr) -> String {
    let service = |n| format!("  service-{n}:\n    endpoints: [{backend}]\n");
    let route = |n| format!("          - {{match: {{hosts: [s{n}.example.com]}}, to: service-{n}}}\n");
    let [services, routes]: [String; 2] =
        [(0..services).map(service).collect(), (0..services).rev().map(route).collect()];
    format!(
        "services:\n{services}proxies:\n  edge:\n    listeners:\n      - address: {listener}\n        routes:\n{routes}"
    )
}

pub(super) async fn measure(run: &Run) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("main.yaml");
    let ip = testkit::net::private_ip();
    let [listener, admin] = [8080, 9901].map(|port| SocketAddr::from((ip, port)));
    let backend = Backend::on((ip, 9000).into(), "backend", None).await;
    let status_of =
        async |n: usize| http::get_with(listener, "/", &[("host", &format!("s{n}.example.com"))]).await.0;
    let mut with_one = None;
    for services in [1, run.size(4000, 10), run.size(50_000, 20)] {
        std::fs::write(&path, config(services, backend.address, listener))?;
        let serve = Serve::start(&run.steerway, [&path]).await;
        serve.ready().await;
        let began = Instant::now();
        let envoy = Envoy::start(&bootstrap(run, serve.xds, "edge", admin)?, admin);
        envoy.ready().await;
        let took = began.elapsed();
        // The overload manager reads the heap's size every 50 ms.
        tokio::time::sleep(Duration::from_millis(run.size(1000, 0) as u64)).await;
        ensure!(status_of(services - 1).await == 200, "Envoy does not serve with {services} services");
        let kib = envoy.process.memory_kib("VmRSS") as f64;
        let Some(with_one) = with_one.replace(with_one.unwrap_or(kib)) else { continue };
        let each = (kib - with_one) / (services - 1) as f64;
        run.report(&format!("Envoy's memory for each of {services} services"), each, "KiB", Some(45.0));
        run.report("  its start to ready", took.as_secs_f64(), "s", None);

        let bytes = received_by(&envoy).await;
        std::fs::write(&path, config(services + 1, backend.address, listener))?;
        until("the new host", async || status_of(services).await == 200).await;
        let sent = (received_by(&envoy).await - bytes) as f64 / 1024.0;
        run.report("  sent to it for a new host", sent, "KiB", Some(32.0));
        run.report(
            "  its peak memory after that",
            envoy.process.memory_kib("VmHWM") as f64 / 1024.0,
            "MiB",
            None,
        );
    }
    Ok(())
}
