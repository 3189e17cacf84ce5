//! The host and the path that the backend sees.

use envoy_types::pb::envoy::config::route::v3::route_action::HostRewriteSpecifier;
use envoy_types::pb::envoy::config::route::v3::weighted_cluster::cluster_weight;
use envoy_types::pb::envoy::r#type::matcher::v3::RegexMatchAndSubstitute;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{Regex, UrlHost};
use steerway_model::config::{Config, Fields, Reader, TextFormat, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::{PathMatch, PathRewrite, Route};

use crate::envoy::{EnvoyRoute, ProxyView, Target};
use crate::policy::{NoKey, Policy, Scope, listed};
use crate::proto::regex;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewrite {
    pub host: Option<String>,
    pub path: Option<PathRewrite>,
    /// In place of `path`.
    pub regex: Option<RegexRewrite>,
}

/// Replaces each match in the path. The query stays.
#[derive(Debug, Clone, Default, PartialEq, Eq, Config, Serialize, Deserialize)]
#[config(id = "regex_rewrite", called = "`regex`", validate)]
pub struct RegexRewrite {
    /// An RE2 regex. Each match in the path is replaced.
    #[key(format = Regex, required = "'^/users/(\\d+)$'")]
    pub pattern: String,
    /// What replaces a match. `\1` or `$1` stands for its first group.
    #[key(format = Substitution, required = "/profiles/$1")]
    pub substitution: String,
}

impl RegexRewrite {
    fn validate(&self, fields: Fields, reader: &mut Reader) {
        let Ok(pattern) = ::regex::Regex::new(&self.pattern) else { return };
        let groups =
            self.substitution.split('\\').skip(1).filter_map(|rest| rest.chars().next()?.to_digit(10));
        if let Some(group) =
            groups.max().filter(|&group| !self.pattern.is_empty() && group as usize >= pattern.captures_len())
        {
            let fix = "put the part to keep in parentheses";
            reader.error(fields.value_span("substitution"), format!("the pattern has no group {group}"), fix);
        }
        if fields.get("pattern").and_then(|node| node.scalar()) == Some("") {
            reader.error(fields.value_span("pattern"), "the pattern is empty", "write what to replace");
        }
    }
}

/// Read into RE2's syntax.
struct Substitution;

impl TextFormat for Substitution {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        let mut substitution = String::new();
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '$' | '\\' if chars.peek().is_some_and(char::is_ascii_digit) => substitution.push('\\'),
                _ if c.is_ascii_graphic() && !"?#\\".contains(c) && text.len() <= 4096 => {
                    substitution.push(c)
                }
                _ => {
                    return Err(not_a_path(
                        text,
                        "leave out the query, and percent-encode spaces, `\\` and all that is not ASCII",
                    ));
                }
            }
        }
        Ok(substitution)
    }
}

#[derive(Debug, Default, Config)]
#[config(id = "rewrite", called = "`rewrite`", prepare, build = Rewrite)]
pub struct RewriteConfig {
    /// The host that the backend sees.
    #[key(format = UrlHost)]
    host: Option<String>,
    #[key(flatten = NewPath)]
    path: NewPath,
    /// Replaces what a regex matches in the path.
    #[key(format = RegexRewrite)]
    regex: Option<RegexRewrite>,
}

impl RewriteConfig {
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        reader.one_of(fields, &["path", "path_prefix", "regex"]);
    }

    fn build(self, _: Fields, _: &mut Reader) -> Option<Rewrite> {
        let Self { host, path, regex } = self;
        Some(Rewrite { host, path: path.into_rewrite(), regex })
    }
}

impl Policy for Rewrite {
    const KEY: &'static str = "rewrite";
    const DESCRIPTION: &'static str = "Changes the host or the path that the backend sees.";
    const SCOPES: &'static [Scope] = &[Scope::Route];

    type Format = RewriteConfig;

