//! An xDS server for a client under test: ours, or go-control-plane.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use steerway_server::{Batch, Server, Store};
use steerway_xds::{Resource, ResourceType};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::go_control_plane::GoControlPlane;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Steerway,
    Go,
}

enum RunningServer {
    Steerway(Store, JoinSet<()>),
    Go(Box<GoControlPlane>),
}

pub struct Control {
    pub address: SocketAddr,
    kind: Kind,
    resources: BTreeMap<(ResourceType, String), Resource>,
    running: Option<RunningServer>,
}

impl Control {
    /// Starts on an address of its own, so that it can restart there. It serves nothing until the first `put`.
    pub async fn start(kind: Kind) -> Self {
        let address = (crate::net::private_ip(), 18000).into();
        let mut control = Self { address, kind, resources: BTreeMap::new(), running: None };
        control.restart().await;
        control
    }

    pub async fn kill(&mut self) {
        if let Some(RunningServer::Steerway(_, mut task)) = self.running.take() {
            task.shutdown().await;
        }
    }

    pub async fn restart(&mut self) {
        self.kill().await;
        self.running = Some(match self.kind {
            Kind::Go => RunningServer::Go(GoControlPlane::start(self.address).await.into()),
            Kind::Steerway => {
                let store = Store::new();
                let listener = TcpListener::bind(self.address).await.unwrap();
                let mut task = JoinSet::new();
                let server = Server::builder(store.clone()).build();
                task.spawn(async move { server.serve(listener, std::future::pending()).await });
                RunningServer::Steerway(store, task)
            }
        });
        if !self.resources.is_empty() {
            self.put([]).await;
        }
    }

    pub async fn put(&mut self, resources: impl IntoIterator<Item = Resource>) {
        self.resources.extend(
            resources
                .into_iter()
                .map(|resource| ((resource.resource_type().clone(), resource.name().into()), resource)),
        );
        let all: Vec<_> = self.resources.values().cloned().collect();
        match &mut self.running {
            Some(RunningServer::Steerway(store, _)) => {
                let mut batch = Batch::new();
                batch.replace(all);
                store.publish(batch);
            }
            Some(RunningServer::Go(server)) => server.set(&all).await,
            None => {}
        }
    }

    /// Takes effect with the next `put`.
    pub fn forget(&mut self, name: &str) {
        self.resources.retain(|(_, other), _| other != name);
    }
}
