//! All proxies of one replica. It stands between the IR and its translation, and passes on the changes of a proxy
//! without rollouts as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use steerway_model::{Changes, Name, Origin, Proxy, Rollout, Service};

use crate::desired::{Desired, Ir};
use crate::evidence::Recorder;
use crate::proxy::{ProxyRollouts, Start};
use crate::report::{EnvoyReport, Fleet, ProxyReport, ReplicaReport};
use crate::state::{Configs, Revision, State, StoredState};
use crate::status::{RolloutEvent, RolloutStatus};

/// A proxy that is removed and comes back within this time, as when a file is saved in two steps, keeps its state.
const REMOVAL_GRACE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Sends the change to all Envoys now, also if it has halted.
    Promote,
    /// Halts the change.
    Abort,
    /// Starts a halted change again, from its first stage.
    Retry,
}

/// What rollouts need to know of the sources.
pub trait Environment {
    fn origin_of_service(&self, service: &str) -> Origin;

    /// Whether only the files can tell a service's endpoints, so that nothing does once it is removed.
    fn has_written_endpoints(&self, service: &str) -> bool;

    /// Whether a source reads the service when it is asked to, also if the IR lacks it.
    fn is_loaded_on_demand(&self, service: &str) -> bool;
}

#[derive(Debug, Default)]
pub struct Rollouts {
    instance: u64,
    ir: Ir,
    proxies: BTreeMap<Name, ProxyRollouts>,
    /// The states of the proxies that have no rollouts now, each with when its proxy was last there.
    dormant: BTreeMap<Name, (StoredState, Instant)>,
    /// The last that was known of the services that were removed from the files, and that some Envoy may still use.
    removed_services: BTreeMap<Name, Arc<Service>>,
    /// Those of them whose endpoints are served.
    retained: BTreeMap<Name, Arc<Service>>,
    missing_on_demand: BTreeSet<Name>,
    has_new_orphans: bool,
    has_new_retirement: bool,
    output: Changes,
    /// The reports of this replica and its peers, as of the last step.
    reports: Vec<ReplicaReport>,
}

impl Rollouts {
    pub fn new(instance: u64) -> Self {
        Self { instance, ..Self::default() }
    }

