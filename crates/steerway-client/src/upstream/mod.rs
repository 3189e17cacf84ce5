//! Keeps one ADS stream open to the best of some equal servers, for the client and for the agent.

mod call;
mod event;
mod handler;
mod load_reports;
mod replacement;
mod servers;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::Fuse;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use steerway_net::{
    Backoff, Candidate, Dialer, HEAD_START, Http2Connection, PeerAddress, RUNTIME_SHUTDOWN, Resolution,
};
use steerway_xds::internal::{Advice, ServerCondition};
use tokio::time::{Instant, sleep_until};

pub use self::call::{CallEnd, CallEvent, GrpcCall, ServerConnection, call_unary, fetch_report};
pub use self::event::UpstreamEvent;
pub use self::handler::StreamHandler;
use self::load_reports::AnsweredConnection;
pub use self::load_reports::{AnsweredConnections, LoadReporter};
use self::replacement::{Dialed, ReplicaDialer};
pub use self::servers::ServerDirectory;
pub(crate) use self::servers::StaticServers;
use crate::credentials::CredentialList;
use crate::protocol::ReplicaSelector;

/// How often targets are resolved again while connection attempts are in flight.
const RESOLVE_INTERVAL: Duration = Duration::from_secs(5);
/// How long a server may leave a new stream unanswered before another is tried. It doubles each time, so that the
/// client still settles when all servers are slow.
const FIRST_RESPONSE_TIMEOUT: Duration = Duration::from_secs(10);

/// The cap on the timeout for a first response.
const MAX_RESPONSE_TIMEOUT: Duration = Duration::from_secs(320);

enum StreamOutcome {
    Ended(CallEnd),
    /// The replica is stale. It was left before any response was read, so that the client is not rolled back.
    Stale,
    Replaced(Dialed, String),
    /// The client has followed the replica's request to move.
    Advised(Dialed, String),
}

#[derive(Debug)]
pub struct Upstream {
    dialer: ReplicaDialer,
    delta: bool,
    headers: http::HeaderMap,
    credentials: CredentialList,
    answered: AnsweredConnections,
    selector: ReplicaSelector,
    resolution: Resolution,
    response_timeout: Duration,
    /// The last server that answered, and the event to count if the next one is another.
    last_server: Option<(PeerAddress, UpstreamEvent)>,
    /// The log has a stream's failure, and not yet the recovery.
    has_logged_failure: bool,
}

impl Upstream {
    pub fn new(
        servers: Arc<dyn ServerDirectory>,
        dialer: Dialer,
        delta: bool,
        headers: http::HeaderMap,
        answered: AnsweredConnections,
    ) -> Self {
        Self {
            dialer: ReplicaDialer { servers, dialer },
            delta,
            headers,
            credentials: Default::default(),
            answered,
            selector: Default::default(),
            resolution: Default::default(),
            response_timeout: FIRST_RESPONSE_TIMEOUT,
            last_server: None,
            has_logged_failure: false,
        }
    }

    pub fn with_call_credentials(mut self, credentials: Arc<impl crate::CallCredentials>) -> Self {
        self.credentials.push(credentials);
        self
    }

    pub(crate) fn with_credentials(self, credentials: CredentialList) -> Self {
        Self { credentials, ..self }
    }

    /// If the future is cancelled, the handler is not told that its stream has closed.
    pub async fn run(&mut self, handler: &mut impl StreamHandler) -> Infallible {
        let mut replacement = None;
        loop {
            let (server, connection) = &match replacement.take() {
                Some(ready) => ready,
                None => self.connect(handler).await,
            };
            let start = Instant::now();
            let outcome = self.run_stream(server, connection, handler).await;
            let is_advised = matches!(outcome, StreamOutcome::Advised(..));
            let (ending, is_stale) = match outcome {
                StreamOutcome::Ended(ending) => (ending, false),
                StreamOutcome::Stale => ("it is stale, so the others are tried first".into(), true),
                StreamOutcome::Replaced(next, why) | StreamOutcome::Advised(next, why) => {
                    replacement = Some(next);
                    (why.into(), false)
                }
            };
            UpstreamEvent::of_call_end(&ending).into_iter().for_each(|refusal| handler.count(refusal));
            let answered = handler.handle_closed(&ending);
            if ending.cause == RUNTIME_SHUTDOWN {
                // This task is dropped next, and another attempt would only report a false outage.
                return std::future::pending().await;
            }
            let now = Instant::now();
            if is_stale {
                self.selector.skip(&server.address);
            } else if answered {
                if is_advised || ending.is_graceful() {
                    tracing::debug!(%server, cause = ending.cause, "the xDS stream ended");
                } else {
                    tracing::warn!(%server, cause = ending.cause, "the xDS stream failed");
                    self.has_logged_failure = true;
                }
                self.selector.handle_ended(&server.address, now - start, now.into_std());
            } else {
                self.dialer.servers.handle_refusal(server, &ending);
                self.selector.handle_failure(&server.address, ending.cause, now.into_std());
                // If this connection never worked, another to the same server is no more likely to.
                replacement.take_if(|(next, _)| next == server && now - start < Backoff::STABLE);
                self.selector.outage(&self.resolution).into_iter().for_each(|why| handler.handle_outage(why));
            }
        }
    }

