//! `steerway migrate` on a cluster, and Steerway beside the controller that it replaces.

use testkit::kubernetes::{API_SERVER, ApiFault, ApiProxy};

use super::*;
use crate::migrate::{OBJECTS, items, report, text};

const CONFIG_MAP: &str = "--nginx-configmap=default/nginx";
const MORE_THAN_A_PAGE: usize = 501;
const ACCOUNT: &str = "
{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: steerway-migrate}
subjects: [{kind: ServiceAccount, name: reader, namespace: default}]";

async fn migrate(kubeconfig: &Path, flags: &[&str]) -> Output {
    let mut command = tokio::process::Command::new(STEERWAY);
    command.args(["migrate", "--json"]).args(flags).env("KUBECONFIG", kubeconfig).kill_on_drop(true);
    testkit::within("migrate to end", command.output()).await.unwrap()
}

async fn fails_with(kubeconfig: &Path, parts: &[&str]) {
    let output = migrate(kubeconfig, &[]).await;
    assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{output:?}");
    assert_has(&String::from_utf8_lossy(&output.stderr), parts);
}

async fn reader(cluster: &Kubernetes) -> PathBuf {
    cluster.api.apply_yaml(ACCOUNT).await;
    cluster.kubeconfig_for(API_SERVER, &cluster.api.token("default", "reader").await.unwrap())
}

/// A line for each finding that `serve` writes to the cluster too.
fn written_findings(report: &Value, class: &Value) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for object in items(&report["objects"]).iter().filter(|object| object["class"] == *class) {
        let only_here = |finding: &&Value| {
            ["FailsClosed", "NewlyApplied", "OldestRoot"].contains(&text(&finding["reason"]))
        };
        for finding in items(&object["findings"]).iter().filter(|finding| !only_here(finding)) {
            lines.insert([&object["name"], &finding["reason"], &finding["message"]].map(text).join(": "));
        }
    }
    lines
}

/// The same lines for the objects of one class, from their Events and status.
async fn shown_findings(cluster: &Kubernetes, report: &Value, class: &Value) -> BTreeSet<String> {
    let mut lines = BTreeSet::from_iter(cluster.api.events().await);
    for proxy in cluster.api.list("/apis/projectcontour.io/v1/httpproxies").await {
        let condition = &proxy["status"]["conditions"][0];
        for problem in items(&condition["errors"]).iter().chain(items(&condition["warnings"])) {
            lines.insert(
                [&proxy["metadata"]["name"], &problem["reason"], &problem["message"]].map(text).join(": "),
            );
        }
    }
    let of_class = || items(&report["objects"]).iter().filter(|object| object["class"] == *class);
    lines.retain(|line| of_class().any(|object| line.starts_with(&format!("{}: ", text(&object["name"])))));
    lines
}

fn verdicts(report: &Value) -> Vec<[&Value; 4]> {
    items(&report["objects"])
        .iter()
        .map(|object| ["name", "class", "verdict", "already_broken"].map(|key| &object[key]))
        .collect()
}

