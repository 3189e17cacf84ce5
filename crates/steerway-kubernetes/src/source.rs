//! The source's entry point, which starts the watches and the writer.

use std::future::poll_fn;
use std::sync::Arc;

use anyhow::Result;
use futures_util::future::BoxFuture;
use steerway_model::Update;
use steerway_model::source::{Source, SourceContext, SourceKind};
use tokio::sync::mpsc;
use tokio::task::unconstrained;

use crate::controller::Controller;
use crate::service::is_service_name;
use crate::settings::KubernetesSettings;
use crate::system_roots::SystemRoots;
use crate::watch::{Cluster, WatchRegistry};
use crate::{client_zones, writer};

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
    pub settings: KubernetesSettings,
    /// CAs in PEM that replace the system's, which verify ExternalName Services and `wellKnownCACertificates`.
    pub system_roots: Option<Arc<str>>,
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
        let SourceContext { updates, reporter, client_zones, shutdown, shutdown_tasks } = context;
        let settings = self.settings.clone();
        Box::pin(async move {
            let api_client = settings.api.client().await?;
            tracing::info!(server = %api_client.server(), "reading Kubernetes");
            for message in settings.ingress.iter().flat_map(|ingress| &ingress.contour.ignored) {
                tracing::warn!("{message}");
            }
            let (pending_writes, pending_writes_receiver) = tokio::sync::watch::channel(Default::default());
            // The server waits for the writer to release its Lease.
            shutdown_tasks.spawn(writer::run(
                api_client.clone(),
                settings.lease_name(),
                settings.gateway.clone(),
                pending_writes_receiver,
                shutdown,
            ));
            let zones = client_zones::run(
                api_client.clone(),
                settings.namespaces.iter().cloned().collect(),
                client_zones,
                reporter.clone(),
            );
            let closed = updates.clone();
            tokio::spawn(async move {
                tokio::select! {
                    () = closed.closed() => {}
                    never = zones => match never {},
                }
            });
            let registry = WatchRegistry::new(Cluster::Live(api_client), reporter);
            let system_roots = SystemRoots::new(self.system_roots.clone());
            let controller = Controller::new(settings, system_roots, &registry, pending_writes);
            tokio::spawn(forward(controller, registry, updates));
            Ok(())
        })
    }
}

/// Events that come while the last update is translated go out as one update.
async fn forward(mut controller: Controller, registry: WatchRegistry, updates: mpsc::Sender<Result<Update>>) {
    let reporter = &registry.reporter;
    let mut synced = 0;
    while let Ok(permit) = updates.reserve().await {
        // The last update may have started a watch, which has yet to list.
        reporter.complete_resync(synced.min(registry.synced()));
        synced = registry.synced();
        // Without tokio's cooperative budget, one poll takes every event that the watches have queued.
        let update = unconstrained(poll_fn(|cx| controller.poll_changes(cx)));
        tokio::select! {
            biased;
            update = update => {
                reporter.mark_changed();
                permit.send(Ok(update));
            }
            () = std::future::ready(()), if !reporter.has_completed_resync(synced) => {}
            () = registry.progress() => {}
        }
    }
}
