//! How much of a list an edit has left alone.

/// The numbers of items that two lists share at their starts and at their ends. The two do not overlap.
pub(super) struct CommonEnds {
    pub(super) head: usize,
    pub(super) tail: usize,
}

impl CommonEnds {
    pub(super) fn of<T>(old: &[T], new: &[T], is_same: impl Fn(&T, &T) -> bool) -> Self {
        let head = old.iter().zip(new).take_while(|(a, b)| is_same(a, b)).count();
        let from_end = old[head..].iter().rev().zip(new[head..].iter().rev());
        Self { head, tail: from_end.take_while(|(a, b)| is_same(a, b)).count() }
    }
}
