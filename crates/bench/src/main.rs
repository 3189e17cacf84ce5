//! Speed and memory, measured. `docs/performance.md` gives the method and the figures.

mod agent;
mod channel;
mod envoy;
mod faults;
mod serve;
mod store;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Args {
    #[command(subcommand)]
    part: Option<Part>,
    /// What to measure [default: all but the faults]
    suites: Vec<Suite>,
    /// Tiny sizes, only to show that the benchmark works
    #[arg(long)]
    quick: bool,
}

/// What the suite `faults` starts this program again for.
#[derive(clap::Subcommand)]
enum Part {
    #[command(hide = true)]
    Trial(faults::Trial),
    #[command(hide = true)]
    Load(faults::Load),
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Suite {
    /// The cost of one change against the number of services
    Store,
    /// Loading files, the delay of an edit, and the memory of a stream
    Serve,
    /// Real Envoy's start and warming
    Envoy,
    /// The CPU that a call through the channel takes
    Channel,
    /// The agent's memory and delay, and how soon it gets past a failed replica
    Agent,
    /// Calls lost to dead backends and servers, by us, tonic-xds and grpcio; takes ten minutes
    Faults,
}

/// What every suite is given.
struct Run {
    quick: bool,
    steerway: PathBuf,
}

impl Run {
    fn size(&self, full: usize, quick: usize) -> usize {
        if self.quick { quick } else { full }
    }

    /// Prints a figure, and whether it is within its target.
    fn report(&self, what: &str, value: f64, unit: &str, at_most: Option<f64>) {
        let verdict = match at_most.filter(|_| !self.quick) {
            Some(limit) => {
                format!("{} the target of {limit}", if value <= limit { "meets" } else { "MISSES" })
            }
            None => String::new(),
        };
        println!("{what:<72} {value:>9.2} {unit:<6} {verdict}");
    }
}

fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort_unstable();
    samples[samples.len() / 2]
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args = Args::parse();
    match args.part {
        Some(Part::Trial(trial)) => return trial.run().await,
        Some(Part::Load(load)) => return load.run().await,
        None => {}
    }
    let steerway =
        std::env::current_exe().context("cannot find the benchmark's own folder")?.with_file_name("steerway");
    let run = Run { quick: args.quick, steerway };
    rlimit::increase_nofile_limit(u64::MAX)?;
    let usual = [Suite::Store, Suite::Serve, Suite::Envoy, Suite::Channel, Suite::Agent];
    for suite in if args.suites.is_empty() { &usual[..] } else { &args.suites } {
        match suite {
            Suite::Store => store::measure(&run).await?,
            Suite::Serve => serve::measure(&run).await?,
            Suite::Envoy => envoy::measure(&run).await?,
            Suite::Channel => channel::measure(&run).await?,
            Suite::Agent => agent::measure(&run).await?,
            Suite::Faults => faults::measure()?,
        }
    }
    Ok(())
}
