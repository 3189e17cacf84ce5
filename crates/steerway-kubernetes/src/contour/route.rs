//! One route of an HTTPProxy: its action, and the policies that are its own.

use std::sync::Arc;

use steerway_model::config::TextFormat;
use steerway_model::config::formats::UrlHost;
use steerway_model::{
    Action, Backend, Balancer, ClusterSettings, DirectResponse, HashKey, PathRewrite, Policies, Redirect,
};
use steerway_policy::Policy;
use steerway_policy::grpc_web::GrpcWeb;
use steerway_policy::headers::{RequestHeaders, ResponseHeaders};
use steerway_policy::idle_timeout::IdleTimeout;
use steerway_policy::internal_redirect::{CrossScheme, InternalRedirect};
use steerway_policy::jwt::Jwt;
use steerway_policy::mirror::{Mirror, MirrorHost, Mirrors};
use steerway_policy::request_hash::{HashSource, HashedPart, RequestHash};
use steerway_policy::retry::{Retry, RetryOn};
use steerway_policy::rewrite::{HostFromHeader, Rewrite};
use steerway_policy::sticky::Sticky;
use steerway_policy::timeout::Timeout;

use super::headers::{self, Constants, Edits, NewHost};
use super::includes::Proxy;
use super::report::{OrProblem, Problem};
use super::{backends, values, wire};
use crate::ingress::annotations;
use crate::ingress::lookup::Lookup;
use crate::object::ObjectKey;

const AFFINITY_COOKIE: &str = "X-Contour-Session-Affinity";
const MAX_HASHED: usize = 16;
/// A backend that redirects to itself costs Envoy this many requests for each of a client.
const MAX_INTERNAL_REDIRECTS: u32 = 32;

pub(super) struct RouteBuilder<'r, 'a> {
    pub(super) proxy: &'r Proxy,
    pub(super) index: usize,
    pub(super) written: &'r wire::Route,
    pub(super) lookup: &'r mut Lookup<'a>,
    /// Its guards, to which the other policies are added.
    pub(super) policies: Policies,
}

impl RouteBuilder<'_, '_> {
    /// `path` is what `pathRewritePolicy` does on this route's match.
    pub(super) fn build(mut self, path: Option<PathRewrite>) -> Result<(Action, Policies), Problem> {
        let written = self.written;
        let constants = [("CONTOUR_NAMESPACE", &*self.proxy.key.namespace)];
        let request = headers::edits(&written.request_headers_policy, &constants);
        let request = request.or_problem("RouteError", "RequestHeadersPolicyInvalid")?;
        let response =
            headers::edits(&written.response_headers_policy, &constants).and_then(Edits::without_host);
        ResponseHeaders(response.or_problem("RouteError", "ResponseHeaderPolicyInvalid")?)
            .attach(&mut self.policies);
        let action = match (
            &written.services[..],
            &written.request_redirect_policy,
            &written.direct_response_policy,
        ) {
            ([_, ..], None, None) => self.forward(request, path)?,
            ([], Some(policy), None) => {
                Action::Redirect(redirect(policy).or_problem("RouteError", "RequestRedirectPolicy")?)
            }
            ([], None, Some(policy)) => respond(policy).or_problem("RouteError", "DirectResponsePolicy")?,
            _ => {
                let message =
                    "it must have exactly one of services, requestRedirectPolicy and directResponsePolicy";
                return Err(Problem::new("RouteError", "RouteActionCountNotValid", message));
            }
        };
        if written.services.is_empty() {
            self.warn_of_policies_without_services();
        }
        Ok((action, self.policies))
    }

