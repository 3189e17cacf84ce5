//! Contour's configuration file, which holds what its HTTPProxies share.

mod file;
mod keys;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use steerway_model::TlsParameters;
use steerway_policy::compression::Encoding;
use steerway_policy::connection_options::ConnectionOptions;

use self::file::{File, RateLimitService, Tls, extension_key};
use self::keys::ignored_keys;
use super::spec::{remove_nulls, unknown_paths};
use super::{rate_limit, values, wire};
use crate::manifests::read_text;
use crate::object::ObjectKey;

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

impl ContourConfig {
    /// The error has the cause and the fix.
    pub fn load(path: &Path) -> Result<Self, String> {
        let text = std::fs::File::open(path)
            .and_then(read_text)
            .map_err(|error| format!("cannot read it: {error}"))?;
        Ok(Self { path: Some(path.into()), ..Self::parse(&text)? })
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        // A command that fails to extract the file writes one of these, and the file may have had access rules.
        if matches!(text.trim(), "" | "null") {
            return Err("it is empty; give Contour's configuration, or `{}` if that has no settings".into());
        }
        let documents: Vec<Value> =
            serde_saphyr::from_multiple(text).map_err(|error| match error.without_snippet() {
                serde_saphyr::Error::Budget { .. } => {
                    "it is over the limit of 1,024 documents or 250,000 values; give only Contour's ConfigMap"
                        .into()
                }
                error => format!("it is not YAML: {error}"),
            })?;
        if documents.iter().any(|document| document.get("kind").is_some()) {
            return Self::parse_file(file_in(&documents)?)
                .map_err(|cause| format!("its contour.yaml: {cause}"));
        }
        Self::parse_file(text)
    }

    fn parse_file(text: &str) -> Result<Self, String> {
        let describe = |error: serde_saphyr::Error| error.without_snippet().to_string();
        let mut json: Value = serde_saphyr::from_str(text).map_err(describe)?;
        if json.is_null() {
            return Ok(Self::default());
        }
        remove_nulls(&mut json);
        let mut ignored = ignored_keys(&json)?;
        // From the text, so that a value such as `1.10` stays as it is written.
        let file: File = serde_saphyr::from_str(text).map_err(describe)?;
        let limit = &file.rate_limit_service.default_global_rate_limit_policy;
        if let Some(path) =
            unknown_paths(&json["rateLimitService"]["defaultGlobalRateLimitPolicy"], limit).first()
        {
            return Err(format!("rateLimitService.defaultGlobalRateLimitPolicy has no key `{path}`"));
        }
        let weak = [&file.tls, &file.cluster.upstream_tls].into_iter().flat_map(Tls::weak_ciphers);
        ignored.extend(weak.map(|name| {
            format!("the cipher suite {name} of Contour's configuration is ignored: it is too weak")
        }));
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

/// The file in Contour's ConfigMap, which may be among other manifests or in a list.
fn file_in(documents: &[Value]) -> Result<&str, String> {
    let objects = documents
        .iter()
        .flat_map(|document| document["items"].as_array().into_iter().flatten().chain([document]));
    let mut files = objects.filter_map(|object| object["data"]["contour.yaml"].as_str());
    match (files.next(), files.next()) {
        (Some(file), None) => Ok(file),
        (Some(_), Some(_)) => Err("it has several ConfigMaps with a contour.yaml; keep one".into()),
        (None, _) => Err("give Contour's configuration file, or a ConfigMap that has it as contour.yaml; a ContourConfiguration is not read".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_or_reported_or_refused() {
        let file = "debug: false\ntracing:\njson-fields: [path]\ncluster: {dns-lookup-family: v6}\ndisablePermitInsecure: true\n";
        let map = format!("kind: ConfigMap\ndata:\n  contour.yaml: |\n    {}", file.replace('\n', "\n    "));
        let among_others = format!("kind: Namespace\n---\n{map}");
        for text in [file, &map, &among_others, &file.replace('\n', "\r\n")] {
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
            ("null\n", "it is empty"),
            ("network: {num-trusted-hop: 1}", "num-trusted-hops"),
            ("rateLimitService: {defaultGlobalRateLimitPolicy: {descriptor: []}}", "`descriptor`"),
            ("debug: true\nnetwork: {num-trusted-hops: one}", "line 2"),
            ("timeouts: {request-timeout: soon}", "timeouts.request-timeout"),
        ] {
            let error = ContourConfig::parse(text).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn values_stay_as_they_are_written() {
        let text = "tls:
  minimum-protocol-version: 1.3
  fallback-certificate:
  cipher-suites: [AES256-SHA, ECDHE-RSA-AES128-GCM-SHA256]
cluster:
timeouts: {request-timeout: 0}
policy: {request-headers: {set: {a: 1.10, b: 010, c: no}}}";
        let config = ContourConfig::parse(text).unwrap();
        let values: Vec<_> = config.request_headers.set.iter().map(|header| &*header.value).collect();
        assert_eq!(values, ["1.10", "010", "no"]);
        assert_eq!(config.downstream_tls.min_version, Some(steerway_model::TlsVersion::V1_3));
        assert_eq!((config.downstream_tls.ciphers.len(), config.ignored.len()), (1, 1));
        assert!(config.connections.keeps_request_id);
    }
}
