//! Which certificate a host gets.

use std::collections::BTreeSet;
use std::sync::Arc;

use steerway_model::{
    DownstreamTls, FilterChain, HostPattern, Identity, NetworkFilter, TlsCertificate, TlsParameters,
};
use steerway_util::certificate::CertificateInfo;

use super::index::{HostIndex, HostKey, Owner};
use super::lookup::Lookup;
use super::objects::Ingress;
use super::output::Dependency;
use crate::contour::check_delegation;
use crate::object::{Object, ObjectKey};

pub(super) fn http_chain(host: &HostKey, tls: DownstreamTls) -> FilterChain<()> {
    FilterChain::new(host.clone(), Some(tls), NetworkFilter::Http(Arc::new(())))
}

/// Gives the host a filter chain, if it has a usable Secret or must not get a wider chain.
pub(super) fn add_chain(host: &HostKey, owners: &HostIndex, lookup: &mut Lookup<'_>) {
    if let Some((_, tls)) = certificate(host, owners, lookup) {
        lookup.output.served.chain = Some(http_chain(host, tls));
        lookup.output.served.has_certificate = true;
    }
    if let Some((host, owner)) = host.as_ref().zip(owners.owner(host)) {
        avoid_others_wildcards(host, owner, owners, lookup);
    }
}

/// For a host whose chain is its root HTTPProxy's. `certificate` names that one's Secret.
pub(super) fn yield_to_root(
    host: &HostKey,
    root: &ObjectKey,
    certificate: Option<&str>,
    owners: &HostIndex,
    lookup: &mut Lookup<'_>,
) {
    let Some((name, owner)) = host.as_ref().zip(owners.owner(host)) else { return };
    for ingress in owners.ingresses(host) {
        let mut secrets = ingress.body.tls.iter().filter(|(own, _)| own == host);
        if secrets
            .any(|(_, secret)| certificate.is_some_and(|own| own != secret_key(ingress, secret).to_string()))
        {
            let message = format!("the TLS of {} is ignored: the HTTPProxy {root} has it", name.0);
            lookup.output.warn(ingress, "Conflict", &message);
        }
    }
    avoid_others_wildcards(name, owner, owners, lookup);
}

/// The TLS of the oldest Ingress that has a usable Secret for the host.
fn certificate<'a>(
    host: &HostKey,
    owners: &'a HostIndex,
    lookup: &mut Lookup<'_>,
) -> Option<(&'a Object<Ingress>, DownstreamTls)> {
    let shown = host.as_ref().map_or("any host", |host| &host.0);
    let mut first = None;
    let mut winner = None;
    for ingress in owners.ingresses(host) {
        for (_, name) in ingress.body.tls.iter().filter(|(own, _)| own == host) {
            let key = secret_key(ingress, name);
            let ignore = |lookup: &mut Lookup<'_>, cause: &str| {
                lookup.output.warn(ingress, "Conflict", &format!("the TLS of {shown} is ignored: {cause}"));
            };
            if let Err(cause) = owners.check(&ingress.key, host) {
                ignore(lookup, &cause);
                continue;
            }
            // The owner keeps the host while its Secret is missing, as it is until the certificate has been issued.
            let owner = *first.get_or_insert(&ingress.key);
            if owner.namespace != ingress.key.namespace {
                ignore(lookup, &format!("the older Ingress {owner} has it"));
                continue;
            }
            let identity = match identity(ingress, &key, lookup) {
                Ok(identity) => identity,
                Err(cause) => {
                    let message = format!("the Secret {name} cannot be used for {shown}: {cause}");
                    lookup.output.warn(ingress, "InvalidSecret", &message);
                    continue;
                }
            };
            let tls = downstream_tls(ingress, &key, identity);
            let (holder, winning_tls) = winner.get_or_insert_with(|| (ingress, tls.clone()));
            if *winning_tls != tls {
                ignore(lookup, &format!("the Ingress {} set it first", holder.key));
            }
        }
    }
    winner
}

/// Like `certificate`, for a host other than the one that is being built, which reports its own warnings.
fn certificate_of_other<'a>(
    host: HostKey,
    owners: &'a HostIndex,
    lookup: &mut Lookup<'_>,
) -> Option<(&'a Object<Ingress>, DownstreamTls)> {
    let mut other = Lookup::new(lookup.referents);
    let found = certificate(&host, owners, &mut other);
    lookup.output.dependencies.extend(other.output.dependencies);
    lookup.depend_on(Dependency::Host(host));
    found
}

