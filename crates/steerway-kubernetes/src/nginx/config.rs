//! The controller's ConfigMap, over ingress-nginx's own defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use steerway_model::validate::re2;
use steerway_model::{
    Comparison, Condition, Origin, Policies, Redirect, Subject, Test, TextMatch, TlsVersion,
};
use steerway_policy::Policy;
use steerway_policy::addresses::Networks;
use steerway_policy::client_address::{ProxyProtocol, TrustedProxies};
use steerway_policy::compression::Encoding;
use steerway_policy::connection_options::{ConnectionOptions, ServerHeader};

use super::auth_url::AuthRequest;
use super::reader::{Outcome, Outcomes, Reader};
use super::snippet::{Context, Snippet};
use super::table::{self, CONFIG_KEYS};
use super::tuning::Tuning;
use super::values::{self, boolean};
use crate::config_map::ConfigData;
use crate::object::{Object, ObjectKey};
use crate::settings::{IngressDefaults, IngressSettings};
use crate::warning::ObjectWarning;

/// What an Ingress gets under ingress-nginx, where that is not what Steerway does anyway.
const DEFAULTS: [(&str, &str); 10] = [
    ("client-header-timeout", "60"),
    ("enable-underscores-in-headers", "false"),
    ("hsts", "true"),
    ("proxy-body-size", "1m"),
    ("proxy-next-upstream", "error timeout"),
    ("proxy-next-upstream-tries", "3"),
    ("proxy-read-timeout", "60"),
    ("proxy-request-buffering", "on"),
    ("proxy-send-timeout", "60"),
    ("ssl-redirect", "true"),
];
const ACME_CHALLENGES: &str = "/.well-known/acme-challenge";
const MAX_UNKNOWN_KEYS: usize = 32;

type ConfigObject = Object<ConfigData>;

#[derive(Default)]
pub(crate) struct Config {
    /// Whether ingress-nginx's defaults apply.
    pub(crate) is_nginx: bool,
    /// Why every route answers 500.
    pub(crate) failure: Option<String>,
    /// Those about the ConfigMap itself.
    pub(crate) warnings: BTreeSet<ObjectWarning>,
    pub(crate) tuning: Tuning,
    pub(crate) retries_any_method: bool,
    pub(crate) idle_connection_timeout: Option<std::time::Duration>,

    pub(crate) auth_request: Option<AuthRequest>,
    pub(crate) paths_without_auth: Vec<String>,
    pub(crate) blocked_networks: Option<Networks>,
    /// A request that meets one of these gets 403.
    pub(crate) blocked_requests: Vec<Condition>,
    pub(crate) rate_limit_status: u16,
    pub(crate) concurrency_limit_status: u16,

    pub(crate) redirect_status: u16,
    pub(crate) paths_without_redirect: Vec<String>,
    pub(crate) only_version: Option<TlsVersion>,

    /// The value of `Strict-Transport-Security`.
    pub(crate) hsts: Option<String>,
    pub(crate) request_headers_map: Option<ObjectKey>,
    pub(crate) response_headers_map: Option<ObjectKey>,
    pub(crate) hidden_headers: Vec<String>,
    /// `None` where there is no ConfigMap to list them, so that any is allowed.
    pub(crate) allowed_response_headers: Option<Vec<String>>,
    pub(crate) server_snippet: Snippet,
    pub(crate) location_snippet: Snippet,
    pub(crate) keeps_all_hops: bool,
    pub(crate) adds_original_uri: bool,
    pub(crate) encodings: Vec<Encoding>,

    /// Whether the flags or the ConfigMap name trusted proxies.
    pub(crate) is_behind_proxies: bool,
    pub(crate) listener_policies: Policies,
}

