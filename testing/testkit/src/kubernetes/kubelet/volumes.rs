//! Volumes as folders, filled once.

use std::fs;
use std::path::Path;

use http::Method;
use k8s_openapi::ByteString;
use serde_json::Value;

use crate::kubernetes::Api;
use crate::kubernetes::objects::{items, text};

/// Any volume but a Secret or a ConfigMap is empty.
pub(super) async fn fill(api: &Api, namespace: &str, volume: &Value, folder: &Path) -> kube::Result<()> {
    fs::create_dir_all(folder).unwrap();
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
