//! What building a channel or a server needs: an xDS client, and a runtime.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use steerway_client::{Bootstrap, BootstrapError, Client};
use tokio::runtime::{self, Handle};

/// Why a channel or a server could not be built.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The target is not of the form `xds:///NAME`.
    #[error("{0:?} is not a target: write xds:///NAME, with three slashes")]
    Target(String),
    /// The bootstrap is missing or wrong.
    #[error(transparent)]
    Bootstrap(#[from] BootstrapError),
    /// There is no tokio runtime to run the tasks on.
    #[error("no tokio runtime: build the channel or server inside one")]
    NoRuntime,
    /// A server's bootstrap does not name its listener.
    #[error(
        "xDS bootstrap: server_listener_resource_name_template is missing: add it, as `steerway bootstrap grpc --service NAME` does"
    )]
    NoListenerTemplate,
    /// A server cannot have its address.
    #[error("cannot listen on {0}: {1}")]
    Listen(std::net::SocketAddr, Arc<std::io::Error>),
}

/// Without a client of the user's own, it is the one for the bootstrap of the environment.
pub(crate) fn client_and_runtime(own: Option<Client>) -> Result<(Arc<Client>, Handle), Error> {
    let runtime = Handle::try_current().or(Err(Error::NoRuntime))?;
    let client = own.map_or_else(|| shared_client(runtime.id()), |client| Ok(Arc::new(client)))?;
    Ok((client, runtime))
}

/// One for each runtime, since a client's tasks end with the runtime that they run on.
fn shared_client(runtime: runtime::Id) -> Result<Arc<Client>, Error> {
    static CLIENTS: Mutex<Vec<(runtime::Id, Weak<Client>)>> = Mutex::new(Vec::new());
    let mut clients = CLIENTS.lock();
    clients.retain(|(_, client)| client.strong_count() > 0);
    if let Some(client) =
        clients.iter().find(|(id, _)| *id == runtime).and_then(|(_, client)| client.upgrade())
    {
        return Ok(client);
    }
    let client = Arc::new(Client::builder(Bootstrap::from_env()?).build().or(Err(Error::NoRuntime))?);
    clients.push((runtime, Arc::downgrade(&client)));
    Ok(client)
}
