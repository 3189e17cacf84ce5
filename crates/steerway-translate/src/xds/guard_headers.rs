//! The headers in which guards tell backends who the client is, and where clients must not send them.

use std::collections::{BTreeSet, HashMap};

use steerway_model::{Listener, Name, Origin, Proxy, Route, VirtualHost};
use steerway_policy::guard_headers;

/// The operator's headers are removed on all routes of the proxy. A tenant's are removed on the hosts that have its
/// route or lead to its backends, so that no tenant can take a header from all others.
#[derive(Default)]
pub(super) struct GuardHeaders<'a> {
    everywhere: BTreeSet<String>,
    by_service: HashMap<&'a Name, BTreeSet<&'a str>>,
}

impl<'a> GuardHeaders<'a> {
    pub(super) fn of(proxy: &'a Proxy) -> Self {
        let mut headers = Self::default();
        let routes = proxy.listeners.iter().flat_map(Listener::route_tables).flat_map(|table| &table.routes);
        for route in routes.filter(|route| guard_headers(&route.policies).next().is_some()) {
            let of_operator = route.policies.filtered(|entry| matches!(entry.origins.0, Origin::File { .. }));
            headers.everywhere.extend(guard_headers(&of_operator).map(Into::into));
            for service in services(route) {
                headers.by_service.entry(service).or_default().extend(guard_headers(&route.policies));
            }
        }
        headers
    }

    pub(super) fn of_host(&self, host: &VirtualHost) -> BTreeSet<String> {
        let mut names: BTreeSet<&str> = self.everywhere.iter().map(String::as_str).collect();
        for route in &host.routes {
            names.extend(guard_headers(&route.policies));
            names.extend(services(route).filter_map(|service| self.by_service.get(service)).flatten());
        }
        names.into_iter().map(Into::into).collect()
    }
}

/// With the mirrors, which get the same headers.
fn services(route: &Route) -> impl Iterator<Item = &Name> {
    route.clusters().map(|cluster| cluster.service)
}
