//! Finding a call its route and its backend, waiting for either only while there is hope.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use tokio::time::{Instant, timeout_at};
use tonic::{Code, Status};

use super::deadline::Deadline;
use super::{Call, failure};
use crate::balance::{Choice, Lease, Member, Pick};
use crate::channel::Inner;
use crate::resources::Retry;
use crate::table::{Destination, Routing, Table};

/// For a call that has no deadline of its own.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(super) struct Plan {
    pub(super) destination: Arc<Destination>,
    pub(super) retry: Option<Retry>,
    timeout: Option<Duration>,
    hash: Option<u64>,
}

pub(super) enum NoLease {
    Retired,
    /// A retry may find a backend.
    Failed(Status),
    Final(Status),
}

impl Call {
    pub(super) async fn route(&mut self) -> Result<Plan, Status> {
        let (channel, head) = (&*self.channel, &self.head);
        let plan = wait(channel, &mut self.deadline, || match &**channel.published.routing.load() {
            Routing::Ready(table) => Break(plan(table, head, channel)),
            Routing::Failed(why) if !channel.wait_for_ready => {
                Break(Err(failure(channel, Code::Unavailable, why)))
            }
            Routing::Loading(why) | Routing::Failed(why) => Continue(why.clone()),
        })
        .await??;
        self.deadline.cap(plan.timeout);
        Ok(plan)
    }

    pub(super) async fn lease(&mut self, plan: &Plan, avoid: Option<&Arc<Member>>) -> Result<Lease, NoLease> {
        let (channel, cluster) = (&*self.channel, &plan.destination.cluster);
        let unavailable = |why: &str| failure(channel, Code::Unavailable, why);
        let pick = || match &**cluster.choice.load() {
            choice @ Choice::Ready(picker) => match picker.pick(plan.hash, avoid) {
                Pick::Backend(lease) => Break(Ok(lease)),
                Pick::Refuse(why) => {
                    Break(Err(NoLease::Final(unavailable(&format!("the cluster {:?}: {why}", cluster.name)))))
                }
                Pick::Wait => Continue(format!("the cluster {:?}: {}", cluster.name, choice.why()).into()),
            },
            Choice::Retired => Break(Err(NoLease::Retired)),
            Choice::Failed(why) if !channel.wait_for_ready => Break(Err(NoLease::Failed(unavailable(why)))),
            Choice::Connecting(why) | Choice::Stalled(why) | Choice::Failed(why) => Continue(why.clone()),
        };
        wait(channel, &mut self.deadline, pick).await.map_err(NoLease::Final)?
    }
}

fn plan(table: &Table, head: &Parts, channel: &Inner) -> Result<Plan, Status> {
    let (path, routes) = (head.uri.path(), &table.routes.hosts[table.host].routes);
    let unrouted = |why| {
        failure(
            channel,
            Code::Unavailable,
            &format!("{why} {path} in the RouteConfiguration {:?}", table.routes.name),
        )
    };
    let index = routes
        .iter()
        .position(|route| route.matches(path, &head.headers))
        .ok_or_else(|| unrouted("no route matches"))?;
    let (route, destination) = (&routes[index], table.destinations[index].draw());
    Ok(Plan {
        destination: destination.ok_or_else(|| unrouted("no cluster is named by the route for"))?.clone(),
        retry: route.retry,
        timeout: route.timeout.or(table.listener.timeout),
        hash: route.hash(&head.headers, channel.id),
    })
}

/// Tries again each time the worker publishes. `Continue` holds what is being waited for.
async fn wait<T>(
    channel: &Inner,
    deadline: &mut Deadline,
    attempt: impl Fn() -> ControlFlow<T, Arc<str>>,
) -> Result<T, Status> {
    if let Break(found) = attempt() {
        return Ok(found);
    }
    let patient = deadline.is_set() || channel.wait_for_ready;
    let give_up = Instant::now() + LONGEST_WAIT;
    // Boxed, so that calls that never wait do not carry its state.
    Box::pin(async {
        loop {
            let changed = channel.published.changed.notified();
            let why = match attempt() {
                Break(found) => return Ok(found),
                Continue(why) => why,
            };
            let woken =
                if patient { deadline.bound(changed).await } else { timeout_at(give_up, changed).await.ok() };
            if woken.is_none() {
                let (code, what) = if patient {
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
