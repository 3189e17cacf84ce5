//! One of a proxy's `listeners`.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::net::SocketAddr;

use steerway_model::config::formats::{Choice, OneOf, SocketAddress, Spanned, WithSpan};
use steerway_model::config::{Config, Definitions, Fields, Format, Json, Node, Reader, Section, quoted};
use steerway_model::{
    Backend, ChainRoute, DownstreamTls, FilterChain, Host, HostPattern, ListenerPatch, NetworkFilter,
    Policies, Route, RouteList, SocketProtocol, UdpProxy, UpstreamOverride, routes_by_host,
};
use steerway_policy::ListenerPolicies;

use super::backends::Backends;
use super::defaults::Defaults;
use super::route::Routes;
use super::tls::DownstreamTlsConfig;

/// The limit for one listener, once each host has its own copy of the routes that apply to it.
const MAX_EXPANDED_ROUTES: usize = 200_000;

/// Ends the warning for a route that is left out of the IR, where `plan` cannot find it.
pub const SHADOWED_SERVER_NAME: &str = "gets here: an earlier route takes them all";

#[derive(Default, Config)]
#[config(id = "listener", called = "a listener", prepare, build = ListenerDefinition)]
pub(super) struct ListenerConfig {
    /// `ip:port`.
    #[key(format = WithSpan<ListenAddress>, required = "0.0.0.0:8080")]
    address: Option<Spanned<SocketAddr>>,
    /// Default: http, which takes HTTP/2 and gRPC too. `tls` routes connections by their server name.
    #[key(format = ListenerProtocol)]
    protocol: ListenerProtocol,
    /// The listener's certificate. Without one, a `tls` listener does TLS passthrough.
    #[key(format = DownstreamTlsConfig)]
    tls: Option<DownstreamTls>,
    /// For `http` and `tls`. The first match wins.
    #[key(format = Routes)]
    routes: Option<Vec<Spanned<Route>>>,
    /// For `tcp` and `udp`: a service, or a map of services to weights.
    #[key(format = Backends)]
    to: Option<Vec<Backend>>,
    /// Policies that the listener's routes inherit.
    #[key(format = Defaults)]
    defaults: Policies,
    #[key(flatten = ListenerPolicies)]
    policies: Policies,
}

pub(super) struct ListenerDefinition {
    pub(super) address: Spanned<SocketAddr>,
    pub(super) socket_protocol: SocketProtocol,
    /// `None` if the listener has errors.
    pub(super) patch: Option<ListenerPatch>,
}

impl ListenerConfig {
    /// The protocol decides how `routes` and `to` are read.
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        let protocol = if fields.has("protocol") {
            ListenerProtocol::peek(*fields, "protocol")
        } else {
            Some(ListenerProtocol::Http)
        };
        let is_http = protocol == Some(ListenerProtocol::Http);
        reader.context.section = if is_http { Section::HttpListener } else { Section::TcpListener };
        reader.context.owner = fields.get("address").and_then(Node::scalar).unwrap_or_default().into();
        reader.context.is_behind_proxies = fields.has("trusted_proxies");
        if protocol.is_some() && !is_http {
            reader.exclude(
                fields,
                "trusted_proxies",
                "are for HTTP: they send a header",
                "use `proxy_protocol`",
            );
        }
        match protocol {
            Some(ListenerProtocol::Udp) => super::udp::prepare_listener(fields, reader),
            Some(ListenerProtocol::Tcp) => {
                reader.exclude(fields, "routes", "are for HTTP and TLS", "give a tcp listener `to: SERVICE`");
                reader.require(*fields, "to", "SERVICE");
            }
            Some(ListenerProtocol::Http | ListenerProtocol::Tls) => {
                let fix = "write `routes: [{to: SERVICE}]`, or `protocol: tcp`";
                reader.exclude(fields, "to", "is for tcp and udp listeners", fix);
                reader.require(*fields, "routes", "[{to: SERVICE}]");
            }
            None => ["routes", "to"].into_iter().for_each(|key| fields.hide(key)),
        }
    }

    fn build(self, fields: Fields, reader: &mut Reader) -> Option<ListenerDefinition> {
        let Self { address, protocol, tls, routes, to, defaults, mut policies } = self;
        policies.inherit(&defaults);
        let only = |filter| vec![FilterChain::new(None, tls.clone(), filter)];
        let filter_chains = match protocol {
            ListenerProtocol::Http => routes.map(|routes| only(http(routes, fields, reader))),
            ListenerProtocol::Tcp => to.map(|backends| only(NetworkFilter::TcpProxy(backends))),
            ListenerProtocol::Udp => to.map(|backends| only(NetworkFilter::UdpProxy(UdpProxy { backends }))),
            ListenerProtocol::Tls => routes.map(|routes| sni_chains(routes, tls.as_ref(), fields, reader)),
        };
        let address = address?;
        let inspects_tls = protocol == ListenerProtocol::Tls;
        let patch = filter_chains.map(|chains| ListenerPatch {
            is_exclusive: true,
            policies,
            ..ListenerPatch::new(reader.origin(address.span), address.value, inspects_tls, chains)
        });
        let socket_protocol =
            if protocol == ListenerProtocol::Udp { SocketProtocol::Udp } else { SocketProtocol::Tcp };
        Some(ListenerDefinition { address, socket_protocol, patch })
    }
}

