//! Whether a route matches a request, and if not, why.

use http::HeaderMap;
use steerway_model::{Match, PathMatch, ValueMatch};

use crate::describe::is_public_header;
use crate::normalize::is_at_or_below;
use crate::re2;

/// A request as the router sees it.
#[derive(Clone, Copy)]
pub(super) struct RoutedRequest<'a> {
    pub(super) path: &'a str,
    /// Without the `?`.
    pub(super) query: Option<&'a str>,
    pub(super) headers: &'a HeaderMap,
    /// Such as `:method`, with their values.
    pub(super) pseudo_headers: &'a [(&'a str, &'a str)],
}

impl RoutedRequest<'_> {
    /// The path and the query.
    pub(super) fn target(&self) -> String {
        self.with_query(self.path)
    }

    pub(super) fn with_query(&self, path: &str) -> String {
        self.query.map_or_else(|| path.into(), |query| format!("{path}?{query}"))
    }

    /// Returns the form of the path that matches, or the first condition that is not met. Hosts are not looked at.
    pub(super) fn try_match(&self, matches: &Match, also: Option<PathMatch>) -> Result<PathMatch, String> {
        let Match { hosts: _, path, headers, query, is_for_plain_http } = matches;
        let matched = match also.filter(|other| self.path_mismatch(other).is_none()) {
            Some(other) if self.path_mismatch(path).is_some() => other,
            _ => self.path_mismatch(path).map_or_else(|| Ok(path.clone()), Err)?,
        };
        let mismatch = (headers.iter().find_map(|(name, wanted)| self.header_mismatch(name, wanted)))
            .or_else(|| query.iter().find_map(|(name, wanted)| self.parameter_mismatch(name, wanted)));
        if let Some(why) = mismatch {
            return Err(why);
        }
        if *is_for_plain_http && self.headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https")
        {
            return Err("a trusted proxy received the request over HTTPS".into());
        }
        Ok(matched)
    }

    fn path_mismatch(&self, wanted: &PathMatch) -> Option<String> {
        let path = self.path;
        match wanted {
            PathMatch::Exact(exact) => (path != exact).then(|| format!("the path is not {exact}")),
            PathMatch::Prefix(prefix) => {
                (!path.starts_with(prefix)).then(|| format!("the path does not start with {prefix}"))
            }
            PathMatch::Segments(parent) => {
                (!is_at_or_below(path, parent)).then(|| format!("the path is not {parent} or below it"))
            }
            PathMatch::Regex(pattern) => (!re2::matches_whole(pattern, path.as_bytes()))
                .then(|| "the regex does not match the whole path".into()),
        }
    }

    fn header_mismatch(&self, name: &str, wanted: &ValueMatch) -> Option<String> {
        let target = (name == ":path" && !self.pseudo_headers.is_empty()).then(|| self.target());
        let pseudo = self.pseudo_headers.iter().find(|(pseudo, _)| *pseudo == name).map(|(_, value)| *value);
        let ordinary = self.headers.get_all(name).into_iter().map(|value| value.as_bytes());
        let values: Vec<_> = ordinary.chain(pseudo.or(target.as_deref()).map(str::as_bytes)).collect();
        if values.iter().any(|value| is_match(wanted, value)) {
            return None;
        }
        Some(match (pseudo, wanted) {
            (Some(value), _) if is_public_header(name) => format!("the {} is {value}", &name[1..]),
            _ if values.is_empty() => format!("there is no header {name}"),
            (_, ValueMatch::Exact(_)) => format!("the header {name} has another value"),
            (_, ValueMatch::Regex(_)) => format!("the regex does not match the whole header {name}"),
        })
    }

    /// Only the first parameter of a name counts, and nothing is decoded.
    fn parameter_mismatch(&self, name: &str, wanted: &ValueMatch) -> Option<String> {
        let pairs = self.query.into_iter().flat_map(|query| query.split('&'));
        let mut pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        match (pairs.find(|(own, _)| *own == name), wanted) {
            (None, _) => Some(format!("there is no parameter {name}")),
            (Some((_, value)), _) if is_match(wanted, value.as_bytes()) => None,
            (_, ValueMatch::Exact(_)) => Some(format!("the parameter {name} has another value")),
            (_, ValueMatch::Regex(_)) => Some(format!("the regex does not match the whole parameter {name}")),
        }
    }
}

fn is_match(wanted: &ValueMatch, value: &[u8]) -> bool {
    match wanted {
        ValueMatch::Exact(text) => text.as_bytes() == value,
        ValueMatch::Regex(pattern) => re2::matches_whole(pattern, value),
    }
}
