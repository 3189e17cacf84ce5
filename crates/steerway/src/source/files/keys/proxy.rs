//! The keys of `proxies.NAME`.

use super::Kind::{List, Map, Resource, Text, Word};
use super::{ROUTE, Shape, TARGETS, key, required, words};

/// Each says whether it is TCP.
pub(crate) const LISTENER_PROTOCOLS: &[(&str, bool)] = &[("http", false), ("tcp", true)];

pub(crate) const PROXY: Shape = Shape {
    id: "proxy",
    called: "a proxy",
    keys: &[
        key("listeners", List(&Map(&LISTENER)), "The addresses that it serves."),
        key("identities", List(&Text), "The certificate SANs that may take this proxy's view and keys."),
        key("resources", List(&Resource), "Resources in Envoy's own format, for this proxy."),
    ],
};

pub(crate) const LISTENER: Shape = Shape {
    id: "listener",
    called: "a listener",
    keys: &[
        required("address", Text, "`ip:port`."),
        key(
            "protocol",
            Word(|| words(LISTENER_PROTOCOLS)),
            "Default: http, which takes HTTP/2 and gRPC too.",
        ),
        key("tls", Map(&LISTENER_TLS), "The certificate that it shows. Default: plain text."),
        key("routes", List(&Map(&ROUTE)), "For `http`. The first match wins, and without one it is 404."),
        key("to", TARGETS, "For `tcp`: a service, or a map of services to weights."),
    ],
};

pub(crate) const LISTENER_TLS: Shape = Shape {
    id: "listener_tls",
    called: "a listener's `tls`",
    keys: &[
        required("cert", Text, "A PEM file of the certificate and its chain."),
        required("key", Text, "A PEM file of its private key."),
    ],
};
