//! Which certificate each host gets.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Built;
use super::objects::Ingress;
use crate::model::{Certificate, Chain, Forwarding, ListenerTls};
use crate::source::kubernetes::mirror::Mirror;
use crate::source::kubernetes::object::Object;
use crate::source::kubernetes::secret::Secret;

/// A chain for each host that has a usable Secret. The oldest Ingress comes first.
pub(super) fn chains(
    ingresses: &[Arc<Object<Ingress>>],
    secrets: &Mirror<Secret>,
    forwarding: &Forwarding,
    built: &mut Built,
) -> Vec<Chain> {
    let (mut owners, mut winners) = (BTreeMap::new(), BTreeMap::new());
    for ingress in ingresses {
        for (host, name) in &ingress.body.tls {
            let (key, shown) = (ingress.key.sibling(name), host.as_ref().map_or("any host", |host| &host.0));
            // Also while the owner's Secret is missing, as it is until it has been issued.
            let owner = *owners.entry(host).or_insert(&ingress.key);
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
            let (winner, theirs) = winners.entry(host).or_insert_with(|| (&ingress.key, tls.clone()));
            if *theirs != tls {
                built.blame(
                    ingress,
                    "Conflict",
                    &format!("the TLS of {shown} is ignored: the Ingress {winner} set it first"),
                );
            }
        }
    }
    let chain = |(host, (_, tls)): (&Option<_>, _)| Chain {
        server_name: Option::clone(host),
        tls: Some(tls),
        forwarding: forwarding.clone(),
    };
    winners.into_iter().map(chain).collect()
}
