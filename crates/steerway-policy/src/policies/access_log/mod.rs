//! Access logs: a line of JSON for each request or connection.

mod fields;
mod filter;

use envoy_types::pb::envoy::config::accesslog::v3::{self as api, access_log::ConfigType};
use envoy_types::pb::envoy::config::core::v3::{
    RuntimeUInt32, SubstitutionFormatString, substitution_format_string,
};
use envoy_types::pb::envoy::extensions::access_loggers::grpc::v3::CommonGrpcAccessLogConfig;
use envoy_types::pb::envoy::extensions::access_loggers::open_telemetry::v3::OpenTelemetryAccessLogConfig;
use envoy_types::pb::envoy::extensions::access_loggers::stream::v3::{
    StdoutAccessLog, stdout_access_log::AccessLogFormat,
};
use envoy_types::pb::google::protobuf::{Struct, Value, value::Kind};
use envoy_types::pb::opentelemetry::proto::common::v1::{AnyValue, KeyValue, KeyValueList, any_value};
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{
    Boolean, HeaderName, HeaderValue, List, MapOf, OneOf, ServiceName, Toggle,
};
use steerway_model::config::{Config, Fields, Reader, quoted};
use steerway_model::stored::{Word, words};
use steerway_model::{ClusterRef, Name};

pub use self::fields::SERVICE_METADATA;
use self::fields::{FIELDS, Field, LoggedHeader, Traffic};
use self::filter::LogFilter;
use super::tracing::collector;
use crate::envoy::{ProxyView, Target};
use crate::policy::{Policy, Scope, listed};
use crate::proto::{any, grpc_service, literal};

#[derive(Debug, PartialEq, Eq, Config, Serialize, Deserialize)]
#[config(id = "access_log", called = "`access_log`", validate)]
pub struct AccessLog {
    /// The fields to log. Default: all.
    #[key(format = List<OneOf<Field>>)]
    #[serde(deserialize_with = "words")]
    fields: Option<Vec<Word>>,
    /// Request headers to log too, each as `request.NAME`.
    #[key(format = List<LoggedHeader>)]
    request_headers: Vec<String>,
    /// Response headers to log too, each as `response.NAME`.
    #[key(format = List<LoggedHeader>)]
    response_headers: Vec<String>,
    /// Fields with a fixed text, such as `{region: north}`.
    #[key(format = MapOf<HeaderName, HeaderValue>)]
    labels: Vec<(String, String)>,
    /// Logs only what meets one of these conditions. Default: everything.
    #[key(format = LogFilter)]
    filter: LogFilter,
    /// Whether Envoy writes the log to its standard output. Default: true.
    #[key(format = Boolean)]
    stdout: bool,
    /// The service of a collector that gets the log too, as OTLP over gRPC.
    #[key(format = ServiceName)]
    opentelemetry: Option<Name>,
}

impl Default for AccessLog {
    fn default() -> Self {
        Self {
            fields: None,
            request_headers: Vec::new(),
            response_headers: Vec::new(),
            labels: Vec::new(),
            filter: LogFilter::default(),
            stdout: true,
            opentelemetry: None,
        }
    }
}

impl From<Option<Self>> for AccessLog {
    fn from(config: Option<Self>) -> Self {
        config.unwrap_or(Self { stdout: false, ..Self::default() })
    }
}

impl Policy for AccessLog {
    const KEY: &'static str = "access_log";
    const DESCRIPTION: &'static str =
        "A line of JSON for each request or connection. Default: true, on Envoy's standard output.";
    const SCOPES: &'static [Scope] = &[Scope::Proxy];

    type Format = Toggle<Self>;

    fn summary(&self) -> String {
        let sinks = listed(self.stdout.then_some("stdout").into_iter().chain(self.opentelemetry.as_deref()));
        if sinks.is_empty() { "false".into() } else { format!("to {sinks}") }
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        self.opentelemetry.iter().map(collector).collect()
    }

    fn apply(&self, target: &mut Target<'_>, proxy: &dyn ProxyView) {
        match target {
            Target::ConnectionManagers(managers) => {
                managers
                    .iter_mut()
                    .for_each(|manager| manager.config.access_log = self.sinks(Traffic::Http, proxy));
            }
            Target::TcpProxy(tcp) => tcp.access_log = self.sinks(Traffic::Tcp, proxy),
            Target::UdpProxy(udp) => udp.access_log = self.sinks(Traffic::Udp, proxy),
            _ => {}
        }
    }

    fn apply_default(target: &mut Target<'_>, proxy: &dyn ProxyView) {
        Self::default().apply(target, proxy);
    }
}

impl AccessLog {
    fn validate(&self, fields: Fields, reader: &mut Reader) {
        if let Some(node) = fields.get("fields").filter(|node| node.is_empty_list()) {
            reader.error(
                node.span,
                "an empty list logs nothing",
                "name a field, or write `access_log: false`",
            );
        }
        for (label, _) in
            self.labels.iter().filter(|(label, _)| FIELDS.iter().any(|field| field.name == label))
        {
            reader.error(
                fields.value_span("labels"),
                format!("{} is a field already", quoted(label)),
                "rename the label",
            );
        }
    }

