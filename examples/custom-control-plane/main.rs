//! A whole control plane: it serves each node a runtime layer for its own cluster, and flips a flag.

use std::time::Duration;

use envoy_types::pb::envoy::service::runtime::v3::Runtime;
use envoy_types::pb::google::protobuf::{Struct, Value, value::Kind};
use steerway_server::{Batch, Resource, Server, Store, View};

fn flags(new_checkout: bool) -> Runtime {
    let fields = [("new_checkout".into(), Value { kind: Some(Kind::BoolValue(new_checkout)) })].into();
    Runtime { name: "flags".into(), layer: Some(Struct { fields }) }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).unwrap_or("127.0.0.1:18000".into());
    let store = Store::new();
    let server = Server::builder(store.clone())
        .authorize(async |hello| match hello.client().node_id() {
            "" => Err(tonic::Status::permission_denied("give the node an id")),
            _ => Ok(()),
        })
        .view(|hello| View::new([hello.client().cluster(), "everyone"]))
        .on_event(|client, event| eprintln!("{:?}: {event:?}", client.node_id()))
        .build();
    let listener = tokio::net::TcpListener::bind(address).await?;
    eprintln!("serving on {}", listener.local_addr()?);
    tokio::spawn(async move { server.serve(listener, std::future::pending()).await });

    for canary in [true, false].into_iter().cycle() {
        let mut batch = Batch::new();
        batch.layer("everyone").put(Resource::new(&flags(false))?);
        batch.layer("canary").put(Resource::new(&flags(canary))?);
        store.publish(batch);
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
    Ok(())
}
