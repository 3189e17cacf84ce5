//! Converts the response of `/v1/health/service/NAME` to endpoints.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use steerway_model::{Address, Endpoint, Health, Name, Origin, Protocol, Service, ServicePatch};
use steerway_util::text::printable;

/// Services of these kinds accept only Connect's mutual TLS.
const CONNECT_KINDS: [&str; 3] = ["connect-proxy", "mesh-gateway", "terminating-gateway"];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HealthEntry {
    node: CatalogNode,
    service: AgentService,
    checks: Option<Vec<ConsulCheck>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct CatalogNode {
    node: Name,
    address: Option<String>,
    meta: Option<BTreeMap<String, String>>,
    locality: Option<ConsulLocality>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct AgentService {
    kind: Option<String>,
    tags: Option<Vec<String>>,
    address: Option<String>,
    port: Option<u16>,
    meta: Option<BTreeMap<String, String>>,
    weights: Option<AgentWeights>,
    locality: Option<ConsulLocality>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct AgentWeights {
    passing: u32,
    warning: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ConsulLocality {
    zone: Option<String>,
}

#[derive(Debug, Clone, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct ConsulCheck {
    #[serde(rename = "CheckID")]
    id: String,
    status: String,
    #[serde(default)]
    pub(crate) node: Name,
    /// Empty for a check of the node.
    #[serde(default)]
    pub(crate) service_name: String,
}

impl ConsulCheck {
    pub(crate) fn is_failing(&self) -> bool {
        self.status != "passing"
    }
}

#[derive(Debug, PartialEq)]
struct ServiceInstance {
    endpoint: Endpoint,
    node: Name,
    tags: Vec<String>,
    protocol: Option<Protocol>,
    has_warning: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct ServiceInstances {
    usable: Vec<ServiceInstance>,
    has_sidecars: bool,
    /// The nodes of all instances, including the skipped ones.
    pub(crate) nodes: BTreeSet<Name>,
    pub(crate) failing: BTreeSet<ConsulCheck>,
    /// What was skipped or ignored, and why.
    pub(crate) warnings: Vec<String>,
}

impl ServiceInstances {
    pub fn parse(entries: &[Value]) -> Self {
        Self::read(entries, false)
    }

    /// For the response of `/v1/health/connect/NAME`, in which sidecars are the endpoints.
    pub(crate) fn of_mesh(entries: &[Value]) -> Self {
        Self::read(entries, true)
    }

    /// Each with whether one of its checks is in warning.
    pub(crate) fn endpoints(&self) -> impl Iterator<Item = (&Endpoint, bool)> {
        self.usable.iter().map(|instance| (&instance.endpoint, instance.has_warning))
    }

    fn read(entries: &[Value], is_for_mesh: bool) -> Self {
        let mut all = Self::default();
        for entry in entries {
            let text = |value: &Value| printable(value.as_str().unwrap_or("?"));
            let describe = || {
                format!(
                    "the instance {} on the node {}",
                    text(&entry["Service"]["ID"]),
                    text(&entry["Node"]["Node"])
                )
            };
            let mut warn = |what: String| all.warnings.push(format!("{}: {}", describe(), printable(&what)));
            let decoded = HealthEntry::deserialize(entry).map_err(|error| error.to_string());
            if let Ok(HealthEntry { node, checks, .. }) = &decoded {
                all.nodes.insert(node.node.clone());
                all.failing.extend(checks.iter().flatten().filter(|check| check.is_failing()).cloned());
            }
            match decoded.and_then(|entry| parse_instance(entry, is_for_mesh, &mut warn)) {
                Ok(Some(instance)) => all.usable.push(instance),
                Ok(None) => all.has_sidecars = true,
                Err(cause) => all.warnings.push(format!("{} is skipped: {}", describe(), printable(&cause))),
            }
        }
        // Of two instances at one address only the first is used, so the healthy one goes first.
        all.usable.sort_by_cached_key(|instance| {
            (
                instance.endpoint.address.to_string(),
                instance.endpoint.health != Health::Healthy,
                instance.node.clone(),
            )
        });
        all
    }

    pub(crate) fn is_absent(&self) -> bool {
        self.usable.is_empty() && self.warnings.is_empty() && !self.has_sidecars
    }

    /// If the instances disagree on the protocol, the majority decides.
    pub(crate) fn to_patch(&self, tag: Option<&str>) -> ServicePatch {
        let is_tagged = |instance: &&ServiceInstance| {
            tag.is_none_or(|tag| instance.tags.iter().any(|known| known.eq_ignore_ascii_case(tag)))
        };
        let chosen: Vec<_> = self.usable.iter().filter(is_tagged).take(Service::MAX_ENDPOINTS).collect();
        let votes = |protocol: &Protocol| {
            chosen.iter().filter(|instance| instance.protocol == Some(*protocol)).count()
        };
        let protocol = Protocol::NAMES
            .iter()
            .copied()
            .map(|(_, protocol)| protocol)
            .rev()
            .max_by_key(votes)
            .unwrap_or(Protocol::Http);
        let why_empty = if self.is_absent() {
            Some("Consul has no instance of it")
        } else if self.usable.is_empty() {
            self.has_sidecars.then_some("its instances are Connect proxies, which are not backends")
        } else {
            chosen.is_empty().then_some("none of its instances has this tag")
        };
        ServicePatch {
            origin: Origin::object("Consul's catalog"),
            remarks: why_empty.map(Into::into).into_iter().chain(self.warnings.iter().cloned()).collect(),
            is_placeholder: self.is_absent(),
            protocol: Some(protocol),
            endpoints: Some(chosen.into_iter().map(|instance| instance.endpoint.clone()).collect()),
            ..ServicePatch::default()
        }
    }
}

fn parse_instance(
    HealthEntry { node, service, checks }: HealthEntry,
    is_for_mesh: bool,
    warn: &mut impl FnMut(String),
) -> Result<Option<ServiceInstance>, String> {
    if !is_for_mesh && service.kind.as_deref().is_some_and(|kind| CONNECT_KINDS.contains(&kind)) {
        return Ok(None);
    }
    let host = service.address.filter(|address| !address.is_empty()).or(node.address).unwrap_or_default();
    let host =
        host.trim_matches(['[', ']']).parse().map_err(|fix| format!("`{host}` is not a host: {fix}"))?;
    let port = service.port.filter(|&port| port > 0).ok_or("it has no port")?;

    let checks = checks.unwrap_or_default();
    let is_maintenance = |check: &ConsulCheck| {
        check.id == "_node_maintenance" || check.id.starts_with("_service_maintenance:")
    };
    let weights = service.weights.unwrap_or(AgentWeights { passing: 1, warning: 1 });
    let has_warning = checks.iter().any(|check| check.status == "warning");
    let weight = if has_warning { weights.warning } else { weights.passing.max(1) };
    let (health, remark) = match checks.iter().find(|check| !matches!(&*check.status, "passing" | "warning"))
    {
        Some(check) if is_maintenance(check) => (Health::Draining, Some("it is in maintenance".into())),
        Some(check) => {
            (Health::Unhealthy, Some(format!("its check {} is {}", check.id, check.status).into()))
        }
        None if weight > 0 => (Health::Healthy, Some(describe_checks(&checks).into())),
        None => (Health::Draining, Some("a check is in warning, and its warning weight is 0".into())),
    };

    let mut meta = service.meta.unwrap_or_default();
    let protocol = meta.get("protocol").and_then(|written| {
        let known = Protocol::NAMES.iter().copied().find(|(name, _)| name.eq_ignore_ascii_case(written));
        if known.is_none() {
            warn(format!("its protocol `{written}` is ignored: write http, http2, grpc, tcp or udp"));
        }
        Some(known?.1)
    });
    let zones = [
        meta.remove("zone"),
        service.locality.and_then(|locality| locality.zone),
        node.meta.and_then(|mut meta| meta.remove("zone")),
        node.locality.and_then(|locality| locality.zone),
    ];
    let endpoint = Endpoint {
        weight: weight.clamp(1, u16::MAX.into()) as u16,
        zone: zones.into_iter().flatten().find(|zone| !zone.is_empty()).map(Into::into),
        health,
        remark,
        instance: Some(node.node.clone()),
        ..Endpoint::at(Address { host, port })
    };
    Ok(Some(ServiceInstance {
        endpoint,
        node: node.node,
        tags: service.tags.unwrap_or_default(),
        protocol,
        has_warning,
    }))
}

/// What Consul knows of an instance that has no failing check.
fn describe_checks(checks: &[ConsulCheck]) -> &'static str {
    if checks.iter().any(|check| check.status == "warning") {
        "a check in Consul is in warning, and none is critical"
    } else if checks.iter().all(|check| check.id == "serfHealth") {
        "it is registered in Consul, with no check of its own"
    } else {
        "its checks in Consul are passing"
    }
}
