//! istiod with the Envoy of the other suites, which lacks Istio's own filters and its agent.

use std::net::SocketAddr;

use anyhow::Result;
use serde_json::{Value, json};
use testkit::istiod::XDS_PORT;
use testkit::kubernetes::Api;

use crate::{Run, deployment};

pub(crate) const WITHOUT_OWN_FILTERS: [(&str, &str); 2] =
    [("PILOT_ENABLE_METADATA_EXCHANGE", "false"), ("PILOT_ENABLE_ALPN_FILTER", "false")];

/// Automatic mutual TLS would wait for a certificate from Istio's agent.
pub(crate) async fn install(api: &Api) {
    api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: istio-system}}").await;
    let settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: istio, namespace: istio-system}, data: {mesh: 'enableAutoMtls: false'}}";
    api.apply_yaml(settings).await;
}

/// `role` is `sidecar` or `router`, and the Pod is in the default namespace.
pub(crate) fn bootstrap(run: &Run, role: &str, pod: &str, admin: SocketAddr) -> Result<Value> {
    let ours =
        deployment::bootstrap(run, ([127, 0, 0, 1], XDS_PORT).into(), &format!("{pod}.default"), admin)?;
    let mut bootstrap: Value = serde_json::from_str(&ours)?;
    bootstrap["node"]["id"] = format!("{role}~10.245.9.9~{pod}.default~default.svc.cluster.local").into();
    bootstrap["node"]["metadata"] = json!({"NAMESPACE": "default", "CLUSTER_ID": "Kubernetes"});
    // As in Istio's own bootstrap, a cluster has no statistics, and a worker makes one only once it is used.
    let kept = ["cluster_manager", "listener_manager", "server"].map(|prefix| json!({"prefix": prefix}));
    bootstrap["stats_config"] = json!({"stats_matcher": {"inclusion_list": {"patterns": kept}}});
    bootstrap["cluster_manager"] = json!({"enable_deferred_cluster_creation": true});
    bootstrap["overload_manager"].take();
    Ok(bootstrap)
}
