//! The view of one proxy: its listeners, and the clusters that they reach.

use std::collections::BTreeSet;
use std::sync::Arc;

use steerway_server::{Batch, InvalidResource, Resource, ResourceType};
use steerway_xds::internal::Refers;

use super::backends::{Backends, cluster_name};
use super::views::{Fetch, Keys, common_layer};
use super::{Services, cluster, listener, routes, tls};
use crate::model::{BackendTls, Carriage, Forwarding, Listener, Name, Proxy, Traffic};
use steerway_util::keys::{holds_a_key, placeholder};

#[derive(Clone, Default)]
pub(super) struct ProxyView {
    proxy: Arc<Proxy>,
    /// The services that its listeners and raw resources name.
    pub(super) reach: BTreeSet<Name>,
    /// What services are used for, besides requests that their own cluster can carry.
    variants: BTreeSet<(Name, Carriage, Traffic)>,
    /// The services whose TLS the proxy has changed since the last update.
    outdated: BTreeSet<Name>,
    /// The listeners last published.
    listeners: Vec<String>,
}

impl ProxyView {
    pub(super) fn replace(&mut self, proxy: Arc<Proxy>) {
        let (old, new) = (&self.proxy.backend_tls, &proxy.backend_tls);
        self.outdated
            .extend(old.keys().chain(new.keys()).filter(|&name| old.get(name) != new.get(name)).cloned());
        self.proxy = proxy;
    }

    /// Translates the listeners and routes anew, and the clusters that come into reach.
    pub(super) fn update(
        &mut self,
        name: &str,
        services: &Services,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        let backends = Backends::of_proxy(services, &self.proxy);
        let (mut keys, mut common): (Vec<_>, Vec<_>) =
            self.proxy.resources.iter().cloned().partition(holds_a_key);
        for old in self.listeners.drain(..) {
            for fetch in Fetch::ALL {
                batch.layer(&fetch.layer(name)).remove(&ResourceType::LISTENER, &old);
            }
        }
        for model in &self.proxy.listeners {
            let listener_name = model.name(name);
            for fetch in Fetch::ALL {
                batch.layer(&fetch.layer(name)).put(Resource::new(&listener::for_envoy(name, model, fetch))?);
            }
            for table in model.tables() {
                let table_name = model.name_of_part(name, table.label.as_ref());
                let scheme = if model.has_tls_for(table) { "https" } else { "http" };
                common.push(Resource::new(&routes::for_envoy(&table_name, &table.routes, scheme, backends))?);
            }
            for chain in &model.chains {
                if let Forwarding::Tcp(targets) = &chain.forwarding {
                    common.push(Resource::new(&listener::tcp_proxy(name, model, chain, targets, backends))?);
                }
            }
            for certificate in
                model.chains.iter().flat_map(|chain| &chain.tls).flat_map(|tls| &tls.certificates)
            {
                let secret_name = model.name_of_part(name, certificate.label.as_ref());
                keys.push(Resource::new(&tls::identity_secret(secret_name, &certificate.identity))?);
            }
            if let Some(clients) = model.chains.iter().find_map(|chain| chain.tls.as_ref()?.clients.as_ref())
            {
                common.push(Resource::new(&tls::ca_secret(model.name_of_client_ca(name), &clients.ca))?);
            }
            self.listeners.push(listener_name);
        }
        batch.layer(&common_layer(name)).replace(common);
        batch.layer(&Keys::OfListeners.placeholder_layer(name)).replace(placeholders(&keys)?);
        batch.layer(&Keys::OfListeners.layer(name)).replace(keys);

        let routed = self.proxy.listeners.iter().flat_map(Listener::services).cloned();
        let raw =
            self.proxy.resources.iter().flat_map(|resource| resource.references(&ResourceType::CLUSTER));
        let before = std::mem::replace(&mut self.reach, routed.chain(raw.map(Name::from)).collect());
        let variants =
            self.proxy.listeners.iter().flat_map(Listener::reached).filter_map(|(target, traffic)| {
                let carriage = backends.carriage(target);
                ((carriage, traffic) != (Carriage::Usual, Traffic::Requests))
                    .then(|| (target.service.clone(), carriage, traffic))
            });
        let earlier = std::mem::replace(&mut self.variants, variants.collect());
        let mut outdated = std::mem::take(&mut self.outdated);
        outdated.extend(before.symmetric_difference(&self.reach).cloned());
        outdated.extend(earlier.symmetric_difference(&self.variants).map(|(service, ..)| service.clone()));
        outdated.iter().try_for_each(|service| self.update_service(name, service, services, batch))
    }

    /// Gives the proxy a service's cluster and secrets, or takes them away.
    pub(super) fn update_service(
        &self,
        name: &str,
        service: &Name,
        services: &Services,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        let backends = Backends::of_proxy(services, &self.proxy);
        let is_reached = self.reach.contains(service);
        let layout = backends.layout(service);
        let usual = backends.settings(service, Carriage::Usual).filter(|_| is_reached);
        let secrets = usual
            .as_ref()
            .and_then(|settings| settings.tls.as_ref())
            .into_iter()
            .flat_map(|tls| tls::backend_secrets(service, tls));
        let secrets = secrets.map(|secret| Resource::new(&secret)).collect::<Result<Vec<_>, _>>()?;
        for carriage in [Carriage::Usual, Carriage::Grpc, Carriage::Untouched] {
            let is_used_for = |traffic| self.variants.contains(&(service.clone(), carriage, traffic));
            // Requests and connections share a cluster, which then has the settings that connections need.
            let main =
                if is_used_for(Traffic::Connections) { Traffic::Connections } else { Traffic::Requests };
            for traffic in [main, Traffic::Mirrored] {
                let is_own = (carriage, traffic) == (Carriage::Usual, Traffic::Requests);
                let is_needed = is_reached && (is_own || is_used_for(traffic));
                let settings = if is_needed { backends.settings(service, carriage) } else { None };
                for fetch in Fetch::ALL {
                    let mut layer = batch.layer(&fetch.layer(name));
                    match &settings {
                        Some(settings) => {
                            let spec = cluster::Spec { service, settings, carriage, traffic, layout };
                            layer.put(Resource::new(&cluster::for_envoy(&spec, fetch))?)
                        }
                        None => {
                            layer.remove(&ResourceType::CLUSTER, &cluster_name(service, carriage, traffic))
                        }
                    };
                }
            }
        }
        let placeholders = placeholders(&secrets)?;
        let layers = [Keys::OfBackends.layer(name), Keys::OfBackends.placeholder_layer(name)];
        for (layer, secrets) in layers.iter().zip([secrets, placeholders]) {
            let mut layer = batch.layer(layer);
            for secret in BackendTls::secret_names(service) {
                layer.remove(&ResourceType::SECRET, &secret);
            }
            for secret in secrets {
                layer.put(secret);
            }
        }
        Ok(())
    }
}

/// The secrets among these, with a placeholder for each that holds a key.
fn placeholders(resources: &[Resource]) -> Result<Vec<Resource>, InvalidResource> {
    let secrets = resources.iter().filter(|resource| *resource.resource_type() == ResourceType::SECRET);
    let public = |secret: &Resource| match holds_a_key(secret) {
        true => Resource::new(&placeholder(secret.name())),
        false => Ok(secret.clone()),
    };
    secrets.map(public).collect()
}
