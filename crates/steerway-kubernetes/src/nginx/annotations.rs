//! All of an Ingress's annotations under ingress-nginx's prefix.

use std::collections::BTreeMap;

use steerway_model::{HostPattern, Name};
use steerway_policy::affinity::CookieAffinity;
use steerway_policy::cors_headers::CorsHeaders;
use steerway_policy::request_hash::RequestHash;

use super::access::{ClientAuth, Limits, Passwords};
use super::auth_url::AuthRequest;
use super::backend::{self, BackendProtocol, BackendTls, MirrorTarget};
use super::canary::Canary;
use super::reader::{Outcome, Outcomes, Reader};
use super::redirects::{self, FixedResponse, RewriteTarget};
use super::snippet::{Context, Snippet};
use super::table::{self, ANNOTATIONS};
use super::text::Text;
use super::tuning::{Replacement, Tuning};
use super::values::{self, boolean};
use super::{PREFIX, affinity, cors};

/// A canary keeps these, and takes all others from its main Ingress.
const OF_A_CANARY: [&str; 5] = ["canary", "affinity", "session-cookie-", "load-balance", "upstream-hash-by"];

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Annotations {
    pub(crate) outcomes: Outcomes,
    pub(crate) tuning: Tuning,
    pub(crate) canary: Option<Canary>,

    pub(crate) passwords: Option<Passwords>,
    pub(crate) auth_request: Option<AuthRequest>,
    pub(crate) skips_global_auth: bool,
    /// Whether one of the allowed addresses, the password and the authentication service is enough.
    pub(crate) satisfies_any: bool,
    pub(crate) limits: Limits,
    /// Whether it has an access rule, also one that cannot be honoured.
    pub(crate) restricts_access: bool,

    pub(crate) uses_regex: bool,
    pub(crate) rewrite: Option<RewriteTarget>,
    pub(crate) response: Option<FixedResponse>,
    pub(crate) keeps_trailing_slash: Option<bool>,

    pub(crate) protocol: Option<BackendProtocol>,
    pub(crate) backend_tls: BackendTls,
    pub(crate) backend_host: Option<Text>,
    pub(crate) affinity: Option<CookieAffinity>,
    pub(crate) hash: Option<RequestHash>,
    pub(crate) mirror: Option<MirrorTarget>,
    /// A Service of the Ingress's namespace.
    pub(crate) default_backend: Option<Name>,
    pub(crate) keeps_backend_errors: bool,

    pub(crate) cors: Option<CorsHeaders>,
    pub(crate) snippet: Snippet,
    pub(crate) forwarded_prefix: Option<Text>,
    /// A ConfigMap of the Ingress's namespace.
    pub(crate) headers_map: Option<Name>,
    pub(crate) location: Option<Replacement>,

    pub(crate) host: HostAnnotations,
}

/// These apply to all paths of the Ingress's hosts.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct HostAnnotations {
    pub(crate) client_auth: Option<ClientAuth>,
    pub(crate) is_passthrough: bool,
    pub(crate) app_root: Option<Text>,
    pub(crate) aliases: Vec<HostPattern>,
    pub(crate) redirects_www: bool,
    pub(crate) snippet: Option<Snippet>,
}

/// Whether the table has this annotation.
pub(crate) fn is_known(key: &str) -> bool {
    key.strip_prefix(PREFIX).is_some_and(|name| table::find(ANNOTATIONS, name).is_some())
}

impl Annotations {
    /// `None` if the Ingress has none.
    pub(crate) fn read(all: &BTreeMap<String, String>, namespace: &str) -> Option<Self> {
        let own = all.iter().filter_map(|(key, value)| Some((key.strip_prefix(PREFIX)?, &**value)));
        let mut reader = Reader::new(ANNOTATIONS, own);
        if reader.names().is_empty() {
            return None;
        }
        let mut annotations = Self::read_values(&mut reader, namespace);
        if annotations.canary.is_some() {
            let is_own = |name: &&str| OF_A_CANARY.iter().any(|start| name.starts_with(start));
            for name in reader.names().into_iter().filter(|name| !is_own(name)) {
                reader.set(name, Outcome::Works);
            }
            annotations.host = HostAnnotations::default();
        }
        Some(Self { outcomes: reader.finish(), ..annotations })
    }

