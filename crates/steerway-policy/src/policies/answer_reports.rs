//! How an Envoy tells the server what it answers during a rollout: by Envoy's access log service (ALS).
//!
//! A change of an access log drains a listener. So the log is always there, and takes only the requests that a filter
//! has marked. That filter comes over ECDS, and marks none between rollouts.

use envoy_types::pb::envoy::config::accesslog::v3::access_log_filter::FilterSpecifier;
use envoy_types::pb::envoy::config::accesslog::v3::{self as api, AccessLogFilter, access_log::ConfigType};
use envoy_types::pb::envoy::config::core::v3::{ApiVersion, ExtensionConfigSource, TypedExtensionConfig};
use envoy_types::pb::envoy::extensions::access_loggers::grpc::v3::{
    CommonGrpcAccessLogConfig, HttpGrpcAccessLogConfig, TcpGrpcAccessLogConfig,
};
use envoy_types::pb::envoy::extensions::filters::http::set_metadata::v3 as set_metadata;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpConnectionManager, HttpFilter, http_connection_manager::RouteSpecifier, http_filter,
};
use envoy_types::pb::envoy::r#type::matcher::v3::{
    MetadataMatcher, ValueMatcher, metadata_matcher, value_matcher,
};
use envoy_types::pb::envoy::r#type::metadata::v3::{MetadataKey, MetadataKind, metadata_key, metadata_kind};
use envoy_types::pb::envoy::r#type::tracing::v3::{CustomTag, custom_tag};
use envoy_types::pb::google::protobuf::{BoolValue, Struct, Value, value::Kind};
use prost::Name as _;
use serde::{Deserialize, Serialize};
use steerway_model::{Name, XDS_CLUSTER};

use crate::envoy::{ProxyView, Target};
use crate::policy::{NoKey, Policy, Scope};
use crate::proto::{any, duration, exactly, grpc_service, per_million, uint};

/// The name of the filter, of its ECDS resource, of its metadata, and of the tag in each entry of the log.
pub const MARK: &str = "steerway.rollout";
/// The header in which Envoy keeps the host of a request that it has rewritten.
pub const ORIGINAL_HOST: &str = "x-envoy-original-host";
pub const GRPC_STATUS: &str = "grpc-status";
/// An Envoy reports one of this many requests.
pub const SAMPLINGS: [u32; 4] = [1, 10, 100, 1000];

const FLUSH_INTERVAL: std::time::Duration = std::time::Duration::from_millis(200);
const BUFFER_BYTES: u32 = 64 << 10;
const TAG_KEY: &str = "tag";
const SAMPLING_KEY: &str = "sampling";

/// What the Envoys of one stage report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// The first stage that these Envoys are in, from 0.
    pub stage: u8,
    /// That of the state in which the newest bake began.
    pub generation: u64,
    /// One of `SAMPLINGS`.
    pub sampling: u32,
}

impl Mark {
    /// The stage and the generation in an entry's tag. That of a TCP connection has no generation.
    pub fn parse_tag(tag: &str) -> Option<(u8, Option<u64>)> {
        match tag.split_once(' ') {
            Some((stage, generation)) => Some((stage.parse().ok()?, Some(generation.parse().ok()?))),
            None => Some((tag.parse().ok()?, None)),
        }
    }

    /// The tag that an Envoy with this ECDS resource gives its entries, for what stands in for an Envoy.
    pub fn tag_in(filter: &TypedExtensionConfig) -> Option<String> {
        let config: set_metadata::Config =
            prost::Message::decode(&*filter.typed_config.as_ref()?.value).ok()?;
        let tag = config.metadata.into_iter().next()?.value?.fields.remove(TAG_KEY)?;
        if let Kind::StringValue(tag) = tag.kind? { Some(tag) } else { None }
    }

