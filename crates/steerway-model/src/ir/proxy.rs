use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use steerway_util::Name;
use steerway_xds::Resource;

use super::listener::Listener;
use super::tls::UpstreamTls;
use crate::origin::Origin;

/// The configuration of a group of Envoys.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Proxy {
    pub listeners: Vec<Listener>,
    /// The certificate SANs that may take this proxy's view.
    pub identities: Vec<String>,
    pub resources: Vec<RawResource>,
    /// Upstream TLS that this proxy uses in place of these services' own.
    pub upstream_tls: BTreeMap<Name, Arc<UpstreamTls>>,
    /// The services that this proxy must not reach, so it gets no cluster for them.
    pub withheld_services: BTreeSet<Name>,
}

/// An xDS resource that a user wrote. It is served as it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RawResource {
    pub origin: Origin,
    pub resource: Resource,
}
