//! A certificate authority made for one test.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio::net::TcpStream;
use tokio_rustls::client::TlsStream;
use tokio_rustls::{TlsAcceptor, TlsConnector};

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

pub struct Identity {
    pub cert: rcgen::Certificate,
    pub key: KeyPair,
}

/// An identity, with the intermediate CAs that it presents after its own certificate.
pub struct Chain {
    pub identity: Identity,
    intermediates: Vec<CertificateDer<'static>>,
}

impl Chain {
    fn certificates(&self) -> Vec<CertificateDer<'static>> {
        [self.identity.cert.der().clone()].into_iter().chain(self.intermediates.clone()).collect()
    }

    fn key(&self) -> PrivateKeyDer<'static> {
        PrivateKeyDer::Pkcs8(self.identity.key.serialize_der().into())
    }
}

fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::aws_lc_rs::default_provider())
}

impl Identity {
    /// Writes `NAME.crt` and `NAME.key`.
    pub fn write(&self, folder: &Path, name: &str) {
        for (extension, text) in [("crt", self.cert.pem()), ("key", self.key.serialize_pem())] {
            // Envoy notices only files that are moved into place.
            std::fs::write(folder.join(".new"), text).unwrap();
            std::fs::rename(folder.join(".new"), folder.join(format!("{name}.{extension}"))).unwrap();
        }
    }
}

