//! Gateway API. `docs/gateway.md` describes the behaviour.
//!
//! An edit of a route costs that route and the tables of its parents. An edit of what routes attach to,
//! which is rare, has everything judged again.

mod api;
mod attachment;
mod bulk;
mod discovery;
mod filters;
mod listeners;
mod matches;
mod objects;
mod policies;
pub(super) mod provision;
mod proxy;
mod references;
mod refusal;
mod report;
mod rules;
mod site;
mod status;
mod tables;
mod verdicts;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Sleep, sleep};

use self::api::{ApiKind, Id};
use self::attachment::{Attached, Ousted, Parent};
use self::discovery::Served;
use self::objects::{Objects, Outdated};
use self::policies::Policies;
use self::provision::Fleet;
use self::proxy::Findings;
use self::references::{Grants, Keyring, Used};
use self::rules::Backends;
use self::site::Sites;
use self::status::Statuses;
use super::mirror::Mirror;
use super::object::Key;
use super::secret::Secret;
use super::service::Service;
use super::watch::{Scope, Watchers};
use super::{GatewaySettings, bundle};
use steerway_model::{Route, Update};

/// How long a ConfigMap that is newly referred to may hold up all Gateways. Then only that reference fails.
const BUNDLE_WAIT: Duration = Duration::from_secs(1);

/// What the rest of the cluster has.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub(super) services: &'a Mirror<Service>,
    pub(super) has_ready_pod: &'a dyn Fn(&Key) -> bool,
}

pub(super) struct Gateways {
    settings: GatewaySettings,
    watchers: Watchers,
    scopes: Vec<Scope>,
    discovery: mpsc::Receiver<Served>,
    /// `None` until the cluster has said.
    served: Option<Served>,
    objects: Objects,
    /// Whether anything has been built from `objects`. Until then, every ConfigMap is waited for.
    has_built: bool,
    bundle_wait: Option<Pin<Box<Sleep>>>,
    outdated: Outdated,
    grants: Grants,
    used: Used,
    sites: Sites,
    policies: Policies,
    /// Those with a parent of ours.
    routes: HashMap<Id, Attached>,
    findings: BTreeMap<Key, Findings>,
    ousted: HashMap<Parent, Ousted>,
    /// For gRPC clients, by the Service's port.
    service_routes: HashMap<Key, HashMap<usize, Arc<[Route]>>>,
    statuses: Statuses,
    fleets: BTreeMap<Key, Arc<Fleet>>,
}

impl Gateways {
    pub(super) fn new(settings: GatewaySettings, watchers: &Watchers, scopes: &[Scope]) -> Self {
        let (sender, discovery) = mpsc::channel(1);
        tokio::spawn(discovery::follow(watchers.clone(), sender));
        Self {
            settings,
            watchers: watchers.clone(),
            scopes: scopes.to_vec(),
            discovery,
            served: None,
            objects: Objects::new(watchers, scopes, &Served::default()),
            has_built: false,
            bundle_wait: None,
            outdated: Default::default(),
            grants: Default::default(),
            used: Default::default(),
            sites: Default::default(),
            policies: Default::default(),
            routes: Default::default(),
            findings: Default::default(),
            ousted: Default::default(),
            service_routes: Default::default(),
            statuses: Default::default(),
            fleets: Default::default(),
        }
    }

    /// Reads what routes attach to, if that has changed. Returns whether `build` can go ahead.
    pub(super) fn prepare(&mut self, secrets: &Mirror<Secret>, cx: &mut Context<'_>) -> bool {
        if self.served.is_none() || !self.objects.is_listed() {
            return false;
        }
        if self.outdated.everything {
            self.read_parents(secrets);
            if self
                .objects
                .bundles
                .set_scopes(bundle::scopes(self.used.bundles.values().flatten(), &self.scopes))
            {
                self.bundle_wait.get_or_insert_with(|| Box::pin(sleep(BUNDLE_WAIT)));
            }
        }
        self.objects.bundles.is_listed()
            || (self.has_built
                && self.bundle_wait.as_mut().is_none_or(|wait| wait.as_mut().poll(cx).is_ready()))
    }

    pub(super) fn needs_secrets(&self) -> bool {
        self.served.as_ref().is_some_and(|served| served.resource(ApiKind::Gateway).is_some())
    }

    pub(super) fn routes_of(&self, service: &Key, port: u16) -> Option<Arc<[Route]>> {
        self.service_routes.get(service)?.get(&port.into()).cloned()
    }

    pub(super) fn absorb(&mut self, cx: &mut Context<'_>) {
        while let Poll::Ready(Some(served)) = self.discovery.poll_recv(cx) {
            tracing::info!(kinds = ?served, "Gateway API in this cluster");
            // What has been built stays until these have listed.
            self.objects = Objects::new(&self.watchers, &self.scopes, &served);
            (self.served, self.outdated.everything, self.has_built) = (Some(served), true, false);
        }
        self.objects.absorb(cx, &mut self.outdated);
    }

