//! What is built for one host.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, SubAssign};
use std::sync::Arc;

use steerway_model::{DownstreamTls, FilterChain, HostGrant, Name, Route};

use super::index::HostKey;
use crate::contour::Reports;
use crate::derived::DerivedService;
use crate::object::{Object, ObjectKey, ObjectKind};
use crate::warning::ObjectWarning;

/// An object whose change has a host built again, whether it exists or not.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Dependency {
    Service(ObjectKey),
    /// Whether a Service has a ready endpoint.
    Endpoints(ObjectKey),
    /// A port that an ExternalName Service does not list.
    UnlistedPort(ObjectKey, u16),
    /// A service that is made from this Service, among others. `None` is only where a range starts.
    Derived(ObjectKey, Option<Arc<DerivedService>>),
    TlsSecret(ObjectKey),
    OpaqueSecret(ObjectKey),
    ConfigMap(ObjectKey),
    HttpProxy(ObjectKey),
    ExtensionService(ObjectKey),
    /// The TLSCertificateDelegations of a namespace.
    Delegations(Name),
    /// The objects that name another host.
    Host(HostKey),
    /// A tenant's rules without a host.
    RulesWithoutHost(Name),
}

impl Dependency {
    /// The object, for those that are watched on demand.
    pub(super) fn object(&self) -> Option<&ObjectKey> {
        if let Self::OpaqueSecret(key) | Self::ConfigMap(key) = self { Some(key) } else { None }
    }
}

#[derive(Default)]
pub(crate) struct HostOutput {
    pub(crate) served: ServedHost,
    pub(crate) dependencies: BTreeSet<Dependency>,
    pub(crate) warnings: BTreeSet<ObjectWarning>,
    pub(crate) reports: Reports,
    /// The namespace of the host's owner.
    pub(crate) namespace: Name,
    /// What it takes of that namespace's limits.
    pub(crate) usage: Usage,
    /// Whether a limit of the namespace has refused a part of it.
    pub(crate) is_over_limit: bool,
}

#[derive(Default, PartialEq)]
pub(crate) struct Usage {
    pub(crate) copied_rules: usize,
    /// The routes and includes that are served.
    pub(crate) included_routes: usize,
    /// Those that have been followed, also in vain, by the namespace that a root's include names.
    followed: BTreeMap<Name, usize>,
}

impl Usage {
    pub(crate) fn followed(&self, namespace: &str) -> usize {
        self.followed.get(namespace).copied().unwrap_or_default()
    }

    pub(crate) fn add_followed(&mut self, namespace: &Name, count: usize) {
        if count > 0 {
            *self.followed.entry(namespace.clone()).or_default() += count;
        }
    }
}

impl AddAssign<&Self> for Usage {
    fn add_assign(&mut self, Self { copied_rules, included_routes, followed }: &Self) {
        self.copied_rules += copied_rules;
        self.included_routes += included_routes;
        followed.iter().for_each(|(namespace, count)| self.add_followed(namespace, *count));
    }
}

impl SubAssign<&Self> for Usage {
    fn sub_assign(&mut self, Self { copied_rules, included_routes, followed }: &Self) {
        self.copied_rules -= copied_rules;
        self.included_routes -= included_routes;
        for (namespace, count) in followed {
            let before = self.followed.remove(namespace).unwrap_or_default();
            self.add_followed(namespace, before - count);
        }
    }
}

/// The host's part of the proxy.
#[derive(Default, PartialEq)]
pub(crate) struct ServedHost {
    /// Its routes on the HTTP port, and on the HTTPS port.
    pub(crate) plain: Vec<Arc<Route>>,
    pub(crate) secure: Vec<Arc<Route>>,
    /// The chain for its server name. Its route table is that of all hosts.
    pub(crate) chain: Option<FilterChain<()>>,
    /// The TLS for connections that no other chain takes, if the host is served on those.
    pub(crate) fallback: Option<DownstreamTls>,
    pub(crate) tenant: Name,
    /// `None` for the hosts that no object names.
    pub(crate) grant: Option<Arc<HostGrant>>,
    /// Whether the chain has the host's own certificate.
    pub(crate) has_certificate: bool,
    /// The other tenant whose wildcard certificate is valid for the host.
    pub(crate) covering_tenant: Option<Name>,
}

impl HostOutput {
    pub(crate) fn warn<T: ObjectKind>(&mut self, object: &Object<T>, reason: &'static str, message: &str) {
        self.warnings.insert(ObjectWarning::of(object, reason, message));
    }

    /// Notes who owns the host's chain, and who may have routes for it: its owner, and the HTTPProxies that it includes.
    pub(super) fn assign_host(&mut self, host: &HostKey, is_shared: bool) {
        let Some(host) = host.clone() else { return };
        let included = self.dependencies.iter().filter_map(|dependency| match dependency {
            Dependency::HttpProxy(key) => Some(&key.namespace),
            _ => None,
        });
        let tenants = (!is_shared).then(|| included.chain([&self.namespace]).cloned().collect());
        self.served.grant = Some(Arc::new(HostGrant { host, tenants }));
        self.served.chain.iter_mut().for_each(|chain| chain.tenant = Some(self.namespace.clone()));
    }

    pub(crate) fn add_to_both(&mut self, route: Route) {
        let route = Arc::new(route);
        self.served.plain.push(route.clone());
        self.served.secure.push(route);
    }
}
