//! One Gateway on a real API server, served by real Envoy, as its routes grow in number.

mod churn;
mod fixture;
pub(crate) mod objects;

use std::time::Instant;

use anyhow::Result;

use self::fixture::GatewayFixture;
use crate::Run;

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let mut fixture = GatewayFixture::start(run).await?;
    let mut costs = Vec::new();
    for (routes, target) in [(run.size(500, objects::MOVING), Some(100.0)), (run.size(5000, 20), None)] {
        let began = Instant::now();
        fixture.grow_to(routes).await?;
        run.report(
            &format!("growing to {routes} routes, until all have a status"),
            began.elapsed().as_secs_f64(),
            "s",
            None,
        );
        costs.push(fixture.add_routes(run, target).await?);
        churn::measure(run, &fixture).await?;
        run.report(
            "  peak memory",
            fixture.serve.process.memory_kib("VmHWM") as f64 / 1024.0,
            "MiB",
            Some(200.0),
        );
    }
    let bytes = costs[1].bytes / costs[0].bytes;
    run.report("bytes for a new route at the most routes, against the fewest", bytes, "times", None);
    run.report("  our CPU for it, likewise", costs[1].cpu_millis / costs[0].cpu_millis, "times", None);
    fixture.envoy.assert_no_config_errors().await;
    Ok(())
}
