//! Authorization by a service, over HTTP or Envoy's gRPC protocol.

use std::collections::BTreeMap;
use std::time::Duration;

use envoy_types::pb::envoy::config::common::mutation_rules::v3::HeaderMutationRules;
use envoy_types::pb::envoy::config::core::v3::GrpcService;
use envoy_types::pb::envoy::extensions::filters::http::ext_authz::v3::{self as api, ext_authz::Services};
use envoy_types::pb::envoy::r#type::matcher::v3::ListStringMatcher;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{ByteSize, HeaderName, List, NonZeroDuration, ServiceName, UrlPath};
use steerway_model::config::{Config, Fields, Reader, TextFormat, quoted};
use steerway_model::validate::InvalidValue;
use steerway_model::{ClusterRef, Guard, Name, Protocol, Traffic, UpstreamOverride, ValueMatch};

use crate::envoy::{EnvoyRoute, ProxyView};
use crate::filters::{ChainFilter, FilterInstance, FilterSlot, FilterStage};
use crate::policy::Policy;
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::{
    duration, exactly, grpc_service, http_status, http_uri, regex, retry_unsent, set_header, string_matcher,
};

const MAX_BODY_BYTES: u64 = 16 << 20;
/// These describe the client's connection or body, and would be wrong for the request to the service.
const HOP_BY_HOP: [&str; 5] = ["connection", "expect", "te", "transfer-encoding", "upgrade"];
/// An HTTP service such as oauth2-proxy reads the original request from these, so a client must not set them.
const ORIGINAL_REQUEST: [(&str, &str); 6] = [
    ("x-forwarded-host", "%REQ(:authority)%"),
    ("x-forwarded-method", "%REQ(:method)%"),
    ("x-forwarded-uri", "%REQ(:path)%"),
    ("x-original-method", "%REQ(:method)%"),
    ("x-original-url", "%REQ(x-forwarded-proto)%://%REQ(:authority)%%REQ(:path)%"),
    ("x-real-ip", "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"),
];

static SLOT: FilterSlot =
    FilterSlot { name: "steerway.external_auth", stage: FilterStage::Authorization, varies_by: &[] };

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ExternalAuth {
    pub service: Name,
    /// `None` leaves it to the service's protocol.
    pub is_grpc: Option<bool>,
    pub path_prefix: String,
    /// `None` for all.
    pub headers_to_service: Option<Vec<String>>,
    /// `None` for all.
    pub headers_to_backend: Option<Vec<String>>,
    /// Zero sends no body.
    pub max_body: u32,
    pub timeout: Option<Duration>,
    pub options: AuthOptions,
    /// What a gRPC service is told of the route. Routes that differ only in this share their filter.
    pub context: BTreeMap<String, String>,
}

/// What the files have no key for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AuthOptions {
    /// In place of the one that follows from `is_grpc`.
    pub upstream: Option<UpstreamOverride>,
    /// Whether a request is admitted when the service gives no answer.
    pub fails_open: bool,
    /// Whether a body over `max_body` is cut, and not refused.
    pub allows_partial_body: bool,
    pub sends_body_as_text: bool,
    pub sends_client_certificate: bool,
}

#[derive(Debug, Default, Config)]
#[config(id = "external_auth", called = "`external_auth`", build = ExternalAuth)]
pub struct ExternalAuthConfig {
    /// The service to ask. It is asked over gRPC if that is its protocol, and else over HTTP.
    #[key(format = ServiceName, required = "login")]
    to: Option<Name>,
    /// The headers of the service's answer that the backend gets. No client can send these.
    #[key(format = List<IdentityHeader>)]
    headers_to_backend: Vec<String>,
    /// The request's headers that the service gets. Default: all.
    #[key(format = List<HeaderName>)]
    headers_to_service: Option<Vec<String>>,
    /// For HTTP: put before the request's own path.
    #[key(format = UrlPath)]
    path_prefix: String,
    /// Sends the request's body too. One over this size gets 413. Default: no body is sent.
    #[key(format = ByteSize)]
    max_body: u64,
    /// How long the service has to answer. Default: 5s.
    #[key(format = NonZeroDuration)]
    timeout: Option<Duration>,
}

impl ExternalAuthConfig {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<ExternalAuth> {
        let Self { to, headers_to_backend, headers_to_service, path_prefix, max_body, timeout } = self;
        if max_body > MAX_BODY_BYTES {
            reader.forbid(
                fields,
                "max_body",
                "is over the limit of 16 MiB, and Envoy buffers it for each request",
                "lower it",
            );
        }
        Some(ExternalAuth {
            service: to?,
            is_grpc: None,
            path_prefix,
            headers_to_service,
            headers_to_backend: Some(headers_to_backend),
            max_body: max_body.min(MAX_BODY_BYTES) as u32,
            timeout,
            ..ExternalAuth::default()
        })
    }
}

/// A header in which a guard tells the backend about the client.
#[derive(Debug)]
pub struct IdentityHeader;

impl TextFormat for IdentityHeader {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        let name = HeaderName::parse(text)?;
        let dashed = name.replace(['_', '.'], "-");
        // Such a header is removed from clients' requests, which cannot do without these.
        let is_needed = ["host", "origin", "range", "x-forwarded-for", "x-forwarded-proto", "x-request-id"]
            .contains(&&*dashed)
            || HOP_BY_HOP.contains(&&*dashed)
            || ["accept", "content-", "grpc-", "sec-", "x-envoy-"]
                .iter()
                .any(|prefix| dashed.starts_with(prefix));
        if is_needed {
            return Err(InvalidValue::new(
                format!("a guard cannot set the header {}", quoted(text)),
                "use one of your own, such as `x-user`",
            ));
        }
        Ok(name)
    }
}

