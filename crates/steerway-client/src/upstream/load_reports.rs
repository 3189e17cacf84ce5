//! Keeps an LRS stream open beside an ADS stream, on the same connection, for the client and for the agent.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use steerway_net::{Backoff, Candidate, Http2Connection};
use steerway_xds::internal::LRS_PATH;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tonic::Code;

use super::call::{CallEnd, CallEvent, GrpcCall, ServerConnection};
use crate::credentials::CredentialList;

/// The wait before a server that takes no reports from this client is asked again.
const REFUSAL_BACKOFF: Duration = Duration::from_secs(300);

/// The LRS protocol's side of the streams that [`AnsweredConnections::report_load`] opens, one after another.
pub trait LoadReporter: Send {
    /// The agent relays access logs in the same way.
    fn method(&self) -> &'static str {
        LRS_PATH
    }
    fn first_request(&mut self) -> Vec<u8>;
    /// An error ends the stream.
    fn handle_response(&mut self, message: Bytes) -> Result<(), String>;
    /// It must be safe to cancel. It is also polled between streams, and its report is then dropped.
    fn next_report(&mut self) -> impl Future<Output = Vec<u8>> + Send;
    fn handle_closed(&mut self) {}
}

#[derive(Debug)]
pub(super) struct AnsweredConnection {
    pub(super) server: Candidate,
    pub(super) connection: Http2Connection,
    pub(super) credentials: CredentialList,
}

/// The connections whose ADS stream is open and has been answered. Clones share the list.
#[derive(Debug, Clone, Default)]
pub struct AnsweredConnections(watch::Sender<Vec<Arc<AnsweredConnection>>>);

/// Keeps a connection in the list.
pub(super) struct Registration<'a>(&'a AnsweredConnections, Arc<AnsweredConnection>);

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|all| all.retain(|other| !Arc::ptr_eq(other, &self.1)));
    }
}

impl AnsweredConnections {
    pub(super) fn register(&self, connection: AnsweredConnection) -> Registration<'_> {
        let connection = Arc::new(connection);
        self.0.send_modify(|all| all.push(connection.clone()));
        Registration(self, connection)
    }

    async fn until<T>(&self, find: impl Fn(&[Arc<AnsweredConnection>]) -> Option<T>) -> T {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(found) = find(&changes.borrow_and_update()) {
                return found;
            }
            // `self` holds the sender, so this cannot fail.
            changes.changed().await.unwrap_or_default();
        }
    }

    pub async fn report_load(&self, headers: &HeaderMap, reporter: &mut impl LoadReporter) -> Infallible {
        loop {
            let current = between_streams(reporter, self.until(|all| all.first().cloned())).await;
            let is_current = |other| Arc::ptr_eq(&other, &current);
            tokio::select! {
                () = self.until(|all| (!all.iter().cloned().any(is_current)).then_some(())) => reporter.handle_closed(),
                never = report_on(&current, headers, reporter) => match never {},
            }
        }
    }
}

async fn between_streams<T>(reporter: &mut impl LoadReporter, wait: impl Future<Output = T>) -> T {
    let mut wait = std::pin::pin!(wait);
    loop {
        tokio::select! {
            outcome = &mut wait => return outcome,
            _ = reporter.next_report() => tracing::trace!("a load report is dropped, since no server takes it"),
        }
    }
}

async fn report_on(
    on: &AnsweredConnection,
    headers: &HeaderMap,
    reporter: &mut impl LoadReporter,
) -> Infallible {
    let mut backoff = Backoff::default();
    loop {
        let start = Instant::now();
        let Err(CallEnd { code, cause }) = run_stream(on, headers, reporter).await;
        reporter.handle_closed();
        if start.elapsed() >= Backoff::STABLE {
            backoff = Backoff::default();
        }
        let server = &on.server;
        let delay = if matches!(code, Some(Code::Unimplemented | Code::PermissionDenied)) {
            tracing::info!(%server, cause, method = reporter.method(), "the xDS server takes no load reports");
            REFUSAL_BACKOFF
        } else {
            tracing::debug!(%server, cause, "the stream of load reports ended");
            backoff.next_delay()
        };
        between_streams(reporter, sleep(delay)).await;
    }
}

async fn run_stream(
    AnsweredConnection { server, connection, credentials }: &AnsweredConnection,
    headers: &HeaderMap,
    reporter: &mut impl LoadReporter,
) -> Result<Infallible, CallEnd> {
    let headers = credentials.add_to(headers.clone()).await?;
    let mut call = GrpcCall::open(ServerConnection { server, connection }, reporter.method(), headers)?;
    call.send(reporter.first_request());
    loop {
        let has_room = call.has_room();
        tokio::select! {
            event = call.next() => {
                if let CallEvent::Message(message) = event? {
                    reporter.handle_response(message)?;
                }
            }
            report = reporter.next_report(), if has_room => call.send(report),
        }
    }
}
