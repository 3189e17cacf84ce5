//! The outcomes of one client's calls, and how far behind the client was.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use testkit::process::Process;
use tokio::time::Instant;

use crate::Run;

const CAUSE_CHARS: usize = 100;

pub(super) type SharedStats = Arc<Mutex<CallStats>>;

#[derive(Default)]
pub(super) struct CallStats {
    served: u64,
    lost: BTreeMap<String, u64>,
    /// Requests through Envoy whose cause is yet to be read from its access log, by their paths.
    pub(super) unexplained: Vec<(String, String)>,
    /// Requests that a guard should have refused.
    pub(super) passed_guards: u64,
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

    /// Gives each lost request the cause that one of these Envoys has logged.
    pub(super) fn explain(&mut self, envoys: &[&Process]) {
        let logs =
            envoys.iter().filter(|_| !self.unexplained.is_empty()).flat_map(|envoy| envoy.access_log());
        let failures = logs.filter(|line| line["status"] != 200);
        let by_path: HashMap<_, _> = failures.map(|line| (text(&line["path"]), line)).collect();
        self.unexplained.retain(|(path, _)| {
            let Some(line) = by_path.get(path) else { return true };
            let cause = ["status", "flags", "details"].map(|field| text(&line[field])).join(" ");
            *self.lost.entry(cause).or_default() += 1;
            false
        });
    }

    pub(super) fn is_current(&self) -> bool {
        self.served > 0 && self.awaited.is_empty()
    }

    /// Returns whether each lost call has a cause, and no request has passed a guard.
    pub(super) fn report(&self, run: &Run, client: &str) -> bool {
        let lost = self.lost.values().sum::<u64>() + self.unexplained.len() as u64;
        run.report(&format!("{client}: calls"), (self.served + lost) as f64, "", None);
        run.report("  lost", lost as f64, "", None);
        for (path, seen) in self.unexplained.iter().take(10) {
            run.report(&format!("    {path}, which is in no access log: {seen}"), 1.0, "", Some(0.0));
        }
        if self.passed_guards > 0 {
            run.report("  passed a guard", self.passed_guards as f64, "", Some(0.0));
        }
        self.lost
            .iter()
            .for_each(|(cause, calls)| run.report(&format!("    {cause}"), *calls as f64, "", None));
        if let Some(longest) = self.delays.iter().max() {
            run.report(
                "  behind, median",
                crate::stats::median(self.delays.clone()).as_secs_f64(),
                "s",
                None,
            );
            run.report("  behind, longest", longest.as_secs_f64(), "s", None);
        }
        self.unexplained.is_empty() && self.passed_guards == 0
    }
}

fn text(field: &Value) -> String {
    field.as_str().map_or_else(|| field.to_string(), Into::into)
}
