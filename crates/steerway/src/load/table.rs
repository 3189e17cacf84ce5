//! The sums of all load reports: since the start for the metrics, and over the last minute for status.

use std::collections::{BTreeMap, VecDeque};
use std::ops::AddAssign;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use steerway_model::Name;
use tokio::time::Instant;

const WINDOW: Duration = Duration::from_secs(60);
/// Reports that arrive within this time leave the window together.
const BUCKET: Duration = Duration::from_secs(5);
/// A row without reports is dropped after this long.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// Past this many pairs of a service and a zone, new ones share the row `OTHER_SERVICES`.
const MAX_ROWS: usize = 10_000;
const OTHER_SERVICES: &str = "(other services)";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct LoadKey {
    pub(crate) service: Name,
    /// The zone of the backends.
    pub(crate) zone: Option<Name>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LoadCounts {
    /// Those that have ended.
    pub(crate) requests: u64,
    pub(crate) errors: u64,
    /// The requests of callers that are known to be in another zone.
    pub(crate) cross_zone: u64,
    /// The requests that their callers sent to no backend. They are in none of the other counts.
    pub(crate) dropped: u64,
}

impl AddAssign for LoadCounts {
    fn add_assign(&mut self, Self { requests, errors, cross_zone, dropped }: Self) {
        self.requests = self.requests.saturating_add(requests);
        self.errors = self.errors.saturating_add(errors);
        self.cross_zone = self.cross_zone.saturating_add(cross_zone);
        self.dropped = self.dropped.saturating_add(dropped);
    }
}

#[derive(Debug, Default)]
pub(crate) struct LoadTable(Mutex<Rows>);

#[derive(Debug, Default)]
struct Rows {
    by_key: BTreeMap<LoadKey, Row>,
    pruned_at: Option<Instant>,
}

#[derive(Debug, Default)]
struct Row {
    total: LoadCounts,
    /// Each with its start, the newest first.
    buckets: VecDeque<(Instant, LoadCounts)>,
}

impl LoadTable {
    pub(super) fn add(&self, report: impl IntoIterator<Item = (LoadKey, LoadCounts)>, now: Instant) {
        let mut rows = self.0.lock();
        rows.prune(now);
        for (mut key, counts) in report {
            if rows.by_key.len() >= MAX_ROWS && !rows.by_key.contains_key(&key) {
                key = LoadKey { service: OTHER_SERVICES.into(), zone: None };
            }
            let Row { total, buckets } = rows.by_key.entry(key).or_default();
            *total += counts;
            match buckets.front_mut() {
                Some((start, sum)) if now < *start + BUCKET => *sum += counts,
                _ => {
                    buckets.retain(|(start, _)| now < *start + WINDOW);
                    buckets.push_front((now, counts));
                }
            }
        }
    }

    pub(super) fn totals(&self, now: Instant) -> Vec<(LoadKey, LoadCounts)> {
        let mut rows = self.0.lock();
        rows.prune(now);
        rows.by_key.iter().map(|(key, row)| (key.clone(), row.total)).collect()
    }

    /// Of one service, or of all.
    pub(crate) fn last_minute(&self, service: Option<&str>, now: Instant) -> Vec<(LoadKey, LoadCounts)> {
        let rows = self.0.lock();
        let wanted = rows.by_key.iter().filter(|(key, _)| service.is_none_or(|name| *name == *key.service));
        let sum = |(key, row): (&LoadKey, &Row)| {
            let mut sum = LoadCounts::default();
            row.buckets
                .iter()
                .filter(|(start, _)| now < *start + WINDOW)
                .for_each(|(_, counts)| sum += *counts);
            (sum != LoadCounts::default()).then(|| (key.clone(), sum))
        };
        wanted.filter_map(sum).collect()
    }
}

impl Rows {
    fn prune(&mut self, now: Instant) {
        if self.pruned_at.is_none_or(|at| now >= at + WINDOW) {
            self.pruned_at = Some(now);
            self.by_key
                .retain(|_, row| row.buckets.front().is_some_and(|(start, _)| now < *start + IDLE_TIMEOUT));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(service: &str, requests: u64) -> (LoadKey, LoadCounts) {
        (LoadKey { service: service.into(), zone: None }, LoadCounts { requests, ..Default::default() })
    }

    #[test]
    fn a_report_counts_for_a_minute_and_in_the_total_until_its_row_is_idle() {
        let (table, start) = (LoadTable::default(), Instant::now());
        let after = |seconds| start + Duration::from_secs(seconds);
        for seconds in (0..100).step_by(10) {
            table.add([row("web", 10)], after(seconds));
        }
        assert_eq!(table.last_minute(None, after(95)), [row("web", 60)]);
        assert_eq!(table.last_minute(Some("cart"), after(95)), []);
        assert_eq!(table.last_minute(None, after(150)), []);
        assert_eq!(table.totals(after(150)), [row("web", 100)]);
        assert_eq!(table.totals(after(90) + IDLE_TIMEOUT), []);
    }

    #[test]
    fn rows_past_the_limit_share_one_and_counts_saturate() {
        let (table, now) = (LoadTable::default(), Instant::now());
        table.add((0..MAX_ROWS + 5).map(|number| row(&number.to_string(), 1)), now);
        table.add([row("0", u64::MAX)], now);
        assert_eq!(table.totals(now).len(), MAX_ROWS + 1);
        assert_eq!(table.totals(now)[..2], [row(OTHER_SERVICES, 5), row("0", u64::MAX)]);
    }
}
