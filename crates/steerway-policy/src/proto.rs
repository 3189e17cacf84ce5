//! Constructors for Envoy's most verbose types.

use std::net::SocketAddr;
use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpFilter, http_filter,
};
use envoy_types::pb::envoy::r#type::matcher::v3::{
    RegexMatcher, StringMatcher, string_matcher::MatchPattern,
};
use envoy_types::pb::envoy::r#type::v3::{FractionalPercent, fractional_percent::DenominatorType};
use envoy_types::pb::google::protobuf;
use steerway_model::ValueMatch;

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
    let port_specifier = Some(core::socket_address::PortSpecifier::PortValue(address.port().into()));
    let socket =
        core::SocketAddress { address: address.ip().to_string(), port_specifier, ..Default::default() };
    Some(core::Address { address: Some(core::address::Address::SocketAddress(socket)) })
}

pub fn exactly(text: &str) -> StringMatcher {
    StringMatcher { match_pattern: Some(MatchPattern::Exact(text.into())), ignore_case: false }
}

pub fn regex(regex: String) -> RegexMatcher {
    RegexMatcher { regex, ..Default::default() }
}

pub fn per_million(numerator: u32) -> Option<core::RuntimeFractionalPercent> {
    let share = FractionalPercent { numerator, denominator: DenominatorType::Million.into() };
    Some(core::RuntimeFractionalPercent { default_value: Some(share), ..Default::default() })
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
