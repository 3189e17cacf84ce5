//! Many seeds, each in a process of its own: libraries keep random state for the life of one.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::{StreamExt, stream};
use tokio::process::Command;

use crate::trial::{RECOVERY, TrialResult};

/// A timeout in real time: virtual time stands still while a task spins.
const WAIT_LIMIT: Duration = Duration::from_secs(120);
/// One seed in this many is run twice.
const REPLAYED: u64 = 25;

async fn run_seed(seed: u64) -> Result<TrialResult> {
    let mut command = Command::new(std::env::current_exe()?);
    // These variables would set flags of the simulated programs.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"STEERWAY_"))
    {
        command.env_remove(name);
    }
    let ended = command.arg(format!("--seed={seed}")).kill_on_drop(true).output();
    let output = tokio::time::timeout(WAIT_LIMIT, ended).await.context("something spins")??;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", log.lines().last().unwrap_or("it died"));
    Ok(serde_json::from_slice(&output.stdout)?)
}

async fn run_and_replay(seed: u64) -> Result<TrialResult> {
    let outcome = run_seed(seed).await?;
    if seed.is_multiple_of(REPLAYED) {
        ensure!(run_seed(seed).await?.trace == outcome.trace, "it does not replay exactly");
    }
    Ok(outcome)
}

pub(crate) fn run(seeds: Range<u64>, max_failures: usize) -> Result<()> {
    let mut passed = Vec::new();
    let mut failed = 0;
    let mut trials = stream::iter(seeds)
        .map(async |seed| (seed, run_and_replay(seed).await))
        .buffered(std::thread::available_parallelism()?.get());
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        while failed < max_failures
            && let Some((seed, outcome)) = trials.next().await
        {
            match outcome {
                Ok(outcome) => passed.push(outcome),
                Err(error) => {
                    println!("seed {seed}: {error:#}");
                    failed += 1;
                }
            }
            if (passed.len() + failed).is_multiple_of(500) {
                println!("{} seeds so far", passed.len() + failed);
            }
        }
        drop(trials);
    });
    summarize(&mut passed);
    if failed > 0 {
        bail!("{failed} seeds failed; `cargo xtask simulate --seed N` replays one, with its log");
    }
    Ok(())
}

fn summarize(passed: &mut [TrialResult]) {
    passed.sort_by_key(|outcome| outcome.recovery);
    let Some((median, slowest)) = passed.get(passed.len() / 2).zip(passed.last()) else { return };
    let sum = |of: fn(&TrialResult) -> usize| passed.iter().map(of).sum::<usize>();
    let most = |of: fn(&TrialResult) -> usize| passed.iter().map(of).max().unwrap_or_default();
    println!(
        "{} seeds passed, with {} faults, {} edits of which {} were bad, and {} moves of a route on an unbroken stream",
        passed.len(),
        sum(|outcome| outcome.stats.faults),
        sum(|outcome| outcome.stats.edits),
        sum(|outcome| outcome.stats.bad_edits),
        sum(|outcome| outcome.stats.checked_moves),
    );
    println!(
        "{} of the faults hit a source; {} guarded routes were tried, {} CSRs named another, and {} requests were reported",
        sum(|outcome| outcome.stats.source_faults),
        sum(|outcome| outcome.stats.checked_guards),
        sum(|outcome| outcome.stats.forged_requests),
        sum(|outcome| outcome.stats.reported_requests),
    );
    println!(
        "all had converged {:.1?} after the last fault at the median, and after {:.1?} in seed {}; {RECOVERY:?} are allowed",
        median.recovery, slowest.recovery, slowest.seed,
    );
    println!(
        "at most {} tasks, {} sockets and {} KiB of heap",
        most(|outcome| outcome.peak.tasks),
        most(|outcome| outcome.peak.sockets),
        most(|outcome| outcome.peak.heap_kib),
    );
}
