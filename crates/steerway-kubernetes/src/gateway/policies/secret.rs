//! The Secrets that policies may read.
//!
//! A policy can publish what it reads, as an error page or to a token endpoint. So it reads only Secrets of a type of
//! their own, and whoever may write a policy gains no way to a namespace's other Secrets.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::ByteString;
use serde::Deserialize;

use crate::object::{ApiResource, ObjectKind, ObjectMeta};

pub(super) const TYPE: &str = "steerway/policy";

#[derive(Clone, PartialEq)]
pub(super) struct PolicySecret(pub(super) Arc<BTreeMap<String, ByteString>>);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PolicySecretWire {
    data: BTreeMap<String, ByteString>,
}

impl ObjectKind for PolicySecret {
    type Wire = PolicySecretWire;

    const RESOURCE: ApiResource = ApiResource::new("v1", "Secret", "secrets");
    const FIELD_SELECTOR: Option<&'static str> = Some("type=steerway/policy");
    const PAGE_SIZE: usize = 100;

    fn from_wire(_: &ObjectMeta, secret: PolicySecretWire) -> Self {
        Self(Arc::new(secret.data))
    }
}