    pub(super) fn handle_secret(&mut self, secret: &Key) {
        self.outdated.everything |= self.used.secrets.contains(secret);
    }

    pub(super) fn handle_services(&mut self, services: &BTreeSet<&Key>) {
        if !self.outdated.everything && !services.is_empty() {
            let users = self
                .routes
                .iter()
                .filter(|(_, attached)| attached.services().any(|service| services.contains(service)));
            self.outdated.routes.extend(users.map(|(id, _)| id.clone()));
        }
    }

    /// `touched` has the Services that have changed or whose endpoints have, and gains those whose routes do.
    pub(super) fn build(
        &mut self,
        around: Surroundings<'_>,
        touched: &mut BTreeSet<Key>,
        changes: &mut Update,
    ) {
        let Outdated { everything, mut routes, mut statuses } = std::mem::take(&mut self.outdated);
        (self.has_built, self.bundle_wait) = (true, None);
        let mut parents = BTreeSet::new();
        if everything {
            parents.extend(self.findings.keys().cloned().map(Parent::Gateway));
            parents.extend(self.sites.by_gateway.keys().cloned().map(Parent::Gateway));
            routes.extend(
                self.routes.keys().cloned().chain(self.objects.routes().map(|route| route.id().clone())),
            );
            statuses.extend(self.all_but_routes());
        }
        let backends = Backends { services: around.services, grants: &self.grants, policies: &self.policies };
        for id in routes {
            let new = self
                .objects
                .route(&id)
                .and_then(|route| Attached::new(route, &self.objects, &self.sites, backends));
            let old = self.routes.remove(&id);
            parents.extend(
                old.iter().chain(&new).flat_map(|attached| &attached.links).map(|link| link.parent.clone()),
            );
            self.routes.extend(new.map(|new| (id.clone(), new)));
            statuses.insert(id);
        }
        statuses.extend(self.build_parents(&parents, touched, changes));
        let rebuilt = parents
            .into_iter()
            .filter_map(|parent| if let Parent::Gateway(key) = parent { Some(key) } else { None });
        self.report(statuses, rebuilt.collect(), touched, around);
    }

    fn read_parents(&mut self, secrets: &Mirror<Secret>) {
        self.grants = Grants::of(&self.objects);
        let mut keyring =
            Keyring { objects: &self.objects, secrets, grants: &self.grants, used: Used::default() };
        self.sites = Sites::new(&self.settings.controller, &mut keyring);
        self.policies = Policies::new(&mut keyring);
        self.used = keyring.used;
    }

    /// Returns the routes that are, or were, ousted from them.
    fn build_parents(
        &mut self,
        parents: &BTreeSet<Parent>,
        touched: &mut BTreeSet<Key>,
        changes: &mut Update,
    ) -> Vec<Id> {
        let mut members: BTreeMap<_, Vec<&Attached>> =
            parents.iter().map(|parent| (parent, Vec::new())).collect();
        for attached in self.routes.values().take_while(|_| !parents.is_empty()) {
            for link in &attached.links {
                let routes = members.get_mut(&link.parent);
                if let Some(routes) =
                    routes.filter(|routes| routes.last().is_none_or(|last| !std::ptr::eq(*last, attached)))
                {
                    routes.push(attached);
                }
            }
        }
        let mut affected = Vec::new();
        for (parent, mut routes) in members {
            routes.sort_unstable_by_key(|Attached { route, .. }| (&route.subject.seniority, route.id().kind));
            let mut ousted = Ousted::new();
            match parent {
                Parent::Gateway(key) => {
                    self.findings.remove(key);
                    let proxy = self.sites.by_gateway.get(key).map(|site| {
                        let (proxy, findings);
                        (proxy, findings, ousted) =
                            proxy::build(site, &routes, &self.policies, &self.settings.bind);
                        self.findings.insert(key.clone(), findings);
                        Arc::new(proxy)
                    });
                    changes.proxies.push((key.to_string().into(), proxy));
                }
                Parent::Service(key) => {
                    let mut by_port: HashMap<_, Vec<_>> = HashMap::new();
                    for attached in routes {
                        attached
                            .slots_at(parent)
                            .into_iter()
                            .for_each(|port| by_port.entry(port).or_default().push(attached));
                    }
                    let tables: HashMap<_, _> = by_port
                        .into_iter()
                        .map(|(port, routes)| (port, tables::of_service(routes, port, &mut ousted).into()))
                        .collect();
                    self.service_routes.remove(key);
                    self.service_routes.extend((!tables.is_empty()).then(|| (key.clone(), tables)));
                    touched.insert(key.clone());
                }
            }
            let before = self.ousted.remove(parent).unwrap_or_default();
            affected.extend(before.keys().chain(ousted.keys()).map(|(id, _)| id.clone()));
            self.ousted.extend((!ousted.is_empty()).then(|| (parent.clone(), ousted)));
        }
        affected
    }
}