impl Config {
    /// `map` is the ConfigMap of `--nginx-configmap`, if that exists.
    pub(crate) fn new(settings: &IngressSettings, map: Option<&ConfigObject>) -> Self {
        let is_nginx = settings.defaults == IngressDefaults::Nginx;
        let no_keys = BTreeMap::new();
        let written = map.map_or(&no_keys, |map| &map.body.0);
        let defaults = if is_nginx { &DEFAULTS[..] } else { &[] };
        let namespace = map.map_or("", |map| &map.key.namespace);
        let outcomes = Self::read(Reader::new(CONFIG_KEYS, entries(written)), namespace).1;
        // A value that is empty or not valid leaves the default.
        let replaces_default = |(name, value): &(&str, &str)| {
            let is_invalid = matches!(outcomes.by_name.get(name), Some(Outcome::Invalid(_)));
            !DEFAULTS.iter().any(|(other, _)| other == name) || !(is_invalid || value.trim().is_empty())
        };
        let merged = defaults.iter().copied().chain(entries(written).filter(replaces_default));
        let mut config = Self::read(Reader::new(CONFIG_KEYS, merged), namespace).0;
        config.is_nginx = is_nginx;
        config.is_behind_proxies |= !settings.trusted_proxies.is_empty();
        if is_nginx {
            let options = ConnectionOptions::get(&config.listener_policies).cloned().unwrap_or_default();
            ConnectionOptions { keeps_request_id: true, ..options }
                .attach_from(origin(), &mut config.listener_policies);
        }
        match (map, &settings.nginx_config_map) {
            (Some(map), _) => config.report(map, &outcomes),
            (None, Some(name)) => {
                let name = &name.name;
                config.failure = Some(format!(
                    "the ConfigMap {name} of --nginx-configmap, which may hold access rules, does not exist; create it, or leave out the flag"
                ));
                config.allowed_response_headers = None;
            }
            (None, None) => config.allowed_response_headers = None,
        }
        config
    }

    /// The listeners' policies, where `own` are those of the flags and of Contour's configuration.
    pub(crate) fn under(&self, mut own: Policies) -> Policies {
        if let Some((first, second)) =
            ConnectionOptions::get(&own).zip(ConnectionOptions::get(&self.listener_policies))
        {
            let both = ConnectionOptions {
                drops_underscores: second.drops_underscores,
                request_headers_timeout: second.request_headers_timeout,
                ..first.clone()
            };
            both.attach_from(origin(), &mut own);
        }
        own.inherit(&self.listener_policies);
        own
    }

    fn report(&mut self, map: &ConfigObject, outcomes: &Outcomes) {
        let findings = outcomes.findings("key", "");
        if let Some(refused) = findings.first().filter(|finding| finding.reason == "UnsupportedAccessRule") {
            self.failure =
                Some(format!("the key {} of the ConfigMap {} cannot be honoured", refused.key, map.key));
        }
        let known = findings
            .into_iter()
            .map(|found| ObjectWarning::of(map, found.reason, &found.message).about(found.key));
        let unknown = map.body.0.keys().filter(|name| table::find(CONFIG_KEYS, name).is_none()).map(|name| {
            let message = format!("the key {name} is ignored: ingress-nginx does not document it");
            ObjectWarning::of(map, "UnsupportedAnnotation", &message).about(name.clone())
        });
        self.warnings = known.chain(unknown.take(MAX_UNKNOWN_KEYS)).collect();
    }

