//! Services whose endpoints are made from those of Kubernetes Services: several as one, or with a port for health checks.

use std::collections::HashMap;

use steerway_model::{Endpoint, Name, ServicePatch};

use super::object::ObjectKey;
use super::service;

/// What the endpoints' weights add up to, about.
const TOTAL_WEIGHT: u64 = 10_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DerivedService {
    /// It starts with that of the first member.
    pub(crate) name: Name,
    /// At least one.
    pub(crate) members: Vec<Member>,
    health_port: Option<u16>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Member {
    pub(crate) service: ObjectKey,
    pub(crate) port: u16,
    /// Its share of the requests. At least 1.
    pub(crate) weight: u32,
}

impl DerivedService {
    pub(crate) fn with_health_port(service: &ObjectKey, port: u16, health_port: u16) -> Self {
        Self {
            name: format!("{}/health:{health_port}", service::name_of(service, port)).into(),
            members: vec![Member { service: service.clone(), port, weight: 1 }],
            health_port: Some(health_port),
        }
    }

    /// `label` tells it from others that start with the same member.
    pub(crate) fn of_several(first: Member, others: &[Member], label: &str) -> Self {
        let name = format!("{}/{label}", service::name_of(&first.service, first.port)).into();
        Self { name, members: [&[first], others].concat(), health_port: None }
    }

    /// `patch_of` gives the service of one port of a Service.
    pub(crate) fn to_patch(
        &self,
        patch_of: impl Fn(&ObjectKey, u16) -> Option<ServicePatch>,
    ) -> Option<ServicePatch> {
        let endpoints_of =
            |service, port| patch_of(service, port).and_then(|patch| patch.endpoints).unwrap_or_default();
        let total: u64 = self.members.iter().map(|member| u64::from(member.weight)).sum();
        let mut all = Vec::new();
        for Member { service, port, weight } in &self.members {
            let checked = self.health_port.map(|port| endpoints_of(service, port)).unwrap_or_default();
            let checked: HashMap<_, _> =
                checked.iter().map(|endpoint| (&endpoint.address.host, endpoint.address.port)).collect();
            let endpoints = endpoints_of(service, *port);
            let share = TOTAL_WEIGHT * u64::from(*weight) / total.max(1) / endpoints.len().max(1) as u64;
            all.extend(endpoints.iter().map(|endpoint| Endpoint {
                weight: if self.members.len() == 1 { 1 } else { share.max(1) as u16 },
                health_check_port: checked.get(&endpoint.address.host).copied(),
                ..endpoint.clone()
            }));
        }
        let first = self.members.first()?;
        Some(ServicePatch { endpoints: Some(all.into()), ..patch_of(&first.service, first.port)? })
    }
}
