//! Contour's HTTPProxy, ExtensionService and TLSCertificateDelegation. `docs/httpproxy.md` describes the behaviour.
//!
//! A root HTTPProxy is a host of the proxy `ingress`, which builds it again when anything that it has read changes.

mod authorization;
mod backends;
mod conditions;
mod config;
mod extension;
pub(crate) mod fields;
mod guards;
mod headers;
mod include_limits;
mod includes;
mod jwt;
mod objects;
mod precedence;
mod prefix_rewrite;
mod rate_limit;
mod report;
pub(crate) mod root;
mod route;
mod routes;
mod secrets;
mod spec;
mod status;
mod tcp;
mod tls;
mod values;
mod wire;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::task::{Context, Poll};

use steerway_model::{Host, HostPattern, Name};
use tokio::sync::mpsc;

pub use self::config::ContourConfig;
pub(crate) use self::extension::report_all as report_extensions;
use self::includes::Proxy;
use self::objects::{CertificateDelegation, GROUP};
pub(crate) use self::objects::{ExtensionService, HttpProxy};
pub(crate) use self::precedence::Precedence;
pub(crate) use self::report::{DIFFERENT_BEHAVIOR, Problem, Report, ReportKey};
pub(crate) use self::routes::ProxyRoute;
pub(crate) use self::secrets::check_delegation;
use crate::IngressSettings;
use crate::discovery::{self, ServedVersions};
use crate::ingress::output::Dependency;
use crate::object::{Object, ObjectKey, ObjectKind};
use crate::pending_writes::StatusWrite;
use crate::reflector::Reflector;
use crate::watch::{WatchRegistry, WatchScope};

pub(crate) struct ContourObjects {
    scopes: BTreeSet<WatchScope>,
    /// `None` if HTTPProxies are not served.
    discovery: Option<mpsc::Receiver<ServedVersions>>,
    has_discovered: bool,
    serves_without_class: bool,
    proxies: Reflector<HttpProxy>,
    extensions: Reflector<ExtensionService>,
    delegations: Reflector<CertificateDelegation>,
    /// The HTTPProxies of our classes, each as it was when its spec last changed.
    ours: HashMap<ObjectKey, Proxy>,
    delegations_in: HashMap<Name, BTreeSet<Name>>,
}

/// What a round of events has changed.
#[derive(Default)]
pub(crate) struct ContourChanges {
    /// The roots that have gone from a host, and after them those that have come.
    pub(crate) roots: Vec<RootChange>,
    pub(crate) dependencies: Vec<Dependency>,
    /// The objects whose status must be compared again.
    pub(crate) statuses: Vec<ReportKey>,
}

pub(crate) struct RootChange {
    pub(crate) host: HostPattern,
    pub(crate) root: Proxy,
    pub(crate) is_present: bool,
}

/// What is to be said of an object.
pub(crate) struct ObjectStatus {
    pub(crate) report: Report,
    pub(crate) write: Option<Arc<StatusWrite>>,
}

impl ContourObjects {
    pub(crate) fn new(settings: &IngressSettings, registry: &WatchRegistry, scopes: &[WatchScope]) -> Self {
        let wanted = vec![HttpProxy::RESOURCE, CertificateDelegation::RESOURCE, ExtensionService::RESOURCE];
        Self {
            scopes: scopes.iter().cloned().collect(),
            discovery: settings.http_proxies.then(|| discovery::start(registry, GROUP, wanted)),
            has_discovered: !settings.http_proxies,
            serves_without_class: false,
            proxies: Reflector::new(registry, &[]),
            extensions: Reflector::new(registry, &[]),
            delegations: Reflector::new(registry, &[]),
            ours: HashMap::new(),
            delegations_in: HashMap::new(),
        }
    }

    pub(crate) fn is_listed(&self) -> bool {
        self.has_discovered
            && self.proxies.is_listed()
            && self.extensions.is_listed()
            && self.delegations.is_listed()
    }

    /// `is_ours` tests a class. With `review_all`, its answers may have changed, or the addresses for the status.
    pub(crate) fn apply_events(
        &mut self,
        cx: &mut Context<'_>,
        settings: &IngressSettings,
        is_ours: impl Fn(Option<&str>) -> bool,
        review_all: bool,
    ) -> ContourChanges {
        let mut served = None;
        while let Some(Poll::Ready(Some(newest))) =
            self.discovery.as_mut().map(|discovery| discovery.poll_recv(cx))
        {
            tracing::debug!(kinds = ?newest, "Contour's kinds in this cluster");
            self.has_discovered = true;
            served = Some(newest);
        }
        let mut changes = ContourChanges::default();
        let mut proxies = changed(&mut self.proxies, served.as_ref(), &self.scopes, cx);
        if review_all {
            proxies.extend(self.proxies.all());
        }
        for key in BTreeSet::from_iter(proxies.iter().map(|proxy| &proxy.key)) {
            let new = self.proxies.get(key).filter(|proxy| is_ours(proxy.body.class.as_deref()));
            self.replace_proxy(key, new, settings, &mut changes);
        }
        let mut extensions = changed(&mut self.extensions, served.as_ref(), &self.scopes, cx);
        if review_all || served.is_some() {
            self.serves_without_class = is_ours(None);
            extensions.extend(self.extensions.all());
        }
        for extension in extensions {
            changes.dependencies.push(Dependency::ExtensionService(extension.key.clone()));
            changes.statuses.push(ReportKey::of(&extension));
        }
        for delegation in changed(&mut self.delegations, served.as_ref(), &self.scopes, cx) {
            let ObjectKey { namespace, name } = &delegation.key;
            let names = self.delegations_in.entry(namespace.clone()).or_default();
            if self.delegations.get(&delegation.key).is_some() {
                names.insert(name.clone());
            } else {
                names.remove(name);
            }
            if names.is_empty() {
                self.delegations_in.remove(namespace);
            }
            changes.dependencies.push(Dependency::Delegations(namespace.clone()));
        }
        changes
    }

