//! The schedule of weighted round robin (gRFC A58).

use metrics::Label;

use super::backend_weight::Weight;
use crate::telemetry;

/// No backend gets less than this part of the mean weight, or it could not report that it has recovered.
const MIN_RATIO: f64 = 0.01;
/// No backend counts as more than this many times the median, so that one wrong report cannot draw all calls.
const MAX_RATIO: f64 = 100.0;
/// 2⁶⁴ divided by the golden ratio. Its multiples are spread evenly over any stretch of the sequence.
const GOLDEN_STEP: u64 = 0x9E37_79B9_7F4A_7C15;

/// Where each backend's part of the unit interval ends.
#[derive(Debug)]
pub(super) struct Schedule(Vec<f64>);

impl Schedule {
    /// `None` while fewer than two backends have a weight. One without gets the mean.
    pub(super) fn new(weights: &[Weight]) -> Option<Self> {
        let usable = |weight: &Weight| if let Weight::Usable(value) = weight { Some(*value) } else { None };
        let mut known: Vec<_> = weights.iter().filter_map(usable).collect();
        if known.len() < 2 {
            return None;
        }
        known.sort_unstable_by(f64::total_cmp);
        let median = known[(known.len() - 1) / 2];
        let relative = |weight: f64| (weight / median).min(MAX_RATIO);
        let mean = known.iter().copied().map(relative).sum::<f64>() / known.len() as f64;
        let mut total = 0.0;
        let mut ends: Vec<_> = (weights.iter())
            .map(|weight| {
                total += usable(weight).map_or(mean, relative).max(mean * MIN_RATIO);
                total
            })
            .collect();
        ends.iter_mut().for_each(|end| *end /= total);
        Some(Self(ends))
    }

    /// The backend of the call with this number.
    pub(super) fn backend(&self, sequence: usize) -> usize {
        let point = (sequence as u64).wrapping_mul(GOLDEN_STEP) as f64 / u64::MAX as f64;
        self.0.partition_point(|&end| end <= point).min(self.0.len() - 1)
    }
}

/// Records one update of a schedule (gRFC A78).
pub(super) fn record(weights: &[Weight], has_schedule: bool, labels: &[Label]) {
    let count =
        |name: &'static str, count: usize| metrics::counter!(name, labels.iter()).increment(count as u64);
    let with = |state| weights.iter().filter(|weight| **weight == state).count();
    count(telemetry::WRR_FALLBACK, usize::from(!has_schedule));
    count(telemetry::WRR_NOT_YET_USABLE, with(Weight::NotYetUsable));
    count(telemetry::WRR_STALE, with(Weight::Stale));
    let histogram = metrics::histogram!(telemetry::WRR_WEIGHTS, labels.iter());
    for weight in weights {
        histogram.record(if let Weight::Usable(value) = weight { *value } else { 0.0 });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_hundred_calls_follow_the_weights() {
        let weights = [Weight::Usable(10.0), Weight::Usable(40.0), Weight::Stale, Weight::Usable(25.0)];
        let schedule = Schedule::new(&weights).unwrap();
        for start in [0, 7, 1_000_003, usize::MAX - 100] {
            let mut calls = [0_u32; 4];
            (start..start + 100).for_each(|sequence| calls[schedule.backend(sequence)] += 1);
            assert!(calls.iter().zip([10, 40, 25, 25]).all(|(got, due)| got.abs_diff(due) <= 2), "{calls:?}");
        }
        assert!(Schedule::new(&[Weight::Usable(1.0), Weight::NotYetUsable]).is_none());
    }

    #[test]
    fn an_absurd_weight_starves_no_other_backend() {
        let schedule =
            Schedule::new(&[Weight::Usable(1e300), Weight::Usable(1.0), Weight::Usable(1e-300)]).unwrap();
        assert!((0..3).all(|backend| (0..1000).any(|sequence| schedule.backend(sequence) == backend)));
    }
}
