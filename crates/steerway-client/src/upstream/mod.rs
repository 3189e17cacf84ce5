//! Keeps one ADS stream open to the best of some equal servers, for the client and for the agent.

mod call;
mod mishap;
mod replacement;
mod servers;
mod stream;

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use steerway_net::{Backoff, Candidate, Dialer, HEAD_START, Http2Connection, PeerAddress, Resolution};
use tokio::time::{Instant, sleep_until};

pub use self::call::{Call, Ending, Heard, Route, ask, ask_for_report};
pub use self::mishap::Mishap;
use self::replacement::Finder;
pub(crate) use self::servers::Listed;
pub use self::servers::Servers;
use self::stream::Outcome;
use crate::protocol::Rotation;

/// How old a list of addresses may get while attempts on it are still under way.
const RESOLVE_AGAIN: Duration = Duration::from_secs(5);
/// How long a server may leave a new stream unanswered before another is tried. It doubles each time,
/// so that servers which are all slow are still heard.
const FIRST_ANSWER: Duration = Duration::from_secs(10);

/// The protocol's side of the streams, one after another.
pub trait Conversation: Send {
    fn handle_opened(&mut self, connection: &Http2Connection);
    /// Called only when a request can be sent.
    fn poll_request(&mut self) -> Option<Vec<u8>>;
    /// An error ends the stream.
    fn handle_response(&mut self, message: Bytes) -> Result<(), String>;
    /// Ends when `poll_request` may have more. It must be safe to cancel.
    fn idle(&mut self) -> impl Future<Output = ()> + Send;
    /// Returns whether the stream gave what was asked of it.
    fn handle_closed(&mut self, ending: &Ending) -> bool;
    /// Every server has failed, each for the cause given.
    fn handle_outage(&mut self, causes: String);
    fn count(&mut self, mishap: Mishap);
}

#[derive(Debug)]
pub struct Upstream {
    finder: Finder,
    delta: bool,
    headers: http::HeaderMap,
    rotation: Rotation,
    resolution: Resolution,
    patience: Duration,
    /// The last server that answered, and what it counts as if the next is another.
    origin: Option<(PeerAddress, Mishap)>,
}

/// A connection, and where it leads.
type Dialed = (Candidate, Http2Connection);

impl Upstream {
    pub fn new(servers: Arc<dyn Servers>, dialer: Dialer, delta: bool, headers: http::HeaderMap) -> Self {
        let (rotation, resolution) = Default::default();
        Self {
            finder: Finder { servers, dialer },
            delta,
            headers,
            rotation,
            resolution,
            patience: FIRST_ANSWER,
            origin: None,
        }
    }

    /// If it is cancelled, the conversation is not told that its stream has closed.
    pub async fn run(&mut self, conversation: &mut impl Conversation) -> Infallible {
        let mut replacement = None;
        loop {
            let dialed = match replacement.take() {
                Some(ready) => ready,
                None => self.connect(conversation).await,
            };
            let (start, (server, _)) = (Instant::now(), &dialed);
            let outcome = self.converse(&dialed, conversation).await;
            let (ending, was_passed_over) = match outcome {
                Outcome::Ended(ending) => (ending, false),
                Outcome::Stale => ("it is stale, so the others are tried first".into(), true),
                Outcome::Replaced(next, why) => {
                    replacement = Some(next);
                    (why.into(), false)
                }
            };
            Mishap::of_ending(&ending).into_iter().for_each(|refusal| conversation.count(refusal));
            let (answered, now) = (conversation.handle_closed(&ending), Instant::now());
            if was_passed_over {
                self.rotation.pass_over(&server.address);
            } else if answered {
                tracing::info!(%server, cause = ending.cause, "the xDS stream ended");
                self.rotation.handle_ended(&server.address, now - start, now.into_std());
            } else {
                self.finder.servers.handle_refusal(server, &ending);
                self.rotation.handle_failure(&server.address, ending.cause, now.into_std());
                // If this connection never worked, another to the same place is no more likely to.
                replacement.take_if(|(next, _)| next == server && now - start < Backoff::STABLE);
                self.rotation
                    .outage(&self.resolution)
                    .into_iter()
                    .for_each(|why| conversation.handle_outage(why));
            }
        }
    }

    /// Tries each server when it is due, and never lets a silent one hold up the others.
    async fn connect(&mut self, conversation: &mut impl Conversation) -> Dialed {
        let Self { finder, rotation, resolution, .. } = self;
        let (mut attempts, mut busy) = (FuturesUnordered::new(), HashSet::new());
        let (mut resolve_at, mut no_address) = (Instant::now(), Backoff::default());
        loop {
            if attempts.is_empty() || Instant::now() >= resolve_at {
                *resolution = finder.servers.resolve().await;
                resolve_at = Instant::now() + RESOLVE_AGAIN;
                rotation.forget_all_but(&resolution.candidates);
            }
            let now = Instant::now();
            let idle = || resolution.candidates.iter().filter(|candidate| !busy.contains(&candidate.address));
            let wake = match rotation.next(idle(), now.into_std()).cloned() {
                Some(candidate) => {
                    busy.insert(candidate.address.clone());
                    let finder = &*finder;
                    attempts.push(async move { (finder.connect(&candidate).await, candidate) });
                    now + HEAD_START
                }
                None if resolution.candidates.is_empty() => {
                    conversation.handle_outage(resolution.causes.join("; "));
                    now + no_address.next_delay()
                }
                None => {
                    idle().filter_map(|idle| rotation.due(idle)).min().map_or(resolve_at, Instant::from_std)
                }
            };
            tokio::select! {
                Some((outcome, candidate)) = attempts.next() => match outcome {
                    Ok(connection) => return (candidate, connection),
                    Err(failure) => {
                        conversation.count(Mishap::of_failure(&failure));
                        busy.remove(&candidate.address);
                        rotation.handle_failure(&candidate.address, failure.cause, Instant::now().into_std());
                        rotation.outage(resolution).into_iter().for_each(|why| conversation.handle_outage(why));
                    }
                },
                () = sleep_until(wake) => {}
            }
        }
    }
}
