//! The shapes of Contour's kinds. They are open, since the controller reports unknown fields and wrong types itself.

use std::sync::LazyLock;

use regex::Regex;

use super::names::*;
use super::shape::Shape::{self, *};
use super::shape::{Field, ensure, optional, required};

pub(super) const GROUP: &str = "projectcontour.io";
const MANY: usize = usize::MAX;

const DURATION: Shape = Text(is_duration, "a duration such as 1m30s");
const TIMEOUT: Shape = Text(
    |text| is_duration(text) || matches!(text, "infinity" | "infinite"),
    "a duration such as 1m30s, or infinity",
);
const ABSOLUTE_PATH: Shape = Text(|path| path.starts_with('/'), "a path that starts with `/`");
const REDIRECT_STATUS: Shape = Checked(&Integer(301, 308), |status| {
    ensure(!(304..=306).any(|other| *status == other), "must be 301, 302, 303, 307 or 308")
});
const NAMED: Shape = OpenObject(&[required("name", TEXT)]);

fn is_duration(text: &str) -> bool {
    static PATTERN: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"^([0-9]*(\.[0-9]*)?(h|m|s|ms|us|µs|ns))+$"));
    PATTERN.as_ref().is_ok_and(|pattern| pattern.is_match(text))
}

pub(super) const HTTP_PROXY: &[Field] = &[required(
    "spec",
    OpenObject(&[
        optional("virtualhost", VIRTUAL_HOST),
        optional("routes", List(&ROUTE, 0, MANY)),
        optional("includes", List(&OpenObject(&[required("name", TEXT), CONDITIONS]), 0, MANY)),
        optional(
            "tcpproxy",
            OpenObject(&[SERVICES, optional("include", NAMED), optional("includes", NAMED)]),
        ),
    ]),
)];

const VIRTUAL_HOST: Shape = OpenObject(&[
    required(
        "fqdn",
        Text(
            |host| host.strip_prefix("*.").unwrap_or(host).split('.').all(is_label_of_any_length),
            HOST_FORM,
        ),
    ),
    optional(
        "tls",
        OpenObject(&[optional("minimumProtocolVersion", TEXT), optional("maximumProtocolVersion", TEXT)]),
    ),
    optional("authorization", OpenObject(&[optional("responseTimeout", TIMEOUT)])),
    optional(
        "corsPolicy",
        OpenObject(&[
            required("allowOrigin", List(&TEXT, 1, MANY)),
            required("allowMethods", List(&NON_EMPTY, 1, MANY)),
        ]),
    ),
    optional("jwtProviders", List(&JWT_PROVIDER, 0, MANY)),
    optional("ipAllowPolicy", IP_RULES),
    optional("ipDenyPolicy", IP_RULES),
    RATE_LIMITS,
]);

const JWT_PROVIDER: Shape = OpenObject(&[
    required("name", NON_EMPTY),
    required(
        "remoteJWKS",
        OpenObject(&[
            required("uri", NON_EMPTY),
            optional("timeout", DURATION),
            optional("cacheDuration", DURATION),
            optional("dnsLookupFamily", OneOf(&["auto", "v4", "v6"])),
            VALIDATION,
        ]),
    ),
]);

const IP_RULES: Shape =
    List(&OpenObject(&[required("cidr", TEXT), required("source", OneOf(&["Peer", "Remote"]))]), 0, MANY);

const RATE_LIMITS: Field = optional(
    "rateLimitPolicy",
    OpenObject(&[optional(
        "local",
        OpenObject(&[
            required("requests", Integer(1, i64::MAX)),
            required("unit", OneOf(&["second", "minute", "hour"])),
            optional("responseStatusCode", Integer(400, 599)),
        ]),
    )]),
);

const CONDITIONS: Field = optional(
    "conditions",
    List(&OpenObject(&[optional("header", NAMED), optional("queryParameter", NAMED)]), 0, MANY),
);

const ROUTE: Shape = OpenObject(&[
    CONDITIONS,
    SERVICES,
    TIMEOUTS,
    RATE_LIMITS,
    optional("ipAllowPolicy", IP_RULES),
    optional("ipDenyPolicy", IP_RULES),
    optional("requestHeadersPolicy", HEADERS),
    optional("responseHeadersPolicy", HEADERS),
    optional(
        "retryPolicy",
        OpenObject(&[optional("count", Integer(-1, i64::MAX)), optional("perTryTimeout", TIMEOUT)]),
    ),
    optional("healthCheckPolicy", OpenObject(&[required("path", TEXT)])),
    optional("directResponsePolicy", OpenObject(&[required("statusCode", Integer(200, 599))])),
    optional(
        "pathRewritePolicy",
        OpenObject(&[optional(
            "replacePrefix",
            List(&OpenObject(&[optional("prefix", NON_EMPTY), required("replacement", NON_EMPTY)]), 0, MANY),
        )]),
    ),
    optional(
        "requestRedirectPolicy",
        OpenObject(&[
            optional("scheme", OneOf(&["http", "https"])),
            optional("hostname", DNS_NAME),
            optional("port", PORT),
            optional("path", ABSOLUTE_PATH),
            optional("prefix", ABSOLUTE_PATH),
            optional("statusCode", REDIRECT_STATUS),
        ]),
    ),
]);

const HEADERS: Shape = OpenObject(&[optional(
    "set",
    List(&OpenObject(&[required("name", NON_EMPTY), required("value", NON_EMPTY)]), 0, MANY),
)]);

const TIMEOUTS: Field = optional(
    "timeoutPolicy",
    OpenObject(&[
        optional("response", TIMEOUT),
        optional("idle", TIMEOUT),
        optional("idleConnection", TIMEOUT),
    ]),
);

const SERVICES: Field = optional("services", List(&SERVICE, 0, MANY));

const SERVICE: Shape = OpenObject(&[
    required("name", TEXT),
    required("port", PORT),
    optional("healthPort", PORT),
    optional("weight", Integer(0, i64::MAX)),
    optional("protocol", OneOf(&["h2", "h2c", "tls"])),
    optional("requestHeadersPolicy", HEADERS),
    optional("responseHeadersPolicy", HEADERS),
    optional("slowStartPolicy", OpenObject(&[required("window", DURATION)])),
    VALIDATION,
]);

const VALIDATION: Field = optional(
    "validation",
    OpenObject(&[
        required("caSecret", NON_EMPTY),
        required("subjectName", NON_EMPTY),
        optional("subjectNames", List(&TEXT, 1, 8)),
    ]),
);

pub(super) const EXTENSION_SERVICE: &[Field] = &[optional(
    "spec",
    OpenObject(&[
        required("services", List(&OpenObject(&[required("name", TEXT), required("port", PORT)]), 1, MANY)),
        optional("protocol", OneOf(&["h2", "h2c"])),
        optional("protocolVersion", OneOf(&["v3"])),
        TIMEOUTS,
        VALIDATION,
    ]),
)];

const DELEGATION: Shape =
    Object(&[required("secretName", TEXT), required("targetNamespaces", List(&TEXT, 0, MANY))]);

pub(super) const CERTIFICATE_DELEGATION: &[Field] =
    &[required("spec", Object(&[required("delegations", List(&DELEGATION, 0, MANY))]))];
