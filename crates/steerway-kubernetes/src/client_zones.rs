//! The zone of each Pod's address, by its Node. Both kinds are watched only while some service prefers zones.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::future::poll_fn;
use std::net::IpAddr;
use std::task::{Context, Poll};
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use steerway_model::Name;
use steerway_model::source::{ClientZones, ObjectError, SourceRegistry, SourceReporter};

use crate::api::ApiClient;
use crate::object::{ApiResource, ObjectKey, ObjectKind, ObjectMeta};
use crate::reflector::Reflector;
use crate::watch::{Cluster, WatchRegistry, WatchScope};

const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
const ERROR_GROUP: &str = "client zones";
const ERROR_CHECK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq)]
struct Node {
    zone: Option<Name>,
}

impl ObjectKind for Node {
    type Wire = IgnoredAny;

    const RESOURCE: ApiResource = ApiResource::new("v1", "Node", "nodes");
    const PAGE_SIZE: usize = 100;

    fn from_wire(meta: &ObjectMeta, _: IgnoredAny) -> Self {
        Self { zone: meta.labels.get(ZONE_LABEL).map(|zone| zone.as_str().into()) }
    }
}

#[derive(Clone, PartialEq)]
struct Pod {
    node: Name,
    addresses: Box<[IpAddr]>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodWire {
    spec: PodSpec,
    status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    node_name: Name,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodStatus {
    #[serde(rename = "podIPs")]
    pod_ips: Vec<PodIp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodIp {
    ip: String,
}

impl ObjectKind for Pod {
    type Wire = PodWire;

    const RESOURCE: ApiResource = ApiResource::new("v1", "Pod", "pods");
    /// A Pod that has ended keeps its address in its status, though another may have it by now.
    const FIELD_SELECTOR: Option<&'static str> = Some("status.phase!=Succeeded,status.phase!=Failed");
    const PAGE_SIZE: usize = 100;

    fn from_wire(_: &ObjectMeta, PodWire { spec, status }: PodWire) -> Self {
        let addresses = status.pod_ips.iter().filter_map(|address| address.ip.parse().ok()).collect();
        Self { node: spec.node_name, addresses }
    }
}

/// `namespaces` is empty for all.
pub(super) async fn run(
    api_client: ApiClient,
    mut namespaces: Vec<String>,
    zones: ClientZones,
    reporter: SourceReporter,
) -> Infallible {
    // The chart's Envoys run beside the server.
    if !namespaces.is_empty() {
        namespaces.push(api_client.own_namespace().into());
    }
    let mut scopes: Vec<_> = namespaces
        .into_iter()
        .map(|namespace| WatchScope { namespace: Some(namespace), name: None })
        .collect();
    if scopes.is_empty() {
        scopes.push(WatchScope::default());
    }
    loop {
        zones.until_wanted(true).await;
        tokio::select! {
            () = zones.until_wanted(false) => {}
            never = follow(&api_client, &scopes, &zones, &reporter) => return never,
        }
        zones.clear();
        reporter.set_object_errors(ERROR_GROUP, []);
    }
}

async fn follow(
    api_client: &ApiClient,
    scopes: &[WatchScope],
    zones: &ClientZones,
    reporter: &SourceReporter,
) -> Infallible {
    // A registry of its own, since a failure here leaves the source current.
    let errors = SourceRegistry::default();
    let registry = WatchRegistry::new(Cluster::Live(api_client.clone()), errors.reporter(crate::KIND.name));
    let mut index = PodIndex {
        nodes: Reflector::new(&registry, &[WatchScope::default()]),
        pods: Reflector::new(&registry, scopes),
        zone_of_node: HashMap::new(),
        pods_at: HashMap::new(),
    };
    let report_errors = async {
        loop {
            tokio::time::sleep(ERROR_CHECK_INTERVAL).await;
            let as_object_error = |error: steerway_model::source::SourceError| ObjectError {
                object: "the zones of Pods".into(),
                cause: format!("clients without `--zone` may not prefer their own zone: {}", error.cause),
                fix: Some("let the server list and watch pods and nodes, as the chart does".into()),
                concerns: None,
            };
            reporter.set_object_errors(ERROR_GROUP, errors.errors().into_iter().map(as_object_error));
        }
    };
    tokio::select! {
        never = poll_fn(|cx| index.poll(zones, cx)) => never,
        never = report_errors => never,
    }
}

struct PodIndex {
    nodes: Reflector<Node>,
    pods: Reflector<Pod>,
    zone_of_node: HashMap<Name, Name>,
    /// Several Pods share an address on the host's network, and for a moment when it is used again.
    pods_at: HashMap<IpAddr, Vec<ObjectKey>>,
}

impl PodIndex {
    fn poll(&mut self, zones: &ClientZones, cx: &mut Context<'_>) -> Poll<Infallible> {
        let mut touched = HashSet::new();
        for version in self.pods.apply_events(cx) {
            let current = self.pods.get(&version.key);
            for &address in &version.body.addresses {
                let pods = self.pods_at.entry(address).or_default();
                pods.retain(|key| *key != version.key);
                if current.as_ref().is_some_and(|pod| pod.body.addresses.contains(&address)) {
                    pods.push(version.key.clone());
                }
                touched.insert(address);
            }
        }
        let changed_nodes = self.nodes.apply_events(cx);
        for key in changed_nodes.iter().map(|node| &node.key) {
            match self.nodes.get(key).and_then(|node| node.body.zone.clone()) {
                Some(zone) => self.zone_of_node.insert(key.name.clone(), zone),
                None => self.zone_of_node.remove(&key.name),
            };
        }
        if !changed_nodes.is_empty() {
            touched.extend(self.pods_at.keys());
        }
        for address in touched {
            let pods = self.pods_at.get(&address).into_iter().flatten().filter_map(|key| self.pods.get(key));
            let newest = pods.max_by(|a, b| a.creation_order().cmp(&b.creation_order()));
            if newest.is_none() {
                self.pods_at.remove(&address);
            }
            zones.set(address, newest.and_then(|pod| self.zone_of_node.get(&pod.body.node).cloned()));
        }
        Poll::Pending
    }
}
