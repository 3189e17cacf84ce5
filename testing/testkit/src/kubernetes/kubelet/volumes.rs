//! Volumes as folders, filled once.

use std::fs;
use std::path::Path;

use http::Method;
use k8s_openapi::ByteString;
use serde_json::Value;

use crate::kubernetes::Api;
use crate::kubernetes::objects::{field, items, text};

/// Any volume but a Secret, a ConfigMap or a projected one is empty.
pub(super) async fn fill(api: &Api, pod: &Value, volume: &Value, folder: &Path) -> kube::Result<()> {
    fs::create_dir_all(folder).unwrap();
    let namespace = text(&pod["metadata"]["namespace"]);
    for source in items(&volume["projected"]["sources"]) {
        if let Some(path) = source["serviceAccountToken"]["path"].as_str() {
            let token = api.pod_token(pod, text(&source["serviceAccountToken"]["audience"])).await?;
            fs::write(folder.join(path), token).unwrap();
        }
        for item in items(&source["downwardAPI"]["items"]) {
            fs::write(folder.join(text(&item["path"])), field(pod, text(&item["fieldRef"]["fieldPath"])))
                .unwrap();
        }
    }
    for (kind, source, name) in
        [("secrets", &volume["secret"], "secretName"), ("configmaps", &volume["configMap"], "name")]
    {
        let Some(name) = source[name].as_str() else { continue };
        let object =
            api.call(Method::GET, &format!("/api/v1/namespaces/{namespace}/{kind}/{name}"), None).await?;
        let chosen = items(&source["items"]);
        for (key, content) in object["data"].as_object().into_iter().flatten() {
            let path = match chosen.iter().find(|item| item["key"] == **key) {
                Some(item) => text(&item["path"]),
                None if chosen.is_empty() => key,
                None => continue,
            };
            let bytes = match kind {
                "secrets" => serde_json::from_value::<ByteString>(content.clone()).unwrap().0,
                _ => text(content).into(),
            };
            fs::write(folder.join(path), bytes).unwrap();
        }
    }
    Ok(())
}
