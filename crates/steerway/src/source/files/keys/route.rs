//! The keys of a route.

use std::ops::RangeInclusive;

use super::Kind::{Duration, Either, List, Map, Named, Number, Text, Word};
use super::{Kind, Shape, key, required, words};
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

pub(super) const TARGETS: Kind = Either(&[Text, Named(&Number(TARGET_WEIGHT))]);

pub(crate) const ROUTE: Shape = Shape {
    id: "route",
    called: "a route",
    keys: &[
        key("match", Map(&MATCH), "The requests that it takes. Default: all."),
        required("to", TARGETS, "A service, or a map of services to weights."),
        key("timeout", Duration, "For the whole request; 0s is none. Default: 15s, or gRPC's deadline."),
        key("retry", Map(&RETRY), "Default: up to 3 tries of a request that never reached a backend."),
    ],
};

pub(crate) const MATCH: Shape = Shape {
    id: "match",
    called: "`match`",
    keys: &[
        key("hosts", List(&Text), "Hosts, or such as `*.example.com`. Letter case and port do not count."),
        key("path", Text, "The whole path."),
        key("path_prefix", Text, "The start of the path."),
        key("path_regex", Text, "An RE2 regex that matches the whole path."),
        key("headers", Named(&Text), "Headers that must all be there, with exactly these values."),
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
    ],
};
