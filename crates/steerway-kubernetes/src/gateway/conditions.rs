//! The conditions of each kind of object.

use std::ops::Range;

use serde_json::{Value, json};
use steerway_model::{Host, Name};

use super::api::gateway::GatewayClassSpec;
use super::api::{ApiKind, GROUP, ObjectId};
use super::attachment::{AttachedRoute, Attachment, KindConflicts, Parent};
use super::backend_tls::BackendTlsPolicy;
use super::condition_reason::ConditionReason;
use super::listeners::{GatewayListener, GatewayProtocol};
use super::merged::MergedGateway;
use super::parameters::Parameters;
use super::proxy::ProxyBuildReport;
use super::status::{Condition, StatusEntry};
use crate::object::ObjectKey;
use crate::reflector::Reflector;
use crate::service::{self, KubeService};

/// The supported features, in alphabetical order as the API demands.
const FEATURES: &str = include_str!("features.txt");

/// A Gateway's addresses, and why it cannot be reached yet.
pub(super) struct Reachability {
    pub(super) addresses: Vec<Host>,
    pub(super) not_ready: Option<ConditionReason>,
}

fn proxy_name(gateway: &ObjectKey) -> Option<Name> {
    Some(gateway.to_string().into())
}

pub(super) fn of_class(class: &GatewayClassSpec, parameters: &Parameters) -> StatusEntry {
    let features: Value = FEATURES.lines().map(|name| json!({"name": name})).collect();
    let conditions =
        vec![Condition::true_unless("Accepted", class.error.as_ref().or(parameters.as_ref().err()))];
    StatusEntry { fields: json!({"supportedFeatures": features}), conditions, concerns: None }
}

fn not_programmed(merged: &MergedGateway, reachability: &Reachability) -> Option<ConditionReason> {
    match merged.not_accepted() {
        Some(rejection) => Some(ConditionReason { reason: "Invalid", ..rejection.clone() }),
        None if merged.listeners.iter().all(|listener| listener.not_programmed().is_some()) => {
            Some(ConditionReason::new("Invalid", "none of its listeners can be served"))
        }
        None => reachability.not_ready.clone(),
    }
}

/// `Accepted` stays true, with the reason `ListenersNotValid`, if only some listeners cannot be served.
fn accepted(rejection: Option<&ConditionReason>, listeners: &[GatewayListener]) -> Condition {
    let invalid: Vec<_> = listeners
        .iter()
        .filter(|listener| listener.not_programmed().is_some())
        .map(|listener| &*listener.name)
        .collect();
    if rejection.is_some() || invalid.is_empty() {
        return Condition::true_unless("Accepted", rejection);
    }
    Condition::true_with(
        "Accepted",
        &ConditionReason::new(
            "ListenersNotValid",
            format!("all listeners are served except {}", invalid.join(", ")),
        ),
    )
}

fn range_of(merged: &MergedGateway, owner: &ObjectId) -> Range<usize> {
    merged.owners.get(owner).and_then(|range| range.clone().ok()).unwrap_or_default()
}

