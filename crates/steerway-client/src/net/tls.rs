//! TLS from files that may be replaced at any time.

use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, fs, io};

use parking_lot::Mutex;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::connection::Io;
use super::dial::Target;

/// A CA and an identity, read again for each handshake. While they are unusable, as in the middle of
/// a rotation, the last good ones stay.
#[derive(Debug, Default)]
pub struct Certificates {
    /// Without one, the system's roots.
    pub(crate) ca: Option<PathBuf>,
    /// The chain and its key.
    pub(crate) identity: Option<(PathBuf, PathBuf)>,
    loaded: Mutex<Option<Arc<Loaded>>>,
}

struct Loaded {
    texts: [Option<String>; 3],
    roots: Arc<RootCertStore>,
    identity: Option<Arc<CertifiedKey>>,
}

impl fmt::Debug for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded").finish_non_exhaustive()
    }
}

fn provider() -> Arc<CryptoProvider> {
    CryptoProvider::get_default()
        .cloned()
        .unwrap_or_else(|| Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
}

impl Certificates {
    pub(crate) fn new(ca: Option<PathBuf>, identity: Option<(PathBuf, PathBuf)>) -> Self {
        Self { ca, identity, loaded: Mutex::default() }
    }

    pub fn has_ca(&self) -> bool {
        self.ca.is_some()
    }

    pub fn has_identity(&self) -> bool {
        self.identity.is_some()
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        self.current().map(drop)
    }

    fn current(&self) -> Result<Arc<Loaded>, String> {
        let mut last = self.loaded.lock();
        match (self.read(last.as_ref()), &*last) {
            (Ok(fresh), _) => Ok(last.insert(fresh).clone()),
            (Err(cause), Some(good)) => {
                tracing::warn!(cause, "the TLS files are not usable, so the last good ones stay");
                Ok(good.clone())
            }
            (Err(cause), None) => Err(cause),
        }
    }

    fn read(&self, last: Option<&Arc<Loaded>>) -> Result<Arc<Loaded>, String> {
        let (cert, key) = self.identity.as_ref().map(|(cert, key)| (cert, key)).unzip();
        let text = |path: Option<&PathBuf>| {
            let read =
                |path: &PathBuf| fs::read(path).map_err(|error| format!("cannot read {path:?}: {error}"));
            path.map(|path| Ok::<_, String>(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned()))
                .transpose()
        };
        let texts = [text(self.ca.as_ref())?, text(cert)?, text(key)?];
        if let Some(last) = last.filter(|last| last.texts == texts) {
            return Ok(last.clone());
        }

        let chain = |text: &str| {
            CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>().unwrap_or_default()
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(
            texts[0].as_deref().map_or_else(|| rustls_native_certs::load_native_certs().certs, chain),
        );
        if let Some(ca) = self.ca.as_ref().filter(|_| roots.is_empty()) {
            return Err(format!("{ca:?} holds no certificate in PEM"));
        }
        let identity = match (&self.identity, &texts) {
            (Some((cert, key)), [_, Some(cert_text), Some(key_text)]) => {
                let der = PrivateKeyDer::from_pem_slice(key_text.as_bytes())
                    .map_err(|_| format!("{key:?} holds no private key in PEM"))?;
                let pair = CertifiedKey::from_der(chain(cert_text), der, &provider());
                Some(Arc::new(pair.map_err(|error| {
                    format!("{cert:?} and {key:?} are not a certificate and its key: {error}")
                })?))
            }
            _ => None,
        };
        Ok(Arc::new(Loaded { texts, roots: roots.into(), identity }))
    }
}

/// Decides, in place of the host name, whether a certificate that the CA has signed is the right one.
pub trait NameCheck: fmt::Debug + Send + Sync {
    fn check(&self, certificate: &[u8]) -> Result<(), String>;
}

#[derive(Debug, Clone)]
pub struct Security {
    pub trust: Arc<Certificates>,
    pub identity: Option<Arc<Certificates>>,
    /// Without it, each target's own host.
    pub server_name: Option<String>,
    pub name_check: Option<Arc<dyn NameCheck>>,
}

impl Security {
    pub(super) async fn handshake(&self, io: Box<dyn Io>, target: &Target) -> io::Result<Box<dyn Io>> {
        let name = ServerName::try_from(self.server_name.clone().unwrap_or_else(|| target.host()))
            .map_err(io::Error::other)?;
        let this = self.clone();
        let config = tokio::task::spawn_blocking(move || this.config()).await?.map_err(io::Error::other)?;
        let connector = tokio_rustls::TlsConnector::from(Arc::new(config));
        let stream = connector
            .connect(name, io)
            .await
            .map_err(|error| io::Error::new(error.kind(), format!("TLS: {error}")))?;
        Ok(Box::new(stream))
    }

    fn config(&self) -> Result<ClientConfig, String> {
        let provider = provider();
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Verifier {
            roots: self.trust.current()?.roots.clone(),
            name_check: self.name_check.clone(),
            algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match self
            .identity
            .as_deref()
            .map(Certificates::current)
            .transpose()?
            .and_then(|own| own.identity.clone())
        {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"h2".into()];
        Ok(config)
    }
}

/// rustls's own checks, but with a choice of how the name is checked.
#[derive(Debug)]
struct Verifier {
    roots: Arc<RootCertStore>,
    name_check: Option<Arc<dyn NameCheck>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(leaf)?;
        rustls::client::verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &self.roots,
            intermediates,
            now,
            self.algorithms.all,
        )?;
        match &self.name_check {
            Some(check) => check.check(leaf).map_err(rustls::Error::General)?,
            None => rustls::client::verify_server_name(&parsed, name)?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls12_signature(message, cert, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls13_signature(message, cert, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
