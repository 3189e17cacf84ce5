//! The host and the path that the backend sees.

use envoy_types::pb::envoy::config::route::v3::route_action::HostRewriteSpecifier;
use envoy_types::pb::envoy::r#type::matcher::v3::RegexMatchAndSubstitute;
use steerway_model::config::formats::UrlHost;
use steerway_model::config::{Config, Fields, Reader, TextFormat, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::{PathMatch, PathRewrite, Route};

use crate::policy::{EnvoyRoute, Policy};
use crate::proto::regex;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rewrite {
    pub host: Option<String>,
    pub path: Option<PathRewrite>,
}

#[derive(Debug, Default, Config)]
#[config(id = "rewrite", called = "`rewrite`", prepare, build = Rewrite)]
pub struct RewriteConfig {
    /// The host that the backend sees.
    #[key(format = UrlHost)]
    host: Option<String>,
    #[key(flatten = NewPath)]
    path: NewPath,
}

impl RewriteConfig {
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        NewPath::prepare(fields, reader);
    }

    fn build(self, _: Fields, _: &mut Reader) -> Option<Rewrite> {
        let Self { host, path } = self;
        Some(Rewrite { host, path: path.into_rewrite() })
    }
}

impl Policy for Rewrite {
    const KEY: &'static str = "rewrite";
    const DESCRIPTION: &'static str = "Changes the host or the path that the backend sees.";

    type Format = RewriteConfig;

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn validate_on_route(route: &Route, fields: Fields, reader: &mut Reader) {
        NewPath::validate_for_match(&route.matches.path, fields.nested(Self::KEY), reader);
    }

    fn size(&self) -> usize {
        self.path.as_ref().map_or(0, |path| path.text().len())
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { host, path } = self;
        let path = path.as_ref().map(|path| EnvoyPathRewrite::new(path, &route.ir.matches.path));
        let Some(action) = route.action() else { return };
        action.host_rewrite_specifier = host.clone().map(HostRewriteSpecifier::HostRewriteLiteral);
        match path {
            Some(EnvoyPathRewrite::Prefix(prefix)) => action.prefix_rewrite = prefix,
            Some(EnvoyPathRewrite::Regex(regex)) => action.regex_rewrite = Some(regex),
            None => {}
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
            (PathRewrite::Full(path), _) | (PathRewrite::Prefix(path), PathMatch::Regex(_)) => {
                replace("^/.*$".into(), path)
            }
            (PathRewrite::Prefix(new), _) => match (matched.text(), new.trim_end_matches('/')) {
                (old, new) if old.ends_with('/') => Self::Prefix(format!("{new}/")),
                // The rest of the path must begin with exactly one `/`.
                (old, "") => replace(format!("^{}/*", ::regex::escape(old)), "/"),
                (_, new) => Self::Prefix(new.into()),
            },
        }
    }
}
