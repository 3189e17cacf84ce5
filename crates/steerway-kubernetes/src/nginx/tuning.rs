//! The settings that an annotation and a key of the ConfigMap have under one name.

use std::time::Duration;

use steerway_model::Balancer;
use steerway_policy::addresses::Networks;

use super::reader::Reader;
use super::text::Text;
use super::values::{self, boolean, on_or_off};

/// What `0`, which is no limit in nginx, stands for.
const MAX_TRIES: u32 = 20;
/// Envoy's limit on the headers of a response.
const MAX_HEADER_BYTES: u64 = 60 << 10;

/// `None` leaves it to the ConfigMap, and there to Steerway's default.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Tuning {
    /// Zero is no limit.
    pub(crate) body_size: Option<u64>,
    pub(crate) buffers_requests: Option<bool>,
    pub(crate) connect_timeout: Option<Duration>,
    pub(crate) read_timeout: Option<Duration>,
    pub(crate) send_timeout: Option<Duration>,
    pub(crate) retry_on: Option<RetryConditions>,
    pub(crate) tries: Option<u32>,
    /// Zero is no limit.
    pub(crate) retry_period: Option<Duration>,
    pub(crate) balancer: Option<Balancer>,
    /// `Some(None)` is `off`.
    pub(crate) cookie_domain: Option<Option<Replacement>>,
    pub(crate) cookie_path: Option<Option<Replacement>>,
    pub(crate) error_statuses: Option<Vec<u16>>,
    pub(crate) ssl_redirect: Option<bool>,
    pub(crate) force_ssl_redirect: Option<bool>,
    pub(crate) relative_redirects: Option<bool>,
    /// For the host's listener.
    pub(crate) ciphers: Option<Vec<&'static str>>,
    pub(crate) allowed: Option<Networks>,
    pub(crate) denied: Option<Networks>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct RetryConditions {
    pub(crate) is_off: bool,
    has_errors: bool,
    pub(crate) has_timeouts: bool,
    pub(crate) statuses: Vec<u32>,
    pub(crate) is_for_any_method: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Replacement {
    pub(crate) from: Text,
    pub(crate) to: Text,
}

impl Tuning {
    pub(super) fn read(reader: &mut Reader<'_>) -> Self {
        // Envoy has no setting for these, and does what some of their values ask for.
        reader.get_same_if("proxy-buffering", on_or_off, |is_on| !is_on);
        reader.get_same_if("proxy-buffer-size", values::size, |&size| size <= MAX_HEADER_BYTES);
        reader.get_same_if("service-upstream", boolean, |is_on| !is_on);
        let read_timeout = reader.get("proxy-read-timeout", values::timeout);
        let balancers = [("round_robin", true), ("ewma", false)];
        let tries = reader.get("proxy-next-upstream-tries", values::number(0..=u32::MAX));
        let ciphers = reader.get_same_if("ssl-ciphers", values::ciphers, |suites| suites.is_whole);
        Self {
            body_size: reader.get("proxy-body-size", values::size),
            buffers_requests: reader.get("proxy-request-buffering", on_or_off),
            connect_timeout: reader.get("proxy-connect-timeout", values::timeout),
            read_timeout,
            // One that is as long as the read timeout is meant to let slow requests finish, and does.
            send_timeout: reader.get_same_if("proxy-send-timeout", values::timeout, |&limit| {
                limit >= read_timeout.unwrap_or(Duration::from_secs(60))
            }),
            retry_on: reader.get_same_if("proxy-next-upstream", RetryConditions::parse, |conditions| {
                conditions.is_off || conditions.has_errors
            }),
            tries: tries.map(|tries| if tries == 0 { MAX_TRIES } else { tries.min(MAX_TRIES) }),
            retry_period: reader.get_same_if(
                "proxy-next-upstream-timeout",
                values::seconds,
                Duration::is_zero,
            ),
            balancer: (reader.get_same_if("load-balance", values::one_of(&balancers), |&is_same| is_same))
                .map(
                    |is_round_robin| {
                        if is_round_robin { Balancer::RoundRobin } else { Balancer::LeastRequest }
                    },
                ),
            cookie_domain: reader.get("proxy-cookie-domain", Replacement::parse),
            cookie_path: reader.get("proxy-cookie-path", Replacement::parse),
            error_statuses: reader
                .get("custom-http-errors", values::list(|text| values::status(300..=599)(text))),
            ssl_redirect: reader.get("ssl-redirect", boolean),
            force_ssl_redirect: reader.get("force-ssl-redirect", boolean),
            relative_redirects: reader.get("relative-redirects", boolean),
            ciphers: ciphers.map(|suites| suites.value),
            allowed: reader.get_long("whitelist-source-range", values::networks),
            denied: reader.get_long("denylist-source-range", values::networks),
        }
    }
}

impl RetryConditions {
    /// `error timeout`, as in ingress-nginx.
    pub(crate) fn usual() -> Self {
        Self { has_errors: true, has_timeouts: true, ..Self::default() }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut conditions = Self::default();
        for word in text.split_whitespace() {
            match (word, word.strip_prefix("http_").map(str::parse)) {
                ("off", _) => conditions.is_off = true,
                // Envoy counts an invalid response as a reset.
                ("error" | "invalid_header", _) => conditions.has_errors = true,
                ("timeout", _) => conditions.has_timeouts = true,
                ("non_idempotent", _) => conditions.is_for_any_method = true,
                (_, Some(Ok(status @ (403 | 404 | 429 | 500 | 502 | 503 | 504)))) => {
                    conditions.statuses.push(status)
                }
                _ => {
                    return Err("write nginx's conditions, such as `error timeout http_503`, or `off`".into());
                }
            }
        }
        conditions.statuses.sort_unstable();
        conditions.statuses.dedup();
        Ok(conditions)
    }
}

impl Replacement {
    /// One side of a replacement.
    pub(super) fn side(text: &str) -> Result<Text, String> {
        if text.starts_with('~') {
            return Err("a regex is not supported; write the text that is to be replaced".into());
        }
        Text::parse(text.trim_matches(['"', '\'']))
    }

    fn parse(text: &str) -> Result<Option<Self>, String> {
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["off"] => Ok(None),
            [from, to] => Ok(Some(Self { from: Self::side(from)?, to: Self::side(to)? })),
            _ => Err("write the old text, a space and the new text, or `off`".into()),
        }
    }
}
