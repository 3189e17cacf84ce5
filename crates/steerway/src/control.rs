//! The way of the data: from the sources, through the catalog and translation, into the store.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use parking_lot::RwLock;
use tokio::sync::mpsc;
use tokio::time::Instant;

use crate::admin::Metrics;
use crate::catalog::Catalog;
use crate::dns::{self, Dns};
use crate::model::Changes;
use crate::replica::Replica;
use crate::source::Reporter;
use crate::source::files::Reading;
use crate::translate::Translator;

/// How long a change waits for its new DNS names, so that it normally takes effect whole.
const DNS_WAIT: Duration = Duration::from_millis(250);

pub(crate) struct Control {
    pub(crate) replica: Arc<Replica>,
    pub(crate) dns: Dns,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) catalog: Arc<RwLock<Catalog>>,
    pub(crate) files: Option<(Feed<Reading>, Reporter)>,
    pub(crate) kubernetes: Option<Feed<Changes>>,
}

/// What one source sends. Its first message is its whole state.
pub(crate) struct Feed<T> {
    messages: mpsc::Receiver<T>,
    has_loaded: bool,
}

impl<T> Feed<T> {
    pub(crate) fn new(messages: mpsc::Receiver<T>) -> Self {
        Self { messages, has_loaded: false }
    }

    /// Never ends for a source that is not in use.
    async fn next(feed: Option<&mut Self>) -> Result<T> {
        let Some(feed) = feed else { return std::future::pending().await };
        let message = feed.messages.recv().await.context("a source has stopped; please report this")?;
        feed.has_loaded = true;
        Ok(message)
    }
}

impl Control {
    /// Returns only with an error. Invalid files are one at the start, and never afterwards.
    pub(crate) async fn run(mut self) -> Result<()> {
        let (mut translator, mut last_report, mut is_serving) = (Translator::default(), None, false);
        loop {
            let mut is_edit = false;
            tokio::select! {
                reading = Feed::next(self.files.as_mut().map(|(feed, _)| feed)) => {
                    is_edit = self.take_files(reading?, &mut last_report)?;
                }
                changes = Feed::next(self.kubernetes.as_mut()) => self.catalog.write().provide(changes?),
                services = self.dns.next_change() => {
                    if self.replica.publish(&Changes::default(), translator.readdress(&services, &self.dns)?) > 0 {
                        tracing::info!(?services, "DNS has new addresses");
                    }
                }
            }
            if self.has_loaded() {
                let is_first = !std::mem::replace(&mut is_serving, true);
                self.publish(&mut translator, is_first, is_edit).await?;
            }
        }
    }

    fn has_loaded(&self) -> bool {
        self.files.as_ref().is_none_or(|(feed, _)| feed.has_loaded)
            && self.kubernetes.as_ref().is_none_or(|feed| feed.has_loaded)
    }

    /// Returns whether they are valid.
    fn take_files(
        &self,
        Reading { edit, report }: Reading,
        last_report: &mut Option<String>,
    ) -> Result<bool> {
        let Some((_, reporter)) = &self.files else { return Ok(false) };
        let text = report.to_string();
        let last = last_report.replace(text.clone());
        let is_news = last.as_ref() != Some(&text);
        self.metrics.files_read(edit.is_some());
        let Some(edit) = edit else {
            if last.is_none() {
                bail!("the configuration is not valid:\n\n{}", text.trim_end());
            }
            if is_news {
                tracing::error!("the configuration is not valid, so the last good one stays:\n\n{text}");
            }
            reporter.trouble("its files are not valid", text, Instant::now());
            return Ok(false);
        };
        reporter.well();
        if is_news && report.warnings() > 0 {
            tracing::warn!("the configuration has warnings:\n\n{text}");
        }
        for (name, proxy) in edit.proxies.iter().filter(|_| !self.replica.checks_identities()) {
            if proxy.as_ref().is_some_and(|proxy| !proxy.identities.is_empty()) {
                tracing::warn!(proxy = &**name, "`identities` are not checked without --tls-client-ca");
            }
        }
        self.catalog.write().write(edit);
        Ok(true)
    }

    async fn publish(&mut self, translator: &mut Translator, is_first: bool, is_edit: bool) -> Result<()> {
        let changes = self.catalog.write().take_changes();
        if self.dns.follow(&changes)? {
            self.dns.first_answers(if is_first { dns::LOOKUP_TIMEOUT } else { DNS_WAIT }).await;
        }
        let batch = translator
            .apply(&changes, &self.dns)
            .context("a valid configuration did not translate; please report this")?;
        let (services, proxies) = {
            let catalog = self.catalog.read();
            (catalog.services.served.len(), catalog.proxies.served.len())
        };
        self.metrics.configured(services, proxies);
        let resources_changed = self.replica.publish(&changes, batch);
        // Endpoints come and go all day.
        if is_first || is_edit || !changes.proxies.is_empty() {
            tracing::info!(services, proxies, resources_changed, "configuration loaded");
        } else {
            tracing::debug!(services = changes.services.len(), resources_changed, "services changed");
        }
        Ok(())
    }
}
