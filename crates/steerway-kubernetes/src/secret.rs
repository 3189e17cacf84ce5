//! TLS Secrets.

use std::sync::Arc;

use k8s_openapi::ByteString;
use serde::Deserialize;

use super::object::{Kind, Meta, Resource};
use steerway_model::Identity;
use steerway_model::validate::InvalidValue;
use steerway_model::validate::pem::{CertificateChain, PrivateKey};

#[derive(Clone, PartialEq)]
pub(super) struct Secret {
    /// Or what is wrong, and its fix.
    pub(super) identity: Result<Arc<Identity>, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Wire {
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    #[serde(rename = "tls.crt")]
    chain: ByteString,
    #[serde(rename = "tls.key")]
    key: ByteString,
}

impl Kind for Secret {
    type Wire = Wire;

    const RESOURCE: Resource = Resource::new("v1", "Secret", "secrets");
    const FIELDS: Option<&'static str> = Some("type=kubernetes.io/tls");
    const PAGE_SIZE: usize = 100;

    fn keep(_: &Meta, secret: Wire) -> Self {
        Self { identity: identity(secret.data).map(Arc::new) }
    }
}

fn identity(data: Data) -> Result<Identity, String> {
    let within = |key: &'static str| move |flaw: InvalidValue| format!("{key}: {flaw}");
    let chain = CertificateChain::from_pem(&data.chain.0).map_err(within("tls.crt"))?;
    chain.check_for_envoy().map_err(within("tls.crt"))?;
    PrivateKey::from_pem(&data.key.0).and_then(|key| chain.with_key(key)).map_err(within("tls.key"))
}
