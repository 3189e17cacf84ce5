//! Relays the access logs (ALS) by which an Envoy reports its answers during a rollout. What the server cannot take is
//! dropped, so Envoy never waits for it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::response::Response;
use bytes::Bytes;
use http::HeaderMap;
use steerway_client::internal::LoadReporter;
use steerway_runtime::grpc;
use steerway_server::internal::{FIRST_REQUEST, Inbound};
use steerway_xds::internal::{ALS_PATH, WireFields, put_bytes};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tonic::Status;

use crate::context::AgentContext;

const IDENTIFIER: u32 = 1;
const MAX_MESSAGE_BYTES: usize = 4 << 20;
const MAX_QUEUED_MESSAGES: usize = 4;
/// Envoy opens another stream when it has something to report.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) fn open(agent: &Arc<AgentContext>, headers: HeaderMap, inbound: Inbound) -> Response {
    let mut inbound = inbound.limited_to(MAX_MESSAGE_BYTES);
    let (mut end, ended) = oneshot::channel();
    let relaying = {
        let agent = agent.clone();
        async move {
            let status = tokio::select! {
                Err(status) = relay(&agent, &headers, &mut inbound) => status,
                () = agent.shutdown.cancelled() => Status::unavailable("the agent is shutting down"),
                () = end.closed() => return,
            };
            end.send(status)
                .unwrap_or_else(|_| tracing::trace!("the stream of an access log has ended already"));
        }
    };
    agent.streams.spawn(relaying);
    grpc::stream(futures_util::stream::once(async { Err(ended.await.unwrap_or_else(|_| Status::ok(""))) }))
}

async fn relay(
    agent: &AgentContext,
    headers: &HeaderMap,
    inbound: &mut Inbound,
) -> Result<Infallible, Status> {
    let first = next_message(inbound, FIRST_REQUEST).await?;
    // Only the first message says whose log it is, and each new server must be told.
    let identifier =
        WireFields(&first).get(IDENTIFIER).map_err(|error| Status::invalid_argument(error.to_string()))?;
    let mut greeting = Vec::new();
    put_bytes(&mut greeting, IDENTIFIER, identifier);
    let (queue, messages) = mpsc::channel(MAX_QUEUED_MESSAGES);
    let mut reporter = RelayedLog { greeting, first: Some(first), messages };
    let read = async {
        loop {
            if queue.try_send(next_message(inbound, IDLE_TIMEOUT).await?).is_err() {
                tracing::debug!(
                    "a part of an access log is dropped, since the server has not read the last ones"
                );
            }
        }
    };
    tokio::select! {
        failed = read => failed,
        never = agent.answered.report_load(headers, &mut reporter) => match never {},
    }
}

async fn next_message(inbound: &mut Inbound, limit: Duration) -> Result<Bytes, Status> {
    timeout(limit, inbound.next()).await.unwrap_or(Ok(None))?.ok_or_else(|| Status::ok(""))
}

struct RelayedLog {
    greeting: Vec<u8>,
    /// It has entries too, so it is sent once.
    first: Option<Bytes>,
    messages: mpsc::Receiver<Bytes>,
}

impl LoadReporter for RelayedLog {
    fn method(&self) -> &'static str {
        ALS_PATH
    }

    fn first_request(&mut self) -> Vec<u8> {
        self.first.take().map_or_else(|| self.greeting.clone(), Into::into)
    }

    fn handle_response(&mut self, _: Bytes) -> Result<(), String> {
        Ok(())
    }

    async fn next_report(&mut self) -> Vec<u8> {
        match self.messages.recv().await {
            Some(message) => message.into(),
            None => std::future::pending().await,
        }
    }
}
