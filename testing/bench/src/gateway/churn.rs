//! Requests to every route, while some routes move from Service to Service.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use futures_util::future::try_join_all;
use serde_json::json;
use testkit::http::Connection;

use super::fixture::{FRONT, GatewayFixture, SHARED_SERVICES};
use super::objects::{self, MOVING};
use crate::Run;

const PERIOD: Duration = Duration::from_millis(50);
const CONNECTIONS: usize = 8;

pub(super) async fn measure(run: &Run, fixture: &GatewayFixture) -> Result<()> {
    let changes = run.size(600, 3 * MOVING);
    let is_over = Cell::new(false);
    let began = Instant::now();
    let change = async {
        let mut ticks = tokio::time::interval(PERIOD);
        for change in 0..changes {
            ticks.tick().await;
            // Every other move is to a Service that no route had, so clusters come and go too.
            let n = change % MOVING;
            let is_away = (change / MOVING).is_multiple_of(2);
            let route = objects::route(n, if is_away { SHARED_SERVICES + n } else { n });
            fixture.cluster.api.patch(&route, json!({"spec": route["spec"]})).await;
        }
        is_over.set(true);
        began.elapsed()
    };
    let load = try_join_all((0..CONNECTIONS).map(|_| requests(fixture, &is_over)));
    let (took, outcomes) = tokio::join!(change, load);
    let statuses = outcomes?.concat();
    let failed = statuses.iter().filter(|&&status| status != 200).count();
    run.report("  changes under load, a second", changes as f64 / took.as_secs_f64(), "", None);
    run.report("    requests meanwhile", statuses.len() as f64, "", None);
    run.report("    of which failed", failed as f64, "", Some(0.0));
    Ok(())
}

/// Returns the status of each request. A connection that breaks ends the benchmark.
async fn requests(fixture: &GatewayFixture, is_over: &Cell<bool>) -> Result<Vec<u16>> {
    let broken = |error| anyhow!("a connection to Envoy broke while routes changed: {error}");
    let mut connection = Connection::to(FRONT).await.map_err(broken)?;
    let mut statuses = Vec::new();
    while !is_over.get() {
        let host = objects::host(fastrand::usize(..if fastrand::bool() { MOVING } else { fixture.routes }));
        statuses.push(connection.get("/", &[("host", &host)]).await.map_err(broken)?.0);
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    Ok(statuses)
}
