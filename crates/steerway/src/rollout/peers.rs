//! How replicas learn each other's states, Envoys and counts. Each asks the others, so no caller can write to one.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use steerway_client::internal::{ServerConnection, call_unary};
use steerway_model::Name;
use steerway_rollout::{Fleet, ReplicaReport, Revisions, StoredState};
use tokio::time::{Instant, timeout};
use tonic::{Code, Status};

use super::shared::{Polling, SharedRollouts};
use crate::replica::{PeerConnection, Replica};
use crate::status::{decode_message, encode_message};

/// A unary method on the xDS port. Its messages are JSON, in protobuf field 1.
pub(crate) const ROLLOUTS_PATH: &str = "/steerway.v1.Replica/Rollouts";

const BUSY_INTERVAL: Duration = Duration::from_millis(150);
const IDLE_INTERVAL: Duration = Duration::from_secs(1);
/// Short, since one slow peer delays the counts of all.
const REPORT_TIMEOUT: Duration = Duration::from_millis(500);
const STATES_TIMEOUT: Duration = Duration::from_secs(10);
/// A peer that has not answered for this long no longer counts.
const REPORT_LIFETIME: Duration = Duration::from_secs(3);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct PeerRequest {
    /// The proxies whose whole states are wanted.
    states_of: Vec<Name>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct PeerResponse {
    report: ReplicaReport,
    /// Of each proxy that has rollouts. A replica that is still loading has these, and no report.
    revisions: BTreeMap<Name, Revisions>,
    states: Vec<String>,
}

/// The states hold secrets, so the caller must be a replica.
pub(crate) async fn answer_peer(shared: Arc<SharedRollouts>, message: Bytes) -> Result<Vec<u8>, Status> {
    let PeerRequest { mut states_of } = decode_message(&message).map_err(Status::invalid_argument)?;
    states_of.sort();
    let mut states = shared.states.borrow().clone();
    states.retain(|_, state| state.has_rollouts());
    let revisions = states.iter().map(|(proxy, state)| (proxy.clone(), state.revisions())).collect();
    let mut response = PeerResponse { report: shared.report.lock().clone(), revisions, states: Vec::new() };
    states.retain(|proxy, _| states_of.binary_search(proxy).is_ok());
    if !states.is_empty() {
        let encoded =
            tokio::task::spawn_blocking(move || states.values().map(StoredState::encode).collect()).await;
        response.states = encoded.unwrap_or_else(|error| Err(error.to_string())).map_err(Status::internal)?;
    }
    encode_message(&response).map_err(Status::internal)
}

pub(crate) async fn poll_peers(shared: Arc<SharedRollouts>, replica: Arc<Replica>) -> Infallible {
    let mut polling = shared.polling.subscribe();
    let mut poller = PeerPoller { shared: &shared, reports: BTreeMap::new(), errors: HashMap::new() };
    loop {
        let mode = *polling.borrow_and_update();
        if mode == Polling::Off {
            *shared.fleet.lock() = None;
        } else if let Some(connections) = replica.peer_connections() {
            poller.poll(&connections.peers, mode).await;
        }
        let interval = match mode {
            Polling::Off => Duration::MAX,
            Polling::AtStart | Polling::Busy => BUSY_INTERVAL,
            Polling::Idle => IDLE_INTERVAL,
        };
        // `shared` holds the sender, so this can only time out.
        drop(timeout(interval, polling.changed()).await);
    }
}

struct PeerPoller<'a> {
    shared: &'a SharedRollouts,
    /// By instance, since one replica may have several addresses.
    reports: BTreeMap<u64, (ReplicaReport, Instant)>,
    /// The last error of each address, so that it is logged once.
    errors: HashMap<String, String>,
}

