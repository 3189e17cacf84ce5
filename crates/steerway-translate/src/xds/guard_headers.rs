//! The headers in which guards tell backends who the client is, and where clients must not send them.

use std::collections::{BTreeSet, HashMap};

use steerway_model::{Name, VirtualHost};
use steerway_policy::guard_headers;

use super::route_facts::Fact;

/// The operator's headers are removed on all routes of the proxy. A tenant's are removed on the hosts that have its
/// route or lead to its backends, so that no tenant can take a header from all others.
#[derive(Debug, Default, PartialEq)]
pub(super) struct GuardHeaders {
    everywhere: BTreeSet<String>,
    by_service: HashMap<Name, BTreeSet<String>>,
}

impl GuardHeaders {
    /// `facts` are those of all tables of the proxy.
    pub(super) fn of<'a>(facts: impl Iterator<Item = &'a Fact>) -> Self {
        let mut headers = Self::default();
        for fact in facts {
            match fact {
                Fact::OperatorsGuardHeader(name) => _ = headers.everywhere.insert(name.clone()),
                Fact::GuardHeader(service, name) => {
                    headers.by_service.entry(service.clone()).or_default().insert(name.clone());
                }
                _ => {}
            }
        }
        headers
    }

    pub(super) fn of_host(&self, host: &VirtualHost) -> BTreeSet<String> {
        let mut names: BTreeSet<&str> = self.everywhere.iter().map(String::as_str).collect();
        for route in &host.routes {
            names.extend(guard_headers(&route.policies));
            let of_services = route.clusters().filter_map(|cluster| self.by_service.get(cluster.service));
            names.extend(of_services.flatten().map(String::as_str));
        }
        names.into_iter().map(Into::into).collect()
    }
}
