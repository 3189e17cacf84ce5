//! Routes in words.

use super::Model;
use super::api::RouteDetail;
use steerway_model::{Backend, Match, NetworkFilter, PathMatch, Proxy, Route, ValueMatch};

pub(super) const MOST: usize = 1000;

/// Where some requests go. It is put in words only if it is shown.
struct Way<'a> {
    proxy: Option<&'a str>,
    entry: &'a dyn std::fmt::Display,
    /// `None` for connections.
    matches: Option<&'a Match>,
    backends: &'a [Backend],
}

impl<'a> Way<'a> {
    fn details(self, wanted: Option<&'a str>) -> impl Iterator<Item = RouteDetail> {
        let total: f64 = self.backends.iter().map(|backend| f64::from(backend.weight)).sum();
        self.backends.iter().filter(move |backend| wanted.is_none_or(|name| name == &*backend.service)).map(
            move |backend| RouteDetail {
                proxy: self.proxy.map(Into::into),
                entry: format!("{}{}", if self.proxy.is_none() { "xds:///" } else { "" }, self.entry),
                matches: self.matches.map_or("every connection".into(), in_words),
                service: backend.service.to_string(),
                percent: f64::from(backend.weight) * 100.0 / total.max(1.0),
            },
        )
    }
}

fn ways<'a>(
    proxy: Option<&'a str>,
    entry: &'a dyn std::fmt::Display,
    routes: impl Iterator<Item = &'a Route>,
) -> impl Iterator<Item = Way<'a>> {
    routes.map(move |route| Way { proxy, entry, matches: Some(&route.matches), backends: route.backends() })
}

fn ways_of_proxy<'a>(name: &'a str, proxy: &'a Proxy) -> impl Iterator<Item = Way<'a>> {
    proxy.listeners.iter().flat_map(move |listener| {
        let (proxy, entry) = (Some(name), &listener.address);
        let forwarded = listener.filter_chains.iter().filter_map(move |chain| match &chain.filter {
            NetworkFilter::TcpProxy(backends) => Some(Way { proxy, entry, matches: None, backends }),
            NetworkFilter::Http(_) => None,
        });
        listener
            .route_tables()
            .into_iter()
            .flat_map(move |table| ways(proxy, entry, table.routes.iter().map(|route| &**route)))
            .chain(forwarded)
    })
}

pub(super) fn of_proxy<'a>(name: &'a str, proxy: &'a Proxy) -> impl Iterator<Item = RouteDetail> {
    ways_of_proxy(name, proxy).flat_map(|way| way.details(None))
}

pub(super) fn to_service<'a>(model: &'a Model, name: &'a str) -> impl Iterator<Item = RouteDetail> {
    let of_proxies = model.proxies.iter().flat_map(|(name, proxy)| ways_of_proxy(name, proxy));
    let of_services =
        model.services.iter().flat_map(|(name, service)| ways(None, name, service.settings.routes.iter()));
    of_proxies.chain(of_services).flat_map(move |way| way.details(Some(name)))
}

fn in_words(matches: &Match) -> String {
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
    let parts: Vec<_> = (!hosts.is_empty())
        .then(|| format!("host {}", hosts.join(" or ")))
        .into_iter()
        .chain(path)
        .chain(headers)
        .chain(query)
        .collect();
    if parts.is_empty() { "every request".into() } else { parts.join(", ") }
}
