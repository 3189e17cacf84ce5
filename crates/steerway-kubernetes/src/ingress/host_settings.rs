//! What the annotations of a host's Ingresses set for all of its paths, and the host's filter chain.

use std::sync::Arc;

use steerway_model::validate::pem::{CertificateChain, revocation_lists};
use steerway_model::{
    ClientCertificates, ClientValidation, DownstreamTls, HostPattern, Match, Name, Route, TlsParameters,
    ValueMatch,
};

use super::annotated;
use super::index::{HostIndex, HostKey};
use super::lookup::Lookup;
use super::objects::{Ingress, www_twin};
use super::output::{Dependency, ServedHost};
use super::tls;
use crate::nginx::access::ClientAuth;
use crate::nginx::snippet::Snippet;
use crate::nginx::text::Text;
use crate::object::Object;

/// Where several Ingresses set one of these, the oldest counts.
#[derive(Default)]
pub(super) struct HostSettings<'a> {
    /// The host whose rules it has. That is another one for an alias.
    pub(super) source: HostKey,
    /// The oldest Ingress that has a rule for `source`.
    pub(super) oldest: Option<&'a Object<Ingress>>,
    /// The host with or without `www.` that it redirects to.
    pub(super) twin: Option<Setting<'a, HostPattern>>,
    /// Whether it is meant to be reached over HTTPS.
    pub(super) has_tls: bool,
    pub(super) client_auth: Option<Setting<'a, &'a ClientAuth>>,
    /// Why the clients' certificates cannot be verified.
    pub(super) client_auth_failure: Option<String>,
    pub(super) app_root: Option<Setting<'a, &'a Text>>,
    pub(super) snippet: Option<&'a Snippet>,
    /// Whether its TLS connections go to a backend as they are.
    pub(super) is_passthrough: bool,
}

pub(super) struct Setting<'a, T> {
    pub(super) ingress: &'a Object<Ingress>,
    pub(super) value: T,
}

impl<'a> HostSettings<'a> {
    /// Also gives the host its filter chain, unless that is a root HTTPProxy's to decide.
    pub(super) fn with_chain(host: &HostKey, owners: &'a HostIndex, lookup: &mut Lookup<'_>) -> Self {
        let mut settings = Self { source: host.clone(), ..Self::default() };
        let has_root = owners.root(host).is_some();
        if !has_root {
            tls::add_chain(host, owners, lookup);
        }
        let Some(name) = host else {
            set_tls_parameters(None, lookup);
            return settings;
        };
        if !has_root && with_rules(host, owners).next().is_none() {
            settings.take_alias(name, owners, lookup);
        }
        let ingresses: Vec<_> = with_rules(&settings.source, owners).collect();
        let annotations = || ingresses.iter().map(|&ingress| (ingress, ingress.body.nginx()));
        settings.oldest = ingresses.first().copied();
        settings.has_tls = is_listed_for_tls(name, &ingresses, owners);
        settings.snippet = annotations().find_map(|(_, own)| own.host.snippet.as_ref());
        settings.app_root = annotations()
            .find_map(|(ingress, own)| Some(Setting { ingress, value: own.host.app_root.as_ref()? }));
        let mut passed_through =
            annotations().filter(|(_, own)| own.host.is_passthrough).map(|(ingress, _)| ingress);
        if has_root {
            for ingress in passed_through {
                let message = format!(
                    "ssl-passthrough is ignored for {}: the host has an HTTPProxy; use its tcpproxy",
                    name.0
                );
                lookup.output.warn(ingress, "Conflict", &message);
            }
            return settings;
        }
        if settings.twin.is_none() {
            settings.client_auth = annotations()
                .find_map(|(ingress, own)| Some(Setting { ingress, value: own.host.client_auth.as_ref()? }));
            settings.is_passthrough = passed_through
                .any(|ingress| annotated::add_passthrough(name, &settings, ingress, &ingresses, lookup));
        }
        let ciphers = annotations().find_map(|(_, own)| own.tuning.ciphers.as_ref());
        settings.choose_certificate(name, &ingresses, ciphers.is_some(), owners, lookup);
        settings.verify_clients(name, lookup);
        set_tls_parameters(ciphers, lookup);
        settings
    }

