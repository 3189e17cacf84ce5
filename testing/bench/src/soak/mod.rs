//! Half an hour of churn and faults with real processes. `docs/testing.md` describes it.

mod churn;
mod clients;
mod ledger;
mod vitals;

use std::time::Duration;

use anyhow::{Result, ensure};
use testkit::fleet::Fleet;
use tokio::time::{Instant, sleep};

use self::churn::Churn;
use self::clients::Clients;
use self::vitals::Vitals;
use crate::Run;

#[derive(clap::Args)]
#[command(next_help_heading = "The soak")]
#[group(id = "soak")]
pub(crate) struct Options {
    /// How long it lasts
    #[arg(long, default_value_t = 30)]
    minutes: u64,
}

/// Each fault comes at one edit of these, and is over by the other.
struct Cycle {
    edits: usize,
    fault_ends: usize,
    pause: Duration,
}

#[derive(Debug, Clone, Copy)]
enum Fault {
    Kill(usize),
    Terminate(usize),
    BlackHole(usize),
}

/// Replica 0 is never ended, so that it can show a leak.
const FAULTS: [Fault; 7] = [
    Fault::Kill(1),
    Fault::BlackHole(0),
    Fault::Terminate(2),
    Fault::BlackHole(1),
    Fault::Kill(2),
    Fault::Terminate(1),
    Fault::BlackHole(2),
];

pub(crate) async fn measure(run: &Run, options: &Options) -> Result<()> {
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
    let (mut vitals, began, mut faults) = (Vitals::default(), Instant::now(), 0);

    for fault in FAULTS.into_iter().cycle().take_while(|_| began.elapsed() < span) {
        faults += 1;
        eprintln!("{:>5} s: {fault:?}", began.elapsed().as_secs());
        match fault {
            Fault::Kill(index) => fleet.kill(index).await,
            Fault::Terminate(index) => fleet.terminate(index).await,
            Fault::BlackHole(index) => fleet.swallow_packets(index, true),
        }
        for edit in 0..cycle.edits {
            clients.expect(churn.edit(&fleet).await);
            match fault {
                _ if edit != cycle.fault_ends => {}
                Fault::BlackHole(index) => fleet.swallow_packets(index, false),
                Fault::Kill(index) | Fault::Terminate(index) => fleet.start(index).await,
            }
            sleep(cycle.pause).await;
            vitals.sample("replica 0", &fleet.replica(0).process, Some(fleet.replica(0))).await?;
            clients.sample(&mut vitals).await?;
        }
        churn.rotate_certificates(&fleet);
    }

    clients.catch_up().await;
    run.report("edits", churn.generation.into(), "", None);
    run.report("faults, and rotations of every certificate", faults.into(), "", None);
    clients.report(run);
    ensure!(vitals.report(run) || run.quick, "something grew");
    Ok(())
}
