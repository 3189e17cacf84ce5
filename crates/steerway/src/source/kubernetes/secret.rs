//! TLS Secrets.

use std::sync::Arc;

use k8s_openapi::api::core::v1 as wire;
use kube::{Api, Client};

use super::object::{Kind, namespaced};
use crate::model::Identity;
use crate::source::checks::keys::{Certificates, Flaw, Key};

#[derive(Clone, PartialEq)]
pub(super) struct Secret {
    /// Or what is wrong, and its mend.
    pub(super) identity: Result<Arc<Identity>, String>,
}

impl Kind for Secret {
    type Wire = wire::Secret;

    const FIELDS: Option<&'static str> = Some("type=kubernetes.io/tls");

    fn api(client: Client, namespace: Option<&str>) -> Api<Self::Wire> {
        namespaced(client, namespace)
    }

    fn keep(secret: Self::Wire) -> Self {
        Self { identity: identity(&secret).map(Arc::new) }
    }
}

fn identity(secret: &wire::Secret) -> Result<Identity, String> {
    let text =
        |key: &str| secret.data.as_ref().and_then(|data| data.get(key)).map_or(&[][..], |bytes| &bytes.0);
    let within = |key: &'static str| move |flaw: Flaw| format!("{key}: {flaw}");
    let chain = Certificates::from_pem(text("tls.crt")).map_err(within("tls.crt"))?;
    chain.check_for_envoy().map_err(within("tls.crt"))?;
    Key::from_pem(text("tls.key")).and_then(|key| chain.with_key(key)).map_err(within("tls.key"))
}
