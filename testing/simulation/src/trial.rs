//! One seed: faults, and then the wait until every client has converged.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use fastrand::Rng;
use futures_util::future::OptionFuture;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use crate::chaos::Chaos;
use crate::invariants::{InvariantChecker, RunStats};
use crate::network::SimNetwork;
use crate::{log, mesh, process, runtime};

/// A dead stream counts against a full replica's cap for 30 s, a client backs off for up to 6 s between attempts and
/// may spend 5 s on a dead replica, and an old cluster lingers for up to 9 s.
pub(crate) const RECOVERY: Duration = Duration::from_secs(50);
const CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// About twice the most that has been seen, for all processes together.
const BOUND: PeakUsage = PeakUsage { tasks: 800, sockets: 400, heap_kib: 26 << 10 };

#[derive(Serialize, Deserialize)]
pub(crate) struct TrialResult {
    pub(crate) seed: u64,
    pub(crate) trace: u64,
    pub(crate) recovery: Duration,
    pub(crate) stats: RunStats,
    pub(crate) peak: PeakUsage,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct PeakUsage {
    pub(crate) tasks: usize,
    pub(crate) sockets: usize,
    pub(crate) heap_kib: usize,
}

pub(crate) fn run(seed: u64) -> Result<TrialResult> {
    let folder = tempfile::tempdir()?;
    // tokio would catch a task's panic, and the programs would carry on.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{}", panic.to_string().replace('\n', " "));
        std::process::exit(1);
    }));
    process::seed_entropy(seed);
    let simulate = || {
        fastrand::seed(seed);
        let runtime = runtime::build()?;
        let outcome = runtime.block_on(run_seed(seed, folder.path()));
        // What would run as the programs are dropped is no part of the trial.
        std::mem::forget(runtime);
        outcome
    };
    // A new thread has drawn no entropy yet.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, simulate)?;
        thread.join().map_err(|_| anyhow!("the simulation panicked"))?
    })
}

async fn run_seed(seed: u64, folder: &Path) -> Result<TrialResult> {
    process::start_wall_clock();
    log::start();
    let mut random = Rng::with_seed(!seed);
    let checker = InvariantChecker::default();
    let mut peak = PeakUsage::default();
    let network = SimNetwork::new(random.fork());
    let chaos = Arc::new(Chaos::new(folder, network.clone(), checker.clone(), random)?);
    let _calls: Vec<_> =
        chaos.fleet.callers.iter().map(|caller| checker.spawn(caller.clone().run())).collect();
    let forgeries = chaos.fleet.forger.as_ref().map(|forger| forger.run(&chaos.fleet.members, &checker));
    let recovery = tokio::select! {
        Err(error) = watch(&chaos, &checker, &network, &mut peak) => return Err(error),
        Some(Err(error)) = OptionFuture::from(forgeries) => return Err(error),
        recovery = recover(chaos.clone()) => recovery?,
    };
    Ok(TrialResult { seed, trace: network.packets.trace(), recovery, stats: checker.result()?, peak })
}

async fn recover(chaos: Arc<Chaos>) -> Result<Duration> {
    let config = chaos.clone().run().await?;
    tracing::info!("the faults have stopped");
    let stopped = Instant::now();
    loop {
        match chaos.fleet.check_converged(&config) {
            Err(_) if stopped.elapsed() < RECOVERY => sleep(CHECK_INTERVAL).await,
            held => {
                held.with_context(|| format!("{RECOVERY:?} after the last fault"))?;
                let recovery = stopped.elapsed();
                let rest = async {
                    if config.has_rollouts {
                        chaos.check_halt(&config).await
                    } else {
                        chaos.check_load(&config).await
                    }
                };
                return tokio::try_join!(rest, chaos.check_rotation()).map(|_| recovery);
            }
        }
    }
}

async fn watch(
    chaos: &Chaos,
    checker: &InvariantChecker,
    network: &SimNetwork,
    peak: &mut PeakUsage,
) -> Result<Infallible> {
    loop {
        sleep(CHECK_INTERVAL).await;
        checker.result()?;
        chaos.check_last_good()?;
        mesh::check_members(&chaos.fleet.members)?;
        peak.tasks = peak.tasks.max(tokio::runtime::Handle::current().metrics().num_alive_tasks());
        peak.sockets = peak.sockets.max(network.open_sockets());
        peak.heap_kib = peak.heap_kib.max(process::heap_kib());
        let is_bounded =
            peak.tasks <= BOUND.tasks && peak.sockets <= BOUND.sockets && peak.heap_kib <= BOUND.heap_kib;
        ensure!(is_bounded, "something piles up: {peak:?} is past {BOUND:?}");
    }
}
