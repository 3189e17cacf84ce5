//! Where a handshake gets its certificates: from files, or from a provider of the library's user.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rustls::RootCertStore;
use rustls::sign::CertifiedKey;

use super::certificates::{CertificateFiles, LastLoad, LoadedCertificates, PemTexts};

/// Well within the timeout of a handshake, which then goes on with the last good certificates.
const PROVIDER_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Debug, Clone)]
pub enum CertificateSource {
    Files(Arc<CertificateFiles>),
    Provider(Arc<ProvidedCertificates>),
}

type Fetch = dyn Fn() -> BoxFuture<'static, Result<PemTexts, String>> + Send + Sync;

pub struct ProvidedCertificates {
    name: String,
    fetch: Box<Fetch>,
    last: Mutex<LastLoad>,
}

impl ProvidedCertificates {
    pub fn new(name: &str, fetch: Box<Fetch>) -> Self {
        Self { name: format!("the certificate provider {name:?}"), fetch, last: Mutex::default() }
    }

    async fn current(&self) -> Result<Arc<LoadedCertificates>, String> {
        let name = &self.name;
        let texts = match tokio::time::timeout(PROVIDER_TIMEOUT, (self.fetch)()).await {
            Ok(texts) => texts.map_err(|cause| format!("{name} failed: {cause}")),
            Err(_) => Err(format!("{name} did not answer within {PROVIDER_TIMEOUT:?}")),
        };
        let names = ["CA", "certificate", "key"].map(|part| format!("the {part} of {name}"));
        self.last.lock().update(texts, names.each_ref().map(String::as_str))
    }
}

impl fmt::Debug for ProvidedCertificates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl CertificateSource {
    pub fn files(&self) -> Option<&Arc<CertificateFiles>> {
        match self {
            Self::Files(files) => Some(files),
            Self::Provider(_) => None,
        }
    }

    /// Files without a CA mean the system's roots. A provider without one is an error.
    pub async fn roots(&self) -> Result<Arc<RootCertStore>, String> {
        match self {
            Self::Files(files) => read(files, |loaded| loaded.roots()).await,
            Self::Provider(provider) => match provider.current().await? {
                loaded if loaded.authorities.is_empty() => Err(format!("{provider:?} gave no CA")),
                loaded => Ok(loaded.roots()),
            },
        }
    }

    /// `None` for files without a certificate. A provider without one is an error.
    pub async fn identity(&self) -> Result<Option<Arc<CertifiedKey>>, String> {
        match self {
            Self::Files(files) => read(files, |loaded| loaded.identity.clone()).await,
            Self::Provider(provider) => match &provider.current().await?.identity {
                None => Err(format!("{provider:?} gave no certificate")),
                identity => Ok(identity.clone()),
            },
        }
    }
}

async fn read<T: Send + 'static>(
    files: &Arc<CertificateFiles>,
    part: fn(&LoadedCertificates) -> T,
) -> Result<T, String> {
    let files = files.clone();
    let reading = tokio::task::spawn_blocking(move || files.current().map(|loaded| part(&loaded)));
    reading.await.map_err(|error| error.to_string())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_answer_that_lacks_a_part_leaves_the_last_good_certificates() {
        let own = rcgen::generate_simple_self_signed(["a.test".into()]).unwrap();
        let whole = [own.cert.pem(), own.cert.pem(), own.signing_key.serialize_pem()].map(Some);
        let answers = Mutex::new(vec![[None, None, None], [Some(own.cert.pem()), None, None], whole]);
        let fetch = Box::new(move || -> BoxFuture<'static, _> {
            Box::pin(std::future::ready(Ok(answers.lock().pop().unwrap())))
        });
        let source = CertificateSource::Provider(Arc::new(ProvidedCertificates::new("own", fetch)));
        for _ in 0..3 {
            assert_eq!(source.identity().await.unwrap().unwrap().cert, [own.cert.der().clone()]);
        }
    }
}
