//! The keys of `proxies.NAME`.

use super::Kind::{List, Map, Resource, Text, Word};
use super::{ROUTE, Shape, TARGETS, key, required, words};

/// How far a listener looks into a connection.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reads {
    Requests,
    Nothing,
    ServerName,
}

pub(crate) const LISTENER_PROTOCOLS: &[(&str, Reads)] =
    &[("http", Reads::Requests), ("tcp", Reads::Nothing), ("tls", Reads::ServerName)];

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
            "Default: http, which takes HTTP/2 and gRPC too. `tls` routes connections by their server name.",
        ),
        key(
            "tls",
            Map(&LISTENER_TLS),
            "The certificate that it shows. Without it, a `tls` listener passes the handshake on.",
        ),
        key("routes", List(&Map(&ROUTE)), "For `http` and `tls`. The first match wins."),
        key("to", TARGETS, "For `tcp`: a service, or a map of services to weights."),
    ],
};

pub(crate) const LISTENER_TLS: Shape = Shape {
    id: "listener_tls",
    called: "a listener's `tls`",
    keys: &[
        required("cert", Text, "A PEM file of the certificate and its chain."),
        required("key", Text, "A PEM file of its private key."),
        key("client_ca", Text, "A PEM file of CAs. A client must then show a certificate from one."),
    ],
};
