//! Turns the readings of Envoy's hosts into reports. Envoy only counts connect failures, so it takes two
//! readings to tell whether they are recent.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use prost::Message;
use steerway_xds::internal::{FailingEndpoint, HealthReport};

use super::clusters::{HostCounters, HostState};

/// How long a connect failure is reported if nothing is sent to the endpoint afterwards.
const RECENT: Duration = Duration::from_secs(60);
const MAX_TRACKED_HOSTS: usize = 100_000;
/// What an endpoint's tag and length, and a report's other fields, take at most.
const ENDPOINT_OVERHEAD: usize = 5;
const REPORT_OVERHEAD: usize = 128;

/// A host that has ever had a connect failure.
struct TrackedHost {
    counters: HostCounters,
    /// When a failure was last seen, unless the host has taken a request since.
    failed_at: Option<Instant>,
}

pub(super) struct HostTracker {
    /// By a hash of the cluster and the address.
    hosts: HashMap<u64, TrackedHost>,
    hasher: RandomState,
    /// The last complete reading, or else Envoy's start.
    read_at: Instant,
}

/// One pass over all hosts. If it is dropped unfinished, the tracker stays as it was.
pub(super) struct Reading<'a> {
    tracker: &'a mut HostTracker,
    now: Instant,
    hosts: HashMap<u64, TrackedHost>,
    /// Sorted, so that the order in which Envoy lists its clusters does not change the report.
    failing: BTreeSet<FailingEndpoint>,
    is_truncated: bool,
}

impl HostTracker {
    pub(super) fn new(envoy_started: Instant) -> Self {
        Self { hosts: HashMap::new(), hasher: RandomState::new(), read_at: envoy_started }
    }

    pub(super) fn begin(&mut self, now: Instant) -> Reading<'_> {
        Reading { tracker: self, now, hosts: HashMap::new(), failing: BTreeSet::new(), is_truncated: false }
    }
}

impl Reading<'_> {
    pub(super) fn add(&mut self, host: &HostState<'_>) {
        let fails_to_connect = self.track_connect_failures(host);
        if !(fails_to_connect || host.is_ejected || host.fails_health_check) {
            return;
        }
        self.failing.insert(FailingEndpoint {
            cluster: host.cluster.into(),
            address: host.address.to_string(),
            is_ejected: host.is_ejected,
            fails_health_check: host.fails_health_check,
            fails_to_connect,
        });
        if self.failing.len() > HealthReport::MAX_ENDPOINTS {
            self.failing.pop_last();
            self.is_truncated = true;
        }
    }

    /// Returns whether connections to the host have failed recently.
    fn track_connect_failures(&mut self, host: &HostState<'_>) -> bool {
        let counters = host.counters;
        if counters.connect_failures == 0 {
            return false;
        }
        if self.hosts.len() >= MAX_TRACKED_HOSTS {
            self.is_truncated = true;
            return false;
        }
        let key = self.tracker.hasher.hash_one((host.cluster, host.address));
        // The counters start again when a host is removed and added.
        let last = (self.tracker.hosts.get(&key))
            .filter(|last| last.counters.connect_failures <= counters.connect_failures);
        let before = last.map(|last| last.counters).unwrap_or_default();
        let has_failed = counters.connect_failures > before.connect_failures;
        let took_requests = counters.requests != before.requests;
        // After a long pause, nothing tells when the failures happened.
        let is_recent = self.now - self.tracker.read_at <= RECENT;
        let failed_at = if has_failed && is_recent && (!took_requests || counters.active_connections == 0) {
            Some(self.now)
        } else if took_requests {
            None
        } else {
            last.and_then(|last| last.failed_at)
        };
        self.hosts.insert(key, TrackedHost { counters, failed_at });
        failed_at.is_some_and(|at| self.now - at < RECENT)
    }

    pub(super) fn finish(self) -> HealthReport {
        self.tracker.hosts = self.hosts;
        self.tracker.read_at = self.now;
        let mut report = HealthReport { is_truncated: self.is_truncated, ..Default::default() };
        let mut bytes = REPORT_OVERHEAD;
        for endpoint in self.failing {
            bytes += endpoint.encoded_len() + ENDPOINT_OVERHEAD;
            if bytes > HealthReport::MAX_BYTES {
                report.is_truncated = true;
                break;
            }
            report.failing.push(endpoint);
        }
        report
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Step {
        second: u64,
        counters: HostCounters,
        is_reported: bool,
    }

    fn step(
        second: u64,
        [connect_failures, requests, active_connections]: [u64; 3],
        is_reported: bool,
    ) -> Step {
        Step {
            second,
            counters: HostCounters { connect_failures, active_connections, requests },
            is_reported,
        }
    }

    fn host(cluster: &str, counters: HostCounters) -> HostState<'_> {
        let address = "10.0.0.1:80".parse().unwrap();
        HostState { cluster, address, is_ejected: false, fails_health_check: false, counters }
    }

    #[test]
    fn only_recent_connect_failures_are_reported() {
        let start = Instant::now();
        let mut tracker = HostTracker::new(start);
        for Step { second, counters, is_reported } in [
            step(2, [0, 5, 1], false),
            // The backend stops between two readings, and stays down.
            step(4, [1, 9, 0], true),
            step(6, [1, 9, 0], true),
            // It takes a request again.
            step(8, [1, 10, 1], false),
            // One failure among working connections.
            step(10, [2, 900, 4], false),
            // Attempts time out, and count as active while they last.
            step(12, [5, 900, 3], true),
            step(70, [5, 900, 0], true),
            step(72, [5, 900, 0], false),
            // The host was removed and added.
            step(74, [1, 0, 0], true),
            // These failures may be as old as the pause.
            step(900, [7, 0, 0], false),
            step(902, [8, 0, 0], true),
        ] {
            let mut reading = tracker.begin(start + Duration::from_secs(second));
            reading.add(&host("web", counters));
            assert_eq!(reading.finish().failing.len(), usize::from(is_reported), "at {second} s");
        }
    }

    #[test]
    fn a_report_keeps_the_limits_whatever_the_order_of_the_hosts() {
        for name_bytes in [10, 2000] {
            let report = |numbers: Vec<usize>| {
                let mut tracker = HostTracker::new(Instant::now());
                let mut reading = tracker.begin(Instant::now());
                for number in numbers {
                    let cluster = format!("{number:0name_bytes$}");
                    reading.add(&HostState { is_ejected: true, ..host(&cluster, HostCounters::default()) });
                }
                reading.finish()
            };
            let forward = report((0..5000).collect());
            assert_eq!(forward, report((0..5000).rev().collect()));
            assert!(
                forward.is_truncated && (50..=HealthReport::MAX_ENDPOINTS).contains(&forward.failing.len())
            );
            assert!(forward.to_request().len() <= HealthReport::MAX_BYTES);
        }
    }
}