    fn read_values(reader: &mut Reader<'_>, namespace: &str) -> Self {
        // Envoy has no setting for these, and does what some of their values ask for.
        reader.get("auth-keepalive", values::number(0..=u32::MAX));
        reader.get("auth-keepalive-share-vars", boolean);
        reader.get_same_if("ssl-prefer-server-ciphers", boolean, |&is_on| is_on);
        reader.get_same_if(
            "proxy-http-version",
            values::one_of(&[("1.1", true), ("1.0", false)]),
            |&is_same| is_same,
        );
        let connections = [("keep-alive", true), ("upgrade", true), ("close", false)];
        reader.get_same_if("connection-proxy-header", values::one_of(&connections), |&is_same| is_same);
        if reader.written("enable-access-log") == Some("true") {
            reader.set("enable-access-log", Outcome::Works);
        }
        let mut tuning = Tuning::read(reader);
        tuning.allowed = reader.get_long("allowlist-source-range", values::networks).or(tuning.allowed);
        for name in ["allowlist-source-range", "whitelist-source-range"] {
            // ingress-nginx denies these too, and a template that has lost its value must not admit everyone.
            if reader.written(name) == Some("") {
                reader.reject(name, "list the addresses to admit, or remove it");
            }
        }
        let auth_request = AuthRequest::read(reader, "auth", namespace).map(|request| AuthRequest {
            headers_map: reader.get("auth-proxy-set-headers", values::own_object(namespace)),
            ..request
        });
        let parse_snippet = |text| Snippet::parse(text, Context::Location);
        let mut snippet =
            reader.get_same_if("configuration-snippet", parse_snippet, |_| true).unwrap_or_default();
        let rewrite = reader.get("rewrite-target", redirects::rewrite_target);
        let redirect = redirects::read(reader);
        let mut annotations = Self {
            outcomes: Outcomes::default(),
            tuning,
            canary: Canary::read(reader),
            passwords: Passwords::read(reader, namespace),
            auth_request,
            skips_global_auth: reader.get("enable-global-auth", boolean) == Some(false),
            satisfies_any: reader.get("satisfy", values::one_of(&[("any", true), ("all", false)]))
                == Some(true),
            limits: Limits::read(reader),
            restricts_access: false,
            // One that cannot be used has made regexes of the host's paths all the same.
            uses_regex: reader.get("use-regex", boolean) == Some(true)
                || (rewrite.is_none() && reader.has("rewrite-target")),
            response: snippet.response.take().or(redirect),
            keeps_trailing_slash: reader.get("preserve-trailing-slash", boolean),
            protocol: reader.get("backend-protocol", backend::protocol),
            backend_tls: BackendTls::read(reader, namespace),
            backend_host: reader.get("upstream-vhost", Text::parse),
            affinity: affinity::read(reader),
            hash: reader.get("upstream-hash-by", backend::hash),
            mirror: MirrorTarget::read(reader, namespace),
            default_backend: reader.get("default-backend", values::own_object(namespace)),
            keeps_backend_errors: reader.get("disable-proxy-intercept-errors", boolean) == Some(true),
            cors: cors::read(reader),
            snippet,
            forwarded_prefix: reader.get_same_if("x-forwarded-prefix", Text::parse, |_| rewrite.is_some()),
            rewrite,
            headers_map: reader.get("custom-headers", values::own_object(namespace)),
            location: location(reader),
            host: HostAnnotations::read(reader, namespace),
        };
        if annotations.tuning.error_statuses.is_some() && annotations.default_backend.is_none() {
            let why = "the controller has no default backend; name a Service in default-backend";
            reader.set("custom-http-errors", Outcome::Unsupported(why.into()));
        }
        annotations.restricts_access = annotations.has_access_rule() || reader.has_refusal();
        annotations
    }

    fn has_access_rule(&self) -> bool {
        let Self { tuning, passwords, auth_request, host, .. } = self;
        tuning.allowed.as_ref().is_some_and(|allowed| !allowed.has_every_address())
            || tuning.denied.is_some()
            || passwords.is_some()
            || auth_request.is_some()
            || host.client_auth.is_some()
    }

