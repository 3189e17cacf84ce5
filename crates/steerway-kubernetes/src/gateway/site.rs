//! A Gateway of ours, with the listeners of its ListenerSets.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::api::gateway::{ClassSpec, GatewaySpec, ListenerSpec, SetSpec};
use super::api::{GROUP, Held, Id};
use super::listeners::{Claims, Listener};
use super::references::{Keyring, admits};
use super::refusal::Refusal;
use crate::object::Key;
use steerway_model::Identity;

pub(super) struct Site {
    pub(super) gateway: Held<GatewaySpec>,
    /// With it, nothing is served.
    pub(super) refusal: Option<Refusal>,
    /// The Gateway's own, and then each set's, the oldest first.
    pub(super) listeners: Vec<Listener>,
    /// Which listeners the Gateway and each set has. A set that is not let in has none.
    pub(super) owners: BTreeMap<Id, Result<Range<usize>, Refusal>>,
    /// For backends that have a BackendTLSPolicy.
    pub(super) client_identity: Result<Option<Arc<Identity>>, Refusal>,
}

#[derive(Default)]
pub(super) struct Sites {
    pub(super) by_gateway: BTreeMap<Key, Site>,
    /// The Gateway of each Gateway and ListenerSet of ours.
    gateway_of: HashMap<Id, Key>,
}

pub(super) fn refusal_of_class(class: &ClassSpec) -> Option<Refusal> {
    let has_parameters =
        |_| Refusal::new("InvalidParameters", "the GatewayClass takes no parametersRef; remove it");
    class.error.clone().or(class.parameters_ref.as_ref().map(has_parameters))
}

impl Sites {
    pub(super) fn new(controller: &str, keyring: &mut Keyring<'_>) -> Self {
        let (objects, mut sites) = (keyring.objects, Self::default());
        let mut sets: HashMap<_, Vec<_>> = HashMap::new();
        for set in objects.sets.all().into_iter().filter(|set| set.spec.parent_ref.is(GROUP, "Gateway")) {
            sets.entry(set.spec.parent_ref.key(set.key())).or_default().push(set);
        }
        for gateway in objects.gateways.all() {
            let class = objects.classes.get(&Key::new("", &gateway.spec.gateway_class_name));
            let Some(class) = class.filter(|class| class.spec.controller_name == controller) else {
                continue;
            };
            let key = gateway.key().clone();
            let site = Site::new(gateway, &class.spec, &sets.remove(&key).unwrap_or_default(), keyring);
            sites.gateway_of.extend(site.owners.keys().map(|owner| (owner.clone(), key.clone())));
            sites.by_gateway.insert(key, site);
        }
        sites
    }

    pub(super) fn of(&self, owner: &Id) -> Option<&Site> {
        self.by_gateway.get(self.gateway_of.get(owner)?)
    }
}

impl Site {
    fn new(
        gateway: Held<GatewaySpec>,
        class: &ClassSpec,
        sets: &[Held<SetSpec>],
        keyring: &mut Keyring<'_>,
    ) -> Self {
        let client = gateway.spec.tls.backend.client_certificate_ref.as_ref();
        let client =
            client.map(|reference| keyring.identity(gateway.id(), reference, "InvalidClientCertificateRef"));
        let mut site = Self {
            refusal: refusal_of_class(class).or_else(|| refusal_of(&gateway.spec)),
            listeners: Vec::new(),
            owners: BTreeMap::new(),
            client_identity: client.transpose().map(|found| found.map(|(_, identity)| identity)),
            gateway: gateway.clone(),
        };
        let mut claims = Claims::default();
        site.add(gateway.id(), &gateway.spec.listeners, &mut claims, keyring);
        for set in sets {
            let allowed = &gateway.spec.allowed_listeners.namespaces;
            if admits(keyring.objects, allowed, "None", &gateway.key().namespace, &set.key().namespace) {
                site.add(set.id(), &set.spec.listeners, &mut claims, keyring);
            } else {
                let message = format!(
                    "the allowedListeners of the {} leave out the namespace {}",
                    gateway.id(),
                    set.key().namespace
                );
                site.owners.insert(set.id().clone(), Err(Refusal::new("NotAllowed", message)));
            }
        }
        if site.refusal.is_none() && site.listeners.iter().all(|listener| listener.unaccepted().is_some()) {
            site.refusal = Some(Refusal::new("ListenersNotValid", "none of its listeners is accepted"));
        }
        site
    }

    fn add(&mut self, owner: &Id, specs: &[ListenerSpec], claims: &mut Claims, keyring: &mut Keyring<'_>) {
        let start = self.listeners.len();
        self.listeners.extend(specs.iter().map(|spec| Listener::new(spec, owner, &self.gateway, keyring)));
        claims.settle(&mut self.listeners[start..]);
        self.owners.insert(owner.clone(), Ok(start..self.listeners.len()));
    }

    /// The IP addresses that it asks for.
    pub(super) fn wanted_addresses(&self) -> Vec<std::net::IpAddr> {
        self.gateway.spec.addresses.iter().filter_map(|address| address.value.parse().ok()).collect()
    }

    /// The SAN of its proxies. A new Gateway of the same name has another.
    pub(super) fn identity(&self) -> String {
        format!("steerway://gateway/{}/{}", self.gateway.key(), self.gateway.subject.uid)
    }
}

fn refusal_of(gateway: &GatewaySpec) -> Option<Refusal> {
    if let Some(error) = &gateway.error {
        return Some(error.clone());
    }
    if gateway.infrastructure.parameters_ref.is_some() {
        return Some(Refusal::new(
            "InvalidParameters",
            "infrastructure.parametersRef is not supported; remove it",
        ));
    }
    let odd = gateway.addresses.iter().find(|address| {
        address.kind.as_ref().is_some_and(|kind| kind != "IPAddress")
            || !(address.value.is_empty() || address.value.parse::<std::net::IpAddr>().is_ok())
    });
    odd.map(|address| {
        Refusal::new(
            "UnsupportedAddress",
            format!("`{}` is not supported: give an address of the type IPAddress", address.value),
        )
    })
}
