//! The limit on a request's body.

use envoy_types::pb::envoy::config::route::v3::{HeaderMatcher, header_matcher::HeaderMatchSpecifier};
use envoy_types::pb::envoy::extensions::filters::http::body_size_limit::v3::BodySizeLimit;
use envoy_types::pb::envoy::extensions::filters::http::buffer::v3::Buffer;
use envoy_types::pb::envoy::extensions::filters::http::fault::v3::HttpFault;
use envoy_types::pb::envoy::r#type::v3::Int64Range;
use envoy_types::pb::google::protobuf::UInt64Value;
use serde::{Deserialize, Serialize};
use steerway_model::Guard;
use steerway_model::config::formats::ByteSize;

use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterInstance, FilterSlot, FilterStage, Variation, abort};
use crate::matcher::{by_present_header, refuse, run, skip};
use crate::policy::{NoKey, Policy};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::uint;

const TOO_OLD: &str = "this Envoy cannot limit the body of a gRPC stream; use Envoy 1.40 or later";

/// Counts a body of unknown length. The buffer filter misses a body that piles up while an earlier filter waits, or
/// leaves it waiting, so this comes before the guards that call a server.
static COUNTING_SLOT: FilterSlot = FilterSlot {
    name: "steerway.count_request_body",
    stage: FilterStage::BodyCount,
    varies_by: &[Variation::BodySizeLimit],
};
/// Compares a declared length, which is also what the buffer filter leaves.
static SLOT: FilterSlot =
    FilterSlot { name: "steerway.max_request_body", stage: FilterStage::Transformation, varies_by: &[] };

/// In bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MaxRequestBody(pub u64);

impl From<u64> for MaxRequestBody {
    fn from(bytes: u64) -> Self {
        Self(bytes)
    }
}

impl Policy for MaxRequestBody {
    const KEY: &'static str = "max_request_body";
    const DESCRIPTION: &'static str =
        "The largest request body, such as 10MB. A larger one gets 413. Default: no limit.";
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Limit;

    type Format = ByteSize;

    fn summary(&self) -> String {
        format!("{} bytes", self.0)
    }

    fn predict(&self, request: &SampleRequest<'_>) -> Option<Prediction> {
        let length = request
            .headers
            .get("content-length")
            .and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
        match length {
            Some(length) if length > self.0 => {
                Prediction::at(SLOT.stage, Predicted::Answers(413), "its Content-Length is over the limit")
            }
            Some(_) => {
                Prediction::at(SLOT.stage, Predicted::Passes, "its Content-Length is within the limit")
            }
            None => Prediction::at(SLOT.stage, Predicted::Depends, "a larger body gets 413"),
        }
    }

    fn combine(&self, wider: &Self) -> Option<Self> {
        Some(Self(self.0.min(wider.0)))
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::Slot(&COUNTING_SLOT), ChainFilter::Slot(&SLOT)]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self(limit) = *self;
        let is_buffered = limit <= BufferedBody::MAX_BYTES && BufferedBody::get(&route.ir.policies).is_some();
        let buffer = move || run(&Buffer { max_request_bytes: uint(limit.try_into().unwrap_or(u32::MAX)) });
        // Envoy holds a body to its declared length. What follows an upgrade is a WebSocket, and no body.
        let by_length = |declared, unknown| {
            by_present_header(vec![("content-length", declared), ("upgrade", skip())], unknown)
        };
        let is_grpc = route.is_grpc;
        route.use_instance(&COUNTING_SLOT, &(self, is_grpc), || {
            FilterInstance::varying(move |node| {
                let counting = match (node.has_body_size_limit, is_grpc) {
                    (true, _) => {
                        run(&BodySizeLimit { max_request_bytes: Some(UInt64Value { value: limit }) })
                    }
                    // A stream's answer may be needed before its request ends.
                    (false, true) => refuse(TOO_OLD),
                    (false, false) => buffer(),
                };
                by_length(skip(), counting)
            })
        });
        route.use_instance(&SLOT, &(self, is_buffered), || {
            FilterInstance::varying(move |_| {
                by_length(run(&by_declared_length(limit)), if is_buffered { buffer() } else { skip() })
            })
        });
    }
}

/// With `MaxRequestBody`: a body of unknown length is collected first, so that the backend gets a `Content-Length`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct BufferedBody;

impl BufferedBody {
    /// Envoy buffers in memory, so under a higher limit the body is streamed.
    pub const MAX_BYTES: u64 = 16 << 20;
}

impl Policy for BufferedBody {
    const KEY: &'static str = "buffered_body";
    const DESCRIPTION: &'static str = "Collects a body of unknown length before it is forwarded.";
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        "if its length is not declared".into()
    }
}

fn by_declared_length(limit: u64) -> HttpFault {
    let allowed = HeaderMatchSpecifier::RangeMatch(Int64Range { start: 0, end: limit.cast_signed() + 1 });
    let too_long = HeaderMatcher {
        name: "content-length".into(),
        header_match_specifier: Some(allowed),
        invert_match: true,
        ..Default::default()
    };
    HttpFault { headers: vec![too_long], ..abort(413) }
}
