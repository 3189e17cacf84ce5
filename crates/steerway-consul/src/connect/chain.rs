//! A compiled discovery chain, and the services that it becomes.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use steerway_model::{
    Backend, Balancer, Endpoint, HashKey, Health, MeshService, Name, Origin, Protocol, ServicePatch,
};
use steerway_util::text::printable;

use super::name::identity;
use super::routes::{self, RouteDefinition};
use crate::instance::ServiceInstances;

/// What a chain says where no resolver sets a timeout. Ours is shorter, so that a retry is in time.
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Consul writes `null` for what is empty.
macro_rules! consul_structs {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Debug, Clone, Default, PartialEq, serde::Deserialize)]
        #[serde(default, rename_all = "PascalCase")]
        pub(super) struct $name {
            $($(#[$attribute])* #[serde(deserialize_with = "super::chain::or_default")] pub(super) $field: $type),*
        }
    )*};
}
pub(super) use consul_structs;

pub(super) fn or_default<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

consul_structs! {
    ChainResponse { chain: Chain }
    Chain { datacenter: String, protocol: String, start_node: String, nodes: HashMap<String, ChainNode>, targets: BTreeMap<String, Target> }
    ChainNode { routes: Vec<ChainRoute>, splits: Vec<Split>, resolver: Option<Resolver>, load_balancer: LoadBalancer }
    ChainRoute { definition: RouteDefinition, next_node: String }
    Split { weight: f64, next_node: String, definition: routes::HeaderChanges }
    Resolver { connect_timeout: Value, target: String, failover: Failover }
    Failover { targets: Vec<String> }
    LoadBalancer { policy: String, hash_policies: Vec<HashPolicy> }
    HashPolicy { field: String, field_value: String, #[serde(rename = "SourceIP")] source_ip: bool }
    Target {
        service: String,
        service_subset: String,
        namespace: String,
        datacenter: String,
        peer: String,
        mesh_gateway: MeshGateway,
        subset: Subset,
        external: bool,
        #[serde(rename = "SNI")] sni: String,
    }
    MeshGateway { mode: String }
    Subset { filter: String, only_passing: bool }
    Roots { trust_domain: String, roots: Vec<Root> }
    Root { root_cert: String }
}

/// A duration is a text in some versions, and nanoseconds in others.
pub(super) fn duration(value: &Value) -> Option<Duration> {
    let written =
        value.as_u64().map(Duration::from_nanos).or_else(|| humantime::parse_duration(value.as_str()?).ok());
    written.filter(|duration| !duration.is_zero()).map(|duration| duration.min(steerway_model::MAX_DURATION))
}

impl Target {
    /// The request for its instances, or why they cannot be dialled.
    pub(super) fn health_path(&self, own_datacenter: &str) -> Result<String, &'static str> {
        let is_remote = self.datacenter != own_datacenter;
        if !self.peer.is_empty() || (is_remote && matches!(&*self.mesh_gateway.mode, "local" | "remote")) {
            return Err("it lies behind a mesh gateway, which is not supported");
        } else if self.external {
            return Err("it has an ExternalSNI, which is not supported");
        }
        let [service, datacenter, filter] = [&self.service, &self.datacenter, &self.subset.filter]
            .map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
        Ok(format!("/v1/health/connect/{service}?dc={datacenter}&filter={filter}"))
    }
}

/// What turns a chain into patches.
pub(super) struct ChainContext<'a> {
    /// That of the whole service.
    pub(super) name: &'a str,
    pub(super) trust_domain: &'a str,
    pub(super) own_datacenter: &'a str,
    /// By the path of their request.
    pub(super) instances: &'a dyn Fn(&str) -> Option<&'a ServiceInstances>,
}

impl Chain {
    /// The service itself comes first, and then one for each resolver that its routes lead to.
    pub(super) fn to_patches(&self, context: &ChainContext<'_>) -> Vec<(Name, ServicePatch)> {
        let mut resolvers = BTreeMap::new();
        let mut backends_of = |node: &str| -> Vec<Backend> {
            let whole = [Split { weight: 100.0, next_node: node.into(), ..Split::default() }];
            let splits = self.nodes.get(node).map(|own| &own.splits[..]).filter(|splits| !splits.is_empty());
            let mut backend = |split: &Split| {
                let node = self.nodes.get(&split.next_node)?;
                let target = &node.resolver.as_ref()?.target;
                let name = Name::from(format!("{}/{}", context.name, target.replace(' ', "_")));
                resolvers.insert(name.clone(), node);
                let weight = (split.weight * 100.0).round() as u32;
                Some(Backend { policies: split.definition.to_policies().ok()?, ..Backend::new(name, weight) })
            };
            let shares = splits.unwrap_or(&whole).iter().filter(|split| split.weight >= 0.005);
            shares.map(|split| backend(split).unwrap_or_else(Backend::invalid)).collect()
        };
        let Some(start) = self.nodes.get(&self.start_node) else { return Vec::new() };
        if start.resolver.is_some() {
            return vec![(context.name.into(), self.of_resolver(start, context))];
        }
        let to_splitter = [ChainRoute { next_node: self.start_node.clone(), ..ChainRoute::default() }];
        let written = if start.routes.is_empty() { &to_splitter[..] } else { &start.routes };
        let mut remarks = Vec::new();
        let routes: Arc<[_]> = (written.iter().enumerate())
            .map(|(index, route)| {
                route.definition.to_route(context.name, index, backends_of(&route.next_node), &mut remarks)
            })
            .collect();
        let targets: Vec<_> =
            resolvers.into_iter().map(|(name, node)| (name, self.of_resolver(node, context))).collect();
        // A proxy's own routes lead to endpoints, so the service has those of its last route's largest share.
        let default =
            routes.last().and_then(|route| route.backends().iter().max_by_key(|backend| backend.weight));
        let default =
            targets.iter().find(|(name, _)| default.is_some_and(|backend| backend.service == *name));
        let mut whole =
            default.map_or_else(|| self.without_endpoints(String::new()), |(_, patch)| patch.clone());
        whole.routes = Some(routes);
        whole.remarks.extend(remarks);
        [(context.name.into(), whole)].into_iter().chain(targets).collect()
    }

