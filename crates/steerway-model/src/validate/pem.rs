//! Certificates and private keys in PEM.

use std::sync::{Arc, LazyLock};

use pem::{EncodeConfig, LineEnding, Pem};
use rustls::SignatureAlgorithm;
use rustls::pki_types::PrivateKeyDer;
use x509_parser::prelude::{ASN1Time, CertificateRevocationList, FromDer, GeneralName, X509Certificate};
use x509_parser::public_key::PublicKey;

use super::invalid::InvalidValue;
use crate::ir::Identity;

fn invalid<T>(problem: impl Into<String>, fix: &'static str) -> Result<T, InvalidValue> {
    Err(InvalidValue::new(problem, fix))
}

fn blocks(text: impl AsRef<[u8]>) -> Result<Vec<Pem>, InvalidValue> {
    pem::parse_many(&*encoding_rs::UTF_8.decode(text.as_ref()).0)
        .or_else(|_| invalid("this is not valid PEM", "write it again from the original"))
}

/// The certificate revocation lists among these blocks, in PEM.
pub fn revocation_lists(mut blocks: Vec<Pem>) -> Result<Arc<str>, InvalidValue> {
    blocks.retain(|block| block.tag() == "X509 CRL");
    let is_whole = |block: &Pem| matches!(CertificateRevocationList::from_der(block.contents()), Ok(([], _)));
    if blocks.is_empty() || !blocks.iter().all(is_whole) {
        let fix = "use PEM, with blocks that begin `-----BEGIN X509 CRL-----`";
        return invalid("this holds no revocation list, or a damaged one", fix);
    }
    Ok(encode(&blocks).into())
}

/// The system's CAs in PEM, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`. They are read on first use.
pub fn system_roots() -> Option<Arc<str>> {
    static ROOTS: LazyLock<Option<Arc<str>>> = LazyLock::new(|| {
        let found = rustls_native_certs::load_native_certs();
        for error in &found.errors {
            tracing::warn!(%error, "cannot read some of the system's CAs");
        }
        let blocks: Vec<_> = found.certs.iter().map(|der| Pem::new("CERTIFICATE", der.to_vec())).collect();
        (!blocks.is_empty()).then(|| encode(&blocks).into())
    });
    ROOTS.clone()
}

/// One or more certificates, the leaf first.
#[derive(Debug)]
pub struct CertificateChain(Vec<Pem>);

pub struct PrivateKey {
    block: Pem,
    /// The public key, as a certificate encodes it.
    public: Vec<u8>,
}

impl std::fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PrivateKey").finish_non_exhaustive()
    }
}

impl CertificateChain {
    pub fn from_pem(text: impl AsRef<[u8]>) -> Result<Self, InvalidValue> {
        Self::among(blocks(text)?)
    }

    /// There may be a key among the blocks too, which must not travel with them.
    pub fn among(mut blocks: Vec<Pem>) -> Result<Self, InvalidValue> {
        blocks.retain(|block| block.tag() == "CERTIFICATE");
        if blocks.is_empty()
            || blocks.iter().any(|block| !matches!(X509Certificate::from_der(block.contents()), Ok(([], certificate)) if certificate.version().0 <= 2))
        {
            return invalid(
                "this holds no certificate, or a damaged one",
                "use PEM, with blocks that begin `-----BEGIN CERTIFICATE-----`",
            );
        }
        Ok(Self(blocks))
    }

    pub fn to_pem(&self) -> String {
        encode(&self.0)
    }