fn http(routes: Vec<Spanned<Route>>, fields: Fields, reader: &mut Reader) -> NetworkFilter<RouteList> {
    let list = RouteList::new(None, routes.into_iter().map(|route| route.value));
    if routes_by_host(&list.routes).flat_map(|(_, indices)| indices).nth(MAX_EXPANDED_ROUTES).is_some() {
        let problem = format!(
            "with a copy for each host, these are more than the limit of {MAX_EXPANDED_ROUTES} routes"
        );
        let fix = "give `hosts` to the routes that have none, or use several listeners";
        reader.error(fields.value_span("routes"), problem, fix);
    }
    NetworkFilter::Http(list)
}

/// Envoy picks the most specific server name. That is also the first match, once the names that an earlier route
/// covers are left out.
fn sni_chains(
    routes: Vec<Spanned<Route>>,
    tls: Option<&DownstreamTls>,
    fields: Fields,
    reader: &mut Reader,
) -> Vec<FilterChain<RouteList>> {
    if let Some(node) = fields.get("routes").filter(|node| node.is_empty_list()) {
        reader.error(node.span, "a tls listener needs a route", "add one, or remove the listener");
    }
    let upstream = if tls.is_some() { UpstreamOverride::None } else { UpstreamOverride::Passthrough };
    let mut chains = Vec::new();
    let mut taken = HashSet::new();
    for Spanned { span, value: route } in routes {
        let backends: Vec<_> = route
            .backends()
            .iter()
            .map(|backend| Backend { upstream: upstream.clone(), ..backend.clone() })
            .collect();
        for server_name in server_names(route.matches.hosts) {
            let covering = server_name.iter().flat_map(HostPattern::covering).map(Some);
            if covering.chain([None]).any(|name| taken.contains(&name)) {
                let name = server_name.map_or("any name".into(), |name| quoted(&name.0));
                let problem = format!("no connection for {name} {SHADOWED_SERVER_NAME}");
                reader.warn(span, problem, "move this route above that one");
                continue;
            }
            taken.insert(server_name.clone());
            chains.push(FilterChain {
                route: Some(ChainRoute { name: route.name.clone(), origin: route.origin.clone() }),
                ..FilterChain::new(server_name, tls.cloned(), NetworkFilter::TcpProxy(backends.clone()))
            });
        }
    }
    chains
}

/// The most specific first, and `None` for any.
fn server_names(mut hosts: Vec<HostPattern>) -> Vec<Option<HostPattern>> {
    hosts.sort_by_key(|host| Reverse(host.0.trim_start_matches('*').len()));
    if hosts.is_empty() { vec![None] } else { hosts.into_iter().map(Some).collect() }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum ListenerProtocol {
    #[default]
    Http,
    Tcp,
    Tls,
    Udp,
}

impl Choice for ListenerProtocol {
    type Value = Self;

    const WHAT: &str = "a listener's protocol";
    const WORDS: &[(&str, Self)] =
        &[("http", Self::Http), ("tcp", Self::Tcp), ("tls", Self::Tls), ("udp", Self::Udp)];
}

impl Format for ListenerProtocol {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        if let Some("grpc" | "http2" | "https") = node.scalar() {
            let fix = "write `http`: it takes HTTP/2 and gRPC too, and the key `tls` makes it HTTPS";
            return reader.refuse(node.span, "a listener's protocol is `http`, `tcp`, `tls` or `udp`", fix);
        }
        OneOf::<Self>::read(node, reader)
    }

    fn schema(definitions: &mut Definitions) -> Json {
        OneOf::<Self>::schema(definitions)
    }
}

struct ListenAddress;

impl Format for ListenAddress {
    type Value = SocketAddr;

    fn read(node: &Node, reader: &mut Reader) -> Option<SocketAddr> {
        let address = SocketAddress::read(node, reader)?;
        match address.host {
            Host::Ip(ip) => Some(SocketAddr::new(ip.to_canonical(), address.port)),
            Host::Dns(_) => reader.refuse(
                node.span,
                "Envoy listens on IP addresses, not on names",
                "write 127.0.0.1 for this machine alone, or 0.0.0.0 for all",
            ),
        }
    }

    fn schema(definitions: &mut Definitions) -> Json {
        SocketAddress::schema(definitions)
    }
}
