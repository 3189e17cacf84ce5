//! What the channel costs its caller: CPU for a call, for a pick, and connections for a change.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use serde_json::json;
use steerway_tonic::{BackendState, Bootstrap, Channel, Client};
use testkit::backend::Backend;
use testkit::control::{Control, Kind};
use testkit::grpc_config::{cluster, endpoints, service};
use tokio::runtime::Runtime;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use crate::Run;
use crate::cores::own_cpu_time;
use crate::stats::{median, millis};

const CALLERS: usize = 48;

/// The CPU for each call. The clients and all their tasks run on this thread, and the backends on another.
///
/// Each caller takes a channel from the iterator. This is a macro, since tonic-xds's
/// channel does not pass the bounds of a generic function.
macro_rules! cpu_per_call {
    ($channels:expr, $each:expr, $succeeds:expr) => {{
        let before = own_cpu_time()?;
        let each = $each;
        let callers = $channels.take(CALLERS).map(async |channel| {
            let mut client = HealthClient::new(channel);
            for _ in 0..each {
                let outcome = client.check(HealthCheckRequest::default()).await;
                ensure!(outcome.is_ok() == $succeeds, "a call ended in {outcome:?}");
            }
            Ok(())
        });
        join_all(callers).await.into_iter().collect::<Result<()>>()?;
        (own_cpu_time()? - before) / (each * CALLERS) as u32
    }};
}

struct BackendFleet {
    control: Control,
    backends: Vec<Backend>,
    at: Vec<SocketAddr>,
    bootstrap: String,
    channel: Channel,
}

impl BackendFleet {
    /// Starts one more backend than is listed.
    async fn new(servers: &Runtime, size: usize) -> Result<Self> {
        let (mut control, backends) = servers
            .spawn(async move {
                (Control::start(Kind::Steerway).await, join_all((0..=size).map(|_| Backend::start(""))).await)
            })
            .await?;
        let at: Vec<_> = backends.iter().map(|backend| backend.address).collect();
        control.put(service("api", &at[..size])).await;
        let server = json!({"server_uri": format!("http://{}", control.address), "channel_creds": [{"type": "insecure"}]});
        let bootstrap = json!({"xds_servers": [server], "node": {"id": "bench"}}).to_string();
        let channel = Channel::builder("xds:///api")
            .client(Client::builder(Bootstrap::from_json(&bootstrap)?).build()?)
            .build()?;
        let fleet = Self { control, backends, at, bootstrap, channel };
        fleet.ready(size).await;
        Ok(fleet)
    }

    async fn ready(&self, size: usize) {
        let ready = || {
            self.channel
                .status()
                .backends
                .iter()
                .filter(|backend| backend.state == BackendState::Ready)
                .count()
        };
        testkit::until("all backends to be ready", async || ready() == size).await;
    }
}

pub(crate) async fn measure(run: &Run) -> Result<()> {
    let servers = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let outcome = async { calls(run, &servers).await.and(picks(run, &servers).await) }.await;
    servers.shutdown_background();
    outcome
}

async fn calls(run: &Run, servers: &Runtime) -> Result<()> {
    let fleet = BackendFleet::new(servers, 3).await?;
    let mut plain = Vec::new();
    for address in &fleet.at[..3] {
        plain.push(tonic::transport::Endpoint::new(format!("http://{address}"))?.connect().await?);
    }
    let theirs = crate::faults::tonic_xds(Some(&fleet.bootstrap))?;
    let each = run.size(500, 2);
    let mut samples = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..run.size(15, 1) {
        samples[0].push(cpu_per_call!(plain.iter().cycle().cloned(), each, true));
        samples[1].push(cpu_per_call!(std::iter::repeat(fleet.channel.clone()), each, true));
        samples[2].push(cpu_per_call!(std::iter::repeat(theirs.clone()), each, true));
    }
    let [plain, ours, theirs] = samples.map(|samples| millis(median(samples)) * 1e3);
    run.report("client CPU for a unary call, plain tonic channels", plain, "µs", None);
    run.report("  steerway-tonic", ours / plain, "times", Some(1.0));
    run.report("  tonic-xds", theirs / plain, "times", None);
    Ok(())
}

/// With a limit of no calls at once, each call is routed, picks a backend and ends there.
async fn picks(run: &Run, servers: &Runtime) -> Result<()> {
    let sizes = [10, run.size(1000, 12)];
    let mut fleets =
        [BackendFleet::new(servers, sizes[0]).await?, BackendFleet::new(servers, sizes[1]).await?];
    for policy in ["ROUND_ROBIN", "LEAST_REQUEST", "RING_HASH"] {
        let mut samples = [Vec::new(), Vec::new()];
        for fleet in &mut fleets {
            fleet
                .control
                .put([cluster(
                    "api",
                    json!({"lb_policy": policy, "circuit_breakers": {"thresholds": [{"max_requests": 0}]}}),
                )])
                .await;
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
        for _ in 0..run.size(15, 1) {
            for (fleet, samples) in fleets.iter().zip(&mut samples) {
                samples.push(cpu_per_call!(
                    std::iter::repeat(fleet.channel.clone()),
                    run.size(1000, 2),
                    false
                ));
            }
        }
        let [few, many] = samples.map(|samples| millis(median(samples)) * 1e3);
        run.report(&format!("a call up to its pick, {policy}, {} backends", sizes[0]), few, "µs", None);
        run.report(&format!("  the same with {}", sizes[1]), many / few, "times", None);
    }

    let [_, mut large] = fleets;
    let before: Vec<_> = large.backends.iter().map(Backend::connections).collect();
    large.control.put([endpoints("api", &large.at[1..])]).await;
    testkit::until("the change", async || {
        large.backends[0].connections().1 == 0 && large.backends[sizes[1]].connections().1 == 1
    })
    .await;
    large.ready(sizes[1]).await;
    let kept = large.backends[1..sizes[1]].iter().zip(&before[1..]);
    let touched = kept.filter(|(backend, before)| backend.connections() != **before).count();
    run.report(
        &format!("other connections touched when one endpoint of {} is replaced", sizes[1]),
        touched as f64,
        "",
        Some(0.0),
    );
    Ok(())
}
