//! ConfigMaps that hold CAs or parameters. Only those that are referred to are read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use steerway_model::validate::pem::CertificateChain;

use super::ObjectName;
use super::gateway::provision::Patches;
use super::object::{ApiResource, ObjectKey, ObjectKind, ObjectMeta};
use super::watch::WatchScope;

/// A ConfigMap, of which only `ca.crt` and the patches are kept.
#[derive(Clone, PartialEq)]
pub(super) struct ConfigMap {
    pem: Option<Arc<str>>,
    /// The error has the cause and the fix.
    pub(super) patches: Result<Arc<Patches>, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ConfigMapWire {
    data: BTreeMap<String, Arc<str>>,
}

impl ConfigMap {
    /// The CAs in PEM, or a message with the cause and the fix.
    pub(super) fn certificates(&self) -> Result<String, String> {
        let text = self.pem.as_deref().ok_or("it has no key ca.crt")?;
        CertificateChain::from_pem(text)
            .map(|found| found.to_pem())
            .map_err(|error| format!("ca.crt: {error}"))
    }
}

impl ObjectKind for ConfigMap {
    type Wire = ConfigMapWire;

    const RESOURCE: ApiResource = ApiResource::new("v1", "ConfigMap", "configmaps");
    const PAGE_SIZE: usize = 10;

    fn from_wire(_: &ObjectMeta, map: ConfigMapWire) -> Self {
        Self { pem: map.data.get("ca.crt").cloned(), patches: Patches::parse(&map.data).map(Arc::new) }
    }
}

/// One watch for each of these ConfigMaps that has a valid name and lies within `allowed`.
pub(super) fn scopes<'a>(
    wanted: impl Iterator<Item = &'a ObjectKey>,
    allowed: &[WatchScope],
) -> BTreeSet<WatchScope> {
    let is_name = |text: &str| ObjectName::check_name(text).is_ok_and(|name| name == text);
    wanted
        .filter(|key| is_name(&key.namespace) && is_name(&key.name))
        .filter(|key| allowed.iter().any(|scope| scope.covers(key)))
        .map(|key| WatchScope {
            namespace: Some(key.namespace.to_string()),
            name: Some(key.name.to_string()),
        })
        .collect()
}
