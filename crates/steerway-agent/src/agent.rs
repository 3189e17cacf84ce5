//! Starts the agent's parts, and shuts them down.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use http::StatusCode;
use prometheus_client::registry::Registry;
use steerway_client::internal::{ServerDirectory, UpstreamEvent};
use steerway_net::{Backoff, Dialer, Listen, Resolution};
use steerway_runtime::admin_port;
use steerway_runtime::platform::Platform;
use steerway_runtime::servers::ServerList;
use steerway_runtime::users::KeyRecipients;
use steerway_server::internal::NamePool;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use crate::cache::DiskCache;
use crate::context::AgentContext;
use crate::envoy_admin::EnvoyAdmin;
use crate::envoy_metrics;
use crate::envoy_process::{EnvoyProcess, EnvoySettings};
use crate::listener::LocalListener;
use crate::member::{Member, MemberSettings};
use crate::passwords::PasswordChecker;
use crate::status::AgentStatus;

/// How long the streams have to write their caches at shutdown.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

pub struct Agent(Arc<AgentContext>);

impl std::fmt::Debug for Agent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Agent").field("cache", &self.0.cache).finish_non_exhaustive()
    }
}

impl Agent {
    pub fn new(
        servers: Arc<ServerList>,
        dialer: Dialer,
        zone: Option<String>,
        cache: Option<DiskCache>,
        key_recipients: KeyRecipients,
        member: Option<MemberSettings>,
        registry: &mut Registry,
    ) -> Self {
        Self(Arc::new(AgentContext {
            servers,
            dialer,
            zone,
            answered: Default::default(),
            cache,
            key_recipients,
            names: NamePool::default(),
            passwords: PasswordChecker::new(),
            envoy_health: Default::default(),
            member: member.map(|settings| Arc::new(Member::new(settings, registry))),
            status: AgentStatus::new(registry),
            streams: TaskTracker::new(),
            shutdown: CancellationToken::new(),
        }))
    }

    /// Runs until a signal arrives, or until the supervised Envoy exits.
    pub async fn run(
        self,
        platform: &Platform,
        listener: LocalListener,
        admin: Box<dyn Listen>,
        registry: Registry,
        envoy: Option<EnvoySettings>,
    ) -> Result<ExitCode> {
        let Self(agent) = self;
        let terminate = envoy.is_some().then(|| signal(SignalKind::terminate())).transpose()?;
        let shutdown_signal = platform.shutdown_signal()?;
        tracing::info!(xds = %listener.location()?, admin = %admin.local_addr()?, "listening");
        if let Some(folder) = agent.member.as_ref().and_then(|member| member.settings.grpc_folder.as_ref()) {
            folder.write_bootstrap(listener.location()?)?;
        }
        let envoy = envoy
            .map(|settings| EnvoyProcess::start(settings, listener.location()?, agent.zone.clone()))
            .transpose()?;

        let draining = CancellationToken::new();
        let envoy_admin = envoy.as_ref().map(|envoy| envoy.admin.clone());
        let ready = {
            let agent = agent.clone();
            let draining = draining.clone();
            let envoy_admin = envoy_admin.clone();
            move || readiness(agent.clone(), envoy_admin.clone(), draining.is_cancelled())
        };
        let before_scrape = {
            let agent = agent.clone();
            move || agent.status.refresh_gauges()
        };
        let health_polling = envoy_admin.clone().map(|envoy| {
            let agent = agent.clone();
            AbortOnDropHandle::new(tokio::spawn(async move { agent.envoy_health.poll(&envoy).await }))
        });
        let _membership = agent.member.clone().map(|member| {
            let (agent, envoy) = (agent.clone(), envoy_admin.clone());
            AbortOnDropHandle::new(tokio::spawn(async move { member.run(&agent, envoy.as_ref()).await }))
        });
        let probes = agent.member.as_ref().map(|member| member.settings.probes.clone()).unwrap_or_default();
        let routes = admin_port::router(ready, registry, before_scrape)
            .route("/envoy/metrics", envoy_metrics::route(envoy_admin))
            .route("/probes/{name}", probes.route())
            .fallback((
                StatusCode::NOT_FOUND,
                "not found: this port has /ready, /live, /metrics and /envoy/metrics\n",
            ));
        let _tasks =
            [tokio::spawn(admin_port::serve(admin, routes)), tokio::spawn(check_servers(agent.clone()))]
                .map(AbortOnDropHandle::new);

        let until_exit = async {
            match envoy.zip(terminate) {
                Some((envoy, terminate)) => return envoy.supervise(terminate, draining).await,
                None => shutdown_signal.await,
            }
            Ok(ExitCode::SUCCESS)
        };
        let outcome = tokio::select! {
            outcome = until_exit => outcome,
            never = listener.serve(agent.clone()) => match never {},
        };
        drop(health_polling);
        agent.shutdown.cancel();
        agent.streams.close();
        if tokio::time::timeout(SHUTDOWN_GRACE, agent.streams.wait()).await.is_err() {
            tracing::warn!(
                "the last changes may not be in the cache: it was not written in {SHUTDOWN_GRACE:?}"
            );
        }
        outcome
    }
}

async fn readiness(
    agent: Arc<AgentContext>,
    envoy: Option<EnvoyAdmin>,
    is_draining: bool,
) -> Result<String, String> {
    if is_draining {
        return Err("shutting down".into());
    }
    let mut outcome = agent.status.readiness(false);
    // The disk is read last, so that a stalled disk does not fail the probe of an agent that is serving.
    if outcome.is_err()
        && let Some(cache) = agent.cache.clone()
    {
        let has_cache = tokio::task::spawn_blocking(move || !cache.is_empty()).await;
        outcome = agent.status.readiness(has_cache.map_err(|error| error.to_string())?);
    }
    let of_member = agent.member.as_ref().map(|member| member.readiness()).transpose()?;
    let text = [outcome?].into_iter().chain(of_member).collect::<Vec<_>>().join("; ");
    if let Some(envoy) = envoy {
        envoy.readiness().await.map_err(|error| format!("{error:#}"))?;
    }
    Ok(text)
}

/// Connects to every server at the start, so that an unusable server is logged now and not when it is needed.
async fn check_servers(agent: Arc<AgentContext>) {
    let mut backoff = Backoff::default();
    loop {
        let Resolution { candidates, mut causes } = agent.servers.resolve().await;
        let mut attempts: FuturesUnordered<_> =
            candidates.iter().map(async |server| (server, agent.dialer.connect(server).await)).collect();
        while let Some((server, outcome)) = attempts.next().await {
            match outcome {
                Ok(_) => agent.status.handle_reached(),
                Err(failure) => {
                    agent.status.count(UpstreamEvent::of_failure(&failure));
                    agent.servers.handle_failure(server, &failure);
                    causes.push(format!("{server}: {failure}"));
                }
            }
        }
        if agent.status.has_reached_a_server() {
            return;
        }
        causes.sort_unstable();
        agent.status.set_outage(Some(causes.join("; ")));
        tokio::time::sleep(backoff.next_delay()).await;
    }
}
