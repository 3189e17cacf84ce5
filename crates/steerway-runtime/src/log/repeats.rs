//! Which lines to leave out, and when to count them. It has no clock.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// This many lines of one cause are written in a window, and the rest are counted at its end.
const SHOWN: u32 = 20;
const WINDOW: Duration = Duration::from_secs(10);
/// Lines of further causes are all written, so none is hidden.
const MAX_CAUSES: usize = 1024;

pub(super) struct Repeats<T>(HashMap<u64, Window<T>>);

struct Window<T> {
    start: Instant,
    shown: u32,
    folded: Option<Folded<T>>,
}

pub(super) struct Folded<T> {
    pub(super) count: u64,
    pub(super) last: T,
    pub(super) last_at: Instant,
}

impl<T> Default for Repeats<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Repeats<T> {
    /// Returns whether to write the line.
    pub(super) fn admit(&mut self, cause: u64, line: T, now: Instant) -> bool {
        if self.0.len() >= MAX_CAUSES && !self.0.contains_key(&cause) {
            return true;
        }
        let window = self.0.entry(cause).or_insert(Window { start: now, shown: 0, folded: None });
        if window.shown < SHOWN {
            window.shown += 1;
            return true;
        }
        let count = window.folded.as_ref().map_or(0, |folded| folded.count) + 1;
        window.folded = Some(Folded { count, last: line, last_at: now });
        false
    }

    pub(super) fn take_due(&mut self, now: Instant) -> Vec<Folded<T>> {
        let mut due = Vec::new();
        self.0.retain(|_, window| {
            if now < window.start + WINDOW {
                return true;
            }
            // A flood that goes on is only counted. One that has slowed down is written again.
            let goes_on = window.folded.as_ref().is_some_and(|folded| folded.count >= SHOWN.into());
            due.extend(window.folded.take());
            window.start = now;
            goes_on
        });
        in_order(due)
    }

    pub(super) fn take_all(&mut self) -> Vec<Folded<T>> {
        in_order(self.0.drain().filter_map(|(_, window)| window.folded).collect())
    }
}

/// Of two states that take turns, the one that holds now is named last.
fn in_order<T>(mut folded: Vec<Folded<T>>) -> Vec<Folded<T>> {
    folded.sort_by_key(|folded| folded.last_at);
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(repeats: &mut Repeats<u32>, cause: u64, lines: u32, now: Instant) -> usize {
        (0..lines).filter(|&line| repeats.admit(cause, line, now)).count()
    }

    fn counts(repeats: &mut Repeats<u32>, now: Instant) -> Vec<(u64, u32)> {
        repeats.take_due(now).into_iter().map(|folded| (folded.count, folded.last)).collect()
    }

    #[test]
    fn a_flood_is_counted_once_a_window_until_it_slows_down() {
        let (mut repeats, start) = (Repeats::default(), Instant::now());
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
    fn causes_past_the_bound_are_written_and_not_kept() {
        let (mut repeats, now) = (Repeats::default(), Instant::now());
        assert!((0..5000).all(|cause| repeats.admit(cause, 0, now)));
        assert_eq!((written(&mut repeats, 4999, 50, now), repeats.0.len()), (50, MAX_CAUSES));
        assert_eq!(counts(&mut repeats, now + WINDOW), []);
        assert_eq!(written(&mut repeats, 4999, 50, now + WINDOW), 20);
    }
}
