//! What the tenants of a Gateway are allowed now, for its rollouts.

use std::collections::BTreeSet;

use steerway_model::{Grants, ListenerGrant, Name, ServiceGrant};

use super::listeners::GatewayListener;
use super::merged::MergedGateway;
use super::objects::ObjectCache;
use super::references::allows_namespace;

pub(super) fn of_gateway(merged: &MergedGateway, objects: &ObjectCache) -> Grants {
    let listener = |listener: &GatewayListener| ListenerGrant {
        port: listener.port,
        host: listener.host.clone(),
        tenants: tenants(listener, objects),
    };
    let refused = merged.owners.iter().filter(|(_, listeners)| listeners.is_err());
    Grants {
        listeners: merged.listeners.iter().filter(|listener| listener.has_claim()).map(listener).collect(),
        refused_owners: refused.map(|(owner, _)| owner.key.namespace.clone()).collect(),
        hosts: Vec::new(),
        services: Some(services(objects)),
    }
}

/// `None` for all.
fn tenants(listener: &GatewayListener, objects: &ObjectCache) -> Option<BTreeSet<Name>> {
    let owner = &listener.owner.key.namespace;
    let candidates = match listener.namespaces.from.as_deref() {
        Some("All") => return None,
        Some("Selector") => {
            objects.namespaces.all().iter().map(|namespace| namespace.key.name.clone()).collect()
        }
        _ => vec![owner.clone()],
    };
    let is_allowed = |tenant: &Name| allows_namespace(objects, &listener.namespaces, "Same", owner, tenant);
    Some(candidates.into_iter().filter(is_allowed).collect())
}

fn services(objects: &ObjectCache) -> BTreeSet<ServiceGrant> {
    let mut all = BTreeSet::new();
    for grant in objects.grants.all() {
        for to in grant.spec.to.iter().filter(|to| to.is("", "Service")) {
            all.extend(grant.spec.from.iter().filter_map(|from| {
                Some(ServiceGrant {
                    kind: from.kind.as_deref()?.into(),
                    tenant: from.namespace.as_deref()?.into(),
                    namespace: grant.key().namespace.clone(),
                    name: (*to.name).into(),
                })
            }));
        }
    }
    all
}
