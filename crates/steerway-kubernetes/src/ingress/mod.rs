//! The Ingresses of our class, as one proxy.

mod annotations;
mod claims;
mod objects;
mod owners;
mod paths;
mod routes;
mod tls;

use std::collections::{BTreeSet, HashSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::Context;

use serde_json::{Value, json};

use self::claims::Claims;
use self::objects::{Class, Ingress};
use self::owners::Owners;
use self::routes::Tables;
use super::IngressSettings;
use super::fault::Fault;
use super::mirror::Mirror;
use super::object::{Key, Object};
use super::secret::Secret;
use super::service::Service;
use super::watch::{Scope, Watchers};
use super::wishes::{StatusWrite, Wishes};
use steerway_model::{FilterChain, Host, ListenerPatch, NetworkFilter, Origin, ProxyPatch, RouteList};

pub(super) const PROXY: &str = "ingress";
const HTTP_PORT: u16 = 8080;
const HTTPS_PORT: u16 = 8443;

pub(super) struct Ingresses {
    settings: IngressSettings,
    ingresses: Mirror<Ingress>,
    class: Mirror<Class>,
    /// The Service in front of the Envoys, if one is named.
    front: Mirror<Service>,
    is_outdated: bool,
}

/// The objects whose change would matter, whether they exist or not.
#[derive(Default)]
pub(super) struct Uses {
    services: HashSet<Key>,
    secrets: HashSet<Key>,
    /// An ExternalName Service need not list its ports.
    pub(super) unlisted_ports: BTreeSet<(Key, u16)>,
}

#[derive(Default)]
pub(super) struct Built {
    pub(super) proxy: ProxyPatch,
    pub(super) uses: Uses,
    pub(super) wishes: Wishes,
}

impl Built {
    fn blame(&mut self, ingress: &Object<Ingress>, reason: &'static str, message: &str) {
        self.wishes.faults.insert(Fault::of(ingress, reason, message));
    }
}

impl Ingresses {
    pub(super) fn new(settings: IngressSettings, watchers: &Watchers, scopes: &[Scope]) -> Self {
        let front = settings.service.as_ref().map(|service| Scope {
            namespace: Some(service.namespace.as_deref().unwrap_or(watchers.access.own_namespace()).into()),
            name: Some(service.name.clone()),
        });
        Self {
            ingresses: Mirror::new(watchers, scopes),
            class: Mirror::new(watchers, &[Scope { namespace: None, name: Some(settings.class.clone()) }]),
            front: Mirror::new(watchers, front.as_slice()),
            settings,
            is_outdated: true,
        }
    }

    pub(super) fn is_listed(&self) -> bool {
        self.ingresses.is_listed() && self.class.is_listed() && self.front.is_listed()
    }

    pub(super) fn absorb<'a>(
        &mut self,
        cx: &mut Context<'_>,
        used: &Uses,
        mut services: impl Iterator<Item = &'a Key>,
        mut secrets: impl Iterator<Item = &'a Key>,
    ) {
        let class = Some(&self.settings.class);
        let may_be_ours = |ingress: &Arc<Object<Ingress>>| {
            ingress.body.class.is_none() || ingress.body.class.as_ref() == class
        };
        self.is_outdated |= self.ingresses.absorb(cx).iter().any(may_be_ours);
        self.is_outdated |= secrets.any(|secret| used.secrets.contains(secret));
        self.is_outdated |= self.class.absorb(cx).len() + self.front.absorb(cx).len() > 0;
        self.is_outdated |= services.any(|service| used.services.contains(service));
    }

    /// Unless nothing has changed since the last time.
    pub(super) fn build(&mut self, services: &Mirror<Service>, secrets: &Mirror<Secret>) -> Option<Built> {
        std::mem::take(&mut self.is_outdated).then_some(())?;
        let is_default =
            self.class.get(&Key::new("", &self.settings.class)).is_some_and(|class| class.body.is_default);
        let is_ours = |ingress: &Arc<Object<Ingress>>| {
            ingress.body.class.as_ref().map_or(is_default, |class| *class == self.settings.class)
        };
        let (ours, others): (Vec<_>, Vec<_>) = self.ingresses.all().into_iter().partition(is_ours);
        let mut built = Built::default();
        built.proxy.origin = Origin::object("the Ingresses of Steerway's class");
        for ingress in &ours {
            ingress.body.flaws.iter().for_each(|(reason, message)| built.blame(ingress, reason, message));
        }
        let owners = Owners::new(&ours, self.settings.shared_hosts);
        let claims = Claims::new(&ours, &owners, &self.settings, &mut built);
        let mut tables = Tables {
            services,
            settings: &self.settings,
            built: &mut built,
            plain: Vec::new(),
            secure: Vec::new(),
        };
        tables.fill(&claims, &owners);
        let [plain, secure] = [tables.plain, tables.secure].map(|routes| RouteList::new(None, routes));
        let secure = tls::chains(&ours, &owners, secrets, &secure, &mut built);
        let plain = vec![FilterChain { server_name: None, tls: None, filter: NetworkFilter::Http(plain) }];
        for &ip in &self.settings.bind {
            for (port, chains) in [(HTTP_PORT, &plain), (HTTPS_PORT, &secure)]
                .into_iter()
                .filter(|(_, chains)| !chains.is_empty())
            {
                let address = SocketAddr::new(ip, port);
                let listener = ListenerPatch::new(
                    built.proxy.origin.clone(),
                    address,
                    port == HTTPS_PORT,
                    chains.clone(),
                );
                built.proxy.listeners.push(listener);
            }
        }
        built.wishes.statuses = self.statuses(&ours, &others);
        Some(built)
    }

    fn statuses(
        &self,
        ours: &[Arc<Object<Ingress>>],
        others: &[Arc<Object<Ingress>>],
    ) -> Vec<Arc<StatusWrite>> {
        let mut addresses = self.settings.addresses.clone();
        addresses.extend(self.front.all().iter().flat_map(|service| service.body.addresses.clone()));
        // What stands there may be right, and DNS records hang on it.
        if addresses.is_empty() {
            return Vec::new();
        }
        let entry = |host: &Host| match host {
            Host::Ip(ip) => json!({"ip": ip}),
            Host::Dns(name) => json!({"hostname": name.trim_end_matches('.')}),
        };
        let write = |ingress: &Object<Ingress>, hosts: &[Host]| {
            StatusWrite::of(
                ingress,
                json!({"loadBalancer": {"ingress": hosts.iter().map(entry).collect::<Value>()}}),
            )
        };
        let shows_ours = |ingress: &&Arc<Object<Ingress>>| {
            ingress.body.addresses.iter().map(entry).eq(addresses.iter().map(entry))
        };
        let outdated =
            ours.iter().filter(|ingress| !shows_ours(ingress)).map(|ingress| write(ingress, &addresses));
        // One that has left for another class is that controller's to write.
        let abandoned = others.iter().filter(|ingress| ingress.body.class.is_none()).filter(shows_ours);
        outdated.chain(abandoned.map(|ingress| write(ingress, &[]))).collect()
    }
}
