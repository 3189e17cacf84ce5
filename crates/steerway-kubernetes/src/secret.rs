//! TLS Secrets.

use std::sync::Arc;

use k8s_openapi::ByteString;
use serde::Deserialize;
use steerway_model::Identity;
use steerway_model::validate::InvalidValue;
use steerway_model::validate::pem::{CertificateChain, PrivateKey};

use super::object::{ApiResource, ObjectKind, ObjectMeta};

#[derive(Clone, PartialEq)]
pub(super) struct Secret {
    /// The certificate and its key, or a message with the cause and the fix.
    pub(super) identity: Result<Arc<Identity>, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SecretWire {
    data: SecretData,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SecretData {
    #[serde(rename = "tls.crt")]
    chain: ByteString,
    #[serde(rename = "tls.key")]
    key: ByteString,
}

impl ObjectKind for Secret {
    type Wire = SecretWire;

    const RESOURCE: ApiResource = ApiResource::new("v1", "Secret", "secrets");
    const FIELD_SELECTOR: Option<&'static str> = Some("type=kubernetes.io/tls");
    const PAGE_SIZE: usize = 100;

    fn from_wire(_: &ObjectMeta, secret: SecretWire) -> Self {
        Self { identity: identity(secret.data).map(Arc::new) }
    }
}

fn identity(data: SecretData) -> Result<Identity, String> {
    let within = |key: &'static str| move |error: InvalidValue| format!("{key}: {error}");
    let chain = CertificateChain::from_pem(&data.chain.0).map_err(within("tls.crt"))?;
    chain.check_for_envoy().map_err(within("tls.crt"))?;
    PrivateKey::from_pem(&data.key.0).and_then(|key| chain.with_key(key)).map_err(within("tls.key"))
}
