//! `steerway-server` against go-control-plane and against the sockets alone.

mod churn;
mod content;
mod deliveries;
mod floor;
mod frames;
mod load_generator;
mod ours;
mod raw_stream;
mod testbed;
mod workloads;

use anyhow::{Context, Result};
use clap::ValueEnum;

pub(crate) use self::floor::FloorServer;
pub(crate) use self::ours::SteerwayServer;
use self::testbed::Contestant;
pub(crate) use self::testbed::ServerKind;
use self::workloads::{Figures, WorkloadRun};
use crate::Run;
use crate::cores::Cores;
use crate::plot::Plot;
use crate::report::Threshold::{self, AtLeast, AtMost};

#[derive(clap::Args)]
#[command(next_help_heading = "The race")]
pub(crate) struct RaceOptions {
    /// Only these workloads
    #[arg(long, value_delimiter = ',')]
    workload: Vec<Workload>,
    /// Only these contestants
    #[arg(long, value_delimiter = ',')]
    contestant: Vec<ServerKind>,
    /// How often all contestants take their turn at a workload; the median counts [default: 3, or 1 with --quick]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..))]
    passes: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Workload {
    FanOut,
    Tls,
    Idle,
    IdleLarge,
    Herd,
    Churn,
    Wildcard,
    Stalled,
    Clients,
}

#[derive(Default)]
struct Measure {
    what: &'static str,
    unit: &'static str,
    /// The targets for Steerway: absolute, as a ratio to go-control-plane's best, and to the floor.
    own: Option<Threshold>,
    rival: Option<Threshold>,
    floor: Option<Threshold>,
}

const A_THIRD: Option<Threshold> = Some(AtMost(1.0 / 3.0));

impl Workload {
    fn describe(self) -> (&'static str, Vec<Measure>) {
        let plain = |what, unit| Measure { what, unit, ..Default::default() };
        let delivery = |rival, last, floor| {
            vec![
                Measure { rival, floor, ..plain("server CPU for a delivery", "µs") },
                Measure { rival: last, ..plain("until the last client has it, p99", "ms") },
                plain("the generator's CPU for a delivery", "µs"),
            ]
        };
        match self {
            Self::FanOut => (
                "one endpoint change to 10,000 subscribers",
                delivery(Some(AtMost(0.4)), Some(AtMost(0.5)), Some(AtMost(1.8))),
            ),
            Self::Tls => ("the same over TLS", delivery(Some(AtMost(0.4)), None, None)),
            Self::Wildcard => (
                "one cluster of 5,000 changes, to 500 SotW clients",
                delivery(A_THIRD, None, Some(AtMost(2.0))),
            ),
            Self::Clients => ("one endpoint change to a growing number of subscribers", Vec::new()),
            Self::Idle => (
                "10,000 idle streams, each with 100 clusters and their endpoints",
                vec![
                    Measure {
                        own: Some(AtMost(32.0)),
                        rival: Some(AtMost(0.25)),
                        ..plain("resident memory for each", "KiB")
                    },
                    plain("still resident after they have left", "KiB"),
                ],
            ),
            Self::IdleLarge => (
                "2,000 idle streams, each once sent 2,000 clusters and their endpoints",
                vec![Measure { own: Some(AtMost(32.0)), ..plain("resident memory for each", "KiB") }],
            ),
            Self::Herd => (
                "1,000 clients connect at once, each to 1,000 clusters and their endpoints",
                vec![
                    Measure { rival: A_THIRD, ..plain("server CPU", "s") },
                    Measure { rival: A_THIRD, ..plain("peak memory", "MiB") },
                    plain("the generator's CPU", "s"),
                    Measure { own: Some(AtMost(0.0)), ..plain("resources sent again after a restart", "") },
                ],
            ),
            Self::Churn => (
                "churn: 10,000 services, 5,000 clients of 20 each",
                vec![
                    Measure {
                        rival: Some(AtLeast(3.0)),
                        ..plain("changes held for a minute with p99 under 1 s", "/s")
                    },
                    plain("the generator's load at that rate", "%"),
                ],
            ),
            Self::Stalled => (
                "100 more clients follow all services and stop reading, at 1,000 changes a second",
                vec![
                    plain("the others' p99 before", "ms"),
                    Measure { own: Some(AtLeast(100.0)), ..plain("the stalled sockets that are full", "%") },
                    plain("the others' p99 while they are full", "ms"),
                    plain("memory for each stalled client", "KiB"),
                    Measure {
                        own: Some(AtMost(1.1)),
                        ..plain("memory 10 s later, against that when they filled", "times")
                    },
                ],
            ),
        }
    }

