//! Decides which repeated lines to suppress, and when to log their count. It has no clock.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// This many lines with one key are written in a window, and the rest are counted at its end.
const LINES_PER_WINDOW: u32 = 20;
const WINDOW: Duration = Duration::from_secs(10);
/// Lines with further keys are all written, so none is hidden.
const MAX_KEYS: usize = 1024;

pub(super) struct RepeatLimiter<T>(HashMap<u64, RepeatWindow<T>>);

struct RepeatWindow<T> {
    start: Instant,
    shown: u32,
    suppressed: Option<Suppressed<T>>,
}

pub(super) struct Suppressed<T> {
    pub(super) count: u64,
    pub(super) last: T,
    pub(super) last_at: Instant,
}

impl<T> Default for RepeatLimiter<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> RepeatLimiter<T> {
    /// Returns whether to write the line.
    pub(super) fn admit(&mut self, key: u64, line: T, now: Instant) -> bool {
        if self.0.len() >= MAX_KEYS && !self.0.contains_key(&key) {
            return true;
        }
        let window = self.0.entry(key).or_insert(RepeatWindow { start: now, shown: 0, suppressed: None });
        if window.shown < LINES_PER_WINDOW {
            window.shown += 1;
            return true;
        }
        let count = window.suppressed.as_ref().map_or(0, |suppressed| suppressed.count) + 1;
        window.suppressed = Some(Suppressed { count, last: line, last_at: now });
        false
    }

    pub(super) fn take_due(&mut self, now: Instant) -> Vec<Suppressed<T>> {
        let mut due = Vec::new();
        self.0.retain(|_, window| {
            if now < window.start + WINDOW {
                return true;
            }
            // A flood that continues is only counted. Once it has slowed down, its lines are written again.
            let continues = window
                .suppressed
                .as_ref()
                .is_some_and(|suppressed| suppressed.count >= LINES_PER_WINDOW.into());
            due.extend(window.suppressed.take());
            window.start = now;
            continues
        });
        oldest_first(due)
    }

    pub(super) fn take_all(&mut self) -> Vec<Suppressed<T>> {
        oldest_first(self.0.drain().filter_map(|(_, window)| window.suppressed).collect())
    }
}

/// Sorts by time, so that when two states alternate, the current one is logged last.
fn oldest_first<T>(mut suppressed: Vec<Suppressed<T>>) -> Vec<Suppressed<T>> {
    suppressed.sort_by_key(|suppressed| suppressed.last_at);
    suppressed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(repeats: &mut RepeatLimiter<u32>, key: u64, lines: u32, now: Instant) -> usize {
        (0..lines).filter(|&line| repeats.admit(key, line, now)).count()
    }

    fn counts(repeats: &mut RepeatLimiter<u32>, now: Instant) -> Vec<(u64, u32)> {
        repeats.take_due(now).into_iter().map(|suppressed| (suppressed.count, suppressed.last)).collect()
    }

    #[test]
    fn a_flood_is_counted_once_a_window_until_it_slows_down() {
        let mut repeats = RepeatLimiter::default();
        let start = Instant::now();
        assert_eq!(written(&mut repeats, 1, 10_000, start), 20);
        assert_eq!(written(&mut repeats, 2, 3, start), 3);
        assert_eq!(counts(&mut repeats, start + WINDOW / 2), []);
        assert_eq!(counts(&mut repeats, start + WINDOW), [(9980, 9999)]);
        assert_eq!(written(&mut repeats, 1, 2, start + WINDOW), 0);
        assert_eq!(counts(&mut repeats, start + WINDOW * 2), [(2, 1)]);
        assert!(repeats.0.is_empty());
        assert_eq!(written(&mut repeats, 1, 2, start + WINDOW * 2), 2);
    }

    #[test]
    fn keys_past_the_limit_are_written_and_not_tracked() {
        let mut repeats = RepeatLimiter::default();
        let now = Instant::now();
        assert!((0..5000).all(|key| repeats.admit(key, 0, now)));
        assert_eq!((written(&mut repeats, 4999, 50, now), repeats.0.len()), (50, MAX_KEYS));
        assert_eq!(counts(&mut repeats, now + WINDOW), []);
        assert_eq!(written(&mut repeats, 4999, 50, now + WINDOW), 20);
    }
}
