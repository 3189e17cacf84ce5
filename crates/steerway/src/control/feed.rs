use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::FilesFeed;
use crate::model::Changes;
use crate::source::consul::Demand;

/// The sources that are in use.
#[derive(Default)]
pub(crate) struct Feeds {
    pub(crate) files: Option<FilesFeed>,
    pub(crate) kubernetes: Option<Feed<Changes>>,
    /// What writes to Kubernetes. It ends after the server is told to stop.
    pub(crate) writer: Option<JoinHandle<()>>,
    pub(crate) consul: Option<Feed<Changes>>,
    /// What to read of Consul.
    pub(crate) demand: Option<Arc<Demand>>,
}

impl Feeds {
    pub(super) fn have_loaded(&self) -> bool {
        self.files.as_ref().is_none_or(FilesFeed::has_loaded)
            && self.kubernetes.iter().chain(&self.consul).all(|feed| feed.has_loaded)
    }
}

/// What one source sends. Its first message is its whole state.
pub(crate) struct Feed<T> {
    messages: mpsc::Receiver<T>,
    pub(super) has_loaded: bool,
}

impl<T> Feed<T> {
    pub(crate) fn new(messages: mpsc::Receiver<T>) -> Self {
        Self { messages, has_loaded: false }
    }

    /// Never ends for a source that is not in use. Safe to cancel.
    pub(super) async fn next(feed: Option<&mut Self>) -> Result<T> {
        let Some(feed) = feed else { return std::future::pending().await };
        let message = feed.messages.recv().await.context("a source has stopped; please report this")?;
        feed.has_loaded = true;
        Ok(message)
    }
}
