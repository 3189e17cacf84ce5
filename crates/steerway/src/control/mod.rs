//! The control loop: from the sources, through resolve and translation, into the store.

mod event_log;
#[cfg(test)]
mod fuzz;
mod inbox;
mod observer;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use steerway_model::source::{SourceRegistry, Sources};
use steerway_model::{Changes, Name};
use steerway_translate::Translator;
use steerway_translate::resolve::Resolver;

pub(crate) use self::inbox::Inbox;
pub(crate) use self::observer::Observer;
use crate::config_state::SharedConfig;
use crate::dns::DnsWatcher;
use crate::metrics::Metrics;
use crate::replica::Replica;

/// How long a change waits for its new DNS names, so that it normally takes effect whole.
const DNS_WAIT: Duration = Duration::from_millis(250);
/// Longer, since a client that starts with the server has no endpoints to keep meanwhile.
const DNS_WAIT_AT_START: Duration = Duration::from_secs(1);
/// An on-demand name is dropped after one to two of these without a subscriber.
const EXPIRY_INTERVAL: Duration = Duration::from_secs(60);

pub(crate) struct ControlLoop {
    pub(crate) replica: Arc<Replica>,
    pub(crate) dns: DnsWatcher,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) config: SharedConfig,
    pub(crate) sources: Sources,
    pub(crate) inbox: Inbox,
    pub(crate) registry: SourceRegistry,
}

impl ControlLoop {
    /// Returns only with an error, such as invalid files at the start.
    pub(crate) async fn run(mut self) -> Result<()> {
        let mut translator = Translator::default();
        let mut is_serving = false;
        let mut expiry = tokio::time::interval(EXPIRY_INTERVAL);
        expiry.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            if self.inbox.is_complete() && self.dns.has_all_answers() {
                self.registry.handle_published();
            }
            tokio::select! {
                received = self.inbox.receive() => received?,
                services = self.dns.next_change() => {
                    if self.replica.publish(&Changes::default(), translator.readdress(&services, &self.dns)) > 0 {
                        tracing::info!(?services, "DNS has new addresses");
                    }
                }
                () = self.registry.resync_progress() => {}
                _ = expiry.tick() => self.expire_on_demand_names(),
            }
            let is_edit = self.inbox.release(&mut self.config.write().resolver);
            if is_serving || self.inbox.is_complete() {
                let is_first = !std::mem::replace(&mut is_serving, true);
                self.publish(&mut translator, is_first, is_edit).await;
            }
        }
    }

    /// `is_edit` says that a user has edited an override, which is logged even if nothing comes of it.
    async fn publish(&mut self, translator: &mut Translator, is_first: bool, is_edit: bool) {
        let changes = self.config.write().resolver.resolve();
        if changes.is_empty() && !is_first && !is_edit {
            return;
        }
        if self.dns.update_watches(&changes) {
            self.dns.wait_for_first_answers(if is_first { DNS_WAIT_AT_START } else { DNS_WAIT }).await;
        }
        let batch = translator.apply(&changes, &self.dns);
        let (services, proxies) = {
            let mut config = self.config.write();
            config.translation_errors.clone_from(translator.errors());
            if !changes.proxies.is_empty() || is_edit {
                self.report_conflicts(&config.resolver);
                self.warn_of_unchecked_identities(&changes, &config.resolver);
            }
            (config.resolver.services().len(), config.resolver.proxies().len())
        };
        self.metrics.set_config_gauges(services, proxies);
        let resources_changed = self.replica.publish(&changes, batch);
        self.request_again(&changes);
        // Endpoints come and go all day.
        if is_first || is_edit || !changes.proxies.is_empty() {
            tracing::info!(services, proxies, resources_changed, "configuration loaded");
        } else {
            tracing::debug!(services = changes.services.len(), resources_changed, "services changed");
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

    fn expire_on_demand_names(&self) {
        for on_demand in self.sources.iter().filter_map(|source| source.on_demand()) {
            on_demand.expire(&|name| self.replica.has_subscribers(name));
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
