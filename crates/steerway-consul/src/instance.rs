//! What `/v1/health/service/NAME` says, as endpoints.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use steerway_model::{Address, Endpoint, Health, Name, Origin, Protocol, Service, ServicePatch};
use steerway_util::text::printable;

/// These take only Connect's own mutual TLS.
const NOT_BACKENDS: [&str; 3] = ["connect-proxy", "mesh-gateway", "terminating-gateway"];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    node: Node,
    service: Registration,
    checks: Option<Vec<Check>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Node {
    node: Name,
    address: Option<String>,
    meta: Option<BTreeMap<String, String>>,
    locality: Option<Locality>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Registration {
    kind: Option<String>,
    tags: Option<Vec<String>>,
    address: Option<String>,
    port: Option<u16>,
    meta: Option<BTreeMap<String, String>>,
    weights: Option<Weights>,
    locality: Option<Locality>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Weights {
    passing: u32,
    warning: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Locality {
    zone: Option<String>,
}

#[derive(Clone, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Check {
    #[serde(rename = "CheckID")]
    id: String,
    status: String,
    #[serde(default)]
    pub(super) node: Name,
    /// Empty for a check of the node.
    #[serde(default)]
    pub(super) service_name: String,
}

impl Check {
    pub(super) fn is_failing(&self) -> bool {
        self.status != "passing"
    }
}

#[derive(PartialEq)]
struct Instance {
    endpoint: Endpoint,
    node: Name,
    tags: Vec<String>,
    protocol: Option<Protocol>,
}

#[derive(Default, PartialEq)]
pub struct Instances {
    usable: Vec<Instance>,
    has_sidecars: bool,
    /// Of all instances, also those that are skipped.
    pub(super) nodes: BTreeSet<Name>,
    pub(super) failing: BTreeSet<Check>,
    /// What was skipped or ignored, and why.
    pub(super) flaws: Vec<String>,
}

impl Instances {
    pub fn read(entries: &[Value]) -> Self {
        let mut all = Self::default();
        for entry in entries {
            let text = |value: &Value| printable(value.as_str().unwrap_or("?"));
            let who = || {
                format!(
                    "the instance {} on the node {}",
                    text(&entry["Service"]["ID"]),
                    text(&entry["Node"]["Node"])
                )
            };
            let mut ignore = |what: String| all.flaws.push(format!("{}: {}", who(), printable(&what)));
            let decoded = Entry::deserialize(entry).map_err(|error| error.to_string());
            if let Ok(Entry { node, checks, .. }) = &decoded {
                all.nodes.insert(node.node.clone());
                all.failing.extend(checks.iter().flatten().filter(|check| check.is_failing()).cloned());
            }
            match decoded.and_then(|entry| instance(entry, &mut ignore)) {
                Ok(Some(instance)) => all.usable.push(instance),
                Ok(None) => all.has_sidecars = true,
                Err(cause) => all.flaws.push(format!("{} is skipped: {}", who(), printable(&cause))),
            }
        }
        // Of two at one address the first counts, so that is the healthy one.
        all.usable.sort_by_cached_key(|one| {
            (one.endpoint.address.to_string(), one.endpoint.health != Health::Healthy, one.node.clone())
        });
        all
    }

    pub(super) fn is_absent(&self) -> bool {
        self.usable.is_empty() && self.flaws.is_empty() && !self.has_sidecars
    }

    /// Where instances disagree on the protocol, most of them decide.
    pub(super) fn to_patch(&self, tag: Option<&str>) -> ServicePatch {
        let is_tagged = |instance: &&Instance| {
            tag.is_none_or(|tag| instance.tags.iter().any(|own| own.eq_ignore_ascii_case(tag)))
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
        let why_empty = match () {
            () if self.is_absent() => Some("Consul has no instance of it"),
            () if !self.usable.is_empty() => {
                chosen.is_empty().then_some("none of its instances has this tag")
            }
            () => self.has_sidecars.then_some("its instances are Connect's proxies, which are no backends"),
        };
        ServicePatch {
            origin: Origin::object("Consul's catalog"),
            remarks: why_empty.map(Into::into).into_iter().chain(self.flaws.iter().cloned()).collect(),
            protocol: Some(protocol),
            endpoints: Some(chosen.into_iter().map(|instance| instance.endpoint.clone()).collect()),
            ..ServicePatch::default()
        }
    }
}

fn instance(
    Entry { node, service, checks }: Entry,
    ignore: &mut impl FnMut(String),
) -> Result<Option<Instance>, String> {
    if service.kind.as_deref().is_some_and(|kind| NOT_BACKENDS.contains(&kind)) {
        return Ok(None);
    }
    let host = service.address.filter(|own| !own.is_empty()).or(node.address).unwrap_or_default();
    let host =
        host.trim_matches(['[', ']']).parse().map_err(|fix| format!("`{host}` is not a host: {fix}"))?;
    let port = service.port.filter(|&port| port > 0).ok_or("it has no port")?;

    let checks = checks.unwrap_or_default();
    let is_maintenance =
        |check: &Check| check.id == "_node_maintenance" || check.id.starts_with("_service_maintenance:");
    let weights = service.weights.unwrap_or(Weights { passing: 1, warning: 1 });
    let weight = if checks.iter().any(|check| check.status == "warning") {
        weights.warning
    } else {
        weights.passing.max(1)
    };
    let (health, remark) = match checks.iter().find(|check| !matches!(&*check.status, "passing" | "warning"))
    {
        Some(check) if is_maintenance(check) => (Health::Draining, Some("it is in maintenance".into())),
        Some(check) => {
            (Health::Unhealthy, Some(format!("its check {} is {}", check.id, check.status).into()))
        }
        None if weight > 0 => (Health::Healthy, None),
        None => (Health::Draining, Some("a check warns, and its weight for that is 0".into())),
    };

    let mut meta = service.meta.unwrap_or_default();
    let protocol = meta.get("protocol").and_then(|written| {
        let known = Protocol::NAMES.iter().copied().find(|(name, _)| name.eq_ignore_ascii_case(written));
        known
            .is_none()
            .then(|| ignore(format!("its protocol `{written}` is ignored: write http, http2, grpc or tcp")));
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
    Ok(Some(Instance { endpoint, node: node.node, tags: service.tags.unwrap_or_default(), protocol }))
}
