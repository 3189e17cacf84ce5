//! A proxyless xDS channel for tonic that cannot get stuck.
//!
//! ```no_run
//! use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! // Any generated client, with the bootstrap that GRPC_XDS_BOOTSTRAP names.
//! let mut client = HealthClient::new(steerway_tonic::channel("xds:///checkout")?);
//! client.check(HealthCheckRequest::default()).await?;
//! # Ok(()) }
//! ```
//!
//! A call goes only to a backend whose connection is established and answering. When backends go
//! silent, the xDS connection is checked too, since the same fault may have cut it. A call that
//! cannot be served fails with `UNAVAILABLE` and the reason.
//!
//! [`Channel::builder`] takes a [`Client`] of your own, for a bootstrap made in code or for delta xDS.
//!
//! The feature `server` adds `Server`, which takes its listener, TLS and RBAC rules from xDS. The feature `orca` adds
//! `OrcaLayer`, with which any tonic server reports its load for weighted round robin.
#![warn(missing_docs)]

mod balance;
mod call;
mod channel;
mod deadline;
mod dependencies;
#[cfg(feature = "orca")]
mod orca;
mod orca_report;
mod published;
mod resources;
#[cfg(feature = "server")]
mod server;
mod setup;
mod shared;
mod status;
mod telemetry;
mod watches;
mod worker;

pub use call::{Peer, ResponseBody, ResponseFuture};
pub use channel::{Builder, Channel, channel};
#[cfg(feature = "orca")]
pub use orca::{OrcaLayer, OrcaService};
pub use resources::RouteMetadata;
#[cfg(feature = "server")]
pub use server::{Caller, Server, ServerBuilder, ServerMonitor, ServerStatus, server};
pub use setup::Error;
pub use status::{BackendState, BackendStatus, ChannelStatus};
pub use steerway_client::{
    Bootstrap, BootstrapError, CallCredentials, CertificateProvider, Certificates, Client, Tls, TokenFile,
};
