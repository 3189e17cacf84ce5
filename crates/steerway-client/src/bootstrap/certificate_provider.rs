//! Certificate providers of the user's own (gRFC A29).

use std::fmt;
use std::sync::Arc;

use steerway_net::{CertificateSource, PemTexts, ProvidedCertificates};
use tower::BoxError;

/// Gives the certificates that clusters and listeners refer to by name. See
/// [`Bootstrap::with_certificate_provider`](crate::Bootstrap::with_certificate_provider).
pub trait CertificateProvider: Send + Sync + 'static {
    /// The current certificates. It is called for each handshake, so answer from a cache.
    ///
    /// After an error, an invalid answer or a second without one, the last good certificates are used.
    fn certificates(&self) -> impl Future<Output = Result<Certificates, BoxError>> + Send;
}

/// What a [`CertificateProvider`] gives, in PEM.
#[derive(Clone, Default)]
#[must_use]
pub struct Certificates(PemTexts);

impl Certificates {
    /// No CA and no identity yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The CAs that peers' certificates must be signed by.
    pub fn ca(self, pem: impl Into<String>) -> Self {
        let Self([_, chain, key]) = self;
        Self([Some(pem.into()), chain, key])
    }

    /// The certificate chain to present, and its private key.
    pub fn identity(self, chain: impl Into<String>, key: impl Into<String>) -> Self {
        let Self([ca, ..]) = self;
        Self([ca, Some(chain.into()), Some(key.into())])
    }
}

/// Leaves out the key.
impl fmt::Debug for Certificates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Certificates").finish_non_exhaustive()
    }
}

pub(super) fn source(name: &str, provider: impl CertificateProvider) -> CertificateSource {
    let provider = Arc::new(provider);
    CertificateSource::Provider(Arc::new(ProvidedCertificates::new(
        name,
        Box::new(move || {
            let provider = provider.clone();
            Box::pin(async move {
                provider.certificates().await.map(|given| given.0).map_err(|error| error.to_string())
            })
        }),
    )))
}
