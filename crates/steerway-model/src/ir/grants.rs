//! What the tenants of a proxy are allowed now. The IR already follows it, but the last good configuration of a
//! rollout is older, and loses at once what is no longer granted.

use std::collections::BTreeSet;
use std::sync::Arc;

use steerway_util::Name;

use super::matching::HostPattern;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Grants {
    pub listeners: Vec<ListenerGrant>,
    /// The namespaces whose own listeners are refused.
    pub refused_owners: BTreeSet<Name>,
    pub hosts: Vec<Arc<HostGrant>>,
    /// `None` if a tenant needs no grant for the services of another namespace.
    pub services: Option<BTreeSet<ServiceGrant>>,
}

/// Who may attach routes to a listener of a Gateway.
#[derive(Debug, PartialEq, Eq)]
pub struct ListenerGrant {
    pub port: u16,
    pub host: Option<HostPattern>,
    /// `None` for all.
    pub tenants: Option<BTreeSet<Name>>,
}

/// Who may have routes for a host that Ingresses or HTTPProxies name.
#[derive(Debug, PartialEq, Eq)]
pub struct HostGrant {
    pub host: HostPattern,
    /// `None` for all.
    pub tenants: Option<BTreeSet<Name>>,
}

/// One entry of a ReferenceGrant.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ServiceGrant {
    /// Such as `HTTPRoute`.
    pub kind: Name,
    pub tenant: Name,
    pub namespace: Name,
    /// Empty for every Service of the namespace.
    pub name: Name,
}
