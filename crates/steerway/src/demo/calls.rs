//! The gRPC client: calls through the channel at a steady rate, and what became of each.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use steerway_tonic::{Channel, Peer};
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval};
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

pub(super) const RATE: u32 = 100;
pub(super) const DEADLINE: Duration = Duration::from_secs(5);

/// Every call so far. They are sent only while the incidents are played, which bounds them.
#[derive(Clone, Default)]
pub(super) struct Calls(Arc<Mutex<Vec<Call>>>);

#[derive(Clone, Copy)]
pub(super) struct Call {
    pub(super) sent: Instant,
    /// When it ended, and the backend if one answered.
    pub(super) ended: Option<(Instant, Option<SocketAddr>)>,
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) backends: BTreeMap<SocketAddr, usize>,
    pub(super) lost: usize,
    pub(super) waiting: usize,
}

impl Tally {
    pub(super) fn answered(&self) -> usize {
        self.backends.values().sum()
    }

    pub(super) fn at(&self, backend: SocketAddr) -> usize {
        self.backends.get(&backend).copied().unwrap_or_default()
    }
}

impl Calls {
    /// Sends whether or not earlier calls have ended. Once stopped, it waits for those under way.
    pub(super) async fn send(self, channel: Channel, stop: CancellationToken) {
        let (mut schedule, mut under_way) = (interval(Duration::from_secs(1) / RATE), JoinSet::new());
        schedule.set_missed_tick_behavior(MissedTickBehavior::Skip);
        while stop.run_until_cancelled(schedule.tick()).await.is_some() {
            while under_way.try_join_next().is_some() {}
            let (calls, channel) = (self.clone(), channel.clone());
            let index = {
                let mut all = self.0.lock();
                all.push(Call { sent: Instant::now(), ended: None });
                all.len() - 1
            };
            under_way.spawn(async move {
                let backend = call(channel).await.ok();
                calls.0.lock()[index].ended = Some((Instant::now(), backend));
            });
        }
        under_way.join_all().await;
    }

    pub(super) fn tally(&self, counts: impl Fn(&Call) -> bool) -> Tally {
        let mut tally = Tally::default();
        for call in self.0.lock().iter().filter(|call| counts(call)) {
            match call.ended {
                Some((_, Some(backend))) => *tally.backends.entry(backend).or_default() += 1,
                Some((_, None)) => tally.lost += 1,
                None => tally.waiting += 1,
            }
        }
        tally
    }

    pub(super) fn total(&self) -> Tally {
        self.tally(|_| true)
    }

    pub(super) fn first_answer_from(&self, backends: &[SocketAddr]) -> Option<Instant> {
        let calls = self.0.lock();
        let ends = calls.iter().filter_map(|call| call.ended);
        ends.filter(|(_, backend)| backend.is_some_and(|backend| backends.contains(&backend)))
            .map(|(at, _)| at)
            .min()
    }
}

pub(super) async fn call(channel: Channel) -> Result<SocketAddr, Status> {
    let mut request = tonic::Request::new(HealthCheckRequest::default());
    request.set_timeout(DEADLINE);
    let response = HealthClient::new(channel).check(request).await?;
    response
        .extensions()
        .get()
        .map(Peer::address)
        .ok_or_else(|| Status::internal("the answer names no backend"))
}
