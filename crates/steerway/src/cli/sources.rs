//! From the flags to the sources. This is the one place that lists them.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use prometheus_client::registry::Registry;
use steerway_consul::ConsulSource;
use steerway_files::{FileSource, Trigger};
use steerway_kubernetes::KubernetesSource;
use steerway_model::source::{EnabledSources, Source, Sources};
use steerway_runtime::machine::Machine;
use steerway_runtime::metrics::register;

use super::Usage;
use super::consul::ConsulArgs;
use super::kubernetes::KubernetesArgs;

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

/// Which sources a run has.
pub(super) struct SourceFlags {
    pub(super) files: bool,
    pub(super) kubernetes: bool,
    pub(super) consul: bool,
}

impl From<SourceFlags> for EnabledSources {
    fn from(flags: SourceFlags) -> Self {
        Self::new([
            (&steerway_files::KIND, flags.files),
            (&steerway_consul::KIND, flags.consul),
            (&steerway_kubernetes::KIND, flags.kubernetes),
        ])
    }
}

impl SourceArgs {
    pub(super) fn enabled(&self) -> Result<EnabledSources, Usage> {
        let enabled = EnabledSources::from(SourceFlags {
            files: !self.paths.is_empty(),
            kubernetes: self.cluster.kubernetes,
            consul: !self.catalog.consul.is_empty(),
        });
        if enabled.iter().next().is_none() {
            return Err(Usage("there is no source: give a PATH, --kubernetes or --consul URL".into()));
        }
        Ok(enabled)
    }

    pub(super) fn into_sources(self, machine: &Machine, metrics: &mut Registry) -> Result<Sources> {
        let enabled = self.enabled()?;
        let mut sources: Vec<Box<dyn Source>> = Vec::new();
        if !self.paths.is_empty() {
            sources.push(Box::new(FileSource::new(self.paths, enabled, simulated_trigger(machine))));
        }
        if let Some(settings) = self.cluster.into_settings() {
            sources.push(Box::new(KubernetesSource { settings, client: None }));
        }
        if let Some(settings) = self.catalog.into_settings()? {
            let requests = register(metrics, "consul_requests", "Requests sent to Consul");
            sources.push(Box::new(ConsulSource::new(settings, requests)));
        }
        Ok(Sources::new(sources))
    }
}

fn simulated_trigger(machine: &Machine) -> Option<Trigger> {
    let Machine::Simulated(machine) = machine else { return None };
    let machine = machine.clone();
    Some(Arc::new(move || machine.files_changed()))
}
