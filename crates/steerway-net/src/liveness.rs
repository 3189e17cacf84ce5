//! The liveness state machine: when to probe a silent peer, when to call it unresponsive, and when dead.
//!
//! A peer is called unresponsive quickly, since that only steers new work elsewhere and any byte undoes it. Calling it
//! dead ends the calls in flight, so that is slow. A slow call causes neither: its peer answers the probe.

use std::time::{Duration, Instant};

#[derive(Debug, Clone, Copy)]
pub(super) struct LivenessTimeouts {
    /// Silence after something was sent, before a probe.
    after_request: Duration,
    /// Silence of any kind, before a probe.
    idle: Duration,
    /// Silence after a probe, before the peer is unresponsive. On a long path it is a few round trips instead.
    unresponsive_after: Duration,
    /// Silence after a probe, before the connection is closed.
    pub(super) dead_after: Duration,
    /// How long the peer's kernel may leave data or keepalives unacknowledged.
    pub(super) unacknowledged: Duration,
    pub(super) tcp_keepalive: Duration,
    /// Whether each call must be acknowledged, since the next could go to another peer.
    pub(super) awaits_acks: bool,
}

impl LivenessTimeouts {
    pub(super) const SERVER: Self = Self {
        after_request: Duration::from_secs(1),
        idle: Duration::from_secs(10),
        unresponsive_after: Duration::from_secs(1),
        // Ends a dead stream before the does-not-exist timer of a resource that was requested on it fires.
        dead_after: Duration::from_secs(10),
        unacknowledged: Duration::from_secs(11),
        tcp_keepalive: Duration::from_secs(5),
        awaits_acks: false,
    };

    pub(super) const BACKEND: Self = Self {
        after_request: Duration::from_millis(150),
        idle: Duration::from_secs(30),
        unresponsive_after: Duration::from_millis(200),
        // While the peer's kernel acknowledges, the process may only be busy.
        dead_after: Duration::from_secs(120),
        unacknowledged: Duration::from_secs(20),
        tcp_keepalive: Duration::from_secs(10),
        awaits_acks: true,
    };
}

/// The shortest interval between the probes that hints cause.
const HINT_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Liveness {
    Alive,
    /// Alive as far as is known; send a probe now.
    Probe,
    Unresponsive,
    Dead,
}

#[derive(Debug)]
pub(super) struct LivenessMonitor {
    limits: LivenessTimeouts,
    last_read: Instant,
    probe_due: Instant,
    probed: Option<Instant>,
}

impl LivenessMonitor {
    pub(super) fn new(mut limits: LivenessTimeouts, round_trip: Duration, now: Instant) -> Self {
        limits.unresponsive_after = limits.unresponsive_after.max(round_trip * 4).min(limits.dead_after / 2);
        Self { limits, last_read: now, probe_due: now + limits.idle, probed: None }
    }

    pub(super) fn handle_bytes(&mut self, now: Instant) {
        self.last_read = now;
        self.probe_due = now + self.limits.idle;
        self.probed = None;
    }

    pub(super) fn handle_request(&mut self, now: Instant) {
        self.probe_due = self.probe_due.min(now + self.limits.after_request);
    }

    pub(super) fn handle_hint(&mut self) {
        self.probe_due = self.probe_due.min(self.last_read + HINT_INTERVAL);
    }

    /// The peer's liveness, and when it may next change by time alone.
    pub(super) fn poll(&mut self, now: Instant) -> (Liveness, Instant) {
        let LivenessTimeouts { unresponsive_after, dead_after, .. } = self.limits;
        match self.probed {
            None if now < self.probe_due => (Liveness::Alive, self.probe_due),
            None => (Liveness::Probe, *self.probed.insert(now) + unresponsive_after),
            Some(probed) if now < probed + unresponsive_after => {
                (Liveness::Alive, probed + unresponsive_after)
            }
            Some(probed) if now < probed + dead_after => (Liveness::Unresponsive, probed + dead_after),
            Some(_) => (Liveness::Dead, now),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The milliseconds at which the liveness changes, if nothing more is read.
    fn silence(monitor: &mut LivenessMonitor, start: Instant) -> Vec<(u128, Liveness)> {
        let mut now = monitor.poll(start).1;
        let mut changes = Vec::new();
        while changes.last().is_none_or(|(_, liveness)| *liveness != Liveness::Dead) {
            let (liveness, next) = monitor.poll(now);
            changes.push(((now - start).as_millis(), liveness));
            now = next;
        }
        changes
    }

    #[test]
    fn a_silent_backend_is_unresponsive_at_once_and_dead_late() {
        let start = Instant::now();
        let mut monitor = LivenessMonitor::new(LivenessTimeouts::BACKEND, Duration::ZERO, start);
        monitor.handle_request(start);
        monitor.handle_request(start + Duration::from_millis(100));
        assert_eq!(
            silence(&mut monitor, start),
            [(150, Liveness::Probe), (350, Liveness::Unresponsive), (120_150, Liveness::Dead)]
        );
    }

    #[test]
    fn an_idle_server_is_unresponsive_within_fifteen_seconds_and_sooner_on_a_hint() {
        let start = Instant::now();
        let monitor = || LivenessMonitor::new(LivenessTimeouts::SERVER, Duration::ZERO, start);
        assert_eq!(silence(&mut monitor(), start)[1], (11_000, Liveness::Unresponsive));
        let mut hinted = monitor();
        hinted.handle_hint();
        assert_eq!(silence(&mut hinted, start)[1], (1500, Liveness::Unresponsive));
    }

    #[test]
    fn a_long_path_gets_a_longer_timeout_and_any_byte_revives_the_peer() {
        let start = Instant::now();
        let mut monitor = LivenessMonitor::new(LivenessTimeouts::BACKEND, Duration::from_millis(300), start);
        monitor.handle_request(start);
        assert_eq!(silence(&mut monitor, start)[1], (1350, Liveness::Unresponsive));
        let later = start + Duration::from_secs(5);
        monitor.handle_bytes(later);
        assert_eq!(monitor.poll(later).0, Liveness::Alive);
    }
}
