//! How the files and another source combine under one name. What the files write wins, key by key.

use std::collections::BTreeSet;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use steerway_xds::Resource;

use super::Merged;
use crate::model::{Endpoint, Health, Listener, Name, Proxy, Service};
use crate::source::consul;
use crate::source::files::ServiceEntry;
use steerway_util::keys::holds_a_key;

/// For each service of a failover, so that together they stay within Envoy's 128.
const PRIORITIES: usize = 16;

type Services = Merged<ServiceEntry, Service>;
/// The names of Consul's that the files write, each after its lower case.
type ConsulNames = BTreeSet<(Name, Name)>;

/// What its source has. A name of Consul's takes the TLS and the protocol that the files give the same instances
/// under another name: in another letter case, or else without the tag.
fn provided(all: &Services, consul_names: &ConsulNames, name: &Name) -> Option<Arc<Service>> {
    let mut service = all.provided.get(name)?.clone();
    let Some(untagged) = consul::untagged_name(name) else { return Some(service) };
    for lower in [untagged, name.to_ascii_lowercase().into()] {
        let spellings =
            consul_names.range((lower.clone(), Name::default())..).take_while(|(own, _)| *own == lower);
        for entry in spellings.filter_map(|(_, written)| all.written.get(written)) {
            let (settings, written) = (&mut Arc::make_mut(&mut service).settings, &entry.service.settings);
            if written.tls.is_some() {
                settings.tls.clone_from(&written.tls);
            }
            if entry.given.protocol {
                settings.protocol = written.protocol;
            }
        }
    }
    Some(service)
}

pub(super) fn service(all: &Services, consul_names: &ConsulNames, name: &Name) -> Option<Arc<Service>> {
    let Some(entry) = all.written.get(name) else { return provided(all, consul_names, name) };
    let provided = match &entry.failover[..] {
        [] => provided(all, consul_names, name).filter(|_| !entry.given.endpoints),
        names => {
            let members = names.iter().filter_map(|name| Some((name, service(all, consul_names, name)?)));
            let mut combined = failover(&members.collect::<Vec<_>>(), entry.service.settings.tls.is_some());
            combined
                .remarks
                .push(format!("it has the working endpoints of {}, in this order", names.join(", ")));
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
        settings.circuit_breaker = theirs.circuit_breaker;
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
fn failover(members: &[(&Name, Arc<Service>)], has_own_tls: bool) -> Service {
    let mut combined = Service::default();
    let works = |member: &Service| member.endpoints.iter().any(|endpoint| endpoint.health == Health::Healthy);
    if let Some((_, first)) = members.iter().find(|(_, member)| works(member)).or(members.first()) {
        combined.settings = first.settings.clone();
        combined.settings.routes.clear();
    }
    for (index, (name, member)) in members.iter().enumerate() {
        if member.settings.tls.is_some() && combined.settings.tls.is_none() && !has_own_tls {
            combined
                .remarks
                .push(format!("{name} needs TLS, so it is left out while a service without has endpoints"));
            continue;
        }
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

/// A listener of the files that takes the place of one from Kubernetes.
#[derive(PartialEq)]
pub(crate) struct Conflict {
    written: SocketAddr,
    provided: SocketAddr,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { written, provided } = self;
        write!(
            f,
            "the listener {written} in the files conflicts with the listener {provided} from Kubernetes, whose routes are not served"
        )
    }
}

fn conflict(written: &Proxy, provided: &Listener) -> Option<Conflict> {
    let provided = provided.address;
    let overlaps = |own: &SocketAddr| {
        let shares_an_ip =
            own.ip() == provided.ip() || own.ip().is_unspecified() || provided.ip().is_unspecified();
        own.port() == provided.port() && own.is_ipv4() == provided.is_ipv4() && shares_an_ip
    };
    let written = written.listeners.iter().map(|own| own.address).find(overlaps)?;
    Some(Conflict { written, provided })
}

pub(super) fn conflicts(all: &Merged<Arc<Proxy>, Proxy>, name: &Name) -> Vec<Conflict> {
    let Some((written, provided)) = all.written.get(name).zip(all.provided.get(name)) else {
        return Vec::new();
    };
    provided.listeners.iter().filter_map(|listener| conflict(written, listener)).collect()
}

pub(super) fn proxy(all: &Merged<Arc<Proxy>, Proxy>, name: &Name, shared: &[Resource]) -> Option<Arc<Proxy>> {
    let (written, provided) = (all.written.get(name), all.provided.get(name));
    let mut proxy = written.or(provided)?.clone();
    if let Some((written, provided)) = written.zip(provided) {
        let proxy = Arc::make_mut(&mut proxy);
        let free = provided.listeners.iter().filter(|listener| conflict(written, listener).is_none());
        proxy.listeners.extend(free.cloned());
        proxy.identities.extend_from_slice(&provided.identities);
        proxy.backend_tls.clone_from(&provided.backend_tls);
    }
    // Any tenant can make a Gateway, and take its view with the identity that comes with it.
    let is_a_tenants = written.is_none() && !proxy.identities.is_empty();
    if !shared.is_empty() {
        let allowed = shared.iter().filter(|resource| !(is_a_tenants && holds_a_key(resource)));
        Arc::make_mut(&mut proxy).resources.extend(allowed.cloned());
    }
    Some(proxy)
}
