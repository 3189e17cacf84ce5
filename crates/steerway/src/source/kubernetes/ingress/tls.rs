//! Which certificate each host gets.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Built;
use super::objects::Ingress;
use super::owners::Owners;
use crate::model::{Certificate, Chain, Forwarding, HostPattern, ListenerTls};
use crate::source::kubernetes::mirror::Mirror;
use crate::source::kubernetes::object::Object;
use crate::source::kubernetes::secret::Secret;

/// A chain for each host that has a usable Secret. The oldest Ingress comes first.
pub(super) fn chains(
    ingresses: &[Arc<Object<Ingress>>],
    owners: &Owners<'_>,
    secrets: &Mirror<Secret>,
    forwarding: &Forwarding,
    built: &mut Built,
) -> Vec<Chain> {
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
            let certificates = vec![Certificate { label: Some(key.to_string().into()), identity }];
            let tls =
                ListenerTls { certificates, only_version: ingress.body.options.only_version, clients: None };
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
    let chain = |host: Option<&HostPattern>, tls: &ListenerTls| Chain {
        server_name: host.cloned(),
        tls: Some(tls.clone()),
        forwarding: forwarding.clone(),
    };
    let mut chains: Vec<_> = winners.iter().map(|(host, (_, tls))| chain(host.as_ref(), tls)).collect();
    // SNI would give these hosts another tenant's wildcard certificate.
    for (&host, &owner) in &owners.oldest {
        let closest = host.covering().find_map(|pattern| winners.get(&Some(pattern)));
        let Some((holder, _)) =
            closest.filter(|(holder, _)| owners.tenant(&holder.key) != owners.tenant(&owner.key))
        else {
            continue;
        };
        let default = winners.get(&None).map(|(_, default)| chain(Some(host), default));
        if default.is_none() && holder.seniority() < owner.seniority() {
            let message = format!(
                "{} has no HTTPS: the wildcard certificate of the Ingress {} is for its own namespace; add a `tls` entry",
                host.0, holder.key
            );
            built.blame(owner, "Conflict", &message);
        }
        chains.push(default.unwrap_or_else(|| Chain::closing(Some(host.clone()))));
    }
    chains
}
