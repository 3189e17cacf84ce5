//! Callers use the backends of their own zone. Translation makes each zone's endpoints.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use steerway_model::config::formats::Boolean;
use steerway_model::{Balancer, Name, Service};

use crate::policy::{Policy, Scope};

/// Each zone has its own copy of the endpoints.
pub(crate) const MAX_ZONES: usize = 32;

/// `false` is a value, so that the files can overrule a Service's `trafficDistribution`.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PreferZone(pub bool);

impl From<bool> for PreferZone {
    fn from(is_on: bool) -> Self {
        Self(is_on)
    }
}

impl Policy for PreferZone {
    const KEY: &'static str = "prefer_zone";
    const DESCRIPTION: &'static str =
        "`true` makes callers use the backends of their own zone, and spill over to others as those fail.";
    const SCOPES: &'static [Scope] = &[Scope::Service];
    const IS_STAGED: bool = false;

    type Format = Boolean;

    fn summary(&self) -> String {
        self.0.to_string()
    }
}

impl PreferZone {
    pub fn is_on(service: &Service) -> bool {
        Self::get(&service.settings.policies) == Some(&Self(true))
    }

    /// The zones whose callers prefer their own backends, or why the service's preference has no effect.
    pub fn zones(service: &Service) -> Result<BTreeSet<&Name>, String> {
        if !Self::is_on(service) {
            return Ok(BTreeSet::new());
        }
        let zones: BTreeSet<_> = service.endpoints.iter().flat_map(|endpoint| &endpoint.zone).collect();
        let why = if matches!(service.settings.balancer, Some(Balancer::RingHash(_))) {
            "`ring_hash` must send a key to the same backend from every zone".into()
        } else if zones.len() > MAX_ZONES {
            format!("its endpoints are in more than the limit of {MAX_ZONES} zones")
        } else if zones.is_empty() && !service.endpoints.is_empty() {
            "none of its endpoints has a zone".into()
        } else {
            return Ok(zones);
        };
        Err(format!("callers do not prefer their own zone, since {why}"))
    }
}
