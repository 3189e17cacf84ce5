//! One state of the configuration: as files, and as what a client should then hold.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use serde_json::{Value, json};

use crate::backend;

/// The service that channels dial. It leads to the first pool.
pub(crate) const SHOP: &str = "shop";
/// The port of the listener with TLS, which never moves.
pub(crate) const SECURE_PORT: u16 = 8443;

/// An Envoy rejects a route to a pool whose name starts like this, and fails every request to one that starts like that.
pub(crate) const REJECTED: &str = "rejected";
pub(crate) const FAILING: &str = "failing";
/// It is one Envoy of each proxy.
const ROLLOUT_STAGE: u8 = 34;
pub(crate) const BAKE: Duration = Duration::from_secs(3);

/// Those who send requests to the Envoys. No guard admits the last.
pub(crate) const CLIENTS: [IpAddr; 5] = [client(1), client(3), client(5), client(7), client(9)];

const fn client(number: u8) -> IpAddr {
    IpAddr::V4(Ipv4Addr::new(10, 9, 0, number))
}

/// What a seed turns on.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scenario {
    pub(crate) has_rollouts: bool,
    /// Services come from Kubernetes, Consul and DNS too.
    pub(crate) has_sources: bool,
    pub(crate) has_mesh: bool,
}

#[derive(Clone)]
pub(crate) struct DesiredConfig {
    pub(crate) has_rollouts: bool,
    /// Each has a route on every listener, and so have the next two.
    pub(crate) pools: [DesiredService; 2],
    /// It is always scaled to zero.
    pub(crate) idle: DesiredService,
    /// Its endpoint never changes.
    pub(crate) steady: DesiredService,
    /// Whether the first pool's guard is written as the listeners' default, and not on its route.
    pub(crate) has_inherited_guard: bool,
    pub(crate) proxies: BTreeMap<&'static str, DesiredProxy>,
}

/// Where a service's endpoints come from. Its settings are always in the files.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ServiceSource {
    Files,
    Kubernetes,
    Consul,
    Dns,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct DesiredService {
    pub(crate) label: String,
    pub(crate) source: ServiceSource,
    pub(crate) endpoints: BTreeSet<IpAddr>,
    /// Changes the cluster and not its endpoints.
    pub(crate) connect_seconds: i64,
    pub(crate) prefers_zone: bool,
    /// The only client that its route admits.
    pub(crate) guard: Option<IpAddr>,
}

#[derive(Clone)]
pub(crate) struct DesiredProxy {
    pub(crate) identities: Vec<&'static str>,
    pub(crate) plain_port: u16,
    pub(crate) cert_file: String,
    pub(crate) key_file: String,
    pub(crate) key: String,
}

/// The resources that an Envoy holds.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct HeldResources {
    pub(crate) clusters: BTreeMap<String, HeldCluster>,
    /// For each listener, the clusters that its routes lead to, and the clients that get there.
    pub(crate) listeners: BTreeMap<String, BTreeMap<String, BTreeSet<IpAddr>>>,
    pub(crate) keys: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct HeldCluster {
    pub(crate) connect_seconds: i64,
    pub(crate) endpoints: BTreeSet<IpAddr>,
    /// Those of the first priority.
    pub(crate) preferred: BTreeSet<IpAddr>,
}

pub(crate) fn listener_name(proxy: &str, port: u16) -> String {
    format!("{proxy}/0.0.0.0:{port}")
}

/// The path of the route to the service at this place in [`DesiredConfig::services`].
pub(crate) fn route_path(place: usize) -> String {
    format!("/{place}")
}

impl DesiredService {
    pub(crate) fn name(&self) -> String {
        match self.source {
            ServiceSource::Files | ServiceSource::Dns => self.label.clone(),
            ServiceSource::Kubernetes => format!("{}.default.svc.cluster.local:80", self.label),
            ServiceSource::Consul => format!("{}.service.consul", self.label),
        }
    }

    pub(crate) fn dns_name(&self) -> String {
        format!("{}.test", self.label)
    }

    pub(crate) fn admitted_clients(&self) -> BTreeSet<IpAddr> {
        self.guard.map_or(CLIENTS.into(), |client| [client].into())
    }

