//! Shared with Steerway's program. Not public API: it may change in any release.
#![allow(missing_docs)]

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use tonic::Status;

pub use crate::limits::{
    FIRST_REQUEST, NAMES_PER_TYPE, TYPES_PER_STREAM, is_refused_request, too_many_names, too_many_types,
};
use crate::protocol::XdsSession;
pub use crate::protocol::{
    BehindReason, Fallback, LoggedMessage, MessageLogEntry, Nack, NodeRef, RequestRef, ResourceSync,
    SyncStatus,
};
pub use crate::quota::{NameCharge, NamePool, NameQuota};
pub use crate::store::{IsOnDemand, MAX_STAGES, STREAM_LAYER_PREFIX, stage_prefix};
use crate::transport::{self, DownstreamConnection, SharedStream};
pub use crate::transport::{CLOSED_STREAM, REBALANCED, ReceivedReport, is_normal_end};
pub use crate::transport::{ConnectionId, Handshake, Inbound, PeerIdentity, ServerPort};
use crate::{Batch, Builder, Client, Hello, ResourceType, Server, Store, View};

pub async fn serve(server: &Server, ports: Vec<ServerPort>, shutdown: impl Future<Output = ()>) {
    transport::serve(&server.0, ports, shutdown).await;
}

/// Has the server answer VHDS from the store's host tables.
pub fn with_host_tables(builder: Builder) -> Builder {
    builder.with_host_tables()
}

/// A store in which an on-demand name gets no response until it has been published.
pub fn store_with_on_demand(is_on_demand: Box<IsOnDemand>) -> Store {
    Store::with_on_demand(is_on_demand)
}

/// Says whether an on-demand name has been looked for. While it has, it is missing unless it is published.
pub fn set_loaded(store: &Store, resource_type: ResourceType, name: Arc<str>, is_loaded: bool) {
    store.set_loaded(resource_type, name, is_loaded);
}

/// Whether any client subscribes to the resource by name.
pub fn has_subscribers(store: &Store, resource_type: &ResourceType, name: &Arc<str>) -> bool {
    store.has_subscribers(resource_type, name)
}

/// Adds the changes of `more` after those of `batch`.
pub fn append(batch: &mut Batch, more: Batch) {
    batch.append(more);
}

/// Puts `prefix` before the name of each layer that the batch changes.
pub fn prefix_layers(batch: &mut Batch, prefix: &str) {
    batch.prefix_layers(prefix);
}

/// What a stream with this overlay sees.
pub fn above(overlay: &View, base: &View) -> View {
    overlay.above(base)
}

/// A hash of all that has been published.
pub fn state(store: &Store) -> u64 {
    store.digest()
}

/// The authenticated identities of a request's connection.
pub fn identities(request: &http::Extensions) -> &[String] {
    request.get::<Arc<DownstreamConnection>>().map_or(&[], |connection| &connection.identities)
}

pub fn client_address(request: &http::Extensions) -> Option<std::net::SocketAddr> {
    request.get::<Arc<DownstreamConnection>>().map(|connection| connection.peer)
}

/// Ends once a request's connection has been sent GOAWAY.
pub fn going_away(request: &http::Extensions) -> impl Future<Output = ()> + use<> {
    let connection = request.get::<Arc<DownstreamConnection>>().cloned();
    async move {
        match connection {
            Some(connection) => connection.until_going_away().await,
            None => std::future::pending().await,
        }
    }
}

/// Inspects or ends a stream from outside its task.
#[derive(Clone)]
pub struct StreamHandle {
    client: Arc<Client>,
    shared: Arc<SharedStream>,
    connection: Option<Arc<DownstreamConnection>>,
}

impl StreamHandle {
    pub fn of(hello: &Hello) -> Self {
        Self {
            client: hello.client.clone(),
            shared: hello.shared.clone(),
            connection: hello.extensions().get().cloned(),
        }
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The status of each type. Empty until the stream's first request has been handled.
    pub fn sync_statuses(&self) -> Vec<SyncStatus> {
        self.shared.inspect(XdsSession::sync_statuses)
    }

    pub fn recent_messages(&self) -> Vec<MessageLogEntry> {
        self.shared.inspect(XdsSession::recent_messages)
    }

    /// The last report that the client's agent sent on this stream.
    pub fn health_report(&self) -> Option<Arc<ReceivedReport>> {
        self.shared.health_report()
    }

    /// The last report of the client's agent, if it is a member of the mesh.
    pub fn member_report(&self) -> Option<Arc<steerway_xds::internal::MemberReport>> {
        self.shared.member_reports.lock().last.clone()
    }

    /// `observer` runs on the stream's own task after each further report.
    pub fn observe_member_reports(&self, observer: impl Fn() + Send + Sync + 'static) {
        self.shared.member_reports.lock().observer = Some(Arc::new(observer));
    }

    pub fn identities(&self) -> &[String] {
        self.connection.as_ref().map_or(&[], |connection| &connection.identities)
    }

    /// Puts these layers above the stream's view, in place of the last ones.
    pub fn set_overlay(&self, overlay: View) {
        self.shared.set_overlay(overlay);
    }

    /// Replaces the view that the stream was given. The client is sent what differs.
    pub fn set_view(&self, view: View) {
        self.shared.set_view(view);
    }

    /// The status that the stream has ended with.
    pub fn outcome(&self) -> Option<Status> {
        self.shared.outcome()
    }

    /// Ends the stream. Nothing that is published after this reaches the client.
    pub fn end(&self, reason: Status) {
        self.shared.end(reason);
    }

    /// Ends the stream and sends GOAWAY, so that the client selects a server again.
    pub fn end_with_goaway(&self, reason: Status) {
        self.connection.iter().for_each(|connection| connection.go_away());
        self.end(reason);
    }

    /// Sends a message between two responses. It replaces one that has not been sent yet.
    pub fn send_out_of_band(&self, message: Bytes) {
        self.shared.send_out_of_band(message);
    }
}

impl fmt::Debug for StreamHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").finish_non_exhaustive()
    }
}
