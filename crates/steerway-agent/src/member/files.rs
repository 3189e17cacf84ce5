//! A member's certificate on the disk: for a gRPC process, and in the cache.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::json;
use steerway_util::address::Location;
use steerway_util::mesh::WORKLOAD_SERVICE;
use steerway_util::names::GRPC_CERTIFICATE_PROVIDER;

use super::MemberSettings;
use super::certificate::{Certificate, CertificateTexts};
use crate::bootstrap::GrpcBootstrap;

/// The chain and its key are one file, so that they are replaced together. The 1 is the version of the layout.
const IDENTITY: &str = "identity-1.pem";
const ROOTS: &str = "roots-1.pem";
const BOOTSTRAP: &str = "bootstrap.json";

#[derive(Debug, Clone)]
pub struct GrpcFolder {
    pub path: PathBuf,
    /// Every user who can enter it may read the key.
    pub is_shared: bool,
    pub node_id: String,
}

impl GrpcFolder {
    fn mode(&self) -> u32 {
        if self.is_shared { 0o644 } else { 0o600 }
    }

    pub(crate) fn write_bootstrap(&self, agent: Location) -> Result<()> {
        let folder = std::path::absolute(&self.path)?;
        let mut bootstrap = GrpcBootstrap {
            servers: vec![agent],
            tls: None,
            node_id: self.node_id.clone(),
            zone: None,
            service: Some(WORKLOAD_SERVICE.into()),
            backend_ca: Some(folder.join(ROOTS)),
            backend_identity: Some((folder.join(IDENTITY), folder.join(IDENTITY))),
        }
        .to_json();
        // gRPC looks at its files only this often, and a withdrawn root must not last.
        bootstrap["certificate_providers"][GRPC_CERTIFICATE_PROVIDER]["config"]["refresh_interval"] =
            json!("1s");
        replace(&folder, BOOTSTRAP, &format!("{bootstrap:#}\n"), self.mode())
    }
}

pub(super) async fn write(settings: &MemberSettings, certificate: Arc<Certificate>) -> Result<()> {
    let of_grpc = settings.grpc_folder.as_ref().map(|folder| (folder.path.clone(), folder.mode()));
    let folders: Vec<_> =
        of_grpc.into_iter().chain(settings.cache_folder.clone().map(|path| (path, 0o600))).collect();
    if folders.is_empty() {
        return Ok(());
    }
    let write = move || {
        let CertificateTexts { chain, key, roots } = &certificate.texts;
        folders.iter().try_for_each(|(folder, mode)| {
            replace(folder, ROOTS, roots, *mode)?;
            replace(folder, IDENTITY, &format!("{}\n{}\n", chain.trim_end(), key.trim_end()), *mode)
        })
    };
    tokio::task::spawn_blocking(write).await?
}

/// `None` unless the cache has a certificate that is still valid.
pub(super) async fn read_cached(folder: Option<PathBuf>) -> Option<Certificate> {
    let folder = folder?;
    let read = move || {
        [IDENTITY, ROOTS].map(|name| match std::fs::read_to_string(folder.join(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                tracing::warn!(%error, file = name, "the cache's certificate cannot be read");
                None
            }
            outcome => outcome.ok(),
        })
    };
    let [identity, roots] = tokio::task::spawn_blocking(read).await.ok()?;
    let identity = identity?;
    let (chain, key) = identity.split_at(identity.rfind("-----BEGIN ")?);
    let texts = CertificateTexts { chain: chain.into(), key: key.into(), roots: roots? };
    let kept = Certificate::parse(texts)
        .inspect_err(|cause| tracing::warn!(cause, "the cache's certificate is not usable"));
    kept.ok().filter(|kept| !kept.has_ended())
}

fn replace(folder: &Path, name: &str, content: &str, mode: u32) -> Result<()> {
    let path = folder.join(name);
    let written = steerway_runtime::files::replace(&path, |file| {
        file.write_all(content.as_bytes())?;
        file.set_permissions(PermissionsExt::from_mode(mode))
    });
    written.with_context(|| format!("cannot write {path:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_certificate_of_format_1_is_read_whole() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/member/certificate-1");
        let Certificate { texts, held } = read_cached(Some(folder.into())).await.unwrap();
        assert_eq!(held.identity, "spiffe://fixture.test/ns/shop/sa/web");
        assert_eq!(held.trusted_roots, [held.root]);
        assert!(texts.chain.ends_with(&texts.roots) && !texts.chain.contains("KEY"));
    }
}