impl Policy for ExternalAuth {
    const KEY: &'static str = "external_auth";
    const DESCRIPTION: &'static str =
        "Asks a service about each request. One that it refuses gets its answer.";
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Access;

    type Format = ExternalAuthConfig;

    fn summary(&self) -> String {
        format!(
            "by {}{}",
            self.service,
            if self.options.fails_open { ", or by nobody if that fails" } else { "" }
        )
    }

    fn predict(&self, _: &SampleRequest<'_>) -> Option<Prediction> {
        Prediction::at(SLOT.stage, Predicted::Depends, format!("the service {} decides", self.service))
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        vec![self.cluster()]
    }

    fn guard_headers(&self) -> Vec<&str> {
        self.headers_to_backend.iter().flatten().map(String::as_str).collect()
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::Slot(&SLOT)]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let proxy = route.proxy;
        let shared = Self { context: BTreeMap::new(), ..self.clone() };
        route.use_instance(&SLOT, &shared, || FilterInstance::of(&self.filter(proxy)));
        if !self.context.is_empty() {
            let context_extensions = self.context.clone().into_iter().collect();
            let settings = api::CheckSettings { context_extensions, ..Default::default() };
            let r#override = Some(api::ext_authz_per_route::Override::CheckSettings(settings));
            route.configure_filter(SLOT.name, &api::ExtAuthzPerRoute { r#override });
        }
    }
}

impl ExternalAuth {
    fn cluster(&self) -> ClusterRef<'_> {
        let upstream =
            if self.is_grpc == Some(true) { &UpstreamOverride::Grpc } else { &UpstreamOverride::None };
        let upstream = self.options.upstream.as_ref().unwrap_or(upstream);
        ClusterRef { service: &self.service, upstream, traffic: Traffic::Requests }
    }

    fn filter(&self, proxy: &dyn ProxyView) -> api::ExtAuthz {
        let Self {
            service,
            is_grpc,
            path_prefix,
            headers_to_service,
            headers_to_backend,
            max_body,
            timeout,
            options,
            context: _,
        } = self;
        let &AuthOptions {
            upstream: _,
            fails_open,
            allows_partial_body,
            sends_body_as_text,
            sends_client_certificate,
        } = options;
        let cluster = proxy.cluster_name(self.cluster());
        let timeout = timeout.unwrap_or(Duration::from_secs(5));
        let is_grpc = is_grpc.unwrap_or_else(|| proxy.protocol(service) == Protocol::Grpc);
        let services = if is_grpc {
            Services::GrpcService(GrpcService {
                timeout: duration(timeout),
                retry_policy: retry_unsent(timeout),
                ..grpc_service(cluster)
            })
        } else {
            let headers_to_add = ORIGINAL_REQUEST
                .iter()
                .filter_map(|(name, format)| set_header(name, format).header)
                .collect();
            Services::HttpService(api::HttpService {
                server_uri: http_uri("http://steerway".into(), cluster, timeout),
                path_prefix: path_prefix.trim_end_matches('/').into(),
                authorization_request: Some(api::AuthorizationRequest {
                    headers_to_add,
                    ..Default::default()
                }),
                authorization_response: Some(api::AuthorizationResponse {
                    allowed_upstream_headers: these_or_all(headers_to_backend.as_deref()),
                    // A service that renews a session does so in a cookie.
                    allowed_client_headers_on_success: these(&["set-cookie"]),
                    ..Default::default()
                }),
                retry_policy: retry_unsent(timeout),
                ..Default::default()
            })
        };
        // Headers that describe the service's own response must not become the request's.
        let disallow_expression =
            Some(regex("content-.*|connection|date|keep-alive|server|set-cookie|transfer-encoding".into()));
        api::ExtAuthz {
            services: Some(services),
            // Envoy takes no list to mean all for gRPC, and only a few for HTTP.
            allowed_headers: these_or_all(headers_to_service.as_deref()).or(these(&["authorization"])),
            disallowed_headers: if is_grpc { None } else { these(&HOP_BY_HOP) },
            decoder_header_mutation_rules: Some(HeaderMutationRules {
                disallow_expression,
                ..Default::default()
            }),
            with_request_body: (*max_body > 0).then_some(api::BufferSettings {
                max_request_bytes: *max_body,
                allow_partial_message: allows_partial_body,
                pack_as_bytes: !sends_body_as_text,
            }),
            status_on_error: http_status(503),
            failure_mode_allow: fails_open,
            include_peer_certificate: sends_client_certificate,
            validate_mutations: true,
            ..Default::default()
        }
    }
}

/// Envoy refuses an empty list.
fn these(names: &[impl AsRef<str>]) -> Option<ListStringMatcher> {
    (!names.is_empty())
        .then(|| ListStringMatcher { patterns: names.iter().map(|name| exactly(name.as_ref())).collect() })
}

fn these_or_all(names: Option<&[String]>) -> Option<ListStringMatcher> {
    let all =
        || Some(ListStringMatcher { patterns: vec![string_matcher(&ValueMatch::Regex("[^:].*".into()))] });
    names.map_or_else(all, these)
}