    /// The endpoints that take the calls of a client in this zone. DNS knows no zones.
    pub(crate) fn preferred_endpoints(&self, zone: Option<&str>) -> BTreeSet<IpAddr> {
        let local: BTreeSet<_> =
            self.endpoints.iter().copied().filter(|ip| Some(backend::zone(ip)) == zone).collect();
        if self.prefers_zone && self.source != ServiceSource::Dns && !local.is_empty() {
            local
        } else {
            self.endpoints.clone()
        }
    }

    fn settings(&self) -> Value {
        let connect_timeout = format!("{}s", self.connect_seconds);
        let mut written =
            json!({"protocol": "grpc", "connect_timeout": connect_timeout, "prefer_zone": self.prefers_zone});
        let endpoint = |ip| json!({"address": format!("{ip}:{}", backend::PORT), "zone": backend::zone(ip)});
        match self.source {
            ServiceSource::Files => written["endpoints"] = self.endpoints.iter().map(endpoint).collect(),
            ServiceSource::Dns => {
                written["endpoints"] = json!([format!("{}:{}", self.dns_name(), backend::PORT)])
            }
            ServiceSource::Kubernetes | ServiceSource::Consul => {}
        }
        written
    }
}

impl DesiredConfig {
    pub(crate) fn services(&self) -> impl Iterator<Item = &DesiredService> {
        self.pools.iter().chain([&self.idle, &self.steady])
    }

    pub(crate) fn targets(&self) -> BTreeSet<String> {
        self.services().map(DesiredService::name).collect()
    }

    pub(crate) fn held_resources(&self, proxy: &str, zone: Option<&str>) -> HeldResources {
        let DesiredProxy { plain_port, key, .. } = &self.proxies[proxy];
        let cluster = |service: &DesiredService| HeldCluster {
            connect_seconds: service.connect_seconds,
            endpoints: service.endpoints.clone(),
            preferred: service.preferred_endpoints(zone),
        };
        let routes = || self.services().map(|service| (service.name(), service.admitted_clients())).collect();
        HeldResources {
            clusters: self.services().map(|service| (service.name(), cluster(service))).collect(),
            listeners: [SECURE_PORT, *plain_port].map(|port| (listener_name(proxy, port), routes())).into(),
            keys: [key.clone()].into(),
        }
    }

    /// The names and contents of the configuration's files.
    pub(crate) fn files(&self) -> [(&'static str, Value); 2] {
        let mut services: Value =
            self.services().map(|service| (service.name(), service.settings())).collect();
        services[SHOP] =
            json!({"protocol": "grpc", "endpoints": [], "routes": [{"to": self.pools[0].name()}]});
        let proxies: Value =
            self.proxies.iter().map(|(name, proxy)| (*name, self.written_proxy(proxy))).collect();
        [("services.json", json!({"services": services})), ("proxies.json", json!({"proxies": proxies}))]
    }

    fn written_proxy(&self, proxy: &DesiredProxy) -> Value {
        let guard = |service: &DesiredService| service.guard.map_or(json!(false), |client| json!([client]));
        let route = |(place, service): (usize, &DesiredService)| {
            let mut route = json!({"match": {"path_prefix": route_path(place)}, "to": service.name()});
            let is_written = if self.has_inherited_guard { place > 0 } else { service.guard.is_some() };
            if is_written {
                route["allow_ips"] = guard(service);
            }
            route
        };
        let listener = |port: u16| {
            let routes: Value = self.services().enumerate().map(route).collect();
            let mut listener = json!({"address": format!("0.0.0.0:{port}"), "routes": routes});
            if self.has_inherited_guard {
                listener["defaults"] = json!({"allow_ips": guard(&self.pools[0])});
            }
            listener
        };
        let mut secure = listener(SECURE_PORT);
        secure["tls"] = json!({"cert": proxy.cert_file, "key": proxy.key_file});
        let mut written =
            json!({"identities": proxy.identities, "listeners": [secure, listener(proxy.plain_port)]});
        if self.has_rollouts {
            written["rollout"] = json!({"stages": [ROLLOUT_STAGE], "bake": format!("{BAKE:?}")});
        }
        written
    }
}