    /// Contour ignores these on a route that redirects or responds.
    fn warn_of_policies_without_services(&mut self) {
        let written = self.written;
        let all = [
            ("JWT verification", Jwt::get(&self.policies).is_some()),
            ("its IP policy", !written.ip_allow_policy.is_empty() || !written.ip_deny_policy.is_empty()),
            ("its local rateLimitPolicy", written.rate_limit_policy.local.is_some()),
            ("its authPolicy", written.auth_policy.is_some() && written.request_redirect_policy.is_some()),
            ("its responseHeadersPolicy", ResponseHeaders::get(&self.policies).is_some()),
        ];
        for (what, _) in all.into_iter().filter(|(_, is_set)| *is_set) {
            self.lookup.report(self.proxy).warn(Problem::difference(format!(
                "routes[{}] has no services, and {what} takes effect, where Contour ignores it; if you do not want that, remove or disable it on the route",
                self.index
            )));
        }
    }

    fn forward(&mut self, request: Edits, path: Option<PathRewrite>) -> Result<Action, Problem> {
        let written = self.written;
        backends::check_weights(&written.services)?;
        let shared = self.cluster_settings()?;
        let mut backends = Vec::new();
        let mut mirrors = Vec::new();
        for service in &written.services {
            let Some(backend) = self.backend(service, &shared, request.host_text())? else { continue };
            if service.mirror {
                let percent = if service.weight == 0 { 100 } else { service.weight.min(100) };
                mirrors.push(Mirror {
                    service: backend.service,
                    upstream: backend.upstream,
                    per_million: percent * 10_000,
                    host: MirrorHost::WithSuffix,
                });
            } else {
                backends.push(backend);
            }
        }
        if mirrors.len() > 1 {
            return Err(Problem::new(
                "ServiceError",
                "OnlyOneMirror",
                "only one service of a route may be a mirror",
            ));
        }
        if backends.is_empty() {
            return Ok(Action::respond(503));
        }
        let policies = &mut self.policies;
        Mirrors(mirrors).attach(policies);
        Rewrite { host: request.host_text().cloned(), path, regex: None }.attach(policies);
        if let Some(NewHost::OfHeader(name)) = request.host {
            HostFromHeader(name).attach(policies);
        }
        RequestHeaders(request.edits).attach(policies);
        let cookies = headers::cookie_rewrite(&written.cookie_rewrite_policies);
        cookies.or_problem("RouteError", "CookieRewritePoliciesInvalid")?.attach(policies);
        timeouts(&written.timeout_policy, policies).or_problem("RouteError", "TimeoutPolicyNotValid")?;
        if let Some(policy) = &written.retry_policy {
            retry(policy).or_problem("RouteError", "RetryPolicyNotValid")?.attach(policies);
        }
        if let Some(policy) = &written.internal_redirect_policy {
            internal_redirect(policy).or_problem("RouteError", "InternalRedirectPolicy")?.attach(policies);
        }
        Ok(Action::Forward(backends::with_weights(backends)))
    }

    /// Also attaches the policy of a strategy that hashes.
    fn cluster_settings(&mut self) -> Result<ClusterSettings, Problem> {
        let wire::Route { load_balancer_policy: balancing, health_check_policy, timeout_policy, .. } =
            self.written;
        let mut balancer = backends::balancer(balancing);
        match &*balancing.strategy {
            "Cookie" => {
                Sticky { cookie: AFFINITY_COOKIE.into(), ..Sticky::default() }.attach(&mut self.policies)
            }
            "RequestHash" => self.request_hash(&balancing.request_hash_policies).attach(&mut self.policies),
            _ => {}
        }
        // Slow start is refused by the balancer, which a route that hashes does not set otherwise.
        if backends::hashes(balancing)
            && self.written.services.iter().any(|service| service.slow_start_policy.is_some())
        {
            balancer = Some(Balancer::RingHash(HashKey::ClientIp));
        }
        let health_check = health_check_policy.as_ref().map(backends::http_health_check).transpose();
        let idle = values::timeout("timeoutPolicy.idleConnection", &timeout_policy.idle_connection);
        Ok(ClusterSettings {
            balancer,
            health_check: health_check.or_problem("RouteError", "HealthCheckPolicyInvalid")?.map(Arc::new),
            idle_connection_timeout: idle.or_problem("RouteError", "TimeoutPolicyNotValid")?,
            ..ClusterSettings::default()
        })
    }

