//! Members of the mesh, each a Pod with the real agent, and the invariants on their certificates.

mod forger;
mod pod;

use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use steerway_net::Chain;
use steerway_util::certificate::CertificateInfo;

pub(crate) use self::forger::Forger;
pub(crate) use self::pod::{MEMBER_ZONE, SimMember, SimPod};

/// What a member's folder holds.
#[derive(Debug, Clone)]
pub(crate) struct HeldIdentity {
    pub(crate) names: Vec<String>,
    pub(crate) has_ended: bool,
    /// Fingerprints.
    pub(crate) root: String,
    pub(crate) trusted_roots: Vec<String>,
}

/// The result for each content that has been seen, since a check of signatures takes long.
static PARSED: Mutex<BTreeMap<(String, String), (HeldIdentity, SystemTime)>> = Mutex::new(BTreeMap::new());

impl HeldIdentity {
    /// `identity` is a chain and its key.
    fn parse(identity: String, roots: String) -> Result<Self> {
        let mut parsed = PARSED.lock();
        let texts = (identity, roots);
        if !parsed.contains_key(&texts) {
            let chain = Chain::parse(&texts.0, &texts.0, &texts.1).map_err(|cause| anyhow!(cause))?;
            let leaf = chain.leaf().and_then(CertificateInfo::parse).context("it has no certificate")?;
            let root = chain.root_at(leaf.not_after).unwrap_or_default();
            let held = Self { names: leaf.names, has_ended: false, root, trusted_roots: chain.roots() };
            parsed.insert(texts.clone(), (held, leaf.not_after));
        }
        let (held, not_after) = &parsed[&texts];
        Ok(Self { has_ended: *not_after < SystemTime::now(), ..held.clone() })
    }
}

/// At every moment, a member has no identity but its own, and all members trust each other's valid certificates.
pub(crate) fn check_members(members: &[SimMember]) -> Result<()> {
    let mut all = Vec::new();
    for member in members {
        let pod = member.pod();
        let Some(held) = pod.held_identity()? else { continue };
        ensure!(held.names == [pod.identity()], "{} was given the identity {:?}", pod.identity(), held.names);
        all.push(held);
    }
    for own in all.iter().filter(|held| !held.has_ended) {
        let is_trusted = all.iter().all(|other| other.trusted_roots.contains(&own.root));
        ensure!(is_trusted, "the members do not trust each other: {all:?}");
    }
    Ok(())
}
