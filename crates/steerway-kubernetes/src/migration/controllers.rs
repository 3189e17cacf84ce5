//! The controllers that users come from, and how Steerway's defaults differ from theirs.

use std::fmt;

use serde::Serialize;

use crate::nginx;
use crate::settings::IngressDefaults;

/// Where the signs point to several, the first of these wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OldController {
    IngressNginx,
    Contour,
    Other,
    Steerway,
}

const FROM_CONTOUR: &[&str] = &[
    "Backends are chosen by least request, and not by round robin, unless a route names a strategy.",
    "The default timeout of 15 s lasts until the response's headers, and not until its end.",
    "A request that never reached a backend is retried, as is a GET, HEAD or OPTIONS whose connection broke.",
    "A backend that keeps failing is ejected for a while, and there is no limit of 1,024 requests to a Service.",
    "Every route accepts WebSockets.",
    "An invalid route or host answers 500, where Contour drops it.",
    "Of two root HTTPProxies with one fqdn the older is served, where Contour serves neither.",
    "A JWT is taken only from the Authorization header, and not from the query.",
    "An authorization or rate limit service that is down gives 503. Without a timeout of their own, they get 5 s and 2 s.",
    "The headers that an authorization service sets do not choose another route.",
    "A route's IP policy also holds for CORS preflights, and for the redirect to HTTPS.",
    "A redirect leaves out the default port of its scheme, and the one to HTTPS also the request's port.",
    "A path with an escape such as %2F gets 400 if it would take another route once it is decoded.",
    "The affinity cookie has SameSite=Lax, and Secure over HTTPS.",
    "A header whose variables come out empty is removed.",
    "Backends get no X-Request-Start. Without --contour-config, a client's own X-Request-Id is replaced.",
    "The access log is in JSON.",
];

const FROM_NGINX: &[&str] = &[
    "Backends are chosen by least request, and not by round robin, unless load-balance says otherwise.",
    "A backend that keeps failing is ejected for a while, and a connection to one must open within 1.2 s, not 5 s.",
    "A backend that cannot be reached gives 503, and not 502. Envoy's own errors have no HTML page.",
    "Without backend-protocol, a Service's appProtocol counts.",
    "Of the requests that were sent, only GET, HEAD and OPTIONS are retried, and none with a body over 1 MiB.",
    "A WebSocket may be silent for as long as all tries together, which is 181 s by default.",
    "X-Original-Forwarded-For is not set.",
    "Without a default certificate, a host that has none fails the TLS handshake, and gets no self-signed one.",
    "Backends get the normalised path, with repeated slashes merged and escapes such as %7E decoded. That breaks signatures over such paths.",
    "A path with an escape such as %2F or %20 gets 400 if it would take another route once it is decoded.",
    "An auth-url gets no Forwarded header.",
    "An upgrade other than to WebSocket, such as the SPDY of an old kubectl, gets 403.",
    "ssl-passthrough always takes effect, as if ingress-nginx had --enable-ssl-passthrough.",
    "Address rules also hold for CORS preflights, and all guards hold for a snippet's return. Every response has a Server header.",
    "With use-forwarded-headers, an X-Forwarded-For that has a port or a name gets 400, and X-Forwarded-Host does not replace the host.",
    "The access log is in JSON, and the metrics are Envoy's.",
];

const WITHOUT_NGINX_DEFAULTS: &str = "With --ingress-defaults=steerway there is no redirect to HTTPS, no HSTS, no limit of 1 MiB on bodies and no X-Real-IP, and the response's headers must come within 15 s.";
const WITH_NGINX_DEFAULTS: &str = "With ingress-nginx's defaults, a host that has a certificate redirects to HTTPS and sends HSTS, and bodies are limited to 1 MiB.";
const FROM_OTHERS: &str = "Steerway does not know this controller's defaults or its configuration, so compare the answers of the two.";

impl OldController {
    /// By an IngressClass's `controller`.
    pub(super) fn named(controller: &str) -> Self {
        match controller.split_once('/') {
            // A second installation has a name such as `k8s.io/internal-ingress-nginx`.
            Some(("k8s.io", name)) if name.contains("nginx") => Self::IngressNginx,
            Some(("projectcontour.io", _)) => Self::Contour,
            Some(("steerway", _)) => Self::Steerway,
            _ => Self::Other,
        }
    }

    pub(super) fn usual_class(self) -> &'static str {
        match self {
            Self::IngressNginx => "nginx",
            Self::Contour => "contour",
            Self::Other | Self::Steerway => "steerway",
        }
    }

    pub(super) fn of_usual_class(class: &str) -> Option<Self> {
        [Self::IngressNginx, Self::Contour, Self::Steerway]
            .into_iter()
            .find(|known| known.usual_class() == class)
    }

    /// Whether the annotation is under this controller's own prefix.
    pub(super) fn has_prefix_of(self, key: &str) -> bool {
        match self {
            Self::IngressNginx => key.starts_with(nginx::PREFIX),
            Self::Contour => key.starts_with("projectcontour.io/"),
            Self::Other | Self::Steerway => false,
        }
    }

    /// Whether it is known that the annotation has no effect under this controller.
    pub(super) fn ignores(self, key: &str) -> bool {
        let of_contour = ["ingress.kubernetes.io/force-ssl-redirect", "kubernetes.io/ingress.allow-http"];
        match self {
            Self::IngressNginx => !self.has_prefix_of(key),
            Self::Contour => !self.has_prefix_of(key) && !of_contour.contains(&key),
            Self::Other | Self::Steerway => false,
        }
    }

    pub(super) fn default_differences(self, defaults: IngressDefaults) -> Vec<&'static str> {
        match (self, defaults) {
            (Self::IngressNginx, IngressDefaults::Nginx) => FROM_NGINX.into(),
            (Self::IngressNginx, IngressDefaults::Steerway) => {
                [&[WITHOUT_NGINX_DEFAULTS], FROM_NGINX].concat()
            }
            (Self::Contour, IngressDefaults::Nginx) => [&[WITH_NGINX_DEFAULTS], FROM_CONTOUR].concat(),
            (Self::Contour, IngressDefaults::Steerway) => FROM_CONTOUR.into(),
            (Self::Other, _) => vec![FROM_OTHERS],
            (Self::Steerway, _) => Vec::new(),
        }
    }
}

impl fmt::Display for OldController {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::IngressNginx => "ingress-nginx",
            Self::Contour => "Contour",
            Self::Other => "another controller",
            Self::Steerway => "Steerway",
        })
    }
}
