//! From what has been built to what the cluster should show: each object's status, and each Gateway's fleet.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::api::{ApiKind, Id};
use super::provision::{self, Fleet};
use super::refusal::Refusal;
use super::site::Site;
use super::verdicts::{self, Reach};
use super::{Gateways, Surroundings};
use crate::object::Key;
use crate::wishes::Wishes;
use steerway_model::Host;
use steerway_model::source::ObjectError;

impl Gateways {
    /// Whether the wishes, and whether the faults, have changed since the last call.
    pub(in super::super) fn take_news(&mut self) -> (bool, bool) {
        (
            std::mem::take(&mut self.statuses.have_new_writes),
            std::mem::take(&mut self.statuses.have_new_faults),
        )
    }

    pub(in super::super) fn add_wishes(&self, wishes: &mut Wishes) {
        wishes.statuses.extend(self.statuses.writes());
        wishes.fleets.extend(self.fleets.values().cloned());
    }

    pub(in super::super) fn faults(&self) -> impl Iterator<Item = ObjectError> {
        self.statuses.faults()
    }

    /// With all that was reported on, since it may be gone or no longer ours.
    pub(super) fn all_but_routes(&self) -> Vec<Id> {
        let classes = self.objects.classes.all().into_iter().map(|class| class.id().clone());
        let gateways = self.objects.gateways.all().into_iter().map(|gateway| gateway.id().clone());
        let fleets = self.fleets.keys().map(|key| Id { kind: ApiKind::Gateway, key: key.clone() });
        classes.chain(gateways).chain(fleets).chain(self.statuses.ids().cloned()).collect()
    }

    pub(super) fn report(
        &mut self,
        mut ids: BTreeSet<Id>,
        rebuilt: BTreeSet<Key>,
        touched: &BTreeSet<Key>,
        around: Surroundings<'_>,
    ) {
        let is_any_due = !rebuilt.is_empty() || touched.iter().any(provision::may_be_a_fleet);
        for (key, site) in self.sites.by_gateway.iter().take_while(|_| is_any_due) {
            if rebuilt.contains(key) || touched.contains(&provision::name_of(key)) {
                ids.extend(site.owners.keys().cloned());
            }
        }
        let policies = self.policies.all.iter().filter(|(_, policy)| {
            !rebuilt.is_empty() || policy.targets.iter().any(|(service, _)| touched.contains(service))
        });
        ids.extend(policies.map(|(key, _)| Id { kind: ApiKind::Policy, key: key.clone() }));
        for id in ids {
            if id.kind == ApiKind::Gateway {
                self.plan_fleet(&id.key, around);
            }
            if self.report_on(&id, around).is_none() {
                self.statuses.forget(&id);
            }
        }
    }

    /// `None` if it is gone, or its status is not ours.
    fn report_on(&mut self, id: &Id, around: Surroundings<'_>) -> Option<()> {
        let controller = &self.settings.controller;
        match id.kind {
            ApiKind::Grant => {}
            ApiKind::Class => {
                let class = self
                    .objects
                    .classes
                    .get(&id.key)
                    .filter(|class| class.spec.controller_name == *controller)?;
                self.statuses.set_whole(&class.subject, &verdicts::of_class(&class.spec), None);
            }
            ApiKind::Gateway | ApiKind::Set => {
                let site = self.sites.of(id)?;
                let reach = self.reach_of(site, around);
                let (subject, whole) = match id.kind {
                    ApiKind::Set => {
                        (self.objects.sets.get(&id.key)?.subject, verdicts::of_set(site, id, &reach))
                    }
                    _ => (self.objects.gateways.get(&id.key)?.subject, verdicts::of_gateway(site, &reach)),
                };
                let listeners = verdicts::of_listeners(site, id, self.findings.get(site.gateway.key())?);
                self.statuses.set_whole(&subject, &whole, Some(&listeners));
            }
            ApiKind::Policy => {
                let (held, policy) = (self.objects.policies.get(&id.key)?, self.policies.all.get(&id.key)?);
                let users = self.findings.iter().filter(|(_, findings)| {
                    policy.targets.iter().any(|(service, _)| findings.services.contains(service))
                });
                let entries: Vec<_> =
                    users.map(|(gateway, _)| verdicts::of_policy(policy, gateway, around.services)).collect();
                self.statuses.set_entries(&held.subject, controller, entries);
            }
            ApiKind::Http | ApiKind::Grpc | ApiKind::Tls | ApiKind::Tcp => {
                let entries = self.routes.get(id).into_iter().flat_map(|attached| {
                    attached
                        .links
                        .iter()
                        .map(|link| verdicts::of_link(attached, link, self.ousted.get(&link.parent)))
                });
                self.statuses.set_entries(&self.objects.route(id)?.subject, controller, entries.collect());
            }
        }
        Some(())
    }

    fn reach_of(&self, site: &Site, around: Surroundings<'_>) -> Reach {
        let wanted: Vec<_> = site.wanted_addresses().into_iter().map(Host::Ip).collect();
        if self.settings.provisioning.is_none() {
            return Reach { addresses: wanted, unready: None };
        }
        let key = provision::name_of(site.gateway.key());
        let Some(front) = around
            .services
            .get(&key)
            .filter(|front| front.body.controller.as_ref() == Some(&self.settings.controller))
        else {
            let message =
                format!("its Service {key} has not been made; if this lasts, the Gateway's Events say why");
            return Reach { addresses: Vec::new(), unready: Some(Refusal::new("Pending", message)) };
        };
        let mut addresses = front.body.addresses.clone();
        let unready = if wanted.len() > 1 {
            Some(Refusal::new(
                "AddressNotUsable",
                "a Service can ask for only one address; leave out the others",
            ))
        } else if let Some(lacking) = wanted.iter().find(|address| !addresses.contains(address)) {
            Some(Refusal::new(
                "AddressNotUsable",
                format!("the load balancer has not given the Service {key} the address {lacking}"),
            ))
        } else if addresses.is_empty() {
            Some(Refusal::new(
                "AddressNotAssigned",
                format!("no load balancer has given the Service {key} an address"),
            ))
        } else {
            (!(around.has_ready_pod)(&key))
                .then(|| Refusal::new("Pending", format!("the Deployment {key} has no ready Pod")))
        };
        addresses.retain(|address| wanted.is_empty() || wanted.contains(address));
        Reach { addresses, unready }
    }

    /// The fleet of a Gateway that is refused, or whose class is missing, stays as it is: its address would be lost.
    fn plan_fleet(&mut self, gateway: &Key, around: Surroundings<'_>) {
        let (controller, key) = (&self.settings.controller, provision::name_of(gateway));
        let has_front =
            around.services.get(&key).is_some_and(|front| front.body.controller.as_ref() == Some(controller));
        let new = match self.sites.by_gateway.get(gateway) {
            _ if self.settings.provisioning.is_none() => None,
            Some(site) => {
                site.refusal.is_none().then(|| Fleet::of(site, [has_front, (around.has_ready_pod)(&key)]))
            }
            None => self.objects.gateways.get(gateway).filter(|_| has_front).and_then(|gateway| {
                let has_moved =
                    self.objects.classes.get(&Key::new("", &gateway.spec.gateway_class_name)).is_some();
                has_moved.then(|| Fleet::none_for(&gateway.subject))
            }),
        };
        if self.fleets.get(gateway).map(Arc::as_ref) != new.as_ref() {
            self.fleets.remove(gateway);
            self.fleets.extend(new.map(|new| (gateway.clone(), Arc::new(new))));
            self.statuses.have_new_writes = true;
        }
    }
}
