//! How the chart gets its Pods scraped. The tests follow its annotations and PodMonitors as Prometheus would.

use testkit::kubernetes::ReleaseChannel;
use testkit::process::peer;

use super::chart::{cluster, install};
use super::*;

const POD_MONITORS: &str = "/apis/monitoring.coreos.com/v1/namespaces/system/podmonitors";
const POD_MONITOR_CRD: &str = "example/prometheus-operator-crd/monitoring.coreos.com_podmonitors.yaml";
const GATEWAY: &str = "{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge},
  spec: {gatewayClassName: steerway, listeners: [{name: http, port: 80, protocol: HTTP}]}}";
const FROM_ENVOY: &str = "envoy_server_live{} 1";

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Waits until a scrape of the Pod has this text.
async fn scrape(cluster: &Kubernetes, pod: &Value, port: u16, path: &str, expected: &str) {
    let [namespace, name] = ["namespace", "name"].map(|key| text(&pod["metadata"][key]));
    until(&format!("{expected} at {path} of {name}"), async || {
        let pod = cluster.api.get(&format!("/api/v1/namespaces/{namespace}/pods/{name}")).await;
        let Some(ip) = pod["status"]["podIP"].as_str() else { return false };
        http::get(SocketAddr::new(ip.parse().unwrap(), port), path).await.1.contains(expected)
    })
    .await;
}

async fn selected_pods(cluster: &Kubernetes, monitor: &Value) -> Vec<Value> {
    let selector = &monitor["spec"]["selector"];
    let labels = selector["matchLabels"].as_object().unwrap().iter();
    let keys = selector["matchExpressions"].as_array().into_iter().flatten();
    let terms: Vec<_> = labels
        .map(|(key, value)| format!("{key}={}", text(value)))
        .chain(keys.map(|exists| text(&exists["key"]).into()))
        .collect();
    let scope = if monitor["spec"]["namespaceSelector"]["any"] == true { "" } else { "/namespaces/system" };
    cluster.api.list(&format!("/api/v1{scope}/pods?labelSelector={}", terms.join(","))).await
}

#[test]
fn annotations_and_pod_monitors_lead_to_the_metrics_of_servers_and_envoys() {
    in_own_network(async {
        let (cluster, _kubelet) = cluster().await;
        let api = &cluster.api;
        api.install_gateway_api(ReleaseChannel::Standard).await;
        let operator = peer("Prometheus operator", "STEERWAY_TEST_PROMETHEUS_OPERATOR");
        api.apply_yaml(&fs::read_to_string(Path::new(&operator).join(POD_MONITOR_CRD)).unwrap()).await;
        let one = json!({"replicas": 1});
        let mut values = json!({"server": one, "ingress": one, "gateway": one});
        install(&cluster, values.clone()).await.unwrap();
        api.apply_yaml(GATEWAY).await;

        until("three Pods", async || api.list("/api/v1/pods").await.len() == 3).await;
        for pod in api.list("/api/v1/pods").await {
            let annotation = |key| &pod["metadata"]["annotations"][format!("prometheus.io/{key}")];
            assert_eq!(annotation("scrape"), "true");
            let (query, expected) = match annotation("param_usedonly").as_str() {
                Some(value) => (format!("?usedonly={value}"), FROM_ENVOY),
                None => (String::new(), "steerway_services"),
            };
            assert_eq!(expected == FROM_ENVOY, pod["spec"]["containers"][0]["name"] == "envoy");
            let path = format!("{}{query}", text(annotation("path")));
            scrape(&cluster, &pod, text(annotation("port")).parse().unwrap(), &path, expected).await;
        }
        assert_eq!(api.list(POD_MONITORS).await.len(), 0);

        values["metrics"] =
            json!({"discovery": "podMonitor", "podMonitor": {"labels": {"release": "p"}, "interval": "15s"}});
        install(&cluster, values).await.unwrap();
        until("Pods that are not scraped twice", async || {
            let pods = api.list("/api/v1/pods").await;
            pods.len() == 3 && !json!(pods).to_string().contains("prometheus.io/")
        })
        .await;
        for (component, expected) in [
            ("server", &["steerway_services"][..]),
            ("ingress", &["steerway_agent_streams", FROM_ENVOY]),
            ("gateway", &["steerway_agent_streams", FROM_ENVOY]),
        ] {
            let monitor = api.get(&format!("{POD_MONITORS}/steerway-{component}")).await;
            assert_eq!(monitor["metadata"]["labels"]["release"], "p");
            let [pod] = &selected_pods(&cluster, &monitor).await[..] else {
                panic!("not one Pod for {monitor}")
            };
            let endpoints = monitor["spec"]["podMetricsEndpoints"].as_array().unwrap();
            assert_eq!(endpoints.len(), expected.len());
            for (endpoint, expected) in endpoints.iter().zip(expected) {
                let ports = pod["spec"]["containers"][0]["ports"].as_array().unwrap();
                let port = ports.iter().find(|port| port["name"] == endpoint["port"]).unwrap();
                let port = port["containerPort"].as_u64().unwrap().try_into().unwrap();
                let query =
                    endpoint["params"]["usedonly"][0].as_str().map(|value| format!("?usedonly={value}"));
                let path = format!("{}{}", text(&endpoint["path"]), query.unwrap_or_default());
                scrape(&cluster, pod, port, &path, expected).await;
                if component == "gateway" {
                    let controller = text(&pod["metadata"]["annotations"]["steerway/controller"]);
                    assert_eq!(endpoint["relabelings"][1]["regex"], controller);
                }
            }
        }
    });
}

#[test]
fn a_scrape_annotation_in_the_values_replaces_those_of_the_chart() {
    in_own_network(async {
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.apply_yaml("{apiVersion: v1, kind: Namespace, metadata: {name: system}}").await;
        let own = json!({"prometheus.io/scrape": "true", "prometheus.io/port": "18011"});
        install(&cluster, json!({"ingress": {"podAnnotations": own}})).await.unwrap();
        let deployment =
            cluster.api.get("/apis/apps/v1/namespaces/system/deployments/steerway-ingress").await;
        assert_eq!(deployment["spec"]["template"]["metadata"]["annotations"], own);
    });
}