    /// Tries each server when it is due, and never lets a silent one hold up the others.
    async fn connect(&mut self, handler: &mut impl StreamHandler) -> Dialed {
        let Self { dialer, selector, resolution, .. } = self;
        let mut attempts = FuturesUnordered::new();
        let mut busy = HashSet::new();
        let mut resolve_at = Instant::now();
        let mut no_address = Backoff::default();
        loop {
            if attempts.is_empty() || Instant::now() >= resolve_at {
                *resolution = dialer.servers.resolve().await;
                resolve_at = Instant::now() + RESOLVE_INTERVAL;
                selector.forget_all_but(&resolution.candidates);
            }
            let now = Instant::now();
            let idle = || resolution.candidates.iter().filter(|candidate| !busy.contains(&candidate.address));
            let wake = match selector.next(idle(), now.into_std()).cloned() {
                Some(candidate) => {
                    busy.insert(candidate.address.clone());
                    let dialer = &*dialer;
                    attempts.push(async move { (dialer.connect(&candidate).await, candidate) });
                    now + HEAD_START
                }
                None if resolution.candidates.is_empty() => {
                    handler.handle_outage(resolution.causes.join("; "));
                    now + no_address.next_delay()
                }
                None => {
                    idle().filter_map(|idle| selector.due(idle)).min().map_or(resolve_at, Instant::from_std)
                }
            };
            tokio::select! {
                Some((outcome, candidate)) = attempts.next() => match outcome {
                    Ok(connection) => return (candidate, connection),
                    Err(failure) => {
                        handler.count(UpstreamEvent::of_failure(&failure));
                        busy.remove(&candidate.address);
                        selector.handle_failure(&candidate.address, failure.cause, Instant::now().into_std());
                        selector.outage(resolution).into_iter().for_each(|why| handler.handle_outage(why));
                    }
                },
                () = sleep_until(wake) => {}
            }
        }
    }

    /// Runs one stream until it ends or is replaced. Reading never waits for writing.
    async fn run_stream(
        &mut self,
        server: &Candidate,
        connection: &Http2Connection,
        handler: &mut impl StreamHandler,
    ) -> StreamOutcome {
        let Self { dialer, selector, resolution, response_timeout, last_server, has_logged_failure, .. } =
            self;
        let route = ServerConnection { server, connection };
        let headers = self.credentials.add_to(self.headers.clone()).await.map_err(CallEnd::from);
        let mut call = match headers.and_then(|headers| GrpcCall::ads(route, self.delta, headers)) {
            Ok(call) => call,
            Err(ending) => return StreamOutcome::Ended(ending),
        };
        handler.handle_opened(connection);
        let has_others = resolution.candidates.iter().any(|other| other.address != server.address);
        let mut failing = pin!(dialer.replace_if_failing(connection));
        let mut unanswered = pin!(dialer.replace_after(*response_timeout, connection).fuse());
        let mut advised = pin!(Fuse::terminated());
        let mut registration = None;
        let opened = Instant::now();
        loop {
            while call.has_room()
                && let Some(request) = handler.poll_request()
            {
                call.send(request);
            }
            tokio::select! {
                event = call.next() => match event {
                    Err(ending) => return StreamOutcome::Ended(ending),
                    Ok(CallEvent::Writable | CallEvent::Headers(None)) => {}
                    Ok(CallEvent::Headers(Some(ServerCondition::Loading))) if has_others => {
                        return StreamOutcome::Ended("it has not loaded its configuration yet".into());
                    }
                    Ok(CallEvent::Headers(Some(ServerCondition::Stale)))
                        if has_others && !selector.was_skipped(&server.address) => return StreamOutcome::Stale,
                    Ok(CallEvent::Headers(Some(condition))) => {
                        // A Steerway replica always answers, though in a thundering herd it may be slow.
                        unanswered.set(Fuse::terminated());
                        if condition != ServerCondition::Fresh {
                            tracing::warn!(%server, "the xDS server is {}, and no other is at hand", condition.name());
                        }
                    }
                    Ok(CallEvent::Message(message)) => match Advice::from_response(&message) {
                        Some(advice) => advised.set(dialer.follow(advice, connection).fuse()),
                        None => {
                            if registration.is_none() {
                                registration = Some(self.answered.register(AnsweredConnection {
                                    server: server.clone(),
                                    connection: connection.clone(),
                                    credentials: self.credentials.clone(),
                                }));
                                if std::mem::take(has_logged_failure) {
                                    tracing::info!(%server, "connected to an xDS server again");
                                } else {
                                    tracing::debug!(%server, "connected to an xDS server");
                                }
                                if call.takes_health_reports {
                                    handler.enable_health_reports();
                                }
                                *response_timeout = (opened.elapsed() * 2).clamp(FIRST_RESPONSE_TIMEOUT, MAX_RESPONSE_TIMEOUT);
                                dialer.servers.handle_success(server);
                                let left = last_server.replace((server.address.clone(), UpstreamEvent::MovedOnFailure));
                                if let Some((_, moved)) = left.filter(|(left, _)| *left != server.address) {
                                    handler.count(moved);
                                }
                                unanswered.set(Fuse::terminated());
                            }
                            if let Err(cause) = handler.handle_response(message) {
                                return StreamOutcome::Ended(cause.into());
                            }
                        }
                    },
                },
                () = handler.idle() => {}
                (next, why) = &mut failing => return StreamOutcome::Replaced(next, why),
                Some((next, why)) = &mut advised => {
                    *last_server = Some((server.address.clone(), UpstreamEvent::MovedOnAdvice));
                    return StreamOutcome::Advised(next, why);
                }
                next = &mut unanswered, if has_others => {
                    let waited = std::mem::replace(response_timeout, MAX_RESPONSE_TIMEOUT.min(*response_timeout * 2));
                    return StreamOutcome::Replaced(next, format!("it answered nothing in {waited:?}"));
                }
            }
        }
    }
}
