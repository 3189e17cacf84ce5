//! An API server that is down, is silent or denies access.

use testkit::kubernetes::{ADMINISTRATOR, API_SERVER};
use testkit::net::TcpRelay;

use super::*;

const AGE: &str = "steerway_source_age_seconds";

#[test]
fn a_deletion_made_while_the_watch_was_silent_is_applied() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let web = service_with_backend(&cluster, "web").await;
        let relay = TcpRelay::to(API_SERVER).await;
        let serve =
            serve_from(&cluster.kubeconfig_for(relay.address, ADMINISTRATOR), &["--no-ingress"]).await;
        let mut client = grpc_xds_client(&serve).await;
        wait_for_endpoints(&mut client, &name_of("web"), &[&web.address.to_string()]).await;
        point_to(&cluster, "web", (pod_ip(2), 80).into()).await;
        wait_for_endpoints(&mut client, &name_of("web"), &["10.244.1.2:80"]).await;
        relay.black_hole();
        cluster.api.delete(&slice("web", "web", json!([]), json!([]))).await;
        wait_for_endpoints(&mut client, &name_of("web"), &[]).await;
    });
}

#[test]
fn restarts_of_the_api_server_withdraw_nothing_and_410_gone_causes_a_relist() {
    in_own_network(async {
        let mut cluster = Kubernetes::without_controllers().await;
        let _backends =
            [service_with_backend(&cluster, "web").await, service_with_backend(&cluster, "doomed").await];
        cluster
            .api
            .apply(ingress("web", &[["", "Prefix", "/", "web"], ["", "Prefix", "/doomed", "doomed"]]))
            .await;
        let serve = serve(&cluster, &["--log-level=debug"]).await;
        let _envoy = ingress_envoy(&serve, DELTA).await;
        let load = http::Load::on(HTTP, 2).await;
        let sent = serve.metric("steerway_xds_responses_total").await;

        cluster.stop_api_server("KILL").await;
        until("the source to be reported as stale", async || {
            http::get(serve.admin, "/ready").await.1.contains("stale: it cannot read Kubernetes (for")
        })
        .await;
        assert!(serve.metric(AGE).await >= 3);
        cluster.start_api_server().await;
        serve.metric_reaches(AGE, 0).await;
        assert_eq!(serve.metric("steerway_xds_responses_total").await, sent);

        // The watches end cleanly, and resume from a version that the new server does not have.
        serve.process.signal("STOP");
        cluster.api.apply_yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: later}}").await;
        cluster.stop_api_server("TERM").await;
        cluster.start_api_server().await;
        cluster.api.delete(&service("doomed", json!({}))).await;
        serve.process.signal("CONT");
        serve.process.logs("fallen too far behind").await;
        settles_on("any", "/doomed", "503").await;
        assert_eq!(load.end().await, [""; 0]);
    });
}

#[test]
fn nothing_is_served_until_every_watch_is_allowed_and_only_its_namespaces_are_read() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let _web = service_with_backend(&cluster, "web").await;
        let grant = async |slice_verbs: &str| {
            cluster
                .api
                .apply_yaml(&format!(
                    "
{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: reader}}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{name: reader}}
rules:
  - {{apiGroups: [''], resources: [services], verbs: [list, watch]}}
  - {{apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [{slice_verbs}]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: reader}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}}
subjects: [{{kind: ServiceAccount, name: reader, namespace: default}}]"
                ))
                .await
        };
        grant("get").await;
        let mut elsewhere = service("elsewhere", json!({"ports": [{"port": 80}]}));
        elsewhere["metadata"]["namespace"] = json!("kube-system");
        cluster.api.apply(elsewhere).await;
        let token = cluster.api.token("default", "reader").await.unwrap();
        let serve =
            serve_from(&cluster.kubeconfig_for(API_SERVER, &token), &["--no-ingress", "--namespace=default"])
                .await;
        let mut client = grpc_xds_client(&serve).await;
        client.subscribe(CDS, &["*"]).await;
        serve.process.logs("grant the verb `list` on `endpointslices`").await;
        let (status, why) = http::get(serve.admin, "/ready").await;
        assert_eq!((status, serve.metric("steerway_xds_responses_total").await), (503, 0));
        assert_has(&why, &["cannot list endpointslices in the namespace default"]);

        grant("list").await;
        serve.process.logs("grant the verb `watch` on `endpointslices`").await;
        assert_eq!(
            client.accept().await.names(),
            ["kubernetes.default.svc.cluster.local:443", &name_of("web")]
        );
        grant("list, watch").await;
        serve.metric_reaches(AGE, 0).await;
        assert!(!serve.process.log().contains(&token));
    });
}
