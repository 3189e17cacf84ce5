//! The fields of Contour's objects and of its configuration, and what Steerway makes of each. A row stands for all
//! fields below it that have no row of their own.

use serde_json::Value;

use super::spec::Spec;
use super::wire;
use crate::nginx::Support::{self, Differs, Ignored, Same, WithoutEffect};

#[derive(Debug, Clone, Copy)]
pub struct Field {
    /// Below `spec`, and without the indices of lists.
    pub path: &'static str,
    pub support: Support,
    pub description: &'static str,
}

const fn field(path: &'static str, support: Support, description: &'static str) -> Field {
    Field { path, support, description }
}

/// Each kind with its fields.
pub const KINDS: [(&str, &[Field]); 3] = [
    ("HTTPProxy", HTTP_PROXY),
    ("ExtensionService", EXTENSION_SERVICE),
    ("TLSCertificateDelegation", DELEGATION),
];

const HTTP_PROXY: &[Field] = &[
    field("ingressClassName", Same, "Names its class, unless a class annotation does."),
    field("virtualhost.fqdn", Differs, "Names its host. Of two roots for one host, the older stays valid."),
    field("virtualhost.tls", Same, "Gives the host a certificate and TLS versions, or passes TLS through."),
    field(
        "virtualhost.tls.clientValidation",
        Same,
        "Asks clients for a certificate, and checks it against a CA and a revocation list.",
    ),
    field(
        "virtualhost.tls.enableFallbackCertificate",
        Same,
        "Serves the host to clients without a known SNI too.",
    ),
    field(
        "virtualhost.authorization",
        Differs,
        "Asks an ExtensionService, also for routes with `permitInsecure`. The headers that it sets do not choose another route.",
    ),
    field("virtualhost.corsPolicy", Same, "Lets pages of other origins call the host."),
    field(
        "virtualhost.rateLimitPolicy.local",
        Differs,
        "Limits the host's requests in each Envoy, after authentication. The values of `responseHeadersToAdd` have no variables.",
    ),
    field(
        "virtualhost.rateLimitPolicy.global",
        Same,
        "Describes the host's requests to the rate limit service. A value must not have a `%`.",
    ),
    field(
        "virtualhost.jwtProviders",
        Differs,
        "Verifies tokens from the `Authorization` header only, also on routes with `permitInsecure`.",
    ),
    field(
        "virtualhost.jwtProviders.remoteJWKS",
        Differs,
        "Fetches the keys from a Service, or over HTTPS from a host whose certificate is always verified.",
    ),
    field(
        "virtualhost.jwtProviders.remoteJWKS.dnsLookupFamily",
        Ignored,
        "IPv4 is preferred, and IPv6 is used where there is none.",
    ),
    field("virtualhost.ipAllowPolicy", Differs, "Admits only these addresses, also to a `tcpproxy`."),
    field("virtualhost.ipDenyPolicy", Differs, "Refuses these addresses, also on a `tcpproxy`."),
    field("includes", Same, "Adds the routes of other HTTPProxies, under these conditions."),
    field("routes.conditions", Same, "Matches on the path, headers and query parameters."),
    field(
        "routes.services",
        Same,
        "Forwards by weight or mirrors, with the Service's own protocol, validation, headers, cookies, health port and slow start.",
    ),
    field("routes.enableWebsockets", WithoutEffect, "Every route accepts WebSockets."),
    field("routes.permitInsecure", Same, "Serves the route over plain HTTP, in place of the redirect."),
    field("routes.authPolicy", Same, "Turns authorization on or off, and adds to its context."),
    field(
        "routes.timeoutPolicy",
        Differs,
        "Sets the timeouts. Without `response`, 15 s is the limit for the response's headers, and not for its body.",
    ),
    field(
        "routes.retryPolicy",
        Differs,
        "Retries as it says, and also where [every route does](envoy.md#retries).",
    ),
    field("routes.healthCheckPolicy", Same, "Checks each endpoint over HTTP."),
    field(
        "routes.loadBalancerPolicy",
        Differs,
        "Chooses the balancer, which is least request without it. The affinity cookie has `SameSite=Lax`, and `Secure` over HTTPS.",
    ),
    field("routes.pathRewritePolicy", Same, "Replaces the matched prefix."),
    field(
        "routes.requestHeadersPolicy",
        Differs,
        "Sets and removes headers. A header whose variables come out empty is removed.",
    ),
    field(
        "routes.responseHeadersPolicy",
        Differs,
        "Sets and removes headers. A header whose variables come out empty is removed.",
    ),
    field("routes.cookieRewritePolicies", Same, "Changes the attributes of cookies."),
    field("routes.rateLimitPolicy", Same, "Replaces the host's local or global limit."),
    field(
        "routes.requestRedirectPolicy",
        Differs,
        "Redirects. JWT verification and the route's own guards and response headers take effect too.",
    ),
    field(
        "routes.directResponsePolicy",
        Differs,
        "Responds, with a body of up to 256 KiB. JWT verification and the route's own guards and response headers take effect too.",
    ),
    field("routes.internalRedirectPolicy", Same, "Has Envoy follow up to 32 redirects of the backend."),
    field("routes.jwtVerificationPolicy", Same, "Requires another provider, or none."),
    field("routes.ipAllowPolicy", Same, "Replaces the host's address rules."),
    field("routes.ipDenyPolicy", Same, "Replaces the host's address rules."),
    field(
        "tcpproxy",
        Differs,
        "Forwards connections, here or through an include. On a host with `authorization` or a default JWT provider, it closes them.",
    ),
];

