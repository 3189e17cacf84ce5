//! The relay beside Envoy or a gRPC process. Its local streams outlive any failure of the servers.
//! This is not public API.

mod authority;
pub mod bootstrap;
mod cache;
pub mod envoy;
mod envoy_admin;
mod listener;
mod relay;
mod saver;
mod status;
mod stream;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use prometheus_client::registry::Registry;
use steerway_client::internal::{ServerDirectory, UpstreamEvent};
use steerway_net::{Backoff, Dialer, Listen, Resolution};
use steerway_server::internal::NamePool;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

pub use self::cache::Cache;
use self::envoy::Envoy;
pub use self::listener::Listener;
use self::status::Status;
use steerway_runtime::admin_port;
use steerway_runtime::machine::Machine;
use steerway_runtime::servers::ServerList;
use steerway_runtime::users::KeyRecipients;

/// For each stream to write its cache.
const STOP_GRACE: Duration = Duration::from_secs(2);

pub struct Agent {
    servers: Arc<ServerList>,
    dialer: Dialer,
    cache: Option<Cache>,
    key_recipients: KeyRecipients,
    /// The agent cannot tell which names are unknown, so all count.
    names: NamePool,
    status: Status,
    streams: TaskTracker,
    stopping: CancellationToken,
}

impl Agent {
    pub fn new(
        servers: Arc<ServerList>,
        dialer: Dialer,
        cache: Option<Cache>,
        key_recipients: KeyRecipients,
        registry: &mut Registry,
    ) -> Arc<Self> {
        let (names, streams, stopping) = Default::default();
        Arc::new(Self {
            servers,
            dialer,
            cache,
            key_recipients,
            names,
            status: Status::new(registry),
            streams,
            stopping,
        })
    }

    /// Ends on a signal, or with Envoy.
    pub async fn run(
        self: Arc<Self>,
        machine: &Machine,
        listener: Listener,
        (admin, registry): (Box<dyn Listen>, Registry),
        envoy: Option<envoy::Settings>,
    ) -> Result<ExitCode> {
        let terminate = envoy.is_some().then(|| signal(SignalKind::terminate())).transpose()?;
        let told_to_stop = machine.told_to_stop()?;
        tracing::info!(xds = %listener.location()?, admin = %admin.local_addr()?, "listening");
        let envoy = envoy.map(|settings| Envoy::start(settings, listener.location()?)).transpose()?;

        let (draining, envoy_admin) =
            (CancellationToken::new(), envoy.as_ref().map(|envoy| envoy.admin.clone()));
        let (agent, is_draining) = (self.clone(), draining.clone());
        let ready = move || agent.clone().readiness(envoy_admin.clone(), is_draining.is_cancelled());
        let agent = self.clone();
        let probes = admin_port::router(ready, registry, move || agent.status.refresh_gauges());
        let _tasks = [tokio::spawn(admin_port::serve(admin, probes)), tokio::spawn(self.clone().survey())]
            .map(AbortOnDropHandle::new);

        let until_ended = async {
            match envoy.zip(terminate) {
                Some((envoy, terminate)) => return envoy.supervise(terminate, draining).await,
                None => told_to_stop.await,
            }
            Ok(ExitCode::SUCCESS)
        };
        let outcome = tokio::select! {
            outcome = until_ended => outcome,
            never = listener.serve(self.clone()) => match never {},
        };
        self.stopping.cancel();
        self.streams.close();
        if tokio::time::timeout(STOP_GRACE, self.streams.wait()).await.is_err() {
            tracing::warn!("the last changes may not be in the cache: it was not written in {STOP_GRACE:?}");
        }
        outcome
    }

    async fn readiness(
        self: Arc<Self>,
        envoy: Option<envoy_admin::Admin>,
        is_draining: bool,
    ) -> Result<String, String> {
        if is_draining {
            return Err("shutting down".into());
        }
        let mut own = self.status.readiness(false);
        // The disk is asked last, so that one which stalls holds up no agent that is serving.
        if let Some(cache) = self.cache.clone().filter(|_| own.is_err()) {
            let has_cache = tokio::task::spawn_blocking(move || !cache.is_empty()).await;
            own = self.status.readiness(has_cache.map_err(|error| error.to_string())?);
        }
        let own = own?;
        if let Some(envoy) = envoy {
            envoy.readiness().await.map_err(|error| format!("{error:#}"))?;
        }
        Ok(own)
    }

    /// Tries every server, so that one that cannot be used is named now and not when it is needed.
    async fn survey(self: Arc<Self>) {
        let mut backoff = Backoff::default();
        loop {
            let Resolution { candidates, mut causes } = self.servers.resolve().await;
            let mut attempts: FuturesUnordered<_> =
                candidates.iter().map(async |server| (server, self.dialer.connect(server).await)).collect();
            while let Some((server, outcome)) = attempts.next().await {
                match outcome {
                    Ok(_) => self.status.handle_reached(),
                    Err(failure) => {
                        self.status.count(UpstreamEvent::of_failure(&failure));
                        self.servers.handle_failure(server, &failure);
                        causes.push(format!("{server}: {failure}"));
                    }
                }
            }
            if self.status.has_reached_a_server() {
                return;
            }
            causes.sort_unstable();
            self.status.set_outage(Some(causes.join("; ")));
            tokio::time::sleep(backoff.next_delay()).await;
        }
    }
}
