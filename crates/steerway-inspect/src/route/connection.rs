//! The proxy, the listener and the filter chain that a connection reaches.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use steerway_model::{
    ClientCertificates, FilterChain, HostPattern, Listener, Name, Proxy, RouteTable, SocketProtocol,
};
use steerway_policy::{Policy, SampleRequest, raw};
use steerway_util::text::did_you_mean;

use super::Ir;
use super::report::{Check, ChosenListener, RouteReport, Verdict};
use super::request::{Request, RouteQuery, Scheme, given};
use crate::describe::{self, listed};
use crate::rule::{Rule, RuleKind};

/// A load balancer usually sends ports 80 and 443 to 8080 and 8443, as the chart's Service does.
const UNPRIVILEGED_OFFSET: u16 = 8000;

pub(super) fn route(ir: &Ir<'_>, query: &RouteQuery, request: &Request) -> Result<RouteReport, String> {
    let (name, proxy) = choose_proxy(ir, given(&query.proxy))?;
    let mut report = RouteReport { proxy: Some(name.to_string()), ..RouteReport::default() };
    if !proxy.resources.is_empty() {
        report.notes.push("the proxy's raw Envoy resources are not evaluated".into());
    }
    let Some(listener) = choose_listener(proxy, given(&query.listener), request, &mut report)? else {
        return Ok(report);
    };
    let server_name =
        (request.scheme.has_tls() && request.ip().is_none()).then(|| HostPattern(request.host.clone()));
    let chain = choose_chain(listener, server_name.as_ref());
    report.listener = chain.or(listener.filter_chains.first()).map(|shown| ChosenListener {
        address: listener.address.to_string(),
        protocol: describe::protocol(listener, shown).into(),
        server_name: chain.and_then(|chain| Some(chain.server_name.as_ref()?.0.clone())),
        defined: listener.origin.to_string(),
        policies: describe::listener_policies(listener),
    });
    if raw::ListenerPatch::get(listener.policies()).is_some() {
        report.notes.push("the listener's `envoy` settings are not evaluated".into());
    }
    skip_other_server_names(listener, chain, server_name.as_ref(), &mut report);
    let Some(chain) = chain else {
        let name = server_name.map_or("no server name".into(), |name| format!("the server name {}", name.0));
        report.summary = format!("Envoy closes the connection: it has {name}, which no filter chain takes");
        return Ok(report);
    };
    if let Some(mismatch) = tls_mismatch(chain, request.scheme) {
        report.summary = mismatch.into();
        return Ok(report);
    }
    check_client_certificate(chain, &mut report);
    match (chain.routes(), Rule::of_chain(listener, chain)) {
        (Some(table), _) => super::http::route(ir, chain, table, request, &mut report),
        (None, Some(rule)) => proxy_connection(ir, &rule, request, &mut report),
        (None, None) => {}
    }
    Ok(report)
}

fn choose_proxy<'a>(ir: &Ir<'a>, name: Option<&str>) -> Result<(&'a Name, &'a Proxy), String> {
    // Kubernetes always has the proxy of its Ingresses, whether or not there are any.
    let has_routes =
        |proxy: &Proxy| proxy.listeners.iter().any(|listener| Rule::of_listener(listener).next().is_some());
    let found = match name {
        Some(name) => ir.proxies.get_key_value(name),
        None => {
            let mut with_routes =
                ir.proxies.iter().filter(|(_, proxy)| ir.proxies.len() == 1 || has_routes(proxy));
            with_routes.next().filter(|_| with_routes.next().is_none())
        }
    };
    let names = || ir.proxies.keys().map(|name| &**name);
    found.map(|(name, proxy)| (name, &**proxy)).ok_or_else(|| match name {
        _ if ir.proxies.is_empty() => "there is no proxy; for a gRPC client, write xds:///SERVICE".into(),
        None => format!("name the proxy that gets the request: {}", listed(names())),
        Some(name) => {
            let fix =
                did_you_mean(name, names()).unwrap_or_else(|| format!("use one of: {}", listed(names())));
            format!("there is no proxy `{name}`; {fix}")
        }
    })
}

