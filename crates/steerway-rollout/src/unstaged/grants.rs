//! Whether a tenant still may do what an older configuration has.

use std::collections::{HashMap, HashSet};

use steerway_model::{Grants, HostGrant, HostPattern, Origin, Proxy, ServiceGrant};

use crate::config::tenant_of_route;

const SERVICE_DOMAIN: &str = ".svc.cluster.local";

pub(super) struct CurrentGrants<'a> {
    grants: &'a Grants,
    hosts: HashMap<&'a HostPattern, &'a HostGrant>,
    /// Each tenant with each service that its current routes use, whichever rule allows that.
    in_use: HashSet<(&'a str, &'a str)>,
}

impl<'a> CurrentGrants<'a> {
    pub(super) fn of(current: &'a Proxy) -> Self {
        let grants = &*current.grants;
        let tables = current.listeners.iter().flat_map(|listener| listener.route_tables());
        let routes = tables.flat_map(|table| &table.routes).filter(|_| grants.services.is_some());
        let in_use = routes
            .flat_map(|route| route.clusters().map(|cluster| (tenant_of_route(route), &**cluster.service)))
            .collect();
        Self { grants, hosts: grants.hosts.iter().map(|grant| (&grant.host, &**grant)).collect(), in_use }
    }

    /// Whether an Ingress or an HTTPProxy names this host.
    pub(super) fn is_claimed(&self, host: &HostPattern) -> bool {
        self.hosts.contains_key(host)
    }

    /// A listener or a host that is gone has withdrawn nothing: its removal is staged.
    pub(super) fn allows_host(&self, origin: &Origin, port: u16, host: Option<&HostPattern>) -> bool {
        let Some([_, tenant, _]) = origin.namespaced_object() else { return true };
        let covers =
            |wide: Option<&HostPattern>| wide.is_none_or(|wide| host.is_some_and(|host| wide.covers(host)));
        let listeners =
            self.grants.listeners.iter().filter(|grant| grant.port == port && covers(grant.host.as_ref()));
        let listener = listeners.max_by_key(|grant| HostPattern::specificity(grant.host.as_ref()));
        let of_host = || Some(&self.hosts.get(host?)?.tenants);
        match listener.map(|grant| &grant.tenants).or_else(of_host) {
            Some(tenants) => tenants.as_ref().is_none_or(|tenants| tenants.contains(tenant)),
            None => !self.grants.refused_owners.contains(tenant),
        }
    }

    pub(super) fn allows_service(&self, origin: &Origin, service: &str) -> bool {
        let target = service.split_once(SERVICE_DOMAIN).and_then(|(start, _)| start.split_once('.'));
        let (Some(grants), Some([kind, tenant, _]), Some((name, namespace))) =
            (&self.grants.services, origin.namespaced_object(), target)
        else {
            return true;
        };
        let grant = |name: &str| ServiceGrant {
            kind: kind.into(),
            tenant: tenant.into(),
            namespace: namespace.into(),
            name: name.into(),
        };
        let in_use: &HashSet<(&str, &str)> = &self.in_use;
        tenant == namespace
            || grants.contains(&grant(name))
            || grants.contains(&grant(""))
            || in_use.contains(&(tenant, service))
    }
}