    pub(crate) fn may_make_regexes(&self) -> bool {
        self.uses_regex || self.rewrite.is_some()
    }

    /// Whether a rule with this path makes a regex of every path of its host.
    pub(crate) fn makes_regexes(&self, path: &str) -> bool {
        self.canary.is_none()
            && (self.uses_regex || self.rewrite.as_ref().is_some_and(|target| target.written != path))
    }
}

impl HostAnnotations {
    fn read(reader: &mut Reader<'_>, namespace: &str) -> Self {
        let alias = |text: &str| {
            let fix = |_| {
                "list hosts such as shop.example.com or *.example.com; a regex is not supported".to_owned()
            };
            values::host(text.strip_prefix("*.").unwrap_or(text)).map_err(fix)?;
            Ok(HostPattern(text.trim_end_matches('.').to_ascii_lowercase()))
        };
        let aliases = |text: &str| values::list(alias)(&text.replace(char::is_whitespace, ","));
        Self {
            client_auth: ClientAuth::read(reader, namespace),
            is_passthrough: reader.get("ssl-passthrough", boolean) == Some(true),
            app_root: reader.get("app-root", redirects::app_root),
            aliases: reader.get("server-alias", aliases).unwrap_or_default(),
            redirects_www: reader.get("from-to-www-redirect", boolean) == Some(true),
            snippet: reader.get_same_if(
                "server-snippet",
                |text| Snippet::parse(text, Context::Server),
                |_| true,
            ),
        }
    }
}

fn location(reader: &mut Reader<'_>) -> Option<Replacement> {
    // `default` replaces the name of nginx's upstream, which no backend knows.
    if reader.written("proxy-redirect-from") == Some("default") {
        return None;
    }
    let from = reader.unless_off("proxy-redirect-from", Replacement::side);
    let to = reader.unless_off("proxy-redirect-to", Replacement::side);
    Some(Replacement { from: from?, to: to? })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nginx::{Guards, Support};

    /// The annotations without which some others are not read.
    const NEEDED: [(&str, &str); 8] = [
        ("affinity", "cookie"),
        ("auth-secret", "users"),
        ("auth-tls-secret", "ca"),
        ("auth-type", "basic"),
        ("auth-url", "http://login.shop.svc/"),
        ("default-backend", "errors"),
        ("enable-cors", "true"),
        ("proxy-ssl-secret", "ca"),
    ];

    fn read(written: &[(&str, &str)]) -> Annotations {
        let all = written.iter().map(|(name, value)| (format!("{PREFIX}{name}"), (*value).to_owned()));
        Annotations::read(&all.collect(), "shop").unwrap()
    }

    #[test]
    fn every_supported_annotation_is_checked_and_an_invalid_guard_fails_closed() {
        for entry in ANNOTATIONS {
            let is_of_canary = entry.name.contains("canary-");
            let needed = if is_of_canary { &[("canary", "true")][..] } else { &NEEDED };
            let outcomes = read(&[needed, &[(entry.name, "a\u{1}(")]].concat()).outcomes;
            let is_expected = match (&outcomes.by_name[entry.name], entry.support) {
                (Outcome::Refused(_), _) => entry.guards != Guards::Nothing,
                (Outcome::Invalid(_), support) => support.is_supported() && entry.guards == Guards::Nothing,
                (Outcome::WithoutEffect(_), Support::WithoutEffect)
                | (Outcome::Unsupported(_), Support::Ignored) => true,
                _ => false,
            };
            assert!(is_expected, "{}: {:?}", entry.name, outcomes.by_name[entry.name]);
            assert_eq!(outcomes.closed, entry.guards, "{}", entry.name);
        }
    }

    #[test]
    fn no_annotation_names_an_object_of_another_namespace() {
        for name in
            ["auth-secret", "auth-tls-secret", "proxy-ssl-secret", "custom-headers", "auth-proxy-set-headers"]
        {
            let closed = |reference| read(&[&NEEDED[..], &[(name, reference)]].concat()).outcomes.closed;
            assert_eq!(closed("shop/own"), Guards::Nothing, "{name}");
            for reference in ["other/theirs", "shop/../other/theirs", "/theirs"] {
                assert_ne!(closed(reference), Guards::Nothing, "{name}: {reference}");
            }
        }
    }
}
