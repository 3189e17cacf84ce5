//! The choice among equal replicas: another one at once, and a pause for each that has failed.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use steerway_net::{Backoff, Candidate, PeerAddress, Resolution};

#[derive(Debug, Default)]
pub(crate) struct Rotation {
    /// The replicas that have failed, or whose stream has ended.
    records: HashMap<PeerAddress, Record>,
    /// Those that said they are stale, since a stream was last kept.
    passed_over: HashSet<PeerAddress>,
}

#[derive(Debug)]
struct Record {
    /// Its last failure, if no replica has answered since.
    cause: Option<String>,
    backoff: Backoff,
    due: Instant,
}

impl Rotation {
    /// The one to try now. Chance spreads clients over the replicas that have not failed.
    pub(crate) fn next<'a>(
        &self,
        candidates: impl Iterator<Item = &'a Candidate>,
        now: Instant,
    ) -> Option<&'a Candidate> {
        candidates.filter(|candidate| self.due(candidate).is_none_or(|due| due <= now)).min_by_key(
            |candidate| {
                (
                    self.passed_over.contains(&candidate.address),
                    self.due(candidate),
                    candidate.priority,
                    fastrand::u32(..),
                )
            },
        )
    }

    /// `None` if nothing is held against it.
    pub(crate) fn due(&self, candidate: &Candidate) -> Option<Instant> {
        Some(self.records.get(&candidate.address)?.due)
    }

    pub(crate) fn forget_all_but(&mut self, candidates: &[Candidate]) {
        let listed: HashSet<_> = candidates.iter().map(|candidate| &candidate.address).collect();
        self.records.retain(|address, _| listed.contains(address));
        self.passed_over.retain(|address| listed.contains(address));
    }

    /// A stale replica is left once, for the others to be tried. If its turn comes again, it will do.
    pub(crate) fn has_passed_over(&self, address: &PeerAddress) -> bool {
        self.passed_over.contains(address)
    }

    pub(crate) fn pass_over(&mut self, address: &PeerAddress) {
        self.passed_over.insert(address.clone());
    }

    pub(crate) fn handle_failure(&mut self, address: &PeerAddress, cause: String, now: Instant) {
        let record = self.record(address, now);
        (record.cause, record.due) = (Some(cause), now + record.backoff.next_delay());
    }

    /// A stream that was answered has ended.
    pub(crate) fn handle_ended(&mut self, address: &PeerAddress, lifetime: Duration, now: Instant) {
        self.passed_over.clear();
        self.records.values_mut().for_each(|record| record.cause = None);
        if lifetime >= Backoff::STABLE {
            // All that is known of the others is old by now.
            self.records.clear();
            self.record(address, now);
        } else {
            let record = self.record(address, now);
            record.due = now + record.backoff.next_delay();
        }
    }

    fn record(&mut self, address: &PeerAddress, now: Instant) -> &mut Record {
        self.records.entry(address.clone()).or_insert(Record {
            cause: None,
            backoff: Backoff::default(),
            due: now,
        })
    }

    /// Each replica's last cause, once all have failed.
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
        let (mut rotation, all, now) = (Rotation::default(), replicas(2), Instant::now());
        rotation.handle_failure(&all.candidates[0].address, "full".into(), now);
        assert_eq!(rotation.next(all.candidates.iter(), now), Some(&all.candidates[1]));
        assert_eq!(rotation.outage(&all), None);
        rotation.handle_failure(&all.candidates[1].address, "denied".into(), now);
        assert_eq!(rotation.next(all.candidates.iter(), now), None);
        assert_eq!(rotation.outage(&all).unwrap(), "127.0.0.1:1: full; 127.0.0.1:2: denied");
    }

    #[test]
    fn each_replica_has_a_backoff_of_its_own() {
        let (mut rotation, all, now) = (Rotation::default(), replicas(2), Instant::now());
        (0..12).for_each(|_| rotation.handle_failure(&all.candidates[0].address, "down".into(), now));
        rotation.handle_failure(&all.candidates[1].address, "full".into(), now);
        let pauses: Vec<_> =
            all.candidates.iter().map(|c| (rotation.due(c).unwrap() - now).as_millis()).collect();
        assert!(pauses[0] >= 4000 && pauses[1] <= 300, "{pauses:?}");
    }

    #[test]
    fn a_server_that_answers_once_and_closes_causes_no_hot_loop() {
        let (mut rotation, all, now) = (Rotation::default(), replicas(1), Instant::now());
        let mut end = |seconds| {
            rotation.handle_ended(&all.candidates[0].address, Duration::from_secs(seconds), now);
            assert_eq!(rotation.outage(&all), None);
            (rotation.due(&all.candidates[0]).unwrap() - now).as_millis()
        };
        let pauses: Vec<_> = (0..12).map(|_| end(0)).collect();
        assert!(pauses[0] >= 200 && pauses[11] >= 4000 && pauses[11] <= 6000, "{pauses:?}");
        assert_eq!(end(60), 0);
    }

    #[test]
    fn a_stale_replica_comes_last_but_is_not_waited_for() {
        let (mut rotation, all, now) = (Rotation::default(), replicas(2), Instant::now());
        rotation.pass_over(&all.candidates[0].address);
        assert_eq!(rotation.next(all.candidates.iter(), now), Some(&all.candidates[1]));
        rotation.handle_failure(&all.candidates[1].address, "down".into(), now);
        assert_eq!(rotation.next(all.candidates.iter(), now), Some(&all.candidates[0]));
    }
}
