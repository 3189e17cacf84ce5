//! ConfigMaps that hold CAs. Only those that are referred to are read.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;

use super::Reference;
use super::object::{Key, Kind, Meta, Resource};
use super::watch::Scope;
use steerway_model::validate::pem::CertificateChain;

/// A ConfigMap, of which only `ca.crt` is kept.
#[derive(Clone, PartialEq)]
pub(super) struct Bundle {
    pem: Option<Arc<str>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Wire {
    data: Data,
}

#[derive(Default, Deserialize)]
struct Data {
    #[serde(rename = "ca.crt")]
    pem: Option<Arc<str>>,
}

impl Bundle {
    /// Or what is wrong, and its fix.
    pub(super) fn certificates(&self) -> Result<String, String> {
        let text = self.pem.as_deref().ok_or("it has no key ca.crt")?;
        CertificateChain::from_pem(text).map(|found| found.to_pem()).map_err(|flaw| format!("ca.crt: {flaw}"))
    }
}

impl Kind for Bundle {
    type Wire = Wire;

    const RESOURCE: Resource = Resource::new("v1", "ConfigMap", "configmaps");
    const PAGE_SIZE: usize = 10;

    fn keep(_: &Meta, map: Wire) -> Self {
        Self { pem: map.data.pem }
    }
}

/// The watches that read these ConfigMaps, as far as they can exist and lie within `allowed`.
pub(super) fn scopes<'a>(wanted: impl Iterator<Item = &'a Key>, allowed: &[Scope]) -> BTreeSet<Scope> {
    let is_name = |text: &str| Reference::check_name(text).is_ok_and(|name| name == text);
    wanted
        .filter(|key| is_name(&key.namespace) && is_name(&key.name))
        .filter(|key| allowed.iter().any(|scope| scope.covers(key)))
        .map(|key| Scope { namespace: Some(key.namespace.to_string()), name: Some(key.name.to_string()) })
        .collect()
}
