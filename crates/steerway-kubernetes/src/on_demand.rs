//! The watches for objects that are read only while another refers to them.

use std::collections::BTreeSet;

use super::object::ObjectKey;
use super::object_name::ObjectName;
use super::watch::WatchScope;

/// A namespace with more wanted objects of a kind gets one watch for all, so that a tenant cannot start thousands.
const MAX_WATCHES_BY_NAME: usize = 16;

/// One watch for each of these objects that has a valid name and lies within `allowed`.
pub(super) fn by_name<'a>(
    wanted: impl Iterator<Item = &'a ObjectKey>,
    allowed: &[WatchScope],
) -> BTreeSet<WatchScope> {
    let is_name = |text: &str| ObjectName::check_name(text).is_ok_and(|name| name == text);
    wanted
        .filter(|key| is_name(&key.namespace) && is_name(&key.name))
        .filter(|key| allowed.iter().any(|scope| scope.covers(key)))
        .map(|key| WatchScope {
            namespace: Some(key.namespace.to_string()),
            name: Some(key.name.to_string()),
        })
        .collect()
}

/// Like `by_name`, for objects whose number has no limit.
pub(super) fn scopes<'a>(
    wanted: impl Iterator<Item = &'a ObjectKey>,
    allowed: &[WatchScope],
) -> BTreeSet<WatchScope> {
    let named = Vec::from_iter(by_name(wanted, allowed));
    let of_namespace = |own: &[WatchScope]| match own {
        [first, ..] if own.len() > MAX_WATCHES_BY_NAME => vec![WatchScope { name: None, ..first.clone() }],
        _ => own.to_vec(),
    };
    named.chunk_by(|a, b| a.namespace == b.namespace).flat_map(of_namespace).collect()
}
