//! Which certificate each host gets.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use steerway_model::{
    DownstreamTls, FilterChain, HostPattern, Match, NetworkFilter, Route, RouteList, TlsCertificate,
    TlsParameters,
};

use super::objects::Ingress;
use super::output::IngressOutput;
use super::owners::HostOwners;
use crate::object::Object;
use crate::reflector::Reflector;
use crate::secret::Secret;

/// A filter chain for each host that has a usable Secret. `ingresses` has the oldest first.
pub(super) fn chains(
    ingresses: &[Arc<Object<Ingress>>],
    owners: &HostOwners<'_>,
    secrets: &Reflector<Secret>,
    table: &Arc<RouteList>,
    output: &mut IngressOutput,
) -> Vec<FilterChain<RouteList>> {
    let mut first_for_tls = BTreeMap::new();
    let mut winners = BTreeMap::new();
    for ingress in ingresses {
        for (host, name) in &ingress.body.tls {
            let key = ingress.key.sibling(name);
            let shown = host.as_ref().map_or("any host", |host| &host.0);
            if let Err(cause) = owners.check(&ingress.key, host.as_ref()) {
                output.warn(ingress, "Conflict", &format!("the TLS of {shown} is ignored: {cause}"));
                continue;
            }
            // The owner keeps the host while its Secret is missing, as it is until the certificate has been issued.
            let owner = *first_for_tls.entry(host).or_insert(&ingress.key);
            if owner.namespace != key.namespace {
                output.warn(
                    ingress,
                    "Conflict",
                    &format!("the TLS of {shown} is ignored: the older Ingress {owner} has it"),
                );
                continue;
            }
            output.dependencies.secrets.insert(key.clone());
            let missing = || {
                format!(
                    "there is no Secret of the type kubernetes.io/tls and that name in the namespace {}",
                    key.namespace
                )
            };
            let identity =
                match secrets.get(&key).ok_or_else(missing).and_then(|secret| secret.body.identity.clone()) {
                    Ok(identity) => identity,
                    Err(cause) => {
                        output.warn(
                            ingress,
                            "InvalidSecret",
                            &format!("the Secret {name} cannot be used for {shown}: {cause}"),
                        );
                        continue;
                    }
                };
            let certificates = vec![TlsCertificate { label: Some(key.to_string().into()), identity }];
            let tls = DownstreamTls {
                certificates,
                parameters: TlsParameters::only(ingress.body.options.only_version),
                client_validation: None,
            };
            let (winner, winning_tls) = winners.entry(host.clone()).or_insert_with(|| (ingress, tls.clone()));
            if *winning_tls != tls {
                output.warn(
                    ingress,
                    "Conflict",
                    &format!("the TLS of {shown} is ignored: the Ingress {} set it first", winner.key),
                );
            }
        }
    }
    let chain = |host: Option<&HostPattern>, tls: &DownstreamTls, table: &Arc<RouteList>| {
        FilterChain::new(host.cloned(), Some(tls.clone()), NetworkFilter::Http(table.clone()))
    };
    // For each tenant with a wildcard certificate, the other tenants' hosts that it is valid for.
    let mut other_tenants_hosts: HashMap<_, BTreeSet<_>> = HashMap::new();
    for (&host, owner) in &owners.oldest {
        let holder = host.covering().nth(1).and_then(|wildcard| winners.get(&Some(wildcard)));
        if let Some(tenant) = holder
            .map(|(holder, _)| owners.tenant(&holder.key))
            .filter(|&tenant| tenant != owners.tenant(&owner.key))
        {
            other_tenants_hosts.entry(tenant).or_default().insert(host);
        }
    }
    let tenant_tables = tables_of_tenants(&other_tenants_hosts, table, owners);
    let mut chains = Vec::new();
    for (host, (holder, tls)) in &winners {
        let tenant_table = if host.is_some() { tenant_tables.get(owners.tenant(&holder.key)) } else { None };
        chains.push(chain(host.as_ref(), tls, tenant_table.unwrap_or(table)));
    }
    // SNI would give these hosts another tenant's wildcard certificate.
    for (&host, &owner) in &owners.oldest {
        let closest = host.covering().find_map(|pattern| winners.get(&Some(pattern)));
        let Some((holder, _)) =
            closest.filter(|(holder, _)| owners.tenant(&holder.key) != owners.tenant(&owner.key))
        else {
            continue;
        };
        let default = winners.get(&None).map(|(_, default)| chain(Some(host), default, table));
        if default.is_none() && holder.creation_order() < owner.creation_order() {
            let message = format!(
                "{} has no HTTPS: the wildcard certificate of the Ingress {} is for its own namespace; add a `tls` entry",
                host.0, holder.key
            );
            output.warn(owner, "Conflict", &message);
        }
        chains.push(default.unwrap_or_else(|| FilterChain::closing(Some(host.clone()))));
    }
    chains
}

/// A browser reuses a connection for each host that its certificate is valid for. So these tenants' connections
/// serve only their own hosts, and a 421 makes the browser open a new connection for any other.
fn tables_of_tenants<'a>(
    other_tenants_hosts: &HashMap<&'a str, BTreeSet<&HostPattern>>,
    all: &RouteList,
    owners: &HostOwners<'_>,
) -> HashMap<&'a str, Arc<RouteList>> {
    let misdirected = |hosts| Arc::new(Route::generated_response(Match { hosts, ..Match::default() }, 421));
    let mut tables: HashMap<_, _> = (other_tenants_hosts.iter())
        .map(|(&tenant, hosts)| (tenant, vec![misdirected(hosts.iter().copied().cloned().collect())]))
        .collect();
    for route in &all.routes {
        let owner = route.matches.hosts.first().and_then(|host| owners.oldest.get(host));
        if let Some(tenant_table) = owner.and_then(|owner| tables.get_mut(owners.tenant(&owner.key))) {
            tenant_table.push(route.clone());
        }
    }
    let finish = |(tenant, mut routes): (&'a str, Vec<_>)| {
        routes.push(misdirected(Vec::new()));
        (tenant, Arc::new(RouteList { label: Some(tenant.into()), routes }))
    };
    tables.into_iter().map(finish).collect()
}
