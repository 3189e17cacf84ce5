//! Merges the patches of one service. An override wins key by key.

use std::collections::BTreeSet;
use std::sync::Arc;

use steerway_model::{
    Balancer, Endpoint, Guard, Health, Name, Policies, Protocol, Service, ServicePatch, ServiceSettings,
};
use steerway_policy::authorization::Authorization;
use steerway_policy::prefer_zone::PreferZone;

use super::patches::Patches;

/// For each service of a failover, so that together they stay within Envoy's 128.
const PRIORITIES_PER_SERVICE: usize = 16;

pub(super) struct ServicePatches<'a> {
    pub(super) patches: &'a Patches<ServicePatch>,
    /// Each overridden name that has a `SourceKind::parent_name`, after its lower case.
    pub(super) spellings: &'a BTreeSet<(Name, Name)>,
    /// The overridden names that their owner lacks.
    pub(super) missing: &'a BTreeSet<Name>,
}

impl ServicePatches<'_> {
    pub(super) fn resolve(&self, name: &Name) -> Option<Service> {
        let Some(own) = self.patches.override_of(name) else { return self.base(name).map(into_service) };
        let base = match (&own.failover, &own.endpoints) {
            (Some(members), _) => Some(self.failover(members, own)),
            (None, Some(_)) => None,
            (None, None) => self.base(name),
        };
        let mut patch = overlay(own.clone(), base.unwrap_or_default());
        if let Some(owner) = self.patches.base_of(name) {
            // Applications go on dialling the owner's addresses, wherever the endpoints are.
            patch.mesh.clone_from(&owner.patch.mesh);
            // An override can add to the owner's guards, and never drops one.
            patch.policies.inherit(&enforced_guards(&owner.patch.policies));
        }
        if let Some(mesh) = &mut patch.mesh {
            // What the files say of the protocol is a declaration too.
            let of_protocol = own.protocol.map(|protocol| !matches!(protocol, Protocol::Tcp | Protocol::Udp));
            Arc::make_mut(mesh).is_http = of_protocol.unwrap_or(mesh.is_http || own.routes.is_some());
        }
        patch.is_placeholder = self.missing.contains(name);
        Some(into_service(patch))
    }

    /// The owner's patch, with the TLS, the protocol and the guards that overrides give the same endpoints under another
    /// name: the same name in another letter case, or else its parent.
    fn base(&self, name: &Name) -> Option<ServicePatch> {
        let base = self.patches.base_of(name)?;
        let mut patch = ServicePatch::clone(&base.patch);
        let Some(parent) = (base.source.parent_name)(name) else { return Some(patch) };
        for lower in [parent, name.to_ascii_lowercase().into()] {
            for other in
                paired_with(self.spellings, &lower).filter_map(|other| self.patches.override_of(other))
            {
                patch.tls = other.tls.clone().or(patch.tls);
                patch.protocol = other.protocol.or(patch.protocol);
                let wider = std::mem::replace(&mut patch.policies, enforced_guards(&other.policies));
                patch.policies.inherit_from_same_owner(&wider);
                patch.is_placeholder = false;
            }
        }
        Some(patch)
    }

    /// Unhealthy endpoints are left out, or Envoy would spill over while others of their priority still work.
    fn failover(&self, names: &[Name], own: &ServicePatch) -> ServicePatch {
        let members: Vec<_> = names.iter().filter_map(|name| Some((name, self.resolve(name)?))).collect();
        let is_healthy = |endpoint: &&Endpoint| endpoint.health == Health::Healthy;
        let first_healthy =
            members.iter().find(|(_, member)| member.endpoints.iter().any(|one| is_healthy(&one)));
        let mut patch = match first_healthy.or(members.first()) {
            Some((_, Service { settings, .. })) => ServicePatch {
                protocol: Some(settings.protocol),
                max_requests: settings.max_requests,
                circuit_breaker: Some(settings.circuit_breaker),
                tls: settings.tls.clone(),
                // Backends that expect the PROXY protocol do so whichever service leads to them.
                policies: settings.policies.filtered(|entry| entry.traits().guard == Guard::No),
                ..ServicePatch::default()
            },
            None => ServicePatch::default(),
        };
        let mut endpoints = Vec::new();
        for (index, (name, member)) in members.iter().enumerate() {
            // Without guards of its own it has those of all members, so that they do not depend on health.
            if !own.policies.has_guard() {
                patch.policies.inherit(&enforced_guards(&member.settings.policies));
            }
            if member.settings.tls.is_some() && patch.tls.is_none() && own.tls.is_none() {
                patch.remarks.push(format!(
                    "{name} needs TLS, so it is left out while a service without has endpoints"
                ));
                continue;
            }
            let priorities: BTreeSet<_> = member.endpoints.iter().map(|endpoint| endpoint.priority).collect();
            endpoints.extend(member.endpoints.iter().filter(is_healthy).map(|endpoint| {
                let rank = priorities.range(..endpoint.priority).take(PRIORITIES_PER_SERVICE - 1).count();
                Endpoint { priority: (index * PRIORITIES_PER_SERVICE + rank) as u32, ..endpoint.clone() }
            }));
        }
        patch.endpoints = Some(endpoints.into());
        patch.remarks.push(format!("it has the served endpoints of {}, in this order", names.join(", ")));
        patch
    }
}

