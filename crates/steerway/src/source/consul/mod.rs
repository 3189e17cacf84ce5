//! Consul's catalog, read for the services that are in use. `docs/consul.md` describes the behaviour.

mod access;
mod book;
mod demand;
mod http;
mod instance;
mod name;
mod query;
mod session;

use std::sync::Arc;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use steerway_net::Backoff;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

pub(crate) use self::access::{Access, Url};
use self::book::Book;
pub(crate) use self::demand::Demand;
use self::http::{Fault, Link};
pub(crate) use self::name::{is_service_name, untagged_name};
use self::session::{Budget, Session};
use super::Reporter;
use crate::model::Changes;

/// A session that has lasted this long was not a failed attempt.
const STABLE: Duration = Duration::from_secs(5);

pub(crate) struct Settings {
    pub(crate) urls: Vec<Url>,
    pub(crate) access: Access,
    /// The most services that get a connection of their own.
    pub(crate) watches: usize,
}

/// Its first message says that the catalog can be read. A service follows once it has been.
pub(crate) fn watch(
    settings: Settings,
    demand: Arc<Demand>,
    reporter: Reporter,
    requests: Counter,
) -> mpsc::Receiver<Changes> {
    let (sender, changes) = mpsc::channel(1);
    tokio::spawn(follow(settings, Book::new(demand, reporter, sender), requests));
    changes
}

/// One address at a time. Any failure starts all queries afresh, which resets every index.
async fn follow(Settings { urls, access, watches }: Settings, mut book: Book, requests: Counter) {
    let (access, mut budget, mut backoff) = (Arc::new(access), Budget::new(watches), Backoff::default());
    let mut causes = vec![None; urls.len()];
    for index in (0..urls.len()).cycle().skip(fastrand::usize(..urls.len().max(1))) {
        let began = Instant::now();
        let failure = loop {
            let failure = match Link::new(urls[index].clone(), access.clone(), requests.clone()).await {
                Ok(link) => Session::run(Arc::new(link), &mut book, &mut budget).await,
                Err(failure) => failure,
            };
            if book.is_abandoned() {
                return;
            }
            if failure.fault != Fault::Reread {
                break failure;
            }
            tracing::info!("{}, so Consul is read again", failure.cause);
        };
        if book.is_in_touch() && began.elapsed() >= STABLE {
            causes.fill(None);
            backoff = Backoff::default();
        }
        let cause = format!("{}: {}", urls[index], failure.cause);
        if causes[index].replace(cause.clone()).as_ref() != Some(&cause) {
            tracing::error!("cannot read Consul at {cause}");
        }
        if failure.fault == Fault::Crowded {
            budget.halve();
        }
        book.handle_outage(
            causes.iter().flatten().cloned().collect::<Vec<_>>().join("; "),
            Instant::now() - failure.unnoticed,
        );
        if causes.iter().all(Option::is_some) {
            let pause = sleep(backoff.next_delay());
            tokio::pin!(pause);
            // So that the log can say at once why a client waits.
            while tokio::select! { () = &mut pause => false, () = book.demand_changes() => true } {
                book.follow_demand();
            }
        }
    }
}