    fn request_hash(&mut self, policies: &[wire::HashPolicy]) -> RequestHash {
        let mut parts: Vec<HashedPart> = Vec::new();
        for wire::HashPolicy {
            terminal,
            header_hash_options,
            query_parameter_hash_options,
            hash_source_ip,
        } in policies
        {
            let source = match (header_hash_options, query_parameter_hash_options, hash_source_ip) {
                (Some(header), None, false) => {
                    values::header_name(&header.header_name).ok().map(HashSource::Header)
                }
                (None, Some(wire::ParameterHash { parameter_name: name }), false) if !name.is_empty() => {
                    Some(HashSource::Parameter(name.to_lowercase()))
                }
                (None, None, true) => Some(HashSource::ClientIp),
                _ => None,
            };
            match source.filter(|source| parts.len() < MAX_HASHED && parts.iter().all(|part| part.source != *source)) {
                Some(source) => parts.push(HashedPart { source, is_terminal: *terminal }),
                None => self.lookup.report(self.proxy).warn(Problem::ignored(format!(
                    "routes[{}]: a request hash policy is ignored: each of up to {MAX_HASHED} must name one thing, once",
                    self.index
                ))),
            }
        }
        RequestHash(parts)
    }

    /// `None` if its Service cannot be used. The route's other Services then get its share.
    fn backend(
        &mut self,
        written: &wire::Service,
        shared: &ClusterSettings,
        route_host: Option<&String>,
    ) -> Result<Option<Backend>, Problem> {
        let namespace = &self.proxy.key.namespace;
        let config = &self.lookup.referents.settings.contour;
        let resolved =
            match backends::resolve(&ObjectKey::new(namespace, &written.name), written.port, self.lookup) {
                Ok(resolved) => resolved,
                Err(cause) => {
                    let message = format!("routes[{}]: {cause}", self.index);
                    self.lookup.report(self.proxy).error(Problem::new(
                        "ServiceError",
                        "ServiceUnresolvedReference",
                        message,
                    ));
                    return Ok(None);
                }
            };
        let port = written.port.to_string();
        let constants: &Constants<'_> = &[
            ("CONTOUR_NAMESPACE", namespace),
            ("CONTOUR_SERVICE_NAME", &written.name),
            ("CONTOUR_SERVICE_PORT", &port),
        ];
        let request = headers::edits(
            &headers::with_defaults(&written.request_headers_policy, &config.request_headers),
            constants,
        );
        let request = request.or_problem("ServiceError", "RequestHeadersPolicyInvalid")?;
        if let Some(NewHost::OfHeader(_)) = request.host {
            let message = "only a route can take the header Host from another header";
            return Err(Problem::new("ServiceError", "RequestHeadersPolicyInvalid", message));
        }
        let response = headers::edits(
            &headers::with_defaults(&written.response_headers_policy, &config.response_headers),
            constants,
        );
        let response = response
            .and_then(Edits::without_host)
            .or_problem("ServiceError", "ResponseHeadersPolicyInvalid")?;
        let cookies = headers::cookie_rewrite(&written.cookie_rewrite_policies);
        let cookies = cookies.or_problem("RouteError", "CookieRewritePoliciesInvalid")?;
        let server_name = request.host_text().or(route_host);
        let mut backend =
            backends::backend(self.proxy, written, &resolved, shared, server_name, self.lookup)?;
        Rewrite { host: request.host_text().cloned(), ..Rewrite::default() }.attach(&mut backend.policies);
        RequestHeaders(request.edits).attach(&mut backend.policies);
        ResponseHeaders(response).attach(&mut backend.policies);
        cookies.attach(&mut backend.policies);
        GrpcWeb(resolved.is_http2(written) && !written.mirror).attach(&mut self.policies);
        Ok(Some(backend))
    }
}

fn timeouts(policy: &wire::TimeoutPolicy, policies: &mut Policies) -> Result<(), String> {
    if let Some(limit) = values::timeout("timeoutPolicy.response", &policy.response)? {
        Timeout(limit).attach(policies);
    }
    if let Some(limit) = values::timeout("timeoutPolicy.idle", &policy.idle)? {
        IdleTimeout(limit).attach(policies);
    }
    Ok(())
}

