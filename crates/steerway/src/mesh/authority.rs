//! The CA of `--mesh-ca`, which signs the members' certificates. Every replica has the same, so none needs another.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};
use rcgen::{
    CertificateParams, CertificateSigningRequestParams, DistinguishedName, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256, PublicKeyData, SanType,
};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use steerway_model::validate::pem::CertificateChain;
use steerway_net::{Chain, read_small_file};
use steerway_util::certificate::CertificateInfo;
use tokio::sync::watch;
use tonic::Status;

const REREAD_INTERVAL: Duration = Duration::from_secs(1);
/// Certificates are backdated by this, for clocks that are behind ours.
const SKEW: Duration = Duration::from_secs(300);
pub(super) const MAX_CSR_BYTES: usize = 4096;
const FILES: [&str; 3] = ["tls.crt", "tls.key", "ca.crt"];

pub(crate) struct Authority {
    folder: PathBuf,
    lifetime: Duration,
    signer: watch::Sender<Arc<Signer>>,
    /// Why the folder's present content is not used.
    error: parking_lot::Mutex<Option<String>>,
}

pub(super) struct Signer {
    texts: [String; 3],
    issuer: Issuer<'static, KeyPair>,
    chain: String,
    /// The first end among `tls.crt` and the CAs above it.
    not_after: SystemTime,
    /// In PEM.
    pub(super) roots: String,
}

impl Authority {
    pub(crate) fn open(folder: PathBuf, lifetime: Duration) -> Result<Self> {
        let signer = read(&folder)
            .and_then(Signer::parse)
            .with_context(|| format!("--mesh-ca {folder:?} is not usable"))?;
        Ok(Self { folder, lifetime, signer: watch::Sender::new(Arc::new(signer)), error: Default::default() })
    }

    /// The last good CA stays while the files are unusable, as they may be in the middle of a rotation.
    pub(crate) async fn follow(self: Arc<Self>) -> Infallible {
        loop {
            tokio::time::sleep(REREAD_INTERVAL).await;
            let authority = self.clone();
            let outcome = tokio::task::spawn_blocking(move || authority.reread()).await;
            let cause = outcome.map_err(Into::into).flatten().err().map(|error| format!("{error:#}"));
            if std::mem::replace(&mut *self.error.lock(), cause.clone()) != cause && cause.is_some() {
                tracing::error!(cause, "the files of --mesh-ca are not usable, so the last good CA stays");
            }
        }
    }

    fn reread(&self) -> Result<()> {
        let texts = read(&self.folder)?;
        if texts != self.signer.borrow().texts {
            self.signer.send_replace(Arc::new(Signer::parse(texts)?));
            tracing::info!("the files of --mesh-ca have changed, and are in use");
        }
        Ok(())
    }

    /// What an operator must act on.
    pub(crate) fn problem(&self) -> Option<String> {
        let not_after = self.signer.borrow().not_after;
        let unusable =
            self.error.lock().as_ref().map(|cause| format!("the last good CA stays in use, since {cause}"));
        unusable.or_else(|| {
            (not_after < SystemTime::now() + 2 * self.lifetime).then(|| {
                format!(
                    "its tls.crt, or a CA above that, ends at {}, and every certificate with it",
                    humantime::format_rfc3339_seconds(not_after)
                )
            })
        })
    }

    pub(super) fn signers(&self) -> watch::Receiver<Arc<Signer>> {
        self.signer.subscribe()
    }

    /// Only the key is taken from the CSR. Returns the chain in PEM.
    pub(super) fn sign(&self, signer: &Signer, csr: &[u8], identity: &str) -> Result<String, Status> {
        if csr.len() > MAX_CSR_BYTES {
            return Err(Status::out_of_range(format!("a CSR may have {MAX_CSR_BYTES} bytes")));
        }
        let request = CertificateSigningRequestParams::from_der(&csr.into());
        let key = request
            .map_err(|error| Status::invalid_argument(format!("the CSR is not valid: {error}")))?
            .public_key;
        if key.algorithm() != &PKCS_ECDSA_P256_SHA256 {
            return Err(Status::invalid_argument("the CSR's key must be ECDSA P-256"));
        }
        signer
            .issue(&key, identity, self.lifetime)
            .map_err(|error| Status::failed_precondition(format!("cannot sign: {error:#}")))
    }
}

fn read(folder: &Path) -> Result<[String; 3]> {
    let [chain, key, roots] =
        FILES.map(|name| read_small_file(folder.join(name)).with_context(|| format!("cannot read {name}")));
    Ok([chain?, key?, roots?])
}

