//! Half an hour of churn and faults with real processes. `docs/testing.md` describes it.

mod call_stats;
mod churn;
mod clients;
mod usage;

use std::time::Duration;

use anyhow::{Result, ensure};
use testkit::fleet::Fleet;
use tokio::time::{Instant, sleep};

use self::churn::Churn;
use self::clients::Clients;
use self::usage::UsageSamples;
use crate::Run;

#[derive(clap::Args)]
#[command(next_help_heading = "The soak")]
pub(crate) struct SoakOptions {
    /// How long it lasts
    #[arg(long, default_value_t = 30)]
    minutes: u64,
}

/// A cycle of edits. Its fault starts at the first edit, and ends at the edit `fault_ends`.
struct Cycle {
    edits: usize,
    fault_ends: usize,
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

pub(crate) async fn measure(run: &Run, options: &SoakOptions) -> Result<()> {
    let (cycle, span) = match run.quick {
        true => {
            (Cycle { edits: 3, fault_ends: 1, pause: Duration::from_millis(500) }, Duration::from_secs(3))
        }
        false => (
            Cycle { edits: 20, fault_ends: 8, pause: Duration::from_secs(3) },
            Duration::from_secs(options.minutes * 60),
        ),
    };
    let mut fleet = Fleet::new(&run.steerway, "");
    let mut churn = Churn::new(&fleet).await;
    fleet.relayed = true;
    fleet.start_all().await;
    let clients = Clients::start(&run.steerway, &fleet, churn.ip).await?;
    let mut usage = UsageSamples::default();
    let began = Instant::now();
    let mut faults = 0;

    for fault in FAULTS.into_iter().cycle().take_while(|_| began.elapsed() < span) {
        faults += 1;
        eprintln!("{:>5} s: {fault:?}", began.elapsed().as_secs());
        match fault {
            ReplicaFault::Kill(index) => fleet.kill(index).await,
            ReplicaFault::Terminate(index) => fleet.terminate(index).await,
            ReplicaFault::BlackHole(index) => fleet.swallow_packets(index, true),
        }
        for edit in 0..cycle.edits {
            clients.expect(churn.edit(&fleet).await);
            match fault {
                _ if edit != cycle.fault_ends => {}
                ReplicaFault::BlackHole(index) => fleet.swallow_packets(index, false),
                ReplicaFault::Kill(index) | ReplicaFault::Terminate(index) => fleet.start(index).await,
            }
            sleep(cycle.pause).await;
            usage.sample("replica 0", &fleet.replica(0).process, Some(fleet.replica(0))).await?;
            clients.sample(&mut usage).await?;
        }
        churn.rotate_certificates(&fleet);
    }

    clients.catch_up().await;
    run.report("edits", churn.generation.into(), "", None);
    run.report("faults, and rotations of every certificate", faults.into(), "", None);
    clients.report(run);
    ensure!(usage.report(run) || run.quick, "something grew");
    Ok(())
}
