//! An xDS client that notices when its server is gone.
//!
//! A [`Client`] keeps one ADS stream to the servers of a gRPC [`Bootstrap`], and any number of
//! [`Watch`]es share it. It replaces a connection that has gone silent, with no setting to make.
//!
//! ```no_run
//! use steerway_client::{Bootstrap, Client, ResourceType, State};
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::builder(Bootstrap::from_env()?).build()?;
//! let mut watch = client.watch_resource(&ResourceType::ENDPOINTS, "checkout");
//! loop {
//!     match watch.state() {
//!         State::Loading => println!("no answer yet: {:?}", watch.problem()),
//!         State::Present(endpoints) => println!("version {}", endpoints.version()),
//!         State::Missing(why) => println!("{why}"),
//!     }
//!     watch.changed().await;
//! }
//! # }
//! ```
//!
//! For resources as types of your own, implement [`Decode`] and use [`Client::watch`].
#![warn(missing_docs)]

mod bootstrap;
mod client;
mod credentials;
mod csds;
mod driver;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod load;
mod telemetry;

mod protocol;
mod state;
#[allow(missing_docs, reason = "reached only through `internal`")]
mod upstream;
mod watch;

pub use bootstrap::{Bootstrap, BootstrapBuilder, BootstrapError, CertificateProvider, Certificates, Tls};
pub use client::{Builder, Client, NoRuntime};
pub use credentials::{CallCredentials, TokenFile};
pub use csds::Csds;
pub use state::State;
pub use steerway_xds::{Resource, ResourceType, Version};
pub use watch::{Decode, Watch};

/// Shared with Steerway's other crates. Not public API: it may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use steerway_xds::internal::ResourceName;

    use steerway_net::{CertificateSource, ClientTls, DialTarget, Network};

    pub use crate::load::{ClusterLoad, LocalityLoad};
    pub use crate::upstream::{
        AnsweredConnections, CallEnd, CallEvent, GrpcCall, LoadReporter, ServerConnection, ServerDirectory,
        StreamHandler, Upstream, UpstreamEvent, call_unary, fetch_report,
    };

    /// The targets of each tier of a bootstrap, and their TLS settings.
    pub fn servers(bootstrap: &crate::Bootstrap) -> Vec<(Vec<DialTarget>, Option<ClientTls>)> {
        bootstrap.tiers.iter().map(|tier| (tier.targets.to_vec(), tier.security.clone())).collect()
    }

    /// Probes the xDS connection now rather than at its next timer: what has cut off a backend may also have cut the
    /// stream that would bring new endpoints.
    pub fn check_connection(client: &crate::Client) {
        client.shared().check_connections();
    }

    /// The headers by which a replica knows a command from a client that depends on it.
    pub fn command_headers() -> http::HeaderMap {
        let name = http::HeaderName::from_static(steerway_xds::internal::COMMAND_HEADER);
        http::HeaderMap::from_iter([(name, http::HeaderValue::from_static("1"))])
    }

    pub fn mark_as_command(bootstrap: &mut crate::Bootstrap) {
        bootstrap.headers = command_headers();
    }

    pub fn set_security(bootstrap: &mut crate::Bootstrap, security: &ClientTls) {
        bootstrap.tiers.iter_mut().for_each(|tier| tier.security = Some(security.clone()));
    }

    pub fn network(bootstrap: &crate::Bootstrap) -> Network {
        bootstrap.network.clone()
    }

    pub fn set_network(bootstrap: &mut crate::Bootstrap, network: Network) {
        bootstrap.network = network;
    }

    pub fn certificate_provider(bootstrap: &crate::Bootstrap, name: &str) -> Option<CertificateSource> {
        bootstrap.providers.get(name).cloned()
    }

    pub fn listener_name(bootstrap: &crate::Bootstrap, service: &str) -> String {
        bootstrap.listener_template.replace("%s", service)
    }

    pub fn server_listener_template(bootstrap: &crate::Bootstrap) -> Option<&str> {
        bootstrap.server_listener_template.as_deref()
    }

    /// A resource does not say which server sent it, so all must be trusted.
    pub fn is_trusted(bootstrap: &crate::Bootstrap) -> bool {
        bootstrap.tiers.iter().all(|tier| tier.features.is_trusted)
    }

    /// The `server_uri` of the first server, which tells one control plane from another.
    pub fn control_plane(bootstrap: &crate::Bootstrap) -> &str {
        bootstrap.tiers.first().map_or("", |tier| &tier.uri)
    }

    /// The counters of a cluster's load reports. They are reported for as long as they are held.
    pub fn cluster_load(
        client: &crate::Client,
        cluster: &str,
        eds_service_name: &str,
    ) -> std::sync::Arc<ClusterLoad> {
        client.shared().loads.cluster(cluster, eds_service_name)
    }
}
