//! The controllers that the benchmark races, built from their Go modules as their own releases are.

use std::path::PathBuf;

use anyhow::Result;

use crate::peers::{CONTOUR_MODULE, PeerInstaller};
use crate::{environment, go, istio};

const ENVOY_GATEWAY: &str = "github.com/envoyproxy/gateway@v1.9.1";

pub(crate) const ALL: &[PeerInstaller] = &[
    ("STEERWAY_TEST_CONTOUR_PROGRAM", || build(CONTOUR_MODULE, "contour")),
    ("STEERWAY_TEST_ENVOY_GATEWAY", || go::source(ENVOY_GATEWAY)),
    ("STEERWAY_TEST_ENVOY_GATEWAY_PROGRAM", || build(ENVOY_GATEWAY, "envoy-gateway")),
    istio::ISTIOD,
];

fn build(module: &str, name: &str) -> Result<PathBuf> {
    let bin = environment::once(name, &[module], |home| {
        eprintln!("Building {name} takes several minutes, once");
        go::Go::find()?.build_published(module, &format!("cmd/{name}"), "", &home.join("bin").join(name))
    })?;
    Ok(bin.join(name))
}
