//! Certificates and keys that are the same in every run, since their lengths and hashes reach the network.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ClientConfig, RootCertStore};

/// PKCS #8, up to the 32 bytes of the key. Ed25519 signatures are deterministic.
const ED25519: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
/// For listeners, where Envoy takes no Ed25519. These keys sign nothing.
const P256: &[u8] =
    b"\x30\x41\x02\x01\x00\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\
                      \x03\x01\x07\x04\x27\x30\x25\x02\x01\x01\x04\x20";

pub(crate) struct KeyFactory {
    folder: PathBuf,
    authority: CertifiedIssuer<'static, KeyPair>,
}

/// The paths of a CA, a certificate and its key.
pub(crate) struct KeyFiles {
    pub(crate) ca: String,
    pub(crate) cert: String,
    pub(crate) key: String,
}

fn key_of(kind: &[u8], name: &str) -> Result<KeyPair> {
    Ok(KeyPair::try_from([kind, format!("{name:.<32}").as_bytes()].concat())?)
}

fn root(name: &str) -> Result<CertifiedIssuer<'static, KeyPair>> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(rcgen::DnType::CommonName, name);
    Ok(CertifiedIssuer::self_signed(params, key_of(ED25519, name)?)?)
}

/// A root's certificate and key, in PEM.
pub(crate) fn mesh_root(name: &str) -> Result<(String, String)> {
    let root = root(name)?;
    Ok((root.pem(), root.key().serialize_pem()))
}

impl KeyFactory {
    pub(crate) fn new(folder: &Path) -> Result<Self> {
        let authority = root("the authority")?;
        std::fs::write(folder.join("ca.crt"), authority.pem())?;
        Ok(Self { folder: folder.into(), authority })
    }

    /// Writes a certificate with this one name or IP address.
    pub(crate) fn identity(&self, name: &str) -> Result<KeyFiles> {
        self.write(name, &key_of(ED25519, name)?)
    }

    /// Also returns the key's own text.
    pub(crate) fn for_listener(&self, name: &str) -> Result<(KeyFiles, String)> {
        let key = key_of(P256, name)?;
        Ok((self.write(name, &key)?, key.serialize_pem()))
    }

    pub(crate) fn client_config(&self, name: &str) -> Result<Arc<ClientConfig>> {
        let key = key_of(ED25519, name)?;
        let mut roots = RootCertStore::empty();
        roots.add(self.authority.der().clone())?;
        let mut config = ClientConfig::builder_with_provider(steerway_net::crypto_provider())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_client_auth_cert(
                vec![self.sign(name, &key)?.into()],
                PrivateKeyDer::Pkcs8(key.serialize_der().into()),
            )?;
        config.alpn_protocols = vec![b"h2".into()];
        Ok(Arc::new(config))
    }

    fn sign(&self, name: &str, key: &KeyPair) -> Result<rcgen::Certificate> {
        Ok(CertificateParams::new([name.into()])?.signed_by(key, &self.authority)?)
    }

    fn write(&self, name: &str, key: &KeyPair) -> Result<KeyFiles> {
        let path = |file: &str| self.folder.join(file).display().to_string();
        let files = KeyFiles {
            ca: path("ca.crt"),
            cert: path(&format!("{name}.crt")),
            key: path(&format!("{name}.key")),
        };
        std::fs::write(&files.cert, self.sign(name, key)?.pem())?;
        std::fs::write(&files.key, key.serialize_pem())?;
        Ok(files)
    }
}
