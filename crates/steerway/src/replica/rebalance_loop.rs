//! The loop that polls the peers for their load, and asks clients to move.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use steerway_xds::internal::{ReplicaReport, ServerCondition};
use tokio::time::{Instant, sleep_until};
use tonic::Status;

use super::Replica;
use super::peers::PeerPoller;
use super::rebalancer::{PlannedMove, PolledPeers};
use crate::metrics::Metrics;

/// A peer whose configuration has differed for this long has different sources.
const DIVERGED_AFTER: Duration = Duration::from_secs(10);

/// Without peers, the loop only tells clients when this replica is stale.
pub(crate) async fn run_rebalancer(replica: Arc<Replica>, mut poller: Option<PeerPoller>) -> Infallible {
    let mut monitor = ConditionMonitor::default();
    loop {
        let peers = match &mut poller {
            Some(poller) => poller.poll(replica.instance).await,
            None => PolledPeers::default(),
        };
        let start = Instant::now();
        let fixed_streams = replica.clients.lock().rebalancer.tracker.handle_time(start.into_std());
        {
            let mut state = replica.state.lock();
            state.fixed_streams = fixed_streams;
            state.has_unreachable_peers = poller.is_some() && !peers.is_complete;
            state.peers = Some(Arc::new(poller.as_ref().map(PeerPoller::connections).unwrap_or_default()));
        }
        let local = replica.report();
        monitor.observe(&local, &peers, &replica.metrics);

        let plan = {
            let mut clients = replica.clients.lock();
            clients.peers_with_capacity = poller.is_some().then(|| peers_with_capacity(&peers));
            clients.rebalancer.plan(&local, &peers, start.into_std())
        };
        if !plan.moves.is_empty() {
            tracing::debug!(
                asked = plan.moves.len(),
                streams = local.streams,
                "asking clients to move to another replica"
            );
        }
        for planned in plan.moves {
            sleep_until(start + planned.delay).await;
            request_move(&replica, planned);
        }
        sleep_until(start + plan.duration).await;
    }
}

fn peers_with_capacity(peers: &PolledPeers) -> Vec<String> {
    let accepts_clients = |report: &ReplicaReport| {
        matches!(report.condition(), ServerCondition::Fresh | ServerCondition::Stale) && report.has_room()
    };
    peers.live.iter().filter(|peer| accepts_clients(&peer.report)).map(|peer| peer.address.clone()).collect()
}

fn request_move(replica: &Replica, planned: PlannedMove) {
    let Some(stream) = replica.stream(planned.stream) else { return };
    replica.metrics.record_move(planned.advice.is_some());
    match planned.advice {
        Some(advice) => stream.handle.send_out_of_band(advice.to_response().into()),
        None => stream.handle.end_with_goaway(Status::unavailable(steerway_server::internal::REBALANCED)),
    }
}

/// Logs once when this replica becomes stale or recovers, and when a peer diverges. It also sets their gauges.
#[derive(Default)]
struct ConditionMonitor {
    was_stale: bool,
    /// By instance, since when a peer's configuration has differed. `None` once that has been logged.
    differing_since: BTreeMap<u64, Option<Instant>>,
}

impl ConditionMonitor {
    fn observe(&mut self, local: &ReplicaReport, peers: &PolledPeers, metrics: &Metrics) {
        let is_stale = local.condition() == ServerCondition::Stale;
        if is_stale && !self.was_stale {
            tracing::warn!(
                cause = local.stale_reason,
                "this replica is stale; clients will prefer a fresh one"
            );
        } else if !is_stale && self.was_stale {
            tracing::info!("this replica is no longer stale");
        }
        self.was_stale = is_stale;

        let both_are_fresh = |peer: &ReplicaReport| {
            [local, peer].iter().all(|report| report.condition() == ServerCondition::Fresh)
        };
        let differing = peers
            .live
            .iter()
            .filter(|peer| both_are_fresh(&peer.report) && !peer.report.is_caught_up_with(local));
        let earlier = std::mem::take(&mut self.differing_since);
        for peer in differing {
            let mut since = earlier.get(&peer.report.instance).copied().unwrap_or(Some(Instant::now()));
            if since.take_if(|since| since.elapsed() >= DIVERGED_AFTER).is_some() {
                tracing::warn!(
                    peer = peer.address,
                    "a peer serves a different configuration, so no client is sent there; give all replicas the same sources and release"
                );
            }
            self.differing_since.insert(peer.report.instance, since);
        }
        let diverged = self.differing_since.values().filter(|since| since.is_none()).count();
        metrics.set_replica_gauges(is_stale, peers.live.len(), diverged);
    }
}
