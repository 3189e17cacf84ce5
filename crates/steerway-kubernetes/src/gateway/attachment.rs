//! Attaches a route to its parents: the listeners of Gateways, and the ports of Services.

use std::collections::{BTreeSet, HashMap};

use steerway_model::{Action, HostPattern, Route};

use super::api::route::RouteSpec;
use super::api::{ApiKind, ApiObject, GROUP, ObjectId, ObjectRef};
use super::backend_tls::BackendTlsPolicies;
use super::condition_reason::ConditionReason;
use super::listeners::GatewayListener;
use super::matches::METHOD;
use super::merged::{MergedGateway, MergedGateways};
use super::objects::ObjectCache;
use super::references::allows_namespace;
use super::rules::{BackendContext, ResolvedRules};
use super::tables::TablePart;
use crate::object::ObjectKey;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Parent {
    /// Also for a route that names one of the Gateway's ListenerSets.
    Gateway(ObjectKey),
    Service(ObjectKey),
}

/// The attachment of a route to one parent that is ours.
pub(super) struct Attachment {
    /// The index in the route's `parentRefs`.
    pub(super) index: usize,
    pub(super) parent: Parent,
    /// The indices of listeners in the `MergedGateway`, or the numbers of a Service's ports. Never empty.
    pub(super) sections: Result<Vec<usize>, ConditionReason>,
    /// The route's part of the table of each section, if the parent is a Gateway. It outlives the edits of other routes.
    table_parts: Vec<TablePart>,
}

pub(super) struct AttachedRoute {
    pub(super) route: ApiObject<RouteSpec>,
    pub(super) rules: ResolvedRules,
    /// The rules for Service parents, if `rules` has BackendTLSPolicies applied for a Gateway parent.
    plain_rules: Option<ResolvedRules>,
    pub(super) attachments: Vec<Attachment>,
}

/// For each route that has lost a section to a route of the other kind (HTTPRoute or GRPCRoute), the winner.
pub(super) type KindConflicts = HashMap<(ObjectId, usize), ObjectId>;

impl AttachedRoute {
    /// Returns `None` if none of the route's parents is ours.
    pub(super) fn new(
        route: ApiObject<RouteSpec>,
        objects: &ObjectCache,
        merged_gateways: &MergedGateways,
        context: BackendContext<'_>,
    ) -> Option<Self> {
        let mut attachments = Vec::new();
        for (index, reference) in route.spec.parent_refs.iter().enumerate() {
            let key = reference.key(route.key());
            let kind = [ApiKind::Gateway, ApiKind::ListenerSet]
                .into_iter()
                .find(|kind| reference.is(GROUP, kind.name()));
            if let Some(owner) = kind.map(|kind| ObjectId { kind, key: key.clone() }) {
                attachments.extend(merged_gateways.of(&owner).map(|merged| Attachment {
                    index,
                    parent: Parent::Gateway(merged.gateway.key().clone()),
                    sections: listeners(&route, reference, &owner, merged, objects),
                    table_parts: Vec::new(),
                }));
            } else if reference.is("", "Service")
                && matches!(route.id().kind, ApiKind::HttpRoute | ApiKind::GrpcRoute)
            {
                attachments.push(Attachment {
                    index,
                    sections: ports(&route, reference, &key, context),
                    parent: Parent::Service(key),
                    table_parts: Vec::new(),
                });
            }
        }
        if attachments.is_empty() {
            return None;
        }
        // gRPC clients and TLS passthrough follow no BackendTLSPolicy, so an invalid one must not fail them.
        let adds_tls = |attachment: &Attachment| match &attachment.parent {
            Parent::Service(_) => false,
            Parent::Gateway(_) if route.id().kind != ApiKind::TlsRoute => true,
            Parent::Gateway(key) => merged_gateways.by_gateway.get(key).is_some_and(|merged| {
                attachment.sections.iter().flatten().any(|&section| merged.listeners[section].tls.is_some())
            }),
        };
        // A consumer route steers only its own namespace's calls, which could go to those backends anyway.
        let is_consumers = |attachment: &Attachment| matches!(&attachment.parent, Parent::Service(key) if key.namespace != route.key().namespace);
        let grants = context.grants.filter(|_| !(context.has_mesh && attachments.iter().all(is_consumers)));
        let plain = || {
            ResolvedRules::new(
                &route,
                BackendContext { policies: &BackendTlsPolicies::default(), grants, ..context },
            )
        };
        let has_a_service =
            attachments.iter().any(|attachment| matches!(attachment.parent, Parent::Service(_)));
        let (rules, plain_rules) = match attachments.iter().any(adds_tls) {
            true => (ResolvedRules::new(&route, context), has_a_service.then(plain)),
            false => (plain(), None),
        };
        for attachment in attachments.iter_mut().filter(|attachment| {
            matches!(attachment.parent, Parent::Service(_)) && attachment.sections.is_ok()
        }) {
            let rules = plain_rules.as_ref().unwrap_or(&rules);
            if let Some(rejection) = rules.rejection().cloned().or_else(|| {
                rules.routes.iter().filter(|_| !context.has_mesh).find_map(|(_, route)| needs_a_proxy(route))
            }) {
                attachment.sections = Err(rejection);
            }
        }
        for attachment in &mut attachments {
            if let Parent::Gateway(key) = &attachment.parent
                && let Some(merged) = merged_gateways.by_gateway.get(key)
            {
                let listeners =
                    attachment.sections.iter().flatten().map(|&section| &merged.listeners[section]);
                attachment.table_parts =
                    listeners.map(|listener| TablePart::new(&route.spec, &rules, listener)).collect();
            }
        }
        attachments.shrink_to_fit();
        Some(Self { route, rules, plain_rules, attachments })
    }

