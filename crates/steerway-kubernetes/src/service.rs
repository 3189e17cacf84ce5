//! Services. Each TCP or UDP port of a Service becomes one service of the model.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use steerway_model::{
    Address, CircuitBreaker, Endpoint, Host, MeshService, Name, Origin, Protocol, Route, ServicePatch,
    SocketProtocol, UpstreamTls, is_on_own_machine,
};
use steerway_policy::Policy;
use steerway_policy::prefer_zone::PreferZone;

use super::object::{ApiResource, ObjectKey, ObjectKind, ObjectMeta};
use super::object_name::ObjectName;
use super::slice::{self, EndpointSlice};
use super::system_roots::SystemRoots;
use super::third_party::{self, AccessRule};
use super::wire;

/// The annotation that names the controller that provisioned an object.
pub(super) const CONTROLLER_ANNOTATION: &str = "steerway/controller";
/// With `true`, the Ingresses of any namespace may use all that the Service answers to their `auth-url`.
pub(super) const AUTH_SERVICE_ANNOTATION: &str = "steerway/auth-service";
const DOMAIN: &str = ".svc.cluster.local:";
/// A Service may have the same port number for TCP and for UDP.
const UDP_SUFFIX: &str = "/udp";
const UPSTREAM_PROTOCOL: &str = "projectcontour.io/upstream-protocol.";

#[derive(Clone, PartialEq)]
pub(super) struct KubeService {
    /// The TCP ports.
    pub(super) ports: Vec<Port>,
    pub(super) udp_ports: Vec<Port>,
    pub(super) is_external_name: bool,
    /// The `externalName`, fully qualified, if it is valid.
    pub(super) external_host: Option<Host>,
    prefers_ipv6: bool,
    prefers_zone: bool,
    pub(super) selector: BTreeMap<String, String>,
    cluster_ips: Vec<IpAddr>,
    pub(super) circuit_breaker: CircuitBreaker,
    /// The addresses at which clients reach the Service, as far as they are known.
    pub(super) addresses: Vec<Host>,
    /// The Gateway controller that provisioned the Service, if any.
    pub(super) controller: Option<String>,
    /// Other controllers apply these to each Ingress that has this Service as a backend.
    pub(super) access_rules: Vec<AccessRule>,
    pub(super) is_auth_service: bool,
    /// What was ignored, and why.
    pub(super) warnings: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Port {
    pub(super) name: String,
    pub(super) number: u16,
    /// The `targetPort`: a number, a name, or null.
    pub(super) target: serde_json::Value,
    /// What its `appProtocol` or its name says that it speaks.
    declared: Option<Protocol>,
    pub(super) protocol: Protocol,
    pub(super) tls: bool,
}

impl Port {
    /// A port that an ExternalName Service does not list.
    pub(super) fn unlisted(number: u16) -> Self {
        Self {
            name: String::new(),
            number,
            target: serde_json::Value::Null,
            declared: None,
            protocol: Protocol::Http,
            tls: false,
        }
    }

    pub(super) fn is_tcp(&self) -> bool {
        self.protocol != Protocol::Udp
    }

    /// In a mesh, a port's name can say that it speaks gRPC or HTTP/2 too.
    pub(super) fn mesh_protocol(&self) -> Protocol {
        self.declared.filter(|declared| declared.is_http2()).unwrap_or(self.protocol)
    }

    fn socket_protocol(&self) -> SocketProtocol {
        if self.protocol == Protocol::Udp { SocketProtocol::Udp } else { SocketProtocol::Tcp }
    }

    pub(super) fn service_name(&self, service: &ObjectKey) -> Name {
        let name = name_of(service, self.number);
        if self.protocol == Protocol::Udp { format!("{name}{UDP_SUFFIX}").into() } else { name }
    }
}

pub(super) fn name_of(service: &ObjectKey, port: u16) -> Name {
    format!("{}.{}{DOMAIN}{port}", service.name, service.namespace).into()
}

pub(crate) fn is_service_name(text: &str) -> bool {
    text.strip_suffix(UDP_SUFFIX).unwrap_or(text).split_once(DOMAIN).is_some_and(|(service, port)| {
        ObjectName::check_name(service).is_ok()
            && service
                .split_once('.')
                .is_some_and(|(_, namespace)| !namespace.is_empty() && !namespace.contains('.'))
            && port.parse::<u16>().is_ok_and(|number| number.to_string() == port)
    })
}

/// The routes that have a port as their parent.
#[derive(Clone, Default)]
pub(super) struct PortRoutes {
    pub(super) of_producer: Option<Arc<[Route]>>,
    /// Those of other namespaces, each for its own callers.
    pub(super) by_consumer: BTreeMap<Name, Arc<[Route]>>,
}

impl ObjectKind for KubeService {
    type Wire = wire::Service;