#[test]
fn a_read_only_account_gets_the_verdicts_that_serve_then_writes_and_serves() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        let api = &cluster.api;
        api.install_contour_crds().await;
        api.install_policies().await;
        let objects = api.apply_yaml(OBJECTS).await;
        let _web = service_with_backend(&cluster, "web").await;
        api.apply_yaml(&manual::blocks("docs/migrate.md", "yaml")[0]).await;
        let reader = reader(&cluster).await;
        let judge =
            async || serde_json::from_slice::<Value>(&migrate(&reader, &[CONFIG_MAP]).await.stdout).ok();
        let judged = testkit::eventually("the account's permissions", judge).await;
        assert_eq!(verdicts(&judged), verdicts(&report(OBJECTS, &[CONFIG_MAP])));

        // It writes nothing where it may, either.
        assert_eq!(migrate(&cluster.kubeconfig(), &[CONFIG_MAP]).await.status.code(), Some(1));
        for object in objects.iter().filter(|object| object["metadata"]["labels"]["expected"].is_string()) {
            assert_eq!(api.reread(object).await, *object);
        }
        assert_eq!(api.events().await, [""; 0]);
        assert!(api.list("/apis/coordination.k8s.io/v1/namespaces/default/leases").await.is_empty());

        let of_contour = [
            ["root.test", "/child", "web"],
            ["twin.test", "/", "web"],
            ["half.test", "/", "web"],
            ["half.test", "/gone", "503"],
            ["leftover.test", "/", "301"],
            ["closed.test", "/", "500"],
        ];
        let of_nginx = [
            ["plain.test", "/guest", "web"],
            ["slowed.test", "/", "web"],
            ["password.test", "/", "401"],
            ["garbled.test", "/", "500"],
            ["firewall.test", "/", "500"],
            ["outside.test", "/", "503"],
        ];
        assert_eq!(items(&judged["classes"]).len(), 2);
        for (class, requests) in items(&judged["classes"]).iter().zip([of_contour, of_nginx]) {
            let lifts_a_refusal =
                |flag: &&str| ["--ingress-shared-hosts", "--ingress-external-names"].contains(flag);
            let flags: Vec<_> =
                items(&class["serve_flags"]).iter().map(text).filter(|flag| !lifts_a_refusal(flag)).collect();
            let serve = serve(&cluster, &flags).await;
            let _envoy = ingress_envoy(&serve, &[]).await;
            let class = &class["names"][0];
            let expected = written_findings(&judged, class);
            assert!(expected.len() >= 4, "{expected:#?}");
            let mut last = BTreeSet::new();
            until("the cluster to show the findings", async || {
                let shown = shown_findings(&cluster, &judged, class).await;
                if shown != last {
                    println!("only one side has {:#?}", &shown ^ &expected);
                    last = shown;
                }
                last == expected
            })
            .await;
            for [host, path, answer] in requests {
                settles_on(host, path, answer).await;
            }
        }
        assert_eq!(judge().await.unwrap(), judged, "the status that is there changes no verdict");
    });
}

#[test]
fn a_cluster_is_read_in_pages_and_one_that_cannot_be_read_gives_the_cause() {
    in_own_network(async {
        let mut cluster = Kubernetes::without_controllers().await;
        let output = migrate(&cluster.kubeconfig(), &[]).await;
        assert!(output.status.success(), "{output:?}");
        assert_has(&stdout(&output), &["no CRD for HTTPProxy"]);

        let _web = service_with_backend(&cluster, "web").await;
        for index in 0..MORE_THAN_A_PAGE {
            let host = format!("{index}.test");
            cluster.api.create(ingress(&format!("shop-{index}"), &[[&host, "Prefix", "/", "web"]])).await;
        }
        let output = migrate(&cluster.kubeconfig(), &[]).await;
        let judged: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(judged["summary"]["unchanged"], MORE_THAN_A_PAGE);

        let grants =
            ["ingresses", "ingressclasses", "services", "secrets"].map(|name| format!("`list` on `{name}`"));
        fails_with(&reader(&cluster).await, &grants.each_ref().map(String::as_str)).await;
        fails_with(&cluster.kubeconfig_for(API_SERVER, "expired"), &["credentials"]).await;
        fails_with(Path::new("/nonexistent"), &["--manifests", "KUBECONFIG"]).await;

        let proxy = ApiProxy::before(&cluster.api).await;
        let through_proxy = cluster.kubeconfig_through(&proxy, json!({}));
        proxy.set_fault(Some(("/services", ApiFault::Throttle(300))));
        fails_with(&through_proxy, &["cannot list services", "429"]).await;
        proxy.set_fault(Some(("/", ApiFault::Hold)));
        fails_with(&through_proxy, &["no answer within"]).await;
        cluster.stop_api_server("KILL").await;
        fails_with(&cluster.kubeconfig(), &[&API_SERVER.to_string(), "refused"]).await;
    });
}

