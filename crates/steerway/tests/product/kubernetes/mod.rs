//! `serve --kubernetes` against a real API server. Each test has a network and a cluster to itself.

mod access_rules;
mod chart;
mod exec_plugin;
mod gateway;
mod httpproxy;
mod image;
mod ingress;
mod manifests;
mod mesh;
mod migrate;
mod migration;
mod nginx;
mod outages;
mod plan;
mod rolling_updates;
mod rollouts;
mod scraping;
mod services;
mod tenants;
mod tls;
mod upgrade;
mod watches;
mod zones;

use std::path::Path;

use serde_json::{Value, json};
use testkit::kubernetes::{Kubelet, Kubernetes, pod_ip};
use testkit::net::in_own_network;

use super::*;

const HTTP: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 8080);

async fn serve_from(kubeconfig: &Path, flags: &[&str]) -> Serve {
    Serve::run(
        Command::new(STEERWAY).args(["serve", "--kubernetes"]).args(flags).env("KUBECONFIG", kubeconfig),
    )
    .await
}

async fn serve(cluster: &Kubernetes, flags: &[&str]) -> Serve {
    let serve = serve_from(&cluster.kubeconfig(), flags).await;
    serve.ready().await;
    serve
}

async fn ingress_envoy(serve: &Serve, flags: &[&str]) -> Envoy {
    let server = serve.xds.to_string();
    let admin = "127.0.0.1:9901";
    let args = [&["bootstrap", "envoy", "--server", &server, "--proxy", "ingress", "--admin", admin], flags]
        .concat();
    let envoy = Envoy::start(&stdout(&steerway(&args)), admin.parse().unwrap());
    envoy.ready().await;
    envoy
}

fn name_of(service: &str) -> String {
    format!("{service}.default.svc.cluster.local:80")
}

fn service(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
}

fn slice(name: &str, service: &str, ports: Value, endpoints: Value) -> Value {
    let is_ipv6 = endpoints[0]["addresses"][0].as_str().is_some_and(|address| address.contains(':'));
    json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice",
        "metadata": {"name": name, "labels": {"kubernetes.io/service-name": service}},
        "addressType": if is_ipv6 { "IPv6" } else { "IPv4" }, "ports": ports, "endpoints": endpoints,
    })
}

/// A Service with the port `http`, 80, and one backend that answers with the Service's name.
async fn service_with_backend(cluster: &Kubernetes, name: &str) -> Backend {
    let backend = Backend::on((pod_ip(1), 0).into(), name, None).await;
    point_to(cluster, name, backend.address).await;
    backend
}

async fn point_to(cluster: &Kubernetes, name: &str, address: SocketAddr) {
    let ports = json!([{"name": "http", "port": address.port()}]);
    cluster.api.apply(slice(name, name, ports, json!([{"addresses": [address.ip()]}]))).await;
    cluster.api.apply(service(name, json!({"ports": [{"name": "http", "port": 80}]}))).await;
}

/// A Service with two endpoints, one of which refuses connections.
async fn service_with_refusing_endpoint(cluster: &Kubernetes, name: &str) -> Backend {
    let ports = json!([{"name": "http", "port": 9}]);
    cluster.api.apply(slice("refuses", name, ports, json!([{"addresses": [pod_ip(1)]}]))).await;
    service_with_backend(cluster, name).await
}

fn ingress_backend(service: &str) -> Value {
    json!({"service": {"name": service, "port": {"number": 80}}})
}

/// Each rule is a host, a path's type, the path and a Service.
fn ingress(name: &str, rules: &[[&str; 4]]) -> Value {
    let rule = |[host, kind, path, service]: &[&str; 4]| json!({"host": host, "http": {"paths": [{"pathType": kind, "path": path, "backend": ingress_backend(service)}]}});
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name},
        "spec": {"ingressClassName": "steerway", "rules": rules.iter().map(rule).collect::<Value>()},
    })
}

fn in_namespace(namespace: &str, mut object: Value) -> Value {
    object["metadata"]["namespace"] = json!(namespace);
    object
}

fn annotated(mut object: Value, annotations: Value) -> Value {
    object["metadata"]["annotations"] = annotations;
    object
}

/// A backend's name, or the status if it is not 200.
async fn get(host: &str, path: &str) -> String {
    match http::get_with(HTTP, path, &[("host", host)]).await {
        (200, body) => body,
        (status, _) => status.to_string(),
    }
}

async fn settles_on(host: &str, path: &str, expected: &str) {
    let mut last = String::new();
    until(&format!("{host}{path} to end in {expected}"), async || {
        let outcome = get(host, path).await;
        if std::mem::replace(&mut last, outcome) != last {
            println!("{host}{path} ends in {last}");
        }
        last == expected
    })
    .await;
}

async fn has_event(cluster: &Kubernetes, parts: &[&str]) {
    let matches = |event: &String| parts.iter().all(|part| event.contains(part));
    until(&format!("an Event with {parts:?}"), async || cluster.api.events().await.iter().any(matches)).await;
}

/// A Deployment of backends, and its Service with a named target port.
async fn deploy(cluster: &Kubernetes, name: &str, replicas: u32) -> Value {
    let ports = json!([{"port": 80, "targetPort": "main", "appProtocol": "grpc"}]);
    cluster.api.apply(service(name, json!({"selector": {"app": name}, "ports": ports}))).await;
    let container =
        json!({"name": name, "image": "backend", "ports": [{"name": "main", "containerPort": 9000}]});
    cluster
        .api
        .apply(json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
            "spec": {
                "replicas": replicas, "selector": {"matchLabels": {"app": name}},
                "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}},
            },
        }))
        .await
}

/// A terminating Envoy must outlast a cloud load balancer's health checks, and then have time to drain.
fn assert_graceful_shutdown(deployment: &Value) {
    let pod = &deployment["spec"]["template"]["spec"];
    let pre_stop = pod["containers"][0]["lifecycle"]["preStop"]["sleep"]["seconds"].as_u64().unwrap();
    assert!(
        pre_stop >= 30 && pod["terminationGracePeriodSeconds"].as_u64().unwrap() > pre_stop + 20,
        "{pod}"
    );
}
