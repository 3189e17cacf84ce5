//! One call: its route, its deadline, and its attempts.

mod attempt;
mod deadline;
mod response;
mod upload;
mod wait;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::request::Parts;
use metrics::Counter;
use tokio::time::{Instant, sleep};
use tonic::{Code, Status};

use self::attempt::Outcome;
use self::deadline::Deadline;
pub use self::response::{Peer, ResponseBody};
use self::upload::Upload;
use self::wait::{NoLease, Plan};
use crate::channel::Inner;

/// A call that no backend has processed is sent again this often, whatever the route says.
const UNPROCESSED_ATTEMPTS: u32 = 8;

type Response = Result<http::Response<ResponseBody>, Status>;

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

pub(crate) const BACKEND_CHANGES: &str = "steerway_channel_backend_changes_total";

pub(crate) struct Metrics {
    calls: Counter,
    retries: Counter,
    failures: Counter,
}

impl Metrics {
    pub(crate) fn new(service: &str) -> Self {
        let counter = |name: &'static str, help: &'static str| {
            metrics::describe_counter!(name, help);
            metrics::counter!(name, "target" => service.to_owned())
        };
        metrics::describe_counter!(BACKEND_CHANGES, "Backends that entered a state");
        for state in ["ready", "connecting", "silent", "failed", "ejected"] {
            metrics::counter!(BACKEND_CHANGES, "state" => state).increment(0);
        }
        Self {
            calls: counter("steerway_channel_calls_total", "Calls made"),
            retries: counter("steerway_channel_retries_total", "Further attempts of calls"),
            failures: counter("steerway_channel_failures_total", "Calls that got no response from a backend"),
        }
    }
}

pub(crate) fn start(channel: Arc<Inner>, request: http::Request<tonic::body::Body>) -> ResponseFuture {
    channel.metrics.calls.increment(1);
    let (head, body) = request.into_parts();
    let deadline = Deadline::of(&head.headers, Instant::now());
    let mut call = Call { channel, head, upload: Upload::new(body), deadline, retries: 0, doublings: 0 };
    ResponseFuture(Box::pin(async move {
        call.run().await.inspect_err(|_| call.channel.metrics.failures.increment(1))
    }))
}

struct Call {
    channel: Arc<Inner>,
    head: Parts,
    upload: Upload,
    deadline: Deadline,
    /// Those that the route allows, not counting attempts that were never processed.
    retries: u32,
    /// Of the pause. A server's pushback starts them anew.
    doublings: u32,
}

impl Call {
    async fn run(&mut self) -> Response {
        let mut plan = self.route().await?;
        for fault in &plan.destination.faults {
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

        let (mut unprocessed, mut avoid) = (0, None);
        loop {
            let outcome = match self.lease(&plan, avoid.as_ref()).await {
                Ok(lease) => {
                    avoid = Some(lease.member.clone());
                    self.attempt(lease).await
                }
                Err(NoLease::Retired) => {
                    plan = self.route().await?;
                    continue;
                }
                Err(NoLease::Failed(status)) => Outcome::Failed(status),
                Err(NoLease::Final(status)) => Outcome::Final(Err(status)),
            };
            let (response, code, pushback) = match outcome {
                Outcome::Final(response) => return response,
                Outcome::Unprocessed(_) if unprocessed < UNPROCESSED_ATTEMPTS && self.upload.rewind() => {
                    unprocessed += 1;
                    self.channel.metrics.retries.increment(1);
                    continue;
                }
                Outcome::Unprocessed(status) | Outcome::Failed(status) => {
                    let code = status.code();
                    (Err(status), code, None)
                }
                Outcome::Refused(response, code) => {
                    let pushback = response.headers().get("grpc-retry-pushback-ms").cloned();
                    (Ok(response), code, pushback)
                }
            };

            let pause = self
                .pause(&plan, code, pushback)
                .filter(|&pause| self.deadline.allows(pause) && self.upload.rewind());
            let Some(pause) = pause else { return response };
            self.retries += 1;
            self.channel.metrics.retries.increment(1);
            Box::pin(sleep(pause)).await;
        }
    }

    /// How long to wait before another attempt, if the route allows one (gRFCs A6 and A44).
    fn pause(&mut self, plan: &Plan, code: Code, pushback: Option<http::HeaderValue>) -> Option<Duration> {
        let retry = plan.retry.filter(|retry| retry.covers(code) && self.retries + 1 < retry.attempts)?;
        let doublings = self.doublings;
        self.doublings = if pushback.is_some() { 0 } else { doublings + 1 };
        Some(match pushback {
            // Anything but a number from zero up is the server's way to say "do not".
            Some(millis) => {
                Duration::from_millis(millis.to_str().ok()?.parse::<i32>().ok()?.try_into().ok()?)
            }
            None => (retry.first_pause * (1 << doublings))
                .min(retry.longest_pause)
                .mul_f64(0.8 + 0.4 * fastrand::f64()),
        })
    }
}

/// Says which service, why, what else is wrong, and which node this is.
fn failure(channel: &Inner, code: Code, why: &str) -> Status {
    let problems: String =
        channel.published.problems.load().iter().take(5).map(|problem| format!("; {problem}")).collect();
    Status::new(
        code,
        format!("xds:///{}: {why}{problems} (node {:?})", channel.name, channel.client.bootstrap().node_id()),
    )
}
