//! The conditions of each kind of object.

use std::ops::Range;

use serde_json::{Value, json};

use super::api::gateway::ClassSpec;
use super::api::{ApiKind, GROUP, Id};
use super::attachment::{Attached, Link, Ousted, Parent};
use super::listeners::{Listener, Protocol};
use super::policies::Policy;
use super::proxy::Findings;
use super::refusal::Refusal;
use super::site::{Site, refusal_of_class};
use super::status::{Condition, Part};
use crate::mirror::Mirror;
use crate::object::Key;
use crate::service::{self, Service};
use steerway_model::{Host, Name};

/// In the order of the alphabet, as the API demands.
const FEATURES: &str = include_str!("features.txt");

/// How a Gateway is reached.
pub(super) struct Reach {
    pub(super) addresses: Vec<Host>,
    pub(super) unready: Option<Refusal>,
}

fn proxy_name(gateway: &Key) -> Option<Name> {
    Some(gateway.to_string().into())
}

pub(super) fn of_class(class: &ClassSpec) -> Part {
    let features: Value = FEATURES.lines().map(|name| json!({"name": name})).collect();
    let conditions = vec![Condition::unless("Accepted", refusal_of_class(class).as_ref())];
    Part { fields: json!({"supportedFeatures": features}), conditions, concerns: None }
}

fn unprogrammed(site: &Site, reach: &Reach) -> Option<Refusal> {
    match &site.refusal {
        Some(refusal) => Some(Refusal { reason: "Invalid", ..refusal.clone() }),
        None if site.listeners.iter().all(|listener| listener.unserved().is_some()) => {
            Some(Refusal::new("Invalid", "none of its listeners can be served"))
        }
        None => reach.unready.clone(),
    }
}

/// It holds, with a remark if some of the listeners cannot be served.
fn accepted(refusal: Option<&Refusal>, listeners: &[Listener]) -> Condition {
    let invalid: Vec<_> = listeners
        .iter()
        .filter(|listener| listener.unserved().is_some())
        .map(|listener| &*listener.name)
        .collect();
    if refusal.is_some() || invalid.is_empty() {
        return Condition::unless("Accepted", refusal);
    }
    Condition::because(
        "Accepted",
        &Refusal::new("ListenersNotValid", format!("all listeners are served but {}", invalid.join(", "))),
    )
}

fn range_of(site: &Site, owner: &Id) -> Range<usize> {
    site.owners.get(owner).and_then(|range| range.clone().ok()).unwrap_or_default()
}

pub(super) fn of_gateway(site: &Site, reach: &Reach) -> Part {
    let own = &site.listeners[range_of(site, site.gateway.id())];
    let unresolved = site.client_identity.clone().err().or_else(|| {
        let listener = own.iter().find(|listener| listener.unresolved.is_some())?;
        Some(Refusal::new(
            "ListenersNotResolved",
            format!("the listener {} has a reference that does not resolve", listener.name),
        ))
    });
    let mut conditions = vec![
        accepted(site.refusal.as_ref(), own),
        Condition::unless("Programmed", unprogrammed(site, reach).as_ref()),
        Condition::unless("ResolvedRefs", unresolved.as_ref()),
    ];
    if site.gateway.spec.tls.frontend.is_insecure() {
        let why = Refusal::new("ConfigurationChanged", "clients get in without a valid certificate");
        conditions.push(Condition::because("InsecureFrontendValidationMode", &why));
    }
    let addresses = reach.addresses.iter().take(16).map(|host| match host {
        Host::Ip(ip) => json!({"type": "IPAddress", "value": ip}),
        Host::Dns(name) => json!({"type": "Hostname", "value": name.trim_end_matches('.')}),
    });
    let mut fields = json!({"addresses": addresses.collect::<Value>()});
    let sets = site.owners.keys().filter(|owner| owner.kind == ApiKind::Set);
    // CRDs from before ListenerSets would drop the field, and it would be written for ever.
    if site.gateway.spec.allowed_listeners.namespaces.from.is_some()
        || site.gateway.subject.status.contains("attachedListenerSets")
    {
        fields["attachedListenerSets"] =
            sets.filter(|set| refusal_of_set(site, set).is_none()).count().into();
    }
    Part { fields, conditions, concerns: proxy_name(site.gateway.key()) }
}

fn refusal_of_set(site: &Site, set: &Id) -> Option<Refusal> {
    match site.owners.get(set)? {
        Err(refusal) => Some(refusal.clone()),
        Ok(_) if site.refusal.is_some() => {
            Some(Refusal::new("ParentNotAccepted", format!("the {} is not accepted", site.gateway.id())))
        }
        Ok(range) => (site.listeners[range.clone()].iter().all(|listener| listener.unserved().is_some()))
            .then(|| Refusal::new("ListenersNotValid", "none of its listeners can be served")),
    }
}

pub(super) fn of_set(site: &Site, set: &Id, reach: &Reach) -> Part {
    let refusal = refusal_of_set(site, set);
    let waiting = unprogrammed(site, reach)
        .map(|_| Refusal::new("ParentNotProgrammed", format!("the {} is not programmed", site.gateway.id())));
    let conditions = vec![
        accepted(refusal.as_ref(), &site.listeners[range_of(site, set)]),
        Condition::unless("Programmed", refusal.or(waiting).as_ref()),
    ];
    Part { fields: json!({}), conditions, concerns: proxy_name(site.gateway.key()) }
}