fn choose_listener<'a>(
    proxy: &'a Proxy,
    named: Option<&str>,
    request: &Request,
    report: &mut RouteReport,
) -> Result<Option<&'a Listener>, String> {
    let socket = if request.scheme == Scheme::Udp { SocketProtocol::Udp } else { SocketProtocol::Tcp };
    let listeners: Vec<_> =
        proxy.listeners.iter().filter(|listener| listener.socket_protocol() == socket).collect();
    let address = named.and_then(|text| text.parse::<SocketAddr>().ok());
    let port = match (named, address) {
        (_, Some(address)) => Some(address.port()),
        (Some(text), None) => {
            let invalid =
                |_| format!("`{text}` is not a listener: write its port, or its IP address and port");
            Some(text.parse().map_err(invalid)?)
        }
        (None, None) => port_of_url(&listeners, request, report)?,
    };
    let is_named = |listener: &&&Listener| {
        Some(listener.address.port()) == port && address.is_none_or(|address| address == listener.address)
    };
    let on_port: Vec<_> = listeners.iter().filter(is_named).copied().collect();
    let closeness = |listener: &&&Listener| {
        let ip = listener.address.ip();
        let is_other_family = ip.is_ipv6() != request.ip().is_some_and(|dialled| dialled.is_ipv6());
        (Some(ip) != request.ip(), is_other_family, !ip.is_unspecified())
    };
    let Some(&chosen) = on_port.iter().min_by_key(closeness) else {
        let place = address.map(|address| address.to_string()).or(port.map(|port| format!("port {port}")));
        let others = match listed(proxy.listeners.iter().map(describe::listener)) {
            addresses if addresses.is_empty() => "the proxy has none".into(),
            addresses => format!("the proxy listens on {addresses}"),
        };
        let place = place.map(|place| format!(" on {place}")).unwrap_or_default();
        report.summary = format!("There is no {} listener{place}; {others}", socket.name());
        return Ok(None);
    };
    let ip = chosen.address.ip();
    let is_certain =
        address.is_some() || request.ip().is_some_and(|dialled| dialled == ip || ip.is_unspecified());
    let has_rival = on_port.iter().any(|other| other.filter_chains != chosen.filter_chains);
    if !is_certain && (has_rival || request.ip().is_some()) {
        report.notes.push(format!(
            "{} is taken to lead to {}; name another with --listener",
            request.host, chosen.address
        ));
    }
    Ok(Some(chosen))
}

/// A URL with its scheme's default port usually reaches Envoy through a load balancer, on another port.
fn port_of_url(
    listeners: &[&Listener],
    request: &Request,
    report: &mut RouteReport,
) -> Result<Option<u16>, String> {
    let default = request.scheme.default_port();
    let port = request.port.or(default);
    if port != default || listeners.iter().any(|listener| Some(listener.address.port()) == port) {
        return Ok(port);
    }
    let fits = |listener: &Listener, chain: &FilterChain<RouteTable>| {
        matches!(
            (request.scheme, describe::protocol(listener, chain)),
            (Scheme::Http, "http")
                | (Scheme::Https, "https" | "tls passthrough")
                | (Scheme::Tcp, "tcp")
                | (Scheme::Tls, "tls" | "tls passthrough")
                | (Scheme::Udp, "udp")
        )
    };
    let fitting =
        listeners.iter().filter(|listener| listener.filter_chains.iter().any(|chain| fits(listener, chain)));
    let ports: BTreeSet<_> = fitting.map(|listener| listener.address.port()).collect();
    let usual = default.map(|port| port + UNPRIVILEGED_OFFSET).filter(|port| ports.contains(port));
    if usual.is_none() && ports.len() > 1 {
        return Err(format!(
            "several listeners could get this: put one of the ports {} in the URL",
            listed(ports)
        ));
    }
    let Some(chosen) = usual.or(ports.first().copied()) else { return Ok(port) };
    report.notes.extend(
        default.map(|default| format!("no listener has port {default}, so it is taken to lead to {chosen}")),
    );
    Ok(Some(chosen))
}

