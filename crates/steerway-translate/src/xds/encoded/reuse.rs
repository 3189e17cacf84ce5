//! Finds the items that two versions of a list share.

use std::collections::HashMap;
use std::hash::Hash;

use crate::xds::common_ends::CommonEnds;

/// `values` has one for each item of `old`. Returns one for each item of `new`, where `old` has the same item.
///
/// `key` tells the items of a list apart. An edit mostly leaves both ends of a list alone, so those are not hashed.
pub(super) fn carry_over<'a, T, K: Hash + Eq, V>(
    old: &'a [T],
    values: Vec<V>,
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
    is_same: impl Fn(&T, &T) -> bool,
) -> Vec<Option<V>> {
    let CommonEnds { head, tail } = CommonEnds::of(old, new, &is_same);
    let mut values = values.into_iter();
    let mut carried = Vec::with_capacity(new.len());
    carried.extend(values.by_ref().take(head).map(Some));
    let between = old[head..old.len() - tail].iter().zip(values.by_ref());
    let mut between: HashMap<_, _> = between.map(|(item, value)| (key(item), (item, value))).collect();
    for item in &new[head..new.len() - tail] {
        let found = between.remove(&key(item)).filter(|(earlier, _)| is_same(earlier, item));
        carried.push(found.map(|(_, value)| value));
    }
    carried.extend(values.map(Some));
    carried
}
