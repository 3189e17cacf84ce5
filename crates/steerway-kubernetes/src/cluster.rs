//! From the mirrors to changes of the model. A slice's event costs its own Service and nothing else.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::task::{Context, Poll};

use tokio::sync::watch;

use super::Settings;
use super::gateway::{Gateways, Surroundings};
use super::ingress::{self, Ingresses};
use super::mirror::Mirror;
use super::object::Key;
use super::secret::Secret;
use super::service::{self, Port, Service};
use super::slice::{self, Slice};
use super::watch::{Scope, Watchers};
use super::wishes::Wishes;
use steerway_model::{Name, Update};

pub(super) struct Cluster {
    services: Mirror<Service>,
    slices: Mirror<Slice>,
    /// Read only once Ingresses or Gateways need them.
    secrets: Mirror<Secret>,
    reads_secrets: bool,
    ingresses: Option<Ingresses>,
    gateways: Option<Gateways>,
    /// The names of each Service's slices. The Service need not exist.
    slices_of: HashMap<Key, BTreeSet<Name>>,
    /// The ports that were last sent of each Service.
    sent: HashMap<Key, Vec<u16>>,
    touched: BTreeSet<Key>,
    /// What the Ingresses were last built from.
    used: ingress::Uses,
    has_loaded: bool,
    watchers: Watchers,
    scopes: Vec<Scope>,
    ingress_wishes: Wishes,
    wishes: watch::Sender<Arc<Wishes>>,
}

impl Cluster {
    pub(super) fn new(settings: Settings, watchers: &Watchers, wishes: watch::Sender<Arc<Wishes>>) -> Self {
        let mut scopes: Vec<_> =
            settings.namespaces.into_iter().map(|own| Scope { namespace: Some(own), name: None }).collect();
        if scopes.is_empty() {
            scopes.push(Scope::default());
        }
        let (slices_of, sent, touched, used) = Default::default();
        Self {
            services: Mirror::new(watchers, &scopes),
            slices: Mirror::new(watchers, &scopes),
            ingresses: settings.ingress.map(|settings| Ingresses::new(settings, watchers, &scopes)),
            gateways: settings.gateway.map(|settings| Gateways::new(settings, watchers, &scopes)),
            secrets: Mirror::new(watchers, &[]),
            reads_secrets: false,
            slices_of,
            sent,
            touched,
            used,
            has_loaded: false,
            watchers: watchers.clone(),
            scopes,
            ingress_wishes: Wishes::default(),
            wishes,
        }
    }

    pub(super) fn poll_changes(&mut self, cx: &mut Context<'_>) -> Poll<Update> {
        self.absorb(cx);
        let are_gateways_listed = self.secrets.is_listed()
            && self.gateways.as_mut().is_none_or(|gateways| gateways.prepare(&self.secrets, cx));
        // Kinds that appear later hold up nothing else while they are listed.
        if !(self.services.is_listed()
            && self.slices.is_listed()
            && self.ingresses.as_ref().is_none_or(Ingresses::is_listed)
            && (self.has_loaded || are_gateways_listed))
        {
            return Poll::Pending;
        }
        let mut changes = Update::default();
        let has_new_ingress = self.build_ingress(&mut changes);
        let (has_new_wishes, has_new_faults) =
            if are_gateways_listed { self.build_gateways(&mut changes) } else { (false, false) };
        if has_new_ingress || has_new_wishes {
            let mut wishes = self.ingress_wishes.clone();
            self.gateways.iter().for_each(|gateways| gateways.add_wishes(&mut wishes));
            self.wishes.send_replace(Arc::new(wishes));
        }
        if has_new_ingress || has_new_faults {
            let of_ingresses = self.ingress_wishes.faults.iter().map(|fault| fault.of_proxy(ingress::PROXY));
            self.watchers.reporter.set_object_errors(
                "objects",
                of_ingresses.chain(self.gateways.iter().flat_map(Gateways::faults)),
            );
        }
        for key in std::mem::take(&mut self.touched) {
            self.build_service(key, &mut changes);
        }
        let is_first = !std::mem::replace(&mut self.has_loaded, true);
        if is_first || !changes.is_empty() { Poll::Ready(changes) } else { Poll::Pending }
    }

