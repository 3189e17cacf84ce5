//! Cross-origin resource sharing, by Envoy's CORS filter.

use std::sync::LazyLock;
use std::time::Duration;

use envoy_types::pb::envoy::extensions::filters::http::cors::v3 as api;
use envoy_types::pb::google::protobuf::BoolValue;
use regex::Regex;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{Boolean, DurationOrZero, List, Method};
use steerway_model::config::{Config, Fields, Reader, TextFormat, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::{Route, ValueMatch};

use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterStage};
use crate::policy::{Policy, listed, size_of_parts};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::{string_matcher, yes};

pub(super) const FILTER: &str = "envoy.filters.http.cors";

#[derive(Debug, Clone, Default, PartialEq, Eq, Config, Serialize, Deserialize)]
#[config(id = "cors", called = "`cors`", validate)]
pub struct Cors {
    /// Such as `https://shop.example`, `https://*.shop.example` or `*`.
    #[key(format = List<AllowedOrigin>, required = "[https://shop.example.com]")]
    pub origins: Vec<String>,
    /// The methods allowed besides GET, HEAD and POST, or `*`.
    #[key(format = List<Method>)]
    pub methods: Vec<String>,
    /// The request headers allowed besides the safelisted ones, or `*`.
    #[key(format = List<AllowedHeader>)]
    pub headers: Vec<String>,
    /// The response headers that a script may read, or `*`.
    #[key(format = List<AllowedHeader>)]
    pub expose_headers: Vec<String>,
    /// Whether requests may carry cookies. Default: false.
    #[key(format = Boolean)]
    pub credentials: bool,
    /// How long a browser may keep the answer to its preflight.
    #[key(format = DurationOrZero)]
    pub max_age: Option<Duration>,
}

impl Cors {
    fn validate(&self, fields: Fields, reader: &mut Reader) {
        if let Some(origins) = fields.get("origins").filter(|origins| origins.is_empty_list()) {
            reader.error(origins.span, "an empty list allows no origin", "name one, or remove `cors`");
        }
        if self.credentials
            && let Some(span) = fields.key_span("credentials")
        {
            if has_wildcard(&self.origins) {
                let problem = "every site may now call this with its visitors' cookies, and read the answers";
                reader.warn(span, problem, "name the origins in place of `*`");
            }
            if has_wildcard(&self.expose_headers) {
                reader.warn(
                    span,
                    "with credentials, `*` in `expose_headers` exposes nothing",
                    "name the headers",
                );
            }
        }
    }
}

impl Policy for Cors {
    const KEY: &'static str = "cors";
    const DESCRIPTION: &'static str = "Lets pages of other origins call this route.";

    type Format = Self;

    fn summary(&self) -> String {
        format!("for {}", listed(&self.origins))
    }

    fn predict(&self, request: &SampleRequest<'_>) -> Option<Prediction> {
        let has = |name| request.headers.get(name).is_some_and(|value| !value.is_empty());
        if request.method == "OPTIONS" && has("origin") && has("access-control-request-method") {
            return Prediction::at(FilterStage::Cors, Predicted::Answers(200), "the request is a preflight");
        }
        None
    }

    fn validate_on_route(route: &Route, fields: Fields, reader: &mut Reader) {
        if route.matches.headers.keys().any(|name| name != ":authority") {
            reader.warn(
                fields.value_span(Self::KEY),
                "a browser's preflight has neither the method nor the headers that this route matches",
                "give `cors` to a route that matches on hosts and path alone, too",
            );
        }
    }

    fn size(&self) -> usize {
        size_of_parts(self.origins.iter().chain(&self.headers).chain(&self.expose_headers).map(String::len))
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::disabled(FilterStage::Cors, FILTER, &api::Cors::default())]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { origins, methods, headers, expose_headers, credentials, max_age } = self;
        // For `*`, Envoy answers with the methods or headers that were asked for.
        let join = |names: &[String]| if has_wildcard(names) { "*".into() } else { names.join(", ") };
        // With credentials, a browser takes `*` for a header's name.
        let exposed: Vec<_> =
            expose_headers.iter().filter(|name| !credentials || *name != "*").cloned().collect();
        let policy = api::CorsPolicy {
            allow_origin_string_match: origins
                .iter()
                .map(|origin| string_matcher(&origin_match(origin)))
                .collect(),
            allow_methods: join(methods),
            allow_headers: join(headers),
            expose_headers: join(&exposed),
            max_age: max_age.map(|age| age.as_secs().to_string()).unwrap_or_default(),
            allow_credentials: if *credentials { yes() } else { None },
            forward_not_matching_preflights: Some(BoolValue { value: false }),
            ..Default::default()
        };
        route.configure_filter(FILTER, &policy);
    }
}

fn has_wildcard(names: &[String]) -> bool {
    names.iter().any(|name| name == "*")
}

/// A `*` within an origin stands for any labels.
fn origin_match(origin: &str) -> ValueMatch {
    match origin.split_once('*') {
        Some(("", "")) => ValueMatch::Regex(".*".into()),
        Some((before, after)) => {
            ValueMatch::Regex(format!("{}[^/:]+{}", regex::escape(before), regex::escape(after)))
        }
        None => ValueMatch::Exact(origin.into()),
    }
}

struct AllowedOrigin;

impl TextFormat for AllowedOrigin {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        static ORIGIN: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
            Regex::new(
                r"^(\*|[a-z][a-z0-9+.-]{0,31}://((\*\.)?[a-z0-9_.-]{1,253}|\[[0-9a-f:]{2,39}\])(:[0-9]{1,5})?)$",
            )
        });
        let origin = text.to_ascii_lowercase();
        if !ORIGIN.as_ref().is_ok_and(|shape| shape.is_match(&origin)) {
            let fix =
                "write a scheme, a host and perhaps a port, with no `/` after them: https://shop.example.com";
            return Err(InvalidValue::new(format!("{} is not an origin", quoted(&origin)), fix));
        }
        // A browser leaves out the scheme's default port.
        let without_port = match origin.split_once("://") {
            Some(("http", _)) => origin.strip_suffix(":80"),
            Some(("https", _)) => origin.strip_suffix(":443"),
            _ => None,
        };
        Ok(without_port.unwrap_or(&origin).into())
    }
}

struct AllowedHeader;

impl TextFormat for AllowedHeader {
    type Value = String;

    fn parse(name: &str) -> Result<String, InvalidValue> {
        http::HeaderName::try_from(name).map(|name| name.as_str().into()).map_err(|_| {
            let problem = format!("{} is not a header name", quoted(name));
            InvalidValue::new(problem, "list each by itself, in letters, digits and `-`")
        })
    }
}
