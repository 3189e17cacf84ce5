//! The limit on a whole request.

use std::time::Duration;

use envoy_types::pb::envoy::config::route::v3::RouteAction;
use envoy_types::pb::envoy::config::route::v3::route_action::MaxStreamDuration;
use serde::{Deserialize, Serialize};
use steerway_model::Route;
use steerway_model::config::formats::DurationOrZero;
use steerway_model::config::{Fields, Reader, Section};

use crate::envoy::EnvoyRoute;
use crate::policy::Policy;
use crate::proto::{duration, seconds};

/// A listener's limit on a stream that makes no progress.
pub const STREAM_IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// The most that gRPC's C core takes off a timeout that it gets from xDS.
const C_CORE_SHORTFALL: Duration = Duration::from_secs(2);

/// Zero is no limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeout(pub Duration);

impl From<Duration> for Timeout {
    fn from(limit: Duration) -> Self {
        Self(limit)
    }
}

impl Policy for Timeout {
    const KEY: &'static str = "timeout";
    const DESCRIPTION: &'static str = "The timeout of the whole request; 0s is none. Default: 15s until the response begins, or gRPC's deadline.";
    const IS_FOR_GRPC: bool = true;

    type Format = DurationOrZero;

    fn summary(&self) -> String {
        humantime::format_duration(self.0).to_string()
    }

    fn validate_on_route(route: &Route, fields: Fields, reader: &mut Reader) {
        let is_short = |timeout: &Self| !timeout.0.is_zero() && timeout.0 < C_CORE_SHORTFALL;
        if reader.context.section == Section::GrpcRoutes && Self::get(&route.policies).is_some_and(is_short) {
            reader.warn(
                fields.value_span(Self::KEY),
                "gRPC clients built on C core take 1 to 2 s off this timeout, so their calls may fail at once",
                "if Python, C++, Ruby or PHP clients dial this service, set the deadline in their code",
            );
        }
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        set_limit(self.0, route);
        allow_silence(self.0, route);
    }

    /// Envoy's own 15 s would cut long downloads. `Retry` limits the wait for a response's headers instead.
    fn apply_default_to_envoy_route(route: &mut EnvoyRoute<'_>) {
        set_limit(Duration::ZERO, route);
    }

    fn apply_to_grpc_route(&self, action: &mut RouteAction) {
        action.max_stream_duration = Some(deadline(self.0));
    }
}

fn set_limit(limit: Duration, route: &mut EnvoyRoute<'_>) {
    let is_grpc = route.is_grpc;
    let Some(action) = route.action() else { return };
    action.timeout = duration(limit);
    if is_grpc {
        // A gRPC call brings its own deadline, and a stream may rightly be idle for hours.
        action.idle_timeout = seconds(0);
        action.max_stream_duration = Some(deadline(limit));
    }
}

/// Keeps the listener's stream idle timeout from ending a wait that the route allows. Zero is any wait.
pub(super) fn allow_silence(wait: Duration, route: &mut EnvoyRoute<'_>) {
    if !route.is_grpc
        && (wait.is_zero() || wait > STREAM_IDLE_TIMEOUT)
        && let Some(action) = route.action()
    {
        action.idle_timeout = duration(wait);
    }
}

/// Caps the caller's deadline, and stands in for it if there is none (gRFC A31). Zero is no cap.
fn deadline(limit: Duration) -> MaxStreamDuration {
    MaxStreamDuration {
        max_stream_duration: duration(limit),
        grpc_timeout_header_max: duration(limit),
        ..Default::default()
    }
}
