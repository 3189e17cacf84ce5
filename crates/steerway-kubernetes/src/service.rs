//! Services. Each TCP port of one is a service of the model.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::foreign::{self, AccessRule};
use super::object::{Key, Kind, Meta, Resource};
use super::slice::{self, Slice};
use super::{Reference, wire};
use steerway_model::{
    Address, CircuitBreaker, Endpoint, Host, Name, Origin, Protocol, ServicePatch, UpstreamTls,
    is_on_own_machine,
};

/// The annotation that names the controller that made an object.
pub(super) const MADE_BY: &str = "steerway/controller";
const DOMAIN: &str = ".svc.cluster.local:";
const UPSTREAM_PROTOCOL: &str = "projectcontour.io/upstream-protocol.";

/// The system's CAs in PEM, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`. They are read on first use.
pub static SYSTEM_ROOTS: OnceLock<Option<Arc<str>>> = OnceLock::new();

fn read_system_roots() -> Option<Arc<str>> {
    let found = rustls_native_certs::load_native_certs();
    found.errors.iter().for_each(|error| tracing::warn!(%error, "cannot read some of the system's CAs"));
    let blocks: Vec<_> = found.certs.iter().map(|der| pem::Pem::new("CERTIFICATE", der.to_vec())).collect();
    (!blocks.is_empty()).then(|| pem::encode_many(&blocks).into())
}

#[derive(Clone, PartialEq)]
pub(super) struct Service {
    pub(super) ports: Vec<Port>,
    pub(super) is_external_name: bool,
    /// Fully qualified, if it is a valid one.
    external_host: Option<Host>,
    prefers_ipv6: bool,
    has_selector: bool,
    circuit_breaker: CircuitBreaker,
    /// Where it is reached from outside, as far as that is known.
    pub(super) addresses: Vec<Host>,
    /// Of a Gateway, if that made it.
    pub(super) controller: Option<String>,
    /// Other controllers apply these to each Ingress that leads here.
    pub(super) access_rules: Vec<AccessRule>,
    /// What was ignored, and why.
    pub(super) flaws: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Port {
    pub(super) name: String,
    pub(super) number: u16,
    protocol: Protocol,
    tls: bool,
}

impl Port {
    /// One that an ExternalName Service does not list.
    pub(super) fn unlisted(number: u16) -> Self {
        Self { name: String::new(), number, protocol: Protocol::Http, tls: false }
    }
}

pub(super) fn name_of(service: &Key, port: u16) -> Name {
    format!("{}.{}{DOMAIN}{port}", service.name, service.namespace).into()
}

pub(crate) fn is_service_name(text: &str) -> bool {
    text.split_once(DOMAIN).is_some_and(|(service, port)| {
        Reference::check_name(service).is_ok()
            && service
                .split_once('.')
                .is_some_and(|(_, namespace)| !namespace.is_empty() && !namespace.contains('.'))
            && port.parse::<u16>().is_ok_and(|number| number.to_string() == port)
    })
}

impl Kind for Service {
    type Wire = wire::Service;

    const RESOURCE: Resource = Resource::new("v1", "Service", "services");

