//! Which certificate each host gets.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::Built;
use super::objects::Ingress;
use super::owners::Owners;
use crate::mirror::Mirror;
use crate::object::Object;
use crate::secret::Secret;
use steerway_model::{
    DownstreamTls, FilterChain, HostPattern, Match, NetworkFilter, Route, RouteList, TlsCertificate,
};

/// A chain for each host that has a usable Secret. The oldest Ingress comes first.
pub(super) fn chains(
    ingresses: &[Arc<Object<Ingress>>],
    owners: &Owners<'_>,
    secrets: &Mirror<Secret>,
    table: &Arc<RouteList>,
    built: &mut Built,
) -> Vec<FilterChain<RouteList>> {
    let (mut first_for_tls, mut winners) = (BTreeMap::new(), BTreeMap::new());
    for ingress in ingresses {
        for (host, name) in &ingress.body.tls {
            let (key, shown) = (ingress.key.sibling(name), host.as_ref().map_or("any host", |host| &host.0));
            if let Err(cause) = owners.check(&ingress.key, host.as_ref()) {
                built.blame(ingress, "Conflict", &format!("the TLS of {shown} is ignored: {cause}"));
                continue;
            }
            // Also while the owner's Secret is missing, as it is until it has been issued.
            let owner = *first_for_tls.entry(host).or_insert(&ingress.key);
            if owner.namespace != key.namespace {
                built.blame(
                    ingress,
                    "Conflict",
                    &format!("the TLS of {shown} is ignored: the older Ingress {owner} has it"),
                );
                continue;
            }
            built.uses.secrets.insert(key.clone());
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
                        built.blame(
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
                only_version: ingress.body.options.only_version,
                client_validation: None,
            };
            let (winner, theirs) = winners.entry(host.clone()).or_insert_with(|| (ingress, tls.clone()));
            if *theirs != tls {
                built.blame(
                    ingress,
                    "Conflict",
                    &format!("the TLS of {shown} is ignored: the Ingress {} set it first", winner.key),
                );
            }
        }
    }
    let chain = |host: Option<&HostPattern>, tls: &DownstreamTls, table: &Arc<RouteList>| FilterChain {
        server_name: host.cloned(),
        tls: Some(tls.clone()),
        filter: NetworkFilter::Http(table.clone()),
    };
    // For each tenant with a wildcard certificate, the hosts of others that it is valid for.
    let mut foreign_hosts: HashMap<_, BTreeSet<_>> = HashMap::new();
    for (&host, owner) in &owners.oldest {
        let holder = host.covering().nth(1).and_then(|wildcard| winners.get(&Some(wildcard)));
        if let Some(tenant) = holder
            .map(|(holder, _)| owners.tenant(&holder.key))
            .filter(|&tenant| tenant != owners.tenant(&owner.key))
        {
            foreign_hosts.entry(tenant).or_default().insert(host);
        }
    }
    let own_tables = tables_of_tenants(&foreign_hosts, table, owners);
    let mut chains = Vec::new();
    for (host, (holder, tls)) in &winners {
        let own = own_tables.get(owners.tenant(&holder.key)).filter(|_| host.is_some());
        chains.push(chain(host.as_ref(), tls, own.unwrap_or(table)));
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
        if default.is_none() && holder.seniority() < owner.seniority() {
            let message = format!(
                "{} has no HTTPS: the wildcard certificate of the Ingress {} is for its own namespace; add a `tls` entry",
                host.0, holder.key
            );
            built.blame(owner, "Conflict", &message);
        }
        chains.push(default.unwrap_or_else(|| FilterChain::closing(Some(host.clone()))));
    }
    chains
}

/// A browser reuses a connection for each host that its certificate is valid for. So these tenants' connections
/// have only their own hosts, and the answer 421 has the browser make a new one for any other.
fn tables_of_tenants<'a>(
    foreign_hosts: &HashMap<&'a str, BTreeSet<&HostPattern>>,
    all: &RouteList,
    owners: &Owners<'_>,
) -> HashMap<&'a str, Arc<RouteList>> {
    let misdirected = |hosts| Arc::new(Route::generated_response(Match { hosts, ..Match::default() }, 421));
    let mut tables: HashMap<_, _> = (foreign_hosts.iter())
        .map(|(&tenant, hosts)| (tenant, vec![misdirected(hosts.iter().copied().cloned().collect())]))
        .collect();
    for route in &all.routes {
        let owner = route.matches.hosts.first().and_then(|host| owners.oldest.get(host));
        if let Some(own) = owner.and_then(|owner| tables.get_mut(owners.tenant(&owner.key))) {
            own.push(route.clone());
        }
    }
    let finish = |(tenant, mut routes): (&'a str, Vec<_>)| {
        routes.push(misdirected(Vec::new()));
        (tenant, Arc::new(RouteList { label: Some(tenant.into()), routes }))
    };
    tables.into_iter().map(finish).collect()
}
