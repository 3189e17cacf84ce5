//! Real Envoy: how long a service with no endpoints, or a changed cluster, keeps it waiting, and what a service costs it.

mod host_policies;
mod many_services;

use std::net::SocketAddr;
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use tempfile::TempDir;
use testkit::envoy::Envoy;
use testkit::serve::Serve;

use crate::Run;
use crate::stats::{median, millis};

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let folder = TempDir::new()?;
    let ip = testkit::net::private_ip();
    let path = folder.path().join("main.yaml");
    let admin = SocketAddr::from((ip, 9901));
    let write = |settings: &str| {
        let proxy = format!("{{listeners: [{{address: {ip}:8080, routes: [{{to: web}}]}}]}}");
        std::fs::write(&path, format!("services: {{web: {{{settings}}}}}\nproxies: {{edge: {proxy}}}"))
    };
    for (variant, flags) in [("delta", &[][..]), ("state of the world", &["--sotw"])] {
        let mut starts = [Vec::new(), Vec::new()];
        let mut warming = Vec::new();
        for _ in 0..run.size(7, 1) {
            for (samples, endpoints) in
                starts.iter_mut().zip([format!("endpoints: [{ip}:9001]"), "endpoints: []".into()])
            {
                write(&endpoints)?;
                let serve = Serve::start(&run.steerway, [&path]).await;
                serve.ready().await;
                let server = serve.xds.to_string();
                let own = admin.to_string();
                let args = ["bootstrap", "envoy", "--proxy", "edge", "--server", &server, "--admin", &own];
                let bootstrap =
                    String::from_utf8(Command::new(&run.steerway).args(args).args(flags).output()?.stdout)?;

                let start = Instant::now();
                let envoy = Envoy::start(&bootstrap, admin);
                envoy.ready().await;
                samples.push(start.elapsed());

                let start = Instant::now();
                write(&format!("{endpoints}, connect_timeout: 1s"))?;
                envoy.stat_reaches("cluster_manager.cluster_modified", 1).await;
                envoy.stat_reaches("cluster_manager.warming_clusters", 0).await;
                warming.push(start.elapsed());
            }
        }
        let [with, without] = starts.map(|samples| millis(median(samples)));
        run.report(&format!("Envoy's start to ready, {variant}"), with, "ms", None);
        run.report("  later by, with the service scaled to zero", without - with, "ms", Some(1000.0));
        run.report(
            "  from an edit of a cluster until it is warm",
            millis(median(warming)),
            "ms",
            Some(500.0),
        );
    }
    many_services::measure(run).await?;
    host_policies::measure(run).await
}
