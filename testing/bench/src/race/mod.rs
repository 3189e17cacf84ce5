//! `steerway-server` against go-control-plane and against the sockets alone.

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
    /// How often all contestants take their turn at a workload; the median counts
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    passes: u8,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Workload {
    FanOut,
    Tls,
    Idle,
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
                delivery(A_THIRD, Some(AtMost(0.5)), Some(AtMost(1.5))),
            ),
            Self::Tls => ("the same over TLS", delivery(A_THIRD, None, None)),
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
                    Measure { rival: Some(AtLeast(3.0)), ..plain("changes held with p99 under 1 s", "/s") },
                    plain("the generator's load at that rate", "%"),
                ],
            ),
            Self::Stalled => (
                "5% of those clients stop reading, at 1,000 changes a second",
                vec![
                    plain("p99 before they stop", "ms"),
                    Measure { own: Some(AtMost(1.1)), ..plain("the others' p99 after", "times") },
                    Measure { own: Some(AtMost(1.1)), ..plain("peak memory after", "times") },
                ],
            ),
        }
    }

    fn takes(self, Contestant { program, delta }: Contestant) -> bool {
        match (self, program) {
            (Self::Wildcard, _) => !delta,
            (Self::FanOut, ServerKind::Floor) | (Self::Stalled, ServerKind::Steerway) => delta,
            (Self::Clients, _) => delta && program != ServerKind::Snapshot,
            (Self::Stalled, _) | (_, ServerKind::Floor) => false,
            _ => true,
        }
    }

    fn enter(self, entry: &WorkloadRun<'_>) -> Result<Figures> {
        match self {
            Self::FanOut | Self::Tls => entry.fan_out(entry.run.size(10_000, 20), self == Self::Tls),
            Self::Idle => entry.idle(),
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
        for _ in 0..options.passes {
            for (contestant, figures) in &mut passes {
                figures.push(
                    workload
                        .enter(&WorkloadRun { run, cores: &cores, contestant: *contestant })
                        .with_context(|| contestant.to_string())?,
                );
            }
        }
        let results: Vec<_> =
            passes.into_iter().map(|(contestant, passes)| (contestant, medians(&passes))).collect();
        let (title, measures) = workload.describe();
        run.heading(title);
        measures.iter().enumerate().for_each(|(index, measure)| {
            compare(
                run,
                measure,
                results.iter().filter_map(|(who, figures)| Some((*who, *figures.get(index)?))).collect(),
            )
        });
        if workload == Workload::Clients {
            let lines = results.into_iter().map(|(who, figures)| (who.to_string(), figures)).collect();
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

/// Compares each of our variants with the best of go-control-plane's set-ups.
fn compare(run: &Run, measure: &Measure, figures: Vec<(Contestant, f64)>) {
    let of = |programs: &'static [ServerKind]| {
        figures.iter().filter(move |(who, _)| programs.contains(&who.program))
    };
    let better = if matches!(measure.rival, Some(AtLeast(_))) { f64::max } else { f64::min };
    let rival = of(&[ServerKind::Linear, ServerKind::Snapshot]).map(|(_, figure)| *figure).reduce(better);
    let floor = of(&[ServerKind::Floor]).map(|(_, figure)| *figure).next();
    for (who, figure) in &figures {
        let what = format!("{}: {who}", measure.what);
        let is_ours = who.program == ServerKind::Steerway;
        run.report_against(&what, *figure, measure.unit, if is_ours { measure.own } else { None });
        for (other, against, target) in
            [("the rival's best", rival, measure.rival), ("the floor", floor, measure.floor)]
        {
            if let Some(against) = against
                && is_ours
                && target.is_some()
            {
                run.report_against(&format!("  against {other}"), figure / against, "times", target);
            }
        }
    }
}
