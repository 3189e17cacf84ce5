//! A member's certificate, with its key and the roots that it trusts.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use steerway_net::Chain;
use steerway_util::certificate::CertificateInfo;
use steerway_xds::internal::{HeldCertificate, MemberReport};

/// In PEM.
#[derive(Clone, PartialEq)]
pub struct CertificateTexts {
    pub chain: String,
    pub key: String,
    pub roots: String,
}

impl std::fmt::Debug for CertificateTexts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CertificateTexts").finish_non_exhaustive()
    }
}

pub(super) struct Certificate {
    pub(super) texts: CertificateTexts,
    pub(super) held: HeldCertificate,
}

impl Certificate {
    pub(super) fn parse(texts: CertificateTexts) -> Result<Self, String> {
        let chain = Chain::parse(&texts.chain, &texts.key, &texts.roots)?;
        let leaf = chain.leaf().and_then(CertificateInfo::parse).ok_or("its certificate cannot be read")?;
        let held = HeldCertificate {
            identity: leaf
                .names
                .iter()
                .find(|name| name.starts_with("spiffe://"))
                .ok_or("it has no SPIFFE ID")?
                .clone(),
            not_after: leaf.not_after.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
            // The issuer's clock may be ahead of ours.
            root: chain
                .root_at(SystemTime::now().clamp(leaf.not_before, leaf.not_after.max(leaf.not_before)))
                .unwrap_or_default(),
            trusted_roots: chain.roots().into_iter().take(MemberReport::MAX_ROOTS).collect(),
        };
        Ok(Self { texts, held })
    }

    pub(super) fn not_after(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(self.held.not_after)
    }

    pub(super) fn has_ended(&self) -> bool {
        SystemTime::now() > self.not_after()
    }

    pub(super) fn until(&self) -> String {
        humantime::format_rfc3339_seconds(self.not_after()).to_string()
    }
}
