//! The resources of one proxy: its listeners, and the clusters that they use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use steerway_model::{ClusterRef, Name, Proxy, Traffic, UpstreamOverride, UpstreamTls, resource_names};
use steerway_server::{Batch, InvalidResource, Resource, ResourceType};
use steerway_util::keys::{holds_a_key, placeholder};
use steerway_xds::internal::Refers;

use super::cluster::{self, ClusterSpec};
use super::encoded::{Differences, EncodedProxy};
use super::policy_filters::PolicyFilters;
use super::services::{Providers, ServiceView, TranslatedServices};
use super::tls;
use crate::node_class::{Secrets, XdsTransport, common_layer, member_clusters_layer, vhds_layer};

#[derive(Debug, Clone, Default)]
pub(super) struct TranslatedProxy {
    proxy: Arc<Proxy>,
    /// The services that its listeners and raw resources name.
    pub(super) services: BTreeSet<Name>,
    /// The uses of services besides requests to their own cluster.
    variants: BTreeSet<(Name, UpstreamOverride, Traffic)>,
    /// The services whose upstream TLS or settings the proxy has changed since the last update.
    stale_services: BTreeSet<Name>,
    published_listeners: Vec<Name>,
    pub(super) filters: PolicyFilters,
}

impl TranslatedProxy {
    pub(super) fn replace(&mut self, proxy: Arc<Proxy>) {
        self.stale_services.extend(differing(&self.proxy.upstream_tls, &proxy.upstream_tls));
        self.stale_services.extend(differing(&self.proxy.service_settings, &proxy.service_settings));
        self.proxy = proxy;
    }

    /// Whether its listeners or routes depend on the service's settings.
    pub(super) fn depends_on(&self, service: &Name) -> bool {
        self.services.contains(service) || self.proxy.withheld_services.contains(service)
    }

    /// Translates the listeners and routes that differ from `encoded`, and the clusters whose use has changed.
    pub(super) fn update(
        &mut self,
        name: &str,
        encoded: &mut EncodedProxy,
        services: &TranslatedServices,
        providers: &Providers,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        let proxy = self.proxy.clone();
        let view = ServiceView::for_proxy(services, name, &proxy).with_providers(providers);
        encoded.changed_services.extend(self.stale_services.iter().cloned());
        let differences = encoded.update(&proxy, view)?;
        self.publish_listeners(name, encoded, differences, batch)?;

        let clusters = || encoded.clusters();
        let raw = proxy.resources.iter().flat_map(|raw| raw.resource.references(&ResourceType::CLUSTER));
        let used = clusters().map(|cluster| cluster.service.clone()).chain(raw.map(Name::from));
        let used = used.filter(|service| !proxy.withheld_services.contains(service));
        let old_services = std::mem::replace(&mut self.services, used.collect());
        let variants = clusters()
            .map(|cluster| view.effective(cluster))
            .filter(|cluster| !is_own_cluster(*cluster))
            .map(|cluster| (cluster.service.clone(), cluster.upstream.clone(), cluster.traffic));
        let old_variants = std::mem::replace(&mut self.variants, variants.collect());

        let mut stale = std::mem::take(&mut self.stale_services);
        stale.extend(old_services.symmetric_difference(&self.services).cloned());
        stale.extend(old_variants.symmetric_difference(&self.variants).map(|(service, ..)| service.clone()));
        let own = old_services.iter().map(|service| (service, &UpstreamOverride::None, Traffic::Requests));
        let others = old_variants.iter().map(|(service, upstream, traffic)| (service, upstream, *traffic));
        for (service, upstream, traffic) in own.chain(others).filter(|(service, ..)| stale.contains(*service))
        {
            let cluster = ClusterRef { service, upstream, traffic };
            for transport in XdsTransport::ALL {
                let mut layer = batch.layer(&transport.layer(name));
                layer.remove(&ResourceType::CLUSTER, &resource_names::cluster(cluster));
            }
            batch
                .layer(&member_clusters_layer(name))
                .remove(&ResourceType::CLUSTER, &resource_names::cluster(cluster));
            replace_upstream_secrets(name, cluster, None, batch)?;
        }
        stale.iter().try_for_each(|service| self.write_service(name, service, services, false, batch))
    }

    fn publish_listeners(
        &mut self,
        name: &str,
        encoded: &EncodedProxy,
        differences: Differences,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        let Differences { has_new_keys, has_new_services, new_instances } = differences;
        let listeners = self.proxy.listeners.iter().map(|listener| listener.name.clone()).collect();
        for old in std::mem::replace(&mut self.published_listeners, listeners) {
            for transport in XdsTransport::ALL {
                batch.layer(&transport.layer(name)).remove(&ResourceType::LISTENER, &old);
            }
        }
        for (transport, listener) in encoded.listeners() {
            batch.layer(&transport.layer(name)).put(listener.clone());
        }
        batch.layer(&vhds_layer(name)).replace(encoded.with_vhds().cloned());
        let raw = self.proxy.resources.iter().map(|raw| raw.resource.clone());
        let (raw_keys, raw_common): (Vec<_>, Vec<_>) = raw.partition(holds_a_key);
        batch.layer(&common_layer(name)).replace(raw_common.into_iter().chain(encoded.common().cloned()));
        if has_new_keys {
            let placeholders = placeholders(&raw_keys)?.into_iter().chain(encoded.placeholders().cloned());
            batch.layer(&Secrets::Downstream.placeholder_layer(name)).replace(placeholders);
            let keys = raw_keys.into_iter().chain(encoded.keys().cloned());
            batch.layer(&Secrets::Downstream.layer(name)).replace(keys);
        }
        let has_new_filters =
            self.filters.replace(&encoded.instances(), new_instances, encoded.has_route_table());
        if has_new_filters || has_new_services {
            self.filters.publish(name, batch)?;
        }
        Ok(())
    }

