//! A route's `match`.

use super::fault::quoted;
use super::keys;
use super::reader::{Caller, Fields, Reader};
use super::yaml::{Node, Value};
use crate::model::{Host, HostPattern, Match, PathMatch, ValueMatch};
use crate::source::checks::pattern;

/// Envoy's limit.
const MAX_PARAMETER_NAME_BYTES: usize = 1024;

impl Reader {
    pub(super) fn matches(&mut self, node: &Node, caller: Caller) -> Option<Match> {
        let fields = self.fields(node, &keys::MATCH)?;
        let mut matches = Match::default();
        if let Some(hosts) = fields.get("hosts") {
            matches.hosts = self.hosts(hosts).unwrap_or_default();
            if caller == Caller::Grpc {
                self.not_for_grpc(
                    fields,
                    "hosts",
                    "remove it: for them the host is always the service's own name",
                );
            }
        }

        self.one_of(fields, &["path", "path_prefix", "path_below", "path_regex"]);
        fields.set("path", &mut matches.path, |node| self.route_path(node).map(PathMatch::Exact));
        fields.set("path_prefix", &mut matches.path, |node| self.route_path(node).map(PathMatch::Prefix));
        fields.set("path_below", &mut matches.path, |node| {
            self.route_path(node).as_deref().map(PathMatch::segments)
        });
        fields.set("path_regex", &mut matches.path, |node| self.regex(node).map(PathMatch::Regex));

        if let Some(method) = fields.get("method").and_then(|node| self.matched_method(node)) {
            matches.headers.insert(":method".into(), ValueMatch::Exact(method));
        }
        self.match_headers(fields, caller, &mut matches);
        for (name, value) in fields.get("query").and_then(|node| self.map(node)).unwrap_or_default() {
            let (name, value) = (self.parameter_name(name), self.value_match(value));
            matches.query.extend(name.zip(value));
        }
        if caller == Caller::Grpc {
            for key in ["method", "query"] {
                self.not_for_grpc(fields, key, "match on the path or on text metadata");
            }
        }
        Some(matches)
    }

    fn match_headers(&mut self, fields: Fields, caller: Caller, matches: &mut Match) {
        for (name, value) in fields.get("headers").and_then(|node| self.map(node)).unwrap_or_default() {
            let (Some(header), Some(value)) = (self.header_name(name), self.value_match(value)) else {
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
            if matches.headers.insert(header, value).is_some() {
                self.error(
                    name.span,
                    "this header is matched twice; letter case makes no difference",
                    "keep one",
                );
            }
        }
    }

    fn value_match(&mut self, node: &Node) -> Option<ValueMatch> {
        let Value::Map(_) = node.value else { return self.header_value(node).map(ValueMatch::Exact) };
        let fields = self.fields(node, &keys::REGEX)?;
        self.require(fields, "regex", "'v[0-9]+'").and_then(|node| self.regex(node)).map(ValueMatch::Regex)
    }

    fn parameter_name(&mut self, node: &Node) -> Option<String> {
        let name = self.text(node)?;
        let is_plain = name.bytes().all(|byte| byte.is_ascii_graphic() && !b"=&#".contains(&byte));
        if !is_plain || !(1..=MAX_PARAMETER_NAME_BYTES).contains(&name.len()) {
            let mend = format!(
                "write it as in a URL, in at most {MAX_PARAMETER_NAME_BYTES} bytes and without `=` or `&`"
            );
            return self.refuse(node.span, format!("{} is not a parameter's name", quoted(name)), mend);
        }
        Some(name.into())
    }

    pub(super) fn method(&mut self, node: &Node) -> Option<String> {
        let method = self.text(node)?;
        if http::Method::try_from(method).is_err() {
            return self.refuse(
                node.span,
                format!("{} is not a method", quoted(method)),
                "write one, such as GET",
            );
        }
        Some(method.to_ascii_uppercase())
    }

    fn matched_method(&mut self, node: &Node) -> Option<String> {
        match self.method(node)? {
            any if any == "*" => {
                self.refuse(node.span, "`*` is not a method", "remove `method` to match any")
            }
            method => Some(method),
        }
    }

    /// Empty for any host, and `None` if one is wrong.
    pub(super) fn hosts(&mut self, node: &Node) -> Option<Vec<HostPattern>> {
        let items = self.list(node)?;
        if items.is_empty() {
            let mend = "name a host, or remove `hosts` to match any";
            return self.refuse(node.span, "an empty list of hosts matches nothing", mend);
        }
        let hosts = Some(self.each(node, Self::host_pattern)).filter(|hosts| hosts.len() == items.len())?;
        Some(if hosts.iter().any(|host| host.0 == "*") { Vec::new() } else { hosts })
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
        // Envoy strips the trailing dot from a request's host.
        Some(HostPattern(text.trim_end_matches('.').into()))
    }
}
