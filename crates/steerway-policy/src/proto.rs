//! Constructors for Envoy's most verbose types.

use std::net::SocketAddr;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::route::v3::{HeaderMatcher, header_matcher::HeaderMatchSpecifier};
use envoy_types::pb::envoy::extensions::filters::common::set_filter_state::v3::{
    FilterStateValue, filter_state_value,
};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpFilter, http_filter,
};
use envoy_types::pb::envoy::r#type::matcher::v3::{
    RegexMatcher, StringMatcher, string_matcher::MatchPattern,
};
use envoy_types::pb::envoy::r#type::v3::{
    FractionalPercent, HttpStatus, fractional_percent::DenominatorType,
};
use envoy_types::pb::google::protobuf;
use ipnet::IpNet;
use steerway_model::{Comparison, Test, TextMatch, ValueMatch};

pub fn any<M: prost::Name>(message: &M) -> protobuf::Any {
    protobuf::Any { type_url: M::type_url(), value: message.encode_to_vec() }
}

pub fn uint(value: u32) -> Option<protobuf::UInt32Value> {
    Some(protobuf::UInt32Value { value })
}

pub fn yes() -> Option<protobuf::BoolValue> {
    Some(protobuf::BoolValue { value: true })
}

pub fn duration(value: Duration) -> Option<protobuf::Duration> {
    Some(protobuf::Duration {
        seconds: value.as_secs().cast_signed(),
        nanos: value.subsec_nanos().cast_signed(),
    })
}

pub fn seconds(value: u64) -> Option<protobuf::Duration> {
    duration(Duration::from_secs(value))
}

pub fn address(address: SocketAddr) -> Option<core::Address> {
    host_address(address.ip().to_string(), address.port())
}

pub fn host_address(host: String, port: u16) -> Option<core::Address> {
    let port_specifier = Some(core::socket_address::PortSpecifier::PortValue(port.into()));
    let socket = core::SocketAddress { address: host, port_specifier, ..Default::default() };
    Some(core::Address { address: Some(core::address::Address::SocketAddress(socket)) })
}

pub fn exactly(text: &str) -> StringMatcher {
    StringMatcher { match_pattern: Some(MatchPattern::Exact(text.into())), ignore_case: false }
}

pub fn regex(regex: String) -> RegexMatcher {
    RegexMatcher { regex, ..Default::default() }
}

pub(crate) fn millionths(numerator: u32) -> Option<FractionalPercent> {
    Some(FractionalPercent { numerator, denominator: DenominatorType::Million.into() })
}

pub fn per_million(numerator: u32) -> Option<core::RuntimeFractionalPercent> {
    Some(core::RuntimeFractionalPercent { default_value: millionths(numerator), ..Default::default() })
}

pub fn inline(text: &str) -> Option<core::DataSource> {
    Some(core::DataSource {
        specifier: Some(core::data_source::Specifier::InlineString(text.into())),
        ..Default::default()
    })
}

pub fn string_matcher(value: &ValueMatch) -> StringMatcher {
    match value {
        ValueMatch::Exact(text) => exactly(text),
        ValueMatch::Regex(pattern) => StringMatcher {
            match_pattern: Some(MatchPattern::SafeRegex(regex(pattern.clone()))),
            ignore_case: false,
        },
    }
}

pub fn http_filter(name: &str, config: &impl prost::Name) -> HttpFilter {
    let config_type = Some(http_filter::ConfigType::TypedConfig(any(config)));
    HttpFilter { name: name.into(), config_type, ..Default::default() }
}

pub fn header_matcher(name: &str, value: &ValueMatch) -> HeaderMatcher {
    let header_match_specifier = Some(HeaderMatchSpecifier::StringMatch(string_matcher(value)));
    HeaderMatcher { name: name.into(), header_match_specifier, ..Default::default() }
}

