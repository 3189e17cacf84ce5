//! HTTPProxies, and then annotated Ingresses, on a real API server and through real Envoy, at two sizes.

mod edits;
mod fixture;
mod objects;

use std::time::Instant;

use anyhow::Result;

use self::edits::{EDITS, EditCost};
use self::fixture::IngressFixture;
use self::objects::{CLASS, Kind, Site};
use crate::Run;
use crate::deployment::{start_envoy, start_serve, wait_for_statuses};

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let mut fixture = IngressFixture::start().await;
    for kind in [Kind::HttpProxy, Kind::Ingress] {
        fixture.begin(kind).await;
        let few = measure_at(run, &mut fixture, run.size(500, 20)).await?;
        let many = measure_at(run, &mut fixture, run.size(5000, 40)).await?;
        run.heading(&format!("the most {}, against the fewest", kind.plural()));
        for (edit, (few, many)) in EDITS.iter().zip(few.iter().zip(&many)) {
            let what = format!("  {}: our CPU", edit.name);
            run.report(&what, many.cpu.div_duration_f64(few.cpu), "times", Some(1.5));
            run.report("    until it answers", many.delay.div_duration_f64(few.delay), "times", None);
            run.report("    sent to Envoy", many.bytes / few.bytes, "times", None);
        }
    }
    Ok(())
}

/// Steerway and Envoy start once the objects exist, so that each size has a peak of memory of its own.
async fn measure_at(run: &Run, fixture: &mut IngressFixture, sites: usize) -> Result<Vec<EditCost>> {
    let kind = fixture.kind;
    run.heading(&format!("{sites} {}", kind.plural()));
    fixture.grow_to(sites).await;
    let flags = ["--namespace", kind.namespace(), "--ingress-class", CLASS, "--ingress-address", "192.0.2.1"];
    let mut serve = start_serve(run, &fixture.cluster, &flags).await;
    run.report("  our CPU until ready", serve.process.cpu_time().as_secs_f64(), "s", None);
    wait_for_statuses(&fixture.cluster.api, kind.path(), sites, |object| kind.has_status(object)).await?;

    let began = Instant::now();
    let envoy = start_envoy(run, &serve, "ingress")?;
    envoy.ready().await;
    run.report("  Envoy's start to ready", began.elapsed().as_secs_f64(), "s", None);
    // The last ten have each variant, with and without TLS.
    for site in (sites - 10..sites).map(Site) {
        fixture.answered(site, site.service()).await?;
    }

    let mut costs = Vec::new();
    for edit in EDITS {
        costs.push(edit.measure(run, fixture, &serve, &envoy).await?);
    }
    for (whose, process) in [("our", &serve.process), ("Envoy's", &envoy.process)] {
        run.report(
            &format!("  {whose} peak memory"),
            process.memory_kib("VmHWM") as f64 / 1024.0,
            "MiB",
            None,
        );
    }
    envoy.assert_no_config_errors().await;
    // It releases its Lease, which the next one would have to wait for.
    serve.process.terminate().await;
    Ok(costs)
}
