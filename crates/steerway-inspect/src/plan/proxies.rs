//! Compares proxies and their listeners.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::changes::{Changes, Sides, Subject};
use super::guards::{check_table, is_guarded};
use super::outline::{ListenerOutline, Outline, ProxyOutline};
use super::pairing::Pairing;
use super::report::{ChangeType, Place, RiskKind};
use super::surroundings::Surroundings;
use crate::describe::listed;

/// The policies of a proxy that are a part of each of its listeners.
const IN_EVERY_LISTENER: [&str; 2] = ["access_log", "tracing"];
/// The limit for one listener, on comparing the route tables of different server names.
const MAX_ROUTES_ACROSS_TABLES: usize = 1_000_000;

pub(super) fn compare(old: &Outline, new: &Outline, surroundings: &Surroundings, changes: &mut Changes) {
    for (name, proxy) in (Sides { old: Some(&old.proxies), new: Some(&new.proxies) }).entries() {
        let before = changes.count;
        let place = Place { proxy: Some(name.into()), ..Place::default() };
        let mut details = proxy.part(|proxy| &proxy.settings).details();
        details.extend(changes.parts("policy", &proxy.part(|proxy| &proxy.policies), || place.clone()));
        details.extend(changes.parts("resource", &proxy.part(|proxy| &proxy.resources), || place.clone()));
        let subject = Subject {
            kind: "proxy",
            name,
            place: &Place::default(),
            defined: proxy.text(|proxy| &proxy.defined),
        };
        changes.record(subject, proxy.change(), details);
        for (address, listener) in proxy.part(|proxy| &proxy.listeners).entries() {
            compare_listener(address, &listener, &place, changes);
        }
        if let Some((old, new)) = proxy.both() {
            check_moved_listeners(old, new, &place, changes);
            if old.rollout().is_some() != new.rollout().is_some() {
                let cause = "turning `rollout` on or off changes every HTTP listener, on all Envoys at once";
                changes.risk(RiskKind::ListenerDrains, name, &Place::default(), cause.into());
            }
            for service in old
                .verified_services
                .difference(&new.verified_services)
                .filter(|name| new.services.contains(*name))
            {
                changes.risk(
                    RiskKind::GuardRemoved,
                    service,
                    &place,
                    "the proxy does not verify its backends by TLS any more".into(),
                );
            }
            if old.settings.contains_key("identities") && !new.settings.contains_key("identities") {
                let cause = "it has no `identities` any more, so any client of the CA could take its view and its keys";
                changes.risk(RiskKind::GuardRemoved, name, &Place::default(), cause.into());
            }
        }
        check_other_sources(name, &proxy, surroundings, changes);
        if changes.count > before {
            changes.plan.proxies.insert(name.into());
        }
    }
}

fn compare_listener(
    address: &str,
    listener: &Sides<'_, ListenerOutline>,
    of_proxy: &Place,
    changes: &mut Changes,
) {
    let place = Place { listeners: [address.into()].into(), ..of_proxy.clone() };
    let mut details = listener.part(|listener| &listener.settings).details();
    details.extend(changes.parts("policy", &listener.part(|listener| &listener.policies), || place.clone()));
    let subject = Subject {
        kind: "listener",
        name: address,
        place: of_proxy,
        defined: listener.text(|listener| &listener.defined),
    };
    changes.record(subject, listener.change(), details);
    for (label, table) in listener.part(|listener| &listener.tables).entries() {
        let pairing =
            Pairing::new(table.old.map_or(&[], Vec::as_slice), table.new.map_or(&[], Vec::as_slice));
        changes.routes(&pairing, &place);
        check_table(&pairing, ListenerOutline::is_ordered(label), &place, changes);
    }
    if let Some((old, new)) = listener.both() {
        check_succession(address, old, new, false, of_proxy, changes);
    }
    if let Some(cause) = listener.old.and_then(|old| drain(old, listener.new)) {
        changes.risk(RiskKind::ListenerDrains, address, of_proxy, cause);
        changes.plan.proxies.extend(of_proxy.proxy.clone());
    }
}

