use std::path::PathBuf;
use std::sync::Arc;

use steerway_net::CertificateFiles;

/// The files of a TLS client. They are read again for each handshake.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Tls {
    ca: Option<PathBuf>,
    identity: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    /// Trusts the system's roots, and presents no client certificate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trusts the CAs of this PEM file instead.
    pub fn ca(self, file: impl Into<PathBuf>) -> Self {
        Self { ca: Some(file.into()), ..self }
    }

    /// Presents the certificate chain of this PEM file.
    pub fn identity(self, cert: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { identity: Some((cert.into(), key.into())), ..self }
    }

    pub(super) fn certificates(self) -> Arc<CertificateFiles> {
        Arc::new(CertificateFiles::new(self.ca, self.identity))
    }
}
