//! The API server, in JSON. An object without a namespace is in `default`.

use std::path::Path;

use http::Method;
use kube::api::{ApiResource, GroupVersionKind};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

const OF_THE_CLUSTER: [&str; 7] = [
    "Node",
    "Namespace",
    "IngressClass",
    "GatewayClass",
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
];

#[derive(Clone)]
pub struct Api(pub(super) kube::Client);

fn path_of(object: &Value) -> String {
    let version = object["apiVersion"].as_str().unwrap();
    let kind = object["kind"].as_str().unwrap();
    let plural = ApiResource::from_gvk(&GroupVersionKind::gvk("", "", kind)).plural;
    let namespace = match OF_THE_CLUSTER.contains(&kind) {
        true => String::new(),
        false => format!("/namespaces/{}", object["metadata"]["namespace"].as_str().unwrap_or("default")),
    };
    let root = if version.contains('/') { "apis" } else { "api" };
    format!("/{root}/{version}{namespace}/{plural}/{}", object["metadata"]["name"].as_str().unwrap())
}

impl Api {
    pub(super) async fn new(kubeconfig: &Path) -> Self {
        let kubeconfig = Kubeconfig::read_from(kubeconfig).unwrap();
        let mut config =
            kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
        config.default_retry = false;
        config.proxy_url = None;
        Self(config.try_into().unwrap())
    }

    pub async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<(&str, &Value)>,
    ) -> kube::Result<Value> {
        let (content_type, bytes) =
            body.map_or(("json", Vec::new()), |(kind, body)| (kind, body.to_string().into_bytes()));
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", format!("application/{content_type}"));
        crate::within("the API server's answer", self.0.request(request.body(bytes).unwrap())).await
    }

    pub(super) async fn is_ready(&self) -> bool {
        let ask = async |path| {
            self.0.request_text(http::Request::get(path).body(Vec::new()).unwrap()).await.is_ok()
        };
        ask("/readyz").await && ask("/api/v1/namespaces/default").await
    }

    /// Returns the object as it is stored.
    pub async fn apply(&self, object: Value) -> Value {
        let path = format!("{}?fieldManager=test&force=true&fieldValidation=Strict", path_of(&object));
        self.call(Method::PATCH, &path, Some(("apply-patch+yaml", &object)))
            .await
            .unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Creates the object, which is cheaper than `apply`.
    pub async fn create(&self, object: Value) {
        let path = path_of(&object);
        self.call(Method::POST, path.rsplit_once('/').unwrap().0, Some(("json", &object))).await.unwrap();
    }

    /// Asks whether the object could be created, with kubectl's strict validation.
    pub async fn dry_run(&self, object: &Value) -> kube::Result<Value> {
        let path = path_of(object);
        let path = format!("{}?dryRun=All&fieldValidation=Strict", path.rsplit_once('/').unwrap().0);
        self.call(Method::POST, &path, Some(("json", object))).await
    }

    /// Applies each document of the text.
    pub async fn apply_yaml(&self, text: &str) -> Vec<Value> {
        let mut stored = Vec::new();
        for object in serde_saphyr::from_multiple(text).unwrap() {
            stored.push(self.apply(object).await);
        }
        stored
    }

    pub async fn patch(&self, object: &Value, patch: Value) -> Value {
        self.call(Method::PATCH, &path_of(object), Some(("merge-patch+json", &patch))).await.unwrap()
    }

    pub async fn set_status(&self, object: &Value, status: Value) -> kube::Result<Value> {
        let path = format!("{}/status", path_of(object));
        let patch = json!({"status": status});
        self.call(Method::PATCH, &path, Some(("merge-patch+json", &patch))).await
    }

    /// Deletes the object with no grace period, even a Pod.
    pub async fn delete(&self, object: &Value) {
        self.call(Method::DELETE, &format!("{}?gracePeriodSeconds=0", path_of(object)), None).await.unwrap();
    }

    pub async fn get(&self, path: &str) -> Value {
        self.call(Method::GET, path, None).await.unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub async fn reread(&self, object: &Value) -> Value {
        self.get(&path_of(object)).await
    }

    pub async fn list(&self, path: &str) -> Vec<Value> {
        self.get(path).await["items"].as_array().cloned().unwrap_or_default()
    }

    pub async fn token(&self, namespace: &str, account: &str) -> kube::Result<String> {
        self.request_token(namespace, account, json!({})).await
    }

    pub async fn request_token(&self, namespace: &str, account: &str, spec: Value) -> kube::Result<String> {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        Ok(self.call(Method::POST, &path, Some(("json", &json!({"spec": spec})))).await?["status"]["token"]
            .as_str()
            .unwrap()
            .into())
    }

    /// A token that is bound to the Pod, as a projected volume has it.
    pub async fn pod_token(&self, pod: &Value, audience: &str) -> kube::Result<String> {
        let meta = &pod["metadata"];
        let [namespace, account] =
            [&meta["namespace"], &pod["spec"]["serviceAccountName"]].map(|name| name.as_str().unwrap());
        let bound = json!({"apiVersion": "v1", "kind": "Pod", "name": meta["name"], "uid": meta["uid"]});
        self.request_token(namespace, account, json!({"audiences": [audience], "boundObjectRef": bound}))
            .await
    }

    /// How many requests for this subresource the API server has answered.
    pub async fn count_requests(&self, resource: &str, subresource: &str) -> u64 {
        let metrics =
            self.0.request_text(http::Request::get("/metrics").body(Vec::new()).unwrap()).await.unwrap();
        let marks = [
            "apiserver_request_total{".into(),
            format!(",resource=\"{resource}\""),
            format!("subresource=\"{subresource}\""),
        ];
        let samples = metrics.lines().filter(|line| marks.iter().all(|mark: &String| line.contains(mark)));
        samples.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    }

    /// Steerway's Events, each as its object's name, its reason and its message.
    pub async fn events(&self) -> Vec<String> {
        let ours =
            self.list("/apis/events.k8s.io/v1/events?fieldSelector=reportingController=steerway").await;
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        ours.iter()
            .map(|event| [&event["regarding"]["name"], &event["reason"], &event["note"]].map(text).join(": "))
            .collect()
    }
}
