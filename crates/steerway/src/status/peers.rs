//! Asks every replica for its local status, and reports the peers that fail or have diverged.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use steerway_client::internal::{ServerConnection, call_unary};
use steerway_net::{ConnectErrorKind, Dialer};
use tokio::time::timeout;

use super::api::{Problem, ReplicaCondition, ReplicaStatus};
use super::context::StatusContext;
use super::error::QueryError;
use super::fleet::FleetStatus;
use super::local::local_status;
use super::peer_protocol::{
    LOCAL_STATUS_PATH, LocalStatus, LocalStatusRequest, decode_message, encode_message,
};
use super::problems::ProblemKind;
use crate::replica::PeerConnection;

const PEER_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_LISTED_FILES: usize = 5;

pub(super) async fn query_all_replicas(
    context: &Arc<StatusContext>,
    request: LocalStatusRequest,
) -> Result<FleetStatus, QueryError> {
    let connections = context.replica.peer_connections();
    let has_polled = connections.is_some();
    let connections = connections.unwrap_or_default();
    let queries =
        connections.peers.iter().map(|peer| query_peer(peer, connections.dialer.as_ref(), &request));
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
    fleet.problems.extend(connections.resolution_errors.iter().map(|cause| list_problem(cause)));
    if !has_polled {
        fleet.problems.push(list_problem("the peers have not been polled yet"));
    }
    let mut instances = HashSet::from([local.instance]);
    let mut reachable = Vec::new();
    let mut unreachable = Vec::new();
    for (peer, response) in connections.peers.iter().zip(responses) {
        let address = peer.server.address.to_string();
        match response {
            // One replica may be listed under several addresses.
            Ok(status) if !instances.insert(status.instance) => {}
            Ok(mut status) => {
                status.set_address(&address);
                fleet.problems.extend(divergence(&local, &status));
                reachable.push(status);
            }
            Err(error) => {
                fleet.problems.push(error.into_problem(&address));
                unreachable.push(ReplicaStatus { address, ..Default::default() });
            }
        }
    }
    for status in std::iter::once(local).chain(reachable) {
        fleet.merge(status);
    }
    fleet.replicas.extend(unreachable);
    fleet.sort_and_truncate();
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

fn divergence(local: &LocalStatus, peer: &LocalStatus) -> Option<Problem> {
    let are_fresh = [local, peer].iter().all(|status| status.replica.condition == ReplicaCondition::Fresh);
    if !are_fresh || local.replica.config_hash == peer.replica.config_hash {
        return None;
    }
    let detail = match &*file_differences(local, peer) {
        // Changes in Kubernetes and Consul reach replicas a moment apart.
        "" if local.is_changing || peer.is_changing => return None,
        "" => "its files are the same, so look at its flags, release and DNS".into(),
        files => format!("it has other files: {files}"),
    };
    let local_address = &local.replica.address;
    let address = &peer.replica.address;
    let cause = format!("it serves a different configuration than {local_address}; {detail}");
    let fix = format!(
        "give all replicas the same sources; `steerway get TYPE --server {local_address} --diff {address}` shows what differs"
    );
    Some(Problem {
        replicas: vec![address.clone()],
        ..ProblemKind::ReplicaDiverged.problem(address, cause, fix)
    })
}

/// A file that the other replica has under another path is no difference.
fn file_differences(local: &LocalStatus, peer: &LocalStatus) -> String {
    let names: BTreeSet<_> = local.file_hashes.keys().chain(peer.file_hashes.keys()).collect();
    let has_content = |status: &LocalStatus, hash| status.file_hashes.values().any(|other| other == hash);
    let differences = names.into_iter().filter_map(|name| {
        match (local.file_hashes.get(name), peer.file_hashes.get(name)) {
            (Some(hash), None) => (!has_content(peer, hash)).then(|| format!("it lacks {name}")),
            (None, Some(hash)) => (!has_content(local, hash)).then(|| format!("only it has {name}")),
            (local_hash, peer_hash) => (local_hash != peer_hash).then(|| format!("{name} differs")),
        }
    });
    differences.take(MAX_LISTED_FILES).collect::<Vec<_>>().join(", ")
}
