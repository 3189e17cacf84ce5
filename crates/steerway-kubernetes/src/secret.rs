//! TLS Secrets, and the opaque ones that an Ingress or an HTTPProxy names.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use k8s_openapi::ByteString;
use serde::Deserialize;
use steerway_model::Identity;
use steerway_model::validate::InvalidValue;
use steerway_model::validate::pem::{CertificateChain, PrivateKey};
use steerway_policy::basic_auth::Users;

use super::object::{ApiResource, ObjectKind, ObjectMeta};

#[derive(Clone, PartialEq)]
pub(super) struct Secret {
    /// The certificate and its key, or a message with the cause and the fix.
    pub(super) identity: Result<Arc<Identity>, String>,
    /// Whether it has the key `tls.crt`, valid or not.
    pub(super) has_certificate: bool,
    /// The keys other than `tls.crt` and `tls.key`.
    pub(super) data: Arc<BTreeMap<String, ByteString>>,
    pub(super) users: ParsedUsers,
}

/// The passwords in `data`, read as a file and as a map, once for all routes.
#[derive(Clone, Default)]
pub(super) struct ParsedUsers(pub(super) Arc<[OnceLock<Result<Users, String>>; 2]>);

impl PartialEq for ParsedUsers {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SecretWire {
    r#type: Option<String>,
    data: BTreeMap<String, ByteString>,
}

impl ObjectKind for Secret {
    type Wire = SecretWire;

    const RESOURCE: ApiResource = ApiResource::new("v1", "Secret", "secrets");
    const FIELD_SELECTOR: Option<&'static str> = Some("type=kubernetes.io/tls");
    const PAGE_SIZE: usize = 100;

    fn from_wire(_: &ObjectMeta, SecretWire { mut data, .. }: SecretWire) -> Self {
        let [chain, key] = ["tls.crt", "tls.key"].map(|key| data.remove(key).unwrap_or_default().0);
        Self {
            identity: identity(&chain, &key).map(Arc::new),
            has_certificate: !chain.is_empty(),
            data: Arc::new(data),
            users: ParsedUsers::default(),
        }
    }
}

fn identity(chain: &[u8], key: &[u8]) -> Result<Identity, String> {
    let within = |key: &'static str| move |error: InvalidValue| format!("{key}: {error}");
    let chain = CertificateChain::from_pem(chain).map_err(within("tls.crt"))?;
    chain.check_for_envoy().map_err(within("tls.crt"))?;
    PrivateKey::from_pem(key).and_then(|key| chain.with_key(key)).map_err(within("tls.key"))
}

/// `None` for a Secret of another type, which a watch by name gets too.
#[derive(Clone, PartialEq)]
pub(super) struct OpaqueSecret(pub(super) Option<Secret>);

impl ObjectKind for OpaqueSecret {
    type Wire = SecretWire;

    const RESOURCE: ApiResource = Secret::RESOURCE;
    const FIELD_SELECTOR: Option<&'static str> = Some("type=Opaque");
    const PAGE_SIZE: usize = Secret::PAGE_SIZE;

    fn from_wire(meta: &ObjectMeta, secret: SecretWire) -> Self {
        let is_opaque = secret.r#type.as_deref().is_none_or(|name| name == "Opaque");
        Self(is_opaque.then(|| Secret::from_wire(meta, secret)))
    }
}