    fn read(mut reader: Reader<'_>, namespace: &str) -> (Self, Outcomes) {
        let keys = &mut reader;
        keys.get_same_if("generate-request-id", boolean, |&is_on| is_on);
        if keys
            .written("forwarded-for-header")
            .is_some_and(|name| name.eq_ignore_ascii_case("x-forwarded-for"))
        {
            keys.set("forwarded-for-header", Outcome::Works);
        }
        let is_on = |keys: &mut Reader<'_>, name| keys.get(name, boolean) == Some(true);
        let paths = |keys: &mut Reader<'_>, name| {
            let default =
                if keys.written(name) == Some("") { Vec::new() } else { vec![ACME_CHALLENGES.into()] };
            keys.get(name, values::list(values::header_value)).unwrap_or(default)
        };
        let snippet = |keys: &mut Reader<'_>, name, context| {
            keys.get_same_if(name, |text| Snippet::parse(text, context), |_| true).unwrap_or_default()
        };
        let blocked = |keys: &mut Reader<'_>, name, header: &str| {
            let text = keys.get_long(name, blocked_values)?;
            let test = Test::Matches(TextMatch { comparison: Comparison::Regex, text, ignores_case: false });
            Some(Condition { subject: Subject::Header(header.into()), test })
        };
        let redirect_status = |text| {
            let status =
                values::status(301..=308)(text).ok().filter(|status| Redirect::STATUSES.contains(status));
            status.ok_or_else(|| "write 301, 302, 307 or 308".to_owned())
        };
        let encodings = [("use-gzip", Encoding::Gzip), ("enable-brotli", Encoding::Brotli)];
        let listener_policies = listener_policies(keys);
        let config = Self {
            is_nginx: false,
            failure: None,
            warnings: BTreeSet::new(),
            tuning: Tuning::read(keys),
            retries_any_method: is_on(keys, "retry-non-idempotent"),
            idle_connection_timeout: keys.get("upstream-keepalive-timeout", values::timeout),
            auth_request: AuthRequest::read(keys, "global-auth", namespace),
            paths_without_auth: paths(keys, "no-auth-locations"),
            blocked_networks: keys.get_long("block-cidrs", values::networks),
            blocked_requests: [
                blocked(keys, "block-user-agents", "user-agent"),
                blocked(keys, "block-referers", "referer"),
            ]
            .into_iter()
            .flatten()
            .collect(),
            rate_limit_status: keys.get("limit-req-status-code", values::status(400..=599)).unwrap_or(503),
            concurrency_limit_status: keys
                .get("limit-conn-status-code", values::status(400..=599))
                .unwrap_or(503),
            redirect_status: keys.get("http-redirect-code", redirect_status).unwrap_or(308),
            paths_without_redirect: paths(keys, "no-tls-redirect-locations"),
            only_version: keys
                .get_same_if("ssl-protocols", values::protocols, |versions| versions.is_whole)
                .unwrap_or_default()
                .value,
            hsts: hsts(keys),
            request_headers_map: keys.get("proxy-set-headers", |text| values::reference(text, namespace)),
            response_headers_map: keys.get("add-headers", |text| values::reference(text, namespace)),
            hidden_headers: keys
                .get("hide-headers", values::list(values::changeable_header))
                .unwrap_or_default(),
            allowed_response_headers: Some(
                keys.get("global-allowed-response-headers", values::list(values::header_name))
                    .unwrap_or_default(),
            ),
            server_snippet: snippet(keys, "server-snippet", Context::Server),
            location_snippet: snippet(keys, "location-snippet", Context::EveryLocation),
            keeps_all_hops: is_on(keys, "compute-full-forwarded-for"),
            adds_original_uri: is_on(keys, "proxy-add-original-uri-header"),
            encodings: encodings
                .into_iter()
                .filter(|(name, _)| is_on(keys, name))
                .map(|(_, encoding)| encoding)
                .collect(),
            is_behind_proxies: TrustedProxies::get(&listener_policies).is_some(),
            listener_policies,
        };
        (config, reader.finish())
    }
}

fn entries(data: &BTreeMap<String, Arc<str>>) -> impl Iterator<Item = (&str, &str)> {
    data.iter().map(|(name, value)| (&**name, &**value))
}

fn origin() -> Origin {
    Origin::object("the settings for ingress-nginx's Ingresses")
}

