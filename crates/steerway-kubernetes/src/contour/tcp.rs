//! TCP proxying, with or without the end of TLS.

use std::sync::Arc;

use steerway_model::{Backend, ChainRoute, ClusterSettings, Protocol, UpstreamOverride};

use super::include_limits::MAX_DEPTH;
use super::includes::{self, Proxy};
use super::objects::key_of;
use super::report::{OrProblem, Problem};
use super::routes::route_name;
use super::{backends, wire};
use crate::ingress::lookup::Lookup;
use crate::object::ObjectKey;

const ERROR: &str = "TCPProxyError";

/// The backends of a root's `tcpproxy`, through its includes. `None` once an error has been reported.
pub(super) fn backends(
    root: &Proxy,
    is_passthrough: bool,
    lookup: &mut Lookup<'_>,
) -> Option<(ChainRoute, Vec<Backend>)> {
    let mut path = vec![root.clone()];
    loop {
        let proxy = path.last()?.clone();
        let spec = &proxy.body.spec;
        let written = spec.fields.tcpproxy.as_ref();
        let include = written.and_then(|written| written.include.as_ref().or(written.includes.as_ref()));
        let unknown = spec.unknown_below("tcpproxy").or(spec.unknown_at_top());
        let outcome = match (written.filter(|written| !written.services.is_empty()), include, unknown) {
            (.., Some(field)) => Err(Problem::new("SpecError", "UnknownField", &field.message)),
            (Some(written), None, _) => services(&proxy, written, is_passthrough, lookup),
            (None, Some(include), _) if path.len() <= MAX_DEPTH => {
                let key = key_of(&proxy, &include.namespace, &include.name);
                let target = includes::target(&path, key, "TCPProxyIncludeError", lookup)?;
                lookup.report(&target);
                path.push(target);
                continue;
            }
            (None, Some(_), _) => Err(Problem::new(
                "TCPProxyIncludeError",
                "IncludeTooLarge",
                format!("includes may be nested {MAX_DEPTH} deep"),
            )),
            (Some(_), Some(_), _) => Err(Problem::new(
                ERROR,
                "NoServicesAndInclude",
                "it cannot have both services and an include",
            )),
            (None, None, _) => {
                Err(Problem::new(ERROR, "NothingDefined", "it must have services or an include"))
            }
        };
        let route = ChainRoute { name: route_name(&proxy, "tcpproxy"), origin: proxy.body.origin.clone() };
        let report =
            |problem: Problem| lookup.report(&proxy).error(problem.within("tcpproxy closes its connections"));
        return outcome.map(|backends| (route, backends)).map_err(report).ok();
    }
}

fn services(
    proxy: &Proxy,
    written: &wire::TcpProxy,
    is_passthrough: bool,
    lookup: &mut Lookup<'_>,
) -> Result<Vec<Backend>, Problem> {
    backends::check_weights(&written.services)?;
    if backends::hashes(&written.load_balancer_policy) {
        lookup
            .report(proxy)
            .warn(Problem::ignored("a loadBalancerPolicy that hashes is ignored for a tcpproxy"));
    }
    let health_check = written.health_check_policy.as_ref().map(backends::tcp_health_check).map(Arc::new);
    let shared = ClusterSettings {
        balancer: backends::balancer(&written.load_balancer_policy),
        health_check,
        ..ClusterSettings::default()
    };
    let mut all = Vec::new();
    for service in &written.services {
        let resolved =
            backends::resolve(&ObjectKey::new(&proxy.key.namespace, &service.name), service.port, lookup);
        let resolved = resolved.or_problem(ERROR, "ServiceUnresolvedReference")?;
        let mut backend = backends::backend(proxy, service, &resolved, &shared, None, lookup)?;
        let is_plain = is_passthrough && service.protocol.is_none();
        backend.upstream = match backend.upstream.custom() {
            Some(custom) => {
                let mut settings = custom.settings.clone();
                // The health check of a gRPC service would otherwise be gRPC's.
                settings.protocol = settings.protocol.or(Some(Protocol::Tcp));
                if is_plain {
                    settings.tls = Some(None);
                }
                settings.into()
            }
            None if is_plain => UpstreamOverride::Passthrough,
            None => UpstreamOverride::None,
        };
        all.push(backend);
    }
    Ok(backends::with_weights(all))
}
