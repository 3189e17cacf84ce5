//! One call: its route, its deadline, and its attempts.

mod attempt;
mod errors;
mod pick;
mod replayable_body;
mod response;
mod state;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::{Instant, sleep};
use tonic::Code;

use self::attempt::AttemptOutcome;
use self::errors::failure;
use self::pick::{PickError, RouteDecision};
use self::replayable_body::ReplayableBody;
use self::response::Response;
pub use self::response::{Peer, ResponseBody};
use self::state::CallState;
use crate::deadline::Deadline;
use crate::shared::SharedChannel;

/// The most transparent retries of a call, whatever the route's retry policy says.
const MAX_TRANSPARENT_RETRIES: u32 = 8;

/// The response to a call, up to its headers. Dropping it cancels the call.
#[must_use]
pub struct ResponseFuture(BoxFuture<'static, Response>);

impl Future for ResponseFuture {
    type Output = Response;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Response> {
        self.0.as_mut().poll(cx)
    }
}

impl fmt::Debug for ResponseFuture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}

pub(crate) fn start(
    channel: Arc<SharedChannel>,
    request: http::Request<tonic::body::Body>,
) -> ResponseFuture {
    channel.metrics.calls.increment(1);
    let (head, body) = request.into_parts();
    let deadline = Deadline::of(&head.headers, Instant::now());
    let mut call = CallState {
        pending_hook: channel.hook.clone(),
        channel,
        head,
        request_body: ReplayableBody::new(body),
        deadline,
        retries: 0,
        doublings: 0,
    };
    ResponseFuture(Box::pin(async move {
        call.run().await.inspect_err(|_| call.channel.metrics.failures.increment(1))
    }))
}

impl CallState {
    async fn run(&mut self) -> Response {
        let mut decision = self.route().await?;
        for fault in &decision.destination.faults {
            match self.deadline.bound(fault.inject(&self.head.headers)).await {
                Some(Ok(())) => {}
                Some(Err(abort)) if abort.code() == Code::Ok => return Ok(abort.into_http()),
                Some(Err(abort)) => return Err(abort),
                None => {
                    let why = "the deadline passed in an injected delay";
                    return Err(failure(&self.channel, Code::DeadlineExceeded, why));
                }
            }
        }

        let mut unprocessed = 0;
        let mut avoid = None;
        loop {
            let outcome = match self.pick(&decision, avoid.as_ref()).await {
                Ok(guard) => {
                    avoid = Some(guard.subchannel.clone());
                    self.attempt(guard, decision.rewrites_authority).await
                }
                Err(PickError::Retired) => {
                    decision = self.route().await?;
                    continue;
                }
                Err(PickError::Failed(status)) => AttemptOutcome::Failed(status),
                Err(PickError::Final(status)) => AttemptOutcome::Final(Err(status)),
            };
            let (response, code, pushback) = match outcome {
                AttemptOutcome::Final(response) => return response,
                AttemptOutcome::Unprocessed(_)
                    if unprocessed < MAX_TRANSPARENT_RETRIES && self.request_body.rewind() =>
                {
                    unprocessed += 1;
                    self.channel.metrics.retries.increment(1);
                    continue;
                }
                AttemptOutcome::Unprocessed(status) | AttemptOutcome::Failed(status) => {
                    let code = status.code();
                    (Err(status), code, None)
                }
                AttemptOutcome::TrailersOnly(response, code) => {
                    let pushback = response.headers().get("grpc-retry-pushback-ms").cloned();
                    (Ok(response), code, pushback)
                }
            };

            let backoff = self
                .backoff(&decision, code, pushback)
                .filter(|&backoff| self.deadline.allows(backoff) && self.request_body.rewind());
            let Some(backoff) = backoff else { return response };
            self.retries += 1;
            self.channel.metrics.retries.increment(1);
            Box::pin(sleep(backoff)).await;
        }
    }

    /// The backoff before another attempt, if the route allows one (gRFCs A6 and A44).
    fn backoff(
        &mut self,
        decision: &RouteDecision,
        code: Code,
        pushback: Option<http::HeaderValue>,
    ) -> Option<Duration> {
        let retry = decision.retry.filter(|retry| retry.covers(code) && self.retries + 1 < retry.attempts)?;
        let doublings = self.doublings;
        self.doublings = if pushback.is_some() { 0 } else { doublings + 1 };
        Some(match pushback {
            // A pushback that is negative or not a number means "do not retry".
            Some(millis) => {
                Duration::from_millis(millis.to_str().ok()?.parse::<i32>().ok()?.try_into().ok()?)
            }
            None => (retry.base_interval * (1 << doublings))
                .min(retry.max_interval)
                .mul_f64(0.8 + 0.4 * fastrand::f64()),
        })
    }
}
