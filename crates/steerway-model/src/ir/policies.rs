//! The policies on one node of the IR. `steerway-policy` defines them, and the IR knows none by name.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use super::cluster::ClusterRef;

/// The part of a policy that the IR needs.
pub trait PolicyValue: Any + Debug + Send + Sync {
    /// The policy's key in the files. A node has at most one policy for each key.
    fn key(&self) -> &'static str;

    fn equals(&self, other: &dyn PolicyValue) -> bool;

    /// The clusters that the policy sends requests to.
    fn clusters(&self) -> Vec<ClusterRef<'_>>;
}

/// Sorted by key, so that the order of insertion makes no difference.
#[derive(Debug, Clone, Default)]
pub struct Policies(Vec<Arc<dyn PolicyValue>>);

impl Policies {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get<T: PolicyValue>(&self) -> Option<&T> {
        self.0.iter().find_map(|policy| (&**policy as &dyn Any).downcast_ref())
    }

    pub fn insert(&mut self, policy: Arc<dyn PolicyValue>) {
        match self.position(policy.key()) {
            Ok(index) => self.0[index] = policy,
            Err(index) => self.0.insert(index, policy),
        }
    }

    /// Adds each policy of a wider scope whose key is not set here.
    pub fn inherit(&mut self, wider: &Self) {
        for policy in &wider.0 {
            if let Err(index) = self.position(policy.key()) {
                self.0.insert(index, policy.clone());
            }
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|policy| policy.key())
    }

    pub fn clusters(&self) -> impl Iterator<Item = ClusterRef<'_>> {
        self.0.iter().flat_map(|policy| policy.clusters())
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by_key(&key, |policy| policy.key())
    }
}

impl PartialEq for Policies {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self.0.iter().zip(&other.0).all(|(a, b)| Arc::ptr_eq(a, b) || a.equals(&**b))
    }
}

impl Eq for Policies {}
