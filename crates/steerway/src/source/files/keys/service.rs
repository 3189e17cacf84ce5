//! The keys of `services.NAME`.

use std::ops::RangeInclusive;

use super::Kind::{Boolean, Duration, Either, List, Map, Number, Text, Word};
use super::{ROUTE, Shape, key, required, words};
use crate::model::{Balancer, Health, Protocol};

pub(crate) const BALANCERS: &[(&str, &Balancer)] = &[
    ("round_robin", &Balancer::RoundRobin),
    ("least_request", &Balancer::LeastRequest),
    ("ring_hash", &Balancer::RingHash { header: None }),
];
pub(crate) const STATES_OF_HEALTH: &[(&str, Health)] =
    &[("healthy", Health::Healthy), ("unhealthy", Health::Unhealthy), ("draining", Health::Draining)];

pub(crate) const MAX_REQUESTS: RangeInclusive<u32> = 1..=1_000_000_000;
pub(crate) const CONSECUTIVE_FAILURES: RangeInclusive<u32> = 1..=1_000_000;
/// gRPC ejects above the figure, not at it, so 100 would never.
pub(crate) const FAILURE_PERCENT: RangeInclusive<u32> = 1..=99;
pub(crate) const EJECTED_PERCENT: RangeInclusive<u32> = 1..=100;
pub(crate) const THRESHOLD: RangeInclusive<u32> = 1..=1000;

pub(crate) const SERVICE: Shape = Shape {
    id: "service",
    called: "a service",
    keys: &[
        key(
            "protocol",
            Word(|| words(Protocol::NAMES)),
            "What the backends speak. Default: http, which is 1.1.",
        ),
        key("endpoints", List(&Either(&[Text, Map(&ENDPOINT)])), "The backends, each `host:port` or a map."),
        key("failover", List(&Text), "In place of `endpoints`: up to 8 services, the preferred one first."),
        key("zone", Text, "The zone of the endpoints that have none."),
        key(
            "balancer",
            Word(|| words(BALANCERS)),
            "How a backend is picked. Default: least_request in Envoy, round_robin in gRPC.",
        ),
        key("hash_header", Text, "The header that `ring_hash` hashes."),
        key("connect_timeout", Duration, "For one connection attempt. Default: 1.2s, or 1.8s with `tls`."),
        key(
            "max_requests",
            Number(MAX_REQUESTS),
            "The most under way from one client. Default: no limit in Envoy, 1024 in gRPC.",
        ),
        key(
            "outlier_detection",
            Either(&[Boolean, Map(&OUTLIER_DETECTION)]),
            "Takes out backends that fail. Default: briefly, and only in Envoy.",
        ),
        key("health_check", Either(&[Boolean, Map(&HEALTH_CHECK)]), "Has Envoy check each backend."),
        key("tls", Map(&BACKEND_TLS), "TLS to the backends. Default: plain text."),
        key("routes", List(&Map(&ROUTE)), "For gRPC clients that dial `xds:///NAME`. The first match wins."),
    ],
};

pub(crate) const ENDPOINT: Shape = Shape {
    id: "endpoint",
    called: "an endpoint",
    keys: &[
        required("address", Text, "`host:port`. The host is an IP address or a DNS name."),
        key("weight", Number(1..=u16::MAX as u32), "Its share of requests. Default: 1."),
        key("zone", Text, "Shown as its locality. It does not steer requests."),
        key("priority", Number(0..=u32::MAX), "The lowest is used first, and the next when those fail."),
        key("health", Word(|| words(STATES_OF_HEALTH)), "Only `healthy`, the default, gets new requests."),
    ],
};

pub(crate) const OUTLIER_DETECTION: Shape = Shape {
    id: "outlier_detection",
    called: "`outlier_detection`",
    keys: &[
        key("consecutive_failures", Number(CONSECUTIVE_FAILURES), "So many in a row eject. Default: 5."),
        key(
            "failure_percent",
            Number(FAILURE_PERCENT),
            "The share in one interval that ejects. Default: 85.",
        ),
        key("interval", Duration, "How often shares are judged. Default: 5s."),
        key("ejection_time", Duration, "How long a backend stays out the first time. Default: 10s."),
        key(
            "max_ejected_percent",
            Number(EJECTED_PERCENT),
            "The most that may be out. Default: all, or 80 with `health_check`.",
        ),
    ],
};

pub(crate) const HEALTH_CHECK: Shape = Shape {
    id: "health_check",
    called: "`health_check`",
    keys: &[
        key("path", Text, "Makes the check an HTTP request that must get 200."),
        key("host", Text, "The host of the request. Default: the service's name."),
        key("service", Text, "The name that gRPC's check asks about. Default: the whole server."),
        key("interval", Duration, "Between checks. Default: 5s."),
        key("timeout", Duration, "For one check. Default: 2s."),
        key("healthy_threshold", Number(THRESHOLD), "Passes in a row that bring it back. Default: 1."),
        key("unhealthy_threshold", Number(THRESHOLD), "Failures in a row that take it out. Default: 2."),
    ],
};

pub(crate) const BACKEND_TLS: Shape = Shape {
    id: "backend_tls",
    called: "a service's `tls`",
    keys: &[
        required("ca", Text, "A PEM file of the CAs to trust."),
        key("server_name", Text, "Sent as SNI, and what backends must show. Default: their one DNS name."),
        key("sans", List(&Text), "Names of which a backend must show one. Default: `server_name`."),
        key("cert", Text, "A PEM file of the callers' own certificate, for mutual TLS."),
        key("key", Text, "A PEM file of that certificate's private key."),
    ],
};
