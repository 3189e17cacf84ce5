//! The objects that are provisioned for each Gateway.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::*;

pub(super) fn provisioned_path(kind: &str, gateway: &str) -> String {
    let root = match kind {
        "deployments" => "apis/apps",
        "poddisruptionbudgets" => "apis/policy",
        _ => "api",
    };
    format!("/{root}/v1/namespaces/default/{kind}/{gateway}-steerway")
}

pub(super) async fn find(cluster: &Kubernetes, path: &str) -> Option<Value> {
    cluster.api.call(::http::Method::GET, path, None).await.ok()
}

async fn wait_for_object(cluster: &Kubernetes, path: &str) -> Value {
    testkit::eventually(path, async || find(cluster, path).await).await
}

/// Asks for a proxy's listeners with the credentials that were issued for a Gateway.
async fn get_listeners_as(cluster: &Kubernetes, serve: &Serve, gateway: &str, proxy: &str) -> Output {
    let folder = TempDir::new().unwrap();
    let secret = wait_for_object(cluster, &provisioned_path("secrets", gateway)).await;
    let flags = [("ca", "ca.crt"), ("cert", "tls.crt"), ("key", "tls.key")].map(|(flag, file)| {
        let path = folder.path().join(file);
        fs::write(&path, BASE64_STANDARD.decode(secret["data"][file].as_str().unwrap()).unwrap()).unwrap();
        format!("--tls-{flag}={}", path.display())
    });
    run(&concat_args(
        &["get", "listeners", "--server", &serve.xds.to_string(), "--proxy", proxy],
        flags.into(),
    ))
    .await
}

#[test]
fn each_gateway_gets_a_deployment_and_an_identity_that_is_valid_for_no_other() {
    in_own_network(async {
        let cluster = Kubernetes::with_gateway_api(ReleaseChannel::Standard).await;
        let api = &cluster.api;
        let folder = TempDir::new().unwrap();
        let authority = Authority::named("steerway");
        api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: restricted}}}").await;
        authority.write(folder.path(), "tls");
        authority.issue("127.0.0.1").write(folder.path(), "server");
        let files = [
            ("gateway-issuer", ""),
            ("tls-client-ca", "tls.crt"),
            ("tls-cert", "server.crt"),
            ("tls-key", "server.key"),
        ];
        let flags = files.map(|(flag, file)| format!("--{flag}={}", folder.path().join(file).display()));
        let flags =
            concat_args(&["--gateway-image=steerway", "--gateway-servers=127.0.0.1:18000"], flags.into());
        let serve = serve(&cluster, &flags.iter().map(String::as_str).collect::<Vec<_>>()).await;

        let theirs = api.apply(service("taken-steerway", json!({"ports": [{"port": 1}]}))).await;
        api.apply(class("steerway", CONTROLLER_NAME)).await;
        let http = json!([{"name": "http", "port": 80, "protocol": "HTTP"}]);
        let [a, b] = ["a", "b"].map(|name| gateway(name, http.clone()));
        for name in ["a", "b", "taken"] {
            api.apply(gateway(name, http.clone())).await;
        }
        wait_for_condition(&cluster, &a, "Programmed", "False AddressNotAssigned").await;
        has_event(&cluster, &["taken: ProvisioningFailed", "not ours"]).await;
        assert_eq!(api.reread(&theirs).await, theirs);
        let pods = "/api/v1/pods?labelSelector=gateway.networking.k8s.io/gateway-name=a";
        until("a Pod that the restricted standard admits", async || api.list(pods).await.len() == 1).await;

        assert_has(
            &stdout(&get_listeners_as(&cluster, &serve, "a", "default/a").await),
            &["default/a/0.0.0.0:80"],
        );
        let denial = get_listeners_as(&cluster, &serve, "b", "default/a").await;
        assert!(!denial.status.success() && denial.stdout.is_empty());
        assert_has(
            &String::from_utf8_lossy(&denial.stderr),
            &["steerway://gateway/default/b/", "`identities`"],
        );

        // A new port changes the Service alone, and a deleted Service is recreated.
        let secret = api.get(&provisioned_path("secrets", "a")).await;
        let deployment = api.get(&provisioned_path("deployments", "a")).await;
        assert_graceful_shutdown(&deployment);
        assert!(!deployment["spec"].to_string().contains("runAsUser"));
        let budget = wait_for_object(&cluster, &provisioned_path("poddisruptionbudgets", "a")).await;
        assert_eq!(budget["spec"]["selector"], deployment["spec"]["selector"]);
        api.patch(
            &a,
            json!({"spec": {"listeners": [http[0], {"name": "tcp", "port": 5432, "protocol": "TCP"}]}}),
        )
        .await;
        until("the new port", async || {
            api.get(&provisioned_path("services", "a")).await["spec"]["ports"][1]["port"] == 5432
        })
        .await;
        api.delete(&api.get(&provisioned_path("services", "a")).await).await;
        wait_for_object(&cluster, &provisioned_path("services", "a")).await;
        assert_eq!(api.reread(&secret).await["data"], secret["data"]);
        assert_eq!(api.reread(&deployment).await["spec"], deployment["spec"]);

        api.apply(gateway("1.dotted", http.clone())).await;
        until("a Deployment for a name that no Service may have", async || {
            api.list("/apis/apps/v1/namespaces/default/deployments").await.len() == 3
        })
        .await;

        api.apply(class("other", "other.test/gateway")).await;
        api.patch(&a, json!({"spec": {"gatewayClassName": "other"}})).await;
        api.delete(&b).await;
        for path in ["a", "b"].iter().flat_map(|name| {
            ["secrets", "serviceaccounts", "deployments", "services", "poddisruptionbudgets"]
                .map(|kind| provisioned_path(kind, name))
        }) {
            until(&format!("{path} to go"), async || find(&cluster, &path).await.is_none()).await;
        }
    });
}
