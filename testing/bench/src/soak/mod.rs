//! Half an hour of churn and faults with real processes. `docs/testing.md` describes it.

mod backend_faults;
mod call_stats;
mod churn;
mod clients;
mod mesh;
mod requests;
mod usage;

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::Value;
use testkit::fleet::Fleet;
use testkit::serve::Serve;
use tokio::time::{Instant, sleep};

use self::backend_faults::{BACKEND_FAULTS, FailingBackend};
use self::churn::{Churn, FIRST_BACKEND};
use self::clients::Clients;
use self::mesh::Mesh;
use self::usage::UsageSamples;
use crate::Run;

#[derive(clap::Args)]
#[command(next_help_heading = "The soak")]
pub(crate) struct SoakOptions {
    /// How long it lasts
    #[arg(long, default_value_t = 30)]
    minutes: u64,
}

/// Longer than Envoy keeps a line of its access log to itself.
const LOG_FLUSH: Duration = Duration::from_secs(1);

/// A cycle of edits. Each range has the edits at which something starts and ends.
struct Cycle {
    edits: usize,
    replica_fault: Range<usize>,
    backend_fault: Range<usize>,
    bad_change: Range<usize>,
    pause: Duration,
}

#[derive(Debug, Clone, Copy)]
enum ReplicaFault {
    Kill(usize),
    Terminate(usize),
    BlackHole(usize),
}

/// Replica 0 is never ended, so that it can show a leak.
const FAULTS: [ReplicaFault; 7] = [
    ReplicaFault::Kill(1),
    ReplicaFault::BlackHole(0),
    ReplicaFault::Terminate(2),
    ReplicaFault::BlackHole(1),
    ReplicaFault::Kill(2),
    ReplicaFault::Terminate(1),
    ReplicaFault::BlackHole(2),
];

const FULL: Cycle = Cycle {
    edits: 20,
    replica_fault: 0..8,
    backend_fault: 6..11,
    bad_change: 7..13,
    pause: Duration::from_secs(3),
};
const QUICK: Cycle = Cycle {
    edits: 3,
    replica_fault: 0..1,
    backend_fault: 0..1,
    bad_change: 1..2,
    pause: Duration::from_millis(500),
};

pub(crate) async fn measure(run: &Run, options: &SoakOptions) -> Result<()> {
    let (cycle, span) = match run.quick {
        true => (QUICK, Duration::from_secs(3)),
        false => (FULL, Duration::from_secs(options.minutes * 60)),
    };
    let mut fleet = Fleet::new(&run.steerway, "");
    let mut churn = Churn::new(&fleet).await?;
    let mut backend = FailingBackend::at((churn.ip, FIRST_BACKEND).into());
    backend.restart(BACKEND_FAULTS[0]).await;
    let mut mesh = Mesh::new(&mut fleet).await?;
    fleet.relayed = true;
    fleet.start_all().await;
    mesh.start(&run.steerway, &fleet, churn.ip).await?;
    let mut clients = Clients::start(&run.steerway, &fleet, churn.ip).await?;
    let mut usage = UsageSamples::default();
    let began = Instant::now();
    let (mut cycles, mut cycles_with_load) = (0, 0);

    for fault in FAULTS.into_iter().cycle().take_while(|_| began.elapsed() < span) {
        let [of_backend, next] = [0, 1].map(|ahead| BACKEND_FAULTS[(cycles + ahead) % BACKEND_FAULTS.len()]);
        eprintln!(
            "{:>5} s: {fault:?} of a replica, and {of_backend:?} of a backend",
            began.elapsed().as_secs()
        );
        for edit in 0..cycle.edits {
            if edit == cycle.replica_fault.start {
                fault.start(&mut fleet).await;
            }
            if edit == cycle.backend_fault.start {
                backend.fail();
            }
            let is_bad = cycle.bad_change.contains(&edit);
            churn.staged_change += u32::from(std::mem::replace(&mut churn.is_bad, is_bad) != is_bad);
            clients.expect(churn.edit(&fleet).await);
            if edit == cycle.replica_fault.end {
                fault.end(&mut fleet).await;
            }
            if edit == cycle.backend_fault.end {
                backend.restart(next).await;
            }
            sleep(cycle.pause).await;
            usage.sample("replica 0", &fleet.replica(0).process, Some(fleet.replica(0))).await?;
            clients.sample(&mut usage).await?;
            mesh.sample(&mut usage).await?;
        }
        cycles += 1;
        cycles_with_load += usize::from(reports_load(fleet.replica(0)).await?);
        churn.rotate_certificates(&fleet);
        if !run.quick {
            mesh.rotate_root()?;
        }
    }

    clients.catch_up().await;
    tokio::join!(clients.stop(), mesh.stop(), sleep(LOG_FLUSH));
    run.report("edits", churn.generation.into(), "", None);
    run.report("cycles of faults, bad changes and new certificates", cycles as f64, "", None);
    run.report("  that ended without a load report", (cycles - cycles_with_load) as f64, "", Some(0.0));
    let reach = clients.reach_of_bad_changes();
    run.report("bad changes that got a request", reach.len() as f64, "", None);
    run.report("  on both Envoys", reach.iter().filter(|envoys| **envoys > 1).count() as f64, "", Some(0.0));
    run.report("calls that left their zone", churn.remote.requests() as f64, "", None);
    let [edge_is_right, mesh_is_right] = [clients.report(run), mesh.report(run)];
    ensure!(usage.report(run) || run.quick, "something grew");
    ensure!(edge_is_right && mesh_is_right, "a request has passed a guard, or was lost without a cause");
    Ok(())
}

impl ReplicaFault {
    async fn start(self, fleet: &mut Fleet) {
        match self {
            Self::Kill(index) => fleet.kill(index).await,
            Self::Terminate(index) => fleet.terminate(index).await,
            Self::BlackHole(index) => fleet.swallow_packets(index, true),
        }
    }

    async fn end(self, fleet: &mut Fleet) {
        match self {
            Self::Kill(index) | Self::Terminate(index) => fleet.start(index).await,
            Self::BlackHole(index) => fleet.swallow_packets(index, false),
        }
    }
}

/// Whether `status` shows requests to the service of the proxy `staged`.
async fn reports_load(replica: &Serve) -> Result<bool> {
    let (code, body) = testkit::http::get_with(replica.admin, "/v1/status", &[("host", "localhost")]).await;
    ensure!(code == 200, "{body}");
    let status: Value = serde_json::from_str(&body)?;
    let mut services = status["load"].as_array().into_iter().flatten();
    Ok(services.any(|load| load["service"] == "sound" && load["requests"].as_u64() > Some(0)))
}
