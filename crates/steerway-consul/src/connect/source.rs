//! The source's entry point, which moves on to another address of Consul when one fails.

use std::sync::Arc;

use anyhow::Result;
use futures_util::future::BoxFuture;
use prometheus_client::metrics::counter::Counter;
use steerway_model::source::{OnDemand, Source, SourceContext, SourceKind};
use steerway_net::Backoff;
use tokio::time::{Instant, sleep};

use super::name::ConnectName;
use super::watcher::ConnectWatcher;
use crate::client::ConsulClient;
use crate::{ConsulSettings, RequestedNames};

pub static CONNECT_KIND: SourceKind = SourceKind {
    has_guards: true,
    owns: |name| ConnectName::parse(name).is_some(),
    fix_for_unknown: |name| {
        ConnectName::parse(name).map(|_| "if it is in Consul's mesh, add --consul and --mesh")
    },
    ..SourceKind::new("consul_mesh", "Consul's mesh")
};

#[derive(Debug)]
pub struct ConnectSource {
    settings: Arc<ConsulSettings>,
    requested: Arc<RequestedNames>,
    requests: Counter,
}

impl ConnectSource {
    pub fn new(settings: Arc<ConsulSettings>, requests: Counter) -> Self {
        Self { settings, requested: Arc::default(), requests }
    }
}

impl Source for ConnectSource {
    fn kind(&self) -> &'static SourceKind {
        &CONNECT_KIND
    }

    fn start(&self, context: SourceContext) -> BoxFuture<'_, Result<()>> {
        let updates = context.updates.clone();
        let watcher = ConnectWatcher::new(self.requested.clone(), context.reporter, context.updates);
        let run = run(self.settings.clone(), watcher, self.requests.clone());
        tokio::spawn(async move {
            tokio::select! {
                () = updates.closed() => {}
                () = run => {}
            }
        });
        Box::pin(std::future::ready(Ok(())))
    }

    fn on_demand(&self) -> Option<&dyn OnDemand> {
        Some(&*self.requested)
    }
}

async fn run(settings: Arc<ConsulSettings>, mut watcher: ConnectWatcher, requests: Counter) {
    let mut backoff = Backoff::default();
    let mut logged = None;
    for url in settings.urls.iter().cycle() {
        let began = Instant::now();
        let error = match ConsulClient::new(url.clone(), settings.access.clone(), requests.clone()).await {
            Ok(client) => {
                let Err(error) = watcher.run(Arc::new(client)).await;
                error
            }
            Err(error) => error,
        };
        if began.elapsed() >= Backoff::STABLE {
            (backoff, logged) = Default::default();
        }
        let cause = format!("{url}: {}", error.cause);
        if logged.replace(cause.clone()).as_ref() != Some(&cause) {
            tracing::error!("cannot read the mesh of Consul at {cause}");
        }
        watcher.reporter.set_error(
            "it cannot read Consul's mesh",
            cause,
            Instant::now() - error.detection_delay,
        );
        sleep(backoff.next_delay()).await;
    }
}
