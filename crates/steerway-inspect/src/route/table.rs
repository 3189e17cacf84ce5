//! The route that a request takes in a route table, with the second look of `request.lua` at escapes.

use steerway_model::{
    HostPattern, PathMatch, Route, RouteTable, merge_slashes, unescape_signs, unescape_slashes,
};

use super::matching::RoutedRequest;
use super::report::RouteReport;
use crate::normalize::{has_dots_and_parameters, without_parameters};
use crate::rule::Rule;

/// Past this many, the routes of other hosts are only counted.
const MAX_LISTED_OF_OTHER_HOSTS: usize = 20;

/// The routes that apply to one host.
pub(super) struct HostRoutes<'a> {
    table: &'a RouteTable,
    /// The request's host, and the wildcards that cover it.
    patterns: Vec<HostPattern>,
}

pub(super) struct Matched<'a> {
    pub(super) route: &'a Route,
    /// The form of the route's path that matched.
    pub(super) path: PathMatch,
}

/// What `request.lua` makes of a path with escapes.
pub(super) enum Decoding<'a> {
    Unchanged,
    Refused(&'static str),
    /// The decoded path takes a route that reaches no backend, or none.
    Rerouted(String, Option<Matched<'a>>),
}

impl<'a> HostRoutes<'a> {
    pub(super) fn new(table: &'a RouteTable, host: &str) -> Self {
        let host = HostPattern(host.to_ascii_lowercase());
        // A wildcard stands for at least one character.
        Self { table, patterns: host.covering().filter(|pattern| pattern.0.len() <= host.0.len()).collect() }
    }

    pub(super) fn domain(&self) -> &str {
        let is_named = |pattern: &&HostPattern| {
            self.table.virtual_hosts.iter().any(|host| host.domains.contains(&pattern.0))
        };
        self.patterns.iter().find(is_named).map_or("*", |pattern| &pattern.0)
    }

    fn applies(&self, route: &Route) -> bool {
        route.matches.hosts.is_empty() || route.matches.hosts.iter().any(|host| self.patterns.contains(host))
    }

    /// With a report, it records why the earlier routes do not match.
    pub(super) fn first_match(
        &self,
        request: &RoutedRequest<'_>,
        report: Option<&mut RouteReport>,
    ) -> Option<Matched<'a>> {
        let mut mismatches = Vec::new();
        let mut matched = None;
        for route in &self.table.routes {
            let outcome =
                self.applies(route).then(|| request.try_match(&route.matches, route.decoded_paths()));
            if let Some(Ok(path)) = outcome {
                matched = Some(Matched { route, path });
                break;
            }
            mismatches.push((route, outcome.and_then(Result::err)));
        }
        let Some(report) = report else { return matched };
        let lists_other_hosts =
            mismatches.iter().filter(|(_, why)| why.is_none()).count() <= MAX_LISTED_OF_OTHER_HOSTS;
        for (route, why) in mismatches {
            match why {
                Some(why) => report.skip(&Rule::of_route(route, None), why),
                None if route.is_generated() => {}
                None if lists_other_hosts => {
                    report.skip(&Rule::of_route(route, None), format!("the host is {}", self.patterns[0].0));
                }
                None => report.skipped_count += 1,
            }
        }
        matched
    }

    /// The routes of the host that a request can reach.
    pub(super) fn reachable(&self) -> impl Iterator<Item = &'a Route> {
        let domain = self.domain();
        let host = self.table.virtual_hosts.iter().find(|host| host.domains.iter().any(|own| own == domain));
        host.into_iter().flat_map(|host| &host.routes).map(|route| &**route)
    }
}

pub(super) fn decode_escapes<'a>(
    routes: &HostRoutes<'a>,
    first: &Matched<'a>,
    request: &RoutedRequest<'_>,
) -> Decoding<'a> {
    let has = |escape: &str| request.path.to_ascii_lowercase().contains(escape);
    let has_slash = has("%2f") || has("%5c");
    let path = if routes.reachable().any(Route::guards_signs) {
        unescape_signs(request.path)
    } else {
        request.path.into()
    };
    let has_escapes = has_slash || path != request.path;
    let has_parameters = request.path.contains(';')
        && (routes.reachable().any(Route::may_refuse)
            || request.path.split('/').any(has_dots_and_parameters));
    if first.route.backends().is_empty() || !(has_escapes || has_parameters) {
        return Decoding::Unchanged;
    }
    let mut decoded = merge_slashes(&unescape_slashes(&path));
    if decoded.split('/').any(|segment| matches!(segment, "." | "..") || has_dots_and_parameters(segment)) {
        return Decoding::Refused("decoded it has a segment . or ..");
    }
    if has("%2f")
        && has("%5c")
        && routes.reachable().any(|route| matches!(route.matches.path, PathMatch::Regex(_)))
    {
        return Decoding::Refused("they are of both a slash and a backslash");
    }
    if has_escapes && has_parameters {
        return Decoding::Refused("it has both");
    } else if has_parameters {
        decoded =
            merge_slashes(&request.path.split('/').map(without_parameters).collect::<Vec<_>>().join("/"));
    }
    let counts = if has_parameters { Route::may_refuse } else { Route::guards_signs };
    match routes.first_match(&RoutedRequest { path: &decoded, ..*request }, None) {
        Some(second) if std::ptr::eq(second.route, first.route) => Decoding::Unchanged,
        second if !has_slash && second.as_ref().is_none_or(|second| !counts(second.route)) => {
            Decoding::Unchanged
        }
        Some(second) if !second.route.backends().is_empty() || second.route.policies.has_guard() => {
            Decoding::Refused("decoded it takes another route")
        }
        second => Decoding::Rerouted(decoded, second),
    }
}
