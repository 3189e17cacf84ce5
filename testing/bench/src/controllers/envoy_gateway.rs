//! Envoy Gateway, with the defaults of its chart. Its Envoy gets the bootstrap of the Deployment that it makes.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use testkit::certs::Authority;
use testkit::eventually;
use testkit::kubernetes::{Api, Kubernetes, pod_ip};
use testkit::process::peer;

use crate::gateway::objects::PORT;

const NAMESPACE: &str = "envoy-gateway-system";

pub(super) async fn install(api: &Api) {
    let module = peer("controllers", "STEERWAY_TEST_ENVOY_GATEWAY");
    api.install_crds_in(&Path::new(&module).join("charts/gateway-helm/charts/crds/crds/generated"), |yaml| {
        yaml
    })
    .await;
    api.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})).await;
    // Its chart's job makes these. Only the xDS connection uses a certificate here.
    let secret = |name: &str, data: Value| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": NAMESPACE, "name": name}, "stringData": data});
    api.apply(secret("envoy-oidc-hmac", json!({"hmac-secret": "unused"}))).await;
    api.apply(secret("envoy", json!({"tls.crt": "", "tls.key": "", "ca.crt": ""}))).await;
}

/// It reads its certificates only from `/certs`, so it runs with `folder` as its root. The program is static.
pub(super) fn command(cluster: &Kubernetes, folder: &Path) -> Result<Command> {
    let certs = folder.join("certs");
    fs::create_dir_all(&certs)?;
    let authority = Authority::named("envoy-gateway");
    fs::write(certs.join("ca.crt"), authority.pem())?;
    authority.issue("envoy-gateway").write(&certs, "tls");
    fs::copy(peer("controllers", "STEERWAY_TEST_ENVOY_GATEWAY_PROGRAM"), folder.join("envoy-gateway"))?;
    for file in [cluster.kubeconfig(), cluster.kubeconfig().with_file_name("ca.crt")] {
        let copy = folder.join(file.strip_prefix("/")?);
        fs::create_dir_all(copy.parent().context("the kubeconfig is in no folder")?)?;
        fs::copy(file, copy)?;
    }
    let mut command = Command::new("unshare");
    command.arg("--root").arg(folder).args(["/envoy-gateway", "server"]);
    Ok(command)
}

pub(super) async fn bootstrap(api: &Api, folder: &Path) -> Result<String> {
    let first_of = async |path: String| eventually(&path, async || api.list(&path).await.pop()).await;
    let deployment = first_of(format!("/apis/apps/v1/namespaces/{NAMESPACE}/deployments")).await;
    let config_map = first_of(format!(
        "/api/v1/namespaces/{NAMESPACE}/configmaps?labelSelector=app.kubernetes.io/component%3Dproxy"
    ))
    .await;
    // Its Envoy waits for the endpoints of its own Service, which a cluster's controllers would write.
    let service = first_of(format!("/api/v1/namespaces/{NAMESPACE}/services")).await;
    let labels = json!({"kubernetes.io/service-name": service["metadata"]["name"]});
    api.apply(json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
        "metadata": {"namespace": NAMESPACE, "name": "envoy", "labels": labels},
        "ports": [{"name": service["spec"]["ports"][0]["name"], "port": PORT}], "endpoints": [{"addresses": [pod_ip(2)]}],
    }))
    .await;
    let in_folder = |text: &str| {
        let root = folder.display();
        text.replace("/certs/", &format!("{root}/certs/")).replace("/sds/", &format!("{root}/"))
    };
    for (name, text) in config_map["data"].as_object().into_iter().flatten() {
        fs::write(folder.join(name), in_folder(text.as_str().unwrap_or_default()))?;
    }
    let args = deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array();
    let value_of = |flag: &str| {
        let pair = args.into_iter().flat_map(|args| args.windows(2)).find(|pair| pair[0] == flag);
        pair.and_then(|pair| pair[1].as_str()).with_context(|| format!("Envoy Gateway gave Envoy no {flag}"))
    };
    let text = in_folder(value_of("--config-yaml")?)
        .replace(&format!("envoy-gateway.{NAMESPACE}.svc.cluster.local."), "127.0.0.1")
        .replace("$(ENVOY_SERVICE_ZONE)", "")
        // The controller has these ports too, and here they share a network.
        .replace("port_value: 1900", "port_value: 1910");
    let mut bootstrap: Value = serde_saphyr::from_str(&text)?;
    bootstrap["node"]["id"] = "envoy".into();
    bootstrap["node"]["cluster"] = value_of("--service-cluster")?.into();
    Ok(bootstrap.to_string())
}
