//! The client through its public API, against our server and go-control-plane.
#![cfg(test)]

mod bootstrap;
mod connections;
mod credentials;
mod watches;

use steerway_client::{Bootstrap, Client, Resource, ResourceType, State, Watch};
use testkit::control::{Control, Kind};
use testkit::resources::cluster;
use testkit::within;

const CDS: &ResourceType = &ResourceType::CLUSTER;

fn client(server: impl ToString, delta: bool) -> Client {
    Client::builder(Bootstrap::builder(server.to_string()).node_id("n1").build().unwrap())
        .delta(delta)
        .build()
        .unwrap()
}

async fn serving(kind: Kind, revision: u32) -> Control {
    let mut control = Control::start(kind).await;
    control.put([cluster("a", revision)]).await;
    control
}

async fn until<T: Send + Sync + 'static>(watch: &mut Watch<T>, check: impl Fn(&Watch<T>) -> bool) {
    within("a watch to change", async {
        while !check(watch) {
            watch.changed().await;
        }
    })
    .await;
}

async fn reaches(watch: &mut Watch<Resource>, revision: u32) {
    until(watch, |watch| watch.state() == State::Present(cluster("a", revision).into())).await;
}

async fn problem(watch: &mut Watch<Resource>) -> String {
    until(watch, |watch| watch.problem().is_some()).await;
    watch.problem().unwrap().to_string()
}
