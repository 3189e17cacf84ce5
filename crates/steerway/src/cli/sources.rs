//! Builds the sources from the flags. This is the one place that lists them.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use steerway_consul::ConsulSource;
use steerway_consul::connect::{CONNECT_KIND, ConnectSource, ConsulAuthorizer};
use steerway_files::{FileSource, Trigger};
use steerway_kubernetes::KubernetesSource;
use steerway_kubernetes::rollouts::ClusterRollouts;
use steerway_model::source::{EnabledSources, Source, Sources};
use steerway_runtime::metrics::register;
use steerway_runtime::platform::Platform;

use super::consul::ConsulArgs;
use super::kubernetes::KubernetesArgs;
use super::mesh::MeshArgs;
use super::usage::UsageError;

#[derive(clap::Args, Clone)]
pub(super) struct SourceArgs {
    /// A file, or a folder of .yaml, .yml and .json files
    #[arg(value_name = "PATH", help_heading = None)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) kubernetes: KubernetesArgs,
    #[command(flatten)]
    consul: ConsulArgs,
    #[command(flatten)]
    pub(super) mesh: MeshArgs,
}

/// Which sources are turned on.
pub(super) struct SourceFlags {
    pub(super) files: bool,
    pub(super) kubernetes: bool,
    pub(super) consul: bool,
    pub(super) mesh: bool,
}

impl From<SourceFlags> for EnabledSources {
    fn from(flags: SourceFlags) -> Self {
        Self::new([
            (&steerway_files::KIND, flags.files),
            (&CONNECT_KIND, flags.consul && flags.mesh),
            (&steerway_consul::KIND, flags.consul),
            (&steerway_kubernetes::KIND, flags.kubernetes),
        ])
    }
}

impl SourceArgs {
    pub(super) fn has_kubernetes(&self) -> bool {
        self.kubernetes.kubernetes
    }

    /// `None` without Kubernetes.
    pub(super) async fn cluster_rollouts(&self) -> Result<Option<ClusterRollouts>> {
        let Some(settings) = self.kubernetes.clone().into_settings(None) else { return Ok(None) };
        ClusterRollouts::infer(&settings).await.map(Some)
    }

    pub(super) fn first_absolute_path(&self) -> std::io::Result<Option<PathBuf>> {
        self.paths.first().map(|path| Ok(std::path::absolute(path)?.components().collect())).transpose()
    }

    pub(super) fn has_consul(&self) -> bool {
        !self.consul.consul.is_empty()
    }

    pub(super) fn enabled(&self) -> Result<EnabledSources, UsageError> {
        let enabled = EnabledSources::from(SourceFlags {
            files: !self.paths.is_empty(),
            kubernetes: self.kubernetes.kubernetes,
            consul: self.has_consul(),
            mesh: self.mesh.mesh,
        });
        if enabled.iter().next().is_none() {
            return Err(UsageError("there is no source: give a PATH, --kubernetes or --consul URL".into()));
        }
        Ok(enabled)
    }

    /// With Consul's mesh, this also returns what checks the tokens of its members.
    pub(super) fn into_sources(
        self,
        platform: &Platform,
        metrics: &mut Registry,
    ) -> Result<(Sources, Option<ConsulAuthorizer>)> {
        let enabled = self.enabled()?;
        let mut sources: Vec<Box<dyn Source>> = Vec::new();
        if !self.paths.is_empty() {
            sources.push(Box::new(FileSource::new(self.paths, enabled, simulated_trigger(platform))));
        }
        if let Some(settings) = self.kubernetes.into_settings(self.mesh.trust_domain()) {
            sources.push(Box::new(KubernetesSource { settings, system_roots: None }));
        }
        let mut authorizer = None;
        if let Some(settings) = self.consul.into_settings(platform.network())?.map(Arc::new) {
            let requests: Counter = register(metrics, "consul_requests", "Requests sent to Consul");
            if self.mesh.mesh {
                anyhow::ensure!(
                    settings.access.has_default_scope,
                    "--mesh supports only Consul's default namespace and partition; unset CONSUL_NAMESPACE and CONSUL_PARTITION"
                );
                sources.push(Box::new(ConnectSource::new(settings.clone(), requests.clone())));
                authorizer =
                    Some(ConsulAuthorizer { settings: settings.clone(), requests: requests.clone() });
            }
            sources.push(Box::new(ConsulSource::new(settings, requests)));
        }
        Ok((Sources::new(sources), authorizer))
    }
}

fn simulated_trigger(platform: &Platform) -> Option<Trigger> {
    let Platform::Simulated(platform) = platform else { return None };
    let platform = platform.clone();
    Some(Arc::new(move || platform.files_changed()))
}
