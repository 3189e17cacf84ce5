//! Summaries of samples.

use std::time::Duration;

pub(crate) fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort_unstable();
    samples[samples.len() / 2]
}

pub(crate) fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

pub(crate) fn p99(mut samples: Vec<Duration>) -> Duration {
    let rank = (samples.len() * 99).div_ceil(100).saturating_sub(1);
    if samples.is_empty() { Duration::ZERO } else { *samples.select_nth_unstable(rank).1 }
}
