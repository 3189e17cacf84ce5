//! A kubeconfig's exec plugin.

use testkit::kubernetes::ADMINISTRATOR;

use super::*;

/// The plugin records each run in `runs`, and runs the script `plugin`, which a test may replace.
async fn serve_with_plugin(cluster: &Kubernetes, files: &Lab) -> Serve {
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never", "provideClusterInfo": true,
        "command": "sh", "env": [{"name": "PASSWORD", "value": "sesame"}],
        "args": ["-c", r#"cd "$0"; echo "$PASSWORD $KUBERNETES_EXEC_INFO" >> runs; . ./plugin"#, files.folder.path()],
    });
    serve_from(&cluster.kubeconfig_as(json!({"exec": exec})), &["--no-gateway"]).await
}

fn set_script(files: &Lab, script: &str) {
    fs::write(files.path("next"), script).unwrap();
    fs::rename(files.path("next"), files.path("plugin")).unwrap();
}

fn script_that_prints(status: Value) -> String {
    format!("cat <<END\n{}\nEND\n", json!({"kind": "ExecCredential", "status": status}))
}

fn runs(files: &Lab) -> Vec<String> {
    fs::read_to_string(files.path("runs")).unwrap_or_default().lines().map(Into::into).collect()
}

#[test]
fn the_plugin_runs_once_for_all_requests_and_a_renewal_blocks_none() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let files = Lab::with("");
        set_script(
            &files,
            &script_that_prints(
                json!({"token": ADMINISTRATOR, "expirationTimestamp": "9999-12-31T23:59:59Z"}),
            ),
        );
        let serve = serve_with_plugin(&cluster, &files).await;
        status::wait_until_synced(&serve).await;
        assert_eq!(runs(&files).len(), 1);
        assert_has(&runs(&files)[0], &["sesame", r#""interactive":false"#, "https://10.244.0.1:6443"]);
        drop(serve);

        let soon = "$(date -u -d '4 seconds' +%FT%TZ)";
        let first = script_that_prints(json!({"token": ADMINISTRATOR, "expirationTimestamp": soon}));
        set_script(
            &files,
            &format!("[ -e renewal ] && sh -c 'echo $$ > child; exec sleep 100'\ntouch renewal\n{first}"),
        );
        let mut serve = serve_with_plugin(&cluster, &files).await;
        until("a renewal", async || runs(&files).len() == 3).await;
        status::wait_until_synced(&serve).await;
        assert_eq!(runs(&files).len(), 3);
        serve.process.terminate().await;
        let child = format!("/proc/{}/cmdline", fs::read_to_string(files.path("child")).unwrap().trim());
        until("the plugin's child to end", async || fs::read(&child).unwrap_or_default().is_empty()).await;

        set_script(
            &files,
            &script_that_prints(
                json!({"token": ADMINISTRATOR, "expirationTimestamp": "2020-01-01T00:00:00Z"}),
            ),
        );
        let serve = serve_with_plugin(&cluster, &files).await;
        for _ in 0..2 {
            service_with_backend(&cluster, "web").await;
            status::wait_until_synced(&serve).await;
        }
        assert_eq!(runs(&files).len(), 4);
    });
}

#[test]
fn a_failure_shows_no_secret_and_rejected_credentials_are_replaced() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let files = Lab::with("");
        set_script(&files, "echo $PASSWORD; exit 3");
        let serve = serve_with_plugin(&cluster, &files).await;
        serve.process.logs("exec plugin has failed: `sh` has ended with exit status: 3").await;
        set_script(&files, "echo status: $PASSWORD");
        serve.process.logs("has printed no ExecCredential").await;
        set_script(&files, &script_that_prints(json!({"token": "revoked"})));
        serve.process.logs("does not accept our credentials").await;

        cluster.authority.issue("admin.test").write(files.folder.path(), "id");
        let [certificate, key] =
            ["id.crt", "id.key"].map(|name| fs::read_to_string(files.path(name)).unwrap());
        let group = "rbac.authorization.k8s.io";
        let binding = json!({
            "apiVersion": format!("{group}/v1"), "kind": "ClusterRoleBinding", "metadata": {"name": "all"},
            "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"apiGroup": group, "kind": "Group", "name": "system:authenticated"}],
        });
        cluster.api.apply(binding).await;
        set_script(
            &files,
            &script_that_prints(json!({"clientCertificateData": certificate, "clientKeyData": key})),
        );
        serve.ready().await;
        assert!(!serve.process.log().contains("sesame"));
    });
}
