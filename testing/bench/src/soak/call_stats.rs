//! The outcomes of one client's calls, and how far behind the client was.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use tokio::time::Instant;

use crate::Run;

const CAUSE_CHARS: usize = 100;

#[derive(Default)]
pub(super) struct CallStats {
    served: u64,
    lost: BTreeMap<String, u64>,
    /// The generations that the client has not reached yet, and when each was written.
    awaited: VecDeque<(u16, Instant)>,
    delays: Vec<Duration>,
}

impl CallStats {
    pub(super) fn expect(&mut self, generation: u16) {
        self.awaited.push_back((generation, Instant::now()));
    }

    pub(super) fn note(&mut self, outcome: Result<u16, String>, calls: u64) {
        match outcome {
            Ok(reached) => {
                self.served += calls;
                let count = self.awaited.partition_point(|(generation, _)| *generation <= reached);
                self.delays.extend(self.awaited.drain(..count).map(|(_, written)| written.elapsed()));
            }
            Err(cause) => {
                // Without addresses and durations, so that like causes add up.
                let words = cause
                    .split_whitespace()
                    .filter(|word| word.len() <= 4 || !word.contains(char::is_numeric));
                let cause = words.collect::<Vec<_>>().join(" ").chars().take(CAUSE_CHARS).collect();
                *self.lost.entry(cause).or_default() += calls;
            }
        }
    }

    pub(super) fn is_current(&self) -> bool {
        self.served > 0 && self.awaited.is_empty()
    }

    pub(super) fn report(&self, run: &Run, client: &str) {
        let lost: u64 = self.lost.values().sum();
        run.report(&format!("{client}: calls"), (self.served + lost) as f64, "", None);
        run.report("  lost", lost as f64, "", None);
        self.lost
            .iter()
            .for_each(|(cause, calls)| run.report(&format!("    {cause}"), *calls as f64, "", None));
        let longest = self.delays.iter().max().copied().unwrap_or_default();
        run.report("  behind, median", crate::stats::median(self.delays.clone()).as_secs_f64(), "s", None);
        run.report("  behind, longest", longest.as_secs_f64(), "s", None);
    }
}
