//! A virtual host's JWT providers, and the one that a route requires.

use std::collections::HashMap;
use std::time::Duration;

use steerway_model::{ClusterSettings, Host, Policies, UpstreamTls, is_on_own_machine};
use steerway_policy::jwt::{Jwt, JwtOptions};
use steerway_policy::{Policy, RemoteUrl, ServiceHost, parse_url};

use super::includes::Proxy;
use super::report::{OrProblem, Problem};
use super::{backends, secrets, values, wire};
use crate::ingress::lookup::Lookup;
use crate::object::ObjectKey;
use crate::service;

const ERROR: &str = "JWTVerificationError";
const MAX_PROVIDERS: usize = 64;

#[derive(Default)]
pub(super) struct JwtProviders {
    /// Each is the one policy, which its routes share.
    by_name: HashMap<String, Policies>,
    default: Option<String>,
}

impl JwtProviders {
    pub(super) fn new(
        root: &Proxy,
        written: &[wire::JwtProvider],
        lookup: &mut Lookup<'_>,
    ) -> Result<Self, Problem> {
        if written.len() > MAX_PROVIDERS {
            return Err(Problem::new(
                ERROR,
                "TooManyProviders",
                format!("a host may have {MAX_PROVIDERS} jwtProviders"),
            ));
        }
        let mut providers = Self::default();
        for provider in written {
            let name = &provider.name;
            let mut policies = Policies::default();
            let jwt = jwt(root, provider, lookup)
                .map_err(|problem| problem.within(format_args!("the JWT provider {name}")))?;
            jwt.attach_from(root.body.origin.clone(), &mut policies);
            if providers.by_name.insert(name.clone(), policies).is_some() {
                return Err(Problem::new(
                    ERROR,
                    "DuplicateProviderName",
                    format!("two JWT providers are named {name}"),
                ));
            }
            if provider.default && providers.default.replace(name.clone()).is_some() {
                return Err(Problem::new(
                    ERROR,
                    "MultipleDefaultProvidersSpecified",
                    "only one JWT provider can be the default",
                ));
            }
        }
        Ok(providers)
    }

    pub(super) fn has_default(&self) -> bool {
        self.default.is_some()
    }

    pub(super) fn for_route(&self, policy: &wire::JwtVerificationPolicy) -> Result<&Policies, Problem> {
        let name = match (&*policy.require, policy.disabled) {
            ("", true) => None,
            ("", false) => self.default.as_deref(),
            (name, false) => Some(name),
            (_, true) => {
                let message = "jwtVerificationPolicy cannot have both require and disabled";
                return Err(Problem::new(ERROR, "InvalidJWTVerificationPolicy", message));
            }
        };
        let Some(name) = name else { return Ok(Policies::NONE) };
        let undefined =
            || Problem::new(ERROR, "JWTProviderNotDefined", format!("the host has no JWT provider {name}"));
        self.by_name.get(name).ok_or_else(undefined)
    }
}

fn jwt(root: &Proxy, provider: &wire::JwtProvider, lookup: &mut Lookup<'_>) -> Result<Jwt, Problem> {
    let wire::JwtProvider { name: _, default: _, issuer, audiences, remote_jwks, forward_jwt } = provider;
    let timeout = values::duration("remoteJWKS.timeout", &remote_jwks.timeout);
    let cache = values::duration("remoteJWKS.cacheDuration", &remote_jwks.cache_duration);
    let options = JwtOptions {
        forwards_token: *forward_jwt,
        fetch_timeout: timeout
            .or_problem(ERROR, "RemoteJWKSTimeoutInvalid")?
            .unwrap_or(Duration::from_secs(1)),
        cache_duration: cache
            .or_problem(ERROR, "RemoteJWKSCacheDurationInvalid")?
            .unwrap_or(Duration::from_secs(600)),
    };
    if !matches!(&*remote_jwks.dns_lookup_family, "" | "auto" | "v4") {
        let message =
            "remoteJWKS.dnsLookupFamily is ignored: IPv4 is preferred, and IPv6 is used where there is none";
        lookup.report(root).warn(Problem::difference(message));
    }
    Ok(Jwt::with_remote_keys(issuer.clone(), audiences.clone(), key_set(root, remote_jwks, lookup)?, options))
}

/// A URL must not lead Envoy to its own machine. So it names a Service, or else a host that proves its name.
fn key_set(root: &Proxy, jwks: &wire::RemoteJwks, lookup: &mut Lookup<'_>) -> Result<RemoteUrl, Problem> {
    let invalid =
        |message: &str| Problem::new(ERROR, "RemoteJWKSURIInvalid", format!("remoteJWKS.uri {message}"));
    let (address, is_https) =
        parse_url(&jwks.uri).map_err(|error| invalid(&format!("is not valid: {error}")))?;
    let reasons = ["RemoteJWKSCACertificateNotDelegated", "RemoteJWKSUpstreamValidationInvalid"];
    if jwks.validation.is_some() && !is_https {
        return Err(Problem::new(ERROR, reasons[1], "remoteJWKS.validation needs a uri with https"));
    }
    let validation = (jwks.validation.as_ref())
        .map(|validation| secrets::upstream_validation(validation, &root.key.namespace, lookup))
        .transpose()
        .map_err(|error| error.into_problem(ERROR, reasons))?;
    let host = address.host.to_string().to_ascii_lowercase();
    // Contour's Envoy also resolves `NAME.NAMESPACE`, by its search domains.
    let short_name = match host.trim_end_matches('.').split('.').collect::<Vec<_>>()[..] {
        [name, namespace] if !is_https => Some(ServiceHost { name, namespace }),
        _ => None,
    };
    if let Some(ServiceHost { name, namespace }) = ServiceHost::parse(&host, is_https).or(short_name) {
        let key = ObjectKey::new(namespace, name);
        let port = backends::resolve(&key, address.port.into(), lookup)
            .map_err(|cause| invalid(&format!("names a Service: {cause}")))?;
        let tls = is_https
            .then(|| UpstreamTls { server_name: backends::sni(&host), ..validation.unwrap_or_default() });
        let settings = ClusterSettings { tls: tls.map(Some), ..ClusterSettings::default() };
        return Ok(RemoteUrl::of_service(&jwks.uri, service::name_of(&key, port.port), settings.into()));
    }
    if !is_https || matches!(address.host, Host::Ip(ip) if is_on_own_machine(ip)) {
        return Err(invalid(
            "must use HTTPS to another machine, or name a Service, as in http://NAME.NAMESPACE.svc:8080/",
        ));
    }
    if validation.as_ref().is_none_or(|validation| !validation.sans.contains(&host)) {
        let ca = if validation.is_some() {
            "its caSecret"
        } else {
            "the CAs of `serve`; for others, add a validation"
        };
        let message = format!("the certificate of {host} is verified for that name, with {ca}");
        lookup.report(root).warn(Problem::difference(message));
    }
    RemoteUrl::new(&jwks.uri, validation.and_then(|validation| validation.ca)).or_problem(ERROR, reasons[1])
}
