//! Describes routes for `explain`.

use steerway_model::{Backend, Match, NetworkFilter, PathMatch, Proxy, Route, ValueMatch};

use super::api::RouteDetail;
use super::snapshot::IrSnapshot;

pub(super) const MAX_ROUTES: usize = 1000;

/// An HTTP route or a TCP or UDP proxy. It is formatted only if it is shown.
struct RouteRef<'a> {
    proxy: Option<&'a str>,
    entry: &'a dyn std::fmt::Display,
    name: Option<&'a str>,
    matches: Matched<'a>,
    backends: &'a [Backend],
}

#[derive(Clone, Copy)]
enum Matched<'a> {
    Requests(&'a Match),
    Connections,
    Datagrams,
}

impl<'a> RouteRef<'a> {
    fn details(self, only_service: Option<&'a str>) -> impl Iterator<Item = RouteDetail> {
        let total: f64 = self.backends.iter().map(|backend| f64::from(backend.weight)).sum();
        self.backends
            .iter()
            .filter(move |backend| only_service.is_none_or(|name| name == &*backend.service))
            .map(move |backend| RouteDetail {
                proxy: self.proxy.map(Into::into),
                entry: format!("{}{}", if self.proxy.is_none() { "xds:///" } else { "" }, self.entry),
                name: self.name.map(Into::into),
                matches: match self.matches {
                    Matched::Requests(matches) => describe_match(matches),
                    Matched::Connections => "every connection".into(),
                    Matched::Datagrams => "every datagram".into(),
                },
                service: backend.service.to_string(),
                percent: f64::from(backend.weight) * 100.0 / total.max(1.0),
            })
    }
}

fn http_routes<'a>(
    proxy: Option<&'a str>,
    entry: &'a dyn std::fmt::Display,
    routes: impl Iterator<Item = &'a Route>,
) -> impl Iterator<Item = RouteRef<'a>> {
    routes.map(move |route| RouteRef {
        proxy,
        entry,
        name: Some(&route.name),
        matches: Matched::Requests(&route.matches),
        backends: route.backends(),
    })
}

fn proxy_routes<'a>(name: &'a str, proxy: &'a Proxy) -> impl Iterator<Item = RouteRef<'a>> {
    proxy.listeners.iter().flat_map(move |listener| {
        let proxy = Some(name);
        let entry = &listener.address;
        let tcp_and_udp = listener.filter_chains.iter().filter_map(move |chain| match &chain.filter {
            NetworkFilter::TcpProxy(backends) => {
                Some(RouteRef { proxy, entry, name: None, matches: Matched::Connections, backends })
            }
            NetworkFilter::UdpProxy(udp) => Some(RouteRef {
                proxy,
                entry,
                name: None,
                matches: Matched::Datagrams,
                backends: &udp.backends,
            }),
            NetworkFilter::Http(_) => None,
        });
        listener
            .route_tables()
            .into_iter()
            .flat_map(move |table| http_routes(proxy, entry, table.routes.iter().map(|route| &**route)))
            .chain(tcp_and_udp)
    })
}

pub(super) fn of_proxy<'a>(name: &'a str, proxy: &'a Proxy) -> impl Iterator<Item = RouteDetail> {
    proxy_routes(name, proxy).flat_map(|route| route.details(None))
}

pub(super) fn to_service<'a>(ir: &'a IrSnapshot, name: &'a str) -> impl Iterator<Item = RouteDetail> {
    let of_proxies = ir.proxies.iter().flat_map(|(name, proxy)| proxy_routes(name, proxy));
    let of_services = ir
        .services
        .iter()
        .flat_map(|(name, service)| http_routes(None, name, service.settings.routes.iter()));
    of_proxies.chain(of_services).flat_map(move |route| route.details(Some(name)))
}

pub(super) fn describe_match(matches: &Match) -> String {
    let hosts: Vec<_> = matches.hosts.iter().map(|host| &*host.0).collect();
    let path = match &matches.path {
        path if *path == PathMatch::default() => None,
        PathMatch::Exact(path) => Some(format!("path {path}")),
        PathMatch::Prefix(prefix) => Some(format!("path {prefix}*")),
        PathMatch::Segments(path) => Some(format!("path {path} and below")),
        PathMatch::Regex(pattern) => Some(format!("path ~ {pattern}")),
    };
    // A header's value may be a token.
    let headers = matches.headers.iter().map(|(name, value)| match value {
        ValueMatch::Exact(method) if name == ":method" => format!("method {method}"),
        ValueMatch::Exact(_) => format!("a value of the header {name}"),
        ValueMatch::Regex(_) => format!("a pattern of the header {name}"),
    });
    let query = matches.query.iter().map(|(name, value)| match value {
        ValueMatch::Exact(_) => format!("a value of the parameter {name}"),
        ValueMatch::Regex(_) => format!("a pattern of the parameter {name}"),
    });
    let mut parts = Vec::new();
    if !hosts.is_empty() {
        parts.push(format!("host {}", hosts.join(" or ")));
    }
    parts.extend(path.into_iter().chain(headers).chain(query));
    parts.extend(matches.is_for_plain_http.then(|| "unless a proxy got it over HTTPS".into()));
    if parts.is_empty() { "every request".into() } else { parts.join(", ") }
}
