//! Parts of the IR in words. The values of headers and parameters are left out, since they may be tokens.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use steerway_model::{
    Action, Backend, ClusterRef, Condition, DirectResponse, FilterChain, Listener, Match, NetworkFilter,
    Origin, PathMatch, Policies, PolicyEntry, Redirect, RouteTable, Test, Traffic, ValueMatch,
};
use steerway_policy::Policy;
use steerway_policy::mirror::Mirrors;
use steerway_util::text::{count, list_some};

const MAX_LISTED: usize = 5;

/// A policy that is in effect.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct AppliedPolicy {
    /// The policy's key, or `(invalid)` where the route fails closed.
    pub key: String,
    /// A summary without secrets. It is `false` where an inherited policy is turned off.
    pub value: String,
    /// Where it is set: a file and line, or an object. A policy that combines two has both.
    pub defined: Vec<String>,
}

/// `of_node` is the origin of the policies that are a part of the node's own definition.
pub fn policies(policies: &Policies, of_node: &Origin) -> Vec<AppliedPolicy> {
    policies.entries().iter().map(|entry| policy(entry, of_node)).collect()
}

pub(crate) fn policy(entry: &PolicyEntry, of_node: &Origin) -> AppliedPolicy {
    let (first, second) = &entry.origins;
    let first = if matches!(first, Origin::Generated) { of_node } else { first };
    AppliedPolicy {
        key: entry.key.into(),
        value: entry.value.as_ref().map_or("false".into(), |value| value.summary()),
        defined: [first].into_iter().chain(second.as_deref()).map(Origin::to_string).collect(),
    }
}

/// The settings of the listener itself, without those that its routes inherit.
pub fn listener_policies(listener: &Listener) -> Vec<AppliedPolicy> {
    let own = listener.policies().filtered(|entry| entry.value.is_some() && !entry.traits().is_for_routes);
    policies(&own, &listener.origin)
}

/// The address, which a TCP and a UDP listener may share.
pub fn listener(listener: &Listener) -> String {
    format!("{}{}", listener.address, listener.udp_proxy().map_or("", |_| "/udp"))
}

pub(crate) fn protocol(listener: &Listener, chain: &FilterChain<RouteTable>) -> &'static str {
    match (&chain.filter, &chain.tls) {
        (NetworkFilter::Http(_), Some(_)) => "https",
        (NetworkFilter::Http(_), None) => "http",
        (NetworkFilter::TcpProxy(_), Some(_)) => "tls",
        (NetworkFilter::TcpProxy(_), None) if listener.inspects_tls => "tls passthrough",
        (NetworkFilter::TcpProxy(_), None) => "tcp",
        (NetworkFilter::UdpProxy(_), _) => "udp",
    }
}

pub fn matches(matches: &Match) -> String {
    let Match { hosts, path, headers, query, conditions, filter_chain, is_for_plain_http } = matches;
    let mut parts = Vec::new();
    if !hosts.is_empty() {
        parts.push(format!("host {}", hosts.iter().map(|host| &*host.0).collect::<Vec<_>>().join(" or ")));
    }
    if *path != PathMatch::default() {
        parts.push(self::path(path));
    }
    parts.extend(headers.iter().map(|(name, value)| match value {
        ValueMatch::Exact(text) if is_public_header(name) => format!("{} {text}", &name[1..]),
        ValueMatch::Regex(pattern) if is_public_header(name) => format!("{} ~ {pattern}", &name[1..]),
        ValueMatch::Exact(_) => format!("a value of the header {name}"),
        ValueMatch::Regex(_) => format!("a pattern of the header {name}"),
    }));
    parts.extend(query.iter().map(|(name, value)| match value {
        ValueMatch::Exact(_) => format!("a value of the parameter {name}"),
        ValueMatch::Regex(_) => format!("a pattern of the parameter {name}"),
    }));
    parts.extend(conditions.iter().map(condition));
    parts.extend(filter_chain.as_ref().map(|name| match name {
        ValueMatch::Exact(name) => format!("the filter chain {name}"),
        ValueMatch::Regex(pattern) => format!("a filter chain ~ {pattern}"),
    }));
    parts.extend(is_for_plain_http.then(|| "unless a proxy got it over HTTPS".into()));
    if parts.is_empty() { "every request".into() } else { parts.join(", ") }
}

