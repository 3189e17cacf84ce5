//! Compares services, and finds those that are left without endpoints.

use std::collections::{BTreeMap, BTreeSet};

use super::changes::{Changes, Sides, Subject};
use super::guards::check_table;
use super::outline::{Endpoints, Outline, ServiceOutline};
use super::pairing::Pairing;
use super::report::{Place, Risk, RiskKind};
use super::surroundings::Surroundings;
use crate::describe::listed;

/// A service that would have no endpoint. That is a risk if it is in use.
#[derive(Debug)]
pub(super) struct Unserved {
    name: String,
    /// The proxies and services with routes to it.
    users: Vec<String>,
    is_removed: bool,
    /// Whether the gRPC clients that dial it are worse off than before.
    fails_calls: bool,
    is_for_grpc: bool,
}

pub(super) fn compare(
    old: &Outline,
    new: &Outline,
    surroundings: &Surroundings,
    changes: &mut Changes,
) -> Vec<Unserved> {
    let mut for_envoy = BTreeSet::new();
    for (name, service) in (Sides { old: Some(&old.services), new: Some(&new.services) }).entries() {
        let before = changes.count;
        let place = || Place { service: Some(name.into()), ..Place::default() };
        let mut details = endpoint_details(&service);
        let has_new_endpoints = !details.is_empty();
        details.extend(service.part(|service| &service.settings).details());
        details.extend(changes.parts("policy", &service.part(|service| &service.policies), place));
        let subject = Subject {
            kind: "service",
            name,
            place: &Place::default(),
            defined: service.text(|service| &service.defined),
        };
        changes.record(subject, service.change(), details);
        if changes.count > before {
            for_envoy.insert(name);
        }
        if service.both().is_some_and(|(old, new)| old.verifies_backends && !new.verifies_backends) {
            let cause = "its callers do not verify its backends by TLS any more".into();
            changes.risk(RiskKind::GuardRemoved, name, &Place::default(), cause);
        }
        compare_servers(name, &service, changes);
        let has_new_routes = compare_routes(&service, place, changes);
        if has_new_endpoints
            || has_new_routes
            || service.both().is_none_or(|(old, new)| old.grpc_cluster != new.grpc_cluster)
        {
            changes.audience.grpc_services.insert(name.into());
        }
    }
    for (name, service) in &new.services {
        let Endpoints::Failover(members) = &service.endpoints else { continue };
        if members.iter().any(|member| changes.audience.grpc_services.contains(member)) {
            changes.audience.grpc_services.insert(name.clone());
        }
        if members.iter().any(|member| for_envoy.contains(&**member)) {
            for_envoy.insert(name);
        }
    }
    let of_others =
        surroundings.services.iter().filter(|(_, used)| used.iter().any(|name| for_envoy.contains(&**name)));
    let of_own =
        new.proxies.iter().filter(|(_, proxy)| proxy.services.iter().any(|name| for_envoy.contains(&**name)));
    changes
        .plan
        .proxies
        .extend(of_others.map(|(proxy, _)| proxy.to_string()).chain(of_own.map(|(proxy, _)| proxy.clone())));
    changes.audience.proxies.clone_from(&changes.plan.proxies);
    find_unserved(old, new, surroundings)
}

fn compare_servers(name: &str, service: &Sides<'_, ServiceOutline>, changes: &mut Changes) {
    if service.both().is_none_or(|(old, new)| old.grpc_server != new.grpc_server) {
        changes.audience.grpc_servers.insert(name.into());
    }
    match service.both().map(|(old, new)| (&old.server_guards, &new.server_guards)) {
        Some((Some(old), Some(new))) => {
            for lost in old.iter().filter(|guard| !new.contains(guard)) {
                let cause = format!("its xDS-enabled gRPC servers have no {lost} any more");
                changes.risk(RiskKind::GuardRemoved, name, &Place::default(), cause);
            }
        }
        Some((None, Some(new))) if new.is_empty() => {
            let cause = "its xDS-enabled gRPC servers would allow all the calls that they now deny".into();
            changes.risk(RiskKind::GuardRemoved, name, &Place::default(), cause);
        }
        Some((Some(_), None)) => {
            let cause = "its xDS-enabled gRPC servers would deny all calls".into();
            changes.risk(RiskKind::RouteFails, name, &Place::default(), cause);
        }
        _ => {}
    }
}

/// Returns whether any differs.
fn compare_routes(
    service: &Sides<'_, ServiceOutline>,
    place: impl Fn() -> Place,
    changes: &mut Changes,
) -> bool {
    let routes = service.part(|service| &service.routes);
    let (old, new) = (routes.old.map_or(&[][..], Vec::as_slice), routes.new.map_or(&[][..], Vec::as_slice));
    if old.is_empty() && new.is_empty() {
        return false;
    }
    let before = changes.count;
    let (pairing, place) = (Pairing::new(old, new), place());
    changes.routes(&pairing, &place);
    check_table(&pairing, true, &place, changes);
    changes.count > before
}

