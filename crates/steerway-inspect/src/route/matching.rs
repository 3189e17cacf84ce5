//! Whether a route matches a request, and if not, why.

use http::HeaderMap;
use steerway_model::regexes;
use steerway_model::{Comparison, Condition, Match, PathMatch, Subject, Test, TextMatch, ValueMatch};

use crate::describe::{self, is_public_header};
use crate::normalize::is_at_or_below;

/// A request as the router sees it.
#[derive(Clone, Copy)]
pub(super) struct RoutedRequest<'a> {
    pub(super) path: &'a str,
    /// Without the `?`.
    pub(super) query: Option<&'a str>,
    pub(super) headers: &'a HeaderMap,
    /// Such as `:method`, with their values.
    pub(super) pseudo_headers: &'a [(&'a str, &'a str)],
    /// The name of the connection's filter chain.
    pub(super) filter_chain: Option<&'a str>,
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
    pub(super) fn try_match(&self, matches: &Match, also: Vec<PathMatch>) -> Result<PathMatch, String> {
        let Match { hosts: _, path, headers, query, conditions, filter_chain, is_for_plain_http } = matches;
        if let Some(wanted) = filter_chain
            && !self.filter_chain.is_some_and(|name| is_match(wanted, name.as_bytes()))
        {
            return Err("the connection has another filter chain".into());
        }
        let matched = match self.path_mismatch(path) {
            None => path.clone(),
            Some(why) => also.into_iter().find(|other| self.path_mismatch(other).is_none()).ok_or(why)?,
        };
        let mismatch = (headers.iter().find_map(|(name, wanted)| self.header_mismatch(name, wanted)))
            .or_else(|| query.iter().find_map(|(name, wanted)| self.parameter_mismatch(name, wanted)));
        if let Some(why) = mismatch {
            return Err(why);
        }
        if let Some(unmet) = conditions.iter().find(|condition| !self.meets(condition)) {
            return Err(format!("the route asks for {}", describe::condition(unmet)));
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
            PathMatch::Regex(pattern) => (!regexes::matches_whole(pattern, path.as_bytes()))
                .then(|| "the regex does not match the whole path".into()),
        }
    }

    fn pseudo_header(&self, name: &str) -> Option<&str> {
        self.pseudo_headers.iter().find(|(pseudo, _)| *pseudo == name).map(|(_, value)| *value)
    }

    pub(super) fn header_values(&self, name: &str) -> Vec<Vec<u8>> {
        let target = (name == ":path" && !self.pseudo_headers.is_empty()).then(|| self.target());
        let ordinary = self.headers.get_all(name).into_iter().map(|value| value.as_bytes());
        let pseudo = self.pseudo_header(name).or(target.as_deref());
        ordinary.chain(pseudo.map(str::as_bytes)).map(Vec::from).collect()
    }

    /// Only the first parameter of a name counts, and nothing is decoded.
    fn parameter(&self, name: &str) -> Option<&str> {
        let pairs = self.query.into_iter().flat_map(|query| query.split('&'));
        let mut pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        pairs.find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    pub(super) fn meets(&self, Condition { subject, test }: &Condition) -> bool {
        let values = match subject {
            Subject::Header(name) => self.header_values(name),
            Subject::Parameter(name) => self.parameter(name).into_iter().map(Vec::from).collect(),
        };
        let any_matches = |wanted| values.iter().any(|value| is_text_match(wanted, value));
        match test {
            Test::Matches(wanted) => any_matches(wanted),
            Test::DiffersOrAbsent(wanted) if values.is_empty() => !is_text_match(wanted, b""),
            Test::Differs(wanted) | Test::DiffersOrAbsent(wanted) => {
                !values.is_empty() && !any_matches(wanted)
            }
            Test::Present => !values.is_empty(),
            Test::Absent => values.is_empty(),
        }
    }

    fn header_mismatch(&self, name: &str, wanted: &ValueMatch) -> Option<String> {
        let pseudo = self.pseudo_header(name);
        let values = self.header_values(name);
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

    fn parameter_mismatch(&self, name: &str, wanted: &ValueMatch) -> Option<String> {
        match (self.parameter(name), wanted) {
            (None, _) => Some(format!("there is no parameter {name}")),
            (Some(value), _) if is_match(wanted, value.as_bytes()) => None,
            (_, ValueMatch::Exact(_)) => Some(format!("the parameter {name} has another value")),
            (_, ValueMatch::Regex(_)) => Some(format!("the regex does not match the whole parameter {name}")),
        }
    }
}

fn is_match(wanted: &ValueMatch, value: &[u8]) -> bool {
    match wanted {
        ValueMatch::Exact(text) => text.as_bytes() == value,
        ValueMatch::Regex(pattern) => regexes::matches_whole(pattern, value),
    }
}

pub(super) fn is_text_match(TextMatch { comparison, text, ignores_case }: &TextMatch, value: &[u8]) -> bool {
    let folded = |bytes: &[u8]| if *ignores_case { bytes.to_ascii_lowercase() } else { bytes.to_vec() };
    let [wanted, folded] = [text.as_bytes(), value].map(folded);
    match comparison {
        Comparison::Exact => folded == wanted,
        Comparison::Regex => regexes::matches_whole(text, value),
        Comparison::Prefix => folded.starts_with(&wanted),
        Comparison::Suffix => folded.ends_with(&wanted),
        Comparison::Contains => (0..=folded.len()).any(|start| folded[start..].starts_with(&wanted)),
    }
}
