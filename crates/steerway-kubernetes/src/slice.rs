//! EndpointSlices, and how those of a Service merge into the endpoints of one port.

use std::collections::HashSet;
use std::net::IpAddr;
use std::sync::LazyLock;

use steerway_model::{Address, Endpoint, Health, Host, Name, Service, SocketProtocol};

use super::object::{ApiResource, ObjectKind, ObjectMeta};
use super::wire;

const SERVICE_LABEL: &str = "kubernetes.io/service-name";
/// The remark of most endpoints, which share one copy.
static READY: LazyLock<Name> = LazyLock::new(|| "Kubernetes marks it ready".into());

#[derive(Clone, PartialEq)]
pub(super) struct EndpointSlice {
    pub(super) service: Option<Name>,
    /// The TCP and UDP ports, by the name of the Service's port.
    ports: Vec<(String, SocketProtocol, u16)>,
    endpoints: Vec<SliceEndpoint>,
}

#[derive(Clone, PartialEq)]
struct SliceEndpoint {
    ip: IpAddr,
    readiness: Readiness,
    zone: Option<Name>,
    pod: Option<Name>,
}

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Readiness {
    Ready,
    /// Terminating, but still serving.
    Terminating,
    NotReady,
}

impl EndpointSlice {
    pub(super) fn has_endpoints(&self) -> bool {
        !self.endpoints.is_empty()
    }

    pub(super) fn has_ready_endpoint(&self) -> bool {
        self.endpoints.iter().any(|endpoint| endpoint.readiness == Readiness::Ready)
    }
}

impl ObjectKind for EndpointSlice {
    type Wire = wire::EndpointSlice;

    const RESOURCE: ApiResource = ApiResource::new("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");

    fn from_wire(meta: &ObjectMeta, slice: Self::Wire) -> Self {
        let port = |port: wire::Port| {
            [SocketProtocol::Tcp, SocketProtocol::Udp].into_iter().find_map(|protocol| {
                Some((port.name.clone().unwrap_or_default(), protocol, port.number(protocol)?))
            })
        };
        // The API gives no meaning to the type FQDN.
        let has_ips = matches!(&*slice.address_type, "IPv4" | "IPv6");
        let endpoints = if has_ips { slice.endpoints } else { None };
        Self {
            service: meta.labels.get(SERVICE_LABEL).map(|name| name.as_str().into()),
            ports: slice.ports.into_iter().flatten().filter_map(port).collect(),
            endpoints: endpoints.into_iter().flatten().filter_map(read_endpoint).collect(),
        }
    }
}

fn read_endpoint(endpoint: wire::Endpoint) -> Option<SliceEndpoint> {
    let conditions = endpoint.conditions;
    let readiness = match (conditions.ready, conditions.serving, conditions.terminating) {
        (None | Some(true), ..) => Readiness::Ready,
        (_, None | Some(true), Some(true)) => Readiness::Terminating,
        _ => Readiness::NotReady,
    };
    Some(SliceEndpoint {
        // The API gives a meaning only to the first address.
        ip: endpoint.addresses.first()?.parse().ok()?,
        readiness,
        zone: endpoint.zone,
        pod: endpoint.target_ref.name,
    })
}

/// A dual-stack Pod gets only the address of the Service's primary IP family.
pub(super) fn endpoints<'a>(
    slices: impl Iterator<Item = &'a EndpointSlice>,
    port_name: &str,
    protocol: SocketProtocol,
    prefers_ipv6: bool,
) -> Vec<Endpoint> {
    let endpoints = slices.flat_map(|slice| {
        let port = slice.ports.iter().find(|(name, own, _)| name == port_name && *own == protocol);
        port.into_iter().flat_map(|(.., port)| slice.endpoints.iter().map(|endpoint| (endpoint, *port)))
    });
    let mut endpoints: Vec<_> = endpoints.collect();
    // An endpoint that moves between slices may be in both for a while.
    endpoints
        .sort_unstable_by_key(|&(endpoint, port)| (endpoint.ip, port, endpoint.readiness, &endpoint.zone));
    endpoints.dedup_by_key(|(endpoint, port)| (endpoint.ip, *port));
    let is_preferred = |endpoint: &SliceEndpoint| endpoint.ip.is_ipv6() == prefers_ipv6;
    if !endpoints.iter().all(|(endpoint, _)| is_preferred(endpoint)) {
        let covered: HashSet<_> = endpoints
            .iter()
            .filter(|(endpoint, _)| is_preferred(endpoint))
            .flat_map(|(endpoint, _)| &endpoint.pod)
            .collect();
        endpoints.retain(|(endpoint, _)| {
            is_preferred(endpoint) || endpoint.pod.as_ref().is_none_or(|pod| !covered.contains(pod))
        });
    }
    endpoints.truncate(Service::MAX_ENDPOINTS);
    let any_is_ready = endpoints.iter().any(|(endpoint, _)| endpoint.readiness == Readiness::Ready);
    let to_model = |(endpoint, port): (&SliceEndpoint, u16)| {
        let (health, remark) = match endpoint.readiness {
            Readiness::Ready => (Health::Healthy, READY.clone()),
            Readiness::Terminating if any_is_ready => (Health::Draining, "its Pod is terminating".into()),
            Readiness::Terminating => {
                (Health::Healthy, "its Pod is terminating, but no other is ready".into())
            }
            Readiness::NotReady => (Health::Unhealthy, "its Pod is not ready".into()),
        };
        Endpoint {
            zone: endpoint.zone.clone(),
            health,
            instance: endpoint.pod.clone(),
            remark: Some(remark),
            ..Endpoint::at(Address { host: Host::Ip(endpoint.ip), port })
        }
    };
    endpoints.into_iter().map(to_model).collect()
}
