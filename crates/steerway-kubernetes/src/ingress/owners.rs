//! Which namespace each host belongs to.

use std::collections::BTreeMap;
use std::sync::Arc;

use steerway_model::HostPattern;

use super::objects::Ingress;
use crate::object::{Object, ObjectKey};

pub(super) struct HostOwners<'a> {
    /// The oldest Ingress that names each host, in a rule or for TLS.
    pub(super) oldest: BTreeMap<&'a HostPattern, &'a Object<Ingress>>,
    shared_hosts: bool,
}

impl<'a> HostOwners<'a> {
    /// `ingresses` has the oldest first.
    pub(super) fn new(ingresses: &'a [Arc<Object<Ingress>>], shared_hosts: bool) -> Self {
        let mut oldest = BTreeMap::new();
        for ingress in ingresses {
            let for_tls = ingress.body.tls.iter().flat_map(|(host, _)| host);
            for host in ingress.body.hosts.iter().chain(for_tls) {
                oldest.entry(host).or_insert(&**ingress);
            }
        }
        Self { oldest, shared_hosts }
    }

    /// The Ingress's namespace. With shared hosts, all namespaces are one tenant.
    pub(super) fn tenant<'k>(&self, ingress: &'k ObjectKey) -> &'k str {
        if self.shared_hosts { "" } else { &ingress.namespace }
    }

    /// Fails with the cause, if the host belongs to another tenant.
    pub(super) fn check(&self, ingress: &ObjectKey, host: Option<&HostPattern>) -> Result<(), String> {
        match host.and_then(|host| self.oldest.get(host)).map(|owner| &owner.key) {
            Some(owner) if self.tenant(owner) != self.tenant(ingress) => Err(format!(
                "the host belongs to the namespace {}, by the older Ingress {owner}; use another host, or give `serve` --ingress-shared-hosts",
                owner.namespace
            )),
            _ => Ok(()),
        }
    }
}
