//! `serve --consul` against real Consul, and against a mock for the behaviour of newer versions.

mod access;
mod catalog;
mod mesh;
mod mocked;
mod outages;

use serde_json::{Value, json};
use testkit::consul::Consul;
use testkit::probe::Probe;

use super::*;

const WEB: &str = "web.service.consul";
const AGE: &str = "steerway_source_age_seconds{source=\"consul\"}";
const ROUTED: &str =
    "proxies: {edge: {listeners: [{address: 127.0.0.1:8080, routes: [{to: web.service.consul}]}]}}";

async fn serve_with(flags: &[&str], variables: &[(&str, &str)]) -> Serve {
    Serve::run(Command::new(STEERWAY).arg("serve").args(flags).envs(variables.iter().copied())).await
}

fn at(port: u16) -> SocketAddr {
    ([127, 0, 0, 1], port).into()
}

async fn ready_says(serve: &Serve, text: &str) {
    until(&format!("/ready to say {text:?}"), async || {
        http::get(serve.admin, "/ready").await.1.contains(text)
    })
    .await;
}
