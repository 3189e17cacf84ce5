//! A Gateway of ours, merged with the listeners of its ListenerSets.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use steerway_model::Identity;

use super::api::gateway::{GatewayClassSpec, GatewaySpec, ListenerSetSpec, ListenerSpec};
use super::api::{ApiObject, GROUP, ObjectId};
use super::condition_reason::ConditionReason;
use super::listeners::{GatewayListener, PortClaims};
use super::parameters::{self, Parameters};
use super::references::{TlsRefResolver, allows_namespace};
use crate::object::ObjectKey;

pub(super) struct MergedGateway {
    pub(super) gateway: ApiObject<GatewaySpec>,
    /// Why the Gateway is not accepted. Nothing is served then.
    pub(super) rejection: Option<ConditionReason>,
    /// An error here also makes `Accepted` false, but a data plane that runs goes on serving.
    pub(super) parameters: Parameters,
    /// The Gateway's own listeners, and then each ListenerSet's, the oldest first.
    pub(super) listeners: Vec<GatewayListener>,
    /// The range of `listeners` that the Gateway and each ListenerSet has, or why a ListenerSet is not allowed.
    pub(super) owners: BTreeMap<ObjectId, Result<Range<usize>, ConditionReason>>,
    /// The client certificate for backends that have a BackendTLSPolicy.
    pub(super) client_identity: Result<Option<Arc<Identity>>, ConditionReason>,
}

#[derive(Default)]
pub(super) struct MergedGateways {
    pub(super) by_gateway: BTreeMap<ObjectKey, MergedGateway>,
    /// Those of each GatewayClass of ours.
    pub(super) class_parameters: HashMap<ObjectKey, Parameters>,
    /// The Gateway of each Gateway and ListenerSet of ours.
    gateway_of: HashMap<ObjectId, ObjectKey>,
}

impl MergedGateways {
    pub(super) fn new(controller: &str, resolver: &mut TlsRefResolver<'_>) -> Self {
        let objects = resolver.objects;
        let mut merged_gateways = Self::default();
        let mut sets: HashMap<_, Vec<_>> = HashMap::new();
        for set in objects.sets.all().into_iter().filter(|set| set.spec.parent_ref.is(GROUP, "Gateway")) {
            sets.entry(set.spec.parent_ref.key(set.key())).or_default().push(set);
        }
        for class in objects.classes.all().iter().filter(|class| class.spec.controller_name == controller) {
            merged_gateways
                .class_parameters
                .insert(class.key().clone(), parameters::of_class(class, resolver));
        }
        for gateway in objects.gateways.all() {
            let class = ObjectKey::new("", &gateway.spec.gateway_class_name);
            let Some((class, of_class)) =
                objects.classes.get(&class).zip(merged_gateways.class_parameters.get(&class))
            else {
                continue;
            };
            let parameters = parameters::of_gateway(&gateway, of_class, resolver);
            let key = gateway.key().clone();
            let merged = MergedGateway::new(
                gateway,
                &class.spec,
                parameters,
                &sets.remove(&key).unwrap_or_default(),
                resolver,
            );
            merged_gateways.gateway_of.extend(merged.owners.keys().map(|owner| (owner.clone(), key.clone())));
            merged_gateways.by_gateway.insert(key, merged);
        }
        merged_gateways
    }

    pub(super) fn of(&self, owner: &ObjectId) -> Option<&MergedGateway> {
        self.by_gateway.get(self.gateway_of.get(owner)?)
    }
}

impl MergedGateway {
    fn new(
        gateway: ApiObject<GatewaySpec>,
        class: &GatewayClassSpec,
        parameters: Parameters,
        sets: &[ApiObject<ListenerSetSpec>],
        resolver: &mut TlsRefResolver<'_>,
    ) -> Self {
        let client = gateway.spec.tls.backend.client_certificate_ref.as_ref();
        let client =
            client.map(|reference| resolver.identity(gateway.id(), reference, "InvalidClientCertificateRef"));
        let mut merged = Self {
            rejection: class.error.clone().or_else(|| rejection_of_gateway(&gateway.spec)),
            parameters,
            listeners: Vec::new(),
            owners: BTreeMap::new(),
            client_identity: client.transpose().map(|found| found.map(|(_, identity)| identity)),
            gateway: gateway.clone(),
        };
        let mut claims = PortClaims::default();
        merged.add(gateway.id(), &gateway.spec.listeners, &mut claims, resolver);
        for set in sets {
            let allowed = &gateway.spec.allowed_listeners.namespaces;
            if allows_namespace(
                resolver.objects,
                allowed,
                "None",
                &gateway.key().namespace,
                &set.key().namespace,
            ) {
                merged.add(set.id(), &set.spec.listeners, &mut claims, resolver);
            } else {
                let message = format!(
                    "the allowedListeners of the {} leave out the namespace {}",
                    gateway.id(),
                    set.key().namespace
                );
                merged.owners.insert(set.id().clone(), Err(ConditionReason::new("NotAllowed", message)));
            }
        }
        if merged.rejection.is_none()
            && merged.listeners.iter().all(|listener| listener.not_accepted().is_some())
        {
            merged.rejection =
                Some(ConditionReason::new("ListenersNotValid", "none of its listeners is accepted"));
        }
        merged
    }

    fn add(
        &mut self,
        owner: &ObjectId,
        specs: &[ListenerSpec],
        claims: &mut PortClaims,
        resolver: &mut TlsRefResolver<'_>,
    ) {
        let start = self.listeners.len();
        self.listeners
            .extend(specs.iter().map(|spec| GatewayListener::new(spec, owner, &self.gateway, resolver)));
        claims.resolve_conflicts(&mut self.listeners[start..]);
        self.owners.insert(owner.clone(), Ok(start..self.listeners.len()));
    }

    /// Why `Accepted` is false.
    pub(super) fn not_accepted(&self) -> Option<&ConditionReason> {
        self.rejection.as_ref().or(self.parameters.as_ref().err())
    }

    /// The IP addresses that the Gateway asks for.
    pub(super) fn wanted_addresses(&self) -> Vec<std::net::IpAddr> {
        self.gateway.spec.addresses.iter().filter_map(|address| address.value.parse().ok()).collect()
    }

    /// The SAN of the Gateway's proxies. A new Gateway of the same name gets another.
    pub(super) fn identity(&self) -> String {
        format!("steerway://gateway/{}/{}", self.gateway.key(), self.gateway.info.uid)
    }
}

fn rejection_of_gateway(gateway: &GatewaySpec) -> Option<ConditionReason> {
    if let Some(error) = &gateway.error {
        return Some(error.clone());
    }
    let unsupported = gateway.addresses.iter().find(|address| {
        address.kind.as_ref().is_some_and(|kind| kind != "IPAddress")
            || !(address.value.is_empty() || address.value.parse::<std::net::IpAddr>().is_ok())
    });
    unsupported.map(|address| {
        ConditionReason::new(
            "UnsupportedAddress",
            format!("`{}` is not supported: give an address of the type IPAddress", address.value),
        )
    })
}
