//! Routes a call and picks its backend. The call queues for either only while it may still succeed.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use tokio::time::{Instant, timeout_at};
use tonic::{Code, Status};

use super::errors::failure;
use super::state::CallState;
use crate::balance::{InFlightGuard, PickResult, PickerState, Subchannel};
use crate::deadline::Deadline;
use crate::published::{RouteTarget, Routing, RoutingConfig};
use crate::resources::RetryConfig;
use crate::shared::SharedChannel;

/// How long a call without a deadline may queue.
const MAX_QUEUE_TIME: Duration = Duration::from_secs(60);

pub(super) struct RouteDecision {
    pub(super) destination: Arc<RouteTarget>,
    pub(super) retry: Option<RetryConfig>,
    pub(super) rewrites_authority: bool,
    timeout: Option<Duration>,
    hash: Option<u64>,
}

pub(super) enum PickError {
    Retired,
    /// A retry may find a backend.
    Failed(Status),
    Final(Status),
}

impl CallState {
    pub(super) async fn route(&mut self) -> Result<RouteDecision, Status> {
        let channel = &*self.channel;
        let head = &mut self.head;
        let has_hook = self.pending_hook.is_some();
        let hook = &mut self.pending_hook;
        let decision = wait(channel, &mut self.deadline, || match &**channel.published.routing.load() {
            Routing::Ready(config) => {
                let hooked = hook.take().map_or(Ok(()), |hook| hook(head, &config.routes.metadata));
                Break(hooked.and_then(|()| match_route(config, head, channel)))
            }
            Routing::Failed(why) if !channel.wait_for_ready => {
                Break(Err(failure(channel, Code::Unavailable, why)))
            }
            Routing::Loading(why) | Routing::Failed(why) => Continue(why.clone()),
        })
        .await??;
        if has_hook {
            self.deadline = Deadline::of(&self.head.headers, self.deadline.started);
        }
        self.deadline.cap(decision.timeout);
        Ok(decision)
    }

    pub(super) async fn pick(
        &mut self,
        decision: &RouteDecision,
        avoid: Option<&Arc<Subchannel>>,
    ) -> Result<InFlightGuard, PickError> {
        let channel = &*self.channel;
        let cluster = &decision.destination.cluster;
        let unavailable = |why: &str| failure(channel, Code::Unavailable, why);
        let pick = || match &**cluster.picker_state.load() {
            picker_state @ PickerState::Ready(picker) => match picker.pick(decision.hash, avoid) {
                PickResult::Complete(guard) => Break(Ok(guard)),
                PickResult::Drop(why) => Break(Err(PickError::Final(unavailable(&format!(
                    "the cluster {:?}: {why}",
                    cluster.name
                ))))),
                PickResult::Queue => {
                    Continue(format!("the cluster {:?}: {}", cluster.name, picker_state.why()).into())
                }
            },
            PickerState::Retired => Break(Err(PickError::Retired)),
            PickerState::Failed(why) if !channel.wait_for_ready => {
                Break(Err(PickError::Failed(unavailable(why))))
            }
            PickerState::Connecting(why) | PickerState::Stalled(why) | PickerState::Failed(why) => {
                Continue(why.clone())
            }
        };
        wait(channel, &mut self.deadline, pick).await.map_err(PickError::Final)?
    }
}

fn match_route(
    config: &RoutingConfig,
    head: &Parts,
    channel: &SharedChannel,
) -> Result<RouteDecision, Status> {
    let path = head.uri.path();
    let routes = &config.routes.hosts[config.host].routes;
    let unrouted = |why| {
        failure(
            channel,
            Code::Unavailable,
            &format!("{why} {path} in the RouteConfiguration {:?}", config.routes.name),
        )
    };
    let index = routes
        .iter()
        .position(|route| route.matches(path, &head.headers))
        .ok_or_else(|| unrouted("no route matches"))?;
    let route = &routes[index];
    let destination = config.destinations[index].draw();
    Ok(RouteDecision {
        destination: destination.ok_or_else(|| unrouted("no cluster is named by the route for"))?.clone(),
        retry: route.retry,
        rewrites_authority: route.rewrites_authority
            && steerway_client::internal::is_trusted(channel.client.bootstrap()),
        timeout: route.timeout.or(config.listener.timeout),
        hash: route.hash(&head.headers, channel.id),
    })
}

/// Tries again each time the worker publishes. `Continue` holds what is being waited for.
async fn wait<T>(
    channel: &SharedChannel,
    deadline: &mut Deadline,
    mut attempt: impl FnMut() -> ControlFlow<T, Arc<str>>,
) -> Result<T, Status> {
    if let Break(found) = attempt() {
        return Ok(found);
    }
    let waits_for_deadline = deadline.is_set() || channel.wait_for_ready;
    let give_up = Instant::now() + MAX_QUEUE_TIME;
    // Boxed, so that calls that never wait do not carry its state.
    Box::pin(async {
        loop {
            let changed = channel.published.changed.notified();
            let why = match attempt() {
                Break(found) => return Ok(found),
                Continue(why) => why,
            };
            let woken = if waits_for_deadline {
                deadline.bound(changed).await
            } else {
                timeout_at(give_up, changed).await.ok()
            };
            if woken.is_none() {
                let (code, what) = if waits_for_deadline {
                    (Code::DeadlineExceeded, "the deadline passed")
                } else {
                    (Code::Unavailable, "a minute passed")
                };
                return Err(failure(channel, code, &format!("{what} while waiting: {why}")));
            }
        }
    })
    .await
}
