//! ExtensionServices: the gRPC services that authorize requests or count them.

use std::time::Duration;

use steerway_model::{CircuitBreaker, ClusterSettings, MAX_DURATION, Name, Protocol, UpstreamOverride};

use super::objects::ExtensionService;
use super::report::{OrProblem, Problem};
use super::{backends, values, wire};
use crate::derived::{DerivedService, Member};
use crate::ingress::lookup::Lookup;
use crate::ingress::output::Dependency;
use crate::object::{Object, ObjectKey};
use crate::service;

const MAX_SERVICES: usize = 64;

pub(super) struct Extension {
    pub(super) service: Name,
    pub(super) upstream: UpstreamOverride,
    /// For each call.
    pub(super) timeout: Option<Duration>,
}

/// The error has the cause.
pub(super) fn find(key: &ObjectKey, lookup: &mut Lookup<'_>) -> Result<Extension, String> {
    lookup.depend_on(Dependency::ExtensionService(key.clone()));
    let object = lookup.referents.contour.extensions.get(key);
    let object = object.ok_or_else(|| format!("the ExtensionService {key} does not exist"))?;
    let extension = translate(&object, lookup);
    let report = lookup.report(&object);
    let wire::ExtensionSpec { load_balancer_policy, timeout_policy, .. } = &object.body.spec.fields;
    if backends::hashes(load_balancer_policy) {
        report.warn(Problem::ignored("a loadBalancerPolicy that hashes is ignored for an ExtensionService"));
    }
    if !timeout_policy.idle.is_empty() {
        report.warn(Problem::ignored("timeoutPolicy.idle is ignored for an ExtensionService"));
    }
    extension.map_err(|problem| {
        let cause = format!("the ExtensionService {key} is not valid: {}", problem.message);
        report.error(problem);
        cause
    })
}

/// An ExtensionService has no class. So one that no host uses is ours only where such objects are.
pub(crate) fn report_all(lookup: &mut Lookup<'_>) {
    let contour = lookup.referents.contour;
    if contour.serves_without_class {
        // `find` has put each error into the report.
        contour.extensions.all().iter().for_each(|object| drop(find(&object.key, lookup)));
    }
}

/// A limit for a call, where zero is none.
pub(super) fn call_timeout(field: &str, text: &str) -> Result<Option<Duration>, String> {
    Ok(values::timeout(field, text)?.map(|limit| if limit.is_zero() { MAX_DURATION } else { limit }))
}

fn translate(object: &Object<ExtensionService>, lookup: &mut Lookup<'_>) -> Result<Extension, Problem> {
    let wire::ExtensionSpec {
        services,
        validation,
        protocol,
        load_balancer_policy,
        timeout_policy,
        protocol_version,
        circuit_breaker_policy,
    } = &object.body.spec.fields;
    let config = &lookup.referents.settings.contour;
    let invalid = |reason, message: &str| Err(Problem::new("SpecError", reason, message));
    if let Some(field) = object.body.spec.unknown.first() {
        return invalid("UnknownField", &field.message);
    }
    if !matches!(&**protocol_version, "" | "v3") {
        return invalid("UnsupportedProtocol", "protocolVersion must be v3");
    }
    let tls = match (protocol.as_deref(), validation) {
        (None | Some("" | "h2"), _) => {
            let mut tls = backends::upstream_tls(validation.as_ref(), &object.key.namespace, lookup)?;
            tls.server_name = tls.sans.first().and_then(|name| backends::sni(name));
            Some(tls)
        }
        (Some("h2c"), None) => None,
        (Some("h2c"), Some(_)) => {
            return invalid("InconsistentProtocol", "a validation needs the protocol h2");
        }
        _ => return invalid("UnsupportedProtocol", "the protocol must be h2 or h2c"),
    };
    let idle = values::timeout("timeoutPolicy.idleConnection", &timeout_policy.idle_connection);
    let limits = circuit_breaker_policy.as_ref().unwrap_or(&config.circuit_breakers);
    let settings = ClusterSettings {
        protocol: Some(Protocol::Grpc),
        tls: Some(tls),
        balancer: backends::balancer(load_balancer_policy),
        connect_timeout: config.connect_timeout,
        idle_connection_timeout: idle.or_problem("SpecError", "TimeoutPolicyNotValid")?,
        circuit_breaker: backends::circuit_breaker(CircuitBreaker::default(), limits),
        ..ClusterSettings::default()
    };
    let timeout = call_timeout("timeoutPolicy.response", &timeout_policy.response);
    Ok(Extension {
        timeout: timeout.or_problem("SpecError", "TimeoutPolicyNotValid")?,
        service: one_service(&object.key, services, lookup)?,
        upstream: settings.into(),
    })
}

fn one_service(
    extension: &ObjectKey,
    targets: &[wire::ExtensionTarget],
    lookup: &mut Lookup<'_>,
) -> Result<Name, Problem> {
    let has_weights = targets.iter().any(|target| target.weight > 0);
    let mut members = Vec::new();
    for wire::ExtensionTarget { name, port, weight } in targets.iter().take(MAX_SERVICES + 1) {
        let resolved = backends::resolve(&ObjectKey::new(&extension.namespace, name), *port, lookup);
        let resolved = resolved.or_problem("ServiceError", "ServiceUnresolvedReference")?;
        if resolved.is_external_name() {
            let message =
                format!("the Service {} is an ExternalName; name the Service behind it", resolved.key());
            return Err(Problem::new("ServiceError", "UnsupportedServiceType", message));
        }
        if *weight > 0 || !has_weights {
            members.push(Member {
                service: resolved.key().clone(),
                port: resolved.port,
                weight: (*weight).max(1),
            });
        }
    }
    match &members[..] {
        [only] => Ok(service::name_of(&only.service, only.port)),
        [first, others @ ..] if targets.len() <= MAX_SERVICES => {
            let label = format!("extension:{}", extension.name);
            Ok(lookup.derived(DerivedService::of_several(first.clone(), others, &label)))
        }
        _ => Err(Problem::new(
            "SpecError",
            "NothingDefined",
            format!("it must have 1 to {MAX_SERVICES} services"),
        )),
    }
}
