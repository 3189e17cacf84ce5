//! Cross-origin resource sharing with fixed answers: every OPTIONS request of an allowed origin gets 204.
//!
//! For any origin, the answer is a literal `*`, for which browsers send no credentials. Envoy's filter would name the
//! origin instead, and so let every site read what its visitors' cookies give access to.

use envoy_types::pb::envoy::config::core::v3::HeaderValueOption;
use envoy_types::pb::envoy::config::route::v3::{DirectResponseAction, Route, route::Action};
use envoy_types::pb::envoy::extensions::filters::http::cors::v3 as api;
use serde::{Deserialize, Serialize};
use steerway_model::ValueMatch;

use super::addresses;
use super::cors::{self, Cors};
use crate::envoy::EnvoyRoute;
use crate::filters::{FilterStage, SELECTOR};
use crate::policy::{NoKey, Policy, size_of_parts};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::{header_matcher, literal, set_header, string_matcher, yes};
use crate::script;

/// The lists are the headers' values as they are sent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CorsHeaders {
    /// An RE2 regex for a whole origin. `None` for any.
    pub origins: Option<String>,
    pub methods: String,
    pub headers: String,
    pub expose_headers: String,
    pub credentials: bool,
    /// In seconds.
    pub max_age: u64,
}

impl Policy for CorsHeaders {
    const KEY: &'static str = Cors::KEY;
    const STORED_KEY: &'static str = "cors_headers";
    const DESCRIPTION: &'static str = Cors::DESCRIPTION;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        format!("for {}", self.origins.as_deref().unwrap_or("*"))
    }

    fn predict(&self, request: &SampleRequest<'_>) -> Option<Prediction> {
        let is_allowed = |origins: &String| {
            let regex = regex::bytes::Regex::new(&format!("^(?:{origins})$"));
            let origin = request.headers.get("origin");
            regex.is_ok_and(|regex| origin.is_some_and(|origin| regex.is_match(origin.as_bytes())))
        };
        if request.method == "OPTIONS" && self.origins.as_ref().is_none_or(is_allowed) {
            return Prediction::at(FilterStage::Cors, Predicted::Answers(204), "the request is a preflight");
        }
        None
    }

    fn size(&self) -> usize {
        let texts = self.origins.iter().chain([&self.methods, &self.headers, &self.expose_headers]);
        2 * size_of_parts(texts.map(String::len))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Some(origins) = &self.origins else {
            return route.output.response_headers_to_add.extend(self.response_headers("*"));
        };
        let policy = api::CorsPolicy {
            allow_origin_string_match: vec![string_matcher(&ValueMatch::Regex(origins.clone()))],
            expose_headers: self.expose_headers.clone(),
            allow_credentials: if self.credentials { yes() } else { None },
            ..Default::default()
        };
        route.configure_filter(cors::FILTER, &policy);
    }

    /// As with `cors`, a preflight passes only the address rules, since it has no credentials.
    fn envoy_routes_before(&self, route: &Route) -> Vec<Route> {
        let Some((mut matches, Action::Route(_))) = route.r#match.clone().zip(route.action.as_ref()) else {
            return Vec::new();
        };
        matches.headers.push(header_matcher(":method", &ValueMatch::Exact("OPTIONS".into())));
        let origins =
            self.origins.iter().map(|regex| header_matcher("origin", &ValueMatch::Regex(regex.clone())));
        matches.headers.extend(origins);
        let mut filters = route.typed_per_filter_config.clone();
        filters.retain(|name, _| [SELECTOR, addresses::SLOT.name].contains(&&**name));
        let mut metadata = route.metadata.clone();
        metadata.iter_mut().for_each(script::remove_steps);
        let origin = if self.origins.is_some() { "%REQ(origin)%" } else { "*" };
        vec![Route {
            name: route.name.clone(),
            r#match: Some(matches),
            metadata,
            typed_per_filter_config: filters,
            response_headers_to_add: self.response_headers(origin).collect(),
            action: Some(Action::DirectResponse(DirectResponseAction { status: 204, ..Default::default() })),
            ..Default::default()
        }]
    }
}

impl CorsHeaders {
    /// `origin` is a format string.
    fn response_headers(&self, origin: &str) -> impl Iterator<Item = HeaderValueOption> {
        let Self { origins: _, methods, headers, expose_headers, credentials, max_age } = self;
        let all = [
            ("allow-origin", origin.into()),
            ("allow-credentials", if *credentials { "true".into() } else { String::new() }),
            ("allow-methods", literal(methods)),
            ("allow-headers", literal(headers)),
            ("expose-headers", literal(expose_headers)),
            ("max-age", max_age.to_string()),
        ];
        let set = all.into_iter().filter(|(_, value)| !value.is_empty());
        set.map(|(name, value)| set_header(&format!("access-control-{name}"), &value))
    }
}
