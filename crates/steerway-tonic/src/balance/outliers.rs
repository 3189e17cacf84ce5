//! Outlier detection (gRFC A50). It has no clock.

use std::sync::atomic::Ordering::Relaxed;

use tokio::time::Instant;

use super::backend::Member;
use crate::resources::{Ejection, OutlierDetection};

#[derive(Debug, Default)]
pub(super) struct Record {
    ejected_at: Option<Instant>,
    /// Rises with each ejection, and falls with each interval in service.
    multiplier: u32,
}

struct Subject<'a> {
    member: &'a Member,
    record: &'a mut Record,
    calls: u32,
    success_rate: f64,
}

/// Judges the interval that ends now, for all priorities together (gRFC A75). `listed` also counts
/// those that are not needed, and so have no backend.
pub(super) fn sweep<'a>(
    config: &OutlierDetection,
    backends: impl Iterator<Item = (&'a Member, &'a mut Record)>,
    listed: usize,
    now: Instant,
) {
    let mut subjects: Vec<_> = backends
        .map(|(member, record)| {
            let (successes, failures) = (member.successes.swap(0, Relaxed), member.failures.swap(0, Relaxed));
            let calls = successes.saturating_add(failures);
            Subject { member, record, calls, success_rate: f64::from(successes) / f64::from(calls) }
        })
        .collect();

    eject(config, &config.success_rate, &mut subjects, listed, now, |rates| {
        let mean = rates.iter().sum::<f64>() / rates.len() as f64;
        let variance = rates.iter().map(|rate| (rate - mean).powi(2)).sum::<f64>() / rates.len() as f64;
        mean - variance.sqrt() * f64::from(config.success_rate.threshold) / 1000.0
    });
    eject(config, &config.failure_percentage, &mut subjects, listed, now, |_| {
        f64::from(100 - config.failure_percentage.threshold) / 100.0
    });

    for Subject { member, record, .. } in subjects {
        match record.ejected_at {
            None => record.multiplier = record.multiplier.saturating_sub(1),
            Some(since)
                if now
                    > since
                        + config.base_ejection.saturating_mul(record.multiplier).min(config.max_ejection) =>
            {
                record.ejected_at = None;
                member.ejected.store(false, Relaxed);
            }
            Some(_) => {}
        }
    }
}

/// Ejects those whose success rate is below the floor that the rates of all busy backends give.
fn eject(
    config: &OutlierDetection,
    rule: &Ejection,
    subjects: &mut [Subject<'_>],
    listed: usize,
    now: Instant,
    floor: impl Fn(&[f64]) -> f64,
) {
    let is_busy = |subject: &Subject<'_>| subject.calls >= rule.request_volume.max(1);
    let rates: Vec<_> =
        subjects.iter().filter(|subject| is_busy(subject)).map(|subject| subject.success_rate).collect();
    if rates.is_empty() || rates.len() < rule.minimum_hosts as usize {
        return;
    }
    let floor = floor(&rates);
    let mut ejected = subjects.iter().filter(|subject| subject.record.ejected_at.is_some()).count();
    for subject in subjects.iter_mut().filter(|subject| is_busy(subject) && subject.success_rate < floor) {
        let has_room = ejected * 100 < listed * config.max_ejected_percent as usize;
        if has_room && subject.record.ejected_at.is_none() && fastrand::u32(..100) < rule.enforced_percent {
            tracing::warn!(
                backend = subject.member.label,
                success_rate = subject.success_rate,
                "a backend is ejected as an outlier"
            );
            metrics::counter!(crate::call::BACKEND_CHANGES, "state" => "ejected").increment(1);
            *subject.record =
                Record { ejected_at: Some(now), multiplier: subject.record.multiplier.saturating_add(1) };
            subject.member.ejected.store(true, Relaxed);
            ejected += 1;
        }
    }
}
