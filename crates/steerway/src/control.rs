//! The way of the data: from the sources, through translation, into the store.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::sync::{mpsc, watch};

use crate::admin::Metrics;
use crate::dns::{self, Dns};
use crate::model::{Changes, Config};
use crate::replica::Replica;
use crate::source::files::Reading;
use crate::translate::Translator;

/// How long an edit waits for its new DNS names, so that it normally takes effect whole.
const DNS_WAIT: Duration = Duration::from_millis(250);

pub(crate) struct Control {
    pub(crate) replica: Arc<Replica>,
    pub(crate) dns: Dns,
    pub(crate) metrics: Arc<Metrics>,
    /// The last good state, once there is one.
    pub(crate) config: watch::Sender<Option<Arc<Config>>>,
}

impl Control {
    /// Returns only with an error. Invalid files are one at the start, and never afterwards.
    pub(crate) async fn run(mut self, mut readings: mpsc::Receiver<Reading>) -> Result<()> {
        let mut translator = Translator::default();
        let mut last_report = String::new();
        loop {
            tokio::select! {
                reading = readings.recv() => {
                    let reading = reading.context("the thread that reads the files has ended")?;
                    self.take(reading, &mut translator, &mut last_report).await?;
                }
                services = self.dns.next_change() => {
                    let changed = self.replica.publish(&Changes::default(), translator.readdress(&services, &self.dns)?);
                    if changed > 0 {
                        tracing::info!(?services, "DNS has new addresses");
                    }
                }
            }
        }
    }

    async fn take(
        &mut self,
        Reading { config, report }: Reading,
        translator: &mut Translator,
        last_report: &mut String,
    ) -> Result<()> {
        let old = self.config.borrow().clone();
        let text = report.to_string();
        let is_news = std::mem::replace(last_report, text.clone()) != text;
        self.metrics.files_read(config.is_some());
        self.replica.set_trouble("files", config.is_none().then_some("its files are not valid"));
        let Some(config) = config else {
            if old.is_none() {
                bail!("the configuration is not valid:\n\n{}", text.trim_end());
            }
            if is_news {
                tracing::error!("the configuration is not valid, so the last good one stays:\n\n{text}");
            }
            return Ok(());
        };
        if is_news && report.warnings() > 0 {
            tracing::warn!("the configuration has warnings:\n\n{text}");
        }

        let changes = config.changes_since(old.as_deref().unwrap_or(&Config::default()));
        for (name, _) in changes.proxies.iter().filter(|(_, proxy)| {
            proxy.as_ref().is_some_and(|p| !p.identities.is_empty()) && !self.replica.checks_identities()
        }) {
            tracing::warn!(proxy = &**name, "`identities` are not checked without --tls-client-ca");
        }
        self.dns.follow(&changes)?;
        self.dns.first_answers(if old.is_none() { dns::LOOKUP_TIMEOUT } else { DNS_WAIT }).await;
        let batch = translator
            .apply(&changes, &self.dns)
            .context("a valid configuration did not translate; please report this")?;

        let (services, proxies) = (config.services.len(), config.proxies.len());
        self.metrics.configured(services, proxies);
        self.config.send_replace(Some(Arc::new(config)));
        let resources_changed = self.replica.publish(&changes, batch);
        tracing::info!(services, proxies, resources_changed, "configuration loaded");
        Ok(())
    }
}
