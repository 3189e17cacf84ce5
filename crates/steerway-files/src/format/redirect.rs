//! A route's `redirect`.

use steerway_model::Redirect;
use steerway_model::config::formats::{Choice, Number, OneOf, UrlHost};
use steerway_model::config::{Config, Definitions, Fields, Format, Json, Node, Reader, json};
use steerway_policy::rewrite::NewPath;

/// Browsers remember a 301 for ever, also one that was a mistake.
const DEFAULT_STATUS: u16 = 302;

#[derive(Default, Config)]
#[config(id = "redirect", called = "`redirect`", prepare, build = Redirect)]
pub(super) struct RedirectConfig {
    /// Default: the request's.
    #[key(format = OneOf<Schemes>)]
    scheme: Option<&'static str>,
    /// The host to redirect to, which also drops the request's port. Default: the request's.
    #[key(format = UrlHost)]
    host: Option<String>,
    /// Default: the request's.
    #[key(format = Number<1, 65_535, u16>)]
    port: Option<u16>,
    #[key(flatten = NewPath)]
    path: NewPath,
    /// Default: 302.
    #[key(format = RedirectStatus)]
    status: Option<u16>,
}

impl RedirectConfig {
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        NewPath::prepare(fields, reader);
    }

    fn build(self, fields: Fields, reader: &mut Reader) -> Option<Redirect> {
        let Self { scheme, host, port, path, status } = self;
        if !["scheme", "host", "port", "path", "path_prefix"].iter().any(|key| fields.has(key)) {
            let fix = "add a `scheme`, `host`, `port`, `path` or `path_prefix`";
            reader.error(fields.span, "this redirect leads back to itself", fix);
        }
        Some(Redirect {
            scheme,
            host,
            port,
            path: path.into_rewrite(),
            status: status.unwrap_or(DEFAULT_STATUS),
        })
    }
}

struct Schemes;

impl Choice for Schemes {
    type Value = &'static str;

    const WHAT: &str = "a scheme";
    const WORDS: &[(&str, &str)] = &[("http", "http"), ("https", "https")];
}

struct RedirectStatus;

impl Format for RedirectStatus {
    type Value = u16;

    fn read(node: &Node, reader: &mut Reader) -> Option<u16> {
        match node.scalar().and_then(|text| text.parse().ok()) {
            Some(status) if Redirect::STATUSES.contains(&status) => Some(status),
            _ => reader.expected(node, "a redirect's status", "301, 302, 303, 307 or 308"),
        }
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({"enum": Redirect::STATUSES})
    }
}
