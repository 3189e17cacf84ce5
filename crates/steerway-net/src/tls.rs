//! The client's side of TLS.

use std::sync::Arc;
use std::{fmt, io};

use parking_lot::Mutex;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::SingleCertAndKey;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::certificate_source::CertificateSource;
use super::certificates::{CertificateFiles, crypto_provider};
use super::socket::Io;
use super::target::DialTarget;

/// Receives the certificate that a server presented, whether or not it was valid.
pub type PeerCertificate = Arc<Mutex<Option<Vec<u8>>>>;

/// Verifies the identity in a CA-signed certificate, in place of the check of the host name.
pub trait NameCheck: fmt::Debug + Send + Sync {
    fn check(&self, certificate: &[u8]) -> Result<(), String>;
}

#[derive(Debug, Clone)]
pub struct ClientTls {
    pub trust: CertificateSource,
    pub identity: Option<CertificateSource>,
    /// `None` means each target's own host.
    pub server_name: Option<String>,
    pub name_check: Option<Arc<dyn NameCheck>>,
    pub peer_certificate: Option<PeerCertificate>,
}

impl ClientTls {
    /// The settings for xDS servers, whose CA and client certificate are set together.
    pub fn new(files: Arc<CertificateFiles>, server_name: Option<String>) -> Self {
        Self {
            identity: files.identity.is_some().then(|| CertificateSource::Files(files.clone())),
            trust: CertificateSource::Files(files),
            server_name,
            name_check: None,
            peer_certificate: None,
        }
    }

    pub(super) async fn handshake(&self, io: Box<dyn Io>, target: &DialTarget) -> io::Result<Box<dyn Io>> {
        let name = ServerName::try_from(self.server_name.clone().unwrap_or_else(|| target.host()))
            .map_err(io::Error::other)?;
        let config = self.config().await.map_err(io::Error::other)?;
        let connector = tokio_rustls::TlsConnector::from(Arc::new(config));
        Ok(Box::new(connector.connect(name, io).await?))
    }

    async fn config(&self) -> Result<ClientConfig, String> {
        let provider = crypto_provider();
        let algorithms = provider.signature_verification_algorithms;
        let verifier = ServerVerifier {
            roots: Some(self.trust.roots().await?),
            peer_certificate: self.peer_certificate.clone(),
            name_check: self.name_check.clone(),
            algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let identity = match &self.identity {
            Some(source) => source.identity().await?,
            None => None,
        };
        let mut config = match identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"h2".into()];
        Ok(config)
    }
}

/// For a probe of an application on the same address, which sends and learns no secret.
pub async fn unverified_tls(io: Box<dyn Io>, ip: std::net::IpAddr) -> io::Result<Box<dyn Io>> {
    let provider = crypto_provider();
    let algorithms = provider.signature_verification_algorithms;
    let verifier = ServerVerifier { roots: None, peer_certificate: None, name_check: None, algorithms };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?;
    let config =
        builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth();
    Ok(Box::new(tokio_rustls::TlsConnector::from(Arc::new(config)).connect(ip.into(), io).await?))
}

/// rustls's own checks, but with a choice of how the name is checked.
#[derive(Debug)]
struct ServerVerifier {
    /// `None` accepts any certificate, even one of X.509 version 1, whose signatures rustls cannot check.
    roots: Option<Arc<RootCertStore>>,
    peer_certificate: Option<PeerCertificate>,
    name_check: Option<Arc<dyn NameCheck>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for ServerVerifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(peer_certificate) = &self.peer_certificate {
            *peer_certificate.lock() = Some(leaf.to_vec());
        }
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(leaf)?;
        rustls::client::verify_server_cert_signed_by_trust_anchor(
            &parsed,
            roots,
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
        if self.roots.is_none() {
            return Ok(HandshakeSignatureValid::assertion());
        }
        rustls::crypto::verify_tls12_signature(message, cert, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.roots.is_none() {
            return Ok(HandshakeSignatureValid::assertion());
        }
        rustls::crypto::verify_tls13_signature(message, cert, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