#[test]
fn the_chart_serves_beside_the_old_controller_and_then_takes_over_the_status() {
    in_own_network(async {
        let (cluster, kubelet) = chart::cluster().await;
        let api = &cluster.api;
        api.install_contour_crds().await;
        let _web = service_with_backend(&cluster, "web").await;
        let mut of_contour = ingress("shop", &[["shop.test", "Prefix", "/", "web"]]);
        of_contour["spec"]["ingressClassName"] = json!("internal");
        let of_contour = api.apply(of_contour).await;
        let objects = api.apply_yaml("
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: contour}, spec: {controller: projectcontour.io/contour}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: old}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: nginx, namespace: old}, data: {block-user-agents: robot}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: contour, namespace: system}, data: {contour.yaml: 'policy: {response-headers: {set: {x-from: map}}}'}}
---
{apiVersion: projectcontour.io/v1alpha1, kind: ExtensionService, metadata: {name: auth}, spec: {services: [{name: web, port: 80}]}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: root}
spec: {virtualhost: {fqdn: root.test}, routes: [{services: [{name: web, port: 80}]}]}").await;
        let [class, .., extension, root] = &objects[..] else { panic!("{objects:?}") };
        let old_status = json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}});
        let mut with_old_status = Vec::new();
        for object in [&of_contour, root] {
            with_old_status.push(api.set_status(object, old_status.clone()).await.unwrap());
        }

        let mut values = json!({
            "namespaces": ["default"], "gateway": {"enabled": false}, "server": {"replicas": 1},
            "ingress": {
                "className": "contour", "createClass": false, "extraClasses": ["internal"], "withoutClass": true,
                "writeStatus": false, "nginxConfigMap": "old/nginx", "contourConfigMap": "contour",
                "httpProxy": {"rootNamespaces": ["default"]}, "replicas": 1, "concurrency": 1,
            },
        });
        chart::install(&cluster, values.clone()).await.unwrap();
        let servers = chart::ready_pods(&cluster, "server", 1, |_| true).await;
        let envoy = (chart::ready_pods(&cluster, "ingress", 1, |_| true).await[0].1, 8080).into();
        let origin = async || {
            let mut connection = http::Connection::to(envoy).await.unwrap();
            connection
                .exchange("GET", "/", &[("host", "root.test")], Vec::new())
                .await
                .unwrap()
                .headers()
                .get("x-from")
                .cloned()
        };
        assert_eq!(origin().await.unwrap(), "map");
        assert_eq!(http::get_with(envoy, "/", &[("host", "shop.test")]).await.1, "web");
        assert_eq!(
            http::get_with(envoy, "/", &[("host", "shop.test"), ("user-agent", "robot")]).await.0,
            403
        );
        // The leader writes Events after status, and a write without permission would be in its log.
        let mut lost = ingress("lost", &[["lost.test", "Prefix", "/", "missing"]]);
        lost["spec"]["ingressClassName"] = json!("contour");
        api.apply(lost).await;
        has_event(&cluster, &["lost: InvalidBackend"]).await;
        for object in with_old_status.iter().chain([class, extension]) {
            assert_eq!(api.reread(object).await, *object);
        }
        assert!(!kubelet.log(&servers[0].0).contains("ERROR"), "{}", kubelet.log(&servers[0].0));

        values["ingress"]["writeStatus"] = json!(true);
        values["ingress"]["contourConfig"] =
            json!({"policy": {"response-headers": {"set": {"x-from": "values"}}}});
        assert_has(&chart::install(&cluster, values.clone()).await.unwrap_err(), &["only one of"]);
        values["ingress"]["contourConfigMap"] = json!("");
        api.delete(class).await;
        chart::install(&cluster, values).await.unwrap();
        until("the status to be Steerway's", async || {
            let service = api.get("/api/v1/namespaces/system/services/steerway-ingress").await;
            let address = |object: &Value| object["status"]["loadBalancer"]["ingress"][0]["ip"].clone();
            let root = api.reread(root).await;
            root["status"]["currentStatus"] == "valid"
                && [address(&root), address(&api.reread(&of_contour).await)]
                    == [address(&service), address(&service)]
                && api.reread(extension).await["status"]["conditions"][0]["status"] == "True"
        })
        .await;
        until("the new configuration", async || origin().await.is_some_and(|value| value == "values")).await;
    });
}
