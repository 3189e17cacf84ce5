//! istiod for one Gateway, without what only Istio's own build of Envoy has.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::json;
use testkit::kubernetes::{Api, Kubernetes};

use crate::Run;
use crate::deployment::ENVOY_ADMIN;
use crate::gateway::objects::PORT;
use crate::istio::{self, WITHOUT_OWN_FILTERS};

const LABEL: &str = "gateway.networking.k8s.io/gateway-name";

pub(super) async fn install(api: &Api) {
    istio::install(api).await;
    // istiod finds a Gateway's Envoys by this Service, which it would make from its chart's templates.
    let spec = json!({"selector": {LABEL: "bench"}, "ports": [{"name": "http", "port": PORT}]});
    api.apply(
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "bench-istio"}, "spec": spec}),
    )
    .await;
}

pub(super) fn command(cluster: &Kubernetes, folder: &Path) -> Command {
    let mut command = testkit::istiod::command(cluster, folder);
    command.envs(WITHOUT_OWN_FILTERS).env("PILOT_ENABLE_GATEWAY_API_DEPLOYMENT_CONTROLLER", "false");
    command
}

pub(super) fn bootstrap(run: &Run) -> Result<String> {
    let mut bootstrap = istio::bootstrap(run, "router", "bench-istio", ENVOY_ADMIN)?;
    bootstrap["node"]["metadata"]["LABELS"] = json!({LABEL: "bench"});
    Ok(bootstrap.to_string())
}
