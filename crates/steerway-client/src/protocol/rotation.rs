//! The choice among equal replicas: another one at once, and a pause only when all have been tried.

use std::time::Duration;

use crate::net::{Address, Backoff};

#[derive(Debug, Default)]
pub(crate) struct Rotation {
    /// The replicas whose streams have ended in this round, and why.
    tried: Vec<(Address, String)>,
    backoff: Backoff,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Next {
    pub(crate) pause: Duration,
    /// Each replica's cause, if the round has ended without an answer.
    pub(crate) failure: Option<String>,
}

impl Rotation {
    /// Lower is tried first. Chance spreads clients over the replicas that have not failed.
    pub(crate) fn rank(&self, address: &Address) -> (Option<usize>, u32) {
        (self.tried.iter().position(|(tried, _)| tried == address), fastrand::u32(..))
    }

    pub(crate) fn handle_unreachable(&mut self, causes: String) -> Next {
        self.tried.clear();
        Next { pause: self.backoff.next_delay(), failure: Some(causes) }
    }

    /// A stream to one of `replicas` addresses has ended after `lifetime`.
    pub(crate) fn handle_ended(
        &mut self,
        (address, replicas): (Address, usize),
        cause: String,
        answered: bool,
        lifetime: Duration,
    ) -> Next {
        let stable = lifetime >= Backoff::STABLE;
        if stable {
            *self = Self::default();
        }
        let came_round = self.tried.iter().any(|(tried, _)| *tried == address);
        self.tried.retain(|(tried, _)| *tried != address);
        self.tried.push((address, cause));
        if (stable && answered) || (!came_round && self.tried.len() < replicas) {
            return Next { pause: Duration::ZERO, failure: None };
        }
        let mut causes: Vec<_> =
            self.tried.drain(..).map(|(address, cause)| format!("{address}: {cause}")).collect();
        causes.sort_unstable();
        Next { pause: self.backoff.next_delay(), failure: (!answered).then(|| causes.join("; ")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replica(port: u16) -> Address {
        Address::Tcp(([127, 0, 0, 1], port).into())
    }

    #[test]
    fn another_replica_is_tried_at_once_and_the_failure_lists_all() {
        let mut rotation = Rotation::default();
        let first = rotation.handle_ended((replica(1), 2), "full".into(), false, Duration::ZERO);
        assert_eq!(first, Next { pause: Duration::ZERO, failure: None });
        assert!(rotation.rank(&replica(2)) < rotation.rank(&replica(1)));
        let second = rotation.handle_ended((replica(2), 2), "denied".into(), false, Duration::ZERO);
        assert_eq!(second.failure.unwrap(), "127.0.0.1:1: full; 127.0.0.1:2: denied");
    }

    #[test]
    fn a_server_that_answers_once_and_closes_causes_no_hot_loop() {
        let mut rotation = Rotation::default();
        let mut end = |seconds| {
            rotation.handle_ended((replica(1), 1), "closed".into(), true, Duration::from_secs(seconds))
        };
        let pauses: Vec<_> = (0..12).map(|_| end(0).pause.as_millis()).collect();
        assert!(pauses[0] >= 200 && pauses[11] >= 4000 && pauses[11] <= 6000, "{pauses:?}");
        assert_eq!(end(60), Next { pause: Duration::ZERO, failure: None });
    }
}