fn retry(policy: &wire::RetryPolicy) -> Result<Retry, String> {
    let wire::RetryPolicy { count, per_try_timeout, retry_on, retriable_status_codes } = policy;
    let words = retry_on.iter().map(String::as_str).chain(retry_on.is_empty().then_some("5xx"));
    let mut codes =
        annotations::conditions(words).map_err(|fix| format!("retryPolicy.retryOn is not valid: {fix}"))?;
    if retry_on.iter().any(|condition| condition == "retriable-status-codes") {
        codes.extend(retriable_status_codes.iter().copied().map(RetryOn::HttpStatus));
    }
    let attempts =
        annotations::attempts(*count).map_err(|fix| format!("retryPolicy.count is not valid: {fix}"))?;
    // Contour ignores one that is not valid.
    let timeout = values::duration("retryPolicy.perTryTimeout", per_try_timeout).unwrap_or_default();
    Ok(Retry { attempts, codes, timeout, backoff: None })
}

fn internal_redirect(policy: &wire::InternalRedirectPolicy) -> Result<InternalRedirect, &'static str> {
    let codes = &policy.redirect_response_codes;
    if !codes.iter().all(|code| Redirect::STATUSES.contains(code)) {
        return Err("redirectResponseCodes may have 301, 302, 303, 307 and 308");
    }
    let is_followed = |status: &u16| if codes.is_empty() { *status == 302 } else { codes.contains(status) };
    Ok(InternalRedirect {
        max_redirects: policy.max_internal_redirects.clamp(1, MAX_INTERNAL_REDIRECTS),
        statuses: Redirect::STATUSES.into_iter().filter(is_followed).map(u32::from).collect(),
        cross_scheme: match &*policy.allow_cross_scheme_redirect {
            "" | "Never" => CrossScheme::Never,
            "SafeOnly" => CrossScheme::SafeOnly,
            "Always" => CrossScheme::Always,
            _ => return Err("allowCrossSchemeRedirect must be Always, Never or SafeOnly"),
        },
        denies_repeated_route: policy.deny_repeated_route_redirect,
    })
}

fn redirect(policy: &wire::RedirectPolicy) -> Result<Redirect, String> {
    let wire::RedirectPolicy { scheme, hostname, port, status_code, path, prefix } = policy.clone();
    let path = match (path, prefix) {
        (Some(_), Some(_)) => return Err("a redirect cannot have both a path and a prefix".into()),
        // Envoy lets this one have a query, which then replaces the request's.
        (Some(path), None) if path.starts_with('/') && path.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Some(PathRewrite::Full(path))
        }
        (path, prefix) => path.or(prefix).map(|text| PathRewrite::PrefixText(text).checked()).transpose()?,
    };
    let status = status_code.unwrap_or(302);
    if !Redirect::STATUSES.contains(&status) || port == Some(0) {
        return Err("a redirect's statusCode must be 301, 302, 303, 307 or 308, and its port above 0".into());
    }
    let scheme = scheme.map(|scheme| ["http", "https"].into_iter().find(|known| *known == scheme));
    Ok(Redirect {
        scheme: scheme.map(|scheme| scheme.ok_or("a redirect's scheme must be http or https")).transpose()?,
        host: hostname.map(|host| UrlHost::parse(&host)).transpose().map_err(|error| error.to_string())?,
        port,
        path,
        status,
    })
}

fn respond(
    wire::DirectResponsePolicy { status_code, body }: &wire::DirectResponsePolicy,
) -> Result<Action, String> {
    if !(200..600).contains(status_code) || body.len() > DirectResponse::MAX_BODY_BYTES {
        let limit = DirectResponse::MAX_BODY_BYTES >> 10;
        return Err(format!(
            "a direct response needs a statusCode from 200 to 599, and a body of at most {limit} KiB"
        ));
    }
    Ok(Action::Respond(DirectResponse {
        status: *status_code,
        body: (!body.is_empty()).then(|| body.as_str().into()),
    }))
}