    /// For a host without rules of its own.
    fn take_alias(&mut self, host: &HostPattern, owners: &'a HostIndex, lookup: &mut Lookup<'_>) {
        let key = Some(host.clone());
        let mut winner: Option<&Object<Ingress>> = None;
        for ingress in owners.aliases(&key) {
            let is_alias = ingress.body.nginx().host.aliases.contains(host);
            let sources =
                ingress.body.hosts.iter().filter(|own| is_alias || www_twin(own).as_ref() == Some(host));
            let source = sources.min().cloned();
            lookup.depend_on(Dependency::Host(source.clone()));
            let allowed = owners.check(&ingress.key, &key).and_then(|()| owners.check(&ingress.key, &source));
            let refusal = match (allowed, winner) {
                (Err(cause), _) => cause,
                // Its paths are under that one's guards.
                _ if is_alias && owners.root(&source).is_some() => "its own host has an HTTPProxy".into(),
                (Ok(()), Some(older)) if source != self.source => {
                    format!("the older Ingress {} has it", older.key)
                }
                (Ok(()), Some(_)) => continue,
                (Ok(()), None) => {
                    winner = Some(ingress);
                    self.twin =
                        if is_alias { None } else { source.clone().map(|value| Setting { ingress, value }) };
                    self.source = source;
                    continue;
                }
            };
            lookup.output.warn(
                ingress,
                "Conflict",
                &format!("its other name {} is ignored: {refusal}", host.0),
            );
        }
    }

    /// As in ingress-nginx, a host that `tls` does not list gets a certificate of its Ingress that is valid for it.
    fn choose_certificate(
        &mut self,
        host: &HostPattern,
        ingresses: &[&Object<Ingress>],
        has_ciphers: bool,
        owners: &HostIndex,
        lookup: &mut Lookup<'_>,
    ) {
        let key = Some(host.clone());
        let is_nginx = lookup.referents.nginx.is_nginx;
        let needs_chain = has_ciphers || self.client_auth.is_some();
        let wants_tls = ingresses
            .iter()
            .any(|ingress| !ingress.body.tls.is_empty() || ingress.body.has_tls_without_secret);
        let is_chosen_by_name = wants_tls && (is_nginx || self.source != key);
        if lookup.output.served.has_certificate || self.is_passthrough || !(needs_chain || is_chosen_by_name)
        {
            return;
        }
        let wider = tls::wider_certificate(host, owners, lookup);
        let has_wildcard = wider.as_ref().is_some_and(|wider| wider.is_wildcard);
        let wider = wider.map(|wider| wider.tls);
        let valid = if has_wildcard || !is_chosen_by_name {
            None
        } else {
            tls::valid_certificate(host, &self.source, owners, lookup)
        };
        self.has_tls |= wants_tls && (valid.is_some() || wider.is_some());
        if wider.is_none() && valid.is_none() && is_nginx {
            for ingress in ingresses.iter().filter(|ingress| ingress.body.has_tls_without_secret) {
                let message = format!(
                    "{} has no HTTPS, since there is no default certificate; give `tls` a secretName, or give some Ingress an entry of `tls` without hosts",
                    host.0
                );
                lookup.output.warn(ingress, "InvalidSecret", &message);
            }
        }
        let own = valid.filter(|valid| Some(valid) != wider.as_ref());
        lookup.output.served.has_certificate = own.is_some() || (needs_chain && has_wildcard);
        if let Some(tls) = own.or(if needs_chain { wider } else { None }) {
            lookup.output.served.chain = Some(tls::http_chain(&key, tls));
        }
    }

    fn verify_clients(&mut self, host: &HostPattern, lookup: &mut Lookup<'_>) {
        let Some(setting) = &self.client_auth else { return };
        match client_validation(setting.ingress, setting.value, lookup) {
            Err(cause) => self.client_auth_failure = Some(cause),
            Ok(validation) => {
                if let Some(chain) = lookup.output.served.chain.as_mut().filter(|chain| chain.tls.is_some()) {
                    chain.name = Some(chain_name(host, setting));
                    chain.tls.iter_mut().for_each(|tls| tls.client_validation = Some(validation.clone()));
                }
            }
        }
    }

