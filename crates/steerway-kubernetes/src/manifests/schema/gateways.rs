//! The shapes of Gateway API's kinds other than routes, and of Steerway's policies.

use serde_json::Value;

use super::names::*;
use super::references::*;
use super::shape::Shape::{self, *};
use super::shape::{Field, defaulted, ensure, items, optional, required, text};

pub(super) const GATEWAY_CLASS: &[Field] = &[required(
    "spec",
    Object(&[
        required("controllerName", Text(is_controller_name, "a domain, `/` and a name")),
        optional("description", TEXT),
        optional("parametersRef", REFERENCE),
    ]),
)];

fn is_controller_name(text: &str) -> bool {
    text.split_once('/').is_some_and(|(domain, name)| is_dns_name(domain) && !name.is_empty())
}

pub(super) const GATEWAY: &[Field] = &[required(
    "spec",
    Object(&[
        required("gatewayClassName", NON_EMPTY),
        LISTENERS,
        optional("addresses", List(&ADDRESS, 0, 16)),
        optional("allowedListeners", Object(&[defaulted("namespaces", LISTENER_NAMESPACES, "{}")])),
        optional("defaultScope", OneOf(&["All", "None"])),
        optional("infrastructure", INFRASTRUCTURE),
        optional("tls", GATEWAY_TLS),
    ]),
)];

pub(super) const LISTENER_SET: &[Field] = &[required(
    "spec",
    Object(&[required("parentRef", Object(&[PARENT_GROUP, PARENT_KIND, NAME, NAMESPACE])), LISTENERS]),
)];

const ADDRESS: Shape =
    Checked(&Object(&[defaulted("type", NON_EMPTY, "IPAddress"), optional("value", TEXT)]), |address| {
        let is_valid = address["type"] != "IPAddress" || address["value"].as_str().is_none_or(is_ip);
        ensure(is_valid, "must have an IP address as its value, or another `type`")
    });

const INFRASTRUCTURE: Shape = Object(&[
    optional("labels", TEXT_MAP),
    optional("annotations", TEXT_MAP),
    optional("parametersRef", LOCAL_REFERENCE),
]);

const SELECTOR: Field = optional(
    "selector",
    Object(&[
        optional("matchLabels", TEXT_MAP),
        optional("matchExpressions", List(&EXPRESSION, 0, usize::MAX)),
    ]),
);
const EXPRESSION: Shape = Object(&[
    required("key", TEXT),
    required("operator", TEXT),
    optional("values", List(&TEXT, 0, usize::MAX)),
]);
const LISTENER_NAMESPACES: Shape =
    Object(&[defaulted("from", OneOf(&["All", "Selector", "Same", "None"]), "None"), SELECTOR]);
const ALLOWED_ROUTES: Shape = Object(&[
    defaulted(
        "namespaces",
        Object(&[defaulted("from", OneOf(&["All", "Selector", "Same"]), "Same"), SELECTOR]),
        "{}",
    ),
    optional("kinds", List(&Object(&[PARENT_GROUP, required("kind", KIND)]), 0, 8)),
]);

const SECRET_REFERENCE: Shape = Object(&[CORE_GROUP, defaulted("kind", KIND, "Secret"), NAME, NAMESPACE]);

const LISTENERS: Field =
    required("listeners", Checked(&List(&Checked(&LISTENER, listener), 1, 64), listeners));

const LISTENER: Shape = Object(&[
    required("name", DNS_NAME),
    optional("hostname", HOST),
    required("port", PORT),
    required("protocol", NON_EMPTY),
    optional("tls", Checked(&LISTENER_TLS, listener_tls)),
    defaulted("allowedRoutes", ALLOWED_ROUTES, "{}"),
]);

const LISTENER_TLS: Shape = Object(&[
    defaulted("mode", OneOf(&["Terminate", "Passthrough"]), "Terminate"),
    optional("certificateRefs", List(&SECRET_REFERENCE, 0, 64)),
    optional("options", TEXT_MAP),
]);

fn listener_tls(tls: &Value) -> Result<(), &'static str> {
    let has_options = tls["options"].as_object().is_some_and(|options| !options.is_empty());
    let has_certificate = has_options || !items(&tls["certificateRefs"]).is_empty();
    ensure(tls["mode"] != "Terminate" || has_certificate, "must have `certificateRefs` in the mode Terminate")
}

