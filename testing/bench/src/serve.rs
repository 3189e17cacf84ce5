//! The `serve` process: its start from one large file, and an edit of that.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use steerway_xds::ResourceType;
use tempfile::TempDir;
use testkit::script::{Script, Variant};
use testkit::serve::Serve;
use testkit::xds::Client;

use crate::Run;
use crate::stats::{median, millis};

/// Services of ten endpoints each, and a proxy with a route to every one.
pub(crate) fn config(services: usize, first_port: u16, listener: SocketAddr) -> String {
    let service = |n: usize| {
        let port = if n == 0 { first_port } else { 80 };
        let endpoints: String =
            (1..=10).map(|host| format!("      - 127.{}.{}.{host}:{port}\n", n / 256, n % 256)).collect();
        format!("  service-{n}:\n    endpoints:\n{endpoints}")
    };
    let route = |n| format!("          - {{match: {{hosts: [s{n}.example.com]}}, to: service-{n}}}\n");
    let routes: String = (0..services).map(route).collect();
    let services: String = (0..services).map(service).collect();
    format!(
        "services:\n{services}proxies:\n  edge:\n    listeners:\n      - address: {listener}\n        routes:\n{routes}"
    )
}

fn write_config(path: &Path, services: usize, first_port: u16) -> Result<()> {
    Ok(std::fs::write(path, config(services, first_port, ([127, 0, 0, 1], 8080).into()))?)
}

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let folder = TempDir::new()?;
    let path = folder.path().join("main.yaml");
    for services in [10, run.size(10_000, 50)] {
        write_config(&path, services, 80)?;
        let start = Instant::now();
        let serve = Serve::start(&run.steerway, [&path]).await;
        serve.ready().await;
        run.report(
            &format!("start to ready, {services} services of 10 endpoints"),
            millis(start.elapsed()),
            "ms",
            Some(2000.0),
        );
        run.report("  peak memory", serve.process.memory_kib("VmHWM") as f64 / 1024.0, "MiB", Some(300.0));

        let mut client = Client::ads(serve.xds, Script::new(Variant::Delta, "bench", "")).await;
        client.fetch(&ResourceType::ENDPOINTS, &["service-0"]).await;
        let mut delays = Vec::new();
        for port in 81..81 + run.size(20, 2) as u16 {
            write_config(&path, services, port)?;
            let start = Instant::now();
            client.accept().await;
            delays.push(start.elapsed());
        }
        let longest = delays.iter().max().copied().unwrap_or_default();
        run.report(
            "  from an edit of that one file to the client, median",
            millis(median(delays)),
            "ms",
            Some(100.0),
        );
        run.report("  the same, longest", millis(longest), "ms", Some(500.0));
    }

    Ok(())
}