    pub(super) fn table_part(&self, parent: &Parent, section: usize) -> Option<&TablePart> {
        let own = self.attachments.iter().filter(|attachment| attachment.parent == *parent);
        let mut parts =
            own.flat_map(|attachment| attachment.sections.iter().flatten().zip(&attachment.table_parts));
        parts.find(|(own, _)| **own == section).map(|(_, part)| part)
    }

    pub(super) fn rules_for_services(&self) -> &ResolvedRules {
        self.plain_rules.as_ref().unwrap_or(&self.rules)
    }

    /// The route's backends, and the Services among its parents.
    pub(super) fn services(&self) -> impl Iterator<Item = &ObjectKey> {
        let parents = self.attachments.iter().filter_map(|attachment| {
            if let Parent::Service(key) = &attachment.parent { Some(key) } else { None }
        });
        self.rules.services.iter().chain(parents)
    }

    pub(super) fn sections_at(&self, parent: &Parent) -> BTreeSet<usize> {
        self.attachments
            .iter()
            .filter(|attachment| attachment.parent == *parent)
            .flat_map(|attachment| &attachment.sections)
            .flatten()
            .copied()
            .collect()
    }
}

/// The intersection of a route's and a listener's hosts. `None` is any host, and is then the only item.
pub(super) fn shared_hosts(route: &RouteSpec, listener: &GatewayListener) -> Vec<Option<HostPattern>> {
    if route.hostnames.is_empty() {
        return vec![listener.host.clone()];
    }
    let shared = route.hostnames.iter().cloned().map(HostPattern).filter_map(|host| match &listener.host {
        Some(listener_host) if host.covers(listener_host) => Some(listener_host.clone()),
        Some(listener_host) if !listener_host.covers(&host) => None,
        _ => Some(host),
    });
    shared.collect::<BTreeSet<_>>().into_iter().map(Some).collect()
}

fn listeners(
    route: &ApiObject<RouteSpec>,
    reference: &ObjectRef,
    owner: &ObjectId,
    merged: &MergedGateway,
    objects: &ObjectCache,
) -> Result<Vec<usize>, ConditionReason> {
    let Some(Ok(range)) = merged.owners.get(owner) else {
        return Err(ConditionReason::new(
            "NoMatchingParent",
            format!("the {owner} is not accepted by its Gateway"),
        ));
    };
    let mut sections: Vec<_> = range.clone().collect();
    let mut retain = |reason, what: &str, test: &dyn Fn(&GatewayListener) -> bool| {
        sections.retain(|&section| test(&merged.listeners[section]));
        if sections.is_empty() {
            Err(ConditionReason::new(reason, format!("no listener of the {owner} {what}")))
        } else {
            Ok(())
        }
    };
    retain("NoMatchingParent", "has that sectionName and port", &|listener| {
        reference.section_name.as_ref().is_none_or(|name| *name == listener.name)
            && reference.port.is_none_or(|port| port == listener.port)
    })?;
    retain("NotAllowedByListeners", "that the route names allows this kind of route", &|listener| {
        listener.kinds.contains(&route.id().kind)
    })?;
    retain(
        "NotAllowedByListeners",
        "that the route names allows routes from this namespace; see its allowedRoutes",
        &|listener| {
            allows_namespace(
                objects,
                &listener.namespaces,
                "Same",
                &listener.owner.key.namespace,
                &route.key().namespace,
            )
        },
    )?;
    retain(
        "NoMatchingListenerHostname",
        "that the route names matches any of the route's hostnames",
        &|listener| !shared_hosts(&route.spec, listener).is_empty(),
    )?;
    Ok(sections)
}

fn ports(
    route: &ApiObject<RouteSpec>,
    reference: &ObjectRef,
    key: &ObjectKey,
    context: BackendContext<'_>,
) -> Result<Vec<usize>, ConditionReason> {
    if key.namespace != route.key().namespace && !context.has_mesh {
        return Err(ConditionReason::unsupported(format!(
            "without a mesh, a route for the Service {key} applies to all its callers, so it must be in that namespace"
        )));
    }
    let missing = |what| ConditionReason::new("NoMatchingParent", format!("the Service {key} {what}"));
    let service = context.services.get(key).ok_or_else(|| missing("does not exist"))?;
    let named = service.body.ports.iter().filter(|port| {
        reference.section_name.as_ref().is_none_or(|name| *name == port.name)
            && reference.port.is_none_or(|number| number == port.number)
    });
    let sections: Vec<_> = named.map(|port| port.number.into()).collect();
    if sections.is_empty() { Err(missing("has no such TCP port")) } else { Ok(sections) }
}

fn needs_a_proxy(route: &Route) -> Option<ConditionReason> {
    // The route stays, and its calls fail. Without it they would reach the Service unguarded.
    if steerway_policy::has_guard_not_for_grpc(&route.policies) {
        return None;
    }
    let mut policies = route.backends().iter().map(|backend| &backend.policies).chain([&route.policies]);
    let has_filters =
        matches!(route.action, Action::Redirect(_)) || !policies.all(steerway_policy::are_for_grpc);
    if has_filters {
        return Some(ConditionReason::unsupported(
            "a Service's routes are followed by gRPC clients themselves, which have no filters",
        ));
    }
    (!route.matches.query.is_empty() || route.matches.headers.contains_key(METHOD)).then(|| {
        ConditionReason::unsupported(
            "a Service's routes are followed by gRPC clients themselves, which match no query or HTTP method",
        )
    })
}
