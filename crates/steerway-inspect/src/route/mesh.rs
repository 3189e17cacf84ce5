//! A call from one member of the mesh to another: the caller's routes, and then the backends' rules.

use std::collections::BTreeSet;

use http::HeaderMap;
use steerway_model::{Inbound, Name, Origin, Route, Service, Workload};
use steerway_policy::Policy;
use steerway_policy::rewrite::Rewrite;
use steerway_translate::{PortRules, sidecar_routes};
use steerway_util::mesh::service_account_id;
use steerway_util::text::did_you_mean;

use super::Ir;
use super::access::{self, Call};
use super::matching::RoutedRequest;
use super::report::{Check, RouteAction, RouteReport, Verdict};
use super::request::{RouteQuery, Scheme, Target, given};
use super::rewrite;
use crate::rule::Rule;

/// What `--from` says for a caller that is no member.
const PLAIN_TEXT: &str = "plain-text";
const CONSUL_SUFFIX: &str = ".connect.consul";
const CLUSTER_SUFFIX: &str = "svc.cluster.local";

struct Caller {
    /// `None` for plain text.
    identity: Option<String>,
    namespace: String,
}

/// The parts of a request that are known.
struct Sent {
    method: String,
    target: String,
    headers: HeaderMap,
}

pub(super) fn route(ir: &Ir<'_>, query: &RouteQuery, from: &str) -> Result<RouteReport, String> {
    let namespace = namespace_of(from);
    let (name, service, sent) = match target(ir, query, namespace)? {
        (Ok((name, service)), sent) => (name, service, sent),
        (Err(summary), _) => return Ok(RouteReport { summary, ..RouteReport::default() }),
    };
    let caller = Caller { identity: identity_of(ir, from, service)?, namespace: namespace.into() };
    let mut report = RouteReport { action: RouteAction::Forward, ..RouteReport::default() };
    let (path, query_string) = match sent.as_ref().map(|sent| (&*sent.target, sent.target.split_once('?'))) {
        Some((_, Some((path, query)))) => (path, Some(query)),
        Some((path, None)) => (path, None),
        None => ("/", None),
    };
    let pseudo_headers =
        [(":method", sent.as_ref().map_or("", |sent| &sent.method)), (":authority", &**name)];
    let request = sent.as_ref().map(|sent| RoutedRequest {
        path,
        query: query_string,
        headers: &sent.headers,
        pseudo_headers: &pseudo_headers,
        filter_chain: None,
    });
    let routes = caller
        .identity
        .as_ref()
        .map(|_| sidecar_routes(name, &service.settings, &caller.namespace))
        .unwrap_or_default();
    let mut backends = BTreeSet::from([name]);
    match request {
        Some(request) if !routes.is_empty() => backends = follow_routes(ir, &routes, &request, &mut report),
        _ if routes.iter().any(|route| !route.is_generated()) => {
            report
                .notes
                .push("its routes may send a request to another service: give `steerway route` a URL".into());
        }
        _ => {}
    }
    let peer = given(&query.client_ip).and_then(|text| text.parse().ok());
    // The backend's rules see the path after the route's rewrite.
    let forwarded = report.path.clone();
    let forwarded = forwarded.as_deref().and_then(|target| target.split('?').next()).unwrap_or(path);
    let request = request.map(|request| RoutedRequest { path: forwarded, ..request });
    let call = Call { identity: caller.identity.as_deref(), peer, request };
    for owner in
        backends.into_iter().flat_map(|backend| owners_of_rules(ir, backend)).collect::<BTreeSet<_>>()
    {
        check_backend(ir, &owner, &call, &mut report);
    }
    if report.action == RouteAction::Forward {
        report.summary =
            summary(caller.identity.as_deref().unwrap_or("A caller in plain text"), name, &report.checks);
    }
    Ok(report)
}

fn namespace_of(from: &str) -> &str {
    let in_id = from.strip_prefix("spiffe://").map(|id| id.split_once("/ns/").map_or("", |(_, rest)| rest));
    in_id.unwrap_or(from).split_once('/').map_or("", |(namespace, _)| namespace)
}