pub(crate) fn condition(Condition { subject, test }: &Condition) -> String {
    match test {
        Test::Matches(_) => format!("a pattern of the {subject}"),
        Test::Differs(_) | Test::DiffersOrAbsent(_) => format!("not a pattern of the {subject}"),
        Test::Present => format!("any {subject}"),
        Test::Absent => format!("no {subject}"),
    }
}

/// Whether its value is no secret. `:path` has the query.
pub(crate) fn is_public_header(name: &str) -> bool {
    [":authority", ":method", ":scheme"].contains(&name)
}

pub(crate) fn path(path: &PathMatch) -> String {
    match path {
        PathMatch::Exact(path) => format!("path {path}"),
        PathMatch::Prefix(prefix) => format!("path {prefix}*"),
        PathMatch::Segments(path) => format!("path {path} and below"),
        PathMatch::Regex(pattern) => format!("path ~ {pattern}"),
    }
}

pub(crate) fn action(action: &Action) -> String {
    match action {
        Action::Forward(backends) => forwarding(backends, "respond with 500"),
        Action::Redirect(Redirect { scheme, host, port, path, status }) => {
            let parts = [
                scheme.map(|scheme| format!("scheme {scheme}")),
                host.as_ref().map(|host| format!("host {host}")),
                port.map(|port| format!("port {port}")),
                path.as_ref().map(ToString::to_string),
            ];
            match parts.into_iter().flatten().collect::<Vec<_>>() {
                parts if parts.is_empty() => format!("redirect with {status} to the same URL"),
                parts => format!("redirect with {status} to {}", parts.join(", ")),
            }
        }
        Action::Respond(DirectResponse { status, body: None }) => format!("respond with {status}"),
        Action::Respond(DirectResponse { status, body: Some(body) }) => {
            format!("respond with {status} and a body of {}", count(body.len(), "byte"))
        }
    }
}

/// `refusal` is what happens to the share of the backends that are not valid.
pub(crate) fn forwarding(backends: &[Backend], refusal: &str) -> String {
    let (invalid, valid): (Vec<_>, Vec<_>) = shares(backends).partition(|(backend, _)| backend.is_invalid());
    let failing: f64 = invalid.iter().map(|(_, share)| share).sum();
    if valid.iter().all(|(_, share)| *share == 0.0) {
        return format!("{refusal}, since there is no valid backend");
    }
    let with_share = |(backend, share): &(&Backend, f64)| match backends {
        [_] => backend.service.to_string(),
        _ => format!("{} ({})", backend.service, percent(*share)),
    };
    let mut text = format!("forward to {}", valid.iter().map(with_share).collect::<Vec<_>>().join(", "));
    if failing > 0.0 {
        text += &format!("; for {}, {refusal}, since that backend is not valid", percent(failing));
    }
    text
}

/// Each backend with its percentage.
pub fn shares(backends: &[Backend]) -> impl Iterator<Item = (&Backend, f64)> {
    let total: f64 = backends.iter().map(|backend| f64::from(backend.weight)).sum();
    backends.iter().map(move |backend| (backend, f64::from(backend.weight) * 100.0 / total.max(1.0)))
}

/// The percentage of a route's requests that a policy may send to this cluster.
pub fn percent_of_policy(policies: &Policies, cluster: ClusterRef<'_>) -> f64 {
    let mut mirrors = Mirrors::get(policies).into_iter().flat_map(|mirrors| &mirrors.0);
    let mirror =
        mirrors.find(|mirror| cluster.traffic == Traffic::Mirrored && mirror.service == *cluster.service);
    mirror.map_or(100.0, |mirror| f64::from(mirror.per_million) / 1e4)
}

/// A small share is not rounded to zero.
pub fn percent(share: f64) -> String {
    let scale = if (1.0..=99.0).contains(&share) { 10.0 } else { 10_000.0 };
    format!("{}%", (share * scale).round() / scale)
}

/// The first few items, and a count of the rest.
pub(crate) fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    list_some(items.into_iter().map(|item| item.to_string()), MAX_LISTED)
}
