//! The annotations of other Ingress controllers. None is enforced, so an annotation that may restrict access
//! blocks its routes.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

/// An annotation belongs to a known controller if its prefix is one of these domains, or a subdomain of one.
const DOMAINS: [&str; 25] = [
    "appprotect.f5.com",
    "appprotectdos.f5.com",
    "bunkerweb.io",
    "contour.heptio.com",
    "haproxy-ingress.github.io",
    "haproxy.com",
    "haproxy.org",
    "higress.io",
    "ingress.appscode.com",
    "ingress.bluemix.net",
    "ingress.cilium.io",
    "ingress.citrix.com",
    "ingress.kubernetes.io",
    "ingress.pomerium.io",
    "k8s.apisix.apache.org",
    "k8s.ngrok.com",
    "konghq.com",
    "networking.gke.io",
    "nginx.com",
    "nginx.org",
    "projectcontour.io",
    "router.openshift.io",
    "tyk.io",
    "virtual-server.f5.com",
    "zalando.org",
];

/// Words in the keys of annotations that list the allowed client addresses.
const ALLOW_LISTS: [&str; 8] = [
    "allow-list",
    "allow-source-range",
    "allowlist",
    "inbound-cidrs",
    "ip-allow",
    "white-list",
    "whitelist",
    "ip-restriction",
];

/// Words in the keys of other annotations that may restrict access. Plug-ins, middlewares and snippets may hold
/// anything.
const ACCESS_RULES: [&str; 43] = [
    // Authentication
    "auth",
    "jwt",
    "oidc",
    "pomerium",
    // Addresses
    "black-list",
    "blacklist",
    "block-",
    "blocklist",
    "deny",
    "/conditions.",
    "private-ip",
    "security-group",
    "security-policy",
    "source-range",
    // Client certificates
    "client-ca",
    "client-crl",
    "client-cert",
    "mtls",
    "ssl-profile",
    "tls.options",
    "verify-client",
    // Web application firewalls
    "app-protect",
    "bunkerweb",
    "coraza",
    "csrf",
    "firewall",
    "modsec",
    "owasp",
    "waf",
    // Raw configuration
    "/config",
    "/cr-backend",
    "configuration.konghq.com",
    "filter",
    "middleware",
    "modules",
    "plugin",
    "policies",
    "/policy",
    "responder",
    "skipper-predicate",
    "skipper-routes",
    "snippet",
    "traffic-policy",
];

/// Words in keys that look like access rules, but are about rate limits or the backend's certificate.
const NOT_ACCESS_RULES: [&str; 5] =
    ["limit-", "proxy-ssl-", "/server-c", "/secure-", "konghq.com/client-cert"];

/// Words in the keys of access rules that apply to the whole host, also to the paths of its other Ingresses.
const HOST_WIDE: [&str; 8] = [
    "auth-tls-",
    "client-c",
    "mtls",
    "mutual-auth",
    "server-snippet",
    "ssl-profile",
    "tls.options",
    "verify-client",
];

/// The most annotations that one message names.
const MAX_KEYS_IN_MESSAGE: usize = 8;

const OFF: [&str; 6] = ["", "false", "off", "none", "disabled", "[]"];

/// An annotation that may deny some clients access.
#[derive(Clone, PartialEq)]
pub(super) struct AccessRule {
    key: String,
    pub(super) is_host_wide: bool,
    /// Whether it admits every client of IPv4, and of IPv6.
    admits_all: [bool; 2],
}

impl AccessRule {
    /// `bind` has the addresses that clients connect to.
    pub(super) fn restricts(&self, bind: &BTreeSet<IpAddr>) -> bool {
        bind.iter().any(|ip| !self.admits_all[usize::from(ip.is_ipv6())])
    }
}

/// Says why routes answer 500, if any of these rules restricts access.
pub(super) fn describe(rules: &[AccessRule], bind: &BTreeSet<IpAddr>) -> Option<String> {
    let restricting = rules.iter().filter(|rule| rule.restricts(bind)).take(MAX_KEYS_IN_MESSAGE);
    let keys = restricting.map(|rule| &*rule.key).collect::<Vec<_>>().join(", ");
    (!keys.is_empty()).then(|| {
        format!(
            "Steerway does not enforce {keys}, which may restrict access; remove that to serve them to anyone"
        )
    })
}

#[derive(Default)]
pub(super) struct ThirdPartyAnnotations {
    pub(super) access_rules: Vec<AccessRule>,
    /// The keys of the annotations that are not access rules.
    pub(super) ignored: Vec<String>,
    /// The Ingress is meant to take a share of another's requests, under that Ingress's access rules.
    pub(super) is_canary: bool,
    /// The other controller may read all paths of the Ingress's hosts as case-insensitive regex prefixes.
    pub(super) has_regex_paths: bool,
}

/// `is_ours` selects the annotations that Steerway supports.
pub(super) fn read(
    annotations: &BTreeMap<String, String>,
    is_ours: impl Fn(&str) -> bool,
) -> ThirdPartyAnnotations {
    let mut third_party = ThirdPartyAnnotations::default();
    for (key, value) in annotations.iter().filter(|(key, _)| is_of_a_controller(key) && !is_ours(key)) {
        let value = value.trim().to_ascii_lowercase();
        let is_on = !OFF.contains(&&*value);
        match key.split_once('/').map(|(_, name)| name) {
            Some("canary") if is_on => third_party.is_canary = true,
            Some("use-regex" | "rewrite-target" | "path-regex" | "path-type") if is_on => {
                third_party.has_regex_paths = true
            }
            _ => {}
        }
        match access_rule(key, &value) {
            Some(rule) if is_on => third_party.access_rules.push(rule),
            _ => third_party.ignored.push(key.clone()),
        }
    }
    third_party
}

