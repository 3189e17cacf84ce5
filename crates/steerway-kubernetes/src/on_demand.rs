//! The watches for objects that are read only while another refers to them.

use std::collections::{BTreeMap, BTreeSet};

use super::object::ObjectKey;
use super::object_name::ObjectName;
use super::watch::WatchScope;

/// A namespace with more wanted objects of a kind gets one watch for all, so that a tenant cannot start thousands.
const MAX_WATCHES_BY_NAME: usize = 16;

/// The scopes that cover each of these objects that has a valid name and lies within `allowed`.
pub(super) fn scopes<'a>(
    wanted: impl Iterator<Item = &'a ObjectKey>,
    allowed: &[WatchScope],
) -> BTreeSet<WatchScope> {
    let is_name = |text: &str| ObjectName::check_name(text).is_ok_and(|name| name == text);
    let mut by_namespace = BTreeMap::<_, BTreeSet<_>>::new();
    for key in wanted.filter(|key| is_name(&key.namespace) && is_name(&key.name)) {
        if allowed.iter().any(|scope| scope.covers(key)) {
            by_namespace.entry(&key.namespace).or_default().insert(Some(key.name.to_string()));
        }
    }
    let mut scopes = BTreeSet::new();
    for (namespace, names) in by_namespace {
        let names = if names.len() > MAX_WATCHES_BY_NAME { [None].into() } else { names };
        scopes.extend(
            names.into_iter().map(|name| WatchScope { namespace: Some(namespace.to_string()), name }),
        );
    }
    scopes
}
