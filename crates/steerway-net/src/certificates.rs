//! Certificates and keys in files that may be replaced at any time.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use x509_parser::x509::X509Version;

use crate::text_file::read_small_file;

/// The paths of a CA and an identity, read again for each handshake. While the files are unusable, as in the middle of
/// a rotation, the last good contents stay in use.
#[derive(Debug, Default)]
pub struct CertificateFiles {
    /// `None` means the system's roots.
    pub ca: Option<PathBuf>,
    /// The chain and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    last: Mutex<LastLoad>,
}

/// A CA bundle, a certificate chain and its key, in PEM.
pub type PemTexts = [Option<String>; 3];

/// The last good certificates of one source.
#[derive(Debug, Default)]
pub(super) struct LastLoad {
    good: Option<Arc<LoadedCertificates>>,
    last_error: Option<String>,
}

impl LastLoad {
    /// `names` are what errors call the three texts.
    pub(super) fn update(
        &mut self,
        texts: Result<PemTexts, String>,
        names: [&str; 3],
    ) -> Result<Arc<LoadedCertificates>, String> {
        let loaded = texts.and_then(|texts| match &self.good {
            Some(good) if good.texts == texts => Ok(good.clone()),
            good => {
                let had = |part: usize| good.as_ref().is_some_and(|good| good.texts[part].is_some());
                match (0..texts.len()).find(|&part| had(part) && texts[part].is_none()) {
                    Some(lost) => Err(format!("{} is missing", names[lost])),
                    None => LoadedCertificates::parse(texts, names).map(Arc::new),
                }
            }
        });
        match (loaded, &self.good) {
            (Ok(fresh), _) => {
                self.last_error = None;
                Ok(self.good.insert(fresh).clone())
            }
            (Err(cause), Some(good)) => {
                if self.last_error.replace(cause.clone()).as_ref() != Some(&cause) {
                    tracing::warn!(cause, "the new certificates are not usable, so the last good ones stay");
                }
                Ok(good.clone())
            }
            (Err(cause), None) => Err(cause),
        }
    }
}

/// The parsed files. The `Arc` stays the same until their contents change.
pub struct LoadedCertificates {
    texts: PemTexts,
    pub authorities: Vec<CertificateDer<'static>>,
    pub identity: Option<Arc<CertifiedKey>>,
    roots: OnceLock<Arc<RootCertStore>>,
}

impl LoadedCertificates {
    pub(crate) fn parse(texts: PemTexts, [ca, cert, key]: [&str; 3]) -> Result<Self, String> {
        let chain = |name: &str, text: &str| {
            certificates_in(text)
                .ok_or_else(|| format!("{name} has a PEM block that is damaged or truncated"))
        };
        let identity = match &texts {
            [_, Some(cert_text), Some(key_text)] => {
                let der = PrivateKeyDer::from_pem_slice(with_blocks_on_own_lines(key_text).as_bytes())
                    .map_err(|_| format!("{key} holds no private key in PEM, without a passphrase"))?;
                let chain = chain(cert, cert_text)?;
                let leaf = chain.first().and_then(|der| x509_parser::parse_x509_certificate(der).ok());
                if leaf.is_some_and(|(_, leaf)| leaf.version() == X509Version::V1) {
                    return Err(format!(
                        "{cert} is of X.509 version 1: issue it again, with a subjectAltName"
                    ));
                }
                let pair = CertifiedKey::from_der(chain, der, &crypto_provider());
                Some(Arc::new(pair.map_err(|error| {
                    format!("{cert} and {key} are not a certificate and its key: {error}")
                })?))
            }
            _ => None,
        };
        let authorities = texts[0].as_deref().map_or(Ok(Vec::new()), |text| chain(ca, text))?;
        let loaded = Self { texts, authorities, identity, roots: OnceLock::new() };
        if loaded.texts[0].is_some() && loaded.roots().is_empty() {
            return Err(format!("{ca} holds no certificate in PEM"));
        }
        Ok(loaded)
    }

    pub fn roots(&self) -> Arc<RootCertStore> {
        let load = || {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(match self.texts[0] {
                Some(_) => self.authorities.clone(),
                None => system_roots(),
            });
            Arc::new(roots)
        };
        self.roots.get_or_init(load).clone()
    }
}

/// `None` if a block is damaged. The parser's error is left out, since it may quote a line of the file.
pub fn certificates_in(pem: &str) -> Option<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(with_blocks_on_own_lines(pem).as_bytes()).collect::<Result<_, _>>().ok()
}

/// `cat` may join files that lack a last line feed, or that start with a byte order mark.
fn with_blocks_on_own_lines(text: &str) -> String {
    text.replace("----------BEGIN ", "-----\n-----BEGIN ").replace('\u{feff}', "\n")
}

fn system_roots() -> Vec<CertificateDer<'static>> {
    let found = rustls_native_certs::load_native_certs();
    if found.certs.is_empty() {
        tracing::warn!(errors = ?found.errors, "the system has no trusted roots; install them, or name a CA");
    }
    found.certs
}

impl fmt::Debug for LoadedCertificates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded").finish_non_exhaustive()
    }
}

pub fn crypto_provider() -> Arc<CryptoProvider> {
    CryptoProvider::get_default()
        .cloned()
        .unwrap_or_else(|| Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
}

impl CertificateFiles {
    pub fn new(ca: Option<PathBuf>, identity: Option<(PathBuf, PathBuf)>) -> Self {
        Self { ca, identity, last: Mutex::default() }
    }

    /// Reads the files, so it blocks.
    pub fn current(&self) -> Result<Arc<LoadedCertificates>, String> {
        let (cert, key) = self.identity.as_ref().map(|(cert, key)| (cert, key)).unzip();
        let paths = [self.ca.as_ref(), cert, key];
        let text = |path: Option<&PathBuf>| {
            path.map(|path| read_small_file(path).map_err(|error| format!("cannot read {path:?}: {error}")))
                .transpose()
        };
        let names = paths.map(|path| path.map(|path| format!("{path:?}")).unwrap_or_default());
        // The lock is taken first, so that an earlier read cannot replace a later one.
        let mut last = self.last.lock();
        let texts = text(paths[0]).and_then(|ca| Ok([ca, text(paths[1])?, text(paths[2])?]));
        last.update(texts, names.each_ref().map(String::as_str))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_that_were_joined_lose_no_certificate() {
        let pem = rcgen::generate_simple_self_signed(["a".to_owned()]).unwrap().cert.pem();
        for joined in [format!("{}{pem}", pem.trim()), format!("\u{feff}{pem}\u{feff}{pem}")] {
            assert_eq!(certificates_in(&joined).unwrap().len(), 2);
        }
    }
}
