//! The limit on a silence.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use steerway_model::config::formats::DurationOrZero;

use crate::envoy::{EnvoyRoute, ProxyView, Target};
use crate::policy::Policy;
use crate::proto::duration;

/// Zero is no limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdleTimeout(pub Duration);

impl From<Duration> for IdleTimeout {
    fn from(limit: Duration) -> Self {
        Self(limit)
    }
}

impl Policy for IdleTimeout {
    const KEY: &'static str = "idle_timeout";
    const DESCRIPTION: &'static str = "Ends a request, a TCP connection or a UDP session on which nothing has moved for this long; 0s is never. Default: 5m, none for gRPC, 1h for TCP, 1m for UDP.";
    const IS_FOR_CONNECTIONS: bool = true;

    type Format = DurationOrZero;

    fn summary(&self) -> String {
        humantime::format_duration(self.0).to_string()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        if let Some(action) = route.action() {
            action.idle_timeout = duration(self.0);
        }
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        match target {
            Target::TcpProxy(proxy) => proxy.idle_timeout = duration(self.0),
            // A session has no other end, so it must expire.
            Target::UdpProxy(proxy) if !self.0.is_zero() => proxy.idle_timeout = duration(self.0),
            _ => {}
        }
    }
}
