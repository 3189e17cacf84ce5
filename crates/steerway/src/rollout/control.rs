//! The control loop's side of the rollouts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use steerway_model::source::Sources;
use steerway_model::{Changes, Name, Origin};
use steerway_rollout::{Environment, EventKind, Fleet, Ir, RolloutEvent, Rollouts, StoredState};
use steerway_xds::internal::ServerCondition;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

use super::envoys::Membership;
use super::shared::{CommandReply, CommandRequest, Commands, Polling, SharedRollouts};
use super::store::StateStore;
use crate::config_state::SharedConfig;
use crate::replica::Replica;

const BUSY_INTERVAL: Duration = Duration::from_millis(100);
const IDLE_INTERVAL: Duration = Duration::from_secs(1);
/// How long the first configuration waits for peers that neither answer nor refuse.
const PEER_WAIT: Duration = Duration::from_secs(5);
/// The same if a proxy has no stored state, so that only a peer can know of a halt.
const PEER_WAIT_WITHOUT_STATE: Duration = Duration::from_secs(30);

pub(crate) struct RolloutControl {
    rollouts: Rollouts,
    shared: Arc<SharedRollouts>,
    store: StateStore,
    replica: Arc<Replica>,
    environment: SourceEnvironment,
    commands: Commands,
    /// Those that are answered once their result is served.
    replies: Vec<(CommandReply, Result<Vec<Name>, String>)>,
    /// Only with Kubernetes.
    events: Option<mpsc::Sender<RolloutEvent>>,
    next_step: Instant,
    has_stepped: bool,
}

struct SourceEnvironment {
    config: SharedConfig,
    sources: Sources,
}

impl Environment for SourceEnvironment {
    fn origin_of_service(&self, service: &str) -> Origin {
        let config = self.config.read();
        config
            .resolver
            .service_patches(service)
            .first()
            .map(|sourced| sourced.patch.origin.clone())
            .unwrap_or_default()
    }

    fn has_written_endpoints(&self, service: &str) -> bool {
        !self.sources.iter().any(|source| (source.kind().owns)(service))
    }

    fn is_loaded_on_demand(&self, service: &str) -> bool {
        self.sources.on_demand_owner(service).is_some()
    }
}

impl RolloutControl {
    pub(crate) fn new(
        (shared, commands): (Arc<SharedRollouts>, Commands),
        store: StateStore,
        replica: Arc<Replica>,
        (config, sources): (SharedConfig, Sources),
        events: Option<mpsc::Sender<RolloutEvent>>,
    ) -> Self {
        Self {
            rollouts: Rollouts::new(replica.instance()),
            shared,
            store,
            replica,
            environment: SourceEnvironment { config, sources },
            commands,
            replies: Vec::new(),
            events,
            next_step: Instant::now(),
            has_stepped: false,
        }
    }

    /// Before anything is served, this reads the stored states and asks the peers for theirs. Else a halted change would
    /// pass for the last good configuration.
    pub(crate) async fn restore(&mut self) -> Result<()> {
        let has_rollouts = self.ir().proxies.values().any(|proxy| proxy.rollout.is_some());
        for state in self.store.load(has_rollouts).await? {
            self.rollouts.restore(state, Instant::now().into_std());
        }
        if !has_rollouts {
            return Ok(());
        }
        self.share_states();
        let wait = if self.proxies_without_state().is_empty() { PEER_WAIT } else { PEER_WAIT_WITHOUT_STATE };
        self.shared.polling.send_replace(Polling::AtStart);
        if timeout(wait, self.shared.news.notified()).await.is_err() {
            tracing::warn!("a peer has not answered, so rollouts start without what it knows");
        }
        let states = self.shared.fleet.lock().as_mut().map(|fleet| std::mem::take(&mut fleet.states));
        states
            .into_iter()
            .flatten()
            .for_each(|state| self.rollouts.restore(state, Instant::now().into_std()));
        for proxy in self.proxies_without_state() {
            tracing::info!(
                proxy = &*proxy,
                place = self.store.to_string(),
                "no rollout state is stored, so the sources count as the last good configuration"
            );
        }
        Ok(())
    }

    fn proxies_without_state(&self) -> Vec<Name> {
        let known = BTreeSet::from_iter(
            self.rollouts.states().filter(StoredState::has_rollouts).map(|state| state.proxy),
        );
        let staged = self.ir().proxies.into_iter().filter(|(_, proxy)| proxy.rollout.is_some());
        staged.map(|(name, _)| name).filter(|name| !known.contains(name)).collect()
    }

    fn ir(&self) -> Ir {
        Ir::from(&self.environment.config.read().resolver)
    }