    /// Gives the proxy a service's clusters and secrets, or removes them.
    pub(super) fn update_service(
        &self,
        name: &str,
        service: &Name,
        services: &TranslatedServices,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        self.write_service(name, service, services, true, batch)
    }

    /// Without `has_earlier` there is nothing to remove, and most services have no secret and no member.
    fn write_service(
        &self,
        name: &str,
        service: &Name,
        services: &TranslatedServices,
        has_earlier: bool,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        let view = ServiceView::for_proxy(services, name, &self.proxy);
        // `update` removes the clusters that are no longer used.
        if !self.services.contains(service) {
            return Ok(());
        }
        let first = (service.clone(), UpstreamOverride::None, Traffic::Requests);
        let variants = self.variants.range(&first..).take_while(|(own, ..)| own == service);
        // Requests and connections share a cluster. Connections come later, so it has the settings that they need.
        for (service, upstream, traffic) in [&first].into_iter().chain(variants) {
            let cluster = ClusterRef { service, upstream, traffic: *traffic };
            let settings = view.settings(service, upstream);
            for transport in XdsTransport::ALL {
                let mut layer = batch.layer(&transport.layer(name));
                match &settings {
                    Some(settings) => {
                        let spec = ClusterSpec { cluster, settings, topology: view.topology(service) };
                        layer.put(Resource::new(&cluster::for_envoy(&spec, transport, &view))?)
                    }
                    None => layer.remove(&ResourceType::CLUSTER, &resource_names::cluster(cluster)),
                };
            }
            let topology = view.topology(service);
            let spec = settings.as_deref().map(|settings| ClusterSpec { cluster, settings, topology });
            let layer = || member_clusters_layer(name);
            match spec.and_then(|spec| super::mesh::proxy_cluster(&spec, view)) {
                Some(cluster) => _ = batch.layer(&layer()).put(Resource::new(&cluster)?),
                None if has_earlier => {
                    batch.layer(&layer()).remove(&ResourceType::CLUSTER, &resource_names::cluster(cluster));
                }
                None => {}
            }
            let tls = settings.as_ref().and_then(|settings| settings.tls.as_deref());
            if (is_own_cluster(cluster) || upstream.custom().is_some()) && (has_earlier || tls.is_some()) {
                replace_upstream_secrets(name, cluster, tls, batch)?;
            }
        }
        Ok(())
    }
}

fn differing<T: PartialEq>(old: &BTreeMap<Name, T>, new: &BTreeMap<Name, T>) -> Vec<Name> {
    old.keys().chain(new.keys()).filter(|&name| old.get(name) != new.get(name)).cloned().collect()
}

fn is_own_cluster(cluster: ClusterRef<'_>) -> bool {
    *cluster.upstream == UpstreamOverride::None && cluster.traffic == Traffic::Requests
}

fn replace_upstream_secrets(
    proxy: &str,
    cluster: ClusterRef<'_>,
    tls: Option<&UpstreamTls>,
    batch: &mut Batch,
) -> Result<(), InvalidResource> {
    let owner = resource_names::owner_of_secrets(cluster);
    let secrets = tls.into_iter().flat_map(|tls| tls::upstream_secrets(&owner, tls));
    let secrets = secrets.map(|secret| Resource::new(&secret)).collect::<Result<Vec<_>, _>>()?;
    let placeholders = placeholders(&secrets)?;
    let layers = [Secrets::Upstream.layer(proxy), Secrets::Upstream.placeholder_layer(proxy)];
    for (layer, secrets) in layers.iter().zip([secrets, placeholders]) {
        let mut layer = batch.layer(layer);
        for secret in resource_names::upstream_secrets(&owner) {
            layer.remove(&ResourceType::SECRET, &secret);
        }
        for secret in secrets {
            layer.put(secret);
        }
    }
    Ok(())
}

/// The secrets among these resources, with a placeholder for each that holds a key.
fn placeholders(resources: &[Resource]) -> Result<Vec<Resource>, InvalidResource> {
    let secrets = resources.iter().filter(|resource| *resource.resource_type() == ResourceType::SECRET);
    let public = |secret: &Resource| {
        if holds_a_key(secret) { Resource::new(&placeholder(secret.name())) } else { Ok(secret.clone()) }
    };
    secrets.map(public).collect()
}
