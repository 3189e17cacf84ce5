use std::sync::atomic::Ordering::Relaxed;

use crate::balance::State;
use crate::table::{Published, Routing};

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
    /// The cluster that lists it.
    pub cluster: String,
    /// Its address, or its DNS name and port.
    pub address: String,
    /// Whether it gets calls.
    pub state: BackendState,
    /// Why it last failed, even if it is back.
    pub last_error: Option<String>,
    /// How many connections have been made to it.
    pub connections: u64,
    /// Calls under way.
    pub active_calls: u32,
}

/// Only a backend that is `Ready` gets calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackendState {
    /// It has not failed since it was listed, or since its last connection was made.
    Connecting,
    /// Its connection is established and answers.
    Ready,
    /// Its connection has stopped answering. The calls under way are left to finish.
    Silent,
    /// It cannot be connected to, and is being tried again.
    Failed,
    /// Outlier detection has taken it out for a while.
    Ejected,
}

impl ChannelStatus {
    pub(crate) fn of(published: &Published) -> Self {
        let routing = published.routing.load();
        let mut problems = Vec::clone(&published.problems.load());
        if let Routing::Loading(why) | Routing::Failed(why) = &**routing {
            problems.insert(0, why.to_string());
        }
        let pools = published.pools.load();
        let backends =
            pools.iter().flat_map(|(cluster, members)| members.iter().map(move |member| (cluster, member)));
        let backends = backends.map(|(cluster, member)| BackendStatus {
            cluster: cluster.to_string(),
            address: member.label.clone(),
            state: match member.state() {
                _ if member.ejected.load(Relaxed) => BackendState::Ejected,
                State::Connecting(_) => BackendState::Connecting,
                State::Ready(_) => BackendState::Ready,
                State::Silent => BackendState::Silent,
                State::Failed => BackendState::Failed,
            },
            last_error: member.last_error(),
            connections: member.connections.load(Relaxed),
            active_calls: member.active.load(Relaxed),
        });
        Self { configured: matches!(**routing, Routing::Ready(_)), problems, backends: backends.collect() }
    }
}