impl Signer {
    fn parse(texts: [String; 3]) -> Result<Self> {
        // Members get these, so a key in the same file must be left out.
        let public = |index: usize| {
            let found = CertificateChain::from_pem(&texts[index])
                .map_err(|error| anyhow!("{}: {error}", FILES[index]))?;
            anyhow::Ok(found.to_pem())
        };
        let (chain, roots) = (public(0)?, public(2)?);
        // The parser's error may quote the key.
        let key = PrivateKeyDer::from_pem_slice(texts[1].as_bytes())
            .ok()
            .and_then(|der| KeyPair::try_from(&der).ok());
        let key = key.context("tls.key holds no ECDSA or RSA key in PEM, without a passphrase")?;
        let pair = Chain::parse(&chain, &texts[1], &roots)
            .map_err(|_| anyhow!("tls.key is not the key of tls.crt"))?;
        let CertificateInfo { not_after, is_ca, .. } =
            pair.leaf().and_then(CertificateInfo::parse).context("tls.crt cannot be read")?;
        ensure!(is_ca, "tls.crt must be a CA: issue it with basicConstraints CA:TRUE");
        let issuer = Issuer::from_ca_cert_pem(&chain, key).context("tls.crt cannot sign")?;
        let usages = issuer.key_usages();
        ensure!(
            usages.is_empty() || usages.contains(&KeyUsagePurpose::KeyCertSign),
            "tls.crt must be a CA whose keyUsage has keyCertSign"
        );
        let mut signer = Self { texts, issuer, chain, not_after, roots };
        // Members would refuse each other if what is signed led to no root.
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let sample = signer.issue(&key, "spiffe://sample/sample", SKEW)?;
        let sample =
            Chain::parse(&sample, &key.serialize_pem(), &signer.roots).map_err(|cause| anyhow!(cause))?;
        signer.not_after = sample.end_of_issuers(SystemTime::now()).context(
            "what tls.crt signs leads to no root in ca.crt. It must be in date and followed by any intermediates, and its root must \
             be in ca.crt and in date. Its subject must not repeat an attribute such as DC, and no CA above it may constrain URI names",
        )?;
        Ok(signer)
    }

    fn issue(&self, key: &impl PublicKeyData, identity: &str, lifetime: Duration) -> Result<String> {
        let now = SystemTime::now();
        ensure!(
            now < self.not_after,
            "tls.crt, or a CA above it, ended at {}",
            humantime::format_rfc3339_seconds(self.not_after)
        );
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.subject_alt_names = vec![SanType::URI(identity.try_into()?)];
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages =
            vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
        params.use_authority_key_identifier_extension = true;
        params.not_before = (now - SKEW).into();
        params.not_after = self.not_after.min(now + lifetime).into();
        Ok(params.signed_by(key, &self.issuer)?.pem() + &self.chain)
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, DnType, PKCS_ED25519};

    use super::*;

    const LIFETIME: Duration = Duration::from_secs(3600);
    const IDENTITY: &str = "spiffe://cluster.local/ns/shop/sa/web";

    fn new_key() -> KeyPair {
        KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap()
    }

