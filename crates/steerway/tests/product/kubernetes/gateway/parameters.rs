//! `parametersRef` on a GatewayClass and on a Gateway.

use super::provisioning::{find, provisioned_path};
use super::*;

fn config_map(name: &str, deployment: &str, service: &str) -> Value {
    let data = json!({"deployment": deployment, "service": service});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

async fn wait_for_field(cluster: &Kubernetes, kind: &str, pointer: &str, expected: Value) -> Value {
    testkit::eventually(&format!("{pointer} to be {expected}"), async || {
        let object = find(cluster, &provisioned_path(kind, "edge")).await?;
        (object.pointer(pointer) == Some(&expected)).then_some(object)
    })
    .await
}

#[test]
fn parameters_patch_the_objects_and_invalid_ones_leave_a_running_gateway_alone() {
    in_own_network(async {
        let cluster = Kubernetes::with_gateway_api(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let overlay = r#"--gateway-overlay={"service": {"spec": {"externalTrafficPolicy": "Local"}}}"#;
        let flags = ["--gateway-image=steerway", "--gateway-servers=127.0.0.1:18000", "--insecure", overlay];
        let serve = serve(&cluster, &flags).await;
        let _web = service_with_backend(&cluster, "web").await;
        let mut ours = class("steerway", CONTROLLER_NAME);
        ours["spec"]["parametersRef"] =
            json!({"group": "", "kind": "ConfigMap", "namespace": "default", "name": "class"});
        api.apply(ours.clone()).await;
        let mut edge = gateway("edge", json!([{"name": "http", "port": 8080, "protocol": "HTTP"}]));
        edge["spec"]["infrastructure"] =
            json!({"parametersRef": {"group": "", "kind": "ConfigMap", "name": "own"}});
        api.apply(edge.clone()).await;
        let message = wait_for_condition(&cluster, &ours, "Accepted", "False InvalidParameters").await;
        assert_has(&message, &["default/class"]);
        wait_for_condition(&cluster, &edge, "Accepted", "False InvalidParameters").await;
        assert!(find(&cluster, &provisioned_path("deployments", "edge")).await.is_none());

        let of_class = "spec: {replicas: 2, template: {spec: {containers: [{name: envoy, image: other}]}}}";
        let class_map = api.apply(config_map("class", of_class, "")).await;
        let own = "spec: {replicas: 3, template: {spec: {containers: [{name: envoy, resources: {limits: {cpu: 2}}}]}}}";
        api.apply(config_map("own", own, "spec: {loadBalancerSourceRanges: [10.0.0.0/8]}")).await;
        wait_for_condition(&cluster, &ours, "Accepted", "True Accepted").await;
        wait_for_condition(&cluster, &edge, "Accepted", "True Accepted").await;
        let deployment = wait_for_field(&cluster, "deployments", "/spec/replicas", json!(3)).await;
        let container = &deployment["spec"]["template"]["spec"]["containers"][0];
        assert_eq!([&container["image"], &container["resources"]["limits"]["cpu"]], ["other", "2"]);
        wait_for_field(&cluster, "services", "/spec/loadBalancerSourceRanges", json!(["10.0.0.0/8"])).await;

        let own_map = api.apply(config_map("own", "", "spec: {type: ClusterIP}")).await;
        let deployment = wait_for_field(&cluster, "deployments", "/spec/replicas", json!(2)).await;
        let service = wait_for_field(&cluster, "services", "/spec/type", json!("ClusterIP")).await;
        let envoy = start_envoy(&serve).await;

        let privileged = "spec: {replicas: 9, template: {spec: {hostNetwork: true}}}";
        for (round, cause) in [
            "may not set deployment.spec.template.spec.hostNetwork",
            "does not exist",
            "GatewayClass steerway",
        ]
        .into_iter()
        .enumerate()
        {
            match round {
                0 => _ = api.apply(config_map("own", privileged, "")).await,
                1 => api.delete(&own_map).await,
                _ => api.delete(&class_map).await,
            }
            until(cause, async || {
                wait_for_condition(&cluster, &edge, "Accepted", "False InvalidParameters")
                    .await
                    .contains(cause)
            })
            .await;
            // Routes still take effect.
            let name = format!("round-{round}");
            api.apply(route("HTTPRoute", &name, json!([{"backendRefs": [backend("web")]}]))).await;
            settles_on(&format!("{name}.test"), "/", "web").await;
        }
        // The budget is applied last, so its label shows that a whole reconcile has run.
        api.patch(&edge, json!({"spec": {"infrastructure": {"labels": {"team": "shop"}}}})).await;
        wait_for_field(&cluster, "poddisruptionbudgets", "/metadata/labels/team", json!("shop")).await;
        assert_eq!(api.reread(&deployment).await["spec"], deployment["spec"]);
        assert_eq!(api.reread(&service).await["spec"], service["spec"]);
        assert_eq!(envoy.stat("listener_manager.listener_removed").await, 0);

        api.apply(config_map("class", "", "")).await;
        api.apply(config_map("own", "spec: {replicas: 4}", "")).await;
        wait_for_field(&cluster, "deployments", "/spec/replicas", json!(4)).await;
        wait_for_field(&cluster, "services", "/spec/type", json!("LoadBalancer")).await;
    });
}
