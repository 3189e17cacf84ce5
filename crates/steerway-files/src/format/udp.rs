//! The keys that do not go with `protocol: udp`.

use steerway_model::config::{Fields, Reader, Section};

pub(super) fn prepare_listener(fields: &mut Fields, reader: &mut Reader) {
    reader.context.section = Section::UdpListener;
    reader.exclude(fields, "routes", "are for HTTP and TLS", "give a udp listener `to: SERVICE`");
    reader.exclude(
        fields,
        "tls",
        "does not work over UDP",
        "remove it: DTLS and QUIC pass through as they are",
    );
    reader.exclude(fields, "proxy_protocol", "does not work over UDP", "remove it");
    reader.require(*fields, "to", "SERVICE");
}

pub(super) fn prepare_service(fields: &mut Fields, reader: &mut Reader) {
    let for_checks = "remove it; if the backends serve TCP on the same port, write `protocol: tcp`, which a udp listener can use too";
    for (key, reason, fix) in [
        ("tls", "does not work over UDP", "remove it"),
        ("proxy_protocol", "does not work over UDP", "remove it"),
        ("connect_timeout", "does nothing for udp, which has no connections", "remove it"),
        ("outlier_detection", "does nothing for udp, where Envoy sees no failures", "remove it"),
        ("health_check", "uses TCP, and this service speaks udp", for_checks),
        ("routes", "are for gRPC clients, and this service speaks udp", "set `protocol: grpc`"),
    ] {
        reader.exclude(fields, key, reason, fix);
    }
}