/// `new` gets the connections that `old` had. Tables that are in both under the same address are checked apart.
fn check_succession(
    address: &str,
    old: &ListenerOutline,
    new: &ListenerOutline,
    is_moved: bool,
    of_proxy: &Place,
    changes: &mut Changes,
) {
    for guard in old.guards.difference(&new.guards) {
        changes.risk(
            RiskKind::GuardRemoved,
            address,
            of_proxy,
            format!("it does not require {guard} any more"),
        );
    }
    let place = Place { listeners: [address.into()].into(), ..of_proxy.clone() };
    let all: Vec<_> = new.tables.iter().collect();
    let added: Vec<_> = new.tables.iter().filter(|(label, _)| !old.tables.contains_key(*label)).collect();
    let mut compared = 0;
    for (label, routes) in old.tables.iter().filter(|(_, routes)| routes.iter().any(is_guarded)) {
        let kept = new.tables.get(label);
        let others = if kept.is_some() { &added } else { &all };
        let others = others.iter().filter(|(other, _)| ListenerOutline::may_share_connections(label, other));
        for successor in others.map(|(_, routes)| *routes).chain(kept.filter(|_| is_moved)) {
            compared += routes.len() + successor.len();
            if compared > MAX_ROUTES_ACROSS_TABLES {
                let note =
                    format!("too many server names of the {place} change, so not all were checked for risks");
                return changes.plan.notes.push(note);
            }
            check_table(&Pairing::new(routes, successor), false, &place, changes);
        }
    }
}

/// A listener that gets a new address must not lose its guards unseen. It is recognised by its port, or else by its order.
fn check_moved_listeners(old: &ProxyOutline, new: &ProxyOutline, of_proxy: &Place, changes: &mut Changes) {
    let mut added = BTreeMap::<_, VecDeque<_>>::new();
    for (address, listener) in
        new.listeners.iter().filter(|(address, _)| !old.listeners.contains_key(*address))
    {
        added.entry((listener.is_udp, listener.port)).or_default().push_back((address, listener));
    }
    let mut pairs = Vec::new();
    let mut others = Vec::new();
    for (_, listener) in old.listeners.iter().filter(|(address, _)| !new.listeners.contains_key(*address)) {
        match added.get_mut(&(listener.is_udp, listener.port)).and_then(VecDeque::pop_front) {
            Some(successor) => pairs.push((listener, successor)),
            None => others.push(listener),
        }
    }
    let added: Vec<_> = added.into_values().flatten().collect();
    if added.len() == others.len() {
        others.sort_by_key(|listener| (listener.is_udp, listener.port));
        pairs.extend(others.into_iter().zip(added));
    }
    for (old, (address, new)) in pairs {
        check_succession(address, old, new, true, of_proxy, changes);
    }
}

fn drain(old: &ListenerOutline, new: Option<&ListenerOutline>) -> Option<String> {
    let effect = if old.is_udp { "Envoy ends its sessions" } else { "Envoy drains its connections" };
    let Some(new) = new else { return Some(format!("it is removed, so {effect} and takes no new ones")) };
    let drained: Vec<_> = old.filter_chains.difference(&new.filter_chains).collect();
    if old.version != new.version || !drained.is_empty() && drained.len() == old.filter_chains.len() {
        return Some(format!("its own configuration changes, so {effect}"));
    }
    let names: BTreeSet<_> =
        drained.iter().map(|(name, _)| if name.is_empty() { "no listed name" } else { name }).collect();
    (!names.is_empty())
        .then(|| format!("some of its filter chains change, so {effect} for {}", listed(names)))
}

/// The files also act on the listeners that other sources give the proxy, which no outline has.
fn check_other_sources(
    name: &str,
    proxy: &Sides<'_, ProxyOutline>,
    surroundings: &Surroundings,
    changes: &mut Changes,
) {
    let ports = surroundings.ports.get(name);
    let is_only_defaults = proxy.old.is_some_and(|old| old.listeners.is_empty());
    if ports.is_none() && !is_only_defaults {
        return;
    }
    let is_kept = |key: &&String| proxy.new.is_some_and(|new| new.guards.contains(key));
    for key in proxy.old.iter().flat_map(|old| &old.guards).filter(|key| !is_kept(key)) {
        let cause = format!("the routes that other sources give it have no `{key}` from the files any more");
        changes.risk(RiskKind::GuardRemoved, name, &Place::default(), cause);
    }
    let Some(ports) = ports else { return };
    let policies = proxy.part(|proxy| &proxy.policies);
    for (key, _) in policies
        .entries()
        .filter(|(key, policy)| IN_EVERY_LISTENER.contains(key) && policy.describe().is_some())
    {
        let cause = format!("its `{key}` changes, so Envoy drains the listeners that other sources give it");
        changes.risk(RiskKind::ListenerDrains, name, &Place::default(), cause);
    }
    let place = Place { proxy: Some(name.into()), ..Place::default() };
    for (address, listener) in proxy.part(|proxy| &proxy.listeners).entries() {
        if listener.change() == ChangeType::Added
            && listener.new.is_some_and(|new| ports.contains(&(new.port, new.is_udp)))
        {
            let cause = "another source has a listener on this port; if their addresses overlap, its routes are not served";
            changes.risk(RiskKind::ListenerConflict, address, &place, cause.into());
        }
    }
}
