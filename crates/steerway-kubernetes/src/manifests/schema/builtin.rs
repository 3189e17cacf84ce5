//! The shapes of the built-in kinds. In these, an empty text is the same as an absent one.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::names::*;
use super::shape::Shape::{self, *};
use super::shape::{Field, defaulted, ensure, items, optional, required, text};

const MANY: usize = usize::MAX;
const KEY_FORM: &str = "a name of at most 63 letters, digits, `-`, `_` and `.`, after an optional `DOMAIN/`";
const LABEL_OR_EMPTY: Shape = Text(|name| name.is_empty() || is_dns_label(name), LABEL_FORM);
const PROTOCOL: Field = defaulted("protocol", OneOf(&["TCP", "UDP", "SCTP", ""]), "TCP");

/// `apiVersion` and `kind` have been checked. A status is ignored when an object is applied.
pub(super) const COMMON: &[Field] = &[
    optional("apiVersion", Dropped),
    optional("kind", Dropped),
    required("metadata", METADATA),
    optional("status", Dropped),
];

const METADATA: Shape = Object(&[
    required("name", DNS_NAME),
    optional("namespace", LABEL_OR_EMPTY),
    optional(
        "labels",
        MapOf(
            &Text(is_qualified_name, KEY_FORM),
            &Text(is_label_value, "a map of values with at most 63 letters, digits, `-`, `_` and `.`"),
        ),
    ),
    optional(
        "annotations",
        MapOf(&Text(|key| is_qualified_name(&key.to_ascii_lowercase()), KEY_FORM), &TEXT),
    ),
    optional("creationTimestamp", TEXT),
    optional("deletionGracePeriodSeconds", Dropped),
    optional("deletionTimestamp", Dropped),
    optional("finalizers", Dropped),
    optional("generateName", Dropped),
    optional("generation", Dropped),
    optional("managedFields", Dropped),
    optional("ownerReferences", Dropped),
    optional("resourceVersion", Dropped),
    optional("selfLink", Dropped),
    // A Gateway's identity has its UID.
    optional("uid", TEXT),
]);

pub(super) fn has_label_as_name(object: &Value) -> Result<(), &'static str> {
    ensure(
        is_dns_label(text(&object["metadata"]["name"])),
        "must have a name of at most 63 characters, without `.`",
    )
}

pub(super) const NAMESPACE: &[Field] = &[optional("spec", Dropped)];

const DATA_KEY: Shape = Text(
    |key| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)),
    "a name of letters, digits, `-`, `_` and `.`",
);
const BASE64: Shape = Text(
    |text| BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).is_ok(),
    "a map of values in base64; plain text goes in `stringData`",
);

pub(super) const CONFIG_MAP: &[Field] = &[
    optional("data", MapOf(&DATA_KEY, &TEXT)),
    optional("binaryData", Dropped),
    optional("immutable", Boolean),
];

pub(super) const SECRET: &[Field] = &[
    optional("type", TEXT),
    optional("data", MapOf(&DATA_KEY, &BASE64)),
    optional("stringData", MapOf(&DATA_KEY, &TEXT)),
    optional("immutable", Boolean),
];

pub(super) fn secret_has_its_keys(secret: &Value) -> Result<(), &'static str> {
    let has = |key| !secret["data"][key].is_null() || !secret["stringData"][key].is_null();
    let is_tls = secret["type"] == "kubernetes.io/tls";
    ensure(!is_tls || (has("tls.crt") && has("tls.key")), "must have the keys `tls.crt` and `tls.key`")
}

pub(super) const SERVICE: &[Field] = &[required("spec", Checked(&SERVICE_SPEC, service_spec))];

const SERVICE_SPEC: Shape = Object(&[
    defaulted("type", OneOf(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName", ""]), "ClusterIP"),
    optional("ports", Checked(&List(&SERVICE_PORT, 0, MANY), service_ports)),
    optional("selector", TEXT_MAP),
    optional("clusterIP", TEXT),
    optional("clusterIPs", List(&TEXT, 0, 2)),
    optional("externalIPs", List(&TEXT, 0, MANY)),
    optional("externalName", TEXT),
    optional("ipFamilies", List(&OneOf(&["IPv4", "IPv6"]), 0, 2)),
    optional("allocateLoadBalancerNodePorts", Dropped),
    optional("externalTrafficPolicy", Dropped),
    optional("healthCheckNodePort", Dropped),
    optional("internalTrafficPolicy", Dropped),
    optional("ipFamilyPolicy", Dropped),
    optional("loadBalancerClass", Dropped),
    optional("loadBalancerIP", Dropped),
    optional("loadBalancerSourceRanges", Dropped),
    optional("publishNotReadyAddresses", Dropped),
    optional("sessionAffinity", Dropped),
    optional("sessionAffinityConfig", Dropped),
    optional("trafficDistribution", TEXT),
]);

const SERVICE_PORT: Shape = Object(&[
    optional("name", LABEL_OR_EMPTY),
    required("port", PORT),
    PROTOCOL,
    optional("appProtocol", TEXT),
    optional("targetPort", Dropped),
    optional("nodePort", Dropped),
]);

fn service_spec(spec: &Value) -> Result<(), &'static str> {
    if spec["type"] == "ExternalName" {
        let name = text(&spec["externalName"]);
        return ensure(
            is_dns_name(name.strip_suffix('.').unwrap_or(name)),
            "must have a host name as `externalName`",
        );
    }
    let is_headless = spec["clusterIP"] == "None" || spec["clusterIPs"][0] == "None";
    ensure(
        is_headless || !items(&spec["ports"]).is_empty(),
        "must have `ports`, unless the Service is headless",
    )
}

fn service_ports(ports: &Value) -> Result<(), &'static str> {
    let ports = items(ports);
    let names: HashSet<_> = ports.iter().map(|port| text(&port["name"])).collect();
    let sockets: HashSet<_> =
        ports.iter().map(|port| (port["port"].as_i64(), text(&port["protocol"]))).collect();
    let are_named = names.len() == ports.len() && !names.contains("");
    ensure(ports.len() < 2 || are_named, "must give each port a name of its own")?;
    ensure(sockets.len() == ports.len(), "must not have a port twice for one protocol")
}

