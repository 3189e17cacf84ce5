//! The shapes of Gateway API's routes.

use serde_json::Value;

use super::builtin::normalised_path;
use super::filters::{self, GRPC_FILTERS, HEADER_NAME, HEADER_VALUE, HTTP_FILTERS};
use super::names::*;
use super::references::*;
use super::shape::Shape::{self, *};
use super::shape::{Field, defaulted, ensure, items, optional, required, text};

const MAX_MATCHES: usize = 128;

const PARENT: Shape = Object(&[PARENT_GROUP, PARENT_KIND, NAME, NAMESPACE, SECTION, optional("port", PORT)]);
const PARENTS: Field = optional("parentRefs", Checked(&List(&PARENT, 0, 32), parents));
const DEFAULT_GATEWAYS: Field = optional("useDefaultGateways", OneOf(&["All", "None"]));
const HOSTS: Field = optional("hostnames", List(&HOST, 0, 16));
const RULE_NAME: Field = optional("name", DNS_NAME);
const MATCH_TYPE: Field = defaulted("type", OneOf(&["Exact", "RegularExpression"]), "Exact");
const DURATION: Shape = Text(is_duration, "a duration in whole h, m, s and ms, such as 1m30s");

fn parents(all: &Value) -> Result<(), &'static str> {
    let fields = ["group", "kind", "name", "namespace", "sectionName", "port"];
    ensure(are_distinct(all, &fields), "must not have the same reference twice")?;
    let (of_parent, of_section) = fields.split_at(4);
    let are_alike = |a: &Value, b: &Value| {
        of_parent.iter().any(|field| a[field] != b[field])
            || of_section.iter().all(|field| a[field].is_null() == b[field].is_null())
    };
    ensure(
        items(all).iter().all(|a| items(all).iter().all(|b| are_alike(a, b))),
        "must have `sectionName` and `port` in all references to one parent, or in none",
    )
}

fn is_duration(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let units: Vec<_> = text.split(is_digit).filter(|unit| !unit.is_empty()).collect();
    text.starts_with(is_digit)
        && !text.ends_with(is_digit)
        && text.split(|character| !is_digit(character)).all(|number| number.len() <= 5)
        && units.len() <= 4
        && units.iter().all(|unit| matches!(*unit, "h" | "m" | "s" | "ms"))
}

/// A list of `backendRefs`, whose items may have further fields.
macro_rules! backends {
    ($least:expr $(, $field:expr)?) => {
        List(
            &Checked(
                &Object(&[
                    CORE_GROUP,
                    defaulted("kind", KIND, "Service"),
                    NAME,
                    NAMESPACE,
                    optional("port", PORT),
                    defaulted("weight", Integer(0, 1_000_000), "1"),
                    $($field)?
                ]),
                filters::service_has_port,
            ),
            $least,
            16,
        )
    };
}

pub(super) const HTTP_ROUTE: &[Field] = &[required(
    "spec",
    Object(&[
        PARENTS,
        HOSTS,
        defaulted("rules", Checked(&List(&Checked(&HTTP_RULE, http_rule), 1, 16), rules), "[{}]"),
        DEFAULT_GATEWAYS,
    ]),
)];

const HTTP_RULE: Shape = Object(&[
    RULE_NAME,
    defaulted("matches", List(&HTTP_MATCH, 0, 64), "[{}]"),
    optional("filters", HTTP_FILTERS),
    optional("backendRefs", backends!(0, optional("filters", HTTP_FILTERS))),
    optional(
        "timeouts",
        Checked(&Object(&[optional("request", DURATION), optional("backendRequest", DURATION)]), timeouts),
    ),
    optional("retry", RETRY),
    SESSION_PERSISTENCE,
]);

const RETRY: Shape = Object(&[
    optional("attempts", Integer(1, i64::MAX)),
    optional("backoff", DURATION),
    optional("codes", List(&Integer(400, 599), 0, usize::MAX)),
]);

const HTTP_MATCH: Shape = Object(&[
    defaulted("path", Checked(&PATH_MATCH, path_match), "{}"),
    optional(
        "headers",
        Checked(&List(&Object(&[MATCH_TYPE, HEADER_NAME, HEADER_VALUE]), 0, 16), filters::distinct_names),
    ),
    optional("queryParams", TEXT_MATCHES),
    optional(
        "method",
        OneOf(&["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"]),
    ),
]);

const TEXT_MATCHES: Shape = Checked(
    &List(&Object(&[MATCH_TYPE, HEADER_NAME, required("value", NON_EMPTY)]), 0, 16),
    filters::distinct_names,
);

const PATH_MATCH: Shape = Object(&[
    defaulted("type", OneOf(&["Exact", "PathPrefix", "RegularExpression"]), "PathPrefix"),
    defaulted("value", Text(|path| path.chars().count() <= 1024, "at most 1024 characters"), "/"),
]);

const SESSION_PERSISTENCE: Field = optional(
    "sessionPersistence",
    Checked(
        &Object(&[
            optional("sessionName", TEXT),
            optional("absoluteTimeout", DURATION),
            defaulted("type", OneOf(&["Cookie", "Header"]), "Cookie"),
            optional(
                "cookieConfig",
                Object(&[defaulted("lifetimeType", OneOf(&["Permanent", "Session"]), "Session")]),
            ),
        ]),
        session_persistence,
    ),
);

