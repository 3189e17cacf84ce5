//! The resources of one proxy: its listeners, and the clusters that they use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use steerway_model::{
    ClusterRef, Listener, Name, NetworkFilter, Proxy, Traffic, UpstreamOverride, UpstreamTls, resource_names,
};
use steerway_server::{Batch, InvalidResource, Resource, ResourceType};
use steerway_util::keys::{holds_a_key, placeholder};
use steerway_xds::internal::Refers;

use super::cluster::{self, ClusterSpec};
use super::guard_headers::GuardHeaders;
use super::policy_filters::PolicyFilters;
use super::routes::TableBuilder;
use super::services::{Providers, ServiceView, TranslatedServices};
use super::{listener, tls, udp_proxy};
use crate::node_class::{Secrets, XdsTransport, common_layer};

#[derive(Debug, Clone, Default)]
pub(super) struct TranslatedProxy {
    proxy: Arc<Proxy>,
    /// The services that its listeners and raw resources name.
    pub(super) services: BTreeSet<Name>,
    /// The uses of services besides requests to their own cluster.
    variants: BTreeSet<(Name, UpstreamOverride, Traffic)>,
    /// The services whose upstream TLS the proxy has changed since the last update.
    stale_services: BTreeSet<Name>,
    published_listeners: Vec<Name>,
    pub(super) filters: PolicyFilters,
}

impl TranslatedProxy {
    pub(super) fn replace(&mut self, proxy: Arc<Proxy>) {
        let old = &self.proxy.upstream_tls;
        let new = &proxy.upstream_tls;
        let changed = old.keys().chain(new.keys()).filter(|&name| old.get(name) != new.get(name));
        self.stale_services.extend(changed.cloned());
        self.proxy = proxy;
    }

    /// Translates all listeners and routes, and the clusters whose use has changed.
    pub(super) fn update(
        &mut self,
        name: &str,
        services: &TranslatedServices,
        providers: &Providers,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        let proxy = self.proxy.clone();
        let view = ServiceView::for_proxy(services, name, &proxy).with_providers(providers);
        self.update_listeners(name, view, batch)?;

        let clusters = || proxy.listeners.iter().flat_map(Listener::clusters);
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
            replace_upstream_secrets(name, cluster, None, batch)?;
        }
        stale.iter().try_for_each(|service| self.update_service(name, service, services, batch))
    }

    fn update_listeners(
        &mut self,
        name: &str,
        view: ServiceView<'_>,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        let raw = self.proxy.resources.iter().map(|raw| raw.resource.clone());
        let (mut keys, mut common): (Vec<_>, Vec<_>) = raw.partition(holds_a_key);
        for old in self.published_listeners.drain(..) {
            for transport in XdsTransport::ALL {
                batch.layer(&transport.layer(name)).remove(&ResourceType::LISTENER, &old);
            }
        }
        let mut tables = TableBuilder {
            services: view,
            guard_headers: GuardHeaders::of(&self.proxy),
            instances: Default::default(),
        };
        for ir in &self.proxy.listeners {
            for transport in XdsTransport::ALL {
                let listener = match ir.udp_proxy() {
                    Some(proxy) => udp_proxy::listener(ir, proxy, view),
                    None => listener::for_envoy(ir, transport, view),
                };
                batch.layer(&transport.layer(name)).put(Resource::new(&listener)?);
            }
            for table in ir.route_tables() {
                let table_name = resource_names::labelled(&ir.name, table.label.as_deref());
                let scheme = if ir.has_tls_for(table) { "https" } else { "http" };
                common.push(tables.table(&table_name, table, scheme)?);
            }
            for chain in &ir.filter_chains {
                if let NetworkFilter::TcpProxy(backends) = &chain.filter {
                    common.push(Resource::new(&listener::tcp_proxy(ir, chain, backends, view))?);
                }
            }
            let all_tls = || ir.filter_chains.iter().flat_map(|chain| &chain.tls);
            for certificate in all_tls().flat_map(|tls| &tls.certificates) {
                let secret_name = resource_names::labelled(&ir.name, certificate.label.as_deref());
                keys.push(Resource::new(&tls::identity_secret(secret_name, &certificate.identity))?);
            }
            let validations = all_tls().flat_map(|tls| &tls.client_validation);
            let by_label: BTreeMap<_, _> = validations.map(|clients| (&clients.label, clients)).collect();
            for validation in by_label.into_values() {
                common.push(Resource::new(&tls::client_ca_secret(&ir.name, validation))?);
            }
            self.published_listeners.push(ir.name.clone());
        }
        batch.layer(&common_layer(name)).replace(common);
        batch.layer(&Secrets::Downstream.placeholder_layer(name)).replace(placeholders(&keys)?);
        batch.layer(&Secrets::Downstream.layer(name)).replace(keys);
        let has_http_listener =
            self.proxy.listeners.iter().any(|listener| !listener.route_tables().is_empty());
        self.filters.replace(tables.instances, has_http_listener);
        self.filters.publish(name, batch)
    }

    /// Gives the proxy a service's clusters and secrets, or removes them.
    pub(super) fn update_service(
        &self,
        name: &str,
        service: &Name,
        services: &TranslatedServices,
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
            if is_own_cluster(cluster) || upstream.custom().is_some() {
                let tls = settings.as_ref().and_then(|settings| settings.tls.as_deref());
                replace_upstream_secrets(name, cluster, tls, batch)?;
            }
        }
        Ok(())
    }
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
