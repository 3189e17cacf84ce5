//! The rates of false halts and of misses, from a seeded simulation of one stage: 1 of 4 Envoys, for 60 s.
//! `docs/rollouts.md` has the table that this prints.

use std::time::{Duration, Instant};

use fastrand::Rng;

use super::counts::{ALL_SUBJECTS, Counts, Evidence};
use super::judge::{Judge, Sizes, Verdict};

const TRIALS: u64 = 1000;
const TICK: f64 = 0.2;
const BAKE: Duration = Duration::from_secs(60);
const ENVOYS: usize = 4;
/// An Envoy's counts reach the coordinator up to this many ticks late: its own buffer, and the poll of its replica.
const MAX_DELAY: usize = 2;

#[derive(Clone, Copy)]
struct Scenario {
    name: &'static str,
    /// Of all Envoys together, on each changed route.
    requests_per_second: f64,
    routes: usize,
    /// The share of requests that fail anyway, and on the first route with the change.
    errors: (f64, f64),
    /// The share that fail on all Envoys from a random moment on, for a random time.
    outage: f64,
    /// How many requests fail together, as on one connection.
    burst: u64,
}

const QUIET: Scenario =
    Scenario { name: "", requests_per_second: 100.0, routes: 1, errors: (0.0, 0.0), outage: 0.0, burst: 1 };

/// Each with the most of 1,000 good changes that may halt.
const GOOD: [(Scenario, usize); 8] = [
    (Scenario { name: "1% errors, 100 a second", errors: (0.01, 0.01), ..QUIET }, 2),
    (Scenario { name: "10% errors, 1 a second", errors: (0.1, 0.1), requests_per_second: 1.0, ..QUIET }, 2),
    (
        Scenario {
            name: "30% errors, 1 in 5 seconds",
            errors: (0.3, 0.3),
            requests_per_second: 0.2,
            ..QUIET
        },
        2,
    ),
    (
        Scenario {
            name: "5% errors, 20 routes with 2 a second",
            errors: (0.05, 0.05),
            requests_per_second: 2.0,
            routes: 20,
            ..QUIET
        },
        2,
    ),
    (
        Scenario {
            name: "a total outage, 1,000 a second",
            outage: 1.0,
            requests_per_second: 1000.0,
            ..QUIET
        },
        2,
    ),
    (Scenario { name: "an outage of a third, 100 a second", outage: 0.33, ..QUIET }, 2),
    (
        Scenario { name: "1% errors in bursts of 5, 100 a second", errors: (0.01, 0.01), burst: 5, ..QUIET },
        30,
    ),
    (
        Scenario {
            name: "1% errors in bursts of 50, 1,000 a second",
            errors: (0.01, 0.01),
            burst: 50,
            requests_per_second: 1000.0,
            ..QUIET
        },
        30,
    ),
];

/// Each with the most of 1,000 bad changes that may pass.
const BAD: [(Scenario, usize); 8] = [
    (Scenario { name: "all fail, 100 a second", errors: (0.01, 1.0), ..QUIET }, 0),
    (Scenario { name: "all fail, 1 a second", errors: (0.01, 1.0), requests_per_second: 1.0, ..QUIET }, 20),
    (
        Scenario { name: "all fail, 1 in 5 seconds", errors: (0.01, 1.0), requests_per_second: 0.2, ..QUIET },
        1000,
    ),
    (
        Scenario {
            name: "all fail on 1 of 20 routes with 2 a second",
            errors: (0.01, 1.0),
            requests_per_second: 2.0,
            routes: 20,
            ..QUIET
        },
        2,
    ),
    (
        Scenario {
            name: "all fail, during an outage of a third",
            errors: (0.01, 1.0),
            outage: 0.33,
            ..QUIET
        },
        0,
    ),
    (Scenario { name: "20% fail, 10 a second", errors: (0.01, 0.2), requests_per_second: 10.0, ..QUIET }, 20),
    (Scenario { name: "5% fail, 100 a second", errors: (0.01, 0.05), ..QUIET }, 50),
    (Scenario { name: "2% fail, 100 a second", errors: (0.01, 0.02), ..QUIET }, 1000),
];

