//! Certificates, keys and CAs. Whether a connection has TLS at all is a setting, and is staged.

use std::collections::HashMap;
use std::sync::Arc;

use steerway_model::{
    Backend, ClientValidation, ClusterSettings, DownstreamTls, Identity, Name, Proxy, TlsCertificate,
    UpstreamTls,
};

use crate::config::{OPERATOR, tenant_of_route};
use crate::desired::Desired;

pub(super) fn upstream(old: &UpstreamTls, current: &UpstreamTls) -> UpstreamTls {
    let UpstreamTls { ca, server_name: _, sans, identity, parameters: _ } = current;
    // To stop verifying is a change of a setting.
    let verifies = if ca.is_some() { current } else { old };
    let sans = if sans.is_empty() { &old.sans } else { &verifies.sans };
    UpstreamTls { ca: verifies.ca.clone(), sans: sans.clone(), identity: identity.clone(), ..old.clone() }
}

pub(super) fn downstream(old: &DownstreamTls, current: &DownstreamTls) -> DownstreamTls {
    let client_validation = match (&old.client_validation, &current.client_validation) {
        (Some(old), Some(new)) => {
            let is_tighter = new.mode.is_required() && !old.mode.is_required()
                || new.mode.is_verified() && !old.mode.is_verified();
            let (mode, forwarded) =
                if is_tighter { (new.mode, new.forwarded) } else { (old.mode, old.forwarded) };
            Some(ClientValidation { mode, forwarded, ..new.clone() })
        }
        (old, new) => new.clone().or(old.clone()),
    };
    DownstreamTls { certificates: current.certificates.clone(), client_validation, ..old.clone() }
}

/// A certificate from a Secret is labelled `NAMESPACE/NAME`.
fn secret_of(certificate: &TlsCertificate) -> Option<&Name> {
    certificate.label.as_ref().filter(|label| label.contains('/'))
}

/// For a chain that the sources no longer have. `None` once all its Secrets are gone.
pub(super) fn renewed(old: &DownstreamTls, desired: &Desired) -> Option<DownstreamTls> {
    let renew = |certificate: &TlsCertificate| match secret_of(certificate) {
        Some(secret) => Some(TlsCertificate {
            identity: desired.ir.certificates.get(secret)?.clone(),
            ..certificate.clone()
        }),
        None => Some(certificate.clone()),
    };
    let certificates: Vec<_> = old.certificates.iter().filter_map(renew).collect();
    (!certificates.is_empty()).then(|| DownstreamTls { certificates, ..old.clone() })
}

/// For storing. Each replica reads the Secrets itself, and `renewed` or `downstream` puts their keys back.
pub(crate) fn without_keys_of_secrets(proxy: &Proxy) -> Proxy {
    let mut proxy = proxy.clone();
    let blank = Arc::new(Identity { chain: String::new(), key: String::new() });
    let chains = proxy.listeners.iter_mut().flat_map(|listener| &mut listener.filter_chains);
    for certificate in chains.flat_map(|chain| &mut chain.tls).flat_map(|tls| &mut tls.certificates) {
        if secret_of(certificate).is_some() {
            certificate.identity = blank.clone();
        }
    }
    proxy
}

/// The TLS that the current routes have of their own for their backends, by tenant and service.
pub(super) struct BackendTls<'a>(HashMap<(&'a str, &'a str), Vec<(&'a Name, &'a UpstreamTls)>>);

fn own_tls(backend: &Backend) -> Option<(&ClusterSettings, &UpstreamTls)> {
    let settings = &backend.upstream.custom()?.settings;
    Some((settings, settings.tls.as_ref()?.as_ref()?))
}

impl<'a> BackendTls<'a> {
    pub(super) fn of(current: &'a Proxy) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        let mut add = |tenant, route, backends: &'a [Backend]| {
            for (backend, (_, tls)) in
                backends.iter().filter_map(|backend| Some((backend, own_tls(backend)?)))
            {
                all.entry((tenant, &*backend.service)).or_default().push((route, tls));
            }
        };
        for listener in &current.listeners {
            for route in listener.route_tables().into_iter().flat_map(|table| &table.routes) {
                add(tenant_of_route(route), &route.name, route.backends());
            }
            for chain in &listener.filter_chains {
                if let Some(route) = &chain.route {
                    add(chain.tenant.as_deref().unwrap_or(OPERATOR), &route.name, chain.backends());
                }
            }
        }
        Self(all)
    }

    /// `None` if the backend has the current certificates.
    pub(super) fn renewed(&self, tenant: &str, route: &Name, backend: &Backend) -> Option<Backend> {
        let (settings, old) = own_tls(backend)?;
        let all: &HashMap<(&str, &str), _> = &self.0;
        let users = all.get(&(tenant, &*backend.service))?;
        let (_, current) = users.iter().find(|(own, _)| *own == route).or(users.first())?;
        let tls = Some(upstream(old, current)).filter(|new| new != old)?;
        let settings = ClusterSettings { tls: Some(Some(tls)), ..settings.clone() };
        Some(Backend { upstream: settings.into(), ..backend.clone() })
    }
}