    fn takes(self, Contestant { program, delta }: Contestant) -> bool {
        match (self, program) {
            (Self::Wildcard, _) => !delta,
            (Self::FanOut, ServerKind::Floor) | (Self::Stalled, ServerKind::Steerway) => delta,
            (Self::Clients, _) => delta && program != ServerKind::Snapshot,
            (Self::IdleLarge, _) => program == ServerKind::Steerway,
            (Self::Stalled, _) | (_, ServerKind::Floor) => false,
            _ => true,
        }
    }

    fn enter(self, entry: &WorkloadRun<'_>) -> Result<Figures> {
        match self {
            Self::FanOut | Self::Tls => entry.fan_out(entry.run.size(10_000, 20), self == Self::Tls),
            Self::Idle => entry.idle(entry.run.size(100, 5), entry.run.size(10_000, 20)),
            Self::IdleLarge => entry.idle(entry.run.size(2000, 10), entry.run.size(2000, 5)),
            Self::Herd => entry.herd(),
            Self::Churn => entry.churn(),
            Self::Wildcard => entry.wildcard(),
            Self::Stalled => entry.stalled(),
            Self::Clients => client_counts(entry.run)?
                .into_iter()
                .map(|clients| Ok(entry.fan_out(clients, false)?[0]))
                .collect(),
        }
    }
}

/// The last count is as many as the limit of open files and one address's ports allow.
fn client_counts(run: &Run) -> Result<Vec<usize>> {
    let most = (rlimit::Resource::NOFILE.get_soft()? as usize).saturating_sub(1000).min(25_000);
    Ok(if run.quick { vec![2, 20] } else { vec![100, 1000, 10_000, most] })
}

pub(crate) fn measure(run: &Run, options: &RaceOptions) -> Result<()> {
    let cores = Cores::divide()?;
    let all = ServerKind::value_variants()
        .iter()
        .filter(|program| options.contestant.is_empty() || options.contestant.contains(program));
    let all: Vec<_> =
        all.flat_map(|&program| [true, false].map(|delta| Contestant { program, delta })).collect();
    for &workload in Workload::value_variants()
        .iter()
        .filter(|one| options.workload.is_empty() || options.workload.contains(one))
    {
        let mut passes: Vec<_> =
            all.iter().filter(|&&one| workload.takes(one)).map(|&one| (one, Vec::new())).collect();
        for _ in 0..options.passes.map_or(run.size(3, 1), usize::from) {
            for (contestant, figures) in &mut passes {
                figures.push(
                    workload
                        .enter(&WorkloadRun { run, cores: &cores, contestant: *contestant })
                        .with_context(|| contestant.to_string())?,
                );
            }
        }
        let (title, measures) = workload.describe();
        run.heading(title);
        for (index, measure) in measures.iter().enumerate() {
            let of_measure = |(who, passes): &(Contestant, Vec<Figures>)| {
                Some((*who, passes.iter().map(|pass| pass.get(index).copied()).collect::<Option<_>>()?))
            };
            compare(run, measure, &passes.iter().filter_map(of_measure).collect::<Vec<_>>());
        }
        if workload == Workload::Clients {
            let lines = passes.iter().map(|(who, passes)| (who.to_string(), medians(passes))).collect();
            run.plot(
                "clients",
                &Plot {
                    x: "subscribers",
                    y: "server CPU for a delivery",
                    unit: "µs",
                    sizes: client_counts(run)?,
                    lines,
                },
            )?;
        }
    }
    Ok(())
}

fn medians(passes: &[Figures]) -> Figures {
    let median = |index: usize| {
        let mut figures: Vec<_> = passes.iter().map(|pass| pass[index]).collect();
        figures.sort_by(f64::total_cmp);
        figures[figures.len() / 2]
    };
    (0..passes[0].len()).map(median).collect()
}

/// Compares each of our variants with the best of go-control-plane's set-ups in the same pass.
fn compare(run: &Run, measure: &Measure, figures: &[(Contestant, Vec<f64>)]) {
    let better = if matches!(measure.rival, Some(AtLeast(_))) { f64::max } else { f64::min };
    let best = |programs: &[ServerKind], pass: usize| {
        let theirs = figures.iter().filter(|(who, _)| programs.contains(&who.program));
        theirs.map(|(_, passes)| passes[pass]).reduce(better)
    };
    for (who, passes) in figures {
        let is_ours = who.program == ServerKind::Steerway;
        let what = format!("{}: {who}", measure.what);
        run.report_passes(&what, passes.clone(), measure.unit, if is_ours { measure.own } else { None });
        let rivals = ("the rival's best", &[ServerKind::Linear, ServerKind::Snapshot][..], measure.rival);
        for (other, programs, target) in [rivals, ("the floor", &[ServerKind::Floor], measure.floor)] {
            let ratio = |(pass, own): (usize, &f64)| Some(own / best(programs, pass)?);
            if let Some(ratios) = passes.iter().enumerate().map(ratio).collect()
                && is_ours
                && target.is_some()
            {
                run.report_passes(&format!("  against {other}"), ratios, "times", target);
            }
        }
    }
}
