//! Routes, of a listener or of a service.

use std::sync::Arc;

use super::keys;
use super::reader::{Caller, Fields, Mention, Reader};
use super::yaml::{Node, Value};
use crate::model::{Action, Filters, HeaderEdits, Match, Retry, RetryCode, Route, Target};

/// gRPC treats more as this many.
const GRPC_MAX_ATTEMPTS: u32 = 5;

/// The most that C core takes off a timeout that it gets from configuration.
const C_CORE_SHORTFALL: std::time::Duration = std::time::Duration::from_secs(2);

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
        let filters = Some(self.filters(fields, &matches, caller)).filter(|own| *own != Filters::default());
        let action = self.action(fields, &matches, caller)?;
        let route = Route { matches, timeout, retry, filters: filters.map(Arc::new), action };
        self.check_header_order(fields, &route);
        Some(route)
    }

    fn action(&mut self, fields: Fields, matches: &Match, caller: Caller) -> Option<Action> {
        let Some(key @ ("redirect" | "respond")) = self.one_of(fields, &["to", "redirect", "respond"]) else {
            return self.targets(fields, caller).map(Action::Forward);
        };
        for other in ["timeout", "retry", "request_headers", "rewrite", "mirror", "cors"] {
            self.forbid(
                fields,
                other,
                &format!("does nothing beside `{key}`"),
                "remove it: no backend is asked",
            );
        }
        let node = fields.get(key)?;
        if caller == Caller::Grpc {
            let problem = format!("gRPC clients cannot honour `{key}`: such a call fails with UNAVAILABLE");
            self.warn(node.span, problem, "to send it elsewhere, write `to`");
        }
        match key {
            "redirect" => self.redirect(node, matches).map(Action::Redirect),
            _ => self.number(node, keys::RESPONSE_STATUS)?.try_into().ok().map(Action::Respond),
        }
    }

    pub(super) fn not_for_grpc(&mut self, fields: Fields, key: &str, instead: &str) {
        if let Some(span) = fields.key_span(key) {
            self.warn(span, format!("gRPC clients cannot honour `{key}`; only Envoy does"), instead);
        }
    }

    /// Warns of these keys in a route that only gRPC clients get.
    pub(super) fn only_for_envoy(&mut self, fields: Fields, keys: &[&str], caller: Caller) {
        for key in keys.iter().filter(|_| caller == Caller::Grpc) {
            self.not_for_grpc(fields, key, "move it to a listener's route: Envoy never gets a service's");
        }
    }

    /// The `to` of a route or a TCP listener.
    pub(super) fn targets(&mut self, fields: Fields, caller: Caller) -> Option<Vec<Target>> {
        let node = self.require(fields, "to", "SERVICE")?;
        let weighted: Vec<_> = match &node.value {
            Value::Scalar { .. } => vec![(node, Some((1, None)))],
            Value::Map(entries) => {
                entries.iter().map(|(name, weight)| (name, self.share(weight, caller))).collect()
            }
            _ => {
                return self.expected(
                    node,
                    "a service or a split",
                    "`to: web`, or `to: {web: 90, web-next: 10}`",
                );
            }
        };
        let total: u64 = weighted
            .iter()
            .map(|(_, weight)| weight.as_ref().map_or(1, |(weight, _)| u64::from(*weight)))
            .sum();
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
            targets
                .extend(weight.map(|(weight, headers)| Target { headers, ..Target::new(service, weight) }));
        }
        targets.sort_by(|a, b| a.service.cmp(&b.service));
        Some(targets)
    }

    fn share(&mut self, node: &Node, caller: Caller) -> Option<(u32, Option<Arc<HeaderEdits>>)> {
        let Value::Map(_) = node.value else { return Some((self.number(node, keys::TARGET_WEIGHT)?, None)) };
        let fields = self.fields(node, &keys::TARGET)?;
        for key in ["request_headers", "response_headers"].iter().filter(|_| caller == Caller::TcpListener) {
            self.forbid(fields, key, "are for HTTP", "write only the weight");
        }
        let headers = Some(self.header_edits(fields, caller)).filter(|edits| !edits.is_empty()).map(Arc::new);
        Some((fields.get("weight").map_or(Some(1), |node| self.number(node, keys::TARGET_WEIGHT))?, headers))
    }

    fn retry(&mut self, node: &Node, caller: Caller) -> Option<Retry> {
        let fields = self.fields(node, &keys::RETRY)?;
        let mut retry = Retry::WRITTEN;
        fields.set("attempts", &mut retry.attempts, |node| self.number(node, keys::ATTEMPTS));
        fields.set("codes", &mut retry.codes, |node| {
            Some(self.each(node, |reader, code| reader.retry_code(code, caller)))
        });
        retry.codes.sort_unstable();
        retry.codes.dedup();
        retry.timeout = fields.get("timeout").and_then(|node| self.duration(node));
        retry.backoff = fields.get("backoff").and_then(|node| self.duration(node));
        self.only_for_envoy(fields, &["timeout"], caller);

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