const EXTENSION_SERVICE: &[Field] = &[
    field("services", Same, "Names its Services, with their weights."),
    field("protocol", Same, "Chooses HTTP/2 with or without TLS."),
    field("protocolVersion", Same, "Must be `v3`."),
    field("validation", Same, "Verifies its certificate."),
    field("loadBalancerPolicy", Same, "Chooses a balancer that does not hash."),
    field(
        "timeoutPolicy",
        Differs,
        "Limits each call. The default is 5 s for authorization, and 2 s for a rate limit.",
    ),
    field("circuitBreakerPolicy", Same, "Sets Envoy's circuit breakers."),
];

const DELEGATION: &[Field] =
    &[field("delegations", Same, "Lets other namespaces use a certificate, a CA or a revocation list.")];

/// The keys of Contour's configuration file that are read.
pub(crate) const CONFIG_KEYS: &[Field] = &[
    field("cluster.circuit-breakers", Same, "Gives the limits that a Service's annotations do not."),
    field("cluster.upstream-tls", Same, "Sets the TLS versions and cipher suites towards backends."),
    field("compression", Same, "Chooses gzip, brotli, zstd or none for HTTPProxies."),
    field("disableMergeSlashes", Same, "Keeps repeated slashes in paths, for Ingresses too."),
    field("disablePermitInsecure", Same, "Ignores `permitInsecure`."),
    field("enableExternalNameService", Same, "Does what `--ingress-external-names` does."),
    field(
        "globalExtAuth",
        Same,
        "Authorizes the requests of every HTTPProxy that has no service of its own, and of every Ingress.",
    ),
    field("listener.http2-max-concurrent-streams", Same, "Limits the streams of a client's connection."),
    field("listener.max-requests-per-connection", Same, "Limits the requests of a client's connection."),
    field(
        "network.num-trusted-hops",
        Same,
        "Believes that many entries of `X-Forwarded-For`. `--ingress-trusted-proxies` replaces it.",
    ),
    field("network.strip-trailing-host-dot", WithoutEffect, "The dot is always removed."),
    field(
        "policy",
        Same,
        "Sets and removes headers for every Service of an HTTPProxy, and with `applyToIngress` for Ingresses.",
    ),
    field(
        "rateLimitService",
        Same,
        "Names the ExtensionService of global rate limits, and the default limit.",
    ),
    field("serverHeaderTransformation", Same, "Says what becomes of a backend's `Server` header."),
    field(
        "timeouts",
        Same,
        "Sets the timeouts of clients' connections and requests, and that for connecting to a backend.",
    ),
    field(
        "tls",
        Same,
        "Names the fallback certificate and Envoy's client certificate, and sets the TLS versions and cipher suites of HTTPProxies.",
    ),
];

/// A message for each field of a spec that Steerway does not read. A test holds this against Contour's CRDs.
pub fn unknown_fields(kind: &str, spec: Value) -> Vec<String> {
    let unknown = match kind {
        "HTTPProxy" => Spec::<wire::ProxySpec>::decode(spec).unknown,
        "ExtensionService" => Spec::<wire::ExtensionSpec>::decode(spec).unknown,
        _ => Spec::<wire::DelegationSpec>::decode(spec).unknown,
    };
    unknown.into_iter().map(|field| field.message).collect()
}