    const RESOURCE: ApiResource = ApiResource::new("v1", "Service", "services");

    fn from_wire(
        ObjectMeta { annotations, .. }: &ObjectMeta,
        wire::Service { spec, status }: Self::Wire,
    ) -> Self {
        let mut warnings = Vec::new();
        let mut limit = |name: &str| {
            let key = format!("projectcontour.io/{name}");
            let limit = annotations.get(&key)?.trim().parse().ok().filter(|&limit: &u32| limit > 0);
            if limit.is_none() {
                warnings.push(format!("its annotation {key} is ignored: write a whole number above 0"));
            }
            limit
        };
        let circuit_breaker = CircuitBreaker {
            max_connections: limit("max-connections"),
            max_pending_requests: limit("max-pending-requests"),
            max_requests: limit("max-requests"),
            max_retries: limit("max-retries"),
            max_connections_per_host: limit("per-host-max-connections"),
        };
        let is_external_name = spec.r#type == "ExternalName";
        let external_host = is_external_name.then(|| external_host(&spec.external_name));
        Self {
            circuit_breaker,
            ports: spec.ports.iter().filter_map(|listed| port(listed, annotations)).collect(),
            udp_ports: spec.ports.iter().filter_map(udp_port).collect(),
            is_external_name,
            external_host: external_host.and_then(|host| host.map_err(|error| warnings.push(error)).ok()),
            prefers_ipv6: spec.ip_families.first().is_some_and(|family| family == "IPv6"),
            // Without an endpoint on the caller's node, `PreferSameNode` falls back to its zone.
            prefers_zone: matches!(
                &*spec.traffic_distribution,
                "PreferClose" | "PreferSameZone" | "PreferSameNode"
            ),
            selector: spec.selector.clone(),
            cluster_ips: spec.cluster_ips.iter().filter_map(|ip| ip.parse().ok()).collect(),
            controller: annotations.get(CONTROLLER_ANNOTATION).cloned(),
            is_auth_service: annotations.get(AUTH_SERVICE_ANNOTATION).is_some_and(|value| value == "true"),
            addresses: addresses(&spec, status),
            access_rules: third_party::read(annotations, |key| key.starts_with("projectcontour.io/"))
                .access_rules,
            warnings,
        }
    }
}

/// The final dot keeps the resolver from its search list, by which `web.shop` would be another namespace's Service.
fn external_host(written: &str) -> Result<Host, String> {
    let own_machine = || {
        Err("it is an ExternalName service that points to localhost, the proxy's own machine, so that name is not used".into())
    };
    let name = written.trim_end_matches('.');
    match name.parse().map_err(|fix| format!("its externalName is not a host: {fix}"))? {
        Host::Ip(ip) if is_on_own_machine(ip) => own_machine(),
        Host::Dns(name) if ["localhost", "localhost.localdomain"].contains(&&*name) => own_machine(),
        Host::Dns(name) => Ok(Host::Dns(format!("{name}.").into())),
        ip @ Host::Ip(_) => Ok(ip),
    }
}

fn port(port: &wire::Port, annotations: &BTreeMap<String, String>) -> Option<Port> {
    let name = port.name.clone().unwrap_or_default();
    let number = port.number(SocketProtocol::Tcp)?;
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
    let declared = match app_protocol.as_deref().unwrap_or(name.split('-').next().unwrap_or_default()) {
        _ if tls => Some(Protocol::Tcp),
        _ if protocol.is_http2() => Some(protocol),
        "grpc" if name.starts_with("grpc-web") => Some(Protocol::Http),
        "grpc" => Some(Protocol::Grpc),
        "http2" | "h2c" => Some(Protocol::Http2),
        "http" | "ws" | "kubernetes.io/ws" => Some(Protocol::Http),
        "tcp" | "tls" | "https" => Some(Protocol::Tcp),
        _ => app_protocol.map(|_| Protocol::Tcp),
    };
    Some(Port { name, number, target: port.target_port.clone(), declared, protocol, tls })
}

fn udp_port(port: &wire::Port) -> Option<Port> {
    let number = port.number(SocketProtocol::Udp)?;
    Some(Port {
        name: port.name.clone().unwrap_or_default(),
        number,
        target: serde_json::Value::Null,
        declared: None,
        protocol: Protocol::Udp,
        tls: false,
    })
}

fn addresses(spec: &wire::ServiceSpec, status: wire::Status) -> Vec<Host> {
    let parse = |address: &String| if address == "None" { None } else { address.parse().ok() };
    let mut addresses = status.addresses();
    addresses.extend(spec.external_ips.iter().filter_map(parse));
    if addresses.is_empty() && spec.r#type != "LoadBalancer" {
        addresses.extend(spec.cluster_ips.iter().filter_map(parse));
    }
    addresses
}

