//! When to probe a silent peer, when to doubt it and when to give it up. It has no socket or clock.
//!
//! Doubt is quick, since all it does is steer new work elsewhere, and any byte undoes it. Giving up
//! ends the calls under way, so it is slow. A slow call is neither: its peer answers the probe.

use std::time::{Duration, Instant};

#[derive(Debug, Clone, Copy)]
pub(super) struct Liveness {
    /// Silence after something was sent, before a probe.
    after_request: Duration,
    /// Silence of any kind, before a probe.
    idle: Duration,
    /// Silence after a probe, before doubt. On a long path it is a few round trips instead.
    patience: Duration,
    /// Silence after a probe, before the connection is closed.
    pub(super) fatal: Duration,
    /// How long the peer's kernel may leave data or keepalives unacknowledged.
    pub(super) unacknowledged: Duration,
    pub(super) tcp_keepalive: Duration,
}

impl Liveness {
    pub(super) const SERVER: Self = Self {
        after_request: Duration::from_secs(1),
        idle: Duration::from_secs(10),
        patience: Duration::from_secs(1),
        // Ends a dead stream before a resource that was asked for on it is taken for missing.
        fatal: Duration::from_secs(10),
        unacknowledged: Duration::from_secs(11),
        tcp_keepalive: Duration::from_secs(5),
    };

    pub(super) const BACKEND: Self = Self {
        after_request: Duration::from_millis(150),
        idle: Duration::from_secs(30),
        patience: Duration::from_millis(200),
        // Its kernel answers, so it may only be busy.
        fatal: Duration::from_secs(120),
        unacknowledged: Duration::from_secs(20),
        tcp_keepalive: Duration::from_secs(10),
    };
}

/// However often there is a hint of trouble, a peer that answers is probed no more often than this.
const HINT_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Alive,
    /// Alive as far as is known; send a probe now.
    Probe,
    Doubtful,
    Dead,
}

#[derive(Debug)]
pub(super) struct Monitor {
    limits: Liveness,
    last_heard: Instant,
    probe_due: Instant,
    probed: Option<Instant>,
}

impl Monitor {
    pub(super) fn new(mut limits: Liveness, round_trip: Duration, now: Instant) -> Self {
        limits.patience = limits.patience.max(round_trip * 4).min(limits.fatal / 2);
        Self { limits, last_heard: now, probe_due: now + limits.idle, probed: None }
    }

    pub(super) fn handle_bytes(&mut self, now: Instant) {
        (self.last_heard, self.probe_due, self.probed) = (now, now + self.limits.idle, None);
    }

    pub(super) fn handle_request(&mut self, now: Instant) {
        self.probe_due = self.probe_due.min(now + self.limits.after_request);
    }

    pub(super) fn handle_hint(&mut self) {
        self.probe_due = self.probe_due.min(self.last_heard + HINT_INTERVAL);
    }

    /// The verdict, and when it may next change by time alone.
    pub(super) fn poll(&mut self, now: Instant) -> (Verdict, Instant) {
        let Liveness { patience, fatal, .. } = self.limits;
        match self.probed {
            None if now < self.probe_due => (Verdict::Alive, self.probe_due),
            None => (Verdict::Probe, *self.probed.insert(now) + patience),
            Some(probed) if now < probed + patience => (Verdict::Alive, probed + patience),
            Some(probed) if now < probed + fatal => (Verdict::Doubtful, probed + fatal),
            Some(_) => (Verdict::Dead, now),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The milliseconds at which the verdict changes, if nothing more is heard.
    fn silence(monitor: &mut Monitor, start: Instant) -> Vec<(u128, Verdict)> {
        let mut now = monitor.poll(start).1;
        let mut verdicts = Vec::new();
        while verdicts.last().is_none_or(|(_, verdict)| *verdict != Verdict::Dead) {
            let (verdict, next) = monitor.poll(now);
            verdicts.push(((now - start).as_millis(), verdict));
            now = next;
        }
        verdicts
    }

    #[test]
    fn a_silent_backend_is_doubted_at_once_and_given_up_late() {
        let start = Instant::now();
        let mut monitor = Monitor::new(Liveness::BACKEND, Duration::ZERO, start);
        monitor.handle_request(start);
        monitor.handle_request(start + Duration::from_millis(100));
        assert_eq!(
            silence(&mut monitor, start),
            [(150, Verdict::Probe), (350, Verdict::Doubtful), (120_150, Verdict::Dead)]
        );
    }

    #[test]
    fn a_quiet_server_is_doubted_within_fifteen_seconds_and_sooner_on_a_hint() {
        let start = Instant::now();
        let monitor = || Monitor::new(Liveness::SERVER, Duration::ZERO, start);
        assert_eq!(silence(&mut monitor(), start)[1], (11_000, Verdict::Doubtful));
        let mut hinted = monitor();
        hinted.handle_hint();
        assert_eq!(silence(&mut hinted, start)[1], (1500, Verdict::Doubtful));
    }

    #[test]
    fn a_long_path_gets_more_patience_and_any_byte_ends_doubt() {
        let start = Instant::now();
        let mut monitor = Monitor::new(Liveness::BACKEND, Duration::from_millis(300), start);
        monitor.handle_request(start);
        assert_eq!(silence(&mut monitor, start)[1], (1350, Verdict::Doubtful));
        let later = start + Duration::from_secs(5);
        monitor.handle_bytes(later);
        assert_eq!(monitor.poll(later).0, Verdict::Alive);
    }
}