fn identity_of(ir: &Ir<'_>, from: &str, callee: &Service) -> Result<Option<String>, String> {
    if from == PLAIN_TEXT {
        return Ok(None);
    }
    // Consul's server names are SERVICE.NAMESPACE.DATACENTER.internal.TRUST_DOMAIN.
    let server_name = callee.settings.mesh.as_ref().and_then(|mesh| mesh.server_name.as_deref());
    let (of_service, trust_domain) =
        server_name.and_then(|name| name.rsplit_once(".internal.")).unwrap_or_default();
    let datacenter = of_service.rsplit('.').next().unwrap_or_default();
    Ok(Some(match (ir.workloads.get(from), from.split_once('/')) {
        _ if from.starts_with("spiffe://") => from.into(),
        (Some(pod), _) => pod.identity.to_string(),
        (None, Some((namespace, account))) => service_account_id(&ir.mesh.trust_domain, namespace, account),
        (None, None) if is_of_consul(callee) => {
            format!("spiffe://{trust_domain}/ns/default/dc/{datacenter}/svc/{from}")
        }
        (None, None) => {
            return Err(format!(
                "name the caller as NAMESPACE/POD, NAMESPACE/SERVICEACCOUNT, a SPIFFE ID or `{PLAIN_TEXT}`"
            ));
        }
    }))
}

type Found<'a> = Result<(&'a Name, &'a Service), String>;

/// A service's name alone stands for any call. In a URL, a name may be as short as the caller's DNS allows.
fn target<'a>(ir: &Ir<'a>, query: &RouteQuery, namespace: &str) -> Result<(Found<'a>, Option<Sent>), String> {
    let find = |name: &str| ir.services.get_key_value(name).map(|(name, service)| (name, &**service));
    let url = query.url.trim();
    let (names, sent) = match query.parse()? {
        Target::Grpc(call) => {
            let mut ends =
                [call.target.len()].into_iter().chain(call.target.rmatch_indices('/').map(|(at, _)| at));
            let end = ends.find(|&end| find(&call.target[..end]).is_some()).unwrap_or(call.target.len());
            let (name, method) = call.target.split_at(end);
            let sent = Sent { method: "POST".into(), target: method.into(), headers: call.headers };
            (vec![name.to_owned()], (!method.is_empty()).then_some(sent))
        }
        Target::Proxied(request) => {
            let (host, port) =
                (&request.host, request.port.or(request.scheme.default_port()).unwrap_or_default());
            let names = vec![
                url.to_owned(),
                format!("{host}:{port}"),
                host.clone(),
                format!("{host}.{namespace}.{CLUSTER_SUFFIX}:{port}"),
                format!("{host}.{CLUSTER_SUFFIX}:{port}"),
                format!("{host}.cluster.local:{port}"),
                format!("{host}{CONSUL_SUFFIX}"),
            ];
            let is_name = find(url).is_some() || !url.contains('/');
            let is_known = request.scheme == Scheme::Http && (!is_name || given(&query.method).is_some());
            (
                names,
                is_known.then(|| Sent {
                    method: request.method.to_string(),
                    target: request.target,
                    headers: request.headers,
                }),
            )
        }
    };
    let found = names.iter().find_map(|name| find(name)).ok_or_else(|| {
        let tried = names.iter().filter(|name| name.contains(CLUSTER_SUFFIX) || names.len() == 1);
        let guess =
            tried.filter_map(|name| did_you_mean(name, ir.services.keys().map(|name| &**name))).next();
        let hint =
            guess.unwrap_or("one of Consul is read once a member or `steerway get` asks for it".into());
        format!("No such service is known; {hint}")
    });
    Ok((found, sent))
}

fn follow_routes<'a>(
    ir: &Ir<'_>,
    routes: &'a [Route],
    request: &RoutedRequest<'_>,
    report: &mut RouteReport,
) -> BTreeSet<&'a Name> {
    for route in routes {
        let rule = Rule::of_route(route, None);
        let matched = match request.try_match(&route.matches, Vec::new()) {
            Ok(matched) => matched,
            Err(why) => {
                report.skip(&rule, why);
                continue;
            }
        };
        if !route.is_generated() {
            report.choose(&rule);
        }
        let backends: BTreeSet<_> =
            route.backends().iter().filter(|one| one.gets_traffic()).map(|one| &one.service).collect();
        if backends.is_empty() {
            let is_redirect = matches!(route.action, steerway_model::Action::Redirect(_));
            report.action = if is_redirect { RouteAction::Redirect } else { RouteAction::Respond };
            report.summary = format!("The caller's sidecar would {}", rule.does());
        } else {
            report.forward(ir, &rule, "its requests get 503");
            report.path = Some(rewrite::backend_target(Rewrite::get(&route.policies), &matched, request));
        }
        return backends;
    }
    BTreeSet::new()
}