    fn summary(&self) -> String {
        let Self { host, path, regex } = self;
        let host = host.iter().map(|host| format!("host {host}"));
        let path = path.iter().map(PathRewrite::to_string);
        listed(
            host.chain(path).chain(
                regex.iter().map(|regex| format!("regex {} to {}", regex.pattern, regex.substitution)),
            ),
        )
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn validate_on_route(route: &Route, fields: Fields, reader: &mut Reader) {
        NewPath::validate_for_match(&route.matches.path, fields.nested(Self::KEY), reader);
    }

    fn size(&self) -> usize {
        let of_regex = self.regex.as_ref().map_or(0, |regex| regex.pattern.len() + regex.substitution.len());
        self.path.as_ref().map_or(of_regex, |path| path.text().len())
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { host, path, regex: by_regex } = self;
        let by_regex = by_regex.clone().map(|RegexRewrite { pattern, substitution }| {
            EnvoyPathRewrite::Regex(RegexMatchAndSubstitute { pattern: Some(regex(pattern)), substitution })
        });
        let path = path.as_ref().map(|path| EnvoyPathRewrite::new(path, &route.ir.matches.path)).or(by_regex);
        let Some(action) = route.action() else { return };
        action.host_rewrite_specifier = host.clone().map(HostRewriteSpecifier::HostRewriteLiteral);
        match path {
            Some(EnvoyPathRewrite::Prefix(prefix)) => action.prefix_rewrite = prefix,
            Some(EnvoyPathRewrite::Regex(regex)) => action.regex_rewrite = Some(regex),
            None => {}
        }
    }

    /// On one backend of a route, only the host is changed.
    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        if let Target::Backend(cluster) = target {
            cluster.host_rewrite_specifier =
                self.host.clone().map(cluster_weight::HostRewriteSpecifier::HostRewriteLiteral);
        }
    }
}

/// The backend sees the value of this header as the host, if the request has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostFromHeader(pub String);

impl Policy for HostFromHeader {
    const KEY: &'static str = "host_from_header";
    const DESCRIPTION: &'static str = "Takes the host that the backend sees from a header.";
    const SCOPES: &'static [Scope] = &[Scope::Route];
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        self.0.clone()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        if let Some(action) = route.action() {
            action.host_rewrite_specifier = Some(HostRewriteSpecifier::HostRewriteHeader(self.0.clone()));
        }
    }
}

/// The keys that `rewrite` and `redirect` share.
#[derive(Debug, Default, Config)]
#[config(id = "new_path", called = "a new path")]
pub struct NewPath {
    /// Replaces the whole path, and keeps the query.
    #[key(format = FullPath)]
    path: Option<PathRewrite>,
    /// Replaces the matched prefix of the path.
    #[key(format = PathPrefix)]
    path_prefix: Option<PathRewrite>,
}

impl NewPath {
    pub fn prepare(fields: &mut Fields, reader: &mut Reader) {
        reader.one_of(fields, &["path", "path_prefix"]);
    }

    pub fn into_rewrite(self) -> Option<PathRewrite> {
        self.path.or(self.path_prefix)
    }

    pub fn validate_for_match(matched: &PathMatch, fields: Option<Fields>, reader: &mut Reader) {
        if let (PathMatch::Regex(_), Some(fields)) = (matched, fields) {
            let fix = "match with `path_prefix` or `path_below`, or replace the whole `path`";
            reader.forbid(fields, "path_prefix", "has no prefix to replace in a regex", fix);
        }
    }
}

struct FullPath;
struct PathPrefix;

impl TextFormat for FullPath {
    type Value = PathRewrite;

    fn parse(path: &str) -> Result<PathRewrite, InvalidValue> {
        PathRewrite::Full(path.into()).checked().map_err(|fix| not_a_path(path, fix))
    }
}

impl TextFormat for PathPrefix {
    type Value = PathRewrite;

    fn parse(path: &str) -> Result<PathRewrite, InvalidValue> {
        PathRewrite::Prefix(path.into()).checked().map_err(|fix| not_a_path(path, fix))
    }
}

fn not_a_path(text: &str, fix: &str) -> InvalidValue {
    InvalidValue::new(format!("{} is not a path", quoted(text)), fix)
}

/// The two ways in which Envoy changes a path, for a backend or for a redirect.
#[derive(Debug)]
pub enum EnvoyPathRewrite {
    Prefix(String),
    Regex(RegexMatchAndSubstitute),
}

impl EnvoyPathRewrite {
    pub fn new(rewrite: &PathRewrite, matched: &PathMatch) -> Self {
        let replace = |pattern: String, by: &str| {
            Self::Regex(RegexMatchAndSubstitute { pattern: Some(regex(pattern)), substitution: by.into() })
        };
        match (rewrite, matched) {
            (PathRewrite::Full(path), _)
            | (PathRewrite::Prefix(path) | PathRewrite::PrefixText(path), PathMatch::Regex(_)) => {
                replace("^/.*$".into(), path)
            }
            (PathRewrite::PrefixText(new), _) => Self::Prefix(new.clone()),
            (PathRewrite::Prefix(new), _) => match (matched.text(), new.trim_end_matches('/')) {
                (old, new) if old.ends_with('/') => Self::Prefix(format!("{new}/")),
                // The rest of the path must begin with exactly one `/`.
                (old, "") => replace(format!("^{}/*", ::regex::escape(old)), "/"),
                (_, new) => Self::Prefix(new.into()),
            },
        }
    }
}