impl PeerPoller<'_> {
    async fn poll(&mut self, peers: &[PeerConnection], mode: Polling) {
        let shared = self.shared;
        let own = shared.states.borrow().clone();
        let own_revisions = |proxy: &Name| match own.get(proxy).filter(|state| state.has_rollouts()) {
            None if mode == Polling::AtStart => Some(Revisions::default()),
            state => state.map(StoredState::revisions),
        };
        let answers = join_all(peers.iter().map(|peer| ask(peer, &own_revisions))).await;
        let now = Instant::now();
        let (mut states, mut has_news, mut is_complete) = (Vec::new(), false, true);
        let mut logged = std::mem::take(&mut self.errors);
        for (peer, answer) in peers.iter().zip(answers) {
            match answer {
                Ok(None) => {}
                Ok(Some((PeerResponse { report, revisions, .. }, newer))) => {
                    let is_newer = |(proxy, theirs): (&Name, &Revisions)| {
                        own_revisions(proxy).is_some_and(|own| theirs.state > own.state)
                    };
                    has_news |= revisions.iter().any(is_newer);
                    states.extend(newer);
                    self.reports.insert(report.instance, (report, now));
                }
                Err(cause) => {
                    is_complete = false;
                    let address = peer.server.address.to_string();
                    // The rebalancer reports a peer that cannot be reached.
                    if peer.connection.is_ok() && logged.remove(&address).as_ref() != Some(&cause) {
                        tracing::warn!(peer = address, cause, "a peer does not tell its rollouts");
                    }
                    self.errors.insert(address, cause);
                }
            }
        }
        self.reports.retain(|_, (_, at)| now < *at + REPORT_LIFETIME);
        let mut fleet = shared.fleet.lock();
        let is_first = fleet.is_none();
        let mut unread = fleet.take().map(|fleet| fleet.states).unwrap_or_default();
        unread.retain(|old| {
            states.iter().all(|new| new.proxy != old.proxy || new.revisions().state < old.revisions().state)
        });
        states.extend(unread);
        *fleet =
            Some(Fleet { peers: self.reports.values().map(|(report, _)| report.clone()).collect(), states });
        let is_awaited = if mode == Polling::AtStart { is_complete } else { has_news || is_first };
        if is_awaited {
            shared.news.notify_one();
        }
    }
}

/// Also returns the peer's states that have newer configurations. `None` if it is down, or of a release without rollouts.
async fn ask(
    peer: &PeerConnection,
    own: &(dyn Fn(&Name) -> Option<Revisions> + Sync),
) -> Result<Option<(PeerResponse, Vec<StoredState>)>, String> {
    if peer.is_down {
        return Ok(None);
    }
    let connection = peer.connection.as_ref().map_err(Clone::clone)?;
    let call = async |states_of, limit| {
        let server = ServerConnection { server: &peer.server, connection };
        match call_unary(server, ROLLOUTS_PATH, &encode_message(&PeerRequest { states_of })?, limit).await {
            Ok(response) => decode_message::<PeerResponse>(&response).map(Some),
            Err(end) if end.code == Some(Code::Unimplemented) => Ok(None),
            Err(end) => Err(end.cause),
        }
    };
    let Some(response) = call(Vec::new(), REPORT_TIMEOUT).await? else { return Ok(None) };
    let is_wanted =
        |(proxy, theirs): &(&Name, &Revisions)| own(proxy).is_some_and(|own| own.lacks_configs_of(**theirs));
    let wanted: Vec<_> =
        response.revisions.iter().filter(is_wanted).map(|(proxy, _)| proxy.clone()).collect();
    if wanted.is_empty() {
        return Ok(Some((response, Vec::new())));
    }
    let Some(mut response) = call(wanted, STATES_TIMEOUT).await? else { return Ok(None) };
    let encoded = std::mem::take(&mut response.states);
    let decode = move || encoded.iter().map(|state| StoredState::decode(state.as_bytes())).collect();
    let states = tokio::task::spawn_blocking(decode).await.unwrap_or_else(|error| Err(error.to_string()));
    Ok(Some((response, states.map_err(|cause: String| format!("its state cannot be read: {cause}"))?)))
}