    /// Takes a state that was stored, or that a peer has, before the first changes.
    pub fn restore(&mut self, state: StoredState, now: Instant) {
        if self.dormant.get(&state.proxy).is_none_or(|(own, _)| own.state.revision < state.state.revision) {
            self.dormant.insert(state.proxy.clone(), (state, now));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.proxies.is_empty()
    }

    /// Whether any proxy has rollouts, or has had them at the last step or lately.
    pub fn needs_steps(&self) -> bool {
        !self.is_empty()
            || self.has_new_retirement
            || self.dormant.values().any(|(state, _)| state.has_rollouts())
    }

    /// Whether any change is on its way, so that steps should follow each other quickly.
    pub fn is_busy(&self) -> bool {
        self.proxies.iter().any(|(name, rollouts)| {
            rollouts.is_busy()
                || reports_of(&self.reports, name).iter().any(|report| report.state.active().next().is_some())
        })
    }

    /// `ir` is the IR with these changes.
    pub fn handle_changes(&mut self, changes: Changes, ir: Ir, environment: &dyn Environment, now: Instant) {
        let Changes { services, proxies, workloads, stages: _ } = changes;
        let before = std::mem::replace(&mut self.ir, ir);
        let mut outdated = BTreeSet::new();
        for (name, proxy) in proxies {
            match proxy.as_ref().and_then(|proxy| Some((proxy, proxy.rollout.clone()?))) {
                Some(_) if self.proxies.contains_key(&name) => _ = outdated.insert(name),
                Some((proxy, settings)) => self.start(name, proxy, settings, &before, environment, now),
                None => {
                    self.stop(&name, proxy.is_none(), now);
                    self.output.proxies.push((name, proxy));
                }
            }
        }
        let has_new_certificates = !before.certificates.ptr_eq(&self.ir.certificates);
        for (name, rollouts) in &mut self.proxies {
            let is_changed = |(service, new): &(Name, Option<Arc<Service>>)| {
                let [old, new] =
                    [before.services.get(service), new.as_ref()].map(|side| side.map(|own| &own.settings));
                rollouts.uses(service) && old != new
            };
            let is_outdated =
                outdated.contains(name) || services.iter().any(is_changed) || has_new_certificates;
            if let Some(proxy) = self.ir.proxies.get(name).filter(|_| is_outdated)
                && let Some(settings) = proxy.rollout.clone()
            {
                let desired =
                    Desired::new(proxy, &self.ir, &|service| environment.origin_of_service(service));
                rollouts.set_desired(settings, desired);
            }
        }
        for (name, service) in &services {
            self.removed_services.remove(name);
            self.retained.remove(name);
            self.missing_on_demand.remove(name);
            if let Some(last) = before
                .services
                .get(name)
                .filter(|_| service.is_none() && self.uses(name) && environment.has_written_endpoints(name))
            {
                self.removed_services.insert(name.clone(), last.clone());
            }
        }
        self.has_new_orphans |= !before.orphaned_endpoints.ptr_eq(&self.ir.orphaned_endpoints);
        self.output.services.extend(services);
        self.output.workloads.extend(workloads);
    }

    fn start(
        &mut self,
        name: Name,
        proxy: &Arc<Proxy>,
        settings: Rollout,
        before: &Ir,
        environment: &dyn Environment,
        now: Instant,
    ) {
        let origin_of = |service: &str| environment.origin_of_service(service);
        let desired = Desired::new(proxy, &self.ir, &origin_of);
        let start = match self.dormant.remove(&name) {
            Some((StoredState { state, configs: Some(configs), .. }, _)) => Start { state, configs },
            earlier => {
                // An edit that adds `rollout` is staged in all else that it changes.
                let served =
                    before.proxies.get(&name).map(|served| Desired::new(served, before, &origin_of).config);
                let config = served.unwrap_or(desired.config.clone());
                let generation = earlier.map_or(0, |(earlier, _)| earlier.state.revision.generation);
                Start {
                    state: State { revision: Revision { generation, writer: 0 }, ..State::default() },
                    configs: Configs {
                        last_good: config.clone(),
                        candidate: config,
                        endpoints: BTreeMap::new(),
                    },
                }
            }
        };
        self.proxies
            .insert(name.clone(), ProxyRollouts::new(name, self.instance, settings, desired, start, now));
    }

    fn stop(&mut self, name: &Name, is_removed: bool, now: Instant) {
        if let Some(mut rollouts) = self.proxies.remove(name) {
            rollouts.withdraw(&mut self.output);
            self.dormant.insert(name.clone(), (rollouts.stored(), now));
        }
        if let Some((state, _)) =
            self.dormant.get_mut(name).filter(|(state, _)| !is_removed && state.has_rollouts())
        {
            state.retire();
            self.has_new_retirement = true;
        }
    }

    /// `envoys` gives this replica's Envoys of a proxy. `fleet` is `None` until the peers have been asked once.
    pub fn step(
        &mut self,
        envoys: &mut dyn FnMut(&Name) -> Vec<EnvoyReport>,
        is_fresh: bool,
        fleet: Option<&Fleet>,
        environment: &dyn Environment,
        now: Instant,
    ) {
        self.has_new_retirement = false;
        for (state, _) in self.dormant.values_mut().filter(|(_, since)| now >= *since + REMOVAL_GRACE) {
            state.retire();
        }
        self.proxies.iter_mut().for_each(|(name, rollouts)| rollouts.observe(envoys(name), now));
        // The Envoys were observed under the state that was served until now.
        let proxies = self.proxies.iter().map(|(name, rollouts)| (name.clone(), rollouts.report())).collect();
        let own = ReplicaReport { instance: self.instance, is_fresh, proxies };
        self.reports =
            [own].into_iter().chain(fleet.into_iter().flat_map(|fleet| fleet.peers.clone())).collect();

        let kept = |service: &Name| {
            let written =
                self.ir.services.get(service).filter(|_| environment.has_written_endpoints(service));
            Some(written.or(self.removed_services.get(service))?.endpoints.clone())
        };
        for (name, rollouts) in &mut self.proxies {
            for stored in fleet.iter().flat_map(|fleet| &fleet.states).filter(|stored| stored.proxy == *name)
            {
                stored.configs.iter().for_each(|configs| rollouts.adopt(&stored.state, Some(configs)));
            }
            let reports = reports_of(&self.reports, name);
            reports.iter().for_each(|report| rollouts.adopt(&report.state, None));
            let revision = rollouts.revision();
            let is_current = reports.iter().all(|report| report.state.revision <= revision);
            let replicas = self.reports.iter().filter(|replica| replica.proxies.contains_key(name));
            let coordinator = replicas.min_by_key(|replica| {
                (!replica.is_fresh, replica.instance != revision.writer, replica.instance)
            });
            let is_coordinator = fleet.is_some()
                && is_current
                && coordinator.is_some_and(|replica| replica.instance == self.instance);
            rollouts.step(&reports, is_coordinator, &self.ir, &kept, now);
        }
    }

    /// Returns the tenants whose changes it has applied to, or why there is none.
    pub fn command(
        &mut self,
        command: Command,
        proxy: &str,
        tenant: Option<&str>,
        who: &str,
        now: Instant,
    ) -> Result<Vec<Name>, String> {
        let Some(rollouts) = self.proxies.get_mut(proxy) else {
            let known = steerway_util::text::guess_or_list(proxy, self.proxies.keys().map(|name| &**name));
            let fix = if self.proxies.is_empty() { "no proxy has the key `rollout`" } else { &known };
            return Err(format!("there is no proxy of that name with rollouts: {fix}"));
        };
        let tenants = rollouts.command(command, tenant, who, now);
        let of_tenant = if tenant.is_some() { " from that tenant" } else { "" };
        match command {
            _ if !tenants.is_empty() => Ok(tenants.into_iter().collect()),
            Command::Promote => Err(format!("the proxy has no change{of_tenant} that is staged or halted")),
            Command::Abort => Err(format!("the proxy has no change{of_tenant} in progress")),
            Command::Retry => Err(format!("the proxy has no halted change{of_tenant}")),
        }
    }

    /// What to translate since the last call.
    pub fn take_changes(&mut self, environment: &dyn Environment) -> Changes {
        self.proxies.values_mut().for_each(|rollouts| rollouts.serve(&mut self.output));
        let has_removals = self.output.services.iter().any(|(_, service)| service.is_none());
        if std::mem::take(&mut self.has_new_orphans)
            || has_removals
            || self.output.of_envoys().next().is_some()
        {
            self.retain_services(environment);
        }
        std::mem::take(&mut self.output)
    }

    /// Keeps serving the endpoints of each removed service that some Envoy still has a cluster for.
    fn retain_services(&mut self, environment: &dyn Environment) {
        let mut retained = BTreeMap::new();
        self.missing_on_demand.clear();
        for rollouts in self.proxies.values() {
            for (name, settings) in
                rollouts.served_services().filter(|(name, _)| !self.ir.services.contains_key(*name))
            {
                if environment.is_loaded_on_demand(name) {
                    self.missing_on_demand.insert(name.clone());
                    continue;
                }
                let last = self.removed_services.get(name).map(|last| &last.endpoints);
                let endpoints =
                    self.ir.orphaned_endpoints.get(name).or(last).or(rollouts.configs().endpoints.get(name));
                let endpoints = endpoints.cloned().unwrap_or_default();
                let service = Service {
                    settings: (**settings).clone(),
                    endpoints,
                    is_removed: true,
                    ..Service::default()
                };
                retained.entry(name.clone()).or_insert(Arc::new(service));
            }
        }
        self.removed_services.retain(|name, _| self.proxies.values().any(|rollouts| rollouts.uses(name)));
        let mut earlier = std::mem::replace(&mut self.retained, retained);
        let changed =
            self.retained.iter().filter(|(name, service)| earlier.remove(*name).as_ref() != Some(*service));
        let mut changed: BTreeMap<_, _> =
            changed.map(|(name, service)| (name.clone(), Some(service.clone()))).collect();
        changed.extend(earlier.into_keys().map(|name| (name, None)));
        self.output.services.retain(|(name, _)| !changed.contains_key(name));
        self.output.services.extend(changed);
    }

    /// The services that some Envoy has a cluster for, and that their source has yet to be asked for.
    pub fn missing_on_demand(&self) -> impl Iterator<Item = &Name> {
        self.missing_on_demand.iter()
    }

    /// Whether a last good or a staged configuration has this service.
    pub fn uses(&self, service: &Name) -> bool {
        self.proxies.values().any(|rollouts| rollouts.uses(service))
    }

    /// For each proxy with rollouts: the first stage that each Envoy is in, and what counts their answers.
    pub fn memberships(&self) -> impl Iterator<Item = (&Name, BTreeMap<String, u8>, &Arc<Mutex<Recorder>>)> {
        self.proxies.iter().map(|(name, rollouts)| (name, rollouts.members(), &rollouts.recorder))
    }

    /// For the peers. It is of the state that was served before the last step.
    pub fn report(&self) -> ReplicaReport {
        self.reports.first().cloned().unwrap_or_default()
    }

    /// Also those of the proxies that no longer have rollouts.
    pub fn states(&self) -> impl Iterator<Item = StoredState> {
        self.proxies
            .values()
            .map(ProxyRollouts::stored)
            .chain(self.dormant.values().map(|(state, _)| state.clone()))
    }

    pub fn statuses(&self, now: Instant) -> Vec<RolloutStatus> {
        self.proxies
            .iter()
            .flat_map(|(name, rollouts)| rollouts.statuses(&reports_of(&self.reports, name), now))
            .collect()
    }

    pub fn take_events(&mut self) -> Vec<RolloutEvent> {
        self.proxies.values_mut().flat_map(|rollouts| std::mem::take(&mut rollouts.events)).collect()
    }
}

fn reports_of<'a>(replicas: &'a [ReplicaReport], proxy: &str) -> Vec<&'a ProxyReport> {
    replicas.iter().filter_map(|replica| replica.proxies.get(proxy)).collect()
}
