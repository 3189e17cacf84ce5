//! The keys of Contour's configuration file that are not read.

use serde_json::Value;
use steerway_util::text::guess_or_list;

use crate::contour::fields::CONFIG_KEYS;

/// The keys about Contour's own process, which say nothing about requests.
const PROCESS_KEYS: [&str; 13] = [
    "debug",
    "envoy-service-name",
    "envoy-service-namespace",
    "featureFlags",
    "gateway",
    "incluster",
    "ingress-status-address",
    "kubeconfig",
    "kubernetesClientBurst",
    "kubernetesClientQPS",
    "metrics",
    "omEnforcedHealthListener",
    "server",
];
/// The other keys that Contour has at the top, each with what to use in its place.
const IGNORED_KEYS: [(&str, &str); 10] = [
    ("accesslog-format", "set `access_log` under `proxies.ingress` in the files"),
    ("accesslog-format-string", "set `access_log` under `proxies.ingress` in the files"),
    ("accesslog-level", "set `access_log.filter` under `proxies.ingress` in the files"),
    ("cluster", "set it in a service's `envoy` in the files"),
    ("default-http-versions", "HTTP/1.1 and HTTP/2 are both served"),
    ("disableAllowChunkedLength", "a request with both a length and chunks is always refused"),
    ("json-fields", "set `access_log.fields` under `proxies.ingress` in the files"),
    ("listener", "Steerway's own limits apply"),
    ("network", "the agent has the admin port"),
    ("tracing", "set `tracing` under `proxies.ingress` in the files"),
];

/// The keys of `cluster`, `listener` and `network` that are not read.
const IGNORED_IN_SECTIONS: [&str; 9] = [
    "cluster.dns-lookup-family",
    "cluster.max-requests-per-connection",
    "cluster.per-connection-buffer-limit-bytes",
    "listener.connection-balancer",
    "listener.max-connections-per-listener",
    "listener.max-requests-per-io-cycle",
    "listener.per-connection-buffer-limit-bytes",
    "listener.socket-options",
    "network.admin-port",
];

/// Contour refuses an unknown key too, and it may be a misspelt guard.
pub(super) fn ignored_keys(file: &Value) -> Result<Vec<String>, String> {
    let keys = file.as_object().ok_or("it must be a map, such as `disablePermitInsecure: true`")?;
    let is_read = |path: &str| CONFIG_KEYS.iter().any(|known| known.path == path);
    let mut ignored = Vec::new();
    for (key, value) in keys.iter().filter(|(key, _)| !is_read(key) && !PROCESS_KEYS.contains(&&***key)) {
        let Some((_, fix)) = IGNORED_KEYS.iter().find(|(known, _)| known == key) else {
            let known = CONFIG_KEYS.iter().map(|known| known.path).filter(|known| !known.contains('.'));
            return Err(format!("Contour's configuration has no key `{key}`; {}", guess_or_list(key, known)));
        };
        let paths = match value.as_object().filter(|_| ["cluster", "listener", "network"].contains(&&**key)) {
            Some(section) => section.iter().map(|(name, value)| (format!("{key}.{name}"), value)).collect(),
            None => vec![(key.clone(), value)],
        };
        if let Some((path, _)) = paths
            .iter()
            .find(|(path, _)| path != key && !is_read(path) && !IGNORED_IN_SECTIONS.contains(&&**path))
        {
            let known = CONFIG_KEYS.iter().map(|known| known.path).filter(|known| known.starts_with(&**key));
            return Err(format!(
                "Contour's configuration has no key `{path}`; {}",
                guess_or_list(path, known)
            ));
        }
        let in_effect = paths.into_iter().filter(|(path, value)| !is_read(path) && !is_unset(value));
        ignored.extend(
            in_effect.map(|(path, _)| format!("`{path}` of Contour's configuration is ignored: {fix}")),
        );
    }
    Ok(ignored)
}

fn is_unset(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_unset),
        Value::Array(items) => items.is_empty(),
        other => *other == "" || *other == "auto" || *other == 0 || *other == false,
    }
}
