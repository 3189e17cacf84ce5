//! Relays a local client's load reports (LRS). Like ADS, the local stream outlives any failure of the servers.

use std::sync::Arc;

use axum::response::Response;
use bytes::Bytes;
use futures_util::StreamExt;
use http::HeaderMap;
use steerway_client::internal::LoadReporter;
use steerway_runtime::grpc;
use steerway_server::internal::{FIRST_REQUEST, Inbound};
use steerway_xds::internal::{WireFields, put_bytes, with_default_zone};
use tokio::sync::{mpsc, watch};
use tonic::Status;

use crate::context::AgentContext;

/// The first request has the node, and is kept for each new server.
const MAX_FIRST_REQUEST_BYTES: usize = 1 << 20;

pub(crate) fn open(agent: &Arc<AgentContext>, headers: HeaderMap, mut inbound: Inbound) -> Response {
    // Each response replaces the last, so a client that does not read costs one.
    let (responses, latest) = watch::channel(Ok(Vec::new()));
    let relaying = {
        let agent = agent.clone();
        async move {
            let status = tokio::select! {
                Err(status) = relay(&agent, &headers, &mut inbound, &responses) => status,
                () = agent.shutdown.cancelled() => Status::unavailable("the agent is shutting down"),
                () = responses.closed() => return,
            };
            responses.send_modify(|last| *last = Err(status));
        }
    };
    agent.streams.spawn(relaying);
    let outgoing = futures_util::stream::unfold(latest, async |mut latest| {
        latest.changed().await.ok()?;
        let response = latest.borrow_and_update().clone();
        Some((response, latest))
    });
    grpc::stream(outgoing.fuse())
}

type LatestResponse = watch::Sender<Result<Vec<u8>, Status>>;

async fn relay(
    agent: &AgentContext,
    headers: &HeaderMap,
    inbound: &mut Inbound,
    responses: &LatestResponse,
) -> Result<std::convert::Infallible, Status> {
    let timed_out = |_| Status::deadline_exceeded(format!("no request within {FIRST_REQUEST:?}"));
    let first = tokio::time::timeout(FIRST_REQUEST, next_request(inbound)).await.map_err(timed_out)??;
    if first.len() > MAX_FIRST_REQUEST_BYTES {
        return Err(Status::out_of_range(format!("a node may have {MAX_FIRST_REQUEST_BYTES} bytes")));
    }
    // Counts in the first request would be sent again to each server, so only its node is kept.
    let node = WireFields(&first).get(1).map_err(|error| Status::invalid_argument(error.to_string()))?;
    let mut with_zone = Vec::new();
    put_bytes(&mut with_zone, 1, &with_default_zone(node, agent.zone.as_deref()));
    drop(first);
    let (queue, reports) = mpsc::channel(1);
    let mut reporter = RelayedReports { first: with_zone, reports, responses };
    let read = async {
        loop {
            if queue.try_send(next_request(inbound).await?).is_err() {
                tracing::debug!("a load report is dropped, since the server has not read the last one");
            }
        }
    };
    tokio::select! {
        failed = read => failed,
        never = agent.answered.report_load(headers, &mut reporter) => match never {},
    }
}

async fn next_request(inbound: &mut Inbound) -> Result<Bytes, Status> {
    inbound.next().await?.ok_or_else(|| Status::ok(""))
}

struct RelayedReports<'a> {
    first: Vec<u8>,
    reports: mpsc::Receiver<Bytes>,
    responses: &'a LatestResponse,
}

impl LoadReporter for RelayedReports<'_> {
    fn first_request(&mut self) -> Vec<u8> {
        self.first.clone()
    }

    fn handle_response(&mut self, message: Bytes) -> Result<(), String> {
        // Envoy starts its interval again with each response, and so would lose the counts that it has.
        if !matches!(&*self.responses.borrow(), Ok(last) if *last == message) {
            self.responses.send_modify(|last| *last = Ok(message.into()));
        }
        Ok(())
    }

    async fn next_report(&mut self) -> Vec<u8> {
        match self.reports.recv().await {
            Some(report) => report.into(),
            None => std::future::pending().await,
        }
    }
}