    /// A root's certificate and key.
    fn root(name: &str, left: Duration, is_ca: IsCa) -> (String, String) {
        let key = new_key();
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        (params.is_ca, params.not_after) = (is_ca, (SystemTime::now() + left).into());
        (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
    }

    fn ca(name: &str, left: Duration) -> (String, String) {
        root(name, left, IsCa::Ca(BasicConstraints::Unconstrained))
    }

    fn write(folder: &Path, texts: [&str; 3]) {
        FILES.iter().zip(texts).for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
    }

    fn open(texts: [&str; 3]) -> (tempfile::TempDir, Result<Authority>) {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), texts);
        let authority = Authority::open(folder.path().into(), LIFETIME);
        (folder, authority)
    }

    fn sign(
        authority: &Authority,
        params: &CertificateParams,
        key: &KeyPair,
    ) -> Result<CertificateInfo, Status> {
        let signer = authority.signers().borrow().clone();
        let chain = authority.sign(&signer, params.serialize_request(key).unwrap().der(), IDENTITY)?;
        let chain = Chain::parse(&chain, &key.serialize_pem(), &signer.roots).unwrap();
        assert!(chain.root_at(SystemTime::now()).is_some());
        Ok(CertificateInfo::parse(chain.leaf().unwrap()).unwrap())
    }

    #[test]
    fn a_certificate_has_the_callers_identity_whatever_its_csr_asks_for_and_never_outlasts_its_ca() {
        let (cert, key) = ca("root", LIFETIME / 2);
        let authority = open([&cert, &key, &cert]).1.unwrap();
        let mut params = CertificateParams::new(["bank.example".to_owned()]).unwrap();
        params
            .subject_alt_names
            .push(SanType::URI("spiffe://cluster.local/ns/bank/sa/admin".try_into().unwrap()));
        let leaf = sign(&authority, &params, &new_key()).unwrap();
        assert_eq!(leaf.names, [IDENTITY]);
        assert!(leaf.not_after <= SystemTime::now() + LIFETIME / 2);
        assert!(authority.problem().unwrap().contains("its tls.crt, or a CA above that, ends at"));

        let other_type = sign(&authority, &params, &KeyPair::generate_for(&PKCS_ED25519).unwrap());
        assert!(other_type.unwrap_err().message().contains("P-256"));
        let mut forged = params.serialize_request(&new_key()).unwrap().der().to_vec();
        *forged.last_mut().unwrap() ^= 1;
        let signer = authority.signers().borrow().clone();
        for (csr, code) in
            [(forged, tonic::Code::InvalidArgument), (vec![0; MAX_CSR_BYTES + 1], tonic::Code::OutOfRange)]
        {
            assert_eq!(authority.sign(&signer, &csr, IDENTITY).unwrap_err().code(), code);
        }
    }

    #[test]
    fn files_that_members_could_not_use_are_refused_and_the_last_good_ones_stay() {
        let [(cert, key), (other_cert, other_key)] = ["one", "other"].map(|name| ca(name, 10 * LIFETIME));
        let (leaf, leaf_key) = root("leaf", 10 * LIFETIME, IsCa::ExplicitNoCa);
        let (mut params, unfit_key) = (CertificateParams::default(), new_key());
        (params.is_ca, params.key_usages) =
            (IsCa::Ca(BasicConstraints::Unconstrained), vec![KeyUsagePurpose::DigitalSignature]);
        let (unfit, unfit_key) = (params.self_signed(&unfit_key).unwrap().pem(), unfit_key.serialize_pem());
        let (folder, authority) = open([&cert, &key, &cert]);
        let authority = authority.unwrap();
        for (texts, cause) in [
            ([&other_cert, &other_key, &cert], "leads to no root"),
            ([&cert, &other_key, &cert], "not the key of"),
            ([&cert, &cert, &cert], "holds no ECDSA or RSA key"),
            ([&cert, &key, &key], "ca.crt"),
            ([&leaf, &leaf_key, &leaf], "must be a CA"),
            ([&unfit, &unfit_key, &unfit], "keyCertSign"),
        ] {
            write(folder.path(), texts.map(String::as_str));
            let error = format!("{:#}", authority.reread().unwrap_err());
            assert!(error.contains(cause), "{error}");
            assert_eq!(authority.signers().borrow().texts[0], cert);
        }
    }

    #[test]
    fn a_root_that_ends_before_the_signer_limits_it_and_one_that_has_ended_is_refused() {
        let under = |(root, root_key): &(String, String)| {
            let (mut params, key) = (CertificateParams::default(), new_key());
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            let issuer = Issuer::from_ca_cert_pem(root, KeyPair::from_pem(root_key).unwrap()).unwrap();
            open([&params.signed_by(&key, &issuer).unwrap().pem(), &key.serialize_pem(), root]).1
        };
        let authority = under(&ca("soon", LIFETIME / 2)).unwrap();
        let leaf = sign(&authority, &CertificateParams::default(), &new_key()).unwrap();
        assert!(leaf.not_after <= SystemTime::now() + LIFETIME / 2);
        assert!(authority.problem().unwrap().contains("ends at"));

        let (mut params, key) = (CertificateParams::default(), new_key());
        params.distinguished_name.push(DnType::CommonName, "ended");
        (params.is_ca, params.not_after) =
            (IsCa::Ca(BasicConstraints::Unconstrained), (SystemTime::now() - SKEW).into());
        let error = under(&(params.self_signed(&key).unwrap().pem(), key.serialize_pem())).err().unwrap();
        assert!(format!("{error:#}").contains("in ca.crt and in date"), "{error:#}");
    }

    #[test]
    fn files_as_editors_save_them_are_read_and_a_key_among_the_roots_stays_private() {
        let (cert, key) = ca("root", 10 * LIFETIME);
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let both = saved(&format!("{cert}{key}"));
        let authority = open([&both, &saved(&key), &both]).1.unwrap();
        sign(&authority, &CertificateParams::default(), &new_key()).unwrap();
        let signer = authority.signers().borrow().clone();
        assert!(!signer.roots.contains("KEY") && !signer.chain.contains("KEY"));
        assert_eq!(authority.problem(), None);
    }
}
