//! Make before break for the ADS stream: it stays until a connection to a better replica is established.

use std::sync::Arc;
use std::time::Duration;

use steerway_net::{Backoff, Candidate, ConnectError, ConnectionHealth, Dialer, Http2Connection, race};
use steerway_xds::internal::{Advice, ServerCondition};
use tokio::time::sleep;

use super::call::{ServerConnection, fetch_report};
use super::servers::ServerDirectory;

/// A server sends GOAWAY to all its clients at once, so each leaves at a random moment within this.
const GOAWAY_JITTER: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct ReplicaDialer {
    pub(super) servers: Arc<dyn ServerDirectory>,
    pub(super) dialer: Dialer,
}

impl ReplicaDialer {
    pub(super) async fn connect(&self, candidate: &Candidate) -> Result<Http2Connection, ConnectError> {
        self.dialer
            .connect(candidate)
            .await
            .inspect_err(|failure| self.servers.handle_failure(candidate, failure))
    }

    /// The replicas in the order in which to try them; the current one is last.
    async fn candidates(&self, current: &Http2Connection) -> Vec<Candidate> {
        let mut candidates = self.servers.resolve().await.candidates;
        candidates.sort_by_cached_key(|c| (c.address == *current.address(), c.priority, fastrand::u32(..)));
        candidates
    }

    async fn others(&self, current: &Http2Connection) -> Vec<Candidate> {
        let mut candidates = self.candidates(current).await;
        candidates.retain(|candidate| candidate.address != *current.address());
        candidates
    }

    async fn first_of(&self, candidates: Vec<Candidate>) -> Option<Dialed> {
        let attempt = |candidate| async move { self.connect(&candidate).await.map(|made| (candidate, made)) };
        race(candidates.into_iter().map(attempt).collect()).await.ok()
    }

    /// Finds a replacement once the connection is unresponsive or has received GOAWAY.
    pub(super) async fn replace_if_failing(&self, current: &Http2Connection) -> (Dialed, String) {
        let mut backoff = Backoff::default();
        loop {
            let health = current.health_other_than(&ConnectionHealth::Alive).await;
            let (why, pause) = match &health {
                ConnectionHealth::Closed(cause) => {
                    (cause.to_string(), GOAWAY_JITTER.mul_f64(fastrand::f64()))
                }
                _ => ("it has stopped answering".into(), Duration::ZERO),
            };
            let dial = async {
                sleep(pause).await;
                self.first_of(self.candidates(current).await).await
            };
            tokio::select! {
                _ = current.health_other_than(&health) => {}
                dialed = dial => match dialed {
                    Some(ready) => return (ready, why),
                    None => sleep(backoff.next_delay()).await,
                },
            }
        }
    }

    pub(super) async fn replace_after(
        &self,
        response_timeout: Duration,
        current: &Http2Connection,
    ) -> Dialed {
        loop {
            sleep(response_timeout).await;
            if let Some(ready) = self.first_of(self.others(current).await).await {
                return ready;
            }
        }
    }

    /// Looks once for a replica that meets the advice. Without one, the client stays.
    pub(super) async fn follow(&self, advice: Advice, current: &Http2Connection) -> Option<(Dialed, String)> {
        let mut candidates = self.others(current).await;
        candidates.sort_by_key(|candidate| candidate.address.to_string() != advice.prefer);
        let advice = &advice;
        let attempt = |server| async move {
            let connection = self.connect(&server).await.or(Err(()))?;
            let route = ServerConnection { server: &server, connection: &connection };
            match fetch_report(route).await {
                Ok(report) if advice.is_met_by(&report) => return Ok((server, connection)),
                other => tracing::debug!(%server, ?other, "this is no better place"),
            }
            Err(())
        };
        let found = race(candidates.into_iter().map(attempt).collect()).await.ok();
        if advice.from.condition() != ServerCondition::Stale {
            return Some((found?, "it has more than its share of clients".into()));
        }
        if found.is_none() {
            let server = current.address();
            let stale_reason = &*advice.from.stale_reason;
            tracing::warn!(%server, stale_reason, "the xDS server is stale, and no fresh one is at hand");
        }
        Some((found?, "it is stale".into()))
    }
}

/// A connection, and the server that it leads to.
pub(super) type Dialed = (Candidate, Http2Connection);
