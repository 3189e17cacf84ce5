//! The policies on one node of the IR. `steerway-policy` defines them, and the IR knows none by name.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use steerway_util::Name;

use super::cluster::ClusterRef;
use super::matching::Match;
use super::udp::SocketProtocol;
use crate::origin::Origin;
use crate::stored::{self, Word, words};

/// The key of the entry that makes its scope fail closed. No policy has it, so nothing can turn it off.
const INVALID: &str = "(invalid)";

/// The part of a policy that the IR needs.
pub trait PolicyValue: Any + Debug + Send + Sync {
    fn traits(&self) -> PolicyTraits;

    fn equals(&self, other: &dyn PolicyValue) -> bool;

    /// The value in a few words, and without secrets.
    fn summary(&self) -> String;

    /// A text that differs where two values behave differently. It is for comparing, and may hold secrets.
    fn comparable(&self) -> String;

    /// The clusters that the policy sends requests to.
    fn clusters(&self) -> Vec<ClusterRef<'_>>;

    /// A policy that enforces both this one and `wider`, if there is one.
    fn combine(&self, wider: &dyn PolicyValue) -> Option<Arc<dyn PolicyValue>>;

    /// Requests that the policy answers itself on the hosts of its route, whatever the route matches.
    fn own_matches(&self) -> Vec<Match>;

    /// Its kind, which tells it from all other policies, and its JSON. Only `stored::write` may call this.
    fn to_stored(&self) -> serde_json::Result<(String, Box<RawValue>)>;
}

#[derive(Debug, Clone, Copy, Default)]
pub struct PolicyTraits {
    pub guard: Guard,
    /// Whether routes inherit it. A listener's own settings stay on the listener.
    pub is_for_routes: bool,
    /// Whether the responses that Steerway adds, such as the 404 for no route, inherit it.
    pub is_for_generated_routes: bool,
    /// Whether it applies to TCP proxying too. No guard applies to UDP.
    pub is_for_connections: bool,
    /// Whether the route's backends must be chosen by a consistent hash.
    pub needs_consistent_hash: bool,
    /// Whether the route table holds a part of it.
    pub is_in_route_table: bool,
    /// Whether only a source can set it. Another policy may have the same key.
    pub is_keyless: bool,
    /// Whether a change of it reaches every Envoy at once, also in a staged rollout.
    pub is_never_staged: bool,
}

/// Whether a policy refuses requests. One that does fails closed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Guard {
    #[default]
    No,
    /// It limits requests, so it says nothing about TCP or UDP.
    Limit,
    /// It decides who may reach a backend.
    Access,
}

#[derive(Debug, Clone)]
pub struct PolicyEntry {
    /// The policy's key in the files. A node has at most one entry for each key.
    pub key: &'static str,
    /// `None` turns an inherited policy off.
    pub value: Option<Arc<dyn PolicyValue>>,
    /// `Generated` stands for the origin of the node. A policy that combines two has a second one.
    pub origins: (Origin, Option<Arc<Origin>>),
    /// A narrower scope can add to it, and cannot turn it off or replace it.
    is_enforced: bool,
}

impl PolicyEntry {
    pub fn new(key: &'static str, value: Option<Arc<dyn PolicyValue>>, origin: Origin) -> Self {
        Self { key, value, origins: (origin, None), is_enforced: false }
    }

    pub fn traits(&self) -> PolicyTraits {
        self.value.as_ref().map(|value| value.traits()).unwrap_or_default()
    }

    /// Whether it is the entry that makes its scope fail closed.
    pub fn is_failure(&self) -> bool {
        self.key == INVALID
    }

    pub fn has_same_value(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Some(a), Some(b)) => Arc::ptr_eq(a, b) || a.equals(&**b),
            (a, b) => a.is_none() && b.is_none(),
        }
    }

    /// What holds where this entry is set below an enforced one. `None` if the two cannot both be enforced.
    fn below(&self, enforced: &Self) -> Option<Self> {
        let Some((own, wider)) = self.value.as_ref().zip(enforced.value.as_ref()) else {
            return Some(enforced.clone());
        };
        if self.is_failure() || self.has_same_value(enforced) {
            return Some(enforced.clone());
        }
        let origins = (self.origins.0.clone(), Some(Arc::new(enforced.origins.0.clone())));
        Some(Self { key: self.key, value: Some(own.combine(&**wider)?), origins, is_enforced: true })
    }
}

#[derive(Serialize, Deserialize)]
struct StoredEntry {
    #[serde(deserialize_with = "words")]
    key: Word,
    /// Its place in the list of policies.
    value: Option<usize>,
    origins: (Origin, Option<Arc<Origin>>),
    is_enforced: bool,
}

impl Serialize for PolicyEntry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { key, value, origins, is_enforced } = self.clone();
        let value = value.map(|value| stored::write_policy::<S>(&value)).transpose()?;
        StoredEntry { key, value, origins, is_enforced }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PolicyEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredEntry { key, value, origins, is_enforced } = StoredEntry::deserialize(deserializer)?;
        let find = |index| stored::policy_at(index).ok_or_else(|| D::Error::custom("a policy is missing"));
        Ok(Self { key, value: value.map(find).transpose()?, origins, is_enforced })
    }
}

/// Sorted by key, so that the order of insertion makes no difference.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Policies(Vec<PolicyEntry>);

impl Policies {
    pub const NONE: &Self = &Self(Vec::new());

