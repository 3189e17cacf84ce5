//! Which namespace each host belongs to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::objects::Ingress;
use crate::object::{Key, Object};
use steerway_model::HostPattern;

pub(super) struct Owners<'a> {
    /// The oldest Ingress that names each host, in a rule or for TLS.
    pub(super) oldest: BTreeMap<&'a HostPattern, &'a Object<Ingress>>,
    shared_hosts: bool,
}

impl<'a> Owners<'a> {
    /// The oldest Ingress comes first.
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

    /// Its namespace. With shared hosts, all namespaces are one tenant.
    pub(super) fn tenant<'k>(&self, ingress: &'k Key) -> &'k str {
        if self.shared_hosts { "" } else { &ingress.namespace }
    }

    /// Fails with the cause, if the host belongs to another tenant.
    pub(super) fn check(&self, ingress: &Key, host: Option<&HostPattern>) -> Result<(), String> {
        match host.and_then(|host| self.oldest.get(host)).map(|owner| &owner.key) {
            Some(owner) if self.tenant(owner) != self.tenant(ingress) => Err(format!(
                "the host belongs to the namespace {}, by the older Ingress {owner}; use another host, or give `serve` --ingress-shared-hosts",
                owner.namespace
            )),
            _ => Ok(()),
        }
    }
}
