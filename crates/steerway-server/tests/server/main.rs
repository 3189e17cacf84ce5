//! The library through its public API, on real sockets.
#![cfg(test)]

mod embedding;
mod liveness;
mod services;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use steerway_server::{Batch, Builder, Event, Resource, ResourceType, Server, Store};
use testkit::script::{Script, Variant};
use testkit::xds::Client;
use tokio::sync::Notify;
use tokio::task::JoinHandle;

const CDS: &ResourceType = &ResourceType::CLUSTER;
const EDS: &ResourceType = &ResourceType::ENDPOINTS;

struct TestServer {
    store: Store,
    address: SocketAddr,
    events: Arc<Mutex<Vec<String>>>,
    shutdown: Arc<Notify>,
    task: JoinHandle<()>,
}

impl TestServer {
    async fn with(resources: impl IntoIterator<Item = Resource>) -> Self {
        let server = Self::unloaded(|builder| builder).await;
        server.put(resources);
        server
    }

    async fn unloaded(configure: impl FnOnce(Builder) -> Builder) -> Self {
        let store = Store::new();
        let (listener, address) = testkit::net::listen().await;
        let events = Arc::<Mutex<Vec<String>>>::default();
        let shutdown = Arc::new(Notify::new());
        let log = events.clone();
        let stop = shutdown.clone();
        let server = configure(Server::builder(store.clone()))
            .on_event(move |client, event| {
                let what = match event {
                    Event::Connected { .. } => "connected".into(),
                    Event::Refused { reason, .. } => format!("refused: {reason}"),
                    Event::Acked { resource_type, .. } => format!("acked {resource_type}"),
                    Event::Nacked { resource_type, reason, .. } => {
                        format!("nacked {resource_type}: {reason}")
                    }
                    Event::Disconnected { reason, .. } => format!("left: {reason}"),
                    _ => return,
                };
                log.lock().unwrap().push(format!("{} {what}", client.node_id()));
            })
            .build();
        let task = tokio::spawn(async move { server.serve(listener, stop.notified()).await });
        Self { store, address, events, shutdown, task }
    }

    fn put(&self, resources: impl IntoIterator<Item = Resource>) {
        let mut batch = Batch::new();
        resources.into_iter().fold(&mut batch, Batch::put);
        self.store.publish(batch);
    }

    async fn client(&self, id: &str, variant: Variant) -> Client {
        Client::ads(self.address, script(id, variant)).await
    }

    fn has_seen(&self, start: &str) -> bool {
        self.events.lock().unwrap().iter().any(|event| event.starts_with(start))
    }

    async fn sees(&self, start: &str) {
        testkit::until(start, async || self.has_seen(start)).await;
    }
}

fn script(id: &str, variant: Variant) -> Script {
    let mut script = Script::new(variant, "test", id);
    script.node.id = id.into();
    script
}