    fn without_endpoints(&self, server_name: String) -> ServicePatch {
        let known = Protocol::NAMES.iter().find(|(name, _)| *name == self.protocol);
        let protocol = known.map_or(Protocol::Tcp, |(_, protocol)| *protocol);
        let mesh = MeshService {
            is_http: protocol != Protocol::Tcp,
            server_name: Some(server_name),
            ..MeshService::default()
        };
        ServicePatch {
            origin: Origin::object("Consul's discovery chain"),
            protocol: Some(protocol),
            endpoints: Some(Arc::default()),
            mesh: Some(Arc::new(mesh)),
            ..ServicePatch::default()
        }
    }

    /// Each target of a failover is a priority.
    fn of_resolver(&self, node: &ChainNode, context: &ChainContext<'_>) -> ServicePatch {
        let resolver = node.resolver.clone().unwrap_or_default();
        let ids = [&resolver.target].into_iter().chain(&resolver.failover.targets);
        let targets: Vec<_> = ids.filter_map(|id| Some((id, self.targets.get(id)?))).collect();
        let mut patch =
            self.without_endpoints(targets.first().map(|(_, target)| target.sni.clone()).unwrap_or_default());
        let mut endpoints = Vec::new();
        for (priority, (id, target)) in (0..).zip(targets) {
            let instances = match target.health_path(context.own_datacenter) {
                Ok(path) => (context.instances)(&path),
                Err(cause) => {
                    patch.remarks.push(format!("the target {} gets no calls: {cause}", printable(id)));
                    continue;
                }
            };
            let identity = Name::from(identity(
                context.trust_domain,
                &target.namespace,
                &target.datacenter,
                &target.service,
            ));
            for (endpoint, has_warning) in instances.into_iter().flat_map(ServiceInstances::endpoints) {
                let health = if has_warning && target.subset.only_passing {
                    Health::Unhealthy
                } else {
                    endpoint.health
                };
                endpoints.push(Endpoint {
                    priority,
                    health,
                    identity: Some(identity.clone()),
                    ..endpoint.clone()
                });
            }
            patch
                .remarks
                .extend(instances.into_iter().flat_map(|instances| instances.warnings.iter().cloned()));
        }
        if endpoints.is_empty() {
            patch.remarks.push("Consul lists no sidecar of it, and no instance that is Connect native; if it has one, the token lacks service:read or node:read".into());
        }
        endpoints.truncate(steerway_model::Service::MAX_ENDPOINTS);
        patch.endpoints = Some(endpoints.into());
        patch.connect_timeout =
            duration(&resolver.connect_timeout).filter(|&timeout| timeout != DEFAULT_CONNECT_TIMEOUT);
        if node.load_balancer.hash_policies.iter().any(|policy| policy.field == "query_parameter") {
            patch.remarks.push("hashing by a query parameter is not supported".into());
        }
        patch.balancer = node.load_balancer.to_balancer();
        patch
    }
}

impl LoadBalancer {
    fn to_balancer(&self) -> Option<Balancer> {
        let key = self.hash_policies.iter().find_map(|policy| match &*policy.field {
            "header" => Some(HashKey::Header(policy.field_value.to_ascii_lowercase())),
            "cookie" => Some(HashKey::Cookie(policy.field_value.clone())),
            _ => policy.source_ip.then_some(HashKey::ClientIp),
        });
        match &*self.policy {
            "round_robin" => Some(Balancer::RoundRobin),
            "least_request" => Some(Balancer::LeastRequest),
            "random" => Some(Balancer::Random),
            // Envoy picks at random for a request without a hash.
            "ring_hash" | "maglev" => Some(key.map_or(Balancer::Random, Balancer::RingHash)),
            _ => None,
        }
    }
}
