//! Inputs of any size, for the tests of limits and the benchmark of growth.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use crate::auth::HTPASSWD_SHA;

/// The objects, and the Service `web` that they lead to.
pub fn manifests(objects: impl IntoIterator<Item = Value>) -> String {
    let web = object("v1", "Service", "web", "spec", json!({"ports": [{"port": 80}]}));
    objects.into_iter().chain([web]).map(|object| format!("---\n{object}\n")).collect()
}

fn object(version: &str, kind: &str, name: &str, field: &str, content: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}, field: content})
}

pub fn config_map(name: &str, data: Value) -> Value {
    object("v1", "ConfigMap", name, "data", data)
}

/// An Ingress of the class `nginx`. An annotation without a prefix is one of ingress-nginx.
pub fn ingress(name: &str, annotations: &[(&str, &str)], paths: usize) -> Value {
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let path = |n| json!({"path": format!("/{n}"), "pathType": "Prefix", "backend": backend});
    let rule =
        json!({"host": format!("{name}.test"), "http": {"paths": Value::from_iter((0..paths).map(path))}});
    let spec = json!({"ingressClassName": "nginx", "rules": [rule]});
    let mut ingress = object("networking.k8s.io/v1", "Ingress", name, "spec", spec);
    let prefix = |key: &str| if key.contains('/') { "" } else { "nginx.ingress.kubernetes.io/" };
    let annotations = annotations.iter().map(|&(key, value)| (format!("{}{key}", prefix(key)), json!(value)));
    ingress["metadata"]["annotations"] = Map::from_iter(annotations).into();
    ingress
}

pub fn http_proxy(name: &str, mut spec: Value) -> Value {
    spec["ingressClassName"] = json!("nginx");
    object("projectcontour.io/v1", "HTTPProxy", name, "spec", spec)
}

/// A root, and `levels` HTTPProxies below it that each include the next twice. The last has `route`.
pub fn doubling_includes(levels: usize, mut route: Value) -> Vec<Value> {
    let level = |n: usize| {
        let include =
            |prefix| json!({"name": format!("level-{}", n + 1), "conditions": [{"prefix": prefix}]});
        http_proxy(&format!("level-{n}"), json!({"includes": (["/a", "/b"].map(include))}))
    };
    route["services"] = json!([{"name": "web", "port": 80}]);
    let root = json!({"virtualhost": {"fqdn": "root.test"}, "includes": [{"name": "level-0"}]});
    let ends = [http_proxy("root", root), http_proxy(&format!("level-{levels}"), json!({"routes": [route]}))];
    (0..levels).map(level).chain(ends).collect()
}

/// A root, and the HTTPProxies that it includes.
pub fn includes(count: usize) -> Vec<Value> {
    let include = |n| json!({"name": format!("child-{n}"), "conditions": [{"prefix": format!("/{n}/")}]});
    let root =
        json!({"virtualhost": {"fqdn": "root.test"}, "includes": Value::from_iter((0..count).map(include))});
    let routes = json!({"routes": [{"services": [{"name": "web", "port": 80}]}]});
    let children = (0..count).map(|n| http_proxy(&format!("child-{n}"), routes.clone()));
    children.chain([http_proxy("root", root)]).collect()
}

pub fn htpasswd(users: usize) -> String {
    (0..users).map(|n| format!("{n}{HTPASSWD_SHA}")).collect()
}

pub fn htpasswd_secret(name: &str, content: &[u8]) -> Value {
    object("v1", "Secret", name, "data", json!({"auth": BASE64_STANDARD.encode(content)}))
}

pub fn key_set(keys: usize) -> String {
    let one: Value = serde_json::from_str(&crate::auth::TokenIssuer::with_new_key().key_set()).unwrap();
    let named = |n: usize| {
        let mut key = one["keys"][0].clone();
        key["kid"] = n.to_string().into();
        key
    };
    json!({"keys": Value::from_iter((0..keys).map(named))}).to_string()
}

/// Addresses of which no two can be merged, with commas.
pub fn address_list(count: u32) -> String {
    Vec::from_iter((0..count).map(|n| std::net::Ipv4Addr::from_bits((10 << 24) + 2 * n).to_string()))
        .join(",")
}

pub fn admission_review(pod: &Value) -> String {
    json!({"request": {"uid": "1", "object": pod}}).to_string()
}

/// A Pod that asks for a sidecar.
pub fn member_pod(containers: usize, upstreams: usize) -> Value {
    let upstreams = Vec::from_iter((0..upstreams).map(|n| format!("s{n}:{}", 2000 + n))).join(",");
    let container = |n| json!({"name": format!("c{n}"), "livenessProbe": {"tcpSocket": {"port": 80}}});
    json!({
        "metadata": {"labels": {"steerway/inject": "enabled"}, "annotations": {"steerway/upstreams": upstreams}},
        "spec": {"containers": Value::from_iter((0..containers).map(container))},
    })
}
