//! Cross-origin resource sharing whose origins may be regexes. A preflight of another origin goes to the backend.

use std::time::Duration;

use envoy_types::pb::envoy::extensions::filters::http::cors::v3 as api;
use envoy_types::pb::google::protobuf::BoolValue;
use serde::{Deserialize, Serialize};
use steerway_model::ValueMatch;

use super::cors::{Cors, FILTER};
use crate::envoy::EnvoyRoute;
use crate::filters::FilterStage;
use crate::policy::{NoKey, Policy, listed, size_of_parts};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::string_matcher;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CorsPatterns {
    /// The exact origin `*` stands for any.
    pub origins: Vec<ValueMatch>,
    pub methods: Vec<String>,
    pub headers: Vec<String>,
    pub expose_headers: Vec<String>,
    pub credentials: bool,
    pub private_network: bool,
    pub max_age: Option<Duration>,
}

impl CorsPatterns {
    fn origin_texts(&self) -> impl Iterator<Item = &String> {
        self.origins.iter().map(|(ValueMatch::Exact(text) | ValueMatch::Regex(text))| text)
    }
}

impl Policy for CorsPatterns {
    const KEY: &'static str = Cors::KEY;
    const STORED_KEY: &'static str = "cors_patterns";
    const DESCRIPTION: &'static str = Cors::DESCRIPTION;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        format!("for {}", listed(self.origin_texts()))
    }

    fn predict(&self, request: &SampleRequest<'_>) -> Option<Prediction> {
        Cors::default().predict(request)?;
        Prediction::at(FilterStage::Cors, Predicted::Depends, "the preflight of an allowed origin gets 200")
    }

    fn size(&self) -> usize {
        size_of_parts(self.origin_texts().chain(&self.headers).chain(&self.expose_headers).map(String::len))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { origins, methods, headers, expose_headers, credentials, private_network, max_age } = self;
        let policy = api::CorsPolicy {
            allow_origin_string_match: origins.iter().map(string_matcher).collect(),
            allow_methods: methods.join(","),
            allow_headers: headers.join(","),
            expose_headers: expose_headers.join(","),
            max_age: max_age.map(|age| age.as_secs().to_string()).unwrap_or_default(),
            allow_credentials: Some(BoolValue { value: *credentials }),
            allow_private_network_access: Some(BoolValue { value: *private_network }),
            ..Default::default()
        };
        route.configure_filter(FILTER, &policy);
    }
}
