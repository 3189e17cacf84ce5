//! The configuration that the Envoys of each stage get.

use std::collections::BTreeSet;
use std::sync::Arc;

use steerway_model::{Changes, Listener, Name, Origin, Proxy, ProxyStage, RawResource, ServiceSettings};
use steerway_policy::Policy;
use steerway_policy::answer_reports::{AnswerReports, Mark, SAMPLINGS};
use steerway_xds::Resource;

use super::{LocalView, ProxyRollouts};
use crate::config::mix;
use crate::state::StagedChange;
use crate::unstaged;

#[derive(Debug, Default)]
pub(super) struct Served {
    /// One for each stage, and last that of all other Envoys.
    stages: Vec<ServedStage>,
    /// Whether the configurations have changed since.
    pub(super) is_outdated: bool,
}

#[derive(Debug, Clone)]
struct ServedStage {
    /// Those whose changes it has.
    tenants: BTreeSet<Name>,
    mark: Option<Mark>,
    /// Without what makes Envoy report.
    config: Arc<Proxy>,
    proxy: Arc<Proxy>,
}

impl ProxyRollouts {
    /// Adds what differs from the last call.
    pub(crate) fn serve(&mut self, changes: &mut Changes) {
        let count = self.settings.stages.len();
        let is_outdated = std::mem::take(&mut self.served.is_outdated);
        let mut earlier = std::mem::take(&mut self.served.stages);
        let of_others = earlier.pop();
        let generation = self.state.changes.values().filter_map(StagedChange::baking_since).max();
        let sampling = SAMPLINGS.get(self.state.sampling).copied().unwrap_or(1);
        let mut stages: Vec<ServedStage> = Vec::new();
        for stage in 0..=count {
            let has_reached =
                |(_, change): &(&Name, &StagedChange)| stage < count && stage <= usize::from(change.stage);
            let tenants: BTreeSet<_> =
                self.state.active().filter(has_reached).map(|(tenant, _)| tenant.clone()).collect();
            let mark = generation.map(|generation| Mark {
                stage: if stage < count { stage as u8 } else { u8::MAX },
                generation,
                sampling,
            });
            let old = if stage < count { earlier.get(stage) } else { of_others.as_ref() };
            let mut known = old.filter(|_| !is_outdated).into_iter().chain(stages.last());
            let config = match known.find(|known| known.tenants == tenants) {
                Some(known) => known.config.clone(),
                None => self.config_with(&tenants),
            };
            let proxy = match old {
                Some(old) if !is_outdated && old.mark == mark && Arc::ptr_eq(&old.config, &config) => {
                    old.proxy.clone()
                }
                _ => Arc::new(self.with_reports(&config, mark)),
            };
            if old.is_none_or(|old| old.proxy != proxy) {
                self.put((stage < count).then_some(stage), Some(proxy.clone()), changes);
            }
            stages.push(ServedStage { tenants, mark, config, proxy });
        }
        (count..earlier.len()).for_each(|stage| self.put(Some(stage), None, changes));
        self.served.stages = stages;
    }

    /// Removes the stages, but not the proxy.
    pub(crate) fn withdraw(&mut self, changes: &mut Changes) {
        let count = std::mem::take(&mut self.served.stages).len().saturating_sub(1);
        (0..count).for_each(|stage| self.put(Some(stage), None, changes));
    }

    /// The services that any Envoy has a cluster for, with the settings that it has.
    pub(crate) fn served_services(&self) -> impl Iterator<Item = (&Name, &Arc<ServiceSettings>)> {
        self.served.stages.iter().flat_map(|stage| &stage.config.service_settings)
    }

    fn put(&self, stage: Option<usize>, proxy: Option<Arc<Proxy>>, changes: &mut Changes) {
        match stage {
            Some(stage) => changes
                .stages
                .push((ProxyStage { proxy: self.name.clone(), stage: Some(stage as u8) }, proxy)),
            None => changes.proxies.push((self.name.clone(), proxy)),
        }
    }

    fn config_with(&self, tenants: &BTreeSet<Name>) -> Arc<Proxy> {
        let LocalView { last_good, candidate, staged, .. } = &self.local;
        let config = if tenants.is_empty() {
            last_good.clone()
        } else if staged.subjects.keys().all(|tenant| tenants.contains(tenant)) {
            candidate.clone()
        } else {
            mix(last_good, candidate, &|tenant| tenants.contains(tenant))
        };
        unstaged::apply(&config, &self.local.candidate, &self.desired)
    }

    fn with_reports(&self, config: &Proxy, mark: Option<Mark>) -> Proxy {
        let current = &self.desired.proxy;
        let mut proxy = Proxy {
            identities: current.identities.clone(),
            withheld_services: current.withheld_services.clone(),
            ..config.clone()
        };
        for Listener { name, filter_chains, .. } in &mut proxy.listeners {
            for chain in filter_chains {
                let mark = if chain.routes().is_some() { None } else { mark };
                AnswerReports { listener: name.clone(), mark }.attach(&mut chain.policies);
            }
        }
        match Resource::new(&Mark::filter(mark)) {
            Ok(resource) => proxy.resources.push(RawResource { origin: Origin::Generated, resource }),
            Err(error) => {
                tracing::error!(%error, "the filter of a rollout cannot be made; please report this")
            }
        }
        proxy
    }
}