/// A certificate of an Ingress with a rule for `source` that is valid for `host`, though its entry does not list it.
pub(super) fn valid_certificate(
    host: &HostPattern,
    source: &HostKey,
    owners: &HostIndex,
    lookup: &mut Lookup<'_>,
) -> Option<DownstreamTls> {
    let names: Vec<_> = host.covering().take(2).collect();
    let is_valid = |identity: &Arc<Identity>| {
        let leaf = pem::parse(&identity.chain).ok().and_then(|leaf| CertificateInfo::parse(leaf.contents()));
        leaf.is_some_and(|leaf| {
            leaf.dns_names().any(|name| names.iter().any(|own| own.0.eq_ignore_ascii_case(name)))
        })
    };
    let mut ingresses = owners.ingresses(source).filter(|ingress| owners.check(&ingress.key, source).is_ok());
    let of_ingress = |ingress: &Object<Ingress>| {
        let secrets: BTreeSet<_> =
            ingress.body.tls.iter().map(|(_, name)| secret_key(ingress, name)).collect();
        secrets.into_iter().find_map(|key| {
            let identity = identity(ingress, &key, lookup).ok().filter(is_valid)?;
            Some(downstream_tls(ingress, &key, identity))
        })
    };
    ingresses.find_map(of_ingress)
}

/// What SNI gives a host without a chain: its tenant's wildcard certificate, or else the default one.
pub(super) struct WiderCertificate {
    pub(super) tls: DownstreamTls,
    pub(super) is_wildcard: bool,
}

pub(super) fn wider_certificate(
    host: &HostPattern,
    owners: &HostIndex,
    lookup: &mut Lookup<'_>,
) -> Option<WiderCertificate> {
    let tenant = lookup.output.served.tenant.clone();
    let closest =
        host.covering().skip(1).find_map(|wildcard| certificate_of_other(Some(wildcard), owners, lookup));
    match closest.filter(|(holder, _)| owners.tenant(&holder.key) == &*tenant) {
        Some((_, tls)) => Some(WiderCertificate { tls, is_wildcard: true }),
        None => certificate_of_other(None, owners, lookup)
            .map(|(_, tls)| WiderCertificate { tls, is_wildcard: false }),
    }
}

fn secret_key(ingress: &Object<Ingress>, name: &str) -> ObjectKey {
    ObjectKey::new(ingress.body.options.secret_namespace.as_ref().unwrap_or(&ingress.key.namespace), name)
}

fn identity(
    ingress: &Object<Ingress>,
    secret: &ObjectKey,
    lookup: &mut Lookup<'_>,
) -> Result<Arc<Identity>, String> {
    check_delegation(secret, &ingress.key.namespace, lookup)?;
    lookup.secret(secret)?.identity
}

fn downstream_tls(ingress: &Object<Ingress>, secret: &ObjectKey, identity: Arc<Identity>) -> DownstreamTls {
    DownstreamTls {
        certificates: vec![TlsCertificate { label: Some(secret.to_string().into()), identity }],
        parameters: TlsParameters::only(ingress.body.options.only_version),
        client_validation: None,
    }
}

/// SNI must not give a host another tenant's wildcard certificate.
fn avoid_others_wildcards(host: &HostPattern, owner: Owner<'_>, owners: &HostIndex, lookup: &mut Lookup<'_>) {
    let mut wildcards = host.covering().skip(1).enumerate();
    let closest = wildcards.find_map(|(index, wildcard)| {
        let wildcard = Some(wildcard);
        let root = owners.root(&wildcard).filter(|root| root.body.has_tls()).map(|root| Owner::of(root));
        let ingress = certificate_of_other(wildcard, owners, lookup).map(|(ingress, _)| Owner::of(ingress));
        Some((index, root.or(ingress)?))
    });
    let Some((distance, holder)) = closest else { return };
    if owners.tenant(holder.key) == owners.tenant(owner.key) {
        return;
    }
    if distance == 0 {
        lookup.output.served.covering_tenant = Some(owners.tenant(holder.key).into());
    }
    if lookup.output.served.chain.is_some() {
        return;
    }
    let key = Some(host.clone());
    let default = certificate_of_other(None, owners, lookup).map(|(_, default)| http_chain(&key, default));
    if default.is_none()
        && holder < owner
        && let Some(oldest) = owners.ingresses(&key).next()
    {
        let message = format!(
            "{} has no HTTPS: the wildcard certificate of the {} {} is for its own namespace; add a `tls` entry",
            host.0, holder.kind, holder.key
        );
        lookup.output.warn(oldest, "Conflict", &message);
    }
    lookup.output.served.chain = Some(default.unwrap_or_else(|| FilterChain::closing(key)));
}
