//! The Services of a route or a TCP proxy, and the settings of their clusters.

use std::sync::Arc;
use std::time::Duration;

use steerway_model::config::TextFormat;
use steerway_model::config::formats::{UrlHost, UrlPath};
use steerway_model::{
    Backend, Balancer, CircuitBreaker, ClusterSettings, HealthCheck, Host, Protocol, UpstreamTls,
};
use steerway_policy::Policy;
use steerway_policy::slow_start::SlowStartCurve;

use super::includes::Proxy;
use super::report::{OrProblem, Problem};
use super::{secrets, values, wire};
use crate::derived::DerivedService;
use crate::ingress::lookup::Lookup;
use crate::object::{Object, ObjectKey};
use crate::service::{self, KubeService};
use crate::wire::BackendPort;

/// The limit for one route. Their weights then add up to less than 2³².
const MAX_SERVICES: usize = 256;
const MAX_WEIGHT: u32 = u32::MAX / MAX_SERVICES as u32;

/// A Service that exists, and has the port.
pub(super) struct Resolved {
    service: Arc<Object<KubeService>>,
    pub(super) port: u16,
}

impl Resolved {
    pub(super) fn key(&self) -> &ObjectKey {
        &self.service.key
    }

    pub(super) fn is_external_name(&self) -> bool {
        self.service.body.is_external_name
    }

    /// Whether its own settings are for HTTP/2, and for TLS.
    fn own_protocol(&self) -> (bool, bool) {
        let port = self.service.body.ports.iter().find(|port| port.number == self.port);
        port.map_or((false, false), |port| (port.protocol.is_http2(), port.tls))
    }

    pub(super) fn is_http2(&self, written: &wire::Service) -> bool {
        written.protocol.as_deref().map_or(self.own_protocol().0, |protocol| protocol != "tls")
    }
}

fn port_number(service: &Object<KubeService>, port: i64, lookup: &mut Lookup<'_>) -> Result<u16, String> {
    lookup.port(service, &BackendPort { name: None, number: Some(port) })
}

pub(super) fn resolve(key: &ObjectKey, port: i64, lookup: &mut Lookup<'_>) -> Result<Resolved, String> {
    let service = lookup.service(key)?;
    if service.body.is_external_name && service.body.external_host.is_none() {
        return Err(format!("the Service {key}: {}", service.body.warnings.join("; ")));
    }
    Ok(Resolved { port: port_number(&service, port, lookup)?, service })
}

pub(super) fn check_weights(services: &[wire::Service]) -> Result<(), Problem> {
    if services.len() > MAX_SERVICES || services.iter().any(|service| service.weight > MAX_WEIGHT) {
        let message = format!("it may have {MAX_SERVICES} services, with weights up to {MAX_WEIGHT}");
        return Err(Problem::new("ServiceError", "TooManyServices", message));
    }
    Ok(())
}

/// Without any weight, all get the same share.
pub(super) fn with_weights(mut backends: Vec<Backend>) -> Vec<Backend> {
    if backends.iter().all(|backend| backend.weight == 0) {
        backends.iter_mut().for_each(|backend| backend.weight = 1);
    }
    backends
}

