//! What a route attaches to.

use std::collections::{BTreeSet, HashMap};

use super::api::route::RouteSpec;
use super::api::{ApiKind, GROUP, Held, Id, Reference};
use super::listeners::Listener;
use super::matches::METHOD;
use super::objects::Objects;
use super::policies::Policies;
use super::references::admits;
use super::refusal::Refusal;
use super::rules::{Backends, Rules};
use super::site::{Site, Sites};
use crate::object::Key;
use steerway_model::{Action, HostPattern, Route};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Parent {
    /// Also by way of a ListenerSet.
    Gateway(Key),
    Service(Key),
}

/// One of a route's parents that is ours.
pub(super) struct Link {
    /// Among the route's `parentRefs`.
    pub(super) index: usize,
    pub(super) parent: Parent,
    /// The places of listeners in their site, or the numbers of a Service's ports. At least one.
    pub(super) slots: Result<Vec<usize>, Refusal>,
}

pub(super) struct Attached {
    pub(super) route: Held<RouteSpec>,
    pub(super) rules: Rules,
    /// For its Services, if it also has a Gateway whose BackendTLSPolicies went into `rules`.
    plain_rules: Option<Rules>,
    pub(super) links: Vec<Link>,
}

/// The routes that have lost a slot to one of the other kind, and the winner.
pub(super) type Ousted = HashMap<(Id, usize), Id>;

impl Attached {
    /// Unless none of its parents is ours.
    pub(super) fn new(
        route: Held<RouteSpec>,
        objects: &Objects,
        sites: &Sites,
        backends: Backends<'_>,
    ) -> Option<Self> {
        let mut links = Vec::new();
        for (index, reference) in route.spec.parent_refs.iter().enumerate() {
            let key = reference.key(route.key());
            let kind =
                [ApiKind::Gateway, ApiKind::Set].into_iter().find(|kind| reference.is(GROUP, kind.name()));
            if let Some(owner) = kind.map(|kind| Id { kind, key: key.clone() }) {
                links.extend(sites.of(&owner).map(|site| Link {
                    index,
                    parent: Parent::Gateway(site.gateway.key().clone()),
                    slots: listeners(&route, reference, &owner, site, objects),
                }));
            } else if reference.is("", "Service") && matches!(route.id().kind, ApiKind::Http | ApiKind::Grpc)
            {
                links.push(Link {
                    index,
                    slots: ports(&route, reference, &key, backends),
                    parent: Parent::Service(key),
                });
            }
        }
        if links.is_empty() {
            return None;
        }
        // gRPC clients and passed-through TLS follow no BackendTLSPolicy, so one that is not valid must not fail them.
        let adds_tls = |link: &Link| match &link.parent {
            Parent::Service(_) => false,
            Parent::Gateway(_) if route.id().kind != ApiKind::Tls => true,
            Parent::Gateway(key) => sites.by_gateway.get(key).is_some_and(|site| {
                link.slots.iter().flatten().any(|&slot| site.listeners[slot].tls.is_some())
            }),
        };
        let plain = || Rules::new(&route, Backends { policies: &Policies::default(), ..backends });
        let has_a_service = links.iter().any(|link| matches!(link.parent, Parent::Service(_)));
        let (rules, plain_rules) = match links.iter().any(adds_tls) {
            true => (Rules::new(&route, backends), has_a_service.then(plain)),
            false => (plain(), None),
        };
        for link in
            links.iter_mut().filter(|link| matches!(link.parent, Parent::Service(_)) && link.slots.is_ok())
        {
            let rules = plain_rules.as_ref().unwrap_or(&rules);
            if let Some(refusal) = rules
                .refusal()
                .cloned()
                .or_else(|| rules.routes.iter().find_map(|(_, route)| needs_a_proxy(route)))
            {
                link.slots = Err(refusal);
            }
        }
        Some(Self { route, rules, plain_rules, links })
    }

    pub(super) fn rules_for_services(&self) -> &Rules {
        self.plain_rules.as_ref().unwrap_or(&self.rules)
    }

    /// Its backends, and the Services among its parents.
    pub(super) fn services(&self) -> impl Iterator<Item = &Key> {
        let parents = self
            .links
            .iter()
            .filter_map(|link| if let Parent::Service(key) = &link.parent { Some(key) } else { None });
        self.rules.services.iter().chain(parents)
    }

