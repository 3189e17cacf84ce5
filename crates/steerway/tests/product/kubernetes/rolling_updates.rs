//! Deployments that scale and roll, with the real controllers.

use testkit::probe::Probe;

use super::*;

#[test]
fn envoy_starts_at_once_while_its_service_is_scaled_to_zero() {
    in_own_network(async {
        let cluster = Kubernetes::start().await;
        let _kubelet = Kubelet::start(&cluster, &[]).await;
        let deployment = deploy(&cluster, "web", 0).await;
        cluster
            .api
            .patch(&deployment, json!({"spec": {"template": {"spec": {"terminationGracePeriodSeconds": 0}}}}))
            .await;
        cluster.api.apply(ingress("web", &[["", "Prefix", "/", "web"]])).await;
        let serve = serve(&cluster, &[]).await;
        let mut watcher = grpc_xds_client(&serve).await;
        for round in 0..20 {
            cluster.api.patch(&deployment, json!({"spec": {"replicas": 0}})).await;
            wait_for_endpoints(&mut watcher, &name_of("web"), &[]).await;
            // Envoy has no initial fetch timeout, so it is ready only once it has got a response.
            let envoy = ingress_envoy(&serve, [DELTA, SOTW][round % 2]).await;
            settles_on("any", "/", "503").await;
            cluster.api.patch(&deployment, json!({"spec": {"replicas": 1}})).await;
            until("traffic", async || get("any", "/").await.starts_with("web-")).await;
            watcher.accept_until(EDS, |held| !healthy_addresses(&held[0]).is_empty()).await;
            envoy.assert_no_config_errors().await;
        }
    });
}

#[test]
fn a_rolling_restart_that_leaves_black_holes_loses_no_call() {
    in_own_network(async {
        let cluster = Kubernetes::start().await;
        let _kubelet = Kubelet::start(&cluster, &[]).await;
        let deployment = deploy(&cluster, "web", 3).await;
        cluster.api.apply(ingress("web", &[["", "Prefix", "/", "web"]])).await;
        let serve = serve(&cluster, &[]).await;
        let _envoy = ingress_envoy(&serve, DELTA).await;
        until("traffic", async || get("any", "/").await.starts_with("web-")).await;
        let mut probe = Probe::start(STEERWAY, &name_of("web"), &grpc_bootstrap(serve.xds));
        let load = http::Load::on(HTTP, 4).await;
        for generation in ["first", "second", "third"] {
            let stamp = json!({"metadata": {"annotations": {"restarted": generation}}});
            cluster.api.patch(&deployment, json!({"spec": {"template": stamp}})).await;
            let is_new = |pod: &Value| {
                pod["metadata"]["annotations"]["restarted"] == generation
                    && pod["status"]["podIP"].is_string()
            };
            let pods = testkit::eventually("the old Pods to be gone", async || {
                Some(cluster.api.list("/api/v1/pods").await)
                    .filter(|pods| pods.len() == 3 && pods.iter().all(is_new))
            })
            .await;
            probe
                .settles_on(
                    pods.iter().map(|pod| format!("{}:9000", pod["status"]["podIP"].as_str().unwrap())),
                )
                .await;
        }
        probe.outlast_its_deadline().await;
        assert_eq!(load.end().await, [""; 0]);
    });
}
