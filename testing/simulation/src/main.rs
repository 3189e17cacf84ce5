//! The real `serve`, `agent` and channel on a simulated network, under a virtual clock.
//! `docs/testing.md` says what is simulated and what is checked.

mod backend;
mod caller;
mod chaos;
mod desired_config;
mod envoy;
mod fleet;
mod http;
mod invariants;
mod keys;
mod log;
mod mesh;
mod network;
mod process;
mod program;
mod runtime;
mod seeds;
mod sources;
mod trial;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
struct Args {
    /// How many seeds to run
    #[arg(long, default_value_t = 10_000)]
    seeds: u64,
    /// The first of them
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// Stop once this many have failed
    #[arg(long, default_value_t = 10)]
    max_failures: usize,
    /// Replay this one seed, and print its log
    #[arg(long, conflicts_with_all = ["seeds", "from"])]
    seed: Option<u64>,
}

fn main() -> ExitCode {
    // The error goes on one line, and the last, where the runner of many seeds looks for it.
    run(Args::parse()).map_or_else(
        |error| {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(args: Args) -> Result<()> {
    match args.seed {
        Some(seed) => {
            println!("{}", serde_json::to_string(&trial::run(seed)?)?);
            Ok(())
        }
        None => seeds::run(args.from..args.from + args.seeds, args.max_failures),
    }
}