pub(super) fn of_gateway(merged: &MergedGateway, reachability: &Reachability) -> StatusEntry {
    let listeners = &merged.listeners[range_of(merged, merged.gateway.id())];
    let unresolved = merged.client_identity.clone().err().or_else(|| {
        let listener = listeners.iter().find(|listener| listener.unresolved.is_some())?;
        Some(ConditionReason::new(
            "ListenersNotResolved",
            format!("the listener {} has a reference that does not resolve", listener.name),
        ))
    });
    let mut conditions = vec![
        accepted(merged.not_accepted(), listeners),
        Condition::true_unless("Programmed", not_programmed(merged, reachability).as_ref()),
        Condition::true_unless("ResolvedRefs", unresolved.as_ref()),
    ];
    if merged.gateway.spec.tls.frontend.is_insecure() {
        let why =
            ConditionReason::new("ConfigurationChanged", "clients can connect without a valid certificate");
        conditions.push(Condition::true_with("InsecureFrontendValidationMode", &why));
    }
    let addresses = reachability.addresses.iter().take(16).map(|host| match host {
        Host::Ip(ip) => json!({"type": "IPAddress", "value": ip}),
        Host::Dns(name) => json!({"type": "Hostname", "value": name.trim_end_matches('.')}),
    });
    let mut fields = json!({"addresses": addresses.collect::<Value>()});
    let sets = merged.owners.keys().filter(|owner| owner.kind == ApiKind::ListenerSet);
    // CRDs from before ListenerSets would drop the field, and it would be written for ever.
    if merged.gateway.spec.allowed_listeners.namespaces.from.is_some()
        || merged.gateway.info.status.contains("attachedListenerSets")
    {
        fields["attachedListenerSets"] =
            sets.filter(|set| rejection_of_set(merged, set).is_none()).count().into();
    }
    StatusEntry { fields, conditions, concerns: proxy_name(merged.gateway.key()) }
}

fn rejection_of_set(merged: &MergedGateway, set: &ObjectId) -> Option<ConditionReason> {
    match merged.owners.get(set)? {
        Err(rejection) => Some(rejection.clone()),
        Ok(_) if merged.rejection.is_some() => Some(ConditionReason::new(
            "ParentNotAccepted",
            format!("the {} is not accepted", merged.gateway.id()),
        )),
        Ok(range) => {
            (merged.listeners[range.clone()].iter().all(|listener| listener.not_programmed().is_some()))
                .then(|| ConditionReason::new("ListenersNotValid", "none of its listeners can be served"))
        }
    }
}

pub(super) fn of_set(merged: &MergedGateway, set: &ObjectId, reachability: &Reachability) -> StatusEntry {
    let rejection = rejection_of_set(merged, set);
    let waiting = not_programmed(merged, reachability).map(|_| {
        ConditionReason::new("ParentNotProgrammed", format!("the {} is not programmed", merged.gateway.id()))
    });
    let conditions = vec![
        accepted(rejection.as_ref(), &merged.listeners[range_of(merged, set)]),
        Condition::true_unless("Programmed", rejection.or(waiting).as_ref()),
    ];
    StatusEntry { fields: json!({}), conditions, concerns: proxy_name(merged.gateway.key()) }
}

pub(super) fn of_listeners(
    merged: &MergedGateway,
    owner: &ObjectId,
    summary: &ProxyBuildReport,
) -> Vec<StatusEntry> {
    let entry = |section: usize| {
        let listener = &merged.listeners[section];
        let not_programmed = listener.not_programmed().or(merged
            .rejection
            .as_ref()
            .map(|_| ConditionReason::new("Invalid", "the Gateway is not accepted")));
        let mut conditions = vec![
            Condition::true_unless("Accepted", listener.not_accepted()),
            Condition::true_unless("Programmed", not_programmed.as_ref()),
            Condition::true_unless("ResolvedRefs", listener.unresolved.as_ref()),
        ];
        if let Some(why) = &listener.conflict {
            conditions.push(Condition::true_with("Conflicted", why));
        }
        if merged
            .listeners
            .iter()
            .enumerate()
            .any(|(other, other_listener)| other != section && overlap(listener, other_listener))
        {
            let why = ConditionReason::new(
                "OverlappingHostnames",
                "another listener of its port takes some of the same hosts",
            );
            conditions.push(Condition::true_with("OverlappingTLSConfig", &why));
        }
        if summary.too_large.contains(&section) {
            let why = "the route table is too large to copy wildcard routes into each virtual host, so each hostname gets only the routes that name it";
            conditions
                .push(Condition::true_with("PartiallyInvalid", &ConditionReason::new("TooManyRoutes", why)));
        }
        let kinds: Value =
            listener.kinds.iter().map(|kind| json!({"group": GROUP, "kind": kind.name()})).collect();
        let attached = summary.attached.get(section).unwrap_or(&0);
        let fields = json!({"name": listener.name, "supportedKinds": kinds, "attachedRoutes": attached});
        StatusEntry { fields, conditions, concerns: proxy_name(merged.gateway.key()) }
    };
    range_of(merged, owner).map(entry).collect()
}