fn endpoint_details(service: &Sides<'_, ServiceOutline>) -> Vec<String> {
    let endpoints = service.part(|service| &service.endpoints);
    let has_slices = service.both().is_some_and(|(old, new)| old.has_slices && new.has_slices);
    let summary = |endpoints: &Endpoints| match endpoints {
        Endpoints::Listed { by_address, .. } if by_address.is_empty() => "none".into(),
        Endpoints::Listed { by_address, .. } => listed(by_address.keys()),
        Endpoints::Failover(members) => format!("those of {}", members.join(", then ")),
        Endpoints::Elsewhere => "those of its source".into(),
    };
    match (endpoints.old, endpoints.new) {
        (old, new) if old == new => Vec::new(),
        (
            Some(Endpoints::Listed { by_address: old, .. }),
            Some(Endpoints::Listed { by_address: new, .. }),
        ) => {
            let mut by_change = BTreeMap::<_, Vec<_>>::new();
            for (address, endpoint) in (Sides { old: Some(old), new: Some(new) }).entries() {
                let change = match (endpoint.old, endpoint.new) {
                    (old, new) if old == new => continue,
                    (Some(old), Some(new)) => format!("changed ({old} -> {new})"),
                    (None, _) => "added".into(),
                    (_, None) => "removed".into(),
                };
                by_change.entry(change).or_default().push(address);
            }
            by_change
                .into_iter()
                .map(|(change, addresses)| format!("endpoints {change}: {}", listed(addresses)))
                .collect()
        }
        _ if has_slices => Vec::new(),
        (Some(old), Some(new)) => vec![format!("endpoints: {} -> {}", summary(old), summary(new))],
        (old, new) => old.or(new).map(|only| format!("endpoints: {}", summary(only))).into_iter().collect(),
    }
}

/// One side of a plan, with what the other sources add to it.
struct Side<'a> {
    outline: &'a Outline,
    surroundings: &'a Surroundings,
    users: BTreeMap<&'a str, BTreeSet<(&'static str, &'a str)>>,
}

impl<'a> Side<'a> {
    fn new(outline: &'a Outline, surroundings: &'a Surroundings) -> Self {
        let mut users = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, proxy) in &outline.proxies {
            let routes = proxy.listeners.values().flat_map(|listener| listener.tables.values().flatten());
            for service in routes.flat_map(|route| &route.services) {
                users.entry(&**service).or_default().insert(("proxy", &**name));
            }
        }
        for (name, service) in &outline.services {
            for callee in service.routes.iter().flat_map(|route| &route.services) {
                users.entry(&**callee).or_default().insert(("service", &**name));
            }
        }
        for (proxy, services) in &surroundings.services {
            for service in services {
                users.entry(&**service).or_default().insert(("proxy", &**proxy));
            }
        }
        Self { outline, surroundings, users }
    }

    /// Whether it is known to have no healthy endpoint.
    fn is_empty(&self, name: &str) -> bool {
        match self.outline.services.get(name).map(|service| &service.endpoints) {
            Some(Endpoints::Failover(members)) => members.iter().all(|member| self.lists_none(member)),
            _ => self.lists_none(name),
        }
    }

    fn lists_none(&self, name: &str) -> bool {
        let Surroundings { endpoints, sources, listed, .. } = self.surroundings;
        match (self.outline.services.get(name).map(|service| &service.endpoints), endpoints.get(name)) {
            (Some(Endpoints::Listed { healthy, .. }), _) => *healthy == 0,
            (Some(Endpoints::Failover(_)), _) => false,
            (_, Some(healthy)) => *healthy == 0,
            (_, None) => sources.owner_of(name).is_none_or(|owner| listed.contains(&owner.name)),
        }
    }

    /// Whether some calls of the clients that dial it have nowhere to go.
    fn fails_calls(&self, name: &str) -> bool {
        let routes = self.outline.services.get(name).into_iter().flat_map(|service| &service.routes);
        let has_catch_all = routes
            .map(|route| &route.matches)
            .any(|matches| matches.hosts.is_empty() && matches.takes_whole_hosts());
        !has_catch_all && self.is_empty(name)
    }
}

/// A service that already has no endpoints is a new risk only if it gets its first user.
fn find_unserved(old: &Outline, new: &Outline, surroundings: &Surroundings) -> Vec<Unserved> {
    let (old, new) = (Side::new(old, surroundings), Side::new(new, surroundings));
    let defined = old.outline.services.keys().chain(new.outline.services.keys()).map(String::as_str);
    let names: BTreeSet<_> = defined.chain(new.users.keys().copied()).collect();
    let unserved = |name: &str| {
        let is_new_for_users = !(old.is_empty(name) && old.users.contains_key(name));
        let users = if is_new_for_users { new.users.get(name) } else { None };
        let before = old.outline.services.get(name);
        Unserved {
            name: name.into(),
            users: users.into_iter().flatten().map(|(kind, user)| format!("the {kind} {user}")).collect(),
            is_removed: before.is_some() && !new.outline.services.contains_key(name),
            fails_calls: new.fails_calls(name) && !old.fails_calls(name),
            is_for_grpc: before.is_some_and(|service| service.is_for_grpc),
        }
    };
    names.into_iter().filter(|name| new.is_empty(name)).map(unserved).collect()
}

impl Unserved {
    pub(super) fn into_risk(self, is_dialled: Option<&dyn Fn(&str) -> bool>) -> Option<Risk> {
        let mut uses = Vec::new();
        if !self.users.is_empty() {
            uses.push(format!("routes of {} lead to it", listed(&self.users)));
        }
        match is_dialled {
            Some(is_dialled) if self.fails_calls && is_dialled(&self.name) => {
                uses.push("connected gRPC clients use it".into())
            }
            None if self.fails_calls && self.is_for_grpc => uses.push("gRPC clients may dial it".into()),
            _ => {}
        }
        let state = if self.is_removed {
            "it is removed"
        } else {
            "it would have no endpoints that can take a request"
        };
        let cause = format!("{state}, while {}", uses.join(", and "));
        (!uses.is_empty()).then(|| RiskKind::NoEndpoints.risk(&self.name, &Place::default(), cause))
    }
}