fn hsts(keys: &mut Reader<'_>) -> Option<String> {
    let max_age = keys.get("hsts-max-age", values::number(0..=u32::MAX)).unwrap_or(365 * 86_400);
    let subdomains =
        if keys.get("hsts-include-subdomains", boolean) == Some(false) { "" } else { "; includeSubDomains" };
    let preload = if keys.get("hsts-preload", boolean) == Some(true) { "; preload" } else { "" };
    keys.get("hsts", boolean)?.then(|| format!("max-age={max_age}{subdomains}{preload}"))
}

fn listener_policies(keys: &mut Reader<'_>) -> Policies {
    let mut policies = Policies::default();
    if keys.get("use-proxy-protocol", boolean) == Some(true) {
        ProxyProtocol(true).attach_from(origin(), &mut policies);
    }
    let is_forwarded = keys.get("use-forwarded-headers", boolean) == Some(true);
    let has_real_ip =
        keys.get_same_if("enable-real-ip", boolean, |&is_on| !is_on || is_forwarded) == Some(true);
    let proxies = keys.get_long("proxy-real-ip-cidr", values::networks);
    if is_forwarded || has_real_ip {
        TrustedProxies(proxies.unwrap_or_else(Networks::every_address)).attach_from(origin(), &mut policies);
    }
    let passes_server = keys.get("allow-backend-server-header", boolean) == Some(true);
    let idle_timeout = keys.get("keep-alive", values::seconds);
    let max_requests = keys.get("keep-alive-requests", values::number(1..=u32::MAX));
    let has_no_keep_alive = idle_timeout.is_some_and(|limit| limit.is_zero());
    let options = ConnectionOptions {
        drops_underscores: keys.get("enable-underscores-in-headers", boolean) == Some(false),
        server_header: if passes_server { ServerHeader::PassThrough } else { ServerHeader::Overwrite },
        request_headers_timeout: keys.get("client-header-timeout", values::timeout),
        idle_timeout: if has_no_keep_alive { None } else { idle_timeout },
        max_requests: if has_no_keep_alive { Some(1) } else { max_requests },
        max_concurrent_streams: keys.get("http2-max-concurrent-streams", values::number(1..=1_000_000)),
        ..ConnectionOptions::default()
    };
    options.attach_from(origin(), &mut policies);
    policies
}

/// One regex for the entries of an nginx `map`: a text in any letter case, or a regex after `~` or `~*`.
fn blocked_values(text: &str) -> Result<String, String> {
    let pattern = |entry: &str| {
        let entry = entry.trim_matches(['"', '\'']);
        match (entry.strip_prefix("~*"), entry.strip_prefix('~')) {
            (Some(regex), _) => Ok(format!("(?i:{})", values::containing_regex(regex)?)),
            (_, Some(regex)) => values::containing_regex(regex),
            _ => Ok(format!("(?i:{})", regex::escape(entry))),
        }
    };
    let regex = values::list(pattern)(text)?.join("|");
    re2::check(&regex).map_err(|cause| format!("together its entries are no valid regex: {cause}"))?;
    Ok(regex)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nginx::{Guards, Support};

    #[test]
    fn every_supported_key_is_checked_and_an_invalid_guard_fails_closed() {
        for entry in CONFIG_KEYS {
            let written = [("global-auth-url", "http://login.shop.svc/"), (entry.name, "a\u{1}(")];
            let written =
                if entry.name.starts_with("block-") { [written[0], (entry.name, "~(")] } else { written };
            let outcomes = Config::read(Reader::new(CONFIG_KEYS, written.into_iter()), "shop").1;
            let is_expected = match (&outcomes.by_name[entry.name], entry.support) {
                (Outcome::Refused(_), _) => entry.guards != Guards::Nothing,
                (Outcome::Invalid(_), support) => support.is_supported() && entry.guards == Guards::Nothing,
                (Outcome::WithoutEffect(_), Support::WithoutEffect)
                | (Outcome::Unsupported(_), Support::Ignored) => true,
                _ => false,
            };
            assert!(is_expected, "{}: {:?}", entry.name, outcomes.by_name[entry.name]);
        }
    }
}
