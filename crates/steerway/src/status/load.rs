//! The load of the last minute, summed over the replicas.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use steerway_model::Name;

use super::api::{Problem, ServiceLoad, ZoneLoad};
use super::context::StatusContext;
use super::problems::zone_imbalance;
use super::snapshot::IrSnapshot;
use crate::load::{LoadCounts, LoadKey};

#[derive(Default)]
pub(super) struct FleetLoad(BTreeMap<Name, BTreeMap<Option<Name>, LoadCounts>>);

impl FleetLoad {
    pub(super) fn merge(&mut self, rows: Vec<(LoadKey, LoadCounts)>) {
        for (LoadKey { service, zone }, counts) in rows {
            *self.0.entry(service).or_default().entry(zone).or_default() += counts;
        }
    }

    /// The services with the most errors and drops come first, and then the busiest.
    pub(super) fn describe(&self) -> Vec<ServiceLoad> {
        let mut services: Vec<_> = self.0.iter().map(|(name, zones)| describe_service(name, zones)).collect();
        services.sort_by_key(|load| Reverse((load.errors.saturating_add(load.dropped), load.requests)));
        services
    }
}

fn describe_service(name: &str, zones: &BTreeMap<Option<Name>, LoadCounts>) -> ServiceLoad {
    let mut sum = LoadCounts::default();
    zones.values().for_each(|counts| sum += *counts);
    let describe = |(zone, &LoadCounts { requests, errors, cross_zone, .. }): (&Option<Name>, _)| {
        (requests > 0).then(|| ZoneLoad {
            zone: zone.as_deref().map(Into::into),
            requests,
            errors,
            cross_zone,
        })
    };
    let LoadCounts { requests, errors, dropped, .. } = sum;
    ServiceLoad {
        service: name.into(),
        requests,
        errors,
        dropped,
        zones: zones.iter().filter_map(describe).collect(),
    }
}

/// The problems that only the load of all replicas together shows.
pub(super) fn load_problems(context: &StatusContext, load: &[ServiceLoad]) -> Vec<Problem> {
    let ir = IrSnapshot::of(&context.config);
    load.iter()
        .filter_map(|load| zone_imbalance(load, ir.services.get(&*load.service)?, &context.dns))
        .collect()
}
