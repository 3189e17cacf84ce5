//! Resources as gRPC reads them, validated by the gRFCs. An error is the text of the NACK.

mod cluster;
mod endpoints;
mod fault;
#[cfg(feature = "server")]
mod filter_chain_match;
mod filters;
#[cfg(test)]
mod fuzz;
mod lb_policy;
mod listener;
mod matcher;
#[cfg(feature = "server")]
mod rbac;
mod route_metadata;
mod routes;
mod san;
#[cfg(feature = "server")]
mod server_listener;
mod tls;

use std::time::Duration;

use envoy_types::pb::envoy::r#type::v3::FractionalPercent;
use envoy_types::pb::google::protobuf;

pub(crate) use self::cluster::{ClusterDiscovery, ClusterUpdate, EjectionRule, OutlierDetectionSettings};
pub(crate) use self::endpoints::{EndpointsUpdate, WeightedEndpoint, WeightedLocality};
pub(crate) use self::fault::{FaultInjection, code_of_http};
pub(crate) use self::lb_policy::{LbAlgorithm, LbPolicyConfig, WrrConfig};
pub(crate) use self::listener::{ListenerUpdate, RouteSource};
pub use self::route_metadata::RouteMetadata;
pub(crate) use self::routes::{RetryConfig, RouteConfigUpdate};
#[cfg(feature = "server")]
pub(crate) use self::{
    rbac::{Candidates, ConnectionFacts, Rbac},
    san::PeerNames,
    server_listener::{FilterChainUpdate, ServerListenerUpdate},
    tls::DownstreamTls,
};

type Result<T> = std::result::Result<T, String>;

/// Chances are counted in millionths.
pub(crate) const MILLION: u32 = 1_000_000;
/// Longer than any program runs, and short enough to add to any instant.
const FOREVER: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

fn decode<M: prost::Message + Default>(bytes: &[u8]) -> Result<M> {
    M::decode(bytes).map_err(|error| error.to_string())
}

fn is<M: prost::Name>(any: &protobuf::Any) -> bool {
    any.type_url.rsplit('/').next() == Some(&M::full_name())
}

fn duration(field: &str, value: Option<protobuf::Duration>) -> Result<Option<Duration>> {
    let Some(value) = value else { return Ok(None) };
    match (u64::try_from(value.seconds), u32::try_from(value.nanos)) {
        (Ok(seconds), Ok(nanos @ ..1_000_000_000)) => Ok(Some(Duration::new(seconds, nanos).min(FOREVER))),
        _ => Err(format!("{field} is negative, or not a duration")),
    }
}

fn uint(value: Option<protobuf::UInt32Value>, default: u32) -> u32 {
    value.map_or(default, |value| value.value)
}

/// How many millionths one unit of the numerator is.
fn unit(fraction: &FractionalPercent) -> u32 {
    use envoy_types::pb::envoy::r#type::v3::fractional_percent::DenominatorType;
    match fraction.denominator() {
        DenominatorType::Hundred => 10_000,
        DenominatorType::TenThousand => 100,
        DenominatorType::Million => 1,
    }
}

fn millionths(fraction: &FractionalPercent) -> u32 {
    fraction.numerator.saturating_mul(unit(fraction)).min(MILLION)
}

pub(crate) fn happens(millionths: u32) -> bool {
    millionths >= MILLION || fastrand::u32(..MILLION) < millionths
}