/// `shared` has what the route sets for all its Services. `server_name` is the host that a policy sets.
pub(super) fn backend(
    proxy: &Proxy,
    written: &wire::Service,
    resolved: &Resolved,
    shared: &ClusterSettings,
    server_name: Option<&String>,
    lookup: &mut Lookup<'_>,
) -> Result<Backend, Problem> {
    let Resolved { service, port } = resolved;
    let config = &lookup.referents.settings.contour;
    let (protocol, has_tls) = match written.protocol.as_deref() {
        None => (None, resolved.own_protocol().1),
        Some("h2") => (Some(Protocol::Http2), true),
        Some("h2c") => (Some(Protocol::Http2), false),
        Some("tls") => (Some(Protocol::Http), true),
        Some(_) => {
            return Err(Problem::new(
                "ServiceError",
                "UnsupportedProtocol",
                "a protocol must be h2, h2c or tls",
            ));
        }
    };
    let mut settings = ClusterSettings {
        protocol,
        tls: protocol.map(|_| None),
        connect_timeout: config.connect_timeout,
        circuit_breaker: circuit_breaker(service.body.circuit_breaker, &config.circuit_breakers),
        ..shared.clone()
    };
    if has_tls {
        let mut tls = upstream_tls(written.validation.as_ref(), &proxy.key.namespace, lookup)?;
        let external = service.body.external_host.as_ref().map(ToString::to_string);
        tls.server_name = server_name.cloned().or(external).and_then(|host| sni(&host));
        if protocol.is_some() || tls != UpstreamTls::default() {
            settings.tls = Some(Some(tls));
        }
    }
    if let Some(policy) = &written.slow_start_policy {
        slow_start(policy, shared)
            .or_problem("ServiceError", "SlowStartInvalid")?
            .attach(&mut settings.policies);
    }
    warn_of_short_name(proxy, service, lookup);
    let mut name = service::name_of(&service.key, *port);
    if shared.health_check.is_some() && written.health_port > 0 && written.health_port != i64::from(*port) {
        let health_port = port_number(service, written.health_port, lookup);
        let health_port = health_port.or_problem("ServiceError", "ServiceUnresolvedReference")?;
        name = lookup.derived(DerivedService::with_health_port(&service.key, *port, health_port));
    }
    Ok(Backend { upstream: settings.into(), ..Backend::new(name, written.weight) })
}

/// A host without its port, unless it is an address.
pub(super) fn sni(host: &str) -> Option<String> {
    let name = host.rsplit_once(':').map_or(host, |(name, _)| name).trim_end_matches('.');
    matches!(name.parse(), Ok(Host::Dns(_))).then(|| name.into())
}

