//! The fields of an access log. Users choose among them by name, since a format string can read any header and
//! Envoy's environment.

use steerway_model::config::formats::{Choice, HeaderName};
use steerway_model::config::{TextFormat, quoted};
use steerway_model::validate::InvalidValue;
use steerway_util::text::names_a_credential;

/// The namespace and the key under which a cluster's metadata names its service.
pub const SERVICE_METADATA: (&str, &str) = ("steerway", "service");

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Traffic {
    Http,
    Tcp,
    Udp,
}

pub(super) struct Field {
    pub(super) name: &'static str,
    /// For HTTP, TCP and UDP. Empty where the field does not exist.
    formats: [&'static str; 3],
}

impl Field {
    const fn all(name: &'static str, format: &'static str) -> Self {
        Self { name, formats: [format; 3] }
    }

    const fn http(name: &'static str, format: &'static str) -> Self {
        Self { name, formats: [format, "", ""] }
    }

    const fn http_and_tcp(name: &'static str, format: &'static str) -> Self {
        Self { name, formats: [format, format, ""] }
    }

    pub(super) fn format(&self, traffic: Traffic) -> Option<&'static str> {
        Some(self.formats[traffic as usize]).filter(|format| !format.is_empty())
    }
}

pub(super) const FIELDS: [Field; 22] = [
    Field::all("time", "%START_TIME%"),
    Field::all("client", "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"),
    Field { name: "protocol", formats: ["%PROTOCOL%", "TCP", "UDP"] },
    Field::http("method", "%REQ(:METHOD)%"),
    Field {
        name: "host",
        formats: ["%REQ(X-ENVOY-ORIGINAL-HOST?:AUTHORITY)%", "%REQUESTED_SERVER_NAME%", ""],
    },
    Field::http("path", "%PATH(NQ:ORIG_OR_PATH)%"),
    Field::http("status", "%RESPONSE_CODE%"),
    Field::http("grpc_status", "%TRAILER(GRPC-STATUS)%"),
    Field::http_and_tcp("flags", "%RESPONSE_FLAGS%"),
    Field { name: "details", formats: ["%RESPONSE_CODE_DETAILS%", "%CONNECTION_TERMINATION_DETAILS%", ""] },
    Field::http("route", "%ROUTE_NAME%"),
    Field {
        name: "service",
        formats: [
            "%CLUSTER_METADATA(steerway:service)%",
            "%CLUSTER_METADATA(steerway:service)%",
            // A UDP session knows only its cluster's name.
            "%DYNAMIC_METADATA(udp.proxy.session:cluster_name)%",
        ],
    },
    Field::all("backend", "%UPSTREAM_HOST%"),
    Field::http_and_tcp("backend_error", "%UPSTREAM_TRANSPORT_FAILURE_REASON%"),
    Field::http_and_tcp("attempts", "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"),
    Field::all("duration_ms", "%DURATION%"),
    Field {
        name: "bytes_received",
        formats: [
            "%BYTES_RECEIVED%",
            "%BYTES_RECEIVED%",
            "%DYNAMIC_METADATA(udp.proxy.session:bytes_received)%",
        ],
    },
    Field {
        name: "bytes_sent",
        formats: ["%BYTES_SENT%", "%BYTES_SENT%", "%DYNAMIC_METADATA(udp.proxy.session:bytes_sent)%"],
    },
    Field::http("user_agent", "%REQ(USER-AGENT):256%"),
    Field::http("request_id", "%REQ(X-REQUEST-ID):128%"),
    Field::http("trace_id", "%TRACE_ID%"),
    Field::http("traceparent", "%REQ(TRACEPARENT):55%"),
];

impl Choice for Field {
    type Value = &'static str;

    const WHAT: &str = "a field of the access log";
    const WORDS: &[(&str, &'static str)] = &{
        let mut words = [("", ""); FIELDS.len()];
        let mut index = 0;
        while index < words.len() {
            words[index] = (FIELDS[index].name, FIELDS[index].name);
            index += 1;
        }
        words
    };
}

pub(super) struct LoggedHeader;

impl TextFormat for LoggedHeader {
    type Value = String;

    fn parse(text: &str) -> Result<String, InvalidValue> {
        if names_a_credential(text) {
            return Err(InvalidValue::new(
                format!("the header {} holds credentials", quoted(text)),
                "leave it out of the log",
            ));
        }
        HeaderName::parse(text)
    }
}
