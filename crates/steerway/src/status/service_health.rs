//! Whether a service's requests have somewhere to go. With `routes`, that depends on other services' endpoints.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use steerway_model::{Listener, Name, Route, Service};
use steerway_util::text::list_some;

use super::endpoints::has_no_served_endpoint;
use super::snapshot::IrSnapshot;
use crate::dns::DnsCache;

const MAX_LISTED_SERVICES: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ServiceHealth {
    /// That is not yet healthy: the server checks no endpoint.
    Served,
    PartlyServed,
    NoEndpoints,
}

impl ServiceHealth {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Served => "served",
            Self::PartlyServed => "partly_served",
            Self::NoEndpoints => "no_endpoints",
        }
    }
}

pub(super) struct HealthVerdict {
    pub(super) health: ServiceHealth,
    /// Only for a service with routes.
    pub(super) reason: Option<String>,
}

/// Where the calls of a gRPC client that dials a service can go.
pub(super) struct Destinations<'a> {
    /// The services that its routes name, which may include itself.
    pub(super) routed: BTreeSet<&'a Name>,
    /// Whether a call can match no route, and so goes to the service's own endpoints.
    pub(super) falls_through: bool,
}

impl<'a> Destinations<'a> {
    pub(super) fn of(name: &str, service: &'a Service) -> Self {
        let mut destinations = Self { routed: BTreeSet::new(), falls_through: true };
        let applies = |route: &&Route| route.matches.is_for_service(name);
        for route in service.settings.routes.iter().filter(applies) {
            let backends = route.backends().iter().filter(|backend| backend.weight > 0);
            destinations.routed.extend(backends.map(|backend| &backend.service));
            if route.matches.matches_whole_host() {
                destinations.falls_through = false;
                break;
            }
        }
        destinations
    }
}

/// Judges the services of one snapshot. Its indexes are built only if a service with routes needs them.
pub(super) struct HealthJudge<'a> {
    dns: &'a DnsCache,
    ir: &'a IrSnapshot,
    callers: OnceCell<HashMap<&'a str, Vec<&'a Name>>>,
    proxied: OnceCell<HashSet<&'a str>>,
}

impl<'a> HealthJudge<'a> {
    pub(super) fn new(dns: &'a DnsCache, ir: &'a IrSnapshot) -> Self {
        Self { dns, ir, callers: OnceCell::new(), proxied: OnceCell::new() }
    }

    /// The services whose routes lead to this one.
    pub(super) fn callers(&self, name: &str) -> &[&'a Name] {
        let callers = self.callers.get_or_init(|| {
            let mut callers = HashMap::<_, Vec<_>>::new();
            for (caller, service) in
                self.ir.services.iter().filter(|(_, service)| !service.settings.routes.is_empty())
            {
                for callee in Destinations::of(caller, service).routed {
                    callers.entry(&**callee).or_default().push(caller);
                }
            }
            callers
        });
        callers.get(name).map_or(&[], Vec::as_slice)
    }

    fn is_proxied(&self, name: &str) -> bool {
        let proxied = self.proxied.get_or_init(|| {
            let listeners = self.ir.proxies.values().flat_map(|proxy| &proxy.listeners);
            listeners.flat_map(Listener::services).map(|name| &**name).collect()
        });
        proxied.contains(name)
    }

    /// What sends requests to the own endpoints of a service with routes. Empty if nothing does.
    pub(super) fn uses_of_own_endpoints(&self, name: &str, service: &Service) -> Vec<&'static str> {
        let uses = [
            (Destinations::of(name, service).falls_through, "calls that match none of its routes"),
            (!self.callers(name).is_empty(), "calls that a service's route sends to it"),
            (self.is_proxied(name), "requests from proxies, which do not follow its routes,"),
        ];
        uses.into_iter().filter_map(|(applies, what)| applies.then_some(what)).collect()
    }

    fn is_empty(&self, name: &str) -> bool {
        self.ir.services.get(name).is_none_or(|service| has_no_served_endpoint(self.dns, service))
    }

    pub(super) fn judge(&self, name: &str, service: &Service) -> HealthVerdict {
        let has_own = !has_no_served_endpoint(self.dns, service);
        if service.settings.routes.is_empty() {
            let health = if has_own { ServiceHealth::Served } else { ServiceHealth::NoEndpoints };
            return HealthVerdict { health, reason: None };
        }
        let others = Destinations::of(name, service).routed.into_iter().filter(|other| &***other != name);
        let (empty, served): (Vec<_>, Vec<_>) = others.partition(|other| self.is_empty(other));
        let uses = self.uses_of_own_endpoints(name, service);
        let mut faults = Vec::new();
        if !empty.is_empty() {
            let verb = if empty.len() == 1 { "has" } else { "have" };
            faults.push(format!("its routes lead to {}, which {verb} no endpoints", quoted_list(&empty)));
        }
        if !has_own && !uses.is_empty() {
            faults.push(format!("{} go to its own endpoints, and none is served", uses.join(" and ")));
        }
        if faults.is_empty() {
            let reason = (!served.is_empty())
                .then(|| format!("its routes lead to {}, with endpoints", quoted_list(&served)));
            return HealthVerdict { health: ServiceHealth::Served, reason };
        }
        let has_destination = !served.is_empty() || has_own && !uses.is_empty();
        let health = if has_destination { ServiceHealth::PartlyServed } else { ServiceHealth::NoEndpoints };
        HealthVerdict { health, reason: Some(faults.join("; ")) }
    }
}

pub(super) fn quoted_list(names: &[&Name]) -> String {
    list_some(names.iter().map(|name| format!("`{name}`")), MAX_LISTED_SERVICES)
}
