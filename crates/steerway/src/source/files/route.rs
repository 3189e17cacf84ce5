//! Routes, of a listener or of a service.

use super::fault::quoted;
use super::keys;
use super::reader::{Fields, Mention, Reader};
use super::yaml::{Node, Value};
use crate::model::{
    Action, Host, HostPattern, Match, PathMatch, Retry, RetryCode, Route, Target, ValueMatch,
};
use crate::source::checks::pattern;

/// gRPC treats more as this many.
const GRPC_MAX_ATTEMPTS: u32 = 5;

/// The most that C core takes off a timeout that it gets from configuration.
const C_CORE_SHORTFALL: std::time::Duration = std::time::Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Caller {
    Envoy,
    TcpListener,
    Grpc,
    /// Not a caller, but a service that takes over its endpoints.
    Failover,
}

impl Reader {
    pub(super) fn routes(&mut self, node: &Node, caller: Caller) -> Vec<Route> {
        let mut catch_all = None;
        self.each(node, |reader, item| {
            let faults = reader.faults.len();
            let route = reader.route(item, caller)?;
            match catch_all {
                Some(line) => {
                    let problem = format!("no request gets here: the route on line {line} takes them all");
                    reader.warn(item.span, problem, "move this route above that one");
                }
                None if route.matches.takes_everything() && reader.faults.len() == faults => {
                    catch_all = Some(item.span.line)
                }
                None => {}
            }
            Some(route)
        })
    }

    fn route(&mut self, node: &Node, caller: Caller) -> Option<Route> {
        let fields = self.fields(node, &keys::ROUTE)?;
        let matches = fields.get("match").and_then(|node| self.matches(node, caller)).unwrap_or_default();
        let timeout = fields.get("timeout").and_then(|node| self.duration_or_zero(node));
        let is_cut_short = timeout.is_some_and(|timeout| !timeout.is_zero() && timeout < C_CORE_SHORTFALL);
        if let Some(node) = fields.get("timeout").filter(|_| caller == Caller::Grpc && is_cut_short) {
            let problem = "gRPC clients built on C core take 1 to 2 s off this timeout, so their calls may fail at once";
            self.warn(
                node.span,
                problem,
                "if Python, C++, Ruby or PHP clients dial this service, set the deadline in their code",
            );
        }
        let retry = fields.get("retry").and_then(|node| self.retry(node, caller)).unwrap_or_default();
        Some(Route {
            matches,
            timeout,
            retry,
            filters: None,
            action: Action::Forward(self.targets(fields, caller)?),
        })
    }

    /// The `to` of a route or a TCP listener.
    pub(super) fn targets(&mut self, fields: Fields, caller: Caller) -> Option<Vec<Target>> {
        let node = self.require(fields, "to", "SERVICE")?;
        let weighted: Vec<_> = match &node.value {
            Value::Scalar { .. } => vec![(node, Some(1))],
            Value::Map(entries) => entries
                .iter()
                .map(|(name, weight)| (name, self.number(weight, keys::TARGET_WEIGHT)))
                .collect(),
            _ => {
                return self.expected(
                    node,
                    "a service or a split",
                    "`to: web`, or `to: {web: 90, web-next: 10}`",
                );
            }
        };
        let total: u64 = weighted.iter().map(|(_, weight)| u64::from(weight.unwrap_or(1u32))).sum();
        if total == 0 || total > u32::MAX.into() {
            self.error(
                node.span,
                format!("the weights add up to {total}"),
                "keep their sum from 1 to 4294967295",
            );
        }
        let mut targets = Vec::new();
        for (name, weight) in weighted {
            let Some(service) = self.name(name) else { continue };
            self.mentions.push(Mention { service: service.clone(), span: name.span, caller });
            targets.extend(weight.map(|weight| Target::new(service, weight)));
        }
        targets.sort_by(|a, b| a.service.cmp(&b.service));
        Some(targets)
    }

