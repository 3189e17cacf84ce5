//! ConfigMaps that hold CAs or parameters. Only those that are referred to are read.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use steerway_model::validate::pem::CertificateChain;

use super::gateway::provision::Patches;
use super::object::{ApiResource, ObjectKind, ObjectMeta};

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

/// A ConfigMap that an Ingress names, with all its keys.
#[derive(Clone, PartialEq)]
pub(super) struct ConfigData(pub(super) BTreeMap<String, Arc<str>>);

impl ObjectKind for ConfigData {
    type Wire = ConfigMapWire;

    const RESOURCE: ApiResource = ConfigMap::RESOURCE;
    const PAGE_SIZE: usize = ConfigMap::PAGE_SIZE;

    fn from_wire(_: &ObjectMeta, map: ConfigMapWire) -> Self {
        Self(map.data)
    }
}
