//! What a route changes in requests and responses: headers, rewrites, redirects and mirrors.

use std::collections::HashSet;

use super::fault::quoted;
use super::keys;
use super::reader::{Caller, Fields, Mention, Reader};
use super::yaml::{Node, Value};
use crate::model::{
    Filters, HeaderChange, HeaderEdit, HeaderEdits, Match, Mirror, PathMatch, PathRewrite, Redirect, Route,
    Target,
};

/// Of one `request_headers` or `response_headers`. Envoy refuses a whole table at 1,000.
const MAX_HEADER_EDITS: usize = 100;
const MAX_HEADER_NAME_BYTES: usize = 256;
/// Browsers remember a 301 for ever, also one that was a mistake.
const REDIRECT_STATUS: u16 = 302;

impl Reader {
    pub(super) fn filters(&mut self, route: Fields, matches: &Match, caller: Caller) -> Filters {
        let mut filters = Filters { headers: self.header_edits(route, caller), ..Filters::default() };
        if let Some(rewrite) = route.get("rewrite").and_then(|node| self.fields(node, &keys::REWRITE)) {
            filters.host = rewrite.get("host").and_then(|node| self.url_host(node));
            filters.path = self.new_path(rewrite, matches);
        }
        self.only_for_envoy(route, &["rewrite", "mirror", "cors"], caller);
        route.set("mirror", &mut filters.mirrors, |node| self.mirrors(node, caller));
        filters.cors = route.get("cors").and_then(|node| self.cors(node, matches));
        filters
    }

    /// Of a route, or of one of its services.
    pub(super) fn header_edits(&mut self, owner: Fields, caller: Caller) -> HeaderEdits {
        let keys = ["request_headers", "response_headers"];
        self.only_for_envoy(owner, &keys, caller);
        let [request, response] =
            keys.map(|key| owner.get(key).and_then(|node| self.edits(node)).unwrap_or_default());
        HeaderEdits { request, response }
    }

    /// Envoy applies a route's changes last, where anyone would expect its service's to win.
    pub(super) fn check_header_order(&mut self, fields: Fields, route: &Route) {
        let (Some(filters), Some(span)) = (&route.filters, fields.key_span("to")) else { return };
        let adds = |edit: &HeaderEdit| matches!(edit.change, HeaderChange::Add(_));
        for own in route.targets().iter().filter_map(|target| target.headers.as_ref()) {
            for (own, shared) in
                [(&own.request, &filters.headers.request), (&own.response, &filters.headers.response)]
            {
                for edit in own {
                    if shared.iter().any(|other| other.name == edit.name && !(adds(edit) && adds(other))) {
                        let problem = format!("both the route and a service change {}", quoted(&edit.name));
                        self.error(span, problem, "move the route's change to each service that needs it");
                    }
                }
            }
        }
    }

    fn edits(&mut self, node: &Node) -> Option<Vec<HeaderEdit>> {
        let fields = self.fields(node, &keys::HEADER_EDITS)?;
        let mut changes = Vec::new();
        for (key, change) in [("set", HeaderChange::Set as fn(_) -> _), ("add", HeaderChange::Add)] {
            for (name, value) in fields.get(key).and_then(|node| self.map(node)).unwrap_or_default() {
                changes.extend(self.text(value).map(|value| (name, change(value.into()))));
            }
        }
        let removed = fields.get("remove").and_then(|node| self.list(node)).unwrap_or_default();
        changes.extend(removed.iter().map(|name| (name, HeaderChange::Remove)));
        if changes.len() > MAX_HEADER_EDITS {
            let problem = format!("more than the limit of {MAX_HEADER_EDITS} changes");
            return self.refuse(node.span, problem, "leave some to the backend");
        }
        let (mut edits, mut set) = (Vec::new(), HashSet::new());
        for (name, change) in changes {
            let Some(edit) = self.edit(name, change) else { continue };
            if matches!(edit.change, HeaderChange::Set(_)) && !set.insert(edit.name.clone()) {
                self.error(
                    name.span,
                    "this header is set twice; letter case makes no difference",
                    "keep one",
                );
            }
            edits.push(edit);
        }
        Some(edits)
    }