pub fn text_matcher(TextMatch { comparison, text, ignores_case }: &TextMatch) -> StringMatcher {
    let pattern = match comparison {
        Comparison::Exact => MatchPattern::Exact(text.clone()),
        Comparison::Regex => MatchPattern::SafeRegex(regex(text.clone())),
        Comparison::Prefix => MatchPattern::Prefix(text.clone()),
        Comparison::Suffix => MatchPattern::Suffix(text.clone()),
        Comparison::Contains => MatchPattern::Contains(text.clone()),
    };
    StringMatcher { match_pattern: Some(pattern), ignore_case: *ignores_case }
}

pub fn header_condition(name: &str, test: &Test) -> HeaderMatcher {
    let specifier = match test.text_match() {
        Some(text) => HeaderMatchSpecifier::StringMatch(text_matcher(text)),
        None => HeaderMatchSpecifier::PresentMatch(*test == Test::Present),
    };
    HeaderMatcher {
        name: name.into(),
        header_match_specifier: Some(specifier),
        invert_match: matches!(test, Test::Differs(_) | Test::DiffersOrAbsent(_)),
        treat_missing_header_as_empty: matches!(test, Test::DiffersOrAbsent(_)),
    }
}

pub fn filter_state_string(key: &str, format: &str) -> FilterStateValue {
    FilterStateValue { factory_key: "envoy.string".into(), ..typed_filter_state(key, format) }
}

/// For a key that Envoy knows.
pub fn typed_filter_state(key: &str, format: &str) -> FilterStateValue {
    let format = inline(format).map(core::substitution_format_string::Format::TextFormatSource);
    let format = core::SubstitutionFormatString { format, ..Default::default() };
    FilterStateValue {
        key: Some(filter_state_value::Key::ObjectKey(key.into())),
        value: Some(filter_state_value::Value::FormatString(format)),
        ..Default::default()
    }
}

/// Replaces a header. Envoy expands `%...%` in `format`, so a user's text must go through `literal`.
pub fn set_header(name: &str, format: &str) -> core::HeaderValueOption {
    core::HeaderValueOption {
        header: Some(core::HeaderValue { key: name.into(), value: format.into(), ..Default::default() }),
        append_action: core::header_value_option::HeaderAppendAction::OverwriteIfExistsOrAdd.into(),
        ..Default::default()
    }
}

/// Text for a format string, where Envoy would read `%...%` as a variable, such as one of its environment.
pub fn literal(text: &str) -> String {
    text.replace('%', "%%")
}

pub fn http_status(code: i32) -> Option<HttpStatus> {
    Some(HttpStatus { code })
}

pub fn cidr(network: &IpNet) -> core::CidrRange {
    core::CidrRange {
        address_prefix: network.network().to_string(),
        prefix_len: uint(network.prefix_len().into()),
    }
}

pub fn grpc_service(cluster: String) -> core::GrpcService {
    // The default authority is the cluster's name, which may have characters that no host has.
    let cluster = core::grpc_service::EnvoyGrpc {
        cluster_name: cluster,
        authority: "steerway".into(),
        ..Default::default()
    };
    core::GrpcService {
        target_specifier: Some(core::grpc_service::TargetSpecifier::EnvoyGrpc(cluster)),
        ..Default::default()
    }
}

pub(crate) fn http_uri(uri: String, cluster: String, timeout: Duration) -> Option<core::HttpUri> {
    let http_upstream_type = Some(core::http_uri::HttpUpstreamType::Cluster(cluster));
    Some(core::HttpUri { uri, timeout: duration(timeout), http_upstream_type })
}

/// For a filter's own requests, so that one dead backend of its service fails none.
pub(crate) fn retry_unsent(timeout: Duration) -> Option<core::RetryPolicy> {
    let base = Duration::from_millis(1);
    // Envoy also uses the longest back-off as the timeout of each attempt.
    let back_off =
        core::BackoffStrategy { base_interval: duration(base), max_interval: duration(timeout.max(base)) };
    Some(core::RetryPolicy {
        retry_back_off: Some(back_off),
        num_retries: uint(5),
        retry_on: "connect-failure,refused-stream,reset-before-request".into(),
        ..Default::default()
    })
}
