//! Whether the Envoys of a stage answer clearly worse than the others, or disconnect more.
//!
//! Both sides are counted over the same time, so an outage that hits all Envoys makes no difference between them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::counts::{ALL_SUBJECTS, Counts, Evidence, Sides};

/// Fewer errors than this are never evidence.
const MIN_ERRORS: u64 = 5;
/// The stage's error rate must be higher by this much, and its odds of an error this many times as high.
const MIN_EXCESS: f64 = 0.02;
const MIN_ODDS_RATIO: f64 = 3.0;
/// The G statistic that chance reaches about once in 100,000 comparisons.
const MIN_G: f64 = 18.0;
/// Reports arrive at different moments, so one side may show the start of an outage first. A finding must outlast that.
const CONFIRMATION: Duration = Duration::from_secs(1);
const MIN_CONFIRMATION: Duration = Duration::from_millis(600);
/// A stage is cut off if each other Envoy has had this many requests, and each of its own less than a tenth as many.
const MIN_REQUESTS_OF_OTHERS: u64 = 50;
const MIN_DISCONNECTS: u64 = 3;

/// How many Envoys are connected.
pub(crate) type Sizes = Sides<usize>;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Finding {
    /// That of the subject.
    pub(crate) label: String,
    /// What the Envoys of the stage did, with the figures.
    pub(crate) text: String,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    Fine,
    /// The stage must not end before this is settled.
    Suspect,
    Worse(Finding),
}

#[derive(Debug, Default)]
pub(crate) struct Judge {
    suspect_since: Option<Instant>,
    /// By label: of all errors of the stage, and of its server errors.
    dispersions: BTreeMap<String, [Dispersion; 2]>,
}

/// How much more the errors vary from one report to the next than chance explains. Requests that fail together, as on
/// one connection, are one piece of evidence and not many.
#[derive(Debug, Default)]
struct Dispersion {
    errors: u64,
    requests: u64,
    reports: u32,
    /// The sum over the reports of errors² / requests.
    squares: f64,
}

impl Dispersion {
    /// Takes the sums so far, and returns Pearson's estimate, which is 1 for independent errors.
    fn update(&mut self, (errors, requests): (u64, u64)) -> f64 {
        // The counts of a replica that has gone are missing.
        if requests < self.requests || errors < self.errors {
            *self = Self::default();
        }
        if requests > self.requests {
            self.squares += ((errors - self.errors) as f64).powi(2) / (requests - self.requests) as f64;
            (self.errors, self.requests, self.reports) = (errors, requests, self.reports + 1);
        }
        if self.reports < 2 || errors == 0 || errors >= requests {
            return 1.0;
        }
        let rate = errors as f64 / requests as f64;
        ((self.squares - errors as f64 * rate) / (rate * (1.0 - rate)) / f64::from(self.reports - 1)).max(1.0)
    }
}

impl Judge {
    pub(crate) fn judge(&mut self, evidence: &Evidence, bake: Duration, now: Instant) -> Verdict {
        let Some(finding) = self.worst_answers(evidence) else {
            self.suspect_since = None;
            return Verdict::Fine;
        };
        let confirmation = (bake / 4).clamp(MIN_CONFIRMATION, CONFIRMATION);
        if now >= *self.suspect_since.get_or_insert(now) + confirmation {
            Verdict::Worse(finding)
        } else {
            Verdict::Suspect
        }
    }

    /// A connection that is refused reaches no log, so this is judged at the end of the bake time, by what is missing.
    pub(crate) fn cut_off(evidence: &Evidence, label: &str, sizes: Sizes) -> Option<Finding> {
        let Sides { stage, others } = evidence.answers.get(label)?;
        let each = |counts: &Counts, size: usize| counts.requests.checked_div(size as u64);
        let (own, of_others) = (each(stage, sizes.stage)?, each(others, sizes.others)?);
        (of_others >= MIN_REQUESTS_OF_OTHERS && own < of_others / 10).then(|| Finding {
            label: label.into(),
            text: format!("got {own} requests each, against {of_others} for each of the others"),
        })
    }

