//! gRPC-Web, which lets browsers call gRPC backends.

use envoy_types::pb::envoy::extensions::filters::http::grpc_web::v3 as api;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::Boolean;

use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterStage};
use crate::policy::Policy;

const FILTER: &str = "envoy.filters.http.grpc_web";

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GrpcWeb(pub bool);

impl From<bool> for GrpcWeb {
    fn from(is_on: bool) -> Self {
        Self(is_on)
    }
}

impl Policy for GrpcWeb {
    const KEY: &'static str = "grpc_web";
    const DESCRIPTION: &'static str =
        "`true`: translates the gRPC-Web of browsers into gRPC. Other requests pass unchanged.";

    type Format = Boolean;

    fn summary(&self) -> String {
        self.0.to_string()
    }

    fn is_empty(&self) -> bool {
        !self.0
    }

    /// Before the guards, so that their refusals are gRPC statuses too.
    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::disabled(FilterStage::Cors, FILTER, &api::GrpcWeb {})]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        route.enable_filter(FILTER);
    }
}
