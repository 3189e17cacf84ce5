//! What an agent tells its replica about the endpoints that its Envoy finds failing.
//!
//! Releases talk to each other during an upgrade, so a name or number here never changes its meaning.

use prost::Message;

use crate::wire::{WireFields, put_bytes};

/// Response header: the server takes a [`HealthReport`] on this stream. No other server is sent one.
pub const HEALTH_REPORT_HEADER: &str = "steerway-health-reports";

const REPORT_URL: &[u8] = b"type.googleapis.com/steerway.v1.HealthReport";
/// A field that the requests of neither variant have.
const MARKER: u32 = 99;

/// The failing endpoints of one Envoy. It travels among the requests of that Envoy's ADS stream, and replaces
/// the stream's last report.
#[derive(Clone, PartialEq, Message)]
pub struct HealthReport {
    #[prost(message, repeated, tag = "100")]
    pub failing: Vec<FailingEndpoint>,
    /// More endpoints fail than fit, so an endpoint that is not listed may fail too.
    #[prost(bool, tag = "101")]
    pub is_truncated: bool,
    /// The agent cannot read its Envoy's state.
    #[prost(bool, tag = "102")]
    pub is_withdrawn: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Message)]
pub struct FailingEndpoint {
    #[prost(string, tag = "1")]
    pub cluster: String,
    /// An IP address and a port.
    #[prost(string, tag = "2")]
    pub address: String,
    #[prost(bool, tag = "3")]
    pub is_ejected: bool,
    #[prost(bool, tag = "4")]
    pub fails_health_check: bool,
    #[prost(bool, tag = "5")]
    pub fails_to_connect: bool,
}

impl HealthReport {
    pub const MAX_ENDPOINTS: usize = 1000;
    /// The limit on the whole request.
    pub const MAX_BYTES: usize = 128 << 10;

    pub fn to_request(&self) -> Vec<u8> {
        let mut request = Vec::new();
        put_bytes(&mut request, MARKER, REPORT_URL);
        self.encode_raw(&mut request);
        request
    }

    /// A report has its marker first, so the first field of a request is enough to tell it from others.
    pub fn is_report(request: &[u8]) -> bool {
        WireFields(request).next() == Some(Ok((MARKER, REPORT_URL)))
    }

    pub fn from_request(request: &[u8]) -> Result<Self, prost::DecodeError> {
        Self::decode(request)
    }
}
