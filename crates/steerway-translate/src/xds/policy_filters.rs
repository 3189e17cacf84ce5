//! ECDS: the HTTP filters of a proxy's policies, with the clusters and secrets that they need.

use std::collections::{BTreeMap, BTreeSet};

use steerway_policy::{EnvoyNode, FilterInstance, FilterInstances, FilterSlot, InstanceId, Variation};
use steerway_server::{Batch, InvalidResource, Resource};

use super::cluster;
use super::config_source::config_source;
use crate::node_class::{FilterLayer, XdsTransport};

/// An instance that no route uses is dropped by the second `expire` after that.
pub(super) const EXPIRIES_SURVIVED: u8 = 1;

/// The instances of one proxy. An unused one stays for a while, since an Envoy gets its filters before its routes.
#[derive(Debug, Clone, Default)]
pub(super) struct PolicyFilters {
    used: FilterInstances,
    /// Each with the number of expiries that it has survived.
    unused: BTreeMap<InstanceId, (FilterInstance, u8)>,
    has_http_listener: bool,
}

impl PolicyFilters {
    /// `new` has those of `used` that were not used before, or that may differ. Returns whether the filters may
    /// have changed. An instance keeps its name when its passwords or keys change.
    pub(super) fn replace(
        &mut self,
        used: &BTreeSet<&InstanceId>,
        new: FilterInstances,
        has_http_listener: bool,
    ) -> bool {
        let has_changed = !new.is_empty()
            || self.has_http_listener != has_http_listener
            || !self.used.keys().eq(used.iter().copied());
        let dropped = self.used.extract_if(.., |id, _| !used.contains(id));
        self.unused.extend(dropped.map(|(id, instance)| (id, (instance, 0))));
        self.used.extend(new);
        self.unused.retain(|id, _| has_http_listener && !self.used.contains_key(id));
        self.has_http_listener = has_http_listener;
        has_changed
    }

    pub(super) fn has_unused(&self) -> bool {
        !self.unused.is_empty()
    }

    pub(super) fn expire(&mut self) {
        self.unused.retain(|_, (_, survived)| std::mem::replace(survived, *survived + 1) < EXPIRIES_SURVIVED);
    }

    /// The used ones come last, so they win where two need a secret of one name.
    fn instances(&self) -> impl Iterator<Item = (&InstanceId, &FilterInstance)> {
        self.unused.iter().map(|(id, (instance, _))| (id, instance)).chain(&self.used)
    }

    pub(super) fn publish(&self, proxy: &str, batch: &mut Batch) -> Result<(), InvalidResource> {
        let mut origins = BTreeMap::new();
        let mut secrets = BTreeMap::new();
        for (_, instance) in self.instances() {
            origins.extend(instance.origins.iter().map(|origin| (origin.cluster_name(), origin)));
            secrets.extend(instance.secrets.iter().map(|secrets| (&secrets.cluster, secrets)));
        }
        let for_all = self.filters(None, &EnvoyNode::default())?;
        for transport in XdsTransport::ALL {
            let mut resources = for_all.clone();
            for origin in origins.values() {
                resources.extend(cluster::for_origin(origin, transport)?);
            }
            batch.layer(&FilterLayer::Base(transport).name(proxy)).replace(resources);
            let node = EnvoyNode { secret_source: config_source(transport), ..Default::default() };
            let mut with_keys = self.filters(Some(Variation::Keys), &node)?;
            for secrets in secrets.values() {
                with_keys.extend(cluster::for_secrets(secrets, transport)?);
            }
            batch.layer(&FilterLayer::Keys(transport).name(proxy)).replace(with_keys);
        }
        let with_agent = EnvoyNode {
            secret_source: config_source(XdsTransport::Ads),
            has_agent: true,
            ..Default::default()
        };
        for (layer, variation, node) in [
            (FilterLayer::Agent, Variation::Agent, with_agent),
            (
                FilterLayer::BodySizeLimit,
                Variation::BodySizeLimit,
                EnvoyNode { has_body_size_limit: true, ..Default::default() },
            ),
            (
                FilterLayer::LimitOverride,
                Variation::LimitOverride,
                EnvoyNode { has_limit_override: true, ..Default::default() },
            ),
        ] {
            batch.layer(&layer.name(proxy)).replace(self.filters(Some(variation), &node)?);
        }
        Ok(())
    }

    /// The resources of all slots, or of those that differ for a node with this variation.
    fn filters(
        &self,
        variation: Option<Variation>,
        node: &EnvoyNode,
    ) -> Result<Vec<Resource>, InvalidResource> {
        if !self.has_http_listener {
            return Ok(Vec::new());
        }
        let of_slot = |slot: &'static FilterSlot| {
            self.instances()
                .filter(move |(id, _)| id.slot.name == slot.name)
                .map(|(id, instance)| (&*id.key, instance))
        };
        let is_wanted = |slot: &&'static FilterSlot| {
            variation
                .is_none_or(|variation| slot.varies_by.contains(&variation) && of_slot(slot).next().is_some())
        };
        let slots = steerway_policy::http_filters().into_iter().filter_map(|filter| filter.slot());
        slots.filter(is_wanted).map(|slot| Resource::new(&slot.config(of_slot(slot), node))).collect()
    }
}
