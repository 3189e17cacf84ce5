//! Services. Each TCP port of one is a service of the model.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as wire;
use kube::{Api, Client};

use super::Reference;
use super::object::{Key, Kind, namespaced};
use super::slice::{self, Slice};
use crate::model::{self, Address, BackendTls, Endpoint, Host, Name, Protocol, Settings};

/// The annotation that names the controller that made an object.
pub(super) const MADE_BY: &str = "steerway/controller";
const DOMAIN: &str = ".svc.cluster.local:";
const UPSTREAM_PROTOCOL: &str = "projectcontour.io/upstream-protocol.";
const LIMITS: [&str; 3] = [
    "projectcontour.io/max-connections",
    "projectcontour.io/max-pending-requests",
    "projectcontour.io/max-requests",
];

#[derive(Clone, PartialEq)]
pub(super) struct Service {
    pub(super) ports: Vec<Port>,
    pub(super) external_name: Option<Host>,
    prefers_ipv6: bool,
    has_selector: bool,
    max_requests: Option<u32>,
    /// Where it is reached from outside, as far as that is known.
    pub(super) addresses: Vec<Host>,
    /// Of a Gateway, if that made it.
    pub(super) controller: Option<String>,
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

/// The object behind a service's name, in words.
pub(crate) fn object_of(service: &str) -> Option<String> {
    let (object, port) = service.split_once(DOMAIN)?;
    let (name, namespace) = object.split_once('.')?;
    Some(format!("Service {namespace}/{name}, port {port}"))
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

    fn api(client: Client, namespace: Option<&str>) -> Api<Self::Wire> {
        namespaced(client, namespace)
    }

    fn keep(service: Self::Wire) -> Self {
        let (spec, annotations) =
            (service.spec.unwrap_or_default(), service.metadata.annotations.unwrap_or_default());
        let mut flaws = Vec::new();
        let limits = LIMITS.iter().filter_map(|&key| {
            let limit = annotations.get(key)?.trim().parse().ok().filter(|&limit: &u32| limit > 0);
            flaws.extend(
                limit
                    .is_none()
                    .then(|| format!("its annotation {key} is ignored: write a whole number above 0")),
            );
            limit
        });
        let ports = spec.ports.iter().flatten().filter(|port| slice::is_tcp(port.protocol.as_deref()));
        let external_name =
            spec.external_name.as_ref().filter(|_| spec.type_.as_deref() == Some("ExternalName"));
        let max_requests = limits.max();
        let external_name = external_name.and_then(|name| {
            name.parse()
                .inspect_err(|mend| flaws.push(format!("its externalName is not a host: {mend}")))
                .ok()
        });
        if matches!(&external_name, Some(Host::Ip(ip)) if model::is_on_own_machine(*ip))
            || external_name == Some(Host::Dns("localhost".into()))
        {
            flaws.push("its externalName is not used, since it leads to the proxy's own machine".into());
        }
        Self {
            max_requests,
            ports: ports.filter_map(|listed| port(listed, &annotations)).collect(),
            external_name,
            prefers_ipv6: spec.ip_families.iter().flatten().next().is_some_and(|family| family == "IPv6"),
            has_selector: spec.selector.as_ref().is_some_and(|labels| !labels.is_empty()),
            controller: annotations.get(MADE_BY).cloned(),
            addresses: addresses(&spec, service.status),
            flaws,
        }
    }
}

fn port(port: &wire::ServicePort, annotations: &BTreeMap<String, String>) -> Option<Port> {
    let (name, number) = (port.name.clone().unwrap_or_default(), u16::try_from(port.port).ok()?);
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

fn addresses(spec: &wire::ServiceSpec, status: Option<wire::ServiceStatus>) -> Vec<Host> {
    let balancers = status.and_then(|status| status.load_balancer?.ingress).unwrap_or_default();
    let mut written: Vec<_> =
        balancers.into_iter().filter_map(|balancer| balancer.ip.or(balancer.hostname)).collect();
    written.extend(spec.external_ips.iter().flatten().cloned());
    if written.is_empty() && spec.type_.as_deref() != Some("LoadBalancer") {
        written.extend(spec.cluster_ips.iter().flatten().filter(|ip| *ip != "None").cloned());
    }
    written.iter().filter_map(|address| address.parse().ok()).collect()
}

impl Service {
    pub(super) fn at_port<'a>(
        &self,
        port: &Port,
        mut slices: impl Iterator<Item = &'a Slice> + Clone,
    ) -> model::Service {
        let endpoints = match &self.external_name {
            Some(host) => vec![Endpoint {
                is_untrusted: true,
                ..Endpoint::at(Address { host: host.clone(), port: port.number })
            }],
            None => slice::endpoints(slices.clone(), &port.name, self.prefers_ipv6),
        };
        let server_name = match &self.external_name {
            Some(Host::Dns(name)) => Some(name.trim_end_matches('.').to_owned()),
            _ => None,
        };
        let settings = Settings {
            protocol: port.protocol,
            max_requests: self.max_requests,
            tls: port.tls.then(|| Box::new(BackendTls { server_name, ..Default::default() })),
            ..Settings::default()
        };
        let why_empty =
            endpoints.is_empty().then(|| match (slices.any(Slice::has_members), self.has_selector) {
                (true, _) => "its Pods do not have this port; check the Service's targetPort",
                (false, true) => {
                    "no running Pod matches its selector: it is scaled to zero, or the labels differ"
                }
                (false, false) => "it has no selector, and no EndpointSlice lists an address for it",
            });
        let remarks = why_empty.map(Into::into).into_iter().chain(self.flaws.iter().cloned()).collect();
        model::Service { settings, endpoints, remarks }
    }
}
