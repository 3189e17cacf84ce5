//! The way of the data: from the sources, through the catalog and translation, into the store.

mod feed;
mod files;
#[cfg(test)]
mod fuzz;
mod journal;
mod observer;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::RwLock;

pub(crate) use self::feed::{Feed, Feeds};
pub(crate) use self::files::FilesFeed;
pub(crate) use self::observer::Observer;
use crate::catalog::Catalog;
use crate::dns::Dns;
use crate::metrics::Metrics;
use crate::model::Changes;
use crate::replica::Replica;
use crate::source::{Board, consul};
use crate::translate::Translator;

/// How long a change waits for its new DNS names, so that it normally takes effect whole.
const DNS_WAIT: Duration = Duration::from_millis(250);
/// Longer, since a client that starts with the server has no endpoints to keep meanwhile.
const DNS_WAIT_AT_START: Duration = Duration::from_secs(1);
/// A name of Consul's that no client asks for at two such looks is no longer followed.
const DEMAND_LOOKS: Duration = Duration::from_secs(60);

pub(crate) struct Control {
    pub(crate) replica: Arc<Replica>,
    pub(crate) dns: Dns,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) catalog: Arc<RwLock<Catalog>>,
    pub(crate) feeds: Feeds,
    pub(crate) board: Board,
}

impl Control {
    /// Returns only with an error. Invalid files are one at the start, and never afterwards.
    pub(crate) async fn run(mut self) -> Result<()> {
        let (mut translator, mut is_serving) = (Translator::default(), false);
        let mut looks = tokio::time::interval(DEMAND_LOOKS);
        looks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            if self.feeds.have_loaded() && self.dns.has_all_answers() {
                self.board.handle_published();
            }
            let Feeds { files, kubernetes, consul, demand, .. } = &mut self.feeds;
            tokio::select! {
                read = FilesFeed::next(files.as_mut(), demand.as_deref()) => read?,
                changes = Feed::next(kubernetes.as_mut()) => self.catalog.write().provide(changes?),
                changes = Feed::next(consul.as_mut()) => {
                    let mut changes: Changes = changes?;
                    // One that has come back into use is being read again.
                    changes.services.retain(|(name, service)| service.is_some() || demand.as_ref().is_none_or(|demand| !demand.contains(name)));
                    self.catalog.write().provide(changes);
                }
                services = self.dns.next_change() => {
                    if self.replica.publish(&Changes::default(), translator.readdress(&services, &self.dns)) > 0 {
                        tracing::info!(?services, "DNS has new addresses");
                    }
                }
                () = self.board.next_answer() => {}
                _ = looks.tick() => demand.iter().for_each(|demand| demand.expire(|name| self.replica.is_asked_for(name))),
            }
            let is_edit = self.take_edit();
            if is_serving || self.feeds.have_loaded() {
                let is_first = !std::mem::replace(&mut is_serving, true);
                self.publish(&mut translator, is_first, is_edit).await;
            }
        }
    }

    fn take_edit(&mut self) -> bool {
        let Some(files) = &mut self.feeds.files else { return false };
        let Some(edit) = files.take_edit(&self.catalog.read()) else { return false };
        for (name, proxy) in edit.proxies.iter().filter(|_| !self.replica.checks_identities()) {
            if proxy.as_ref().is_some_and(|proxy| !proxy.identities.is_empty()) {
                tracing::warn!(proxy = &**name, "`identities` are not checked without --tls-client-ca");
            }
        }
        self.catalog.write().write(edit);
        true
    }

    async fn publish(&mut self, translator: &mut Translator, is_first: bool, is_edit: bool) {
        let changes = self.catalog.write().take_changes();
        if changes.is_empty() && !is_first && !is_edit {
            return;
        }
        if self.dns.follow(&changes) {
            self.dns.first_answers(if is_first { DNS_WAIT_AT_START } else { DNS_WAIT }).await;
        }
        let batch = translator.apply(&changes, &self.dns);
        let (services, proxies) = {
            let mut catalog = self.catalog.write();
            catalog.untranslated.clone_from(translator.errors());
            if let Some(files) = self.feeds.files.as_ref().filter(|_| !changes.proxies.is_empty() || is_edit)
            {
                files.report_conflicts(&catalog);
            }
            (catalog.services.served.len(), catalog.proxies.served.len())
        };
        self.metrics.configured(services, proxies);
        let resources_changed = self.replica.publish(&changes, batch);
        if let Some(demand) = &self.feeds.demand {
            // A client may have come for one just before it went.
            let gone = changes
                .services
                .iter()
                .filter(|(name, service)| service.is_none() && consul::is_service_name(name));
            gone.filter(|(name, _)| self.replica.is_asked_for(name))
                .for_each(|(name, _)| _ = demand.ask(name, None, |_| true));
        }
        // Endpoints come and go all day.
        if is_first || is_edit || !changes.proxies.is_empty() {
            tracing::info!(services, proxies, resources_changed, "configuration loaded");
        } else {
            tracing::debug!(services = changes.services.len(), resources_changed, "services changed");
        }
    }
}
