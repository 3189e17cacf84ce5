//! A certificate chain with its key, and the root among several that it leads to.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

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
        self.roots_at(time).next().map(fingerprint)
    }

    /// When the first CA above the leaf ends. `None` unless the chain is valid at that time.
    pub fn end_of_issuers(&self, time: SystemTime) -> Option<SystemTime> {
        let of_root = self.roots_at(time).filter_map(end_of).max()?;
        self.certificates().iter().skip(1).filter_map(end_of).chain([of_root]).min()
    }

    /// rustls ignores the dates of a root, and Envoy and gRPC do not.
    fn roots_at(&self, time: SystemTime) -> impl Iterator<Item = &CertificateDer<'static>> {
        let verify = move |root: &CertificateDer<'static>| {
            let (leaf, intermediates) = self.certificates().split_first()?;
            let mut store = RootCertStore::empty();
            store.add(root.clone()).ok()?;
            rustls::client::verify_server_cert_signed_by_trust_anchor(
                &ParsedCertificate::try_from(leaf).ok()?,
                &store,
                intermediates,
                UnixTime::since_unix_epoch(time.duration_since(UNIX_EPOCH).ok()?),
                crypto_provider().signature_verification_algorithms.all,
            )
            .ok()
        };
        let in_date =
            self.0.authorities.iter().filter(move |root| end_of(root).is_some_and(|end| end >= time));
        in_date.filter(move |root| verify(root).is_some())
    }
}

fn end_of(certificate: &CertificateDer<'_>) -> Option<SystemTime> {
    let (_, parsed) = x509_parser::parse_x509_certificate(certificate).ok()?;
    Some(UNIX_EPOCH + Duration::from_secs(parsed.validity().not_after.timestamp().try_into().ok()?))
}

/// The start of what `openssl x509 -fingerprint -sha256` prints.
fn fingerprint(certificate: &CertificateDer<'_>) -> String {
    let suite = rustls::crypto::aws_lc_rs::cipher_suite::TLS13_AES_128_GCM_SHA256.tls13();
    let digest = suite.map(|suite| suite.common.hash_provider.hash(certificate));
    let bytes = digest.iter().flat_map(|digest| digest.as_ref().iter().take(6));
    bytes.map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(":")
}
