//! `--manifests`: Kubernetes objects that are read from files, with no cluster.

use std::path::PathBuf;

use anyhow::Result;
use steerway_kubernetes::manifests;
pub(super) use steerway_kubernetes::manifests::LoadedManifests;

use super::kubernetes::ControllerArgs;
use super::mesh::MeshArgs;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Kubernetes manifests")]
pub(super) struct ManifestArgs {
    /// A file or folder of Kubernetes YAML or JSON, or - for standard input; may be repeated. No cluster is contacted
    #[arg(long, value_name = "PATH")]
    manifests: Vec<PathBuf>,
    #[command(flatten)]
    controller: ControllerArgs,
}

impl ManifestArgs {
    pub(super) fn paths(&self) -> &[PathBuf] {
        &self.manifests
    }

    pub(super) fn controller(&self) -> &ControllerArgs {
        &self.controller
    }

    /// Fails with a `ManifestError` if a file cannot be read or parsed. An invalid object is a verdict instead.
    pub(super) fn load(&self, paths: &[PathBuf], mesh: &MeshArgs) -> Result<LoadedManifests> {
        let loaded =
            manifests::load(paths, self.controller.clone().into_settings(mesh.trust_domain()), None)?;
        // The side that a plan starts from may be a cluster without these objects.
        Ok(if paths == self.manifests { loaded.require_objects(paths)? } else { loaded })
    }
}
