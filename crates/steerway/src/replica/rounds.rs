//! The loop that asks the peers for their load, and asks clients to move.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use steerway_xds::internal::{ReplicaReport, ServerCondition};
use tokio::time::{Instant, sleep_until};
use tonic::Status;

use super::balance::{Move, Peers};
use super::{Poller, Replica};

/// A peer whose state has differed for this long has other sources.
const DIVERGED_AFTER: Duration = Duration::from_secs(10);

/// What has been logged, so that each change of condition is logged once.
#[derive(Default)]
struct Seen {
    was_stale: bool,
    /// Since when each peer's state has differed, until that is logged.
    diverged: BTreeMap<u64, Option<Instant>>,
}

impl Replica {
    /// Without peers, all that it does is tell clients when this replica is stale.
    pub(crate) async fn keep_balanced(&self, mut poller: Option<Poller>) -> Infallible {
        let mut seen = Seen::default();
        loop {
            let peers = match &mut poller {
                Some(poller) => poller.poll(self.instance).await,
                None => Peers::default(),
            };
            let start = Instant::now();
            let fixed = self.roster.lock().balancer.seats.handle_time(start.into_std());
            {
                let mut state = self.state.lock();
                (state.fixed, state.misses_peers) = (fixed, poller.is_some() && !peers.complete);
                state.contacts = Some(Arc::new(poller.as_ref().map(Poller::contacts).unwrap_or_default()));
            }
            let own = self.report();
            self.observe(&own, &peers, &mut seen);

            let round = {
                let mut roster = self.roster.lock();
                let takes_clients = |report: &ReplicaReport| {
                    matches!(report.condition(), ServerCondition::Fresh | ServerCondition::Stale)
                        && report.has_room()
                };
                let with_room = peers.heard.iter().filter(|peer| takes_clients(&peer.report));
                roster.with_room =
                    poller.is_some().then(|| with_room.map(|peer| peer.address.clone()).collect());
                roster.balancer.plan(&own, &peers, start.into_std())
            };
            if !round.moves.is_empty() {
                tracing::info!(
                    asked = round.moves.len(),
                    streams = own.streams,
                    "asking clients to move to another replica"
                );
            }
            for planned in round.moves {
                sleep_until(start + planned.after).await;
                self.carry_out(planned);
            }
            sleep_until(start + round.length).await;
        }
    }

    fn carry_out(&self, Move { stream, advice, .. }: Move) {
        let Some(handle) = self.roster.lock().members.get(&stream).map(|member| member.handle.clone()) else {
            return;
        };
        self.metrics.asked_to_move(advice.is_some());
        match advice {
            Some(advice) => handle.send_out_of_band(advice.to_response().into()),
            None => handle
                .end_with_goaway(Status::unavailable("another replica can serve you better: connect again")),
        }
    }

    fn observe(&self, own: &ReplicaReport, peers: &Peers, Seen { was_stale, diverged }: &mut Seen) {
        let is_stale = own.condition() == ServerCondition::Stale;
        match (std::mem::replace(was_stale, is_stale), is_stale) {
            (false, true) => {
                tracing::warn!(
                    cause = own.stale_reason,
                    "this replica is stale; clients will prefer a fresh one"
                )
            }
            (true, false) => tracing::info!("this replica is no longer stale"),
            _ => {}
        }
        let both_are_fresh = |peer: &ReplicaReport| {
            [own, peer].iter().all(|report| report.condition() == ServerCondition::Fresh)
        };
        let differing = peers
            .heard
            .iter()
            .filter(|peer| both_are_fresh(&peer.report) && !peer.report.is_caught_up_with(own));
        let earlier = std::mem::take(diverged);
        for peer in differing {
            let mut since = earlier.get(&peer.report.instance).copied().unwrap_or(Some(Instant::now()));
            if since.take_if(|since| since.elapsed() >= DIVERGED_AFTER).is_some() {
                tracing::warn!(
                    peer = peer.address,
                    "a peer serves other configuration, so no client is sent there; give all replicas the same sources and release"
                );
            }
            diverged.insert(peer.report.instance, since);
        }
        self.metrics.replica(
            is_stale,
            peers.heard.len(),
            diverged.values().filter(|since| since.is_none()).count(),
        );
    }
}
