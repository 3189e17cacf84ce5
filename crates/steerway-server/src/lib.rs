//! An xDS server for Envoy and gRPC clients.
//!
//! Publish [`Resource`]s to a [`Store`], and a [`Server`] keeps every client synced with them: over
//! ADS or the per-type services, in state-of-the-world or delta.
//!
//! ```no_run
//! use envoy_types::pb::envoy::config::cluster::v3::Cluster;
//! use steerway_server::{Batch, Resource, Server, Store};
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let store = Store::new();
//! let mut batch = Batch::new();
//! batch.put(Resource::new(&Cluster { name: "web".into(), ..Default::default() })?);
//! store.publish(batch);
//!
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:18000").await?;
//! Server::builder(store).build().serve(listener, std::future::pending()).await;
//! # Ok(()) }
//! ```
//!
//! [`Builder::view`] gives each node its own resources, [`Builder::authorize`] decides who may
//! connect, and [`Builder::on_event`] tells what clients do.
#![warn(missing_docs)]

mod client;
mod event;
mod hello;
#[doc(hidden)]
pub mod internal;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod limits;
mod protocol;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod quota;
mod rate_limiter;
mod server;
mod store;
mod transport;

pub use client::Client;
pub use event::Event;
pub use hello::Hello;
pub use server::{Builder, Server};
pub use steerway_xds::{InvalidResource, Resource, ResourceType, Version};
pub use store::{Batch, Layer, Store, View};
