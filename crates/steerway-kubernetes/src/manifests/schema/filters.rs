//! The shapes of the filters of HTTPRoutes and GRPCRoutes.

use serde_json::Value;

use super::names::*;
use super::references::*;
use super::shape::Shape::{self, *};
use super::shape::{Field, defaulted, ensure, items, optional, required, text};

const MAX_INT32: i64 = i32::MAX as i64;

const TOKEN: Shape =
    Text(|name| name.len() <= 256 && http::HeaderName::try_from(name).is_ok(), "a header's name");
pub(super) const HEADER_NAME: Field = required("name", TOKEN);
pub(super) const HEADER_VALUE: Field = required(
    "value",
    Text(is_header_value, "1 to 4096 printable ASCII characters, with single spaces between words"),
);

fn is_header_value(value: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_graphic());
    value.len() <= 4096 && value.split([' ', '\t']).all(is_word)
}

pub(super) fn distinct_names(all: &Value) -> Result<(), &'static str> {
    ensure(are_distinct(all, &["name"]), "must not repeat a name")
}

pub(super) fn service_has_port(backend: &Value) -> Result<(), &'static str> {
    let is_service = backend["group"] == "" && backend["kind"] == "Service";
    ensure(!is_service || !backend["port"].is_null(), "must have a `port`, since it is a Service")
}

const BACKEND: Field = required(
    "backendRef",
    Checked(
        &Object(&[CORE_GROUP, defaulted("kind", KIND, "Service"), NAME, NAMESPACE, optional("port", PORT)]),
        service_has_port,
    ),
);

/// Each type of filter has its settings in a field of its own. A GRPCRoute has the first four.
const TYPES: [&str; 8] = [
    "RequestHeaderModifier",
    "ResponseHeaderModifier",
    "RequestMirror",
    "ExtensionRef",
    "RequestRedirect",
    "URLRewrite",
    "CORS",
    "ExternalAuth",
];

pub(super) const HTTP_FILTERS: Shape =
    Checked(&List(&Checked(&HTTP_FILTER, has_field_of_its_type), 0, 16), filters);
pub(super) const GRPC_FILTERS: Shape =
    Checked(&List(&Checked(&GRPC_FILTER, has_field_of_its_type), 0, 16), filters);

const HTTP_FILTER: Shape = Object(&[
    required("type", OneOf(&TYPES)),
    optional("requestHeaderModifier", HEADER_CHANGES),
    optional("responseHeaderModifier", HEADER_CHANGES),
    optional("requestMirror", MIRROR),
    optional("extensionRef", LOCAL_REFERENCE),
    optional("requestRedirect", REDIRECT),
    optional("urlRewrite", Object(&[optional("hostname", DNS_NAME), PATH_CHANGE])),
    optional("cors", CORS),
    optional("externalAuth", EXTERNAL_AUTH),
]);

const GRPC_FILTER: Shape = Object(&[
    required("type", OneOf(TYPES.split_at(4).0)),
    optional("requestHeaderModifier", HEADER_CHANGES),
    optional("responseHeaderModifier", HEADER_CHANGES),
    optional("requestMirror", MIRROR),
    optional("extensionRef", LOCAL_REFERENCE),
]);

fn has_field_of_its_type(union: &Value) -> Result<(), &'static str> {
    let mut fields =
        union.as_object().into_iter().flatten().map(|(name, _)| name).filter(|name| *name != "type");
    let has_it = fields.next().is_some_and(|name| name.eq_ignore_ascii_case(text(&union["type"])));
    ensure(has_it && fields.next().is_none(), "must have the field that its `type` names, and no other")
}

fn filters(all: &Value) -> Result<(), &'static str> {
    let count = |kind: &str| items(all).iter().filter(|filter| filter["type"] == kind).count();
    ensure(
        count("RequestRedirect") + count("URLRewrite") < 2,
        "must have at most one RequestRedirect or URLRewrite",
    )?;
    let are_single =
        ["RequestHeaderModifier", "ResponseHeaderModifier", "CORS"].iter().all(|kind| count(kind) < 2);
    ensure(are_single, "must not repeat a header modifier or CORS")
}

