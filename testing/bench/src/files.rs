//! An edit of one file among many, from the disk to a client's socket.

use std::time::{Duration, Instant};

use anyhow::Result;
use steerway_xds::ResourceType;
use tempfile::TempDir;
use testkit::script::{Script, Variant};
use testkit::serve::Serve;
use testkit::xds::Client;

use crate::Run;
use crate::plot::Plot;
use crate::stats::{median, millis};

const SERVICES_IN_A_FILE: usize = 100;

fn text(file: usize, first_port: usize) -> String {
    let service = |n: usize| {
        let port = if n == 0 { first_port } else { 80 };
        let endpoints: Vec<_> =
            (1..=10).map(|host| format!("10.{}.{}.{host}:{port}", n / 256 % 256, n % 256)).collect();
        format!("  service-{n}: {{endpoints: [{}]}}\n", endpoints.join(", "))
    };
    (file * SERVICES_IN_A_FILE..)
        .take(SERVICES_IN_A_FILE)
        .map(service)
        .fold("services:\n".to_owned(), |all, one| all + &one)
}

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let sizes = if run.quick { vec![100, 200] } else { vec![100, 1000, 10_000, 100_000] };
    let mut costs = Vec::new();
    let mut delays = Vec::new();
    for &services in &sizes {
        let folder = TempDir::new()?;
        let write =
            |file: usize, port| std::fs::write(folder.path().join(format!("{file}.yaml")), text(file, port));
        (0..services / SERVICES_IN_A_FILE).try_for_each(|file| write(file, 80))?;
        let serve = Serve::start(&run.steerway, [folder.path()]).await;
        let mut client = Client::ads(serve.xds, Script::new(Variant::Delta, "bench", "")).await;
        client.fetch(&ResourceType::ENDPOINTS, &["service-0"]).await;
        // Files this new are compared by content at each scan.
        tokio::time::sleep(Duration::from_secs(run.size(4, 0) as u64)).await;
        let mut cpu = Vec::new();
        let mut spans = Vec::new();
        for port in 81..81 + run.size(40, 2) {
            let before = serve.process.cpu_time();
            let began = Instant::now();
            write(0, port)?;
            client.accept().await;
            spans.push(began.elapsed());
            tokio::time::sleep(Duration::from_millis(10)).await;
            cpu.push(serve.process.cpu_time().saturating_sub(before));
        }
        costs.push(millis(median(cpu)));
        delays.push(millis(median(spans)));
        let memory = serve.process.memory_kib("VmRSS") as f64 / 1024.0;
        run.report(&format!("resident memory with {services} services"), memory, "MiB", None);
    }
    let ratio = costs[costs.len() - 1] / costs[0];
    let lines = vec![("server CPU".into(), costs), ("until a client has it".into(), delays)];
    run.plot("services", &Plot { x: "services", y: "one edit", unit: "ms", sizes, lines })?;
    run.report("CPU at the most services, against the fewest", ratio, "times", Some(2.0));
    Ok(())
}