    /// Each field's name, and its value as one of Envoy's format strings.
    fn formats(&self, traffic: Traffic) -> Vec<(String, String)> {
        let Self {
            fields,
            request_headers,
            response_headers,
            labels,
            filter: _,
            stdout: _,
            opentelemetry: _,
        } = self;
        let wanted =
            FIELDS.iter().filter(|field| fields.as_ref().is_none_or(|names| names.contains(&field.name)));
        let mut formats: Vec<_> =
            wanted.filter_map(|field| Some((field.name.into(), field.format(traffic)?.into()))).collect();
        if traffic == Traffic::Http {
            formats.extend(
                request_headers.iter().map(|name| (format!("request.{name}"), format!("%REQ({name})%"))),
            );
            formats.extend(
                response_headers.iter().map(|name| (format!("response.{name}"), format!("%RESP({name})%"))),
            );
        }
        formats.extend(labels.iter().map(|(name, text)| (name.clone(), literal(text))));
        formats
    }

    fn sinks(&self, traffic: Traffic, proxy: &dyn ProxyView) -> Vec<api::AccessLog> {
        let formats = self.formats(traffic);
        let stdout = self.stdout.then(|| ("stdout", any(&to_stdout(&formats))));
        let collector = self
            .opentelemetry
            .iter()
            .map(|service| ("open_telemetry", any(&to_collector(&formats, service, proxy))));
        let sink = |(name, config)| api::AccessLog {
            name: format!("envoy.access_loggers.{name}"),
            filter: self.filter.to_envoy(traffic),
            config_type: Some(ConfigType::TypedConfig(config)),
        };
        stdout.into_iter().chain(collector).map(sink).collect()
    }
}

/// A sidecar's log, which also names the caller and the address that was dialled.
pub fn of_sidecar(is_http: bool, is_for_failures: bool) -> api::AccessLog {
    use api::access_log_filter::FilterSpecifier;
    let mut formats = AccessLog::default().formats(if is_http { Traffic::Http } else { Traffic::Tcp });
    formats.push(("caller".into(), "%DOWNSTREAM_PEER_URI_SAN%".into()));
    formats.push(("destination".into(), "%DOWNSTREAM_LOCAL_ADDRESS%".into()));
    let filter = |specifier| api::AccessLogFilter { filter_specifier: Some(specifier) };
    let has_any_flag = filter(FilterSpecifier::ResponseFlagFilter(Default::default()));
    let failed =
        filter(FilterSpecifier::OrFilter(api::OrFilter { filters: vec![has_any_flag, has_status(403)] }));
    api::AccessLog {
        name: "envoy.access_loggers.stdout".into(),
        filter: is_for_failures.then_some(failed),
        config_type: Some(ConfigType::TypedConfig(any(&to_stdout(&formats)))),
    }
}

pub fn has_status(status: u32) -> api::AccessLogFilter {
    let value =
        Some(RuntimeUInt32 { default_value: status, runtime_key: format!("steerway.status_{status}") });
    let comparison = Some(api::ComparisonFilter { op: api::comparison_filter::Op::Eq.into(), value });
    let specifier =
        api::access_log_filter::FilterSpecifier::StatusCodeFilter(api::StatusCodeFilter { comparison });
    api::AccessLogFilter { filter_specifier: Some(specifier) }
}

fn to_stdout(formats: &[(String, String)]) -> StdoutAccessLog {
    let fields = formats
        .iter()
        .map(|(name, format)| (name.clone(), Value { kind: Some(Kind::StringValue(format.clone())) }));
    let format = Some(substitution_format_string::Format::JsonFormat(Struct { fields: fields.collect() }));
    StdoutAccessLog {
        access_log_format: Some(AccessLogFormat::LogFormat(SubstitutionFormatString {
            format,
            ..Default::default()
        })),
    }
}

#[expect(deprecated, reason = "Envoy 1.36 has no other place for the collector than `common_config`")]
fn to_collector(
    formats: &[(String, String)],
    service: &Name,
    proxy: &dyn ProxyView,
) -> OpenTelemetryAccessLogConfig {
    let pair = |key: &str, text: &str| KeyValue {
        key: key.into(),
        value: Some(AnyValue { value: Some(any_value::Value::StringValue(text.into())) }),
        ..Default::default()
    };
    let grpc_service = Some(grpc_service(proxy.cluster_name(collector(service))));
    OpenTelemetryAccessLogConfig {
        common_config: Some(CommonGrpcAccessLogConfig {
            log_name: "access".into(),
            grpc_service,
            ..Default::default()
        }),
        resource_attributes: Some(KeyValueList { values: vec![pair("service.name", proxy.proxy_name())] }),
        attributes: Some(KeyValueList {
            values: formats.iter().map(|(name, format)| pair(name, format)).collect(),
        }),
        ..Default::default()
    }
}