/// A target of Consul's discovery chain may be a subset, or lead to other services, whose own intentions then apply.
fn owners_of_rules(ir: &Ir<'_>, backend: &Name) -> Vec<Name> {
    let Some(service) = ir.services.get(backend).filter(|service| is_of_consul(service)) else {
        return vec![backend.clone()];
    };
    let names = service.identities().into_iter().filter_map(|identity| identity.rsplit_once("/svc/"));
    let owners: Vec<_> = names.map(|(_, name)| format!("{name}{CONSUL_SUFFIX}").into()).collect();
    if owners.is_empty() { backend.split('/').take(1).map(Into::into).collect() } else { owners }
}

fn is_of_consul(service: &Service) -> bool {
    service.settings.mesh.as_ref().is_some_and(|mesh| mesh.server_name.is_some())
}

/// Pods of one service may share its port with different other services, so each such set is checked.
fn check_backend(ir: &Ir<'_>, name: &Name, call: &Call<'_>, report: &mut RouteReport) {
    let Some(service) = ir.services.get(name) else {
        let why = format!("the rules of {name} have not been read");
        return report.checks.push(Check {
            policy: "authorization".into(),
            verdict: Verdict::Depends,
            status: None,
            why,
        });
    };
    let mut seen = BTreeSet::new();
    let of_pods = ir
        .workloads
        .values()
        .flat_map(|pod| pod.ports.iter().map(move |(port, names)| (&**pod, *port, names)));
    let mut ports: Vec<_> = (of_pods.filter(|(pod, _, names)| {
        names.contains(name) && seen.insert((*names, pod.inbound == Inbound::Proxyless))
    }))
    .map(|(pod, port, _)| (pod, port))
    .collect();
    let stand_in = stand_in(name, service);
    if ports.is_empty() {
        ports.push((&stand_in, 0));
        if service.endpoints.is_empty() {
            report.notes.push(format!("no backend of {name} is known, so this assumes that they are members, and that the caller is one"));
        }
    }
    let outside = service.endpoints.iter().filter(|endpoint| endpoint.identity.is_none()).count();
    if outside > 0 {
        report.notes.push(format!(
            "{outside} of the {} endpoints of {name} are not members, so no sidecar checks their calls",
            service.endpoints.len()
        ));
    }
    for (workload, port) in ports {
        let rules = PortRules::of(
            workload,
            Some(port),
            |name| ir.services.get(name).map(|own| &own.settings),
            ir.mesh,
        );
        for check in access::checks(name, &rules, call) {
            if !report
                .checks
                .iter()
                .any(|earlier| (&earlier.policy, &earlier.why) == (&check.policy, &check.why))
            {
                report.checks.push(check);
            }
        }
    }
}

/// A backend of Consul or of manifests, whose own workload is not in the IR.
fn stand_in(name: &Name, service: &Service) -> Workload {
    let anywhere = ([0; 4], 0).into();
    Workload {
        origin: Origin::Generated,
        identity: Name::default(),
        namespace: Name::default(),
        uid: Name::default(),
        addresses: Vec::new(),
        inbound: match is_of_consul(service) {
            true => Inbound::Proxied { listener: anywhere, application: anywhere },
            false => Inbound::Captured { excluded_ports: BTreeSet::new() },
        },
        ports: [(0, vec![name.clone()])].into(),
        upstreams: Vec::new(),
    }
}

fn summary(caller: &str, service: &str, checks: &[Check]) -> String {
    let first = |verdict: Verdict| checks.iter().find(|check| check.verdict == verdict);
    match (first(Verdict::Answers), first(Verdict::Depends)) {
        (Some(check), _) => format!("{caller} may not call {service}: {}", check.why),
        (None, Some(check)) => format!("{caller} may make only some calls to {service}: {}", check.why),
        (None, None) => format!("{caller} may call {service}"),
    }
}
