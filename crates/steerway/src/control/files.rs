//! Edits of the files. One that names a service of Consul is held until that has been read, so that it
//! takes effect whole and no Envoy is given a cluster that it would wait for.

use std::collections::HashSet;

use anyhow::{Result, bail};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::Feed;
use crate::catalog::Catalog;
use crate::model::Name;
use crate::source::consul::{self, Demand};
use crate::source::files::{Edit, Reading};
use crate::source::{ObjectFault, Reporter};

pub(crate) struct FilesFeed {
    readings: Feed<Reading>,
    reporter: Reporter,
    last_report: String,
    held: Option<Edit>,
    unread: HashSet<Name>,
}

impl FilesFeed {
    pub(crate) fn new(readings: mpsc::Receiver<Reading>, reporter: Reporter) -> Self {
        Self {
            readings: Feed::new(readings),
            reporter,
            last_report: String::new(),
            held: None,
            unread: HashSet::new(),
        }
    }

    pub(super) fn has_loaded(&self) -> bool {
        self.readings.has_loaded && self.held.is_none()
    }

    /// Takes the next reading. Safe to cancel.
    pub(super) async fn next(feed: Option<&mut Self>, demand: Option<&Demand>) -> Result<()> {
        let Some(feed) = feed else { return std::future::pending().await };
        let is_first = !feed.readings.has_loaded;
        let Reading { edit, report } = Feed::next(Some(&mut feed.readings)).await?;
        let text = report.to_string();
        let is_news = std::mem::replace(&mut feed.last_report, text.clone()) != text;
        let Some(edit) = edit else {
            if is_first {
                bail!("the configuration is not valid:\n\n{}", text.trim_end());
            }
            if is_news {
                tracing::error!("the configuration is not valid, so the last good one stays:\n\n{text}");
            }
            feed.reporter.trouble("its files are not valid", format!("{report:#}"), Instant::now());
            return Ok(());
        };
        feed.reporter.well();
        feed.reporter.changed();
        feed.reporter.faults("warnings", report.faults());
        if is_news && report.warnings() > 0 {
            tracing::warn!("the configuration has warnings:\n\n{text}");
        }
        feed.hold(edit, demand);
        Ok(())
    }

    fn hold(&mut self, edit: Edit, demand: Option<&Demand>) {
        for (name, entry) in edit.services.iter().filter(|(name, _)| consul::is_service_name(name)) {
            let Some(demand) = demand else { break };
            if entry.as_ref().is_some_and(|entry| !entry.given.endpoints) {
                demand.pin(name);
                self.unread.insert(name.clone());
            } else {
                demand.unpin(name);
                self.unread.remove(name);
            }
        }
        match &mut self.held {
            Some(held) => {
                if let Some(service) = self.unread.iter().min() {
                    tracing::warn!(
                        service = &**service,
                        "edits of the files wait until this has been read from Consul"
                    );
                }
                held.extend(edit);
            }
            None => self.held = Some(edit),
        }
    }

    pub(super) fn report_conflicts(&self, catalog: &Catalog) {
        let faults = catalog.conflicts().map(|(proxy, conflict)| ObjectFault {
            object: format!("the proxy {proxy}"),
            cause: conflict.to_string(),
            mend: Some("give the listener in the files another port, or remove it".into()),
            concerns: Some(proxy.clone()),
        });
        self.reporter.faults("conflicts", faults);
    }

    pub(super) fn take_edit(&mut self, catalog: &Catalog) -> Option<Edit> {
        self.unread.retain(|name| !catalog.is_provided(name));
        self.held.take_if(|_| self.unread.is_empty())
    }
}
