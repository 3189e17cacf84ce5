//! Selects among equal replicas: another one is tried at once, and each that has failed has its own backoff.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use steerway_net::{Backoff, Candidate, PeerAddress, Resolution};

#[derive(Debug, Default)]
pub(crate) struct ReplicaSelector {
    /// The replicas that have failed, or whose stream has ended.
    records: HashMap<PeerAddress, ReplicaBackoff>,
    /// The replicas that reported themselves stale since a stream last succeeded.
    skipped: HashSet<PeerAddress>,
}

#[derive(Debug)]
struct ReplicaBackoff {
    /// The replica's last failure, if no replica has answered since.
    cause: Option<String>,
    backoff: Backoff,
    due: Instant,
}

impl ReplicaSelector {
    /// The replica to try now. A random tie-break spreads clients over those that have not failed.
    pub(crate) fn next<'a>(
        &self,
        candidates: impl Iterator<Item = &'a Candidate>,
        now: Instant,
    ) -> Option<&'a Candidate> {
        candidates.filter(|candidate| self.due(candidate).is_none_or(|due| due <= now)).min_by_key(
            |candidate| {
                (
                    self.skipped.contains(&candidate.address),
                    self.due(candidate),
                    candidate.priority,
                    fastrand::u32(..),
                )
            },
        )
    }

    /// When the replica's backoff ends, or `None` if it has none.
    pub(crate) fn due(&self, candidate: &Candidate) -> Option<Instant> {
        Some(self.records.get(&candidate.address)?.due)
    }

    pub(crate) fn forget_all_but(&mut self, candidates: &[Candidate]) {
        let listed: HashSet<_> = candidates.iter().map(|candidate| &candidate.address).collect();
        self.records.retain(|address, _| listed.contains(address));
        self.skipped.retain(|address| listed.contains(address));
    }

    /// A stale replica is skipped once, so that the others are tried. If its turn comes again, it is used.
    pub(crate) fn was_skipped(&self, address: &PeerAddress) -> bool {
        self.skipped.contains(address)
    }

    pub(crate) fn skip(&mut self, address: &PeerAddress) {
        self.skipped.insert(address.clone());
    }

    pub(crate) fn handle_failure(&mut self, address: &PeerAddress, cause: String, now: Instant) {
        let record = self.record(address, now);
        record.cause = Some(cause);
        record.due = now + record.backoff.next_delay();
    }

    /// Records the end of a stream that had been answered.
    pub(crate) fn handle_ended(&mut self, address: &PeerAddress, lifetime: Duration, now: Instant) {
        self.skipped.clear();
        self.records.values_mut().for_each(|record| record.cause = None);
        if lifetime >= Backoff::STABLE {
            // The other replicas' failures are out of date by now.
            self.records.clear();
            self.record(address, now);
        } else {
            let record = self.record(address, now);
            record.due = now + record.backoff.next_delay();
        }
    }

    fn record(&mut self, address: &PeerAddress, now: Instant) -> &mut ReplicaBackoff {
        self.records.entry(address.clone()).or_insert(ReplicaBackoff {
            cause: None,
            backoff: Backoff::default(),
            due: now,
        })
    }

    /// The last error of each replica, once all have failed.
    pub(crate) fn outage(&self, Resolution { candidates, causes }: &Resolution) -> Option<String> {
        let mut all = causes.clone();
        for candidate in candidates {
            all.push(format!("{candidate}: {}", self.records.get(&candidate.address)?.cause.as_ref()?));
        }
        all.sort_unstable();
        Some(all.join("; "))
    }
}

#[cfg(test)]
mod tests {
    use steerway_net::DialTarget;

    use super::*;

    fn replicas(count: u16) -> Resolution {
        let candidates = (1..=count).map(|port| {
            let address = PeerAddress::Tcp(([127, 0, 0, 1], port).into());
            Candidate { target: DialTarget::Fixed(address.clone()), address, priority: 0 }
        });
        Resolution { candidates: candidates.collect(), causes: Vec::new() }
    }

    #[test]
    fn another_replica_is_tried_at_once_and_the_failure_lists_all() {
        let mut selector = ReplicaSelector::default();
        let all = replicas(2);
        let now = Instant::now();
        selector.handle_failure(&all.candidates[0].address, "full".into(), now);
        assert_eq!(selector.next(all.candidates.iter(), now), Some(&all.candidates[1]));
        assert_eq!(selector.outage(&all), None);
        selector.handle_failure(&all.candidates[1].address, "denied".into(), now);
        assert_eq!(selector.next(all.candidates.iter(), now), None);
        assert_eq!(selector.outage(&all).unwrap(), "127.0.0.1:1: full; 127.0.0.1:2: denied");
    }

    #[test]
    fn each_replica_has_a_backoff_of_its_own() {
        let mut selector = ReplicaSelector::default();
        let all = replicas(2);
        let now = Instant::now();
        (0..12).for_each(|_| selector.handle_failure(&all.candidates[0].address, "down".into(), now));
        selector.handle_failure(&all.candidates[1].address, "full".into(), now);
        let pauses: Vec<_> =
            all.candidates.iter().map(|c| (selector.due(c).unwrap() - now).as_millis()).collect();
        assert!(pauses[0] >= 4000 && pauses[1] <= 300, "{pauses:?}");
    }

    #[test]
    fn a_server_that_answers_once_and_closes_causes_no_hot_loop() {
        let mut selector = ReplicaSelector::default();
        let all = replicas(1);
        let now = Instant::now();
        let mut end = |seconds| {
            selector.handle_ended(&all.candidates[0].address, Duration::from_secs(seconds), now);
            assert_eq!(selector.outage(&all), None);
            (selector.due(&all.candidates[0]).unwrap() - now).as_millis()
        };
        let pauses: Vec<_> = (0..12).map(|_| end(0)).collect();
        assert!(pauses[0] >= 200 && pauses[11] >= 4000 && pauses[11] <= 6000, "{pauses:?}");
        assert_eq!(end(60), 0);
    }

    #[test]
    fn a_stale_replica_comes_last_but_is_not_waited_for() {
        let mut selector = ReplicaSelector::default();
        let all = replicas(2);
        let now = Instant::now();
        selector.skip(&all.candidates[0].address);
        assert_eq!(selector.next(all.candidates.iter(), now), Some(&all.candidates[1]));
        selector.handle_failure(&all.candidates[1].address, "down".into(), now);
        assert_eq!(selector.next(all.candidates.iter(), now), Some(&all.candidates[0]));
    }
}
