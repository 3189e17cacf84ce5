//! The messages of ORCA (gRFC A51), which `envoy-types` lacks. They have only the fields that are used.

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use envoy_types::pb::google::protobuf;
use http::HeaderName;

pub(crate) const TRAILER: HeaderName = HeaderName::from_static("endpoint-load-metrics-bin");
pub(crate) const STREAM_PATH: &str = "/xds.service.orca.v3.OpenRcaService/StreamCoreMetrics";

/// gRPC writes binary metadata without padding, and reads it either way.
pub(crate) const BINARY_METADATA: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_encode_padding(false)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct OrcaLoadReport {
    #[prost(double, tag = "1")]
    pub(crate) cpu_utilization: f64,
    #[prost(double, tag = "6")]
    pub(crate) rps_fractional: f64,
    #[prost(double, tag = "7")]
    pub(crate) eps: f64,
    #[prost(double, tag = "9")]
    pub(crate) application_utilization: f64,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct OrcaLoadReportRequest {
    #[prost(message, optional, tag = "1")]
    pub(crate) report_interval: Option<protobuf::Duration>,
}