fn poisson(mean: f64, random: &mut Rng) -> u64 {
    let mut time = 0.0;
    std::iter::repeat_with(|| -(1.0 - random.f64()).ln())
        .take_while(|gap| {
            time += gap;
            time < mean
        })
        .count() as u64
}

/// Returns the seconds until the halt.
fn trial(scenario: Scenario, seed: u64) -> Option<f64> {
    let Scenario { name: _, requests_per_second, routes, errors: (usual, changed), outage, burst } = scenario;
    let mut random = Rng::with_seed(seed);
    let delays = [(); ENVOYS].map(|()| random.usize(..=MAX_DELAY));
    let outage_start = random.f64() * BAKE.as_secs_f64();
    let outage_time = outage_start..outage_start + random.f64() * 20.0;
    let labels: Vec<_> = (0..routes).map(|route| format!("route {route}")).collect();
    let (start, mut judge, mut evidence) = (Instant::now(), Judge::default(), Evidence::default());
    let mean = requests_per_second * TICK / ENVOYS as f64;
    for tick in 0.. {
        for (envoy, delay) in delays.into_iter().enumerate().filter(|(_, delay)| tick >= *delay) {
            let of_outage = if outage_time.contains(&((tick - delay) as f64 * TICK)) { outage } else { 0.0 };
            for (route, label) in labels.iter().enumerate() {
                let share = if (envoy, route) == (0, 0) { changed } else { usual }.max(of_outage);
                let errors = burst * poisson(mean * share / burst as f64, &mut random);
                let requests = errors + poisson(mean * (1.0 - share), &mut random);
                for label in [label, ALL_SUBJECTS].into_iter().filter(|_| requests > 0) {
                    evidence.add_answers(
                        label,
                        envoy == 0,
                        Counts { requests, errors, server_errors: errors },
                    );
                }
            }
        }
        let elapsed = Duration::from_secs_f64(tick as f64 * TICK);
        match judge.judge(&evidence, BAKE, start + elapsed) {
            Verdict::Worse(_) => return Some(elapsed.as_secs_f64()),
            Verdict::Fine if elapsed >= BAKE => break,
            Verdict::Fine | Verdict::Suspect => {}
        }
    }
    None
}

fn halts(scenario: Scenario) -> Vec<f64> {
    let mut times: Vec<_> = (0..TRIALS).filter_map(|seed| trial(scenario, seed)).collect();
    times.sort_by(f64::total_cmp);
    times
}

#[test]
fn good_changes_seldom_halt() {
    let results = GOOD.map(|(scenario, limit)| (scenario.name, halts(scenario).len(), limit));
    results.iter().for_each(|(name, halted, _)| println!("{name}: {halted} of {TRIALS} halt"));
    assert!(results.iter().all(|(_, halted, limit)| halted <= limit));
}

#[test]
fn bad_changes_seldom_pass() {
    let results = BAD.map(|(scenario, limit)| {
        let times = halts(scenario);
        let passed = TRIALS as usize - times.len();
        println!(
            "{}: {passed} of {TRIALS} pass; median time to the halt {:.1} s",
            scenario.name,
            times.get(times.len() / 2).unwrap_or(&f64::NAN)
        );
        passed <= limit
    });
    assert_eq!(results, [true; BAD.len()]);
}

#[test]
fn disconnects_halt_only_where_the_others_have_fewer() {
    let halts = |stage: &[u32], others: &[u32]| {
        let mut evidence = Evidence::default();
        for (is_in_stage, side) in [(true, stage), (false, others)] {
            side.iter()
                .enumerate()
                .for_each(|(envoy, &count)| evidence.add_disconnects(&envoy.to_string(), is_in_stage, count));
        }
        Judge::disconnects(&evidence, Sizes { stage: 1, others: 3 }).is_some()
    };
    // One Envoy restarts again and again, or each that takes its place is gone for good.
    assert!(halts(&[3], &[0, 1, 0]) && halts(&[1, 1, 1], &[]));
    // Two restarts, a network that fails for all, and a rolling restart of all Envoys.
    assert!(!halts(&[2], &[]) && !halts(&[4], &[3, 4, 3]) && !halts(&[1, 1, 1], &[1, 1]));
}
