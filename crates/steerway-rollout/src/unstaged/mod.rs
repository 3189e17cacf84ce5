//! What is never staged and never rolled back: certificates, withdrawn grants, and guards that are added or tightened.
//! Each replica puts these into every older configuration that it serves, straight from its own sources.

mod certificates;
mod grants;
mod guards;
mod listeners;
mod routes;
mod successors;

use std::collections::BTreeMap;
use std::sync::Arc;

use steerway_model::{Name, Proxy, RawResource, ServiceSettings};
use steerway_xds::ResourceType;

pub(crate) use self::certificates::without_keys_of_secrets;
use crate::config::used_services;
use crate::desired::Desired;

/// Returns `old` itself if it has all of that already. `candidate` has the staged changes, as they were before the last edit.
pub(crate) fn apply(old: &Arc<Proxy>, candidate: &Proxy, desired: &Desired) -> Arc<Proxy> {
    if Arc::ptr_eq(old, &desired.config) {
        return old.clone();
    }
    let mut new = Proxy {
        listeners: listeners::update(old, candidate, desired),
        resources: resources(&old.resources, &desired.config.resources),
        ..Proxy::default()
    };
    let with_settings = |service: Name| {
        let settings = match (old.service_settings.get(&service), desired.settings(&service)) {
            (Some(old), Some(current)) => settings(old, &current),
            (Some(old), None) => old.clone(),
            (None, current) => Arc::new(current?),
        };
        Some((service, settings))
    };
    new.service_settings = used_services(&new).into_iter().filter_map(with_settings).collect();
    if new == **old { old.clone() } else { Arc::new(new) }
}

fn settings(old: &Arc<ServiceSettings>, current: &ServiceSettings) -> Arc<ServiceSettings> {
    let tls = match (&old.tls, &current.tls) {
        (Some(old), Some(current)) => Some(Arc::new(certificates::upstream(old, current))),
        (old, _) => old.clone(),
    };
    // A service's guards are for its own servers and sidecars, and make no difference to a proxy.
    let mut policies = old.policies.filtered(|entry| !guards::is_guard(entry));
    policies.inherit(&current.policies.filtered(guards::is_guard));
    let policies = guards::with_unstaged(&policies, &current.policies);
    if (&tls, &policies) == (&old.tls, &old.policies) {
        return old.clone();
    }
    Arc::new(ServiceSettings { tls, policies, ..ServiceSettings::clone(old) })
}

/// Raw secrets and endpoints are the current ones. One that is gone stays while an old resource may use it.
fn resources(old: &[RawResource], current: &[RawResource]) -> Vec<RawResource> {
    let is_unstaged = |raw: &&RawResource| {
        [ResourceType::SECRET, ResourceType::ENDPOINTS].contains(raw.resource.resource_type())
    };
    let key =
        |raw: &RawResource| (raw.resource.resource_type().url().to_owned(), raw.resource.name().to_owned());
    let mut current: BTreeMap<_, _> = current.iter().filter(is_unstaged).map(|raw| (key(raw), raw)).collect();
    let mut all: Vec<_> = old.iter().map(|raw| current.remove(&key(raw)).unwrap_or(raw).clone()).collect();
    all.extend(current.into_values().cloned());
    all
}