    fn edit(&mut self, node: &Node, change: HeaderChange) -> Option<HeaderEdit> {
        let name = self.text(node)?;
        let edit = match name.len() {
            ..=MAX_HEADER_NAME_BYTES => HeaderEdit::new(name, change).map_err(String::from),
            _ => Err(format!("write a header's name in at most {MAX_HEADER_NAME_BYTES} bytes")),
        };
        let problem = || format!("the header {} cannot be changed like this", quoted(name));
        edit.map_or_else(|mend| self.refuse(node.span, problem(), mend), Some)
    }

    pub(super) fn redirect(&mut self, node: &Node, matches: &Match) -> Option<Redirect> {
        let fields = self.fields(node, &keys::REDIRECT)?;
        if ["scheme", "host", "port", "path", "path_prefix"].iter().all(|key| fields.get(key).is_none()) {
            self.error(
                node.span,
                "this redirect leads back to itself",
                "add a `scheme`, `host`, `port`, `path` or `path_prefix`",
            );
        }
        let mut status = REDIRECT_STATUS;
        fields.set("status", &mut status, |node| {
            let status = node.scalar().and_then(|text| text.parse().ok());
            (status.filter(|status| Redirect::STATUSES.contains(status)))
                .or_else(|| self.expected(node, "a redirect's status", "301, 302, 303, 307 or 308"))
        });
        Some(Redirect {
            scheme: fields.get("scheme").and_then(|node| self.choice(node, "a scheme", keys::SCHEMES)),
            host: fields.get("host").and_then(|node| self.url_host(node)),
            port: fields.get("port").and_then(|node| self.number(node, keys::PORT)?.try_into().ok()),
            path: self.new_path(fields, matches),
            status,
        })
    }

    fn new_path(&mut self, fields: Fields, matches: &Match) -> Option<PathRewrite> {
        let (key, rewrite): (_, fn(_) -> _) = match self.one_of(fields, &["path", "path_prefix"])? {
            "path" => ("path", PathRewrite::Whole),
            key => (key, PathRewrite::Prefix),
        };
        if matches!(matches.path, PathMatch::Regex(_)) {
            let mend = "match with `path_prefix` or `path_below`, or replace the whole `path`";
            self.forbid(fields, "path_prefix", "has no prefix to replace in a regex", mend);
        }
        let node = fields.get(key)?;
        let path = self.text(node)?;
        (rewrite(path.into()).checked())
            .map_or_else(|mend| self.refuse(node.span, format!("{} is not a path", quoted(path)), mend), Some)
    }

    fn mirrors(&mut self, node: &Node, caller: Caller) -> Option<Vec<Mirror>> {
        let shares: Vec<_> = match &node.value {
            Value::Scalar { .. } => vec![(node, Some(1_000_000))],
            Value::Map(entries) => {
                entries.iter().map(|(name, share)| (name, self.per_million(share))).collect()
            }
            _ => {
                return self.expected(
                    node,
                    "a service or percentages",
                    "`mirror: web`, or `mirror: {web: 5}`",
                );
            }
        };
        let mut mirrors = Vec::new();
        for (name, share) in shares {
            let Some(service) = self.name(name) else { continue };
            self.mentions.push(Mention { service: service.clone(), span: name.span, caller });
            mirrors.extend(share.map(|per_million| Mirror { target: Target::new(service, 1), per_million }));
        }
        mirrors.sort_by(|a, b| a.target.service.cmp(&b.target.service));
        Some(mirrors)
    }

    fn per_million(&mut self, node: &Node) -> Option<u32> {
        let percent = node.scalar().and_then(|text| text.parse::<f64>().ok());
        (percent.filter(|percent| (0.0..=100.0).contains(percent)))
            .map(|percent| (percent * 10_000.0).round() as u32)
            .or_else(|| {
                self.expected(node, "a percentage from 0 to 100", "a number without `%`, as in 5 or 0.1")
            })
    }
}
