use std::sync::atomic::Ordering::Relaxed;

use crate::balance::SubchannelState;
use crate::published::{PublishedState, Routing};

/// See [`Channel::status`](crate::Channel::status).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ChannelStatus {
    /// Whether there are routes to call by.
    pub configured: bool,
    /// What is missing, was rejected or cannot be reached, whether or not calls fail for it.
    pub problems: Vec<String>,
    /// By cluster. The backends of a priority that is not needed are not listed.
    pub backends: Vec<BackendStatus>,
}

/// One backend of a channel.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BackendStatus {
    /// The cluster that lists the backend.
    pub cluster: String,
    /// The backend's address, or its DNS name and port.
    pub address: String,
    /// Whether the backend gets calls.
    pub state: BackendState,
    /// Why the backend last failed, even if it is back.
    pub last_error: Option<String>,
    /// How many connections have been made to the backend.
    pub connections: u64,
    /// Calls in flight.
    pub active_calls: u32,
}

/// Only a backend that is `Ready` gets calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackendState {
    /// The backend has not failed since it was listed, or since its last connection was made.
    Connecting,
    /// The connection is established and answers.
    Ready,
    /// The connection has stopped answering. The calls in flight are left to finish.
    Silent,
    /// The backend cannot be connected to, and is being tried again.
    Failed,
    /// Outlier detection has taken the backend out for a while.
    Ejected,
}

impl ChannelStatus {
    pub(crate) fn of(published: &PublishedState) -> Self {
        let routing = published.routing.load();
        let mut problems = Vec::clone(&published.problems.load());
        if let Routing::Loading(why) | Routing::Failed(why) = &**routing {
            problems.insert(0, why.to_string());
        }
        let balancers = published.balancers.load();
        let backends = balancers.iter().flat_map(|(cluster, subchannels)| {
            subchannels.iter().map(move |subchannel| (cluster, subchannel))
        });
        let backends = backends.map(|(cluster, subchannel)| BackendStatus {
            cluster: cluster.to_string(),
            address: subchannel.label.clone(),
            state: match subchannel.state() {
                _ if subchannel.ejected.load(Relaxed) => BackendState::Ejected,
                SubchannelState::Connecting(_) => BackendState::Connecting,
                SubchannelState::Ready(_) => BackendState::Ready,
                SubchannelState::Silent => BackendState::Silent,
                SubchannelState::Failed => BackendState::Failed,
            },
            last_error: subchannel.last_error(),
            connections: subchannel.connections.load(Relaxed),
            active_calls: subchannel.active.load(Relaxed),
        });
        Self { configured: matches!(**routing, Routing::Ready(_)), problems, backends: backends.collect() }
    }
}
