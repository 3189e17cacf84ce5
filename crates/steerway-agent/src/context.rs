//! What the local streams share: across the agent, and within one connection.

use std::sync::Arc;

use steerway_client::internal::AnsweredConnections;
use steerway_net::Dialer;
use steerway_runtime::servers::ServerList;
use steerway_runtime::users::KeyRecipients;
use steerway_server::internal::{ConnectionId, NamePool, NameQuota};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::cache::DiskCache;
use crate::envoy_health::EnvoyHealth;
use crate::passwords::PasswordChecker;
use crate::status::AgentStatus;

pub(crate) struct AgentContext {
    pub(crate) servers: Arc<ServerList>,
    pub(crate) dialer: Dialer,
    /// The zone of the local clients that name none.
    pub(crate) zone: Option<String>,
    pub(crate) answered: AnsweredConnections,
    pub(crate) cache: Option<DiskCache>,
    pub(crate) key_recipients: KeyRecipients,
    /// The agent cannot tell which names are unknown to the servers, so all names count.
    pub(crate) names: NamePool,
    pub(crate) passwords: Arc<PasswordChecker>,
    pub(crate) envoy_health: EnvoyHealth,
    /// `None` outside the mesh.
    pub(crate) member: Option<Arc<crate::member::Member>>,
    pub(crate) status: AgentStatus,
    pub(crate) streams: TaskTracker,
    pub(crate) shutdown: CancellationToken,
}

#[derive(Clone)]
pub(crate) struct ConnectionContext {
    pub(crate) id: ConnectionId,
    pub(crate) names: NameQuota,
    /// Why the client gets no private keys. `None` if it may have them.
    pub(crate) key_denial: Option<Arc<str>>,
}
