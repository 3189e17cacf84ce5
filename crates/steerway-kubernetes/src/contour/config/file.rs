//! Contour's configuration file as it is written, and the values of its sections.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use steerway_model::config::TextFormat;
use steerway_model::{TlsParameters, TlsVersion};
use steerway_policy::Cipher;
use steerway_policy::connection_options::{ConnectionOptions, ServerHeader};

use crate::contour::{headers, values, wire};
use crate::object::ObjectKey;

/// Contour allows these, and Steerway does not.
const WEAK_CIPHERS: [&str; 2] = ["AES128-SHA", "AES256-SHA"];

/// Contour's own example has keys without a value.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

macro_rules! sections {
    ($($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Debug, Clone, Default, Deserialize)]
        #[serde(default)]
        $(#[$outer])*
        pub(crate) struct $name {
            $($(#[$inner])* #[serde(deserialize_with = "or_default")] pub(crate) $field: $type),*
        }
    )*};
}

sections! {
    #[serde(rename_all = "camelCase")]
    File {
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
    #[serde(rename_all = "kebab-case", deny_unknown_fields)]
    Tls {
        minimum_protocol_version: String,
        maximum_protocol_version: String,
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
    Headers { set: BTreeMap<String, String>, remove: Vec<String> }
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

pub(super) fn extension_key(section: &str, reference: &str) -> Result<Option<ObjectKey>, String> {
    match reference.split_once('/') {
        Some((namespace, name)) => Ok(Some(ObjectKey::new(namespace, name))),
        None if reference.is_empty() => Ok(None),
        None => Err(format!("{section}.extensionService must be NAMESPACE/NAME")),
    }
}

impl File {
    pub(super) fn connection_options(&self) -> Result<ConnectionOptions, String> {
        let Self { timeouts, listener, .. } = self;
        let timeout = |key: &str, text: &str| values::timeout(&format!("timeouts.{key}"), text);
        let limit =
            |limit: Option<u32>| limit.filter(|&limit| limit > 0).map(|limit| limit.min(i32::MAX as u32));
        Ok(ConnectionOptions {
            trusted_hops: self.network.num_trusted_hops,
            keeps_request_id: true,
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
    pub(super) fn key(&self, key: &str) -> Result<Option<ObjectKey>, String> {
        match (self.namespace.is_empty(), self.name.is_empty()) {
            (true, true) => Ok(None),
            (false, false) => Ok(Some(ObjectKey::new(&self.namespace, &self.name))),
            _ => Err(format!("{key} needs both a name and a namespace")),
        }
    }
}

impl Tls {
    pub(super) fn parameters(&self) -> Result<TlsParameters, String> {
        let [min_version, max_version] = [&self.minimum_protocol_version, &self.maximum_protocol_version]
            .map(|version| values::version(version));
        let (min_version, max_version) = (min_version?, max_version?);
        if (min_version, max_version) == (Some(TlsVersion::V1_3), Some(TlsVersion::V1_2)) {
            return Err("the minimum version is above the maximum".into());
        }
        let names = self.ciphers().filter(|name| !WEAK_CIPHERS.contains(name));
        let ciphers = names.map(|name| Cipher::parse(name).map_err(|error| error.to_string()));
        Ok(TlsParameters { min_version, max_version, ciphers: ciphers.collect::<Result<_, _>>()? })
    }

    pub(super) fn weak_ciphers(&self) -> impl Iterator<Item = &str> {
        self.ciphers().filter(|name| WEAK_CIPHERS.contains(name))
    }

    fn ciphers(&self) -> impl Iterator<Item = &str> {
        // Brackets hold a group of equal preference.
        self.cipher_suites.iter().flat_map(|group| group.trim().trim_matches(['[', ']']).split('|'))
    }
}

impl Headers {
    pub(super) fn policy(&self, key: &str) -> Result<wire::HeadersPolicy, String> {
        let set = self
            .set
            .iter()
            .map(|(name, value)| wire::HeaderValue { name: name.clone(), value: value.clone() });
        let policy = wire::HeadersPolicy { set: set.collect(), remove: self.remove.clone() };
        headers::edits(&policy, &[]).map_err(|cause| format!("{key}: {cause}"))?;
        Ok(policy)
    }
}

impl GlobalAuth {
    pub(super) fn authorization(&self) -> Result<Option<wire::Authorization>, String> {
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
