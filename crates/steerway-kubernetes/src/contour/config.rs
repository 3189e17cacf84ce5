//! Contour's configuration file, which holds what its HTTPProxies share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use steerway_model::config::TextFormat;
use steerway_model::{TlsParameters, TlsVersion};
use steerway_policy::Cipher;
use steerway_policy::compression::Encoding;
use steerway_policy::connection_options::{ConnectionOptions, ServerHeader};
use steerway_util::text::guess_or_list;

use super::fields::CONFIG_KEYS;
use super::spec::remove_nulls;
use super::{headers, rate_limit, values, wire};
use crate::manifests::read_text;
use crate::object::ObjectKey;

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

/// The default is that of an empty file.
#[derive(Debug, Clone, Default)]
pub struct ContourConfig {
    /// The file, if it was read from one.
    pub(crate) path: Option<PathBuf>,
    /// A message for each key that has no effect.
    pub ignored: Vec<String>,
    pub external_names: bool,
    pub(crate) connections: ConnectionOptions,
    pub(super) fallback_certificate: Option<ObjectKey>,
    /// What Envoy presents to backends.
    pub(super) client_certificate: Option<ObjectKey>,
    pub(super) downstream_tls: TlsParameters,
    pub(super) upstream_tls: TlsParameters,
    pub(super) ignores_permit_insecure: bool,
    pub(super) compression: CompressionSetting,
    pub(super) connect_timeout: Option<Duration>,
    pub(super) circuit_breakers: wire::CircuitBreakers,
    pub(super) request_headers: wire::HeadersPolicy,
    pub(super) response_headers: wire::HeadersPolicy,
    pub(super) has_headers_for_ingresses: bool,
    pub(super) rate_limit_service: Option<(ObjectKey, RateLimitService)>,
    pub(super) authorization: Option<wire::Authorization>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct CompressionSetting(pub(super) Option<Encoding>);

impl Default for CompressionSetting {
    fn default() -> Self {
        Self(Some(Encoding::Gzip))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    tls: Tls,
    disable_permit_insecure: bool,
    disable_merge_slashes: bool,
    compression: Compression,
    server_header_transformation: String,
    enable_external_name_service: bool,
    timeouts: Timeouts,
    policy: HeaderPolicies,
    cluster: Cluster,
    network: Network,
    listener: Listener,
    rate_limit_service: RateLimitService,
    global_ext_auth: GlobalAuth,
}

macro_rules! sections {
    ($($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Debug, Clone, Default, Deserialize)]
        #[serde(default)]
        $(#[$outer])*
        pub(super) struct $name {
            $($(#[$inner])* pub(super) $field: $type),*
        }
    )*};
}

sections! {
    #[serde(rename_all = "kebab-case", deny_unknown_fields)]
    Tls {
        minimum_protocol_version: Value,
        maximum_protocol_version: Value,
        cipher_suites: Vec<String>,
        fallback_certificate: SecretRef,
        envoy_client_certificate: SecretRef,
    }
    #[serde(deny_unknown_fields)]
    SecretRef { name: String, namespace: String }
    #[serde(deny_unknown_fields)]
    Compression { algorithm: String }
    #[serde(rename_all = "kebab-case", deny_unknown_fields)]
    Timeouts {
        request_timeout: String,
        connection_idle_timeout: String,
        stream_idle_timeout: String,
        max_connection_duration: String,
        delayed_close_timeout: String,
        connection_shutdown_grace_period: String,
        connect_timeout: String,
    }
    #[serde(rename_all = "kebab-case", deny_unknown_fields)]
    HeaderPolicies {
        request_headers: Headers,
        response_headers: Headers,
        #[serde(rename = "applyToIngress")]
        apply_to_ingress: bool,
    }
    #[serde(deny_unknown_fields)]
    Headers { set: BTreeMap<String, Value>, remove: Vec<String> }
    #[serde(rename_all = "kebab-case")]
    Cluster { circuit_breakers: wire::CircuitBreakers, upstream_tls: Tls }
    #[serde(rename_all = "kebab-case")]
    Network { num_trusted_hops: u32 }
    #[serde(rename_all = "kebab-case")]
    Listener { max_requests_per_connection: Option<u32>, http2_max_concurrent_streams: Option<u32> }
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    RateLimitService {
        extension_service: String,
        domain: String,
        fail_open: bool,
        enable_x_rate_limit_headers: bool,
        enable_resource_exhausted_code: bool,
        default_global_rate_limit_policy: wire::GlobalRateLimit,
    }
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    GlobalAuth {
        extension_service: String,
        auth_policy: Option<wire::AuthPolicy>,
        response_timeout: String,
        fail_open: bool,
        with_request_body: Option<wire::BodySettings>,
    }
}

impl ContourConfig {
    /// The error has the cause and the fix.
    pub fn load(path: &Path) -> Result<Self, String> {
        let text = std::fs::File::open(path)
            .and_then(read_text)
            .map_err(|error| format!("cannot read it: {error}"))?;
        Ok(Self { path: Some(path.into()), ..Self::parse(&text)? })
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let mut json: Value =
            serde_saphyr::from_str(text).map_err(|error| format!("it is not YAML: {error}"))?;
        // Users keep the file in a ConfigMap.
        if let Some(file) = json["data"]["contour.yaml"].as_str().filter(|_| json["kind"] == "ConfigMap") {
            json = serde_saphyr::from_str(file)
                .map_err(|error| format!("its contour.yaml is not YAML: {error}"))?;
        }
        if json.is_null() {
            return Ok(Self::default());
        }
        remove_nulls(&mut json);
        let ignored = ignored_keys(&json)?;
        let file = File::deserialize(json).map_err(|error| error.to_string())?;
        Ok(Self { ignored, ..Self::of(file)? })
    }

    fn of(file: File) -> Result<Self, String> {
        let File { tls, timeouts, policy, cluster, rate_limit_service, global_ext_auth, .. } = &file;
        let compression = match &*file.compression.algorithm {
            "" | "gzip" => Some(Encoding::Gzip),
            "brotli" => Some(Encoding::Brotli),
            "zstd" => Some(Encoding::Zstd),
            "disabled" => None,
            _ => return Err("compression.algorithm must be gzip, brotli, zstd or disabled".into()),
        };
        rate_limit::descriptors(&rate_limit_service.default_global_rate_limit_policy)
            .map_err(|cause| format!("rateLimitService.defaultGlobalRateLimitPolicy: {cause}"))?;
        let rate_limit_key = extension_key("rateLimitService", &rate_limit_service.extension_service)?;
        Ok(Self {
            path: None,
            ignored: Vec::new(),
            external_names: file.enable_external_name_service,
            connections: file.connection_options()?,
            fallback_certificate: tls.fallback_certificate.key("tls.fallback-certificate")?,
            client_certificate: tls.envoy_client_certificate.key("tls.envoy-client-certificate")?,
            downstream_tls: tls.parameters().map_err(|cause| format!("tls: {cause}"))?,
            upstream_tls: cluster
                .upstream_tls
                .parameters()
                .map_err(|cause| format!("cluster.upstream-tls: {cause}"))?,
            ignores_permit_insecure: file.disable_permit_insecure,
            compression: CompressionSetting(compression),
            connect_timeout: values::duration("timeouts.connect-timeout", &timeouts.connect_timeout)?,
            circuit_breakers: cluster.circuit_breakers.clone(),
            request_headers: policy.request_headers.policy("policy.request-headers")?,
            response_headers: policy.response_headers.policy("policy.response-headers")?,
            has_headers_for_ingresses: policy.apply_to_ingress,
            rate_limit_service: rate_limit_key.map(|key| (key, rate_limit_service.clone())),
            authorization: global_ext_auth.authorization()?,
        })
    }
}

/// Contour refuses an unknown key too, and it may be a misspelt guard.
fn ignored_keys(file: &Value) -> Result<Vec<String>, String> {
    let keys = file.as_object().ok_or("it must be a map, such as `disablePermitInsecure: true`")?;
    let is_read = |path: &str| CONFIG_KEYS.iter().any(|known| known.path == path);
    let mut ignored = Vec::new();
    for (key, value) in keys.iter().filter(|(key, _)| !is_read(key) && !PROCESS_KEYS.contains(&&***key)) {
        let Some((_, fix)) = IGNORED_KEYS.iter().find(|(known, _)| known == key) else {
            if key == "kind" || key == "apiVersion" {
                return Err(
                    "give Contour's configuration file or its ConfigMap; a ContourConfiguration is not read"
                        .into(),
                );
            }
            let known = CONFIG_KEYS.iter().map(|known| known.path).filter(|known| !known.contains('.'));
            return Err(format!("Contour's configuration has no key `{key}`; {}", guess_or_list(key, known)));
        };
        let paths = match value.as_object().filter(|_| ["cluster", "listener", "network"].contains(&&**key)) {
            Some(section) => section.iter().map(|(name, value)| (format!("{key}.{name}"), value)).collect(),
            None => vec![(key.clone(), value)],
        };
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

/// YAML reads `1.2` and `true` as no text.
fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn extension_key(section: &str, reference: &str) -> Result<Option<ObjectKey>, String> {
    match reference.split_once('/') {
        Some((namespace, name)) => Ok(Some(ObjectKey::new(namespace, name))),
        None if reference.is_empty() => Ok(None),
        None => Err(format!("{section}.extensionService must be NAMESPACE/NAME")),
    }
}

impl File {
    fn connection_options(&self) -> Result<ConnectionOptions, String> {
        let Self { timeouts, listener, .. } = self;
        let timeout = |key: &str, text: &str| values::timeout(&format!("timeouts.{key}"), text);
        let limit =
            |limit: Option<u32>| limit.filter(|&limit| limit > 0).map(|limit| limit.min(i32::MAX as u32));
        Ok(ConnectionOptions {
            trusted_hops: self.network.num_trusted_hops,
            keeps_repeated_slashes: self.disable_merge_slashes,
            server_header: match &*self.server_header_transformation {
                "" | "overwrite" => ServerHeader::Overwrite,
                "append_if_absent" => ServerHeader::AppendIfAbsent,
                "pass_through" => ServerHeader::PassThrough,
                _ => {
                    return Err(
                        "serverHeaderTransformation must be overwrite, append_if_absent or pass_through"
                            .into(),
                    );
                }
            },
            request_timeout: timeout("request-timeout", &timeouts.request_timeout)?,
            idle_timeout: timeout("connection-idle-timeout", &timeouts.connection_idle_timeout)?,
            stream_idle_timeout: timeout("stream-idle-timeout", &timeouts.stream_idle_timeout)?,
            max_duration: timeout("max-connection-duration", &timeouts.max_connection_duration)?,
            delayed_close_timeout: timeout("delayed-close-timeout", &timeouts.delayed_close_timeout)?,
            drain_timeout: timeout(
                "connection-shutdown-grace-period",
                &timeouts.connection_shutdown_grace_period,
            )?,
            max_requests: limit(listener.max_requests_per_connection),
            max_concurrent_streams: limit(listener.http2_max_concurrent_streams),
            ..ConnectionOptions::default()
        })
    }
}

impl SecretRef {
    fn key(&self, key: &str) -> Result<Option<ObjectKey>, String> {
        match (self.namespace.is_empty(), self.name.is_empty()) {
            (true, true) => Ok(None),
            (false, false) => Ok(Some(ObjectKey::new(&self.namespace, &self.name))),
            _ => Err(format!("{key} needs both a name and a namespace")),
        }
    }
}

impl Tls {
    fn parameters(&self) -> Result<TlsParameters, String> {
        let [min_version, max_version] = [&self.minimum_protocol_version, &self.maximum_protocol_version]
            .map(|version| values::version(&text(version)));
        let (min_version, max_version) = (min_version?, max_version?);
        if (min_version, max_version) == (Some(TlsVersion::V1_3), Some(TlsVersion::V1_2)) {
            return Err("the minimum version is above the maximum".into());
        }
        // Brackets hold a group of equal preference.
        let names =
            self.cipher_suites.iter().flat_map(|group| group.trim().trim_matches(['[', ']']).split('|'));
        let cipher = |name| Cipher::parse(name).map_err(|error| error.to_string());
        Ok(TlsParameters { min_version, max_version, ciphers: names.map(cipher).collect::<Result<_, _>>()? })
    }
}

impl Headers {
    fn policy(&self, key: &str) -> Result<wire::HeadersPolicy, String> {
        let set =
            self.set.iter().map(|(name, value)| wire::HeaderValue { name: name.clone(), value: text(value) });
        let policy = wire::HeadersPolicy { set: set.collect(), remove: self.remove.clone() };
        headers::edits(&policy, &[]).map_err(|cause| format!("{key}: {cause}"))?;
        Ok(policy)
    }
}

impl GlobalAuth {
    fn authorization(&self) -> Result<Option<wire::Authorization>, String> {
        let Self { extension_service, auth_policy, response_timeout, fail_open, with_request_body } =
            self.clone();
        values::timeout("globalExtAuth.responseTimeout", &response_timeout)?;
        Ok(extension_key("globalExtAuth", &extension_service)?.map(|key| wire::Authorization {
            extension_ref: wire::ExtensionRef {
                api_version: String::new(),
                namespace: key.namespace.to_string(),
                name: key.name.to_string(),
            },
            auth_policy,
            response_timeout,
            fail_open,
            with_request_body,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_or_reported_or_refused() {
        let file = "debug: false\ntracing:\njson-fields: [path]\ncluster: {dns-lookup-family: v6}\ndisablePermitInsecure: true\n";
        let map = format!("kind: ConfigMap\ndata:\n  contour.yaml: |\n    {}", file.replace('\n', "\n    "));
        for text in [file, &map, &file.replace('\n', "\r\n")] {
            let config = ContourConfig::parse(text).unwrap();
            assert!(config.ignores_permit_insecure);
            let keys: Vec<_> =
                config.ignored.iter().filter_map(|message| message.split('`').nth(1)).collect();
            assert_eq!(keys, ["json-fields", "cluster.dns-lookup-family"]);
        }
        assert!(ContourConfig::parse("# nothing\n").is_ok_and(|config| config.authorization.is_none()));
        for (text, cause) in [
            ("globalExtAuht: {}", "globalExtAuth"),
            ("globalExtAuth: {extensionServce: a/b}", "extensionServce"),
            ("kind: ContourConfiguration", "is not read"),
            ("timeouts: {request-timeout: soon}", "timeouts.request-timeout"),
        ] {
            let error = ContourConfig::parse(text).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