    fn leaf(&self) -> Option<X509Certificate<'_>> {
        Some(X509Certificate::from_der(self.0.first()?.contents()).ok()?.1)
    }

    pub fn check_for_envoy(&self) -> Result<(), InvalidValue> {
        match self.leaf().as_ref().and_then(why_envoy_refuses) {
            Some(what) => invalid(format!("Envoy refuses a certificate that {what}"), "have another issued"),
            None => Ok(()),
        }
    }

    pub fn check_dates(&self) -> Result<(), InvalidValue> {
        match self.leaf().map(|leaf| leaf.validity().clone()) {
            Some(dates) if !dates.is_valid_at(ASN1Time::now()) => invalid(
                format!("this certificate is valid only from {} to {}", dates.not_before, dates.not_after),
                "renew it: peers will refuse it",
            ),
            _ => Ok(()),
        }
    }

    pub fn with_key(&self, key: PrivateKey) -> Result<Identity, InvalidValue> {
        if self.leaf().is_none_or(|leaf| leaf.public_key().raw != key.public) {
            let fix =
                "use the key that the certificate was issued for; in a chain, that certificate comes first";
            return invalid("this key does not match the certificate", fix);
        }
        Ok(Identity { chain: self.to_pem(), key: encode(&[key.block]) })
    }
}

impl PrivateKey {
    pub fn from_pem(text: impl AsRef<[u8]>) -> Result<Self, InvalidValue> {
        Self::among(blocks(text)?)
    }

    pub fn among(blocks: Vec<Pem>) -> Result<Self, InvalidValue> {
        let Some(block) = blocks.into_iter().find(|block| block.tag().ends_with("PRIVATE KEY")) else {
            return invalid("this holds no private key", "use the key's PEM file");
        };
        if block.tag().starts_with("ENCRYPTED") || block.headers().get("DEK-Info").is_some() {
            return invalid("this key has a passphrase", "remove it with `openssl pkey -in OLD -out NEW`");
        }
        let der = PrivateKeyDer::try_from(block.contents()).ok();
        // Envoy goes by the label, which may be wrong.
        let label = match der {
            Some(PrivateKeyDer::Pkcs1(_)) => "RSA PRIVATE KEY",
            Some(PrivateKeyDer::Sec1(_)) => "EC PRIVATE KEY",
            _ => "PRIVATE KEY",
        };
        let key = der
            .and_then(|der| rustls::crypto::aws_lc_rs::sign::any_supported_type(&der).ok())
            .filter(|key| matches!(key.algorithm(), SignatureAlgorithm::RSA | SignatureAlgorithm::ECDSA));
        match key.as_ref().and_then(|key| key.public_key()) {
            Some(public) => Ok(Self { block: Pem::new(label, block.contents()), public: public.to_vec() }),
            None => invalid(
                "Envoy cannot use this key",
                "use RSA of 2048 to 8192 bits, or ECDSA on P-256, P-384 or P-521",
            ),
        }
    }
}

fn why_envoy_refuses(leaf: &X509Certificate<'_>) -> Option<&'static str> {
    const TLS_FEATURE: &str = "1.3.6.1.5.5.7.1.24";
    let is_host = |name: &GeneralName<'_>| {
        matches!(name, GeneralName::DNSName(_) | GeneralName::IPAddress(_) | GeneralName::URI(_))
    };
    let has_name = leaf.subject().iter_common_name().next().is_some()
        || leaf
            .subject_alternative_name()
            .ok()
            .flatten()
            .is_some_and(|names| names.value.general_names.iter().any(is_host));
    let is_elliptic = matches!(leaf.public_key().parsed(), Ok(PublicKey::EC(_)));
    if !has_name {
        Some("has neither a common name nor a SAN that is a DNS name, an IP address or a URI")
    } else if leaf.extensions().iter().any(|extension| extension.oid.to_id_string() == TLS_FEATURE) {
        Some("demands OCSP stapling")
    } else {
        let may_not_sign = leaf.key_usage().ok()?.is_some_and(|usage| !usage.value.digital_signature());
        (is_elliptic && may_not_sign).then_some("lacks the key usage digitalSignature")
    }
}

/// Encoded again, so that the way a file was saved makes no difference to what is served.
fn encode(blocks: &[Pem]) -> String {
    blocks
        .iter()
        .map(|block| pem::encode_config(block, EncodeConfig::new().set_line_ending(LineEnding::LF)))
        .collect()
}
