//! A certificate chain with its key, and the root among several that it leads to.

use std::time::{SystemTime, UNIX_EPOCH};

use rustls::RootCertStore;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::ParsedCertificate;

use crate::certificates::{LoadedCertificates, crypto_provider};

#[derive(Debug)]
pub struct Chain(LoadedCertificates);

impl Chain {
    /// All are in PEM. It fails unless the key is the first certificate's.
    pub fn parse(chain: &str, key: &str, roots: &str) -> Result<Self, String> {
        let texts = [roots, chain, key].map(|text| Some(text.into()));
        LoadedCertificates::parse(texts, ["the bundle of roots", "the certificate", "the key"]).map(Self)
    }

    fn certificates(&self) -> &[CertificateDer<'static>] {
        self.0.identity.as_ref().map_or(&[], |identity| &identity.cert)
    }

    /// In DER.
    pub fn leaf(&self) -> Option<&[u8]> {
        self.certificates().first().map(|leaf| &**leaf)
    }

    /// The fingerprints of all roots.
    pub fn roots(&self) -> Vec<String> {
        self.0.authorities.iter().map(fingerprint).collect()
    }

    /// The fingerprint of the first root by which the chain is valid at that time.
    pub fn root_at(&self, time: SystemTime) -> Option<String> {
        let (leaf, intermediates) = self.certificates().split_first()?;
        let leaf = ParsedCertificate::try_from(leaf).ok()?;
        let time = UnixTime::since_unix_epoch(time.duration_since(UNIX_EPOCH).ok()?);
        let algorithms = crypto_provider().signature_verification_algorithms.all;
        let verifies = |root: &&CertificateDer<'static>| {
            let mut store = RootCertStore::empty();
            store.add((*root).clone()).is_ok()
                && rustls::client::verify_server_cert_signed_by_trust_anchor(
                    &leaf,
                    &store,
                    intermediates,
                    time,
                    algorithms,
                )
                .is_ok()
        };
        self.0.authorities.iter().find(verifies).map(fingerprint)
    }
}

/// The start of what `openssl x509 -fingerprint -sha256` prints.
fn fingerprint(certificate: &CertificateDer<'_>) -> String {
    let suite = rustls::crypto::aws_lc_rs::cipher_suite::TLS13_AES_128_GCM_SHA256.tls13();
    let digest = suite.map(|suite| suite.common.hash_provider.hash(certificate));
    let bytes = digest.iter().flat_map(|digest| digest.as_ref().iter().take(6));
    bytes.map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(":")
}
