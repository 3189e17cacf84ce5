//! Namespaces, for their labels.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use super::object::{ApiResource, ObjectKind, ObjectMeta};

#[derive(Clone, PartialEq)]
pub(super) struct Namespace {
    pub(super) labels: BTreeMap<String, String>,
}

impl ObjectKind for Namespace {
    type Wire = IgnoredAny;

    const RESOURCE: ApiResource = ApiResource::new("v1", "Namespace", "namespaces");

    fn from_wire(meta: &ObjectMeta, _: IgnoredAny) -> Self {
        Self { labels: meta.labels.clone() }
    }
}
