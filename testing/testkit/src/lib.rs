//! Fakes, faults and real peers for Steerway's tests and benchmarks.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a helper fails its test")]
#![allow(missing_debug_implementations)]

pub mod auth;
pub mod backend;
pub mod browser;
pub mod certs;
pub mod collector;
pub mod consul;
pub mod control;
pub mod dns;
pub mod envoy;
pub mod faults;
pub mod fleet;
pub mod fuzz;
pub mod go_control_plane;
pub mod grpc_config;
pub mod grpc_core;
pub mod http;
pub mod inputs;
pub mod istiod;
pub mod kubernetes;
pub mod net;
pub mod oauth2_proxy;
pub mod oidc;
pub mod probe;
pub mod process;
pub mod rate_limit;
pub mod recorder;
pub mod resources;
pub mod script;
pub mod serve;
pub mod text_grpc;
pub mod udp;
pub mod unfinished;
pub mod user;
pub mod xds;

use std::time::Duration;

/// How long a test waits for something that should happen. It is a bound, never a measure.
pub const WAIT_LIMIT: Duration = Duration::from_secs(60);

/// Polls until `check` gives a value.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    within(what, async {
        loop {
            if let Some(value) = check().await {
                return value;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await
}

/// Polls until `check` holds.
pub async fn until(what: &str, mut check: impl AsyncFnMut() -> bool) {
    eventually(what, async || check().await.then_some(())).await;
}

pub async fn within<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(WAIT_LIMIT, future).await.unwrap_or_else(|_| panic!("gave up waiting: {what}"))
}
