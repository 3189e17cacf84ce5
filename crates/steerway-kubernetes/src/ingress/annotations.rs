//! The annotations that Contour documents for an Ingress.

use std::collections::BTreeMap;
use std::time::Duration;

use steerway_model::{MAX_DURATION, Name, Policies, TlsVersion};
use steerway_policy::Policy;
use steerway_policy::retry::{Retry, RetryOn};
use steerway_policy::timeout::Timeout;

/// The supported names under `projectcontour.io/`.
const SUPPORTED: [&str; 9] = [
    "ingress.class",
    "num-retries",
    "per-try-timeout",
    "response-timeout",
    "retry-on",
    "tls-cert-namespace",
    "tls-maximum-protocol-version",
    "tls-minimum-protocol-version",
    "websocket-routes",
];

#[derive(Clone, Default, PartialEq)]
pub(super) struct IngressOptions {
    pub(super) plain_http: PlainHttp,
    /// The policies of each of the Ingress's routes.
    pub(super) policies: Policies,
    pub(super) only_version: Option<TlsVersion>,
    /// Where the Secrets of its `tls` are, if not beside it.
    pub(super) secret_namespace: Option<Name>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum PlainHttp {
    #[default]
    Served,
    Redirected,
    Refused,
}

const RETRIES_FIX: &str = "write a whole number, or -1 for none";
const MAX_VALUE_BYTES: usize = 4096;

struct AnnotationReader<'a> {
    annotations: &'a BTreeMap<String, String>,
    ignored: Vec<String>,
}

impl AnnotationReader<'_> {
    fn get<T>(&mut self, key: &str, parse: impl Fn(&str) -> Result<T, &'static str>) -> Option<T> {
        let value = self.annotations.get(key)?.trim();
        let outcome =
            if value.len() > MAX_VALUE_BYTES { Err("write at most 4096 bytes") } else { parse(value) };
        outcome.map_err(|fix| self.ignored.push(format!("the annotation {key} is ignored: {fix}"))).ok()
    }
}

pub(crate) fn class(annotations: &BTreeMap<String, String>) -> Option<String> {
    let keys = ["projectcontour.io/ingress.class", "kubernetes.io/ingress.class"];
    keys.iter().find_map(|key| annotations.get(*key).filter(|class| !class.is_empty())).cloned()
}

pub(crate) fn is_supported(key: &str) -> bool {
    key == "ingress.kubernetes.io/force-ssl-redirect"
        || key.strip_prefix("projectcontour.io/").is_some_and(|name| SUPPORTED.contains(&name))
}

/// Also returns a message for each annotation that is ignored.
pub(super) fn read(annotations: &BTreeMap<String, String>) -> (IngressOptions, Vec<String>) {
    let mut reader = AnnotationReader { annotations, ignored: Vec::new() };
    let mut options = IngressOptions::default();
    let redirects = reader.get("ingress.kubernetes.io/force-ssl-redirect", boolean);
    let allows_http = annotations.get("kubernetes.io/ingress.allow-http").map(|text| boolean(text.trim()));
    if let Some(Err(fix)) = allows_http {
        reader
            .ignored
            .push(format!("the annotation kubernetes.io/ingress.allow-http is taken as false: {fix}"));
    }
    options.plain_http = match (redirects, allows_http) {
        (Some(true), _) => PlainHttp::Redirected,
        (_, None | Some(Ok(true))) => PlainHttp::Served,
        _ => PlainHttp::Refused,
    };
    if let Some(limit) = reader.get("projectcontour.io/response-timeout", timeout).flatten() {
        Timeout(limit).attach(&mut options.policies);
    }
    if let Some(codes) = reader.get("projectcontour.io/retry-on", |text| conditions(text.split(','))) {
        let of_text = |text: &str| attempts(text.parse().or(Err(RETRIES_FIX))?);
        let attempts = reader.get("projectcontour.io/num-retries", of_text).unwrap_or(2);
        let timeout = reader
            .get("projectcontour.io/per-try-timeout", timeout)
            .flatten()
            .filter(|limit| !limit.is_zero());
        Retry { attempts, codes, timeout, backoff: None }.attach(&mut options.policies);
    } else {
        for key in ["projectcontour.io/num-retries", "projectcontour.io/per-try-timeout"] {
            reader.get::<()>(key, |_| Err("it needs projectcontour.io/retry-on"));
        }
    }
    let min_version = reader.get("projectcontour.io/tls-minimum-protocol-version", version);
    options.only_version =
        match (min_version, reader.get("projectcontour.io/tls-maximum-protocol-version", version)) {
            (Some(TlsVersion::V1_3), max_version) => {
                if max_version == Some(TlsVersion::V1_2) {
                    reader.ignored.push("the highest TLS version is ignored: it is below the lowest".into());
                }
                min_version
            }
            (_, max_version) => max_version.filter(|&max_version| max_version == TlsVersion::V1_2),
        };
    options.secret_namespace = reader.get("projectcontour.io/tls-cert-namespace", |text| Ok(text.into()));
    (options, reader.ignored)
}

fn boolean(text: &str) -> Result<bool, &'static str> {
    text.to_ascii_lowercase().parse().or(Err("write \"true\" or \"false\""))
}

/// `None` is the default, and zero no limit.
pub(crate) fn timeout(text: &str) -> Result<Option<Duration>, &'static str> {
    match (text, humantime::parse_duration(text)) {
        ("infinity" | "infinite", _) => Ok(Some(Duration::ZERO)),
        ("" | "0", _) | (_, Ok(Duration::ZERO)) => Ok(None),
        (_, Ok(limit)) => Ok(Some(limit.clamp(Duration::from_millis(1), MAX_DURATION))),
        _ => Err("write a duration such as 30s or 1m30s, or infinity"),
    }
}

/// Contour writes -1 for none, and 0 for the default.
pub(crate) fn attempts(retries: i64) -> Result<u32, &'static str> {
    match retries {
        -1 => Ok(1),
        0.. => Ok(retries.saturating_add(1).clamp(2, Retry::MAX_ATTEMPTS.into()) as u32),
        _ => Err(RETRIES_FIX),
    }
}

pub(crate) fn conditions<'a>(words: impl Iterator<Item = &'a str>) -> Result<Vec<RetryOn>, &'static str> {
    let condition =
        |word| RetryOn::from_envoy(word).ok_or("write Envoy's conditions, such as 5xx,reset,unavailable");
    words.map(str::trim).filter(|word| !word.is_empty()).map(condition).collect()
}

pub(crate) fn version(text: &str) -> Result<TlsVersion, &'static str> {
    match text {
        "1.2" => Ok(TlsVersion::V1_2),
        "1.3" => Ok(TlsVersion::V1_3),
        _ => Err("write \"1.2\" or \"1.3\""),
    }
}
