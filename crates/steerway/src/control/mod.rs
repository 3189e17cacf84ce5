//! The control loop: from the sources, through resolve and translation, into the store.

pub(crate) mod closed_routes;
mod discovery;
mod event_log;
#[cfg(test)]
mod fuzz;
mod inbox;
mod observer;
mod server_requests;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use steerway_model::source::{SourceRegistry, Sources};
use steerway_model::{Changes, Name, ProxyStage};
use steerway_server::Batch;
use steerway_translate::resolve::Resolver;
use steerway_translate::{MeshSettings, Translator};

use self::discovery::ProviderDiscovery;
pub(crate) use self::inbox::Inbox;
pub(crate) use self::observer::Observer;
pub(crate) use self::server_requests::ServerRequests;
use crate::config_state::SharedConfig;
use crate::dns::DnsWatcher;
use crate::mesh::Members;
use crate::metrics::Metrics;
use crate::replica::Replica;
use crate::rollout::RolloutControl;

/// How long a change waits for its new DNS names, so that it normally takes effect whole.
const DNS_WAIT: Duration = Duration::from_millis(250);
/// Longer, since a client that starts with the server has no endpoints to keep meanwhile.
const DNS_WAIT_AT_START: Duration = Duration::from_secs(1);
/// How long a change waits for the discovery document of a new OpenID provider.
const DISCOVERY_WAIT: Duration = Duration::from_secs(1);
/// An on-demand name is dropped after one to two of these without a subscriber.
const EXPIRY_INTERVAL: Duration = Duration::from_secs(60);
/// The filter of a policy that no route uses is dropped after one to two of these.
const FILTER_EXPIRY_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct ControlLoop {
    pub(crate) replica: Arc<Replica>,
    pub(crate) dns: DnsWatcher,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) config: SharedConfig,
    pub(crate) sources: Sources,
    pub(crate) inbox: Inbox,
    pub(crate) registry: SourceRegistry,
    pub(crate) server_requests: Arc<ServerRequests>,
    pub(crate) members: Arc<Members>,
    pub(crate) mesh: MeshSettings,
    pub(crate) rollouts: RolloutControl,
}

