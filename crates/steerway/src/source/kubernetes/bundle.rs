//! ConfigMaps that hold CAs.

use std::sync::Arc;

use k8s_openapi::api::core::v1 as core;
use kube::{Api, Client};

use super::object::{Kind, namespaced};
use crate::source::checks::keys::Certificates;

/// A ConfigMap, of which only `ca.crt` is kept.
#[derive(Clone, PartialEq)]
pub(super) struct Bundle {
    pem: Option<Arc<str>>,
}

impl Bundle {
    /// Or what is wrong, and its mend.
    pub(super) fn certificates(&self) -> Result<String, String> {
        let text = self.pem.as_deref().ok_or("it has no key ca.crt")?;
        Certificates::from_pem(text).map(|found| found.to_pem()).map_err(|flaw| format!("ca.crt: {flaw}"))
    }
}

impl Kind for Bundle {
    type Wire = core::ConfigMap;

    fn api(client: Client, namespace: Option<&str>) -> Api<Self::Wire> {
        namespaced(client, namespace)
    }

    fn keep(map: Self::Wire) -> Self {
        Self { pem: map.data.and_then(|mut data| data.remove("ca.crt")).map(Into::into) }
    }
}