fn overlap(a: &GatewayListener, b: &GatewayListener) -> bool {
    let has_tls = |listener: &GatewayListener| {
        listener.has_claim() && listener.protocol.is_some_and(GatewayProtocol::reads_server_name)
    };
    a.port == b.port
        && has_tls(a)
        && has_tls(b)
        && a.host.as_ref().zip(b.host.as_ref()).is_none_or(|(a, b)| a.covers(b) || b.covers(a))
}

pub(super) fn of_attachment(
    attached: &AttachedRoute,
    attachment: &Attachment,
    kind_conflicts: Option<&KindConflicts>,
) -> StatusEntry {
    let route = &attached.route;
    let rules = match attachment.parent {
        Parent::Gateway(_) => &attached.rules,
        Parent::Service(_) => attached.rules_for_services(),
    };
    let rejection = match &attachment.sections {
        Err(rejection) => Some(rejection.clone()),
        Ok(sections) => {
            let winners: Option<Vec<_>> =
                sections.iter().map(|&section| kind_conflicts?.get(&(route.id().clone(), section))).collect();
            let contested = match attachment.parent {
                Parent::Gateway(_) => "has the same host",
                Parent::Service(_) => "is attached to the same port of the Service",
            };
            let lost = winners.and_then(|all| {
                let message = format!("the {} {contested}, and the two kinds cannot share one", all.first()?);
                Some(ConditionReason::new("Conflicted", message))
            });
            lost.or_else(|| rules.rejection().cloned())
        }
    };
    let mut conditions = vec![
        Condition::true_unless("Accepted", rejection.as_ref()),
        Condition::true_unless("ResolvedRefs", rules.unresolved.as_ref()),
    ];
    if rejection.is_none()
        && let Some(why) = &rules.invalid
    {
        conditions.push(Condition::true_with("PartiallyInvalid", why));
    }
    let reference = route.spec.parent_refs.get(attachment.index);
    let concerns = match &attachment.parent {
        Parent::Gateway(gateway) => proxy_name(gateway),
        Parent::Service(key) => {
            let attached =
                attachment.sections.iter().flatten().find_map(|&section| u16::try_from(section).ok());
            attached
                .or(reference.and_then(|reference| reference.port))
                .map(|port| service::name_of(key, port))
        }
    };
    StatusEntry { fields: json!({"parentRef": reference}), conditions, concerns }
}

pub(super) fn of_policy(
    policy: &BackendTlsPolicy,
    gateway: &ObjectKey,
    services: &Reflector<KubeService>,
) -> StatusEntry {
    let missing = policy.targets.iter().find_map(|(key, section)| {
        let has_it = services.get(key).is_some_and(|service| {
            section.as_ref().is_none_or(|name| service.body.ports.iter().any(|port| port.name == *name))
        });
        (!has_it).then(|| {
            ConditionReason::new(
                "TargetNotFound",
                format!("the Service {key} does not exist, or has no port of that name"),
            )
        })
    });
    let rejection = policy.conflict.as_ref().or(policy.tls.as_ref().err()).or(missing.as_ref());
    let ancestor =
        json!({"group": GROUP, "kind": "Gateway", "namespace": gateway.namespace, "name": gateway.name});
    StatusEntry {
        fields: json!({"ancestorRef": ancestor}),
        conditions: vec![
            Condition::true_unless("Accepted", rejection),
            Condition::true_unless("ResolvedRefs", policy.unresolved.as_ref()),
        ],
        concerns: proxy_name(gateway),
    }
}