pub(super) const ENDPOINT_SLICE: &[Field] = &[
    required("addressType", OneOf(&["IPv4", "IPv6", "FQDN"])),
    optional("endpoints", List(&ENDPOINT, 0, 1000)),
    optional("ports", List(&SLICE_PORT, 0, MANY)),
];

const SLICE_PORT: Shape = Object(&[
    optional("name", LABEL_OR_EMPTY),
    optional("port", Integer(i32::MIN as i64, i32::MAX as i64)),
    PROTOCOL,
    optional("appProtocol", TEXT),
]);

const ENDPOINT: Shape = Object(&[
    required("addresses", List(&TEXT, 1, 100)),
    optional(
        "conditions",
        Object(&[optional("ready", Boolean), optional("serving", Boolean), optional("terminating", Boolean)]),
    ),
    optional("zone", TEXT),
    optional("targetRef", OpenObject(&[optional("name", TEXT)])),
    optional("deprecatedTopology", Dropped),
    optional("hints", Dropped),
    optional("hostname", Dropped),
    optional("nodeName", Dropped),
]);

pub(super) const INGRESS_CLASS: &[Field] =
    &[required("spec", Object(&[required("controller", NON_EMPTY), optional("parameters", Dropped)]))];

pub(super) const INGRESS: &[Field] = &[required("spec", Checked(&INGRESS_SPEC, ingress_spec))];

const INGRESS_SPEC: Shape = Object(&[
    optional("ingressClassName", DNS_NAME),
    optional("defaultBackend", INGRESS_BACKEND),
    optional("rules", List(&INGRESS_RULE, 0, MANY)),
    optional("tls", List(&INGRESS_TLS, 0, MANY)),
]);

const INGRESS_TLS: Shape = Object(&[
    optional("hosts", List(&Text(is_host, HOST_FORM), 0, MANY)),
    optional("secretName", Text(|name| name.is_empty() || is_dns_name(name), NAME_FORM)),
]);

const INGRESS_RULE: Shape = Object(&[
    optional("host", Text(|host| host.is_empty() || (is_host(host) && !is_ip(host)), HOST_FORM)),
    optional("http", Object(&[required("paths", List(&Checked(&INGRESS_PATH, ingress_path), 1, MANY))])),
]);

const INGRESS_PATH: Shape = Object(&[
    optional("path", TEXT),
    required("pathType", OneOf(&["Exact", "Prefix", "ImplementationSpecific"])),
    required("backend", INGRESS_BACKEND),
]);

const INGRESS_BACKEND: Shape = Checked(
    &Object(&[
        optional("service", Object(&[required("name", DNS_LABEL), required("port", BACKEND_PORT)])),
        optional(
            "resource",
            Object(&[optional("apiGroup", TEXT), required("kind", TEXT), required("name", TEXT)]),
        ),
    ]),
    |backend| {
        ensure(
            backend["service"].is_null() != backend["resource"].is_null(),
            "must have either `service` or `resource`",
        )
    },
);

const BACKEND_PORT: Shape =
    Checked(&Object(&[optional("name", LABEL_OR_EMPTY), optional("number", Integer(0, 65535))]), |port| {
        let has_number = port["number"].as_i64().is_some_and(|number| number > 0);
        ensure(has_number == text(&port["name"]).is_empty(), "must have either `name` or `number`")
    });

fn ingress_spec(spec: &Value) -> Result<(), &'static str> {
    let has_routes = !items(&spec["rules"]).is_empty() || !spec["defaultBackend"].is_null();
    ensure(has_routes, "must have `rules` or `defaultBackend`")
}

fn ingress_path(entry: &Value) -> Result<(), &'static str> {
    let path = text(&entry["path"]);
    if entry["pathType"] == "ImplementationSpecific" {
        return ensure(path.is_empty() || path.starts_with('/'), "must have a path that starts with `/`");
    }
    normalised_path(path)
}

/// The rule for exact paths and prefixes, in an Ingress and in an HTTPRoute.
pub(super) fn normalised_path(path: &str) -> Result<(), &'static str> {
    ensure(path.starts_with('/'), "must have a path that starts with `/`")?;
    let has_dots = path.split('/').any(|segment| matches!(segment, "." | ".."));
    let has_odd_slash = ["//", "%2f", "%2F"].iter().any(|slash| path.contains(slash));
    ensure(!has_dots && !has_odd_slash, "must have a path without `//`, `%2F`, and the segments `.` and `..`")
}

pub(super) fn ingress_has_one_class(ingress: &Value) -> Result<(), &'static str> {
    let annotated = &ingress["metadata"]["annotations"]["kubernetes.io/ingress.class"];
    let named = &ingress["spec"]["ingressClassName"];
    ensure(
        annotated.is_null() || named.is_null() || annotated == named,
        "must not name different classes in `ingressClassName` and `kubernetes.io/ingress.class`",
    )
}