    fn replace_proxy(
        &mut self,
        key: &ObjectKey,
        new: Option<Proxy>,
        settings: &IngressSettings,
        changes: &mut ContourChanges,
    ) {
        changes.statuses.push(ReportKey { resource: HttpProxy::RESOURCE, object: key.clone() });
        // Most events echo a status write.
        if let Some((old, new)) = self.ours.get(key).zip(new.as_ref())
            && old.uid == new.uid
            && old.body.has_same_spec(&new.body)
        {
            return;
        }
        let old = self.ours.remove(key);
        for (root, is_present) in old.iter().map(|old| (old, false)).chain(new.iter().map(|new| (new, true)))
        {
            if let Some(Ok(host)) = host_of(root, settings) {
                changes.roots.push(RootChange { host: host.clone(), root: root.clone(), is_present });
            }
            changes.dependencies.push(Dependency::HttpProxy(key.clone()));
        }
        self.ours.extend(new.map(|new| (key.clone(), new)));
    }

    pub(crate) fn proxy(&self, key: &ObjectKey) -> Option<&Proxy> {
        self.ours.get(key)
    }

    fn is_delegated(&self, secret: &ObjectKey, namespace: &str) -> bool {
        let names = self.delegations_in.get(&secret.namespace).into_iter().flatten();
        names.filter_map(|name| self.delegations.get(&secret.sibling(name))).any(|object| {
            let mut of_secret = object.body.0.iter().filter(|entry| *entry.secret_name == *secret.name);
            of_secret.any(|entry| {
                entry.target_namespaces.iter().any(|target| target == "*" || target == namespace)
            })
        })
    }

    /// `of_hosts` are the reports of the hosts that have reached the object. `None` if it is gone, or not ours.
    pub(crate) fn status<'r>(
        &self,
        key: &ReportKey,
        of_hosts: impl Iterator<Item = &'r Report>,
        settings: &IngressSettings,
        addresses: &[Host],
    ) -> Option<ObjectStatus> {
        let mut of_hosts = of_hosts.peekable();
        let is_reached = of_hosts.peek().is_some();
        let mut report = Report::default();
        of_hosts.for_each(|other| report.merge(other));
        if key.resource == ExtensionService::RESOURCE {
            let object = self.extensions.get(&key.object).filter(|_| is_reached)?;
            return Some(ObjectStatus {
                write: status::write(&object, &object.body.status, &report, &[]),
                report,
            });
        }
        let object = self.proxy(&key.object).and(self.proxies.get(&key.object))?;
        match host_of(&object, settings) {
            Some(Err(problem)) => report.error(problem),
            None if !is_reached => report.error(status::orphaned()),
            _ => {}
        }
        Some(ObjectStatus { write: status::write(&object, &object.body.status, &report, addresses), report })
    }
}

/// `None` unless it is a root. A root that may not be one takes no host.
fn host_of<'p>(proxy: &'p Proxy, settings: &IngressSettings) -> Option<Result<&'p HostPattern, Problem>> {
    let allowed = &settings.root_namespaces;
    Some(match proxy.body.host.as_ref()? {
        _ if !allowed.is_empty() && !allowed.contains(&*proxy.key.namespace) => {
            let message = "root HTTPProxy cannot be defined in this namespace";
            Err(Problem::new("RootNamespaceError", "RootProxyNotAllowedInNamespace", message))
        }
        Ok(host) => Ok(host),
        Err(cause) => Err(Problem::new("VirtualHostError", "FQDNNotSpecified", cause)),
    })
}

/// The objects that have changed. With `served`, the kind is first watched or dropped as that says.
fn changed<T: ObjectKind>(
    reflector: &mut Reflector<T>,
    served: Option<&ServedVersions>,
    scopes: &BTreeSet<WatchScope>,
    cx: &mut Context<'_>,
) -> Vec<Arc<Object<T>>> {
    let mut changed = Vec::new();
    match served.map(|served| served.resource(T::RESOURCE.kind)) {
        Some(Some(_)) => _ = reflector.set_scopes(scopes.clone()),
        Some(None) => {
            changed = reflector.all();
            reflector.set_scopes(BTreeSet::new());
        }
        None => {}
    }
    changed.extend(reflector.apply_events(cx));
    changed
}

/// For each object, what the hosts say of it.
pub(crate) type Reports = BTreeMap<ReportKey, Report>;
