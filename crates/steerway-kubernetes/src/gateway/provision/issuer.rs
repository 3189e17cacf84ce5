//! Issues the client certificate that lets a Gateway's proxies, and no others, fetch its configuration.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{
    CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, KeyPair, KeyUsagePurpose, SanType,
};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};
use steerway_model::validate::pem::CertificateChain;
use steerway_net::{certificates_in, read_small_file};
use steerway_util::certificate::CertificateInfo;
use x509_parser::prelude::ASN1Time;

const LIFETIME: Duration = Duration::from_secs(90 * 86_400);
/// Certificates are backdated by this, for clocks that are behind ours.
const SKEW: Duration = Duration::from_secs(3600);

/// A folder with a CA's `tls.crt` and `tls.key`, and maybe the `ca.crt` that proxies should trust instead of that.
/// It is read at each use, so the CA can be replaced.
#[derive(Debug, Clone)]
pub struct Issuer(PathBuf);

struct SigningCa {
    chain: String,
    trust: String,
    signer: rcgen::Issuer<'static, KeyPair>,
}

impl Issuer {
    pub fn open(folder: PathBuf) -> Result<Self, String> {
        let issuer = Self(folder);
        issuer.read().map(|_| issuer)
    }

    fn read(&self) -> Result<SigningCa, String> {
        let failed = |name: &str, cause: &dyn std::fmt::Display| {
            format!("cannot use {} of --gateway-issuer: {cause}", self.0.join(name).display())
        };
        let read = |name| read_small_file(self.0.join(name)).map_err(|error| failed(name, &error));
        let (chain, key) = (read("tls.crt")?, read("tls.key")?);
        // The parser's error may quote the key.
        let pair =
            PrivateKeyDer::from_pem_slice(key.as_bytes()).ok().and_then(|der| KeyPair::try_from(&der).ok());
        let pair = pair.ok_or_else(|| failed("tls.key", &"it holds no key in PEM, without a passphrase"))?;
        let first =
            certificates_in(&chain).unwrap_or_default().into_iter().next().unwrap_or(Vec::new().into());
        let parsed = x509_parser::parse_x509_certificate(&first);
        if parsed.is_ok_and(|(_, own)| *own.public_key().subject_public_key.data != *pair.public_key_raw()) {
            return Err(failed("tls.key", &"it is not the key of tls.crt"));
        }
        let signer =
            rcgen::Issuer::from_ca_cert_pem(&chain, pair).map_err(|error| failed("tls.crt", &error))?;
        let trust = if self.0.join("ca.crt").exists() { read("ca.crt")? } else { chain.clone() };
        // Tenants can read these, so a private key in the same file must be left out.
        let public = |name, text: &str| {
            CertificateChain::from_pem(text).map(|found| found.to_pem()).map_err(|error| failed(name, &error))
        };
        Ok(SigningCa { chain: public("tls.crt", &chain)?, trust: public("ca.crt", &trust)?, signer })
    }

    /// Returns a Secret's `data`. The present certificate is kept for the first third of its lifetime.
    pub(super) fn credentials(&self, identity: &str, present: &Value) -> Result<Value, String> {
        let ca = self.read()?;
        let decoded =
            |key: &str| String::from_utf8(BASE64_STANDARD.decode(present[key].as_str()?).ok()?).ok();
        let is_current = |chain: &String| {
            let leaf = pem::parse(chain).ok().and_then(|block| CertificateInfo::parse(block.contents()));
            chain.ends_with(&ca.chain)
                && leaf.is_some_and(|leaf| {
                    leaf.names == [identity]
                        && leaf.not_after > std::time::SystemTime::now() + LIFETIME * 2 / 3
                })
        };
        let (chain, key) = match decoded("tls.crt").filter(is_current).zip(decoded("tls.key")) {
            Some(kept) => kept,
            None => issue(&ca, identity).map_err(|error| format!("cannot issue a certificate: {error}"))?,
        };
        let [trust, chain, key] = [&ca.trust, &chain, &key].map(|text| BASE64_STANDARD.encode(text));
        Ok(json!({"ca.crt": trust, "tls.crt": chain, "tls.key": key}))
    }
}

/// The certificate is for client auth only, so that whoever can read a Gateway's Secret cannot pose as a server.
fn issue(ca: &SigningCa, identity: &str) -> Result<(String, String), rcgen::Error> {
    let key = KeyPair::generate()?;
    let now = ASN1Time::now().to_datetime();
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, "Steerway gateway proxy");
    params.subject_alt_names = vec![SanType::URI(identity.try_into()?)];
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    params.use_authority_key_identifier_extension = true;
    params.not_before = now - SKEW;
    params.not_after = now + LIFETIME;
    Ok((params.signed_by(&key, &ca.signer)?.pem() + &ca.chain, key.serialize_pem()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_of_another_certificate_is_refused() {
        let folder = tempfile::TempDir::new().unwrap();
        let (mut params, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        std::fs::write(folder.path().join("tls.crt"), params.self_signed(&key).unwrap().pem()).unwrap();
        std::fs::write(folder.path().join("tls.key"), key.serialize_pem()).unwrap();
        assert!(Issuer::open(folder.path().into()).is_ok());
        std::fs::write(folder.path().join("tls.key"), KeyPair::generate().unwrap().serialize_pem()).unwrap();
        assert!(Issuer::open(folder.path().into()).err().unwrap().contains("is not the key of"));
    }
}
