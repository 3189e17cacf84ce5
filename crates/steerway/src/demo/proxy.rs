//! A real agent, and in place of its Envoy a client that asks what Envoy asks before it starts.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use anyhow::{Context, Result};
use envoy_types::pb::envoy::config::endpoint::v3::ClusterLoadAssignment;
use prost::Message;
use steerway_client::{Bootstrap, Client, Resource, ResourceType, State, Watch};
use steerway_xds::internal::Refers;

use super::child::{ChildProcess, ReservedPorts};
use super::poll::{TIMEOUT, poll_until};
use super::replicas::{CA, Replicas};

pub(super) struct AgentProcess {
    pub(super) name: String,
    pub(super) address: SocketAddr,
    _child: ChildProcess,
}

/// An xDS client that keeps its subscriptions until it is dropped.
pub(super) struct FakeEnvoy {
    pub(super) client: Client,
    _wildcard_watches: Vec<Watch<Vec<Resource>>>,
    _named_watches: Vec<Watch<Resource>>,
}

impl AgentProcess {
    /// The agent knows the replicas by IP address alone.
    pub(super) async fn start(name: String, folder: &Path, replicas: &Replicas) -> Result<Self> {
        let mut ports = ReservedPorts::default();
        let address = ports.reserve(Ipv4Addr::LOCALHOST)?;
        let servers = replicas.iter().map(|replica| replica.xds.to_string()).collect::<Vec<_>>().join(",");
        let args = format!("agent --servers {servers} --listen {address} --admin 127.0.0.1:0 --tls-ca {CA}");
        let mut child = ChildProcess::start(&format!("agent-of-{name}"), folder, &args, ports)?;
        let listening = poll_until(async || match child.ensure_running() {
            Ok(()) => tokio::net::TcpStream::connect(address).await.ok().map(|_| Ok(())),
            Err(error) => Some(Err(error)),
        });
        listening.await.with_context(|| format!("an agent has accepted no connection in {TIMEOUT:?}"))??;
        Ok(Self { name, address, _child: child })
    }

    /// On a timeout, the inner error says which resources the proxy still waits for.
    pub(super) async fn start_proxy(&self) -> Result<Result<FakeEnvoy, String>> {
        let bootstrap = Bootstrap::builder(self.address.to_string()).node_id(&self.name).node_cluster("edge");
        let client = Client::builder(bootstrap.build()?).user_agent_name("envoy").build()?;
        let mut waiting_for = String::new();
        let started = tokio::time::timeout(TIMEOUT, FakeEnvoy::start(client, &mut waiting_for)).await;
        Ok(started.map_err(|_| format!("{} still waits for {waiting_for} after {TIMEOUT:?}", self.name)))
    }
}

impl FakeEnvoy {
    async fn start(client: Client, waiting_for: &mut String) -> Self {
        let mut all = Vec::new();
        let mut named = Vec::new();
        for (parent, parents, child, children) in [
            (ResourceType::CLUSTER, "its clusters", ResourceType::ENDPOINTS, "endpoints"),
            (ResourceType::LISTENER, "its listeners", ResourceType::ROUTES, "routes"),
        ] {
            *waiting_for = parents.into();
            let mut watch = client.watch_all(&parent);
            let resources = until_present(&mut watch).await;
            all.push(watch);
            let names = resources.iter().flat_map(|resource| resource.references(&child));
            let watches: Vec<_> = names.map(|name| (name, client.watch_resource(&child, name))).collect();
            for (name, mut watch) in watches {
                *waiting_for = format!("the {children} of {name}");
                until_present(&mut watch).await;
                named.push(watch);
            }
        }
        Self { client, _wildcard_watches: all, _named_watches: named }
    }

    /// The number of endpoints of a service, if EDS has answered.
    pub(super) fn endpoint_count(&self, service: &str) -> Option<usize> {
        let State::Present(resource) = self.client.watch_resource(&ResourceType::ENDPOINTS, service).state()
        else {
            return None;
        };
        let localities = ClusterLoadAssignment::decode(resource.as_bytes()).ok()?.endpoints;
        Some(localities.iter().map(|locality| locality.lb_endpoints.len()).sum())
    }
}

/// Like Envoy, keeps waiting while the resource is missing.
async fn until_present<T: Send + Sync + 'static>(watch: &mut Watch<T>) -> std::sync::Arc<T> {
    loop {
        match watch.state() {
            State::Present(value) => return value,
            _ => watch.changed().await,
        }
    }
}