fn session_persistence(session: &Value) -> Result<(), &'static str> {
    let cookie = &session["cookieConfig"];
    ensure(
        cookie.is_null() || session["type"] == "Cookie",
        "must have the type Cookie to have `cookieConfig`",
    )?;
    let is_permanent = cookie["lifetimeType"] == "Permanent";
    ensure(
        !is_permanent || !session["absoluteTimeout"].is_null(),
        "must have `absoluteTimeout` for a permanent cookie",
    )
}

fn path_match(path: &Value) -> Result<(), &'static str> {
    if path["type"] == "RegularExpression" {
        return Ok(());
    }
    let path = text(&path["value"]);
    normalised_path(path)?;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-/._~!$&'()*+,;=:@%".contains(&byte);
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    ensure(
        path.bytes().all(is_allowed) && path.split('%').skip(1).all(is_escape),
        "must have only the characters of a URL's path, or the type RegularExpression",
    )
}

fn timeouts(timeouts: &Value) -> Result<(), &'static str> {
    let parse = |field: &str| humantime::parse_duration(text(&timeouts[field])).unwrap_or_default();
    let request = parse("request");
    ensure(
        request.is_zero() || parse("backendRequest") <= request,
        "must not have a `backendRequest` above `request`",
    )
}

fn http_rule(rule: &Value) -> Result<(), &'static str> {
    let backends = items(&rule["backendRefs"]);
    let own = items(&rule["filters"]);
    let redirects = own.iter().any(|filter| !filter["requestRedirect"].is_null());
    ensure(
        !redirects || backends.is_empty(),
        "must not have both a RequestRedirect filter and `backendRefs`",
    )?;
    let replaces_prefix = |filter: &Value| {
        ["requestRedirect", "urlRewrite"]
            .iter()
            .any(|field| filter[field]["path"]["type"] == "ReplacePrefixMatch")
    };
    let has_one_prefix = matches!(items(&rule["matches"]), [only] if only["path"]["type"] == "PathPrefix");
    ensure(
        has_one_prefix || !own.iter().any(replaces_prefix),
        "must have exactly one match, of the type PathPrefix, to use ReplacePrefixMatch",
    )
}

fn rules(all: &Value) -> Result<(), &'static str> {
    ensure(are_distinct(all, &["name"]), "must not repeat a rule's name")?;
    let matches: usize = items(all).iter().map(|rule| items(&rule["matches"]).len()).sum();
    ensure(matches <= MAX_MATCHES, "must not have more than 128 matches in all")
}

pub(super) const GRPC_ROUTE: &[Field] = &[required(
    "spec",
    Object(&[PARENTS, HOSTS, optional("rules", Checked(&List(&GRPC_RULE, 0, 16), rules)), DEFAULT_GATEWAYS]),
)];

const GRPC_RULE: Shape = Object(&[
    RULE_NAME,
    optional(
        "matches",
        List(&Object(&[optional("method", GRPC_METHOD), optional("headers", TEXT_MATCHES)]), 0, 64),
    ),
    optional("filters", GRPC_FILTERS),
    optional("backendRefs", backends!(0, optional("filters", GRPC_FILTERS))),
    SESSION_PERSISTENCE,
]);

const GRPC_METHOD: Shape =
    Checked(&Object(&[MATCH_TYPE, optional("service", TEXT), optional("method", TEXT)]), grpc_method);

fn grpc_method(matched: &Value) -> Result<(), &'static str> {
    let [service, method] = ["service", "method"].map(|field| matched[field].as_str());
    ensure(service.or(method).is_some(), "must have `service` or `method`")?;
    let is_identifier = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let is_service = |name: &str| name.strip_prefix('.').unwrap_or(name).split('.').all(is_identifier);
    ensure(
        matched["type"] != "Exact" || (service.is_none_or(is_service) && method.is_none_or(is_identifier)),
        "must name a service such as shop.Cart and a method such as Add, or have the type RegularExpression",
    )
}

const STREAM_RULE: Shape = Object(&[RULE_NAME, required("backendRefs", backends!(1))]);
const ONE_RULE: Field = required("rules", List(&STREAM_RULE, 1, 1));
const ALPHA_RULES: Field = required("rules", Checked(&List(&STREAM_RULE, 1, 16), rules));
const SERVER_NAMES: Field =
    required("hostnames", List(&Text(|host| is_host(host) && !is_ip(host), HOST_FORM), 1, 1024));

/// A TCPRoute or a UDPRoute.
pub(super) const STREAM_ROUTE: &[Field] = &[required("spec", Object(&[PARENTS, ONE_RULE, DEFAULT_GATEWAYS]))];
pub(super) const ALPHA_STREAM_ROUTE: &[Field] =
    &[required("spec", Object(&[PARENTS, ALPHA_RULES, DEFAULT_GATEWAYS]))];
pub(super) const TLS_ROUTE: &[Field] =
    &[required("spec", Object(&[PARENTS, SERVER_NAMES, ONE_RULE, DEFAULT_GATEWAYS]))];
pub(super) const ALPHA_TLS_ROUTE: &[Field] = &[required(
    "spec",
    Object(&[PARENTS, optional("hostnames", List(&HOST, 0, 1024)), ALPHA_RULES, DEFAULT_GATEWAYS]),
)];