impl ControlLoop {
    /// Returns only with an error, such as invalid files at the start.
    pub(crate) async fn run(mut self) -> Result<()> {
        let mut translator = Translator::new(self.mesh.clone());
        let mut discovery = ProviderDiscovery::new();
        let mut is_serving = false;
        let mut filter_expiry = tokio::time::interval(FILTER_EXPIRY_INTERVAL);
        filter_expiry.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut expiry = tokio::time::interval(EXPIRY_INTERVAL);
        expiry.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            if self.inbox.is_complete() && self.dns.has_all_answers() && discovery.has_all_answers() {
                self.registry.handle_published();
            }
            tokio::select! {
                received = self.inbox.receive() => received?,
                services = self.dns.next_change() => {
                    if self.replica.publish(&Changes::default(), translator.readdress(&services, &self.dns)) > 0 {
                        tracing::debug!(?services, "DNS has new addresses");
                    }
                }
                proxies = discovery.next_change() => self.publish_providers(&proxies, &mut translator, &discovery),
                _ = filter_expiry.tick(), if translator.has_unused_filters() => {
                    self.replica.publish(&Changes::default(), translator.expire_filters());
                }
                () = self.registry.resync_progress() => {}
                () = self.rollouts.until_due(), if is_serving => {}
                () = self.server_requests.until_new(), if is_serving => {
                    self.server_requests.publish_new(&mut translator, &self.replica, &self.sources);
                }
                () = self.members.until_work(), if is_serving => {
                    let context = (&mut translator, &*self.replica, &self.sources);
                    self.members.publish(context, &Changes::default(), Batch::new(), |batch| self.replica.publish_on_demand(batch));
                }
                _ = expiry.tick() => {
                    self.expire_on_demand_names(&translator);
                    // Any batch would mark the store as loaded.
                    if is_serving {
                        self.server_requests.expire(&mut translator, &self.replica);
                    }
                }
            }
            let is_edit = self.inbox.release(&mut self.config.write().resolver);
            if is_serving || self.inbox.is_complete() {
                let is_first = !std::mem::replace(&mut is_serving, true);
                self.publish(&mut translator, &mut discovery, is_first, is_edit).await?;
            }
        }
    }

    /// `is_edit` says that a user has edited an override, which is logged even if nothing comes of it.
    async fn publish(
        &mut self,
        translator: &mut Translator,
        discovery: &mut ProviderDiscovery,
        is_first: bool,
        is_edit: bool,
    ) -> Result<()> {
        let changes = self.config.write().resolver.resolve();
        if is_first {
            self.rollouts.restore().await?;
        }
        let has_new_proxies = !changes.proxies.is_empty();
        let changed_services = changes.services.len();
        let (services, proxies) = {
            let config = self.config.read();
            if has_new_proxies || is_edit {
                self.report_conflicts(&config.resolver);
                self.warn_of_unchecked_identities(&changes, &config.resolver);
            }
            (config.resolver.services().len(), config.resolver.proxies().len())
        };
        self.report_closed_routes(&changes);
        self.metrics.set_config_gauges(services, proxies);
        let served = self.rollouts.advance(changes);
        let mut resources_changed = 0;
        if !served.is_empty() || is_first {
            resources_changed = self.serve(&served, translator, discovery, is_first).await;
        }
        self.rollouts.handle_published();
        // Endpoints come and go all day.
        if is_first || is_edit || has_new_proxies {
            tracing::info!(services, proxies, resources_changed, "configuration loaded");
        } else if changed_services > 0 {
            tracing::debug!(services = changed_services, resources_changed, "services changed");
        }
        Ok(())
    }

    /// Translates and publishes. Returns how many resources have changed.
    async fn serve(
        &mut self,
        changes: &Changes,
        translator: &mut Translator,
        discovery: &mut ProviderDiscovery,
        is_first: bool,
    ) -> usize {
        if self.dns.update_watches(changes) {
            self.dns.wait_for_first_answers(if is_first { DNS_WAIT_AT_START } else { DNS_WAIT }).await;
        }
        let has_new_proxies = changes.of_envoys().next().is_some();
        let mut with_new_providers = BTreeSet::new();
        if has_new_proxies && discovery.update_watches(changes) {
            with_new_providers = discovery.wait_for_first_answers(DISCOVERY_WAIT).await;
            translator.set_providers(discovery.providers());
        }
        let batch = translator.apply(changes, &self.dns);
        self.replica.client_zones.set_wanted(translator.has_zone_preferences());
        self.config.write().translation_errors.clone_from(translator.errors());
        let context = (&mut *translator, &*self.replica, &self.sources);
        let resources_changed =
            self.members.publish(context, changes, batch, |batch| self.replica.publish(changes, batch));
        // The resources of other services were marked as they were asked for.
        let on_demand =
            changes.services.iter().filter(|(name, _)| self.sources.on_demand_owner(name).is_some());
        let requested = on_demand.flat_map(|(name, _)| translator.server_resources(name));
        server_requests::mark_loaded(requested, translator, &self.replica, &self.sources);
        if has_new_proxies {
            changes.of_envoys().for_each(|(translated, _)| _ = with_new_providers.remove(&translated));
            self.publish_providers(&with_new_providers, translator, discovery);
        }
        self.request_again(changes);
        resources_changed
    }

    /// `proxies` are those to translate again.
    fn publish_providers(
        &self,
        proxies: &BTreeSet<ProxyStage>,
        translator: &mut Translator,
        discovery: &ProviderDiscovery,
    ) {
        translator.set_providers(discovery.providers());
        if !proxies.is_empty() {
            self.replica.publish(&Changes::default(), translator.retranslate(proxies));
        }
        for source in self.sources.iter().map(|source| source.kind()).filter(|kind| kind.is_override) {
            self.registry.reporter(source.name).set_object_errors("discovery", discovery.errors());
        }
    }

    /// Only a source of tenants' objects can have any, since the files are refused whole.
    fn report_closed_routes(&self, changes: &Changes) {
        for source in self
            .sources
            .iter()
            .map(|source| source.kind())
            .filter(|kind| kind.has_proxies && !kind.is_override)
        {
            for (name, proxy) in &changes.proxies {
                let errors = proxy.iter().flat_map(|proxy| closed_routes::errors(name, proxy));
                self.registry.reporter(source.name).set_object_errors(&format!("policies of {name}"), errors);
            }
        }
    }

    fn report_conflicts(&self, resolver: &Resolver) {
        for source in self.sources.iter().map(|source| source.kind().name) {
            let won = resolver.conflicts().filter(|(_, conflict)| conflict.source().name == source);
            let errors = won.map(|(proxy, conflict)| conflict.to_error(proxy));
            self.registry.reporter(source).set_object_errors("conflicts", errors);
        }
    }

    fn warn_of_unchecked_identities(&self, changes: &Changes, resolver: &Resolver) {
        if self.replica.checks_identities() {
            return;
        }
        for (name, _) in &changes.proxies {
            let mut overrides =
                resolver.proxy_patches(name).iter().filter(|sourced| sourced.source.is_override);
            if overrides.any(|sourced| !sourced.patch.identities.is_empty()) {
                tracing::warn!(proxy = &**name, "`identities` are not checked without --tls-client-ca");
            }
        }
    }

    fn expire_on_demand_names(&self, translator: &Translator) {
        for on_demand in self.sources.iter().filter_map(|source| source.on_demand()) {
            on_demand.expire(&|name| {
                self.replica.has_subscribers(name)
                    || translator.is_used_by_members(name)
                    || self.rollouts.uses(name)
            });
        }
    }

    /// A client may have subscribed to an on-demand service just before it was removed.
    fn request_again(&self, changes: &Changes) {
        let removed = changes.services.iter().filter(|(_, service)| service.is_none());
        for (name, _) in removed {
            if let Some((_, on_demand)) = self.sources.on_demand_owner(name)
                && self.replica.has_subscribers(name)
                && let Err(cause) = on_demand.request(name, None, &|_: &Name| true)
            {
                tracing::warn!(service = &**name, cause, "a service cannot be loaded again");
            }
        }
    }
}
