//! The view of one proxy: its listeners, and the clusters that they reach.

use std::collections::BTreeSet;
use std::sync::Arc;

use steerway_server::{Batch, InvalidResource, Resource, ResourceType};

use super::views::{Fetch, common_layer};
use super::{Services, cluster, listener, routes, tls};
use crate::model::{BackendTls, Listener, Name, Proxy};

#[derive(Default)]
pub(super) struct ProxyView {
    pub(super) proxy: Arc<Proxy>,
    /// The services that its listeners and raw resources name.
    pub(super) reach: BTreeSet<Name>,
    /// The listeners last published.
    listeners: Vec<String>,
}

impl ProxyView {
    /// Translates the listeners and routes anew, and the clusters that come into reach.
    pub(super) fn update(
        &mut self,
        name: &str,
        services: &Services,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        let mut common = self.proxy.resources.clone();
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
                common.push(Resource::new(&routes::for_envoy(&table_name, &table.routes, services))?);
            }
            for certificate in
                model.chains.iter().flat_map(|chain| &chain.tls).flat_map(|tls| &tls.certificates)
            {
                let secret_name = model.name_of_part(name, certificate.label.as_ref());
                common.push(Resource::new(&tls::identity_secret(secret_name, &certificate.identity))?);
            }
            self.listeners.push(listener_name);
        }
        batch.layer(&common_layer(name)).replace(common);

        let routed = self.proxy.listeners.iter().flat_map(Listener::services).cloned();
        let raw =
            self.proxy.resources.iter().flat_map(|resource| resource.references(&ResourceType::CLUSTER));
        let before = std::mem::replace(&mut self.reach, routed.chain(raw.map(Name::from)).collect());
        before
            .symmetric_difference(&self.reach)
            .try_for_each(|service| self.update_service(name, service, services, batch))
    }

    /// Gives the proxy a service's cluster and secrets, or takes them away.
    pub(super) fn update_service(
        &self,
        name: &str,
        service: &Name,
        services: &Services,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        let settings =
            services.get(service).filter(|_| self.reach.contains(service)).map(|service| &service.settings);
        let secrets = settings
            .and_then(|settings| settings.tls.as_ref())
            .into_iter()
            .flat_map(|tls| tls::backend_secrets(service, tls));
        let secrets = secrets.map(|secret| Resource::new(&secret)).collect::<Result<Vec<_>, _>>()?;
        for fetch in Fetch::ALL {
            let mut layer = batch.layer(&fetch.layer(name));
            match settings {
                Some(settings) => layer.put(Resource::new(&cluster::for_envoy(service, settings, fetch))?),
                None => layer.remove(&ResourceType::CLUSTER, service),
            };
            for secret in BackendTls::secret_names(service) {
                layer.remove(&ResourceType::SECRET, &secret);
            }
            for secret in &secrets {
                layer.put(secret.clone());
            }
        }
        Ok(())
    }
}