/// The most specific server name wins.
fn choose_chain<'a>(
    listener: &'a Listener,
    server_name: Option<&HostPattern>,
) -> Option<&'a FilterChain<RouteTable>> {
    let mut names = server_name.into_iter().flat_map(HostPattern::covering).map(Some).chain([None]);
    names.find_map(|name| listener.filter_chains.iter().find(|chain| chain.server_name == name))
}

fn skip_other_server_names(
    listener: &Listener,
    chosen: Option<&FilterChain<RouteTable>>,
    server_name: Option<&HostPattern>,
    report: &mut RouteReport,
) {
    if chosen.is_some_and(|chain| chain.routes().is_some()) {
        return;
    }
    for rule in Rule::of_listener(listener) {
        let RuleKind::Tcp { server_names, .. } = &rule.kind else { continue };
        if chosen.is_some_and(|chain| server_names.contains(&chain.server_name.as_ref())) {
            return;
        }
        let why = match server_name {
            None => "the connection has no server name".into(),
            Some(name) if server_names.iter().any(|own| own.is_none_or(|own| own.covers(name))) => {
                "another route names the server more exactly".into()
            }
            Some(name) => format!("the server name is {}", name.0),
        };
        report.skip(&rule, why);
    }
}

fn tls_mismatch(chain: &FilterChain<RouteTable>, scheme: Scheme) -> Option<&'static str> {
    match (chain.tls.is_some(), scheme.has_tls()) {
        (true, false) => Some("Envoy closes the connection: the listener expects TLS"),
        (false, true) if chain.routes().is_some() => {
            Some("The TLS handshake fails: the listener speaks plain HTTP")
        }
        _ => None,
    }
}

fn check_client_certificate(chain: &FilterChain<RouteTable>, report: &mut RouteReport) {
    let validation = chain.tls.as_ref().and_then(|tls| tls.client_validation.as_ref());
    let why = match validation.map(|validation| validation.mode) {
        Some(ClientCertificates::Required) => {
            "the handshake fails without a client certificate of the listener's CA"
        }
        Some(ClientCertificates::Optional) => "the handshake fails with a client certificate of another CA",
        Some(ClientCertificates::RequiredUnverified) => "the handshake fails without a client certificate",
        Some(ClientCertificates::Unverified) | None => return,
    };
    report.checks.push(Check {
        policy: "tls".into(),
        verdict: Verdict::Depends,
        status: None,
        why: why.into(),
    });
}

/// A TCP or UDP proxy passes the bytes on as they are.
fn proxy_connection(ir: &Ir<'_>, rule: &Rule<'_>, request: &Request, report: &mut RouteReport) {
    report.choose(rule);
    report.summary = format!("Envoy would {}", rule.does());
    if !rule.forwards() {
        return;
    }
    let is_udp = matches!(rule.kind, RuleKind::Udp { .. });
    report.forward(ir, rule, if is_udp { "its datagrams are dropped" } else { "its connections are closed" });
    if matches!(request.scheme, Scheme::Http | Scheme::Https) {
        report.path = Some(request.target.clone());
        report.host = Some(request.authority.clone());
    }
    let sample = SampleRequest { method: &request.method, headers: &request.headers, client: request.peer };
    let checks = steerway_policy::predict(&rule.policies(), &sample).into_iter().map(Check::of);
    report.checks.extend(checks.map(|check| Check { status: None, ..check }));
    if let Some(Check { policy, why, .. }) = report.answering_check() {
        report.summary =
            format!("`{policy}` closes the connection, since {why}. Otherwise {}", report.summary);
    }
}