    /// A request must not reach the host over the connection for another server name, where no certificate is asked
    /// for, or one of another CA.
    pub(super) fn bind_routes_to_chain(&self, host: &HostKey, served: &mut ServedHost) {
        let Some(host) = host else { return };
        let whole_host = Match { hosts: vec![host.clone()], ..Match::default() };
        match &self.client_auth {
            _ if self.is_passthrough => served.secure.clear(),
            Some(setting) if self.client_auth_failure.is_none() => {
                served.secure.push(Arc::new(Route::generated_response(whole_host.clone(), 404)));
                let chain = ValueMatch::Exact(chain_name(host, setting).to_string());
                served
                    .secure
                    .iter_mut()
                    .for_each(|route| Arc::make_mut(route).matches.filter_chain = Some(chain.clone()));
            }
            _ => return,
        }
        served.secure.push(Arc::new(Route::generated_response(whole_host, 421)));
    }
}

/// The Ingresses that may have rules for the host, and have. The oldest comes first.
fn with_rules<'a>(host: &HostKey, owners: &'a HostIndex) -> impl Iterator<Item = &'a Object<Ingress>> {
    owners.ingresses(host).filter(move |ingress| {
        host.as_ref().is_some_and(|host| ingress.body.hosts.contains(host))
            && ingress.body.nginx().canary.is_none()
            && owners.check(&ingress.key, host).is_ok()
    })
}

pub(super) fn verifies_clients(host: &HostKey, owners: &HostIndex) -> bool {
    with_rules(host, owners).any(|ingress| ingress.body.nginx().host.client_auth.is_some())
}

/// Whether its Secret exists or not: a missing one must not make the host serve in plain text.
fn is_listed_for_tls(host: &HostPattern, with_rules: &[&Object<Ingress>], owners: &HostIndex) -> bool {
    let key = Some(host.clone());
    let covering: Vec<_> = host.covering().take(2).map(Some).collect();
    let of_host = owners.ingresses(&key).filter(|ingress| owners.check(&ingress.key, &key).is_ok());
    let mut entries = of_host.chain(with_rules.iter().copied()).flat_map(|ingress| &ingress.body.tls);
    entries.any(|(listed, _)| covering.contains(listed))
}

fn set_tls_parameters(ciphers: Option<&Vec<&'static str>>, lookup: &mut Lookup<'_>) {
    let config = lookup.referents.nginx;
    let Some(DownstreamTls { parameters, .. }) =
        lookup.output.served.chain.as_mut().and_then(|chain| chain.tls.as_mut())
    else {
        return;
    };
    if *parameters == TlsParameters::default() {
        *parameters = TlsParameters::only(config.only_version);
    }
    parameters.ciphers = ciphers.or(config.tuning.ciphers.as_ref()).cloned().unwrap_or_default();
}

/// A connection that is older than a change of these must not pass for one that has been verified by the new ones.
fn chain_name(host: &HostPattern, Setting { ingress, value }: &Setting<'_, &ClientAuth>) -> Name {
    let verb = if value.mode.is_verified() { "verified by" } else { "not verified by" };
    format!("{} (clients {verb} {})", host.0, ingress.key.sibling(&value.secret)).into()
}

fn client_validation(
    ingress: &Object<Ingress>,
    auth: &ClientAuth,
    lookup: &mut Lookup<'_>,
) -> Result<ClientValidation, String> {
    let key = ingress.key.sibling(&auth.secret);
    let within = |cause: String| format!("the Secret {} cannot be used: {cause}", auth.secret);
    let secret = lookup.secret(&key).map_err(within)?;
    let ca = secret.data.get("ca.crt").ok_or_else(|| within("it has no key ca.crt".into()))?;
    let ca = CertificateChain::from_pem(&ca.0).map_err(|error| within(format!("ca.crt: {error}")))?;
    let crl =
        secret.data.get("ca.crl").map(|crl| revocation_lists(pem::parse_many(&crl.0).unwrap_or_default()));
    // The route answers a client without a certificate, as nginx does.
    let mode = if auth.mode.is_verified() { ClientCertificates::Optional } else { auth.mode };
    Ok(ClientValidation {
        label: Some(format!("ingress/{key}").into()),
        crl: crl.transpose().map_err(|error| within(format!("ca.crl: {error}")))?,
        max_intermediates: Some(auth.depth),
        ..ClientValidation::new(ca.to_pem().into(), mode)
    })
}