    /// Waits until `advance` has work of its own. It is safe to cancel.
    pub(crate) async fn until_due(&mut self) {
        tokio::select! {
            () = sleep_until(self.next_step), if self.rollouts.needs_steps() => {}
            () = self.shared.news.notified() => self.next_step = Instant::now(),
            Some((request, reply)) = self.commands.recv() => {
                let CommandRequest { command, proxy, tenant, who } = request;
                let outcome = self.rollouts.command(command, &proxy, tenant.as_deref(), &who, Instant::now().into_std());
                self.replies.push((reply, outcome));
                self.next_step = Instant::now();
            }
        }
    }

    /// Takes the changes of the IR, and returns what is to be served.
    pub(crate) fn advance(&mut self, changes: Changes) -> Changes {
        let now = Instant::now();
        let has_new_proxies = !changes.proxies.is_empty();
        self.rollouts.handle_changes(changes, self.ir(), &self.environment, now.into_std());
        if self.rollouts.needs_steps()
            && (now >= self.next_step || has_new_proxies || self.rollouts.is_busy())
        {
            self.step(now);
        }
        let served = self.rollouts.take_changes(&self.environment);
        // A stream must leave a stage before its layers are removed, and must have its stage before the first are served.
        if served.stages.iter().any(|(_, proxy)| proxy.is_none()) || !self.replica.is_loaded() {
            self.assign_views();
        }
        served
    }

    fn step(&mut self, now: Instant) {
        let fleet = self.shared.fleet.lock().as_mut().map(Fleet::take);
        let is_fresh =
            matches!(self.replica.report().condition(), ServerCondition::Fresh | ServerCondition::Loading);
        let mut envoys = |proxy: &Name| self.shared.envoys.reports(proxy);
        self.rollouts.step(&mut envoys, is_fresh, fleet.as_ref(), &self.environment, now.into_std());
        *self.shared.report.lock() = self.rollouts.report();
        let is_busy = self.share_states() || self.rollouts.is_busy();
        self.next_step = now + if is_busy { BUSY_INTERVAL } else { IDLE_INTERVAL };
        let polling = match is_busy {
            _ if self.rollouts.is_empty() => Polling::Off,
            true => Polling::Busy,
            false => Polling::Idle,
        };
        self.shared.polling.send_if_modified(|old| std::mem::replace(old, polling) != polling);
        self.has_stepped = true;
    }

    /// Returns whether any has changed.
    fn share_states(&self) -> bool {
        let states: BTreeMap<_, _> =
            self.rollouts.states().map(|state| (state.proxy.clone(), state)).collect();
        self.shared.states.send_if_modified(|old| {
            let version = |(proxy, state): (&Name, &StoredState)| {
                (proxy.clone(), state.revisions(), state.has_rollouts())
            };
            let has_changed = !old.iter().map(version).eq(states.iter().map(version));
            *old = states;
            has_changed
        })
    }

    fn assign_views(&self) {
        let membership = |(proxy, stages, recorder): (&Name, _, &Arc<_>)| {
            (proxy.clone(), Membership { stages, recorder: Arc::clone(recorder) })
        };
        self.shared.envoys.assign(self.rollouts.memberships().map(membership).collect());
    }

    /// What `advance` has returned is in the store.
    pub(crate) fn handle_published(&mut self) {
        if std::mem::take(&mut self.has_stepped) {
            self.assign_views();
            *self.shared.statuses.lock() = self.rollouts.statuses(Instant::now().into_std());
            self.request_missing_services();
        }
        self.shared.served.cancel();
        self.rollouts.take_events().into_iter().for_each(|event| self.announce(event));
        for (reply, outcome) in self.replies.drain(..) {
            reply
                .send(outcome)
                .unwrap_or_else(|_| tracing::debug!("the caller of a rollout's command has left"));
        }
    }

    /// A last good configuration may use a service that nothing else asks its source for.
    fn request_missing_services(&self) {
        for service in self.rollouts.missing_on_demand() {
            if let Some((_, on_demand)) = self.environment.sources.on_demand_owner(service)
                && let Err(cause) = on_demand.request(service, None, &|_| true)
            {
                tracing::warn!(
                    service = &**service,
                    cause,
                    "a service of a last good configuration cannot be loaded"
                );
            }
        }
    }

    fn announce(&self, mut event: RolloutEvent) {
        let message = steerway_util::text::printable(&event.message);
        match event.kind {
            EventKind::Halted => tracing::warn!("{message}"),
            EventKind::Staged | EventKind::Completed => tracing::info!("{message}"),
        }
        let Some(events) = &self.events else { return };
        let config = self.environment.config.read();
        event.origins.extend(
            config.resolver.proxy_patches(&event.proxy).iter().map(|sourced| sourced.patch.origin.clone()),
        );
        if events.try_send(event).is_err() {
            tracing::warn!("too many Events of rollouts wait for the API server, so one is dropped");
        }
    }

    pub(crate) fn uses(&self, service: &Name) -> bool {
        self.rollouts.uses(service)
    }
}
