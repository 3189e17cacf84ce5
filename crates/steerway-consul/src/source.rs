use std::sync::Arc;

use anyhow::Result;
use futures_util::future::BoxFuture;
use prometheus_client::metrics::counter::Counter;
use steerway_model::source::{OnDemand, Source, SourceContext, SourceKind};
use steerway_net::Backoff;
use tokio::time::{Instant, sleep};

use crate::access::{ConsulAccess, ConsulUrl};
use crate::client::ConsulClient;
use crate::error::ConsulErrorKind;
use crate::name::{is_service_name, untagged_name};
use crate::requested_names::RequestedNames;
use crate::service_cache::ServiceCache;
use crate::watcher::{CatalogWatcher, WatchLimit};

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

#[derive(Debug)]
pub struct ConsulSettings {
    pub urls: Vec<ConsulUrl>,
    pub access: Arc<ConsulAccess>,
    /// The most services that get a blocking query, and so a connection, of their own.
    pub watches: usize,
}

#[derive(Debug)]
pub struct ConsulSource {
    settings: Arc<ConsulSettings>,
    requested: Arc<RequestedNames>,
    requests: Counter,
}

impl ConsulSource {
    /// `requests` counts the requests that are sent to Consul.
    pub fn new(settings: Arc<ConsulSettings>, requests: Counter) -> Self {
        Self { settings, requested: Arc::default(), requests }
    }
}

impl Source for ConsulSource {
    fn kind(&self) -> &'static SourceKind {
        &KIND
    }

    /// The first update says that the catalog can be read. Each service follows once it has been read.
    fn start(&self, context: SourceContext) -> BoxFuture<'_, Result<()>> {
        let cache = ServiceCache::new(self.requested.clone(), context.reporter, context.updates);
        tokio::spawn(run(self.settings.clone(), cache, self.requests.clone()));
        Box::pin(std::future::ready(Ok(())))
    }

    fn on_demand(&self) -> Option<&dyn OnDemand> {
        Some(&*self.requested)
    }
}

/// Uses one address at a time. Any failure restarts all queries, which resets every index.
async fn run(settings: Arc<ConsulSettings>, mut cache: ServiceCache, requests: Counter) {
    let ConsulSettings { urls, access, watches } = &*settings;
    let mut watch_limit = WatchLimit::new(*watches);
    let mut backoff = Backoff::default();
    let mut causes = vec![None; urls.len()];
    for index in (0..urls.len()).cycle().skip(fastrand::usize(..urls.len().max(1))) {
        let began = Instant::now();
        let error = loop {
            let error = match ConsulClient::new(urls[index].clone(), access.clone(), requests.clone()).await {
                Ok(client) => CatalogWatcher::run(Arc::new(client), &mut cache, &mut watch_limit).await,
                Err(error) => error,
            };
            if cache.is_closed() {
                return;
            }
            if error.kind != ConsulErrorKind::Invalidated {
                break error;
            }
            tracing::info!("{}, so Consul is read again", error.cause);
        };
        if cache.is_synced() && began.elapsed() >= Backoff::STABLE {
            causes.fill(None);
            backoff = Backoff::default();
        }
        let cause = format!("{}: {}", urls[index], error.cause);
        if causes[index].replace(cause.clone()).as_ref() != Some(&cause) {
            tracing::error!("cannot read Consul at {cause}");
        }
        if error.kind == ConsulErrorKind::RateLimited {
            watch_limit.halve();
        }
        cache.handle_outage(
            causes.iter().flatten().cloned().collect::<Vec<_>>().join("; "),
            Instant::now() - error.detection_delay,
        );
        if causes.iter().all(Option::is_some) {
            let pause = sleep(backoff.next_delay());
            tokio::pin!(pause);
            // Names are still applied during the backoff, so that the log says at once why a client waits.
            while tokio::select! { () = &mut pause => false, () = cache.names_changed() => true } {
                cache.apply_name_changes();
            }
        }
    }
}
