use std::future::poll_fn;

use anyhow::Result;
use futures_util::future::BoxFuture;
use steerway_model::Update;
use steerway_model::source::{Source, SourceContext, SourceKind};
use tokio::sync::mpsc;
use tokio::task::unconstrained;

use crate::api::Access;
use crate::cluster::Cluster;
use crate::service::is_service_name;
use crate::settings::{Reference, Settings};
use crate::watch::Watchers;
use crate::writer;

pub static KIND: SourceKind = SourceKind {
    has_proxies: true,
    owns: is_service_name,
    fix_for_unknown,
    ..SourceKind::new("kubernetes", "Kubernetes")
};

fn fix_for_unknown(service: &str) -> Option<&'static str> {
    if is_service_name(service) {
        Some("if it is a Service of Kubernetes, add --kubernetes")
    } else if service.contains(".svc") {
        Some("a Service of Kubernetes is NAME.NAMESPACE.svc.cluster.local:PORT, in lower case")
    } else {
        None
    }
}

pub struct KubernetesSource {
    pub settings: Settings,
    /// In place of the client that the kubeconfig or the Pod's ServiceAccount gives.
    pub client: Option<kube::Client>,
}

impl std::fmt::Debug for KubernetesSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("KubernetesSource").field("settings", &self.settings).finish_non_exhaustive()
    }
}

impl Source for KubernetesSource {
    fn kind(&self) -> &'static SourceKind {
        &KIND
    }

    fn start(&self, context: SourceContext) -> BoxFuture<'_, Result<()>> {
        let SourceContext { updates, reporter, shutdown, shutdown_tasks } = context;
        let settings = self.settings.clone();
        Box::pin(async move {
            let access = match &self.client {
                Some(client) => Access::with_client(client.clone()),
                None => Access::infer().await?,
            };
            tracing::info!(server = %access.server(), "reading Kubernetes");
            let (wishes, wished) = tokio::sync::watch::channel(Default::default());
            let name = settings.ingress.as_ref().map_or("steerway", |ingress| &ingress.class).into();
            let lease = settings.lease.clone().unwrap_or(Reference { namespace: None, name });
            // The server waits for the writer to release its Lease.
            shutdown_tasks.spawn(writer::run(
                access.clone(),
                lease,
                settings.gateway.clone(),
                wished,
                shutdown,
            ));
            let watchers = Watchers::new(access, reporter);
            tokio::spawn(forward(Cluster::new(settings, &watchers, wishes), watchers, updates));
            Ok(())
        })
    }
}

/// Events that come while the last update is translated go out as one update.
async fn forward(mut cluster: Cluster, watchers: Watchers, updates: mpsc::Sender<Result<Update>>) {
    let reporter = &watchers.reporter;
    let mut synced = 0;
    while let Ok(permit) = updates.reserve().await {
        // The last update may have started a watch, which has yet to list.
        reporter.complete_resync(synced.min(watchers.synced()));
        synced = watchers.synced();
        // Unconstrained, it takes every event that the watches had queued by then.
        let update = unconstrained(poll_fn(|cx| cluster.poll_changes(cx)));
        tokio::select! {
            biased;
            update = update => {
                reporter.mark_changed();
                permit.send(Ok(update));
            }
            () = std::future::ready(()), if !reporter.has_completed_resync(synced) => {}
            () = watchers.progress() => {}
        }
    }
}
