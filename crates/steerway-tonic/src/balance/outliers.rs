//! Outlier detection (gRFC A50). It has no clock.

use std::sync::atomic::Ordering::Relaxed;

use tokio::time::Instant;

use super::subchannel::Subchannel;
use crate::resources::{EjectionRule, OutlierDetectionSettings};

#[derive(Debug, Default)]
pub(super) struct EjectionState {
    ejected_at: Option<Instant>,
    /// Rises with each ejection, and falls with each interval in service.
    multiplier: u32,
}

struct IntervalStats<'a> {
    subchannel: &'a Subchannel,
    ejection: &'a mut EjectionState,
    calls: u32,
    success_rate: f64,
}

/// Evaluates the interval that ends now, for all priorities together (gRFC A75). `listed` also counts the endpoints of
/// unused priorities, which have no subchannel.
pub(super) fn sweep<'a>(
    config: &OutlierDetectionSettings,
    backends: impl Iterator<Item = (&'a Subchannel, &'a mut EjectionState)>,
    listed: usize,
    now: Instant,
) {
    let mut all_stats: Vec<_> = backends
        .map(|(subchannel, ejection)| {
            let successes = subchannel.successes.swap(0, Relaxed);
            let failures = subchannel.failures.swap(0, Relaxed);
            let calls = successes.saturating_add(failures);
            IntervalStats {
                subchannel,
                ejection,
                calls,
                success_rate: f64::from(successes) / f64::from(calls),
            }
        })
        .collect();

    eject(config, &config.success_rate, &mut all_stats, listed, now, |rates| {
        let mean = rates.iter().sum::<f64>() / rates.len() as f64;
        let variance = rates.iter().map(|rate| (rate - mean).powi(2)).sum::<f64>() / rates.len() as f64;
        mean - variance.sqrt() * f64::from(config.success_rate.threshold) / 1000.0
    });
    eject(config, &config.failure_percentage, &mut all_stats, listed, now, |_| {
        f64::from(100 - config.failure_percentage.threshold) / 100.0
    });

    for IntervalStats { subchannel, ejection, .. } in all_stats {
        match ejection.ejected_at {
            None => ejection.multiplier = ejection.multiplier.saturating_sub(1),
            Some(since)
                if now
                    > since
                        + config
                            .base_ejection
                            .saturating_mul(ejection.multiplier)
                            .min(config.max_ejection) =>
            {
                ejection.ejected_at = None;
                subchannel.ejected.store(false, Relaxed);
            }
            Some(_) => {}
        }
    }
}

/// Ejects the backends whose success rate is below the floor that the rates of all busy backends give.
fn eject(
    config: &OutlierDetectionSettings,
    rule: &EjectionRule,
    all_stats: &mut [IntervalStats<'_>],
    listed: usize,
    now: Instant,
    floor: impl Fn(&[f64]) -> f64,
) {
    let is_busy = |stats: &IntervalStats<'_>| stats.calls >= rule.request_volume.max(1);
    let rates: Vec<_> =
        all_stats.iter().filter(|stats| is_busy(stats)).map(|stats| stats.success_rate).collect();
    if rates.is_empty() || rates.len() < rule.minimum_hosts as usize {
        return;
    }
    let floor = floor(&rates);
    let mut ejected = all_stats.iter().filter(|stats| stats.ejection.ejected_at.is_some()).count();
    for stats in all_stats.iter_mut().filter(|stats| is_busy(stats) && stats.success_rate < floor) {
        let has_room = ejected * 100 < listed * config.max_ejected_percent as usize;
        if has_room && stats.ejection.ejected_at.is_none() && fastrand::u32(..100) < rule.enforced_percent {
            tracing::warn!(
                backend = stats.subchannel.label,
                success_rate = stats.success_rate,
                "a backend is ejected as an outlier"
            );
            metrics::counter!(crate::telemetry::BACKEND_CHANGES, "state" => "ejected").increment(1);
            *stats.ejection = EjectionState {
                ejected_at: Some(now),
                multiplier: stats.ejection.multiplier.saturating_add(1),
            };
            stats.subchannel.ejected.store(true, Relaxed);
            ejected += 1;
        }
    }
}