fn listener(listener: &Value) -> Result<(), &'static str> {
    let tls = &listener["tls"];
    match text(&listener["protocol"]) {
        "HTTP" | "TCP" | "UDP" if !tls.is_null() => Err("must not have `tls` with this protocol"),
        "TCP" | "UDP" if !listener["hostname"].is_null() => {
            Err("must not have `hostname` with this protocol")
        }
        "HTTPS" if tls["mode"] == "Passthrough" => {
            Err("must have the TLS mode Terminate with the protocol HTTPS")
        }
        "TLS" if tls.is_null() => Err("must have `tls` with the protocol TLS"),
        _ => Ok(()),
    }
}

fn listeners(all: &Value) -> Result<(), &'static str> {
    ensure(are_distinct(all, &["name"]), "must give each listener a name of its own")?;
    ensure(
        are_distinct(all, &["port", "protocol", "hostname"]),
        "must not repeat a port, protocol and hostname",
    )
}

const GATEWAY_TLS: Shape = Object(&[
    optional("backend", Object(&[optional("clientCertificateRef", SECRET_REFERENCE)])),
    optional("frontend", Object(&[required("default", FRONTEND_TLS), optional("perPort", PER_PORT)])),
]);

const PER_PORT: Shape =
    Checked(&List(&Object(&[required("port", PORT), required("tls", FRONTEND_TLS)]), 0, 64), |all| {
        ensure(are_distinct(all, &["port"]), "must not repeat a port")
    });

const FRONTEND_TLS: Shape = Object(&[optional(
    "validation",
    Object(&[
        required("caCertificateRefs", List(&REFERENCE, 1, 16)),
        defaulted("mode", OneOf(&["AllowValidOnly", "AllowInsecureFallback"]), "AllowValidOnly"),
    ]),
)]);

pub(super) const REFERENCE_GRANT: &[Field] = &[required(
    "spec",
    Object(&[required("from", List(&GRANT_FROM, 1, 16)), required("to", List(&GRANT_TO, 1, 16))]),
)];

const GRANT_FROM: Shape =
    Object(&[required("group", GROUP), required("kind", KIND), required("namespace", DNS_LABEL)]);
const GRANT_TO: Shape =
    Object(&[required("group", GROUP), required("kind", KIND), optional("name", NON_EMPTY)]);

pub(super) const BACKEND_TLS_POLICY: &[Field] = &[required(
    "spec",
    Object(&[
        required(
            "targetRefs",
            List(&Object(&[required("group", GROUP), required("kind", KIND), NAME, SECTION]), 1, 16),
        ),
        required("validation", Checked(&BACKEND_VALIDATION, backend_validation)),
        optional("options", TEXT_MAP),
    ]),
)];

const BACKEND_VALIDATION: Shape = Object(&[
    required("hostname", DNS_NAME),
    optional("caCertificateRefs", List(&LOCAL_REFERENCE, 0, 8)),
    optional("wellKnownCACertificates", NON_EMPTY),
    optional("subjectAltNames", List(&Checked(&ALT_NAME, alt_name), 0, 5)),
]);

const ALT_NAME: Shape = Object(&[
    required("type", OneOf(&["Hostname", "URI"])),
    optional("hostname", HOST),
    optional("uri", NON_EMPTY),
]);

fn backend_validation(validation: &Value) -> Result<(), &'static str> {
    ensure(
        items(&validation["caCertificateRefs"]).is_empty() != validation["wellKnownCACertificates"].is_null(),
        "must have either `caCertificateRefs` or `wellKnownCACertificates`",
    )
}

fn alt_name(name: &Value) -> Result<(), &'static str> {
    let is_uri = name["type"] == "URI";
    ensure(
        name["hostname"].is_null() == is_uri && name["uri"].is_null() != is_uri,
        "must have only the field of its `type`",
    )
}

/// The API server validates only the targets of Steerway's policies. The controller reads their other keys.
macro_rules! policy {
    ($groups:expr, $kinds:expr) => {
        &[required(
            "spec",
            OpenObject(&[required(
                "targetRefs",
                List(
                    &Object(&[
                        optional("group", OneOf(&$groups)),
                        required("kind", OneOf(&$kinds)),
                        NAME,
                        optional("sectionName", NON_EMPTY),
                    ]),
                    1,
                    16,
                ),
            )]),
        )]
    };
}

pub(super) const ROUTE_POLICY: &[Field] = policy!(
    [GATEWAY_GROUP, "networking.k8s.io"],
    ["Gateway", "ListenerSet", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "Ingress"]
);
pub(super) const LISTENER_POLICY: &[Field] = policy!([GATEWAY_GROUP], ["Gateway"]);
pub(super) const SERVICE_POLICY: &[Field] = policy!([""], ["Service"]);