impl Authority {
    pub fn named(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn intermediate(&self, name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        Self(CertifiedIssuer::signed_by(params, KeyPair::generate().unwrap(), &self.0).unwrap())
    }

    /// A certificate for these names, the first of which is its common name too. `intermediates` start with its issuer.
    pub fn chain(&self, names: &str, intermediates: &[&Self]) -> Chain {
        let names: Vec<_> = names.split(',').map(String::from).collect();
        // Over TLS 1.2, Envoy takes no other curve from a backend.
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let mut params = CertificateParams::new(names.clone()).unwrap();
        params.distinguished_name.push(DnType::CommonName, &names[0]);
        let identity = Identity { cert: params.signed_by(&key, &self.0).unwrap(), key };
        Chain { identity, intermediates: intermediates.iter().map(|issuer| issuer.0.der().clone()).collect() }
    }

    /// A server that takes a client certificate from this authority, or none.
    pub fn acceptor_of(&self, own: Chain) -> TlsAcceptor {
        let clients =
            WebPkiClientVerifier::builder_with_provider(self.roots(), provider()).allow_unauthenticated();
        acceptor_with(&own, clients.build().unwrap())
    }

    /// TLS over a connection that exists.
    pub async fn handshake(
        &self,
        socket: TcpStream,
        name: &str,
        own: Option<&Chain>,
        is_only_1_2: bool,
    ) -> std::io::Result<TlsStream<TcpStream>> {
        let versions = if is_only_1_2 { &[&rustls::version::TLS12][..] } else { rustls::ALL_VERSIONS };
        let config =
            ClientConfig::builder_with_provider(provider()).with_protocol_versions(versions).unwrap();
        let config = config.with_root_certificates(self.roots());
        let config = match own {
            Some(own) => config.with_client_auth_cert(own.certificates(), own.key()).unwrap(),
            None => config.with_no_client_auth(),
        };
        TlsConnector::from(Arc::new(config)).connect(name.to_owned().try_into().unwrap(), socket).await
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// Writes its own `NAME.crt` and `NAME.key`.
    pub fn write(&self, folder: &Path, name: &str) {
        for (extension, text) in [("crt", self.pem()), ("key", self.0.key().serialize_pem())] {
            std::fs::write(folder.join(format!("{name}.{extension}")), text).unwrap();
        }
    }

    /// Issues a certificate. Several names are separated by commas.
    pub fn issue(&self, name: &str) -> Identity {
        self.issue_until(name, 2200)
    }

    pub fn issue_until(&self, name: &str, year: i32) -> Identity {
        self.issue_ending(name, rcgen::date_time_ymd(year, 1, 1).into())
    }

    pub fn issue_ending(&self, name: &str, end: std::time::SystemTime) -> Identity {
        let (uris, hosts): (Vec<_>, Vec<_>) =
            name.split(',').map(String::from).partition(|name| name.contains("://"));
        let key = KeyPair::generate().unwrap();
        let mut params = CertificateParams::new(hosts).unwrap();
        params
            .subject_alt_names
            .extend(uris.into_iter().map(|uri| rcgen::SanType::URI(uri.try_into().unwrap())));
        params.not_after = end.into();
        Identity { cert: params.signed_by(&key, &self.0).unwrap(), key }
    }

    /// A certificate revocation list in PEM.
    pub fn revoke(&self, revoked: &[&Identity]) -> String {
        let entry = |identity: &&Identity| {
            let (_, parsed) = x509_parser::parse_x509_certificate(identity.cert.der()).unwrap();
            rcgen::RevokedCertParams {
                serial_number: rcgen::SerialNumber::from_slice(parsed.raw_serial()),
                revocation_time: rcgen::date_time_ymd(2020, 1, 1),
                reason_code: None,
                invalidity_date: None,
            }
        };
        let list = rcgen::CertificateRevocationListParams {
            this_update: rcgen::date_time_ymd(2020, 1, 1),
            next_update: rcgen::date_time_ymd(4000, 1, 1),
            crl_number: 1.into(),
            issuing_distribution_point: None,
            revoked_certs: revoked.iter().map(entry).collect(),
            key_identifier_method: rcgen::KeyIdMethod::Sha256,
        };
        list.signed_by(&self.0).unwrap().pem().unwrap()
    }

    pub fn roots(&self) -> Arc<RootCertStore> {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        Arc::new(roots)
    }

    /// A server of this name that requires a client certificate from this authority.
    pub fn mutual_acceptor(&self, name: &str) -> TlsAcceptor {
        self.acceptor_with(
            name,
            WebPkiClientVerifier::builder_with_provider(self.roots(), provider()).build().unwrap(),
        )
    }

    pub fn acceptor(&self, name: &str) -> TlsAcceptor {
        self.acceptor_with(name, WebPkiClientVerifier::no_client_auth())
    }

    fn acceptor_with(
        &self,
        name: &str,
        clients: Arc<dyn rustls::server::danger::ClientCertVerifier>,
    ) -> TlsAcceptor {
        acceptor_with(&Chain { identity: self.issue(name), intermediates: Vec::new() }, clients)
    }

    pub fn client_config(&self, own: Option<&Identity>) -> ClientConfig {
        let config = ClientConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(self.roots());
        match own {
            Some(Identity { cert, key }) => config
                .with_client_auth_cert(
                    vec![cert.der().clone()],
                    PrivateKeyDer::Pkcs8(key.serialize_der().into()),
                )
                .unwrap(),
            None => config.with_no_client_auth(),
        }
    }

    /// The connection, and the certificate that the server showed.
    pub async fn connect(
        &self,
        address: SocketAddr,
        name: &str,
    ) -> std::io::Result<(TlsStream<TcpStream>, CertificateDer<'static>)> {
        self.connect_as(None, address, name).await
    }

    pub async fn connect_as(
        &self,
        own: Option<&Identity>,
        address: SocketAddr,
        name: &str,
    ) -> std::io::Result<(TlsStream<TcpStream>, CertificateDer<'static>)> {
        let config = self.client_config(own);
        let socket = TcpStream::connect(address).await?;
        let stream =
            TlsConnector::from(Arc::new(config)).connect(name.to_owned().try_into().unwrap(), socket).await?;
        let shown = stream.get_ref().1.peer_certificates().unwrap()[0].clone();
        Ok((stream, shown))
    }
}

fn acceptor_with(own: &Chain, clients: Arc<dyn rustls::server::danger::ClientCertVerifier>) -> TlsAcceptor {
    let mut config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(clients)
        .with_single_cert(own.certificates(), own.key())
        .unwrap();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Arc::new(config).into()
}
