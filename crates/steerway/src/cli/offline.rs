//! The configuration as a server would resolve it, from files and manifests alone.

use std::path::PathBuf;

use anyhow::{Result, bail};
use steerway_files::{FileSet, LoadOutcome};
use steerway_kubernetes::manifests::{Outcome, Verdict};
use steerway_model::config::{Diagnostic, Rendering};
use steerway_model::source::EnabledSources;
use steerway_model::{Health, Origin};
use steerway_translate::resolve::Resolver;

use super::manifests::{LoadedManifests, ManifestArgs};
use super::mesh::MeshArgs;
use super::sources::SourceFlags;
use super::usage::UsageError;

#[derive(clap::Args)]
pub(super) struct OfflineArgs {
    /// Let routes name the services of Kubernetes, as `serve --kubernetes` does; no cluster is contacted
    #[arg(long)]
    kubernetes: bool,
    /// Let routes name the services of Consul, as `serve --consul` does; Consul is not contacted
    #[arg(long)]
    consul: bool,
    #[command(flatten)]
    pub(super) manifests: ManifestArgs,
    #[command(flatten)]
    pub(super) mesh: MeshArgs,
}

impl OfflineArgs {
    pub(super) fn sources(&self, files: &[PathBuf]) -> Result<EnabledSources, UsageError> {
        if self.consul && files.iter().any(|path| path.to_string_lossy().contains("://")) {
            return Err(UsageError("here --consul takes no URL, since Consul is not contacted".into()));
        }
        let kubernetes = self.kubernetes || !self.manifests.paths().is_empty();
        Ok(SourceFlags { files: !files.is_empty(), kubernetes, consul: self.consul, mesh: self.mesh.mesh }
            .into())
    }

    /// Either list may be empty.
    pub(super) fn load(
        &self,
        files: &[PathBuf],
        manifests: &[PathBuf],
        sources: EnabledSources,
    ) -> Result<Configuration> {
        let mut resolver = Resolver::new(sources.clone());
        let mut diagnostics = Vec::new();
        if !files.is_empty() {
            let LoadOutcome { update, diagnostics: found } = FileSet::new(files.to_vec(), sources).load();
            let Some(update) = update else {
                bail!("the files are not valid:\n\n{}", found.render(Rendering::Log).trim_end());
            };
            resolver.apply(&steerway_files::KIND, update);
            diagnostics.extend(found.iter().cloned());
        }
        let mut manifests =
            if manifests.is_empty() { None } else { Some(self.manifests.load(manifests, &self.mesh)?) };
        if let Some(manifests) = &mut manifests {
            resolver.apply(&steerway_kubernetes::KIND, std::mem::take(&mut manifests.update));
            diagnostics.extend(manifests.diagnostics());
        }
        resolver.resolve();
        Ok(Configuration { resolver, diagnostics, manifests })
    }
}

pub(super) struct Configuration {
    pub(super) resolver: Resolver,
    /// The warnings of the files, and what the cluster would say of the objects.
    pub(super) diagnostics: Vec<Diagnostic>,
    manifests: Option<LoadedManifests>,
}

impl Configuration {
    /// Adds the file and line to the name of an object.
    pub(super) fn locate(&self, origin: String) -> String {
        match &self.manifests {
            Some(manifests) => manifests.describe(&Origin::object(origin)),
            None => origin,
        }
    }

    /// The objects that the API server would not accept.
    pub(super) fn refused(&self) -> impl Iterator<Item = &Verdict> {
        let verdicts = self.manifests.iter().flat_map(|manifests| &manifests.verdicts);
        verdicts.filter(|verdict| verdict.outcome == Outcome::Refused)
    }

    /// `None` where the endpoints are a running source's to tell.
    pub(super) fn healthy_endpoints(&self, name: &str) -> Option<usize> {
        let endpoints =
            self.resolver.services().get(name).into_iter().flat_map(|service| service.endpoints.iter());
        let healthy = endpoints.filter(|endpoint| endpoint.health == Health::Healthy).count();
        let own = self.resolver.service_patches(name).first().filter(|sourced| sourced.source.is_override);
        let is_owned = |name: &str| self.resolver.sources().owner_of(name).is_some();
        let is_known = match own.map(|own| (&own.patch.endpoints, &own.patch.failover)) {
            Some((_, Some(members))) => !members.iter().any(|member| is_owned(member)),
            Some((Some(_), _)) => true,
            _ => !is_owned(name),
        };
        (is_known || healthy > 0).then_some(healthy)
    }
}
