//! Callers, backends and servers come and go under load.

use super::*;

fn deployment(name: &str, args: &[&str]) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod_spec("first", args)});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": "shop"},
        "spec": {"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": template},
    })
}

/// Waits until the Deployment has only ready Pods of this round, and returns their names.
async fn rolled_out(mesh: &Mesh, deployment: &Value, round: Option<&str>) -> Vec<String> {
    let labels = deployment["spec"]["selector"]["matchLabels"].as_object().unwrap();
    let selector: Vec<_> =
        labels.iter().map(|(key, value)| format!("{key}={}", value.as_str().unwrap())).collect();
    let path = format!("/api/v1/pods?labelSelector={}", selector.join(","));
    let is_current = |pod: &Value| pod["metadata"]["annotations"]["round"].as_str() == round && is_ready(pod);
    testkit::eventually(&format!("the rollout of {}", deployment["metadata"]["name"]), async || {
        let pods = mesh.cluster.api.list(&path).await;
        let names = pods.iter().map(|pod| pod["metadata"]["name"].as_str().unwrap().to_owned());
        (pods.len() == 2 && pods.iter().all(is_current)).then(|| names.collect())
    })
    .await
}

async fn make_more_calls(mesh: &Mesh, callers: &[String]) {
    for caller in callers {
        let (before, _) = mesh.calls_of(caller);
        until("more calls", async || mesh.calls_of(caller).0 > before + 50).await;
    }
}

#[test]
fn a_rolling_restart_of_everything_and_an_outage_of_all_servers_lose_no_request() {
    in_own_network(async {
        let mesh = Mesh::start(json!({"ingress": {"enabled": false}})).await;
        let api = &mesh.cluster.api;
        api.apply(service_of("cart", "cart")).await;
        let backends = api.apply(deployment("cart", &["serve"])).await;
        rolled_out(&mesh, &backends, None).await;
        let callers = api.apply(deployment("web", &["serve", "http://cart/", "tcp://cart:9090"])).await;
        let old_callers = rolled_out(&mesh, &callers, None).await;
        make_more_calls(&mesh, &old_callers).await;

        let servers = api.get("/apis/apps/v1/namespaces/system/deployments/steerway").await;
        for deployment in [&servers, &backends, &callers] {
            api.patch(
                deployment,
                json!({"spec": {"template": {"metadata": {"annotations": {"round": "2"}}}}}),
            )
            .await;
        }
        rolled_out(&mesh, &servers, Some("2")).await;
        let new_backends = rolled_out(&mesh, &backends, Some("2")).await;
        let new_callers = rolled_out(&mesh, &callers, Some("2")).await;
        make_more_calls(&mesh, &new_callers).await;
        assert_has(&mesh.kubelet.log(&new_callers[0]), &[&new_backends[0], &new_backends[1]]);

        api.patch(&servers, json!({"spec": {"replicas": 0}})).await;
        ready_pods(&mesh.cluster, "server", 0, |_| true).await;
        make_more_calls(&mesh, &new_callers).await;
        let caller = api.get(&format!("/api/v1/namespaces/shop/pods/{}", new_callers[0])).await;
        let (status, text) = http::get((ip_of(&caller), 18011).into(), "/ready").await;
        assert_eq!(status, 200);
        assert_has(&text, &["/ns/shop/sa/first ends at 20"]);
        for caller in old_callers.iter().chain(&new_callers) {
            assert_eq!(mesh.calls_of(caller).1, [""; 0], "{caller}");
        }
    });
}
