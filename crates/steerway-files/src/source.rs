use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures_util::future::BoxFuture;
use steerway_model::source::{EnabledSources, Source, SourceContext, SourceKind};

use crate::file_set::FileSet;
use crate::hashes::ContentHashes;
use crate::publisher::Publisher;
use crate::watch;

pub static KIND: SourceKind =
    SourceKind { is_override: true, has_proxies: true, ..SourceKind::new("files", "the files") };

/// Ends when the files are to be read.
pub type Trigger = Arc<dyn Fn() -> BoxFuture<'static, ()> + Send + Sync>;

pub struct FileSource {
    paths: Vec<PathBuf>,
    sources: EnabledSources,
    trigger: Option<Trigger>,
    hashes: ContentHashes,
}

impl FileSource {
    /// With a `trigger` it needs no thread and no clock, as a simulation requires. Without, it watches the files.
    pub fn new(paths: Vec<PathBuf>, sources: EnabledSources, trigger: Option<Trigger>) -> Self {
        Self { paths, sources, trigger, hashes: ContentHashes::default() }
    }
}

impl std::fmt::Debug for FileSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FileSource").field("paths", &self.paths).finish_non_exhaustive()
    }
}

impl Source for FileSource {
    fn kind(&self) -> &'static SourceKind {
        &KIND
    }

    fn start(&self, context: SourceContext) -> BoxFuture<'_, Result<()>> {
        let mut files = FileSet::new(self.paths.clone(), self.sources.clone());
        files.hashes = self.hashes.clone();
        let publisher = Publisher::new(context);
        Box::pin(async move {
            match &self.trigger {
                Some(trigger) => drop(tokio::spawn(read_on_trigger(files, publisher, trigger.clone()))),
                None => watch::start(files, publisher).context("cannot start to read the files")?,
            }
            Ok(())
        })
    }

    fn content_hashes(&self) -> BTreeMap<String, u64> {
        self.hashes.by_file_name()
    }
}

async fn read_on_trigger(mut files: FileSet, mut publisher: Publisher, trigger: Trigger) {
    loop {
        tokio::select! {
            () = trigger() => {}
            () = publisher.updates.closed() => return,
        }
        if files.refresh().is_some() {
            publisher.publish(files.validate()).await;
        }
    }
}
