//! One state of the configuration: as files, and as what a client should then hold.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::time::Duration;

use serde_json::{Value, json};

use crate::backend;

/// The service that channels dial. It leads to the first pool.
pub(crate) const SHOP: &str = "shop";
/// A service that is always scaled to zero, and one whose endpoint never changes.
pub(crate) const IDLE: &str = "idle";
pub(crate) const STEADY: &str = "steady";
const STEADY_ENDPOINT: [u8; 4] = [10, 2, 255, 1];
/// The port of the listener with TLS, which never moves.
pub(crate) const SECURE_PORT: u16 = 8443;

/// An Envoy rejects a route to a pool whose name starts like this, and fails every request to one that starts like that.
pub(crate) const REJECTED: &str = "rejected";
pub(crate) const FAILING: &str = "failing";
/// It is one Envoy of each proxy.
const ROLLOUT_STAGE: u8 = 34;
pub(crate) const BAKE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(crate) struct DesiredConfig {
    pub(crate) has_rollouts: bool,
    /// Each has a route on every listener.
    pub(crate) pools: [DesiredService; 2],
    pub(crate) proxies: BTreeMap<&'static str, DesiredProxy>,
}

#[derive(Clone)]
pub(crate) struct DesiredService {
    pub(crate) name: String,
    pub(crate) endpoints: BTreeSet<IpAddr>,
    /// Changes the cluster and not its endpoints.
    pub(crate) connect_seconds: i64,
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
    /// Each cluster's connect timeout and endpoints.
    pub(crate) clusters: BTreeMap<String, (i64, BTreeSet<IpAddr>)>,
    /// The clusters that each listener's routes lead to.
    pub(crate) listeners: BTreeMap<String, BTreeSet<String>>,
    pub(crate) keys: BTreeSet<String>,
}

pub(crate) fn listener_name(proxy: &str, port: u16) -> String {
    format!("{proxy}/0.0.0.0:{port}")
}

impl DesiredConfig {
    pub(crate) fn services(&self) -> impl Iterator<Item = DesiredService> {
        let fixed =
            |name: &str, endpoints| DesiredService { name: name.into(), endpoints, connect_seconds: 2 };
        self.pools
            .clone()
            .into_iter()
            .chain([fixed(IDLE, [].into()), fixed(STEADY, [STEADY_ENDPOINT.into()].into())])
    }

    pub(crate) fn targets(&self) -> BTreeSet<String> {
        self.services().map(|service| service.name).collect()
    }

    pub(crate) fn held_resources(&self, proxy: &str) -> HeldResources {
        let DesiredProxy { plain_port, key, .. } = &self.proxies[proxy];
        HeldResources {
            clusters: self
                .services()
                .map(|pool| (pool.name, (pool.connect_seconds, pool.endpoints)))
                .collect(),
            listeners: [SECURE_PORT, *plain_port]
                .map(|port| (listener_name(proxy, port), self.targets()))
                .into(),
            keys: [key.clone()].into(),
        }
    }

    /// The names and contents of the configuration's files.
    pub(crate) fn files(&self) -> [(&'static str, Value); 2] {
        let service = |DesiredService { name, endpoints, connect_seconds }| {
            let endpoints: Value = endpoints.iter().map(|ip| format!("{ip}:{}", backend::PORT)).collect();
            (
                name,
                json!({"protocol": "grpc", "endpoints": endpoints, "connect_timeout": format!("{connect_seconds}s")}),
            )
        };
        let mut services: Value = self.services().map(service).collect();
        services[SHOP] = json!({"protocol": "grpc", "endpoints": [], "routes": [{"to": self.pools[0].name}]});

        let route = |(number, pool): (usize, DesiredService)| json!({"match": {"path_prefix": format!("/{number}")}, "to": pool.name});
        let routes: Value = self.services().enumerate().map(route).collect();
        let proxy = |(name, proxy): (&&str, &DesiredProxy)| {
            let tls = json!({"cert": proxy.cert_file, "key": proxy.key_file});
            let listeners = json!([
                {"address": format!("0.0.0.0:{SECURE_PORT}"), "tls": tls, "routes": routes},
                {"address": format!("0.0.0.0:{}", proxy.plain_port), "routes": routes},
            ]);
            let mut written = json!({"identities": proxy.identities, "listeners": listeners});
            if self.has_rollouts {
                written["rollout"] = json!({"stages": [ROLLOUT_STAGE], "bake": format!("{BAKE:?}")});
            }
            (name.to_string(), written)
        };
        let proxies: Value = self.proxies.iter().map(proxy).collect();
        [("services.json", json!({"services": services})), ("proxies.json", json!({"proxies": proxies}))]
    }
}