    /// Returns whether there was anything to do.
    fn build_ingress(&mut self, changes: &mut Update) -> bool {
        let built =
            self.ingresses.as_mut().and_then(|ingresses| ingresses.build(&self.services, &self.secrets));
        let Some(built) = built else { return false };
        changes.proxies.push((ingress::PROXY.into(), Some(Arc::new(built.proxy))));
        let ports = self.used.unlisted_ports.symmetric_difference(&built.uses.unlisted_ports);
        self.touched.extend(ports.map(|(service, _)| service.clone()));
        self.used = built.uses;
        for fault in built.wishes.faults.difference(&self.ingress_wishes.faults) {
            tracing::warn!(reason = fault.reason, "{fault}");
        }
        self.ingress_wishes = built.wishes;
        true
    }

    /// Returns whether their wishes, and whether their faults, are new.
    fn build_gateways(&mut self, changes: &mut Update) -> (bool, bool) {
        let Some(gateways) = &mut self.gateways else { return (false, false) };
        let has_ready_pod = |service: &Key| {
            let mut slices = self
                .slices_of
                .get(service)
                .into_iter()
                .flatten()
                .filter_map(|name| self.slices.get(&service.sibling(name)));
            slices.any(|slice| slice::has_ready_member(&slice.body))
        };
        let around = Surroundings { services: &self.services, has_ready_pod: &has_ready_pod };
        gateways.build(around, &mut self.touched, changes);
        gateways.take_news()
    }

    fn absorb(&mut self, cx: &mut Context<'_>) {
        self.gateways.iter_mut().for_each(|gateways| gateways.absorb(cx));
        if !self.reads_secrets
            && (self.ingresses.is_some() || self.gateways.as_ref().is_some_and(Gateways::needs_secrets))
        {
            (self.secrets, self.reads_secrets) = (Mirror::new(&self.watchers, &self.scopes), true);
        }
        let (services, secrets) = (self.services.absorb(cx), self.secrets.absorb(cx));
        let (services, secrets) =
            (services.iter().map(|service| &service.key), secrets.iter().map(|secret| &secret.key));
        self.touched.extend(services.clone().cloned());
        if let Some(gateways) = &mut self.gateways {
            secrets.clone().for_each(|secret| gateways.handle_secret(secret));
            gateways.handle_services(&services.clone().collect());
        }
        if let Some(ingresses) = &mut self.ingresses {
            ingresses.absorb(cx, &self.used, services, secrets);
        }
        for slice in self.slices.absorb(cx) {
            let Some(service) = slice.body.service.as_ref().map(|name| slice.key.sibling(name)) else {
                continue;
            };
            let names = self.slices_of.entry(service.clone()).or_default();
            if self.slices.get(&slice.key).is_some_and(|now| now.body.service == slice.body.service) {
                names.insert(slice.key.name.clone());
            } else {
                names.remove(&slice.key.name);
            }
            if names.is_empty() {
                self.slices_of.remove(&service);
            }
            self.touched.insert(service);
        }
    }

    fn build_service(&mut self, key: Key, changes: &mut Update) {
        let mut ports = Vec::new();
        if let Some(object) = self.services.get(&key) {
            let names = self.slices_of.get(&key).into_iter().flatten();
            let slices: Vec<_> = names.filter_map(|name| self.slices.get(&key.sibling(name))).collect();
            let unlisted = self.used.unlisted_ports.range((key.clone(), 0)..=(key.clone(), u16::MAX));
            for port in
                object.body.ports.iter().cloned().chain(unlisted.map(|(_, number)| Port::unlisted(*number)))
            {
                let mut built = object.body.at_port(&key, &port, slices.iter().map(|slice| &slice.body));
                built.routes =
                    self.gateways.as_ref().and_then(|gateways| gateways.routes_of(&key, port.number));
                changes.services.push((service::name_of(&key, port.number), Some(Arc::new(built))));
                ports.push(port.number);
            }
        }
        let gone = self.sent.remove(&key).into_iter().flatten().filter(|port| !ports.contains(port));
        changes.services.extend(gone.map(|port| (service::name_of(&key, port), None)));
        if !ports.is_empty() {
            self.sent.insert(key, ports);
        }
    }
}