    /// Whether one side has reported nothing, where the other's figures call for a comparison.
    pub(crate) fn lacks_a_side(evidence: &Evidence, sizes: Sizes) -> bool {
        evidence.answers.get(ALL_SUBJECTS).is_some_and(|Sides { stage, others }| {
            stage.requests == 0 && others.requests >= MIN_ERRORS * sizes.others as u64
                || others.requests == 0 && sizes.others > 0 && stage.errors >= MIN_ERRORS
        })
    }

    /// A restart of a replica or of all Envoys disconnects both sides alike.
    pub(crate) fn disconnects(evidence: &Evidence, sizes: Sizes) -> Option<String> {
        let Sides { stage, others } = &evidence.disconnects;
        let most = |side: &BTreeMap<String, u32>| side.values().max().map_or(0, |&most| u64::from(most));
        let (own, of_others) =
            (evidence.disconnects_in_stage(), others.values().copied().map(u64::from).sum::<u64>());
        let each = |count: u64, size: usize| count as f64 / size.max(1) as f64;
        let is_one_looping = most(stage) >= MIN_DISCONNECTS && most(stage) >= most(others) + 2;
        let are_all_leaving =
            own >= MIN_DISCONNECTS && each(own, sizes.stage) >= 2.0 * each(of_others, sizes.others) + 2.0;
        // Others take the places of Envoys that do not come back, and must not all be lost in turn.
        let is_lost_twice = stage.len() >= 2 * sizes.stage.max(1) && others.is_empty();
        (is_one_looping || are_all_leaving || is_lost_twice)
            .then(|| format!("disconnected {own} times, against {of_others} for the others"))
    }

    fn worst_answers(&mut self, evidence: &Evidence) -> Option<Finding> {
        // Each subject is one more chance of a false finding.
        let threshold = MIN_G + 2.0 * (evidence.answers.len().max(1) as f64).ln();
        let mut worse = Vec::new();
        for (label, Sides { stage, others }) in &evidence.answers {
            let all = [(stage.errors, stage.requests), (others.errors, others.requests)];
            let server = [(stage.server_errors, stage.requests), (others.server_errors, others.requests)];
            let dispersions = self.dispersions.entry(label.clone()).or_default();
            for ((kind, sides), dispersion) in
                [("an error", all), ("a server error", server)].into_iter().zip(dispersions)
            {
                let dispersion = dispersion.update(sides[0]);
                let g = g_if_worse(sides).map(|g| g / dispersion).filter(|&g| g >= threshold);
                worse.extend(g.map(|g| (g, label, kind, sides)));
            }
        }
        // A single route says more than the sum of all.
        let (_, label, kind, [own, others]) =
            worse.into_iter().max_by(|a, b| b.1.is_empty().cmp(&a.1.is_empty()).then(a.0.total_cmp(&b.0)))?;
        let share = |(errors, requests): (u64, u64)| {
            format!("{errors} of {requests} requests ({:.0}%)", 100.0 * errors as f64 / requests as f64)
        };
        let text = format!("answered {} with {kind}, against {} for the others", share(own), share(others));
        Some(Finding { label: label.clone(), text })
    }
}

/// Takes the errors and the requests of the stage, and of the others. `None` unless the difference is large.
fn g_if_worse([own, others]: [(u64, u64); 2]) -> Option<f64> {
    let cells = |(errors, requests): (u64, u64)| [errors as f64, requests.saturating_sub(errors) as f64];
    let ([a, b], [c, d]) = (cells(own), cells(others));
    let is_large = a / (a + b) - c / (c + d) >= MIN_EXCESS && a * d >= MIN_ODDS_RATIO * b * c;
    let term = |count: f64| if count > 0.0 { count * count.ln() } else { 0.0 };
    let sum = |counts: &[f64]| counts.iter().copied().map(term).sum::<f64>();
    (own.0 >= MIN_ERRORS && is_large)
        .then(|| 2.0 * (sum(&[a, b, c, d, a + b + c + d]) - sum(&[a + b, c + d, a + c, b + d])))
}
