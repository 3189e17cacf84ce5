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

enum Running {
    Steerway(Store, JoinSet<()>),
    Go(Box<GoControlPlane>),
}

pub struct Control {
    pub address: SocketAddr,
    kind: Kind,
    resources: BTreeMap<(ResourceType, String), Resource>,
    running: Option<Running>,
}

impl Control {
    /// On an address of its own, so that it can come back there. It serves nothing until told what.
    pub async fn start(kind: Kind) -> Self {
        let address = (crate::net::private_ip(), 18000).into();
        let mut control = Self { address, kind, resources: BTreeMap::new(), running: None };
        control.restart().await;
        control
    }

    pub async fn kill(&mut self) {
        if let Some(Running::Steerway(_, mut task)) = self.running.take() {
            task.shutdown().await;
        }
    }

    pub async fn restart(&mut self) {
        self.kill().await;
        self.running = Some(match self.kind {
            Kind::Go => Running::Go(GoControlPlane::start(self.address).await.into()),
            Kind::Steerway => {
                let (store, listener, mut task) =
                    (Store::new(), TcpListener::bind(self.address).await.unwrap(), JoinSet::new());
                let server = Server::builder(store.clone()).build();
                task.spawn(async move { server.serve(listener, std::future::pending()).await });
                Running::Steerway(store, task)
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
            Some(Running::Steerway(store, _)) => {
                let mut batch = Batch::new();
                batch.replace(all);
                store.publish(batch);
            }
            Some(Running::Go(server)) => server.set(&all).await,
            None => {}
        }
    }

    /// Takes effect with the next `put`.
    pub fn forget(&mut self, name: &str) {
        self.resources.retain(|(_, other), _| other != name);
    }
}
