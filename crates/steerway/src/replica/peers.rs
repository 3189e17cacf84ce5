//! Polls the other replicas for their reports. An unresponsive peer does not delay a round for long.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use steerway_client::internal::{ServerConnection, ServerDirectory, fetch_report};
use steerway_net::{Backoff, Candidate, ConnectError, ConnectErrorKind, Dialer, Http2Connection};
use steerway_runtime::servers::ServerList;
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::rebalancer::{LivePeer, PolledPeers};

/// How long a round waits for a connection. The attempt itself goes on.
const CONNECT_WAIT: Duration = Duration::from_millis(200);

pub(crate) struct PeerPoller {
    list: Arc<ServerList>,
    dialer: Dialer,
    peers: HashMap<Candidate, PeerState>,
    resolution_errors: Vec<String>,
}

/// The poller's connections, which status requests share.
#[derive(Default)]
pub(crate) struct PeerConnections {
    pub(crate) peers: Vec<PeerConnection>,
    /// This replica's own entry in `--peers`.
    pub(crate) local: Option<Candidate>,
    pub(crate) resolution_errors: Vec<String>,
    pub(crate) dialer: Option<Dialer>,
}

pub(crate) struct PeerConnection {
    pub(crate) server: Candidate,
    pub(crate) connection: Result<Http2Connection, String>,
    /// The last connection attempt was refused.
    pub(crate) is_down: bool,
}

#[derive(Default)]
struct PeerState {
    connection: Option<(Http2Connection, Instant)>,
    attempt: Option<AbortOnDropHandle<Result<Http2Connection, ConnectError>>>,
    backoff: Backoff,
    retry_at: Option<Instant>,
    /// The address leads to this replica itself.
    is_local: bool,
    last_error: Option<String>,
    is_down: bool,
}

impl PeerPoller {
    pub(crate) fn new(list: Arc<ServerList>, dialer: Dialer) -> Self {
        Self { list, dialer, peers: HashMap::new(), resolution_errors: Vec::new() }
    }

    pub(super) fn connections(&self) -> PeerConnections {
        let (local, mut remote): (Vec<_>, Vec<_>) = self.peers.iter().partition(|(_, state)| state.is_local);
        remote.sort_by_cached_key(|(server, _)| server.address.to_string());
        let describe = |(server, state): (&Candidate, &PeerState)| PeerConnection {
            server: server.clone(),
            connection: match &state.connection {
                Some((connection, _)) => Ok(connection.clone()),
                None => {
                    Err(state.last_error.clone().unwrap_or("it has not accepted a connection yet".into()))
                }
            },
            is_down: state.is_down,
        };
        PeerConnections {
            peers: remote.into_iter().map(describe).collect(),
            local: local.first().map(|(server, _)| (*server).clone()),
            resolution_errors: self.resolution_errors.clone(),
            dialer: Some(self.dialer.clone()),
        }
    }

    pub(super) async fn poll(&mut self, local_instance: u64) -> PolledPeers {
        let resolution = self.list.resolve().await;
        self.peers.retain(|server, _| resolution.candidates.contains(server));
        for server in resolution.candidates {
            self.peers.entry(server).or_default();
        }
        let list = &*self.list;
        let dialer = &self.dialer;
        let remote = self.peers.iter_mut().filter(|(_, state)| !state.is_local);
        let answers = join_all(remote.map(|(server, state)| async move {
            let peer = state.poll(server, list, dialer).await?;
            if peer.report.instance == local_instance {
                state.is_local = true;
                state.connection = None;
            }
            Some(peer)
        }))
        .await;
        let is_complete = resolution.causes.is_empty() && answers.iter().all(Option::is_some);
        self.resolution_errors = resolution.causes;
        let mut live: Vec<_> =
            answers.into_iter().flatten().filter(|peer| peer.report.instance != local_instance).collect();
        // One replica may be listed under several addresses.
        live.sort_by(|a, b| (a.report.instance, &a.address).cmp(&(b.report.instance, &b.address)));
        live.dedup_by_key(|peer| peer.report.instance);
        PolledPeers { live, is_complete }
    }
}

impl PeerState {
    async fn poll(&mut self, server: &Candidate, list: &ServerList, dialer: &Dialer) -> Option<LivePeer> {
        if self.connection.is_none() {
            self.connection = Some((self.connect(server, list, dialer).await?, Instant::now()));
        }
        let (connection, connected_at) = self.connection.as_ref()?;
        match fetch_report(ServerConnection { server, connection }).await {
            Ok(report) => {
                list.handle_success(server);
                self.backoff = Backoff::default();
                Some(LivePeer {
                    address: server.address.to_string(),
                    report,
                    connected_at: connected_at.into_std(),
                })
            }
            Err(error) => {
                list.handle_refusal(server, &error);
                self.last_error = Some(error.cause);
                self.connection = None;
                self.back_off();
                None
            }
        }
    }

    async fn connect(
        &mut self,
        server: &Candidate,
        list: &ServerList,
        dialer: &Dialer,
    ) -> Option<Http2Connection> {
        let joined = match &mut self.attempt {
            Some(attempt) => attempt.now_or_never()?,
            None if self.retry_at.is_some_and(|due| Instant::now() < due) => return None,
            None => {
                let server = server.clone();
                let dialer = dialer.clone();
                let attempt =
                    AbortOnDropHandle::new(tokio::spawn(async move { dialer.connect(&server).await }));
                timeout(CONNECT_WAIT, self.attempt.insert(attempt)).await.ok()?
            }
        };
        self.attempt = None;
        self.back_off();
        let result =
            joined.inspect_err(|error| tracing::error!(%error, "the task that dials a peer failed")).ok()?;
        self.last_error = result.as_ref().err().map(|error| error.cause.to_string());
        self.is_down = result.as_ref().is_err_and(|error| error.kind == ConnectErrorKind::Refused);
        result.inspect_err(|error| list.handle_failure(server, error)).ok()
    }

    fn back_off(&mut self) {
        self.retry_at = Some(Instant::now() + self.backoff.next_delay());
    }
}
