//! Which Pods get a sidecar, and how it fits into their lives.

use super::*;

#[test]
fn a_pod_that_asks_never_runs_without_its_sidecar_and_no_other_is_held_up() {
    in_own_network(async {
        let mesh = Mesh::start(json!({"server": {"replicas": 1}, "ingress": {"enabled": false}})).await;
        let api = &mesh.cluster.api;
        api.apply(service_of("cart", "cart")).await;
        let of_consul = json!({
            "consul.hashicorp.com/connect-inject": "true",
            "consul.hashicorp.com/connect-service-upstreams": "cart.svc.shop.ns:1234",
        });
        let moved = in_namespace("default", annotated(pod("moved"), of_consul.clone()));
        mesh.run([pod("cart"), moved.clone()]).await;
        let answer = mesh.settles_on("default/moved", "GET", "http://127.0.0.1:1234/", "200 cart").await;
        assert_has(&answer, &["/ns/default/sa/moved"]);

        // Its one request is its first act, and fails the Job if the sidecar is not ready.
        let mut spec = pod_spec("cart", &["call", "GET", "http://cart/"]);
        spec["restartPolicy"] = json!("Never");
        spec["containers"][0]["readinessProbe"].take();
        let job = json!({
            "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once", "namespace": "shop"},
            "spec": {"backoffLimit": 0, "template": {"spec": spec}},
        });
        let job = api.apply(job).await;
        until("the Job to finish", async || api.reread(&job).await["status"]["succeeded"] == 1).await;
        let pods = api.list("/api/v1/namespaces/shop/pods?labelSelector=job-name=once").await;
        assert_has(
            &mesh.kubelet.log(pods[0]["metadata"]["name"].as_str().unwrap()),
            &["200 cart", "sa/cart"],
        );

        let refusal = async |pod: Value| api.dry_run(&pod).await.unwrap_err().to_string();
        assert_has(&refusal(labelled(pod("first"), "enable")).await, &["must be enabled, grpc or disabled"]);
        let mut on_host = pod("first");
        on_host["spec"]["hostNetwork"] = json!(true);
        assert_has(&refusal(on_host).await, &["it uses the host's network"]);
        let colliding = annotated(pod("first"), json!({"steerway/upstreams": "cart:8080"}));
        assert_has(&refusal(colliding).await, &["needs the port 8080"]);
        let excluding = annotated(pod("first"), json!({"steerway/exclude-inbound-ports": "http"}));
        assert_has(&refusal(excluding).await, &["steerway/exclude-inbound-ports"]);

        let with = |field: &str, value: Value| {
            let mut pod = pod("first");
            pod["spec"][field] = value;
            pod
        };
        assert_has(&refusal(with("dnsPolicy", json!("Default"))).await, &["cannot find the servers"]);
        assert_has(
            &refusal(with("nodeSelector", json!({"kubernetes.io/os": "windows"}))).await,
            &["Windows"],
        );
        let mut shared = with("resources", json!({"limits": {"cpu": "2", "memory": "2Gi"}}));
        shared["spec"]["containers"][0]["resources"] =
            json!({"requests": {"cpu": "100m", "memory": "100Mi"}});
        api.dry_run(&shared).await.unwrap();
        let patient = api.dry_run(&with("terminationGracePeriodSeconds", json!(7200))).await.unwrap();
        assert_has(&patient.to_string(), &[r#""expirationSeconds":36600"#]);

        // The copy of `kubectl debug` has no annotations, and a later webhook may add a container.
        let mut again = pod("first");
        again["spec"] = patient["spec"].clone();
        let added = json!({"name": "added", "image": "any", "livenessProbe": {"tcpSocket": {"port": 9000}}});
        again["spec"]["containers"].as_array_mut().unwrap().push(added);
        let again = api.dry_run(&again).await.unwrap();
        assert_eq!(again["metadata"]["annotations"], patient["metadata"]["annotations"]);
        assert_eq!(again["spec"]["containers"][0], patient["spec"]["containers"][0]);
        assert_eq!(again["spec"]["containers"][1]["livenessProbe"]["httpGet"]["port"], 18011);
        let probes = again["spec"]["initContainers"][1]["env"].to_string();
        assert_has(&probes, &["readinessProbe-", "livenessProbe-", ":9000"]);

        let injector = api.get("/apis/apps/v1/namespaces/system/deployments/steerway-injector").await;
        api.patch(&injector, json!({"spec": {"replicas": 0}})).await;
        until("the webhook to be down", async || api.dry_run(&pod("first")).await.is_err()).await;
        let renamed = |mut pod: Value| {
            pod["metadata"]["name"] = json!("another");
            pod
        };
        assert_has(&refusal(renamed(moved.clone())).await, &["failed calling webhook"]);
        let mut taken_by_consul = renamed(moved);
        taken_by_consul["metadata"]["annotations"]["consul.hashicorp.com/connect-inject-status"] =
            json!("injected");
        let of_the_system =
            in_namespace("kube-system", labelled(annotated(pod("default"), of_consul), "enabled"));
        for other in [
            labelled(pod("first"), "disabled"),
            in_namespace("default", pod("default")),
            of_the_system,
            taken_by_consul,
        ] {
            assert!(api.dry_run(&other).await.unwrap()["spec"]["initContainers"].is_null(), "{other}");
        }
        // Its own namespace asks for injection.
        api.patch(&injector, json!({"spec": {"replicas": 1}})).await;
        until("the webhook to be back", async || api.dry_run(&pod("first")).await.is_ok()).await;
    });
}
