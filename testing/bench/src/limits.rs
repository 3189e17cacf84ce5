//! What one client can cost the server in memory.

use anyhow::Result;
use steerway_xds::ResourceType;
use testkit::script::{Script, Variant};
use testkit::serve::Serve;
use testkit::unfinished::Unfinished;
use testkit::xds::{Client, ads_path};

use crate::Run;

async fn client(serve: &Serve) -> Client {
    Client::ads(serve.xds, Script::new(Variant::Delta, "bench", "")).await
}

/// Reports the peak once another client has been served.
async fn report(run: &Run, what: &str, serve: &Serve) {
    client(serve).await.fetch(&ResourceType::ENDPOINTS, &["web"]).await;
    let peak = serve.process.memory_kib("VmHWM") as f64 / 1024.0;
    run.report(&format!("peak memory, {what}"), peak, "MiB", Some(512.0));
}

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("main.yaml"), "services: {web: {}}")?;
    let start = async || Serve::start(&run.steerway, [folder.path()]).await;
    let large = run.size(60 << 20, 1 << 20);
    for (connections, streams, length) in
        [(1, 32, large), (1, run.size(10_000, 10), 200 << 10), (run.size(20, 2), 2, large)]
    {
        let serve = start().await;
        let mut held = Vec::new();
        for _ in 0..connections {
            held.push(Unfinished::send(serve.xds, &ads_path(Variant::Delta), streams, length).await);
        }
        report(
            run,
            &format!("{connections} times {streams} unfinished requests of {} KiB", length >> 10),
            &serve,
        )
        .await;
    }
    for (requests, names, length) in [(run.size(100, 2), 5000, 20), (run.size(30, 1), 2000, 2000)] {
        let serve = start().await;
        let mut held = Vec::new();
        for connection in 0..run.size(4, 1) {
            let mut greedy = client(&serve).await;
            let mut all = Vec::new();
            for request in 0..requests {
                all.extend((0..names).map(|n| format!("{connection}.{request}.{n:0length$}")));
                greedy.subscribe(&ResourceType::ENDPOINTS, &all).await;
                if greedy.receive().await.is_err() {
                    break;
                }
            }
            held.push(greedy);
        }
        report(run, &format!("unknown names of {length} bytes, up to the limits"), &serve).await;
    }
    Ok(())
}
