//! How the files and another source combine under one name. What the files write wins, key by key.

use std::collections::BTreeSet;
use std::sync::Arc;

use steerway_xds::Resource;

use super::Merged;
use crate::model::{Endpoint, Health, Name, Proxy, Service};
use crate::source::files::ServiceEntry;

/// For each service of a failover, so that together they stay within Envoy's 128.
const PRIORITIES: usize = 16;

pub(super) fn service(all: &Merged<ServiceEntry, Service>, name: &Name) -> Option<Arc<Service>> {
    let Some(entry) = all.written.get(name) else { return all.provided.get(name).cloned() };
    let provided = match &entry.failover[..] {
        [] => all.provided.get(name).filter(|_| !entry.given.endpoints).cloned(),
        members => {
            let mut combined = failover(members.iter().filter_map(|member| service(all, member)).collect());
            combined
                .remarks
                .push(format!("it has the working endpoints of {}, in this order", members.join(", ")));
            Some(Arc::new(combined))
        }
    };
    let mut merged = entry.service.clone();
    if let Some(provided) = provided {
        let (Service { settings, endpoints, remarks }, theirs) =
            (Arc::make_mut(&mut merged), &provided.settings);
        endpoints.clone_from(&provided.endpoints);
        remarks.clone_from(&provided.remarks);
        if !entry.given.protocol {
            settings.protocol = theirs.protocol;
        }
        settings.max_requests = settings.max_requests.or(theirs.max_requests);
        if settings.routes.is_empty() {
            settings.routes.clone_from(&theirs.routes);
        }
        if settings.tls.is_none() {
            settings.tls.clone_from(&theirs.tls);
        }
    }
    if let Some(zone) = &entry.zone {
        Arc::make_mut(&mut merged)
            .endpoints
            .iter_mut()
            .for_each(|endpoint| _ = endpoint.zone.get_or_insert_with(|| zone.clone()));
    }
    Some(merged)
}

/// Endpoints that are known not to work are left out, or Envoy would spill over while some still do.
fn failover(members: Vec<Arc<Service>>) -> Service {
    let mut combined = Service::default();
    if let Some(first) = members.iter().find(|member| !member.endpoints.is_empty()).or(members.first()) {
        combined.settings = first.settings.clone();
        combined.settings.routes.clear();
    }
    for (index, member) in members.iter().enumerate() {
        let priorities: BTreeSet<_> = member.endpoints.iter().map(|endpoint| endpoint.priority).collect();
        combined.endpoints.extend(
            member.endpoints.iter().filter(|endpoint| endpoint.health == Health::Healthy).map(|endpoint| {
                let rank = priorities.range(..endpoint.priority).take(PRIORITIES - 1).count();
                Endpoint { priority: (index * PRIORITIES + rank) as u32, ..endpoint.clone() }
            }),
        );
    }
    combined
}

pub(super) fn proxy(all: &Merged<Arc<Proxy>, Proxy>, name: &Name, shared: &[Resource]) -> Option<Arc<Proxy>> {
    let (written, provided) = (all.written.get(name), all.provided.get(name));
    let mut proxy = written.or(provided)?.clone();
    if let Some((written, provided)) = written.zip(provided) {
        let is_free = |port| written.listeners.iter().all(|own| own.address.port() != port);
        let proxy = Arc::make_mut(&mut proxy);
        proxy
            .listeners
            .extend(provided.listeners.iter().filter(|listener| is_free(listener.address.port())).cloned());
        proxy.identities.extend_from_slice(&provided.identities);
        proxy.backend_tls.clone_from(&provided.backend_tls);
    }
    if !shared.is_empty() {
        Arc::make_mut(&mut proxy).resources.extend_from_slice(shared);
    }
    Some(proxy)
}
