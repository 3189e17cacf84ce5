//! Error responses that a service makes, in place of those of the backend or of Envoy.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use steerway_model::stored::{Word, words};
use steerway_model::{Backend, ClusterRef, Traffic};

use crate::envoy::EnvoyRoute;
use crate::policy::{NoKey, Policy, listed, size_of_parts};
use crate::proto::set_header;
use crate::script::{self, Step};

const TIMEOUT: Duration = Duration::from_secs(5);

/// An earlier filter may refuse a request before the script has seen it. So Envoy copies what the service is to know
/// into headers of the response, and the script takes them out.
const CARRIED: [(&str, &str); 6] = [
    ("method", "%REQ(:method)%"),
    ("authority", "%REQ(:authority)%"),
    ("x-original-uri", "%REQ(x-envoy-original-path?:path)%"),
    ("x-format", "%REQ(accept)%"),
    ("x-request-id", "%REQ(x-request-id)%"),
    ("x-forwarded-for", "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"),
];
const CARRIER_PREFIX: &str = "x-steerway-request-";

pub(crate) const STEP: Step =
    Step { name: ErrorService::KEY, source: include_str!("fetch.lua"), keys: &[ErrorService::KEY] };

/// The service gets a GET for `/`, with the status in `x-code`. The client gets the status that it answers with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErrorService {
    pub backend: Backend,
    pub statuses: Vec<u16>,
    /// Whether a backend's own errors pass as they are.
    pub is_only_for_envoy: bool,
    /// More headers for the service.
    #[serde(deserialize_with = "words")]
    pub headers: Vec<(Word, String)>,
}

impl Policy for ErrorService {
    const KEY: &'static str = "error_service";
    const DESCRIPTION: &'static str = "A service that makes the responses for some statuses.";
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        format!("{} by {}", listed(&self.statuses), self.backend.service)
    }

    fn is_empty(&self) -> bool {
        self.statuses.is_empty()
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        vec![self.backend.cluster(Traffic::Requests)]
    }

    fn size(&self) -> usize {
        size_of_parts(self.headers.iter().map(|(_, value)| value.len()))
            + size_of_parts(self.statuses.iter().map(|_| 0))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { backend, statuses, is_only_for_envoy, headers } = self;
        let cluster = route.proxy.cluster_name(backend.cluster(Traffic::Requests));
        script::refer_to(route, &STEP, &cluster);
        let carriers = CARRIED.map(|(name, format)| set_header(&format!("{CARRIER_PREFIX}{name}"), format));
        route.output.response_headers_to_add.extend(carriers);
        let settings = json!({
            "cluster": cluster,
            "timeout_ms": TIMEOUT.as_millis(),
            "statuses": statuses.iter().map(|status| (status.to_string(), true)).collect::<Value>(),
            "is_only_for_envoy": is_only_for_envoy,
            "headers": headers.iter().cloned().collect::<Value>(),
            "carrier_prefix": CARRIER_PREFIX,
            "carried": CARRIED.map(|(name, _)| name),
        });
        STEP.run(route, settings);
    }
}