impl KubeService {
    /// A port that declares nothing is taken for HTTP only if it has routes, and no other port can be meant by them.
    pub(super) fn to_mesh_service(&self, port: &Port, routes: &PortRoutes) -> MeshService {
        let speaks_http = |port: &Port| port.declared.map(|declared| declared != Protocol::Tcp);
        // Anyone can write a consumer route, so it must not change how others reach the Service.
        let is_implied =
            routes.of_producer.is_some() && !self.ports.iter().any(|other| speaks_http(other) == Some(true));
        MeshService {
            addresses: self.cluster_ips.iter().map(|&ip| (ip, port.number).into()).collect(),
            is_http: speaks_http(port).unwrap_or(is_implied),
            consumer_routes: routes.by_consumer.clone(),
            server_name: None,
        }
    }

    pub(super) fn has_port_named(&self, name: &str) -> bool {
        self.ports.iter().chain(&self.udp_ports).any(|port| port.name == name)
    }

    pub(super) fn to_patch<'a>(
        &self,
        key: &ObjectKey,
        port: &Port,
        mut slices: impl Iterator<Item = &'a EndpointSlice> + Clone,
        system_roots: &SystemRoots,
    ) -> ServicePatch {
        let mut patch = ServicePatch {
            origin: Origin::object(format_args!("Service {key}, port {}", port.number)),
            endpoints: Some(Arc::default()),
            protocol: Some(port.protocol),
            circuit_breaker: Some(self.circuit_breaker),
            tls: port.tls.then(Arc::default),
            remarks: self.warnings.clone(),
            ..ServicePatch::default()
        };
        if self.prefers_zone {
            PreferZone(true).attach(&mut patch.policies);
        }
        if let Some(host) = &self.external_host {
            point_to_external_host(
                &mut patch,
                Address { host: host.clone(), port: port.number },
                system_roots,
            );
        } else if !self.is_external_name {
            let endpoints =
                slice::endpoints(slices.clone(), &port.name, port.socket_protocol(), self.prefers_ipv6);
            if endpoints.is_empty() {
                let why = match (slices.any(EndpointSlice::has_endpoints), !self.selector.is_empty()) {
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
fn point_to_external_host(patch: &mut ServicePatch, address: Address, system_roots: &SystemRoots) {
    if let Some(tls) = &mut patch.tls {
        let Some(roots) = system_roots.get() else {
            patch.remarks.push("`serve` has no CA to verify it by; set SSL_CERT_FILE to a PEM file".into());
            return;
        };
        let name = address.host.to_string().trim_end_matches('.').to_owned();
        let server_name = matches!(address.host, Host::Dns(_)).then(|| name.clone());
        *tls = Arc::new(UpstreamTls {
            ca: Some(roots),
            server_name,
            sans: vec![name],
            ..UpstreamTls::default()
        });
    }
    let remark = Some("it is an ExternalName, which Kubernetes does not check".into());
    patch.endpoints = Some([Endpoint { is_untrusted: true, remark, ..Endpoint::at(address) }].into());
}