    /// Each once.
    pub(super) fn slots_at(&self, parent: &Parent) -> BTreeSet<usize> {
        self.links
            .iter()
            .filter(|link| link.parent == *parent)
            .flat_map(|link| &link.slots)
            .flatten()
            .copied()
            .collect()
    }
}

/// The hosts that both a route and a listener take. `None` is any, and then it is the only one.
pub(super) fn shared_hosts(route: &RouteSpec, listener: &Listener) -> Vec<Option<HostPattern>> {
    if route.hostnames.is_empty() {
        return vec![listener.host.clone()];
    }
    let shared = route.hostnames.iter().cloned().map(HostPattern).filter_map(|own| match &listener.host {
        Some(theirs) if own.covers(theirs) => Some(theirs.clone()),
        Some(theirs) if !theirs.covers(&own) => None,
        _ => Some(own),
    });
    shared.collect::<BTreeSet<_>>().into_iter().map(Some).collect()
}

fn listeners(
    route: &Held<RouteSpec>,
    reference: &Reference,
    owner: &Id,
    site: &Site,
    objects: &Objects,
) -> Result<Vec<usize>, Refusal> {
    let Some(Ok(range)) = site.owners.get(owner) else {
        return Err(Refusal::new("NoMatchingParent", format!("the {owner} is not accepted by its Gateway")));
    };
    let mut slots: Vec<_> = range.clone().collect();
    let mut keep = |reason, what: &str, test: &dyn Fn(&Listener) -> bool| {
        slots.retain(|&slot| test(&site.listeners[slot]));
        if slots.is_empty() {
            Err(Refusal::new(reason, format!("no listener of the {owner} {what}")))
        } else {
            Ok(())
        }
    };
    keep("NoMatchingParent", "has that sectionName and port", &|listener| {
        reference.section_name.as_ref().is_none_or(|name| *name == listener.name)
            && reference.port.is_none_or(|port| port == listener.port)
    })?;
    keep("NotAllowedByListeners", "that it names takes this kind of route", &|listener| {
        listener.kinds.contains(&route.id().kind)
    })?;
    keep(
        "NotAllowedByListeners",
        "that it names takes routes from this namespace; see its allowedRoutes",
        &|listener| {
            admits(
                objects,
                &listener.namespaces,
                "Same",
                &listener.owner.key.namespace,
                &route.key().namespace,
            )
        },
    )?;
    keep("NoMatchingListenerHostname", "that it names has one of its hostnames", &|listener| {
        !shared_hosts(&route.spec, listener).is_empty()
    })?;
    Ok(slots)
}

fn ports(
    route: &Held<RouteSpec>,
    reference: &Reference,
    key: &Key,
    backends: Backends<'_>,
) -> Result<Vec<usize>, Refusal> {
    if key.namespace != route.key().namespace {
        return Err(Refusal::unsupported(format!(
            "a route for the Service {key} holds for all its callers, so it must be in that namespace"
        )));
    }
    let missing = |what| Refusal::new("NoMatchingParent", format!("the Service {key} {what}"));
    let service = backends.services.get(key).ok_or_else(|| missing("does not exist"))?;
    let named = service.body.ports.iter().filter(|port| {
        reference.section_name.as_ref().is_none_or(|name| *name == port.name)
            && reference.port.is_none_or(|number| number == port.number)
    });
    let slots: Vec<_> = named.map(|port| port.number.into()).collect();
    if slots.is_empty() { Err(missing("has no such TCP port")) } else { Ok(slots) }
}

fn needs_a_proxy(route: &Route) -> Option<Refusal> {
    let mut policies = route.backends().iter().map(|backend| &backend.policies).chain([&route.policies]);
    let has_filters =
        matches!(route.action, Action::Redirect(_)) || !policies.all(steerway_policy::are_for_grpc);
    if has_filters {
        return Some(Refusal::unsupported(
            "a Service's routes are followed by gRPC clients themselves, which have no filters",
        ));
    }
    (!route.matches.query.is_empty() || route.matches.headers.contains_key(METHOD)).then(|| {
        Refusal::unsupported(
            "a Service's routes are followed by gRPC clients themselves, which match no query or HTTP method",
        )
    })
}