pub(super) fn of_listeners(site: &Site, owner: &Id, findings: &Findings) -> Vec<Part> {
    let part = |slot: usize| {
        let listener = &site.listeners[slot];
        let unserved = listener
            .unserved()
            .or(site.refusal.as_ref().map(|_| Refusal::new("Invalid", "the Gateway is not accepted")));
        let mut conditions = vec![
            Condition::unless("Accepted", listener.unaccepted()),
            Condition::unless("Programmed", unserved.as_ref()),
            Condition::unless("ResolvedRefs", listener.unresolved.as_ref()),
        ];
        conditions.extend(listener.conflict.as_ref().map(|why| Condition::because("Conflicted", why)));
        if site.listeners.iter().enumerate().any(|(other, theirs)| other != slot && overlap(listener, theirs))
        {
            let why = Refusal::new(
                "OverlappingHostnames",
                "another listener of its port takes some of the same hosts",
            );
            conditions.push(Condition::because("OverlappingTLSConfig", &why));
        }
        if findings.too_large.contains(&slot) {
            let why = "it has too many hosts and routes for wider hosts, so a host that a route names has only its own routes";
            conditions.push(Condition::because("PartiallyInvalid", &Refusal::new("TooManyRoutes", why)));
        }
        let kinds: Value =
            listener.kinds.iter().map(|kind| json!({"group": GROUP, "kind": kind.name()})).collect();
        let attached = findings.attached.get(slot).unwrap_or(&0);
        let fields = json!({"name": listener.name, "supportedKinds": kinds, "attachedRoutes": attached});
        Part { fields, conditions, concerns: proxy_name(site.gateway.key()) }
    };
    range_of(site, owner).map(part).collect()
}

fn overlap(a: &Listener, b: &Listener) -> bool {
    let has_tls = |listener: &Listener| {
        listener.has_claim() && listener.protocol.is_some_and(Protocol::reads_server_name)
    };
    a.port == b.port
        && has_tls(a)
        && has_tls(b)
        && a.host.as_ref().zip(b.host.as_ref()).is_none_or(|(a, b)| a.covers(b) || b.covers(a))
}

pub(super) fn of_link(attached: &Attached, link: &Link, ousted: Option<&Ousted>) -> Part {
    let (route, rules) = match link.parent {
        Parent::Gateway(_) => (&attached.route, &attached.rules),
        Parent::Service(_) => (&attached.route, attached.rules_for_services()),
    };
    let refusal = match &link.slots {
        Err(refusal) => Some(refusal.clone()),
        Ok(slots) => {
            let winners: Option<Vec<_>> =
                slots.iter().map(|&slot| ousted?.get(&(route.id().clone(), slot))).collect();
            let lost = winners.and_then(|all| {
                Some(Refusal::new(
                    "Conflicted",
                    format!("the {} has the same host, and the two kinds cannot share one", all.first()?),
                ))
            });
            lost.or_else(|| rules.refusal().cloned())
        }
    };
    let mut conditions = vec![
        Condition::unless("Accepted", refusal.as_ref()),
        Condition::unless("ResolvedRefs", rules.unresolved.as_ref()),
    ];
    conditions.extend(
        rules
            .invalid
            .as_ref()
            .filter(|_| refusal.is_none())
            .map(|why| Condition::because("PartiallyInvalid", why)),
    );
    let reference = route.spec.parent_refs.get(link.index);
    let concerns = match &link.parent {
        Parent::Gateway(gateway) => proxy_name(gateway),
        Parent::Service(key) => {
            let attached = link.slots.iter().flatten().find_map(|&slot| u16::try_from(slot).ok());
            attached
                .or(reference.and_then(|reference| reference.port))
                .map(|port| service::name_of(key, port))
        }
    };
    Part { fields: json!({"parentRef": reference}), conditions, concerns }
}

pub(super) fn of_policy(policy: &Policy, gateway: &Key, services: &Mirror<Service>) -> Part {
    let missing = policy.targets.iter().find_map(|(key, section)| {
        let has_it = services.get(key).is_some_and(|service| {
            section.as_ref().is_none_or(|name| service.body.ports.iter().any(|port| port.name == *name))
        });
        (!has_it).then(|| {
            Refusal::new(
                "TargetNotFound",
                format!("the Service {key} does not exist, or has no port of that name"),
            )
        })
    });
    let refusal = policy.conflict.as_ref().or(policy.tls.as_ref().err()).or(missing.as_ref());
    let ancestor =
        json!({"group": GROUP, "kind": "Gateway", "namespace": gateway.namespace, "name": gateway.name});
    Part {
        fields: json!({"ancestorRef": ancestor}),
        conditions: vec![
            Condition::unless("Accepted", refusal),
            Condition::unless("ResolvedRefs", policy.unresolved.as_ref()),
        ],
        concerns: proxy_name(gateway),
    }
}
