//! From the mirrors to changes of the model. A slice's event costs its own Service and nothing else.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::task::{Context, Poll};

use tokio::sync::watch;

use super::Settings;
use super::ingress::{self, Ingresses};
use super::mirror::Mirror;
use super::object::Key;
use super::service::{self, Port, Service};
use super::slice::Slice;
use super::watcher::{Scope, Watchers};
use super::writer::Wishes;
use crate::model::{Changes, Name};
use crate::source::Reporter;

pub(super) struct Cluster {
    services: Mirror<Service>,
    slices: Mirror<Slice>,
    ingresses: Option<Ingresses>,
    /// The names of each Service's slices. The Service need not exist.
    slices_of: HashMap<Key, BTreeSet<Name>>,
    /// The ports that were last sent of each Service.
    sent: HashMap<Key, Vec<u16>>,
    touched: BTreeSet<Key>,
    /// What the Ingresses were last built from.
    used: ingress::Uses,
    has_loaded: bool,
    reporter: Reporter,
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
            slices_of,
            sent,
            touched,
            used,
            has_loaded: false,
            reporter: watchers.reporter.clone(),
            wishes,
        }
    }

    pub(super) fn poll_changes(&mut self, cx: &mut Context<'_>) -> Poll<Changes> {
        self.absorb(cx);
        if !(self.services.is_listed()
            && self.slices.is_listed()
            && self.ingresses.as_ref().is_none_or(Ingresses::is_listed))
        {
            return Poll::Pending;
        }
        let mut changes = Changes::default();
        if let Some(built) = self.ingresses.as_mut().and_then(|ingresses| ingresses.build(&self.services)) {
            changes.proxies.push((ingress::PROXY.into(), Some(Arc::new(built.proxy))));
            let ports = self.used.unlisted_ports.symmetric_difference(&built.uses.unlisted_ports);
            self.touched.extend(ports.map(|(service, _)| service.clone()));
            self.used = built.uses;
            for fault in built.wishes.faults.difference(&self.wishes.borrow().faults) {
                tracing::warn!(reason = fault.reason, "{fault}");
            }
            self.reporter.faults(built.wishes.faults.iter().map(|fault| fault.of_proxy(ingress::PROXY)));
            self.wishes.send_replace(Arc::new(built.wishes));
        }
        for key in std::mem::take(&mut self.touched) {
            self.build_service(key, &mut changes);
        }
        let is_first = !std::mem::replace(&mut self.has_loaded, true);
        if is_first || !changes.is_empty() { Poll::Ready(changes) } else { Poll::Pending }
    }

    fn absorb(&mut self, cx: &mut Context<'_>) {
        let services = self.services.absorb(cx);
        self.touched.extend(services.iter().map(|service| service.key.clone()));
        if let Some(ingresses) = &mut self.ingresses {
            ingresses.absorb(cx, &self.used, services.iter().map(|service| &service.key));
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

    fn build_service(&mut self, key: Key, changes: &mut Changes) {
        let mut ports = Vec::new();
        if let Some(object) = self.services.get(&key) {
            let names = self.slices_of.get(&key).into_iter().flatten();
            let slices: Vec<_> = names.filter_map(|name| self.slices.get(&key.sibling(name))).collect();
            let unlisted = self.used.unlisted_ports.range((key.clone(), 0)..=(key.clone(), u16::MAX));
            for port in
                object.body.ports.iter().cloned().chain(unlisted.map(|(_, number)| Port::unlisted(*number)))
            {
                let built = object.body.at_port(&port, slices.iter().map(|slice| &slice.body));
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