const HEADERS: Shape = Checked(&List(&Object(&[HEADER_NAME, HEADER_VALUE]), 0, 16), distinct_names);
const HEADER_CHANGES: Shape = Object(&[
    optional("set", HEADERS),
    optional("add", HEADERS),
    optional("remove", Checked(&List(&TEXT, 0, 16), is_set)),
]);

fn is_set(list: &Value) -> Result<(), &'static str> {
    let all = items(list);
    ensure(
        all.iter().enumerate().all(|(index, item)| !all[..index].contains(item)),
        "must not repeat an item",
    )
}

const MIRROR: Shape = Checked(
    &Object(&[BACKEND, optional("percent", Integer(0, 100)), optional("fraction", FRACTION)]),
    |mirror| {
        ensure(
            mirror["percent"].is_null() || mirror["fraction"].is_null(),
            "must not have both `percent` and `fraction`",
        )
    },
);

const FRACTION: Shape = Checked(
    &Object(&[
        required("numerator", Integer(0, MAX_INT32)),
        defaulted("denominator", Integer(1, MAX_INT32), "100"),
    ]),
    |fraction| {
        ensure(fraction["numerator"].as_i64() <= fraction["denominator"].as_i64(), "must not be above 1")
    },
);

const PATH_CHANGE: Field = optional(
    "path",
    Checked(
        &Object(&[
            required("type", OneOf(&["ReplaceFullPath", "ReplacePrefixMatch"])),
            optional("replaceFullPath", TEXT),
            optional("replacePrefixMatch", TEXT),
        ]),
        has_field_of_its_type,
    ),
);

const REDIRECT_STATUS: Shape = Checked(&Integer(301, 308), |status| {
    ensure(matches!(status.as_i64(), Some(301..=303 | 307 | 308)), "must be 301, 302, 303, 307 or 308")
});

const REDIRECT: Shape = Object(&[
    optional("scheme", OneOf(&["http", "https"])),
    optional("hostname", DNS_NAME),
    optional("port", PORT),
    PATH_CHANGE,
    defaulted("statusCode", REDIRECT_STATUS, "302"),
]);

const CORS_METHOD: Shape =
    OneOf(&["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH", "*"]);
const ORIGIN: Shape = Text(is_origin, "`*`, or http:// or https:// and a host, without a path");

const CORS: Shape = Object(&[
    optional("allowOrigins", Checked(&List(&ORIGIN, 0, 64), wildcard_is_alone)),
    optional("allowMethods", Checked(&List(&CORS_METHOD, 0, 9), wildcard_is_alone)),
    optional("allowHeaders", Checked(&List(&TOKEN, 0, 64), wildcard_is_alone)),
    optional("exposeHeaders", Checked(&List(&TOKEN, 0, 64), is_set)),
    optional("allowCredentials", Boolean),
    defaulted("maxAge", Integer(1, MAX_INT32), "5"),
]);

fn is_origin(origin: &str) -> bool {
    let authority = origin.strip_prefix("https://").or(origin.strip_prefix("http://"));
    origin == "*" || authority.is_some_and(|authority| !authority.is_empty() && !authority.contains('/'))
}

fn wildcard_is_alone(list: &Value) -> Result<(), &'static str> {
    is_set(list)?;
    ensure(
        items(list).len() < 2 || items(list).iter().all(|item| item != "*"),
        "must not have `*` beside other items",
    )
}

const AUTH_HEADERS: Shape = List(&TEXT, 0, 64);

const EXTERNAL_AUTH: Shape = Checked(
    &Object(&[
        required("protocol", OneOf(&["HTTP", "GRPC"])),
        BACKEND,
        optional("grpc", Object(&[optional("allowedHeaders", AUTH_HEADERS)])),
        optional(
            "http",
            Object(&[
                optional("path", TEXT),
                optional("allowedHeaders", AUTH_HEADERS),
                optional("allowedResponseHeaders", AUTH_HEADERS),
            ]),
        ),
        optional("forwardBody", Object(&[optional("maxSize", Integer(i64::MIN, i64::MAX))])),
    ]),
    |auth| {
        let is_grpc = auth["protocol"] == "GRPC";
        let has_only_its_field = auth["http"].is_null() == is_grpc && auth["grpc"].is_null() != is_grpc;
        ensure(has_only_its_field, "must have `http` or `grpc`, whichever its `protocol` names")
    },
);
