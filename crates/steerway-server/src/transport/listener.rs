//! Accepts connections, and drains them on shutdown.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{StreamExt, poll_fn, select_all};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;

use super::connection;
use super::handshake_limiter::HandshakeLimiter;
use super::port::ServerPort;
use super::server_state::{ServerState, shutting_down};
use super::services::{all_routes, report_health};

const DRAIN_SPREAD: Duration = Duration::from_secs(5);
const DRAIN_STEP: Duration = Duration::from_millis(10);
/// How long connections get to close by themselves once their streams have ended.
const CLOSE_GRACE: Duration = Duration::from_secs(1);
/// Accepting fails when descriptors run out, and trying again at once would spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

pub(crate) async fn serve(
    server: &Arc<ServerState>,
    ports: Vec<ServerPort>,
    shutdown: impl Future<Output = ()>,
) {
    let (router, health) = all_routes(server);
    let open = |ServerPort { listener, handshake, extend }| {
        let served = (handshake, extend(router.clone()).with_state(()));
        poll_fn(move |cx| listener.poll_accept(cx).map(|accepted| Some((accepted, served.clone()))))
    };
    let mut arrivals = select_all(ports.into_iter().map(open));
    report_health(&health, ServingStatus::NotServing).await;
    let draining = CancellationToken::new();
    let mut connections = JoinSet::new();
    let mut handshakes = HandshakeLimiter::default();
    let mut shutdown = std::pin::pin!(shutdown);
    let mut healthy = false;
    loop {
        tokio::select! {
            biased;
            () = &mut shutdown => break,
            () = server.store.loaded(), if !healthy => {
                healthy = true;
                report_health(&health, ServingStatus::Serving).await;
            }
            Some(ended) = connections.join_next() => {
                if let Err(error) = ended {
                    tracing::error!(%error, "the task of an xDS connection failed");
                }
            }
            Some((accepted, (handshake, router))) = arrivals.next() => match accepted {
                Ok((socket, peer)) => {
                    let permit = handshakes.acquire().await;
                    let quota = server.unknown_names.quota();
                    let going_away = draining.child_token();
                    connections.spawn(connection::run(socket, peer, handshake, permit, router, quota, going_away));
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept an xDS connection; is the limit of open files too low?");
                    sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }

    drop(arrivals);
    report_health(&health, ServingStatus::NotServing).await;
    draining.cancel();
    drain(server).await;
    if timeout(CLOSE_GRACE, async { while connections.join_next().await.is_some() {} }).await.is_err() {
        tracing::debug!(connections = connections.len(), "closing the connections that did not end in time");
    }
}

pub(crate) async fn drain(server: &ServerState) {
    let streams = server.streams.lock().take().unwrap_or_default();
    let step = DRAIN_STEP.min(DRAIN_SPREAD / u32::try_from(streams.len().max(1)).unwrap_or(u32::MAX));
    let mut due = Instant::now();
    for shared in streams.into_values() {
        if due > Instant::now() {
            sleep_until(due).await;
        }
        shared.end(shutting_down());
        due += step;
    }
}
