//! Asks every replica for its local status, and reports the peers that fail.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use steerway_client::internal::{ServerConnection, call_unary};
use steerway_net::{ConnectErrorKind, Dialer};
use tokio::time::timeout;

use super::api::{Problem, ReplicaStatus};
use super::context::StatusContext;
use super::divergence::divergences;
use super::error::QueryError;
use super::fleet::FleetStatus;
use super::local::local_status;
use super::peer_protocol::{
    LOCAL_STATUS_PATH, LocalStatus, LocalStatusRequest, decode_message, encode_message,
};
use super::problems::ProblemKind;
use crate::replica::PeerConnection;

const PEER_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) async fn query_all_replicas(
    context: &Arc<StatusContext>,
    request: &LocalStatusRequest,
) -> Result<FleetStatus, QueryError> {
    let connections = context.replica.peer_connections();
    let has_polled = connections.is_some();
    let connections = connections.unwrap_or_default();
    let queries = connections.peers.iter().map(|peer| query_peer(peer, connections.dialer.as_ref(), request));
    let (local, responses) = tokio::join!(local_status(context, request.clone()), join_all(queries));
    let mut local = local?;
    local.set_address(
        &connections.local.as_ref().map_or(context.address.to_string(), |entry| entry.address.to_string()),
    );

    let mut fleet = FleetStatus::default();
    let list_problem = |cause: &str| {
        ProblemKind::ReplicaUnreachable.problem(
            "--peers",
            cause,
            "correct the list, or ask again in a moment",
        )
    };
    for cause in &connections.resolution_errors {
        fleet.problems.add(list_problem(cause));
    }
    if !has_polled {
        fleet.problems.add(list_problem("the peers have not been polled yet"));
    }
    let mut instances = HashSet::from([local.instance]);
    let mut reachable = vec![local];
    let mut unreachable = Vec::new();
    for (peer, response) in connections.peers.iter().zip(responses) {
        let address = peer.server.address.to_string();
        match response {
            // One replica may be listed under several addresses.
            Ok(status) if !instances.insert(status.instance) => {}
            Ok(mut status) => {
                status.set_address(&address);
                reachable.push(status);
            }
            Err(error) => {
                fleet.problems.add(error.into_problem(&address));
                unreachable.push(ReplicaStatus { address, ..Default::default() });
            }
        }
    }
    for problem in divergences(&reachable) {
        fleet.problems.add(problem);
    }
    for status in reachable {
        fleet.merge(status);
    }
    fleet.replicas.extend(unreachable);
    fleet.sort(request);
    Ok(fleet)
}

enum PeerError {
    /// The connection was refused.
    Down(String),
    Unreachable(String),
}

impl PeerError {
    fn into_problem(self, address: &str) -> Problem {
        match self {
            Self::Down(cause) => {
                ProblemKind::ReplicaDown.problem(address, cause, "start it, or take it out of --peers")
            }
            Self::Unreachable(cause) => ProblemKind::ReplicaUnreachable.problem(
                address,
                cause,
                "its clients are not shown; `steerway doctor` tries it step by step",
            ),
        }
    }
}

async fn query_peer(
    peer: &PeerConnection,
    dialer: Option<&Dialer>,
    request: &LocalStatusRequest,
) -> Result<LocalStatus, PeerError> {
    let connection = match dialer {
        // A peer that is down is taken to have no clients, so the last poll's result is checked again.
        Some(dialer) if peer.is_down => match timeout(PEER_TIMEOUT, dialer.connect(&peer.server)).await {
            Ok(Ok(connection)) => connection,
            Ok(Err(error)) if error.kind == ConnectErrorKind::Refused => {
                return Err(PeerError::Down(error.cause));
            }
            Ok(Err(error)) => return Err(PeerError::Unreachable(error.cause)),
            Err(_) => return Err(PeerError::Unreachable(format!("no connection within {PEER_TIMEOUT:?}"))),
        },
        _ => peer.connection.clone().map_err(PeerError::Unreachable)?,
    };
    let server = ServerConnection { server: &peer.server, connection: &connection };
    let message = encode_message(request).map_err(PeerError::Unreachable)?;
    let limit = PEER_TIMEOUT + request.resync_timeout().unwrap_or_default();
    let response = call_unary(server, LOCAL_STATUS_PATH, &message, limit).await;
    decode_message(&response.map_err(|error| PeerError::Unreachable(error.cause))?)
        .map_err(PeerError::Unreachable)
}
