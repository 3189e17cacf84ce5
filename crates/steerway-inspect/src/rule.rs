//! One view of an HTTP route and of the TCP or UDP proxy of a filter chain.

use std::borrow::Cow;
use std::collections::HashMap;

use steerway_model::{
    Action, Backend, FilterChain, HostPattern, Listener, NetworkFilter, Origin, Policies, Route, RouteTable,
};
use steerway_policy::RoutePolicies;
use steerway_policy::redirects::RedirectUrl;

use crate::describe;

#[derive(Debug, Clone)]
pub struct Rule<'a> {
    /// `None` for the backends of a listener that has no routes.
    pub name: Option<&'a str>,
    pub origin: &'a Origin,
    pub kind: RuleKind<'a>,
    policies: &'a Policies,
}

#[derive(Debug, Clone)]
pub enum RuleKind<'a> {
    /// `table` is the label of the route table, where a listener has several.
    Http {
        route: &'a Route,
        table: Option<&'a str>,
    },
    /// `None` among the names stands for any other.
    Tcp {
        server_names: Vec<Option<&'a HostPattern>>,
        is_by_name: bool,
        backends: &'a [Backend],
    },
    Udp {
        backends: &'a [Backend],
    },
}

impl<'a> Rule<'a> {
    pub fn of_route(route: &'a Route, table: Option<&'a str>) -> Self {
        let kind = RuleKind::Http { route, table };
        Self { name: Some(&route.name), origin: &route.origin, kind, policies: &route.policies }
    }

    /// `None` for a chain with HTTP routes.
    pub(crate) fn of_chain(listener: &'a Listener, chain: &'a FilterChain<RouteTable>) -> Option<Self> {
        let kind = match &chain.filter {
            NetworkFilter::Http(_) => return None,
            NetworkFilter::TcpProxy(backends) => {
                let server_names = vec![chain.server_name.as_ref()];
                RuleKind::Tcp { server_names, is_by_name: listener.inspects_tls, backends }
            }
            NetworkFilter::UdpProxy(proxy) => RuleKind::Udp { backends: &proxy.backends },
        };
        let (name, origin) = match &chain.route {
            Some(route) => (Some(&*route.name), &route.origin),
            None => (None, &listener.origin),
        };
        Some(Self { name, origin, kind, policies: &chain.policies })
    }

    /// The routes of each table in the order in which they are tried, and then the TCP or UDP proxies.
    pub fn of_listener(listener: &'a Listener) -> impl Iterator<Item = Self> {
        let of_table = |table: &'a RouteTable| {
            table.routes.iter().map(|route| Self::of_route(route, table.label.as_deref()))
        };
        listener.route_tables().into_iter().flat_map(of_table).chain(Self::of_chains(listener))
    }

    /// The chains of one route become one rule again. A wider server name comes after a narrower one.
    fn of_chains(listener: &'a Listener) -> Vec<Self> {
        let mut rules = Vec::<Self>::new();
        let mut by_name = HashMap::new();
        for rule in listener.filter_chains.iter().filter_map(|chain| Self::of_chain(listener, chain)) {
            let index = rule.name.map_or(rules.len(), |name| *by_name.entry(name).or_insert(rules.len()));
            match (rules.get_mut(index).map(|earlier| &mut earlier.kind), &rule.kind) {
                (Some(RuleKind::Tcp { server_names, .. }), RuleKind::Tcp { server_names: more, .. }) => {
                    server_names.extend(more);
                }
                _ => rules.push(rule),
            }
        }
        rules.sort_by_key(|rule| match &rule.kind {
            RuleKind::Tcp { server_names, .. } => {
                std::cmp::Reverse(server_names.iter().copied().map(HostPattern::specificity).min())
            }
            _ => std::cmp::Reverse(None),
        });
        rules
    }

    pub fn backends(&self) -> &'a [Backend] {
        match self.kind {
            RuleKind::Http { route, .. } => route.backends(),
            RuleKind::Tcp { backends, .. } | RuleKind::Udp { backends } => backends,
        }
    }

    /// Whether any traffic reaches a backend.
    pub fn forwards(&self) -> bool {
        self.backends().iter().any(Backend::gets_traffic)
    }

    /// Those that apply to its traffic, with the inherited ones.
    pub fn policies(&self) -> Cow<'a, Policies> {
        match self.kind {
            RuleKind::Http { route, .. } if route.backends().is_empty() => {
                let needs_backend = |key| RoutePolicies::keys_that_need_a_backend().any(|other| other == key);
                Cow::Owned(self.policies.filtered(|entry| !needs_backend(entry.key)))
            }
            RuleKind::Http { .. } => Cow::Borrowed(self.policies),
            _ => Cow::Owned(
                self.policies.filtered(|entry| entry.traits().is_for_connections || entry.is_failure()),
            ),
        }
    }

    pub fn matches(&self) -> String {
        match &self.kind {
            RuleKind::Http { route, .. } => describe::matches(&route.matches),
            RuleKind::Tcp { is_by_name: false, .. } => "every connection".into(),
            RuleKind::Tcp { server_names, .. } if server_names.contains(&None) => {
                "any other server name, or none".into()
            }
            RuleKind::Tcp { server_names, .. } => {
                let names: Vec<_> = server_names.iter().flatten().map(|name| &*name.0).collect();
                format!("server name {}", names.join(" or "))
            }
            RuleKind::Udp { .. } => "every datagram".into(),
        }
    }

    /// `forward`, `redirect`, `respond`, or `close` for a TCP or UDP proxy without a backend.
    pub fn action(&self) -> &'static str {
        match self.kind {
            _ if self.forwards() => "forward",
            RuleKind::Http { route: Route { action: Action::Redirect(_), .. }, .. } => "redirect",
            RuleKind::Http { route, .. } if RedirectUrl::whole(route).is_some() => "redirect",
            RuleKind::Http { .. } => "respond",
            _ => "close",
        }
    }

    /// Why gRPC clients fail every call that matches, if they do.
    pub(crate) fn failure_for_grpc(&self) -> Option<&'static str> {
        match self.kind {
            RuleKind::Http { route, .. } if route.is_generated() => Some("no route matches"),
            _ if self.action() == "redirect" => Some("gRPC clients cannot honour a redirect"),
            _ if !self.forwards() => Some("the route leads to no backend"),
            _ if steerway_policy::has_guard_not_for_grpc(self.policies) => {
                Some("gRPC clients cannot enforce the route's guard")
            }
            _ => None,
        }
    }

    /// The action of a service's route in words.
    pub fn does_for_grpc(&self) -> String {
        match self.failure_for_grpc() {
            Some(cause) => format!("fail with UNAVAILABLE, since {cause}"),
            None => describe::forwarding(self.backends(), "fail with UNAVAILABLE"),
        }
    }

    /// Its action in words.
    pub fn does(&self) -> String {
        match self.kind {
            RuleKind::Http { route, .. } => match (route.answering_policy(), route.policies.failure()) {
                (Some(key), _) => format!("let `{key}` answer"),
                (_, Some(cause)) => format!("{}, since {cause}", describe::action(&route.action)),
                _ => match RedirectUrl::whole(route) {
                    Some((status, url)) => format!("redirect with {status} to {url}"),
                    None => describe::action(&route.action),
                },
            },
            RuleKind::Tcp { backends, .. } => describe::forwarding(backends, "close the connection"),
            RuleKind::Udp { backends } => describe::forwarding(backends, "drop the datagrams"),
        }
    }
}
