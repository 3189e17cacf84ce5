//! One stream, from its start to its end or its replacement. Reading never waits for writing.

use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::Fuse;
use steerway_xds::internal::{Advice, Condition};

use super::{Call, Conversation, Dialed, Ending, FIRST_ANSWER, Heard, Mishap, Route, Upstream};

/// For a first answer. The wait grows, so that servers which are all slow are not left in turn for ever.
const LONGEST_PATIENCE: Duration = Duration::from_secs(320);

pub(super) enum Outcome {
    Ended(Ending),
    /// Left before any response was read, so that the client is not rolled back.
    Stale,
    Replaced(Dialed, String),
}

impl Upstream {
    pub(super) async fn converse(
        &mut self,
        (server, connection): &Dialed,
        conversation: &mut impl Conversation,
    ) -> Outcome {
        let Self { finder, rotation, resolution, patience, origin, .. } = self;
        let route = Route { server, connection };
        let mut call = match Call::ads(route, self.delta, self.headers.clone()) {
            Ok(call) => call,
            Err(ending) => return Outcome::Ended(ending),
        };
        conversation.handle_opened(connection);
        let has_others = resolution.candidates.iter().any(|other| other.address != server.address);
        let mut failing = pin!(finder.replace_if_failing(connection));
        let mut unanswered = pin!(finder.replace_after(*patience, connection).fuse());
        let mut advised = pin!(Fuse::terminated());
        let (mut has_answered, opened) = (false, tokio::time::Instant::now());
        loop {
            while call.has_room()
                && let Some(request) = conversation.poll_request()
            {
                call.send(request);
            }
            tokio::select! {
                heard = call.next() => match heard {
                    Err(ending) => return Outcome::Ended(ending),
                    Ok(Heard::Room | Heard::Head(None)) => {}
                    Ok(Heard::Head(Some(Condition::Loading))) if has_others => {
                        return Outcome::Ended("it has not loaded its configuration yet".into());
                    }
                    Ok(Heard::Head(Some(Condition::Stale)))
                        if has_others && !rotation.has_passed_over(&server.address) => return Outcome::Stale,
                    Ok(Heard::Head(Some(condition))) => {
                        // A replica of ours always answers, though in a herd it may take its time.
                        unanswered.set(Fuse::terminated());
                        if condition != Condition::Fresh {
                            tracing::warn!(%server, "the xDS server is {}, and no other is at hand", condition.name());
                        }
                    }
                    Ok(Heard::Message(message)) => match Advice::from_response(&message) {
                        Some(advice) => advised.set(finder.follow(advice, connection).fuse()),
                        None => {
                            if !std::mem::replace(&mut has_answered, true) {
                                tracing::info!(%server, "connected to an xDS server");
                                *patience = (opened.elapsed() * 2).clamp(FIRST_ANSWER, LONGEST_PATIENCE);
                                finder.servers.handle_success(server);
                                let left = origin.replace((server.address.clone(), Mishap::MovedOnFailure));
                                if let Some((_, moved)) = left.filter(|(left, _)| *left != server.address) {
                                    conversation.count(moved);
                                }
                                unanswered.set(Fuse::terminated());
                            }
                            if let Err(cause) = conversation.handle_response(message) {
                                return Outcome::Ended(cause.into());
                            }
                        }
                    },
                },
                () = conversation.idle() => {}
                (next, why) = &mut failing => return Outcome::Replaced(next, why),
                Some((next, why)) = &mut advised => {
                    *origin = Some((server.address.clone(), Mishap::MovedOnAdvice));
                    return Outcome::Replaced(next, why);
                }
                next = &mut unanswered, if has_others => {
                    let waited = std::mem::replace(patience, LONGEST_PATIENCE.min(*patience * 2));
                    return Outcome::Replaced(next, format!("it answered nothing in {waited:?}"));
                }
            }
        }
    }
}