    fn keep(Meta { annotations, .. }: &Meta, wire::Service { spec, status }: Self::Wire) -> Self {
        let mut flaws = Vec::new();
        let mut limit = |name: &str| {
            let key = format!("projectcontour.io/{name}");
            let limit = annotations.get(&key)?.trim().parse().ok().filter(|&limit: &u32| limit > 0);
            if limit.is_none() {
                flaws.push(format!("its annotation {key} is ignored: write a whole number above 0"));
            }
            limit
        };
        let circuit_breaker = CircuitBreaker {
            max_connections: limit("max-connections"),
            max_pending_requests: limit("max-pending-requests"),
            max_requests: limit("max-requests"),
        };
        let is_external_name = spec.r#type == "ExternalName";
        let external_host = is_external_name.then(|| external_host(&spec.external_name));
        Self {
            circuit_breaker,
            ports: spec.ports.iter().filter_map(|listed| port(listed, annotations)).collect(),
            is_external_name,
            external_host: external_host.and_then(|host| host.map_err(|flaw| flaws.push(flaw)).ok()),
            prefers_ipv6: spec.ip_families.first().is_some_and(|family| family == "IPv6"),
            has_selector: !spec.selector.is_empty(),
            controller: annotations.get(MADE_BY).cloned(),
            addresses: addresses(&spec, status),
            access_rules: foreign::read(annotations, |key| key.starts_with("projectcontour.io/"))
                .access_rules,
            flaws,
        }
    }
}

/// The final dot keeps the resolver from its search list, by which `web.shop` would be another namespace's Service.
fn external_host(written: &str) -> Result<Host, String> {
    let own_machine =
        || Err("its externalName is not used, since it leads to the proxy's own machine".into());
    let name = written.trim_end_matches('.');
    match name.parse().map_err(|fix| format!("its externalName is not a host: {fix}"))? {
        Host::Ip(ip) if is_on_own_machine(ip) => own_machine(),
        Host::Dns(name) if &*name == "localhost" => own_machine(),
        Host::Dns(name) => Ok(Host::Dns(format!("{name}.").into())),
        ip @ Host::Ip(_) => Ok(ip),
    }
}

fn port(port: &wire::Port, annotations: &BTreeMap<String, String>) -> Option<Port> {
    let (name, number) = (port.name.clone().unwrap_or_default(), port.tcp_number()?);
    let is_this_port = |listed: &str| listed.parse() == Ok(number) || (listed == name && !name.is_empty());
    let annotated = ["h2", "h2c", "tls"].into_iter().find(|protocol| {
        let listed = annotations.get(&format!("{UPSTREAM_PROTOCOL}{protocol}"));
        listed.is_some_and(|ports| ports.split(',').map(str::trim).any(is_this_port))
    });
    let app_protocol = port.app_protocol.as_deref().map(str::to_ascii_lowercase);
    let (protocol, tls) = match (annotated, app_protocol.as_deref()) {
        (Some("h2c") | None, Some("grpc")) => (Protocol::Grpc, false),
        (Some("h2"), Some("grpc")) => (Protocol::Grpc, true),
        (Some("h2c"), _) | (None, Some("kubernetes.io/h2c" | "h2c" | "http2")) => (Protocol::Http2, false),
        (Some("h2"), _) => (Protocol::Http2, true),
        (Some(_), _) | (None, Some("https" | "kubernetes.io/wss")) => (Protocol::Http, true),
        (None, _) => (Protocol::Http, false),
    };
    Some(Port { name, number, protocol, tls })
}

fn addresses(spec: &wire::ServiceSpec, status: wire::Status) -> Vec<Host> {
    let parse = |address: &String| address.parse().ok().filter(|_| address != "None");
    let mut addresses = status.addresses();
    addresses.extend(spec.external_ips.iter().filter_map(parse));
    if addresses.is_empty() && spec.r#type != "LoadBalancer" {
        addresses.extend(spec.cluster_ips.iter().filter_map(parse));
    }
    addresses
}

impl Service {
    pub(super) fn at_port<'a>(
        &self,
        key: &Key,
        port: &Port,
        mut slices: impl Iterator<Item = &'a Slice> + Clone,
    ) -> ServicePatch {
        let mut patch = ServicePatch {
            origin: Origin::object(format_args!("Service {key}, port {}", port.number)),
            endpoints: Some(Arc::default()),
            protocol: Some(port.protocol),
            circuit_breaker: Some(self.circuit_breaker),
            tls: port.tls.then(Arc::default),
            remarks: self.flaws.clone(),
            ..ServicePatch::default()
        };
        if let Some(host) = &self.external_host {
            point_to_external_host(&mut patch, Address { host: host.clone(), port: port.number });
        } else if !self.is_external_name {
            let endpoints = slice::endpoints(slices.clone(), &port.name, self.prefers_ipv6);
            if endpoints.is_empty() {
                let why = match (slices.any(Slice::has_members), self.has_selector) {
                    (true, _) => "its Pods do not have this port; check the Service's targetPort",
                    (false, true) => {
                        "no running Pod matches its selector: it is scaled to zero, or the labels differ"
                    }
                    (false, false) => "it has no selector, and no EndpointSlice lists an address for it",
                };
                patch.remarks.insert(0, why.into());
            }
            patch.endpoints = Some(endpoints.into());
        }
        patch
    }
}

/// A host that cannot be verified gets no requests.
fn point_to_external_host(patch: &mut ServicePatch, address: Address) {
    if let Some(tls) = &mut patch.tls {
        let Some(roots) = SYSTEM_ROOTS.get_or_init(read_system_roots).clone() else {
            patch.remarks.push("`serve` has no CA to verify it by; set SSL_CERT_FILE to a PEM file".into());
            return;
        };
        let name = address.host.to_string().trim_end_matches('.').to_owned();
        let server_name = matches!(address.host, Host::Dns(_)).then(|| name.clone());
        *tls = Arc::new(UpstreamTls { ca: Some(roots), server_name, sans: vec![name], identity: None });
    }
    patch.endpoints = Some([Endpoint { is_untrusted: true, ..Endpoint::at(address) }].into());
}
