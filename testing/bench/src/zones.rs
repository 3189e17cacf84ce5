//! What `prefer_zone` costs `serve`, against the number of zones and of clients.

use anyhow::Result;
use futures_util::future::join_all;
use serde_json::{Value, json};
use steerway_xds::ResourceType;
use tempfile::TempDir;
use testkit::script::{Script, Variant};
use testkit::serve::Serve;
use testkit::xds::Client;

use crate::Run;
use crate::stats::millis;

const ENDPOINTS: usize = 60;

fn services(range: std::ops::Range<usize>, zones: usize, prefers_zone: bool, port: usize) -> String {
    let service = |n: usize| {
        let endpoint = |host| json!({"address": format!("10.0.{}.{host}:{port}", n % 256), "zone": format!("z{}", host % zones)});
        let endpoints: Value = (0..ENDPOINTS).map(endpoint).collect();
        (format!("service-{n}"), json!({"prefer_zone": prefers_zone, "endpoints": endpoints}))
    };
    json!({"services": range.map(service).collect::<Value>()}).to_string()
}

/// The memory in MiB, and the CPU in milliseconds for an edit of a service that every client watches.
async fn cost(run: &Run, zones: usize, clients: usize, prefers_zone: bool) -> Result<[f64; 2]> {
    let folder = TempDir::new()?;
    let write =
        |port| std::fs::write(folder.path().join("edited.json"), services(0..1, zones, prefers_zone, port));
    write(1)?;
    std::fs::write(
        folder.path().join("others.json"),
        services(1..run.size(200, 3), zones, prefers_zone, 80),
    )?;
    let serve = Serve::start(&run.steerway, [folder.path()]).await;
    let mut streams = Vec::new();
    for index in 0..clients {
        let mut script = Script::new(Variant::Delta, "bench", "");
        script.node.id = format!("client-{index}");
        script.node.locality.get_or_insert_default().zone = format!("z{}", index % zones);
        streams.push(Client::ads(serve.xds, script).await);
        streams[index].fetch(&ResourceType::ENDPOINTS, &["service-0"]).await;
    }
    let edits = run.size(20, 1);
    let before = serve.process.cpu_time();
    for port in 2..2 + edits {
        write(port)?;
        join_all(streams.iter_mut().map(Client::accept)).await;
    }
    let cpu = millis(serve.process.cpu_time() - before) / edits as f64;
    Ok([serve.process.memory_kib("VmRSS") as f64 / 1024.0, cpu])
}

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let few = run.size(500, 3);
    for (zones, clients) in [(3, few), (3, 10 * few), (30, few)] {
        let without = cost(run, zones, clients, false).await?;
        let with = cost(run, zones, clients, true).await?;
        for (index, (what, unit)) in [("memory", "MiB"), ("CPU for an edit", "ms")].into_iter().enumerate() {
            run.report(&format!("{what}, {zones} zones and {clients} clients"), without[index], unit, None);
            run.report("  more with prefer_zone", with[index] - without[index], unit, None);
        }
    }
    Ok(())
}
