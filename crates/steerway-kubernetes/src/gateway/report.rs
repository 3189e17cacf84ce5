//! Derives the pending writes from what has been built: each object's status, and each Gateway's data plane.

use std::collections::BTreeSet;
use std::sync::Arc;

use steerway_model::Host;
use steerway_model::source::ObjectError;

use super::api::{ApiKind, ObjectId};
use super::condition_reason::ConditionReason;
use super::conditions::{self, Reachability};
use super::listeners::GatewayListener;
use super::merged::MergedGateway;
use super::provision::{self, DataPlane, DataPlaneSpec};
use super::{GatewayChanges, Gateways, ServiceLookup};
use crate::object::ObjectKey;
use crate::pending_writes::PendingWrites;

impl Gateways {
    pub(crate) fn take_changes(&mut self) -> GatewayChanges {
        self.statuses.take_changes()
    }

    pub(crate) fn add_pending_writes(&self, pending_writes: &mut PendingWrites) {
        pending_writes.statuses.extend(self.statuses.writes());
        pending_writes.data_planes.extend(self.data_planes.values().cloned());
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = ObjectError> {
        self.statuses.errors()
    }

    /// Includes every object with a pending write or an error, since it may be gone or no longer ours.
    pub(super) fn all_but_routes(&self) -> Vec<ObjectId> {
        let classes = self.objects.classes.all().into_iter().map(|class| class.id().clone());
        let gateways = self.objects.gateways.all().into_iter().map(|gateway| gateway.id().clone());
        let data_planes =
            self.data_planes.keys().map(|key| ObjectId { kind: ApiKind::Gateway, key: key.clone() });
        classes.chain(gateways).chain(data_planes).chain(self.statuses.ids().cloned()).collect()
    }

    pub(super) fn report(
        &mut self,
        mut ids: BTreeSet<ObjectId>,
        rebuilt: BTreeSet<ObjectKey>,
        dirty_services: &BTreeSet<ObjectKey>,
        lookup: ServiceLookup<'_>,
    ) {
        if !rebuilt.is_empty() || dirty_services.iter().any(provision::may_be_a_data_plane) {
            for (key, merged) in &self.merged_gateways.by_gateway {
                if rebuilt.contains(key) || dirty_services.contains(&provision::name_of(key)) {
                    ids.extend(merged.owners.keys().cloned());
                }
            }
        }
        let policies = self.policies.all.iter().filter(|(_, policy)| {
            !rebuilt.is_empty() || policy.targets.iter().any(|(service, _)| dirty_services.contains(service))
        });
        ids.extend(policies.map(|(key, _)| ObjectId { kind: ApiKind::BackendTlsPolicy, key: key.clone() }));
        for id in ids {
            if id.kind == ApiKind::Gateway {
                self.plan_data_plane(&id.key, lookup);
            }
            if self.report_on(&id, lookup).is_none() {
                self.statuses.forget(&id);
            }
        }
    }

    /// Returns `None` if the object is gone, or its status is not ours.
    fn report_on(&mut self, id: &ObjectId, lookup: ServiceLookup<'_>) -> Option<()> {
        let controller = &self.settings.controller;
        match id.kind {
            ApiKind::ReferenceGrant
            | ApiKind::RoutePolicy
            | ApiKind::ListenerPolicy
            | ApiKind::ServicePolicy => {}
            ApiKind::GatewayClass => {
                let class = self
                    .objects
                    .classes
                    .get(&id.key)
                    .filter(|class| class.spec.controller_name == *controller)?;
                let parameters = self.merged_gateways.class_parameters.get(&id.key)?;
                self.statuses.set_whole(&class.info, &conditions::of_class(&class.spec, parameters), None);
            }
            ApiKind::Gateway | ApiKind::ListenerSet => {
                let merged = self.merged_gateways.of(id)?;
                let reachability = self.reachability_of(merged, lookup);
                let (info, whole) = match id.kind {
                    ApiKind::ListenerSet => {
                        (self.objects.sets.get(&id.key)?.info, conditions::of_set(merged, id, &reachability))
                    }
                    _ => (
                        self.objects.gateways.get(&id.key)?.info,
                        conditions::of_gateway(merged, &reachability),
                    ),
                };
                let listeners =
                    conditions::of_listeners(merged, id, self.summaries.get(merged.gateway.key())?);
                self.statuses.set_whole(&info, &whole, Some(&listeners));
            }
            ApiKind::BackendTlsPolicy => {
                let object = self.objects.policies.get(&id.key)?;
                let policy = self.policies.all.get(&id.key)?;
                let users = self.summaries.iter().filter(|(_, summary)| {
                    policy.targets.iter().any(|(service, _)| summary.services.contains(service))
                });
                let entries: Vec<_> = users
                    .map(|(gateway, _)| conditions::of_policy(policy, gateway, lookup.services))
                    .collect();
                self.statuses.set_entries(&object.info, controller, entries);
            }
            ApiKind::HttpRoute
            | ApiKind::GrpcRoute
            | ApiKind::TlsRoute
            | ApiKind::TcpRoute
            | ApiKind::UdpRoute => {
                let entries = self.routes.get(id).into_iter().flat_map(|attached| {
                    attached.attachments.iter().map(|attachment| {
                        conditions::of_attachment(
                            attached,
                            attachment,
                            self.kind_conflicts.get(&attachment.parent),
                        )
                    })
                });
                self.statuses.set_entries(&self.objects.route(id)?.info, controller, entries.collect());
            }
        }
        Some(())
    }

    fn reachability_of(&self, merged: &MergedGateway, lookup: ServiceLookup<'_>) -> Reachability {
        let wanted: Vec<_> = merged.wanted_addresses().into_iter().map(Host::Ip).collect();
        if self.settings.provisioning.is_none() {
            return Reachability { addresses: wanted, not_ready: None };
        }
        let key = provision::name_of(merged.gateway.key());
        let Some(envoy_service) = lookup
            .services
            .get(&key)
            .filter(|service| service.body.controller.as_ref() == Some(&self.settings.controller))
        else {
            let message = format!(
                "its Service {key} has not been created; if this lasts, the Gateway's Events say why"
            );
            return Reachability {
                addresses: Vec::new(),
                not_ready: Some(ConditionReason::new("Pending", message)),
            };
        };
        let mut addresses = envoy_service.body.addresses.clone();
        let not_ready = if wanted.len() > 1 {
            Some(ConditionReason::new(
                "AddressNotUsable",
                "a Service can ask for only one address; leave out the others",
            ))
        } else if let Some(lacking) = wanted.iter().find(|address| !addresses.contains(address)) {
            Some(ConditionReason::new(
                "AddressNotUsable",
                format!("the load balancer has not given the Service {key} the address {lacking}"),
            ))
        } else if addresses.is_empty() {
            Some(ConditionReason::new(
                "AddressNotAssigned",
                format!("no load balancer has given the Service {key} an address"),
            ))
        } else {
            (!(lookup.has_ready_pod)(&key))
                .then(|| ConditionReason::new("Pending", format!("the Deployment {key} has no ready Pod")))
        };
        addresses.retain(|address| wanted.is_empty() || wanted.contains(address));
        Reachability { addresses, not_ready }
    }

    /// The data plane of a Gateway that is not accepted, or whose class is missing, is left alone. Deleting it would
    /// lose its address.
    fn plan_data_plane(&mut self, gateway: &ObjectKey, lookup: ServiceLookup<'_>) {
        let controller = &self.settings.controller;
        let key = provision::name_of(gateway);
        let has_service = lookup
            .services
            .get(&key)
            .is_some_and(|service| service.body.controller.as_ref() == Some(controller));
        let new = match self.merged_gateways.by_gateway.get(gateway) {
            _ if self.settings.provisioning.is_none() => None,
            Some(merged) if merged.parameters.is_err() && !has_service => None,
            Some(merged) => merged.rejection.is_none().then(|| {
                let spec = data_plane_spec(merged, has_service, (lookup.has_ready_pod)(&key));
                DataPlane::new(&merged.gateway.info, Some(spec))
            }),
            None if !has_service => None,
            None => self.objects.gateways.get(gateway).and_then(|gateway| {
                let has_moved =
                    self.objects.classes.get(&ObjectKey::new("", &gateway.spec.gateway_class_name)).is_some();
                has_moved.then(|| DataPlane::new(&gateway.info, None))
            }),
        };
        if self.data_planes.get(gateway).map(Arc::as_ref) != new.as_ref() {
            self.data_planes.remove(gateway);
            self.data_planes.extend(new.map(|new| (gateway.clone(), Arc::new(new))));
            self.statuses.have_new_writes = true;
        }
    }
}

fn data_plane_spec(merged: &MergedGateway, has_service: bool, has_ready_pod: bool) -> DataPlaneSpec {
    let claiming = merged.listeners.iter().filter(|listener| listener.has_claim());
    DataPlaneSpec {
        identity: merged.identity(),
        ports: claiming.map(GatewayListener::socket).collect(),
        address: if let [only] = merged.wanted_addresses()[..] { Some(only) } else { None },
        infrastructure: merged.gateway.spec.infrastructure.clone(),
        patches: merged.parameters.clone().ok(),
        has_service,
        has_ready_pod,
    }
}
