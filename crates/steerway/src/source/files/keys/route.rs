//! The keys of a route.

use std::ops::RangeInclusive;

use super::Kind::{Duration, Either, List, Map, Named, Number, Percent, Text, Word};
use super::{CORS, Kind, REDIRECT, REQUEST_HEADERS, RESPONSE_HEADERS, REWRITE, Shape, key, required, words};
use crate::model::RetryCode;

pub(crate) const RETRY_CODES: &[(&str, RetryCode)] = &[
    ("cancelled", RetryCode::Grpc("cancelled")),
    ("deadline_exceeded", RetryCode::Grpc("deadline-exceeded")),
    ("internal", RetryCode::Grpc("internal")),
    ("resource_exhausted", RetryCode::Grpc("resource-exhausted")),
    ("unavailable", RetryCode::Grpc("unavailable")),
    ("5xx", RetryCode::HttpClass("5xx")),
    ("gateway_error", RetryCode::HttpClass("gateway-error")),
    ("reset", RetryCode::HttpClass("reset")),
];

pub(crate) const TARGET_WEIGHT: RangeInclusive<u32> = 0..=1_000_000;
pub(crate) const ATTEMPTS: RangeInclusive<u32> = 1..=100;
pub(crate) const RETRY_STATUS: RangeInclusive<u32> = 400..=599;
pub(crate) const RESPONSE_STATUS: RangeInclusive<u32> = 200..=599;

const VALUE: Kind = Either(&[Text, Map(&REGEX)]);
pub(super) const TARGETS: Kind = Either(&[Text, Named(&Either(&[Number(TARGET_WEIGHT), Map(&TARGET)]))]);

pub(crate) const ROUTE: Shape = Shape {
    id: "route",
    called: "a route",
    keys: &[
        key("match", Map(&MATCH), "The requests that it takes. Default: all."),
        key("to", TARGETS, "A service, or a map of services to weights."),
        key("redirect", Map(&REDIRECT), "In place of `to`: sends the client elsewhere."),
        key("respond", Number(RESPONSE_STATUS), "In place of `to`: answers with this status and no body."),
        key(
            "timeout",
            Duration,
            "For the whole request; 0s is none. Default: 15s until the response begins, or gRPC's deadline.",
        ),
        key(
            "retry",
            Map(&RETRY),
            "Default: up to 6 tries of a request that never reached a backend, or of a GET whose connection was reset.",
        ),
        REQUEST_HEADERS,
        RESPONSE_HEADERS,
        key("rewrite", Map(&REWRITE), "Changes the host or the path that the backend sees."),
        key(
            "mirror",
            Either(&[Text, Named(&Percent)]),
            "A service that gets a copy of each request, or a map of services to percentages.",
        ),
        key("cors", Map(&CORS), "Lets pages of other origins call this route."),
    ],
};

pub(crate) const TARGET: Shape = Shape {
    id: "target",
    called: "a service in `to`",
    keys: &[
        key("weight", Number(TARGET_WEIGHT), "Its share. Default: 1."),
        REQUEST_HEADERS,
        RESPONSE_HEADERS,
    ],
};

pub(crate) const REGEX: Shape = Shape {
    id: "regex",
    called: "a value to match",
    keys: &[required("regex", Text, "An RE2 regex that matches the whole value.")],
};

pub(crate) const MATCH: Shape = Shape {
    id: "match",
    called: "`match`",
    keys: &[
        key("hosts", List(&Text), "Hosts, or such as `*.example.com`. Letter case and port do not count."),
        key("path", Text, "The whole path."),
        key("path_prefix", Text, "The start of the path."),
        key("path_below", Text, "This path and all below it: `/a` takes `/a/b`, but not `/ab`."),
        key("path_regex", Text, "An RE2 regex that matches the whole path."),
        key("method", Text, "Such as GET."),
        key("headers", Named(&VALUE), "Headers that must all be there, each with a value or a `regex`."),
        key("query", Named(&VALUE), "Parameters that must all be there, each with a value or a `regex`."),
    ],
};

pub(crate) const RETRY: Shape = Shape {
    id: "retry",
    called: "`retry`",
    keys: &[
        key("attempts", Number(ATTEMPTS), "Tries in all, the first included. Default: 3."),
        key(
            "codes",
            List(&Either(&[Word(|| words(RETRY_CODES)), Number(RETRY_STATUS)])),
            "What else to retry: gRPC statuses, HTTP statuses, or classes of them.",
        ),
        key(
            "timeout",
            Duration,
            "For each attempt, until its response begins. Default: 15s, unless the route has a `timeout`.",
        ),
        key("backoff", Duration, "The longest first wait between attempts. Later ones grow. Default: 25ms."),
    ],
};