/// The second names of the pairs that begin with `first`.
pub(super) fn paired_with<'a>(
    pairs: &'a BTreeSet<(Name, Name)>,
    first: &'a Name,
) -> impl Iterator<Item = &'a Name> {
    let from_first = pairs.range((first.clone(), Name::default())..);
    from_first.take_while(move |(own, _)| own == first).map(|(_, second)| second)
}

fn enforced_guards(policies: &Policies) -> Policies {
    let mut guards = policies.filtered(|entry| entry.traits().guard != Guard::No);
    guards.enforce_guards();
    guards
}

fn overlay(mut top: ServicePatch, base: ServicePatch) -> ServicePatch {
    top.policies.inherit_from_same_owner(&base.policies);
    ServicePatch {
        origin: top.origin,
        endpoints: top.endpoints.or(base.endpoints),
        failover: top.failover.or(base.failover),
        zone: top.zone.or(base.zone),
        protocol: top.protocol.or(base.protocol),
        balancer: top.balancer.or(base.balancer),
        connect_timeout: top.connect_timeout.or(base.connect_timeout),
        max_requests: top.max_requests.or(base.max_requests),
        circuit_breaker: top.circuit_breaker.or(base.circuit_breaker),
        outlier_detection: top.outlier_detection.or(base.outlier_detection),
        health_check: top.health_check.or(base.health_check),
        tls: top.tls.or(base.tls),
        routes: top.routes.or(base.routes),
        mesh: top.mesh.or(base.mesh),
        policies: top.policies,
        remarks: [base.remarks, top.remarks].concat(),
        is_placeholder: false,
    }
}

/// Fills in the defaults. The patch is taken apart without `..`, so that a new field cannot be dropped silently.
fn into_service(patch: ServicePatch) -> Service {
    let ServicePatch {
        origin: _,
        endpoints,
        failover: _,
        zone,
        protocol,
        balancer,
        connect_timeout,
        max_requests,
        circuit_breaker,
        outlier_detection,
        health_check,
        tls,
        routes,
        mesh,
        policies,
        mut remarks,
        is_placeholder,
    } = patch;
    let mut endpoints = endpoints.unwrap_or_default();
    if let Some(zone) = zone {
        for endpoint in Arc::make_mut(&mut endpoints) {
            endpoint.zone.get_or_insert_with(|| zone.clone());
        }
    }
    // The files refuse these keys beside `protocol: udp`, but the protocol may come from another source.
    if protocol == Some(Protocol::Udp) {
        remarks.extend(
            tls.is_some()
                .then(|| "it gets no datagrams, since Envoy cannot add TLS to them; remove `tls`".into()),
        );
        remarks.extend(
            health_check
                .is_some()
                .then(|| "its `health_check` uses TCP, so it is ignored for datagrams".into()),
        );
    }
    let settings = ServiceSettings {
        idle_connection_timeout: None,
        protocol: protocol.unwrap_or_default(),
        balancer,
        connect_timeout,
        max_requests,
        circuit_breaker: circuit_breaker.unwrap_or_default(),
        outlier_detection: outlier_detection.unwrap_or_default(),
        health_check,
        tls,
        routes: routes.unwrap_or_default(),
        mesh,
        policies,
    };
    if settings.tls.is_some() && endpoints.iter().any(|endpoint| endpoint.identity.is_some()) {
        remarks.push(
            "proxies dial it with its own TLS and not as members of the mesh, so it needs `mutual_tls: permissive` to take their calls".into(),
        );
    }
    if settings.balancer == Some(Balancer::WeightedRoundRobin)
        && endpoints.windows(2).any(|pair| pair[0].weight != pair[1].weight)
    {
        remarks.push("with `weighted_round_robin`, Envoy ignores the `weight` of its endpoints".into());
    }
    let mut service = Service { settings, endpoints, remarks, is_placeholder, is_removed: false };
    service.remarks.extend(Authorization::remark(&service));
    service.remarks.extend(PreferZone::zones(&service).err());
    service
}
