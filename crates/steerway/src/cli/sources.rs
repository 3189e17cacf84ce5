//! From the flags that name sources to their feeds.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;

use super::Usage;
use super::consul::ConsulArgs;
use super::kubernetes::KubernetesArgs;
use crate::control::{Feed, Feeds, FilesFeed};
use crate::source::files::Origins;
use crate::source::{Board, Others, consul, files, kubernetes};
use steerway_runtime::machine::Machine;
use steerway_runtime::metrics::register;

#[derive(clap::Args)]
pub(super) struct SourceArgs {
    /// A file, or a folder of .yaml, .yml and .json files
    #[arg(value_name = "PATH", help_heading = None)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    cluster: KubernetesArgs,
    #[command(flatten)]
    catalog: ConsulArgs,
}

impl SourceArgs {
    pub(super) fn others(&self) -> Result<Others, Usage> {
        let others = Others { kubernetes: self.cluster.kubernetes, consul: !self.catalog.consul.is_empty() };
        if self.paths.is_empty() && !others.kubernetes && !others.consul {
            return Err(Usage("there is no source: give a PATH, --kubernetes or --consul URL".into()));
        }
        Ok(others)
    }

    pub(super) async fn start(
        self,
        machine: &Machine,
        board: &Board,
        origins: Origins,
        registry: &mut Registry,
        stop: &CancellationToken,
    ) -> Result<Feeds> {
        let (others, mut feeds) = (self.others()?, Feeds::default());
        if !self.paths.is_empty() {
            let reporter = board.reporter("files");
            let readings = match machine {
                Machine::Real => files::watch(self.paths, others, origins, reporter.clone())
                    .context("cannot start to read the files")?,
                Machine::Simulated(machine) => {
                    let machine = machine.clone();
                    files::read_when(move || machine.files_changed(), self.paths, others, origins)
                }
            };
            feeds.files = Some(FilesFeed::new(readings, reporter));
        }
        if let Some(settings) = self.cluster.into_settings() {
            let source = kubernetes::start(settings, board.reporter("kubernetes"), stop.clone()).await?;
            (feeds.kubernetes, feeds.writer) = (Some(Feed::new(source.changes)), Some(source.writer));
        }
        if let Some(settings) = self.catalog.into_settings()? {
            let (demand, requests) =
                (Arc::default(), register(registry, "consul_requests", "Requests sent to Consul"));
            feeds.consul = Some(Feed::new(consul::watch(
                settings,
                Arc::clone(&demand),
                board.reporter("consul"),
                requests,
            )));
            feeds.demand = Some(demand);
        }
        Ok(feeds)
    }
}
