//! Whether a backend has acknowledged the calls that it was sent. It has no socket or clock.
//!
//! A call is acknowledged by any frame of its own stream or a later one, or by the answer to a probe that followed it.
//! Other bytes prove nothing, since a peer that no longer receives may still send.

use std::time::{Duration, Instant};

/// How long a call goes unacknowledged before a probe. It also bounds the rate of probes, which servers limit.
const PROBE_AFTER: Duration = Duration::from_millis(40);
/// The least time that a probe may take, before the connection gets no more calls.
const MIN_PROBE_TIMEOUT: Duration = Duration::from_millis(30);
/// A probe that takes longer is held up by an outage, and says nothing of the path.
const MAX_ROUND_TRIP: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum AckStatus {
    InTime,
    /// In time as far as is known; send a probe now.
    Probe,
    Overdue,
    /// Overdue for so long that the peer has stopped receiving, whatever it still sends.
    Unanswered,
}

/// A moment, and the newest stream at that moment.
#[derive(Debug, Clone, Copy)]
struct Checkpoint {
    stream: u32,
    at: Instant,
}

#[derive(Debug)]
pub(super) struct AckMonitor {
    newest: Checkpoint,
    acknowledged_stream: u32,
    /// The call that is being timed.
    awaited: Option<Checkpoint>,
    probe: Option<Checkpoint>,
    /// Smoothed over the probes, so that a peer that is always slow to answer is not overdue. A quick call resets it.
    round_trip: Duration,
}

impl AckMonitor {
    /// The SETTINGS of the handshake count as the first probe.
    pub(super) fn new(round_trip: Duration, now: Instant) -> Self {
        let start = Checkpoint { stream: 0, at: now };
        Self { newest: start, acknowledged_stream: 0, awaited: None, probe: Some(start), round_trip }
    }

    pub(super) fn handle_opened(&mut self, stream: u32, now: Instant) {
        if stream > self.newest.stream {
            self.newest = Checkpoint { stream, at: now };
        }
    }

    pub(super) fn handle_frame(&mut self, stream: u32) {
        self.acknowledged_stream = self.acknowledged_stream.max(stream.min(self.newest.stream));
    }

    /// Only one probe can be in flight, so an earlier one stays.
    pub(super) fn handle_probe_sent(&mut self, now: Instant) {
        self.probe.get_or_insert(Checkpoint { stream: self.newest.stream, at: now });
    }

    pub(super) fn handle_probe_answered(&mut self, now: Instant) {
        let Some(probe) = self.probe.take() else { return };
        self.handle_frame(probe.stream);
        let sample = now - probe.at;
        if sample <= MAX_ROUND_TRIP {
            self.round_trip = (self.round_trip * 3 + sample) / 4;
        }
    }

    /// The status, and when it may next change by time alone.
    pub(super) fn poll(&mut self, now: Instant) -> (AckStatus, Option<Instant>) {
        if let Some(answered) = self.awaited.take_if(|awaited| awaited.stream <= self.acknowledged_stream) {
            self.round_trip = self.round_trip.min(now - answered.at);
        }
        if self.newest.stream <= self.acknowledged_stream {
            return (AckStatus::InTime, None);
        }
        let awaited = self.awaited.get_or_insert(self.newest);
        let probe_due = awaited.at + PROBE_AFTER;
        let Some(probe) = self.probe else {
            return if now < probe_due {
                (AckStatus::InTime, Some(probe_due))
            } else {
                (AckStatus::Probe, None)
            };
        };
        let overdue = probe_due.max(probe.at) + MIN_PROBE_TIMEOUT.max(self.round_trip * 2);
        let unanswered = overdue + MAX_ROUND_TRIP;
        if now < overdue {
            (AckStatus::InTime, Some(overdue))
        } else if now < unanswered {
            (AckStatus::Overdue, Some(unanswered))
        } else {
            (AckStatus::Unanswered, None)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a call every 10 ms for 5 s against a peer that answers only probes, each after `delay(when it was sent)`.
    /// Returns the milliseconds in which the connection was overdue, and the number of probes.
    fn run(delay: impl Fn(u64) -> u64) -> (Vec<u64>, usize) {
        let start = Instant::now();
        let mut monitor = AckMonitor::new(Duration::ZERO, start);
        let mut answer_at = delay(0);
        let mut overdue = Vec::new();
        let mut probes = 0;
        for millis in 0..5000 {
            let now = start + Duration::from_millis(millis);
            monitor.handle_opened(millis as u32 / 10 * 2 + 1, now);
            if millis == answer_at {
                monitor.handle_probe_answered(now);
            }
            match monitor.poll(now).0 {
                AckStatus::InTime => {}
                AckStatus::Overdue | AckStatus::Unanswered => overdue.push(millis),
                AckStatus::Probe => {
                    monitor.handle_probe_sent(now);
                    answer_at = millis + delay(millis);
                    probes += 1;
                }
            }
        }
        (overdue, probes)
    }

    #[test]
    fn slow_calls_cost_few_probes_and_are_never_overdue() {
        let (overdue, probes) = run(|_| 1);
        assert_eq!(overdue, [0; 0]);
        assert!(probes <= 125, "{probes}");
    }

    #[test]
    fn a_peer_that_stops_receiving_is_overdue_within_70_ms_and_until_it_answers() {
        for fault in 1000..1100 {
            let (overdue, _) = run(|sent| if (fault..3000).contains(&sent) { 3000 - sent } else { 1 });
            assert!(overdue[0] <= fault + 80 && overdue.last() == Some(&2999), "{fault}: {}", overdue[0]);
        }
    }

    #[test]
    fn a_path_that_is_always_slow_stops_being_overdue() {
        let (overdue, _) = run(|_| 200);
        assert!(overdue.iter().all(|&millis| millis < 1000), "{:?}", overdue.last());
    }

    #[test]
    fn frames_of_earlier_calls_acknowledge_nothing() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let mut monitor = AckMonitor::new(Duration::ZERO, start);
        monitor.handle_probe_answered(start);
        monitor.handle_opened(3, start);
        assert_eq!(monitor.poll(start), (AckStatus::InTime, Some(at(40))));
        monitor.handle_probe_sent(at(40));
        monitor.handle_frame(1);
        assert_eq!(monitor.poll(at(70)), (AckStatus::Overdue, Some(at(1070))));
        assert_eq!(monitor.poll(at(1070)).0, AckStatus::Unanswered);
        monitor.handle_frame(3);
        assert_eq!(monitor.poll(at(1071)), (AckStatus::InTime, None));
    }
}
