use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::BoxFuture;
use prometheus_client::metrics::counter::Counter;
use steerway_model::source::{OnDemand, Source, SourceContext, SourceKind};
use steerway_net::Backoff;
use tokio::time::{Instant, sleep};

use crate::access::{Access, Url};
use crate::book::Book;
use crate::demand::Demand;
use crate::http::{Fault, Link};
use crate::name::{is_service_name, untagged_name};
use crate::session::{Budget, Session};

/// A session that has lasted this long was not a failed attempt.
const STABLE: Duration = Duration::from_secs(5);

pub static KIND: SourceKind = SourceKind {
    owns: is_service_name,
    parent_name: untagged_name,
    fix_for_unknown,
    ..SourceKind::new("consul", "Consul")
};

fn fix_for_unknown(service: &str) -> Option<&'static str> {
    if is_service_name(service) {
        Some("if it is a service of Consul, add --consul")
    } else if service.contains(".consul") {
        Some(
            "a service of Consul is NAME.service.consul, with no port; its datacenter is --consul-datacenter",
        )
    } else {
        None
    }
}

pub struct Settings {
    pub urls: Vec<Url>,
    pub access: Arc<Access>,
    /// The most services that get a connection of their own.
    pub watches: usize,
}

pub struct ConsulSource {
    settings: Arc<Settings>,
    demand: Arc<Demand>,
    requests: Counter,
}

impl ConsulSource {
    /// `requests` counts the requests that are sent to Consul.
    pub fn new(settings: Settings, requests: Counter) -> Self {
        Self { settings: Arc::new(settings), demand: Arc::default(), requests }
    }
}

impl Source for ConsulSource {
    fn kind(&self) -> &'static SourceKind {
        &KIND
    }

    /// The first update says that the catalog can be read. A service follows once it has been.
    fn start(&self, context: SourceContext) -> BoxFuture<'_, Result<()>> {
        let book = Book::new(self.demand.clone(), context.reporter, context.updates);
        tokio::spawn(follow(self.settings.clone(), book, self.requests.clone()));
        Box::pin(std::future::ready(Ok(())))
    }

    fn on_demand(&self) -> Option<&dyn OnDemand> {
        Some(&*self.demand)
    }
}

/// One address at a time. Any failure starts all queries afresh, which resets every index.
async fn follow(settings: Arc<Settings>, mut book: Book, requests: Counter) {
    let Settings { urls, access, watches } = &*settings;
    let mut budget = Budget::new(*watches);
    let mut backoff = Backoff::default();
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
