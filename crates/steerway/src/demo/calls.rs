//! The gRPC client: sends calls through the channel at a steady rate, and records the result of each.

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
pub(super) struct CallLog(Arc<Mutex<Vec<CallRecord>>>);

#[derive(Clone, Copy)]
pub(super) struct CallRecord {
    pub(super) sent: Instant,
    /// `None` while the call is in flight.
    pub(super) ended: Option<Instant>,
    /// The backend that answered, if any did.
    backend: Option<SocketAddr>,
}

#[derive(Default)]
pub(super) struct CallCounts {
    pub(super) backends: BTreeMap<SocketAddr, usize>,
    pub(super) lost: usize,
    /// How many of the lost calls lasted until their deadline.
    pub(super) timed_out: usize,
    pub(super) waiting: usize,
}

impl CallCounts {
    pub(super) fn answered(&self) -> usize {
        self.backends.values().sum()
    }

    pub(super) fn at(&self, backend: SocketAddr) -> usize {
        self.backends.get(&backend).copied().unwrap_or_default()
    }
}

impl CallLog {
    /// Sends whether or not earlier calls have ended. Once stopped, it waits for the calls in flight.
    pub(super) async fn send(self, channel: Channel, stop: CancellationToken) {
        let mut in_flight = JoinSet::new();
        let mut schedule = interval(Duration::from_secs(1) / RATE);
        schedule.set_missed_tick_behavior(MissedTickBehavior::Skip);
        while stop.run_until_cancelled(schedule.tick()).await.is_some() {
            while in_flight.try_join_next().is_some() {}
            let calls = self.clone();
            let channel = channel.clone();
            let index = {
                let mut all = self.0.lock();
                all.push(CallRecord { sent: Instant::now(), ended: None, backend: None });
                all.len() - 1
            };
            in_flight.spawn(async move {
                let backend = call(channel).await.ok();
                let record = &mut calls.0.lock()[index];
                record.ended = Some(Instant::now());
                record.backend = backend;
            });
        }
        in_flight.join_all().await;
    }

    pub(super) fn count(&self, include: impl Fn(&CallRecord) -> bool) -> CallCounts {
        let mut counts = CallCounts::default();
        for call in self.0.lock().iter().filter(|call| include(call)) {
            match (call.backend, call.ended) {
                (Some(backend), _) => *counts.backends.entry(backend).or_default() += 1,
                (None, Some(ended)) => {
                    counts.lost += 1;
                    counts.timed_out += usize::from(ended - call.sent >= DEADLINE);
                }
                (None, None) => counts.waiting += 1,
            }
        }
        counts
    }

    pub(super) fn total(&self) -> CallCounts {
        self.count(|_| true)
    }

    pub(super) fn first_answer_from(&self, backends: &[SocketAddr]) -> Option<Instant> {
        let calls = self.0.lock();
        let answered =
            calls.iter().filter(|call| call.backend.is_some_and(|backend| backends.contains(&backend)));
        answered.filter_map(|call| call.ended).min()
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
