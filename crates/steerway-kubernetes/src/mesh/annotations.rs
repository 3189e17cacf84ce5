//! What a Pod's labels and annotations say about its place in the mesh. The injector and the servers read them alike.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use ipnet::IpNet;
use steerway_util::mesh::{AGENT_PORT, INBOUND_PORT, MAX_EXCLUSIONS, OUTBOUND_PORT};
use steerway_util::text::printable;

use crate::ObjectName;

/// The label by which a Pod or a namespace asks for injection.
pub(super) const INJECT: &str = "steerway/inject";
/// The annotation by which the injector records what it has added: `sidecar` or `grpc`.
pub(super) const INJECTED: &str = "steerway/injected";
const MAX_UPSTREAMS: usize = 1000;
pub(super) const CONSUL_PREFIX: &str = "consul.hashicorp.com/";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Sidecar,
    /// The agent alone, for proxyless gRPC.
    Grpc,
}

impl Mode {
    pub(super) fn name(self) -> &'static str {
        if self == Self::Sidecar { "sidecar" } else { "grpc" }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct PodSettings {
    pub(super) excluded_inbound_ports: BTreeSet<u16>,
    pub(super) excluded_outbound_ports: BTreeSet<u16>,
    pub(super) excluded_outbound_cidrs: BTreeSet<IpNet>,
    pub(super) upstreams: Vec<WrittenUpstream>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct WrittenUpstream {
    pub(super) target: UpstreamTarget,
    pub(super) local_port: u16,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum UpstreamTarget {
    /// The first port of a Service, by default in the Pod's namespace.
    Service { name: String, namespace: Option<String> },
    /// A service by its full name.
    Named(String),
}

impl PodSettings {
    /// The error names the annotation and the fix.
    pub(super) fn read(annotations: &BTreeMap<String, String>) -> Result<Self, String> {
        let ports = |key, of_consul| {
            list(annotations, key, of_consul, "ports such as 9090,9091", MAX_EXCLUSIONS, port)
        };
        let cidr = |text: &str| text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from));
        let settings = Self {
            excluded_inbound_ports: ports(
                "exclude-inbound-ports",
                "transparent-proxy-exclude-inbound-ports",
            )?,
            excluded_outbound_ports: ports(
                "exclude-outbound-ports",
                "transparent-proxy-exclude-outbound-ports",
            )?,
            excluded_outbound_cidrs: list(
                annotations,
                "exclude-outbound-cidrs",
                "transparent-proxy-exclude-outbound-cidrs",
                "ranges such as 10.0.0.0/8",
                MAX_EXCLUSIONS,
                cidr,
            )?,
            upstreams: list(
                annotations,
                "upstreams",
                "connect-service-upstreams",
                "items such as db:5432 or db.other-namespace:5432; other datacenters, peers and prepared queries are not supported",
                MAX_UPSTREAMS,
                upstream,
            )?,
        };
        let mut taken = BTreeSet::from([AGENT_PORT, INBOUND_PORT, OUTBOUND_PORT]);
        match settings.upstreams.iter().find(|upstream| !taken.insert(upstream.local_port)) {
            Some(twice) => {
                Err(format!("the port {} of an upstream is taken; give each its own", twice.local_port))
            }
            None => Ok(settings),
        }
    }
}

/// The items of our own annotation, and of Consul's for the same.
fn list<T, C: FromIterator<T>>(
    annotations: &BTreeMap<String, String>,
    key: &str,
    of_consul: &str,
    example: &str,
    limit: usize,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<C, String> {
    let mut all = Vec::new();
    for key in [format!("steerway/{key}"), format!("{CONSUL_PREFIX}{of_consul}")] {
        let items = annotations.get(&key).into_iter().flat_map(|text| text.split([',', '\n']));
        for item in items.map(str::trim).filter(|item| !item.is_empty()) {
            if all.len() == limit {
                return Err(format!("the annotation {key} is over the limit of {limit} items"));
            }
            let invalid = || format!("the annotation {key} has `{:.80}`; write {example}", printable(item));
            all.push(parse(item).ok_or_else(invalid)?);
        }
    }
    Ok(all.into_iter().collect())
}

fn port(text: &str) -> Option<u16> {
    text.trim().parse().ok().filter(|&port| port > 0)
}

/// Reads Consul's `NAME[.NAMESPACE]:PORT` and `NAME.svc[.NAMESPACE.ns]:PORT`, and `SERVICE:PORT` for any full name.
fn upstream(text: &str) -> Option<WrittenUpstream> {
    let (target, local_port) = text.rsplit_once(':')?;
    let target = target.trim();
    let local_port = port(local_port)?;
    if crate::service::is_service_name(target)
        || (target.ends_with(".consul") && !target.contains([' ', ':']))
    {
        return Some(WrittenUpstream { target: UpstreamTarget::Named(target.into()), local_port });
    }
    let (name, namespace) = match target.split('.').collect::<Vec<_>>()[..] {
        [name] | [name, "svc"] => (name, None),
        [name, namespace] | [name, "svc", namespace, "ns"] => (name, Some(namespace)),
        _ => return None,
    };
    let checked = |name| ObjectName::check_name(name).ok();
    let namespace = match namespace {
        Some(namespace) => Some(checked(namespace)?),
        None => None,
    };
    Some(WrittenUpstream { target: UpstreamTarget::Service { name: checked(name)?, namespace }, local_port })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(key: &str, value: &str) -> Result<PodSettings, String> {
        PodSettings::read(&[(key.into(), value.into())].into())
    }

    #[test]
    fn upstreams_are_read_in_each_of_consuls_forms() {
        let written = " db:1, db.shop:2,\n db.svc:3,db.svc.shop.ns:4, db.connect.consul:5,db.shop.svc.cluster.local:80:6,";
        let settings = read("consul.hashicorp.com/connect-service-upstreams", written).unwrap();
        let service = |namespace: Option<&str>| UpstreamTarget::Service {
            name: "db".into(),
            namespace: namespace.map(Into::into),
        };
        let named = |name: &str| UpstreamTarget::Named(name.into());
        let expected = [
            service(None),
            service(Some("shop")),
            service(None),
            service(Some("shop")),
            named("db.connect.consul"),
            named("db.shop.svc.cluster.local:80"),
        ];
        let expected =
            expected.into_iter().zip(1..).map(|(target, local_port)| WrittenUpstream { target, local_port });
        assert_eq!(settings.upstreams, expected.collect::<Vec<_>>());
    }

    #[test]
    fn what_cannot_be_followed_is_refused_by_name() {
        for written in
            ["db", "db:1:dc2", "prepared_query:db:1", "db.svc.east.peer:1", "db:0", "a:1,b:1", "db:15001"]
        {
            let error = read("steerway/upstreams", written).unwrap_err();
            assert!(error.contains("steerway/upstreams") || error.contains("is taken"), "{written}: {error}");
        }
        assert!(read("steerway/exclude-inbound-ports", "80 81").unwrap_err().contains("`80 81`"));
    }
}
