//! Shared with Steerway's program. Not public API: it may change in any release.
#![allow(missing_docs)]

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use tonic::Status;

pub use crate::limits::{FIRST_REQUEST, NAMES_PER_TYPE, TYPES_PER_STREAM, too_many_names, too_many_types};
use crate::protocol::Session;
pub use crate::protocol::{Exchange, Holding, Node, Rejection, Request, Said, Standing, Wait};
pub use crate::quota::{NameCharge, NamePool, NameQuota};
pub use crate::store::OnDemand;
use crate::transport::{self, Connection, Link};
pub use crate::transport::{ConnectionId, Handshake, Inbound, Peer, Port};
use crate::{Batch, Client, Hello, ResourceType, Server, Store};

pub async fn serve(server: &Server, ports: Vec<Port>, shutdown: impl Future<Output = ()>) {
    transport::serve(&server.0, ports, shutdown).await;
}

/// A name that is on demand gets no answer until it has been published.
pub fn store_with_on_demand(is_on_demand: OnDemand) -> Store {
    Store::with_on_demand(is_on_demand)
}

/// Whether any client asks for it by name.
pub fn is_asked_for(store: &Store, resource_type: &ResourceType, name: &Arc<str>) -> bool {
    store.is_asked_for(resource_type, name)
}

/// Adds the changes of `more` after those of `batch`.
pub fn append(batch: &mut Batch, more: Batch) {
    batch.append(more);
}

/// A hash of all that has been published.
pub fn state(store: &Store) -> u64 {
    store.digest()
}

/// The names that the caller of any route has proved.
pub fn identities(request: &http::Extensions) -> &[String] {
    request.get::<Arc<Connection>>().map_or(&[], |connection| &connection.identities)
}

/// Acts on a stream from outside.
#[derive(Clone)]
pub struct Handle {
    client: Arc<Client>,
    link: Arc<Link>,
    connection: Option<Arc<Connection>>,
}

impl Handle {
    pub fn of(hello: &Hello) -> Self {
        Self {
            client: hello.client.clone(),
            link: hello.link.clone(),
            connection: hello.extensions().get().cloned(),
        }
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Empty until its first request has been taken.
    pub fn standings(&self) -> Vec<Standing> {
        self.link.inspect(Session::standings)
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.link.inspect(Session::exchanges)
    }

    pub fn identities(&self) -> &[String] {
        self.connection.as_ref().map_or(&[], |connection| &connection.identities)
    }

    /// Nothing that is published after this reaches the client.
    pub fn end(&self, reason: Status) {
        self.link.end(reason);
    }

    /// Also retires the connection, so that the client makes a new choice of server.
    pub fn send_away(&self, reason: Status) {
        self.connection.iter().for_each(|connection| connection.go_away());
        self.end(reason);
    }

    /// Sends a message between two responses. It replaces one that is still waiting.
    pub fn send_aside(&self, message: Bytes) {
        self.link.send_aside(message);
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").finish_non_exhaustive()
    }
}
