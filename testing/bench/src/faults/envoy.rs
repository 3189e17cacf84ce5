//! Envoy with Steerway's defaults, beside Envoy with its stock settings.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use serde_json::json;
use testkit::faults::callers::Grpc;
use testkit::faults::fixture::{EnvoyFixture, ServiceShape};
use testkit::faults::{BackendFault, Defaults, flood};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::Run;

/// Longer than the stream idle timeout.
const LATE_ANSWER: Duration = Duration::from_secs(310);
const CALLERS: usize = 16;
const CALLS_EACH: usize = 500;
const ROUNDS: usize = 5;

pub(super) async fn measure(run: &Run) -> Result<()> {
    let (is_answered, ()) = tokio::join!(late_answer(run), lost_requests(run));
    let lost = f64::from(u8::from(!is_answered?));
    run.report("an answer after 310 s, with `timeout: 10m`", lost, "lost", Some(0.0));

    let ours = Defaults::Steerway;
    let stock = Defaults::Stock;
    let ours = flood::run(&run.steerway, ours).await;
    let stock = flood::run(&run.steerway, stock).await;
    let what = format!("peak memory in a flood, with --max-heap-mib {}", flood::MAX_HEAP_MIB);
    run.report(&what, ours.peak_mib as f64, "MiB", Some(2.0 * flood::MAX_HEAP_MIB as f64));
    run.report("  stock", stock.peak_mib as f64, "MiB", None);

    for endpoints in [3, 1000] {
        cpu(run, endpoints).await?;
    }
    Ok(())
}

async fn lost_requests(run: &Run) {
    for fault in BackendFault::ALL {
        let both = [Defaults::Steerway, Defaults::Stock].map(|defaults| fault.run(&run.steerway, defaults));
        let counts = join_all(both).await;
        let what = format!("{fault:?}, of {}", counts[0].sent);
        run.report(&what, counts[0].lost as f64, "lost", Some(fault.target() as f64));
        run.report("  stock", counts[1].lost as f64, "lost", None);
    }
}

async fn late_answer(run: &Run) -> Result<bool> {
    let shape = ServiceShape { route: json!({"timeout": "10m"}), ..ServiceShape::of("http", 1) };
    let fixture = EnvoyFixture::start(&run.steerway, Defaults::Steerway, &shape, &[]).await;
    let _backends = fixture.backends(0..1).await;
    let mut socket = tokio::net::TcpStream::connect(fixture.listener()).await?;
    let mut status = [0; 12];
    let request = format!("GET / HTTP/1.1\r\nhost: x\r\nx-delay-ms: {}\r\n\r\n", LATE_ANSWER.as_millis());
    socket.write_all(request.as_bytes()).await?;
    tokio::time::timeout(2 * LATE_ANSWER, socket.read_exact(&mut status)).await??;
    Ok(&status == b"HTTP/1.1 200")
}

/// Measures Envoy's CPU for a call. The configurations take turns, and each one's best round counts.
async fn cpu(run: &Run, endpoints: u16) -> Result<()> {
    let five_choices = json!({"lb_policy": "LEAST_REQUEST", "least_request_lb_config": {"choice_count": 5}});
    let full_scan = json!({"load_balancing_policy": {"policies": [{"typed_extension_config": {"name": "scan", "typed_config": {
        "@type": "type.googleapis.com/envoy.extensions.load_balancing_policies.least_request.v3.LeastRequest",
        "selection_method": "FULL_SCAN",
    }}}]}});
    let mut contestants = Vec::new();
    for (name, stock) in [
        ("stock", json!({})),
        ("stock with least request of five", five_choices),
        ("stock with a full scan", full_scan),
    ] {
        let fixture = EnvoyFixture::start(
            &run.steerway,
            Defaults::Stock,
            &ServiceShape { stock, ..ServiceShape::of("grpc", endpoints) },
            &[],
        )
        .await;
        let backends = fixture.backends(0..endpoints).await;
        let client = Grpc::to(fixture.listener()).await;
        contestants.push((name, fixture, backends, client, Duration::MAX));
    }
    for _ in 0..ROUNDS {
        for (name, fixture, _, client, best) in &mut contestants {
            let before = fixture.envoy.process.cpu_time();
            let caller = async || {
                for _ in 0..CALLS_EACH {
                    ensure!(matches!(client.clone().call(&[]).await, Ok(true)), "a call failed with {name}");
                }
                Ok(())
            };
            join_all((0..CALLERS).map(|_| caller())).await.into_iter().collect::<Result<()>>()?;
            *best = (fixture.envoy.process.cpu_time() - before).min(*best);
        }
    }
    for (name, .., best) in &contestants {
        let micros = best.as_secs_f64() * 1e6 / (CALLERS * CALLS_EACH) as f64;
        run.report(&format!("Envoy's CPU for a call, {endpoints} endpoints: {name}"), micros, "µs", None);
    }
    Ok(())
}
