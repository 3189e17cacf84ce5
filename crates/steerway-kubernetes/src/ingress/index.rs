//! The objects that name each host, and the namespace that it belongs to.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::SystemTime;

use steerway_model::HostPattern;

use super::objects::Ingress;
use crate::contour::{HttpProxy, RootChange};
use crate::object::{Object, ObjectKey, ObjectKind};

/// `None` stands for the rules, default backends and certificates without a host.
pub(crate) type HostKey = Option<HostPattern>;

/// The oldest first.
struct ByAge<T>(BTreeMap<(SystemTime, ObjectKey), Arc<Object<T>>>);

impl<T> Default for ByAge<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: ObjectKind> ByAge<T> {
    fn set(&mut self, object: &Arc<Object<T>>, is_present: bool) {
        let (created, key) = object.creation_order();
        if is_present {
            self.0.insert((created, key.clone()), object.clone());
        } else {
            self.0.remove(&(created, key.clone()));
        }
    }

    fn owner(&self) -> Option<Owner<'_>> {
        self.0.values().next().map(|oldest| Owner::of(oldest))
    }
}

#[derive(Default)]
struct Claimants {
    ingresses: ByAge<Ingress>,
    roots: ByAge<HttpProxy>,
    /// The Ingresses that have it as another name of one of their hosts. Any other claim comes first.
    aliases: ByAge<Ingress>,
}

impl Claimants {
    fn owner(&self) -> Option<Owner<'_>> {
        let oldest = self.ingresses.owner().into_iter().chain(self.roots.owner()).min();
        oldest.or_else(|| self.aliases.owner())
    }
}

/// The oldest object that names a host, in a rule or for TLS.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Owner<'a> {
    created: SystemTime,
    pub(super) key: &'a ObjectKey,
    pub(super) kind: &'static str,
}

impl<'a> Owner<'a> {
    pub(super) fn of<T: ObjectKind>(object: &'a Object<T>) -> Self {
        let (created, key) = object.creation_order();
        Self { created, key, kind: T::RESOURCE.kind }
    }
}

pub(super) struct HostIndex {
    by_host: HashMap<HostKey, Claimants>,
    shared_hosts: bool,
}

impl HostIndex {
    pub(super) fn new(shared_hosts: bool) -> Self {
        Self { by_host: HashMap::new(), shared_hosts }
    }

    pub(super) fn set_ingress(&mut self, ingress: &Arc<Object<Ingress>>, is_present: bool) {
        for host in ingress.body.host_keys() {
            self.edit(host, |claimants| claimants.ingresses.set(ingress, is_present));
        }
        for host in ingress.body.alias_keys() {
            self.edit(host, |claimants| claimants.aliases.set(ingress, is_present));
        }
    }

    pub(super) fn set_root(&mut self, RootChange { host, root, is_present }: &RootChange) {
        self.edit(Some(host.clone()), |claimants| claimants.roots.set(root, *is_present));
    }

    /// The root HTTPProxies that name the host, the oldest first.
    pub(super) fn roots(&self, host: &HostKey) -> impl Iterator<Item = &Arc<Object<HttpProxy>>> + use<'_> {
        self.by_host.get(host).into_iter().flat_map(|claimants| claimants.roots.0.values())
    }

    /// The one that is served.
    pub(super) fn root(&self, host: &HostKey) -> Option<&Arc<Object<HttpProxy>>> {
        self.roots(host).find(|root| self.check(&root.key, host).is_ok())
    }

    fn edit(&mut self, host: HostKey, edit: impl FnOnce(&mut Claimants)) {
        let claimants = self.by_host.entry(host.clone()).or_default();
        edit(claimants);
        if claimants.owner().is_none() {
            self.by_host.remove(&host);
        }
    }

    pub(super) fn hosts(&self) -> impl Iterator<Item = &HostKey> {
        self.by_host.keys()
    }

    /// The oldest first.
    pub(super) fn ingresses(&self, host: &HostKey) -> impl Iterator<Item = &Object<Ingress>> + use<'_> {
        let claimants = self.by_host.get(host);
        claimants.into_iter().flat_map(|claimants| claimants.ingresses.0.values().map(Arc::as_ref))
    }

    /// The oldest first.
    pub(super) fn aliases(&self, host: &HostKey) -> impl Iterator<Item = &Object<Ingress>> + use<'_> {
        let claimants = self.by_host.get(host);
        claimants.into_iter().flat_map(|claimants| claimants.aliases.0.values().map(Arc::as_ref))
    }

    pub(super) fn owner(&self, host: &HostKey) -> Option<Owner<'_>> {
        self.by_host.get(host)?.owner()
    }

    /// The object's namespace. With shared hosts, all namespaces are one tenant.
    pub(super) fn tenant<'k>(&self, object: &'k ObjectKey) -> &'k str {
        if self.shared_hosts { "" } else { &object.namespace }
    }

    /// Fails with the cause, if the host belongs to another tenant.
    pub(super) fn check(&self, object: &ObjectKey, host: &HostKey) -> Result<(), String> {
        match self.owner(host) {
            Some(Owner { key, kind, .. }) if host.is_some() && self.tenant(key) != self.tenant(object) => {
                Err(format!(
                    "the host belongs to the namespace {}, by the older {kind} {key}; use another host, or give `serve` --ingress-shared-hosts",
                    key.namespace
                ))
            }
            _ => Ok(()),
        }
    }
}