    fn matches(&mut self, node: &Node, caller: Caller) -> Option<Match> {
        let fields = self.fields(node, &keys::MATCH)?;
        let mut matches = Match::default();
        if let Some(hosts) = fields.get("hosts") {
            if matches!(&hosts.value, Value::List(items) if items.is_empty()) {
                self.error(
                    hosts.span,
                    "an empty list of hosts matches nothing",
                    "name a host, or remove `hosts` to match any",
                );
            }
            matches.hosts = self.each(hosts, Self::host_pattern);
            if matches.hosts.iter().any(|host| host.0 == "*") {
                matches.hosts.clear();
            }
            if caller == Caller::Grpc {
                self.not_for_grpc(
                    fields,
                    "hosts",
                    "remove it: for them the host is always the service's own name",
                );
            }
        }

        let mut path_keys =
            ["path", "path_prefix", "path_regex"].into_iter().filter(|key| fields.get(key).is_some());
        if let Some(first) = path_keys.next() {
            path_keys.for_each(|key| {
                self.forbid(
                    fields,
                    key,
                    &format!("cannot stand beside `{first}`"),
                    "keep one, or write two routes",
                )
            });
        }
        fields.set("path", &mut matches.path, |node| self.route_path(node).map(PathMatch::Exact));
        fields.set("path_prefix", &mut matches.path, |node| self.route_path(node).map(PathMatch::Prefix));
        fields.set("path_regex", &mut matches.path, |node| self.regex(node).map(PathMatch::Regex));

        for (name, value) in fields.get("headers").and_then(|node| self.map(node)).unwrap_or_default() {
            let (Some(header), Some(value)) = (self.header_name(name), self.header_value(value)) else {
                continue;
            };
            if caller == Caller::Grpc && (header.ends_with("-bin") || header.starts_with(':')) {
                self.warn(
                    name.span,
                    "gRPC clients cannot match on this header",
                    "match on the path or on text metadata",
                );
            }
            if caller == Caller::Envoy && header.contains('_') {
                self.warn(
                    name.span,
                    "listeners answer 400 to a header with `_` in its name",
                    "use `-` in its place",
                );
            }
            if matches.headers.insert(header, ValueMatch::Exact(value)).is_some() {
                self.error(
                    name.span,
                    "this header is matched twice; letter case makes no difference",
                    "keep one",
                );
            }
        }
        Some(matches)
    }

    fn route_path(&mut self, node: &Node) -> Option<String> {
        let path = self.url_path(node)?;
        if path.contains(['?', '#']) {
            return self.refuse(
                node.span,
                "a path is matched without its query",
                "remove all from the `?` or `#` on",
            );
        }
        if path.ends_with('*') {
            self.warn(
                node.span,
                "a `*` in a path is matched as it is",
                "for all paths below, use `path_prefix` without it",
            );
        }
        Some(path)
    }

    pub(super) fn regex(&mut self, node: &Node) -> Option<String> {
        let regex = self.text(node)?;
        match pattern::check(regex) {
            Ok(()) => Some(regex.into()),
            Err(cause) => self.refuse(node.span, format!("not a valid regex: {cause}"), pattern::MEND),
        }
    }

    fn host_pattern(&mut self, node: &Node) -> Option<HostPattern> {
        let text = self.text(node)?.to_ascii_lowercase();
        let is_valid = match text.strip_prefix("*.") {
            Some(domain) => matches!(domain.parse(), Ok(Host::Dns(_))),
            None if text.starts_with('[') => {
                text.trim_matches(['[', ']']).parse::<std::net::Ipv6Addr>().is_ok()
            }
            None => text == "*" || (!text.contains(':') && text.parse::<Host>().is_ok()),
        };
        if !is_valid {
            let mend = "write `shop.example.com` or \"*.example.com\", with no scheme, port or path: any port matches";
            return self.refuse(node.span, format!("{} is not a host", quoted(&text)), mend);
        }
        Some(HostPattern(text))
    }

    fn retry(&mut self, node: &Node, caller: Caller) -> Option<Retry> {
        let fields = self.fields(node, &keys::RETRY)?;
        let mut retry = Retry::default();
        fields.set("attempts", &mut retry.attempts, |node| self.number(node, keys::ATTEMPTS));
        fields.set("codes", &mut retry.codes, |node| {
            Some(self.each(node, |reader, code| reader.retry_code(code, caller)))
        });
        retry.codes.sort_unstable();
        retry.codes.dedup();

        if let Some(attempts) = fields.get("attempts").filter(|_| caller == Caller::Grpc) {
            if retry.attempts > GRPC_MAX_ATTEMPTS {
                self.warn(attempts.span, "gRPC clients make at most 5 attempts", "write 5 or fewer");
            } else if retry.attempts > 1 && fields.get("codes").is_none() {
                self.warn(
                    attempts.span,
                    "gRPC clients cannot honour `attempts` without `codes`",
                    "add `codes: [unavailable]`",
                );
            }
        }
        Some(retry)
    }

    fn retry_code(&mut self, node: &Node, caller: Caller) -> Option<RetryCode> {
        let code = match node.scalar().and_then(|text| text.parse::<u32>().ok()) {
            Some(status) if keys::RETRY_STATUS.contains(&status) => RetryCode::HttpStatus(status),
            Some(_) => {
                return self.expected(
                    node,
                    "an HTTP status from 400 to 599",
                    "a gRPC status by name, as in `unavailable`",
                );
            }
            None => self.choice(node, "a code that can be retried", keys::RETRY_CODES)?,
        };
        if caller == Caller::Grpc && !matches!(code, RetryCode::Grpc(_)) {
            self.warn(
                node.span,
                "gRPC clients cannot retry on HTTP codes",
                "name a gRPC status, such as `unavailable`",
            );
        }
        Some(code)
    }
}
