//! OpenTelemetry tracing.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::config::trace::v3::{OpenTelemetryConfig, tracing};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::http_connection_manager as manager;
use envoy_types::pb::envoy::extensions::tracers::opentelemetry::samplers::v3::{
    ParentBasedSamplerConfig, TraceIdRatioBasedSamplerConfig,
};
use envoy_types::pb::envoy::r#type::tracing::v3::{CustomTag, custom_tag};
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{Boolean, HeaderValue, Percent, ServiceName};
use steerway_model::config::{Config, Definitions, Format, Json, Node, Reader, any_of, json};
use steerway_model::{ClusterRef, Name, Traffic, UpstreamOverride};

use crate::envoy::{ProxyView, Target};
use crate::policy::{Policy, Scope};
use crate::proto::{any, grpc_service, millionths};

/// `None` is off.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracing(Option<TracingConfig>);

#[derive(Debug, Default, PartialEq, Eq, Config, Serialize, Deserialize)]
#[config(id = "tracing", called = "`tracing`")]
struct TracingConfig {
    /// The collector's service, which takes OTLP over gRPC.
    #[key(format = ServiceName, required = "collector")]
    to: Name,
    /// The percentage of requests to trace. A request with a `traceparent` follows that. Default: 100.
    #[key(format = Percent)]
    sample: Option<u32>,
    /// The `service.name` of the spans. Default: the proxy's name.
    #[key(format = HeaderValue)]
    service_name: Option<String>,
}

impl Format for Tracing {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        if node.scalar().is_none() {
            return TracingConfig::read(node, reader).map(Some).map(Self);
        }
        if Boolean::read(node, reader)? {
            return reader.refuse(node.span, "tracing needs a collector", "write `tracing: {to: SERVICE}`");
        }
        Some(Self(None))
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([TracingConfig::schema(definitions), json!({"const": false})])
    }
}

/// The cluster of a service that takes OTLP.
pub(super) fn collector(service: &Name) -> ClusterRef<'_> {
    ClusterRef { service, upstream: &UpstreamOverride::Grpc, traffic: Traffic::Requests }
}

impl TracingConfig {
    fn percent(&self) -> f64 {
        self.sample.map_or(100.0, |per_million| f64::from(per_million) / 1e4)
    }
}

impl Policy for Tracing {
    const KEY: &'static str = "tracing";
    const DESCRIPTION: &'static str =
        "Sends a span for each sampled request to an OpenTelemetry collector. Default: false.";
    const SCOPES: &'static [Scope] = &[Scope::Proxy];

    type Format = Self;

    fn summary(&self) -> String {
        self.0.as_ref().map_or("false".into(), |config| format!("{}% to {}", config.percent(), config.to))
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        self.0.iter().map(|config| collector(&config.to)).collect()
    }

    fn apply(&self, target: &mut Target<'_>, proxy: &dyn ProxyView) {
        let (Target::ConnectionManagers(managers), Some(config)) = (target, &self.0) else { return };
        let TracingConfig { to, sample, service_name } = config;
        let sampler = |name: &str, config| {
            let name = format!("envoy.tracers.opentelemetry.samplers.{name}");
            Some(TypedExtensionConfig { name, typed_config: Some(config) })
        };
        let sampling_percentage = millionths(sample.unwrap_or(1_000_000));
        let wrapped_sampler =
            sampler("trace_id_ratio_based", any(&TraceIdRatioBasedSamplerConfig { sampling_percentage }));
        let exporter = OpenTelemetryConfig {
            grpc_service: Some(grpc_service(proxy.cluster_name(collector(to)))),
            service_name: service_name.as_deref().unwrap_or(proxy.proxy_name()).into(),
            // With the connection manager's own sampling, Envoy 1.40 would drop spans of a trace that is sampled already.
            sampler: sampler("parent_based", any(&ParentBasedSamplerConfig { wrapped_sampler })),
            ..Default::default()
        };
        let provider = tracing::Http {
            name: "envoy.tracers.opentelemetry".into(),
            config_type: Some(tracing::http::ConfigType::TypedConfig(any(&exporter))),
        };
        // Envoy's own `http.url` has the query, which may hold credentials.
        let host = custom_tag::Type::RequestHeader(custom_tag::Header {
            name: ":authority".into(),
            default_value: "-".into(),
        });
        let tracing = manager::Tracing {
            provider: Some(provider),
            operation: "%ROUTE_NAME%".into(),
            custom_tags: vec![CustomTag { tag: "http.url".into(), r#type: Some(host) }],
            ..Default::default()
        };
        managers.iter_mut().for_each(|manager| manager.config.tracing = Some(tracing.clone()));
    }
}
