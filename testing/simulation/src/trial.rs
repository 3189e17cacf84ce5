//! One seed: faults, and then the wait until every client holds the truth.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use crate::chaos::Chaos;
use crate::judge::{Judge, Tally};
use crate::network::Network;
use crate::{log, process, runtime};

/// A dead stream keeps its seat on a full replica for 30 s, a client pauses for up to 6 s between attempts
/// and may spend 5 s on a dead replica, and an old cluster lingers for up to 9 s.
pub(crate) const RECOVERY: Duration = Duration::from_secs(50);
const LOOKS: Duration = Duration::from_millis(250);
/// About twice the most that has been seen, for all processes together.
const BOUND: Usage = Usage { tasks: 250, sockets: 125, heap_kib: 9 << 10 };

#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) seed: u64,
    pub(crate) trace: u64,
    pub(crate) recovery: Duration,
    pub(crate) tally: Tally,
    pub(crate) peak: Usage,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub(crate) tasks: usize,
    pub(crate) sockets: usize,
    pub(crate) heap_kib: usize,
}

pub(crate) fn run(seed: u64) -> Result<Outcome> {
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
        let outcome = runtime.block_on(play(seed, folder.path()));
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

async fn play(seed: u64, folder: &Path) -> Result<Outcome> {
    log::start();
    let (mut random, judge, mut peak) = (Rng::with_seed(!seed), Judge::default(), Usage::default());
    let network = Network::new(random.fork());
    let chaos = Arc::new(Chaos::new(folder, network.clone(), judge.clone(), random)?);
    let _calls: Vec<_> = chaos.fleet.callers.iter().map(|caller| judge.spawn(caller.clone().run())).collect();
    let recovery = tokio::select! {
        Err(error) = watch(&judge, &network, &mut peak) => return Err(error),
        recovery = recover(chaos) => recovery?,
    };
    Ok(Outcome { seed, trace: network.trace(), recovery, tally: judge.verdict()?, peak })
}

async fn recover(chaos: Arc<Chaos>) -> Result<Duration> {
    let truth = chaos.clone().run().await?;
    tracing::info!("the faults have stopped");
    let stopped = Instant::now();
    loop {
        match chaos.fleet.holds(&truth) {
            Err(_) if stopped.elapsed() < RECOVERY => sleep(LOOKS).await,
            held => {
                return held
                    .map(|()| stopped.elapsed())
                    .with_context(|| format!("{RECOVERY:?} after the last fault"));
            }
        }
    }
}

async fn watch(judge: &Judge, network: &Network, peak: &mut Usage) -> Result<Infallible> {
    loop {
        sleep(LOOKS).await;
        judge.verdict()?;
        peak.tasks = peak.tasks.max(tokio::runtime::Handle::current().metrics().num_alive_tasks());
        peak.sockets = peak.sockets.max(network.open_sockets());
        peak.heap_kib = peak.heap_kib.max(process::heap_kib());
        let is_bounded =
            peak.tasks <= BOUND.tasks && peak.sockets <= BOUND.sockets && peak.heap_kib <= BOUND.heap_kib;
        ensure!(is_bounded, "something piles up: {peak:?} is past {BOUND:?}");
    }
}