pub(super) fn upstream_tls(
    validation: Option<&wire::UpstreamValidation>,
    namespace: &str,
    lookup: &mut Lookup<'_>,
) -> Result<UpstreamTls, Problem> {
    let config = &lookup.referents.settings.contour;
    let verified = validation.map(|validation| secrets::upstream_validation(validation, namespace, lookup));
    let verified = verified.transpose().map_err(|error| {
        let r#type = if error.is_not_delegated { "TLSError" } else { "ServiceError" };
        error.into_problem(r#type, ["CACertificateNotDelegated", "TLSUpstreamValidation"])
    })?;
    // The operator names this one, so it needs no delegation.
    let identity = (config.client_certificate.as_ref())
        .map(|key| secrets::read(key, &key.namespace, lookup, |secret| secret.identity))
        .transpose()
        .map_err(|error| {
            error.into_problem("TLSError", ["SecretNotValid"; 2]).within("tls.envoy-client-certificate")
        })?;
    Ok(UpstreamTls {
        identity: identity.map(Arc::unwrap_or_clone),
        parameters: config.upstream_tls.clone(),
        ..verified.unwrap_or_default()
    })
}

/// `own`, with `defaults` where it has no limit. `None` if that changes nothing.
pub(super) fn circuit_breaker(
    own: CircuitBreaker,
    defaults: &wire::CircuitBreakers,
) -> Option<CircuitBreaker> {
    let or = |own: Option<u32>, default: u32| own.or((default > 0).then_some(default));
    let merged = CircuitBreaker {
        max_connections: or(own.max_connections, defaults.max_connections),
        max_pending_requests: or(own.max_pending_requests, defaults.max_pending_requests),
        max_requests: or(own.max_requests, defaults.max_requests),
        max_retries: or(own.max_retries, defaults.max_retries),
        max_connections_per_host: or(own.max_connections_per_host, defaults.per_host_max_connections),
    };
    (merged != own).then_some(merged)
}

/// `None` for a strategy that hashes, or for the Service's own balancer.
pub(super) fn balancer(policy: &wire::LoadBalancerPolicy) -> Option<Balancer> {
    match &*policy.strategy {
        "RoundRobin" => Some(Balancer::RoundRobin),
        "WeightedLeastRequest" => Some(Balancer::LeastRequest),
        "Random" => Some(Balancer::Random),
        _ => None,
    }
}

pub(super) fn hashes(policy: &wire::LoadBalancerPolicy) -> bool {
    matches!(&*policy.strategy, "Cookie" | "RequestHash")
}

fn slow_start(policy: &wire::SlowStartPolicy, shared: &ClusterSettings) -> Result<SlowStartCurve, String> {
    let wire::SlowStartPolicy { window, aggression, min_weight_percent } = policy;
    if !matches!(shared.balancer, None | Some(Balancer::RoundRobin | Balancer::LeastRequest)) {
        return Err("slow start needs the strategy RoundRobin or WeightedLeastRequest".into());
    }
    let aggression = if aggression.is_empty() { Some(1.0) } else { aggression.parse::<f64>().ok() };
    let aggression = aggression.filter(|number| (0.001..=1000.0).contains(number));
    Ok(SlowStartCurve {
        window: values::duration("slowStartPolicy.window", window)?
            .ok_or("slowStartPolicy needs a window")?,
        aggression: (aggression.ok_or("slowStartPolicy.aggression must be from 0.001 to 1000")? * 1000.0)
            .round() as u32,
        min_weight_percent: min_weight_percent.unwrap_or(10).min(100),
    })
}

/// With Contour's defaults for each zero.
pub(super) fn tcp_health_check(policy: &wire::TcpHealthCheck) -> HealthCheck {
    let or = |value: u32, default| if value == 0 { default } else { value };
    HealthCheck {
        path: None,
        host: None,
        expected_statuses: Vec::new(),
        grpc_service: String::new(),
        interval: Duration::from_secs(or(policy.interval_seconds, 10).into()),
        timeout: Duration::from_secs(or(policy.timeout_seconds, 2).into()),
        healthy_threshold: or(policy.healthy_threshold_count, 2),
        unhealthy_threshold: or(policy.unhealthy_threshold_count, 3),
    }
}

pub(super) fn http_health_check(policy: &wire::HttpHealthCheck) -> Result<HealthCheck, String> {
    let &wire::HttpHealthCheck {
        ref path,
        ref host,
        interval_seconds,
        timeout_seconds,
        unhealthy_threshold_count,
        healthy_threshold_count,
        ref expected_statuses,
    } = policy;
    if expected_statuses.iter().any(|range| range.start < 100 || range.end > 600 || range.start >= range.end)
    {
        return Err(
            "a range of expectedStatuses must start at 100 or above, and end above that and by 600".into()
        );
    }
    let host = if host.is_empty() { "contour-envoy-healthcheck" } else { host };
    UrlHost::parse(host).map_err(|error| format!("healthCheckPolicy.host: {error}"))?;
    let (without_query, query) = path.split_once('?').unwrap_or((path, ""));
    if UrlPath::parse(without_query).is_err() || !query.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err("healthCheckPolicy.path must start with /, and have no spaces".into());
    }
    let times = wire::TcpHealthCheck {
        interval_seconds,
        timeout_seconds,
        unhealthy_threshold_count,
        healthy_threshold_count,
    };
    Ok(HealthCheck {
        path: Some(path.clone()),
        host: Some(host.into()),
        expected_statuses: expected_statuses.iter().map(|range| range.start..range.end).collect(),
        ..tcp_health_check(&times)
    })
}

/// Contour's Envoys complete a name such as `web.shop` from their DNS search list.
fn warn_of_short_name(proxy: &Proxy, service: &Object<KubeService>, lookup: &mut Lookup<'_>) {
    let Some(Host::Dns(host)) = &service.body.external_host else { return };
    let ([name, namespace] | [name, namespace, "svc"]) =
        host.trim_end_matches('.').split('.').collect::<Vec<_>>()[..]
    else {
        return;
    };
    if lookup.service(&ObjectKey::new(namespace, name)).is_ok() {
        lookup.report(proxy).warn(Problem::difference(format!(
            "the externalName of the Service {} is resolved as it is written; write {name}.{namespace}.svc.cluster.local",
            service.key
        )));
    }
}
