//! A real agent, and in place of its Envoy a client that asks what Envoy asks before it starts.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use anyhow::{Context, Result};
use envoy_types::pb::envoy::config::endpoint::v3::ClusterLoadAssignment;
use prost::Message;
use steerway_client::{Bootstrap, Client, Resource, ResourceType, State, Watch};
use steerway_xds::internal::Refers;

use super::child::{Child, Ports};
use super::replicas::{CA, Replicas};
use super::{PATIENCE, until};

pub(super) struct Agent {
    pub(super) name: String,
    address: SocketAddr,
    _child: Child,
}

/// It holds its configuration, and follows changes of it, for as long as it is kept.
pub(super) struct StandIn {
    client: Client,
    _all: Vec<Watch<Vec<Resource>>>,
    _named: Vec<Watch<Resource>>,
}

impl Agent {
    /// It knows the replicas by IP address alone.
    pub(super) async fn start(name: String, folder: &Path, replicas: &Replicas) -> Result<Self> {
        let mut ports = Ports::default();
        let address = ports.reserve(Ipv4Addr::LOCALHOST)?;
        let servers = replicas.iter().map(|replica| replica.xds.to_string()).collect::<Vec<_>>().join(",");
        let line = format!("agent --servers {servers} --listen {address} --admin 127.0.0.1:0 --tls-ca {CA}");
        let mut child = Child::start(&format!("agent-of-{name}"), folder, &line, ports)?;
        let listens = until(async || match child.check() {
            Ok(()) => tokio::net::TcpStream::connect(address).await.ok().map(|_| Ok(())),
            Err(error) => Some(Err(error)),
        });
        listens.await.with_context(|| format!("an agent has not started in {PATIENCE:?}"))??;
        Ok(Self { name, address, _child: child })
    }

    /// Gives what it still waits for, if patience runs out.
    pub(super) async fn start_proxy(&self) -> Result<Result<StandIn, String>> {
        let bootstrap = Bootstrap::builder(self.address.to_string()).node_id(&self.name).node_cluster("edge");
        let client = Client::builder(bootstrap.build()?).user_agent_name("envoy").build()?;
        let mut awaited = String::new();
        let started = tokio::time::timeout(PATIENCE, StandIn::start(client, &mut awaited)).await;
        Ok(started.map_err(|_| format!("{} still waits for {awaited} after {PATIENCE:?}", self.name)))
    }
}

impl StandIn {
    async fn start(client: Client, awaited: &mut String) -> Self {
        let (mut all, mut named) = (Vec::new(), Vec::new());
        for (parent, parents, child, children) in [
            (ResourceType::CLUSTER, "its clusters", ResourceType::ENDPOINTS, "endpoints"),
            (ResourceType::LISTENER, "its listeners", ResourceType::ROUTES, "routes"),
        ] {
            *awaited = parents.into();
            let mut watch = client.watch_all(&parent);
            let resources = present(&mut watch).await;
            all.push(watch);
            let names = resources.iter().flat_map(|resource| resource.references(&child));
            let watches: Vec<_> = names.map(|name| (name, client.watch_resource(&child, name))).collect();
            for (name, mut watch) in watches {
                *awaited = format!("the {children} of {name}");
                present(&mut watch).await;
                named.push(watch);
            }
        }
        Self { client, _all: all, _named: named }
    }

    /// How many it was sent for a service, if it has an answer.
    pub(super) fn endpoints_of(&self, service: &str) -> Option<usize> {
        let State::Present(record) = self.client.watch_resource(&ResourceType::ENDPOINTS, service).state()
        else {
            return None;
        };
        let localities = ClusterLoadAssignment::decode(record.as_bytes()).ok()?.endpoints;
        Some(localities.iter().map(|locality| locality.lb_endpoints.len()).sum())
    }
}

/// Like Envoy, it waits on for what is missing.
async fn present<T: Send + Sync + 'static>(watch: &mut Watch<T>) -> std::sync::Arc<T> {
    loop {
        match watch.state() {
            State::Present(value) => return value,
            _ => watch.changed().await,
        }
    }
}
