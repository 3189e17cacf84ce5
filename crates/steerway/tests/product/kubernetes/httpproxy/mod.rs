//! What Contour's own suite leaves out of HTTPProxy, with its real CRDs and real Envoy.

mod fields;
mod guards;
mod includes;
mod order;
mod traffic;

use testkit::certs::Identity;
use testkit::kubernetes::Api;

use super::tls::secret;
use super::*;

const HTTPS: SocketAddr = SocketAddr::new(HTTP.ip(), 8443);

async fn with_crds() -> Kubernetes {
    let cluster = Kubernetes::without_controllers().await;
    cluster.api.install_contour_crds().await;
    cluster
}

/// `name` is `NAME` or `NAMESPACE/NAME`, and `spec` is YAML.
fn object(kind: &str, name: &str, spec: &str) -> Value {
    let (namespace, name) = name.split_once('/').unwrap_or(("default", name));
    let version = if kind == "ExtensionService" { "v1alpha1" } else { "v1" };
    json!({
        "apiVersion": format!("projectcontour.io/{version}"), "kind": kind,
        "metadata": {"namespace": namespace, "name": name}, "spec": serde_saphyr::from_str::<Value>(spec).unwrap(),
    })
}

fn proxy(name: &str, spec: &str) -> Value {
    let mut proxy = object("HTTPProxy", name, spec);
    proxy["spec"]["ingressClassName"] = json!("steerway");
    proxy
}

async fn add_namespace(api: &Api, name: &str) {
    api.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})).await;
}

fn ca_secret(name: &str, authority: &Authority) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"ca.crt": authority.pem()}})
}

/// Waits for a status of the object's current generation that has all these texts.
async fn has_status(api: &Api, object: &Value, parts: &[&str]) {
    let mut last = String::new();
    until(&format!("{} to have a status with {parts:?}", object["metadata"]["name"]), async || {
        let now = api.reread(object).await;
        if std::mem::replace(&mut last, now["status"].to_string()) != last {
            println!("{}: {last}", object["metadata"]["name"]);
        }
        now["status"]["conditions"][0]["observedGeneration"] == now["metadata"]["generation"]
            && parts.iter().all(|part| last.contains(part))
    })
    .await;
}

const VALID: &str = r#""currentStatus":"valid""#;
const INVALID: &str = r#""currentStatus":"invalid""#;

/// A request over TLS.
#[derive(Clone, Copy)]
struct Secure<'a> {
    authority: &'a Authority,
    server_name: &'a str,
    client: Option<&'a Identity>,
}

impl<'a> Secure<'a> {
    fn new(authority: &'a Authority, server_name: &'a str) -> Self {
        Self { authority, server_name, client: None }
    }

    /// A backend's name, the status if it is not 200, or `closed`.
    async fn get(self, path: &str, headers: &[(&str, &str)]) -> String {
        let Ok((stream, _)) = self.authority.connect_as(self.client, HTTPS, self.server_name).await else {
            return "closed".into();
        };
        let headers = [&[("host", self.server_name)], headers].concat();
        match http::Connection::over(stream).await.unwrap().get(path, &headers).await {
            Ok((200, body)) => body,
            Ok((status, _)) => status.to_string(),
            Err(_) => "closed".into(),
        }
    }

    async fn settles_on(self, path: &str, expected: &str) {
        let what = format!("https://{}{path} to end in {expected}", self.server_name);
        until(&what, async || self.get(path, &[]).await == expected).await;
    }
}

async fn exchange(
    method: &str,
    host: &str,
    path: &str,
    headers: &[(&str, &str)],
) -> ::http::Response<String> {
    let headers = [&[("host", host)], headers].concat();
    http::Connection::to(HTTP).await.unwrap().exchange(method, path, &headers, Vec::new()).await.unwrap()
}