    /// In place of policies that may hold a guard and cannot be used. All that inherits this fails closed.
    pub fn invalid(cause: impl Into<Name>, origin: Origin) -> Self {
        Self::failing(Invalid { cause: cause.into(), is_conflict: false }, origin)
    }

    fn failing(invalid: Invalid, origin: Origin) -> Self {
        Self(vec![PolicyEntry::new(INVALID, Some(Arc::new(invalid)), origin)])
    }

    /// The `failure`, if it comes from two guards that are each valid.
    pub fn conflict(&self) -> Option<&str> {
        self.get::<Invalid>().filter(|invalid| invalid.is_conflict).map(|invalid| &*invalid.cause)
    }

    /// Why the scope fails closed.
    pub fn failure(&self) -> Option<&str> {
        self.get::<Invalid>().map(|invalid| &*invalid.cause)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn entries(&self) -> &[PolicyEntry] {
        &self.0
    }

    pub fn values(&self) -> impl Iterator<Item = &dyn PolicyValue> {
        self.0.iter().filter_map(|entry| entry.value.as_deref())
    }

    pub fn get<T: PolicyValue>(&self) -> Option<&T> {
        self.values().find_map(|policy| (policy as &dyn Any).downcast_ref())
    }

    pub fn entry(&self, key: &str) -> Option<&PolicyEntry> {
        self.position(key).ok().map(|index| &self.0[index])
    }

    pub fn insert(&mut self, entry: PolicyEntry) {
        match self.position(entry.key) {
            Ok(index) => self.0[index] = entry,
            Err(index) => self.0.insert(index, entry),
        }
    }

    /// A copy with only the entries that pass `test`.
    pub fn filtered(&self, test: impl Fn(&PolicyEntry) -> bool) -> Self {
        Self(self.0.iter().filter(|entry| test(entry)).cloned().collect())
    }

    /// Adds each policy of a wider scope whose key is not set here, and each that the wider scope enforces.
    pub fn inherit(&mut self, wider: &Self) {
        for entry in &wider.0 {
            match self.position(entry.key) {
                Err(index) => self.0.insert(index, entry.clone()),
                Ok(index) if entry.is_enforced => match self.0[index].below(entry) {
                    Some(combined) => self.0[index] = combined,
                    None => {
                        let (key, origin) = (entry.key, self.0[index].origins.0.clone());
                        let cause =
                            format!("its `{key}` and that of {} cannot both be enforced", entry.origins.0)
                                .into();
                        self.inherit(&Self::failing(Invalid { cause, is_conflict: true }, origin));
                    }
                },
                Ok(_) => {}
            }
        }
    }

    /// Like `inherit`, for a wider scope of the same owner: its enforced guards may be replaced too.
    pub fn inherit_from_same_owner(&mut self, wider: &Self) {
        self.inherit(&wider.filtered(|entry| self.position(entry.key).is_err()));
    }

    /// Keeps narrower scopes, which belong to others, from turning off or replacing these guards.
    pub fn enforce_guards(&mut self) {
        for entry in &mut self.0 {
            entry.is_enforced = entry.traits().guard != Guard::No;
        }
    }

    pub fn has_guard(&self) -> bool {
        self.values().any(|policy| policy.traits().guard != Guard::No)
    }

    /// The key of an access rule that a TCP or UDP proxy cannot enforce.
    pub fn unenforceable_on(&self, protocol: SocketProtocol) -> Option<&'static str> {
        let is_tcp = protocol == SocketProtocol::Tcp;
        let is_unenforceable =
            |traits: PolicyTraits| traits.guard == Guard::Access && !(is_tcp && traits.is_for_connections);
        self.0.iter().find(|entry| is_unenforceable(entry.traits())).map(|entry| entry.key)
    }

    pub fn clusters(&self) -> impl Iterator<Item = ClusterRef<'_>> {
        self.values().flat_map(|policy| policy.clusters())
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by_key(&key, |entry| entry.key)
    }
}

impl PartialEq for Policies {
    fn eq(&self, other: &Self) -> bool {
        let are_equal = |(a, b): (&PolicyEntry, &PolicyEntry)| {
            a.key == b.key && a.is_enforced == b.is_enforced && a.has_same_value(b)
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(are_equal)
    }
}

impl Eq for Policies {}

/// `None` if the kind is that of a policy.
pub(crate) fn read_failure(kind: &str, json: &str) -> Option<serde_json::Result<Arc<dyn PolicyValue>>> {
    (kind == INVALID).then(|| Ok(Arc::new(serde_json::from_str::<Invalid>(json)?) as _))
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Invalid {
    cause: Name,
    is_conflict: bool,
}

impl PolicyValue for Invalid {
    fn traits(&self) -> PolicyTraits {
        PolicyTraits { guard: Guard::Access, is_for_routes: true, ..PolicyTraits::default() }
    }

    fn equals(&self, other: &dyn PolicyValue) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }

    fn summary(&self) -> String {
        self.cause.to_string()
    }

    fn comparable(&self) -> String {
        self.summary()
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        Vec::new()
    }

    fn combine(&self, _: &dyn PolicyValue) -> Option<Arc<dyn PolicyValue>> {
        None
    }

    fn own_matches(&self) -> Vec<Match> {
        Vec::new()
    }

    fn to_stored(&self) -> serde_json::Result<(String, Box<RawValue>)> {
        Ok((INVALID.into(), serde_json::value::to_raw_value(self)?))
    }
}
