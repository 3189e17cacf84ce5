//! Contour, with the settings of its own example deployment for one Gateway, and plain-text xDS.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use testkit::kubernetes::{Api, Kubernetes};
use testkit::process::peer;

pub(super) const XDS_PORT: u16 = 8001;

fn program() -> Command {
    Command::new(peer("controllers", "STEERWAY_TEST_CONTOUR_PROGRAM"))
}

pub(super) async fn install(api: &Api) {
    api.install_contour_crds().await;
    api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: projectcontour}}").await;
}

pub(super) fn command(cluster: &Kubernetes, folder: &Path) -> Result<Command> {
    let config = folder.join("contour.yaml");
    let gateway = json!({"gateway": {"gatewayRef": {"namespace": "default", "name": "bench"}}});
    std::fs::write(&config, gateway.to_string())?;
    let mut command = program();
    command.args(["serve", "--insecure", &format!("--xds-port={XDS_PORT}")]);
    // It watches these in alpha versions that Gateway API's CRDs no longer serve.
    command.args(
        ["tlsroutes", "tcproutes", "backendtlspolicies"].map(|kind| format!("--disable-feature={kind}")),
    );
    // At its default of 5 requests a second, the first statuses of 5,000 routes would take a quarter of an hour.
    command.args(["--kubernetes-client-qps=500", "--kubernetes-client-burst=500"]);
    command.arg("--config-path").arg(config).arg("--kubeconfig").arg(cluster.kubeconfig());
    Ok(command)
}

pub(super) fn bootstrap(folder: &Path) -> Result<String> {
    let mut command = program();
    let file = folder.join("envoy.json");
    command.arg("bootstrap").arg(&file).args([&format!("--xds-port={XDS_PORT}"), "--admin-address"]);
    let output = command.arg(folder.join("admin.sock")).output()?;
    ensure!(output.status.success(), "contour bootstrap: {}", String::from_utf8_lossy(&output.stderr));
    let mut bootstrap: Value = serde_json::from_slice(&std::fs::read(file)?)?;
    bootstrap["node"] = json!({"id": "envoy", "cluster": "projectcontour"});
    bootstrap["admin"]["access_log"] = json!([]);
    Ok(bootstrap.to_string())
}