pub(super) fn is_of_a_controller(key: &str) -> bool {
    let prefix = key.split_once('/').map_or("", |(prefix, _)| prefix);
    let is_within = |domain: &&str| {
        prefix.strip_suffix(domain).is_some_and(|start| start.is_empty() || start.ends_with('.'))
    };
    DOMAINS.iter().any(is_within)
}

fn access_rule(key: &str, value: &str) -> Option<AccessRule> {
    let words = key.to_ascii_lowercase().replace('_', "-");
    let has = |list: &[&str]| list.iter().any(|word| words.contains(word));
    let is_internal = words.ends_with("/scheme") && value == "internal";
    let admits_all = if has(&NOT_ACCESS_RULES) {
        return None;
    } else if has(&ALLOW_LISTS) {
        let ranges = || value.split([',', ' ', '\n']).map(|range| range.trim_matches(['"', '[', ']']));
        ["0.0.0.0/0", "::/0"].map(|everyone| ranges().any(|range| range == everyone))
    } else if has(&ACCESS_RULES) || is_internal {
        [false; 2]
    } else {
        return None;
    };
    Some(AccessRule { key: key.into(), is_host_wide: has(&HOST_WIDE), admits_all })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the annotation restricts IPv4 clients, restricts IPv6 clients, and is reported as ignored.
    fn classify(annotation: &str) -> (bool, bool, bool) {
        let (key, value) = annotation.split_once('=').unwrap_or((annotation, "x"));
        let third_party = read(&[(key.into(), value.into())].into(), |_| false);
        let restricts = |ip: &str| {
            third_party.access_rules.iter().any(|rule| rule.restricts(&[ip.parse().unwrap()].into()))
        };
        (restricts("0.0.0.0"), restricts("::"), !third_party.ignored.is_empty())
    }

    #[test]
    fn annotations_that_may_deny_access_are_access_rules() {
        for annotation in "
            nginx.ingress.kubernetes.io/auth-url nginx.ingress.kubernetes.io/auth-tls-secret
            nginx.ingress.kubernetes.io/allowlist-source-range=10.0.0.0/8 nginx.ingress.kubernetes.io/whitelist-source-range=10.0.0.0/0x
            nginx.ingress.kubernetes.io/denylist-source-range=0.0.0.0/0,::/0 nginx.ingress.kubernetes.io/enable-modsecurity=true
            nginx.ingress.kubernetes.io/enable-owasp-core-rules=True nginx.ingress.kubernetes.io/configuration-snippet
            ingress.kubernetes.io/auth-type ingress.kubernetes.io/whitelist-source-range
            nginx.org/basic-auth-secret nginx.org/location-snippets nginx.org/policies nginx.com/jwt-key
            appprotect.f5.com/app-protect-enable traefik.ingress.kubernetes.io/router.middlewares
            traefik.ingress.kubernetes.io/router.tls.options haproxy.org/allow-list haproxy.org/deny-list
            haproxy.org/client-ca haproxy.org/backend-config-snippet haproxy-ingress.github.io/oauth
            haproxy-ingress.github.io/config-backend haproxy-ingress.github.io/waf haproxy.router.openshift.io/ip_whitelist
            alb.ingress.kubernetes.io/inbound-cidrs alb.ingress.kubernetes.io/auth-type=oidc
            alb.ingress.kubernetes.io/wafv2-acl-arn alb.ingress.kubernetes.io/mutual-authentication
            alb.ingress.kubernetes.io/scheme=internal alb.ingress.kubernetes.io/conditions.web
            appgw.ingress.kubernetes.io/waf-policy-for-path konghq.com/plugins k8s.apisix.apache.org/blocklist-source-range
            zalando.org/skipper-filter ingress.pomerium.io/allowed_users"
            .split_whitespace()
        {
            assert_eq!(classify(annotation), (true, true, false), "{annotation}");
        }
    }

    #[test]
    fn other_annotations_restrict_nothing() {
        let range =
            |ranges: &str| classify(&format!("nginx.ingress.kubernetes.io/whitelist-source-range={ranges}"));
        assert_eq!(range("::/0, 0.0.0.0/0"), (false, false, false));
        assert_eq!(range("10.0.0.0/8,0.0.0.0/0"), (false, true, false));
        for annotation in "
            nginx.ingress.kubernetes.io/enable-modsecurity=false nginx.ingress.kubernetes.io/limit-whitelist
            nginx.ingress.kubernetes.io/enable-global-auth=false nginx.ingress.kubernetes.io/proxy-body-size
            nginx.ingress.kubernetes.io/proxy-ssl-secret nginx.ingress.kubernetes.io/cors-allow-origin
            alb.ingress.kubernetes.io/auth-type=none alb.ingress.kubernetes.io/ssl-policy
            alb.ingress.kubernetes.io/scheme=internet-facing traefik.ingress.kubernetes.io/router.entrypoints"
            .split_whitespace()
        {
            assert_eq!(classify(annotation), (false, false, true), "{annotation}");
        }
        for annotation in
            ["cert-manager.io/cluster-issuer", "example.com/author", "notnginx.org/auth", "auth"]
        {
            assert_eq!(classify(annotation), (false, false, false), "{annotation}");
        }
    }
}