    /// The ECDS resource of the filter.
    pub fn filter(mark: Option<Self>) -> TypedExtensionConfig {
        let text = |text: String| Value { kind: Some(Kind::StringValue(text)) };
        let fields = mark.into_iter().flat_map(|Self { stage, generation, sampling }| {
            [(TAG_KEY, format!("{stage} {generation}")), (SAMPLING_KEY, sampling.to_string())]
        });
        let value = Some(Struct { fields: fields.map(|(key, value)| (key.into(), text(value))).collect() });
        let metadata =
            set_metadata::Metadata { metadata_namespace: MARK.into(), value, ..Default::default() };
        let config = set_metadata::Config { metadata: vec![metadata], ..Default::default() };
        TypedExtensionConfig { name: MARK.into(), typed_config: Some(any(&config)) }
    }
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnswerReports {
    /// The name of the log.
    pub listener: Name,
    /// Only for a TCP proxy, which comes over ECDS itself.
    pub mark: Option<Mark>,
}

impl Policy for AnswerReports {
    const KEY: &'static str = "answer_reports";
    const DESCRIPTION: &'static str = "Envoy reports its answers during a rollout.";
    const SCOPES: &'static [Scope] = &[Scope::Listener];
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        "during a rollout".into()
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        match (target, self.mark) {
            (Target::ConnectionManagers(managers), _) => {
                managers.iter_mut().for_each(|manager| self.report_requests(&mut manager.config));
            }
            (Target::TcpProxy(tcp), Some(Mark { stage, generation: _, sampling })) => {
                // Envoy keeps a logger for each distinct configuration for ever, so this one has no generation.
                let tag = custom_tag::Type::Literal(custom_tag::Literal { value: stage.to_string() });
                let config = TcpGrpcAccessLogConfig { common_config: self.common(tag) };
                tcp.access_log.push(api::AccessLog {
                    name: "envoy.access_loggers.tcp_grpc".into(),
                    filter: Some(one_in(sampling)),
                    config_type: Some(ConfigType::TypedConfig(any(&config))),
                });
            }
            _ => {}
        }
    }
}

impl AnswerReports {
    fn report_requests(&self, manager: &mut HttpConnectionManager) {
        let Some(RouteSpecifier::Rds(rds)) = &manager.route_specifier else { return };
        let source = ExtensionConfigSource {
            config_source: rds.config_source.clone(),
            type_urls: vec![set_metadata::Config::type_url()],
            ..Default::default()
        };
        let config_type = Some(http_filter::ConfigType::ConfigDiscovery(source));
        // First, so that it also marks the requests that another filter answers.
        manager.http_filters.insert(0, HttpFilter { name: MARK.into(), config_type, ..Default::default() });

        let segment = Some(metadata_key::path_segment::Segment::Key(TAG_KEY.into()));
        let tag = custom_tag::Type::Metadata(custom_tag::Metadata {
            kind: Some(MetadataKind { kind: Some(metadata_kind::Kind::Request(Default::default())) }),
            metadata_key: Some(MetadataKey {
                key: MARK.into(),
                path: vec![metadata_key::PathSegment { segment }],
            }),
            ..Default::default()
        });
        let config = HttpGrpcAccessLogConfig {
            common_config: self.common(tag),
            additional_request_headers_to_log: vec![ORIGINAL_HOST.into()],
            additional_response_headers_to_log: vec![GRPC_STATUS.into()],
            additional_response_trailers_to_log: vec![GRPC_STATUS.into()],
        };
        let sampled = |sampling| {
            filter(FilterSpecifier::AndFilter(api::AndFilter {
                filters: vec![is_marked(sampling), one_in(sampling)],
            }))
        };
        manager.access_log.push(api::AccessLog {
            name: "envoy.access_loggers.http_grpc".into(),
            filter: Some(filter(FilterSpecifier::OrFilter(api::OrFilter {
                filters: SAMPLINGS.map(sampled).into(),
            }))),
            config_type: Some(ConfigType::TypedConfig(any(&config))),
        });
    }

    fn common(&self, tag: custom_tag::Type) -> Option<CommonGrpcAccessLogConfig> {
        Some(CommonGrpcAccessLogConfig {
            log_name: self.listener.to_string(),
            grpc_service: Some(grpc_service(XDS_CLUSTER.into())),
            transport_api_version: ApiVersion::V3.into(),
            buffer_flush_interval: duration(FLUSH_INTERVAL),
            buffer_size_bytes: uint(BUFFER_BYTES),
            custom_tags: vec![CustomTag { tag: MARK.into(), r#type: Some(tag) }],
            ..Default::default()
        })
    }
}

fn filter(specifier: FilterSpecifier) -> AccessLogFilter {
    AccessLogFilter { filter_specifier: Some(specifier) }
}

fn is_marked(sampling: u32) -> AccessLogFilter {
    let segment = Some(metadata_matcher::path_segment::Segment::Key(SAMPLING_KEY.into()));
    let match_pattern = Some(value_matcher::MatchPattern::StringMatch(exactly(&sampling.to_string())));
    filter(FilterSpecifier::MetadataFilter(api::MetadataFilter {
        matcher: Some(MetadataMatcher {
            filter: MARK.into(),
            path: vec![metadata_matcher::PathSegment { segment }],
            value: Some(ValueMatcher { match_pattern }),
            invert: false,
        }),
        match_if_key_not_found: Some(BoolValue { value: false }),
    }))
}

fn one_in(sampling: u32) -> AccessLogFilter {
    filter(FilterSpecifier::RuntimeFilter(api::RuntimeFilter {
        runtime_key: format!("{MARK}.one_in_{sampling}"),
        percent_sampled: per_million(1_000_000 / sampling.max(1)).and_then(|share| share.default_value),
        use_independent_randomness: true,
    }))
}
