//! EndpointSlices, and the endpoints that several of them give one port of a Service.

use std::collections::HashSet;
use std::net::IpAddr;

use super::object::{Kind, Meta, Resource};
use super::wire;
use steerway_model::{Address, Endpoint, Health, Host, Name, Service};

const SERVICE_LABEL: &str = "kubernetes.io/service-name";

#[derive(Clone, PartialEq)]
pub(super) struct Slice {
    pub(super) service: Option<Name>,
    /// Those of TCP, by the name of the Service's port.
    ports: Vec<(String, u16)>,
    members: Vec<Member>,
}

#[derive(Clone, PartialEq)]
struct Member {
    ip: IpAddr,
    state: State,
    zone: Option<Name>,
    pod: Option<Name>,
}

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Ready,
    /// Terminating, but still serving.
    Leaving,
    NotReady,
}

impl Slice {
    pub(super) fn has_members(&self) -> bool {
        !self.members.is_empty()
    }
}

impl Kind for Slice {
    type Wire = wire::EndpointSlice;

    const RESOURCE: Resource = Resource::new("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");

    fn keep(meta: &Meta, slice: Self::Wire) -> Self {
        let port = |port: wire::Port| Some((port.name.clone().unwrap_or_default(), port.tcp_number()?));
        // The API gives no meaning to the type FQDN.
        let has_ips = matches!(&*slice.address_type, "IPv4" | "IPv6");
        Self {
            service: meta.labels.get(SERVICE_LABEL).map(|name| name.as_str().into()),
            ports: slice.ports.into_iter().flatten().filter_map(port).collect(),
            members: slice.endpoints.into_iter().flatten().filter(|_| has_ips).filter_map(member).collect(),
        }
    }
}

pub(super) fn has_ready_member(slice: &Slice) -> bool {
    slice.members.iter().any(|member| member.state == State::Ready)
}

fn member(endpoint: wire::Endpoint) -> Option<Member> {
    let conditions = endpoint.conditions;
    let state = match (conditions.ready, conditions.serving, conditions.terminating) {
        (None | Some(true), ..) => State::Ready,
        (_, None | Some(true), Some(true)) => State::Leaving,
        _ => State::NotReady,
    };
    Some(Member {
        // Only the first has a meaning.
        ip: endpoint.addresses.first()?.parse().ok()?,
        state,
        zone: endpoint.zone,
        pod: endpoint.target_ref.name,
    })
}

/// A Pod of two families is used by the address of the Service's first.
pub(super) fn endpoints<'a>(
    slices: impl Iterator<Item = &'a Slice>,
    port_name: &str,
    prefers_ipv6: bool,
) -> Vec<Endpoint> {
    let members = slices.flat_map(|slice| {
        let port = slice.ports.iter().find(|(name, _)| name == port_name);
        port.into_iter().flat_map(|(_, port)| slice.members.iter().map(|member| (member, *port)))
    });
    let mut members: Vec<_> = members.collect();
    // While endpoints move between slices, one may stand in two.
    members.sort_unstable_by_key(|&(member, port)| (member.ip, port, member.state, &member.zone));
    members.dedup_by_key(|(member, port)| (member.ip, *port));
    let is_preferred = |member: &Member| member.ip.is_ipv6() == prefers_ipv6;
    if !members.iter().all(|(member, _)| is_preferred(member)) {
        let covered: HashSet<_> = members
            .iter()
            .filter(|(member, _)| is_preferred(member))
            .flat_map(|(member, _)| &member.pod)
            .collect();
        members.retain(|(member, _)| {
            is_preferred(member) || member.pod.as_ref().is_none_or(|pod| !covered.contains(pod))
        });
    }
    members.truncate(Service::MAX_ENDPOINTS);
    let any_is_ready = members.iter().any(|(member, _)| member.state == State::Ready);
    let endpoint = |(member, port): (&Member, u16)| {
        let (health, remark) = match member.state {
            State::Ready => (Health::Healthy, None),
            State::Leaving if any_is_ready => (Health::Draining, Some("its Pod is terminating")),
            State::Leaving => (Health::Healthy, Some("its Pod is terminating, but no other is ready")),
            State::NotReady => (Health::Unhealthy, Some("its Pod is not ready")),
        };
        Endpoint {
            zone: member.zone.clone(),
            health,
            instance: member.pod.clone(),
            remark: remark.map(Into::into),
            ..Endpoint::at(Address { host: Host::Ip(member.ip), port })
        }
    };
    members.into_iter().map(endpoint).collect()
}
